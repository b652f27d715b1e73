"""The user's own password and display units."""

from fastapi import APIRouter
from starlette.responses import Response

from psr.dashboard.error_messages import DASHBOARD
from psr.dashboard.forms import FormFields, read_new_password, require_permission
from psr.dashboard.logins import authenticate_user, start_login
from psr.dashboard.request_context import CurrentContext
from psr.errors import PermissionDeniedError, PsrError

router = APIRouter(prefix="/settings/account")


@router.get("")
def show_account(context: CurrentContext, changed: bool = False) -> Response:
    return context.render_page("settings_account.html", is_changed=changed, error="")


@router.post("")
def change_password(context: CurrentContext, form: FormFields) -> Response:
    """Set the user's password, which ends their logins, and start a new one in this browser."""
    require_permission(context.has_logins and context.user.role != "owner", "change its password")
    name = context.user.name
    try:
        password = read_new_password(form)
        try:
            authenticate_user(context.request, name, form.get("current_password", ""))
        except PermissionDeniedError:
            raise PermissionDeniedError("The current password is wrong.") from None
        context.repository.set_password(name, password)
    except PsrError as error:
        text = DASHBOARD.format_message(error)
        return context.render_page("settings_account.html", 400, is_changed=False, error=text)
    response = context.redirect_to("/settings/account?changed=true")
    start_login(context.request, response, name, password)
    return response
