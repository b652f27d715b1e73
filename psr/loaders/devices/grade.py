"""Convert speed on a slope to the speed on level ground that takes the same effort."""

import numpy as np

from psr.loaders.devices.activity import FloatArray
lazy from psr.loaders.devices.series_kernels import accumulate_values

FOOT_SPORTS = frozenset({"running", "walking", "hiking"})
# Altitude is noisy and lags the position, so a grade is measured over at least this distance.
GRADE_SPAN_M = 100
ALTITUDE_GRID_M = 10
MAX_GRADE = 0.35
# On foot, the relative cost is 1 + 2.9 g + 15 g² at grade g: 1.44 at 10%, and lowest near -10%.
FOOT_COST_COEFFICIENTS = (15, 2.9, 1)
# Air drag is DRAG_S2_M2 × speed², and both resistances are fractions of a road cyclist's weight.
ROLLING_RESISTANCE, DRAG_S2_M2 = 0.005, 2.7e-4
LEVEL_SPEED_GRID_M_S = np.linspace(0, 30, 301)


def compute_grade(speed: FloatArray, altitude: FloatArray) -> FloatArray:
    """Return rise over run for each second of `speed` and `altitude`, or 0 without altitude."""
    distance = accumulate_values(speed)[1:]
    is_valid = (speed > 0) & ~np.isnan(altitude)
    if not is_valid.any() or distance[-1] < GRADE_SPAN_M:
        return np.zeros(len(speed))
    grid = np.arange(0, distance[-1] + ALTITUDE_GRID_M, ALTITUDE_GRID_M)
    rises = np.diff(np.interp(grid, distance[is_valid], altitude[is_valid]))
    rises[np.abs(rises) > ALTITUDE_GRID_M] = 0  # The altimeter was recalibrated or paused.
    profile = accumulate_values(rises)
    start, end = (np.clip(distance + sign * GRADE_SPAN_M / 2, 0, grid[-1]) for sign in (-1, 1))
    grade = (np.interp(end, grid, profile) - np.interp(start, grid, profile)) / (end - start)
    return np.clip(grade, -MAX_GRADE, MAX_GRADE)


def compute_grade_adjusted_speed(
    speed: FloatArray, grade: FloatArray, sport: str | None
) -> FloatArray:
    """Return the level equivalent of `speed` at `grade`: unchanged if `sport` has no model."""
    if sport in FOOT_SPORTS:
        return speed * np.polyval(FOOT_COST_COEFFICIENTS, grade)
    if sport == "cycling":
        level_power = _compute_cycling_power(LEVEL_SPEED_GRID_M_S, 0)
        return np.interp(_compute_cycling_power(speed, grade), level_power, LEVEL_SPEED_GRID_M_S)
    return speed


def _compute_cycling_power(speed: FloatArray, grade: FloatArray | float) -> FloatArray:
    """Return the power per unit of weight that sustains `speed` at `grade`."""
    return speed * (ROLLING_RESISTANCE + grade + DRAG_S2_M2 * speed**2)
