"""Describe a curve and its fit in words."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from psr.formatting import format_date, pluralize
from psr.jobs.curves import CurveResult
from psr.methods.critical_power import WINDOW_DAYS, FitStatus
from psr.reporting.curves import tables
from psr.reporting.curves.formatting import (
    MEASURE_NAMES,
    MODEL_NAMES,
    format_effort_duration,
    format_output,
    format_reserve,
)
from psr.reporting.text_layout import format_table, join_paragraphs, join_sentences, wrap_lines
from psr.reporting.units import UNIT_SYSTEMS

STATUS_REASONS = {
    FitStatus.LOWER_BOUND: "No heart rate shows that the best efforts were all-out.",
    FitStatus.NO_SHORT_EFFORT: "No effort of 2 to 7 minutes matches the longer ones.",
    FitStatus.NO_LONG_EFFORT: "No effort of 10 to 30 minutes matches the shorter ones.",
    FitStatus.SINGLE_EFFORT: "The best short and long values come from one effort.",
    FitStatus.IMPRECISE: "The best efforts agree with a wide range of values.",
    FitStatus.SUBMAXIMAL: "The best efforts were far easier than the year's hardest sessions.",
}
TEST_ADVICE = "All-out efforts of about 3 and 12 minutes, with heart rate, would settle it."
MAX_LISTED_DAYS = 5


def format_title(result: CurveResult) -> str:
    return f"{result.athlete.name}: best {format_subject(result)}"


def format_subject(result: CurveResult) -> str:
    """Return the sport and the measure, as in 'running pace'."""
    is_pace = result.measure == "speed_m_s" and UNIT_SYSTEMS[
        result.distance_unit
    ].get_pace_distance(result.sport)
    return f"{result.sport} {'pace' if is_pace else MEASURE_NAMES[result.measure]}"


def format_scope(result: CurveResult) -> str:
    sessions = pluralize(result.session_counts[result.measure], "session")
    return f"{sessions} from {format_date(result.since)} to {format_date(result.until)}."


def format_headline(result: CurveResult) -> str:
    """Return the fitted values, a lower bound, or that there are none."""
    if not result.has_model:
        return f"Best {format_subject(result)} by duration."
    critical_name, reserve_name = MODEL_NAMES[result.measure]
    if result.fit and (bound := result.fit.lower_bound):
        return f"{critical_name} {_format_lower_bound(bound, result)}."
    if not (result.fit and result.fit.is_determined):
        return f"These efforts do not determine {critical_name.lower()} and {reserve_name}."
    critical = format_output(
        result.fit.critical_value, result.measure, result.sport, result.distance_unit
    )
    reserve = format_reserve(result.fit.reserve, result.measure)
    return f"{critical_name} {critical}, {reserve_name} {reserve}."


def describe_fit(result: CurveResult) -> str:
    """Return the intervals and supporting efforts of the fit, or why it is not determined."""
    fit, measure, sport = result.fit, result.measure, result.sport
    if not result.has_model or result.is_from_averages:
        return ""
    if not fit:
        return f"No effort lasts 2 minutes. {TEST_ADVICE}"
    if not fit.is_determined:
        return f"{STATUS_REASONS[fit.status]} {TEST_ADVICE}"
    critical = " to ".join(
        format_output(value, measure, sport, result.distance_unit)
        for value in fit.critical_interval
    )
    reserve = " to ".join(format_reserve(value, measure) for value in fit.reserve_interval)
    first, *_, last = map(_describe_effort, result.fit_efforts.to_dict("records"))
    return (
        f"90% intervals: {critical}, and {reserve}. Heart rate suggests that the best efforts were "
        f"close to all-out. They run from {first} to {last}."
    )


def describe_latest_fit(result: CurveResult) -> str:
    """Return the last value or bound of a trailing window, if the period is longer than one."""
    fits = result.history.dropna(subset="critical_low")
    if fits.empty or (result.until - result.since).days <= WINDOW_DAYS:
        return ""
    latest, measure = fits.iloc[-1], result.measure
    subject = f"The latest estimate, from the {WINDOW_DAYS} days to {format_date(latest['day'])},"
    if not latest["is_determined"]:
        # An hour's output is itself a lower bound, so a weaker one would only mislead.
        hour_values = result.curve["value"][result.curve["duration_s"] >= 3600]
        if (hour_values > latest["critical_low"]).any():
            return ""
        return f"{subject} is {_format_lower_bound(latest['critical_low'], result)}."
    critical = format_output(latest["critical_value"], measure, result.sport, result.distance_unit)
    reserve = format_reserve(latest["reserve"], measure)
    return f"{subject} is {critical} with {MODEL_NAMES[measure][1]} {reserve}."


def describe_new_bests(result: CurveResult) -> str:
    points, times = tables.select_key_points(result), tables.select_key_times(result)
    count = (points["value"] > points["previous"]).sum() + (
        times["time_s"] < times["previous"]
    ).sum()
    return f"New bests since {format_date(result.new_since)}: {count}." if count else ""


def list_notes(result: CurveResult) -> list[str]:
    """Return what is missing from `result`, and what was omitted."""
    notes, name = [], MEASURE_NAMES[result.measure]
    if result.is_from_averages:
        notes.append(
            f"No session has samples of {name}, so these are averages of whole sessions. "
            "Load the FIT, TCX or GPX files for efforts within sessions."
        )
    total = max(result.session_counts.values())
    for measure, count in result.session_counts.items():
        is_expected = measure != "power_w" or result.sport in ("cycling", "rowing")
        if is_expected and count < total / 2:
            sessions = f"{count} of {pluralize(total, 'session')}"
            notes.append(f"{MEASURE_NAMES[measure].capitalize()} is recorded in {sessions}.")
    if result.measure == "speed_m_s" and not result.has_model:
        notes.append(
            f"In {result.sport}, speed depends too much on conditions for a critical speed."
        )
    if result.measure == "power_w" and result.curve["watts_per_kg"].isna().all():
        notes.append("W/kg needs a reading of body weight, named weight_kg.")
    if result.suspect_days:
        notes.append(f"Left out for suspect {name}: {_format_days(result.suspect_days)}.")
    if result.outlier_days:
        days = _format_days(result.outlier_days)
        notes.append(f"Left out of the fit, as far above all other sessions: {days}.")
    return notes


def describe_curve(result: CurveResult) -> str:
    """Return a caption that says how the values are defined."""
    if result.is_from_averages:
        return "The best average of a session of about each duration."
    is_adjusted = result.measure == "speed_m_s" and result.sport in ("running", "cycling")
    return f"The best average over each duration{', adjusted for grade' * is_adjusted}."


def format_review_section(result: CurveResult) -> str:
    """Return the part of a season review about `result`."""
    return join_paragraphs(f"Best {format_subject(result)}", *_list_sections(result))


def format_report(result: CurveResult) -> str:
    season_table = tables.build_season_table(result)
    return join_paragraphs(
        f"{format_title(result)}\n{format_scope(result)}",
        *_list_sections(result),
        format_table(season_table) if len(season_table[0]) > 2 else "",
    )


def _list_sections(result: CurveResult) -> list[str]:
    summary = join_sentences(
        format_headline(result) if result.has_model else "",
        describe_fit(result),
        describe_latest_fit(result),
        describe_new_bests(result),
    )
    curve_table, time_table = tables.build_curve_table(result), tables.build_time_table(result)
    return [
        wrap_lines(*filter(None, [summary, *list_notes(result)])),
        f"{describe_curve(result)}\n{format_table(curve_table, 2)}" if curve_table[1] else "",
        format_table(time_table, 2) if time_table[1] else "",
    ]


def _format_lower_bound(value: float, result: CurveResult) -> str:
    """Return 'at least 250 W', or '4:05/km or faster' for a speed."""
    output = format_output(value, result.measure, result.sport, result.distance_unit)
    return f"{output} or faster" if result.measure == "speed_m_s" else f"at least {output}"


def _describe_effort(effort: Mapping[Any, Any]) -> str:
    return f"{format_effort_duration(effort['duration_s'])} on {format_date(effort['day'])}"


def _format_days(days: list[date]) -> str:
    listed, omitted_count = days[-MAX_LISTED_DAYS:], len(days) - MAX_LISTED_DAYS
    return ", ".join(map(format_date, listed)) + f" and {omitted_count} earlier" * (
        omitted_count > 0
    )
