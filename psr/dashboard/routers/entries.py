"""Add, correct and delete a session, result, test or reading, and list those changes."""

from dataclasses import replace
from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, Query
from starlette.responses import Response

from psr.dashboard.entry_queue import require_same_user
from psr.dashboard.error_messages import DASHBOARD
from psr.dashboard.forms import (
    FormFields,
    add_entry_idempotently,
    create_idempotency_key,
    describe_stored_values,
    get_displayed_values,
    require_permission,
)
from psr.dashboard.request_context import CurrentContext, RequestContext
from psr.errors import NotFoundError, PsrError, StaleWriteError
from psr.jobs import entries, marks
from psr.jobs.entries import Entry, InvalidEntryError
from psr.jobs.entries.daily_entry import get_athlete_today, list_recent_values
from psr.store.queries.name_lookup import Athlete

router = APIRouter(prefix="/athletes/{athlete_id}")
TABS_BY_KIND = {
    "session": "calendar",
    "result": "results",
    "test": "results",
    "reading": "readings",
}
HISTORY_PAGE_SIZE = 100


@router.get("/add/{kind}")
def show_add_form(
    context: CurrentContext, athlete_id: int, kind: str, day: date | None = None
) -> Response:
    athlete = _authorize_write(context, athlete_id, kind)
    texts = {"day": (day or get_athlete_today(context.connection, athlete.id)).isoformat()}
    return _render_form(context, athlete, kind, texts)


@router.post("/add/{kind}")
def add_entry(
    context: CurrentContext, athlete_id: int, kind: str, form: FormFields, another_on: str = ""
) -> Response:
    """Add the row in `form`. `another_on` is the date of the row that it must not merge with."""
    athlete, texts = _authorize_write(context, athlete_id, kind), _select_entry_fields(kind, form)
    require_same_user(context, form.get("user_key"))
    another = kind == "session" and texts.get("day") == another_on
    try:
        row_id = add_entry_idempotently(context, form, athlete, kind, texts, another=another)
    except InvalidEntryError as error:
        return _render_form(context, athlete, kind, texts, field_errors=error.field_errors)
    entry = entries.read_entry_by_id(context.connection, kind, row_id)
    notice = f"The {kind} is added."
    if entry.values.get("recording_id"):
        notice = "A watch had recorded that session. The two are now one."
    if "another" in form:
        day = entry.texts["day"]
        return context.redirect_to(
            f"/athletes/{athlete.id}/add/{kind}?day={day}&another_on={day}", notice
        )
    return context.redirect_to(_get_entry_tab_url(entry), notice)


@router.get("/edit/{kind}/{row_id}")
def show_edit_form(context: CurrentContext, athlete_id: int, kind: str, row_id: int) -> Response:
    athlete = context.get_athlete(athlete_id)
    entry = _read_entry(context, athlete, kind, row_id)
    return _render_form(context, athlete, kind, entry.texts, entry)


@router.post("/edit/{kind}/{row_id}")
def correct_entry(
    context: CurrentContext, athlete_id: int, kind: str, row_id: int, form: FormFields
) -> Response:
    athlete, texts = _authorize_write(context, athlete_id, kind), _select_entry_fields(kind, form)
    require_same_user(context, form.get("user_key"))
    displayed_values = get_displayed_values(form, texts)
    changed_fields = {
        name: text for name, text in texts.items() if text != displayed_values.get(name)
    }
    try:
        entry = _read_entry(context, athlete, kind, row_id)
    except NotFoundError:
        if not displayed_values:
            raise
        conflict = f"This {kind} has been deleted since you opened it. Save adds it as a new one."
        return _render_form(context, athlete, kind, texts, conflict=conflict)
    try:
        is_changed = context.repository.correct(
            kind, row_id, expected=displayed_values, **changed_fields
        )
    except InvalidEntryError as error:
        return _render_form(
            context, athlete, kind, entry.texts | changed_fields, entry, error.field_errors
        )
    except StaleWriteError as error:
        return _render_conflict(
            context, athlete, entry, error, changed_fields, "Save again to store yours."
        )
    notice = f"The {kind} is corrected." if is_changed else "Nothing was changed."
    return context.redirect_to(
        _get_entry_tab_url(_read_entry(context, athlete, kind, row_id)), notice
    )


@router.post("/edit/{kind}/{row_id}/delete")
def delete_entry(
    context: CurrentContext, athlete_id: int, kind: str, row_id: int, form: FormFields
) -> Response:
    athlete = _authorize_write(context, athlete_id, kind)
    require_same_user(context, form.get("user_key"))
    entry = _read_entry(context, athlete, kind, row_id)
    try:
        context.repository.delete(kind, row_id, expected=get_displayed_values(form, entry.texts))
    except StaleWriteError as error:
        return _render_conflict(context, athlete, entry, error, {}, "Delete again to confirm.")
    notice = f"The {kind} is deleted, and no file will bring it back. You can take that back here."
    return context.redirect_to(f"/athletes/{athlete_id}/history", notice)


@router.get("/history")
def show_history(
    context: CurrentContext, athlete_id: int, skip: Annotated[int, Query(ge=0, le=10**9)] = 0
) -> Response:
    return _render_history(context, context.get_athlete(athlete_id), skip)


@router.post("/history/{change_id}/take-back")
def revert_change(context: CurrentContext, athlete_id: int, change_id: int) -> Response:
    athlete = _authorize_write(context, athlete_id, "session")
    try:
        context.repository.take_back(change_id)
    except PsrError as error:
        changes = entries.list_changes(context.connection, athlete.name)
        if any(change.id == change_id and change.taken_back for change in changes):
            return context.redirect_to(
                f"/athletes/{athlete.id}/history", "That change is already taken back."
            )
        return _render_history(context, athlete, error=DASHBOARD.format_message(error))
    return context.redirect_to(f"/athletes/{athlete.id}/history", "That change is taken back.")


def _authorize_write(context: RequestContext, athlete_id: int, kind: str) -> Athlete:
    """Return the athlete `athlete_id` if the user may write entries of `kind`."""
    athlete = context.get_athlete(athlete_id)
    entries.get_entry_table(kind)
    require_permission(context.can_write(kind), f"enter or change {kind}s")
    return athlete


def _read_entry(context: RequestContext, athlete: Athlete, kind: str, row_id: int) -> Entry:
    """Return the entry `row_id` of `kind` if it belongs to `athlete`."""
    entry = entries.read_entry_by_id(context.connection, kind, row_id)
    if entry.athlete_id != athlete.id:
        raise NotFoundError(f"{athlete.name} has no such {kind}.")
    return entry


def _select_entry_fields(kind: str, form: dict[str, str]) -> dict[str, str]:
    return {name: form[name] for name in entries.list_entry_fields(kind) if name in form}


def _get_entry_tab_url(entry: Entry) -> str:
    month = f"?month={entry.texts['day'][:7]}" if entry.kind == "session" else ""
    return f"/athletes/{entry.athlete_id}/{TABS_BY_KIND[entry.kind]}{month}"


def _render_conflict(
    context: RequestContext,
    athlete: Athlete,
    entry: Entry,
    error: StaleWriteError,
    changed_fields: dict[str, str],
    hint: str,
) -> Response:
    """Render the stored values of `error` in a form that keeps the user's `changed_fields`."""
    entry = replace(entry, texts=entry.texts | error.stored_values)
    stored = describe_stored_values(error, "empty")
    conflict = f"This {entry.kind} has been changed since you opened it: {stored}. {hint}"
    return _render_form(
        context, athlete, entry.kind, entry.texts | changed_fields, entry, conflict=conflict
    )


def _render_form(
    context: RequestContext,
    athlete: Athlete,
    kind: str,
    texts: dict[str, str],
    entry: Entry | None = None,
    field_errors: dict[str, str] | None = None,
    conflict: str = "",
) -> Response:
    """Render the form for `entry`, or for a new row of `kind`, with `texts` in its fields."""
    row_details: dict[str, Any] = {"changes": [], "mark": None}
    if entry:
        row_details["changes"] = entries.list_row_changes(context.connection, kind, entry.id)
    if entry and kind == "result":
        row_details["mark"] = marks.find_race_mark(context.connection, entry.id)
    return context.render_page(
        "entry.html",
        409 if conflict else 400 if field_errors else 200,
        athlete=athlete,
        tab=TABS_BY_KIND[kind],
        kind=kind,
        entry=entry,
        texts=texts,
        field_errors=DASHBOARD.format_field_errors(field_errors or {}),
        conflict=conflict,
        suggestions=list_recent_values(context.connection, athlete.id, kind),
        idempotency_key=create_idempotency_key(),
        **row_details,
    )


def _render_history(
    context: RequestContext, athlete: Athlete, skip: int = 0, error: str = ""
) -> Response:
    changes = entries.list_changes(context.connection, athlete.name, HISTORY_PAGE_SIZE + 1, skip)
    return context.render_page(
        "history.html",
        400 if error else 200,
        athlete=athlete,
        changes=changes[:HISTORY_PAGE_SIZE],
        next_offset=len(changes) > HISTORY_PAGE_SIZE and skip + HISTORY_PAGE_SIZE,
        error=error,
    )
