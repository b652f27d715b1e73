"""Session metrics in frames: their stored units, and their encoding in the `metrics` column."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

METRES_PER_MILE = 1609.344
DECIMAL_COUNT = 6

# The stored unit of each known unit, and the factor that converts to it.
UNIT_CONVERSIONS = {
    "m": ("m", 1.0),
    "km": ("m", 1000.0),
    "mi": ("m", METRES_PER_MILE),
    "yd": ("m", 0.9144),
    "ft": ("m", 0.3048),
    "s": ("min", 1 / 60),
    "min": ("min", 1.0),
    "h": ("min", 60.0),
    "m/s": ("m/s", 1.0),
    "km/h": ("m/s", 1 / 3.6),
    "mph": ("m/s", METRES_PER_MILE / 3600),
    "min/mi": ("min/km", 1000 / METRES_PER_MILE),
    "kg": ("kg", 1.0),
    "lb": ("kg", 0.45359237),
    "t": ("kg", 1000.0),
    "J": ("kJ", 0.001),
    "kJ": ("kJ", 1.0),
}

# The metrics that have a column of their own in psr.exercise.
METRIC_COLUMNS = {
    "distance": "distance_m",
    "elevation_gain": "elevation_gain_m",
    "avg_heart_rate": "avg_heart_rate_bpm",
    "avg_power": "avg_power_w",
}
# A device writes 0 for these where it has no sensor.
SENSOR_METRICS = ("avg_heart_rate", "max_heart_rate", "avg_power", "max_power")

# By metric: {"value": 480.5, "unit": "au"}. In `entered_metrics`, None marks a removed metric.
type MetricValues = dict[str, Any]


class MetricSeries(NamedTuple):
    """One metric's `values`, with NaN where it was not measured. `unit` is None if unknown."""

    values: pd.Series
    unit: str | None = None


def convert_to_stored_unit(metric: MetricSeries) -> MetricSeries:
    """Return `metric` in its stored unit. A unit that is not in `UNIT_CONVERSIONS` is retained."""
    unit, factor = UNIT_CONVERSIONS.get(metric.unit or "", (metric.unit, 1.0))
    return MetricSeries((metric.values.astype(float) * factor).round(DECIMAL_COUNT), unit)


def attach_metrics(sessions: pd.DataFrame, metrics: Mapping[str, MetricSeries]) -> pd.DataFrame:
    """Return `sessions` with `metrics`, whose values are indexed like it, in their stored units.

    Each of `METRIC_COLUMNS` gets its own column. The others are added to the JSON text `metrics`.
    """
    if not metrics and "metrics" not in sessions:
        return sessions
    columns: dict[str, pd.Series] = {}
    documents = [merge_metrics(cell) for cell in sessions.get("metrics", [None] * len(sessions))]
    for name, metric in metrics.items():
        values, unit = convert_to_stored_unit(metric)
        if name in SENSOR_METRICS:
            values = values.where(values != 0)
        if not values.index.equals(sessions.index):
            values = values.reindex(sessions.index)
        if name in METRIC_COLUMNS:
            columns[METRIC_COLUMNS[name]] = values
            continue
        for document, value in zip(documents, values.tolist(), strict=True):
            if not pd.isna(value):
                document[name] = {"value": value, "unit": unit}
    if any(documents):
        columns["metrics"] = pd.Series(map(encode_metrics, documents), sessions.index, object)
    return sessions.assign(**columns)


def encode_metrics(metrics: MetricValues | None) -> str | None:
    """Return `metrics` as JSON text that is equal for equal values, or None if it is empty."""
    return json.dumps(metrics, sort_keys=True) if metrics else None


def decode_metrics(cell: object) -> MetricValues:
    """Return the metrics in `cell`, which is JSON text, a dict or missing."""
    if isinstance(cell, str):
        return json.loads(cell, parse_int=float) or {}
    return cell if isinstance(cell, dict) else {}


def merge_metrics(*cells: object) -> MetricValues:
    """Return the union of the metrics in `cells`. A later cell takes precedence."""
    return {name: entry for cell in cells for name, entry in decode_metrics(cell).items()}
