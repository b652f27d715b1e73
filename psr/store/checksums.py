"""Detect whether the inputs of a computation have changed. Undoing a change restores a checksum.

PostgreSQL reports which tables a computation read, so no caller lists them.
"""

from collections.abc import Callable, Collection, Mapping, Sequence

from psycopg import sql

from psr.store.connection import Connection
from psr.store.queries.export_tables import EXCLUDED_TABLES

Checksums = dict[str, str]  # By table name.

# A transaction holds a lock on each table that it used, also through views and functions. A table
# that is keyed by recording alone is written once with its recording, so psr.recording covers it.
LOCKED_TABLES = """
    SELECT DISTINCT CASE WHEN 'recording_id' = ANY (columns) AND 'athlete_id' <> ALL (columns)
                         THEN 'recording' ELSE relname END
    FROM pg_locks JOIN pg_class ON pg_class.oid = relation,
         LATERAL (SELECT array_agg(attname) AS columns FROM pg_attribute
                  WHERE attrelid = relation) AS attributes
    WHERE pid = pg_backend_pid() AND relnamespace = 'psr'::regnamespace AND relkind = 'r'
"""
# Surrogate keys change on a reload. Free text and positions enter no computation.
VALUE_COLUMNS = """
    SELECT relname, array_agg(attname::text ORDER BY attnum)
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relnamespace = 'psr'::regnamespace AND relkind = 'r' AND relname = ANY (%s)
      AND attnum > 0 AND NOT attisdropped AND attname NOT IN ('id', 'source_file_id')
      AND psr.needed_grant(relname, attname, atttypid) IS NULL
    GROUP BY relname
"""


def run_with_checksums[T](
    connection: Connection,
    athlete_id: int | None,
    compute: Callable[[], T],
    reads_other_athletes: Callable[[T], bool] = lambda _: False,
) -> tuple[T, Checksums]:
    """Return the result of `compute`, and a checksum of each table that it read on `connection`.

    Both see one snapshot, so a concurrent write makes the result outdated. The checksums cover the
    rows of `athlete_id`. With None, or a result that `reads_other_athletes`, they cover those of
    every visible athlete.
    """
    with connection.transaction():
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        result = compute()
        tables = {table for (table,) in connection.execute(LOCKED_TABLES)} - EXCLUDED_TABLES
        scope = None if reads_other_athletes(result) else athlete_id
        return result, compute_checksums(connection, scope, tables)


def compute_checksums(
    connection: Connection, athlete_id: int | None, tables: Collection[str]
) -> Checksums:
    """Return the current checksum of each of `tables` that exists."""
    columns: dict[str, list[str]] = dict(
        connection.execute(VALUE_COLUMNS, [list(tables)]).fetchall()
    )
    queries = [_build_query(table, names, athlete_id) for table, names in columns.items()]
    if not queries:
        return {}
    return dict(connection.execute(sql.SQL(" UNION ALL ").join(queries)).fetchall())


def find_changed_tables(stored: Mapping[str, str], current: Mapping[str, str]) -> list[str]:
    """Return the keys of `stored` whose checksum is missing from `current` or differs."""
    return [table for table, checksum in stored.items() if current.get(table) != checksum]


def _build_query(table: str, columns: Sequence[str], athlete_id: int | None) -> sql.Composed:
    condition: sql.Composable = sql.SQL("true")
    if athlete_id and (table == "athlete" or "athlete_id" in columns):
        key = sql.Identifier("id" if table == "athlete" else "athlete_id")
        condition = sql.SQL("{} = {}").format(key, athlete_id)
    # Hashing a row is nearly linear in its values, so a second hash precedes the sum.
    return sql.SQL("""
        SELECT {}, concat(sum(hashint8extended(hash_record_extended(ROW({}), 0), 0)))
        FROM {} WHERE {}
    """).format(
        table,
        sql.SQL(", ").join(map(sql.Identifier, columns)),
        sql.Identifier("psr", table),
        condition,
    )
