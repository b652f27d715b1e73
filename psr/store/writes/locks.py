"""The advisory locks of writers, in the order in which they are acquired.

| Lock | Holder |
|---|---|
| `LOAD_LOCK` | A load, preview, undo, or change of the squad, throughout. Saves never request it |
| `ATHLETE_LOCK`, with an athlete's id | A transaction that changes this athlete's rows manually |
| `COMMIT_LOCK` | Shared: every save. Exclusive: a load, while it validates and commits |
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from psycopg.errors import LockNotAvailable

from psr.store.connection import Connection
from psr.store.schema import COMMIT_LOCK, LOAD_LOCK
from psr.store.statements import fetch_value

ATHLETE_LOCK = int.from_bytes(b"athl")


@contextmanager
def hold_load_lock(connection: Connection) -> Iterator[None]:
    """Serialize the block with other loads, previews and undos. Saves and readers do not wait."""
    connection.execute(t"SELECT pg_advisory_lock({LOAD_LOCK})")
    try:
        yield
    finally:
        if not connection.broken:
            connection.execute(t"SELECT pg_advisory_unlock({LOAD_LOCK})")


@contextmanager
def try_named_lock(connection: Connection, name: str) -> Iterator[bool]:
    """Yield whether the session lock `name` was acquired. It is released if the process dies."""
    key = t"hashtextextended({name}, 0)"
    is_acquired = fetch_value(connection, t"SELECT pg_try_advisory_lock({key:q})")
    try:
        yield is_acquired
    finally:
        if is_acquired and not connection.broken:
            connection.execute(t"SELECT pg_advisory_unlock({key:q})")


def lock_athletes(connection: Connection, athlete_ids: Iterable[int]) -> None:
    """Block the saves of `athlete_ids` until the transaction ends."""
    for athlete_id in sorted(athlete_ids):
        connection.execute(t"SELECT pg_advisory_xact_lock({ATHLETE_LOCK}, {athlete_id})")


@contextmanager
def save_transaction(connection: Connection, athlete_id: int) -> Iterator[None]:
    """Open a transaction for manual changes to the rows of `athlete_id`.

    A concurrent load detects the changes by their rows in `psr.correction`.
    """
    with connection.transaction():
        lock_athletes(connection, [athlete_id])
        connection.execute(t"SELECT pg_advisory_xact_lock_shared({COMMIT_LOCK})")
        yield


def try_commit_lock(connection: Connection, timeout_ms: int) -> bool:
    """Block all saves until the transaction ends. Return False if one outlasts `timeout_ms`."""
    with suppress(LockNotAvailable), connection.transaction():
        connection.execute(t"SELECT set_config('lock_timeout', {str(timeout_ms)}, true)")
        connection.execute(t"SELECT pg_advisory_xact_lock({COMMIT_LOCK})")
        connection.execute("SET LOCAL lock_timeout TO DEFAULT")
        return True
    return False
