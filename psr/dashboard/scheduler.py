"""Poll the periodic tasks while the server runs, and run each due one in a worker process."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime

from psr.dashboard.task_queue import TaskQueue
from psr.errors import PsrError
from psr.parallel import ProgressCallback
from psr.repository import Repository
from psr.repository.periodic_tasks import PERIODIC_TASKS, PeriodicTask, is_due, run_if_due
from psr.store.connection import ensure_server_url, is_owner, open_connection

POLL_INTERVAL_S = 20.0
logger = logging.getLogger(__name__)


@contextmanager
def run_scheduler(
    db: str,
    tasks: Sequence[PeriodicTask] = PERIODIC_TASKS,
    poll_interval_s: float = POLL_INTERVAL_S,
) -> Iterator[None]:
    """Run `tasks` on the store `db` during the block, if `db` connects as the store's owner."""
    url, stop_event = ensure_server_url(db), threading.Event()

    def poll_task(task: PeriodicTask) -> None:
        while not stop_event.wait(poll_interval_s):
            try:
                with open_connection(url) as connection:
                    should_run = is_owner(connection) and is_due(
                        connection, task, datetime.now(UTC)
                    )
                if should_run:
                    _run_in_worker(db, task, stop_event)
            except PsrError as error:
                logger.warning("The periodic task %s failed: %s", task.name, error)
            except Exception:
                logger.exception("The periodic task %s failed.", task.name)

    threads = [threading.Thread(target=poll_task, args=[task], daemon=True) for task in tasks]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop_event.set()
        for thread in threads:
            thread.join()


def _run_in_worker(db: str, task: PeriodicTask, stop_event: threading.Event) -> None:
    """Run `task` in a new process, which is terminated if `stop_event` is set."""
    # Saves wait for a load's commit step, so the process must not have a low priority.
    with closing(TaskQueue(cache_size=1, niceness=0)) as queue:
        submitted = queue.submit_task(db, task.name, _run_task, task)
        while not submitted.wait_until_done(0.2):
            if stop_event.is_set():
                return
        submitted.future.result()


def _run_task(repository: Repository, task: PeriodicTask, progress: ProgressCallback) -> bool:
    return run_if_due(repository, task)
