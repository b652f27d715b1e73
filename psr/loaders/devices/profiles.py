"""Compute the rows of psr.recording_profile for a recording that is being loaded.

sql/60_recording_profile.sql defines them, and computes them for samples that are written in any
other way. It takes many times as long, so a load supplies them. A test asserts equal values.
"""

from dataclasses import dataclass

import numpy as np

from psr.loaders.devices.activity import Columns, FloatArray

MAX_STEP_MS, MAX_BIN = 30_000, 1001
SLOPE_HALF_WIDTH_MS, MIN_RUN_M, MAX_SLOPE = 15_000, 10, 0.45
SLOPE_COST_COEFFICIENTS = (155.4, -30.4, -43.3, 46.3, 19.5, 3.6)


@dataclass(frozen=True)
class Profile:
    """The time above each multiple of `step`, with the columns of psr.recording_profile."""

    measure: str
    step: float
    seconds_above: FloatArray
    span_s: float
    gap_s: float


def compute_profiles(samples: Columns) -> tuple[Profile, ...]:
    """Return a profile for each measure in `samples`, from the values as they are stored."""
    elapsed_ms = np.rint(samples["time"] * 1e3)
    speed, distance, altitude = (
        samples[name].astype(np.float32) for name in ("speed", "distance", "altitude")
    )
    measures = [
        ("speed", 0.05, speed),
        ("heart_rate", 1.0, np.rint(samples["heart_rate"])),
        ("power", 5.0, np.rint(samples["power"])),
    ]
    if not (np.isnan(distance).all() or np.isnan(altitude).all()):
        slopes = _compute_slopes(distance, altitude, _compute_half_width(elapsed_ms))
        costs = np.polyval(SLOPE_COST_COEFFICIENTS, slopes) / SLOPE_COST_COEFFICIENTS[-1]
        measures.append(("flat_speed", 0.05, (speed * costs).astype(np.float32)))
    return tuple(filter(None, (_compute_profile(*measure, elapsed_ms) for measure in measures)))


def _compute_profile(
    measure: str, step: float, readings: np.ndarray, elapsed_ms: FloatArray
) -> Profile | None:
    is_valid = ~np.isnan(readings)
    readings, elapsed_ms = readings[is_valid], elapsed_ms[is_valid]
    if not len(readings) or not (span_ms := float(elapsed_ms[-1] - elapsed_ms[0])):
        return None
    steps_ms = elapsed_ms[1:] - elapsed_ms[:-1]
    bins = np.ceil(np.minimum(readings[1:].astype(float) / step, MAX_BIN) - 1e-4).astype(np.intp)
    is_gap = steps_ms > MAX_STEP_MS
    bins[is_gap] = 0
    above_ms = np.bincount(bins, steps_ms)[:0:-1].cumsum()[::-1]
    gap_ms = float(steps_ms[is_gap].sum())
    return Profile(measure, step, above_ms[above_ms > 0] / 1e3, span_ms / 1e3, gap_ms / 1e3)


def _compute_half_width(elapsed_ms: FloatArray) -> int:
    """Return the samples in `SLOPE_HALF_WIDTH_MS`, at the median step in the middle."""
    middle = len(elapsed_ms) // 2
    steps_ms = np.diff(elapsed_ms[max(middle - 51, 0) : middle + 50])
    steps_ms = np.sort(steps_ms[steps_ms > 0])
    if not len(steps_ms):
        return 1
    return max(1, int(SLOPE_HALF_WIDTH_MS // steps_ms[(len(steps_ms) - 1) // 2]))


def _compute_slopes(distance: np.ndarray, altitude: np.ndarray, half_width: int) -> FloatArray:
    """Return rise over run across `half_width` samples on each side that has so many."""

    def compute_changes(values: np.ndarray) -> FloatArray:
        after = np.concatenate([values[half_width:], values[-half_width:]])
        before = np.concatenate([values[:half_width], values[:-half_width]])
        return (after - before).astype(float)

    rise, run = compute_changes(altitude), compute_changes(distance)
    is_known = (run >= MIN_RUN_M) & ~np.isnan(rise)
    return np.divide(rise, run, out=np.zeros(len(run)), where=is_known).clip(-MAX_SLOPE, MAX_SLOPE)
