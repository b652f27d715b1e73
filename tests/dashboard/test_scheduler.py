"""When periodic tasks run: once per interval, across restarts and several servers."""

import time
from datetime import UTC, datetime, timedelta

import pytest

import psr
from psr.dashboard.scheduler import run_scheduler
from psr.errors import StoreError
from psr.repository import Repository
from psr.repository.periodic_tasks import PeriodicTask, run_if_due
from psr.store.writes.scheduled_tasks import TaskRun, read_last_run
from tests.support.dashboard import get_daily_interval

START = datetime(2026, 5, 1, 12, tzinfo=UTC)


def create_daily_task(run):
    return PeriodicTask("example", run, get_daily_interval)


def test_task_runs_once_per_interval_across_restarts(database_url):
    def run_after(hours):
        with psr.connect(database_url) as repository:
            return run_if_due(repository, create_daily_task(repr), START + timedelta(hours=hours))

    assert [hours for hours in (0, 1, 23, 24, 25, 100, 101) if run_after(hours)] == [0, 24, 100]


def test_second_server_skips_a_running_task(repository, database_url):
    outcomes = []
    with psr.connect(database_url) as other:
        task = create_daily_task(
            lambda repository: outcomes.append(run_if_due(other, create_daily_task(repr)))
        )
        assert run_if_due(repository, task)
    assert outcomes == [False]


def test_killed_run_remains_due_and_failed_run_is_retried(repository):
    def create_failing_task(error):
        def raise_error(repository):
            raise error

        return create_daily_task(raise_error)

    with pytest.raises(SystemExit):
        run_if_due(repository, create_failing_task(SystemExit()), START)
    with pytest.raises(StoreError):
        run_if_due(repository, create_failing_task(StoreError("Disk full.")), START)

    assert read_last_run(repository.connection, "example") == TaskRun(START, "Disk full.")
    assert not run_if_due(repository, create_daily_task(repr), START + timedelta(minutes=14))
    assert run_if_due(repository, create_daily_task(repr), START + timedelta(minutes=15))


def test_disabled_task_does_not_run(repository):
    assert not run_if_due(repository, PeriodicTask("example", repr, lambda connection: None))


@pytest.mark.slow
def test_scheduler_runs_a_due_task_in_a_worker(repository, database_url):
    task = PeriodicTask("example", Repository.loads, get_daily_interval)
    with run_scheduler(database_url, [task], poll_interval_s=0.05):
        deadline = time.monotonic() + 60
        while not (last_run := read_last_run(repository.connection, "example")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
    assert last_run.error is None
