"""Read and write psr.mark. sql/17_race_mark.sql matches marks to races."""

from dataclasses import dataclass
from datetime import date, time

import pandas as pd
from psycopg.rows import class_row

from psr.store.connection import Connection
from psr.store.frames import read_frame


@dataclass(frozen=True)
class Race:
    id: int
    day: date
    event: str
    status: str
    time_s: float | None
    start: time | None


@dataclass(frozen=True)
class Mark:
    id: int
    kind: str
    reason: str | None


def read_races(connection: Connection, athlete_id: int) -> list[Race]:
    """Return the races of `athlete_id`: the latest day first, then by event and start."""
    query = t"""SELECT id, day, event, status, time_s, start FROM psr.result
                WHERE athlete_id = {athlete_id} ORDER BY day DESC, event, start, id"""
    with connection.cursor(row_factory=class_row(Race)) as cursor:
        return cursor.execute(query).fetchall()


def upsert_mark(
    connection: Connection,
    athlete_id: int,
    kind: str,
    days: tuple[date, date],
    event: str | None,
    reason: str | None,
    race: Race | None = None,
) -> int:
    """Store a mark and return its id. An equal mark gets the new `reason`, unless that is None."""
    status, time_s, start = (race.status, race.time_s, race.start) if race else (None, None, None)
    column = "kind" if reason is None else "reason"
    statement = t"""
        INSERT INTO psr.mark (athlete_id, kind, first_day, last_day, event,
                              race_status, race_time_s, race_start, reason)
        VALUES ({athlete_id}, {kind}, {days[0]}, {days[1]}, {event},
                {status}, {time_s}, {start}, {reason})
        ON CONFLICT ON CONSTRAINT mark_identity
        DO UPDATE SET {column:i} = {kind if reason is None else reason} RETURNING id"""
    return connection.execute(statement).fetchall()[0][0]


def read_marks(connection: Connection, athlete_id: int | None) -> pd.DataFrame:
    """Return the marks of `athlete_id`, or of everyone, except race marks that match no race."""
    query = t"""SELECT mark.id AS mark, name AS athlete, kind, first_day, last_day, event, reason,
                       race_status, race_time_s
                FROM visible.mark JOIN psr.athlete ON athlete.id = mark.athlete_id
                WHERE athlete_id = coalesce({athlete_id}, athlete_id)
                  AND (kind <> 'race' OR mark.id IN (SELECT mark_id FROM psr.race_mark))
                ORDER BY name, first_day, mark.id"""
    return read_frame(connection, query)


def find_mark_athlete_id(connection: Connection, mark_id: int) -> int | None:
    row = connection.execute(t"SELECT athlete_id FROM psr.mark WHERE id = {mark_id}").fetchone()
    return row[0] if row else None


def read_absences(
    connection: Connection, athlete_id: int, first: date = date.min, last: date = date.max
) -> pd.DataFrame:
    """Return the illness, injury and travel marks that overlap the days `first` to `last`."""
    query = t"""SELECT kind, first_day, last_day FROM psr.mark
                WHERE athlete_id = {athlete_id} AND kind <> 'race' AND last_day >= {first}
                  AND first_day <= {last} AND psr.is_plausible_mark(first_day)"""
    return read_frame(connection, query)


def read_race_reasons(connection: Connection, athlete_id: int) -> dict[int, str]:
    """Return, by result id, the reason of the first race mark on each race of `athlete_id`."""
    query = t"""SELECT result_id, coalesce(reason, 'marked')
                FROM psr.race_mark JOIN visible.mark USING (athlete_id)
                WHERE athlete_id = {athlete_id} AND mark.id = mark_id ORDER BY mark_id DESC"""
    return dict(connection.execute(query).fetchall())


def find_mark_on_race(connection: Connection, result_id: int) -> Mark | None:
    """Return the mark that excludes a race from analyses: its own, or else that of its day."""
    query = t"""
        SELECT mark.id, kind, reason FROM psr.result JOIN visible.mark USING (athlete_id)
        WHERE result.id = {result_id} AND day BETWEEN first_day AND last_day
          AND psr.is_plausible_mark(first_day)
          AND (kind <> 'race'
               OR (result.id, mark.id) IN (SELECT result_id, mark_id FROM psr.race_mark))
        ORDER BY kind <> 'race', mark.id
    """
    with connection.cursor(row_factory=class_row(Mark)) as cursor:
        return cursor.execute(query).fetchone()
