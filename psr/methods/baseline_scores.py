"""How unusual the latest values of daily series are, each against its own baseline.

Series are rows, and days are columns that end on the day of the report. A missing value is NaN.
A score is a normal deviate, so scores of different series are comparable.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr

BASELINE_DAYS = 56
# The baseline omits the latest days, so that an illness does not hide its own third day.
RECENT_DAYS = 4
HISTORY_DAYS = BASELINE_DAYS + RECENT_DAYS
MIN_BASELINE_SIZE = 7
RUN_DAYS = 3
MIN_RELATIVE_SD = 0.01
MIN_DIRECTION_Z = 2


@dataclass(frozen=True)
class BaselineScores:
    """One element per series. `score` is signed, and NaN without a baseline or a current value."""

    value: np.ndarray  # Of the last day, or else of the day before.
    age_days: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    score: np.ndarray
    is_run: np.ndarray  # Whether `score` is that of the mean of `RUN_DAYS` days.
    standardized: np.ndarray  # Shaped (series, day).


def compute_moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the count, mean and sample SD of the finite `values` along the last axis."""
    count = np.isfinite(values).sum(axis=-1)
    mean = np.nansum(values, axis=-1) / np.where(count > 0, count, np.nan)
    squares = np.nansum((values - mean[..., None]) ** 2, axis=-1)
    return count, mean, np.sqrt(squares / np.where(count > 1, count - 1, np.nan))


def compute_score(z: np.ndarray, baseline_size: np.ndarray) -> np.ndarray:
    """Return the normal deviate with the tail probability of `z` under Student's prediction."""
    size = np.where(baseline_size >= MIN_BASELINE_SIZE, baseline_size, np.nan)
    tail = stdtr(size - 1, -np.abs(z) / np.sqrt(1 + 1 / size))
    return -np.sign(z) * ndtri(np.maximum(tail, 1e-300))


def estimate_min_sd(values: np.ndarray) -> np.ndarray:
    """Return half a step for series of integers or halves, so that one step is never extreme."""
    filled = np.nan_to_num(values)
    step = np.select([(filled % size == 0).all(axis=1) for size in (1, 0.5)], [1, 0.5], 0)
    return np.maximum(step / 2, MIN_RELATIVE_SD * np.abs(compute_moments(values)[1]))


def score_latest_values(values: np.ndarray, min_sd: np.ndarray | float) -> BaselineScores:
    """Score the latest of `values`, or their run if it is more unusual and has not ended."""
    count, mean, sd = compute_moments(values[:, :BASELINE_DAYS])
    sd = np.maximum(sd, min_sd)
    standardized = (values - mean[:, None]) / sd[:, None]
    standardized[count < MIN_BASELINE_SIZE] = np.nan
    age_days = np.isnan(values[:, -1]).astype(int)
    latest = np.arange(len(values)), HISTORY_DAYS - 1 - age_days
    day_score = compute_score(standardized[latest], count)

    windows = np.lib.stride_tricks.sliding_window_view(standardized, RUN_DAYS, axis=1)
    run_size = np.isfinite(windows).sum(axis=2)
    runs = np.nansum(windows, axis=2) / np.sqrt(np.where(run_size > 1, run_size, np.nan))
    # Autocorrelation makes the SD of a scaled run exceed 1. Overlapping runs halve the sample.
    run_count, _, run_sd = compute_moments(runs[:, : BASELINE_DAYS - RUN_DAYS + 1])
    run_z = runs[latest[0], -1 - age_days] / np.maximum(run_sd, 1)
    run_score = compute_score(run_z, run_count / 2)
    is_run = (np.abs(run_score) > np.abs(day_score)) & (np.sign(run_score) * day_score >= 1)
    score = np.where(is_run, run_score, day_score)
    return BaselineScores(values[latest], age_days, mean, sd, score, is_run, standardized)


def combine_series(
    standardized: np.ndarray, direction: np.ndarray, group_index: np.ndarray, group_count: int
) -> np.ndarray:
    """Return a series per group: the sum of `direction` × `standardized`, over √(its terms)."""
    is_term = np.isfinite(standardized) & (direction != 0)[:, None]
    sums, counts = np.zeros((2, group_count, standardized.shape[1]))
    np.add.at(sums, group_index, np.where(is_term, direction[:, None] * standardized, 0))
    np.add.at(counts, group_index, is_term.astype(float))
    return sums / np.sqrt(np.where(counts > 0, counts, np.nan))


def infer_directions(standardized: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Return the sign of each row's baseline correlation with `reference`, or 0 if unclear."""
    products = np.nan_to_num((standardized * reference)[:, :BASELINE_DAYS])
    total = products.sum(axis=1)
    is_clear = np.abs(total) > MIN_DIRECTION_Z * np.sqrt((products**2).sum(axis=1))
    return np.sign(total) * is_clear
