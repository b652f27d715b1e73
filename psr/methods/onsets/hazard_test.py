"""Test all inputs and windows together for an association with onsets, and estimate their sizes.

A surrogate rotates each athlete's onsets by a random offset on the scale of their cumulative null
hazard. That retains their number and clustering, and the calendar of the squad.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import log_ndtr, ndtri, ndtri_exp

from psr.methods.onsets.null_hazard import fit_null_hazard
from psr.methods.onsets.risk_set import EPISODE_GAP_DAYS, RiskSet

SIGNIFICANCE_LEVEL, POWER, COVERAGE = 0.05, 0.8, 0.9
# The prior of a log hazard ratio per SD. It corrects the selection of the strongest window.
EFFECT_PRIOR_SD = 0.5
NEWTON_ITERATIONS, MAX_STEP = 6, 0.5
MIN_VARIANCE = 1e-6
MAX_GAP_DAYS = 56  # Exposures further apart than the longest window are nearly uncorrelated.


@dataclass(frozen=True)
class HazardTest:
    """Each array is shaped (input, window). Effects are log hazard ratios per SD of exposure."""

    z: np.ndarray
    p_adjusted: np.ndarray
    effect: np.ndarray
    low: np.ndarray
    high: np.ndarray
    detectable_effect: np.ndarray  # With the probability `POWER`; infinite without variation.


def run_hazard_test(
    risk_set: RiskSet, input_weights: np.ndarray, surrogate_count: int, seed: int
) -> HazardTest:
    """Test `risk_set`. Each input's fraction of the false alarms follows its `input_weights`."""
    rng, shape = np.random.default_rng(seed), risk_set.sd.shape
    null = fit_null_hazard(risk_set)
    exposures = risk_set.exposures.reshape(len(risk_set.day), -1)
    residuals, loadings = null.residualize(exposures)
    scores = (risk_set.is_onset - null.hazard) @ exposures
    contributions = compute_onset_contributions(risk_set, null.hazard, residuals)
    surrogate_scores = (
        rotate_onsets(risk_set, null.hazard, surrogate_count, rng) @ contributions
        - null.hazard @ contributions
        + rng.standard_normal((surrogate_count, len(loadings))) @ loadings
    )
    # The scale includes the observed scores, so that they remain exchangeable with the surrogates.
    all_scores = np.vstack([scores, surrogate_scores])
    variance = np.maximum(np.mean(surrogate_scores**2, axis=0), MIN_VARIANCE)
    z = all_scores / np.sqrt(np.maximum(np.mean(all_scores**2, axis=0), MIN_VARIANCE))
    log_weights = np.repeat(np.log(input_weights), shape[1])
    statistics = log_weights - log_ndtr(-np.abs(z))
    maxima = statistics.max(axis=1)
    p_adjusted = np.mean(maxima[:, None] >= statistics[0], axis=0)

    calendar_variance = (loadings**2).sum(axis=0)
    information = np.maximum(null.hazard @ residuals**2 + calendar_variance, MIN_VARIANCE)
    dispersion = np.maximum(variance / information, 1)
    effect, sd = _estimate_effects(
        risk_set, null.hazard, residuals, scores, calendar_variance, dispersion
    )
    half_width = ndtri((1 + COVERAGE) / 2) * sd
    critical_value = np.quantile(maxima, 1 - SIGNIFICANCE_LEVEL)
    critical_z = -ndtri_exp(np.minimum(log_weights - critical_value, np.log(0.5)))
    detectable = (critical_z + ndtri(POWER)) * np.sqrt(variance) / information
    detectable[information <= MIN_VARIANCE] = np.inf
    arrays = z[0], p_adjusted, effect, effect - half_width, effect + half_width, detectable
    return HazardTest(*(array.reshape(shape) for array in arrays))


def compute_onset_contributions(
    risk_set: RiskSet, hazard: np.ndarray, residuals: np.ndarray
) -> np.ndarray:
    """Return the change in each column's score that an onset on each row of `risk_set` causes.

    An onset adds its row of `residuals`. Its episode also removes the next rows from the risk set,
    and with them their expected contribution. Exposures are autocorrelated, so both terms have the
    same sign: without the second, surrogate scores vary less than the observed score.
    """
    index, rows = risk_set.athlete_index, np.arange(len(hazard))
    has_next_row = risk_set.is_onset[:-1] & (np.diff(index) == 0)
    gaps = np.minimum(np.diff(risk_set.day)[has_next_row] - 1, MAX_GAP_DAYS)
    gap_days = round(gaps.mean()) if len(gaps) else EPISODE_GAP_DAYS
    last_rows = np.minimum(rows + gap_days, np.searchsorted(index, index, "right") - 1)
    cumulative = np.cumsum(hazard[:, None] * residuals, axis=0)
    return residuals + cumulative[last_rows] - cumulative


def rotate_onsets(
    risk_set: RiskSet, hazard: np.ndarray, surrogate_count: int, rng: np.random.Generator
) -> sparse.csr_array:
    """Return the number of onsets by surrogate and row of `risk_set`."""
    cumulative, totals = np.cumsum(hazard), np.bincount(risk_set.athlete_index, hazard)
    athlete_index = risk_set.athlete_index[risk_set.is_onset]
    starts, lengths = (np.cumsum(totals) - totals)[athlete_index], totals[athlete_index]
    positions = (cumulative - hazard / 2)[risk_set.is_onset] - starts
    offsets = rng.random((surrogate_count, len(totals)))[:, athlete_index] * lengths
    rows = np.searchsorted(cumulative[:-1], starts + (positions + offsets) % lengths).ravel()
    row_starts = len(athlete_index) * np.arange(surrogate_count + 1)
    return sparse.csr_array((np.ones(len(rows)), rows, row_starts), (surrogate_count, len(hazard)))


def _estimate_effects(
    risk_set: RiskSet,
    hazard: np.ndarray,
    residuals: np.ndarray,
    scores: np.ndarray,
    calendar_variance: np.ndarray,
    dispersion: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the posterior mode and SD of each column's effect, given the athletes' onset counts.

    The log likelihood is divided by `dispersion`, which allows for clustered onsets.
    """
    counts = np.bincount(risk_set.athlete_index, risk_set.is_onset)
    index = risk_set.athlete_index
    weights = sparse.csr_array((hazard, (index, np.arange(len(index)))))
    effect = np.zeros(len(scores))
    for _ in range(NEWTON_ITERATIONS):
        tilt = np.exp(effect * residuals)
        totals = weights @ tilt
        mean = weights @ (tilt := tilt * residuals) / totals
        variance = weights @ (tilt * residuals) / totals - mean**2
        gradient = scores + hazard @ residuals - counts @ mean - effect * calendar_variance
        precision = (counts @ variance + calendar_variance) / dispersion + EFFECT_PRIOR_SD**-2
        step = (gradient / dispersion - effect / EFFECT_PRIOR_SD**2) / precision
        effect = effect + step.clip(-MAX_STEP, MAX_STEP)
    return effect, precision**-0.5
