"""Repair sample timestamps that are outliers, repeated or decreasing."""

import numpy as np

from psr.errors import LimitExceededError
from psr.loaders.devices.activity import Columns, FloatArray, select_rows
from psr.loaders.devices.series import compute_quantile

DAY_S = 86_400
MAX_DURATION_DAYS = 20
MIN_TIMESTAMP, MAX_TIMESTAMP = 631_152_000, 4_102_444_800  # 1990 and 2100.
MIN_PAUSE_S = 30


def repair_timestamps(samples: Columns) -> Columns:
    """Return the `samples` that have a plausible timestamp, with non-decreasing times."""
    is_plausible = (samples["time"] >= MIN_TIMESTAMP) & (samples["time"] < MAX_TIMESTAMP)
    if not is_plausible.all():
        samples = select_rows(samples, is_plausible)
    if len(samples["time"]) < 2:
        return samples
    steps = np.diff(samples["time"])
    if steps.min() >= 0 and np.ptp(samples["time"]) <= MAX_DURATION_DAYS / 2 * DAY_S:
        return samples
    if (steps < 0).sum() > max(1, 2 * int((steps > 0).sum())):  # The file is in reverse order.
        samples = select_rows(samples, slice(None, None, -1))
    time = samples["time"].copy()
    # Clip an isolated outlier to the range of its neighbours.
    before, after = time[:-2], time[2:]
    time[1:-1] = np.where(before <= after, np.clip(time[1:-1], before, after), time[1:-1])
    is_inlier = np.abs(time - np.sort(time)[len(time) // 2]) <= MAX_DURATION_DAYS / 2 * DAY_S
    # Outliers are few, and at least a day away from the other timestamps.
    if is_inlier.mean() < 0.9 or (not is_inlier.all() and np.diff(np.sort(time)).max() < DAY_S):
        raise LimitExceededError(
            f"The activity spans more than {MAX_DURATION_DAYS} days.",
            hint="Split it into sessions.",
        )
    return select_rows(samples, is_inlier) | {"time": _make_monotonic(time[is_inlier])}


def compute_gap_threshold(time: FloatArray) -> float:
    """Return the longest step of `time` that sparse recording can explain."""
    return max(MIN_PAUSE_S, 3 * _compute_median_step(time))


def _make_monotonic(time: FloatArray) -> FloatArray:
    """Where `time` jumps back, continue from its previous value until the clock catches up."""
    steps = np.diff(time, prepend=time[0])
    if (steps >= 0).all():
        return time
    is_regular = (steps >= 0) & (steps <= compute_gap_threshold(time))
    elapsed = np.cumsum(np.where(is_regular, steps, _compute_median_step(time)))
    return np.maximum.accumulate(elapsed + np.maximum.accumulate(time - elapsed))


def _compute_median_step(time: FloatArray) -> float:
    steps = time[1:] - time[:-1]
    steps = steps[steps > 0]
    return compute_quantile(steps, 0.5) if len(steps) else 1.0
