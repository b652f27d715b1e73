"""Resample a recording to 1 Hz, as the input of every summary."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from psr.loaders.devices.activity import Columns, FloatArray
from psr.loaders.devices.grade import compute_grade, compute_grade_adjusted_speed
from psr.loaders.devices.series import compute_steps
from psr.loaders.devices.sports import LIFT_SERVED_SPORT, get_max_speed
from psr.loaders.devices.timestamps import compute_gap_threshold
lazy from psr.loaders.devices.series_kernels import (
    accumulate_values,
    find_covering_samples,
    take_merged_values,
)

MAX_PAUSE_S = 7200
# 1,080 m per hour, which is over twice the rate of an ascent on foot.
MIN_LIFT_ASCENT_M_S = 0.3
LIFT_WINDOW_S = 40
RESAMPLED_CHANNELS = ("speed", "heart_rate", "power", "altitude", "cadence", "temperature")


@dataclass(frozen=True)
class ResampledRecording:
    """A recording with one array element per second. A pause is shortened to `MAX_PAUSE_S`.

    Attributes:
        sport: The session's sport, after resolution and any manual correction.
        active: False during pauses, and during rides on a ski lift.
        elapsed_s: The time since the start of the recording, at the end of each second.
        channels: The `RESAMPLED_CHANNELS`, with NaN in pauses and where there is no reading.
    """

    sport: str | None
    active: NDArray[np.bool_]
    elapsed_s: FloatArray
    channels: Columns

    @cached_property
    def grade(self) -> FloatArray:
        """Rise over run."""
        return compute_grade(self.channels["speed"], self.channels["altitude"])

    @cached_property
    def grade_adjusted_speed(self) -> FloatArray:
        """The speed on level ground that takes the same effort, in metres per second."""
        return compute_grade_adjusted_speed(self.channels["speed"], self.grade, self.sport)


def resample_to_seconds(
    samples: Columns, paused: NDArray[np.bool_], sport: str | None
) -> ResampledRecording:
    """Resample `samples`, whose times are from the start. `paused` flags the end of each pause.

    A sample covers the interval since its predecessor. Speed is derived from distance where that
    exists, so that a mean speed equals distance over time.
    """
    steps = compute_steps(samples["time"])
    time = accumulate_values(np.where(paused, np.minimum(steps, MAX_PAUSE_S), steps))[1:]
    sample_indices = find_covering_samples(time)
    active = ~paused[sample_indices]
    is_measured = active & (steps[sample_indices] <= compute_gap_threshold(time))
    # Merge records with equal timestamps: some devices write one record per sensor.
    channels = {
        name: take_merged_values(time, samples[name], sample_indices, is_measured)
        for name in RESAMPLED_CHANNELS
    }
    seconds = np.arange(len(active) + 1.0)
    is_present = ~np.isnan(samples["distance"])
    if np.count_nonzero(is_present) > 1:
        distance_times, metres = time[is_present], samples["distance"][is_present]
        increments = np.diff(np.interp(seconds, distance_times, metres, np.nan, np.nan))
        channels["speed"] = np.where(active, increments, np.nan)
    speed = channels["speed"]
    speed[(speed < 0) | (speed > get_max_speed(sport))] = np.nan
    if LIFT_SERVED_SPORT.fullmatch(sport or ""):
        active &= ~_detect_lifts(channels["altitude"])
        channels = {name: np.where(active, values, np.nan) for name, values in channels.items()}
    elapsed_s = seconds[1:] + (samples["time"] - time)[sample_indices]
    return ResampledRecording(sport, active, elapsed_s, channels)


def _detect_lifts(altitude: FloatArray) -> NDArray[np.bool_]:
    """Return a mask of the seconds in which `altitude` rises faster than `MIN_LIFT_ASCENT_M_S`."""
    seconds, is_present = np.arange(len(altitude)), ~np.isnan(altitude)
    if not is_present.any():
        return np.zeros(len(altitude), bool)
    before, after = (
        np.interp(seconds + offset_s, seconds[is_present], altitude[is_present])
        for offset_s in (-LIFT_WINDOW_S / 2, LIFT_WINDOW_S / 2)
    )
    return after - before > MIN_LIFT_ASCENT_M_S * LIFT_WINDOW_S
