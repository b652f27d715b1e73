"""The squad on one morning: flagged athletes and upcoming races. No later entry affects it."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import pandas as pd

from psr.jobs.entries.daily_entry import get_today
from psr.jobs.flags.readings import observe_readings
from psr.jobs.flags.signals import Flag, apply_limits
from psr.jobs.flags.training import HISTORY_DAYS, INACTIVE_AFTER_DAYS, assess_training
from psr.result import Result
from psr.store.connection import Connection
from psr.store.queries import flag_settings
from psr.store.queries import squad_overview as store
from psr.store.queries.morning_questions import read_questions
from psr.store.queries.name_lookup import Athlete, normalize_name

# A dismissed flag returns if its score rises by more than this.
MAX_DISMISSED_SCORE_INCREASE = 1
COLUMNS = [
    *("athlete_id", "athlete", "day", "flags", "dismissed_flags", "is_assessed", "marked"),
    *("acute_load", "chronic_load", "acute_chronic_ratio", "form", "form_rank", "weeks"),
    *("last_logged", "silent_days"),
]


@dataclass(frozen=True, repr=False)
class SquadOverview(Result):
    """`athletes` has a row per athlete. Rows and their `flags` are sorted by descending score.

    A row's `day` is the athlete's local date. `is_assessed` is whether any signal had a baseline.
    """

    day: date  # The latest of the athletes' days.
    is_past: bool  # The data is old, and `day` is the morning after it ends.
    athletes: pd.DataFrame
    races: pd.DataFrame

    @property
    def flagged_athletes(self) -> pd.DataFrame:
        return self.athletes[self.athletes["flags"].map(len) > 0]


def build_squad_overview(
    connection: Connection, day: date | None = None, athlete: Athlete | None = None
) -> SquadOverview:
    """Return the state on `day`, by default each athlete's own today.

    If the store has nothing from the last four weeks, the default is the day after its logs end.
    """
    time_zones = store.read_time_zones(connection, athlete)
    days = {athlete_id: day or get_today(zone) for athlete_id, zone in time_zones.items()}
    latest_day, is_past = day or max(days.values(), default=get_today(None)), False
    if day is None:
        last = store.read_last_data_day(connection, latest_day, athlete)
        is_stale = last is not None and (latest_day - last).days > INACTIVE_AFTER_DAYS
        if last and is_stale and not observe_readings(connection, [*days], latest_day):
            latest_day, is_past = last + timedelta(days=1), True
            days = dict.fromkeys(days, latest_day)
    records, race_frames = [], []
    for group_day in sorted({latest_day, *days.values()}):
        ids = [athlete_id for athlete_id in days if days[athlete_id] == group_day]
        records += _assess_athletes(connection, ids, group_day)
        races = store.read_upcoming_races(connection, ids, group_day)
        race_frames.append(
            races.assign(days_until=(races["day"] - pd.Timestamp(group_day)).dt.days)
        )
    records.sort(key=_get_rank_key)
    rows = pd.DataFrame(records, columns=COLUMNS).set_index("athlete_id")
    rows["last_logged"] = pd.to_datetime(rows["last_logged"])
    races = pd.concat(race_frames)
    races["athlete"] = races["athlete_id"].map(rows["athlete"])
    rows["next_race"] = races.groupby("athlete_id")["day"].min()
    return SquadOverview(latest_day, is_past, rows, races)


def _get_rank_key(record: dict[str, Any]) -> tuple[bool, float, str]:
    flags = record["flags"]
    return not flags, -flags[0].score if flags else 0, normalize_name(record["athlete"])


def _assess_athletes(connection: Connection, ids: list[int], day: date) -> list[dict[str, Any]]:
    """Return a record with `COLUMNS` for each athlete in `ids`."""
    readings = observe_readings(connection, ids, day)
    limits = flag_settings.read_limits(connection, ids)
    questions = read_questions(connection, ids)
    dismissed_scores = flag_settings.read_dismissed_scores(connection, ids, day)
    records = []
    for history in store.read_training_histories(connection, ids, day, HISTORY_DAYS):
        state = assess_training(history, day)
        observations = state.observations + readings.get(history.athlete_id, [])
        flags: list[Flag] = []
        dismissed_flags: list[Flag] = []
        settings = limits[history.athlete_id], questions[history.athlete_id]
        raised = filter(None, (apply_limits(item, *settings) for item in observations))
        for flag in sorted(raised, key=lambda item: -item.score):
            score = dismissed_scores.get((history.athlete_id, flag.signal), -float("inf"))
            is_dismissed = flag.score <= score + MAX_DISMISSED_SCORE_INCREASE
            (dismissed_flags if is_dismissed else flags).append(flag)
        records.append(
            vars(history)
            | vars(state)
            | {"day": day, "flags": flags, "dismissed_flags": dismissed_flags}
            | {"is_assessed": any(observation.band for observation in observations)}
        )
    return records
