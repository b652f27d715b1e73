"""Queries that export the tables and feature views, with athlete names in place of keys."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from string.templatelib import Template

from psycopg import sql
from psycopg.abc import Buffer

from psr.csv_escaping import FORMULA_PATTERN
from psr.store import introspection
from psr.store.connection import Connection
from psr.store.queries.name_lookup import Athlete
from psr.store.queries.triathlons import list_linked_names

# Tables that have no meaning in another store. Only a backup includes them.
EXCLUDED_TABLES = {
    *("alembic_version", "schema_digest", "calendar", "recording_profile", "seal"),
    *("critical_power_fit", "flag_default"),
    *("scheduled_task", "secret", "sync_source", "sync_account", "sync_item", "digest_recipient"),
    *(
        "load",
        "source_file",
        "file_options",
        "replaced_row",
        "correction",
        "amendment",
        "recording_override",
    ),
    *("member", "squad", "saved_analysis", "dashboard_token", "erased_name"),
    *("login_session", "invitation", "calendar_feed", "backup_schedule", "entry_receipt"),
}
# A distinct header prevents an exported plan from being loaded as a training log.
CSV_HEADER_OVERRIDES = {("planned_session", "day"): "planned_date"}
DUCKDB_TYPES = {
    "bool": "BOOLEAN",
    "int2": "SMALLINT",
    "int4": "INTEGER",
    "int8": "BIGINT",
    "float4": "FLOAT",
    "float8": "DOUBLE",
    "numeric": "DOUBLE",
    "date": "DATE",
    "time": "TIME",
    "timestamp": "TIMESTAMP",
    "timestamptz": "TIMESTAMPTZ",
    "json": "JSON",
    "jsonb": "JSON",
}


@dataclass(frozen=True)
class TableExtract:
    """The export query of one table or view.

    `columns` maps column names to DuckDB types. `withheld` lists the columns that the current role
    may not read.
    """

    name: str
    columns: dict[str, str]
    query: Template
    withheld: tuple[str, ...] = ()

    @contextmanager
    def stream_csv(
        self, connection: Connection, *, for_spreadsheets: bool
    ) -> Iterator[Iterator[Buffer]]:
        """Yield an iterator of CSV rows. `for_spreadsheets` adds a header and escapes formulas."""
        expressions, text_columns = [], []
        for name, duckdb_type in self.columns.items():
            expression = t"array_to_json({name:i})" if duckdb_type.endswith("[]") else t"{name:i}"
            if duckdb_type == "VARCHAR":
                text_columns.append(t"{name:i}")
                if for_spreadsheets:
                    expression = rt"regexp_replace({name:i}::text, {FORMULA_PATTERN:l}, E'''\\1')"
            header = CSV_HEADER_OVERRIDES.get((self.name, name), name)
            expressions.append(t"{expression:q} AS {header:i}")
        quoting = t", FORCE_QUOTE ({sql.SQL(', ').join(text_columns):q})" if text_columns else t""
        statement = t"""COPY (SELECT {sql.SQL(", ").join(expressions):q} FROM ({self.query:q}) AS t)
                        TO STDOUT (FORMAT csv, HEADER {for_spreadsheets:l}{quoting:q})"""
        with connection.cursor() as cursor, cursor.copy(statement) as copy:
            yield iter(copy)


def begin_snapshot(connection: Connection) -> None:
    """Make the transaction a read-only snapshot with fixed output formats."""
    connection.execute("""
        SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
        SET LOCAL TimeZone = UTC; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3
    """)


def iter_table_extracts(connection: Connection, athlete: Athlete | None) -> Iterator[TableExtract]:
    masked = {r.name for r in introspection.list_relations(connection) if r.schema == "visible"}
    for name in introspection.list_tables(connection):
        if name in EXCLUDED_TABLES:
            continue
        if readable := introspection.read_column_types(connection, name):
            columns = introspection.read_column_types(connection, name, include_unreadable=True)
            withheld = tuple(f"{name}.{column}" for column in columns if column not in readable)
            schema, exported = ("visible", columns) if name in masked else ("psr", readable)
            extract = _build_table_extract(connection, schema, name, exported, athlete)
            yield replace(extract, withheld=withheld)


def iter_feature_extracts(
    connection: Connection, athlete: Athlete | None
) -> Iterator[TableExtract]:
    for view in introspection.list_relations(connection):
        columns = introspection.read_column_types(connection, view.name, view.schema)
        if view.schema != "features" or not columns:
            continue
        query = t"SELECT * FROM features.{view.name:i}"
        if athlete and "athlete" not in columns:
            continue
        if athlete and view.name == "triathlon_split":
            query += t" WHERE " + _build_linked_name_filter(connection, "athlete", athlete)
        elif athlete:
            query += t" WHERE athlete = {athlete.name:l}"
        yield TableExtract(
            view.name, {c: _get_duckdb_type(type_name) for c, type_name in columns.items()}, query
        )


def _build_table_extract(
    connection: Connection,
    schema: str,
    name: str,
    column_types: dict[str, str],
    athlete: Athlete | None,
) -> TableExtract:
    """Return the extract of the table `name`, restricted to `athlete` if one is given.

    Only psr.recording retains its keys: samples refer to `id`, and `source_file_id` groups the
    recordings of one file.
    """
    columns, expressions, join = {}, [], t""
    owner_id = t"t.id" if name == "athlete" else None
    if "athlete_id" in column_types:
        join, owner_id = t"JOIN psr.athlete a ON a.id = t.athlete_id", t"a.id"
        columns["athlete"] = "VARCHAR"
        expressions.append(t"a.name AS athlete")
    elif "recording_id" in column_types:
        join, owner_id = t"JOIN psr.recording r ON r.id = t.recording_id", t"r.athlete_id"
    for column, type_name in column_types.items():
        if column == "athlete_id" or (column in ("id", "source_file_id") and name != "recording"):
            continue
        is_channel = name == "recording_samples" and type_name.startswith("_")
        columns[column] = _get_duckdb_type(type_name[1:] if is_channel else type_name)
        expressions.append(t"unnest(t.{column:i}) AS {column:i}" if is_channel else t"t.{column:i}")
    condition = t"true"
    if athlete and owner_id:
        condition = t"{owner_id:q} = {athlete.id:l}"
    elif athlete and name == "triathlon_result":
        condition = _build_linked_name_filter(connection, "name", athlete)
    elif athlete and name == "venue_record":
        condition = t"event IN (SELECT event FROM psr.result WHERE athlete_id = {athlete.id:l})"
    order = t"t.id" if "id" in column_types else t"1" if name == "recording_samples" else t"1, 2"
    query = t"""SELECT {sql.SQL(", ").join(expressions):q} FROM {schema:i}.{name:i} t {join:q}
                WHERE {condition:q} ORDER BY {order:q}"""
    return TableExtract(name, columns, query)


def _build_linked_name_filter(connection: Connection, column: str, athlete: Athlete) -> Template:
    names = list_linked_names(connection, athlete.id) or [athlete.name]
    return t"psr.name_key({column:i}) IN (SELECT psr.name_key(unnest({names:l}::text[])))"


def _get_duckdb_type(type_name: str) -> str:
    return DUCKDB_TYPES.get(type_name.removeprefix("_"), "VARCHAR") + "[]" * type_name.startswith(
        "_"
    )
