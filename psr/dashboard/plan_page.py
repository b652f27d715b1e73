"""Evaluate and render the plan editor's page."""

from dataclasses import asdict, dataclass
from datetime import date, timedelta
from typing import Any

import pandas as pd
from starlette.responses import Response

from psr.dashboard import precompute, target_field
from psr.dashboard.error_messages import Control, DashboardInterface
from psr.dashboard.plan_form import (
    EditorState,
    get_editor_state,
)
from psr.dashboard.request_context import RequestContext
from psr.errors import InsufficientDataError, PsrError
from psr.formatting import format_date, pluralize
from psr.jobs.date_arguments import parse_date_argument
from psr.jobs.entries.daily_entry import get_athlete_today
from psr.jobs.plan.athlete_model import AthleteModel
from psr.jobs.plan.draft import CellMessage, validate_rows
from psr.jobs.plan.editor import Draft, PlanEditor, format_days, open_editor
from psr.jobs.plan.options import PlanLimits
from psr.jobs.plan.run import PlanResult, build_plan
from psr.reporting.plan.examples import describe_examples
from psr.reporting.plan.tables import LIMIT_LABELS
from psr.store.queries import plans, squad_overview
from psr.store.queries.fitness import KernelInput, resolve_input
from psr.store.queries.name_lookup import Athlete

RECENT_PERIOD = timedelta(days=14)


@dataclass
class EditorPage:
    """One request's view of the editor. `editor` is None if `athlete` has no log."""

    context: RequestContext
    athlete: Athlete
    state: EditorState
    measure: KernelInput
    target_options: target_field.OptionGroups
    editor: PlanEditor | None

    @property
    def limit_labels(self) -> dict[str, str]:
        labels = {"days": "Days to propose before the first race"} | LIMIT_LABELS
        return {name: label.format(measure=self.measure.words) for name, label in labels.items()}

    @property
    def interface(self) -> DashboardInterface:
        labels = {"race": "Add the race", "rest": "Always rest on"} | self.limit_labels
        return DashboardInterface({name: Control(label) for name, label in labels.items()})

    def require_editor(self) -> PlanEditor:
        if not self.editor:
            raise InsufficientDataError(f"{self.athlete.name} has no training log to start from.")
        return self.editor

    def poll_model(self) -> tuple[AthleteModel | None, float | None]:
        """Return the athlete's model, or None and the progress of its computation."""
        target_spec = target_field.parse_target_spec(self.state.results)
        return precompute.poll_result(
            self.context, precompute.fit_athlete_model, self.athlete, target_spec
        )

    def evaluate_plan(
        self, model: AthleteModel | None, limits: PlanLimits | None = None
    ) -> PlanResult:
        """Evaluate the displayed plan, or with `limits` propose one. Fits a missing `model`."""
        editor = self.require_editor()
        races = editor.race and self.state.list_weighted_races(
            editor.race.date(), format_days(editor.race_names)
        )
        return build_plan(
            self.context.connection,
            self.athlete.name,
            target_field.parse_target_spec(self.state.results),
            races or (),
            limits=limits,
            venue=(self.state.venue or None) if self.state.results.startswith("event:") else None,
            draft=editor.planned_sessions,
            athlete_model=model,
        )


def open_page(context: RequestContext, athlete: Athlete, race: date | None) -> EditorPage:
    connection, state = context.connection, get_editor_state(context, athlete)
    options = target_field.list_target_options(connection, athlete)
    # The first option is the default, and takes each race's event from its name.
    options = {"Races": {}} | options
    options["Races"] = {"event:": ""} | options["Races"] | {"event:": "Each race's own event"}
    state.results = target_field.select_option(options, state.results)
    today = get_athlete_today(connection, athlete.id)
    editor = open_editor(connection, athlete, today, race, state.draft)
    measure = resolve_input(connection, athlete, None)
    return EditorPage(context, athlete, state, measure, options, editor)


def describe_blocking_cells(draft: Draft, messages: list[CellMessage], is_saving: bool) -> str:
    """Return the error for invalid cells, and if `is_saving` for incomplete unsaved sessions."""
    checked_days = draft.unsaved_days if is_saving else frozenset()
    days = [
        m.day
        for m in messages
        if m.kind == "invalid" or (m.kind == "missing" and m.day in checked_days)
    ]
    if not days:
        return ""
    first_day = format_date(parse_date_argument(days[0]), weekday=True)
    cells = pluralize(len(days), "marked cell")
    return "Nothing was saved. " * is_saving + f"Correct {cells}, from {first_day}."


def serialize_validation(draft: Draft, messages: list[CellMessage]) -> dict[str, Any]:
    training_days = format_days(draft.sessions["day"][draft.sessions["duration_min"] != 0])
    days = draft.edited_days | draft.unsaved_days.intersection(training_days)
    days |= {message.day for message in messages if message.kind == "invalid"}
    status = "This is the saved plan." if draft.version.stored else "No plan is saved."
    if days:
        status = f"Not saved yet: {pluralize(len(days), 'day')}."
    return {"messages": list(map(asdict, messages)), "status": status}


def evaluate_page(page: EditorPage) -> dict[str, Any]:
    """Return the variables of plan_projection.html."""
    editor = page.require_editor()
    messages = validate_rows(editor.displayed.rows, page.measure)
    model, plan, progress = None, None, None
    error = describe_blocking_cells(editor.displayed, messages, is_saving=False)
    try:
        if editor.race:
            model, progress = page.poll_model()
        if model and not error:
            plan = page.evaluate_plan(model)
            error = plan.validation_error or ""
    except PsrError as raised:
        error = page.interface.format_message(raised)
    return {
        "editor": editor,
        "model": model,
        "plan": None if error else plan,
        "progress": progress,
        "venue": page.state.venue,
        "projection_error": error,
    }


def render_editor(
    page: EditorPage, status: int = 200, error: str = "", invalid_option: str | None = None
) -> Response:
    context, athlete, editor = page.context, page.athlete, page.editor
    if not editor:
        return context.render_page("plan_editor.html", athlete=athlete, editor=None)
    connection, draft, done = context.connection, editor.displayed, editor.log.done
    venues = plans.list_venues(connection, athlete)
    if page.state.venue not in venues:
        page.state.venue = ""
    example_days = list(draft.sessions["example_day"].dropna().dt.date)
    recent = plans.read_compliance(connection, [athlete.id], editor.today.date() - RECENT_PERIOD)
    first_race_day = min(editor.race_names, default=editor.today).date()
    return context.render_page(
        "plan_editor.html",
        status,
        athlete=athlete,
        page=page,
        error=error,
        invalid_option=invalid_option,
        venues=venues,
        races=squad_overview.read_upcoming_races(connection, [athlete.id], first_race_day),
        weeks=_group_rows(draft),
        validation=serialize_validation(draft, validate_rows(draft.rows, page.measure)),
        examples=describe_examples(plans.read_example_sessions(connection, athlete, example_days)),
        missed_day_count=int(recent["missed_days"].sum()),
        suggestions={name: sorted(set(done[name].dropna())) for name in ("type", "sport")},
        speeds=_compute_speeds(done),
        **evaluate_page(page),
    )


def _group_rows(draft: Draft) -> dict[pd.Timestamp, dict[pd.Timestamp, list[Any]]]:
    """Return the rows of `draft` by Monday and day."""
    weeks: dict[pd.Timestamp, dict[pd.Timestamp, list[Any]]] = {}
    for row in draft.rows:
        day = pd.Timestamp(row["day"])
        weeks.setdefault(day - timedelta(day.weekday()), {}).setdefault(day, []).append(row)
    return weeks


def _compute_speeds(done: pd.DataFrame) -> dict[str, float]:
    """Return the median kilometres per minute by sport. The key "" is the most frequent sport."""
    rows = done[(done["distance_m"] > 0) & (done["duration_min"] > 0)]
    sports = rows["sport"].fillna("")
    speeds = (rows["distance_m"] / rows["duration_min"] / 1000).groupby(sports).median().to_dict()
    return {"": speeds[sports.mode()[0]]} | speeds if speeds else {}
