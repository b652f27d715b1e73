"""An athlete's daily entry: the sessions to rate and the readings to enter."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from zoneinfo import ZoneInfo

from psr.errors import StaleWriteError
from psr.jobs.entries.crud import (
    Entry,
    add_entry,
    begin_entry_change,
    begin_manual_change,
    correct_entry,
    delete_entry,
    get_entry_table,
    list_day_entries,
)
from psr.jobs.morning_questions import DEFAULT_MEASURES, create_question
from psr.loaders.form_entry import InvalidEntryError, read_entry
from psr.store.connection import Connection
from psr.store.queries.athlete_settings import read_time_zone
from psr.store.queries.entry_suggestions import read_previous_readings, read_recent_values
from psr.store.queries.morning_questions import Question, read_questions
from psr.store.queries.name_lookup import Athlete
from psr.store.writes import manual_entries
from psr.store.writes.table_specs import TABLE_SPECS

DURATIONS_MIN = (30, 45, 60, 75, 90, 120)
# The fields for which a form suggests the athlete's earlier values.
SUGGESTED_FIELDS = {"type", "event", "venue", "test", "unit", "measure"}


@dataclass(frozen=True)
class DailyEntries:
    """By measure, `readings` has the day's reading, and `last` the previous value."""

    sessions: list[Entry]
    questions: list[Question]
    readings: dict[str, Entry]
    last: dict[str, float]


def get_athlete_today(connection: Connection, athlete_id: int) -> date:
    """Return the current date in the home time zone of `athlete_id`."""
    return get_today(read_time_zone(connection, athlete_id))


def get_athlete_date(connection: Connection, athlete_id: int, instant: datetime) -> date:
    """Return the date of `instant` in the home time zone of `athlete_id`."""
    time_zone = read_time_zone(connection, athlete_id)
    return instant.astimezone(ZoneInfo(time_zone) if time_zone else None).date()


def get_today(time_zone: str | None) -> date:
    """Return the current date in `time_zone`, or in the system's zone if it is None."""
    return datetime.now(ZoneInfo(time_zone) if time_zone else None).date()


def read_daily_entries(connection: Connection, athlete_id: int, day: date) -> DailyEntries:
    """Return the entries of `day`. Without chosen questions, ask the default and recent ones."""
    previous = read_previous_readings(connection, athlete_id, day)
    stored = _read_readings(connection, athlete_id, day)
    questions = read_questions(connection, [athlete_id])[athlete_id] or map(
        create_question, sorted({*DEFAULT_MEASURES, *previous, *stored})
    )
    sessions = list_day_entries(connection, "session", athlete_id, day)
    return DailyEntries(sessions, [*questions], stored, previous)


def list_recent_values(connection: Connection, athlete_id: int, kind: str) -> dict[str, list[str]]:
    """Return the earlier values of each of the `SUGGESTED_FIELDS` of `kind`, the latest first."""
    table = get_entry_table(kind)
    return {
        column: read_recent_values(connection, athlete_id, table, column)
        for column in TABLE_SPECS[table].columns
        if column in SUGGESTED_FIELDS
    }


def get_rating(session: Entry) -> str:
    """Return the intensity of `session` if a person gave it, or "" if it is derived or missing."""
    is_rated = session.values["intensity_source"] in ("typed", "corrected", "rated")
    return session.texts["intensity"] if is_rated else ""


def save_rating(connection: Connection, row_id: int, intensity: str, expected_rating: str) -> None:
    """Store `intensity` as a rating. Unlike `correct_entry`, this can confirm a derived value.

    Raises `StaleWriteError` if the stored rating is neither `expected_rating` nor `intensity`.
    """
    with begin_entry_change(connection, "session", row_id) as session:
        if get_rating(session) not in (expected_rating, intensity):
            raise StaleWriteError({"intensity": get_rating(session)})
        values = read_entry("exercise", {"intensity": intensity}, session.values)
        manual_entries.update_row(connection, "exercise", row_id, values)


def save_readings(
    connection: Connection,
    athlete: Athlete,
    day: date,
    texts: Mapping[str, str],
    expected: Mapping[str, str],
) -> Counter[str]:
    """Write the readings of `day` in one transaction. Return the "saved" and "deleted" counts.

    `texts` and `expected` map a measure to its new text and to the text that the user last read.
    An empty text means no reading. Raises `StaleWriteError` if a stored text is neither.
    """
    errors: dict[str, str] = {}
    counts = Counter[str]()
    with begin_manual_change(connection, "readiness", athlete.id):
        stored = _read_readings(connection, athlete.id, day)
        actual = {name: stored[name].texts["value"] if name in stored else "" for name in texts}
        changed = {name: text for name, text in texts.items() if text != actual[name]}
        if conflicts := {name: actual[name] for name in changed if actual[name] != expected[name]}:
            raise StaleWriteError(conflicts)
        for measure, text in changed.items():
            try:
                if not text:
                    delete_entry(connection, "reading", stored[measure].id)
                    counts["deleted"] += 1
                elif measure in stored:
                    row_id = stored[measure].id
                    counts["saved"] += correct_entry(connection, "reading", row_id, {"value": text})
                else:
                    fields = {"day": day, "measure": measure, "value": text}
                    add_entry(connection, athlete.name, "reading", fields)
                    counts["saved"] += 1
            except InvalidEntryError as error:
                errors[measure] = error.message
        if errors:
            raise InvalidEntryError(errors)
    return +counts


def _read_readings(connection: Connection, athlete_id: int, day: date) -> dict[str, Entry]:
    """Return the readings of `day` by measure. Of several with one measure, the last stored."""
    rows = list_day_entries(connection, "reading", athlete_id, day)
    return {row.values["measure"]: row for row in rows}
