"""The squad report, and the limits and dismissals of its flags."""

from datetime import date
from importlib import import_module

lazy import pandas as pd

from psr.repository.base import RepositoryBase
from psr.store.connection import translate_database_errors
lazy from psr.jobs.date_arguments import parse_date_argument
lazy from psr.jobs.flags.settings import dismiss_flags, set_flag_limit
lazy from psr.jobs.squad_overview import SquadOverview, build_squad_overview
lazy from psr.loaders.plausibility import check_day
lazy from psr.store.queries.flag_settings import FlagLimit, read_limit_frame


class SquadMethods(RepositoryBase):
    def squad(self, day: date | str | None = None) -> SquadOverview:
        """Report who needs a look on a morning, and the next races. No later entry affects it.

        Args:
            day: Default: today, in each athlete's time zone.
        """
        import_module("psr.reporting.squad_overview")
        return build_squad_overview(self.connection, _parse_day(day))

    def flag_limits(self) -> pd.DataFrame:
        """List the limits of flags that have been set, with a row per athlete and signal."""
        return read_limit_frame(self.connection)

    def set_flag_limit(
        self,
        signal: str,
        athlete: str | None = None,
        *,
        max_score: float | None = None,
        minimum: float | None = None,
        maximum: float | None = None,
        mute: bool = False,
    ) -> None:
        """Replace the limits of a signal. Without any, restore its default.

        Args:
            signal: A measure such as "hrv", or "load", "form", "silence", "readings" or "all".
            athlete: Default: everyone in your squad, including those who join it later.
            max_score: Flag this many standard deviations from the athlete's baseline.
            minimum: Also flag any lower value.
            maximum: Also flag any higher value.
            mute: Never flag this signal.
        """
        with translate_database_errors():
            limit = FlagLimit(max_score, minimum, maximum, mute)
            set_flag_limit(self.connection, signal, athlete, limit)

    def dismiss_flag(
        self,
        athlete: str | None = None,
        signal: str | None = None,
        day: date | str | None = None,
        *,
        restore: bool = False,
    ) -> int:
        """Hide a flag for some days, unless it gets worse. Return the number of flags.

        Args:
            athlete: Not needed in a store of one athlete.
            signal: The flag's `signal`, or a measure. Default: all of the athlete's flags.
            day: The day of the report that has the flag. Default: today.
            restore: Show a dismissed flag again instead.
        """
        with translate_database_errors():
            return dismiss_flags(self.connection, athlete, signal, _parse_day(day), restore)


def _parse_day(day: date | str | None) -> date | None:
    if day is None:
        return None
    parsed = parse_date_argument(day, "day")
    check_day("planned_session", parsed)
    return parsed
