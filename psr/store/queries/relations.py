"""List and stream the tables and views that the current role may read."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from string.templatelib import Template
from typing import Any

from psycopg import sql
from psycopg.rows import class_row

from psr.errors import LimitExceededError
from psr.store.backup.pg_dump import TABLES_WITHOUT_DATA
from psr.store.connection import Connection

MAX_ROWS, MAX_CELLS = 1_048_575, 20_000_000  # The row limit is that of a spreadsheet.
SESSION_LOAD = t"psr.session_load(duration_min, intensity, coalesce(converted_load, given_load))"


@dataclass(frozen=True)
class Relation:
    schema: str
    name: str
    description: str
    columns: list[str]  # Only the columns that the current role may read.


def list_readable_relations(connection: Connection) -> list[Relation]:
    """Return the readable tables and views, except those of keys and tokens."""
    with connection.cursor(row_factory=class_row(Relation)) as cursor:
        return cursor.execute(t"""
            SELECT nspname AS schema, relname AS name,
                   coalesce(obj_description(relation.oid, 'pg_class'), '') AS description,
                   array_agg(attname::text ORDER BY attnum) AS columns
            FROM pg_class AS relation
            JOIN pg_namespace AS schema ON schema.oid = relnamespace
            JOIN pg_attribute ON attrelid = relation.oid AND attnum > 0 AND NOT attisdropped
            WHERE nspname IN ('psr', 'features', 'visible') AND relkind IN ('r', 'v')
              AND has_column_privilege(relation.oid, attnum, 'SELECT')
              AND nspname || '.' || relname <> ALL ({list(TABLES_WITHOUT_DATA)})
            GROUP BY relation.oid, nspname, relname ORDER BY 1, 2
        """).fetchall()


def stream_relation_rows(
    connection: Connection,
    relation: Relation,
    athlete_id: int | None,
    first: date | None,
    last: date | None,
) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
    """Return the header and the rows of `relation`, after checking the row limit.

    Rows gain their athlete's name, sessions their `load`, and results and tests `left_out`.
    The filters `athlete_id`, `first` and `last` apply only to rows that have an athlete or a date.
    """
    columns = {name: t"t.{name:i}" for name in relation.columns}
    source, owner_id = t"FROM {relation.schema:i}.{relation.name:i} AS t", None
    if "athlete_id" in columns or relation.name == "athlete":
        owner_id = columns.get("athlete_id", t"t.id")
    elif "recording_id" in columns:
        source += t" JOIN psr.recording AS r ON r.id = t.recording_id"
        owner_id = t"r.athlete_id"
    if owner_id and "athlete" not in columns and relation.name != "athlete":
        columns = {"athlete": t"(SELECT name FROM psr.athlete WHERE id = {owner_id:q})"} | columns
    if relation.name == "result":
        columns["left_out"] = _build_exclusion_reason(columns.get("result_id", t"t.id"))
    elif relation.name == "test_result":
        columns["left_out"] = _build_exclusion_reason(t"NULL")
    elif relation.name == "exercise":
        columns["load"] = SESSION_LOAD

    day_name = next((name for name in ("day", "week", "time") if name in columns), None)
    day = t"t.time::date" if day_name == "time" else columns.get(day_name or "")
    source += t" WHERE true"
    if athlete_id and owner_id:
        source += t" AND {owner_id:q} = {athlete_id:l}"
    elif athlete_id and "athlete" in columns:
        source += t" AND t.athlete = (SELECT name FROM psr.athlete WHERE id = {athlete_id:l})"
    if day and (first or last):
        source += t" AND {day:q} BETWEEN {first or date.min:l} AND {last or date.max:l}"
    max_rows = min(MAX_ROWS, MAX_CELLS // len(relation.columns))
    if connection.execute(t"SELECT {source:q} OFFSET {max_rows:l} LIMIT 1").rowcount:
        cause = f"That is over {max_rows:,} rows of {relation.name}."
        raise LimitExceededError(cause, hint="Choose one athlete, or fewer days.")
    sort_keys = [key for key in (owner_id, columns.get(day_name or "")) if key] or [t"1"]
    selected, order = (sql.SQL(", ").join(parts) for parts in (columns.values(), sort_keys))
    query = t"SELECT {selected:q} {source:q} ORDER BY {order:q}"
    return list(columns), _stream_rows(connection, query)


def _build_exclusion_reason(result_id: Template) -> Template:
    """Return an expression for why analyses omit the row `t`, which is NULL if they use it."""
    return t"""coalesce(
        CASE WHEN NOT psr.is_plausible_day(t.day) THEN 'implausible date' END,
        (SELECT coalesce(reason, 'marked') FROM psr.race_mark JOIN visible.mark ON mark.id = mark_id
         WHERE result_id = {result_id:q} AND mark.athlete_id = t.athlete_id
         ORDER BY mark_id LIMIT 1),
        (SELECT min(kind) FROM psr.mark
         WHERE athlete_id = t.athlete_id AND kind <> 'race' AND psr.is_plausible_mark(first_day)
           AND t.day BETWEEN first_day AND last_day))"""


def _stream_rows(connection: Connection, query: Template) -> Iterator[tuple[Any, ...]]:
    with connection.transaction(), connection.cursor("download") as cursor:
        cursor.itersize = 2000
        yield from cursor.execute(query)
