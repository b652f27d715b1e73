"""Run a single-athlete job for every athlete. One athlete's failure does not stop the others.

Every job uses the caller's connection, and therefore the caller's privileges. A lock serializes
the jobs, and a job releases it while a worker runs the task that it passed to `run_on_executor`.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Lock
from typing import Any, Literal

import pandas as pd
lazy from scipy import stats

from psr.errors import NotFoundError, PsrError
from psr.jobs.executors import ClusterExecutor, ProcessExecutor, use_cluster
from psr.messages import COMMAND_LINE, Command
from psr.methods.subgroups.min_p import ALPHA
from psr.parallel import ProgressCallback, ThreadExecutor, use_executor
from psr.result import Result, render_result_headline
from psr.store.connection import Connection, translate_database_errors
from psr.store.queries.store_summary import list_athlete_names

AthleteJob = Callable[[str], Result]
OutcomeStatus = Literal["done", "skipped", "failed"]
# Worker processes take seconds to start, so less remaining work than this runs serially.
MIN_PARALLEL_WORK_S = 10


@dataclass(frozen=True)
class AthleteOutcome:
    """One athlete's rendered result, without its arrays.

    `summary` is the result's headline, or the message of `error`. `q_value` is `p_value` adjusted
    for the false discovery rate over all athletes.
    """

    athlete: str
    status: OutcomeStatus
    summary: str
    text: str | None = None
    result: dict[str, Any] | None = None
    error: PsrError | None = field(default=None, compare=False, repr=False)
    p_value: float | None = None
    q_value: float | None = None

    @property
    def significant(self) -> bool | None:
        return None if self.q_value is None else self.q_value <= ALPHA


@dataclass(frozen=True, repr=False)
class BatchResult(Result):
    """The outcomes in order of name. An athlete without any data for the job is skipped."""

    command: str
    outcomes: Sequence[AthleteOutcome]

    def __getitem__(self, athlete: str) -> AthleteOutcome:
        return {outcome.athlete: outcome for outcome in self.outcomes}[athlete]

    def count(self, status: OutcomeStatus) -> int:
        return sum(outcome.status == status for outcome in self.outcomes)

    @property
    def table(self) -> pd.DataFrame:
        columns = ["athlete", "status", "summary", "p_value", "q_value", "significant"]
        rows = [[getattr(outcome, column) for column in columns] for outcome in self.outcomes]
        return pd.DataFrame(rows, columns=columns)


def run_batch(
    connection: Connection,
    command: str,
    job: AthleteJob,
    cluster: str | None = None,
    progress: ProgressCallback | None = None,
) -> BatchResult:
    """Call `job` with the name of each athlete, locally or on the Dask scheduler at `cluster`.

    If all athletes fail with the same message, the arguments are invalid, and that error is raised.
    """
    names = list_athlete_names(connection)
    if not names:
        raise NotFoundError(
            "The store has no athletes.", hint=t"Load a file with: {Command('load FILE')}"
        )
    outcomes = []
    with use_cluster(cluster) as executor:
        for outcome in (
            _run_concurrently(job, names, executor) if executor else _run_locally(job, names)
        ):
            outcomes.append(outcome)
            if progress:
                progress(len(outcomes), len(names))
    first = outcomes[0]
    if first.error and all(
        (outcome.status, outcome.summary) == ("failed", first.summary) for outcome in outcomes
    ):
        raise first.error
    return BatchResult(command, control_false_discoveries(outcomes))


def control_false_discoveries(outcomes: Sequence[AthleteOutcome]) -> list[AthleteOutcome]:
    """Return `outcomes` with Benjamini-Hochberg q-values. A claim that fails is qualified."""
    p_values = {i: o.p_value for i, o in enumerate(outcomes) if o.p_value is not None}
    adjusted = list(outcomes)
    q_values = stats.false_discovery_control(list(p_values.values())) if p_values else []
    for (index, p), q in zip(p_values.items(), q_values, strict=True):
        summary = outcomes[index].summary
        if p <= ALPHA < q:
            summary = (
                f"Among {len(p_values):,} athletes, this could be chance (q = {q:.2g}). "
                f"Tested alone: {summary}"
            )
        adjusted[index] = replace(outcomes[index], summary=summary, q_value=float(q))
    return adjusted


def _run_locally(job: AthleteJob, names: list[str]) -> Iterator[AthleteOutcome]:
    """Run `job` serially, until the remaining `names` justify starting worker processes."""
    executor, start_time = ProcessExecutor(), time.monotonic()
    for completed_count, name in enumerate(names, 1):
        yield _run_job(job, name)
        remaining_names = names[completed_count:]
        remaining_s = (time.monotonic() - start_time) / completed_count * len(remaining_names)
        if (
            remaining_s > MIN_PARALLEL_WORK_S
            and min(executor.worker_count, len(remaining_names)) > 1
        ):
            yield from _run_concurrently(job, remaining_names, executor)
            return


class _SerializingExecutor(ThreadExecutor):
    """Lets one job at a time use the connection, and passes the jobs' tasks to `delegate`."""

    def __init__(self, delegate: ProcessExecutor | ClusterExecutor) -> None:
        super().__init__(worker_count=1)
        self.delegate, self.connection_lock = delegate, Lock()

    def run_job(self, job: AthleteJob, name: str) -> AthleteOutcome:
        with self.connection_lock, use_executor(self):
            return _run_job(job, name)

    def call[T](self, task: Callable[[], T]) -> T:
        self.connection_lock.release()
        try:
            return self.delegate.run(task)
        finally:
            self.connection_lock.acquire()


def _run_concurrently(
    job: AthleteJob, names: list[str], executor: ProcessExecutor | ClusterExecutor
) -> Iterator[AthleteOutcome]:
    # The extra thread prefetches the next athlete's arrays while all workers are busy.
    with ThreadPoolExecutor(executor.worker_count + 1) as pool:
        yield from pool.map(partial(_SerializingExecutor(executor).run_job, job), names)


def _run_job(job: AthleteJob, name: str) -> AthleteOutcome:
    try:
        with translate_database_errors():
            result = job(name)
        rendered = render_result_headline(result), str(result), result.to_dict()
        return AthleteOutcome(name, "done", *rendered, p_value=result.p_value)
    except PsrError as raised:
        error = raised.with_traceback(None)  # The frames reference the job's arrays.
    except Exception as raised:
        error = PsrError(f"{type(raised).__name__}: {raised}")
    status: OutcomeStatus = "skipped" if isinstance(error, NotFoundError) else "failed"
    return AthleteOutcome(name, status, error.render(COMMAND_LINE), error=error)
