"""Render a fitness estimate."""

from typing import Any

import altair as alt
import pandas as pd
from scipy import special

from psr.formatting import capitalize_first, format_date, pluralize
from psr.jobs.fitness_estimate import MIN_DAYS_FOR_CHART, REFERENCE_HEART_RATE_BPM, FitnessEstimate
from psr.methods.validation.metrics import COVERAGE
from psr.reporting.curves.formatting import format_output
from psr.reporting.history_charts import DAY_TOOLTIP, Y_AXIS
from psr.reporting.registration import register_renderers
from psr.reporting.serialization import serialize_daily_frame
from psr.reporting.text_layout import (
    Table,
    format_table,
    join_paragraphs,
    join_sentences,
    wrap_text,
)
from psr.reporting.theme import BLUE, GREY, Chart, encode_duration
from psr.reporting.time_series_charts import create_daily_chart, encode_dates
from psr.reporting.units import UNIT_SYSTEMS

INTERVAL_SDS = float(special.ndtri((1 + COVERAGE) / 2))
SIGNIFICANT_SDS = 2
MAX_TABLE_ROWS, MAX_LINE_GAP_DAYS = 12, 42
CAPTION = (
    "Dots: single days. Line and band: the estimate from the sessions up to each day, with its 80% "
    "interval. It allows for heart-rate lag, slope, drift, time of day and, where recorded, "
    "temperature and a change of device."
)


def format_title(estimate: FitnessEstimate) -> str:
    return f"{estimate.athlete.name}: {estimate.sport} fitness estimate"


def format_scope(estimate: FitnessEstimate) -> str:
    first, last = map(format_date, estimate.days["day"].iloc[[0, -1]])
    return f"{pluralize(len(estimate.days), 'day')} with sessions, from {first} to {last}."


def _get_pace_distance(estimate: FitnessEstimate) -> tuple[float, str] | None:
    """Return the metres and the label of the pace of `estimate`, or None for a speed or power."""
    units = UNIT_SYSTEMS[estimate.distance_unit]
    return None if estimate.unit == "W" else units.get_pace_distance(estimate.sport)


def format_value(estimate: FitnessEstimate, value: float) -> str:
    """Return `value`, in the unit of `estimate`, as watts, a pace or a speed."""
    measure = "power_w" if estimate.unit == "W" else "speed_m_s"
    return format_output(value, measure, estimate.sport, estimate.distance_unit)


def format_interval(estimate: FitnessEstimate, row: pd.Series) -> str:
    signs = (1, -1) if _get_pace_distance(estimate) else (-1, 1)
    bounds = (row["value"] + sign * INTERVAL_SDS * row["sd"] for sign in signs)
    return " to ".join(format_value(estimate, bound) for bound in bounds)


def format_headline(estimate: FitnessEstimate) -> str:
    latest = estimate.latest
    return (
        f"{capitalize_first(estimate.sport)} at {REFERENCE_HEART_RATE_BPM} bpm: "
        f"{format_value(estimate, latest['value'])} on {format_date(latest['day'])}."
    )


def describe_change(estimate: FitnessEstimate) -> str:
    """Describe the change over the period of `estimate`, its peak and any abrupt steps."""
    days = estimate.days
    if len(days) < MIN_DAYS_FOR_CHART:
        return f"A trend needs {MIN_DAYS_FOR_CHART} days with sessions."
    (change, sd), start = estimate.change, estimate.start
    origin = f"{format_date(start['day'])} ({format_value(estimate, start['value'])})"
    trend = f"No clear change since {origin}."
    if abs(change) > SIGNIFICANT_SDS * sd:
        comparatives = ("lower", "higher") if estimate.unit == "W" else ("slower", "faster")
        trend = f"{abs(change):.1%} {comparatives[int(change > 0)]} than on {origin}."
    peak = estimate.peak
    steps = ", ".join(map(format_date, days["day"][days["is_step"]].iloc[-3:]))
    return join_sentences(
        trend,
        f"The best sustained level was {format_value(estimate, peak['value'])}, on "
        f"{format_date(peak['day'])}." * bool(peak["day"] < days["day"].iloc[-1]),
        f"It changed abruptly just before {steps}, as with a new sensor or an illness."
        * bool(steps),
    )


def build_month_table(estimate: FitnessEstimate) -> Table:
    """Return the estimate at the end of each of the latest `MAX_TABLE_ROWS` months."""
    months = estimate.days.groupby(estimate.days["day"].dt.to_period("M"))
    rows = [
        [
            f"{last['day']:%b %Y}",
            str(len(days)),
            format_value(estimate, last["value"]),
            format_interval(estimate, last),
        ]
        for _, days in months
        for last in [days.iloc[-1]]
    ]
    return ["Month", "Days", "At its end", "80% interval"], rows[-MAX_TABLE_ROWS:]


def plot_estimate(estimate: FitnessEstimate) -> Chart:
    days = estimate.days
    margin = INTERVAL_SDS * days["sd"]
    values = days[["observed", "value"]].assign(low=days["value"] - margin)
    values["high"] = days["value"] + margin
    title = f"at {REFERENCE_HEART_RATE_BPM} bpm"
    if pace_distance := _get_pace_distance(estimate):
        values = pace_distance[0] / values
        y = encode_duration("value", f"Pace {title}", values["value"], f"/{pace_distance[1]}")
    elif estimate.unit == "W":
        y = alt.Y("value:Q", title=f"Power {title} (W)", axis=Y_AXIS)
    else:
        units = UNIT_SYSTEMS[estimate.distance_unit]
        values = values.apply(units.convert, unit=units.speed)
        y = alt.Y("value:Q", title=f"Speed {title} ({units.speed})", axis=Y_AXIS)
    # A few outlying days would otherwise compress the line.
    bounds = pd.concat([values["observed"].quantile([0.02, 0.98]), values["low"], values["high"]])
    y["scale"] = alt.Scale(domain=[bounds.min(), bounds.max()], reverse=bool(pace_distance))
    rows = values.round(1).assign(
        day=days["day"], period=(days["day"].diff().dt.days > MAX_LINE_GAP_DAYS).cumsum()
    )
    chart, x = create_daily_chart(rows), encode_dates(days["day"])
    band = chart.mark_area(color=BLUE, opacity=0.18).encode(
        x=x, y=alt.Y("low:Q", title=y["title"]), y2="high:Q", detail="period:N"
    )
    points = chart.mark_circle(color=GREY, size=16, opacity=0.55, clip=True).encode(
        x=x, y=alt.Y("observed:Q", title=y["title"]), tooltip=[DAY_TOOLTIP]
    )
    line = chart.mark_line(color=BLUE).encode(x=x, y=y, detail="period:N")
    return (line + band + points).properties(height=190)


def format_report(estimate: FitnessEstimate) -> str:
    return join_paragraphs(
        f"{format_title(estimate)}\n{format_scope(estimate)}",
        wrap_text(f"{format_headline(estimate)} {describe_change(estimate)}"),
        format_table(build_month_table(estimate)),
        *map(wrap_text, estimate.missing),
    )


def serialize_estimate(estimate: FitnessEstimate) -> dict[str, Any]:
    return {
        "athlete": estimate.athlete.name,
        "sport": estimate.sport,
        "unit": estimate.unit,
        "reference_heart_rate_bpm": REFERENCE_HEART_RATE_BPM,
        "value": float(estimate.latest["value"]),
        "sd": float(estimate.latest["sd"]),
        "days": serialize_daily_frame(estimate.days),
        "missing": list(estimate.missing),
    }


register_renderers(
    FitnessEstimate,
    text=format_report,
    json=serialize_estimate,
    headline=format_headline,
    template="fitness_estimate.html",
)
