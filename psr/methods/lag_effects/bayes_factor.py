"""The Bayes factor of lag candidates against no effect, averaged over the models of the noise."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from psr.methods.lag_effects.candidates import Candidates
from psr.methods.lag_effects.whitening import MIN_SQUARED_NORM, Whitener

# Zellner's g: the prior variance of a candidate's t value. Power is flat from 8 to 20.
PRIOR_T_VARIANCE = 12.0
SERIES_PER_BATCH = 256


def compute_log_bayes_factors(
    whitener: Whitener, candidates: Candidates, series: np.ndarray
) -> np.ndarray:
    """Return for each row of `series` the log Bayes factor of all `candidates` together."""
    prior = candidates.table["prior"].to_numpy(np.float32)
    null_terms, log_ratios = [], []
    for log_likelihood, terms in _iter_log_ratios(whitener, candidates, series):
        maxima = terms.max(axis=1, keepdims=True)
        terms -= maxima
        null_terms.append(log_likelihood)
        log_ratios.append(maxima[:, 0] + np.log(np.exp(terms, out=terms) @ prior))
    return special.logsumexp(special.log_softmax(null_terms, axis=0) + log_ratios, axis=0)


def compute_candidate_evidence(
    whitener: Whitener, candidates: Candidates, y: np.ndarray
) -> np.ndarray:
    """Return the log of each candidate's term in the Bayes factor of `y`, prior included."""
    null_terms, log_ratios = zip(*_iter_log_ratios(whitener, candidates, y[None]), strict=True)
    terms = special.log_softmax(null_terms, axis=0) + np.concatenate(log_ratios)
    return special.logsumexp(terms, axis=0) + np.log(candidates.table["prior"].to_numpy())


def convert_to_explained_variance(log_bayes_factor: float, dof: int) -> float:
    """Return the whitened R² at which one candidate has `log_bayes_factor`."""
    log_ratio = log_bayes_factor + np.log1p(PRIOR_T_VARIANCE) / 2
    return float(-np.expm1(-2 * log_ratio / dof) * (1 + 1 / PRIOR_T_VARIANCE))


def _iter_log_ratios(
    whitener: Whitener, candidates: Candidates, series: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield per noise model the null log likelihoods, and log ratios shaped (series, candidate).

    A candidate's ratio is (1 + g)^(−1/2) × (1 − R² g / (1 + g))^(−dof/2).
    """
    shrinkage = PRIOR_T_VARIANCE / (1 + PRIOR_T_VARIANCE)
    for model_index in whitener.model_indices:
        log_normalizer = whitener.noise_model.log_normalizer[model_index]
        columns = whitener.whiten_series(candidates.columns, model_index)
        squared_norms = np.einsum("cr,cr->c", columns, columns)
        # A column that the trend or the controls explain has only rounding errors left.
        factors = (squared_norms > 1e-6) / np.sqrt(np.maximum(squared_norms, MIN_SQUARED_NORM))
        columns = (columns * factors[:, None]).astype(np.float32)
        terms, norms = np.empty((len(series), len(columns)), np.float32), np.empty(len(series))
        for start in range(0, len(series), SERIES_PER_BATCH):
            batch = slice(start, start + SERIES_PER_BATCH)
            residuals = whitener.whiten_series(series[batch], model_index)
            norms[batch] = np.maximum(np.linalg.norm(residuals, axis=1), 1e-30)
            terms[batch] = (residuals / norms[batch, None]).astype(np.float32) @ columns.T
        terms *= terms
        terms *= -shrinkage
        np.log1p(terms, out=terms)
        terms *= -whitener.dof / 2
        terms -= float(np.log1p(PRIOR_T_VARIANCE)) / 2
        yield log_normalizer - whitener.dof * np.log(norms), terms
