"""Read one session's laps, work intervals and fitted critical value."""

import pandas as pd

from psr.store.connection import Connection
from psr.store.frames import read_frame


def read_session_facts(connection: Connection, exercise_id: int) -> pd.DataFrame:
    """Return the row of `exercise_id`, if the user can see it, with its recording's decoupling."""
    query = t"""
        SELECT name AS athlete, day, exercise.sport, recording_id,
               (SELECT decoupling_pct FROM features.decoupling WHERE exercise_id = {exercise_id}),
               coalesce(suspect_measures, ARRAY[]::text[]) AS suspect_measures
        FROM psr.exercise JOIN psr.athlete ON athlete.id = athlete_id
        WHERE exercise.id = {exercise_id}"""
    return read_frame(connection, query)


def read_segments(connection: Connection, view: str, exercise_id: int) -> pd.DataFrame:
    """Return the rows of `exercise_id` in `view`, which is lap or work_interval."""
    query = t"SELECT * FROM features.{view:i} WHERE exercise_id = {exercise_id} ORDER BY number"
    segments = read_frame(connection, query)
    return segments.drop(columns=["athlete", "athlete_id", "day", "exercise_id", "sport"])


def read_session_fit(
    connection: Connection, exercise_id: int, measure: str
) -> tuple[float, float] | None:
    """Return the critical value and the reserve of `measure` that apply to `exercise_id`."""
    query = t"SELECT critical_value, reserve FROM psr.find_critical_power({exercise_id}, {measure})"
    return connection.execute(query).fetchone()
