"""Read and record the last run of each periodic task."""

from dataclasses import dataclass
from datetime import datetime

from psr.store.connection import Connection


@dataclass(frozen=True)
class TaskRun:
    """A run that has ended. `error` is None if it succeeded."""

    started_at: datetime
    error: str | None = None


def read_last_run(connection: Connection, name: str) -> TaskRun | None:
    query = t"SELECT started_at, error FROM psr.scheduled_task WHERE name = {name}"
    row = connection.execute(query).fetchone()
    return TaskRun(*row) if row else None


def record_run(connection: Connection, name: str, run: TaskRun) -> None:
    connection.execute(t"""
        INSERT INTO psr.scheduled_task VALUES ({name}, {run.started_at}, {run.error})
        ON CONFLICT (name) DO UPDATE SET started_at = excluded.started_at, error = excluded.error
    """)
