"""Record manual changes of marks in psr.correction, and revert them."""

from collections.abc import Iterator
from contextlib import contextmanager

from psycopg.types.json import Jsonb

from psr.store.connection import Connection
from psr.store.statements import join_identifiers
from psr.store.writes.locks import save_transaction
from psr.store.writes.manual_entries import Correction, begin_manual_changes
from psr.store.writes.manual_overrides import RowValues
from psr.store.writes.mark_deletion import delete_mark_row

MARK_COLUMNS = (
    *("kind", "first_day", "last_day", "event", "reason"),
    *("race_status", "race_time_s", "race_start"),
)


@contextmanager
def record_mark_changes(
    connection: Connection, athlete_id: int, takes_back: int | None = None
) -> Iterator[dict[int, RowValues]]:
    """Yield the marks of `athlete_id` by id, and record how the block changes them."""
    with save_transaction(connection, athlete_id):
        begin_manual_changes(connection, takes_back)
        yield (before := _read_mark_values(connection, athlete_id))
        after = _read_mark_values(connection, athlete_id)
        for mark_id in before | after:
            if (old := before.get(mark_id)) != (new := after.get(mark_id)):
                action = "correct" if old and new else "delete" if old else "add"
                connection.execute(t"""
                    INSERT INTO psr.correction
                        (athlete_id, table_name, row_id, action, old_values, new_values)
                    VALUES ({athlete_id}, 'mark', {mark_id}, {action},
                            {old and Jsonb(old)}, {new and Jsonb(new)})""")


def revert_mark_change(connection: Connection, change: Correction) -> bool:
    """Restore the old values of `change`. Return False if an equal mark has been added since."""
    if change.action == "add":
        return delete_mark_row(connection, change.row_id)
    columns, old_values = join_identifiers(MARK_COLUMNS), change.old_values or {}
    statement = t"UPDATE psr.mark SET reason = {old_values['reason']} WHERE id = {change.row_id}"
    if change.action == "delete":
        statement = t"""
            INSERT INTO psr.mark (id, athlete_id, {columns:q}) OVERRIDING SYSTEM VALUE
            SELECT {change.row_id}, {change.athlete_id}, {columns:q}
            FROM jsonb_populate_record(NULL::psr.mark, {Jsonb(old_values)})
            ON CONFLICT DO NOTHING"""
    return bool(connection.execute(statement).rowcount)


def _read_mark_values(connection: Connection, athlete_id: int) -> dict[int, RowValues]:
    """Return the marks by id. A reason that the user may not read is a token."""
    query = t"""SELECT id, psr.picked(to_jsonb(mark), {list(MARK_COLUMNS)})
                FROM visible.mark WHERE athlete_id = {athlete_id}"""
    return dict(connection.execute(query).fetchall())
