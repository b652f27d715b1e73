"""The public address of a calendar feed. The token in its path replaces a session."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from psr.dashboard.logins import acquire_server_repository
from psr.jobs.plan.feeds import read_feed
from psr.reporting.plan.file_export import encode_calendar

router = APIRouter()


@router.api_route("/feeds/{token}.ics", methods=["GET", "HEAD"])
def send_feed(request: Request, token: str) -> Response:
    with acquire_server_repository(request) as repository:
        feed = read_feed(repository.connection, token)
    content = encode_calendar(feed.athlete.name, feed.sessions, feed.race_names)
    return Response(content, media_type="text/calendar")
