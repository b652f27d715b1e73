"""Read and write planned sessions and races, and evaluate the feature views on a plan."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

import pandas as pd
from psycopg import sql

from psr.errors import NotFoundError
from psr.loaders.devices.sports import detect_sport
from psr.store.connection import Connection
from psr.store.frames import read_frame
from psr.store.queries.fitness import read_logged_days
from psr.store.queries.name_lookup import Athlete
from psr.store.statements import fetch_column, fetch_value
from psr.store.writes.locks import save_transaction

SESSION_COLUMNS = ["day", "part_of_day", "duration_min", "intensity", "given_load", "type"]
DETAIL_COLUMNS = ["sport", "distance_m", "category", "structure", "example_day", "is_locked"]
REMOVED_HINT = "It may have been removed already."


def read_planned_sessions(
    connection: Connection, athlete: Athlete, first_day: date = date.min, last_day: date = date.max
) -> pd.DataFrame:
    """Return the planned sessions of `athlete`. A rest day is a session of 0 minutes.

    `given_load` is on the athlete's load scale.
    """
    query = t"""SELECT day, part_of_day, duration_min, intensity,
                       given_load * psr.compute_load_factor(athlete_id, load_metric, type)
                           AS given_load,
                       type, sport, distance_m, category, structure, example_day,
                       is_locked IS TRUE AS is_locked, comment
                FROM visible.planned_session
                WHERE athlete_id = {athlete.id} AND day BETWEEN {first_day} AND {last_day}
                ORDER BY day, part_of_day, id"""
    return read_frame(connection, query)


def replace_days(connection: Connection, athlete: Athlete, sessions: pd.DataFrame) -> None:
    """Replace the plan on the days of `sessions`, updating the rows with equal day and type.

    An updated row retains its comment, and those of `DETAIL_COLUMNS` that `sessions` lacks.
    """
    rows = sessions.filter([*SESSION_COLUMNS, *DETAIL_COLUMNS])
    dates = {
        name: pd.to_datetime(rows[name]).dt.date for name in rows.filter(regex="^(example_)?day$")
    }
    rows = rows.assign(**dates).astype(object)
    scale = fetch_value(
        connection, t"SELECT nullif(psr.get_load_scale({athlete.id}), 'session_rpe')"
    )
    rows["load_metric"] = pd.Series(scale, rows.index, object).where(rows["given_load"].notna())
    query = t"""SELECT id, day, type FROM psr.planned_session
                WHERE athlete_id = {athlete.id} AND day = ANY({list(rows["day"])}::date[])
                ORDER BY day, part_of_day, id"""
    columns = sql.SQL(", ").join(map(sql.Identifier, rows.columns))
    with save_transaction(connection, athlete.id):
        unmatched = {row_id: key for row_id, *key in connection.execute(query)}
        for row in rows.where(rows.notna(), None).itertuples(index=False):
            values = sql.SQL(", ").join([t"{value}" for value in row])
            if row_id := next((i for i in unmatched if unmatched[i] == [row.day, row.type]), None):
                del unmatched[row_id]
                statement = t"""UPDATE psr.planned_session SET ({columns:q}) = ({values:q})
                                WHERE id = {row_id}"""
            else:
                statement = t"""INSERT INTO psr.planned_session ({columns:q}, athlete_id)
                                VALUES ({values:q}, {athlete.id})"""
            connection.execute(statement)
        connection.execute(t"DELETE FROM psr.planned_session WHERE id = ANY({list(unmatched)})")


def enter_race(connection: Connection, athlete: Athlete, day: date, name: str) -> None:
    connection.execute(t"""INSERT INTO psr.planned_race (athlete_id, day, name)
                           VALUES ({athlete.id}, {day}, {name}) ON CONFLICT DO NOTHING""")


def withdraw_race(connection: Connection, athlete: Athlete, race_id: int) -> None:
    statement = t"DELETE FROM psr.planned_race WHERE athlete_id = {athlete.id} AND id = {race_id}"
    if not connection.execute(statement).rowcount:
        raise NotFoundError(f"{athlete.name} has no race {race_id}.", hint=REMOVED_HINT)


def clear_race_type(connection: Connection, athlete: Athlete, day: date) -> None:
    """Turn the planned sessions of type race on `day` into sessions without a type."""
    statement = t"""UPDATE psr.planned_session SET type = NULL
                    WHERE athlete_id = {athlete.id} AND day = {day} AND type = 'race'"""
    if not connection.execute(statement).rowcount:
        raise NotFoundError(f"{athlete.name} has no race on {day}.", hint=REMOVED_HINT)


def read_completed_sessions(connection: Connection, athlete: Athlete) -> pd.DataFrame:
    """Return the sessions that the features count, with the titles and intervals of the last year.

    `race_min` is set on a day with a race: its longest result in minutes, or 0 if unknown.
    """
    query = t"""
        WITH done AS MATERIALIZED (
            SELECT * FROM psr.session WHERE athlete_id = {athlete.id}
        ), races AS (
            SELECT day, max(coalesce(time_s / 60, 0)) AS race_min
            FROM (SELECT day, time_s FROM psr.result WHERE athlete_id = {athlete.id}
                  UNION ALL SELECT day, NULL FROM done WHERE type = 'race') AS race
            GROUP BY day
        ), intervals AS (
            SELECT exercise_id, count(*) AS interval_count,
                   percentile_cont(0.5) WITHIN GROUP (ORDER BY duration_s) AS interval_s
            FROM features.work_interval
            WHERE athlete_id = {athlete.id} AND day > (SELECT max(day) - 366 FROM done)
            GROUP BY exercise_id
        )
        SELECT done.day, done.part_of_day, duration AS duration_min, done.intensity,
               CASE WHEN duration IS NULL OR done.intensity IS NULL THEN load END AS given_load,
               done.type, load, exercise.sport, exercise.distance_m, recording_id,
               coalesce(recording.title, exercise.comment) AS title, interval_count, interval_s,
               coalesce(race_min, CASE WHEN recording.is_race THEN 0 END) AS race_min
        FROM done
        LEFT JOIN visible.exercise ON exercise.id = exercise_id
                                  AND exercise.athlete_id = {athlete.id}
        LEFT JOIN visible.recording ON recording.id = recording_id
                                   AND recording.athlete_id = {athlete.id}
        LEFT JOIN intervals USING (exercise_id)
        LEFT JOIN races ON races.day = done.day
        ORDER BY done.day, done.part_of_day, duration, done.intensity, done.type"""
    rows = read_frame(connection, query)
    sports = rows["type"].map(detect_sport, na_action="ignore")
    return rows.assign(sport=rows["sport"].astype(object).fillna(sports))


def read_example_sessions(
    connection: Connection, athlete: Athlete, days: Sequence[date]
) -> pd.DataFrame:
    """Return the sessions of `athlete` on `days`, those with the highest load first."""
    query = t"""
        SELECT exercise.id, day, sport, exercise.duration_min, exercise.distance_m, title
        FROM (SELECT id, day, coalesce(sport, psr.detect_sport(type)) AS sport, duration_min,
                     intensity, distance_m, recording_id
              FROM psr.exercise
              WHERE athlete_id = {athlete.id} AND day = ANY({days}::date[])) AS exercise
        LEFT JOIN LATERAL (SELECT title FROM visible.recording WHERE id = recording_id) AS r ON true
        ORDER BY duration_min * coalesce(intensity, 1) DESC NULLS LAST"""
    return read_frame(connection, query)


def list_venues(connection: Connection, athlete: Athlete) -> list[str]:
    query = t"""SELECT DISTINCT venue FROM features.result
                WHERE athlete_id = {athlete.id} AND venue IS NOT NULL ORDER BY 1"""
    return fetch_column(connection, query)


def read_compliance(
    connection: Connection, athlete_ids: Sequence[int], first_day: date = date.min
) -> pd.DataFrame:
    """Return the rows of features.plan_compliance for the weeks from `first_day` on."""
    query = t"""SELECT * FROM features.plan_compliance
                WHERE athlete_id = ANY({athlete_ids}::integer[]) AND week >= {first_day}
                ORDER BY athlete, week"""
    return read_frame(connection, query)


def read_last_planned_days(connection: Connection, athlete_ids: Sequence[int]) -> dict[int, date]:
    query = t"""SELECT athlete_id, max(day) FROM psr.planned_session
                WHERE athlete_id = ANY({athlete_ids}::integer[]) GROUP BY athlete_id"""
    return dict(connection.execute(query).fetchall())


def read_illness_days(connection: Connection, athlete: Athlete) -> pd.DatetimeIndex:
    query = t"""SELECT DISTINCT day FROM psr.mark
                JOIN psr.calendar ON day BETWEEN first_day AND last_day
                WHERE athlete_id = {athlete.id} AND kind = 'illness' ORDER BY day"""
    return pd.DatetimeIndex(read_frame(connection, query)["day"])


def read_rpe_per_unit(connection: Connection, athlete: Athlete) -> float:
    """Return the minutes times intensity that equal one unit of the load of `athlete`."""
    return fetch_value(connection, t"SELECT psr.get_session_rpe_per_unit({athlete.id})") or 1


def read_days_until_last_entry(connection: Connection, athlete: Athlete) -> pd.DatetimeIndex:
    """Return the logged days of `athlete` up to the last entry, including rest days."""
    query = t"SELECT max(last_day) FROM features.logged_period WHERE athlete_id = {athlete.id}"
    (last_entry_day,) = connection.execute(query).fetchall()[0]
    days = read_logged_days(connection, athlete)
    return days[days <= pd.Timestamp(last_entry_day)]


def read_plan_against_actual(connection: Connection, athlete: Athlete) -> pd.DataFrame:
    query = t"""SELECT * FROM features.plan_against_actual
                WHERE athlete_id = {athlete.id} ORDER BY day"""
    rows = read_frame(connection, query).drop(columns=["athlete", "athlete_id"])
    return rows.astype({"done_sessions": float})


@contextmanager
def simulate_sessions(
    connection: Connection, athlete: Athlete, sessions: pd.DataFrame, last_day: pd.Timestamp
) -> Iterator[None]:
    """Within the context, add `sessions` to the log of `athlete` and extend it to `last_day`.

    The transaction is always rolled back, so no other connection sees the sessions.
    """
    rows = sessions.loc[sessions["duration_min"] != 0, SESSION_COLUMNS]
    rows_json = rows.to_json(orient="records", date_format="iso", double_precision=15)
    end = last_day.date()
    with connection.transaction(force_rollback=True):
        # A rest day every week keeps a long planned rest from becoming a gap in the log.
        connection.execute(t"""
            SELECT psr.suppose({athlete.id}, '[]', {end} - days_before)
            FROM generate_series(7, {end} - (SELECT max(last_day) FROM features.logged_period
                                             WHERE athlete_id = {athlete.id}), 7) AS days_before""")
        connection.execute(t"SELECT psr.suppose({athlete.id}, {rows_json}, {end})")
        yield
