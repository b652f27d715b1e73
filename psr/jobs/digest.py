"""Send each coach the flags of their own squad, at most once for each day."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Literal

lazy from apprise import Apprise, NotifyFormat

from psr.errors import InvalidParameterError, NotFoundError, PermissionDeniedError, PsrError
from psr.messages import Command
from psr.result import PrintableResult
from psr.store.connection import Connection, translate_database_errors
from psr.store.impersonation import impersonate_user, require_owner
from psr.store.secrets import read_secret, write_secret
from psr.store.writes import digest_recipients
from psr.store.writes.digest_recipients import Recipient
from psr.store.writes.locks import try_named_lock
from psr.store.writes.members import read_current_user
lazy from psr.jobs.squad_overview import SquadOverview, build_squad_overview

RECIPIENT_ROLES = ("owner", "admin", "coach")
DEFAULT_SEND_TIME = "09:00"
MAX_REMEMBERED_DAYS = 400

type DeliveryStatus = Literal["sent", "already_sent", "no_flags", "failed"]
type MessageFormatter = Callable[[SquadOverview], tuple[str, str]]  # Returns subject and body.

# Apprise's log messages can contain an endpoint's URL, or the server's reply to its credentials.
# A filter outlasts `dictConfig`, which uvicorn calls, and which resets a logger's `disabled`.
logging.getLogger("apprise").addFilter(lambda record: False)


@dataclass(frozen=True)
class Delivery:
    recipient: Recipient
    status: DeliveryStatus
    error: str | None = None


@dataclass(frozen=True, repr=False)
class DigestResult(PrintableResult):
    deliveries: list[Delivery]


def add_recipient(connection: Connection, url: str, user: str | None) -> int:
    """Store the Apprise `url` for the squad of `user`, or for all athletes if that is None."""
    require_owner(connection, "set a notification endpoint")
    user = user and user.lower()
    with impersonate_user(connection, user):
        _require_recipient_role(connection)
    if not (endpoint := Apprise.instantiate(url.strip())):
        raise InvalidParameterError(
            "The endpoint is not a valid Apprise URL.",
            parameter="url",
            hint="For e-mail, write mailtos://USER:PASSWORD@HOST?from=ADDRESS&to=ADDRESS.",
        )
    with connection.transaction():
        secret_id = write_secret(connection, {"member": user, "url": url.strip()})
        return digest_recipients.insert_recipient(
            connection, user, str(endpoint.service_name), secret_id
        )


def list_recipients(connection: Connection) -> list[Recipient]:
    require_owner(connection, "list notification endpoints")
    return digest_recipients.read_recipients(connection)


def remove_recipient(connection: Connection, recipient_id: int) -> None:
    require_owner(connection, "remove a notification endpoint")
    if not digest_recipients.delete_recipient(connection, recipient_id):
        raise NotFoundError(
            f"There is no recipient {recipient_id}.",
            parameter="recipient",
            value=recipient_id,
            hint=t"List them with: {Command('digest list')}",
        )


def is_digest_pending(connection: Connection, now: datetime) -> bool:
    """Return whether the local time `now` is past PSR_DIGEST_TIME, with a digest still unsent."""
    text = os.environ.get("PSR_DIGEST_TIME") or DEFAULT_SEND_TIME
    try:
        send_time = time.strptime(text, "%H:%M")
    except ValueError:
        cause = f'PSR_DIGEST_TIME is "{text}".'
        raise InvalidParameterError(cause, value=text, hint="Write it like 07:30.") from None
    return now.time() >= send_time and any(
        now.date() not in recipient.sent_days
        for recipient in digest_recipients.read_recipients(connection)
    )


def send_digests(
    connection: Connection, day: date | None, format_message: MessageFormatter
) -> DigestResult:
    """Send the digest of `day`, by default today. A failure affects only its own recipient."""
    require_owner(connection, "send the digest")
    with try_named_lock(connection, "digest") as is_acquired:
        if not is_acquired:
            raise PsrError("Another process is sending the digest.")
        deliveries = []
        for recipient in digest_recipients.read_recipients(connection):
            try:
                with translate_database_errors():
                    status = _send_digest(connection, recipient, day, format_message)
                deliveries.append(Delivery(recipient, status))
            except PsrError as error:
                digest_recipients.record_attempt(
                    connection, recipient.id, recipient.sent_days, str(error)
                )
                deliveries.append(Delivery(recipient, "failed", str(error)))
    return DigestResult(deliveries)


def _send_digest(
    connection: Connection, recipient: Recipient, day: date | None, format_message: MessageFormatter
) -> DeliveryStatus:
    with impersonate_user(connection, recipient.member):
        _require_recipient_role(connection)
        overview = build_squad_overview(connection, day)
    if overview.day in recipient.sent_days:
        return "already_sent"
    if overview.flagged_athletes.empty:
        return "no_flags"
    secret = read_secret(connection, recipient.secret_id) or {}
    if "url" not in secret or secret["member"] != recipient.member:
        cause = "The endpoint was added on another machine, or the server's key file was replaced."
        raise PsrError(cause, hint="Add it again.")
    subject, body = format_message(overview)
    notifier = Apprise(Apprise.instantiate(secret["url"]))
    if not notifier.notify(body, subject, body_format=NotifyFormat.TEXT):
        raise PsrError(f"The {recipient.service} endpoint is unreachable, or refused the message.")
    sent_days = [*recipient.sent_days, overview.day][-MAX_REMEMBERED_DAYS:]
    digest_recipients.record_attempt(connection, recipient.id, sent_days, None)
    return "sent"


def _require_recipient_role(connection: Connection) -> None:
    if (user := read_current_user(connection)).role not in RECIPIENT_ROLES:
        raise PermissionDeniedError(f'"{user.name}" is neither a coach nor an administrator.')
