"""Estimate a newcomer's response to training, or those of a whole squad."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import special

from psr.methods.hierarchy.dictionaries import (
    KernelDictionary,
    build_fitness_dictionary,
    build_lag_dictionary,
)
from psr.methods.hierarchy.series import AthleteSeries
from psr.methods.hierarchy.squad_model import SquadModel
from psr.methods.lag_effects.estimates import INTERVAL_QUANTILES, WINDOW_MASKS, WINDOWS

# Only a window with this fraction of the score of the main one is reported as its opposite phase.
MIN_OPPOSITE_SCORE = 0.3
MIN_EFFECTIVE_KERNEL_COUNT = 20


@dataclass(frozen=True)
class ResponseEstimate:
    """The first axis of each array holds the estimate and the bounds of its 90% interval."""

    curve: np.ndarray  # The effect of one unit of input, by lag.
    slopes: np.ndarray  # The effect of one unit on each day of a window, by window.
    parameters: np.ndarray | None  # By field of a Fitness-Fatigue `Kernel`.


@dataclass(frozen=True)
class AthleteEstimate:
    borrowed: ResponseEstimate  # From the outcomes of the other athletes only.
    combined: ResponseEstimate
    alone: ResponseEstimate | None = None  # From the athlete's own outcomes, unshrunk.

    @property
    def own_fraction(self) -> float:
        """The fraction of the first window's squared interval width that own outcomes remove."""
        before, after = (np.ptp(e.slopes[1:, 0]) for e in (self.borrowed, self.combined))
        return max(0.0, float(1 - (after / before) ** 2))


@dataclass(frozen=True)
class HierarchyEstimate:
    windows: list[tuple[int, int]]  # The first and last lag of the strongest, then of an opposite.
    squad: ResponseEstimate
    athletes: list[AthleteEstimate]
    design_effect: float
    has_opposite_sign: bool  # Whether the squad's gain is clearly not of the expected sign.


def select_lag_input(
    squads: Sequence[Sequence[AthleteSeries]], kernel_priors: Sequence[np.ndarray]
) -> int:
    """Return the index of the most probable input, given the series in `squads` of each."""
    log_posterior = [
        SquadModel(squad, build_lag_dictionary(prior, 1)).log_evidence + np.log(prior.sum())
        for squad, prior in zip(squads, kernel_priors, strict=True)
    ]
    return int(np.argmax(log_posterior))


def fit_squad_model(
    squad: Sequence[AthleteSeries], dictionary: KernelDictionary, sign: int = 0
) -> SquadModel:
    """Return the model of `squad`. If few parametric kernels fit, refine `dictionary` near them."""
    model = SquadModel(squad, dictionary, sign)
    weights = special.softmax(model.compute_squad_posterior()).sum(axis=1)
    spec, parameters = dictionary.spec, dictionary.parameters
    if not spec or parameters is None or 1 / (weights @ weights) >= MIN_EFFECTIVE_KERNEL_COUNT:
        return model
    focus = np.exp(weights @ np.log(np.maximum(parameters, 1e-9)))
    return SquadModel(squad, build_fitness_dictionary(spec, focus), sign)


def estimate_responses(
    squad: Sequence[AthleteSeries],
    newcomer: AthleteSeries | None,
    dictionary: KernelDictionary,
    sign: int = 0,
    seed: int = 0,
) -> HierarchyEstimate:
    """Return the estimate of `newcomer`, who is not in `squad`, or else of each athlete in it.

    The outcomes of `newcomer` influence neither the squad's estimate nor the choice of windows.
    """
    model, rng = fit_squad_model(squad, dictionary, sign), np.random.default_rng(seed)
    squad_table = model.compute_squad_posterior()
    windows = select_windows(sample_curves(model, squad_table, rng)[0])

    def summarize_table(table: np.ndarray) -> ResponseEstimate:
        return summarize_response(model, table, windows, rng)

    if newcomer is None:
        priors = map(model.compute_athlete_prior, range(len(squad)))
        athletes = [
            AthleteEstimate(summarize_table(prior), summarize_table(prior + log_likelihood))
            for prior, log_likelihood in zip(priors, model.log_likelihoods, strict=True)
        ]
    else:
        prior, alone = model.compute_athlete_prior(), None
        log_likelihood = model.compute_log_likelihood(newcomer)
        if newcomer.has_varying_input and newcomer.covariates.has_residual_variation(newcomer.y):
            alone = summarize_table(model.compute_flat_prior() + log_likelihood)
        posterior = prior + log_likelihood
        athletes = [AthleteEstimate(summarize_table(prior), summarize_table(posterior), alone)]
    lags = [WINDOWS[index] for index in windows]
    gains = sign * model.sample_responses(squad_table, rng).coefficients
    is_opposite = bool(np.quantile(gains, INTERVAL_QUANTILES[1]) < 0)
    return HierarchyEstimate(
        lags, summarize_table(squad_table), athletes, model.design_effect, is_opposite
    )


def sample_curves(
    model: SquadModel, log_table: np.ndarray, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return draws from `log_table` of the curve, shaped (draw, lag), and of the kernel's index."""
    draws = model.sample_responses(log_table, rng)
    curves = draws.coefficients[:, None] * model.dictionary.curves[draws.kernel_indices]
    return curves, draws.kernel_indices


def select_windows(curves: np.ndarray) -> list[int]:
    """Return the index of the window that best fits `curves`, and of a clear opposite phase."""
    sums = curves @ WINDOW_MASKS.T
    scores = sums.mean(axis=0) / np.sqrt(WINDOW_MASKS.sum(axis=1))
    best = int(np.abs(scores).argmax())
    is_eligible = np.quantile(sums * np.sign(scores[best]), INTERVAL_QUANTILES[1], axis=0) < 0
    is_eligible &= ~(WINDOW_MASKS & WINDOW_MASKS[best]).any(axis=1)
    is_eligible &= np.abs(scores) > MIN_OPPOSITE_SCORE * abs(scores[best])
    return [best, int((np.abs(scores) * is_eligible).argmax())] if is_eligible.any() else [best]


def summarize_response(
    model: SquadModel, log_table: np.ndarray, windows: list[int], rng: Generator
) -> ResponseEstimate:
    """Return the means and intervals under `log_table`. `windows` has indices of `WINDOWS`."""
    curves, kernel_indices = sample_curves(model, log_table, rng)
    slopes, parameters = curves @ WINDOW_MASKS[windows].T, model.dictionary.parameters
    if parameters is not None:
        # Marginal medians are off the ridge of the posterior. This is the most central kernel.
        shapes = model.dictionary.curves[kernel_indices]
        shapes = shapes / np.linalg.norm(shapes, axis=1, keepdims=True)
        draws = parameters[kernel_indices]
        logs = np.log(np.maximum(draws, 1e-9))
        distances = sum(
            ((values - values.mean(axis=0)) ** 2).sum(axis=1) / (values.var(axis=0).sum() + 1e-12)
            for values in (shapes, logs)
        )
        central = draws[np.argmin(distances)]
        low, high = np.quantile(draws, INTERVAL_QUANTILES, axis=0)
        parameters = np.array([central, np.minimum(low, central), np.maximum(high, central)])
    return ResponseEstimate(_summarize_draws(curves), _summarize_draws(slopes), parameters)


def _summarize_draws(draws: np.ndarray) -> np.ndarray:
    return np.vstack([draws.mean(axis=0), np.quantile(draws, INTERVAL_QUANTILES, axis=0)])
