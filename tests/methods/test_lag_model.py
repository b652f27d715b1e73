"""The distributed-lag model on arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from psr.methods.lag_effects.basis import LAG_DAYS, MAX_LAG_DAYS, build_lag_history
from psr.methods.lag_effects.bayes_factor import PRIOR_T_VARIANCE, compute_log_bayes_factors
from psr.methods.lag_effects.candidates import Shape, build_candidates
from psr.methods.lag_effects.kernels import KERNEL_PRIOR
from psr.methods.lag_effects.lag_test import LAG_TIER, LagTest
from psr.methods.lag_effects.whitening import Whitener
from psr.methods.noise.covariates import Covariates
from psr.methods.noise.model import NoiseModel
from psr.methods.subgroups.min_p import NullDistribution

ROW_COUNT = 200
ATHLETE = np.zeros(ROW_COUNT, int)
BUMP = np.exp(-(((LAG_DAYS - 20) / 5) ** 2) / 2)
BUMP /= BUMP.sum()


def sample_histories(rng, input_count=2):
    return rng.gamma(2, 30, (input_count, ROW_COUNT, MAX_LAG_DAYS))


def summarize_effects(rng, histories, y):
    test = LagTest(histories, np.tile(KERNEL_PRIOR, (len(histories), 1)), ATHLETE)
    noise_model = NoiseModel(np.full((ROW_COUNT, 1), ROW_COUNT**-0.5), np.ones(ROW_COUNT))
    scores = test.compute_scores(noise_model, np.array([y, *map(rng.permutation, [y] * 99)]))
    null_distribution = NullDistribution({LAG_TIER: scores}, {LAG_TIER: 1})
    return test.summarize_outcomes(noise_model, y, null_distribution)


@given(st.integers(-100, 400), st.integers(0, 9))
def test_history_ignores_the_day_itself_and_later_days(day, seed):
    rng = np.random.default_rng(seed)
    daily = np.where(rng.random(200) < 0.2, np.nan, rng.random(200))
    changed = np.where(np.arange(10, 210) >= day, 1e6, daily)

    history = build_lag_history(daily, 10, np.array([day]))

    np.testing.assert_array_equal(history, build_lag_history(changed, 10, np.array([day])))
    if 60 <= day <= 210 and np.isfinite(daily[day - 11]):
        assert history[0, 0] == daily[day - 11]


def test_bayes_factor_matches_gaussian_marginal_likelihoods():
    rng = np.random.default_rng(0)
    covariates = Covariates.from_days(np.sort(rng.choice(900, 30, replace=False)))
    candidates = build_candidates(
        sample_histories(rng, 1)[:, :30], KERNEL_PRIOR[None], ATHLETE[:30]
    )
    candidates = candidates.select_rows(candidates.table.index % 9 == 0)
    y = rng.normal(size=30) + candidates.columns[2]
    whitener = Whitener(NoiseModel.fit_outcomes(y, covariates, np.ones(30)))

    def compute_log_likelihood(residual, covariance):
        quadratic_form = residual @ np.linalg.solve(covariance, residual)
        return -np.linalg.slogdet(covariance)[1] / 2 - whitener.dof / 2 * np.log(quadratic_form)

    null_terms, terms = [], []
    for index, log_normalizer in zip(whitener.model_indices, whitener.log_normalizer, strict=True):
        residual = whitener.whiten_series(y, index)
        identity = np.eye(len(residual))
        null_terms.append(log_normalizer + compute_log_likelihood(residual, identity))
        columns = whitener.whiten_series(candidates.columns, index)
        for x, prior in zip(columns, candidates.table["prior"], strict=True):
            covariance = identity + PRIOR_T_VARIANCE * np.outer(x, x) / (x @ x)
            log_likelihood = compute_log_likelihood(residual, covariance)
            terms.append(log_normalizer + np.log(prior) + log_likelihood)

    expected = special.logsumexp(terms) - special.logsumexp(null_terms)
    assert compute_log_bayes_factors(whitener, candidates, y[None]) == pytest.approx(expected, 1e-3)


def test_inverted_u_is_found_with_its_turning_point():
    rng = np.random.default_rng(1)
    histories = sample_histories(rng)
    y = -(((histories[1] @ BUMP - 60) / 10) ** 2) + rng.normal(size=ROW_COUNT)

    effect, other = summarize_effects(rng, histories, y)

    assert (effect.input_index, effect.significant, other.significant) == (1, True, False)
    assert effect.estimate.shape == Shape.QUADRATIC
    assert effect.estimate.turning_point == pytest.approx(60, abs=3)
    assert effect.estimate.windows[0].interval[1] < 0


def test_correlated_input_does_not_repeat_an_effect_but_a_second_cause_is_found():
    rng = np.random.default_rng(2)
    histories = sample_histories(rng, 3)
    histories[1] = histories[0] + 0.3 * histories[1]
    y = histories[0] @ BUMP / 5 + histories[2, :, :7].mean(axis=1) / 20 + rng.normal(size=ROW_COUNT)

    effects = summarize_effects(rng, histories, y)

    assert [effect.input_index for effect in effects if effect.significant] == [0, 2]
    assert [effect.input_index for effect in effects if effect.is_folded] == [1]


def test_fatigue_phase_is_reported_beside_fitness():
    rng = np.random.default_rng(3)
    histories = sample_histories(rng, 1)
    weights = (np.exp(-LAG_DAYS / 40) - 2.5 * np.exp(-LAG_DAYS / 8)) / 100
    y = histories[0] @ weights + rng.normal(size=ROW_COUNT)

    (effect,) = summarize_effects(rng, histories, y)

    assert sorted(np.sign(window.slope) for window in effect.estimate.windows) == [-1, 1]
    for window in effect.estimate.windows:
        expected = weights[window.first_lag - 1 : window.last_lag].sum()
        assert window.slope == pytest.approx(expected, rel=0.25)


def test_missing_measurements_are_not_an_effect():
    rng = np.random.default_rng(4)
    histories, is_missing = sample_histories(rng, 1), rng.random(ROW_COUNT) < 0.5
    histories[0, is_missing] = np.nan

    (effect,) = summarize_effects(rng, histories, 3 * is_missing + rng.normal(size=ROW_COUNT))

    assert not effect.significant


def test_constant_input_has_no_candidates():
    histories = np.full((1, ROW_COUNT, MAX_LAG_DAYS), 60, np.float32)

    assert build_candidates(histories, KERNEL_PRIOR[None], ATHLETE).table.empty


def test_first_rank_of_a_light_tier_is_significant_with_few_permutations():
    rng = np.random.default_rng(5)
    maxima = {"light": np.r_[2, rng.random(199)], "heavy": rng.random(200)}

    null_distribution = NullDistribution(maxima, {"light": 5, "heavy": 200})

    assert null_distribution.compute_adjusted_p("light", np.array(2)) == 2 / 200
