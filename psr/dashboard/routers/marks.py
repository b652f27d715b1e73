"""Marks for illness, injury and travel, and races that are excluded from analyses."""

from fastapi import APIRouter
from starlette.responses import Response

from psr.dashboard.error_messages import DASHBOARD
from psr.dashboard.forms import FormFields, get_writable_athlete
from psr.dashboard.request_context import CurrentContext, RequestContext
from psr.errors import NotFoundError, PsrError
from psr.jobs.date_arguments import parse_date_argument
from psr.jobs.entries.daily_entry import get_athlete_today
from psr.jobs.episodes import summarize_episodes
from psr.jobs.marks import describe_race, find_race_mark
from psr.store.queries.marks import read_races
from psr.store.queries.name_lookup import Athlete

router = APIRouter(prefix="/athletes/{athlete_id}/marks")
WRITE_ACTION = "change marks"
HIDDEN_REASON = "(not shown to your login)"


@router.get("")
def show_marks(context: CurrentContext, athlete_id: int) -> Response:
    return _render_marks(context, context.get_athlete(athlete_id))


@router.post("")
def add_mark(context: CurrentContext, athlete_id: int, form: FormFields) -> Response:
    """Mark the days in `form`. Replacing a stored note takes a second submission."""
    athlete = get_writable_athlete(context, athlete_id, WRITE_ACTION)
    kind, first_day, last_day, reason = (
        form.get(name, "").strip() for name in ("kind", "first_day", "last_day", "reason")
    )
    try:
        stored_reason = _find_reason(context, athlete, kind, first_day, last_day or first_day)
        if _needs_confirmation(form, stored_reason):
            conflict = f'Those days have the note "{stored_reason}". Mark again to replace it.'
            form |= {"was_reason": stored_reason}
            return _render_marks(context, athlete, days_form=form, conflict=conflict)
        context.repository.mark(
            kind, first_day, last_day, athlete=athlete.name, reason=reason or None
        )
    except PsrError as error:
        error_text = DASHBOARD.format_message(error)
        return _render_marks(context, athlete, days_form=form, error=error_text)
    notice = f"The {kind} is marked. Analyses leave out results of those days."
    return context.redirect_to(_get_marks_url(athlete), notice)


@router.post("/race")
def exclude_race(context: CurrentContext, athlete_id: int, form: FormFields) -> Response:
    """Exclude the race in `form`. Replacing a stored reason takes a second submission."""
    athlete = get_writable_athlete(context, athlete_id, WRITE_ACTION)
    races = read_races(context.connection, athlete.id)
    if not (race := next((race for race in races if str(race.id) == form.get("race")), None)):
        raise NotFoundError(f"{athlete.name} has no such race.", parameter="race")
    if not (reason := form.get("reason", "").strip()):
        error = "Say why the race is left out."
        return _render_marks(context, athlete, race_form=form, error=error)
    mark = find_race_mark(context.connection, race.id)
    stored_reason = _format_reason(context, mark.reason) if mark and mark.kind == "race" else ""
    if _needs_confirmation(form, stored_reason):
        conflict = (
            f'That race is already left out, with the reason "{stored_reason}". '
            "Leave it out again to replace the reason."
        )
        form |= {"was_reason": stored_reason}
        return _render_marks(context, athlete, race_form=form, conflict=conflict)
    rounds = [other for other in races if (other.day, other.event) == (race.day, race.event)]
    context.repository.mark(
        "race",
        race.day,
        athlete=athlete.name,
        event=race.event,
        reason=reason,
        race_number=rounds.index(race) + 1,
    )
    next_url = form.get("next") or _get_marks_url(athlete)
    return context.redirect_to(next_url, "The race is left out of analyses.")


@router.post("/{mark_id}/remove")
def remove_mark(
    context: CurrentContext, athlete_id: int, mark_id: int, form: FormFields
) -> Response:
    athlete = get_writable_athlete(context, athlete_id, WRITE_ACTION)
    if mark_id not in set(context.repository.marks(athlete.name)["mark"]):
        raise NotFoundError("That mark has been removed already.", value=mark_id)
    context.repository.unmark(mark_id)
    return context.redirect_to(form.get("next") or _get_marks_url(athlete), "The mark is removed.")


def _get_marks_url(athlete: Athlete) -> str:
    return f"/athletes/{athlete.id}/marks"


def _needs_confirmation(form: dict[str, str], stored_reason: str) -> bool:
    """Return whether `form` would replace a `stored_reason` that it has not displayed."""
    reason = form.get("reason", "").strip()
    return bool(reason) and stored_reason not in ("", reason, form.get("was_reason"))


def _format_reason(context: RequestContext, reason: object) -> str:
    """Return a mark's `reason`. A null one may be hidden from a user who sees no comments."""
    if isinstance(reason, str):
        return reason
    return "" if context.user.sees_comments else HIDDEN_REASON


def _find_reason(
    context: RequestContext, athlete: Athlete, kind: str, first_day: str, last_day: str
) -> str:
    """Return the reason of the mark of `kind` from exactly `first_day` to `last_day`, or ""."""
    days = [parse_date_argument(first_day), parse_date_argument(last_day)]
    for mark in context.repository.marks(athlete.name).to_dict("records"):
        if mark["kind"] == kind and [mark["first_day"].date(), mark["last_day"].date()] == days:
            return _format_reason(context, mark["reason"])
    return ""


def _render_marks(
    context: RequestContext,
    athlete: Athlete,
    *,
    days_form: dict[str, str] | None = None,
    race_form: dict[str, str] | None = None,
    error: str = "",
    conflict: str = "",
) -> Response:
    """Render the marks of `athlete`, with a rejected `days_form` or `race_form` filled in."""
    today = get_athlete_today(context.connection, athlete.id)
    return context.render_page(
        "marks.html",
        409 if conflict else 400 if error else 200,
        athlete=athlete,
        marks=context.repository.marks(athlete.name)[::-1],
        summary=summarize_episodes(context.connection, athlete.id),
        races=read_races(context.connection, athlete.id),
        describe_race=describe_race,
        days_form={"first_day": str(today)} | (days_form or {}),
        race_form=race_form or {},
        error=error,
        conflict=conflict,
    )
