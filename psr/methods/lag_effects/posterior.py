"""Posterior draws of lag curves and slopes, averaged over kernels, sizes and noise models.

A draw from the average, unlike the best fit, is shrunk by the weight of the kernels that fit less
well and of the smaller sizes. That corrects it for its selection.
"""

import numpy as np
from numpy.random import Generator
from scipy import special

from psr.methods.lag_effects.basis import KNOT_DAYS
from psr.methods.lag_effects.kernels import KERNEL_PRIOR, KERNELS
from psr.methods.lag_effects.whitening import MIN_SQUARED_NORM, SufficientStatistics

DRAW_COUNT = 2000
# The prior variances of an effect's t value, and their probabilities.
T_VARIANCES = 3.0 ** np.arange(8)
T_VARIANCE_PRIOR = 0.6 ** np.arange(8) / (0.6 ** np.arange(8)).sum()
# The fraction of a curve's prior variance that is a smooth deviation from its kernel.
DEVIATION_FRACTION = 0.1


def _build_deviation_covariance() -> np.ndarray:
    """Return a covariance at the knots that is smooth in log lag, and decays with lag."""
    position, sd = np.log(KNOT_DAYS + 4), np.exp(-KNOT_DAYS / 50)
    correlation = np.exp(-(((position[:, None] - position) / 0.4) ** 2) / 2)
    return (correlation + 0.02 * np.eye(len(sd))) * np.outer(sd, sd)


DEVIATION_COVARIANCE = _build_deviation_covariance()


def sample_curves(statistics: SufficientStatistics, rng: Generator) -> np.ndarray:
    """Return draws of a linear effect's curve, shaped (draw, knot), given its basis `statistics`.

    A curve is a multiple of one kernel plus a Gaussian-process deviation, so enough data can give
    it any shape. The deviation is integrated out first, which leaves one coefficient per kernel.
    """
    gram, cross = statistics.gram[:, None], statistics.cross_products[:, None, :, None]
    energy = np.maximum((gram * DEVIATION_COVARIANCE).sum(axis=(2, 3)), MIN_SQUARED_NORM)
    prior = (DEVIATION_FRACTION * T_VARIANCES / energy)[..., None, None] * DEVIATION_COVARIANCE
    system = np.eye(len(KNOT_DAYS)) + prior @ gram
    covariance = np.linalg.solve(system, prior)  # Shaped (model, size, knot, knot).

    def project_kernels(matrices: np.ndarray) -> np.ndarray:
        return np.maximum(((KERNELS @ matrices) * KERNELS).sum(axis=-1), MIN_SQUARED_NORM)

    log_weight = (
        statistics.log_normalizer[:, None]
        + np.log(T_VARIANCE_PRIOR)
        - np.linalg.slogdet(system)[1] / 2
    )
    (model, size, kernel), coefficient, sd = _sample_regressions(
        log_weight[..., None] + np.log(KERNEL_PRIOR),
        (1 - DEVIATION_FRACTION) * T_VARIANCES[:, None] / project_kernels(gram),
        project_kernels(gram - gram @ covariance @ gram),
        (cross - gram @ covariance @ cross)[..., 0] @ KERNELS.T,
        statistics.sum_of_squares[:, None, None] - (cross.mT @ covariance @ cross)[..., 0],
        statistics.dof,
        rng,
    )
    curves = (coefficient[:, None] * KERNELS[kernel])[..., None]
    root = np.linalg.cholesky((covariance + covariance.mT) / 2)[model, size]
    deviations = covariance[model, size] @ (cross[model, 0] - gram[model, 0] @ curves)
    return (curves + deviations + sd[:, None, None] * root @ rng.normal(size=curves.shape))[..., 0]


def sample_slopes(
    statistics: SufficientStatistics, prior: np.ndarray, rng: Generator, *, shrink: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Return draws of which one column of `statistics` acts, by its `prior`, and of its slope.

    Without `shrink`, the slope's prior is flat.
    """
    variances, size_prior = (T_VARIANCES, T_VARIANCE_PRIOR) if shrink else ([1e6], [1.0])
    squared_norms = np.maximum(np.einsum("mcc->mc", statistics.gram), MIN_SQUARED_NORM)[:, None]
    (_, _, column), slope, _ = _sample_regressions(
        statistics.log_normalizer[:, None, None] + np.log(np.outer(size_prior, prior)),
        np.array(variances)[:, None] / squared_norms,
        squared_norms,
        statistics.cross_products[:, None],
        statistics.sum_of_squares[:, None, None],
        statistics.dof,
        rng,
    )
    return column, slope


def _sample_regressions(
    log_weight: np.ndarray,
    prior_variance: np.ndarray,
    squared_norm: np.ndarray,
    cross_product: np.ndarray,
    sum_of_squares: np.ndarray,
    dof: int,
    rng: Generator,
) -> tuple[tuple[np.ndarray, ...], np.ndarray, np.ndarray]:
    """Return draws of the index, slope and noise SD from a grid of one-column regressions.

    The arrays broadcast to the grid. `prior_variance` is relative to the variance of the noise.
    """
    variance = prior_variance / (1 + prior_variance * squared_norm)
    mean = variance * cross_product
    rss = np.maximum(sum_of_squares - mean * cross_product, 1e-12 * sum_of_squares)
    log_weight = log_weight + np.log(variance / prior_variance) / 2 - dof / 2 * np.log(rss)
    flat_indices = rng.choice(log_weight.size, DRAW_COUNT, p=special.softmax(log_weight.ravel()))
    indices = np.unravel_index(flat_indices, log_weight.shape)
    sd = np.sqrt(rss[indices] / rng.chisquare(dof, DRAW_COUNT))
    return indices, rng.normal(mean[indices], sd * np.sqrt(variance[indices])), sd
