"""Score candidate subgroups by their likelihood ratio, averaged over the noise models."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from psr.methods.noise.model import NoiseModel
from psr.methods.subgroups.scoring_kernels import sum_member_pairs

SKETCH_COLUMNS = 512
MODEL_LANE_COUNT = 32
MAX_R2 = 1 - 1e-6


@dataclass(frozen=True)
class LikelihoodRatioScorer:
    """The terms of the score that do not depend on the outcomes."""

    noise_model: NoiseModel

    @cached_property
    def precision_root(self) -> np.ndarray:
        """R, with |x R|² = |W x|². For long series it is a random sketch, accurate to about 6%."""
        model = self.noise_model
        if model.row_count <= SKETCH_COLUMNS:
            return np.ascontiguousarray(model.whitening_matrices.transpose(0, 2, 1), np.float32)
        rng, root = np.random.default_rng(0), np.empty((1, model.row_count, SKETCH_COLUMNS), "f4")
        for block in np.split(root[0], 8, axis=1):
            signs = rng.choice([-1, 1], block.T.shape)
            block[:] = model.apply_adjoint(signs / np.sqrt(SKETCH_COLUMNS)).T
        return root

    def compute_model_weights(self, series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return per row of `series` and model the log weight, and v with R² = (x·v)² / |x R|²."""
        model = self.noise_model
        if model.model_count > 1:
            residuals = series @ model.whitening_matrices.transpose(0, 2, 1)
            vectors = residuals @ model.whitening_matrices
        else:
            residuals = model.whiten_series(series)[None]
            vectors = model.apply_adjoint(residuals)
        vectors /= np.maximum(np.linalg.norm(residuals, axis=2, keepdims=True), 1e-30)
        return model.compute_log_weights(residuals), np.ascontiguousarray(
            vectors.transpose(1, 0, 2), np.float32
        )

    def compute_explained_variance(
        self,
        log_weight: np.ndarray,
        score_vectors: np.ndarray,
        x: np.ndarray,
        squared_norms: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return the R² of each candidate in `x`, which is shaped (series, candidate, row).

        The likelihood ratio (1 − R²)^(−dof/2) is averaged over the models with `log_weight` and
        converted back to an R², so the models that fit given the candidate dominate.
        """
        dof = self.noise_model.dof
        if squared_norms is None:
            squared_norms = self.compute_squared_norms(x.reshape(-1, x.shape[2]))
            squared_norms = squared_norms.reshape(*x.shape[:2], -1)
        projections = np.asarray(x, np.float32) @ score_vectors.transpose(0, 2, 1)
        r2 = np.minimum(projections**2 / np.maximum(squared_norms, 1e-6), MAX_R2)
        log_ratios = log_weight[:, None] - dof / 2 * np.log1p(-r2.astype(float))
        maximum = log_ratios.max(axis=2)
        log_ratio = maximum + np.log(np.exp(log_ratios - maximum[..., None]).sum(axis=2))
        return -np.expm1(-2 / dof * log_ratio)

    def compute_squared_norms(self, x: np.ndarray) -> np.ndarray:
        """Return |x R|² per row of `x` and model, by sums over member pairs if `x` is boolean."""
        model_count = self.noise_model.model_count
        if x.dtype == bool and model_count > 1:
            return sum_member_pairs(np.ascontiguousarray(x), self._precisions)[:, :model_count]
        x = np.asarray(x, np.float32)
        projections = (x @ root for root in self.precision_root)
        return np.column_stack([np.einsum("km,km->k", p, p) for p in projections])

    @cached_property
    def _precisions(self) -> np.ndarray:
        """W'W, with the model axis last and padded to a multiple of `MODEL_LANE_COUNT`."""
        matrices = self.noise_model.whitening_matrices
        lane_count = len(matrices) + -len(matrices) % MODEL_LANE_COUNT
        precisions = np.zeros((*matrices.shape[1:], lane_count), np.float32)
        for index, matrix in enumerate(matrices):
            precisions[..., index] = matrix.T @ matrix
        return precisions
