"""The digest's message, and the text and JSON of its deliveries."""

from typing import Any

from psr.formatting import format_date
from psr.jobs.digest import DigestResult
from psr.jobs.squad_overview import SquadOverview
from psr.reporting.squad_overview import format_report
from psr.result import render_result_text, serialize_result
from psr.store.writes.digest_recipients import Recipient

STATUS_TEXTS = {
    "sent": "sent.",
    "already_sent": "already sent for this day.",
    "no_flags": "nobody is flagged, so nothing was sent.",
}


def format_digest(overview: SquadOverview) -> tuple[str, str]:
    """Return subject and body. A locked phone shows the subject, so it has only the date."""
    return f"PSR digest for {format_date(overview.day, weekday=True)}", format_report(overview)


def serialize_recipient(recipient: Recipient) -> dict[str, Any]:
    return {
        "recipient": recipient.id,
        "user": recipient.member,
        "service": recipient.service,
        "last_sent": str(max(recipient.sent_days)) if recipient.sent_days else None,
        "error": recipient.error,
    }


@serialize_result.register
def _serialize_digest(result: DigestResult) -> dict[str, Any]:
    return {
        "recipients": [
            {
                "recipient": delivery.recipient.id,
                "user": delivery.recipient.member,
                "status": delivery.status,
                "error": delivery.error,
            }
            for delivery in result.deliveries
        ]
    }


@render_result_text.register
def _render_digest(result: DigestResult) -> str:
    lines = (
        f"{delivery.recipient.id}. {delivery.recipient.member or 'Operator'}: "
        f"{delivery.error or STATUS_TEXTS[delivery.status]}"
        for delivery in result.deliveries
    )
    return "\n".join(lines) or "There is no recipient. Add one with: psr digest add USER"
