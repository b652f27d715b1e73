"""The bounds of the training zones."""

from typing import Annotated

from fastapi import APIRouter, Form
from starlette.responses import Response

from psr.dashboard.error_messages import DASHBOARD
from psr.dashboard.forms import AdminContext
from psr.dashboard.request_context import CurrentContext, RequestContext
from psr.errors import InvalidParameterError

router = APIRouter(prefix="/settings/zones")


@router.get("")
def show_zones(context: CurrentContext) -> Response:
    return _render_zones(context, {})


@router.post("")
def set_zones(
    context: AdminContext,
    measure: Annotated[str, Form()],
    percent: Annotated[list[float], Form()],
) -> Response:
    try:
        context.repository.set_zones(measure, percent)
    except InvalidParameterError as error:
        return _render_zones(context, {measure: percent}, DASHBOARD.format_message(error))
    return context.redirect_to("/settings/zones", "Saved the zones.")


def _render_zones(
    context: RequestContext, entered: dict[str, list[float]], error: str = ""
) -> Response:
    zones = context.repository.list_zones() | entered
    return context.render_page(
        "settings_zones.html", 400 if error else 200, zones=zones, error=error
    )
