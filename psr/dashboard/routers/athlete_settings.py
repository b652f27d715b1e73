"""Athletes' time zones, thresholds, names in triathlon lists, and identities."""

from datetime import date
from typing import Annotated, Any
from zoneinfo import available_timezones

from fastapi import APIRouter, Form
from starlette.responses import Response

from psr.dashboard.error_messages import Control, DashboardInterface
from psr.dashboard.forms import AdminContext, FormFields, get_writable_athlete, require_permission
from psr.dashboard.logins import acquire_server_repository
from psr.dashboard.request_context import CurrentContext, RequestContext
from psr.errors import InvalidParameterError, PsrError
from psr.reporting.athlete_identity import format_erasure, format_merge
from psr.reporting.athlete_settings import format_threshold
from psr.store.queries.name_lookup import Athlete, normalize_name

router = APIRouter(prefix="/settings/athletes")
THRESHOLD_LABELS = {
    "threshold_heart_rate": "Threshold heart rate",
    "max_heart_rate": "Maximum heart rate",
    "threshold_power": "Threshold power",
    "threshold_pace": "Threshold pace",
}
INTERFACE = DashboardInterface({name: Control(label) for name, label in THRESHOLD_LABELS.items()})


@router.get("")
def list_athletes(context: CurrentContext) -> Response:
    require_permission(context.can_write(), "change athletes' settings")
    athletes = context.list_athletes()
    if context.user.role == "athlete" and athletes:
        return show_settings(context, athletes[0].id)
    return context.render_page(
        "settings_athletes.html",
        athletes=context.repository.athletes(),
        ids_by_name={athlete.name: athlete.id for athlete in athletes},
    )


@router.post("")
def add_athlete(context: CurrentContext, name: Annotated[str, Form(max_length=200)]) -> Response:
    require_permission(context.can_write("athlete"), "add athletes")
    is_new = context.repository.add_athletes(name)
    notice = f"Added {name}." if is_new else f"{name} is in the squad already."
    return context.redirect_to("/settings/athletes", notice)


@router.get("/{athlete_id}")
def show_settings(context: CurrentContext, athlete_id: int) -> Response:
    return _render_settings(context, _get_athlete(context, athlete_id), {})


@router.post("/{athlete_id}/time-zone")
def set_time_zone(context: CurrentContext, athlete_id: int, form: FormFields) -> Response:
    athlete = _get_athlete(context, athlete_id)
    try:
        time_zone = form.get("time_zone", "").strip()
        context.repository.set_athlete(athlete.name, time_zone=time_zone)
    except PsrError as error:
        return _render_settings(context, athlete, form, error)
    return _redirect_to_settings(context, athlete, "Saved the time zone.")


@router.post("/{athlete_id}/thresholds")
def add_threshold(context: CurrentContext, athlete_id: int, form: FormFields) -> Response:
    athlete = _get_athlete(context, athlete_id)
    try:
        context.repository.set_athlete(
            athlete.name,
            sport=form.get("sport") or None,
            since=form.get("since") or None,
            **_parse_threshold(context, form),
        )
    except PsrError as error:
        return _render_settings(context, athlete, form, error)
    return _redirect_to_settings(context, athlete, "Saved the threshold.")


@router.post("/{athlete_id}/thresholds/remove")
def remove_threshold(
    context: CurrentContext,
    athlete_id: int,
    measure: Annotated[str, Form()],
    sport: Annotated[str | None, Form()] = None,
    since: Annotated[date | None, Form()] = None,
) -> Response:
    athlete = _get_athlete(context, athlete_id)
    context.repository.delete_threshold(athlete.name, measure, sport=sport, since=since)
    return _redirect_to_settings(context, athlete, "Removed the threshold.")


@router.post("/{athlete_id}/links")
def link_results(context: CurrentContext, athlete_id: int, form: FormFields) -> Response:
    athlete = _get_athlete(context, athlete_id)
    require_permission(context.can_write("result"), "link triathlon results")
    name, remove = form.get("listed_name", ""), "remove" in form
    try:
        context.repository.link(name, athlete.name, remove)
    except PsrError as error:
        return _render_settings(context, athlete, form, error)
    return _redirect_to_settings(context, athlete, f"{'Unlinked' if remove else 'Linked'} {name}.")


@router.post("/{athlete_id}/rename")
def rename_athlete(context: AdminContext, athlete_id: int, form: FormFields) -> Response:
    athlete = context.get_athlete(athlete_id)
    try:
        name = context.repository.rename_athlete(athlete.name, form.get("name", ""))
    except PsrError as error:
        return _render_settings(context, athlete, form, error)
    return _redirect_to_settings(context, athlete, f"{athlete.name} is now {name}.")


@router.post("/{athlete_id}/merge")
def merge_athlete(
    context: AdminContext, athlete_id: int, into: Annotated[int, Form()], form: FormFields
) -> Response:
    athlete, target = context.get_athlete(athlete_id), context.get_athlete(into)
    is_confirmed = _is_confirmed(athlete, form)
    result = context.repository.merge_athletes(athlete.name, target.name, dry_run=not is_confirmed)
    text = INTERFACE.format_message(format_merge(result, completed=is_confirmed))
    if is_confirmed:
        return _redirect_to_settings(context, target, text)
    return _render_confirmation(context, athlete, form, "Merge", text)


@router.post("/{athlete_id}/erase")
def erase_athlete(context: AdminContext, athlete_id: int, form: FormFields) -> Response:
    athlete = context.get_athlete(athlete_id)
    if not _is_confirmed(athlete, form):
        preview = context.repository.erase_athlete(athlete.name, dry_run=True)
        text = INTERFACE.format_message(format_erasure(preview, completed=False))
        return _render_confirmation(context, athlete, form, "Erase", text)
    # Only the server's own location of the store leads to the directory of its backups.
    with acquire_server_repository(context.request) as repository:
        result = repository.erase_athlete(athlete.name, yes=True)
    text = INTERFACE.format_message(format_erasure(result, completed=True))
    return context.redirect_to("/settings/athletes", text)


def _get_athlete(context: RequestContext, athlete_id: int) -> Athlete:
    return get_writable_athlete(context, athlete_id, "change athletes' settings")


def _parse_threshold(context: RequestContext, form: dict[str, str]) -> dict[str, Any]:
    """Return the keyword of `Repository.set_athlete` for the threshold in `form`."""
    kind, text = form.get("kind", ""), form.get("value", "").strip().lower()
    if kind not in THRESHOLD_LABELS:
        raise InvalidParameterError("Select a kind of threshold.", parameter="kind", value=kind)
    if kind == "threshold_pace":
        # Without a unit, a pace is in the one that the page shows for its sport.
        pace_distance = context.units.get_pace_distance(form.get("sport") or "running")
        unit = pace_distance[1] if pace_distance else context.units.distance
        return {kind: text if "/" in text else f"{text}/{unit}"}
    try:
        unit = "w" if kind == "threshold_power" else "bpm"
        return {kind: float(text.removesuffix(unit).replace(",", "."))}
    except ValueError:
        cause = f'{THRESHOLD_LABELS[kind]} must be a number, not "{text[:40]}".'
        raise InvalidParameterError(cause, parameter="value", value=text) from None


def _is_confirmed(athlete: Athlete, form: dict[str, str]) -> bool:
    return normalize_name(form.get("confirmation", "")) == normalize_name(athlete.name)


def _render_confirmation(
    context: RequestContext, athlete: Athlete, form: dict[str, str], action: str, preview: str
) -> Response:
    return context.render_page(
        "settings_confirmation.html",
        400 if "confirmation" in form else 200,
        athlete=athlete,
        form=form,
        action=action,
        preview=preview,
    )


def _redirect_to_settings(context: RequestContext, athlete: Athlete, notice: str) -> Response:
    return context.redirect_to(f"/settings/athletes/{athlete.id}", notice)


def _render_settings(
    context: RequestContext, athlete: Athlete, form: dict[str, str], error: PsrError | None = None
) -> Response:
    return context.render_page(
        "settings_athlete.html",
        400 if error else 200,
        athlete=athlete,
        settings=context.repository.show_athlete(athlete.name),
        listed_names=context.repository.list_links(athlete.name),
        time_zones=sorted(zone for zone in available_timezones() if "/" in zone),
        threshold_labels=THRESHOLD_LABELS,
        format_threshold=format_threshold,
        form=form,
        error=INTERFACE.format_message(error) if error else "",
    )
