"""Apply an athlete's plan to a group, and create and revoke its calendar feeds."""

from typing import Any

from fastapi import APIRouter
from starlette.responses import Response
lazy import segno

from psr.dashboard.config import is_loopback
from psr.dashboard.error_messages import Control, DashboardInterface
from psr.dashboard.forms import get_writable_athlete
from psr.dashboard.plan_form import require_plan_permission
from psr.dashboard.request_context import CurrentContext, PostedForm, RequestContext
from psr.errors import InvalidParameterError, NotFoundError, PsrError
from psr.formatting import pluralize
from psr.jobs.entries.daily_entry import get_athlete_today
from psr.store.queries.name_lookup import Athlete

router = APIRouter(prefix="/athletes/{athlete_id}/plan")
INTERFACE = DashboardInterface({"since": Control("From"), "until": Control("To")})
FEED_ACTION = "manage calendar feeds"


@router.get("/assign")
def show_assignment_form(context: CurrentContext, athlete_id: int) -> Response:
    require_plan_permission(context)
    athlete = context.get_athlete(athlete_id)
    since = get_athlete_today(context.connection, athlete.id)
    return _render_assignment(context, athlete, [], {"since": since})


@router.post("/assign")
def submit_assignment(context: CurrentContext, athlete_id: int, form: PostedForm) -> Response:
    """Preview the scaled plans, or store them if the field `do` of `form` is save."""
    require_plan_permission(context)
    athlete, selected_ids = context.get_athlete(athlete_id), set(form.getlist("to"))
    names = [item.name for item in context.list_athletes() if str(item.id) in selected_ids]
    options: dict[str, Any] = {name: str(form.get(name, "")) for name in ("since", "until")}
    options["enter_races"] = "enter_races" in form
    try:
        if not names:
            raise InvalidParameterError("Tick the athletes who get this plan.", parameter="to")
        save = form.get("do") == "save"
        result = context.repository.assign(athlete.name, names, **options, save=save)
    except PsrError as error:
        text = INTERFACE.format_message(error)
        return _render_assignment(context, athlete, names, options, error=text)
    if not result.is_saved:
        return _render_assignment(context, athlete, names, options, result=result)
    errors = [item.error for item in result.assignments if item.error]
    notice = f"The plan is saved for {pluralize(len(names) - len(errors), 'athlete')}."
    return context.redirect_to("/plans", " ".join([notice, *errors]))


@router.get("/feeds")
def show_feeds(context: CurrentContext, athlete_id: int) -> Response:
    """List the feeds. The link of one that was just created is shown once."""
    athlete = get_writable_athlete(context, athlete_id, FEED_ACTION)
    path = context.session.state.pop(f"feed_path_{athlete.id}", "")
    link = path and str(context.request.base_url).rstrip("/") + path
    return context.render_page(
        "plan_feeds.html",
        athlete=athlete,
        feeds=context.repository.feeds(athlete.name),
        link=link,
        qr_code=link and segno.make_qr(link, error="m").svg_data_uri(scale=4, light="white"),
        is_local_link=is_loopback(context.request.url.hostname or ""),
    )


@router.post("/feeds")
def add_feed(context: CurrentContext, athlete_id: int) -> Response:
    athlete = get_writable_athlete(context, athlete_id, FEED_ACTION)
    feed = context.repository.add_feed(athlete.name)
    context.session.state[f"feed_path_{athlete.id}"] = feed.path
    return context.redirect_to(f"/athletes/{athlete.id}/plan/feeds")


@router.post("/feeds/{feed_id}/delete")
def revoke_feed(context: CurrentContext, athlete_id: int, feed_id: int) -> Response:
    athlete = get_writable_athlete(context, athlete_id, FEED_ACTION)
    if feed_id not in [row["feed"] for row in context.repository.feeds(athlete.name)]:
        raise NotFoundError(f"{athlete.name} has no feed {feed_id}.", parameter="feed_id")
    context.repository.remove_feed(feed_id)
    return context.redirect_to(f"/athletes/{athlete.id}/plan/feeds", "The link is revoked.")


def _render_assignment(
    context: RequestContext,
    athlete: Athlete,
    selected_names: list[str],
    options: dict[str, Any],
    result: Any = None,
    error: str = "",
) -> Response:
    return context.render_page(
        "plan_assign.html",
        400 if error else 200,
        athlete=athlete,
        candidates=[item for item in context.list_athletes() if item.id != athlete.id],
        selected_names=selected_names,
        options=options,
        result=result,
        error=error,
    )
