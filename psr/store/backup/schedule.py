"""The schedule of backups, and the directory that holds a store's scheduled ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from psr.store.connection import Connection
from psr.store.statements import fetch_value

BACKUP_LOCK = int.from_bytes(b"backup")
FILE_PATTERN = "????-??-??-??????Z.dump"
FILE_NAME_FORMAT = "%Y-%m-%d-%H%M%SZ.dump"


@dataclass(frozen=True)
class BackupSchedule:
    """A backup every `interval_days`, or none if that is 0. The newest `max_count` are retained."""

    interval_days: int
    max_count: int


def read_schedule(connection: Connection) -> BackupSchedule:
    """Return the stored schedule. The default is daily if the store has users, and else none."""
    row = connection.execute("SELECT interval_days, max_count FROM psr.backup_schedule").fetchone()
    if row:
        return BackupSchedule(*row)
    return BackupSchedule(int(fetch_value(connection, "SELECT EXISTS (TABLE psr.member)")), 7)


def write_schedule(connection: Connection, schedule: BackupSchedule) -> None:
    connection.execute(t"""
        INSERT INTO psr.backup_schedule VALUES ({schedule.interval_days}, {schedule.max_count})
        ON CONFLICT ((true)) DO UPDATE
        SET interval_days = excluded.interval_days, max_count = excluded.max_count""")


def get_scheduled_directory(connection: Connection, backup_directory: Path) -> Path:
    """Return the subdirectory of `backup_directory` that only the connected database uses.

    Stores can share `backup_directory`. A store that replaces a lost one gets a new subdirectory,
    so that its retention limit does not delete the backups of the lost one.
    """
    query = """SELECT left(encode(sha256((system_identifier || '/' || oid)::bytea), 'hex'), 8)
               FROM pg_control_system(), pg_database WHERE datname = current_database()"""
    return backup_directory / f"scheduled-{fetch_value(connection, query)}"


def list_all_scheduled_backups(backup_directory: Path) -> list[Path]:
    """Return the scheduled backups of every store that uses `backup_directory`."""
    return sorted(backup_directory.glob(f"scheduled-*/{FILE_PATTERN}"))


@contextmanager
def hold_backup_lock(connection: Connection) -> Iterator[None]:
    """Serialize scheduled backups with erasures, which must see every finished backup."""
    connection.execute(t"SELECT pg_advisory_lock({BACKUP_LOCK})")
    try:
        yield
    finally:
        if not connection.broken:
            connection.execute(t"SELECT pg_advisory_unlock({BACKUP_LOCK})")
