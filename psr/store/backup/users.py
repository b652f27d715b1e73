"""Preserve a store's users across a restore, which must not extend anyone's rights."""

import uuid
from typing import Any

from psycopg.types.json import Jsonb

from psr.store import introspection
from psr.store.introspection import Connection

Members = dict[str, dict[str, Any]]


def pop_members(connection: Connection) -> Members:
    """Delete the users' rows, and return them by name, with the athlete names in `squad`."""
    if "member" not in introspection.list_tables(connection):
        return {}
    query = """
        DELETE FROM psr.member m
        RETURNING name, '{"direct_sql": false}' || to_jsonb(m) || jsonb_build_object('squad', ARRAY(
            SELECT a.name FROM psr.squad JOIN psr.athlete a ON a.id = athlete_id
            WHERE squad.member = m.name ORDER BY 1))
    """
    return dict(connection.execute(query).fetchall())


def insert_members(connection: Connection, members: Members) -> None:
    """Insert the rows that `pop_members` returned, without creating or changing any role."""
    for name, member in members.items():
        connection.execute(
            t"""INSERT INTO psr.member
                SELECT * FROM jsonb_populate_record(NULL::psr.member, {Jsonb(member)})""",
        )
        connection.execute(
            t"""INSERT INTO psr.squad
                SELECT {name}, id FROM psr.athlete WHERE name = ANY ({member["squad"]}::text[])""",
        )


def restore_members(connection: Connection, current: Members, restored: Members) -> list[str]:
    """Insert `current`, or if it is empty `restored`. Return who needs a password."""
    # With a new tag, no existing role is mistaken for a user of the backup.
    members = current or {n: m | {"tag": f"PSR user {uuid.uuid4()}"} for n, m in restored.items()}
    insert_members(connection, members)
    connection.execute("SELECT psr.secure()")
    # For these users, the backup may be another squad's.
    unverified_names = [n for n, m in members.items() if restored.get(n, {}).get("tag") != m["tag"]]
    connection.execute(
        t"""SELECT psr.set_password(name, NULL), psr.disconnect(name) FROM psr.member
           WHERE name = ANY ({unverified_names}::text[]) AND psr.has_login(member)""",
    )
    for name in restored if current else ():
        if restored[name] != current.get(name):
            connection.execute(t"SELECT psr.forget_results({name})")
    for table in ("load", "source_file"):
        connection.execute(
            t"UPDATE psr.{table:i} SET loaded_by = NULL "
            t"WHERE loaded_by NOT IN (SELECT name FROM psr.member)"
        )
    connection.execute(
        "DELETE FROM psr.file_options WHERE loaded_by <> ALL (ARRAY(SELECT name FROM psr.member))"
        " AND loaded_by IS NOT NULL"
    )
    for table, column in (
        ("sync_source", "added_by"),
        ("digest_recipient", "member"),
        ("flag_default", "member"),
    ):
        connection.execute(t"""
            DELETE FROM psr.{table:i}
            WHERE {column:i} IS NOT NULL AND {column:i} <> ALL ({list(members)}::text[])""")
    return sorted(unverified_names)
