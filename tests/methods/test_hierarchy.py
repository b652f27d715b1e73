from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from benchmarks.hierarchy import DICTIONARIES, SCENARIOS, build_series
from psr.methods.fitness.kernel import KernelSpec
from psr.methods.fitness.validation import FitnessOnlySpec
from psr.methods.hierarchy import squad_model
from psr.methods.hierarchy.design_effect import estimate_design_effect
from psr.methods.hierarchy.dictionaries import build_fitness_dictionary
from psr.methods.hierarchy.estimates import estimate_responses
from psr.methods.hierarchy.squad_model import GAINS, SquadModel
from psr.simulation.squad_response import SquadScenario, simulate_squad

LAG = DICTIONARIES["lag"]


def simulate_series(scenario, counts, seed=0):
    athletes = simulate_squad(np.random.default_rng(seed), scenario, "gamma", counts)
    return athletes, [build_series("lag", a.loads, a.days, a.y) for a in athletes]


@pytest.fixture(scope="module")
def responsive_squad():
    return simulate_series(SquadScenario(1.0), [40] * 6 + [8])


def test_likelihood_equals_that_of_explicit_residuals(responsive_squad):
    squad = responsive_squad[1]
    model, series = SquadModel(squad, LAG), squad[-1]
    weights = LAG.weights[3] * model._unit_coefficients[3]
    prior_squares = squad_model.NOISE_PRIOR_DOF * model._noise_variance

    def compute_log_likelihood(gain):
        statistics = replace(series, y=series.y - gain * series.exposures @ weights).statistics
        exponent = (statistics.dof + squad_model.NOISE_PRIOR_DOF) / 2
        terms = statistics.log_normalizer + squad_model.NOISE_PRIOR_DOF / 2 * np.log(prior_squares)
        return special.logsumexp(
            terms - exponent * np.log(statistics.gram[:, 0, 0] + prior_squares)
        )

    expected = [compute_log_likelihood(gain) - compute_log_likelihood(0) for gain in GAINS[10:60:7]]
    assert model.compute_log_likelihood(series)[3, 10:60:7] == pytest.approx(expected, abs=0.01)


def test_newcomer_interval_covers_the_truth_and_is_narrower_than_alone(responsive_squad):
    athletes, squad = responsive_squad

    estimate = estimate_responses(squad[:-1], squad[-1], LAG)

    (first, last), (newcomer,) = estimate.windows[0], estimate.athletes
    _, low, high = newcomer.combined.slopes[:, 0]
    assert low < athletes[-1].curve[first - 1 : last].sum() < high < 0
    assert high - low < np.ptp(newcomer.alone.slopes[1:, 0]) / 1.5


def test_borrowed_estimate_ignores_the_newcomers_outcomes(responsive_squad):
    *squad, newcomer = responsive_squad[1]

    first, second = (
        estimate_responses(squad, series, LAG).athletes[0]
        for series in (newcomer, replace(newcomer, y=2 - newcomer.y))
    )

    assert first.borrowed.slopes == pytest.approx(second.borrowed.slopes, rel=0.02)
    assert first.combined.slopes[0, 0] != pytest.approx(second.combined.slopes[0, 0], rel=0.02)


def test_athlete_with_enough_contrary_outcomes_keeps_the_opposite_sign(responsive_squad):
    (_,), (contrary,) = simulate_series(SquadScenario(-1.5), [200])

    estimate = estimate_responses([contrary, *responsive_squad[1]], None, LAG)

    assert estimate.squad.slopes[2, 0] < 0 < estimate.athletes[0].combined.slopes[1, 0]


def test_design_effect_reflects_shared_training_and_noise():
    independent, shared = (
        estimate_design_effect(simulate_series(SCENARIOS[name], [150] * 10)[1], LAG.weights[3])
        for name in ("null", "null, shared")
    )

    assert independent < 1.2 and shared > 2


@pytest.mark.parametrize("focus", [None, np.array([20.0, 3, 6, 4])])
def test_weighted_kernels_follow_the_prior_for_any_focus(focus):
    dictionary = build_fitness_dictionary(KernelSpec(), focus)

    log_k = np.log(dictionary.parameters[:, 3] / 2)
    assert dictionary.prior @ log_k == pytest.approx(0, abs=0.15)
    assert np.sqrt(dictionary.prior @ log_k**2) == pytest.approx(0.7, abs=0.1)


def test_model_without_fatigue_is_one_exponential():
    lags = np.arange(1, 30)

    response = FitnessOnlySpec().build_kernel(np.array([20.0])).compute_response(lags)

    assert response == pytest.approx(np.exp(-lags / 20))
