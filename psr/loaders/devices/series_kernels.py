"""Compiled passes over a recording's series, for which NumPy needs many temporary arrays."""

import numpy as np
from numpy.typing import NDArray

from psr.jit import compile_kernel
from psr.loaders.devices.activity import FloatArray


@compile_kernel(error_model="numpy")
def average_segments(values: FloatArray, bounds: NDArray[np.intp]) -> FloatArray:
    """Return the mean of `values` between the two indices in each row of `bounds`, ignoring NaN."""
    means = np.empty(len(bounds))
    for row in range(len(bounds)):
        total, count = 0.0, 0
        for value in values[bounds[row, 0] : bounds[row, 1]]:
            if not np.isnan(value):
                total, count = total + value, count + 1
        means[row] = total / count
    return means


@compile_kernel()
def accumulate_values(values: FloatArray) -> FloatArray:
    """Return the sum of the first 0, 1, 2 and so on of `values`, ignoring NaN."""
    totals = np.empty(len(values) + 1)
    total = totals[0] = 0.0
    for index in range(len(values)):
        if not np.isnan(values[index]):
            total += values[index]
        totals[index + 1] = total
    return totals


@compile_kernel()
def mask_outside_range(values: FloatArray, low: float, high: float) -> tuple[FloatArray, bool]:
    """Return `values` with NaN outside [`low`, `high`], and whether any of the rest is nonzero."""
    masked, has_nonzero = np.empty(len(values)), False
    for index in range(len(values)):
        is_valid = (values[index] >= low) & (values[index] <= high)
        masked[index] = values[index] if is_valid else np.nan
        has_nonzero |= is_valid & (values[index] != 0)
    return masked, has_nonzero


@compile_kernel()
def find_covering_samples(time: FloatArray) -> NDArray[np.intp]:
    """Return the first index of the sorted `time` at or after the midpoint of each second."""
    indices, index = np.empty(int(time[-1]), np.intp), 0
    for second in range(len(indices)):
        while time[index] < second + 0.5:
            index += 1
        indices[second] = index
    return indices


@compile_kernel()
def take_merged_values(
    time: FloatArray, values: FloatArray, indices: NDArray[np.intp], is_valid: NDArray[np.bool_]
) -> FloatArray:
    """Return for each of `indices` that `is_valid` the last of `values` that has its `time`.

    `time` and `indices` are sorted, and each index is the first with its time. NaN is skipped.
    """
    taken, previous, value = np.empty(len(indices)), -1, np.nan
    for row in range(len(indices)):
        if indices[row] != previous:
            previous = index = indices[row]
            value = values[index]
            while index + 1 < len(time) and time[index + 1] == time[previous]:
                index += 1
                if not np.isnan(values[index]):
                    value = values[index]
        taken[row] = value if is_valid[row] else np.nan
    return taken


@compile_kernel()
def accumulate_rises(altitude: FloatArray, max_speed: float, max_interval: int) -> FloatArray:
    """Return `altitude` from 0, without the changes that exceed `max_speed` per element.

    An altitude is repeated until the next sample, so a change spans the elements since the last
    one, up to `max_interval`.
    """
    profile, height, last_change = np.zeros(len(altitude)), 0.0, 0
    for index in range(1, len(altitude)):
        rise = altitude[index] - altitude[index - 1]
        if rise != 0:
            if abs(rise) <= max_speed * min(index - last_change, max_interval):
                height += rise
            last_change = index
        profile[index] = height
    return profile


@compile_kernel()
def sum_ascents(altitude: FloatArray, hysteresis: float) -> float:
    """Return the total height of the climbs in `altitude` that exceed `hysteresis`."""
    total, extreme, is_climbing = 0.0, altitude[0], False
    for height in altitude:
        if height - extreme > (0 if is_climbing else hysteresis):
            total, extreme, is_climbing = total + (height - extreme), height, True
        elif extreme - height > (hysteresis if is_climbing else 0):
            extreme, is_climbing = height, False
    return total
