"""Limit the influence of outliers, such as a race with a fall."""

import numpy as np
from scipy import special

WINSORIZE_THRESHOLD_SD, OUTLIER_THRESHOLD_SD = 2.5, 3.5
LONG_SERIES_ROWS = 300  # One row barely moves the trend of a longer series, which converges sooner.


def estimate_robust_sd(residuals: np.ndarray) -> np.ndarray:
    """Return the SD of `residuals` along the last axis, from their 80th percentile."""
    sd = np.quantile(np.abs(residuals), 0.8, axis=-1, keepdims=True) / special.ndtri(0.9)
    return np.maximum(sd, residuals.std(axis=-1, keepdims=True) / 10)


def winsorize_outliers(
    y: np.ndarray, trend_basis: np.ndarray, residual_scale: np.ndarray, min_subgroup_size: int
) -> np.ndarray:
    """Clip the residuals of `y`, or of each of its rows, around the orthonormal `trend_basis`.

    Residuals are relative to `residual_scale`. Those beyond `OUTLIER_THRESHOLD_SD` are set to zero,
    unless there are at least `min_subgroup_size` of them.
    """
    winsorized = y
    for _ in range(8 if y.shape[-1] <= LONG_SERIES_ROWS else 3):
        trend = winsorized @ trend_basis @ trend_basis.T
        residual = (y - trend) / residual_scale
        sd = estimate_robust_sd(residual)
        winsorized = trend + residual_scale * np.clip(
            residual, -WINSORIZE_THRESHOLD_SD * sd, WINSORIZE_THRESHOLD_SD * sd
        )
    is_outlier = np.abs(residual) > OUTLIER_THRESHOLD_SD * sd
    return np.where(
        is_outlier & (is_outlier.sum(axis=-1, keepdims=True) < min_subgroup_size), trend, winsorized
    )
