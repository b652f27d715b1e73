"""Restore a backup and upgrade it, in one transaction."""

from dataclasses import dataclass
from pathlib import Path

from psycopg import sql

from psr.errors import (
    ConflictError,
)
from psr.messages import Parameter
from psr.store import introspection, schema
from psr.store.backup import pg_dump
from psr.store.backup.create import create_automatic_backup
from psr.store.backup.users import pop_members, restore_members
from psr.store.introspection import NOT_SYSTEM, PSR_SCHEMAS, Connection
from psr.store.statements import fetch_value


@dataclass(frozen=True)
class RestoreResult:
    """`format` is the backup's own. `previous` is a backup of what it replaced, if anything."""

    format: str
    athletes: int
    previous: Path | None
    users_without_password: list[str]


def restore_backup(
    url: str,
    path: Path,
    backup_directory: Path,
    after_migration: schema.MigrationHook,
    *,
    replace: bool = False,
) -> RestoreResult:
    """Restore `path` to `url`. `replace` overwrites data, after saving it in `backup_directory`."""
    with schema.begin_schema_change(url, after_migration) as (connection, install_schema):
        revision = pg_dump.read_store_format(path, pg_dump.get_server_major(connection))
        schema.check_format(revision, "This backup")
        introspection.require_full_access(connection, "restore it")
        foreign = [
            str(r) for r in introspection.list_relations(connection) if r.schema not in PSR_SCHEMAS
        ]
        previous = None
        if introspection.has_data(connection) or foreign:
            if not replace:
                raise ConflictError(
                    f"The database holds {foreign[0] if foreign else 'data'} already.",
                    parameter="replace",
                    hint=t"Restore into a new directory or an empty database, or add "
                    t"{Parameter('replace')} to replace all that it holds, after a backup.",
                )
            previous = create_automatic_backup("restore", url, backup_directory)
        # These describe the present users and erasures, which a restore must not revert.
        retained_rows = {
            table: fetch_value(connection, t"SELECT json_agg(t)::text FROM psr.{table:i} t")
            for table in introspection.list_tables(connection)
            if table in ("dashboard_token", "erased_name", "secret")
        }
        current_members = pop_members(connection)
        _drop_schemas(connection, everything=previous is not None)
        pg_dump.replay_dump(connection, path)
        schema.check_versions(connection, "This backup", force=True)
        _set_security_invoker(connection)
        restored_members = pop_members(connection)
        install_schema()
        locked_users = restore_members(connection, current_members, restored_members)
        for table, rows_json in retained_rows.items():
            connection.execute(t"""
                INSERT INTO psr.{table:i}
                SELECT * FROM json_populate_recordset(NULL::psr.{table:i}, {rows_json})
                ON CONFLICT DO NOTHING""")
        connection.execute("""
            DELETE FROM psr.secret WHERE id NOT IN (
                SELECT secret_id FROM psr.sync_source
                UNION SELECT secret_id FROM psr.digest_recipient)""")
        for table in introspection.list_tables(connection):
            connection.execute(t"ANALYZE psr.{table:i}")
        athlete_count = connection.execute("SELECT count(*) FROM psr.athlete").fetchall()[0][0]
    return RestoreResult(revision, athlete_count, previous, locked_users)


def _drop_schemas(connection: Connection, *, everything: bool) -> None:
    schemas = connection.execute(t"SELECT nspname FROM pg_namespace WHERE {NOT_SYSTEM:q}")
    for (name,) in schemas.fetchall():
        if everything or name in PSR_SCHEMAS:
            connection.execute(t"DROP SCHEMA {name:i} CASCADE")
    if everything:
        connection.execute("""CREATE SCHEMA public AUTHORIZATION pg_database_owner;
                              GRANT USAGE ON SCHEMA public TO PUBLIC""")


def _set_security_invoker(connection: Connection) -> None:
    """Keep analysts' views and functions from running with the rights of their new owner."""
    for view in introspection.list_relations(connection):
        if view.kind == "v" and view.schema not in PSR_SCHEMAS:
            connection.execute(t"ALTER VIEW {view.identifier:i} SET (security_invoker)")
    definers = connection.execute(
        t"""SELECT p.oid::regprocedure::text
            FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
            WHERE prosecdef AND {NOT_SYSTEM:q} AND nspname <> ALL({list(PSR_SCHEMAS)})
              AND p.xmin = pg_current_xact_id()::xid"""
    )
    for (signature,) in definers.fetchall():
        connection.execute(t"ALTER ROUTINE {sql.SQL(signature):q} SECURITY INVOKER")
