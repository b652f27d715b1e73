"""Detect the work intervals of a recording from its power or grade-adjusted speed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from psr.loaders.devices.activity import FloatArray
from psr.loaders.devices.channels import POWER
from psr.loaders.devices.curves import get_effort_series, select_output_channel
from psr.loaders.devices.resampling import ResampledRecording
from psr.loaders.devices.series import compute_quantile
lazy from psr.loaders.devices.series_kernels import accumulate_values, average_segments

type Bounds = NDArray[np.intp]  # One row per interval: its first second and the one after its last.

COLUMNS = ("measure", "output", "start_s", "duration_s", "distance_m", "power_w", "heart_rate_bpm")
# Sports in which speed reflects effort.
PACED_SPORTS = frozenset({"running", "swimming", "rowing", "skating"})
MIN_RUNNING_SPEED_M_S = 1.7  # A slower segment is a walk, however steep it is.
SMOOTHING_S, HISTOGRAM_BINS = 11, 48
MIN_INTERVAL_S, MIN_RECOVERY_S = 15, 10
# Work exceeds easy training by these ratios. Below the second ratio to work, an athlete is resting.
SPEED_RATIOS, POWER_RATIOS = (1.15, 0.62), (1.3, 0.3)
# An interval without repetitions needs this duration, and this much easy training around it.
MIN_SINGLE_INTERVAL_S, MIN_EASY_S = 120, 240
# A dip is not a recovery if it is shorter than this fraction of the work on either side.
MIN_RECOVERY_FRACTION = 0.05
# Repetitions agree in duration or distance within this fraction.
REPETITION_TOLERANCE = 0.08


def summarise_work_intervals(recording: ResampledRecording) -> dict[str, Any]:
    """Return the interval_ columns of psr.recording, as parallel arrays."""
    summary: dict[str, Any] = {f"interval_{name}": None for name in COLUMNS}
    channel, channels = select_output_channel(recording), recording.channels
    if channel is not POWER and recording.sport not in PACED_SPORTS:
        return summary
    ratios = POWER_RATIOS if channel is POWER else SPEED_RATIOS
    output = get_effort_series(recording, channel)
    bounds = detect_work_intervals(output, channels["speed"], ratios)
    if recording.sport == "running" and channel is not POWER:
        bounds = bounds[average_segments(channels["speed"], bounds) >= MIN_RUNNING_SPEED_M_S]
    if not len(bounds):
        return summary
    durations_s = np.diff(bounds)[:, 0].astype(float)
    values = (
        channel.column,
        average_segments(output, bounds),
        recording.elapsed_s[bounds[:, 0]] - 1,
        durations_s,
        average_segments(channels["speed"], bounds) * durations_s,
        average_segments(channels["power"], bounds),
        average_segments(channels["heart_rate"], bounds),
    )
    return dict(zip(summary, values, strict=True))


def detect_work_intervals(
    output: FloatArray, speed: FloatArray, ratios: tuple[float, float]
) -> Bounds:
    """Return the segments in which `output` is clearly above the rest of the session.

    A segment counts if it is one of several repetitions, or if it is long and stands out from easy
    training. Stops in a steady session therefore yield no intervals, unless they are regular.
    """
    no_intervals = np.empty((0, 2), np.intp)
    is_valid = ~np.isnan(output)
    if np.count_nonzero(is_valid) < 4 * MIN_INTERVAL_S or not output[is_valid].any():
        return no_intervals
    if len(gaps := np.flatnonzero(~is_valid)):
        output = output.copy()
        output[gaps] = np.interp(gaps, np.flatnonzero(is_valid), output[is_valid])
    smoothed = np.convolve(output, np.full(SMOOTHING_S, 1 / SMOOTHING_S), "same")
    threshold, easy_level = _find_threshold(smoothed, *ratios)
    bounds = _find_segments(output, smoothed > threshold, threshold)
    if not len(bounds):
        return no_intervals
    durations_s = np.diff(bounds)[:, 0]
    distances_m = average_segments(speed, bounds) * durations_s
    if easy_level:
        counts = _count_repetitions(durations_s, distances_m, 2 * REPETITION_TOLERANCE)
        # Among many irregular surges, a few are similar by chance.
        is_repetition = counts >= max(4, len(bounds) / 3)
        is_work = is_repetition | (durations_s >= MIN_SINGLE_INTERVAL_S)
        return bounds[is_work & (average_segments(output, bounds) >= ratios[0] * easy_level)]
    is_work = _count_repetitions(durations_s, distances_m, REPETITION_TOLERANCE) >= 3
    return bounds[is_work] if durations_s[is_work].sum() > durations_s.sum() / 2 else no_intervals


def _find_threshold(
    smoothed: FloatArray, work_ratio: float, rest_ratio: float
) -> tuple[float, float | None]:
    """Return the level that separates work, and the level of any easy training below it.

    Otsu's method splits the values above rest into two classes. If the classes are too close or
    the lower one is too short, all of them are work, and the threshold separates them from rest.
    """
    rest_level = rest_ratio * compute_quantile(smoothed[smoothed > 0], 0.8)
    # Smoothing turns each change of pace into a ramp, which is not easy training.
    wrapped = np.concatenate([smoothed[-2:], smoothed, smoothed[:2]])
    changes = np.abs(wrapped[:-4] - wrapped[4:])
    values = smoothed[(smoothed > rest_level) & (changes <= (work_ratio - 1) * smoothed)]
    if not len(values):
        return np.inf, None
    bin_width = (values.max() - rest_level) / HISTOGRAM_BINS
    bins = np.minimum(((values - rest_level) / bin_width).astype(np.intp), HISTOGRAM_BINS - 1)
    counts = np.bincount(bins, minlength=HISTOGRAM_BINS)
    centres = rest_level + bin_width * (np.arange(HISTOGRAM_BINS) + 0.5)
    sizes, totals = counts.cumsum(), (counts * centres).cumsum()
    low_sizes, high_sizes = sizes[:-1], sizes[-1] - sizes[:-1]
    low_means = totals[:-1] / np.maximum(low_sizes, 1)
    high_means = (totals[-1] - totals[:-1]) / np.maximum(high_sizes, 1)
    variances = low_sizes * high_sizes * (high_means - low_means) ** 2
    variances[(low_sizes < MIN_EASY_S) | (high_means < work_ratio * low_means)] = 0
    if not variances.any():
        return (rest_level + compute_quantile(values, 0.5)) / 2, None
    split = variances.argmax()
    return float(low_means[split] + high_means[split]) / 2, float(low_means[split])


def _find_segments(output: FloatArray, is_high: NDArray[np.bool_], threshold: float) -> Bounds:
    """Return the runs of `is_high`, joined across short gaps, with edges refined on `output`."""
    padded = np.concatenate([[False], is_high, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    works_s, gaps_s = edges[1::2] - edges[::2], edges[2::2] - edges[1:-1:2]
    min_gaps_s = MIN_RECOVERY_FRACTION * np.minimum(works_s[:-1], works_s[1:])
    is_retained = np.ones(len(edges), bool)
    is_retained[1:-1] = (gaps_s >= np.maximum(min_gaps_s, MIN_RECOVERY_S)).repeat(2)
    bounds = edges[is_retained].reshape(-1, 2)
    # The cumulative excess over `threshold` is lowest at a start, and highest at an end.
    excess = accumulate_values(output - threshold)
    half_width = MIN_RECOVERY_S // 2
    candidates = (bounds[..., None] + np.arange(-half_width, half_width + 1)).clip(0, len(output))
    choices = (excess[candidates] * [[1], [-1]]).argmin(axis=2)
    bounds = (bounds + choices - half_width).clip(0, len(output))
    return bounds[bounds[:, 1] - bounds[:, 0] >= MIN_INTERVAL_S]


def _count_repetitions(
    durations_s: NDArray[np.intp], distances_m: FloatArray, tolerance: float
) -> NDArray[np.intp]:
    """Return, for each segment, how many are within `tolerance` of its duration or distance."""
    counts = []
    for sizes in (durations_s, distances_m):
        ordered = np.sort(sizes)
        upper = ordered.searchsorted(sizes * (1 + tolerance))
        counts.append(upper - ordered.searchsorted(sizes * (1 - tolerance)))
    return np.maximum(*counts)
