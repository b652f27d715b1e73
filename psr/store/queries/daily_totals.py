"""Read daily totals of training, the inputs of distributed-lag models."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from psr.store.connection import Connection
from psr.store.feature_catalog import Aggregate
from psr.store.frames import read_frame
from psr.store.metric_catalog import MetricAggregate
from psr.store.queries.name_lookup import Athlete


def read_daily_totals(
    connection: Connection, athlete: Athlete, aggregates: Sequence[Aggregate]
) -> tuple[int, np.ndarray]:
    """Return the number of the first logged day, and each sum in `aggregates` per day from then.

    The array is shaped (aggregate, day). A day is NaN in a gap of the log, and if none of its
    sessions measured the aggregate. A rest day is zero, unless it follows such a session: a period
    without ratings or without a sensor then has no values at all.
    """
    query = t"""SELECT first_day - date '1970-01-01', covered_until - date '1970-01-01'
                FROM features.logged_period WHERE athlete_id = {athlete.id} ORDER BY 1"""
    if not (periods := connection.execute(query).fetchall()):
        return 0, np.empty((len(aggregates), 0))
    days = np.arange(periods[0][0], periods[-1][1] + 1)
    is_logged = np.any([(first <= days) & (days <= last) for first, last in periods], axis=0)
    rows = pd.concat(
        [
            _read_session_totals(connection, athlete, aggregates),
            _read_metric_totals(connection, athlete, aggregates),
        ]
    )
    rows = rows[rows["day"].between(days[0], days[-1])]
    cells = rows["series"].to_numpy(int), rows["day"].to_numpy(int) - days[0]
    totals = np.zeros((len(aggregates), len(days)))
    has_session = np.zeros(totals.shape, bool)
    totals[cells], has_session[cells] = rows["total"].to_numpy(float), True
    last_session = np.maximum.accumulate(has_session * np.arange(len(days)), axis=1)
    totals[np.isnan(np.take_along_axis(totals, last_session, axis=1)) | ~is_logged] = np.nan
    return int(days[0]), totals


def _read_session_totals(
    connection: Connection, athlete: Athlete, aggregates: Sequence[Aggregate]
) -> pd.DataFrame:
    """Return series, day and total for the `aggregates` of load, and of duration by intensity."""
    selected = {i: a for i, a in enumerate(aggregates) if not isinstance(a, MetricAggregate)}
    measures = [aggregate.measure for aggregate in selected.values()]
    levels = [aggregate.specifier.levels for aggregate in selected.values()]
    lowest, highest = ([r[end] if r else None for r in levels] for end in (0, -1))
    query = t"""
        SELECT series, day - date '1970-01-01' AS day,
               sum(CASE WHEN measure = 'load' THEN load
                        WHEN lowest IS NULL OR level BETWEEN lowest AND highest THEN duration
                        WHEN intensity IS NOT NULL THEN 0 END) AS total
        FROM psr.session,
             unnest({list(selected)}::integer[], {measures}::text[], {lowest}::integer[],
                    {highest}::integer[]) AS input (series, measure, lowest, highest)
        WHERE athlete_id = {athlete.id}
        GROUP BY 1, 2"""
    return read_frame(connection, query)


def _read_metric_totals(
    connection: Connection, athlete: Athlete, aggregates: Sequence[Aggregate]
) -> pd.DataFrame:
    """Return series, day and total for the `aggregates` of session metrics."""
    metrics = {i: a.metric for i, a in enumerate(aggregates) if isinstance(a, MetricAggregate)}
    if not metrics:
        return pd.DataFrame()
    keys, sports = [m.key for m in metrics.values()], [m.sport for m in metrics.values()]
    query = t"""
        WITH measured AS MATERIALIZED (
            SELECT metric, athlete_metric AS sessions FROM psr.athlete_metric
            WHERE athlete_id = {athlete.id} AND metric = ANY ({keys}::text[]))
        SELECT series, day - date '1970-01-01' AS day, total
        FROM unnest({list(metrics)}::integer[], {keys}::text[], {sports}::text[])
            AS input (series, metric, sport)
        JOIN measured USING (metric)
        CROSS JOIN LATERAL (
            SELECT day, sum(value) AS total
            FROM psr.select_metric_sessions(sessions, sport) GROUP BY day) AS daily"""
    return read_frame(connection, query)
