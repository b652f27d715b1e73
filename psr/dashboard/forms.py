"""Shared by the pages that change the store: form data, idempotency and optimistic locking.

Beside each editable field `NAME`, a form has a hidden field `was_NAME` with the displayed value.
"""

import secrets
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends

from psr.dashboard.request_context import CurrentContext, PostedForm, RequestContext
from psr.errors import InvalidParameterError, NotFoundError, PermissionDeniedError, StaleWriteError
from psr.formatting import humanize_identifier
from psr.jobs import entries
from psr.store.queries.name_lookup import Athlete

MAX_SUBMISSIONS = 50


@dataclass(frozen=True)
class Submission:
    """A form submission that added the row `row_id`. `key` identifies the form."""

    key: tuple[str, int, str]
    fields: dict[str, str]
    row_id: int


class ResubmissionError(Exception):
    """A form that added `row` was sent again, and may be meant as its correction."""

    def __init__(self, row: entries.Entry) -> None:
        self.row = row


def _read_form_fields(form: PostedForm) -> dict[str, str]:
    return {name: str(value).replace("\0", "") for name, value in form.items()}


FormFields = Annotated[dict[str, str], Depends(_read_form_fields)]


def create_idempotency_key() -> str:
    """Return a random key that identifies one submission of a form that adds a row."""
    return secrets.token_urlsafe(9)


def get_displayed_values(form: dict[str, str], names: Iterable[str]) -> dict[str, str]:
    """Return the value that `form` displayed for each of `names` that it has one for."""
    return {name: form[f"was_{name}"] for name in names if f"was_{name}" in form}


def add_entry_idempotently(
    context: RequestContext,
    form: dict[str, str],
    athlete: Athlete,
    kind: str,
    fields: dict[str, str],
    *,
    another: bool = False,
    ambiguous_field: str | None = None,
) -> int:
    """Add a row and return its id, unless `form` has already added one with the same `fields`.

    With `another`, the row is not merged with any that its day already has.
    Raises `ResubmissionError` if `form` has added a row that differs only in `ambiguous_field`.
    """
    key = form.get("ticket") or create_idempotency_key(), athlete.id, kind
    submissions: list[Submission] = context.session.state.setdefault("submissions", [])
    with context.session.state.setdefault(f"add_lock_{athlete.id}", threading.Lock()):
        for submission in submissions:
            changed_fields = {name for name, _ in fields.items() ^ submission.fields.items()}
            if submission.key == key and changed_fields <= {ambiguous_field}:
                with suppress(NotFoundError):  # A row that was deleted since is added again.
                    row = entries.read_entry_by_id(context.connection, kind, submission.row_id)
                    if changed_fields:
                        raise ResubmissionError(row)
                    return row.id
        row_id = context.repository.add(kind, athlete.name, another=another, **fields)
        submissions.append(Submission(key, fields, row_id))
        del submissions[:-MAX_SUBMISSIONS]
        return row_id


def get_writable_athlete(context: RequestContext, athlete_id: int, action: str) -> Athlete:
    """Return the athlete `athlete_id` if the user may write. `action` is for the error message."""
    athlete = context.get_athlete(athlete_id)
    require_permission(context.can_write(), action)
    return athlete


def require_permission(is_allowed: bool, action: str) -> None:
    """Raise `PermissionDeniedError`, which names `action`, unless `is_allowed`."""
    if not is_allowed:
        hint = "Ask a coach or your administrator."
        raise PermissionDeniedError(f"Your login may not {action}.", hint=hint)


def _require_admin(context: CurrentContext) -> RequestContext:
    if not context.is_admin:
        raise PermissionDeniedError("Only an administrator may do this.")
    return context


AdminContext = Annotated[RequestContext, Depends(_require_admin)]


def read_new_password(form: dict[str, str]) -> str:
    """Return the password that was entered twice in the fields of password_fields.html."""
    if form.get("password") != form.get("repeated_password"):
        raise InvalidParameterError("The two passwords differ.", parameter="repeated_password")
    return form.get("password", "")


def describe_stored_values(error: StaleWriteError, empty_label: str) -> str:
    """Return the current values of `error` as text, with `empty_label` for an empty one."""
    return "; ".join(
        f"{humanize_identifier(name)} is now {text or empty_label}"
        for name, text in error.stored_values.items()
    )
