"""Apply one athlete's stored plan to other athletes, scaled to the training of each."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Self

import numpy as np
import pandas as pd

from psr.errors import InsufficientDataError, InvalidParameterError, NotFoundError
from psr.formatting import format_date, pluralize
from psr.jobs.entries.daily_entry import get_athlete_today
from psr.jobs.plan.planner_input import LoadScale
from psr.jobs.plan.proposal import MIN_TRAINING_DAYS
from psr.jobs.plan.run import read_training_log
from psr.jobs.plan.training_log import MAX_MISSED_DAYS, ONE_DAY, TrainingLog, concat_sessions
from psr.messages import Parameter
from psr.methods.planning.habits import (
    DEFAULT_INTENSITIES,
    WEEK_DAYS,
    YEAR_DAYS,
    Habits,
    learn_habits,
)
from psr.methods.planning.planner import round_distance, select_example
from psr.result import PrintableResult
from psr.store.connection import Connection
from psr.store.queries import plans
from psr.store.queries.fitness import resolve_input
from psr.store.queries.name_lookup import Athlete, find_athlete
from psr.store.queries.squad_overview import read_upcoming_races
from psr.store.writes.locks import save_transaction

MIN_MAIN_SPORT_SHARE = 0.15  # Of the planned minutes.
MAX_FIRST_WEEK_RISE = 1.25  # Relative to the highest of the last three weeks. More gets a note.


@dataclass(frozen=True)
class Assignment:
    """The scaled plan of `athlete`. If `error` is set, there is none."""

    athlete: Athlete
    factor: float | None = None
    sessions: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: Sequence[str] = ()
    error: str | None = None


@dataclass(frozen=True, repr=False)
class AssignmentResult(PrintableResult):
    """`races` has the day and name of each race that is entered for the assigned athletes."""

    source: Athlete
    first_day: date
    last_day: date
    races: pd.DataFrame
    assignments: Sequence[Assignment]
    is_saved: bool


@dataclass(frozen=True)
class TrainingProfile:
    """What an athlete's last logged year shows. `history` has its classified sessions."""

    log: TrainingLog
    scale: LoadScale
    history: pd.DataFrame
    habits: Habits

    @classmethod
    def from_store(cls, connection: Connection, athlete: Athlete) -> Self:
        log = read_training_log(connection, athlete)
        cause = f"{athlete.name} has under {MIN_TRAINING_DAYS} days of training to scale by."
        if log.done.empty or log.logged.empty:
            raise InsufficientDataError(cause)
        year = log.done[log.done["day"] > log.last_record_day - YEAR_DAYS * ONE_DAY]
        measure = resolve_input(connection, athlete, None)
        scale = LoadScale.from_log(year, measure, plans.read_rpe_per_unit(connection, athlete))
        history = scale.prepare_sessions(year)
        if history.loc[history["category"] != "race", "day"].nunique() < MIN_TRAINING_DAYS:
            raise InsufficientDataError(cause)
        return cls(log, scale, history, learn_habits(history, history["day"].max(), scale.factor))

    def get_usual_min(self, sports: Collection[str]) -> float:
        """Return the part of the usual week's minutes that is in `sports`."""
        types = self.habits.types
        minutes = np.array([item.weekly_rate * item.typical_min for item in types])
        is_included = [item.sport in sports for item in types]
        return float(self.habits.usual_min * minutes[is_included].sum() / minutes.sum())

    def get_longest_min(self, sport: str | None, category: str) -> float:
        """Return the longest session of `sport` and `category`, or else of the nearest match."""
        rows = self.history[self.history["category"] != "race"]
        for column, value in ("sport", sport), ("category", category):
            if (is_match := rows[column] == value).any():
                rows = rows[is_match]
        return rows["duration_min"].max()


def assign_plan(
    connection: Connection,
    athlete: str | None,
    recipients: Sequence[str],
    *,
    since: date | None = None,
    until: date | None = None,
    enter_races: bool = False,
    save: bool = False,
) -> AssignmentResult:
    """Scale the plan of `athlete` from `since` to `until` to each of `recipients`."""
    source = find_athlete(connection, athlete)
    matches = {find_athlete(connection, name) for name in recipients} - {source}
    targets = sorted(matches, key=lambda target: target.name)
    if not targets:
        cause = t"{Parameter('to')} must name an athlete other than {source.name}."
        raise InvalidParameterError(cause, parameter="to")
    since = since or get_athlete_today(connection, source.id)
    planned = plans.read_planned_sessions(connection, source, since, until or date.max)
    planned = planned[planned["type"] != "race"]
    if not (planned["duration_min"] != 0).any():
        period = f"from {format_date(since)} " + (f"to {format_date(until)}" if until else "on")
        raise NotFoundError(f"{source.name} has no saved training {period}.", parameter="since")
    days = pd.date_range(planned["day"].min(), planned["day"].max())
    # A day that a plan skips between two that are over a week apart is not planned rest.
    listed = planned["day"].drop_duplicates()
    gaps = listed.diff().shift(-1).set_axis(listed).reindex(days, method="ffill")
    days = days[days.isin(listed) | (gaps <= WEEK_DAYS * ONE_DAY).to_numpy()]
    races = read_upcoming_races(connection, [source.id], days[0].date())[["day", "name"]]
    races = races[enter_races & (races["day"] <= days[-1] + ONE_DAY)]
    profile = TrainingProfile.from_store(connection, source)
    template = profile.scale.prepare_sessions(planned)
    days = days.difference(pd.DatetimeIndex(races["day"]).difference(template["day"]))
    assignments = [_build_assignment(connection, t, template, days, profile) for t in targets]
    for assignment in assignments if save else ():
        if not assignment.error:
            with save_transaction(connection, assignment.athlete.id):
                plans.replace_days(connection, assignment.athlete, assignment.sessions)
                for race in races.itertuples():
                    plans.enter_race(connection, assignment.athlete, race.day.date(), race.name)
    return AssignmentResult(source, days[0].date(), days[-1].date(), races, assignments, save)


def _build_assignment(
    connection: Connection,
    athlete: Athlete,
    template: pd.DataFrame,
    days: pd.DatetimeIndex,
    source: TrainingProfile,
) -> Assignment:
    try:
        target = TrainingProfile.from_store(connection, athlete)
    except InsufficientDataError as error:
        return Assignment(athlete, error=str(error))
    log, stored = target.log, plans.read_planned_sessions(connection, athlete)
    is_retained = days.isin(stored["day"][stored["is_locked"].eq(True)])
    is_retained |= days.isin(log.entered_races)
    open_days = days[~is_retained]
    is_scheduled = template["day"].isin(open_days) & ~template["day"].isin(log.illness_days)
    factor = _compute_factor(template, source, target)
    training = _scale_sessions(template[is_scheduled], factor, source, target)
    rest = pd.DataFrame({"day": open_days.difference(training["day"]), "duration_min": 0.0})
    sessions = concat_sessions(target.scale.restore_columns(training), rest.assign(type="rest"))
    counts = {
        "Keeps {} with a lock or a race.": is_retained.sum(),
        "Replaces {} of the saved plan.": open_days.isin(stored["day"]).sum(),
        "Rests on {} of illness.": open_days.isin(log.illness_days).sum(),
    }
    notes = [text.format(pluralize(int(n), "day")) for text, n in counts.items() if n]
    notes += _list_warnings(training, days[0], target)
    return Assignment(athlete, factor, sessions.drop(columns=["comment", "source"]), notes)


def _compute_factor(
    template: pd.DataFrame, source: TrainingProfile, target: TrainingProfile
) -> float:
    """Return the ratio of the usual weekly minutes, in the main sports of `template`.

    If either log lacks those sports, all training counts, but never to scale up an unlogged sport.
    """
    shares = template.groupby("sport")["duration_min"].sum() / template["duration_min"].sum()
    sports = set(shares.index[shares >= MIN_MAIN_SPORT_SHARE])
    source_min, target_min = (profile.get_usual_min(sports) for profile in (source, target))
    if source_min and target_min:
        return target_min / source_min
    factor = target.habits.usual_min / source.habits.usual_min
    return min(factor, 1) if sports and target.history["sport"].notna().any() else factor


def _scale_sessions(
    template: pd.DataFrame, factor: float, source: TrainingProfile, target: TrainingProfile
) -> pd.DataFrame:
    """Return `template` with its minutes times `factor`, and the speeds and examples of `target`.

    A session exceeds the longest of `target` only by as much as it exceeds that of `source`.
    """
    rows = []
    for row in template.itertuples():
        sport = row.sport if pd.notna(row.sport) else None
        excess = max(1, row.duration_min / source.get_longest_min(sport, row.category))
        max_min = target.get_longest_min(sport, row.category) * excess
        minutes = max(1, min(round(row.duration_min * factor), np.floor(max_min), 1440))
        in_sport = [item for item in target.habits.types if sport in (None, item.sport)]
        match = next((item for item in in_sport if item.category == row.category), None)
        speed = (match or in_sport[0]).metres_per_min if in_sport else np.nan
        intensity = match.intensity if match else DEFAULT_INTENSITIES.get(row.category, 7)
        rows.append(
            {
                "day": row.day,
                "part_of_day": row.part_of_day,
                "duration_min": float(minutes),
                "intensity": round(row.intensity, 1) if pd.notna(row.intensity) else intensity,
                "type": row.type,
                "sport": sport,
                "distance_m": round_distance(minutes * speed),
                "category": row.category,
                "structure": _scale_structure(row.structure, minutes / row.duration_min),
                "example_day": select_example(match, minutes, Counter())["day"] if match else None,
            }
        )
    return pd.DataFrame(rows) if rows else template[:0]


def _scale_structure(structure: str | float | None, factor: float) -> str | None:
    """Return `structure`, with fewer repetitions if `factor` shortens the session."""
    if not isinstance(structure, str):
        return None
    return re.sub(
        r"^\d+(?= ?[x×])",
        lambda count: str(max(1, round(int(count[0]) * min(factor, 1)))),
        structure,
    )


def _list_warnings(
    training: pd.DataFrame, first_day: pd.Timestamp, target: TrainingProfile
) -> list[str]:
    """Return the reasons why the scaled `training` may not suit `target`."""
    notes, history = [], target.history
    known_sports = set(history["sport"].dropna())
    if known_sports and (sports := sorted(set(training["sport"].dropna()) - known_sports)):
        notes.append(f"The last year's log has no {' or '.join(sports)}.")
    end = min(first_day - ONE_DAY, (target.log.today or first_day) - ONE_DAY)
    if (end - target.log.end).days > MAX_MISSED_DAYS:
        return [*notes, f"The log ends on {format_date(target.log.end)}, so the scale may be old."]
    weekly_min = history["duration_min"].groupby((end - history["day"]).dt.days // WEEK_DAYS).sum()
    recent_min = weekly_min.reindex(range(3), fill_value=0).max()
    first_min = training["duration_min"][training["day"] < first_day + WEEK_DAYS * ONE_DAY].sum()
    if first_min > MAX_FIRST_WEEK_RISE * recent_min:
        notes.append(
            f"The first week has {first_min:,.0f} minutes, against at most {recent_min:,.0f} in "
            "each of the last three."
        )
    return notes
