"""Describe a plan in sentences."""

import pandas as pd

from psr.formatting import format_date, format_number, pluralize
from psr.jobs.plan.expected_results import PREDICTION_LEVEL
from psr.jobs.plan.projection import FindingCheck
from psr.jobs.plan.run import PlanResult
from psr.jobs.plan.training_log import find_unmeasured_sessions
from psr.methods.fitness.kernel import SYMBOLS
from psr.reporting.findings import format_p_value
from psr.reporting.fitness.text import outperforms_baselines
from psr.reporting.plan import proposal_text, tables
from psr.reporting.text_layout import format_table, join_paragraphs, wrap_lines, wrap_text

MAX_PRINTED_WEEKS = 12
GAP_NOTICE_DAYS = 180  # An earlier gap has a negligible weight in form on race day.


def format_title(plan: PlanResult) -> str:
    if not plan.athlete_model:
        return f"{plan.athlete.name}: plan against actual"
    days = " and ".join(map(format_date, plan.races["day"]))
    if len(plan.races) > 2:
        days = f"{len(plan.races)} races, to {format_date(plan.races['day'].iloc[-1])}"
    return f"{plan.athlete.name}: {'a proposal' if plan.proposal else 'the plan'} for {days}"


def format_scope(plan: PlanResult) -> str:
    """Describe the log, the kernel and the assumed sessions of `plan`."""
    log_end, model, sessions = plan.log_end, plan.athlete_model, plan.sessions
    parts = [f"The log ends on {format_date(log_end)}." if log_end else "There is no log."]
    if model:
        parameters = model.kernel._asdict().items()
        values = ", ".join(f"{SYMBOLS[name]} {format_number(value)}" for name, value in parameters)
        parts.append(f"Form is {model.input.words} under the {model.origin} kernel ({values}).")
    if len(assumed_days := sessions.loc[sessions["source"] == "assumed", "day"]):
        parts.append(
            f"Where nothing is logged or planned, between {format_date(assumed_days.min())} and "
            f"{format_date(assumed_days.max())}, the last four logged weeks are assumed to repeat."
        )
    if model and plan.days["load"].tail(GAP_NOTICE_DAYS).isna().any():
        parts.append("In a gap of the log, the four weeks before it are assumed to repeat.")
    if model and (count := find_unmeasured_sessions(plan.scheduled_sessions, plan.measure).sum()):
        unmeasured = pluralize(count, "session")
        parts.append(f"No {plan.measure.words} is known or counted for {unmeasured}.")
    if (sessions["source"] == "race").any():
        parts.append("An earlier race counts as a usual race day.")
    return " ".join(parts)


def has_validated_model(plan: PlanResult) -> bool:
    """Return whether the fit behind `plan` outperformed the baselines in its backtest."""
    return bool(plan.athlete_model and outperforms_baselines(plan.athlete_model.fitness))


def format_headline(plan: PlanResult) -> str:
    if not plan.athlete_model:
        if plan.weeks.empty:
            return "The log has not reached the plan yet."
        planned, actual = (plan.weeks[column].sum() for column in tables.get_measure_columns(plan))
        ratio = f", which is {actual / planned:.0%}" if planned else ""
        return f"Planned {plan.measure.words} {planned:,.0f}, done {actual:,.0f}{ratio}."
    if plan.proposal:
        return proposal_text.format_headline(plan.proposal)
    if plan.expected.empty:
        return "The result cannot be estimated."
    if has_validated_model(plan):
        return "The model behind this has forecast this athlete better than the baselines."
    return "The model behind this has not been shown to forecast this athlete."


def format_explanation(plan: PlanResult) -> str:
    if not plan.athlete_model:
        missed = pluralize(int(plan.weeks["missed_days"].sum()), "training day")
        extra = pluralize(int(plan.weeks["extra_days"].sum()), "rest day")
        adherence = f"Missed {missed}, and trained on {extra}. " if len(plan.weeks) else ""
        return f"{adherence}To look ahead, give the date of a race."
    if plan.proposal:
        return proposal_text.format_explanation(plan, plan.proposal)
    return format_model_caveat(plan)


def format_model_caveat(plan: PlanResult) -> str:
    """Describe how far the form and the expected result of `plan` can be trusted."""
    is_predicted = plan.expected["coverage"].eq(PREDICTION_LEVEL).any()
    source = "The expected time is the race prediction, whatever the plan. " * bool(is_predicted)
    caveat = "Take the form as a rough guide, not as evidence. " * (not has_validated_model(plan))
    return f'{source}{caveat}"Usual" means repeating the last four logged weeks.'


def format_not_estimated(plan: PlanResult) -> str:
    """Return one sentence for each race of `plan` that has no expected result."""
    return " ".join(
        f"The result on {format_date(day)} cannot be estimated: {reason}."
        for day, reason in plan.not_estimated.items()
    )


def summarize_checks(plan: PlanResult) -> str:
    """Return how many significant findings the athlete has, and how many `plan` violates."""
    if not plan.athlete_model or (findings := plan.athlete_model.findings) is None:
        return "There are too few results to search for findings."
    if not findings:
        return "No finding beats chance for this athlete, so the plan has none to trip."
    count = pluralize(len(findings), "finding that beats", "findings that beat")
    if not all(check.is_logged for check in plan.checks):
        return f"This athlete has {count} chance. A gap in the log prevents checking them all."
    if any(check.is_violated is None for check in plan.checks):
        return f"This athlete has {count} chance. It is not known which way is better."
    violation_count = _count_violations(plan)
    caveat = " The expected result does not allow for that." if violation_count else ""
    return f"This athlete has {count} chance. The plan trips {violation_count or 'none'}.{caveat}"


def _count_violations(plan: PlanResult) -> int:
    return len({check.finding.rule for check in plan.checks if check.is_violated})


def format_summary_line(plan: PlanResult) -> str:
    """Return the form, expected result and warning count for the last race of `plan`."""
    race, count = plan.races.iloc[-1], _count_violations(plan)
    expected = [f"{row[1]}: {row[2]}" for row in tables.build_expected_table(plan)[1][-1:]]
    if race["day"] in plan.not_estimated:
        expected = ["the result cannot be estimated"]
    form = f"Form {race['form']:,.0f} ({race['change']:+,.0f} against usual)"
    return " · ".join([form, *expected, pluralize(count, "warning") if count else "no warnings"])


def get_check_label(check: FindingCheck) -> str:
    if not check.is_logged:
        return "Unknown"
    if check.is_violated is None:
        return "Applies" if check.holds else "Does not apply"
    return "Tripped" if check.is_violated else "Clear"


def describe_check(check: FindingCheck) -> str:
    """Return the value of each feature of `check.finding` on `check.day`."""
    if not check.is_logged:
        return f"The log has a gap in the days before {format_date(check.day)}."
    clauses = []
    for feature in dict.fromkeys(bound.feature for bound in check.finding.bounds):
        value, aggregate = check.values[feature.name], feature.aggregate
        if pd.isna(value) or (value == 0 and aggregate.measure):
            session = aggregate.specifier.format_description("session")
            clauses.append(f"no {session} {feature.period}")
        else:
            unit = " minutes" if aggregate.measure == "duration" else ""
            clauses.append(f"the {feature.description} at {format_number(value)}{unit}")
    return f"For {format_date(check.day)}, this puts {', and '.join(clauses)}."


def describe_finding(check: FindingCheck) -> str:
    return f"In the past: {check.finding.description} ({format_p_value(check.finding)})"


def format_report(plan: PlanResult) -> str:
    paragraphs = [
        f"{format_title(plan)}\n{wrap_text(f'{format_headline(plan)} {format_explanation(plan)}')}"
    ]
    if plan.proposal:
        paragraphs += [
            wrap_lines(*proposal_text.list_notes(plan, plan.proposal)),
            format_table(tables.build_phase_table(plan), label_count=2),
            format_table(tables.build_schedule_table(plan), label_count=3),
            format_table(tables.build_type_table(plan)),
            format_table(tables.build_limit_table(plan), label_count=2),
        ]
    if plan.athlete_model:
        paragraphs += [
            format_table(tables.build_expected_table(plan), 2) if len(plan.expected) else "",
            wrap_text(format_not_estimated(plan)),
            format_table(tables.build_form_table(plan)),
            wrap_text(format_model_caveat(plan)),
            wrap_text(summarize_checks(plan)),
        ]
        for check in plan.checks:
            status = wrap_text(f"{get_check_label(check)}. {describe_check(check)}")
            paragraphs.append(f"{status}\n{wrap_text(describe_finding(check), '  ')}")
    if len(plan.weeks):
        header, rows = tables.build_week_table(plan)
        paragraphs.append(format_table((header, rows[-MAX_PRINTED_WEEKS:])))
    return join_paragraphs(*paragraphs, wrap_text(format_scope(plan)))
