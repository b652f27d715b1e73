"""Enter and remove the races that plans lead to."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form
from starlette.responses import Response

from psr.dashboard.plan_form import require_plan_permission
from psr.dashboard.request_context import CurrentContext
from psr.errors import InvalidParameterError
from psr.store.queries import plans

router = APIRouter()


@router.post("/races")
def add_race(
    context: CurrentContext,
    day: Annotated[date, Form()],
    name: Annotated[str, Form(max_length=200)] = "",
    athlete_id: Annotated[list[int] | None, Form()] = None,
    back: Annotated[str, Form()] = "/squad",
) -> Response:
    require_plan_permission(context)
    if not athlete_id:
        raise InvalidParameterError(
            "Go back, and tick who takes part in the race.", parameter="athlete_id"
        )
    with context.connection.transaction():
        for athlete in map(context.get_athlete, athlete_id):
            plans.enter_race(context.connection, athlete, day, name.strip() or "Race")
    return context.redirect_to(back, "The race is entered.")


@router.post("/athletes/{athlete_id}/races/{race_id}/delete")
def remove_race(context: CurrentContext, athlete_id: int, race_id: int) -> Response:
    require_plan_permission(context)
    plans.withdraw_race(context.connection, context.get_athlete(athlete_id), race_id)
    return context.redirect_to(
        f"/athletes/{athlete_id}/plan", "The race is removed. Planned sessions stay."
    )


@router.post("/athletes/{athlete_id}/race-days/{day}/delete")
def remove_race_day(context: CurrentContext, athlete_id: int, day: date) -> Response:
    """Remove a race that exists only as a planned session of type race."""
    require_plan_permission(context)
    plans.clear_race_type(context.connection, context.get_athlete(athlete_id), day)
    return context.redirect_to(
        f"/athletes/{athlete_id}/plan", "The race is removed. Planned sessions stay."
    )
