"""Sign in and out. PostgreSQL checks the password, and enforces the user's rights."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from psr.dashboard.error_messages import DASHBOARD
from psr.dashboard.logins import authenticate_user, end_login, start_login
from psr.dashboard.rendering import render_template, sanitize_redirect_url
from psr.dashboard.request_context import PostedForm
from psr.dashboard.resumption import RESUME_PATH, show_pending_submission
from psr.dashboard.routers.onboarding import is_setup_pending
from psr.dashboard.sessions import RateLimitError
from psr.errors import PsrError

router = APIRouter()
TextField = Annotated[str, Form(max_length=2000)]


@router.get("/login")
def show_login_form(request: Request, next: str = "/") -> Response:
    return _render_login_form(request, next)


@router.post("/login")
def log_in(
    request: Request,
    name: TextField = "",
    password: TextField = "",
    next: TextField = "/",
    pending: Annotated[str, Form()] = "",
) -> Response:
    """Start a session. `pending` is the URL-encoded form that was posted to `next` without one."""
    if not request.app.state.config.logins:
        return _render_login_form(request, next)
    try:
        database_url = authenticate_user(request, name.strip(), password)
    except PsrError as error:
        status = 429 if isinstance(error, RateLimitError) else 401
        return _render_login_form(
            request, next, name, DASHBOARD.format_message(error), status, pending
        )
    response: Response = RedirectResponse(sanitize_redirect_url(next), 303)
    if pending:
        response = show_pending_submission(next, pending, is_signed_in=True)
    start_login(request, response, name.strip(), password, database_url)
    return response


@router.post(RESUME_PATH)
def resume_submission(request: Request, form: PostedForm, next: str = "/") -> Response:
    """Ask for a sign-in, and keep `form` in the page so that it can be posted to `next` again."""
    pending = urlencode(form.multi_items()) or "resumed=true"  # Some forms have no fields.
    if request.app.state.config.logins:
        return _render_login_form(request, next, status=401, pending=pending)
    return show_pending_submission(next, pending, is_signed_in=False)


@router.post("/logout")
def log_out(request: Request) -> Response:
    end_login(request)
    return RedirectResponse("/login", 303)


def _render_login_form(
    request: Request,
    next: str,
    name: str = "",
    error: str = "",
    status: int = 200,
    pending: str = "",
) -> Response:
    if not request.app.state.config.logins:
        return RedirectResponse("/", 303)
    page = render_template(
        "login.html",
        request_context=None,
        next=next,
        name=name,
        error=error,
        pending=pending,
        is_setup_pending=request.method == "GET" and is_setup_pending(request),
    )
    return HTMLResponse(page, status)
