"""Read episodes of injury and illness, and their rates."""

import pandas as pd

from psr.store.connection import Connection
from psr.store.frames import read_frame


def read_episodes(connection: Connection, athlete_id: int | None) -> pd.DataFrame:
    """Return the episodes of `athlete_id`, or with None of everyone, the latest first."""
    condition = t"athlete_id = {athlete_id}" if athlete_id else t"true"
    query = t"SELECT * FROM features.episode WHERE {condition:q} ORDER BY onset DESC, athlete, kind"
    return read_frame(connection, query)


def read_yearly_totals(connection: Connection, athlete_id: int | None) -> pd.DataFrame:
    """Return hours, onsets and days lost by kind and year, of `athlete_id` or of everyone."""
    condition = t"athlete_id = {athlete_id}" if athlete_id else t"true"
    query = t"""SELECT kind, year, sum(exposure_hours) AS exposure_hours,
                       sum(onsets) AS onsets, sum(days_lost) AS days_lost
                FROM features.episode_rate WHERE {condition:q}
                GROUP BY kind, year ORDER BY year DESC, kind DESC"""
    return read_frame(connection, query)


def read_daily_readings(connection: Connection, athlete_id: int) -> pd.DataFrame:
    """Return the measure, day number and value of each morning reading of `athlete_id`."""
    query = t"""SELECT measure, day - date '1970-01-01' AS day, value FROM psr.morning_reading
                WHERE athlete_id = {athlete_id} AND psr.is_plausible_day(day)"""
    return read_frame(connection, query)
