"""Simulated squads whose onsets have a known relation to load."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from psr.methods.onsets.risk_set import Window, build_athlete_risk_set, concatenate_risk_sets

LAST_WEEK = Window(1, 7)
LOAD_WINDOW_SD = 110  # About the SD of a week's mean daily load.


@dataclass(frozen=True)
class OnsetScenario:
    """The `_sd` fields are SDs of the log hazard. `hazard_ratio` is per `LOAD_WINDOW_SD`."""

    athlete_count: int = 16
    day_count: int = 420
    onset_count: int = 40
    hazard_ratio: float = 1
    window: Window = LAST_WEEK
    season_sd: float = 0
    outbreak_sd: float = 0
    drift_sd: float = 0
    recurrence_ratio: float = 1
    has_feedback: bool = False  # An episode stops training and logging, which resume gradually.


def simulate_noise(rng, shape, time_constant_days):
    decay = np.exp(-1 / time_constant_days)
    noise = rng.normal(size=shape)
    noise[..., 1:] *= np.sqrt(1 - decay**2)
    return lfilter([1], [1, -decay], noise)


def simulate_squad(scenario, rng):
    """Return loads and readings shaped (athlete, day), and each athlete's onsets and last days."""
    shape, days = (scenario.athlete_count, scenario.day_count), np.arange(scenario.day_count)
    season = np.sqrt(2) * np.sin(2 * np.pi * (days / 365 + rng.random()))
    weekday = np.array([1.2, 1.3, 0.9, 1.1, 0.6, 1.6, 0.3])[days % 7]
    log_volume = 0.1 * season + 0.12 * simulate_noise(rng, shape[1:], 10)
    log_volume = log_volume + 0.2 * simulate_noise(rng, shape, 10)
    loads = (
        330 * weekday * np.exp(log_volume) * rng.gamma(6, 1 / 6, shape) * (rng.random(shape) < 0.9)
    )
    readings = 7 - 0.4 * season + simulate_noise(rng, shape, 4)
    log_hazard = (
        rng.normal(0, 0.5, (shape[0], 1))
        + np.log(weekday)
        + scenario.season_sd * season
        + scenario.outbreak_sd * simulate_noise(rng, shape[1:], 7)
        + scenario.drift_sd * simulate_noise(rng, shape, 45)
    )
    hazard = np.exp(log_hazard) * scenario.onset_count / np.exp(log_hazard).sum()
    slope, window = np.log(scenario.hazard_ratio) / LOAD_WINDOW_SD, scenario.window
    last_day, episodes = np.full(shape[0], -999), [[] for _ in range(shape[0])]
    for day, draws in enumerate(rng.random(shape[::-1])[28:], 28):
        exposure = loads[:, day - window.last : day - window.first + 1].mean(axis=1)
        factor = np.exp(slope * (exposure - 320)) * (day - last_day > 7)
        factor *= 1 + (scenario.recurrence_ratio - 1) * np.exp(-(day - last_day).clip(0) / 30)
        for index in np.flatnonzero(draws < hazard[:, day] * factor):
            last_day[index] = day + rng.geometric(1 / 10) - 1
            episodes[index].append((day, last_day[index]))
            if scenario.has_feedback:
                recovery = ((days[day:] - last_day[index]) / 21).clip(0, 1)
                loads[index, day:] *= recovery
                readings[index, day:] -= 1.5 * (1 - recovery)
    return loads, readings, episodes


def simulate_risk_set(scenario, rng):
    """Return a risk set with the inputs load and reading, or None if it has no onset."""
    parts = [
        build_athlete_risk_set(0, loads[None], readings[None], np.array(episodes))
        for loads, readings, episodes in zip(*simulate_squad(scenario, rng), strict=True)
        if episodes
    ]
    return concatenate_risk_sets(parts) if (parts := [*filter(None, parts)]) else None
