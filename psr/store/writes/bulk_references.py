"""Check the foreign keys of a large insert once per distinct value, instead of once per row.

PostgreSQL runs a query for each row and key, which takes twice as long as the insert itself.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
from psycopg import sql

from psr.store.connection import Connection
from psr.store.statements import fetch_value

MIN_ROW_COUNT = 300
INSERT_TRIGGER_BIT = 4  # In pg_trigger.tgtype.


@contextmanager
def check_references_in_bulk(
    connection: Connection, table: str, frame: pd.DataFrame
) -> Iterator[None]:
    """Disable the per-row checks of foreign keys while `frame` is inserted into psr.`table`.

    They stay enabled unless `_can_skip_checks` and `_lock_referenced_rows` both succeed. The caller
    holds a transaction, whose rollback also restores them.
    """
    is_skipped = (
        len(frame) >= MIN_ROW_COUNT
        and _can_skip_checks(connection, table)
        and _lock_referenced_rows(connection, table, frame)
    )
    if is_skipped:
        connection.execute("SET LOCAL session_replication_role = replica")
    yield
    if is_skipped:
        connection.execute("SET LOCAL session_replication_role = origin")


def _can_skip_checks(connection: Connection, table: str) -> bool:
    """Return whether the role may enter replica mode, and it would skip only single-column keys.

    PSR's insert triggers are `ENABLE ALWAYS`. One that an analyst has added usually is not.
    """
    query = t"""
        SELECT has_parameter_privilege('session_replication_role', 'SET')
           AND current_setting('session_replication_role') = 'origin'
           AND NOT EXISTS (
               SELECT FROM pg_trigger LEFT JOIN pg_constraint AS key ON key.oid = tgconstraint
               WHERE tgrelid = {f"psr.{table}"}::regclass AND tgenabled IN ('O', 'R')
                 AND tgtype & {INSERT_TRIGGER_BIT} > 0
                 AND (contype, cardinality(conkey)) IS DISTINCT FROM ('f', 1))"""
    return fetch_value(connection, query)


def _lock_referenced_rows(connection: Connection, table: str, frame: pd.DataFrame) -> bool:
    """Lock the rows that `frame` refers to, as a foreign key does. Return whether all exist."""
    references = connection.execute(t"""
        SELECT child.attname, child.atthasdef, confrelid::regclass::text, parent.attname
        FROM pg_constraint
        JOIN pg_attribute AS child ON (child.attrelid, child.attnum) = (conrelid, conkey[1])
        JOIN pg_attribute AS parent ON (parent.attrelid, parent.attnum) = (confrelid, confkey[1])
        WHERE conrelid = {f"psr.{table}"}::regclass AND contype = 'f'""").fetchall()
    for column, has_default, parent_table, parent_column in references:
        if column not in frame:
            if has_default:
                return False
        elif frame[column].dtype != "int64":
            return False
        else:
            keys = frame[column].unique().tolist()
            locked_rows = connection.execute(t"""
                SELECT FROM {sql.SQL(parent_table):q}
                WHERE {parent_column:i} = ANY ({keys}::bigint[]) FOR KEY SHARE""")
            if locked_rows.rowcount < len(keys):
                return False
    return True
