"""The plan editor: the sessions up to a race, with the expected result and warnings."""

from dataclasses import replace
from datetime import date

from fastapi import APIRouter
from starlette.responses import JSONResponse, Response

from psr.dashboard import downloads
from psr.dashboard.plan_form import (
    get_editor_state,
    read_draft,
    require_plan_permission,
)
from psr.dashboard.plan_page import (
    EditorPage,
    describe_blocking_cells,
    evaluate_page,
    open_page,
    render_editor,
    serialize_validation,
)
from psr.dashboard.request_context import CurrentContext, PostedForm
from psr.errors import InsufficientDataError, PsrError, StaleWriteError
from psr.formatting import format_date
from psr.jobs.date_arguments import parse_date_argument
from psr.jobs.plan.draft import validate_rows
from psr.jobs.plan.editor import Draft, format_days
from psr.jobs.plan.run import PlanResult
from psr.jobs.plan.saving import save_draft
from psr.reporting.plan import file_export, proposal_text
from psr.reporting.plan.tables import LIMIT_LABELS
from psr.store.queries.fitness import resolve_input

router = APIRouter(prefix="/athletes/{athlete_id}/plan")
XLSX_MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@router.get("")
def show_plan(
    context: CurrentContext,
    athlete_id: int,
    race: date | None = None,
    results: str | None = None,
    venue: str | None = None,
) -> Response:
    athlete = context.get_athlete(athlete_id)
    state = get_editor_state(context, athlete)
    if results is not None:
        state.results, state.venue = results, venue or ""
    return render_editor(open_page(context, athlete, race))


@router.get("/projection")
def show_projection(context: CurrentContext, athlete_id: int, race: date | None = None) -> Response:
    """Render only the parts of the editor that depend on the athlete's model."""
    page = open_page(context, context.get_athlete(athlete_id), race)
    page.require_editor()
    return context.render_page("plan_projection.html", **evaluate_page(page))


@router.post("/draft")
def retain_draft(context: CurrentContext, athlete_id: int, form: PostedForm) -> Response:
    """Keep the unsaved days of `form` in the browser's session, and validate its cells."""
    athlete, submitted = context.get_athlete(athlete_id), read_draft(form)
    messages = validate_rows(submitted.rows, resolve_input(context.connection, athlete, None))
    get_editor_state(context, athlete).update(form, submitted, messages)
    return JSONResponse(serialize_validation(submitted, messages))


@router.post("")
def submit_plan(
    context: CurrentContext, athlete_id: int, form: PostedForm, race: date | None = None
) -> Response:
    """Apply the action in the field `do` of `form`: save, discard, propose, xlsx or ics."""
    action = form.get("do")
    if action == "save":
        require_plan_permission(context)
    athlete, submitted = context.get_athlete(athlete_id), read_draft(form)
    state = get_editor_state(context, athlete)
    messages = validate_rows(submitted.rows, resolve_input(context.connection, athlete, None))
    state.update(form, submitted, messages)
    page, notice = open_page(context, athlete, race), ""
    if action == "discard":
        state.discard_days(submitted.days)
        notice = "Your changes are discarded."
    elif error := describe_blocking_cells(submitted, messages, is_saving=action == "save"):
        return render_editor(page, 400, error)
    elif action == "save":
        try:
            savable = page.require_editor().select_savable_days(submitted)
            save_draft(context.connection, athlete, savable.sessions, savable.version)
        except StaleWriteError as conflict:
            version = submitted.version.acknowledge(conflict.stored_values)
            state.update(form, replace(submitted, version=version), messages)
            page = open_page(context, athlete, race)
            return render_editor(page, 409, _format_conflict(conflict))
        state.discard_days(submitted.days)
        notice = "The plan is saved."
    elif action == "propose":
        try:
            _propose_plan(page)
        except PsrError as raised:
            text = page.interface.format_message(raised)
            return render_editor(page, 400, f"No plan was proposed. {text}", raised.parameter)
    elif action in ("xlsx", "ics"):
        return _export_plan(page.evaluate_plan(page.poll_model()[0]), str(action))
    return context.redirect_to(context.build_url(), notice)


def _propose_plan(page: EditorPage) -> None:
    """Replace the unlocked days of the draft with a proposal."""
    state, displayed = page.state, page.require_editor().displayed
    plan = page.evaluate_plan(page.poll_model()[0], state.parse_limits())
    if not (proposal := plan.proposal):
        raise InsufficientDataError("No day remains before the race.")
    days = (displayed.days & {*format_days(proposal.days)}) - displayed.locked_days
    proposed = Draft.from_sessions(plan.scheduled_sessions, days)
    proposed = replace(proposed, version=displayed.version.select_days(days))
    state.draft = state.draft.overlay(proposed)
    state.limits_in_force = {name: f"{getattr(proposal.limits, name):g}" for name in LIMIT_LABELS}
    state.proposal_notes = [
        proposal_text.format_explanation(plan, proposal),
        *proposal_text.list_notes(plan, proposal),
    ]


def _format_conflict(error: StaleWriteError) -> str:
    days = (
        f"{format_date(parse_date_argument(day), weekday=True)} is now: {text or 'not planned'}"
        for day, text in error.stored_values.items()
    )
    lines = ["Nothing was saved. The saved plan has been changed since you opened it.", *days]
    return "\n".join([*lines, "Your plan is below. Save again to replace those days with yours."])


def _export_plan(plan: PlanResult, suffix: str) -> Response:
    """Return `plan` as a download. `suffix` is "xlsx" or "ics"."""
    name = f"{plan.athlete.name} plan.{suffix}"
    if suffix == "xlsx":
        return downloads.create_attachment(
            file_export.build_spreadsheet(plan), name, XLSX_MEDIA_TYPE
        )
    return downloads.create_attachment(file_export.build_calendar(plan), name, "text/calendar")
