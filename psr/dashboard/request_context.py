"""The user, session and connection of one request, and its response helpers."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.datastructures import FormData
from starlette.responses import HTMLResponse, RedirectResponse, Response

from psr.dashboard import downloads
from psr.dashboard.navigation import ADMIN_ROLES
from psr.dashboard.rendering import render_template, sanitize_redirect_url
from psr.dashboard.sessions import BrowserSession, get_session_key
from psr.errors import NotFoundError, PsrError
from psr.jobs.login_sessions import renew_login
from psr.jobs.users import User, whoami
from psr.reporting.units import UNIT_SYSTEMS, DisplayUnits
from psr.repository import Repository
from psr.store.connection import Connection
from psr.store.queries.athlete_list import find_athlete_by_id, list_visible_athletes
from psr.store.queries.name_lookup import Athlete

MAX_FORM_FIELDS = 20_000  # A year of three sessions a day in the plan editor has 13,000.
UNITS_COOKIE, UNITS_COOKIE_LIFETIME_S = "psr_units", 365 * 86_400


class SessionExpiredError(PsrError):
    """The request has no session, or the store rejects the session's credentials."""

    def __init__(self) -> None:
        super().__init__("The login has ended.")


@dataclass(frozen=True)
class RequestContext:
    request: Request
    session: BrowserSession
    repository: Repository
    user: User

    @property
    def connection(self) -> Connection:
        return self.repository.connection

    @property
    def has_logins(self) -> bool:
        return bool(self.request.app.state.config.logins)

    @property
    def user_key(self) -> str:
        """Identifies the user's queued entries in a browser. Without logins, it is per store."""
        server = self.connection.info
        identity = self.user.name if self.has_logins else f"{server.host}/{server.dbname}"
        return hashlib.sha256(str(identity).encode()).hexdigest()[:16]

    @property
    def is_admin(self) -> bool:
        return self.user.role in ADMIN_ROLES

    @property
    def units(self) -> DisplayUnits:
        """The units that ?units= selects, or else those that this browser selected last."""
        name = self.request.query_params.get("units") or self.request.cookies.get(UNITS_COOKIE)
        return UNIT_SYSTEMS.get(name or "", UNIT_SYSTEMS["km"])

    def build_url(self, **parameters: object) -> str:
        """Return the local URL of this page, with `parameters` replaced in its query."""
        return sanitize_redirect_url(self.request.url.include_query_params(**parameters))

    def can_write(self, kind: str = "session") -> bool:
        """Return whether to offer controls that write `kind`. PostgreSQL enforces the rights."""
        return self.user.may_write and (
            self.user.role != "athlete" or kind in ("session", "reading", "mark")
        )

    def list_athletes(self) -> list[Athlete]:
        """Return the athletes that the user may see, ordered by name."""
        return list_visible_athletes(self.connection)

    def get_athlete(self, athlete_id: int) -> Athlete:
        """Return the athlete `athlete_id`. A hidden athlete gives the error of a missing one."""
        if athlete := find_athlete_by_id(self.connection, athlete_id):
            return athlete
        raise NotFoundError(
            "There is no such athlete in your squad.", parameter="athlete_id", value=athlete_id
        )

    def render_page(self, template: str, status: int = 200, **variables: Any) -> Response:
        """Render `template` with `variables`. With ?table=N, return its N-th table as CSV."""
        page_html = render_template(template, request_context=self, **variables)
        if table_number := self.request.query_params.get("table"):
            return downloads.export_html_table(page_html, table_number)
        response = HTMLResponse(page_html, status)
        if "units" in self.request.query_params:
            response.set_cookie(
                UNITS_COOKIE, self.units.distance, UNITS_COOKIE_LIFETIME_S, httponly=True
            )
        return response

    def redirect_to(self, url: str, notice: str = "") -> Response:
        """Redirect to the local `url`, whose page shows `notice` once."""
        self.session.notice = notice
        return RedirectResponse(sanitize_redirect_url(url), 303)

    def pop_notice(self) -> str:
        notice, self.session.notice = self.session.notice, ""
        return notice


def _create_request_context(request: Request) -> Iterator[RequestContext]:
    """Yield the context of `request`, with a pooled connection of its session's user."""
    state = request.app.state
    if not (session := state.sessions.find_session(request)):
        raise SessionExpiredError
    with ExitStack() as stack:
        try:
            repository = stack.enter_context(
                state.connection_pool.acquire_repository(session.database_url)
            )
        except PsrError:
            if not state.config.logins:
                raise
            # The stored login remains, and resumes if the cause was only an outage.
            state.sessions.delete_session(request)
            raise SessionExpiredError from None
        if state.config.logins and not renew_login(repository.connection, get_session_key(request)):
            state.sessions.delete_session(request)
            raise SessionExpiredError
        yield RequestContext(request, session, repository, whoami(repository.connection))


async def _read_form_data(request: Request) -> FormData:
    return await request.form(max_files=0, max_fields=MAX_FORM_FIELDS)


CurrentContext = Annotated[RequestContext, Depends(_create_request_context)]
PostedForm = Annotated[FormData, Depends(_read_form_data)]  # For forms whose fields are not fixed.
