"""Compiled searches for the best window of a series with one value per second."""

import numpy as np
from numpy.typing import NDArray

from psr.jit import compile_kernel
from psr.loaders.devices.activity import FloatArray

BLOCK_SIZE = 64
MIN_COVERAGE = 0.9
# Sums are fixed-point numbers, because the maximum of integers vectorises. Twenty days at 3,000 W
# fit in 63 bits.
FIXED_POINT_SCALE = 2**28
MIN_SUM = -(2**62)


@compile_kernel(error_model="numpy")
def find_maximal_means(values: FloatArray, durations_s: NDArray[np.int64]) -> FloatArray:
    """Return the highest mean of `values` over each of `durations_s`, or NaN if there is none.

    A mean ignores NaN, and a window needs `MIN_COVERAGE` of its values. The search is exact: it
    skips a block of `BLOCK_SIZE` window starts only if the block's upper bound cannot win.
    """
    size = len(values)
    block_count = size // BLOCK_SIZE + 1
    # Centring flattens the prefix sums, which tightens the bounds.
    centre, centre_count = 0, 0
    for value in values[::BLOCK_SIZE]:
        if value > 0:
            centre, centre_count = centre + int(value * FIXED_POINT_SCALE), centre_count + 1
    centre //= max(centre_count, 1)
    totals, missing = np.empty(size + 1, np.int64), np.empty(size + 1, np.int32)
    total = missing_count = totals[0] = missing[0] = 0
    for index in range(size):
        if np.isnan(values[index]):
            missing_count += 1
        else:
            total += int(values[index] * FIXED_POINT_SCALE) - centre
        totals[index + 1], missing[index + 1] = total, missing_count
    lows, highs = np.empty(block_count, np.int64), np.full(block_count + 1, MIN_SUM)
    missing_before = np.full(block_count + 2, missing_count)
    for block in range(block_count):
        low = high = totals[block * BLOCK_SIZE]
        for index in range(block * BLOCK_SIZE, min((block + 1) * BLOCK_SIZE, size + 1)):
            # An unsigned index needs no check for wraparound.
            low, high = min(low, totals[np.uint64(index)]), max(high, totals[np.uint64(index)])
        lows[block], highs[block], missing_before[block] = low, high, missing[block * BLOCK_SIZE]
    for block in range(block_count):  # The window ends of one block of starts span two blocks.
        highs[block] = max(highs[block], highs[block + 1])

    means, best_block = np.full(len(durations_s), np.nan), 0
    for duration_index, duration in enumerate(durations_s):
        if duration > size:
            continue
        start_count, min_count = size - duration + 1, MIN_COVERAGE * duration
        last_block = (start_count - 1) // BLOCK_SIZE
        # `best` is the centred mean times `duration`. The previous duration's best block is
        # searched first, since it usually wins again.
        best, first_block = MIN_SUM, min(best_block, last_block)
        for step in range(last_block + 1):
            block = first_block if step == 0 else step - (step <= first_block)
            end_block = block + duration // BLOCK_SIZE
            bound = highs[np.uint64(end_block)] - lows[np.uint64(block)]
            max_missing = (
                missing_before[np.uint64(end_block + 2)] - missing_before[np.uint64(block)]
            )
            if max_missing and bound > 0:
                bound = int(bound * (duration / max(duration - max_missing, min_count))) + 1
            if bound <= best:
                continue
            first, last = block * BLOCK_SIZE, min((block + 1) * BLOCK_SIZE, start_count)
            block_best = MIN_SUM
            if not max_missing and last - first == BLOCK_SIZE:  # A constant length is unrolled.
                for offset in range(BLOCK_SIZE):
                    window_sum = (
                        totals[np.uint64(first + duration + offset)]
                        - totals[np.uint64(first + offset)]
                    )
                    block_best = max(block_best, window_sum)
            elif not max_missing:
                for start in range(first, last):
                    window_sum = totals[np.uint64(start + duration)] - totals[np.uint64(start)]
                    block_best = max(block_best, window_sum)
            elif max_missing - 3 * BLOCK_SIZE <= duration - min_count:
                for start in range(first, last):
                    count = duration - missing[start + duration] + missing[start]
                    if count >= min_count:
                        window_sum = totals[start + duration] - totals[start]
                        block_best = max(block_best, int(window_sum * (duration / count)))
            if block_best > best:
                best, best_block = block_best, block
        if best > MIN_SUM:
            means[duration_index] = (best + centre * duration) / duration / FIXED_POINT_SCALE
    return means


@compile_kernel(error_model="numpy")
def find_best_times(cumulative_m: FloatArray, distances_m: FloatArray) -> FloatArray:
    """Return the shortest time in which `cumulative_m` covers each of `distances_m`, or NaN.

    An effort starts on a whole second, and its end is interpolated linearly.
    """
    times = np.full(len(distances_m), np.nan)
    for distance_index, distance in enumerate(distances_m):
        best, end, last = np.inf, 1, len(cumulative_m) - 1
        max_span = last  # An effort that spans more whole seconds cannot win.
        for start in range(len(cumulative_m)):
            target = cumulative_m[start] + distance
            if target > cumulative_m[last] + 1e-6:
                break
            if cumulative_m[np.uint64(min(start + max_span, last))] < target - 1e-6:
                continue
            while cumulative_m[np.uint64(end)] < target - 1e-6:
                end += 1
            if end - start - 1 < best:
                step = cumulative_m[end] - cumulative_m[end - 1]
                best = min(best, end - start - (cumulative_m[end] - target) / step)
                max_span = max(int(np.ceil(min(best, last))), 0)
        if best < np.inf:
            times[distance_index] = best
    return times
