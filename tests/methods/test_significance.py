import numpy as np
import pytest
from scipy import stats

from psr.methods.noise.covariates import Covariates
from psr.methods.noise.model import NoiseModel
from psr.methods.subgroups.discovery import SearchSettings, discover_subgroups, prepare_search
from psr.methods.subgroups.min_p import NullDistribution
from psr.simulation import noise
from psr.simulation.skater import simulate_drift

DAYS = np.arange(60) * 9


def run_search(rng, y, features=None, **settings):
    """A search over features that drift, as training does."""
    if features is None:
        features = np.column_stack([simulate_drift(rng, DAYS, 60) for _ in range(30)])
    settings = SearchSettings(shuffles=199, seed=int(rng.integers(1000)), **settings)
    simple = np.arange(features.shape[1]) < 5
    return discover_subgroups(features, simple, y, Covariates.from_days(DAYS), settings)


@pytest.mark.slow
def test_drift_causes_false_positives_only_with_plain_permutation():
    rng = np.random.default_rng(0)
    careers = [noise.sample_improving(rng, DAYS) for _ in range(60)]

    def false_positives(**settings):
        return sum(run_search(rng, y, **settings).subgroups[0].significant for y in careers)

    assert false_positives(as_published=True) >= 30
    assert false_positives() <= 7  # Eight or more of 60 at 5% has a chance of 1%.


def test_outliers_neither_create_nor_hide_a_finding():
    rng = np.random.default_rng(1)
    features = rng.normal(size=(60, 30))
    y = rng.normal(size=60)
    y[np.argsort(features[:, 0])[-4:]] += 15

    assert run_search(rng, y, features, as_published=True).subgroups[0].significant
    assert not run_search(rng, y, features).subgroups[0].significant
    (subgroup_result, *_) = run_search(rng, y + 3 * (features[:, 9] > 0.5), features).subgroups
    assert subgroup_result.significant
    assert subgroup_result.conditions[0].feature == 9
    assert subgroup_result.effect == pytest.approx(3, abs=0.8)


def test_large_effect_in_few_races_is_not_treated_as_outliers():
    rng = np.random.default_rng(2)
    features = rng.normal(size=(60, 30))
    members = features[:, 7] > np.sort(features[:, 7])[-9]

    (subgroup_result, *_) = run_search(rng, rng.normal(size=60) + 20 * members, features).subgroups

    assert subgroup_result.significant
    assert (subgroup_result.members == members).all()
    assert subgroup_result.effect == pytest.approx(20, abs=1)


def test_range_and_a_pair_are_found_at_depth_two():
    rng = np.random.default_rng(3)
    features = rng.normal(size=(60, 30))
    for members, used in [
        (np.abs(features[:, 2]) < 0.5, [2, 2]),
        ((features[:, 3] > 0) & (features[:, 20] <= 0.3), [3, 20]),
    ]:
        y = rng.normal(size=60) + 4 * members
        (subgroup_result, *others) = run_search(rng, y, features, depth=2).subgroups

        assert subgroup_result.significant
        assert sorted(c.feature for c in subgroup_result.conditions) == used
        assert not any(other.significant for other in others)


def test_near_duplicates_are_grouped_and_second_effect_is_kept():
    rng = np.random.default_rng(4)
    base = rng.normal(size=(60, 2))
    features = np.repeat(base, 10, axis=1) + 0.1 * rng.normal(size=(60, 20))
    y = 0.3 * rng.normal(size=60) + (base > 0.3) @ [2, -2]

    subgroup_result = [s for s in run_search(rng, y, features).subgroups if s.significant]

    assert sorted(s.conditions[0].feature // 10 for s in subgroup_result) == [0, 1]
    assert all(len(s.redundant_features) >= 5 for s in subgroup_result)
    assert all(
        low < 0.5 and high > 0.1 for s in subgroup_result for low, high in s.threshold_ranges
    )


@pytest.mark.slow
def test_detectable_effect_has_about_80_percent_power():
    rng = np.random.default_rng(5)
    subgroup_result = 0
    for _ in range(40):
        features, y = rng.normal(size=(60, 30)), rng.normal(size=60)
        shift = run_search(rng, y, features).detectable_effect * (features[:, 9] > 0.52)
        subgroup_result += run_search(rng, y + shift, features).subgroups[0].significant

    assert 25 <= subgroup_result <= 38


def test_adjusted_p_values_control_error_rate_across_tiers():
    rng = np.random.default_rng(0)
    maxima = {"few": rng.normal(size=1000), "many": 2 + rng.normal(size=1000)}
    null_distribution = NullDistribution(maxima, {"few": 1, "many": 3})
    false_positives = {
        tier: null_distribution.compute_adjusted_p(tier, best) <= 0.05
        for tier, best in maxima.items()
    }

    assert 47 <= (false_positives["few"] | false_positives["many"]).sum() <= 50
    assert false_positives["many"].sum() == pytest.approx(3 * false_positives["few"].sum(), abs=3)
    assert (
        maxima["few"] > null_distribution.get_critical_value("few")
    ).tolist() == false_positives["few"].tolist()


def test_surrogates_preserve_drift_of_long_series():
    rng = np.random.default_rng(0)
    days = np.arange(700)
    y = noise.sample_drifting(rng, days)
    shuffled = NoiseModel.fit_outcomes(
        y, Covariates.from_days(days), np.ones(700)
    ).generate_surrogates(y, 40, rng, 2)

    def compute_difference_stds(series):
        return np.diff(series, axis=-1).std(), (series[..., 20:] - series[..., :-20]).std()

    assert compute_difference_stds(shuffled) == pytest.approx(compute_difference_stds(y), rel=0.15)
    assert stats.pearsonr(np.diff(shuffled[0]), np.diff(y))[0] < 0.2


def test_surrogates_preserve_rating_scale_and_true_effect_is_detected():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(60, 30))
    ratings = np.round(3 + 0.5 * noise.sample_drifting(rng, DAYS)).clip(2, 4)
    outcomes, search = prepare_search(
        features, np.ones(30, bool), ratings, Covariates.from_days(DAYS), SearchSettings()
    )

    shuffles = outcomes.generate_surrogates(search, 50, rng)

    # Winsorizing moves a few values off the scale.
    assert np.isin(shuffles.round(9), [2, 3, 4]).mean() > 0.9
    assert (shuffles.round(9) == 3).mean() == pytest.approx((ratings == 3).mean(), abs=0.05)
    assert run_search(rng, ratings + (features[:, 9] > 0.5), features).subgroups[0].significant
