"""Set the limits of flags, and dismiss or restore a flag."""

import math
from datetime import date

from psr.errors import InvalidParameterError, NotFoundError, PermissionDeniedError
from psr.jobs.flags.signals import ALL_SIGNALS, READING_PREFIX, SIGNAL_LABELS
from psr.jobs.squad_overview import build_squad_overview
from psr.messages import Parameter
from psr.store.connection import Connection
from psr.store.queries import flag_settings as store
from psr.store.queries.athlete_list import list_visible_athletes
from psr.store.queries.flag_settings import FlagLimit
from psr.store.queries.name_lookup import find_athlete, resolve_name
from psr.store.writes.locks import save_transaction

MIN_SCORE_LIMIT, MAX_SCORE_LIMIT = 1, 10


def set_flag_limit(
    connection: Connection, signal: str, athlete: str | None, limit: FlagLimit
) -> None:
    """Replace the limits of `signal` for `athlete`, or with None for the squad, now and later."""
    subjects = [find_athlete(connection, athlete)] if athlete else list_visible_athletes(connection)
    ids = [subject.id for subject in subjects]
    if not any(signal in limits for limits in store.read_limits(connection, ids).values()):
        signal = _resolve_signal(connection, ids, signal)
    _validate_limit(signal, limit)
    with connection.transaction():
        # The current athletes get their own rows too, which their exports include.
        store.replace_limit(connection, ids, signal, limit)
        if not athlete:
            store.replace_default(connection, signal, limit)


def dismiss_flags(
    connection: Connection, athlete: str | None, signal: str | None, day: date | None, restore: bool
) -> int:
    """Dismiss or `restore` the flag of `signal` on `day`, or with None all. Return their number."""
    subject = find_athlete(connection, athlete)
    signal = signal and _resolve_signal(connection, [subject.id], signal)
    row = build_squad_overview(connection, day, subject).athletes.iloc[0]
    flags = [
        flag
        for flag in (*row["flags"], *row["dismissed_flags"])
        if signal in (None, ALL_SIGNALS, flag.signal)
    ]
    if not flags:
        cause = f"{subject.name} has no such flag on {row['day']}."
        raise NotFoundError(cause, parameter="signal", value=signal)
    with save_transaction(connection, subject.id):
        for flag in flags:
            if not restore:
                store.insert_dismissal(connection, subject.id, flag.signal, row["day"], flag.score)
            elif flag in row["dismissed_flags"] and not store.delete_dismissals(
                connection, subject.id, flag.signal, row["day"]
            ):
                raise PermissionDeniedError("Your login may not restore flags.")
    return len(flags)


def _resolve_signal(connection: Connection, ids: list[int], name: str) -> str:
    """Return the signal for `name`, which may be a measure of the athletes `ids` without prefix."""
    if name.lower() in SIGNAL_LABELS:
        return name.lower()
    measure = name.removeprefix(READING_PREFIX)
    names = [*SIGNAL_LABELS, *store.list_measures(connection, ids)]
    return READING_PREFIX + str(resolve_name(measure, names, "signal"))


def _validate_limit(signal: str, limit: FlagLimit) -> None:
    score = limit.max_score
    if score is not None and not MIN_SCORE_LIMIT <= score <= MAX_SCORE_LIMIT:
        cause = t"{Parameter('max_score')} is {score:g}, but must be {MIN_SCORE_LIMIT} to "
        cause += t"{MAX_SCORE_LIMIT} standard deviations."
        raise InvalidParameterError(cause, parameter="max_score", value=score)
    for name, bound in ("minimum", limit.minimum), ("maximum", limit.maximum):
        if bound is not None and not math.isfinite(bound):
            cause = t"{Parameter(name)} is {bound}, but must be a finite number."
            raise InvalidParameterError(cause, parameter=name, value=bound)
        if bound is not None and signal in (ALL_SIGNALS, "readings"):
            cause = t"{Parameter(name)} requires one measure, or load, form or silence."
            raise InvalidParameterError(cause, parameter=name, value=bound)
    if limit.minimum is not None and limit.maximum is not None and limit.minimum > limit.maximum:
        cause = t"{Parameter('minimum')}, {limit.minimum:g}, exceeds {Parameter('maximum')}."
        raise InvalidParameterError(cause, parameter="minimum", value=limit.minimum)
