"""Athletes, their settings and their marks."""

from importlib import import_module

lazy import pandas as pd

from psr.analyses.arguments import Day
from psr.errors import InvalidParameterError
from psr.messages import Parameter
from psr.repository.base import RepositoryBase
lazy from psr.jobs.athlete_identity import (
    ErasureResult,
    MergeResult,
    erase_athlete_data,
    merge_into_athlete,
    rename_athlete,
)
lazy from psr.jobs.athletes import (
    AthleteSettings,
    add_athletes,
    delete_threshold,
    list_athletes,
    rate_session,
    read_athlete_settings,
    set_athlete,
)
lazy from psr.jobs.marks import add_mark, delete_mark, list_marks
lazy from psr.store.queries.triathlons import read_link_candidates


class AthleteMethods(RepositoryBase):
    def athletes(self) -> pd.DataFrame:
        """List the squad."""
        return list_athletes(self.connection)

    def add_athletes(self, *names: str) -> list[str]:
        """Add athletes to the squad, and return the names that were new.

        Args:
            names: The athletes' names.
        """
        return add_athletes(self.connection, list(names))

    def show_athlete(self, athlete: str | None = None) -> AthleteSettings:
        """Return an athlete's time zone, and the thresholds that are set and in use.

        Args:
            athlete: Not needed in a store of one athlete.
        """
        import_module("psr.reporting.athlete_settings")
        return read_athlete_settings(self.connection, athlete)

    def set_athlete(
        self,
        athlete: str | None = None,
        *,
        time_zone: str | None = None,
        threshold_heart_rate: float | None = None,
        max_heart_rate: float | None = None,
        threshold_power: float | None = None,
        threshold_pace: str | None = None,
        sport: str | None = None,
        since: Day | None = None,
        forget_thresholds: bool = False,
    ) -> AthleteSettings:
        """Set a time zone or thresholds, and return the athlete's settings.

        Args:
            athlete: Not needed in a store of one athlete.
            time_zone: Such as "Europe/Oslo", for files that state none.
            threshold_heart_rate: The heart rate that is sustainable for an hour, in bpm.
            max_heart_rate: In bpm. Sets the threshold to 90% of it.
            threshold_power: FTP, in watts.
            threshold_pace: Such as "4:10/km", "6:40/mi" or "1:45/100m".
            sport: Default: all for heart rate, cycling for power, running for pace.
            since: The threshold's first day. Default: always for a first threshold, else today.
            forget_thresholds: First delete all thresholds that were set.
        """
        import_module("psr.reporting.athlete_settings")
        return set_athlete(
            self.connection,
            athlete,
            time_zone=time_zone,
            threshold_heart_rate=threshold_heart_rate,
            max_heart_rate=max_heart_rate,
            threshold_power=threshold_power,
            threshold_pace=threshold_pace,
            sport=sport,
            since=since,
            forget_thresholds=forget_thresholds,
        )

    def delete_threshold(
        self, athlete: str, measure: str, *, sport: str | None = None, since: Day | None = None
    ) -> None:
        """Delete one row of `show_athlete().thresholds`.

        Args:
            athlete: The athlete's name.
            measure: "heart_rate_bpm", "power_w" or "speed_m_s".
            sport: The row's sport. None selects the row for all sports.
            since: The row's first day. None selects the row that applies from the start.
        """
        delete_threshold(self.connection, athlete, measure, sport, since)

    def list_links(self, athlete: str) -> pd.DataFrame:
        """List the names in triathlon lists that are linked to an athlete, or resemble theirs.

        Args:
            athlete: The athlete's name.
        """
        return read_link_candidates(self.connection, athlete)

    def rate(self, athlete: str, day: Day, intensity: float, at: str | None = None) -> int:
        """Correct a recorded session's intensity, and return the session's id.

        Args:
            athlete: The athlete's name.
            day: The session's date.
            intensity: From 0 to 10.
            at: The session's start as HH:MM, on a day with several.
        """
        return rate_session(self.connection, athlete, day, intensity, at=at)

    def rename_athlete(self, athlete: str, name: str) -> str:
        """Rename an athlete, and return the stored name. Files with the former name still load.

        Args:
            athlete: The current name.
            name: The new name.
        """
        return rename_athlete(self.connection, athlete, name)

    def merge_athletes(self, athlete: str, into: str, *, dry_run: bool = False) -> MergeResult:
        """Move all of one athlete's data to another. Rows that both have are stored once.

        Args:
            athlete: The athlete who is removed.
            into: The athlete who receives the data.
            dry_run: Return what would change, and store nothing.
        """
        return merge_into_athlete(self.connection, athlete, into, dry_run=dry_run)

    def erase_athlete(
        self, athlete: str, *, yes: bool = False, dry_run: bool = False
    ) -> ErasureResult:
        """Permanently delete an athlete and all their data.

        Args:
            athlete: The athlete's name.
            yes: Must be True, as confirmation.
            dry_run: Return what would be deleted, and delete nothing. Needs no confirmation.
        """
        if not (yes or dry_run):
            raise InvalidParameterError(
                "There is no undo for erasing an athlete.",
                parameter="yes",
                value=yes,
                hint=t"To confirm, add {Parameter('yes', True)}.",
            )
        return erase_athlete_data(self.connection, self._db, athlete, dry_run=dry_run)

    def mark(
        self,
        kind: str,
        first_day: Day,
        last_day: Day | None = None,
        *,
        athlete: str | None = None,
        event: str | None = None,
        reason: str | None = None,
        race_number: int | None = None,
    ) -> int:
        """Exclude a period or a race from every analysis, and return the mark's number.

        Args:
            kind: "illness", "injury", "travel" or "race".
            first_day: The period's first date, or the race's date.
            last_day: The period's last date. Default: `first_day`.
            athlete: Not needed in a store of one athlete.
            event: Selects the race, on a day with several.
            reason: Free text. Required for a race.
            race_number: Selects among a day's races of `event`, from 1 in order of start.
        """
        return add_mark(
            self.connection, athlete, kind, first_day, last_day, event, reason, race_number
        )

    def marks(self, athlete: str | None = None) -> pd.DataFrame:
        """List the marks.

        Args:
            athlete: Default: all athletes.
        """
        return list_marks(self.connection, athlete)

    def unmark(self, number: int) -> None:
        """Delete a mark.

        Args:
            number: Its number in `marks`.
        """
        delete_mark(self.connection, number)
