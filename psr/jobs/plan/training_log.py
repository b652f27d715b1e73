"""An athlete's log, and the sessions that extend it to the races."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from psr.jobs.targets import UNLOGGED_REST_DAYS
from psr.methods.planning.habits import MONTH_DAYS
from psr.store.queries.fitness import KernelInput
from psr.store.queries.plans import DETAIL_COLUMNS, SESSION_COLUMNS

ONE_DAY = pd.Timedelta(days=1)
MAX_MISSED_DAYS = 14  # A longer time without entries is a gap in the log.


@dataclass(frozen=True)
class TrainingLog:
    """The methods return sessions with a `source`: planned, proposed, assumed, missed or race."""

    done: pd.DataFrame
    logged: pd.DatetimeIndex
    race_names: Mapping[pd.Timestamp, str]  # The entered races, which are in every plan.
    illness_days: pd.DatetimeIndex
    today: pd.Timestamp | None  # None if the races are before today.

    @property
    def entered_races(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(sorted(self.race_names))

    @property
    def last_record_day(self) -> pd.Timestamp:
        """The later of `end` and the last result."""
        return max(self.end, self.done["day"].max())

    @property
    def end(self) -> pd.Timestamp:
        return self.logged[-1]

    def get_days_until(self, day: pd.Timestamp) -> pd.DatetimeIndex:
        return pd.date_range(self.end + ONE_DAY, day - ONE_DAY)

    def copy_sessions(self, originals: pd.Series, source: str) -> pd.DataFrame:
        """Return copies of logged sessions. `originals` maps each new day to the day to copy."""
        days = originals.rename("original").rename_axis("day").reset_index()
        columns = [*SESSION_COLUMNS, "sport", "distance_m"]
        sessions = self.done[columns].rename(columns={"day": "original"})
        if source != "race":
            # A saved session of type race would enter a race on the day of the copy.
            sessions["type"] = sessions["type"].mask(sessions["type"] == "race")
        return days.merge(sessions)[columns].assign(source=source)

    def repeat_recent_sessions(self, days: pd.DatetimeIndex) -> pd.DataFrame:
        """Return the last four logged weeks, repeated cyclically over `days`."""
        month = self.logged[-MONTH_DAYS:]
        originals = month[((days - self.end).days - 1) % len(month)]
        return self.copy_sessions(pd.Series(originals, days), "assumed")

    def build_race_sessions(self, days: pd.DatetimeIndex) -> pd.DataFrame:
        """Copy to each of `days` the race day with the median load among the last nine."""
        loads = (
            self.done[self.done["race_min"].notna()]
            .groupby("day")["load"]
            .sum()
            .tail(9)
            .sort_values()
        )
        if loads.empty:
            return self.repeat_recent_sessions(days[:0])
        return self.copy_sessions(pd.Series(loads.index[len(loads) // 2], days), "race")

    def build_sessions_until(
        self, day: pd.Timestamp, planned: pd.DataFrame, races: pd.DatetimeIndex
    ) -> pd.DataFrame:
        """Return the `planned` sessions before `day`, with `races` added and long gaps imputed.

        Planned sessions before `today` were missed, unless the log has a gap up to today.
        """
        days = self.get_days_until(day)
        planned = planned[planned["day"].isin(days)].assign(source="planned")
        is_missed = planned["day"].isin(self.illness_days)
        if self.today and (self.today - self.end).days <= MAX_MISSED_DAYS + 1:
            is_missed |= planned["day"] < self.today
        planned.loc[is_missed, "source"] = "missed"
        unplanned = pd.Series(~days.isin(planned["day"]) & ~days.isin(self.illness_days), days)
        in_gap = unplanned & (
            unplanned.groupby((~unplanned).cumsum()).transform("sum") > UNLOGGED_REST_DAYS
        )
        is_race = days.isin(races.union(self.entered_races)) & ~days.isin(self.done["day"])
        is_race &= ~days.isin(planned["day"][planned["duration_min"] != 0])
        assumed = self.repeat_recent_sessions(days[in_gap & ~is_race])
        return concat_sessions(planned, assumed, self.build_race_sessions(days[is_race]))


def find_unmeasured_sessions(sessions: pd.DataFrame, measure: KernelInput) -> pd.Series:
    """Return a mask of the `sessions` that lack the columns required for `measure`."""
    minutes = sessions["duration_min"]
    if measure.measure != "load":
        return minutes.isna()
    lacks_factor = minutes.isna() | sessions["intensity"].isna()
    return lacks_factor & sessions["given_load"].isna() & (minutes != 0)


def concat_sessions(*parts: pd.DataFrame) -> pd.DataFrame:
    rows = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    rows = rows.reindex(columns=[*SESSION_COLUMNS, *DETAIL_COLUMNS, "comment", "source"])
    rows["is_locked"] = rows["is_locked"].eq(True)
    rows["example_day"] = pd.to_datetime(rows["example_day"])
    return rows.sort_values("day", kind="stable", ignore_index=True)
