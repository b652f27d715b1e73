"""Simulated athletes with a weekly routine, and requests to plan for them without a store."""

import numpy as np
import pandas as pd

from psr.jobs.plan.planner_input import LoadScale
from psr.methods.planning.habits import learn_habits
from psr.methods.planning.limits import Race
from psr.methods.planning.planner import PlanRequest

LAST_DAY = pd.Timestamp("2024-06-30")  # A Sunday.
# By type: minutes and intensity.
SESSIONS = {
    "easy": (50, 3),
    "intervals": (60, 8),
    "tempo": (50, 6.5),
    "long": (110, 4),
    "strength": (40, 5),
}
RUNNER_WEEK = [[], ["intervals"], ["easy"], ["tempo"], ["easy"], ["easy"], ["long"]]


def sample_routine(rng):
    """Return the types on each weekday, from 2 sessions a week to 14 without a rest day."""
    week = [[] for _ in range(7)]
    days = rng.permutation(7)[: rng.integers(2, 8)]
    for day, name in zip(days, ["intervals", "long", "easy", "tempo", *["easy"] * 3], strict=False):
        week[day] = [name, *rng.choice(["easy", "strength"], int(rng.random() < 0.25)).tolist()]
    return week


def simulate_log(rng, week=RUNNER_WEEK, week_count=26, volume_sd=0.1, last_day=LAST_DAY):
    """Return `week` repeated up to `last_day`, with varying volume and 5% of sessions missed."""
    days = pd.date_range(end=last_day, periods=7 * week_count)
    volumes = np.exp(rng.normal(0, volume_sd, week_count)).repeat(7)
    rows = [
        (day, name, round(SESSIONS[name][0] * volume * rng.uniform(0.9, 1.1)), SESSIONS[name][1])
        for day, volume in zip(days, volumes, strict=True)
        for name in week[day.day_of_week]
        if rng.random() > 0.05
    ]
    return pd.DataFrame(rows, columns=["day", "type", "duration_min", "intensity"])


def classify_log(log):
    columns = log.columns.union(["sport", "part_of_day", "given_load", "distance_m"])
    return LoadScale(1).prepare_sessions(log.reindex(columns=columns))


def build_request(log, day_count, event_min=40, earlier_races=(), **fields):
    """Return a request for the `day_count` days after `LAST_DAY`."""
    sessions = classify_log(log)
    history = sessions[sessions["day"].between(LAST_DAY - pd.Timedelta(days=364), LAST_DAY)]
    habits = learn_habits(history, LAST_DAY, 1)
    days = pd.date_range(LAST_DAY + pd.Timedelta(days=1), periods=day_count)
    races = [Race(day, event_min) for day in (*earlier_races, day_count)]
    return PlanRequest(habits, days, races, sessions, **fields)
