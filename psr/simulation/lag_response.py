"""Simulated gradual effects: an outcome that follows a weighted sum of earlier training."""

import numpy as np
import pandas as pd
from numpy.random import Generator

LAG_DAYS = np.arange(1, 181)


def sum_daily_inputs(log: pd.DataFrame) -> pd.DataFrame:
    """Return the duration, load, and hard, easy and moderate minutes of `log` on each day."""
    minutes, intensity = log["duration_min"], log["intensity"]
    inputs = {
        "duration": minutes,
        "load": minutes * intensity,
        "hard": minutes * (intensity >= 7),
        "easy": minutes * (intensity <= 4),
        "moderate": minutes * intensity.between(5, 6),
    }
    return pd.DataFrame(inputs).groupby(log["day"]).sum().asfreq("D", fill_value=0)


def sample_lag_weights(rng: Generator, family: str) -> np.ndarray:
    """Return random weights for `LAG_DAYS`, from the `family` of curves."""
    match family:
        case "decay":
            return np.exp(-LAG_DAYS / rng.uniform(5, 30))
        case "bump":
            return np.exp(-(((LAG_DAYS - rng.uniform(10, 35)) / rng.uniform(4, 9)) ** 2) / 2)
        case "fitness-fatigue":
            fitness, fatigue = (np.exp(-LAG_DAYS / rng.uniform(*r)) for r in ((30, 55), (5, 15)))
            return fitness - rng.uniform(1.5, 2.5) * fatigue
        case "window":
            start = rng.integers(0, 22)
            return 1.0 * ((start < LAG_DAYS) & (start + rng.integers(7, 29) >= LAG_DAYS))
        case "gamma":
            order, peak = rng.uniform(1, 4), rng.uniform(5, 30)
            return (LAG_DAYS / peak * np.exp(1 - LAG_DAYS / peak)) ** order
    raise ValueError(f"Unknown family {family!r}.")


def apply_lag_weights(daily: pd.Series, weights: np.ndarray, days: pd.DatetimeIndex) -> np.ndarray:
    """Return the weighted sum of `daily` before each of `days`. Its mean precedes its first day."""
    weighted = np.convolve(daily - daily.mean(), np.concatenate([[0], weights]))
    return weighted[(days - daily.index[0]).days] + daily.mean() * weights.sum()
