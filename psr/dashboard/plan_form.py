"""Read the plan editor's form, and keep its unsaved state in the browser's session."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from starlette.datastructures import FormData

from psr.dashboard.forms import require_permission
from psr.dashboard.request_context import RequestContext
from psr.errors import InvalidParameterError
from psr.jobs.argument_validation import build_argument_error
from psr.jobs.date_arguments import parse_date_argument
from psr.jobs.plan.draft import CELL_NAMES, CellMessage
from psr.jobs.plan.editor import Draft
from psr.jobs.plan.options import LIMIT_RANGES, PlanLimits
from psr.jobs.plan.saving import PlanVersion
from psr.loaders.plausibility import check_day
from psr.store.queries.name_lookup import Athlete

FRACTIONAL_LIMITS = ("daily_max", "weekly_max", "long_max", "ramp", "taper_cut")
MINOR_RACE_WEIGHT = 0.3


@dataclass
class EditorState:
    """What one browser has entered for one athlete. `limits` are texts, by option name."""

    draft: Draft = field(default_factory=Draft)
    results: str = ""
    venue: str = ""
    limits: Mapping[str, str] = field(default_factory=dict)
    rest_weekdays: Sequence[str] = ()
    minor_races: Sequence[str] = ()
    proposal_notes: Sequence[str] = ()
    limits_in_force: Mapping[str, str] = field(default_factory=dict)

    def update(self, form: FormData, submitted: Draft, messages: Sequence[CellMessage]) -> None:
        """Retain the options in `form`, and the days of `submitted` if any of them is edited."""
        self.limits = {name: str(form.get(name, "")).strip() for name in LIMIT_RANGES}
        self.rest_weekdays = list(map(str, form.getlist("rest")))
        self.minor_races = list(map(str, form.getlist("minor_race")))
        # An invalid or ignored cell does not show in the parsed sessions.
        days = submitted.edited_days | {m.day for m in messages if m.kind != "missing"}
        retained = submitted.select_days(days | submitted.unsaved_days if days else ())
        self.draft = self.draft.select_days(self.draft.days - submitted.days).overlay(retained)

    def discard_days(self, days: frozenset[str]) -> None:
        self.draft, self.proposal_notes = self.draft.select_days(self.draft.days - days), ()

    def parse_limits(self) -> PlanLimits:
        values = {name: _parse_limit(name, text) for name, text in self.limits.items() if text}
        return PlanLimits.from_arguments(rest=self.rest_weekdays, **values) or PlanLimits()

    def list_weighted_races(self, race: date, entered_days: Sequence[str]) -> list[str]:
        """Return the `races` argument of `build_plan` for `race`."""
        minor_days = (d for d in self.minor_races if d in entered_days and d < race.isoformat())
        return [race.isoformat(), *(f"{day}={MINOR_RACE_WEIGHT}" for day in minor_days)]


def require_plan_permission(context: RequestContext) -> None:
    require_permission(context.can_write("plan"), "change races and plans")


def get_editor_state(context: RequestContext, athlete: Athlete) -> EditorState:
    return context.session.state.setdefault(f"plan_editor_{athlete.id}", EditorState())


def read_draft(form: FormData) -> Draft:
    columns = [[str(cell).replace("\0", "") for cell in form.getlist(name)] for name in CELL_NAMES]
    if len(set(map(len, columns))) > 1:
        raise InvalidParameterError("The submitted plan is incomplete.", hint="Reload the page.")
    rows = [dict(zip(CELL_NAMES, cells, strict=True)) for cells in zip(*columns, strict=True)]
    for row in rows:
        check_day("planned_session", day := parse_date_argument(row["day"], "day"))
        row["day"] = day.isoformat()
    stored, displayed = (
        {key.removeprefix(prefix): str(form[key]) for key in form if key.startswith(prefix)}
        for prefix in ("stored:", "displayed:")
    )
    return Draft(rows, frozenset(map(str, form.getlist("locked"))), PlanVersion(stored, displayed))


def _parse_limit(name: str, text: str) -> float:
    is_fractional = name in FRACTIONAL_LIMITS
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not (math.isfinite(value) and (is_fractional or value.is_integer())):
        hint = "Give a number." if is_fractional else "Give a whole number."
        raise build_argument_error(name, text, hint)
    return value if is_fractional else int(value)
