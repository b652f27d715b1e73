"""Read and write an athlete's home time zone and dated thresholds."""

from datetime import date

import pandas as pd

from psr.store.connection import Connection
from psr.store.frames import read_frame


def read_time_zone(connection: Connection, athlete_id: int) -> str | None:
    query = t"SELECT time_zone FROM psr.athlete WHERE id = {athlete_id}"
    return connection.execute(query).fetchall()[0][0]


def write_time_zone(connection: Connection, athlete_id: int, zone: str) -> None:
    connection.execute(t"UPDATE psr.athlete SET time_zone = {zone} WHERE id = {athlete_id}")


def read_thresholds(connection: Connection, athlete_id: int) -> pd.DataFrame:
    query = t"""SELECT measure, sport, since, value FROM psr.threshold
                WHERE athlete_id = {athlete_id} ORDER BY measure, sport, since NULLS FIRST"""
    return read_frame(connection, query)


def write_threshold(
    connection: Connection,
    athlete_id: int,
    measure: str,
    sport: str | None,
    since: date | None,
    value: float,
) -> None:
    connection.execute(t"""
        INSERT INTO psr.threshold (athlete_id, measure, sport, since, value)
        VALUES ({athlete_id}, {measure}, {sport}, {since}, {value})
        ON CONFLICT (athlete_id, measure, sport, since) DO UPDATE SET value = excluded.value""")


def delete_threshold(
    connection: Connection, athlete_id: int, measure: str, sport: str | None, since: date | None
) -> bool:
    """Delete one threshold, and return whether it existed."""
    statement = t"""DELETE FROM psr.threshold
                    WHERE athlete_id = {athlete_id} AND measure = {measure}
                      AND sport IS NOT DISTINCT FROM {sport}
                      AND since IS NOT DISTINCT FROM {since}"""
    return bool(connection.execute(statement).rowcount)


def delete_thresholds(connection: Connection, athlete_id: int) -> None:
    connection.execute(t"DELETE FROM psr.threshold WHERE athlete_id = {athlete_id}")


def list_recorded_sessions(
    connection: Connection, athlete_id: int, day: date
) -> list[tuple[int, str, str]]:
    """Return the id, local start time and sport of each recorded session on `day`."""
    query = t"""SELECT id, to_char(local_start, 'HH24:MI'), sport FROM psr.exercise
                WHERE athlete_id = {athlete_id} AND day = {day} AND recording_id IS NOT NULL
                ORDER BY local_start"""
    return connection.execute(query).fetchall()
