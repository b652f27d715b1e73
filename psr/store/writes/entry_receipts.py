"""Record which queued entries are saved. The caller holds the athlete's save transaction."""

from psr.store.connection import Connection


def has_receipt(connection: Connection, athlete_id: int, entry_key: str) -> bool:
    query = t"""SELECT FROM psr.entry_receipt
                WHERE athlete_id = {athlete_id} AND entry_key = {entry_key}"""
    return bool(connection.execute(query).rowcount)


def insert_receipt(connection: Connection, athlete_id: int, entry_key: str) -> None:
    connection.execute(t"INSERT INTO psr.entry_receipt VALUES ({athlete_id}, {entry_key})")
