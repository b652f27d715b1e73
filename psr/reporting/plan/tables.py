"""Build the tables of a plan."""

import textwrap
from typing import Any

import pandas as pd

from psr.formatting import append_unit, format_date, format_duration, format_number, pluralize
from psr.jobs.plan.run import PlanResult
from psr.loaders.devices.sports import detect_sport
from psr.methods.planning.classification import HARD_CATEGORIES
from psr.reporting.text_layout import Table

MAX_TITLE_LENGTH = 40
LIMIT_LABELS = {
    "rest_days": "Rest days a week",
    "hard_streak": "Most hard days in a row",
    "ramp": "Most rise over the highest of the last three weeks, %",
    "recovery_every": "Weeks from one recovery week to the next",
    "daily_max": "Most {measure} in a day",
    "weekly_max": "Most {measure} in 7 days",
    "long_max": "Longest session, minutes",
    "last_long": "Days from the last long session to the race",
    "taper_days": "Days of taper",
    "taper_cut": "Cut in the last week's minutes, %",
}


def build_form_table(plan: PlanResult) -> Table:
    """Return the form on each race day of `plan`, and its change from the baseline."""
    rows = []
    for race in plan.races.itertuples():
        low, high = race.change_low, race.change_high
        interval = "unknown" if pd.isna(low) else f"{low:+,.0f} to {high:+,.0f}"
        day = format_date(race.day, weekday=True)
        rows.append([day, f"{race.form:,.0f}", f"{race.change:+,.0f}", interval])
    return ["Race", "Form", "Against usual", "90% interval"], rows


def build_expected_table(plan: PlanResult) -> Table:
    """Return each expected result of `plan`, and its change from the baseline if there is one."""
    rows = [
        [
            format_date(row.day),
            row.event + (f" at {row.venue}" if pd.notna(row.venue) else ""),
            _format_result(row.expected, row.unit),
            f"{_format_result(row.low, row.unit)} to {_format_result(row.high, row.unit)}",
            _format_change(row.change, row.change_low, row.change_high),
        ]
        for row in plan.expected.itertuples()
    ]
    if not rows:
        return [], []
    unit, coverage = plan.expected[["unit", "coverage"]].iloc[0]
    header = ["Race", "Event", "Expected", f"{coverage:.0%} interval"]
    if plan.expected["change"].isna().all():
        return header, [row[:-1] for row in rows]
    return [*header, append_unit("Against usual", unit)], rows


def _format_result(value: float, unit: str) -> str:
    if unit == "s" and value > 0:
        return format_duration(value, 2 if value < 600 else 0)
    return format_number(value)


def _format_change(change: float, low: float, high: float) -> str:
    if pd.isna(change):
        return "cannot be estimated"
    texts = (
        f"{'+' if value > 0 else ''}{format_number(value, 2)}" for value in (change, low, high)
    )
    return "{} ({} to {})".format(*texts)


def build_schedule_table(plan: PlanResult) -> Table:
    """Return a row for each scheduled session, rest day and race of `plan`."""
    entries = {event.day: [[f"RACE {event.name or ''}".strip(), ""]] for event in plan.events}
    for session in plan.scheduled_sessions.itertuples():
        label = format_session(session) + " (locked)" * session.is_locked
        entries.setdefault(session.day, []).append([label, _format_example(plan, session)])
    rows = [
        [format_date(day, weekday=True) if index == 0 else "", *cells]
        for day in sorted(entries)
        for index, cells in enumerate(entries[day])
    ]
    return ["Day", "Session", "Example from the log"], rows


def format_session(session: Any) -> str:
    """Return the known fields of `session`: 'am running intervals 60 min at 7, 12 km'."""
    if session.duration_min == 0:
        return "rest"
    parts = [
        ("{}", session.part_of_day),
        ("{}", _format_type(session.category, session.sport, session.type) or None),
        ("{:.0f} min", session.duration_min),
        ("at {:g}", session.intensity),
        ("load {:g}", session.given_load),
    ]
    text = " ".join(template.format(value) for template, value in parts if pd.notna(value))
    details = [("{:g} km", session.distance_m / 1000), ("with {}", session.structure)]
    return ", ".join([text, *(pattern.format(v) for pattern, v in details if pd.notna(v))])


def format_race(name: str) -> str:
    return "Race" if name in ("", "Race") else f"Race ({name})"


def _format_type(category: Any, sport: Any, name: Any) -> str:
    """Return `name`, with `sport` and `category` unless it already states them."""
    name = name if pd.notna(name) else ""
    words = [sport] if pd.notna(sport) and detect_sport(name) != sport != name else []
    label = " ".join([*words, name]).strip()
    if pd.isna(category) or category.rstrip("s") in label:
        return label
    return f"{label} ({category})" if label else category


def _format_example(plan: PlanResult, session: Any) -> str:
    if pd.isna(session.example_day):
        return ""
    day = format_date(session.example_day)
    for item in plan.proposal.habits.types if plan.proposal else ():
        if item.category == session.category and (
            pd.isna(session.sport) or item.sport == session.sport
        ):
            for row in item.examples[item.examples["day"] == session.example_day].itertuples():
                if pd.notna(row.title):
                    return (
                        f"{day}: {textwrap.shorten(row.title, MAX_TITLE_LENGTH, placeholder='…')}"
                    )
    return day


def build_phase_table(plan: PlanResult) -> Table:
    """Return the totals of each week of `plan.proposal`."""
    weeks = plan.proposal.weeks if plan.proposal else pd.DataFrame()
    sessions, rows = plan.scheduled_sessions, []
    for week in weeks.itertuples():
        is_in_week = (sessions["day"] - week.day).dt.days.between(0, week.days - 1)
        training = sessions[is_in_week & (sessions["duration_min"] != 0)]
        change = week.load / week.conventional_load - 1 if week.conventional_load else 0
        rows.append(
            [
                format_date(week.day, weekday=True),
                week.phase + f" ({pluralize(week.days, 'day')})" * (week.days < 7),
                str(len(training)),
                str(training["category"].isin(HARD_CATEGORIES).sum()),
                f"{training['duration_min'].sum(min_count=1):,.0f}".replace("nan", ""),
                f"{training['duration_min'].max():.0f}".replace("nan", ""),
                f"{week.load:,.0f}",
                f"{change:+.0%}" if change else "",
            ]
        )
    header = ["Week from", "Phase", "Sessions", "Hard", "Minutes", "Longest"]
    header += [plan.measure.name.capitalize(), "Against convention"]
    columns = [index for index in range(len(header)) if any(row[index] for row in rows)]
    if plan.measure.measure != "load":
        columns = [index for index in columns if index != 6]
    return [header[i] for i in columns], [[row[i] for i in columns] for row in rows]


def build_limit_table(plan: PlanResult) -> Table:
    """Return the limits of `plan.proposal`, with the option that sets each."""
    limits = plan.proposal and plan.proposal.limits
    rows = [
        [
            label.format(measure=plan.measure.words),
            f"--{name.replace('_', '-')}",
            f"{getattr(limits, name):,g}" + " (set)" * (name in limits.explicit),
        ]
        for name, label in LIMIT_LABELS.items()
        if limits
    ]
    return ["Limit", "Option", "Value"], rows


def build_type_table(plan: PlanResult) -> Table:
    """Return the athlete's session types that `plan.proposal` uses."""
    proposal = plan.proposal
    rows = (
        [
            [
                _format_type(row.category, row.sport, row.type),
                f"{row.per_week:.1f}",
                *(
                    f"{m:.0f}" * proposal.scale.has_durations
                    for m in (row.typical_min, row.max_min)
                ),
                f"{row.intensity:g}" * proposal.scale.has_intensities,
            ]
            for row in proposal.session_types.itertuples()
        ]
        if proposal
        else []
    )
    return ["Session type", "A week", "Usual minutes", "Up to", "Intensity"], rows


def get_measure_columns(plan: PlanResult) -> tuple[str, str]:
    """Return the columns of `plan.against_actual` with the planned and the actual measure."""
    suffix = "load" if plan.measure.measure == "load" else "min"
    return f"planned_{suffix}", f"done_{suffix}"


def build_week_table(plan: PlanResult) -> Table:
    """Return the planned and the actual training in each week of `plan`."""
    planned, actual = get_measure_columns(plan)
    rows = [
        [
            format_date(week["day"]),
            *(f"{week[column]:,.0f}" for column in ("days", planned, actual)),
            f"{week[actual] / week[planned]:.0%}" if week[planned] else "",
            *(f"{week[column]:.0f}" for column in ("missed_days", "extra_days")),
        ]
        for week in plan.weeks.to_dict("records")
    ]
    header = ["Week of", "Days", f"Planned {plan.measure.name}", "Done", "Share"]
    return [*header, "Missed days", "Extra days"], rows
