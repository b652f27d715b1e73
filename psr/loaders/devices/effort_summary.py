"""Reduce each channel to the steady value that would be as hard as the whole recording.

A mean dilutes interval work with the warm-up and the recoveries. The hardest minutes are therefore
also compared with what an athlete can accumulate in that time. Neither needs a threshold.
"""

from typing import Any

import numpy as np

from psr.loaders.devices.activity import FloatArray
from psr.loaders.devices.channels import HEART_RATE, POWER, SPEED, ChannelSpec
from psr.loaders.devices.resampling import ResampledRecording
from psr.loaders.devices.summary import (
    compute_best_efforts,
    compute_moving_average,
    count_seconds_from,
    list_effort_durations,
)
lazy from psr.loaders.devices.series_kernels import accumulate_values

# A mean of WORK_MULTIPLES × v over a session's hardest WORK_DURATIONS_S, contiguous or not, is as
# hard as a steady session at v.
WORK_DURATIONS_S = (120, 300, 600, 1200, 2400)
WORK_MULTIPLES = {
    HEART_RATE: (1.14, 1.08, 1.05, 1.025, 1.0),
    POWER: (1.8, 1.45, 1.25, 1.11, 1.0),
    SPEED: (1.4, 1.23, 1.14, 1.07, 1.0),
}
# The durations grow in proportion in a longer session, so that one climb does not rate a long ride.
REFERENCE_DURATION_S = 4500
# Spikes are clipped at a multiple of the level that this fraction of the moving time exceeds.
SPIKE_FRACTION = 0.1
SPIKE_MULTIPLES = {HEART_RATE: 1.3, POWER: 2.2, SPEED: 1.6}


def summarise_effort(recording: ResampledRecording) -> dict[str, Any]:
    """Return the `effective_` columns of `recording`, and those of its grade-adjusted speed."""
    speed = recording.grade_adjusted_speed
    channels = recording.channels | {SPEED.name: speed}
    summary: dict[str, Any] = {
        f"effective_{channel.column}": compute_effective_value(channels[channel.name], channel)
        for channel in WORK_MULTIPLES
    }
    is_valid = ~np.isnan(speed)
    if not is_valid.any():
        columns = ("best_adjusted_speed_m_s", "adjusted_speed_seconds_from", "mean_absolute_grade")
        return summary | dict.fromkeys(columns)
    weights = recording.channels[SPEED.name][is_valid] + 1e-9
    return summary | {
        "best_adjusted_speed_m_s": compute_best_efforts(
            np.where(recording.active, speed, 0), list_effort_durations(recording)
        ),
        "adjusted_speed_seconds_from": count_seconds_from(
            compute_moving_average(speed[is_valid], pad=True), SPEED
        ),
        "mean_absolute_grade": float(
            (abs(recording.grade[is_valid]) * weights).sum() / weights.sum()
        ),
    }


def compute_effective_value(values: FloatArray, channel: ChannelSpec) -> float | None:
    """Return the steady equivalent of the 1 Hz `values` of `channel`, or None if all are NaN."""
    values = values[~np.isnan(values)]
    if not len(values):
        return None
    smoothed = np.sort(compute_moving_average(values))[::-1]
    high_level = smoothed[int(SPIKE_FRACTION * np.count_nonzero(smoothed > 0))]
    smoothed = np.minimum(smoothed, SPIKE_MULTIPLES[channel] * high_level)
    totals = accumulate_values(smoothed)
    durations = np.rint(np.multiply(WORK_DURATIONS_S, max(len(values) / REFERENCE_DURATION_S, 1)))
    durations = durations[durations < len(totals)].astype(int)
    work = totals[durations] / durations / WORK_MULTIPLES[channel][: len(durations)]
    return float(work.max(initial=np.mean(np.square(np.square(smoothed))) ** 0.25))
