"""One athlete's outcomes and earlier training, reduced to Gaussian sufficient statistics."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from psr.methods.noise.covariates import Covariates
from psr.methods.noise.drift_regression import DriftRegression
from psr.methods.noise.outliers import winsorize_outliers

MIN_ROWS_TO_WINSORIZE = 12
MIN_RELATIVE_SD = 1e-4


@dataclass(frozen=True)
class AthleteSeries:
    """Chronological outcomes `y`, and `exposures` shaped (row, basis function).

    All the series of a squad have the same units. An unmeasured exposure is NaN. The days of
    `covariates` and `logged_periods` are day numbers of one calendar. `history` has the input by
    row and lag, from which a report selects a typical dose.
    """

    y: np.ndarray
    exposures: np.ndarray
    covariates: Covariates
    logged_periods: tuple[tuple[int, int], ...] = ()
    history: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))

    @property
    def has_varying_input(self) -> bool:
        measured = self.exposures[np.isfinite(self.exposures[:, 0])]
        return len(measured) > 1 and measured.std(axis=0).max() > MIN_RELATIVE_SD * measured.max()

    @cached_property
    def trend_basis(self) -> np.ndarray:
        return self.covariates.build_design_basis()

    @cached_property
    def columns(self) -> np.ndarray:
        """The winsorized `y` and then `exposures`, centered. An unmeasured row is average."""
        y, row_count = self.y, len(self.y)
        if row_count >= MIN_ROWS_TO_WINSORIZE and self.covariates.has_residual_variation(y):
            y = winsorize_outliers(y, self.trend_basis, np.ones(row_count), max(3, row_count // 10))
        columns = np.column_stack([y, self.exposures])
        means = np.nansum(columns, axis=0) / np.maximum(np.isfinite(columns).sum(axis=0), 1)
        return np.nan_to_num(columns - means)

    @cached_property
    def statistics(self) -> RegressionStatistics:
        regression = DriftRegression(
            self.columns, self.covariates, len(self.y), self.logged_periods
        )
        return RegressionStatistics(regression.gram, regression.log_normalizer, regression.dof)


@dataclass(frozen=True)
class RegressionStatistics:
    """The attributes of a `DriftRegression` whose size is independent of the number of rows."""

    gram: np.ndarray
    log_normalizer: np.ndarray
    dof: int

    def project_kernels(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return x'x, x'y and y'y, shaped (drift model, kernel), for each row of `weights`."""
        xx = ((weights @ self.gram[:, 1:, 1:]) * weights).sum(axis=2)
        return xx.clip(0), self.gram[:, 0, 1:] @ weights.T, self.gram[:, :1, 0].clip(0)
