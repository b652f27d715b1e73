"""List and add athletes, and set their time zone, thresholds and session ratings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from zoneinfo import available_timezones

import pandas as pd

from psr.errors import InvalidParameterError, NotFoundError
from psr.jobs.activities.reconciliation import reconcile_sessions
from psr.jobs.date_arguments import parse_date_argument
from psr.jobs.entries.daily_entry import get_athlete_today
from psr.loaders.devices.channels import HEART_RATE, POWER, SPEED, ChannelSpec
from psr.loaders.devices.sports import normalize_sport
from psr.loaders.parsing.durations import convert_clock_to_seconds, split_clock
from psr.loaders.tabular.table import InvalidCellError
from psr.messages import Parameter, join_messages
from psr.result import PrintableResult
from psr.store.connection import Connection, translate_database_errors
from psr.store.queries import athlete_settings, athlete_summaries
from psr.store.queries.name_lookup import Athlete, find_athlete, normalize_name
from psr.store.writes import locks, manual_entries
from psr.store.writes.canonical_names import add_athlete, delete_alias, read_athlete_ids_by_name

THRESHOLD_FRACTION_OF_MAX_HEART_RATE = 0.9
PACE_METRES = {"": 1000, "km": 1000, "mi": 1609.344, "mile": 1609.344, "100m": 100, "500m": 500}


@dataclass(frozen=True)
class ThresholdSpec:
    """A threshold of `channel`. `expected` describes the range from `low` to `high` to the user."""

    channel: ChannelSpec
    default_sport: str | None
    low: float
    high: float
    expected: str


THRESHOLD_SPECS = {
    "threshold_heart_rate": ThresholdSpec(HEART_RATE, None, 80, 220, "80 to 220 beats a minute"),
    "threshold_power": ThresholdSpec(POWER, "cycling", 20, 700, "20 to 700 watts"),
    "threshold_pace": ThresholdSpec(SPEED, "running", 0.2, 20, "a pace like 4:10/km or 1:45/100m"),
}


@dataclass(frozen=True, repr=False)
class AthleteSettings(PrintableResult):
    """`thresholds` are the configured ones. `in_use` are those of each sport's latest session."""

    athlete: str
    time_zone: str | None
    thresholds: pd.DataFrame
    in_use: pd.DataFrame


def list_athletes(connection: Connection) -> pd.DataFrame:
    return athlete_summaries.read_session_counts(connection)


def clean_athlete_name(name: str) -> str:
    """Collapse the whitespace in `name`. Raises `InvalidParameterError` if it is blank."""
    if not name.strip():
        raise InvalidParameterError("An athlete needs a name.", parameter="name", value=name)
    return " ".join(name.split())


def add_athletes(connection: Connection, names: list[str]) -> list[str]:
    """Add and return the `names` that are new. A name that was an alias stops being one."""
    added_names = []
    with translate_database_errors(), locks.hold_load_lock(connection), connection.transaction():
        for name in map(clean_athlete_name, names):
            delete_alias(connection, name)
            stored_names = read_athlete_ids_by_name(connection)
            if normalize_name(name) not in map(normalize_name, stored_names):
                add_athlete(connection, name, None)
                added_names.append(name)
    return added_names


def read_athlete_settings(connection: Connection, athlete: str | None = None) -> AthleteSettings:
    subject = find_athlete(connection, athlete)
    return AthleteSettings(
        subject.name,
        athlete_settings.read_time_zone(connection, subject.id),
        athlete_settings.read_thresholds(connection, subject.id),
        athlete_summaries.read_latest_thresholds(connection, subject.id),
    )


def set_athlete(
    connection: Connection,
    athlete: str | None = None,
    *,
    time_zone: str | None = None,
    threshold_heart_rate: float | None = None,
    max_heart_rate: float | None = None,
    threshold_power: float | None = None,
    threshold_pace: str | None = None,
    sport: str | None = None,
    since: date | str | None = None,
    forget_thresholds: bool = False,
) -> AthleteSettings:
    """Store the settings that are not None, and derive the sessions of `athlete` again.

    Without `since`, the first threshold of a measure and sport applies to all days, and a later
    one from today.
    """
    if threshold_heart_rate is None and max_heart_rate is not None:
        threshold_heart_rate = round(THRESHOLD_FRACTION_OF_MAX_HEART_RATE * max_heart_rate, 1)
    arguments = threshold_heart_rate, threshold_power, threshold_pace
    # A concurrent load derives intensities from these settings, and cannot detect a change.
    with (
        translate_database_errors(),
        locks.hold_load_lock(connection),
        _begin_athlete_change(connection, athlete) as subject,
    ):
        if time_zone is not None:
            athlete_settings.write_time_zone(connection, subject.id, _resolve_time_zone(time_zone))
        if forget_thresholds:
            athlete_settings.delete_thresholds(connection, subject.id)
        for parameter, argument in zip(THRESHOLD_SPECS, arguments, strict=True):
            if argument is not None:
                _save_threshold(connection, subject.id, parameter, argument, sport, since)
    return read_athlete_settings(connection, subject.name)


def delete_threshold(
    connection: Connection, athlete: str, measure: str, sport: str | None, since: date | str | None
) -> None:
    """Delete one configured threshold, and derive the sessions of `athlete` again."""
    first_day = parse_date_argument(since, "since") if since else None
    with locks.hold_load_lock(connection), _begin_athlete_change(connection, athlete) as subject:
        if not athlete_settings.delete_threshold(connection, subject.id, measure, sport, first_day):
            cause = f"{subject.name} has no such threshold."
            raise NotFoundError(cause, parameter="measure", value=measure)


def rate_session(
    connection: Connection,
    athlete: str | None,
    day: date | str,
    intensity: float,
    *,
    at: str | None = None,
) -> int:
    """Set the `intensity` of the session recorded on `day`, and return its id.

    `at` selects a session by its local start, such as "17:30".
    """
    if not 0 <= intensity <= 10:
        cause = f"The intensity is {intensity:g}, but the scale is 0 to 10."
        raise InvalidParameterError(cause, parameter="intensity", value=intensity)
    with _begin_athlete_change(connection, athlete) as subject:
        parsed_day = parse_date_argument(day, "day")
        sessions = athlete_settings.list_recorded_sessions(connection, subject.id, parsed_day)
        if not sessions:
            cause = f"{subject.name} has no recorded session on {day}."
            raise NotFoundError(cause, parameter="day", value=day)
        row_ids = [row_id for row_id, start, _ in sessions if at is None or start == at.zfill(5)]
        if len(row_ids) != 1:
            choices = join_messages(
                ", ", [t"{Parameter('at', start)} ({sport})" for _, start, sport in sessions]
            )
            raise InvalidParameterError(
                t"Select a session of {day}: {choices}.", parameter="at", value=at
            )
        manual_entries.update_row(connection, "exercise", row_ids[0], {"intensity": intensity})
    return row_ids[0]


@contextmanager
def _begin_athlete_change(connection: Connection, athlete: str | None) -> Iterator[Athlete]:
    """Yield `athlete` in a transaction that ends by reconciling their sessions."""
    with translate_database_errors():
        subject = find_athlete(connection, athlete)
        with locks.save_transaction(connection, subject.id):
            yield subject
            reconcile_sessions(connection, subject.id)


def _save_threshold(
    connection: Connection,
    athlete_id: int,
    parameter: str,
    argument: float | str,
    sport: str | None,
    since: date | str | None,
) -> None:
    spec = THRESHOLD_SPECS[parameter]
    value = _parse_pace(str(argument)) if spec.channel is SPEED else float(argument)
    if not spec.low <= value <= spec.high:
        cause = t"{Parameter(parameter)} must be {spec.expected}."
        raise InvalidParameterError(cause, parameter=parameter, value=argument)
    measure = spec.channel.column
    sport = (normalize_sport(sport) or "other") if sport else spec.default_sport
    stored = athlete_settings.read_thresholds(connection, athlete_id).fillna({"sport": ""})
    if not since and ((stored["measure"] == measure) & (stored["sport"] == (sport or ""))).any():
        since = get_athlete_today(connection, athlete_id)
    first_day = parse_date_argument(since, "since") if since else None
    athlete_settings.write_threshold(connection, athlete_id, measure, sport, first_day, value)


def _resolve_time_zone(name: str) -> str:
    """Return the IANA name that equals `name` apart from letter case."""
    zones = {zone.lower(): zone for zone in available_timezones() - {"localtime"}}
    if name.lower() in zones:
        return zones[name.lower()]
    suggestions = [zone for key, zone in zones.items() if key.endswith(f"/{name.lower()}")]
    suggestions += [zones[key] for key in get_close_matches(name.lower(), zones)]
    hint = f"Write it like {suggestions[0] if suggestions else 'Europe/Oslo'}."
    raise InvalidParameterError(
        f'There is no time zone "{name}".', parameter="time_zone", value=name, hint=hint
    )


def _parse_pace(pace: str) -> float:
    """Return `pace` as a speed in m/s, or 0 if it is invalid."""
    time, _, unit = pace.lower().replace(" ", "").partition("/")
    try:
        return PACE_METRES[unit] / convert_clock_to_seconds(split_clock(time), "min")
    except KeyError, IndexError, ZeroDivisionError, InvalidCellError:
        return 0
