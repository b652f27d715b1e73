"""Load and analyse a simulated squad and club, and run the other methods' demos in parallel."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from psr.errors import ConflictError
from psr.jobs.analysis.run import Analysis, analyse_athlete
from psr.jobs.demo import forecast, patterns, profile
from psr.jobs.demo.club import ClubDemo, run_club_demo
from psr.jobs.executors import WORKER_IDLE_TIMEOUT_S
from psr.jobs.load import load
from psr.jobs.store_upgrade import open_store
from psr.jobs.targets import TargetSpec
from psr.messages import Parameter
from psr.methods.subgroups.discovery import SearchSettings
from psr.parallel import ProgressCallback, run_in_worker
from psr.result import Result
from psr.simulation.squad_files import InjectedEffect, write_squad_files
from psr.store.connection import Connection, Location, translate_database_errors
from psr.store.queries.name_lookup import list_athletes

STUDIES: dict[str, Callable[[Connection, int], Result]] = {
    "profile": profile.run_profile_demo,
    "patterns": patterns.run_patterns_demo,
    "forecast": forecast.run_forecast_demo,
}


@dataclass(frozen=True)
class DemoCase:
    """The injected effect of one simulated athlete, and the analysis of their files."""

    planted: InjectedEffect
    analysis: Analysis

    @property
    def agreement(self) -> int | None:
        """The number of outcomes that the first finding classifies like the injected effect."""
        if not self.analysis.significant or not self.planted.effect:
            return None
        subgroup = self.analysis.significant[0].subgroup
        is_affected = subgroup.members == (subgroup.effect * self.planted.effect > 0)
        return int(
            (is_affected == self.analysis.target.days.isin(self.planted.affected_days)).sum()
        )


@dataclass(frozen=True, repr=False)
class DemoResult(Result):
    files: Path
    cases: list[DemoCase]
    club: ClubDemo
    studies: dict[str, Result]  # The other methods' simulated studies, by command.


def run_demo(
    connection: Connection,
    db: Location,
    files: Path,
    seed: int = 0,
    as_published: bool = False,
    progress: ProgressCallback | None = None,
) -> DemoResult:
    """Write the squad's files to the directory `files`, then load and analyse them.

    `connection` is to the store `db`. Raises `ConflictError` if that store has real athletes.
    """
    if not all(athlete.name.startswith("Simulated ") for athlete in list_athletes(connection)):
        hint = t"Omit {Parameter('db')}: the demo has its own store."
        raise ConflictError("This store holds real athletes.", parameter="db", hint=hint)
    squad = write_squad_files(files, seed)
    load(connection, files, replace=True).raise_for_failures()
    cases, report = [], progress or (lambda done, total: None)
    step_count = len(squad) + len(STUDIES) + 1
    with _start_studies(db, seed) as futures:
        for injected in squad:
            settings = SearchSettings(depth=injected.depth, as_published=as_published, seed=seed)
            spec = TargetSpec(test=injected.test)
            analysis = analyse_athlete(connection, injected.athlete, spec, settings=settings)
            cases.append(DemoCase(injected, analysis))
            report(len(cases) + sum(f.done() for f in futures.values()), step_count)
        club = run_club_demo(connection, seed, date.today())
        return DemoResult(files, cases, club, {name: futures[name].result() for name in STUDIES})


@contextmanager
def _start_studies(db: Location, seed: int) -> Iterator[dict[str, Future[Result]]]:
    """Run `STUDIES` in worker processes, since imports and compilation hold the GIL."""
    worker_count = min(len(STUDIES), max(cpu_count() - 1, 1))
    pool = ProcessPoolExecutor(worker_count, timeout=WORKER_IDLE_TIMEOUT_S)
    try:
        yield {name: pool.submit(run_in_worker, _run_study, name, db, seed) for name in STUDIES}
    finally:
        pool.shutdown(kill_workers=True)


def _run_study(command: str, db: Location, seed: int) -> Result:
    with translate_database_errors(), open_store(db) as connection:
        return STUDIES[command](connection, seed)
