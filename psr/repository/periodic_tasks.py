"""The registry of the tasks that `psr serve` repeats, and the rule for when one is due."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

from psr.errors import PsrError
from psr.jobs.digest import is_digest_pending
from psr.jobs.scheduled_backups import BACKUP_TASK_NAME, get_backup_interval
from psr.jobs.sync.schedule import find_due_sources
from psr.repository import Repository
from psr.store.connection import Connection
from psr.store.writes.locks import try_named_lock
from psr.store.writes.scheduled_tasks import TaskRun, read_last_run, record_run

RETRY_INTERVAL = timedelta(minutes=15)
MIN_SYNC_INTERVAL = timedelta(seconds=30)
DIGEST_INTERVAL = timedelta(minutes=30)
SERVICES = ("intervals", "garmin")


@dataclass(frozen=True)
class PeriodicTask:
    """A task of the scheduler. Its functions are module-level, so that they can be pickled.

    Attributes:
        name: The key in psr.scheduled_task.
        run: Called in a worker process, as the store's owner. An exception marks the run as failed.
        get_interval: Returns the time between runs, or None if the task is disabled. The server's
            process calls it at each poll, so it must be cheap.
    """

    name: str
    run: Callable[[Repository], object]
    get_interval: Callable[[Connection], timedelta | None]


def _sync_due_sources(kinds: tuple[str, ...], repository: Repository) -> None:
    repository.sync(find_due_sources(repository.connection, kinds))


def _get_sync_interval(kinds: tuple[str, ...], connection: Connection) -> timedelta | None:
    return MIN_SYNC_INTERVAL if find_due_sources(connection, kinds) else None


def _get_digest_interval(connection: Connection) -> timedelta | None:
    return DIGEST_INTERVAL if is_digest_pending(connection, datetime.now()) else None


PERIODIC_TASKS: list[PeriodicTask] = [
    PeriodicTask("digest", Repository.digest, _get_digest_interval),
    # Separate tasks, so that a long download does not delay a directory.
    *(
        PeriodicTask(name, partial(_sync_due_sources, kinds), partial(_get_sync_interval, kinds))
        for name, kinds in {"sync directories": ("directory",), "sync services": SERVICES}.items()
    ),
    PeriodicTask(BACKUP_TASK_NAME, Repository.run_scheduled_backup, get_backup_interval),
]


def is_due(connection: Connection, task: PeriodicTask, now: datetime) -> bool:
    """Return whether `task` is enabled, and its interval has elapsed at `now`."""
    if (interval := task.get_interval(connection)) is None:
        return False
    if not (last_run := read_last_run(connection, task.name)):
        return True
    if last_run.error is not None:
        interval = min(interval, RETRY_INTERVAL)
    # The absolute value keeps a run that was recorded under a fast clock from suspending the task.
    return abs(now - last_run.started_at) >= interval


def run_if_due(repository: Repository, task: PeriodicTask, now: datetime | None = None) -> bool:
    """Run `task` if it is due and no other process is running it. Return whether it ran.

    A run is recorded when it ends, so a killed run remains due.
    """
    connection, now = repository.connection, now or datetime.now(UTC)
    with try_named_lock(connection, f"task {task.name}") as is_acquired:
        if not (is_acquired and is_due(connection, task, now)):
            return False
        try:
            task.run(repository)
        except Exception as error:
            message = str(error) if isinstance(error, PsrError) else type(error).__name__
            record_run(connection, task.name, TaskRun(now, message))
            raise
        record_run(connection, task.name, TaskRun(now))
        return True
