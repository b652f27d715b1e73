"""Kalman filters for a sum of Ornstein-Uhlenbeck processes observed with unit-variance noise.

The covariance of the rows is L L'. A filter applies L, L⁻¹ or L⁻ᵀ in one pass over them.
"""

import math
from dataclasses import dataclass

import numpy as np

from psr.jit import compile_fastmath


@dataclass(frozen=True)
class StateSpace:
    """The states behind the rows. Each array has an entry per step of the filter."""

    rows: np.ndarray  # The row that each step observes.
    decay: np.ndarray  # Per state, its correlation with the previous step.
    loadings: np.ndarray  # Per state, its coefficient in the row.

    @classmethod
    def from_days(
        cls, day: np.ndarray, group: np.ndarray, time_constants: np.ndarray, loadings: np.ndarray
    ) -> StateSpace:
        """Return states with `time_constants` in days, which are independent for each `group`."""
        rows = np.lexsort([day, group])
        decay = np.exp(-np.abs(np.diff(day[rows], prepend=0))[:, None] / time_constants)
        decay[np.diff(group[rows], prepend=-1) != 0] = 0
        return cls(rows, decay, np.ascontiguousarray(loadings[rows], float))


class KalmanFilterBank:
    """One filter on `space` for each row of `variances`, which has a column per state.

    The gains do not depend on the observations, so one bank serves any series.
    """

    def __init__(self, space: StateSpace, variances: np.ndarray) -> None:
        self._space = space
        self._gains, self.innovation_sd = _compute_gains(
            space.rows, space.decay, space.loadings, np.ascontiguousarray(variances, float)
        )

    def whiten_columns(self, model_index: int, columns: np.ndarray) -> np.ndarray:
        """Return L⁻¹ `columns`: the innovations, divided by their standard deviation."""
        result, space = np.array(columns, float, order="C"), self._space
        _run_filter(space.rows, space.decay, space.loadings, self._gains[model_index], result, True)
        return np.divide(result, self.innovation_sd[model_index, :, None], out=result)

    def color_columns(self, model_index: int, columns: np.ndarray) -> np.ndarray:
        """Return L `columns`."""
        result = np.multiply(columns, self.innovation_sd[model_index, :, None], order="C")
        rows, decay, loadings = vars(self._space).values()
        _run_filter(rows, decay, loadings, self._gains[model_index], result, False)
        return result

    def apply_adjoint(self, model_index: int, columns: np.ndarray) -> np.ndarray:
        """Return L⁻ᵀ `columns`, by the same recursion backward in time."""
        result = np.divide(columns, self.innovation_sd[model_index, :, None], order="C")
        rows, decay, loadings = vars(self._space).values()
        steps = rows, np.roll(decay, -1, axis=0), self._gains[model_index], loadings
        rows, decay, gains, loadings = (array[::-1].copy() for array in steps)
        _run_filter(rows, decay, gains, loadings, result, True)
        return result

    def whiten_all(self, columns: np.ndarray) -> np.ndarray:
        """Return `whiten_columns` under every model, which is the first axis."""
        return np.stack([self.whiten_columns(m, columns) for m in range(len(self._gains))])


def _compute_gains(
    rows: np.ndarray, decay: np.ndarray, loadings: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return per model the gain of each step and state, and the innovation SD of each row."""
    step_count, state_count = loadings.shape
    gains = np.empty((len(variances), step_count, state_count))
    innovation_sd = np.empty((len(variances), step_count))
    explained = np.zeros((len(variances), state_count, state_count))
    _fill_gains(rows, decay, loadings, variances, explained, gains, innovation_sd)
    return gains, innovation_sd


@compile_fastmath
def _fill_gains(
    rows: np.ndarray,
    decay: np.ndarray,
    loadings: np.ndarray,
    variances: np.ndarray,
    explained: np.ndarray,  # Per model, the prior minus the state covariance.
    gains: np.ndarray,
    innovation_sd: np.ndarray,
) -> None:
    state_count = loadings.shape[1]
    for model in range(len(variances)):
        for step in range(len(rows)):
            gain, variance = gains[model, step], 1.0
            for i in range(state_count):
                covariance = variances[model, i] * loadings[step, i]
                for j in range(state_count):
                    explained[model, i, j] *= decay[step, i] * decay[step, j]
                    covariance -= explained[model, i, j] * loadings[step, j]
                gain[i] = covariance
                variance += covariance * loadings[step, i]
            for i in range(state_count):
                for j in range(state_count):
                    explained[model, i, j] += gain[i] * gain[j] / variance
            for i in range(state_count):
                gain[i] /= variance
            innovation_sd[model, rows[step]] = math.sqrt(variance)


def _run_filter(
    rows: np.ndarray,
    decay: np.ndarray,
    loadings: np.ndarray,
    gains: np.ndarray,
    columns: np.ndarray,
    is_inverse: bool,
) -> None:
    """Replace the innovations in `columns` by observations, or with `is_inverse` the reverse."""
    workspace = np.zeros((loadings.shape[1] + 2, columns.shape[1]))
    _filter_rows(rows, decay, loadings, gains, columns, is_inverse, workspace)


@compile_fastmath
def _filter_rows(
    rows: np.ndarray,
    decay: np.ndarray,
    loadings: np.ndarray,
    gains: np.ndarray,
    columns: np.ndarray,
    is_inverse: bool,
    state: np.ndarray,  # A row per state, and two of workspace.
) -> None:
    width, prediction, innovation = columns.shape[1], state[-2], state[-1]
    for step in range(len(rows)):
        values = columns[rows[step]]
        for k in range(width):
            prediction[k] = 0
        for i in range(loadings.shape[1]):
            gain, factor, loading = gains[step - 1, i], decay[step, i], loadings[step, i]
            for k in range(width):
                state[i, k] = factor * (state[i, k] + gain * innovation[k])
                prediction[k] += loading * state[i, k]
        for k in range(width):
            innovation[k] = values[k] - prediction[k] if is_inverse else values[k]
            values[k] = innovation[k] if is_inverse else values[k] + prediction[k]
