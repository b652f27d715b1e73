"""The state of the plan editor: the stored plan, overlaid with a user's unsaved days."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Self

import pandas as pd

from psr.errors import InvalidParameterError
from psr.formatting import format_date
from psr.jobs.plan.draft import Cells, apply_draft, format_rows, parse_rows
from psr.jobs.plan.run import read_training_log
from psr.jobs.plan.saving import PlanVersion, describe_days
from psr.jobs.plan.training_log import ONE_DAY, TrainingLog, concat_sessions
from psr.methods.planning.habits import YEAR_DAYS
from psr.store.connection import Connection
from psr.store.queries import plans
from psr.store.queries.name_lookup import Athlete


@dataclass(frozen=True)
class Draft:
    """The text of some days of a plan, keyed by ISO date, and the `version` it was based on."""

    rows: Sequence[Cells] = ()
    locked_days: frozenset[str] = frozenset()
    version: PlanVersion = field(default_factory=PlanVersion)

    @classmethod
    def from_sessions(cls, sessions: pd.DataFrame, days: Collection[str]) -> Self:
        locked = sessions["day"][sessions["is_locked"].eq(True)]
        return cls(format_rows(sessions, days), frozenset(format_days(locked)) & frozenset(days))

    @cached_property
    def days(self) -> frozenset[str]:
        return frozenset(row["day"] for row in self.rows)

    @cached_property
    def sessions(self) -> pd.DataFrame:
        return parse_rows(self.rows, self.locked_days)

    @cached_property
    def edited_days(self) -> frozenset[str]:
        """The days whose sessions differ from those first displayed."""
        descriptions = describe_days(self.sessions).items()
        return frozenset(d for d, text in descriptions if text != self.version.displayed.get(d))

    @property
    def unsaved_days(self) -> frozenset[str]:
        return self.edited_days | (self.days - self.version.stored.keys())

    def select_days(self, days: Collection[str]) -> Self:
        rows = [row for row in self.rows if row["day"] in days]
        return type(self)(rows, self.locked_days.intersection(days), self.version.select_days(days))

    def overlay(self, other: Draft) -> Self:
        """Return this draft, with the days of `other` replaced or added."""
        retained = self.select_days(self.days - other.days)
        return type(self)(
            sorted([*retained.rows, *other.rows], key=lambda row: row["day"]),
            retained.locked_days | other.locked_days,
            retained.version.merge(other.version),
        )


@dataclass(frozen=True)
class PlanEditor:
    """The plan of `athlete` up to `race`, or without a race up to its last day."""

    athlete: Athlete
    log: TrainingLog
    stored: pd.DataFrame
    today: pd.Timestamp
    race: pd.Timestamp | None
    unsaved: Draft  # It can have days after `race`.

    @property
    def race_names(self) -> dict[pd.Timestamp, str]:
        """The name by day of `race` and of the entered races after the log."""
        first_day = min(self.log.end + ONE_DAY, self.today)
        names = {day: name for day, name in self.log.race_names.items() if day >= first_day}
        return dict(sorted((({self.race: "Race"} if self.race else {}) | names).items()))

    @property
    def first_open_day(self) -> pd.Timestamp:
        """The first day after the log. For a coming race, no day before today is open."""
        after_log = self.log.last_record_day + ONE_DAY
        return after_log if self.race and self.race < self.today else max(after_log, self.today)

    @cached_property
    def days(self) -> list[str]:
        """The displayed days. A planned day stays until it has passed, although it is logged."""
        first_day = self.first_open_day
        if (self.stored["day"] == self.today).any() or f"{self.today:%F}" in self.unsaved.days:
            first_day = min(first_day, self.today)
        last_day = self.race - ONE_DAY if self.race else self.stored["day"].max()
        if pd.isna(last_day):
            return []
        return format_days(pd.date_range(first_day, min(last_day, first_day + YEAR_DAYS * ONE_DAY)))

    @cached_property
    def base(self) -> Draft:
        """The stored plan, with the last four logged weeks repeated in its long gaps."""
        sessions = self.stored
        if self.race:
            extended = self.log.build_sessions_until(
                self.race, self.stored, pd.DatetimeIndex([self.race])
            )
            sessions = concat_sessions(sessions, extended[extended["source"] == "assumed"])
        draft = Draft.from_sessions(sessions, set(self.days))
        version = PlanVersion(describe_days(self.stored), describe_days(draft.sessions))
        return replace(draft, version=version.select_days(draft.days))

    @cached_property
    def displayed(self) -> Draft:
        """`base`, with the unsaved days. A day saved meanwhile replaces one that is unedited."""
        unsaved, stored = self.unsaved, self.base.version.stored
        outdated = {day for day in stored if stored[day] != unsaved.version.stored.get(day)}
        days = (unsaved.days & self.base.days) - (outdated - unsaved.edited_days)
        return self.base.overlay(unsaved.select_days(days))

    @property
    def planned_sessions(self) -> pd.DataFrame:
        """The athlete's whole plan, as it would be after saving `displayed`."""
        return apply_draft(self.stored, self.displayed.sessions)

    def select_savable_days(self, draft: Draft) -> Draft:
        """Return `draft` without its unedited days that have passed or that only have a race."""
        open_days = {day for day in draft.days if day >= f"{self.first_open_day:%F}"}
        return draft.select_days(draft.edited_days | (open_days - {*format_days(self.race_names)}))


def format_days(days: Collection[pd.Timestamp] | pd.Series | pd.DatetimeIndex) -> list[str]:
    return [f"{day:%Y-%m-%d}" for day in days]


def open_editor(
    connection: Connection, athlete: Athlete, today: date, race: date | None, unsaved: Draft
) -> PlanEditor | None:
    """Return the editor for `race`, or None if `athlete` has no log.

    The default `race` is the first that the stored and the `unsaved` days do not go beyond.
    """
    log, current_day = read_training_log(connection, athlete), pd.Timestamp(today)
    if log.logged.empty or log.done.empty:
        return None
    stored = plans.read_planned_sessions(connection, athlete)
    editor = PlanEditor(athlete, log, stored, current_day, None, unsaved)
    last_day = max(log.end, current_day) + YEAR_DAYS * ONE_DAY
    if race and not log.logged[0].date() <= race <= last_day.date():
        cause = f"A plan can lead to a race from the log's start to {format_date(last_day)}."
        raise InvalidParameterError(cause, parameter="race", value=race)
    race_days = [day for day in editor.race_names if day <= last_day]
    plan_end = max([current_day + ONE_DAY, *stored["day"], *map(pd.Timestamp, unsaved.days)])
    default = next((day for day in race_days if day >= plan_end), max(race_days, default=None))
    race_day = pd.Timestamp(race) if race else default
    is_past = race_day is not None and race_day < current_day
    return replace(editor, race=race_day, log=replace(log, today=None if is_past else current_day))
