"""Read the windows of session metrics into matrices."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from psycopg import sql

from psr.store.binary_copy import read_blocks
from psr.store.connection import Connection
from psr.store.frames import read_frame
from psr.store.metric_catalog import (
    BASE_METRICS,
    METRIC_FUNCTIONS,
    METRIC_WINDOWS,
    UNKNOWN_SPORT,
    Metric,
    MetricFeature,
)
from psr.store.queries.features import FeatureTable, format_day_condition
from psr.store.queries.name_lookup import Athlete


def count_metric_sessions(connection: Connection, athletes: Sequence[Athlete]) -> dict[Metric, int]:
    """Return how many sessions of `athletes` measured each metric, in all sports and in each."""
    query = t"""
        SELECT metric, max(unit), psr.is_additive(metric, max(unit)),
               coalesce(sport, {UNKNOWN_SPORT}), count(*)
        FROM features.session_metric
        WHERE athlete_id = ANY ({[athlete.id for athlete in athletes]})
          AND metric <> ALL ({[metric.key for metric in BASE_METRICS]})
        GROUP BY metric, sport ORDER BY metric, count(*) DESC, sport"""
    counts: dict[Metric, int] = {}
    totals: dict[str, Metric] = {}
    for key, unit, is_additive, sport, session_count in connection.execute(query):
        total = totals.setdefault(key, Metric(key, unit, is_additive))
        for metric in total, Metric(key, total.unit, total.is_additive, sport):
            counts[metric] = counts.get(metric, 0) + session_count
    return counts


def read_metric_features(
    connection: Connection,
    athlete: Athlete,
    days: pd.DatetimeIndex,
    features: Sequence[MetricFeature],
) -> FeatureTable:
    """Return `features` of `athlete` on `days`. What was not measured or logged is NaN."""
    metrics = list(dict.fromkeys(feature.aggregate.metric for feature in features))
    unique_days, inverse = np.unique(days.to_numpy("datetime64[D]"), return_inverse=True)
    shape = len(unique_days), len(metrics), len(METRIC_WINDOWS), len(METRIC_FUNCTIONS)
    values = np.full(shape, np.nan)
    columns = ["day - date '1970-01-01'", "window_days", "series_number"]
    columns += [f"coalesce({function}, 'NaN')" for function in METRIC_FUNCTIONS]
    keys = [metric.key + (f"/{metric.sport}" if metric.sport else "") for metric in metrics]
    windows = list({feature.window_days for feature in features})
    for view, key, is_by_sport in (
        ("metric_window", t"metric", False),
        ("sport_metric_window", t"metric || '/' || sport", True),
    ):
        names = [metric.key for metric in metrics if bool(metric.sport) == is_by_sport]
        if not names:
            continue
        source = t"""(
            SELECT *, array_position({keys:l}::text[], {key:q}) AS series_number
            FROM features.{view:i}
            WHERE athlete_id = {athlete.id:l} AND metric = ANY ({names:l}::text[])
              AND {key:q} = ANY ({keys:l}::text[])
              AND window_days = ANY ({windows:l}::integer[])
              AND day = ANY ({unique_days.tolist():l}::date[])) AS windows"""
        for rows in read_blocks(connection, columns, source):
            day_indices = np.searchsorted(unique_days.view(np.int64), rows[:, 0])
            window_indices = np.searchsorted(METRIC_WINDOWS, rows[:, 1])
            values[day_indices, rows[:, 2].astype(int) - 1, window_indices] = rows[:, 3:]
    metric_indices = {metric: index for index, metric in enumerate(metrics)}
    indices = [
        (
            metric_indices[feature.aggregate.metric],
            METRIC_WINDOWS.index(feature.window_days),
            METRIC_FUNCTIONS.index(feature.aggregate.function),
        )
        for feature in features
    ]
    selected = values[:, *np.array(indices, int).reshape(-1, 3).T]
    return FeatureTable(list(features), selected[inverse])


def read_single_metric_feature(
    connection: Connection, athlete: Athlete, feature: MetricFeature, days: pd.DatetimeIndex
) -> tuple[str, np.ndarray]:
    """Return the text of a standalone query for `feature`, and its values on `days`."""
    metric = feature.aggregate.metric
    lines = [
        f"SELECT day, {feature.aggregate.function}",
        f"FROM features.{'sport_metric_window' if metric.sport else 'metric_window'}",
        f"WHERE athlete = {sql.quote(athlete.name, connection)}",
        f"  AND metric = {sql.quote(metric.key, connection)}",
        *([f"  AND sport = {sql.quote(metric.sport, connection)}"] if metric.sport else []),
        f"  AND window_days = {feature.window_days}",
        f"  AND {format_day_condition(days)}",
        "ORDER BY day",
    ]
    query = "\n".join(lines)
    values = read_frame(connection, query.encode()).set_index("day").iloc[:, 0]
    return query, values.reindex(days).to_numpy(float)
