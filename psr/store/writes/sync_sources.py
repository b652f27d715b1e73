"""Read and write sync sources, their accounts, and the states of the items that they fetched."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any
from uuid import UUID

from psycopg.rows import class_row

from psr.loaders.connectors.interface import ItemState
from psr.store.connection import Connection
from psr.store.statements import fetch_value, join_fragments, join_identifiers


@dataclass(frozen=True)
class SyncSource:
    """A row of psr.sync_source, with the name of its athlete."""

    id: int
    kind: str
    added_by: str | None
    athlete_id: int | None
    athlete: str | None
    directory: str | None
    by_folder: bool
    since: date | None
    secret_id: UUID
    is_requested: bool
    started_at: datetime | None
    succeeded_at: datetime | None
    retry_at: datetime | None
    added: int
    updated: int
    error: str | None
    notes: list[str]


def read_sources(connection: Connection) -> list[SyncSource]:
    """Return the sources that the user sees, oldest first."""
    query = """SELECT source.*, athlete.name AS athlete FROM psr.sync_source AS source
               LEFT JOIN psr.athlete ON athlete.id = athlete_id ORDER BY source.id"""
    with connection.cursor(row_factory=class_row(SyncSource)) as cursor:
        return cursor.execute(query).fetchall()


def insert_source(connection: Connection, **values: Any) -> int:
    arguments = join_fragments(", ", (t"{value}" for value in values.values()))
    statement = t"""INSERT INTO psr.sync_source ({join_identifiers(values):q})
                    VALUES ({arguments:q}) RETURNING id"""
    return fetch_value(connection, statement)


def update_source(connection: Connection, source_id: int, **values: Any) -> None:
    assignments = join_fragments(", ", (t"{name:i} = {value}" for name, value in values.items()))
    connection.execute(t"UPDATE psr.sync_source SET {assignments:q} WHERE id = {source_id}")


def delete_source(connection: Connection, source_id: int) -> None:
    connection.execute(t"DELETE FROM psr.sync_source WHERE id = {source_id}")


def read_accounts(connection: Connection, source_id: int) -> dict[str, tuple[int, int | None]]:
    """Return the id and the athlete id of each account of `source_id`, by remote id."""
    query = t"SELECT remote_id, id, athlete_id FROM psr.sync_account WHERE source_id = {source_id}"
    return {row[0]: row[1:] for row in connection.execute(query)}


def insert_account(
    connection: Connection, source_id: int, remote_id: str, athlete_id: int | None
) -> int:
    statement = t"""INSERT INTO psr.sync_account (source_id, remote_id, athlete_id)
                    VALUES ({source_id}, {remote_id}, {athlete_id}) RETURNING id"""
    return fetch_value(connection, statement)


def read_item_states(connection: Connection, account_id: int) -> dict[str, ItemState]:
    query = t"SELECT key, version, detail FROM psr.sync_item WHERE account_id = {account_id}"
    return {key: ItemState(version, detail) for key, version, detail in connection.execute(query)}


def read_item_version(connection: Connection, source_id: int, key: str) -> str | None:
    """Return the version of the item `key` of `source_id`, which has one account."""
    query = t"""SELECT max(version) FROM psr.sync_item JOIN psr.sync_account ON id = account_id
                WHERE source_id = {source_id} AND key = {key}"""
    return fetch_value(connection, query)


def write_item_states(
    connection: Connection, account_id: int, states: Mapping[str, ItemState]
) -> None:
    """Upsert `states`, unless the account was deleted during the sync."""
    versions, details = [s.version for s in states.values()], [s.detail for s in states.values()]
    connection.execute(t"""
        INSERT INTO psr.sync_item
        SELECT id, item.* FROM psr.sync_account,
             unnest({list(states)}::text[], {versions}::text[], {details}::text[]) AS item
        WHERE id = {account_id}
        ON CONFLICT (account_id, key) DO UPDATE
        SET version = excluded.version, detail = excluded.detail""")


def has_loaded_file(connection: Connection, path: str) -> bool:
    return fetch_value(
        connection, t"SELECT EXISTS (SELECT FROM psr.source_file WHERE path = {path})"
    )


def format_erased_account(remote_id: str) -> str:
    """Return the name under which psr.erased_name has the account `remote_id`."""
    return f"sync account {remote_id}"


def record_erased_accounts(connection: Connection, athlete_id: int) -> None:
    """Keep the accounts of `athlete_id` out of later syncs, whatever name they have then."""
    connection.execute(t"""
        SELECT psr.record_erased_names(ARRAY(
            SELECT {format_erased_account("")} || remote_id FROM psr.sync_account
            WHERE athlete_id = {athlete_id} AND remote_id <> ''))""")
    # The messages can contain the athlete's name. The next sync writes those that still apply.
    connection.execute("""
        UPDATE psr.sync_source SET error = NULL, notes = '{}', is_requested = true
        WHERE kind <> 'garmin' AND (error IS NOT NULL OR notes <> '{}')""")
