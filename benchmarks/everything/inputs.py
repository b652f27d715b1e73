"""Simulated inputs, at the base size (`scale` is 1) and at ten times that.

Each function fills a store or writes files, and returns the values of the rows' {placeholders}.
"""

import numpy as np
import pandas as pd

from psr.formatting import format_duration
from psr.jobs.demo.forecast import store_sprinter
from psr.jobs.demo.patterns import store_season
from psr.jobs.demo.profile import store_study
from psr.simulation import runners
from psr.simulation.cyclist import simulate_season
from psr.simulation.skater import sample_race_days, simulate_training_log
from psr.simulation.sprinter import simulate_sprinter
from tests.support.club import store_club
from tests.support.federation import simulate_run_file

TODAY = pd.Timestamp("2025-11-16")
RACE_DAY = f"{TODAY + pd.Timedelta(days=20):%F}"
LEGS_S = {"swim": 2200, "t1": 260, "bike": 10_400, "t2": 190, "run": 7000}


def prepare_career(repository, rng, scale, directory):
    """A skater: 5 years of log, 55 races"""
    (first,) = store_club(repository, 1, 5 * scale, 55 * scale, TODAY, seed=rng.integers(2**31))
    name = f"Simulated {scale}"
    repository.sql("UPDATE psr.athlete SET name = %s WHERE name = %s", [name, first])
    query = """INSERT INTO psr.planned_race (athlete_id, day, name)
               SELECT id, %s, 'Simulated cup' FROM psr.athlete WHERE name = %s
               RETURNING athlete_id"""
    return {"athlete": name, "id": int(repository.sql(query, [RACE_DAY, name]).iat[0, 0])}


def prepare_squad(repository, rng, scale, directory):
    """3 skaters: 2 years of log and readings, 36 races and 4 injuries each"""
    names = store_club(repository, 3 * scale, 2, 36, TODAY, seed=rng.integers(2**31))
    for name in names:
        for days_ago in 150 * np.arange(4) + rng.integers(20, 100, 4):
            repository.mark("injury", f"{TODAY - pd.Timedelta(days=days_ago):%F}", athlete=name)
    repository.backup(directory / "squad.dump")
    repository.export(directory / "squad.parquet")
    return {"athlete": names[0]}


def prepare_study(repository, rng, scale, directory):
    """9 runners: 430 recorded runs, 108 field tests"""
    noise = runners.NoiseParameters()
    training = runners.simulate_training(
        rng, noise, 9 * scale, sessions=12, period_days=56, step_s=10
    )
    tests, _ = runners.simulate_field_tests(rng, training, noise, (4.9, 5.4), 0.4)
    store_study(repository.connection, training, tests)
    return {}


def prepare_rides(repository, rng, scale, directory):
    """A cyclist: a season of rides, 0.9 million samples"""
    simulated = simulate_season(rng, pattern_rates=(0.15, 0.7), season_count=scale, step_s=1)
    store_season(repository.connection, name := f"Simulated {scale}", simulated)
    return {"athlete": name}


def prepare_mornings(repository, rng, scale, directory):
    """A sprinter: 24 readings a morning, 38 races"""
    store_sprinter(
        repository.connection, name := f"Simulated {scale}", simulate_sprinter(rng, 38 * scale)
    )
    return {"athlete": name}


def prepare_race(repository, rng, scale, directory):
    """A triathlon: 1,800 finishers"""
    finishers = 1800 * scale
    level = rng.normal(0, 0.1, finishers)
    legs = {
        leg: (typical_s * np.exp(level + rng.normal(0, 0.06, finishers))).round()
        for leg, typical_s in LEGS_S.items()
    }
    legs["finish"] = sum(legs.values())
    table = pd.DataFrame(
        {leg: [format_duration(s, 0) for s in seconds] for leg, seconds in legs.items()}
    )
    table.insert(0, "name", [f"Simulated {number}" for number in range(finishers)])
    table.insert(1, "division", rng.choice(["F30-34", "F40-44", "M30-34", "M40-44"], finishers))
    name = "lake" if scale == 1 else "coast"
    table.to_csv(directory / f"{name}.csv", index=False)
    repository.load(directory / f"{name}.csv")
    return {"race": name}


def prepare_tables(repository, rng, scale, directory):
    """CSV: 9,000 sessions with comments, 220 races"""
    logs, results = [], []
    for number in range(4 * scale):
        log = simulate_training_log(rng, "2020-08-03", 5 * 365).assign(
            athlete=f"Simulated {number}"
        )
        logs.append(log.assign(comment=[f"Simulated note {n}" for n in range(len(log))]))
        races = {"athlete": f"Simulated {number}", "date": sample_race_days(rng, log, 55)}
        results.append(pd.DataFrame(races).assign(event="1500m", time=rng.normal(118, 1, 55)))
    pd.concat(logs).rename(columns={"day": "date"}).to_csv(directory / "log.csv", index=False)
    pd.concat(results).round({"time": 2}).to_csv(directory / "results.csv", index=False)
    return {}


def prepare_watch(repository, rng, scale, directory):
    """25 FIT files of 50 minutes"""
    for day in pd.date_range(end=TODAY, periods=25 * scale):
        (directory / f"{day:%F}.fit").write_bytes(simulate_run_file(rng, day, 3000))
    return {}


def prepare_runner(repository, rng, scale, directory):
    """A runner: 100 recorded runs of 30 minutes, 10 races"""
    days = pd.date_range(end=TODAY, periods=100 * scale, freq="3D")
    for day in days:
        (directory / f"{day:%F}.fit").write_bytes(simulate_run_file(rng, day))
    races = {"date": days[5::10], "event": "5 km", "time": rng.normal(1200, 20, 10 * scale).round()}
    pd.DataFrame(races).to_csv(directory / "results.csv", index=False)
    repository.load(directory, athlete=(name := f"Simulated {scale}"))
    return {"athlete": name, "id": find_athlete_id(repository, name)}


def find_athlete_id(repository, name):
    return int(repository.sql("SELECT id FROM psr.athlete WHERE name = %s", [name]).iat[0, 0])


def prepare_recorder(repository, rng, scale, directory):
    """An athlete with 500 recordings"""
    days = pd.date_range(end=TODAY, periods=500 * scale)
    (directory / "activities.csv").write_text(format_activity_list(days))
    repository.load(directory / "activities.csv", athlete=(name := f"Simulated {scale}"))
    return {"athlete": name, "id": find_athlete_id(repository, name)}


def format_activity_list(days):
    header = "Activity ID,Activity Date,Activity Name,Activity Type,Elapsed Time,Moving Time\n"
    lines = (f'{n},"{day:%b %d, %Y}, 7:00:00 AM",Run,Run,3600,3500\n' for n, day in enumerate(days))
    return header + "".join(lines)


def prepare_nothing(repository, rng, scale, directory):
    """None"""
    return {}


def get_input_name(function):
    """Return the name of the input that `function` prepares. It also seeds the simulation."""
    return function.__name__.removeprefix("prepare_")


# The others keep both sizes in one store, as two athletes or races.
SEPARATE_STORE_INPUTS = (prepare_squad, prepare_study)
