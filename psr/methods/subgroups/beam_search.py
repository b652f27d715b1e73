"""Beam search for subgroups (Knobbe et al., section 4.2), on the outcomes and their surrogates."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from psr.feature_family import FeatureFamily
from psr.methods.noise.model import NoiseModel
from psr.methods.subgroups import scoring_kernels
from psr.methods.subgroups.likelihood_ratio import MAX_R2, LikelihoodRatioScorer
from psr.methods.subgroups.split_points import (
    Condition,
    CutSet,
    build_range_cuts,
    build_threshold_cuts,
    get_min_subgroup_size,
)

RESCORE_COUNT = 12
MAX_CANDIDATES = 2000
PARENTS_PER_SWEEP = 128
# The z-score's subgroup variance is shrunk to the overall one with the weight of this many rows.
Z_SCORE_PRIOR_COUNT = 60.0
SIMPLE_CENTRES = (0.3, 0.4, 0.5, 0.6, 0.7)


class Tier(StrEnum):
    """Families of candidates. Each has its own weight in the family-wise error rate."""

    SIMPLE = "simple"
    EXTENDED = "extended"
    SPECIFIC = "specific"
    RANGE = "range"
    PAIR = "pair"
    TRIPLE = "triple"


FAMILY_TIERS = {
    FeatureFamily.SIMPLE: Tier.SIMPLE,
    FeatureFamily.EXTENDED: Tier.EXTENDED,
    FeatureFamily.SPECIFIC: Tier.SPECIFIC,
}


@dataclass(frozen=True)
class CandidateGroup:
    """Subgroups of one tier. Each is the intersection of some sides of `cuts`."""

    tier: Tier
    cuts: CutSet
    sides: np.ndarray  # A row per subgroup.
    score: np.ndarray
    gradual: np.ndarray  # Whether the score is that of the feature's line, not of its step.
    reversible: bool = False  # Whether a subgroup's complement has the same score.

    def get_member_masks(self) -> np.ndarray:
        return self.cuts.intersect_sides(self.sides)

    def get_first_feature(self, index: int) -> int:
        return self.cuts.get_feature(self.sides[index, 0])

    def describe_subgroup(
        self, index: int, features: np.ndarray
    ) -> tuple[list[Condition], np.ndarray]:
        """Return conditions and members of subgroup `index`; a single threshold gives the smaller
        side.
        """
        sides = self.sides[index]
        if len(sides) == 1 and self.reversible and self.cuts.two_sided[self.cuts.chain[sides // 2]]:
            sides = sides ^ (self.cuts.get_member_masks(sides).mean() > 0.5)
        conditions = [c for side in sides for c in self.cuts.describe_side(side, features)]
        return conditions, self.cuts.intersect_sides(sides)


@dataclass(frozen=True)
class ScoringBatch:
    """Outcome series prepared for scoring, one per SIMD lane."""

    values: np.ndarray  # The values that the kernels sum.
    log_weight: np.ndarray
    score_vectors: np.ndarray

    def __getitem__(self, lane: int) -> ScoringBatch:
        lane_slice = slice(lane, lane + 1)
        return ScoringBatch(
            self.values[lane_slice], self.log_weight[lane_slice], self.score_vectors[lane_slice]
        )


@dataclass(frozen=True)
class BeamSearch:
    """A fixed search procedure. The permutation test applies the same one to each surrogate."""

    features: np.ndarray
    families: np.ndarray  # The `FeatureFamily` of each feature.
    noise_model: NoiseModel
    design: np.ndarray
    residual_scale: np.ndarray
    depth: int
    beam_width: int
    min_size: int
    z_score: bool
    as_published: bool

    @property
    def steps_only(self) -> bool:
        """Whether the search has no lines, and ranges only where the beam finds them."""
        return self.as_published or self.z_score

    @property
    def _prior_count(self) -> float:
        return 0.0 if self.as_published else Z_SCORE_PRIOR_COUNT

    @cached_property
    def _scorer(self) -> LikelihoodRatioScorer:
        return LikelihoodRatioScorer(self.noise_model)

    def select_features(self, columns: np.ndarray) -> BeamSearch:
        """Return the same procedure on the features at the indices `columns`."""
        return replace(self, features=self.features[:, columns], families=self.families[columns])

    @cached_property
    def cuts(self) -> CutSet:
        cuts = build_threshold_cuts(
            self.features, self.min_size < get_min_subgroup_size(len(self.features))
        )
        has_gaps = np.isnan(self.features).any(axis=0)
        if self.as_published or not has_gaps.any():
            return cuts
        # Without measured rows on both sides, a cut would only test whether the value is missing.
        feature = cuts.feature[cuts.chain]
        remaining_count = np.isfinite(self.features).sum(axis=0)[feature] - cuts.size
        return cuts.select_cuts(~has_gaps[feature] | (remaining_count >= self.min_size))

    @cached_property
    def steps(self) -> CutSet:
        return self.cuts.filter_by_size(self.min_size)

    @cached_property
    def _refinements(self) -> tuple[CutSet, np.ndarray]:
        """The distinct cuts, and their indices in `cuts`."""
        return self.cuts.select_cuts(indices := self.cuts.find_distinct_indices()), indices

    @cached_property
    def _step_indices(self) -> np.ndarray:
        return np.flatnonzero(self.cuts.has_min_size(self.min_size))

    @cached_property
    def _ranges(self) -> CutSet:
        simple_mask = self.families == FeatureFamily.SIMPLE
        is_simple, other = np.flatnonzero(simple_mask), np.flatnonzero(~simple_mask)
        columns = np.concatenate([np.repeat(is_simple, len(SIMPLE_CENTRES)), other])
        centres = np.concatenate(
            [np.tile(SIMPLE_CENTRES, len(is_simple)), np.full(len(other), 0.5)]
        )
        return build_range_cuts(self.features, columns, centres).filter_by_size(self.min_size)

    @cached_property
    def step_weights(self) -> np.ndarray:
        return self._compute_cut_weights(self.steps)

    @cached_property
    def _range_weights(self) -> np.ndarray:
        return self._compute_cut_weights(self._ranges)

    @cached_property
    def _lines(self) -> np.ndarray:
        """Per chain its feature, winsorized so that a single row cannot determine the slope."""
        lines = scoring_kernels.winsorize_chains(
            np.asfortranarray(self.features).T,
            self.steps.feature,
            self.steps.order,
            self.min_size // 2,
        )
        norm = np.linalg.norm(lines @ self._scorer.precision_root[0], axis=1, keepdims=True)
        return np.divide(lines, np.maximum(norm, 1e-3), out=lines)

    @cached_property
    def _line_squared_norms(self) -> np.ndarray:
        return self._scorer.compute_squared_norms(self._lines)

    def to_log_likelihood_ratio(self, score: np.ndarray | float) -> np.ndarray:
        """Convert `score` to a log likelihood ratio, which is comparable between searches."""
        return (
            np.square(score) / 2 if self.z_score else -self.noise_model.dof / 2 * np.log1p(-score)
        )

    def to_t_value(self, score: float) -> float:
        """Convert `score` to the effect in standard errors."""
        return score if self.z_score else float(np.sqrt(self.noise_model.dof * score / (1 - score)))

    def to_score(self, log_ratio: np.ndarray) -> np.ndarray:
        return (
            np.sqrt(2 * log_ratio)
            if self.z_score
            else -np.expm1(-2 * log_ratio / self.noise_model.dof)
        )

    def find_max_scores(self, series: np.ndarray) -> dict[Tier, np.ndarray]:
        """Return the maximum score in each tier for each row of `series`."""
        return self._run_search(series, None)

    def find_candidates(self, y: np.ndarray) -> list[CandidateGroup]:
        """Return the high-scoring candidates for the single series `y`."""
        groups: list[CandidateGroup] = []
        self._run_search(y[None], groups)
        return groups

    def _run_search(
        self, series: np.ndarray, groups: list[CandidateGroup] | None
    ) -> dict[Tier, np.ndarray]:
        batch = self._prepare_batch(series)
        maxima = {}
        score, side = self._sweep_chains(self.steps, self.step_weights, batch)
        chain_families = self.families[self.steps.feature]
        lines = None if self.steps_only else (self._lines @ batch.values.T).T ** 2
        for family, tier in FAMILY_TIERS.items():
            if (chains := chain_families == family).any():
                maxima[tier] = self._score_single_conditions(
                    tier, self.steps, batch, score, side, lines, chains, groups
                )
        if self.depth > 1 and not self.steps_only and len(self._ranges.size):
            swept = self._sweep_chains(self._ranges, self._range_weights, batch)
            all_chains = np.ones(len(self._ranges.order), bool)
            maxima[Tier.RANGE] = self._score_single_conditions(
                Tier.RANGE, self._ranges, batch, *swept, None, all_chains, groups
            )
        if self.depth > 1:
            beams = list(map(self._select_beam, score, side, strict=False))
            for tier in (Tier.PAIR, Tier.TRIPLE)[: self.depth - 1]:
                beams, maxima[tier] = self._refine_beams(tier, beams, batch, groups)
        return maxima

    def _prepare_batch(self, series: np.ndarray) -> ScoringBatch:
        log_weight, score_vectors = self._scorer.compute_model_weights(series)
        if not self.z_score:
            return ScoringBatch(score_vectors[:, 0], log_weight, score_vectors)
        residuals = score_vectors[:, 0]
        return ScoringBatch(residuals / residuals.std(1, keepdims=True), log_weight, score_vectors)

    def _compute_cut_weights(self, cuts: CutSet) -> np.ndarray:
        squared_norms = scoring_kernels.compute_cut_squared_norms(
            cuts.order, cuts.chain_offsets, cuts.size, self._scorer.precision_root[0]
        )
        return np.where(squared_norms > 1e-5, 1 / np.maximum(squared_norms, 1e-5), 0).astype("f4")

    def _sweep_chains(
        self, cuts: CutSet, weights: np.ndarray, batch: ScoringBatch
    ) -> tuple[np.ndarray, np.ndarray]:
        values = np.ascontiguousarray(batch.values.T)
        score, side = scoring_kernels.find_best_cuts(
            cuts.order,
            cuts.chain_offsets,
            cuts.size,
            cuts.two_sided,
            weights,
            values,
            self.z_score,
            self._prior_count,
        )
        return score.T, side.T

    def _compute_final_scores(
        self, batch: ScoringBatch, approximate_scores: np.ndarray, x: np.ndarray
    ) -> np.ndarray:
        """Score `x` under all noise models. `approximate_scores` come from a single model."""
        if self.z_score:
            return np.sqrt(approximate_scores)
        return self._scorer.compute_explained_variance(batch.log_weight, batch.score_vectors, x)

    def _score_single_conditions(
        self,
        tier: Tier,
        cuts: CutSet,
        batch: ScoringBatch,
        score: np.ndarray,
        side: np.ndarray,
        lines: np.ndarray | None,
        chain_mask: np.ndarray,
        groups: list[CandidateGroup] | None,
    ) -> np.ndarray:
        """Return maximum score of one condition or range in `chain_mask`; append to `groups`."""
        chains = np.flatnonzero(chain_mask)

        def rescore_chains(
            step_chains: np.ndarray, line_chains: np.ndarray
        ) -> tuple[np.ndarray, np.ndarray]:
            step = np.take_along_axis(score, step_chains, 1)
            if self.noise_model.model_count == 1 and not self.steps_only:
                # With one noise model, the scores of the sweep are already final.
                line = step if lines is None else np.take_along_axis(lines, line_chains, 1)
                return np.minimum(step, MAX_R2, dtype=float), np.minimum(line, MAX_R2, dtype=float)
            members = cuts.get_member_masks(np.take_along_axis(side, step_chains, 1))
            step = self._compute_final_scores(batch, step, members)
            if lines is None:
                return step, step
            regressors = self._lines[line_chains], self._line_squared_norms[line_chains]
            return step, self._scorer.compute_explained_variance(
                batch.log_weight, batch.score_vectors, *regressors
            )

        step_chains = chains[_find_top_indices(score[:, chains], RESCORE_COUNT)]
        line_chains = (
            step_chains
            if lines is None
            else chains[_find_top_indices(lines[:, chains], RESCORE_COUNT // 2)]
        )
        best = np.hstack(rescore_chains(step_chains, line_chains)).max(axis=1)
        if groups is not None:
            approximate_scores = score[0] if lines is None else np.maximum(score[0], lines[0])
            chains = np.union1d(
                chains[_find_top_indices(approximate_scores[chains], MAX_CANDIDATES)],
                [*step_chains[0], *line_chains[0]],
            )
            step, line = (scores[0] for scores in rescore_chains(chains[None], chains[None]))
            # Surrogates rescore only their top chains, so cap the scores at that maximum.
            final = np.minimum(np.maximum(step, line), best[0])
            sides = side[0, chains, None]
            groups.append(CandidateGroup(tier, cuts, sides, final, line > step, not self.z_score))
        return best

    def _select_beam(self, score: np.ndarray, side: np.ndarray) -> np.ndarray:
        """Return the distinct best splits by descending `score`, as sides of `cuts`."""
        top_chains = _find_top_indices(score, 8 * self.beam_width)
        side = side[top_chains[np.argsort(-score[top_chains], kind="stable")]]
        side = side[np.sort(np.unique(self.steps.partition_hash[side // 2], return_index=True)[1])]
        if not self.z_score:
            # A subgroup and its complement explain the same variance.
            describable = self.steps.two_sided[self.steps.chain[side // 2]]
            side = np.column_stack([side, np.where(describable, side + 1, -1)]).ravel()
        side = side[side >= 0][: self.beam_width]
        return (2 * self._step_indices[side // 2] + side % 2)[:, None]

    def _refine_beams(
        self,
        tier: Tier,
        beams: list[np.ndarray],
        batch: ScoringBatch,
        groups: list[CandidateGroup] | None,
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Extend each subgroup in `beams` with its best additional condition."""
        sides = np.concatenate(beams)
        lane_indices = np.repeat(np.arange(len(beams)), [len(beam) for beam in beams])
        cuts, cut_indices = self._refinements
        approximate_scores, side = np.zeros(len(sides)), np.zeros(len(sides), int)
        for start in range(0, len(sides), PARENTS_PER_SWEEP):
            chunk = slice(start, start + PARENTS_PER_SWEEP)
            parents = np.ascontiguousarray(self.cuts.intersect_sides(sides[chunk]).T, np.float32)
            values = np.ascontiguousarray(parents * batch.values[lane_indices[chunk]].T)
            approximate_scores[chunk], side[chunk] = scoring_kernels.find_best_refinements(
                cuts.order,
                cuts.chain_offsets,
                cuts.size,
                cuts.two_sided,
                parents,
                values,
                self.min_size,
                self.z_score,
                self._prior_count,
            )
        sides = np.column_stack([sides, 2 * cut_indices[side // 2] + side % 2])
        refined_beams, best = [], np.zeros(len(beams))
        for lane in range(len(beams)):
            is_in_lane = (lane_indices == lane) & (approximate_scores > 0)
            refined_beams.append(sides[is_in_lane])
            if is_in_lane.any():
                members = self.cuts.intersect_sides(sides[is_in_lane])
                score = self._compute_final_scores(
                    batch[lane], approximate_scores[None, is_in_lane], members[None]
                )[0]
                best[lane] = score.max()
                if groups is not None:
                    groups.append(
                        CandidateGroup(
                            tier, self.cuts, sides[is_in_lane], score, np.zeros_like(score, bool)
                        )
                    )
        return refined_beams, best


def _find_top_indices(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the unordered indices of the `count` highest `scores` along the last axis."""
    count = min(count, scores.shape[-1])
    return np.argpartition(-np.ascontiguousarray(scores), count - 1, axis=-1)[..., :count]
