"""Back up a store on a schedule, and delete the backups that exceed its retention limit."""

import shutil
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from psr.errors import InvalidParameterError, StoreError
from psr.store.backup import schedule
from psr.store.backup.create import create_backup, get_backup_directory
from psr.store.backup.schedule import BackupSchedule
from psr.store.connection import Connection, Location, ensure_server_url, resolve_location
from psr.store.writes.scheduled_tasks import TaskRun, read_last_run

BACKUP_TASK_NAME = "backup"
MAX_INTERVAL_DAYS, MAX_BACKUP_COUNT = 31, 100


@dataclass(frozen=True)
class BackupFile:
    path: Path
    created_at: datetime
    size_bytes: int


@dataclass(frozen=True)
class BackupStatus:
    """`files` are the scheduled backups in `directory`, newest first."""

    schedule: BackupSchedule
    directory: Path
    files: list[BackupFile]
    last_run: TaskRun | None


def get_backup_interval(connection: Connection) -> timedelta | None:
    """Return the time between scheduled backups, or None if they are disabled."""
    return timedelta(days=schedule.read_schedule(connection).interval_days) or None


def set_schedule(connection: Connection, interval_days: int, max_count: int) -> None:
    if not 0 <= interval_days <= MAX_INTERVAL_DAYS:
        cause = f"The interval must be 0 to {MAX_INTERVAL_DAYS} days."
        raise InvalidParameterError(cause, parameter="interval_days", value=interval_days)
    if not 1 <= max_count <= MAX_BACKUP_COUNT:
        cause = f"The number of backups to keep must be 1 to {MAX_BACKUP_COUNT}."
        raise InvalidParameterError(cause, parameter="max_count", value=max_count)
    schedule.write_schedule(connection, BackupSchedule(interval_days, max_count))


def read_backup_status(connection: Connection, db: Location) -> BackupStatus:
    directory = _get_directory(connection, db)
    files = [
        BackupFile(
            path,
            datetime.strptime(path.name, schedule.FILE_NAME_FORMAT).replace(tzinfo=UTC),
            path.stat().st_size,
        )
        for path in sorted(directory.glob(schedule.FILE_PATTERN), reverse=True)
    ]
    last_run = read_last_run(connection, BACKUP_TASK_NAME)
    return BackupStatus(schedule.read_schedule(connection), directory, files, last_run)


def create_scheduled_backup(connection: Connection, db: Location) -> Path:
    """Write and verify a backup of `db`. Only then delete the oldest ones beyond the limit."""
    directory = _get_directory(connection, db)
    with schedule.hold_backup_lock(connection):
        try:
            for level in directory.parent, directory:
                level.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            cause = f"Cannot create {directory}: {error.strerror}."
            raise StoreError(cause, hint="Set PSR_BACKUPS.") from error
        delete_incomplete_backups(directory)
        path = directory / datetime.now(UTC).strftime(schedule.FILE_NAME_FORMAT)
        create_backup(ensure_server_url(db), path, overwrite=True)
        older_paths = sorted(set(directory.glob(schedule.FILE_PATTERN)) - {path}, reverse=True)
        for expired_path in older_paths[schedule.read_schedule(connection).max_count - 1 :]:
            expired_path.unlink()
    return path


def delete_incomplete_backups(directory: Path) -> None:
    """Delete what killed backups left in `directory`. The caller holds the backup lock."""
    for draft_directory in directory.glob(".psr-draft-*"):
        shutil.rmtree(draft_directory)


def _get_directory(connection: Connection, db: Location) -> Path:
    return schedule.get_scheduled_directory(connection, get_backup_directory(resolve_location(db)))
