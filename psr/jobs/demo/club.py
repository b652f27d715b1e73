"""Store a simulated running club whose records end today, and run a coach's analyses on it."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from psr.jobs.activities.reconciliation import reconcile_sessions
from psr.jobs.analysis.run import Analysis, analyse_athlete
from psr.jobs.curves import CurveResult, compute_curve
from psr.jobs.episodes import EpisodeSummary, summarize_episodes
from psr.jobs.fitness_estimate import FitnessEstimate, estimate_fitness
from psr.jobs.load import load
from psr.jobs.plan.run import PlanResult, build_plan
from psr.jobs.plan.saving import save_plan
from psr.jobs.race_prediction import RacePrediction, predict_race
from psr.jobs.squad_overview import SquadOverview, build_squad_overview
from psr.jobs.targets import TargetSpec
from psr.loaders.devices.activity import Activity
from psr.loaders.devices.recording import build_recording
from psr.methods.subgroups.discovery import SearchSettings
from psr.simulation import running_club
from psr.simulation.running_club import LAG_ATHLETE, WATCH_ATHLETE, SimulatedClub
from psr.store.connection import Connection
from psr.store.queries.name_lookup import find_athlete
from psr.store.queries.plans import enter_race
from psr.store.writes import load_history, locks, recordings
from psr.store.writes.simulated_data import delete_simulated_athlete, delete_simulated_source

SOURCE = "simulated watch"
START_TIME = pd.Timedelta(hours=9)
RACE_EVENT, RACE_NAME, WEEKS_TO_RACE = "10km", "Simulated 10km", 6


@dataclass(frozen=True)
class ClubDemo:
    """`analysis` is of `LAG_ATHLETE`, and the results from `estimate` on of `WATCH_ATHLETE`."""

    overview: SquadOverview
    episodes: EpisodeSummary
    analysis: Analysis
    estimate: FitnessEstimate
    curve: CurveResult
    prediction: RacePrediction
    plan: PlanResult


def run_club_demo(connection: Connection, seed: int, today: date) -> ClubDemo:
    """Simulate the club up to `today` with `seed`, replacing an earlier one, and save a plan."""
    store_club(connection, running_club.simulate_club(seed, pd.Timestamp(today)))
    race_day = (pd.Timestamp(today) + pd.offsets.Week(WEEKS_TO_RACE, weekday=6)).date()
    for name in WATCH_ATHLETE, LAG_ATHLETE:
        enter_race(connection, find_athlete(connection, name), race_day, RACE_NAME)
    spec = TargetSpec(events=[RACE_EVENT])
    plan = build_plan(connection, WATCH_ATHLETE, spec, [race_day], propose=True, seed=seed)
    save_plan(connection, plan)
    return ClubDemo(
        build_squad_overview(connection, today),
        summarize_episodes(connection),
        analyse_athlete(connection, LAG_ATHLETE, TargetSpec(), settings=SearchSettings(seed=seed)),
        estimate_fitness(connection, WATCH_ATHLETE),
        compute_curve(connection, WATCH_ATHLETE),
        predict_race(connection, WATCH_ATHLETE, RACE_EVENT, race_day),
        plan,
    )


def store_club(connection: Connection, club: SimulatedClub) -> None:
    """Load the tables of `club` as files and store its runs, replacing its athletes."""
    for name in running_club.ATHLETES:
        delete_simulated_athlete(connection, name)
    delete_simulated_source(connection, SOURCE)
    with TemporaryDirectory() as directory:
        for name, table in club.tables.items():
            table.to_csv(Path(directory, f"simulated-club-{name}.csv"), index=False)
        load(connection, directory, replace=True, confirm=True).raise_for_failures()
    athlete_id = find_athlete(connection, WATCH_ATHLETE).id
    with (
        locks.hold_load_lock(connection),
        load_history.create_load(connection) as load_id,
        connection.transaction(),
    ):
        source = recordings.register_file(connection, SOURCE, "", load_id, len(club.runs))
        keys = {"athlete_id": athlete_id, "source_file_id": source}
        for day, title, samples in club.runs:
            timed = samples | {"time": samples["time"] + (day + START_TIME).timestamp()}
            run = Activity(
                "simulated", clock_is_local=True, sport="running", title=title, samples=timed
            )
            if recording := build_recording(run):
                recordings.write_recording(connection, recording, keys | {"digest": str(day)}, True)
        reconcile_sessions(connection, athlete_id)
