"""List loads, save the rows that each replaces, and undo one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from string.templatelib import Template

from psycopg.rows import class_row

from psr.errors import ConflictError
from psr.messages import Command, join_messages
from psr.store import introspection
from psr.store.connection import Connection
from psr.store.statements import fetch_column, fetch_value, join_fragments, join_identifiers
from psr.store.writes import locks
from psr.store.writes.assigned_sports import restore_assigned_sports
from psr.store.writes.comment_tokenization import get_readable_relation
from psr.store.writes.table_specs import TABLE_SPECS


@dataclass(frozen=True)
class LoadRecord:
    """One load that changed the store, with its row counts."""

    id: int
    loaded_at: datetime
    files: list[str]
    added: int
    updated: int
    removed: int


@contextmanager
def create_load(connection: Connection) -> Iterator[int]:
    """Yield the id of a new load, which is deleted afterwards unless a file refers to it."""
    yield fetch_value(connection, "INSERT INTO psr.load DEFAULT VALUES RETURNING id")
    delete_empty_loads(connection)


def delete_empty_loads(connection: Connection) -> None:
    connection.execute(
        "DELETE FROM psr.load l WHERE NOT EXISTS (SELECT FROM psr.source_file WHERE load_id = l.id)"
    )


def list_loads(connection: Connection) -> list[LoadRecord]:
    """Return the visible loads, oldest first."""
    with connection.cursor(row_factory=class_row(LoadRecord)) as cursor:
        return cursor.execute("""
            SELECT load.id, loaded_at, array_agg(DISTINCT path) AS files, sum(rows_added) AS added,
                   sum(rows_updated) AS updated, sum(rows_removed) AS removed
            FROM psr.load JOIN (SELECT load_id, path, rows_added, rows_updated, rows_removed
                                FROM psr.source_file) AS file ON load_id = load.id
            GROUP BY load.id ORDER BY load.id""").fetchall()


def save_rows(connection: Connection, table: str, row_ids: list[int], file_id: int) -> None:
    """Save `row_ids` of `table` for `undo_load`, before the file `file_id` changes them."""
    connection.execute(t"""
        INSERT INTO psr.replaced_row (source_file_id, table_name, row_id, old_row)
        SELECT {file_id}, {table}, id, to_jsonb(stored)
        FROM {get_readable_relation(table):i} AS stored WHERE id = ANY ({row_ids}::bigint[])
        ON CONFLICT DO NOTHING""")


def update_rows(connection: Connection, table: str, columns: Sequence[str], rows: Template) -> None:
    """Copy `columns` from the relation `rows` to the rows of `table` with the same id."""
    names = [column for column in columns if column != "id"]
    same_athlete = t"new.athlete_id = stored.athlete_id" if "athlete_id" in columns else t"true"
    connection.execute(t"""
        UPDATE psr.{table:i} AS stored
        SET ({join_identifiers(names):q}) = ROW({join_identifiers(names, "new"):q})
        FROM {rows:q} AS new WHERE new.id = stored.id AND {same_athlete:q}""")


def drop_empty_athletes(
    connection: Connection, athlete_ids: list[int], *, file_id: int | None = None
) -> tuple[str, ...]:
    """Delete those of `athlete_ids` that a file created and no row refers to. Return their names.

    With `file_id`, undoing that file restores them.
    """
    if not athlete_ids:
        return ()
    conditions = (
        t"NOT EXISTS (SELECT FROM {table.identifier:i} AS child WHERE child.{column:i} = parent.id)"
        for table, column in introspection.list_references(connection, "athlete")
        if table.name != "squad"
    )
    query = t"""
        SELECT id FROM psr.athlete AS parent
        WHERE source_file_id IN (SELECT id FROM psr.source_file) AND psr.is_at_least('coach')
          AND {join_fragments(" AND ", conditions):q}"""
    candidate_ids = fetch_column(connection, t"{query:q} AND id = ANY ({athlete_ids}::int[])")
    # The deletion would cascade to a row that a save commits after the check.
    locks.lock_athletes(connection, candidate_ids)
    empty_ids = fetch_column(connection, t"{query:q} AND id = ANY ({candidate_ids}::int[])")
    if file_id:
        save_rows(connection, "athlete", empty_ids, file_id)
    statement = t"DELETE FROM psr.athlete WHERE id = ANY ({empty_ids}::int[]) RETURNING name"
    return tuple(fetch_column(connection, statement))


def undo_load(connection: Connection, load_id: int) -> None:
    """Revert the files of `load_id`, newest first. The caller holds the transaction and lock."""
    _check_no_dependent_loads(connection, load_id)
    references = introspection.list_references(connection, "source_file", cascading=True)
    settings_tables = [table.name for table, _ in references if table.schema == "psr"]
    files = t"SELECT id FROM psr.source_file WHERE load_id = {load_id} ORDER BY id DESC"
    for file_id in fetch_column(connection, files):
        of_file = t"source_file_id = {file_id}"
        query = t"SELECT DISTINCT table_name FROM psr.replaced_row WHERE {of_file:q}"
        for table in sorted(fetch_column(connection, query), key=lambda name: name != "athlete"):
            if table == "recording":
                restore_assigned_sports(connection, file_id)
            else:
                _restore_rows(connection, table, file_id)
        for table in (*TABLE_SPECS, *settings_tables):
            connection.execute(t"DELETE FROM psr.{table:i} WHERE {of_file:q}")
        created_ids = fetch_column(connection, t"SELECT id FROM psr.athlete WHERE {of_file:q}")
        drop_empty_athletes(connection, created_ids)
        connection.execute(t"DELETE FROM psr.source_file WHERE id = {file_id}")
    connection.execute(t"DELETE FROM psr.load WHERE id = {load_id}")


def _check_no_dependent_loads(connection: Connection, load_id: int) -> None:
    query = t"""
        SELECT DISTINCT later.load_id
        FROM psr.source_file AS file
        JOIN visible.source_file AS later ON later.load_id > file.load_id
        WHERE file.load_id = {load_id}
          AND (file.overlaps_ids || coalesce(file.version_of, file.id))
              && (later.overlaps_ids || later.family_id)
        ORDER BY 1 DESC"""
    if later_ids := fetch_column(connection, query):
        commands = join_messages(", then ", [t"{Command(f'undo {i}')}" for i in later_ids])
        raise ConflictError(
            f"A later load has some of the rows of load {load_id}.",
            value=load_id,
            hint=t"First: {commands}.",
        )


def _restore_rows(connection: Connection, table: str, file_id: int) -> None:
    is_saved = t"replaced_row.source_file_id = {file_id} AND table_name = {table}"
    query = t"""
        SELECT attname FROM pg_attribute
        WHERE attrelid = {f"psr.{table}"}::regclass AND attnum > 0 AND NOT attisdropped
          AND attgenerated = ''
          AND (SELECT old_row FROM visible.replaced_row WHERE {is_saved:q} LIMIT 1) ? attname"""
    columns = fetch_column(connection, query)
    rows = t"""(
        SELECT saved.*
        FROM visible.replaced_row, jsonb_populate_record(NULL::psr.{table:i}, old_row) AS saved
        WHERE {is_saved:q})"""
    update_rows(connection, table, columns, rows)
    # The rows of an athlete who has since been deleted manually stay deleted.
    has_athlete = (
        t"athlete_id IN (SELECT id FROM psr.athlete)" if "athlete_id" in columns else t"true"
    )
    connection.execute(t"""
        INSERT INTO psr.{table:i} ({join_identifiers(columns):q}) OVERRIDING SYSTEM VALUE
        SELECT {join_identifiers(columns):q} FROM {rows:q} AS saved
        WHERE {has_athlete:q} AND NOT EXISTS (SELECT FROM psr.{table:i} WHERE id = saved.id)""")
