"""Simulate squads whose athletes respond to training in a known way."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from psr.simulation.fitness_response import simulate_periodised_loads
from psr.simulation.lag_response import LAG_DAYS
from psr.simulation.noise import sample_drifting, sample_independent
from psr.simulation.skater import simulate_drift

DAY_COUNT, FIRST_RESULT_DAY = 1100, 200
NOISE_SD = 0.01  # Of a race time, relative to its mean.


@dataclass(frozen=True)
class SquadScenario:
    gain: float  # The SD of the squad's signal, relative to that of the noise.
    gain_sd: float = 0  # Between athletes, relative to `gain`.
    parameter_sd: float = 0  # Between athletes, of the log of each parameter of the curve.
    is_shared: bool = False  # Whether the athletes share a programme and half of their noise.


@dataclass(frozen=True)
class SimulatedAthlete:
    loads: np.ndarray  # By day.
    days: np.ndarray
    y: np.ndarray  # Relative race times.
    curve: np.ndarray  # The effect on `y` of one unit of load, at `LAG_DAYS`.
    parameters: np.ndarray


def compute_curve(family: str, parameters: np.ndarray) -> np.ndarray:
    """Return the weights at `LAG_DAYS` of a "fitness" kernel, or of a "gamma" curve."""
    if family == "gamma":
        order, peak = parameters
        return (LAG_DAYS / peak * np.exp(1 - LAG_DAYS / peak)) ** order
    fitness, delay, fatigue = np.exp(-LAG_DAYS / parameters[:3, None])
    return fitness - delay - parameters[3] * fatigue


def simulate_squad(
    rng: Generator, scenario: SquadScenario, family: str, result_counts: list[int]
) -> list[SimulatedAthlete]:
    """Return an athlete for each of `result_counts`, with about 20 races a year up to the end."""
    center = np.array([2.0, 14] if family == "gamma" else [50.0, 5, 12, 2])
    center *= np.exp(rng.normal(0, 0.4, len(center)))
    programme = simulate_periodised_loads(rng, DAY_COUNT)
    calendar = np.arange(DAY_COUNT)
    common_noise = simulate_drift(rng, calendar, 20)
    athletes = []
    for result_count in result_counts:
        loads = simulate_periodised_loads(rng, DAY_COUNT)
        first_day = max(FIRST_RESULT_DAY, DAY_COUNT - 18 * result_count)
        days = np.sort(rng.choice(calendar[first_day:], result_count, replace=False))
        noise = (sample_drifting if rng.random() < 0.5 else sample_independent)(rng, days)
        noise *= np.exp(rng.normal(0, 0.25))
        if scenario.is_shared:
            loads, noise = 0.8 * programme + 0.2 * loads, (noise + common_noise[days]) / np.sqrt(2)
        parameters = center * np.exp(rng.normal(0, scenario.parameter_sd, len(center)))
        curve = compute_curve(family, parameters)
        deviations = (programme - programme.mean(), loads - loads.mean())
        reference, form = (np.convolve(d, np.append(0, curve))[:DAY_COUNT] for d in deviations)
        gain = scenario.gain * rng.normal(1, scenario.gain_sd)
        coefficient = -NOISE_SD * gain / reference[FIRST_RESULT_DAY:].std()
        y = 1 + coefficient * form[days] + NOISE_SD * noise
        athletes.append(SimulatedAthlete(loads, days, y, coefficient * curve, parameters))
    return athletes
