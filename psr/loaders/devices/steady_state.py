"""Summarise the relation of output to heart rate in a recording's steady seconds.

features.fitness_estimate converts this summary to the output at a reference heart rate.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from psr.jit import compile_kernel
from psr.loaders.devices.activity import FloatArray
from psr.loaders.devices.resampling import ResampledRecording

COLUMNS = (
    "steady_measure",
    "steady_output",
    "steady_heart_rate_bpm",
    "steady_iqr",
    "steady_s",
    "steady_temperature_c",
    "steady_grade",
    "steady_time_s",
)
# A runner below the first speed is walking, which has another relation to heart rate.
MIN_SPEEDS_M_S = {
    "running": 1.7,
    "cycling": 3.0,
    "rowing": 1.5,
    "cross country skiing": 1.5,
    "skating": 2.5,
}
POWER_SPORTS = ("cycling", "rowing")
MIN_POWER_W, MIN_HEART_RATE_BPM = 40.0, 85
HEART_RATE_LAG_S, FAST_LAG_S, SLOW_LAG_S = 30, 15, 120
MAX_FAST_DEVIATION, MAX_SLOW_DEVIATION = 0.15, 0.1  # Of log speed. Power varies twice as much.
MAX_MEAN_GRADE = 0.04  # Of the absolute grade, lagged by SLOW_LAG_S.
WARM_UP_S, LAST_SECOND, MIN_STEADY_S = 180, 5400, 180
# Drift varies between days, so a second's weight is 1 / (1 + time / HALF_WEIGHT_S).
HALF_WEIGHT_S = 600
MAX_DEVIATION_IQRS = 1.5
DRIFT_PER_S, DRIFT_ORIGIN_S = 0.05 / 3600, 1200  # Of log heart rate at constant output.
SPEED_EXPONENT, POWER_EXPONENT = 1.2, 1.6  # Output is proportional to heart rate to this power.
CADENCE_LOCK_BPM, MIN_LOCKED_FRACTION = 3, 0.5


def summarise_steady_state(recording: ResampledRecording) -> dict[str, Any]:
    """Return the `COLUMNS` for `recording`, all None if it has too few steady seconds."""
    channels, missing = recording.channels, dict.fromkeys(COLUMNS)
    heart_rate = channels["heart_rate"]
    if recording.sport not in MIN_SPEEDS_M_S or np.isnan(heart_rate).all():
        return missing
    active_s = np.cumsum(recording.active)
    is_steady = (
        (heart_rate >= MIN_HEART_RATE_BPM) & (active_s > WARM_UP_S) & (active_s <= LAST_SECOND)
    )
    mean_grade = _apply_lag(np.abs(recording.grade), SLOW_LAG_S)
    if recording.sport in POWER_SPORTS and not np.isnan(channels["power"]).all():
        measure, output, min_output = "power_w", channels["power"], MIN_POWER_W
        exponent, tolerance = POWER_EXPONENT, 2
    else:
        measure, output = "speed_m_s", recording.grade_adjusted_speed
        min_output, exponent, tolerance = MIN_SPEEDS_M_S[recording.sport], SPEED_EXPONENT, 1
        is_steady &= mean_grade < MAX_MEAN_GRADE
    output = np.where(np.isnan(output), 0, output)
    lagged, fast, slow = (
        _apply_lag(output, lag_s) for lag_s in (HEART_RATE_LAG_S, FAST_LAG_S, SLOW_LAG_S)
    )
    is_steady &= (
        (lagged > min_output)
        & (np.abs(fast - lagged) < tolerance * MAX_FAST_DEVIATION * lagged)
        & (np.abs(slow - lagged) < tolerance * MAX_SLOW_DEVIATION * lagged)
    )
    if recording.sport == "running":
        is_steady &= ~_detect_cadence_lock(heart_rate, channels["cadence"], is_steady)
    if np.count_nonzero(is_steady) < MIN_STEADY_S:
        return missing
    time_s, log_output = active_s[is_steady], np.log(lagged[is_steady])
    log_heart_rate = np.log(heart_rate[is_steady]) - DRIFT_PER_S * (time_s - DRIFT_ORIGIN_S)
    residuals = log_output - exponent * log_heart_rate
    lower, median, upper = _compute_quartiles(residuals)
    is_inlier = np.abs(residuals - median) <= MAX_DEVIATION_IQRS * (upper - lower)
    weights = is_inlier / (HALF_WEIGHT_S + time_s)
    weights /= weights.sum()
    temperatures = channels["temperature"][is_steady]
    temperatures = temperatures[~np.isnan(temperatures)]
    values = (
        measure,
        float(np.exp(weights @ log_output)),
        float(np.exp(weights @ log_heart_rate)),
        upper - lower,
        len(time_s),
        _compute_quartiles(temperatures)[1] if len(temperatures) else None,
        float(weights @ mean_grade[is_steady]),
        float(weights @ time_s),
    )
    return dict(zip(COLUMNS, values, strict=True))


def _compute_quartiles(values: FloatArray) -> list[float]:
    """Return the three quartiles of `values`. np.quantile takes several times as long."""
    return np.sort(values)[np.arange(1, 4) * len(values) // 4].tolist()


def _detect_cadence_lock(
    heart_rate: FloatArray, cadence: FloatArray, is_steady: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Flag the seconds in which an optical sensor reports the step rate, if most steady ones do."""
    is_locked = np.abs(heart_rate - 2 * cadence) <= CADENCE_LOCK_BPM
    locked_count = np.count_nonzero(is_locked & is_steady)
    return is_locked & (locked_count > MIN_LOCKED_FRACTION * np.count_nonzero(is_steady))


@compile_kernel()
def _apply_lag(values: FloatArray, time_constant_s: float) -> FloatArray:
    """Return the first-order response to `values`, from rest."""
    weight, state = 1 - np.exp(-1 / time_constant_s), 0.0
    response = np.empty(len(values))
    for index in range(len(values)):
        state += weight * (values[index] - state)
        response[index] = state
    return response
