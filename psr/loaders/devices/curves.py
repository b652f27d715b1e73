"""Summarise a recording as mean-maximal curves, best times by distance and decoupling."""

from itertools import pairwise
from typing import Any

import numpy as np

from psr.loaders.devices.activity import FloatArray
from psr.loaders.devices.channels import HEART_RATE, POWER, SPEED, ChannelSpec
from psr.loaders.devices.resampling import ResampledRecording
from psr.loaders.devices.sample_cleaning import MIN_MOVING_SPEED_M_S
from psr.loaders.devices.sports import get_max_speed
lazy from psr.loaders.devices.curve_kernels import find_best_times, find_maximal_means
lazy from psr.loaders.devices.series_kernels import accumulate_values

# From each duration in seconds, the step to the next. psr.curve_durations() has the same values.
DURATION_STEPS_S = {
    1: 1, 10: 5, 60: 10, 120: 15, 300: 30, 600: 60, 1800: 300, 7200: 900, 21_600: 3600,
    86_400: 86_400, 21 * 86_400: 0,
}  # fmt: skip
CURVE_DURATIONS_S = np.concatenate(
    [np.arange(first, last, DURATION_STEPS_S[first]) for first, last in pairwise(DURATION_STEPS_S)]
)
# psr.best_time_distances() has the same values.
BEST_TIME_DISTANCES_M = np.array([
    50, 100, 200, 400, 500, 800, 1000, 1500, 1609.344, 2000, 3000, 5000, 6000, 10_000, 15_000,
    20_000, 21_097.5, 30_000, 40_000, 42_195, 50_000, 90_000, 100_000, 180_000,
])  # fmt: skip
CURVE_CHANNELS = (POWER, SPEED, HEART_RATE)
# Heart rate takes minutes to settle, which is not drift.
DECOUPLING_WARM_UP_S, MIN_DECOUPLING_DURATION_S = 300, 1200
MIN_OUTPUT_COVERAGE = 0.5


def summarise_curves(recording: ResampledRecording) -> dict[str, Any]:
    """Return the curves and best times of `recording`. An element without a value is 0."""
    durations_s = CURVE_DURATIONS_S[: CURVE_DURATIONS_S.searchsorted(len(recording.active) + 1)]
    summary: dict[str, Any] = {}
    for channel in CURVE_CHANNELS:
        means = find_maximal_means(get_effort_series(recording, channel), durations_s)
        summary[f"curve_{channel.column}"] = _trim_missing(means)
    cumulative_m = accumulate_values(recording.channels["speed"])
    times_s = find_best_times(cumulative_m, BEST_TIME_DISTANCES_M)
    return summary | {
        "best_time_s": _trim_missing(times_s),
        "decoupling_pct": compute_decoupling(recording),
    }


def get_effort_series(recording: ResampledRecording, channel: ChannelSpec) -> FloatArray:
    """Return `channel` for each second, with speed adjusted for grade.

    A pause counts as zero output, so that two intervals never merge into one effort.
    """
    values = recording.channels[channel.name]
    if channel is HEART_RATE or np.isnan(values).all():
        return values
    if channel is SPEED:
        adjusted = recording.grade_adjusted_speed
        values = np.where(adjusted <= get_max_speed(recording.sport), adjusted, np.nan)
    return np.where(recording.active, values, 0)


def select_output_channel(recording: ResampledRecording) -> ChannelSpec:
    """Return power if `recording` has it for most of the time, except in running; else speed."""
    power_s, speed_s = (np.count_nonzero(recording.channels[c.name] >= 0) for c in (POWER, SPEED))
    prefers_power = recording.sport != "running" or not speed_s
    has_power = power_s > MIN_OUTPUT_COVERAGE * np.count_nonzero(recording.active)
    return POWER if prefers_power and has_power else SPEED


def compute_decoupling(recording: ResampledRecording) -> float | None:
    """Return the fall in output per heartbeat from the first half to the second, in percent."""
    channel = select_output_channel(recording)
    if channel is SPEED and recording.sport == "cycling":  # Wind would dominate the result.
        return None
    output, heart_rate = get_effort_series(recording, channel), recording.channels["heart_rate"]
    min_output = MIN_MOVING_SPEED_M_S if channel is SPEED else 0
    indices = np.flatnonzero((output >= min_output) & (heart_rate > 0))[DECOUPLING_WARM_UP_S:]
    if len(indices) < MIN_DECOUPLING_DURATION_S:
        return None
    halves = indices[: (len(indices) + 1) // 2], indices[(len(indices) + 1) // 2 :]
    first, second = (output[half].sum() / heart_rate[half].sum() for half in halves)
    return float(100 * (1 - second / first)) if first > 0 else None


def _trim_missing(values: FloatArray) -> FloatArray | None:
    """Return `values` up to the last positive one, with 0 for NaN, or None if none is positive."""
    indices = np.flatnonzero(values > 1e-6)
    return np.fmax(values[: indices[-1] + 1], 0) if len(indices) else None
