"""Render an athlete's time zone and thresholds as text."""

from typing import Any

import pandas as pd

from psr.formatting import format_date, format_duration
from psr.jobs.athletes import AthleteSettings
from psr.reporting.registration import register_renderers
from psr.reporting.units import UNIT_SYSTEMS, DisplayUnits


def format_settings(settings: AthleteSettings) -> str:
    """Return the configured thresholds of `settings`, and those in use."""
    lines = [
        settings.athlete,
        f"Home time zone: {settings.time_zone or 'not set'}",
        "Thresholds that are set:" + " none, so all are estimated" * settings.thresholds.empty,
    ]
    for row in settings.thresholds.fillna({"sport": "all sports"}).itertuples():
        since = "the start" if pd.isna(row.since) else format_date(row.since)
        lines.append(f"  {row.sport}: {format_threshold(row)}, since {since}")
    lines += ["Used for the latest sessions:"] * (not settings.in_use.empty)
    for row in settings.in_use.itertuples():
        lines.append(f"  {row.sport}: {format_threshold(row)}, on {format_date(row.day)}")
    return "\n".join(lines)


def format_threshold(row: Any, units: DisplayUnits = UNIT_SYSTEMS["km"]) -> str:
    """Return the `value` of `row` with the unit of its `measure` and `sport` in `units`."""
    if row.measure != "speed_m_s":
        return f"{row.value:.0f} {'W' if row.measure == 'power_w' else 'bpm'}"
    if row.sport == "cycling":
        return f"{units.convert(row.value, units.speed):.1f} {units.speed}"
    distance_m, label = units.get_pace_distance(row.sport) or (1000, "km")
    return f"{format_duration(distance_m / row.value)}/{label.replace(' ', '')}"


register_renderers(AthleteSettings, text=format_settings)
