"""Describe a subgroup analysis in sentences."""

from psr.formatting import format_number, pluralize
from psr.jobs.analysis.findings import Finding
from psr.jobs.analysis.pooled import SquadAnalysis
from psr.jobs.analysis.run import Analysis
from psr.jobs.feature_selection import MIN_ROWS_FOR_NAMED_FEATURE
from psr.reporting.analysis import lag_text
from psr.reporting.findings import format_finding
from psr.reporting.hierarchy import text as hierarchy_text
from psr.reporting.targets import BASIS_SENTENCES, describe_exclusions, describe_rows
from psr.reporting.text_layout import format_table, join_paragraphs, join_sentences, wrap_text
from psr.store.feature_catalog import WINDOWS


def format_title(analysis: Analysis) -> str:
    return f"{analysis.target.athlete.name}: {analysis.target.name}"


def format_scope(analysis: Analysis) -> str:
    """Describe the rows, covariates, exclusions and patterns of `analysis`."""
    target, conditions = analysis.target, analysis.conditions.items()
    effects = [f"{name}, {analysis.scale.format_change(y).lower()}" for name, y in conditions]
    return join_sentences(
        f"{describe_rows(target)}.",
        BASIS_SENTENCES[target.basis],
        f"Allowed for: {'; '.join(effects)}." if effects else "",
        describe_exclusions(target),
        *(f"Pattern {n} is {pattern}." for n, pattern in enumerate(analysis.selection.patterns, 1)),
    )


def format_headline(analysis: Analysis) -> str:
    if analysis.hierarchy and analysis.hierarchy.newcomer:
        return hierarchy_text.format_headline(analysis.hierarchy)
    if analysis.n < analysis.selection.min_rows:
        return f"Too few {analysis.target.kind}s to say anything."
    if not analysis.discovery:
        return "There is nothing to compare."
    if count := analysis.finding_count:
        return f"{pluralize(count, 'finding')} {'beats' if count == 1 else 'beat'} chance."
    return "Nothing beats chance."


def format_summary_line(analysis: Analysis) -> str:
    """Return the headline of `analysis` and its first significant finding or its estimate."""
    if (responses := analysis.hierarchy) and responses.newcomer:
        return f"{format_headline(analysis)} {hierarchy_text.describe_estimate(responses)}"
    return join_sentences(format_headline(analysis), describe_main_finding(analysis))


def describe_main_finding(analysis: Analysis) -> str:
    """Return the sentence of the first significant finding of `analysis`, or ""."""
    if analysis.leads_with_lag_effect:
        return analysis.lag_effects[0].description
    return analysis.significant[0].description if analysis.significant else ""


def format_explanation(analysis: Analysis) -> str:
    """Describe the significance test of `analysis`."""
    noun, selection, discovery = analysis.target.kind, analysis.selection, analysis.discovery
    if (missing_count := selection.min_rows - analysis.n) > 0:
        hint = f" One feature named in advance needs {MIN_ROWS_FOR_NAMED_FEATURE}."
        subject = "A test against chance" if analysis.hierarchy else "This"
        return (
            f"{subject} needs at least {pluralize(selection.min_rows, noun)}, which is "
            f"{missing_count} more, and about 60 to find even a large effect."
        ) + hint * (not selection.is_restricted)
    if not discovery:
        return f"The {noun}s, or the training before them, hardly differ from each other."
    features = pluralize(analysis.searched_count, "feature")
    origin = " of your own" if selection.custom and not selection.explored else " of training"
    features += " named in advance" if selection.is_prespecified else origin
    if analysis.lag_effects:
        features += f" and the gradual effects of {pluralize(len(analysis.lag_effects), 'input')}"
    surrogates = (
        "plain shuffles, as published. These ignore drifting form, so they often pass a finding "
        "that is only chance"
        if analysis.settings.as_published
        else "shuffles that keep the trend and the drift of form"
    )
    count = analysis.settings.shuffles
    text = f"PSR tried {features}, and ran the same search on {count:,} {surrogates}."
    is_default_set = not selection.is_restricted and not selection.custom
    if is_default_set and analysis.windows and not set(WINDOWS) <= set(analysis.windows):
        *shorter, longest = map(str, analysis.windows)
        text += (
            f" With so many {noun}s, it searched only the windows of {', '.join(shorter)} and "
            f"{longest} days."
        )
    if selection.explored:
        text += (
            " The requested feature was selected in Explore, so it is tested as part of that "
            "search, not as named in advance."
        )
    if events := discovery.rare_events:
        text += (
            f" All but {events.count:,} of the {pluralize(analysis.n, noun)} have the usual value, "
            f"so the result rests on {pluralize(events.count, noun)}."
        )
        if not discovery.detectable_effect and not analysis.finding_count:
            text += " Even a large effect could be there unseen."
    return text


def describe_lasso(analysis: Analysis) -> str:
    """Compare the LASSO's backtest in `analysis` with its best baseline, or return ""."""
    if not analysis.lasso or not len(analysis.lasso.backtest.rows):
        return ""
    backtest = analysis.lasso.backtest
    baseline, baseline_rmse = min(backtest.baseline_rmse.items(), key=lambda item: item[1])
    qualifier = "not clearly " if backtest.rmse < baseline_rmse else "no "
    return (
        f"A linear model of many features (LASSO) forecasts later {analysis.target.kind}s "
        f"{'' if backtest.beats_baselines else qualifier}better than the {baseline} does: its "
        f"typical error is {format_error(analysis, backtest.rmse)}, "
        f"against {format_error(analysis, baseline_rmse)}."
    )


def format_error(analysis: Analysis, error: float) -> str:
    """Return `error`, which is on the scale of `analysis.target.y`, in the target's unit."""
    return f"{format_number(error * analysis.scale.reference)} {analysis.scale.unit}".strip()


def describe_heterogeneity(squad: SquadAnalysis, finding: Finding) -> str:
    """Return for how many athletes of `squad` the effect of `finding` has the pooled sign."""
    athlete, effects = squad.get_sole_athlete(finding), squad.get_heterogeneity(finding).effects
    return lag_text.format_agreement(athlete, effects.values(), finding.subgroup.effect)


def format_report(analysis: Analysis) -> str:
    steps = [format_finding(finding, analysis.target.kind) for finding in analysis.significant]
    return _format_sections(analysis, steps)


def format_squad_report(squad: SquadAnalysis) -> str:
    sections = [(describe_heterogeneity(squad, finding), finding) for finding in squad.significant]
    sections += [(f"For {athlete} alone:", finding) for athlete, finding in squad.athlete_findings]
    noun = squad.target.kind
    return _format_sections(squad, [f"{title}\n{format_finding(f, noun)}" for title, f in sections])


def _format_sections(analysis: Analysis, steps: list[str]) -> str:
    """Return the report of `analysis`, given the paragraphs of its significant `steps`."""
    curves = [lag_text.format_lag_finding(analysis, f) for f in analysis.significant_lag_effects]
    sections = curves + steps if analysis.leads_with_lag_effect else steps + curves
    return join_paragraphs(
        f"{format_title(analysis)}\n{wrap_text(format_scope(analysis))}",
        wrap_text(f"{format_headline(analysis)} {format_explanation(analysis)}"),
        *(sections or _format_null_result(analysis)),
        hierarchy_text.format_section(analysis.hierarchy),
        wrap_text(describe_lasso(analysis)),
    )


def _format_null_result(analysis: Analysis) -> list[str]:
    """Return the paragraphs on what `analysis` rules out, then on the features that were named."""
    table = lag_text.build_bound_table(analysis)
    paragraphs = [
        f"{wrap_text(lag_text.describe_bounds(analysis))}\n{format_table(table)}"
        if table[1]
        else "",
        wrap_text(lag_text.describe_excluded_step(analysis)),
    ]
    if any(paragraphs):
        paragraphs.insert(0, "What has been ruled out")
    if analysis.details and analysis.selection.is_restricted:
        paragraphs.append("The strongest patterns, which luck alone often produces:")
        paragraphs += [format_finding(f, analysis.target.kind) for f in analysis.details]
    return paragraphs
