"""The daily hazard without any effect of training or readings.

Its logarithm is a level per athlete, plus Gaussian random effects of the weekday, the time since
the last episode, the season and the calendar week. The whole squad shares those effects.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from psr.methods.onsets.risk_set import RiskSet

RECOVERY_EDGES_DAYS = 14, 28, 56, 112
TREND_KNOT_DAYS, SEASON_KNOT_DAYS = 91, 28
LEVEL_SD, WEEKDAY_SD, RECOVERY_SD, TREND_SD = 30, 0.7, 1.5, 2
# The marginal likelihood selects among these SDs of the season and of the week. None is small,
# since a few dozen onsets cannot rule out a season that training shares.
CALENDAR_SDS = (1, 0.3), (1, 0.8), (1.8, 0.5), (1.5, 1.4)
MAX_ITERATIONS, MAX_STEP, STEP_TOLERANCE = 50, 2, 1e-3


@dataclass(frozen=True)
class NullHazard:
    hazard: np.ndarray
    design: sparse.csr_array
    precision: np.ndarray  # Of each coefficient's prior.
    coefficients: np.ndarray
    cholesky_factor: np.ndarray  # Of the posterior precision; upper triangular.
    log_likelihood: float  # Marginal, by Laplace's approximation.

    def residualize(self, exposures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Split the columns of `exposures` into what the design does not explain, and loadings.

        A column's score is that of its residual, plus its loadings times standard normal noise.
        """
        products = self.design.T @ (self.hazard[:, None] * exposures)
        slopes = linalg.cho_solve((self.cholesky_factor, False), products)
        return exposures - self.design @ slopes, np.sqrt(self.precision)[:, None] * slopes


def fit_null_hazard(risk_set: RiskSet) -> NullHazard:
    """Fit the Poisson form of the model, which is the discrete-time hazard for rare onsets."""
    elapsed_days = risk_set.day - risk_set.day.min()
    blocks = [
        _encode_levels(risk_set.athlete_index),
        _encode_levels(risk_set.day % 7),
        _encode_levels(np.searchsorted(RECOVERY_EDGES_DAYS, risk_set.recovery_days)),
        _encode_spline(elapsed_days, TREND_KNOT_DAYS),
        _encode_spline(elapsed_days, SEASON_KNOT_DAYS),
        _encode_levels(np.unique(elapsed_days // 7, return_inverse=True)[1]),
    ]
    design, sizes = sparse.hstack(blocks, format="csr"), [block.shape[1] for block in blocks]
    onsets, index = risk_set.is_onset.astype(float), risk_set.athlete_index
    start = np.zeros(design.shape[1])
    start[: sizes[0]] = np.log(np.bincount(index, onsets) / np.bincount(index))
    fits = []
    for calendar_sds in CALENDAR_SDS:
        sds = [LEVEL_SD, WEEKDAY_SD, RECOVERY_SD, TREND_SD, *calendar_sds]
        precision = np.repeat(sds, sizes) ** -2.0
        fits.append(_fit_coefficients(design, onsets, precision, start))
        start = fits[-1].coefficients
    return max(fits, key=lambda fit: fit.log_likelihood)


def _encode_levels(
    index: np.ndarray, values: np.ndarray | None = None, level_count: int | None = None
) -> sparse.csr_array:
    """Return a matrix whose rows have `values`, by default 1, in the column `index`."""
    data = np.ones(len(index)) if values is None else values
    shape = len(index), level_count or index.max() + 1
    return sparse.csr_array((data, index, np.arange(len(index) + 1)), shape)


def _encode_spline(days: np.ndarray, knot_days: int) -> sparse.csr_array:
    """Return the basis of linear splines at `days`, with a knot every `knot_days`."""
    index, fraction = days // knot_days, days % knot_days / knot_days
    count = index.max() + 2
    return _encode_levels(index, 1 - fraction, count) + _encode_levels(index + 1, fraction, count)


def _fit_coefficients(
    design: sparse.csr_array, onsets: np.ndarray, precision: np.ndarray, coefficients: np.ndarray
) -> NullHazard:
    """Return the posterior mode, by Newton's method from `coefficients`."""
    transposed = design.T.tocsr()
    for _ in range(MAX_ITERATIONS):
        hazard = np.exp(design @ coefficients)
        weighted = transposed.copy()
        weighted.data *= hazard[weighted.indices]
        factor = linalg.cholesky((weighted @ design).toarray() + np.diag(precision))
        gradient = transposed @ (onsets - hazard) - precision * coefficients
        step = linalg.cho_solve((factor, False), gradient)
        if (step_size := np.abs(step).max()) < STEP_TOLERANCE:
            break
        coefficients = coefficients + step * min(1, MAX_STEP / step_size)
    log_posterior = onsets @ np.log(hazard) - hazard.sum() - precision @ coefficients**2 / 2
    log_volume = np.log(precision).sum() / 2 - np.log(factor.diagonal()).sum()
    return NullHazard(hazard, design, precision, coefficients, factor, log_posterior + log_volume)
