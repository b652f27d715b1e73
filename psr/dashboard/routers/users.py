"""An administrator's pages for users, their roles and squads, and their invitations."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter
from starlette.datastructures import FormData
from starlette.responses import Response
lazy import segno

from psr.dashboard.config import is_loopback
from psr.dashboard.error_messages import Control, DashboardInterface
from psr.dashboard.forms import AdminContext
from psr.dashboard.request_context import PostedForm, RequestContext
from psr.errors import ConflictError, InvalidParameterError, PsrError
from psr.jobs.users import Grants

router = APIRouter(prefix="/settings/users")
GRANT_NAMES = {
    "all_athletes": "all_athletes",
    "positions": "positions",
    "comments": "comments",
    "sql": "direct_sql",
}  # From the keyword of `Repository.set_user` to the field of `Grants`.
INTERFACE = DashboardInterface({"athlete": Control("Athletes")})


@router.get("")
def list_users(context: AdminContext) -> Response:
    return _render_user_list(context, Grants("athlete", set()))


@router.post("")
def add_user(context: AdminContext, form: PostedForm) -> Response:
    """Add a user without a password, and show their invitation."""
    name, grants = str(form.get("name", "")).strip().lower(), _parse_grants(form)
    try:
        if grants.role == "analyst" and not (grants.all_athletes or grants.athlete_ids):
            raise InvalidParameterError("Select an analyst's athletes, or “All athletes”.")
        with context.connection.transaction():
            context.repository.add_user(
                name,
                grants.role,
                athlete=_get_athlete_names(context, grants.athlete_ids),
                **{keyword: getattr(grants, field) for keyword, field in GRANT_NAMES.items()},
            )
            context.repository.disable_user(name)
            return invite_user(context, name)
    except PsrError as error:
        return _render_user_list(context, grants, name, error)


@router.get("/{user_name}")
def show_user(context: AdminContext, user_name: str) -> Response:
    return _render_user(context, user_name)


@router.post("/{user_name}")
def change_user(context: AdminContext, user_name: str, form: PostedForm) -> Response:
    """Store only what differs from the displayed values, so that concurrent changes survive."""
    grants, displayed = _parse_grants(form), _parse_grants(form, "was_")
    is_new_role = grants.role != displayed.role
    changes: dict[str, Any] = {
        keyword: getattr(grants, field)
        for keyword, field in GRANT_NAMES.items()
        if is_new_role or getattr(grants, field) != getattr(displayed, field)
    }
    stored = context.repository.show_user(user_name)
    # The squad of a user who sees all athletes has no effect, and the form does not show it.
    previous_ids = (stored if stored.all_athletes else displayed).athlete_ids
    added_ids = grants.athlete_ids - (set() if stored.all_athletes else previous_ids)
    removed_ids = (previous_ids & stored.athlete_ids) - grants.athlete_ids
    if grants.all_athletes or grants.role == "admin":
        removed_ids = set()
    try:
        if is_new_role:
            _reject_own_login(context, user_name, "change your own role")
        context.repository.set_user(
            user_name,
            role=grants.role if is_new_role else None,
            athlete=_get_athlete_names(context, added_ids),
            remove_athlete=_get_athlete_names(context, removed_ids),
            **changes,
        )
    except PsrError as error:
        return _render_user(context, user_name, grants, error)
    return context.redirect_to("/settings/users", f"Saved {user_name}.")


@router.post("/{user_name}/invite")
def invite_user(context: AdminContext, user_name: str) -> Response:
    # Setting one's own password must take the current one.
    _reject_own_login(context, user_name, "invite yourself")
    context.session.state["invitation"] = context.repository.invite_user(user_name)
    return context.redirect_to(f"/settings/users/{user_name}")


@router.post("/{user_name}/disable")
def disable_user(context: AdminContext, user_name: str) -> Response:
    _reject_own_login(context, user_name, "block yourself")
    context.repository.disable_user(user_name)
    notice = f"{user_name} is signed out, and needs a new link to sign in."
    return context.redirect_to("/settings/users", notice)


@router.post("/{user_name}/remove")
def remove_user(context: AdminContext, user_name: str) -> Response:
    context.repository.remove_user(user_name)
    return context.redirect_to("/settings/users", f"Removed {user_name}.")


def _reject_own_login(context: RequestContext, user_name: str, action: str) -> None:
    if user_name == context.user.name:
        raise ConflictError(f"You cannot {action}.", hint="Ask another administrator.")


def _parse_grants(form: FormData, prefix: str = "") -> Grants:
    """Return the grants in the fields of `form` with `prefix`, except what its role hides."""
    role = str(form.get(f"{prefix}role", ""))
    raw_ids = map(str, form.getlist(f"{prefix}athlete_id"))
    grants = Grants(role, {int(raw_id) for raw_id in raw_ids if raw_id.isdecimal()})
    if role == "admin":
        return replace(grants, athlete_ids=set())
    field_names = ["direct_sql"] if role == "athlete" else GRANT_NAMES.values()
    flags: dict[str, Any] = {name: f"{prefix}{name}" in form for name in field_names}
    return replace(grants, **flags)


def _get_athlete_names(context: RequestContext, athlete_ids: set[int]) -> list[str]:
    return [context.get_athlete(athlete_id).name for athlete_id in athlete_ids]


def _render_user_list(
    context: RequestContext, grants: Grants, name: str = "", error: PsrError | None = None
) -> Response:
    return context.render_page(
        "settings_users.html",
        400 if error else 200,
        users=context.repository.users(),
        expiries=context.repository.list_invitations(),
        grants=grants,
        name=name,
        error=INTERFACE.format_message(error) if error else "",
    )


def _render_user(
    context: RequestContext, name: str, entered: Grants | None = None, error: PsrError | None = None
) -> Response:
    stored = context.repository.show_user(name)
    if stored.role in ("admin", "athlete"):  # Another role must not inherit the implied grants.
        athlete_ids = stored.athlete_ids if stored.role == "athlete" else set()
        stored = Grants(stored.role, athlete_ids, direct_sql=stored.direct_sql)
    invitation, link, qr_code = context.session.state.pop("invitation", None), "", ""
    if invitation and invitation.user == name:
        link = str(context.request.base_url).rstrip("/") + invitation.path
        qr_code = segno.make_qr(link, error="m").svg_data_uri(scale=5, light="white")
    return context.render_page(
        "settings_user.html",
        400 if error else 200,
        name=name,
        stored=stored,
        grants=entered or stored,
        expiry=context.repository.list_invitations().get(name),
        link=link,
        qr_code=qr_code,
        is_local_link=is_loopback(context.request.url.hostname or ""),
        error=INTERFACE.format_message(error) if error else "",
    )
