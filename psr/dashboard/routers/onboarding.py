"""The public pages that set a first password: the first administrator's, and an invited user's."""

from typing import Any

from fastapi import APIRouter, Request
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, RedirectResponse, Response

from psr.dashboard.error_messages import DASHBOARD
from psr.dashboard.forms import FormFields, read_new_password
from psr.dashboard.logins import acquire_server_repository, start_login
from psr.dashboard.rendering import render_error_page, render_template
from psr.errors import NotFoundError, PermissionDeniedError, PsrError

router = APIRouter()


@router.get("/setup")
def show_setup_form(request: Request) -> Response:
    if not is_setup_pending(request):
        return RedirectResponse("/login", 303)
    return _render_form("setup.html", form={})


@router.post("/setup")
def create_first_admin(request: Request, form: FormFields) -> Response:
    """Create the first administrator, for a visitor who has the code that the server printed."""
    if not is_setup_pending(request):
        return RedirectResponse("/login", 303)
    name = form.get("name", "").strip().lower()
    try:
        if not request.app.state.config.is_valid_setup_code(form.get("code", "").strip().lower()):
            raise PermissionDeniedError("The setup code is wrong. It is new at each start of PSR.")
        with acquire_server_repository(request) as repository:
            repository.add_first_admin(name, password := read_new_password(form))
    except PsrError as error:
        return _render_form("setup.html", error, form=form)
    request.app.state.is_setup_complete = True
    start_login(request, response := RedirectResponse("/settings/users", 303), name, password)
    return response


@router.get("/invitation")
def show_invitation(request: Request, code: str = "") -> Response:
    """Show the form. This leaves `code` valid, since mail scanners and chat previews open links."""
    return _render_invitation(request, code)


@router.post("/invitation")
def accept_invitation(request: Request, form: FormFields) -> Response:
    _require_logins(request)
    code = form.get("code", "")
    try:
        with acquire_server_repository(request) as repository:
            name = repository.accept_invitation(code, password := read_new_password(form))
    except PsrError as error:
        return _render_invitation(request, code, error)
    start_login(request, response := RedirectResponse("/", 303), name, password)
    return response


def is_setup_pending(request: Request) -> bool:
    """Return whether the server printed a setup code, and the store lacks an administrator."""
    state = request.app.state
    if state.config.setup_code and not state.is_setup_complete:
        with acquire_server_repository(request) as repository:
            if repository.needs_first_admin():
                return True
        state.is_setup_complete = True
    return False


def _require_logins(request: Request) -> None:
    if not request.app.state.config.logins:
        raise HTTPException(409, "An invitation works only while PSR is served with logins.")


def _render_invitation(request: Request, code: str, error: PsrError | None = None) -> Response:
    _require_logins(request)
    try:
        with acquire_server_repository(request) as repository:
            name = repository.find_invited_user(code)
    except NotFoundError as lookup_error:
        text = DASHBOARD.format_message(lookup_error)
        return render_error_page(410, "This link no longer works", text, "/login", "Sign in")
    return _render_form("invitation.html", error, name=name, code=code)


def _render_form(template: str, error: PsrError | None = None, **variables: Any) -> Response:
    text = DASHBOARD.format_message(error) if error else ""
    page = render_template(template, request_context=None, error=text, **variables)
    return HTMLResponse(page, 400 if error else 200)
