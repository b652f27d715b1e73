"""Read the state of many athletes on one day."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from psr.store.connection import Connection
from psr.store.frames import read_frame
from psr.store.queries.name_lookup import Athlete

# Training that is older than this many time constants has under 0.005% of its weight left.
KERNEL_TIME_CONSTANTS = 10
ARRAY_HEADER_BYTES = 20
POINT_ELEMENT = np.dtype([("length", ">i4"), ("x", ">f8"), ("y", ">f8")])


@dataclass(frozen=True)
class TrainingHistory:
    """An athlete's log up to one day. The arrays have an element per day, and end on that day."""

    athlete_id: int
    athlete: str
    first_logged: date | None
    last_logged: date | None
    marked: str | None  # illness, injury or travel.
    kernel: list[float]
    periods: list[list[date]]  # `first_day` and `covered_until` of each logged period.
    loads: np.ndarray
    kernel_inputs: np.ndarray


def read_snapshot_id(connection: Connection) -> str:
    """Return text that changes whenever any write to the server commits."""
    return connection.execute("SELECT pg_current_snapshot()::text").fetchall()[0][0]


def read_last_data_day(connection: Connection, until: date, athlete: Athlete | None) -> date | None:
    """Return the last day of any log, at most `until`. Readings count for athletes without one."""
    condition = t"athlete_id = {athlete.id}" if athlete else t"true"
    query = t"""SELECT max(coalesce(last_day, (SELECT max(day) FROM psr.readiness
                                               WHERE athlete_id = span.athlete_id
                                                 AND psr.is_plausible_day(day))))
                FROM psr.log_span AS span WHERE {condition:q}"""
    last_day = connection.execute(query).fetchall()[0][0]
    return last_day and min(last_day, until)


def read_time_zones(connection: Connection, athlete: Athlete | None) -> dict[int, str | None]:
    """Return the home time zone by athlete id, for `athlete` or for the whole squad."""
    athlete_id = athlete and athlete.id
    query = t"SELECT id, time_zone FROM psr.athlete WHERE id = coalesce({athlete_id}, id)"
    return dict(connection.execute(query).fetchall())


def read_training_histories(
    connection: Connection, ids: list[int], day: date, history_days: int
) -> list[TrainingHistory]:
    """Return the training of the athletes `ids` that determines form on `history_days` to `day`."""
    # psr.find_logged_periods reads 15 days past its last argument.
    query = t"""
        SELECT athlete.id, name, first_logged, last_logged,
               coalesce((SELECT min(kind) FROM psr.health_report
                         WHERE athlete_id = athlete.id AND {day} BETWEEN first_day AND last_day),
                        (SELECT min(kind) FROM psr.mark
                         WHERE athlete_id = athlete.id AND kind = 'travel'
                           AND psr.is_plausible_mark(first_day)
                           AND {day} BETWEEN first_day AND last_day)),
               ARRAY[tau_fit, tau_del, tau_fat, k], {day} - since + 1, periods,
               (SELECT array_send(array_agg(point(day - since, load))) FROM psr.session
                WHERE athlete_id = athlete.id AND day >= since AND day < {day} AND load > 0),
               -- Unless it weighs every session's load and no gap needs imputing.
               CASE WHEN (measure, specifier) <> ('load', '') OR last_start > first_logged
                                                                 AND last_start > since THEN
                   (SELECT array_send(coalesce(array_agg(point(input.day - since, amount)), '{{}}'))
                    FROM psr.daily_input(athlete.id, measure, specifier) AS input
                    WHERE input.day BETWEEN since AND last_logged)
               END
        FROM psr.athlete
        JOIN psr.athlete_kernel ON athlete_id = athlete.id
        CROSS JOIN LATERAL (
            SELECT {day} - {history_days}
                       - ceil({KERNEL_TIME_CONSTANTS} * greatest(tau_fit, tau_fat, 5))::integer
                       AS since,
                   min(first_day) AS first_logged, max(last_day) AS last_logged
            FROM (SELECT min(day), max(day) FROM psr.exercise
                  WHERE athlete_id = athlete.id AND day <= {day} AND psr.is_plausible_day(day)
                  UNION ALL
                  SELECT min(day), max(day) FROM psr.rest_day
                  WHERE athlete_id = athlete.id AND day <= {day} AND psr.is_plausible_day(day)
                 ) AS entries (first_day, last_day)
        ) AS span
        CROSS JOIN LATERAL (
            SELECT array_agg(ARRAY[first_day, covered_until] ORDER BY first_day) AS periods,
                   max(first_day) AS last_start
            FROM psr.find_logged_periods(athlete.id, since, {day} - 15)
        ) AS logged
        WHERE athlete.id = ANY ({ids}::integer[])"""
    histories = []
    for row in connection.execute(query, binary=True):
        athlete_id, name, first, last, marked, kernel, day_count, periods, *point_arrays = row
        loads, inputs = (
            np.bincount(*_decode_points(points), minlength=day_count) for points in point_arrays
        )
        inputs = loads if point_arrays[1] is None else inputs
        histories.append(
            TrainingHistory(
                athlete_id, name, first, last, marked, kernel, periods or [], loads, inputs
            )
        )
    return histories


def read_reading_series(
    connection: Connection, ids: list[int], day: date, day_count: int
) -> tuple[list[tuple[int, str]], np.ndarray]:
    """Return keys (athlete id, measure) and a row for each, of the `day_count` days up to `day`.

    It has the morning measures of the athletes `ids` with a reading on `day` or the day before.
    """
    query = t"""
        SELECT athlete_id, measure,
               (SELECT array_send(array_agg(point(day - {day} + {day_count - 1}, value)))
                FROM psr.morning_reading
                WHERE athlete_id = series.athlete_id AND measure = series.measure
                  AND day > {day} - {day_count} AND day <= {day})
        FROM psr.athlete_measure AS series
        WHERE athlete_id = ANY ({ids}::integer[])
          AND (SELECT NOT psr.is_whole_day(measure, time) FROM psr.readiness
               WHERE athlete_id = series.athlete_id AND measure = series.measure
                 AND day BETWEEN {day} - 1 AND {day}
               ORDER BY day, time LIMIT 1)"""
    rows = connection.execute(query, binary=True).fetchall()
    values = np.full((len(rows), day_count), np.nan)
    for series, (*_, points) in zip(values, rows, strict=True):
        day_index, readings = _decode_points(points)
        series[day_index] = readings
    return [row[:2] for row in rows], values


def _decode_points(array: bytes | None) -> tuple[np.ndarray, np.ndarray]:
    """Return integer x and y of a point[] in binary format, which needs no object per element."""
    points = np.frombuffer((array or b"")[ARRAY_HEADER_BYTES:], POINT_ELEMENT)
    return points["x"].astype(int), points["y"].astype(float)


def read_upcoming_races(connection: Connection, ids: list[int], day: date) -> pd.DataFrame:
    """Return the entered races and the planned sessions of type race, from `day` on."""
    query = t"""
        SELECT * FROM (
            SELECT id, athlete_id, day, name FROM psr.planned_race
            UNION ALL
            SELECT DISTINCT NULL::bigint, athlete_id, day, 'Race' FROM psr.planned_session
            WHERE type = 'race'
              AND (athlete_id, day) NOT IN (SELECT athlete_id, day FROM psr.planned_race)
        ) AS race
        WHERE athlete_id = ANY({ids}::integer[]) AND day >= {day} ORDER BY day, name"""
    return read_frame(connection, query)
