"""Mark illness, injury or travel, or exclude a race. Marks persist through reloads."""

from datetime import date

import pandas as pd

from psr.errors import InvalidParameterError, NotFoundError
from psr.formatting import format_race_time
from psr.jobs.date_arguments import parse_date_argument
from psr.loaders.parsing.event_names import normalize_event
from psr.loaders.plausibility import check_day
from psr.messages import Command, Parameter
from psr.store.connection import Connection
from psr.store.queries import marks as mark_store
from psr.store.queries.marks import Mark, Race
from psr.store.queries.name_lookup import find_athlete, resolve_name
from psr.store.writes.mark_changes import record_mark_changes
from psr.store.writes.mark_deletion import delete_mark_row

MARK_KINDS = ("illness", "injury", "travel", "race")


def add_mark(
    connection: Connection,
    athlete: str | None,
    kind: str,
    first_day: date | str,
    last_day: date | str | None = None,
    event: str | None = None,
    reason: str | None = None,
    race_number: int | None = None,
) -> int:
    """Store a mark and return its id. Repeating a mark only updates its `reason`.

    A race mark with `last_day` covers every race of `event` in that range. Without it, the mark
    covers one race, which `race_number` selects if the day has several of that event.
    """
    subject, kind = find_athlete(connection, athlete), kind.lower()
    days = _parse_day_range(first_day, last_day or first_day)
    if kind not in MARK_KINDS:
        hint = f"Use one of: {', '.join(MARK_KINDS)}."
        raise InvalidParameterError(
            f'"{kind}" is no kind of mark.', parameter="kind", value=kind, hint=hint
        )
    if race_number is not None and (kind != "race" or last_day):
        cause = t"{Parameter('race_number')} requires the kind race and a single date."
        raise InvalidParameterError(cause, parameter="race_number", value=race_number)
    race = None
    if kind == "race":
        races = mark_store.read_races(connection, subject.id)
        if not (races := [other for other in races if days[0] <= other.day <= days[1]]):
            cause_text = f"{subject.name} has no race on {days[0]}."
            raise NotFoundError(cause_text, parameter="first_day", value=first_day)
        if not reason:
            cause = t"Set {Parameter('reason')} to say why the race is left out."
            raise InvalidParameterError(cause, parameter="reason")
        event = resolve_name(event, [other.event for other in races], "event", normalize_event)
        if not last_day:
            race = _select_race([other for other in races if other.event == event], race_number)
    elif event:
        cause = t"{Parameter('event')} selects a race to leave out. It does not apply to {kind}."
        raise InvalidParameterError(cause, parameter="event", value=event)
    with record_mark_changes(connection, subject.id):
        return mark_store.upsert_mark(connection, subject.id, kind, days, event, reason, race)


def describe_race(race: Race) -> str:
    """Return what distinguishes `race` within its day, such as '1500m at 10:30, 1:54.32'."""
    start = f" at {race.start:%H:%M}" if race.start else ""
    time_s = race.status == "finished" and race.time_s
    return f"{race.event}{start}, {format_race_time(time_s) if time_s else race.status.upper()}"


def list_marks(connection: Connection, athlete: str | None = None) -> pd.DataFrame:
    """Return the marks of `athlete`, or of all athletes if it is None."""
    athlete_id = find_athlete(connection, athlete).id if athlete else None
    return mark_store.read_marks(connection, athlete_id)


def find_race_mark(connection: Connection, result_id: int) -> Mark | None:
    """Return the mark that excludes `result_id` from analyses: its own, or else its day's."""
    return mark_store.find_mark_on_race(connection, result_id)


def delete_mark(connection: Connection, mark_id: int) -> None:
    """Delete `mark_id`. Reloading the file that it came from does not restore it."""
    if athlete_id := mark_store.find_mark_athlete_id(connection, mark_id):
        with record_mark_changes(connection, athlete_id):
            if delete_mark_row(connection, mark_id):
                return
    hint = t"List them with: {Command('marks')}"
    raise NotFoundError(
        f"There is no mark {mark_id}.", parameter="mark_id", value=mark_id, hint=hint
    )


def _parse_day_range(first_day: date | str, last_day: date | str) -> tuple[date, date]:
    first = parse_date_argument(first_day, "first_day")
    last = parse_date_argument(last_day, "last_day")
    for day in first, last:
        check_day("mark", day)
    if last < first:
        cause = f"The last day, {last}, is before the first, {first}."
        raise InvalidParameterError(cause, parameter="last_day", value=last_day)
    return first, last


def _select_race(races: list[Race], race_number: int | None) -> Race:
    """Return the race with the 1-based index `race_number`, or with None the only one."""
    if race_number is None and len(races) == 1:
        return races[0]
    if race_number is not None and 1 <= race_number <= len(races):
        return races[race_number - 1]
    choices = "; ".join(f"{index} for {describe_race(race)}" for index, race in enumerate(races, 1))
    cause = t"Choose a race of {races[0].day} with {Parameter('race_number')}: {choices}."
    raise InvalidParameterError(cause, parameter="race_number", value=race_number)
