"""Read and write psr.flag_limit, psr.flag_default and psr.flag_dismissal."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

import pandas as pd

from psr.store.connection import Connection
from psr.store.frames import read_frame
from psr.store.statements import fetch_column


@dataclass(frozen=True)
class FlagLimit:
    max_score: float | None = None
    minimum: float | None = None
    maximum: float | None = None
    is_muted: bool = False


def read_limits(connection: Connection, ids: list[int]) -> dict[int, dict[str, FlagLimit]]:
    """Return the limits of each athlete in `ids`, by signal."""
    query = t"""SELECT athlete_id, signal, max_score, minimum, maximum, is_muted
                FROM psr.flag_limits() WHERE athlete_id = ANY ({ids}::integer[])"""
    limits: dict[int, dict[str, FlagLimit]] = defaultdict(dict)
    for athlete_id, signal, *fields in connection.execute(query):
        limits[athlete_id][signal] = FlagLimit(*fields)
    return limits


def read_limit_frame(connection: Connection) -> pd.DataFrame:
    query = """SELECT name AS athlete, signal, max_score, minimum, maximum, is_muted, is_default
               FROM psr.flag_limits() JOIN psr.athlete ON id = athlete_id
               ORDER BY signal, psr.name_key(name)"""
    return read_frame(connection, query)


def list_measures(connection: Connection, ids: list[int]) -> list[str]:
    """Return the measures of which any athlete in `ids` has readings."""
    query = t"""SELECT DISTINCT measure FROM psr.athlete_measure
                WHERE athlete_id = ANY ({ids}::integer[]) ORDER BY measure"""
    return fetch_column(connection, query)


def replace_limit(connection: Connection, ids: list[int], signal: str, limit: FlagLimit) -> None:
    """Set `limit` on `signal` for the athletes `ids`. An empty `limit` restores the default."""
    with connection.transaction():
        connection.execute(t"""
            INSERT INTO psr.flag_limit
            SELECT id, {signal}, {limit.max_score}, {limit.minimum}, {limit.maximum},
                   {limit.is_muted}
            FROM unnest({ids}::integer[]) AS id
            ON CONFLICT (athlete_id, signal) DO UPDATE
            SET max_score = excluded.max_score, minimum = excluded.minimum,
                maximum = excluded.maximum, is_muted = excluded.is_muted, source_file_id = NULL""")
        if limit == FlagLimit():
            connection.execute(t"""DELETE FROM psr.flag_limit
                                   WHERE athlete_id = ANY ({ids}::integer[])
                                     AND signal = {signal}""")


def replace_default(connection: Connection, signal: str, limit: FlagLimit) -> None:
    """Set `limit` on `signal` for the current user's athletes without their own, also future ones.

    An empty `limit` is stored too, since it supersedes the earlier defaults of other users.
    """
    connection.execute(t"""
        INSERT INTO psr.flag_default
        VALUES ((psr.me()).name, {signal}, {limit.max_score}, {limit.minimum}, {limit.maximum},
                {limit.is_muted})
        ON CONFLICT (member, signal) DO UPDATE
        SET max_score = excluded.max_score, minimum = excluded.minimum, maximum = excluded.maximum,
            is_muted = excluded.is_muted, set_at = excluded.set_at""")


def read_dismissed_scores(
    connection: Connection, ids: list[int], day: date
) -> dict[tuple[int, str], float]:
    """Return by athlete id and signal the highest score that is dismissed on `day`."""
    query = t"""SELECT athlete_id, signal, max(score) FROM psr.flag_dismissal
                WHERE athlete_id = ANY ({ids}::integer[])
                  AND psr.is_dismissal_active(signal, day, {day})
                GROUP BY athlete_id, signal"""
    return {(key, signal): score for key, signal, score in connection.execute(query)}


def insert_dismissal(
    connection: Connection, athlete_id: int, signal: str, day: date, score: float
) -> None:
    connection.execute(t"""
        INSERT INTO psr.flag_dismissal VALUES ({athlete_id}, {signal}, {day}, {score})
        ON CONFLICT (athlete_id, signal, day) DO UPDATE SET score = excluded.score""")


def delete_dismissals(connection: Connection, athlete_id: int, signal: str, day: date) -> int:
    """Delete the dismissals of `signal` that are active on `day`, and return their number."""
    return connection.execute(t"""
        DELETE FROM psr.flag_dismissal
        WHERE athlete_id = {athlete_id} AND signal = {signal}
          AND psr.is_dismissal_active(signal, day, {day})""").rowcount
