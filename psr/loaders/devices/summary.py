"""Compute, at load time, the sample statistics that views and intensities use."""

from typing import Any

import numpy as np

from psr.loaders.devices.activity import Columns, FloatArray
from psr.loaders.devices.channels import HEART_RATE, SUMMARY_CHANNELS, ChannelSpec
from psr.loaders.devices.resampling import ResampledRecording
from psr.loaders.devices.sample_cleaning import MIN_MOVING_SPEED_M_S
from psr.loaders.devices.series import repeat_edges
lazy from psr.loaders.devices.curve_kernels import find_maximal_means
lazy from psr.loaders.devices.series_kernels import accumulate_values

EFFORT_DURATIONS_S = (5, 15, 30, 60, 120, 180, 300, 600, 720, 1200, 1800, 3600, 5400, 7200)
SMOOTHING_S = 30
MIN_EFFICIENCY_DURATION_S = 600


def summarise_channels(recording: ResampledRecording) -> dict[str, Any]:
    """Return the means, best efforts and histograms of the channels that `recording` has."""
    active, resampled, sport = recording.active, recording.channels, recording.sport
    durations = list_effort_durations(recording)
    summary: dict[str, Any] = {"effort_s": np.array(durations)}
    for channel in SUMMARY_CHANNELS:
        values = resampled[channel.name]
        valid_values = values[active & ~np.isnan(values)]
        if not len(valid_values):
            continue
        # A pause counts as zero output, so that two intervals never merge into one effort.
        effort = values if channel is HEART_RATE else np.where(active, values, 0)
        summary |= {
            f"avg_{channel.column}": float(valid_values.mean()),
            f"weighted_{channel.column}": _compute_weighted_mean(valid_values),
            f"best_{channel.column}": compute_best_efforts(effort, durations),
            f"{channel.name}_seconds_from": count_seconds_from(valid_values, channel),
        }
    return summary | {"efficiency": _compute_efficiency(resampled, sport)}


def list_effort_durations(recording: ResampledRecording) -> list[int]:
    return [duration for duration in EFFORT_DURATIONS_S if duration <= len(recording.active)]


def count_seconds_from(values: FloatArray, channel: ChannelSpec) -> np.ndarray:
    """Return the number of `values` at or above each multiple of the bin width of `channel`."""
    counts = np.bincount((values / channel.bin_width + 1e-6).astype(int))
    return np.cumsum(counts[::-1])[::-1]


def compute_best_efforts(values: FloatArray, durations: list[int]) -> FloatArray:
    """Return the maximal mean of `values` over each of `durations`, among well-covered windows."""
    return find_maximal_means(values, np.array(durations, np.int64))


def _compute_weighted_mean(values: FloatArray) -> float:
    """Return the fourth-power mean of the 30-second moving average of `values`."""
    return float(np.mean(np.square(np.square(compute_moving_average(values)))) ** 0.25)


def compute_moving_average(values: FloatArray, *, pad: bool = False) -> FloatArray:
    """Return the 30-second means of `values`. `pad` repeats the ends to retain their length."""
    window = min(SMOOTHING_S, len(values))
    total = accumulate_values(values)
    smoothed = (total[window:] - total[:-window]) / window
    return repeat_edges(smoothed, window // 2, (window - 1) // 2) if pad else smoothed


def _compute_efficiency(resampled: Columns, sport: str | None) -> float | None:
    """Return watts per bpm if `sport` is cycling, else metres per heartbeat while moving."""
    if sport == "cycling":
        output = resampled["power"]
    else:
        output = np.where(
            resampled["speed"] > MIN_MOVING_SPEED_M_S, resampled["speed"] * 60, np.nan
        )
    is_paired = ~np.isnan(output + resampled["heart_rate"])
    if is_paired.sum() < MIN_EFFICIENCY_DURATION_S:
        return None
    return float(output[is_paired].mean() / resampled["heart_rate"][is_paired].mean())
