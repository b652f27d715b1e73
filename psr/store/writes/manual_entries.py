"""Add, correct and delete single rows, and list the history of those changes.

The triggers of sql/52_corrections.sql record each change. The caller holds the transaction.
"""

from dataclasses import dataclass
from datetime import date, datetime

from psycopg.rows import class_row
from psycopg.types.json import Jsonb

from psr.errors import PermissionDeniedError
from psr.store.connection import Connection
from psr.store.statements import fetch_column, fetch_value, join_fragments, join_identifiers
from psr.store.writes import (
    comment_tokenization,
    entered_rows,
    manual_overrides,
    recording_overrides,
    sessions,
)
from psr.store.writes.manual_overrides import RowValues
from psr.store.writes.match_overrides import MatchOverride, read_session_timestamps
from psr.store.writes.recordings import drop_corrections
from psr.store.writes.table_specs import CORRECTABLE_TABLES, TABLE_SPECS


@dataclass(frozen=True)
class Correction:
    """A row of psr.correction, whether it was reverted, and whether its row exists."""

    id: int
    athlete_id: int
    table_name: str
    row_id: int
    action: str
    old_values: RowValues | None
    new_values: RowValues | None
    takes_back: int | None
    who: str
    made_at: datetime
    taken_back: bool
    row_exists: bool

    @property
    def changed_columns(self) -> list[str]:
        """The columns that a correction changed. Confirming a derived intensity changes it too."""
        old, new = self.old_values or {}, self.new_values or {}
        names = (name.removesuffix("_source") for name in new if old.get(name) != new[name])
        return list(dict.fromkeys(names))


def begin_manual_changes(connection: Connection, takes_back: int | None = None) -> None:
    """Until the transaction ends or sessions are reconciled, record changes as manual."""
    connection.execute(
        t"""SELECT set_config('psr.loading', 'off', true),
                   set_config('psr.takes_back', {str(takes_back or "")}, true)""",
    )
    comment_tokenization.enable_tokens(connection)


def read_rows(
    connection: Connection,
    table: str,
    *,
    row_id: int | None = None,
    athlete_day: tuple[int, date] | None = None,
) -> list[RowValues]:
    """Return the row `row_id`, or the rows of `athlete_day`, as JSON with their file's `path`."""
    condition = t"stored.id = {row_id}"
    if athlete_day:
        condition = t"(athlete_id, day) = ({athlete_day[0]}, {athlete_day[1]})"
    query = t"""
        SELECT to_jsonb(stored) || jsonb_build_object('path', path)
        FROM {comment_tokenization.get_readable_relation(table):i} AS stored
        LEFT JOIN psr.source_file AS file ON file.id = source_file_id
        WHERE {condition:q} ORDER BY stored.id"""
    return fetch_column(connection, query)


def insert_entry(
    connection: Connection,
    table: str,
    athlete_id: int,
    values: RowValues,
    *,
    force_distinct: bool = False,
) -> int:
    """Store an entered row and return its id, which is that of an identical loaded row, if any.

    With `force_distinct`, the row is distinct from all rows and recordings that its day has now.
    """
    if force_distinct and table == "exercise":
        timestamps = read_session_timestamps(connection, athlete_id, values["day"]).values()
        values = values | {"match_override": MatchOverride(False, (*timestamps,)).format_text()}
    if not force_distinct and (
        loaded_id := entered_rows.find_loaded_duplicate(connection, table, athlete_id, values)
    ):
        if entered_rows.attach_entry(connection, table, athlete_id, loaded_id, values):
            _record_addition(connection, table, athlete_id, loaded_id, values)
        begin_manual_changes(connection)
        return loaded_id
    columns = join_identifiers(values)
    statement = t"""
        INSERT INTO psr.{table:i} (athlete_id, {columns:q})
        SELECT {athlete_id}, {columns:q}
        FROM jsonb_populate_record(NULL::psr.{table:i}, {Jsonb(values)}) RETURNING id"""
    row_id = fetch_value(connection, statement)
    _record_addition(connection, table, athlete_id, row_id, values)
    return row_id


def update_row(connection: Connection, table: str, row_id: int, values: RowValues) -> None:
    """Write `values` to `row_id`. An intensity counts as corrected even if it is unchanged."""
    if table == "exercise":
        (row,) = read_rows(connection, table, row_id=row_id)
        if None not in ((row | values)["duration_min"], (row | values)["intensity"]):
            values = values | {"given_load": None}
        if "intensity" in values:
            values = values | {"intensity_source": "corrected"}
    columns = join_identifiers(values)
    connection.execute(t"""
        UPDATE psr.{table:i} SET ({columns:q}) = (
            SELECT {columns:q} FROM jsonb_populate_record(NULL::psr.{table:i}, {Jsonb(values)}))
        WHERE id = {row_id}""")


def delete_row(connection: Connection, table: str, row_id: int) -> None:
    """Row-level security skips a row that the user may not delete, so the row count is checked."""
    if not connection.execute(t"DELETE FROM psr.{table:i} WHERE id = {row_id}").rowcount:
        raise PermissionDeniedError(f"Your login may not delete row {row_id} of psr.{table}.")


def delete_added_row(connection: Connection, addition: Correction) -> None:
    """Delete the row of `addition`. A recording that was matched with it stays a session."""
    if addition.table_name == "exercise" and not (addition.new_values or {}).get("recording_id"):
        sessions.begin_automatic_changes(connection)
        sessions.detach_recordings(connection, [addition.row_id], permanent=True)
        begin_manual_changes(connection, takes_back=addition.id)
    delete_row(connection, addition.table_name, addition.row_id)


def withdraw_entry(connection: Connection, addition: Correction, active: list[Correction]) -> None:
    """Delete an entered row. A file's row that it matched stays, with the `active` corrections."""
    delete_added_row(connection, addition)
    entered_rows.detach_entry(
        connection,
        addition.table_name,
        addition.athlete_id,
        addition.row_id,
        get_corrected_columns(active),
    )


def restore_entry(connection: Connection, withdrawal: Correction) -> None:
    """Reverse `withdraw_entry`."""
    arguments = withdrawal.table_name, withdrawal.athlete_id, withdrawal.row_id
    entered_rows.attach_entry(connection, *arguments, withdrawal.old_values or {})
    _record_addition(connection, *arguments, withdrawal.old_values or {})


def revert_correction(
    connection: Connection, correction: Correction, earlier: list[Correction]
) -> None:
    """Restore the values that `correction` changed. `earlier` are the active ones of its row."""
    old = correction.old_values or {}
    update_row(
        connection,
        correction.table_name,
        correction.row_id,
        {name: old[name] for name in correction.changed_columns},
    )
    # The trigger records nothing if the old values equal the current ones.
    connection.execute(t"""
        INSERT INTO psr.correction (athlete_id, table_name, row_id, action, old_values, new_values)
        SELECT {correction.athlete_id}, {correction.table_name}, {correction.row_id}, 'correct',
               {Jsonb(correction.new_values)}, {Jsonb(old)}
        WHERE NOT EXISTS (SELECT FROM psr.correction
                          WHERE athlete_id = {correction.athlete_id}
                            AND takes_back = {correction.id})
    """)
    if not old.get("recording_id"):
        return
    # The reverted columns follow the recording or the log again.
    manual_columns = get_corrected_columns(earlier)
    reverted_columns = [name for name in correction.changed_columns if name not in manual_columns]
    (row,) = read_rows(connection, "exercise", row_id=correction.row_id)
    recording_ids = recording_overrides.read_session_recording_ids(connection, old["recording_id"])
    drop_corrections(connection, [*recording_ids, row["recording_id"]], reverted_columns)
    if "intensity" in reverted_columns and old["intensity_source"] not in ("typed", "corrected"):
        connection.execute(
            t"""UPDATE psr.amendment SET by_hand = stored.by_hand - 'intensity'
               FROM visible.amendment AS stored
               WHERE stored.table_name = 'exercise' AND stored.row_id = {correction.row_id}
                 AND (stored.table_name, stored.row_id)
                     = (amendment.table_name, amendment.row_id)""",
        )
        sessions.begin_automatic_changes(connection)
        connection.execute(
            t"""UPDATE psr.exercise SET typed = stored.typed || '{{"intensity": null}}'
               FROM visible.exercise AS stored
               WHERE stored.id = {correction.row_id} AND stored.id = exercise.id""",
        )


def restore_deleted_row(connection: Connection, deletion: Correction) -> bool:
    """Reverse `deletion`, under the same id. Return False if all its sources were undone."""
    table, old = deletion.table_name, deletion.old_values or {}
    recording_id = recording_overrides.clear_dismissal(connection, old.get("recording_id"))
    connection.execute(
        t"""UPDATE psr.amendment SET deleted = false
            WHERE table_name = {table} AND row_id = {deletion.row_id}""",
    )
    amendments = manual_overrides.read_amendments(
        connection, table, [deletion.athlete_id], deletion.row_id
    )
    if amendments and (values := amendments[0].effective_values):
        manual_overrides.write_rows(connection, table, [(amendments[0], values)])
    elif recording_id:
        connection.execute(
            t"""INSERT INTO psr.exercise (id, athlete_id, day, recording_id)
                VALUES ({deletion.row_id}, {deletion.athlete_id}, {old["day"]}, {recording_id})""",
        )
    else:
        return False
    _record_addition(connection, table, deletion.athlete_id, deletion.row_id, old)
    return True


def list_corrections(
    connection: Connection,
    *,
    correction_id: int | None = None,
    athlete_id: int | None = None,
    row: tuple[str, int] | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[Correction]:
    """Return `correction_id`, or the corrections of `athlete_id` or of `row`, newest first."""
    if row:
        condition = t"(table_name, row_id) = ({row[0]}, {row[1]})"
    else:
        condition = t"athlete_id = {athlete_id}" if athlete_id else t"id = {correction_id}"
    cases = (
        t"WHEN {table:l} THEN EXISTS (SELECT FROM psr.{table:i} WHERE id = row_id OFFSET 0)"
        for table in (*CORRECTABLE_TABLES, "mark")
    )
    query = t"""
        SELECT *, EXISTS (SELECT FROM psr.correction later
                          WHERE later.takes_back = correction.id
                            AND later.athlete_id = correction.athlete_id
                            AND later.id > correction.id
                         ) AS taken_back,
               CASE table_name {join_fragments(" ", cases):q} END AS row_exists
        FROM visible.correction WHERE {condition:q}
        ORDER BY id DESC LIMIT {limit} OFFSET {offset}"""
    with connection.cursor(row_factory=class_row(Correction)) as cursor:
        return cursor.execute(query).fetchall()


def get_corrected_columns(changes: list[Correction]) -> set[str]:
    return {
        name for change in changes if change.action == "correct" for name in change.changed_columns
    }


def _record_addition(
    connection: Connection, table: str, athlete_id: int, row_id: int, values: RowValues
) -> None:
    """Insert the history row for `row_id`. A trigger for this would slow every bulk INSERT."""
    new_values = Jsonb(dict.fromkeys(TABLE_SPECS[table].value_columns) | values)
    connection.execute(t"""
        INSERT INTO psr.correction (athlete_id, table_name, row_id, action, new_values)
        VALUES ({athlete_id}, {table}, {row_id}, 'add', {new_values})""")
