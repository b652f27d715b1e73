"""Projections and proposals. The dashboard has a page for them instead of a form."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from datetime import date
from pathlib import Path
from typing import Annotated

from psr.analyses.arguments import Day, FilePath
from psr.analyses.common_options import (
    Depth,
    Progress,
    Seed,
    TargetOptions,
)
from psr.analyses.spec import AnalysisSpec, Option
lazy from psr.jobs.plan.options import PlanLimits
lazy from psr.jobs.plan.run import PlanResult, build_plan
lazy from psr.jobs.plan.saving import save_plan
lazy from psr.reporting.plan.file_export import write_calendar, write_spreadsheet
lazy from psr.store.connection import Connection


@dataclass(frozen=True)
class PlanOptions(TargetOptions):
    race: Annotated[
        Day | Sequence[Day],
        Option("A coming race, as in 2025-02-08.", "DATE[=WEIGHT]", repeatable=True),
    ] = ()
    _: KW_ONLY
    venue: Annotated[str | None, Option("Expect times here. Default: the usual.", "NAME")] = None
    propose: Annotated[
        bool, Option("Propose a plan from today even if one is stored. Locked days stay.")
    ] = False
    save: Annotated[bool, Option("Store the proposal as the athlete's plan.")] = False
    days: Annotated[
        int | None, Option("Days before the first race. Default: from today, up to 168.", "N")
    ] = None
    rest: Annotated[
        Day | Sequence[Day] | None, Option("Rest on this weekday or date.", "DAY", repeatable=True)
    ] = None
    rest_days: Annotated[
        int | None, Option("Rest days a week. Default: as usual, and at least 1.", "N")
    ] = None
    daily_max: Annotated[float | None, Option("Maximum load in a day.", "LOAD")] = None
    weekly_max: Annotated[float | None, Option("Maximum load in 7 days.", "LOAD")] = None
    long_max: Annotated[float | None, Option("Maximum length of a session.", "MINUTES")] = None
    ramp: Annotated[
        float | None, Option("Maximum rise of weekly load, in per cent. Default: 10.", "PERCENT")
    ] = None
    hard_streak: Annotated[
        int | None, Option("Maximum hard days in a row. Default: as usual.", "N")
    ] = None
    recovery_every: Annotated[
        int | None, Option("Every Nth week is lighter; 0 for none. Default: 4.", "N")
    ] = None
    taper_days: Annotated[int | None, Option("Length of the taper. Default: by event.", "N")] = None
    taper_cut: Annotated[
        float | None, Option("Cut in the last week's minutes. Default: 50.", "PERCENT")
    ] = None
    last_long: Annotated[
        int | None, Option("Days from the last long session to the race. Default: by event.", "N")
    ] = None
    depth: Depth = 1
    spreadsheet: Annotated[
        FilePath | None, Option("Write the plan to this Excel file.", "FILE.xlsx")
    ] = None
    calendar: Annotated[
        FilePath | None, Option("Write the plan to this iCalendar file.", "FILE.ics")
    ] = None
    seed: Seed = 0
    progress: Progress = None

    def run_job(self, connection: Connection) -> PlanResult:
        result = build_plan(
            connection,
            self.athlete,
            self.parse_target(),
            [self.race] if isinstance(self.race, str | date) else self.race,
            limits=PlanLimits.from_arguments(**vars(self)),
            venue=self.venue,
            propose=self.propose,
            depth=self.depth,
            seed=self.seed,
            progress=self.progress,
        )
        if self.spreadsheet:
            write_spreadsheet(result, Path(self.spreadsheet))
        if self.calendar:
            write_calendar(result, Path(self.calendar))
        if self.save and result.proposal:
            save_plan(connection, result)
            return replace(result, is_saved=True)
        return result


SPEC = AnalysisSpec(
    name="plan",
    summary="Look ahead to a race, or propose a plan. Without a race: plan against actual.",
    options_class=PlanOptions,
    report_module="psr.reporting.plan",
    progress_label="Checking the findings",
)
