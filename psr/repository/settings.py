"""The settings for training zones, morning questions and scheduled backups."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

lazy import pandas as pd

from psr.repository.base import RepositoryBase
lazy from psr.jobs.morning_questions import list_questions, set_questions
lazy from psr.jobs.scheduled_backups import (
    BackupStatus,
    create_scheduled_backup,
    read_backup_status,
    set_schedule,
)
lazy from psr.jobs.zones import set_zone_bounds
lazy from psr.store.queries.zones import read_zone_bounds


class SettingsMethods(RepositoryBase):
    def list_zones(self) -> dict[str, list[float]]:
        """Return, by measure, where each zone from zone 2 on starts, in percent of threshold."""
        return read_zone_bounds(self.connection)

    def set_zones(self, measure: str, percent: Sequence[float]) -> None:
        """Set the zones of one measure, for all athletes and all days.

        Args:
            measure: "heart_rate_bpm", "power_w" or "speed_m_s".
            percent: Where each zone from zone 2 on starts, such as `[81, 90, 94, 100]`.
        """
        set_zone_bounds(self.connection, measure, percent)

    def morning_questions(self, athlete: str | None = None) -> pd.DataFrame:
        """List the morning questions that have been chosen, with a row per athlete and measure.

        Args:
            athlete: Default: everyone in your squad.
        """
        return list_questions(self.connection, athlete)

    def set_morning_questions(
        self, questions: Sequence[str | Mapping[str, Any]], athlete: str | None = None
    ) -> None:
        """Replace the questions that Today asks. An empty list restores the default ones.

        Args:
            questions: Each is a measure such as "pain", or a dict with `measure` and any of
                `label`, `hint`, `minimum`, `maximum`, `is_rating` and `injury_threshold`.
            athlete: Default: everyone who is now in your squad.
        """
        set_questions(self.connection, questions, athlete)

    def show_backups(self) -> BackupStatus:
        """Return the schedule of backups, its last run, and the backups that are retained."""
        return read_backup_status(self.connection, self._db)

    def schedule_backups(self, interval_days: int, max_count: int) -> None:
        """Set how often `psr serve` backs up the store.

        Args:
            interval_days: The days between backups, up to 31. 0 disables them.
            max_count: How many scheduled backups to retain, from 1 to 100.
        """
        set_schedule(self.connection, interval_days, max_count)

    def run_scheduled_backup(self) -> Path:
        """Make a scheduled backup now, apply the retention limit, and return the new file."""
        return create_scheduled_backup(self.connection, self._db)
