"""The status of sync sources, and the forms for service keys. No form takes a host or a path."""

from typing import Annotated

from fastapi import APIRouter, Form
from starlette.responses import Response

from psr.dashboard.forms import require_permission
from psr.dashboard.request_context import CurrentContext, RequestContext
from psr.jobs.sync.sources import ROLES_BY_KIND
from psr.reporting.sync import describe_source
from psr.store.writes.sync_sources import read_sources

PAGE_URL = "/settings/sync"
STORED_NOTICE = "The key is stored. The sync starts within a minute."
router = APIRouter(prefix=PAGE_URL)
# No constraint on a key's field, since a validation error would quote the value.
Text = Annotated[str, Form()]


@router.get("")
def show_sources(context: CurrentContext) -> Response:
    return context.render_page(
        "sync.html",
        sources=read_sources(context.connection),
        describe_source=describe_source,
        recipients=context.repository.digest_recipients() if context.user.role == "owner" else [],
        can_add_intervals=context.user.role in ROLES_BY_KIND["intervals"],
        garmin_athletes={
            a.name: a.name for a in context.list_athletes() if _can_add_garmin(context)
        },
    )


@router.post("/intervals")
def add_intervals_key(
    context: CurrentContext,
    api_key: Text = "",
    since: Text = "",
    replace: Annotated[int | None, Form()] = None,
) -> Response:
    context.repository.add_intervals_source(api_key, since=since, replace=replace)
    return context.redirect_to(PAGE_URL, STORED_NOTICE)


@router.post("/garmin")
def add_garmin_key(
    context: CurrentContext, api_key: Text = "", since: Text = "", athlete: Text = ""
) -> Response:
    require_permission(_can_add_garmin(context), "add a Garmin key for an athlete")
    context.repository.add_garmin_source(api_key, athlete=athlete or None, since=since)
    return context.redirect_to(PAGE_URL, STORED_NOTICE)


@router.post("/{source_id}/request")
def request_sync(context: CurrentContext, source_id: int) -> Response:
    context.repository.request_sync(source_id)
    return context.redirect_to(PAGE_URL, "The sync starts within a minute.")


@router.post("/{source_id}/remove")
def remove_source(context: CurrentContext, source_id: int) -> Response:
    context.repository.remove_sync_source(source_id)
    return context.redirect_to(PAGE_URL, "The source is removed. What it loaded stays.")


def _can_add_garmin(context: RequestContext) -> bool:
    """Without logins, the visitor can be an athlete who runs their own store."""
    return context.user.role == "athlete" or not context.has_logins
