"""Simulate a running club whose records end on the morning of a given day."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.signal import lfilter

from psr.formatting import format_duration
from psr.simulation import noise
from psr.simulation.heart_rate_runner import EXPONENT
from psr.simulation.lag_response import LAG_DAYS, apply_lag_weights, sum_daily_inputs
from psr.simulation.skater import simulate_drift

ATHLETES = [f"Simulated athlete {letter}" for letter in "ABCDEF"]
WATCH_ATHLETE, LAG_ATHLETE, ILL_ATHLETE, OVERLOADED_ATHLETE, INJURED_ATHLETE, _ = ATHLETES
LOG_WEEKS, WATCH_WEEKS, READING_DAYS = 104, 17, 90
# Weekday: type, minutes and intensity.
WEEKLY_SESSIONS = {
    1: ("intervals", 55, 8),
    2: ("easy", 45, 3),
    3: ("tempo", 45, 7),
    5: ("easy", 35, 3),
    6: ("long", 90, 4),
}
SATURDAY = 5
# The injected gradual effect: seconds in 5 km per `LAG_DOSE_MIN` hard minutes a week.
LAG_EVENT, LAG_EFFECT_S, LAG_DOSE_MIN, LAG_WINDOW_DAYS = "5km", -10, 20, (15, 28)
# The speed at 140 bpm, on the first and the last day of the recordings.
FITNESS_M_S = (3.0, 3.2)
RACE_DISTANCES_M = {"10km": 10_000, "mile": 1609.344, "5km": 5000}
SAMPLE_INTERVAL_S = 5
# Measure: mean, SD, and change in SDs during the injected illness.
READINGS = {"hrv": (70, 6, -4.5), "resting_pulse": (48, 2, 4.5), "sleep_h": (7.6, 0.5, -2)}
# Athlete, kind, reason, days from the onset to today, and duration in days.
EPISODES = [
    (INJURED_ATHLETE, "injury", "calf", 240, 12),
    (INJURED_ATHLETE, "injury", "Achilles tendon", 5, 14),
    (OVERLOADED_ATHLETE, "injury", "knee", 150, 21),
    (ILL_ATHLETE, "illness", "cold", 200, 6),
]


@dataclass(frozen=True)
class SimulatedClub:
    """`tables` has the CSV files by name. `runs` has the day, title and samples of each run."""

    tables: dict[str, pd.DataFrame]
    runs: list[tuple[pd.Timestamp, str, dict[str, np.ndarray]]]


def simulate_club(seed: int, today: pd.Timestamp) -> SimulatedClub:
    """Simulate whole weeks and drop the days from `today` on, so that `seed` fixes all races."""
    rng = np.random.default_rng(seed)
    monday = today - pd.Timedelta(days=today.day_of_week)
    days = pd.date_range(monday - pd.Timedelta(weeks=LOG_WEEKS), periods=7 * (LOG_WEEKS + 1))
    log = pd.concat([_simulate_log(rng, days).assign(athlete=name) for name in ATHLETES[1:]])
    lag_results = _simulate_lag_results(rng, log[log["athlete"] == LAG_ATHLETE], days[84:-7])
    runs, watch_results = _simulate_runs(rng, days[-7 * (WATCH_WEEKS + 1) :])
    results = pd.concat([lag_results, watch_results[watch_results["day"] < today]])

    days_ago = (today - log["day"]).dt.days
    is_overloaded = (log["athlete"] == OVERLOADED_ATHLETE) & (days_ago <= 7)
    log = pd.concat([log.assign(part_of_day="pm"), _double_sessions(log[is_overloaded])])
    marks = pd.DataFrame(EPISODES, columns=["athlete", "type", "reason", "age", "duration"])
    marks["day"] = today - pd.to_timedelta(marks.pop("age"), "D")
    marks["last_day"] = marks["day"] + pd.to_timedelta(marks.pop("duration") - 1, "D")
    for athlete, first_day, last_day in marks[["athlete", "day", "last_day"]].to_numpy():
        log = log[(log["athlete"] != athlete) | ~log["day"].between(first_day, last_day)]
    tables = {
        "log": log[log["day"] < today].sort_values(["athlete", "day", "part_of_day"]),
        "results": results.assign(time=results.pop("time_s").round().map(format_duration)),
        "readings": pd.concat([_simulate_readings(rng, name, today) for name in ATHLETES]),
        "marks": marks,
    }
    tables = {name: table.rename(columns={"day": "date"}) for name, table in tables.items()}
    return SimulatedClub(tables, [run for run in runs if run[0] < today])


def _double_sessions(sessions: pd.DataFrame) -> pd.DataFrame:
    """Return a longer morning session for each of `sessions`, as in a training camp."""
    return sessions.assign(part_of_day="am", duration_min=sessions["duration_min"] + 15)


def _simulate_log(rng: Generator, days: pd.DatetimeIndex) -> pd.DataFrame:
    """Return `WEEKLY_SESSIONS` on `days`. The hard sessions' length drifts over weeks."""
    log = pd.DataFrame(
        [
            (day, *WEEKLY_SESSIONS[day.day_of_week])
            for day in days
            if day.day_of_week in WEEKLY_SESSIONS
        ],
        columns=["day", "type", "duration_min", "intensity"],
    )
    emphasis = simulate_drift(rng, (log["day"] - days[0]).dt.days.to_numpy(), 14)
    scale = np.exp(0.25 * emphasis * (log["intensity"] >= 7) + rng.normal(0, 0.15, len(log)))
    return log.assign(duration_min=5 * (log["duration_min"] * scale / 5).round())


def _simulate_lag_results(
    rng: Generator, log: pd.DataFrame, days: pd.DatetimeIndex
) -> pd.DataFrame:
    """Return a race on each Saturday of `days`, with the effect `LAG_EFFECT_S` and drift."""
    race_days = days[days.day_of_week == SATURDAY]
    first, last = LAG_WINDOW_DAYS
    weights = ((first <= LAG_DAYS) & (last >= LAG_DAYS)) * 7 / (last - first + 1)
    weekly_minutes = apply_lag_weights(sum_daily_inputs(log)["hard"], weights, race_days)
    effect_s = LAG_EFFECT_S * (weekly_minutes - weekly_minutes.mean()) / LAG_DOSE_MIN
    noise_s = 8 * noise.sample_drifting(rng, (race_days - days[0]).days.to_numpy())
    rows = pd.DataFrame({"athlete": LAG_ATHLETE, "day": race_days, "event": LAG_EVENT})
    return rows.assign(time_s=1140 + effect_s + noise_s)


def _simulate_readings(rng: Generator, athlete: str, today: pd.Timestamp) -> pd.DataFrame:
    days = pd.date_range(end=today, periods=READING_DAYS)
    is_ill = (athlete == ILL_ATHLETE) & (days >= days[-2])
    values = {
        measure: (mean + sd * (rng.normal(size=len(days)) + change * is_ill)).round(int(sd < 1))
        for measure, (mean, sd, change) in READINGS.items()
    }
    return pd.DataFrame({"athlete": athlete, "day": days} | values)


def _simulate_runs(
    rng: Generator, days: pd.DatetimeIndex
) -> tuple[list[tuple[pd.Timestamp, str, dict[str, np.ndarray]]], pd.DataFrame]:
    """Return the recorded runs on `days`, and the results of the races, every second Saturday."""
    runs = []
    results: list[tuple[str, pd.Timestamp, str, float]] = []
    for day, kind, minutes, _ in _simulate_log(rng, days).itertuples(index=False):
        elapsed_days = (day - days[0]).days
        fitness = np.interp(elapsed_days, [0, len(days) - 7], FITNESS_M_S) * rng.normal(1, 0.008)
        time_s = np.arange(0, 60 * minutes, SAMPLE_INTERVAL_S)
        is_main_part = (time_s >= 720) & (time_s < time_s[-1] - 480)
        effort = np.full(len(time_s), rng.normal(0.98, 0.03))
        if kind == "intervals":
            effort[is_main_part] = np.where((time_s[is_main_part] - 720) % 360 < 240, 1.42, 0.8)
        elif kind == "tempo":
            effort[is_main_part] = 1.27
        elif elapsed_days % 14 == SATURDAY:
            event = list(RACE_DISTANCES_M)[len(results) % len(RACE_DISTANCES_M)]
            distance_m = RACE_DISTANCES_M[event]
            race_effort = 1.37 * (10_000 / distance_m) ** 0.06
            race_s = distance_m / (fitness * race_effort)
            effort = np.full(int(race_s / SAMPLE_INTERVAL_S) + 2, race_effort)
            results.append((WATCH_ATHLETE, day, event, race_s))
            kind = f"{event} race"
        runs.append((day, f"Simulated {kind}", _simulate_samples(rng, effort, fitness)))
    return runs, pd.DataFrame(results, columns=["athlete", "day", "event", "time_s"])


def _simulate_samples(rng: Generator, effort: np.ndarray, fitness: float) -> dict[str, np.ndarray]:
    """Return the samples of a run at `effort` times `fitness`. Heart rate lags by 30 s."""
    time_s = SAMPLE_INTERVAL_S * np.arange(len(effort), dtype=float)
    speed = fitness * effort * rng.normal(1, 0.015, len(effort))
    steady_bpm = np.minimum(140 * effort ** (1 / EXPONENT) * (1 + 0.05 * time_s / 3600), 192)
    decay = np.exp(-SAMPLE_INTERVAL_S / 30)
    heart_rate = 90 + lfilter([1 - decay], [1, -decay], steady_bpm - 90)
    return {
        "time": time_s,
        "speed": speed,
        "distance": SAMPLE_INTERVAL_S * (speed.cumsum() - speed[0]),
        "heart_rate": (heart_rate + rng.normal(0, 1, len(effort))).round(),
    }
