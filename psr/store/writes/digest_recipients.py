"""Read and write the endpoints of the digest. Only the store's owner has access."""

from dataclasses import dataclass
from datetime import date
from uuid import UUID

from psycopg.rows import class_row

from psr.store.connection import Connection
from psr.store.statements import fetch_value


@dataclass(frozen=True)
class Recipient:
    """A row of psr.digest_recipient."""

    id: int
    member: str | None
    service: str
    secret_id: UUID
    sent_days: list[date]
    error: str | None


def read_recipients(connection: Connection) -> list[Recipient]:
    with connection.cursor(row_factory=class_row(Recipient)) as cursor:
        return cursor.execute("SELECT * FROM psr.digest_recipient ORDER BY id").fetchall()


def insert_recipient(
    connection: Connection, member: str | None, service: str, secret_id: UUID
) -> int:
    statement = t"""INSERT INTO psr.digest_recipient (member, service, secret_id)
                    VALUES ({member}, {service}, {secret_id}) RETURNING id"""
    return fetch_value(connection, statement)


def delete_recipient(connection: Connection, recipient_id: int) -> bool:
    """Delete `recipient_id`, and return whether it existed."""
    statement = t"DELETE FROM psr.digest_recipient WHERE id = {recipient_id}"
    return bool(connection.execute(statement).rowcount)


def record_attempt(
    connection: Connection, recipient_id: int, sent_days: list[date], error: str | None
) -> None:
    connection.execute(t"""UPDATE psr.digest_recipient
                           SET sent_days = {sent_days}::date[], error = {error}
                           WHERE id = {recipient_id}""")
