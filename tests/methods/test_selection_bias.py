import numpy as np
import pytest

from psr.methods.noise.covariates import Covariates
from psr.methods.selection_bias import correct_for_selection
from psr.methods.subgroups.discovery import SearchSettings, discover_subgroups

THRESHOLD = 4.2


def run_search(features, y, **settings):
    covariates, families = Covariates.from_days(9 * np.arange(len(y))), np.ones(features.shape[1])
    settings = SearchSettings(shuffles=199, **settings)
    return discover_subgroups(features, families, y, covariates, settings)


@pytest.mark.parametrize("true_t", [3.5, 5, 8])
def test_significant_estimates_are_nearly_unbiased_and_covered(true_t):
    t = np.random.default_rng(0).normal(true_t, 1, 5000)
    effects = [correct_for_selection(-2 * x, 2, x - THRESHOLD, 0) for x in t[t > THRESHOLD][:400]]

    assert np.mean([e.value for e in effects]) == pytest.approx(-2 * true_t, rel=0.15)
    assert 0.85 <= np.mean([e.interval[0] <= -2 * true_t <= e.interval[1] for e in effects]) <= 0.98


def test_clear_effect_has_the_normal_interval_and_chance_includes_zero():
    assert correct_for_selection(20, 1, 15, 0).interval == pytest.approx((18.355, 21.645), abs=0.01)
    assert correct_for_selection(4, 1, 0.5, 0.3).interval[0] == 0


def test_finding_has_raw_means_and_an_effect_below_the_uncorrected_one():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(60, 30))
    y = rng.normal(size=60) + 1.8 * (features[:, 9] > 0.5)

    best = run_search(features, y).subgroups[0]

    assert best.raw_means == pytest.approx((y[best.members].mean(), y[~best.members].mean()))
    assert 0 < best.corrected.interval[0] < best.effect < best.estimate.effect


@pytest.mark.parametrize("is_real", [False, True])
def test_step_must_hold_among_the_rows_with_a_value(is_real):
    rng = np.random.default_rng(1)
    is_measured = np.arange(60) % 2 == 0
    x = np.where(is_measured, rng.random(60), np.nan)
    y = rng.normal(size=60) + 4 * (x > 0.5 if is_real else is_measured)

    best = run_search(x[:, None], y).subgroups[0]

    assert (best.significant and not best.gradual, best.missing_count) == (is_real, 30)
