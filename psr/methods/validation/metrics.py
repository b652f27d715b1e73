"""Forecast metrics: the paper's three error statistics, and intervals."""

import math
from dataclasses import dataclass

import numpy as np

COVERAGE = 0.8
MIN_ERRORS_FOR_INTERVAL = 4  # The maximum of four errors covers 80% of new errors.


@dataclass(frozen=True)
class ErrorMetrics:
    """Statistics of forecast − actual."""

    n: int
    rmse: float
    bias: float

    @classmethod
    def from_errors(cls, errors: np.ndarray) -> ErrorMetrics:
        return cls(len(errors), float(np.sqrt(np.mean(errors**2))), float(errors.mean()))

    @property
    def stone_t(self) -> float:
        """√((n − 1)·MBE² / (RMSE² − MBE²)) (Stone, 1993). It tests for bias, not for skill."""
        variance = self.rmse**2 - self.bias**2
        return math.sqrt((self.n - 1) * self.bias**2 / variance) if variance > 0 else math.nan


def compute_half_width(errors: np.ndarray) -> float:
    """Return the conformal quantile of |`errors`| at `COVERAGE`, or NaN if they are too few."""
    if len(errors) < MIN_ERRORS_FOR_INTERVAL:
        return math.nan
    return float(np.quantile(np.abs(errors), COVERAGE, method="weibull"))


def compute_interval_score(actual: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """Return `high` − `low` plus 10 × the excess of `actual` (Gneiting and Raftery, 2007)."""
    excess = np.maximum(low - actual, 0) + np.maximum(actual - high, 0)
    return float(np.mean(high - low + 2 / (1 - COVERAGE) * excess))
