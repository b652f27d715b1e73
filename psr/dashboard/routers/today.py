"""The daily entry page for phones: session ratings and morning readings."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial

from fastapi import APIRouter
from starlette.responses import Response

from psr.dashboard.entry_queue import get_entry_date, require_same_user, save_entry_once
from psr.dashboard.error_messages import DASHBOARD
from psr.dashboard.forms import (
    FormFields,
    ResubmissionError,
    add_entry_idempotently,
    create_idempotency_key,
    describe_stored_values,
    get_displayed_values,
    get_writable_athlete,
    require_permission,
)
from psr.dashboard.request_context import CurrentContext, RequestContext
from psr.errors import StaleWriteError
from psr.formatting import format_date, pluralize
from psr.jobs.date_arguments import parse_date_argument
from psr.jobs.entries import InvalidEntryError, daily_entry
from psr.jobs.morning_questions import create_question, list_choices
from psr.store.queries.name_lookup import Athlete

router = APIRouter()
WRITE_ACTION = "enter training"
READING_PREFIX = "reading:"


@dataclass(frozen=True)
class RetryButton:
    """A button that sends a rejected submission again, as `fields` to `url`."""

    label: str
    url: str
    fields: dict[str, str]


@router.get("/today")
def choose_athlete(context: CurrentContext, offline_user: str | None = None) -> Response:
    require_permission(context.can_write(), WRITE_ACTION)
    require_same_user(context, offline_user)
    athletes = context.list_athletes()
    if len(athletes) == 1 and offline_user:
        return show_day(context, athletes[0].id, offline_user=offline_user)
    if len(athletes) == 1:
        return context.redirect_to(f"/athletes/{athletes[0].id}/today", context.pop_notice())
    return context.render_page(
        "today_choice.html", athletes=athletes, is_offline_copy=bool(offline_user)
    )


@router.get("/athletes/{athlete_id}/today")
def show_day(
    context: CurrentContext,
    athlete_id: int,
    day: date | None = None,
    offline_user: str | None = None,
) -> Response:
    """Render `day`. With the key `offline_user`, render the copy that the browser caches."""
    athlete = get_writable_athlete(context, athlete_id, WRITE_ACTION)
    require_same_user(context, offline_user)
    day = day or daily_entry.get_athlete_today(context.connection, athlete.id)
    return _render_day(context, athlete, day, is_offline_copy=bool(offline_user))


@router.post("/athletes/{athlete_id}/today/session")
def submit_session(
    context: CurrentContext, athlete_id: int, day: date, form: FormFields
) -> Response:
    return _receive_entry(context, athlete_id, day, form, _save_session)


@router.post("/athletes/{athlete_id}/today/readings")
def submit_readings(
    context: CurrentContext, athlete_id: int, day: date, form: FormFields
) -> Response:
    return _receive_entry(context, athlete_id, day, form, _save_readings)


def _receive_entry(
    context: RequestContext,
    athlete_id: int,
    day: date,
    form: dict[str, str],
    save: Callable[[RequestContext, Athlete, date, dict[str, str]], Response],
) -> Response:
    """Save `form` once. If it was queued on a page for today, `day` is the day it was made."""
    athlete = get_writable_athlete(context, athlete_id, WRITE_ACTION)
    context.request.state.entry_key = form.get("entry_key", "")
    entry_date = get_entry_date(context, athlete, form)
    # Without `was_today`, `_check_day` does not ask which day is meant.
    if entry_date and form.pop("was_today", None) == str(day) and day != entry_date:
        day, form = entry_date, _drop_displayed_readings(form)
    day_url = _get_day_url(context, athlete, day)
    return save_entry_once(
        context, athlete, form, partial(save, context, athlete, day, form), day_url
    )


def _drop_displayed_readings(form: dict[str, str]) -> dict[str, str]:
    """Return `form` without the readings that it displayed, which are those of another day."""
    return {
        name: text
        for name, text in form.items()
        if not name.startswith("was_") and text != form.get(f"was_{name}") and name != "another"
    }


def _save_session(
    context: RequestContext, athlete: Athlete, day: date, form: dict[str, str]
) -> Response:
    """Rate the session that `form` names, or else add one on `day`."""
    save_session = _rate_session if "session" in form else _add_session
    try:
        if response := save_session(context, athlete, day, form):
            return response
    except InvalidEntryError as error:
        return _render_day(context, athlete, day, form, error.field_errors)
    notice = f"Saved: RPE {form.get('intensity', '')}. Thank you."
    return _redirect_to_day(context, athlete, day, form, notice)


def _save_readings(
    context: RequestContext, athlete: Athlete, day: date, form: dict[str, str]
) -> Response:
    names = [name for name in form if name.startswith(READING_PREFIX)]
    displayed_values = dict.fromkeys(names, "") | get_displayed_values(form, names)
    changed_fields = {
        name: form[name].strip() for name in names if form[name].strip() != displayed_values[name]
    }
    filled_fields = {name: text for name, text in changed_fields.items() if text}
    if response := _check_day(context, athlete, day, form, filled_fields):
        return response
    texts, expected_values = (
        {name.removeprefix(READING_PREFIX): values[name] for name in changed_fields}
        for values in (changed_fields, displayed_values)
    )
    try:
        counts = daily_entry.save_readings(context.connection, athlete, day, texts, expected_values)
    except InvalidEntryError as error:
        field_errors = {
            READING_PREFIX + measure: text for measure, text in error.field_errors.items()
        }
        return _render_day(context, athlete, day, changed_fields, field_errors)
    except StaleWriteError as error:
        stored = describe_stored_values(error, "deleted")
        conflict = f"Since you opened this page, {stored}. Save again to store yours."
        return _render_day(context, athlete, day, changed_fields, conflict=conflict)
    notice = " ".join(
        f"{action.capitalize()}: {pluralize(count, 'reading')}." for action, count in counts.items()
    )
    return _redirect_to_day(context, athlete, day, form, notice or "The readings are as they were.")


def _rate_session(
    context: RequestContext, athlete: Athlete, day: date, form: dict[str, str]
) -> Response | None:
    """Rate the session that `form` names. Return a page only if nothing was stored."""
    sessions = daily_entry.read_daily_entries(context.connection, athlete.id, day).sessions
    if form["session"] not in [str(session.id) for session in sessions]:
        conflict = "That session has been deleted, or moved to another day."
        return _render_day(context, athlete, day, conflict=conflict)
    row_id, intensity = int(form["session"]), form.get("intensity", "")
    try:
        daily_entry.save_rating(
            context.connection, row_id, intensity, form.get("was_intensity", "")
        )
    except StaleWriteError as error:
        rating = error.stored_values["intensity"]
        conflict = f"Since you opened this page, that session's RPE is now {rating or 'empty'}."
        retry = _create_rating_retry(context, day, row_id, rating, intensity)
        return _render_day(context, athlete, day, conflict=conflict, retry=retry)
    return None


def _add_session(
    context: RequestContext, athlete: Athlete, day: date, form: dict[str, str]
) -> Response | None:
    """Add the session that `form` describes. Return a page only if nothing was stored."""
    if response := _check_day(context, athlete, day, form, form):
        return response
    if not (duration := form.get("other", "").strip() or form.get("duration", "")):
        raise InvalidEntryError({"duration": "First tap how long it was, then how hard."})
    if not (intensity := form.get("intensity", "")):  # Enter was pressed in a field.
        return _render_day(context, athlete, day, form)
    fields = {name: form.get(name, "") for name in ("type", "part_of_day")}
    fields |= {"day": str(day), "duration": duration, "intensity": intensity}
    another = "another" in form
    try:
        add_entry_idempotently(
            context, form, athlete, "session", fields, another=another, ambiguous_field="intensity"
        )
    except ResubmissionError as error:
        rating = daily_entry.get_rating(error.row)
        conflict = f"You have already added this session, with RPE {rating}."
        retry = _create_rating_retry(context, day, error.row.id, rating, intensity)
        return _render_day(context, athlete, day, form, conflict=conflict, retry=retry)
    return None


def _create_rating_retry(
    context: RequestContext, day: date, row_id: int, stored_rating: str, intensity: str
) -> RetryButton:
    fields = {"session": str(row_id), "was_intensity": stored_rating, "intensity": intensity}
    return RetryButton(
        f"Change it to RPE {intensity}", f"{context.request.url.path}?day={day}", fields
    )


def _check_day(
    context: RequestContext,
    athlete: Athlete,
    day: date,
    form: dict[str, str],
    inputs: dict[str, str],
) -> Response | None:
    """If `form` called `day` today or yesterday and it no longer is, ask which day is meant.

    The returned page is that of the day which now has that name, with `inputs` filled in.
    """
    today = daily_entry.get_athlete_today(context.connection, athlete.id)
    displayed_today = parse_date_argument(form.get("was_today", today))
    if displayed_today == today or (displayed_today - day).days not in (0, 1):
        return None
    intended_day = today - (displayed_today - day)
    old_label, new_label = format_date(day, weekday=True), format_date(intended_day, weekday=True)
    conflict = f"That page was for {old_label}. Your entry is below: save it for {new_label}."
    url, fields = f"{context.request.url.path}?day={day}", form | {"was_today": str(today)}
    retry = RetryButton(f"Save for {old_label} instead", url, fields)
    return _render_day(context, athlete, intended_day, inputs, conflict=conflict, retry=retry)


def _redirect_to_day(
    context: RequestContext, athlete: Athlete, day: date, form: dict[str, str], notice: str
) -> Response:
    if "made_at_ms" in form:
        notice = f"Your entry for {format_date(day, weekday=True)} has reached PSR. {notice}"
    return context.redirect_to(_get_day_url(context, athlete, day), notice)


def _get_day_url(context: RequestContext, athlete: Athlete, day: date) -> str:
    """Return the URL for `day`. Today's has no date, so that a bookmark always opens today."""
    is_today = day == daily_entry.get_athlete_today(context.connection, athlete.id)
    return f"/athletes/{athlete.id}/today" + ("" if is_today else f"?day={day}")


def _render_day(
    context: RequestContext,
    athlete: Athlete,
    day: date,
    form: dict[str, str] | None = None,
    field_errors: dict[str, str] | None = None,
    conflict: str = "",
    retry: RetryButton | None = None,
    is_offline_copy: bool = False,
) -> Response:
    today = daily_entry.get_athlete_today(context.connection, athlete.id)
    day_entries = daily_entry.read_daily_entries(context.connection, athlete.id, day)
    if is_offline_copy:
        day_entries = daily_entry.DailyEntries([], day_entries.questions, {}, {})
    asked = [READING_PREFIX + question.measure for question in day_entries.questions]
    for name in form or {}:
        if name.startswith(READING_PREFIX) and name not in asked:
            day_entries.questions.append(create_question(name.removeprefix(READING_PREFIX)))
    return context.render_page(
        "today.html",
        409 if conflict else 400 if field_errors else 200,
        athlete=athlete,
        date=day,
        today=today,
        yesterday=today - timedelta(1),
        day_entries=day_entries,
        durations=daily_entry.DURATIONS_MIN,
        types=daily_entry.list_recent_values(context.connection, athlete.id, "session")["type"],
        form=form or {},
        field_errors=DASHBOARD.format_field_errors(field_errors or {}),
        conflict=conflict,
        retry=retry,
        is_offline_copy=is_offline_copy,
        rejected_entry_key=getattr(context.request.state, "entry_key", ""),
        list_choices=list_choices,
        get_rating=daily_entry.get_rating,
        idempotency_key=create_idempotency_key(),
    )
