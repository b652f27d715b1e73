"""Summarize one input's gradual effect: its curve, the lags that matter, and their size."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from psr.methods.lag_effects.basis import LAG_BASIS, LAG_DAYS, MAX_LAG_DAYS
from psr.methods.lag_effects.candidates import Candidates, Shape, center_by_athlete
from psr.methods.lag_effects.kernels import KERNELS
from psr.methods.lag_effects.posterior import sample_curves, sample_slopes
from psr.methods.lag_effects.whitening import Whitener

INTERVAL_QUANTILES = 0.05, 0.95
# Of the sign of a second window. It is high because that window is the best of many.
MIN_OPPOSITE_PROBABILITY = 0.995
# The first and last lag of the windows that describe a curve: the last days, or whole weeks.
WINDOWS = [
    (1, 1),
    (1, 3),
    *((a + 1, b) for a in range(0, MAX_LAG_DAYS, 7) for b in range(a + 7, MAX_LAG_DAYS + 1, 7)),
]
WINDOW_MASKS = np.array([(first <= LAG_DAYS) & (last >= LAG_DAYS) for first, last in WINDOWS])
BOUNDED_WINDOWS = (1, 7), (1, 28), (29, 56)


@dataclass(frozen=True)
class WindowEffect:
    """The change in y for one more unit of input on each day from `first_lag` to `last_lag`.

    For a quadratic shape, it is the change per squared unit of distance from the turning point.
    """

    first_lag: int
    last_lag: int
    slope: float
    interval: tuple[float, float]
    amounts: np.ndarray  # The daily mean of the input in this window, for each row.
    input_sd: float  # The SD of `amounts` within athletes.


@dataclass(frozen=True)
class CurveEstimate:
    shape: Shape
    curve: np.ndarray  # The mean and the interval's bounds for each lag, shaped (3, lag).
    windows: list[WindowEffect]  # The strongest, and then one of opposite sign if that is clear.
    turning_point: float | None  # As a daily amount.
    fitted: np.ndarray  # The effect on each row.


@dataclass(frozen=True)
class CurveEstimator:
    """Estimates the effect on `y` of one input's `history`, shaped (row, lag)."""

    whitener: Whitener
    y: np.ndarray
    history: np.ndarray
    athlete: np.ndarray
    rng: Generator

    def estimate_linear_curve(self) -> CurveEstimate:
        exposures = center_by_athlete((self.history @ LAG_BASIS).T, self.athlete)
        coefficients = sample_curves(self.whitener.compute_statistics(exposures, self.y), self.rng)
        curves = coefficients @ LAG_BASIS.T
        sums = curves @ WINDOW_MASKS.T
        fit = _score_windows(curves)
        best = int(np.abs(fit).argmax())
        windows = [self._summarize_window(WINDOWS[best], sums[:, best])]
        is_disjoint = ~(WINDOW_MASKS & WINDOW_MASKS[best]).any(axis=1)
        is_opposite = np.quantile(sums * np.sign(fit[best]), MIN_OPPOSITE_PROBABILITY, axis=0) < 0
        if (is_eligible := is_disjoint & is_opposite).any():
            second = int((np.abs(fit) * is_eligible).argmax())
            windows.append(self._summarize_window(WINDOWS[second], sums[:, second]))
        fitted = coefficients.mean(axis=0) @ exposures
        return CurveEstimate(Shape.LINEAR, _summarize_curves(curves), windows, None, fitted)

    def estimate_nonlinear_curve(self, candidates: Candidates) -> CurveEstimate:
        """Average over `candidates`, which are those of this input with one nonlinear shape."""
        statistics = self.whitener.compute_statistics(candidates.columns, self.y)
        indices, coefficients = sample_slopes(
            statistics, candidates.table["prior"].to_numpy(), self.rng
        )
        draws = candidates.table.iloc[indices]
        shape, slopes = Shape(draws["shape"].iloc[0]), coefficients / draws["scale"].to_numpy()
        curves = slopes[:, None] * (KERNELS @ LAG_BASIS.T)[draws["kernel"]]
        best = int(np.abs(_score_windows(curves)).argmax())
        # The window has only a fraction of the kernel's weight, which a parabola squares.
        fraction = (KERNELS @ LAG_BASIS.T @ WINDOW_MASKS[best])[draws["kernel"]]
        slopes = slopes * fraction ** (2 if shape == Shape.QUADRATIC else 1)
        mean_coefficients = np.bincount(indices, coefficients, len(candidates.table)) / len(indices)
        return CurveEstimate(
            shape,
            _summarize_curves(curves),
            [self._summarize_window(WINDOWS[best], slopes)],
            float(draws["turning_point"].mean()),
            mean_coefficients @ candidates.columns,
        )

    def estimate_window_bounds(self) -> list[WindowEffect]:
        """Return the slope of each of `BOUNDED_WINDOWS` in which the input varies.

        These are neither selected nor shrunk, so their intervals bound the effect.
        """
        effects = []
        for window in BOUNDED_WINDOWS:
            column = center_by_athlete(self._average_window(window)[None], self.athlete)
            if column.std() > 1e-4 * np.nanmean(np.abs(self.history)):
                statistics = self.whitener.compute_statistics(column, self.y)
                _, slopes = sample_slopes(statistics, np.ones(1), self.rng, shrink=False)
                effects.append(self._summarize_window(window, slopes))
        return effects

    def _average_window(self, window: tuple[int, int]) -> np.ndarray:
        return self.history[:, window[0] - 1 : window[1]].mean(axis=1, dtype=float)

    def _summarize_window(self, window: tuple[int, int], slopes: np.ndarray) -> WindowEffect:
        amounts = self._average_window(window)
        sd = center_by_athlete(amounts[None], self.athlete)[0, np.isfinite(amounts)].std()
        low, high = np.quantile(slopes, INTERVAL_QUANTILES).tolist()
        return WindowEffect(*window, float(slopes.mean()), (low, high), amounts, float(sd))


def _score_windows(curves: np.ndarray) -> np.ndarray:
    """Return the signed norm of the mean of `curves`, projected on each window's indicator."""
    return WINDOW_MASKS @ curves.mean(axis=0) / np.sqrt(WINDOW_MASKS.sum(axis=1))


def _summarize_curves(curves: np.ndarray) -> np.ndarray:
    return np.vstack([curves.mean(axis=0), np.quantile(curves, INTERVAL_QUANTILES, axis=0)])
