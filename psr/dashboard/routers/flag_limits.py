"""The settings page for the limits of flags."""

from fastapi import APIRouter
from starlette.responses import Response

from psr.dashboard.error_messages import Control, DashboardInterface
from psr.dashboard.forms import FormFields, require_permission
from psr.dashboard.request_context import CurrentContext, RequestContext
from psr.errors import InvalidParameterError, PsrError
from psr.formatting import capitalize_first
from psr.jobs.flags.signals import (
    DEFAULT_MAX_COMBINED_SCORE,
    DEFAULT_MAX_SCORE,
    READING_PREFIX,
    SIGNAL_LABELS,
)
from psr.reporting.squad_overview import format_signal
from psr.store.queries.flag_settings import list_measures

URL = "/settings/flags"
router = APIRouter(prefix=URL)
NUMBER_LABELS = {
    "max_score": "Standard deviations",
    "minimum": "Also flag below",
    "maximum": "Also flag above",
}
INTERFACE = DashboardInterface({name: Control(label) for name, label in NUMBER_LABELS.items()})


@router.get("")
def show_limits(context: CurrentContext) -> Response:
    require_permission(context.can_write("flag"), "set the limits of flags")
    return _render_limits(context, {})


@router.post("")
def set_limit(context: CurrentContext, form: FormFields) -> Response:
    """Replace the limits of `signal` in `form`. Without any number, restore its default."""
    require_permission(context.can_write("flag"), "set the limits of flags")
    try:
        numbers = {name: _parse_number(name, form.get(name, "")) for name in NUMBER_LABELS}
        context.repository.set_flag_limit(
            form.get("signal", ""), form.get("athlete") or None, mute="mute" in form, **numbers
        )
    except PsrError as error:
        return _render_limits(context, form, INTERFACE.format_message(error))
    return context.redirect_to(URL, "The limits are saved.")


def _parse_number(name: str, text: str) -> float | None:
    try:
        return float(text) if text.strip() else None
    except ValueError:
        cause = f'{NUMBER_LABELS[name]} is "{text}", which is not a number.'
        raise InvalidParameterError(cause, parameter=name, value=text) from None


def _render_limits(context: RequestContext, form: dict[str, str], error: str = "") -> Response:
    athletes = context.list_athletes()
    measures = list_measures(context.connection, [athlete.id for athlete in athletes])
    signals = [*SIGNAL_LABELS, *(READING_PREFIX + measure for measure in measures)]
    limits = context.repository.flag_limits()
    rows = []
    keys = ["signal", *NUMBER_LABELS, "is_muted", "is_default"]
    for _, group in limits.groupby(keys, dropna=False):
        is_shared = group["is_default"].all() or len(group) == len(athletes) > 1
        rows += (group.head(1).assign(athlete="") if is_shared else group).to_dict("records")
    return context.render_page(
        "flag_limits.html",
        400 if error else 200,
        signal_options={signal: capitalize_first(format_signal(signal)) for signal in signals},
        athlete_options={"": "Everyone"} | {athlete.name: athlete.name for athlete in athletes},
        number_labels=NUMBER_LABELS,
        default_max_score=DEFAULT_MAX_SCORE,
        default_max_combined_score=DEFAULT_MAX_COMBINED_SCORE,
        rows=rows,
        form=form,
        error=error,
    )
