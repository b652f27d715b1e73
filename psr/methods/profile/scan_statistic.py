"""The candidate band with the highest partial correlation, and its permutation test."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.linalg import orth
from scipy.special import ndtri, stdtrit

from psr.methods.profile.controls import MIN_DEGREES_OF_FREEDOM
from psr.methods.selection_bias import correct_for_selection
from psr.methods.subgroups.min_p import ALPHA

PERMUTATION_COUNT = 1_999
INTERVAL_LEVEL = 0.95
MIN_STD_MINUTES = 0.05
MAX_PERIOD_LEVERAGE = 0.6


@dataclass(frozen=True)
class ScanResult:
    """The best of the candidate columns. `basis` spans the controls.

    `unit_candidates` (normalized) and `residuals` are the usable candidates and the outcome after
    projecting out the controls.
    """

    best_index: int
    partial_correlation: float
    slope: float
    standard_error: float  # Inflated by the ratio of Student's quantile to the normal one.
    usable_indices: np.ndarray
    unit_candidates: np.ndarray
    residuals: np.ndarray
    basis: np.ndarray

    def run_permutation_test(self, rng: Generator) -> tuple[float, tuple[float, float]]:
        """Return the p-value and the slope's interval. Both allow for the search of candidates."""
        residual_sd = np.sqrt(np.maximum(1 - np.square(self.basis).sum(axis=1), 0))
        rows = np.flatnonzero(residual_sd > 1e-4)
        surrogates = np.zeros((PERMUTATION_COUNT, len(self.residuals)))
        standardized = np.tile(self.residuals[rows] / residual_sd[rows], (PERMUTATION_COUNT, 1))
        surrogates[:, rows] = rng.permuted(standardized, axis=1)
        surrogates -= surrogates @ self.basis @ self.basis.T
        max_correlations = np.abs(surrogates @ self.unit_candidates).max(axis=1)
        max_correlations /= np.maximum(np.linalg.norm(surrogates, axis=1), 1e-300)
        exceedance_count = (max_correlations >= self.partial_correlation - 1e-12).sum()
        p = float((1 + exceedance_count) / (1 + PERMUTATION_COUNT))
        threshold = np.quantile(max_correlations, 1 - ALPHA if p <= ALPHA else 0.5)
        # A t value is proportional to r / √(1 − r²).
        correlations = np.clip([threshold, self.partial_correlation], 1e-9, 1 - 1e-9)
        ratio = np.divide(*(correlations / np.sqrt(1 - correlations**2)))
        margin = (1 - ratio) * abs(self.slope) / max(self.standard_error, 1e-300)
        effect = correct_for_selection(self.slope, self.standard_error, margin, p, INTERVAL_LEVEL)
        return p, effect.interval


def scan_bands(minutes: np.ndarray, y: np.ndarray, controls: np.ndarray) -> ScanResult | None:
    """Find the column of `minutes` that best explains `y` given `controls`; None if none can."""
    basis = orth(controls, rcond=1e-9)
    degrees_of_freedom = len(y) - basis.shape[1] - 1
    x, residuals = minutes - basis @ (basis.T @ minutes), y - basis @ (basis.T @ y)
    squares = np.square(x).sum(axis=0)
    # Exclude bands whose variance is dominated by a single period.
    has_low_leverage = np.square(x).max(axis=0) < MAX_PERIOD_LEVERAGE * squares
    usable_indices = np.flatnonzero(
        has_low_leverage & (squares > MIN_STD_MINUTES**2 * degrees_of_freedom)
    )
    if (
        not len(usable_indices)
        or residuals @ residuals < 1e-16
        or degrees_of_freedom < MIN_DEGREES_OF_FREEDOM - 1
    ):
        return None
    unit_candidates = x[:, usable_indices] / np.sqrt(squares[usable_indices])
    correlations = np.abs(residuals @ unit_candidates) / np.linalg.norm(residuals)
    # Among tied bands, the first is the narrowest.
    best_index, partial_correlation = (
        int(usable_indices[correlations.round(10).argmax()]),
        float(correlations.max()),
    )
    slope = float(residuals @ x[:, best_index] / squares[best_index])
    standard_error = np.sqrt(
        residuals
        @ residuals
        * max(1 - partial_correlation**2, 0)
        / degrees_of_freedom
        / squares[best_index]
    )
    quantile = (1 + INTERVAL_LEVEL) / 2
    return ScanResult(
        best_index,
        partial_correlation,
        slope,
        float(standard_error * stdtrit(degrees_of_freedom, quantile) / ndtri(quantile)),
        usable_indices,
        unit_candidates,
        residuals,
        basis,
    )
