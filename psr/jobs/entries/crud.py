"""Add, read, correct and delete one row. Field values are text, parsed as in a file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import PurePath

import pandas as pd

from psr.errors import NotFoundError, StaleWriteError
from psr.jobs.activities.reconciliation import reconcile_sessions
from psr.jobs.morning_questions import describe_range_error
from psr.loaders.form_entry import FORMS, InvalidEntryError, format_entry, read_entry
from psr.store.connection import Connection, translate_database_errors
from psr.store.queries.morning_questions import read_questions
from psr.store.queries.name_lookup import find_athlete, read_athlete_name
from psr.store.queries.readings import read_reading_history
from psr.store.writes import locks, manual_entries
from psr.store.writes.canonical_names import CANONICAL_COLUMNS, canonicalize_names
from psr.store.writes.comment_tokenization import is_token
from psr.store.writes.manual_overrides import RowValues
from psr.store.writes.table_specs import CORRECTABLE_TABLES, TABLE_SPECS

TABLES_BY_KIND = {TABLE_SPECS[table].noun: table for table in CORRECTABLE_TABLES}

type Fields = Mapping[str, object]


@dataclass(frozen=True)
class Entry:
    """A stored row. `texts` has its form fields as text, and `values` its columns."""

    kind: str
    id: int
    athlete_id: int
    texts: dict[str, str]
    values: RowValues

    @property
    def file(self) -> str | None:
        """The name of the row's source file, if it has one."""
        return self.values["path"] and PurePath(self.values["path"]).name


def get_entry_table(kind: str) -> str:
    if kind not in TABLES_BY_KIND:
        hint = f"Use one of: {', '.join(TABLES_BY_KIND)}."
        raise NotFoundError(
            f'"{kind}" is no kind of entry.', parameter="kind", value=kind, hint=hint
        )
    return TABLES_BY_KIND[kind]


def list_entry_fields(kind: str) -> list[str]:
    return list(FORMS[get_entry_table(kind)])


def read_entry_by_id(connection: Connection, kind: str, row_id: int) -> Entry:
    for row in manual_entries.read_rows(connection, get_entry_table(kind), row_id=row_id):
        return _build_entry(kind, row)
    cause = f"There is no {kind} {row_id}. It may have been deleted."
    raise NotFoundError(cause, parameter="row_id", value=row_id)


def list_day_entries(connection: Connection, kind: str, athlete_id: int, day: date) -> list[Entry]:
    table = get_entry_table(kind)
    rows = manual_entries.read_rows(connection, table, athlete_day=(athlete_id, day))
    return [_build_entry(kind, row) for row in rows]


def add_entry(
    connection: Connection, athlete: str | None, kind: str, fields: Fields, *, another: bool = False
) -> int:
    """Store `fields` and return the row id. It merges with its recording or an identical row.

    With `another`, it stays distinct from every row and recording that its day has now.
    """
    table, subject = get_entry_table(kind), find_athlete(connection, athlete)
    values = _parse_values(connection, table, subject.name, _format_fields(fields))
    if table == "readiness":
        _check_answer(connection, subject.id, values)
    with begin_manual_change(connection, table, subject.id):
        return manual_entries.insert_entry(
            connection, table, subject.id, values, force_distinct=another
        )


def correct_entry(
    connection: Connection, kind: str, row_id: int, fields: Fields, expected: Fields | None = None
) -> bool:
    """Write the `fields` that differ from their stored text, and return whether any value changed.

    Raises `StaleWriteError` if a field to be written no longer has its text in `expected`.
    """
    table, expected = get_entry_table(kind), expected or {}
    with begin_entry_change(connection, kind, row_id) as entry:
        stored_texts, texts = _get_visible_texts(entry), _format_fields(fields)
        if "metrics" in stored_texts and isinstance(fields.get("metrics"), Mapping):
            texts["metrics"] = f"{stored_texts['metrics']}; {texts['metrics']}"
        texts = {name: text for name, text in texts.items() if text != stored_texts.get(name)}
        _check_unchanged(entry, {name: expected[name] for name in expected if name in texts})
        athlete = read_athlete_name(connection, entry.athlete_id)
        values = _parse_values(connection, table, athlete, texts, entry.values)
        if table == "readiness" and values.keys() & {"measure", "value"}:
            _check_answer(connection, entry.athlete_id, entry.values | values)
        if changes := {
            name: value for name, value in values.items() if value != entry.values[name]
        }:
            manual_entries.update_row(connection, table, row_id, changes)
    return bool(changes)


def delete_entry(
    connection: Connection, kind: str, row_id: int, expected: Fields | None = None
) -> None:
    """Delete a row. Raises `StaleWriteError` if a field no longer has its text in `expected`."""
    with begin_entry_change(connection, kind, row_id) as entry:
        _check_unchanged(entry, expected or {})
        manual_entries.delete_row(connection, get_entry_table(kind), row_id)


@contextmanager
def begin_manual_change(
    connection: Connection, table: str, athlete_id: int, takes_back: int | None = None
) -> Iterator[None]:
    """Make one change to `table` atomically, serialized with the other saves of `athlete_id`."""
    with translate_database_errors(), locks.save_transaction(connection, athlete_id):
        manual_entries.begin_manual_changes(connection, takes_back)
        yield
        if table == "exercise":
            reconcile_sessions(connection, athlete_id)


@contextmanager
def begin_entry_change(connection: Connection, kind: str, row_id: int) -> Iterator[Entry]:
    """Begin a manual change of `row_id`, and yield the row as read under its athlete's lock."""
    athlete_id = read_entry_by_id(connection, kind, row_id).athlete_id
    with begin_manual_change(connection, get_entry_table(kind), athlete_id):
        yield read_entry_by_id(connection, kind, row_id)


def _get_visible_texts(entry: Entry) -> dict[str, str]:
    """Return the texts of `entry`, with those that the user may not read left empty."""
    hidden_names = [name for name, value in entry.values.items() if is_token(value)]
    return _format_fields(entry.texts | dict.fromkeys(hidden_names, ""))


def _check_unchanged(entry: Entry, expected: Fields) -> None:
    actual, texts = _get_visible_texts(entry), _format_fields(expected)
    if conflicts := {name: actual[name] for name, text in texts.items() if text != actual[name]}:
        raise StaleWriteError(conflicts)


def _check_answer(connection: Connection, athlete_id: int, reading: RowValues) -> None:
    """Raise `InvalidEntryError` if `reading` is outside the range of its morning question."""
    for question in read_questions(connection, [athlete_id])[athlete_id]:
        if question.measure == reading["measure"] and (
            error := describe_range_error(question, reading["value"])
        ):
            raise InvalidEntryError({"value": error})


def _build_entry(kind: str, row: RowValues) -> Entry:
    return Entry(kind, row["id"], row["athlete_id"], format_entry(TABLES_BY_KIND[kind], row), row)


def _format_fields(fields: Fields) -> dict[str, str]:
    return {name: _format_field(value) for name, value in fields.items()}


def _format_field(value: object) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {_format_field(item)}" for name, item in value.items())
    return "" if value is None else str(value).replace("\r\n", "\n")


def _parse_values(
    connection: Connection,
    table: str,
    athlete: str,
    texts: Mapping[str, str],
    stored: RowValues | None = None,
) -> RowValues:
    """Parse and validate `texts`. An event, venue or test name takes its stored spelling.

    Raises `InvalidEntryError` with a message for each invalid field.
    """
    values = read_entry(table, texts, stored, athlete, partial(read_reading_history, connection))
    if not (columns := [column for column in CANONICAL_COLUMNS if values.get(column)]):
        return values
    frame = pd.DataFrame([dict.fromkeys(CANONICAL_COLUMNS) | values], dtype=object)
    return values | canonicalize_names(connection, {table: frame})[table].loc[0, columns].to_dict()
