"""List the store's relations from PostgreSQL's catalog, so that no new table is overlooked."""

from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg import sql

from psr.errors import (
    PermissionDeniedError,
)

Connection = psycopg.Connection[Any]
PSR_SCHEMAS = ("psr", "features", "visible")
# The tables that have rows in a new store, or as soon as it is served.
SEEDED_TABLES = {
    *("alembic_version", "schema_digest", "calendar", "zone", "speed_limit"),
    *("scheduled_task", "backup_schedule", "login_session"),
}
NOT_SYSTEM = t"nspname !~ '^pg_' AND nspname <> 'information_schema'"


@dataclass(frozen=True)
class Relation:
    """`kind` is r for a table, v for a view and m for a materialised view."""

    schema: str
    name: str
    kind: str

    @property
    def identifier(self) -> sql.Identifier:
        return sql.Identifier(self.schema, self.name)

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"


def list_relations(connection: Connection) -> list[Relation]:
    """Return the tables and views of PSR and its users, without system and extension ones."""
    query = t"""
        SELECT nspname, relname, relkind::text
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE relkind IN ('r', 'v', 'm') AND {NOT_SYSTEM:q}
          AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass
                                                  AND objid = c.oid AND deptype = 'e')
        ORDER BY 1, 2
    """
    return [Relation(*row) for row in connection.execute(query)]


def list_tables(connection: Connection) -> list[str]:
    """Return the names of the tables in schema psr."""
    return [r.name for r in list_relations(connection) if (r.schema, r.kind) == ("psr", "r")]


def read_column_types(
    connection: Connection, name: str, schema: str = "psr", *, include_unreadable: bool = False
) -> dict[str, str]:
    """Return the type name of each column of `schema`.`name` that the role may read."""
    query = t"""
        SELECT attname, typname
        FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
        JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = relnamespace
        WHERE nspname = {schema} AND relname = {name} AND attnum > 0 AND NOT attisdropped
          AND ({include_unreadable} OR has_column_privilege(attrelid, attnum, 'SELECT'))
        ORDER BY attnum
    """
    return dict(connection.execute(query).fetchall())


def list_references(
    connection: Connection, table: str, *, cascading: bool = False
) -> list[tuple[Relation, str]]:
    """Return each (relation, column) with a foreign key to `table`, or only `cascading` ones."""
    query = t"""
        SELECT n.nspname, t.relname, a.attname
        FROM pg_constraint c
        JOIN pg_class t ON t.oid = c.conrelid
        JOIN pg_namespace n ON n.oid = t.relnamespace
        JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.conrelid, c.conkey[1])
        WHERE c.confrelid = {f"psr.{table}"}::regclass AND (c.confdeltype = 'c' OR NOT {cascading})
        ORDER BY 1, 2, 3
    """
    rows = connection.execute(query)
    return [(Relation(schema, name, "r"), column) for schema, name, column in rows]


def has_data(connection: Connection) -> bool:
    """Return whether any unseeded table has a row, in a store of any format."""
    return any(
        connection.execute(t"SELECT FROM psr.{table:i} LIMIT 1").rowcount
        for table in list_tables(connection)
        if table not in SEEDED_TABLES
    )


def require_full_access(connection: Connection, task: str) -> None:
    """Raise `PermissionDeniedError` about `task` if any row or column is hidden from the role."""
    restricted_tables = connection.execute("""
        SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE nspname = 'psr' AND relkind = 'r'
          AND (row_security_active(c.oid) OR NOT has_table_privilege(c.oid, 'SELECT'))
    """)
    if restricted_tables.rowcount:
        raise PermissionDeniedError(
            f'The login "{connection.info.user}" sees only a part of the store, so it cannot '
            f"{task}. Ask the store's owner."
        )
