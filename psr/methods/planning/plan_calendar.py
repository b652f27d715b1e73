"""The days of a plan: which are fixed, which sessions each permits, and its relative volume."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from psr.methods.planning.habits import WEEK_DAYS
from psr.methods.planning.limits import Limits, Race

MIN_MAIN_RACE_GAP_DAYS = 28  # A race that a race of equal weight follows sooner is a minor race.
MINOR_TAPER_DAYS, MINOR_TAPER_FACTOR = 3, 0.65
LAST_HARD_DAYS, LAST_STRENGTH_DAYS = 3, 4  # Minimum days before any race.
RECOVERY_WEEK_FACTOR, TAPER_START_FACTOR = 0.7, 0.85
RETURN_FACTORS, RETURN_EASY_DAYS = (0.6, 0.8), 4  # In the first weeks after a break.


@dataclass(frozen=True)
class Calendar:
    """Arrays have an element per day of the plan, which ends on the day before the last race.

    `locked_load` and `locked_hard` describe the locked days. `previous_rest` and `previous_hard`
    are masks of the days before the plan. `return_day` follows an illness or a break.
    """

    first_weekday: int
    races: list[Race]
    limits: Limits
    rest_weekdays: frozenset[int]
    required_rest: np.ndarray
    is_locked: np.ndarray
    locked_load: np.ndarray
    locked_hard: np.ndarray
    previous_rest: np.ndarray
    previous_hard: np.ndarray
    return_day: int | None = None

    @cached_property
    def days(self) -> np.ndarray:
        return np.arange(len(self.is_locked))

    @cached_property
    def weekdays(self) -> np.ndarray:
        return (self.first_weekday + self.days) % WEEK_DAYS

    @cached_property
    def is_race(self) -> np.ndarray:
        return np.isin(self.days, [race.day for race in self.races])

    @cached_property
    def is_free(self) -> np.ndarray:
        """A mask of the days that can receive a proposed session."""
        is_free = ~(self.is_locked | self.is_race | self.required_rest)
        for race in self.races:
            rest_count = (race.convention.recovery_days + 1) // 3
            is_free &= (self.days <= race.day) | (self.days > race.day + rest_count)
        return is_free

    @cached_property
    def main_races(self) -> list[Race]:
        """The races with a full taper: the last, and those of the highest weight."""
        upcoming = [race for race in self.races if race.day >= 0]
        max_weight = max(race.weight for race in upcoming)
        main = [race for race in upcoming if race.weight == max_weight]
        next_days = [race.day for race in main[1:]] + [np.inf]
        return [
            race
            for race, next_day in zip(main, next_days, strict=True)
            if next_day - race.day >= MIN_MAIN_RACE_GAP_DAYS
        ] + upcoming[-1:] * (upcoming[-1] not in main)

    @cached_property
    def days_to_race(self) -> np.ndarray:
        return self._count_days_to(self.races)

    @cached_property
    def days_to_main_race(self) -> np.ndarray:
        return self._count_days_to(self.main_races)

    @cached_property
    def weeks(self) -> np.ndarray:
        """The index of each day's week. Weeks end on the day before a main race."""
        ends = (self.days_to_main_race - 1) % WEEK_DAYS == 0
        return np.cumsum(ends) - ends

    @cached_property
    def is_taper(self) -> np.ndarray:
        return self.days_to_main_race <= self.limits.taper_days

    @cached_property
    def is_recovery_week(self) -> np.ndarray:
        if not (period := self.limits.recovery_every):
            return np.zeros(len(self.days), bool)
        taper_weeks = round(self.limits.taper_days / WEEK_DAYS)
        weeks_before_taper = (self.days_to_main_race - 1) // WEEK_DAYS - taper_weeks + 1
        return (weeks_before_taper > 0) & (weeks_before_taper % period == 0)

    @cached_property
    def recovery_factors(self) -> np.ndarray:
        """The relative volume after a race or a break, and 1 on other days."""
        factors = np.ones(len(self.days))
        for race in self.races:
            progress = (self.days - race.day) / (race.convention.recovery_days + 1)
            factors = np.where(progress > 0, np.minimum(factors, 0.4 + 0.6 * progress), factors)
        if self.return_day is not None:
            weeks = (self.days - self.return_day) // WEEK_DAYS
            factors = np.minimum(factors, np.take([*RETURN_FACTORS, 1], weeks, mode="clip"))
        return factors

    @cached_property
    def volume_factors(self) -> np.ndarray:
        """Each day's volume relative to a full training week."""
        limits, middle_day = self.limits, (min(self.limits.taper_days, WEEK_DAYS) + 1) / 2
        race_week = 1 - limits.taper_cut / 100
        slope = max(TAPER_START_FACTOR - race_week, 0) / max(limits.taper_days - middle_day, 7)
        taper = race_week + slope * (self.days_to_main_race - middle_day)
        return np.minimum.reduce(
            [
                np.where(self.is_taper, taper.clip(0.05, 1), 1),
                np.where(self.is_recovery_week, RECOVERY_WEEK_FACTOR, 1),
                np.where(self.days_to_race <= MINOR_TAPER_DAYS, MINOR_TAPER_FACTOR, 1),
                self.recovery_factors,
            ]
        )

    @cached_property
    def permitted_days(self) -> dict[str, np.ndarray]:
        """Per role, a mask of the days on which the distance to each race permits it."""
        is_recovered = self.days >= (
            0 if self.return_day is None else self.return_day + RETURN_EASY_DAYS
        )
        for race in self.races:
            days_since = self.days - race.day
            is_recovered &= (days_since < 0) | (days_since > race.convention.recovery_days)
        is_early = self.days_to_main_race >= self.limits.last_long
        return {
            "easy": np.ones(len(self.days), bool),
            "hard": is_recovered & (self.days_to_race >= LAST_HARD_DAYS),
            "strength": is_recovered & (self.days_to_race >= LAST_STRENGTH_DAYS),
            "long": is_recovered & is_early & (self.days_to_race > MINOR_TAPER_DAYS),
        }

    def get_phase(self, day: int) -> str:
        if self.is_taper[day]:
            return "taper"
        if self.return_day is not None and day - self.return_day < len(RETURN_FACTORS) * WEEK_DAYS:
            return "return"
        is_after_race = self.recovery_factors[self.weeks == self.weeks[day]].mean() < 0.8
        return "recovery" if self.is_recovery_week[day] or is_after_race else "build"

    def _count_days_to(self, races: list[Race]) -> np.ndarray:
        race_days = np.array([race.day for race in races])
        return race_days[np.searchsorted(race_days, self.days, "right")] - self.days
