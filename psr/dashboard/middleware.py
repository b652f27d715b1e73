"""Check each request before its body is read, and add security headers to each response."""

import re
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from psr.dashboard.config import DashboardConfig
from psr.dashboard.logins import resume_login
from psr.dashboard.rendering import render_error_page, sanitize_redirect_url
from psr.dashboard.resumption import RESUME_PATH, redirect_submission
from psr.dashboard.sessions import SessionStore, get_session_key
from psr.errors import PsrError
from psr.messages import COMMAND_LINE, Parameter, render_message

MAX_UPLOAD_BYTES, MAX_FORM_BYTES = 500_000_000, 1_000_000
UPLOAD_PATH = "/load"
INVITATION_PATH = "/invitation"
SIGN_IN_PATHS = ("/login", "/setup", INVITATION_PATH)
PUBLIC_PREFIXES = ("/static/", "/feeds/")  # The handler of a feed checks the token in its path.
HOST_PATTERN = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+))(?::\d{1,5})?")
SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class SecurityMiddleware:
    """Rejects requests by host name, origin, size and session, in that order."""

    def __init__(self, app: ASGIApp, config: DashboardConfig, sessions: SessionStore) -> None:
        self.app, self.config, self.sessions = app, config, sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
                self.sessions.renew_cookie(Request(scope), headers)
            await send(message)

        rejection = await self._check_request(Request(scope)) if scope["type"] == "http" else None
        await (rejection or self.app)(scope, receive, send_with_headers)

    async def _check_request(self, request: Request) -> Response | None:
        """Return the response that replaces the handler's for `request`, or None to proceed."""
        host = HOST_PATTERN.fullmatch(request.headers.get("host", "").lower())
        if not host or not self.config.is_allowed_host(host[1] or host[2]):
            text = t"This host name is not allowed. Add it with {Parameter('allow_host')}."
            return PlainTextResponse(render_message(text, COMMAND_LINE), 400)
        return (
            self._check_origin(request, host[0])
            or self._check_content_length(request)
            or await self._check_session(request)
        )

    def _check_origin(self, request: Request, host: str) -> Response | None:
        """Reject `request` if it comes from a site other than `host`."""
        origin = request.headers.get("origin", f"://{host}").lower().partition("://")[2]
        site = request.headers.get("sec-fetch-site", "none")
        if origin == host and site in ("none", "same-origin"):
            return None
        # An invitation is opened from a message. Showing its form changes nothing.
        if request.method == "GET" and request.url.path == INVITATION_PATH:
            return None
        # A user who followed an external link can continue with a same-origin click.
        next_url = sanitize_redirect_url(request.url) if request.method == "GET" else "/"
        title = "This request came from another site"
        return render_error_page(
            403, title, "PSR did nothing with it.", next_url, "Continue to PSR"
        )

    def _check_content_length(self, request: Request) -> Response | None:
        """Reject `request` if its body has no stated length, or exceeds the limit of its path."""
        if "transfer-encoding" in request.headers:
            return render_error_page(
                411, "The request does not state its size", "Send it from a browser."
            )
        max_bytes = MAX_UPLOAD_BYTES if request.url.path.startswith(UPLOAD_PATH) else MAX_FORM_BYTES
        if int(request.headers.get("content-length", 0)) <= max_bytes:
            return None
        text = (
            f"The limit is {max_bytes // 10**6} MB at a time. Nothing was stored. Send it in parts."
        )
        return render_error_page(413, "That is too much at once", text)

    async def _check_session(self, request: Request) -> Response | None:
        """Exchange a token in `request` for a session, or reject it if it lacks a session."""
        path = request.url.path
        if request.method == "GET" and self.config.is_valid_token(
            request.query_params.get("token", "")
        ):
            # Redirect without the token, so that no bookmark or printout contains it.
            response = RedirectResponse(
                sanitize_redirect_url(request.url.remove_query_params("token")), 303
            )
            if not self.sessions.find_session(request):
                self.sessions.create_session(request, response, self.config.db)
            return response
        is_public = path in ("/health", RESUME_PATH) or path.startswith(PUBLIC_PREFIXES)
        if is_public or (self.config.logins and path in SIGN_IN_PATHS):
            return None
        if (
            self.config.logins
            and get_session_key(request)
            and not self.sessions.find_session(request)
        ):
            try:
                await run_in_threadpool(resume_login, request)
            except PsrError:
                return render_error_page(503, "The store did not answer", "Try again in a moment.")
        if self.sessions.find_session(request):
            return None
        if resumption := redirect_submission(request):
            return resumption
        if self.config.logins:
            next_url = sanitize_redirect_url(request.url) if request.method == "GET" else "/"
            return RedirectResponse(f"/login?{urlencode({'next': next_url})}", 303)
        text = "The link is new each time that PSR starts. It is in the window where PSR runs."
        return render_error_page(401, "Open the link that PSR printed", text, next_url=None)
