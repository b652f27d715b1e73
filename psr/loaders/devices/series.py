"""Equivalents of NumPy functions whose overhead exceeds their work on one recording."""

import numpy as np

from psr.loaders.devices.activity import FloatArray


def compute_quantile(values: FloatArray, fraction: float) -> float:
    """Return the interpolated quantile `fraction` of `values`, or NaN if there are none."""
    if not len(values):
        return np.nan
    index, weight = divmod(fraction * (len(values) - 1), 1)
    neighbours = np.sort(values)[int(index) : int(index) + 2].tolist()
    return neighbours[0] * (1 - weight) + neighbours[-1] * weight


def compute_steps(values: FloatArray) -> FloatArray:
    """Return each of `values` minus its predecessor, and 0 for the first."""
    steps = np.zeros(len(values))
    np.subtract(values[1:], values[:-1], out=steps[1:])
    return steps


def repeat_edges(values: FloatArray, start_count: int, end_count: int) -> FloatArray:
    """Pad `values` with `start_count` copies of the first one and `end_count` of the last."""
    return np.concatenate([values[:1].repeat(start_count), values, values[-1:].repeat(end_count)])
