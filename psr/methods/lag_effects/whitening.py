"""Sufficient statistics of regressions on lagged training, under each model of the noise."""

from dataclasses import dataclass

import numpy as np

from psr.methods.noise.model import NoiseModel

# Adjacent noise models are similar. Every second one gives nearly the same power in half the time.
MODEL_STRIDE = 2
MIN_SQUARED_NORM = 1e-12


@dataclass(frozen=True)
class SufficientStatistics:
    """Inner products of whitened regressors X and outcomes y. The first axis is the noise model."""

    gram: np.ndarray  # X'X.
    cross_products: np.ndarray  # X'y.
    sum_of_squares: np.ndarray  # y'y.
    log_normalizer: np.ndarray  # The log posterior of a model is this − dof / 2 × log RSS.
    dof: int


@dataclass(frozen=True)
class Whitener:
    """Whitens with `noise_model`, and then projects out the rows of `controls`, if any."""

    noise_model: NoiseModel
    controls: np.ndarray | None = None

    @property
    def dof(self) -> int:
        return self.noise_model.dof - (0 if self.controls is None else len(self.controls))

    @property
    def model_indices(self) -> range:
        """The mixture, if any, without the fitted model, which takes a gradual effect for drift."""
        model_count = self.noise_model.model_count
        return range(int(model_count > 1), model_count, MODEL_STRIDE)

    @property
    def log_normalizer(self) -> np.ndarray:
        return self.noise_model.log_normalizer[self.model_indices]

    def whiten_series(self, series: np.ndarray, model_index: int) -> np.ndarray:
        whitened = self.noise_model.whiten_series(series, model_index)
        if self.controls is None:
            return whitened
        basis = np.linalg.qr(self.noise_model.whiten_series(self.controls, model_index).T)[0]
        return whitened - whitened @ basis @ basis.T

    def compute_statistics(self, regressors: np.ndarray, y: np.ndarray) -> SufficientStatistics:
        """Return the statistics of `y` on `regressors`, shaped (column, row) and without NaN.

        With an athlete's centered exposures as `regressors`, they determine the likelihood of any
        curve in `LAG_BASIS`.
        """
        stacked = np.vstack([regressors, y])
        whitened = (self.whiten_series(stacked, m) for m in self.model_indices)
        products = np.array([block @ block.T for block in whitened], float)
        return SufficientStatistics(
            products[:, :-1, :-1],
            products[:, :-1, -1],
            np.maximum(products[:, -1, -1], np.finfo(float).tiny),
            self.log_normalizer,
            self.dof,
        )
