"""Find subgroups, test them with adjustment for the search, and remove redundant ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import special

from psr.methods.noise.covariates import Covariates
from psr.methods.noise.model import NoiseModel
from psr.methods.noise.outliers import winsorize_outliers
from psr.methods.selection_bias import CorrectedEffect, correct_for_selection
from psr.methods.subgroups.beam_search import MAX_CANDIDATES, BeamSearch, CandidateGroup, Tier
from psr.methods.subgroups.bootstrap import bootstrap_threshold_ranges
from psr.methods.subgroups.joint_test import JointTest
from psr.methods.subgroups.min_p import ALPHA, NullDistribution
from psr.methods.subgroups.missing_values import find_confounded_candidates
from psr.methods.subgroups.rare_events import RareEvents, find_rare_events
from psr.methods.subgroups.split_points import (
    CELLS_PER_CHUNK,
    MAX_ROWS_FOR_ALL_THRESHOLDS,
    MIN_SUBGROUP_SIZE,
    Condition,
    drop_redundant_conditions,
    get_min_subgroup_size,
)
from psr.methods.subgroups.step_estimate import StepEstimate, estimate_step
from psr.methods.subgroups.surrogates import Outcomes
from psr.methods.subgroups.univariate import compute_explained_variance, fit_lines, fit_steps
from psr.parallel import ProgressCallback, parallel_map

TIER_WEIGHTS = {
    Tier.SIMPLE: 25,
    Tier.SPECIFIC: 75,
    Tier.EXTENDED: 20,
    Tier.RANGE: 15,
    Tier.PAIR: 15,
    Tier.TRIPLE: 5,
}
# In log likelihood ratio: of two equally good findings, the simpler is reported.
SINGLE_CONDITION_PENALTIES = {Tier.SIMPLE: 0.0, Tier.EXTENDED: 0.5, Tier.SPECIFIC: 1.0}
BEAM_WIDTH, LONG_SERIES_BEAM_WIDTH = 100, 16
PERMUTATIONS_PER_BATCH = 64  # A multiple of the SIMD lane count.
MAX_REPORTED, MIN_REPORTED = 8, 3
TYPICAL_SUBGROUP_FRACTION, TARGET_POWER = 0.3, 0.8


@dataclass(frozen=True)
class SearchSettings:
    depth: int = 1
    quality: str = "explained-variance"  # Or "z-score".
    shuffles: int = 999
    as_published: bool = False
    seed: int = 0


@dataclass(frozen=True)
class Subgroup:
    """The rows that meet all the conditions."""

    conditions: list[Condition]
    threshold_ranges: list[tuple[float, float]]
    members: np.ndarray
    tier: str
    gradual: bool  # The feature's line fits better than this step.
    estimate: StepEstimate
    corrected: CorrectedEffect  # `estimate`, corrected for its selection.
    raw_means: tuple[float, float]  # Of the unadjusted outcomes, inside and outside.
    missing_count: int  # The rows where a feature of the conditions has no value.
    r2: float  # Explained variance of the unadjusted results.
    score: float  # The test statistic.
    p_adjusted: float
    redundant_features: list[int]  # Features whose subgroups nearly coincide with this one.

    @property
    def effect(self) -> float:
        """The mean inside minus outside, adjusted for trend, drift and selection."""
        return self.corrected.value

    @property
    def significant(self) -> bool:
        return self.p_adjusted <= ALPHA


@dataclass(frozen=True)
class DiscoveryResult:
    subgroups: list[Subgroup]
    null_distribution: NullDistribution
    fits: pd.DataFrame  # The line, the step and the adjusted p of each feature.
    detectable_effect: float | None  # The shift in 30% of the rows that has 80% power.
    rare_events: RareEvents | None
    joint_results: dict[str, Any]  # The summary of each `JointTest`, by tier.


def discover_subgroups(
    features: np.ndarray,
    families: np.ndarray,
    y: np.ndarray,
    covariates: Covariates,
    settings: SearchSettings,
    progress: ProgressCallback | None = None,
    reported_columns: np.ndarray | None = None,
    joint_tests: Sequence[JointTest] = (),
) -> DiscoveryResult | None:
    """Search and test. None if no feature splits the rows.

    `families` has the `FeatureFamily` of each column of `features`.

    With `reported_columns`, the result describes only those features, in that order, while its
    p-values still cover the search of all `features`.
    """
    rng = np.random.default_rng(settings.seed)
    tested = run_permutation_test(
        features, families, y, covariates, settings, rng, progress, joint_tests
    )
    if not tested:
        return None
    search, outcomes, null_distribution = tested
    if reported_columns is not None:
        search = search.select_features(reported_columns)
    return (
        summarize_search(search, outcomes, null_distribution, settings, rng, joint_tests)
        if len(search.steps.size)
        else None
    )


def run_permutation_test(
    features: np.ndarray,
    families: np.ndarray,
    y: np.ndarray,
    covariates: Covariates,
    settings: SearchSettings,
    rng: Generator,
    progress: ProgressCallback | None = None,
    joint_tests: Sequence[JointTest] = (),
) -> tuple[BeamSearch, Outcomes, NullDistribution] | None:
    """Return the search of `features`, the outcomes and null distribution; None without a split."""
    outcomes, search = prepare_search(features, families, y, covariates, settings)
    if not len(search.steps.size):
        return None
    return (
        search,
        outcomes,
        sample_null_distribution(search, outcomes, settings, rng, progress, joint_tests),
    )


def summarize_search(
    search: BeamSearch,
    outcomes: Outcomes,
    null_distribution: NullDistribution,
    settings: SearchSettings,
    rng: Generator,
    joint_tests: Sequence[JointTest] = (),
) -> DiscoveryResult:
    y = outcomes.y
    fits = fit_lines(search.features, y).join(fit_steps(search.features, y, search.steps))
    candidates = find_reportable_candidates(search, outcomes, null_distribution)
    fits = fits.join(_compute_feature_p_values(candidates, null_distribution))
    subgroups = select_subgroups(candidates, search, outcomes, null_distribution, settings, rng)
    return DiscoveryResult(
        subgroups,
        null_distribution,
        fits,
        _estimate_detectable_effect(search, outcomes, null_distribution),
        outcomes.rare_events,
        {
            test.tier: test.summarize_outcomes(
                search.noise_model, outcomes.winsorized, null_distribution
            )
            for test in joint_tests
        },
    )


def find_reportable_candidates(
    search: BeamSearch, outcomes: Outcomes, null_distribution: NullDistribution
) -> list[CandidateGroup]:
    """Return the candidates of `search`. One that is confounded with missing values scores 0."""
    groups = []
    for group in search.find_candidates(outcomes.winsorized):
        tier = _get_tier_name(group, null_distribution)
        # A feature subset must not outscore the search behind `null_distribution`.
        score = np.minimum(group.score, null_distribution.maxima[tier][0])
        if not search.as_published:
            is_tested = null_distribution.compute_adjusted_p(tier, score) <= ALPHA
            score[find_confounded_candidates(group, is_tested, search, outcomes.winsorized)] = 0
        groups.append(replace(group, score=score))
    return groups


def select_subgroups(
    groups: list[CandidateGroup],
    search: BeamSearch,
    outcomes: Outcomes,
    null_distribution: NullDistribution,
    settings: SearchSettings,
    rng: Generator,
) -> list[Subgroup]:
    """Return the non-redundant subgroups of `groups`, the significant ones first."""
    y, winsorized, features = outcomes.y, outcomes.winsorized, search.features
    residual = winsorized - search.design @ (search.design.T @ winsorized)
    subgroups = []
    for row, redundant in _remove_redundant(
        _rank_candidates(groups, null_distribution, search, settings), groups, search, winsorized
    ):
        group = groups[row.group]
        conditions, members = group.describe_subgroup(row.number, features)
        conditions = drop_redundant_conditions(conditions, features)
        estimate = estimate_step(search, outcomes, members)
        # A finding that is not significant was selected only by exceeding the other candidates.
        threshold = null_distribution.get_critical_value(row.tier)
        if row.p > ALPHA:
            threshold = float(np.median(null_distribution.maxima[row.tier]))
        margin = search.to_t_value(row.score) - search.to_t_value(threshold)
        is_missing = np.isnan(features[:, [c.feature for c in conditions]]).any(axis=1)
        subgroups.append(
            Subgroup(
                conditions,
                bootstrap_threshold_ranges(conditions, features, residual, search.min_size, rng),
                members,
                row.tier,
                bool(group.gradual[row.number]),
                estimate,
                correct_for_selection(estimate.effect, estimate.standard_error, margin, row.p),
                (float(y[members].mean()), float(y[~members].mean())),
                int(is_missing.sum()),
                compute_explained_variance(members, y),
                float(row.score),
                float(row.p),
                redundant,
            )
        )
    return subgroups


def find_best_step(
    search: BeamSearch, outcomes: Outcomes
) -> tuple[list[Condition], np.ndarray, bool] | None:
    """Return the conditions, members and `gradual` flag of the one feature of `search`.

    A search of many features tests this same step for it. None if it cannot split the rows.
    """
    if not len(search.steps.size):
        return None
    (group,) = search.find_candidates(outcomes.winsorized)
    index = int(group.score.argmax())
    conditions, members = group.describe_subgroup(index, search.features)
    return (
        drop_redundant_conditions(conditions, search.features),
        members,
        bool(group.gradual[index]),
    )


def prepare_search(
    features: np.ndarray,
    families: np.ndarray,
    y: np.ndarray,
    covariates: Covariates,
    settings: SearchSettings,
) -> tuple[Outcomes, BeamSearch]:
    """Return the outcomes to test, and the search of `features` that `settings` defines."""
    row_count = len(y)
    min_size = get_min_subgroup_size(row_count)
    residual_scale = covariates.estimate_residual_scale(y)
    rare_events = find_rare_events(y, covariates)
    if settings.as_published:
        winsorized, design = y, np.full((row_count, 1), row_count**-0.5)
        noise_model = NoiseModel(design, np.ones(row_count))
    else:
        design = covariates.build_design_basis()
        if rare_events:
            # A subgroup can be as small as the event count, too few for a scale per athlete.
            min_size = min(min_size, max(MIN_SUBGROUP_SIZE, rare_events.count))
            winsorized, residual_scale = y, np.ones(row_count)
        else:
            winsorized = winsorize_outliers(y, design, residual_scale, min_size)
        noise_model = NoiseModel.fit_outcomes(winsorized, covariates, residual_scale)
    return Outcomes(
        y, winsorized, covariates.athlete, settings.as_published, rare_events
    ), BeamSearch(
        features,
        families,
        noise_model,
        design,
        residual_scale,
        depth=settings.depth,
        beam_width=BEAM_WIDTH
        if row_count <= MAX_ROWS_FOR_ALL_THRESHOLDS
        else LONG_SERIES_BEAM_WIDTH,
        min_size=min_size,
        z_score=settings.quality == "z-score",
        as_published=settings.as_published,
    )


def sample_null_distribution(
    search: BeamSearch,
    outcomes: Outcomes,
    settings: SearchSettings,
    rng: Generator,
    progress: ProgressCallback | None = None,
    joint_tests: Sequence[JointTest] = (),
) -> NullDistribution:
    """Run `search` and `joint_tests` on `outcomes` and on `settings.shuffles` surrogates."""
    series = np.vstack(
        [outcomes.winsorized, outcomes.generate_surrogates(search, settings.shuffles, rng)]
    )
    surrogates = series[1:]
    batches = np.split(
        surrogates, range(PERMUTATIONS_PER_BATCH, len(surrogates), PERMUTATIONS_PER_BATCH)
    )
    runs = [search.find_max_scores(outcomes.winsorized[None])]
    runs += parallel_map(search.find_max_scores, batches, progress)
    maxima = {str(tier): np.concatenate([run[tier] for run in runs]) for tier in runs[0]}
    weights: dict[str, float] = {str(tier): weight for tier, weight in TIER_WEIGHTS.items()}
    if settings.as_published:
        maxima, weights = {"all": np.max(list(maxima.values()), axis=0)}, {"all": 1}
    for test in joint_tests:
        maxima[test.tier] = test.compute_scores(search.noise_model, series)
        weights[test.tier] = test.weight
    return NullDistribution(maxima, weights)


def _compute_feature_p_values(
    groups: list[CandidateGroup], null_distribution: NullDistribution
) -> pd.Series:
    """Return the search-adjusted p-value of each feature's line or step.

    The search retains only the strongest `MAX_CANDIDATES` of each tier.
    """
    tables = [
        pd.Series(
            null_distribution.compute_adjusted_p(
                _get_tier_name(group, null_distribution), group.score
            ),
            group.cuts.feature[group.cuts.chain[group.sides[:, 0] // 2]],
        )
        for group in groups
        if group.tier in SINGLE_CONDITION_PENALTIES
    ]
    return pd.concat(tables).groupby(level=0).min().rename("p_adjusted")


def _get_tier_name(group: CandidateGroup, null_distribution: NullDistribution) -> str:
    return str(group.tier) if group.tier in null_distribution.maxima else "all"


def _rank_candidates(
    groups: list[CandidateGroup],
    null_distribution: NullDistribution,
    search: BeamSearch,
    settings: SearchSettings,
) -> pd.DataFrame:
    """Return the candidates of `groups` by p-value, then by penalized log likelihood ratio."""
    tables = []
    for i, group in enumerate(groups):
        tier = _get_tier_name(group, null_distribution)
        # An additional condition always improves the fit, so it must exceed the null gain.
        if settings.as_published:
            complexity_penalty = 1e-3 * i
        elif group.tier in SINGLE_CONDITION_PENALTIES:
            complexity_penalty, single_critical_value = (
                SINGLE_CONDITION_PENALTIES[group.tier],
                search.to_log_likelihood_ratio(null_distribution.get_critical_value(tier)),
            )
        else:
            complexity_penalty = 1 + 1.5 * max(
                0,
                search.to_log_likelihood_ratio(null_distribution.get_critical_value(tier))
                - single_critical_value,
            )
        table = {"group": i, "number": np.arange(len(group.score)), "tier": tier}
        p = null_distribution.compute_adjusted_p(tier, group.score)
        merit = (search.to_log_likelihood_ratio(group.score) - complexity_penalty).round(3)
        tables.append(pd.DataFrame(table | {"score": group.score, "p": p, "merit": merit}))
    ranked = pd.concat(tables).assign(short=lambda t: t["p"].clip(lower=ALPHA))
    count = min(MAX_CANDIDATES, 2 * CELLS_PER_CHUNK // len(search.features))
    return ranked.sort_values(["short", "merit"], ascending=[True, False]).head(count)


def _remove_redundant(
    ranked: pd.DataFrame, groups: list[CandidateGroup], search: BeamSearch, y: np.ndarray
) -> Iterator[tuple[pd.Series, list[int]]]:
    """Yield the best rows of `ranked`, each with the features of its redundant candidates.

    A candidate is redundant if it loses two thirds of its explained variance given earlier rows.
    """
    members = [group.get_member_masks() for group in groups]
    indices = list(zip(ranked["group"], ranked["number"], strict=True))
    whiten_series = search.noise_model.whiten_series
    x, residual = whiten_series(np.array([members[g][i] for g, i in indices])), whiten_series(y)
    feature = np.array([groups[g].get_first_feature(i) for g, i in indices])

    squared_norms = (x**2).sum(axis=1)

    def compute_explained() -> np.ndarray:
        return (x @ residual) ** 2 / np.maximum(squared_norms, 1e-6)

    marginal_explained, unit_vectors = (
        compute_explained(),
        x / np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-6),
    )
    is_pending = np.ones(len(x), bool)
    for reported_count in range(MAX_REPORTED):
        best_index = int(is_pending.argmax())
        row = ranked.iloc[best_index]
        if not is_pending.any() or (row.p > ALPHA and reported_count >= MIN_REPORTED):
            return
        controls = x[[best_index]]
        if groups[row.group].gradual[row.number]:
            line = search.features[:, feature[best_index]]
            controls = np.vstack([controls, whiten_series(np.nan_to_num(line - np.nanmean(line)))])
        basis = np.linalg.qr(controls.T)[0]
        x -= x @ basis @ basis.T
        similarity = np.abs(unit_vectors @ unit_vectors[best_index])
        redundant = is_pending & (
            (compute_explained() <= marginal_explained / 3) | (similarity > 0.7)
        )
        is_pending &= ~redundant
        is_pending[best_index] = False
        similar_features = pd.unique(feature[redundant & (similarity > 0.7)])
        yield row, [int(f) for f in similar_features if f != feature[best_index]]


def _estimate_detectable_effect(
    search: BeamSearch, outcomes: Outcomes, null_distribution: NullDistribution
) -> float | None:
    """Return the shift with `TARGET_POWER`, from the critical value and a typical standard error.

    Return None if rare events are too few for any change in their rate to be detected.
    """
    if search.z_score:
        return None
    y = outcomes.winsorized
    single_tiers = [
        tier for tier in null_distribution.maxima if tier in (*SINGLE_CONDITION_PENALTIES, "all")
    ]
    critical_value, dof = (
        null_distribution.get_critical_value(single_tiers[-1]),
        search.noise_model.dof,
    )
    distance = np.abs(search.steps.size / len(y) - TYPICAL_SUBGROUP_FRACTION)
    precision = np.median(search.step_weights[distance <= distance.min() + 0.02])
    sd = np.linalg.norm(search.noise_model.whiten_series(y)) / np.sqrt(dof)
    t = np.sqrt(dof * critical_value / (1 - critical_value)) + special.ndtri(TARGET_POWER)
    shift = float(t * sd * np.sqrt(precision))
    if not (events := outcomes.rare_events):
        return shift
    # More events add variance: solve d² = shift² (1 + subgroup fraction × magnitude × d / sd²).
    half_slope = shift**2 * TYPICAL_SUBGROUP_FRACTION * events.magnitude / sd**2 / 2
    shift = float(half_slope + np.hypot(half_slope, shift))
    return shift if shift < events.magnitude else None
