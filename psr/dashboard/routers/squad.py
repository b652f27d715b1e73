"""The squad's overview and episodes, and the dismissal of flags."""

import time
from datetime import date

from fastapi import APIRouter
from markupsafe import Markup
from starlette.responses import RedirectResponse, Response

from psr.dashboard.forms import FormFields, require_permission
from psr.dashboard.rendering import render_template
from psr.dashboard.request_context import CurrentContext
from psr.jobs.episodes import summarize_episodes
from psr.store.queries.squad_overview import read_snapshot_id

router = APIRouter()
TIME_ZONE_RESOLUTION_S = 15 * 60  # Every midnight falls on a multiple of this.


@router.get("/")
def show_start_page(context: CurrentContext) -> Response:
    return (
        RedirectResponse("/today", 303) if context.user.role == "athlete" else show_squad(context)
    )


@router.get("/squad")
def show_squad(context: CurrentContext, day: date | None = None) -> Response:
    """Render the overview. The session caches it until any write commits, or a date can change."""
    key = day, read_snapshot_id(context.connection), time.time() // TIME_ZONE_RESOLUTION_S
    cached_key, squad, roster = context.session.state.get("squad", (None, None, None))
    if cached_key != key:
        squad = context.repository.squad(day)
        roster = Markup(render_template("squad_roster.html", squad=squad))
        context.session.state["squad"] = key, squad, roster
    return context.render_page("squad.html", squad=squad, roster=roster)


@router.get("/squad/episodes")
def show_episodes(context: CurrentContext) -> Response:
    return context.render_page("episodes.html", summary=summarize_episodes(context.connection))


@router.post("/athletes/{athlete_id}/flags")
def dismiss_flag(context: CurrentContext, athlete_id: int, form: FormFields) -> Response:
    """Dismiss the flag `signal` of `day` in `form`, or with `restore` show it again."""
    athlete, restore = context.get_athlete(athlete_id), "restore" in form
    require_permission(context.can_write("flag"), "dismiss flags")
    context.repository.dismiss_flag(
        athlete.name, form.get("signal") or None, form.get("day") or None, restore=restore
    )
    notice = "The flag is back." if restore else "Dismissed for some days, unless it gets worse."
    return context.redirect_to(form.get("next") or "/squad", notice)
