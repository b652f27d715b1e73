"""The server's side of static/entry-queue.js, which resends an entry until it is saved.

An entry has the fields `entry_key`, `user_key` and, unless it is sent at once, `made_at_ms`.
"""

from collections.abc import Callable
from datetime import UTC, date, datetime

from starlette.responses import JSONResponse, Response

from psr.dashboard.request_context import RequestContext
from psr.errors import InvalidParameterError, PermissionDeniedError
from psr.jobs.entries.daily_entry import get_athlete_date
from psr.store.queries.name_lookup import Athlete
from psr.store.writes.entry_receipts import has_receipt, insert_receipt
from psr.store.writes.locks import save_transaction


def require_same_user(context: RequestContext, user_key: str | None) -> None:
    """Reject a request from a page of another user than the one who is signed in now."""
    if user_key not in (None, context.user_key):
        hint = "Sign in with that login to save it."
        raise PermissionDeniedError("This entry was made under another login.", hint=hint)


def get_entry_date(context: RequestContext, athlete: Athlete, form: dict[str, str]) -> date | None:
    """Return the date of `athlete` on which `form` was filled in, or None unless it was queued."""
    if not (text := form.get("made_at_ms")):
        return None
    try:
        made_at = min(datetime.fromtimestamp(int(text) / 1000, UTC), datetime.now(UTC))
        return get_athlete_date(context.connection, athlete.id, made_at)
    except ValueError, OverflowError, OSError:
        cause = f'made_at_ms is "{text[:40]}", which is not a time.'
        raise InvalidParameterError(cause, parameter="made_at_ms", value=text) from None


def save_entry_once(
    context: RequestContext,
    athlete: Athlete,
    form: dict[str, str],
    save: Callable[[], Response],
    day_url: str,
) -> Response:
    """Call `save`, which redirects if it stored `form`, unless the entry has a receipt.

    The receipt commits with the entry, so it also holds after a restart or a new login.
    """
    require_same_user(context, form.get("user_key"))
    if not (entry_key := form.get("entry_key")):
        return save()
    with save_transaction(context.connection, athlete.id):
        if has_receipt(context.connection, athlete.id, entry_key):
            response = context.redirect_to(day_url, "Your entry is saved.")
        elif "location" in (response := save()).headers:
            insert_receipt(context.connection, athlete.id, entry_key)
        else:
            return response
    if context.request.headers.get("accept") == "application/json":
        return JSONResponse({"saved": entry_key, "url": response.headers["location"]})
    return response
