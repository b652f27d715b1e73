from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from psr.methods.noise.covariates import Covariates
from psr.methods.noise.model import NoiseModel
from psr.methods.subgroups import scoring_kernels
from psr.methods.subgroups.beam_search import Tier
from psr.methods.subgroups.discovery import SearchSettings, discover_subgroups, prepare_search
from psr.methods.subgroups.likelihood_ratio import LikelihoodRatioScorer
from psr.methods.subgroups.split_points import (
    build_range_cuts,
    build_threshold_cuts,
    find_round_threshold,
)
from psr.methods.subgroups.univariate import compute_explained_variance

SEEDS = st.integers(0, 2**32 - 1)
ROWS, MIN_SIZE = 24, 3


def generate_case(seed, columns=4):
    """Features with ties and gaps."""
    rng = np.random.default_rng(seed)
    features = rng.integers(0, 7, (ROWS, columns)) * 0.1
    features[rng.random(ROWS) < 0.3, -1] = np.nan
    return features, rng.normal(size=ROWS)


def iter_condition_masks(features):
    for column in features.T:
        for value in [-1, *np.unique(column[np.isfinite(column)])]:
            yield from (column > value, column <= value)


def z_score(members, y):
    scale = max(y[members].std(), 0.1 * y.std())
    return np.sqrt(members.sum()) * abs(y[members].mean() - y.mean()) / scale


def filter_by_size(subgroups):
    return [m for m in subgroups if MIN_SIZE <= m.sum() <= ROWS - MIN_SIZE]


def build_published_arguments(features, y, **settings):
    simple = np.ones(features.shape[1], bool)
    settings = SearchSettings(as_published=True, shuffles=19, **settings)
    return features, simple, y, Covariates.from_days(np.arange(ROWS)), settings


@given(
    SEEDS,
    st.sampled_from([("explained-variance", compute_explained_variance), ("z-score", z_score)]),
)
def test_best_single_condition_equals_brute_force(seed, measure):
    (features, y), (name, quality) = generate_case(seed), measure
    _, search = prepare_search(*build_published_arguments(features, y, quality=name))

    best = max(quality(members, y) for members in filter_by_size(iter_condition_masks(features)))
    assert search.find_max_scores(y[None])[Tier.SIMPLE].item() == pytest.approx(best, rel=1e-4)


@pytest.mark.slow
@given(
    SEEDS,
    st.sampled_from([("explained-variance", compute_explained_variance), ("z-score", z_score)]),
)
def test_each_subgroup_in_the_beam_gets_its_best_refinement(seed, measure):
    (features, y), (name, quality) = generate_case(seed), measure
    _, search = prepare_search(*build_published_arguments(features, y, depth=3, quality=name))

    for group in search.find_candidates(y)[1:]:
        parents = group.cuts.intersect_sides(group.sides[:, :-1])
        for parent, child, score in zip(
            parents, group.get_member_masks(), group.score, strict=True
        ):
            options = filter_by_size(
                parent & c for c in iter_condition_masks(features) if c.any() and not c.all()
            )
            assert score == pytest.approx(max(quality(m, y) for m in options), rel=1e-3)
            assert score == pytest.approx(quality(child, y), rel=1e-3)


@pytest.mark.slow
@given(SEEDS, st.integers(1, 3), st.booleans())
def test_reported_conditions_select_the_reported_rows(seed, depth, as_published):
    features, y = generate_case(seed)
    settings = SearchSettings(depth=depth, shuffles=19, as_published=as_published)
    result = discover_subgroups(
        features, np.arange(4) < 2, y, Covariates.from_days(7 * np.arange(ROWS)), settings
    )

    assert result.subgroups
    for subgroup in result.subgroups:
        assert len(subgroup.conditions) <= depth
        selected = np.all([c.match_rows(features) for c in subgroup.conditions], axis=0)
        assert selected.tolist() == subgroup.members.tolist()
        assert subgroup.r2 == pytest.approx(stats.pearsonr(selected, y)[0] ** 2)


@given(SEEDS)
def test_distinct_split_points_lose_no_subgroup(seed):
    features, _ = generate_case(seed, columns=12)
    cuts = build_threshold_cuts(np.hstack([features, 3 * features]))
    distinct = cuts.select_cuts(cuts.find_distinct_indices())
    sides = np.arange(2 * len(distinct.size))
    sides = sides[(sides % 2 == 0) | distinct.two_sided[distinct.chain[sides // 2]]]

    expected = {m.tobytes() for m in iter_condition_masks(features) if m.any() and not m.all()}
    assert {m.tobytes() for m in distinct.get_member_masks(sides)} == expected
    assert len(distinct.size) <= len(cuts.size) / 2


@given(SEEDS)
def test_range_has_two_bounds_that_select_it(seed):
    features, _ = generate_case(seed)
    cuts = build_range_cuts(
        features, *map(np.array, zip(*product(range(4), [0.3, 0.5]), strict=True))
    )

    for side in 2 * np.arange(len(cuts.size)):
        low, high = cuts.describe_side(side, features)
        assert (
            low.match_rows(features) & high.match_rows(features) == cuts.get_member_masks(side)
        ).all()


@given(st.floats(-1e6, 1e6), st.floats(1e-6, 1e4))
def test_round_number_separates_the_two_values(low, gap):
    assert low <= find_round_threshold(low, low + gap) < low + gap


def test_thresholds_are_as_round_as_the_gap_allows():
    assert [find_round_threshold(*gap) for gap in [(70, 75), (3.927, 3.94), (2431, 2611)]] == [
        70,
        3.93,
        2500,
    ]


def test_lines_and_steps_equal_scipy_and_brute_force():
    features, y = generate_case(0)
    fits = discover_subgroups(*build_published_arguments(features, y)).fits

    for j, fit in fits.iterrows():
        steps = filter_by_size(iter_condition_masks(features[:, [j]]))
        assert fit["r2_step"] == pytest.approx(max(compute_explained_variance(m, y) for m in steps))
        line = stats.linregress(np.nan_to_num(features[:, j], nan=np.nanmean(features[:, j])), y)
        assert fit[
            ["slope", "intercept", "r2_line", "p_line_unadjusted"]
        ].tolist() == pytest.approx([line.slope, line.intercept, line.rvalue**2, line.pvalue])


def test_pairwise_subgroup_norm_equals_whitened_vector_norm():
    rng = np.random.default_rng(0)
    covariates = Covariates.from_days(np.sort(rng.choice(2000, 90, replace=False)))
    noise_model = NoiseModel.fit_outcomes(rng.normal(size=90), covariates, np.ones(90))
    members = rng.random((200, 90)) < rng.uniform(0.1, 0.9, (200, 1))

    scorer = LikelihoodRatioScorer(noise_model)

    expected = ((members @ noise_model.whitening_matrices.transpose(0, 2, 1)) ** 2).sum(axis=2).T
    np.testing.assert_allclose(scorer.compute_squared_norms(members), expected, rtol=1e-5)
    np.testing.assert_allclose(scorer.compute_squared_norms(1.0 * members), expected, rtol=1e-5)


def test_linear_term_is_clipped_and_centred_feature():
    rng = np.random.default_rng(0)
    features = np.where(
        rng.random((40, 6)) < [0, 0, 0.2, 0.2, 0.5, 0.5], np.nan, rng.random((40, 6))
    )
    cuts = build_threshold_cuts(features)

    lines = scoring_kernels.winsorize_chains(features.T.copy(), cuts.feature, cuts.order, 2)

    for line, column in zip(lines, features.T[cuts.feature], strict=True):
        column = column.clip(*np.sort(column[np.isfinite(column)])[[2, -3]])
        column = np.nan_to_num(column - np.nanmean(column))
        np.testing.assert_allclose(line, column / np.abs(column).max(), atol=1e-6)


@pytest.mark.parametrize("z", [False, True])
def test_lane_score_is_independent_of_block_count(z):
    rng, lanes = np.random.default_rng(3), 2 * scoring_kernels.LANE_COUNT + 5
    cuts = build_threshold_cuts(rng.normal(size=(30, 6)))
    chains = cuts.order, cuts.chain_offsets, cuts.size, cuts.two_sided
    weight = rng.random(len(cuts.size), "f4")
    parents = (rng.random((30, lanes)) < 0.7).astype("f4")
    values = parents * rng.normal(size=(30, lanes)).astype("f4")

    def compute_scores(chosen):
        parent, value = (np.ascontiguousarray(x[:, chosen]) for x in (parents, values))
        single = scoring_kernels.find_best_cuts(*chains, weight, value, z, 0.0)
        return np.vstack(
            [*single, *scoring_kernels.find_best_refinements(*chains, parent, value, 3, z, 0.0)]
        )

    assert (
        compute_scores(slice(None)) == np.hstack([compute_scores([lane]) for lane in range(lanes)])
    ).all()
