"""Test for gradual effects as one tier of the search's min-p procedure, and estimate them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from psr.methods.lag_effects.bayes_factor import (
    compute_candidate_evidence,
    compute_log_bayes_factors,
    convert_to_explained_variance,
)
from psr.methods.lag_effects.candidates import Candidates, Shape, build_candidates
from psr.methods.lag_effects.estimates import CurveEstimate, CurveEstimator, WindowEffect
from psr.methods.lag_effects.whitening import Whitener
from psr.methods.noise.model import NoiseModel
from psr.methods.subgroups.min_p import ALPHA, NullDistribution
from psr.methods.subgroups.pooled import AthleteEffects, estimate_athlete_effects

LAG_TIER = "lag"
LAG_TIER_WEIGHT = 150.0  # The search's simple and specific tiers have a total weight of 100.
MIN_DOF = 4
# Another input is similar if its posterior probability is at least this fraction of the best one's.
SIMILAR_INPUT_ODDS = 0.2
# An input is folded into the significant ones if they explain more of one of its candidates.
MAX_EXPLAINED_FRACTION = 0.5


@dataclass(frozen=True)
class LagEffect:
    """The effect of one input, given the significant effects that precede it."""

    input_index: int
    estimate: CurveEstimate
    bounds: list[WindowEffect]
    is_folded: bool  # Nearly determined by those effects, so untested and estimated on its own.
    r2: float  # Of the best candidate, on the scale of the search's scores.
    p_adjusted: float
    similar_inputs: list[int]
    # For a significant effect in a squad, each athlete's multiple of it.
    athlete_effects: AthleteEffects | None

    @property
    def significant(self) -> bool:
        return self.p_adjusted <= ALPHA


@dataclass(frozen=True)
class LagTest:
    """A `JointTest` of `histories` shaped (input, row, lag), with `priors` by input and kernel."""

    histories: np.ndarray
    priors: np.ndarray
    athlete: np.ndarray
    seed: int = 0
    tier: str = LAG_TIER
    weight: float = LAG_TIER_WEIGHT

    @cached_property
    def candidates(self) -> Candidates:
        return build_candidates(self.histories, self.priors, self.athlete)

    def compute_scores(self, noise_model: NoiseModel, series: np.ndarray) -> np.ndarray:
        return compute_log_bayes_factors(Whitener(noise_model), self.candidates, series)

    def summarize_outcomes(
        self, noise_model: NoiseModel, y: np.ndarray, null_distribution: NullDistribution
    ) -> list[LagEffect]:
        """Return an effect on `y` for each input that varies, the significant ones first.

        The likeliest input takes the p-value of the whole test. A later one is scored with the
        significant ones as controls, so correlated inputs do not repeat a finding.
        """
        effects: list[LagEffect] = []
        folded: list[LagEffect] = []
        whitener, candidates = Whitener(noise_model), self.candidates
        score, controls = float(null_distribution.maxima[self.tier][0]), []
        marginal = candidates = _add_evidence(whitener, candidates, y)
        while len(table := candidates.table):
            by_input = _sum_evidence(table, "input")
            index = int(by_input.index[0])
            if effects:
                score = min(score, special.logsumexp(by_input))
            p = float(null_distribution.compute_adjusted_p(self.tier, np.array(score)))
            is_similar = by_input >= by_input.iloc[0] + np.log(SIMILAR_INPUT_ODDS)
            effect, columns = self._estimate_effect(whitener, candidates, y, index, p)
            effects.append(replace(effect, similar_inputs=by_input.index[is_similar][1:].tolist()))
            candidates = candidates.select_rows(table["input"] != index)
            if not effect.significant or whitener.dof <= MIN_DOF or candidates.table.empty:
                continue
            controls += columns
            whitener = Whitener(noise_model, np.array(controls))
            indices = _find_explained_inputs(whitener, candidates)
            for other in indices:
                effect, _ = self._estimate_effect(Whitener(noise_model), marginal, y, other, 1.0)
                folded.append(replace(effect, is_folded=True))
            candidates = candidates.select_rows(~candidates.table["input"].isin(indices))
            if len(candidates.table):
                candidates = _add_evidence(whitener, candidates, y)
        return effects + folded

    def list_significant_fits(self, summary: list[LagEffect]) -> list[np.ndarray]:
        return [effect.estimate.fitted for effect in summary if effect.significant]

    def _estimate_effect(
        self, whitener: Whitener, candidates: Candidates, y: np.ndarray, index: int, p: float
    ) -> tuple[LagEffect, list[np.ndarray]]:
        """Return the effect of input `index` in its likeliest shape, and its control columns."""
        candidates = candidates.select_rows(candidates.table["input"] == index)
        table, rng = candidates.table, np.random.default_rng([self.seed, index])
        estimator = CurveEstimator(whitener, y, self.histories[index], self.athlete, rng)
        linear = estimate = estimator.estimate_linear_curve()
        if (shape := _sum_evidence(table, "shape").index[0]) != Shape.LINEAR:
            selected = candidates.select_rows(table["shape"] == shape)
            estimate = estimator.estimate_nonlinear_curve(selected)
        log_factors = table["evidence"] - np.log(table["prior"])
        r2 = convert_to_explained_variance(log_factors.max(), whitener.dof)
        by_athlete, model = None, whitener.noise_model
        if p <= ALPHA and np.ptp(self.athlete):
            by_athlete = estimate_athlete_effects(model, y, self.athlete, estimate.fitted)
        bounds = estimator.estimate_window_bounds()
        effect = LagEffect(index, estimate, bounds, False, r2, p, [], by_athlete)
        return effect, [candidates.columns[log_factors.argmax()], linear.fitted]


def _add_evidence(whitener: Whitener, candidates: Candidates, y: np.ndarray) -> Candidates:
    evidence = compute_candidate_evidence(whitener, candidates, y)
    return replace(candidates, table=candidates.table.assign(evidence=evidence))


def _find_explained_inputs(whitener: Whitener, candidates: Candidates) -> list[int]:
    """Return the inputs with a candidate that the controls of `whitener` mostly explain.

    Given the controls, a size for such an input would describe a change that hardly ever occurs.
    """
    total = (whitener.noise_model.whiten_series(candidates.columns) ** 2).sum(axis=1)
    remaining = (whitener.whiten_series(candidates.columns, 0) ** 2).sum(axis=1)
    is_explained = remaining < (1 - MAX_EXPLAINED_FRACTION) * total
    return candidates.table["input"][is_explained].unique().tolist()


def _sum_evidence(table: pd.DataFrame, column: str) -> pd.Series:
    """Return the log of the total evidence for each value of `column`, in descending order."""
    totals = table.groupby(column)["evidence"].agg(lambda terms: np.logaddexp.reduce(terms.values))
    return totals.sort_values(ascending=False, kind="stable")
