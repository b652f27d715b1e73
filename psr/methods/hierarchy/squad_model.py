"""The posterior of a squad's kernel and gain, and of each athlete's, by summation over a grid.

    outcome = levels + trend + drift + gain × (training weighted by kernel) + noise

An athlete's kernel is near the squad's, and the gain is a Student t variate around the squad's.
Both dispersions are unknown. A table is shaped (kernel, gain), and a hyperparameter table
(kernel dispersion, kernel, gain dispersion, gain). The cost is linear in the number of athletes.

A gain is in SDs of the squad's noise per SD of the weighted training.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce

import numpy as np
from numpy.random import Generator
from scipy import special

from psr.methods.hierarchy.design_effect import estimate_design_effect
from psr.methods.hierarchy.dictionaries import KernelDictionary
from psr.methods.hierarchy.series import AthleteSeries

DRAW_COUNT = 2000
# The cells of the gain: 0.014 wide at zero, and 12% of the gain far from it.
GAIN_EDGES = 0.12 * np.sinh(0.12 * np.arange(-37.5, 38))
GAINS = ((GAIN_EDGES[:-1] + GAIN_EDGES[1:]) / 2).astype(np.float32)
GAIN_DISPERSIONS = np.array([0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6])
MIN_RELATIVE_GAIN_DISPERSION, GAIN_DOF = 0.15, 4
# The prior of the squad's gain is a mixture of normals with these SDs.
GAIN_SCALES, GAIN_SCALE_PRIOR = np.array([0.04, 0.12, 0.4, 1.2, 3]), np.array([3, 3, 3, 1.5, 0.5])
# The prior weight of a squad's gain that is not negligible and has the unexpected sign.
OPPOSITE_SIGN_WEIGHT, MAX_NEGLIGIBLE_GAIN = 0.05, 0.1
# An athlete's kernel has weight exp(−(1 − correlation with the squad's) / dispersion).
KERNEL_DISPERSIONS = np.array([0.03, 0.1, 0.3, 3])
NOISE_PRIOR_DOF = 4  # The weight of the squad's noise variance in an athlete's, in outcomes.
MIN_LOG_WEIGHT = -30.0  # Prevents underflow. The tables are float32, for speed.
MIN_LOG_DRIFT_WEIGHT = -8.0


@dataclass(frozen=True)
class ResponseDraws:
    """Draws of a row of the dictionary, and of its coefficient in the units of the series."""

    kernel_indices: np.ndarray
    coefficients: np.ndarray


class SquadModel:
    """The model of `squad` on the kernels of `dictionary`. A nonzero `sign` is the expected gain's.

    `log_evidence` is the log Bayes factor against no effect. It ranks inputs, and is not a test.
    `log_hyperprior` is the table of the squad's kernel and gain before any data.
    """

    def __init__(
        self, squad: Sequence[AthleteSeries], dictionary: KernelDictionary, sign: int = 0
    ) -> None:
        self.dictionary = dictionary
        self._gain_transitions, gain_prior = _build_gain_transitions(), _build_gain_prior(sign)
        gram = sum(series.statistics.gram[:, 1:, 1:].mean(axis=0) for series in squad)
        covariance = dictionary.weights @ gram @ dictionary.weights.T
        norms = np.sqrt(np.maximum(covariance.diagonal(), 1e-12 * covariance.max()))
        self._noise_variance = _estimate_noise_variance(squad, dictionary.weights)
        dof = sum(series.statistics.dof for series in squad)
        self._unit_coefficients = np.sqrt(self._noise_variance.mean() * dof) / norms
        distances = 1 - covariance / np.outer(norms, norms)
        transitions = dictionary.prior * np.exp(-distances / KERNEL_DISPERSIONS[:, None, None])
        transitions /= transitions.sum(axis=2, keepdims=True)
        self._kernel_transitions = transitions.clip(1e-12).astype(np.float32)

        self.log_hyperprior = np.log(np.outer(dictionary.prior, gain_prior.sum(axis=0)))
        self.log_likelihoods = [self.compute_log_likelihood(series) for series in squad]
        kernel_index = special.logsumexp(self.log_likelihoods, axis=2).sum(axis=0).argmax()
        self.design_effect = estimate_design_effect(squad, dictionary.weights[kernel_index])
        self._log_posterior = reduce(np.add, map(self._marginalize_athlete, self.log_likelihoods))
        self._log_posterior += np.log(
            dictionary.prior[:, None, None] * gain_prior / len(KERNEL_DISPERSIONS)
        )
        total = _exponentiate(self._log_posterior).sum()
        self.log_evidence = float(self._log_posterior.max() + np.log(total))

    def compute_log_likelihood(self, series: AthleteSeries) -> np.ndarray:
        """Return the table of log likelihoods of `series`, relative to that of no effect."""
        statistics = series.statistics
        weights = self.dictionary.weights * self._unit_coefficients[:, None]
        xx, xy, yy = statistics.project_kernels(weights)
        # The noise variance has a conjugate prior, and is integrated out.
        prior_squares = NOISE_PRIOR_DOF * self._noise_variance
        exponent = (statistics.dof + NOISE_PRIOR_DOF) / 2
        total = yy + prior_squares[:, None]
        null = statistics.log_normalizer + NOISE_PRIOR_DOF / 2 * np.log(prior_squares)
        null = special.log_softmax(null - exponent * np.log(total[:, 0]))
        xx, xy = xx / total, xy / total
        best = null - exponent * np.log1p(-(xy**2 / np.maximum(xx, 1e-300)).max(axis=1))
        models = np.maximum(null - null.max(), best - best.max()) > MIN_LOG_DRIFT_WEIGHT
        xx, xy, null = (array[models, ..., None].astype(np.float32) for array in (xx, xy, null))
        residual_fractions = np.maximum(1 + GAINS * (GAINS * xx - 2 * xy), 1e-6)
        terms = null[:, None] - float(exponent) * np.log(residual_fractions)
        maxima = terms.max(axis=0)
        return maxima + np.log(np.exp(np.maximum(terms - maxima, MIN_LOG_WEIGHT)).sum(axis=0))

    def compute_squad_posterior(self) -> np.ndarray:
        """Return the table of log probabilities of the squad's own kernel and gain."""
        return np.log(_exponentiate(self._log_posterior).sum(axis=(0, 2)))

    def compute_athlete_prior(self, excluded_index: int | None = None) -> np.ndarray:
        """Return the table of log probabilities for an athlete whose outcomes are not yet seen.

        That is a new athlete, or the one at `excluded_index`.
        """
        log_posterior = self._log_posterior
        if excluded_index is not None:
            own = self._marginalize_athlete(self.log_likelihoods[excluded_index])
            log_posterior = log_posterior - own
        weights = _exponentiate(log_posterior)
        by_kernel = weights.reshape(*weights.shape[:2], -1) @ self._gain_transitions
        return np.log((self._kernel_transitions.mT @ by_kernel).sum(axis=0))

    def compute_athlete_posterior(self, index: int) -> np.ndarray:
        """Return the table of log probabilities for the athlete at `index`, up to a constant."""
        return self.compute_athlete_prior(index) + self.log_likelihoods[index]

    def compute_flat_prior(self) -> np.ndarray:
        """Return a table of log probabilities that is uniform in the gain, and uses no data."""
        return np.log(np.outer(self.dictionary.prior, np.diff(GAIN_EDGES)))

    def sample_responses(self, log_table: np.ndarray, rng: Generator) -> ResponseDraws:
        """Return draws from `log_table`. A gain is uniform within its cell."""
        cumulative = _exponentiate(log_table).cumsum(dtype=float)
        quantiles = (np.arange(DRAW_COUNT) + 0.5) / DRAW_COUNT
        indices = np.searchsorted(cumulative, quantiles * cumulative[-1])
        kernels, cells = np.unravel_index(indices, log_table.shape)
        gains = rng.uniform(GAIN_EDGES[cells], GAIN_EDGES[cells + 1])
        return ResponseDraws(kernels, gains * self._unit_coefficients[kernels])

    def _marginalize_athlete(self, log_likelihood: np.ndarray) -> np.ndarray:
        """Return the hyperparameter table of an athlete with the table `log_likelihood`."""
        by_kernel = self._kernel_transitions @ _exponentiate(log_likelihood)
        table = np.log(by_kernel @ self._gain_transitions.T)
        table += log_likelihood.max()
        table /= self.design_effect
        return table.reshape(*table.shape[:2], len(GAIN_DISPERSIONS), -1)


def _exponentiate(log_weights: np.ndarray) -> np.ndarray:
    """Return weights whose maximum is 1."""
    return np.exp(np.maximum(log_weights - log_weights.max(), MIN_LOG_WEIGHT))


@cache
def _build_gain_transitions() -> np.ndarray:
    """Return the probability of each athlete's gain, in a row per dispersion and squad's gain."""
    scales = np.hypot(GAIN_DISPERSIONS[:, None], MIN_RELATIVE_GAIN_DISPERSION * GAINS)
    t = (GAIN_EDGES - GAINS[:, None]) / scales[..., None]
    transitions = np.diff(special.stdtr(GAIN_DOF, t)).reshape(-1, len(GAINS))
    return (transitions / transitions.sum(axis=1, keepdims=True)).astype(np.float32)


def _build_gain_prior(sign: int) -> np.ndarray:
    """Return the prior of the dispersion and the squad's gain, whose expected sign is `sign`."""
    by_scale = np.diff(special.ndtr(GAIN_EDGES / GAIN_SCALES[:, None]))
    # The dispersion is log-normal around half the scale of the squad's gain.
    log_ratios = np.log(2 * GAIN_DISPERSIONS[:, None] / GAIN_SCALES)
    prior = special.softmax(-(log_ratios**2) / 2, axis=0) * GAIN_SCALE_PRIOR @ by_scale
    prior[:, sign * GAINS < -MAX_NEGLIGIBLE_GAIN] *= OPPOSITE_SIGN_WEIGHT
    return prior / prior.sum()


def _estimate_noise_variance(squad: Sequence[AthleteSeries], weights: np.ndarray) -> np.ndarray:
    """Return per drift model the geometric mean of the residual variances in `squad`."""
    log_variances, dofs = [], []
    for series in squad:
        xx, xy, yy = series.statistics.project_kernels(weights)
        dof = series.statistics.dof
        explained = (xy**2 / np.maximum(xx, 1e-300)).max(axis=1)
        # The best kernel would fit most of a short series by chance. It uses about 3 dof.
        variance = (yy[:, 0] - explained) / (dof - 3) if dof >= 15 else yy[:, 0] / max(dof, 1)
        log_variances.append(np.log(np.maximum(variance, 1e-6 * np.var(series.y))))
        dofs.append(min(dof, 30))
    return np.exp(np.average(log_variances, axis=0, weights=dofs))
