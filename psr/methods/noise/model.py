"""The distribution of outcomes under the null hypothesis of no training effect.

An outcome is a career trend, a level per event, independent noise, and noise that is correlated by
weekend, month, season, time of year, weekday or venue. In a squad, the athletes' innovations are
correlated in the same ways. About 60 races cannot identify these variances, so several models are
retained and weighted by likelihood.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy import optimize, special

from psr.methods.noise.components import Components
from psr.methods.noise.covariates import Covariates
from psr.methods.noise.kalman import KalmanFilterBank

# Prior of the log of each correlated component's variance, relative to the independent noise.
PRIOR_MEAN, PRIOR_SD = -2.5, 2.0
MIXTURE_COUNT = 48
MAX_CORRELATED_FRACTION = 0.95
MAX_ROWS_FOR_MIXTURES = 300
ROWS_PER_FIT = 3000
CELLS_PER_BATCH = 1_000_000  # Bounds the temporary arrays.
PERMUTATION_BLOCK_SIZE = 20


class NoiseModel:
    """One model per row of `variances`, which has a column for each component of `stages`.

    A model's whitening matrix W divides by `residual_scale`, applies the filter of each stage and
    projects out the orthonormal `design`. Without stages, the outcomes are exchangeable.
    """

    def __init__(
        self,
        design: np.ndarray,
        residual_scale: np.ndarray,
        stages: Sequence[Components] = (),
        variances: np.ndarray = np.zeros((1, 0)),  # noqa: B008
    ) -> None:
        self.row_count, self.model_count = len(design), len(variances)
        self.dof = len(design) - design.shape[1]
        self._scale = residual_scale[:, None]
        parts = np.split(variances, np.cumsum([len(s.weights) for s in stages], dtype=int), axis=1)
        self._filters = [
            KalmanFilterBank(stage.space, part @ stage.weights)
            for stage, part in zip(stages, parts, strict=False)
        ]
        self._log_variance = sum(np.log1p(part.sum(axis=1)) for part in parts)
        white_design = np.stack([self.filter_columns(m, design) for m in range(len(variances))])
        gram = white_design.transpose(0, 2, 1) @ white_design
        self._white_design, self._inverse_gram = white_design, np.linalg.inv(gram)
        # The part of the restricted log likelihood that does not depend on the outcomes.
        self.log_normalizer = -np.linalg.slogdet(gram)[1] / 2 - sum(
            np.log(bank.innovation_sd).sum(axis=1) for bank in self._filters
        )

    @classmethod
    def fit_outcomes(
        cls, y: np.ndarray, covariates: Covariates, residual_scale: np.ndarray
    ) -> NoiseModel:
        """Return the maximum a posteriori model of `y` first, and for a short series a mixture."""
        is_shared = (False, True)[: 1 + covariates.is_pooled]
        # A large squad's variances are estimated from a regular sample of its athletes.
        rows = (covariates.athlete - covariates.athlete[0]) % max(len(y) // ROWS_PER_FIT, 1) == 0
        sample = covariates[rows]
        log_variances = _estimate_log_variances(
            y[rows],
            sample.build_design_basis(),
            residual_scale[rows],
            [Components.from_covariates(sample, shared) for shared in is_shared],
        )
        stages = [Components.from_covariates(covariates, shared) for shared in is_shared]
        is_present = np.concatenate([stage.weights.any(axis=1) for stage in stages])
        variances = np.exp(log_variances)[None] * is_present
        if len(y) <= MAX_ROWS_FOR_MIXTURES:
            variances = np.vstack([variances, _sample_mixture_variances(is_present)])
        return cls(covariates.build_design_basis(), residual_scale, stages, variances)

    def whiten_series(self, series: np.ndarray, model_index: int = 0) -> np.ndarray:
        """Return W x for each row x of `series`: its residuals, uncorrelated under one model.

        The restricted log likelihood of that model is `log_normalizer` − `dof` log |W y|.
        """
        rows = series.reshape(-1, self.row_count)
        result, count = np.empty(rows.shape), max(CELLS_PER_BATCH // self.row_count, 1)
        for start in range(0, len(rows), count):
            columns = self.filter_columns(model_index, rows[start : start + count].T)
            result[start : start + count] = self._project_columns(model_index, columns).T
        return result.reshape(series.shape)

    def apply_adjoint(self, series: np.ndarray, model_index: int = 0) -> np.ndarray:
        """Return W' x for each row x of `series`."""
        columns = self._project_columns(model_index, series.reshape(-1, self.row_count).T.copy())
        for bank in reversed(self._filters):
            columns = bank.apply_adjoint(model_index, columns)
        return (columns / self._scale).T.reshape(series.shape)

    @cached_property
    def whitening_matrices(self) -> np.ndarray:
        """W of each model. For a short series, a product with it is faster than the filters."""
        identity = np.eye(self.row_count)
        matrices = (self.whiten_series(identity, m).T for m in range(self.model_count))
        return np.fromiter(matrices, (float, identity.shape), self.model_count)

    def whiten_all(self, y: np.ndarray) -> np.ndarray:
        """Return W `y` under each model."""
        return self.whitening_matrices @ y if self.model_count > 1 else self.whiten_series(y[None])

    def compute_log_weights(self, residuals: np.ndarray) -> np.ndarray:
        """Return the log posterior of the models, the first axis of the whitened `residuals`."""
        norm = np.maximum(np.linalg.norm(residuals, axis=-1), 1e-30)
        return special.log_softmax(self.log_normalizer - self.dof * np.log(norm.T), axis=-1)

    def generate_surrogates(
        self, y: np.ndarray, count: int, rng: Generator, variance_exponent: float
    ) -> np.ndarray:
        """Return `count` series with the autocorrelation of `y` and no training effect.

        Each draws a model with probability ∝ weight × variance ^ `variance_exponent`, permutes the
        whitened residuals and restores the covariance. Permutation is within blocks of adjacent
        rows, which preserves local variance.
        """
        residuals = self.whiten_all(y)
        log_weight = self.compute_log_weights(residuals) + variance_exponent * self._log_variance
        model_indices = rng.choice(self.model_count, count, p=special.softmax(log_weight))
        series = residuals[model_indices]
        block_count = round(len(y) / PERMUTATION_BLOCK_SIZE) if self._filters else 1
        for block in np.array_split(series, max(1, block_count), axis=1):
            rng.permuted(block, axis=1, out=block)
        for model_index in np.unique(model_indices):
            columns = series[model_indices == model_index].T
            for bank in reversed(self._filters):
                columns = bank.color_columns(model_index, columns)
            series[model_indices == model_index] = (columns * self._scale).T
        return series

    def filter_columns(self, model_index: int, columns: np.ndarray) -> np.ndarray:
        """Return `columns` decorrelated under one model, without projecting out the design."""
        columns = columns / self._scale
        for bank in self._filters:
            columns = bank.whiten_columns(model_index, columns)
        return columns

    def _project_columns(self, model_index: int, columns: np.ndarray) -> np.ndarray:
        design = self._white_design[model_index]
        columns -= design @ (self._inverse_gram[model_index] @ (design.T @ columns))
        return columns


def _sample_mixture_variances(is_present: np.ndarray) -> np.ndarray:
    """Return sparse variances of the components in `is_present`, with increasing totals."""
    fraction = MAX_CORRELATED_FRACTION * np.linspace(0, 1, MIXTURE_COUNT)[:, None] ** 0.7
    proportions = np.random.default_rng(0).gamma(0.3, size=(MIXTURE_COUNT, len(is_present)))
    proportions *= is_present
    return fraction / (1 - fraction) * proportions / proportions.sum(axis=1, keepdims=True)


def _estimate_log_variances(
    y: np.ndarray, design: np.ndarray, residual_scale: np.ndarray, stages: Sequence[Components]
) -> np.ndarray:
    """Maximise prior × restricted likelihood of `y` over the variances of `stages`."""

    def compute_cost(log_variances: np.ndarray) -> float:
        model = NoiseModel(design, residual_scale, stages, np.exp(log_variances)[None])
        norm = max(float(np.linalg.norm(model.whiten_series(y))), 1e-50)
        z = (log_variances - PRIOR_MEAN) / PRIOR_SD
        return z @ z / 2 + model.dof * np.log(norm) - model.log_normalizer[0]

    start = np.full(sum(len(stage.weights) for stage in stages), PRIOR_MEAN)
    options = {"gtol": 0.05, "ftol": 1e-2 / len(y) ** 1.5, "eps": 1e-5}
    return optimize.minimize(compute_cost, start, bounds=[(-12, 8)] * len(start), options=options).x
