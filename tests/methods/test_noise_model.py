import numpy as np
import pytest

from psr.methods.noise.components import Components
from psr.methods.noise.covariates import Covariates
from psr.methods.noise.model import NoiseModel
from psr.methods.subgroups.likelihood_ratio import LikelihoodRatioScorer

ROW_COUNT = 50


def build_covariance(covariates, variances, is_shared):
    """Return the covariance of one stage from the formulas of its correlations."""
    lag = np.abs(covariates.day[:, None] - covariates.day)
    angle, venue = 2 * np.pi * lag / 365.25, covariates.venue
    drifts = [np.exp(-lag / days) for days in (3, 30, 120)]
    drifts.append(5 * np.exp(-lag / 30) - 4 * np.exp(-lag / 24))
    correlations = [
        *drifts[: 2 if is_shared else 4],
        0.42 * np.cos(angle) + 0.1 * np.cos(2 * angle),
        lag % 7 == 0,
        (venue[:, None] == venue) & (venue >= 0),
    ]
    is_related = is_shared | (covariates.athlete[:, None] == covariates.athlete)
    return np.eye(len(lag)) + is_related * np.tensordot(variances, correlations, 1)


@pytest.mark.parametrize("athlete_count", [1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_filters_equal_dense_generalized_least_squares(athlete_count, seed):
    rng = np.random.default_rng(seed)
    day = np.sort(rng.integers(0, 400, (athlete_count, ROW_COUNT // athlete_count))).ravel()
    athlete = np.arange(ROW_COUNT) * athlete_count // ROW_COUNT
    covariates = Covariates(day, 0 * day, rng.integers(-1, 3, ROW_COUNT), athlete)
    design, scale = covariates.build_design_basis(), 1.0 + athlete
    stages = [Components.from_covariates(covariates, s) for s in (False, True)[:athlete_count]]
    variances = rng.exponential(size=sum(len(stage.weights) for stage in stages))
    y, x = rng.normal(size=ROW_COUNT), rng.random(ROW_COUNT) < 0.4
    factor = scale[:, None] * np.linalg.cholesky(build_covariance(covariates, variances[:7], False))
    shared = build_covariance(covariates, np.resize(variances[7:], 5), True)
    covariance = factor @ shared @ factor.T
    inverse = np.linalg.inv(covariance)
    information = design.T @ inverse @ design
    precision = inverse - inverse @ design @ np.linalg.solve(information, design.T @ inverse)

    model = NoiseModel(design, scale, stages, variances[None])

    np.testing.assert_allclose(model.apply_adjoint(model.whiten_series(y)), precision @ y, 0, 1e-9)
    log_determinant = np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(information)[1]
    assert model.log_normalizer[0] == pytest.approx(np.log(scale).sum() - log_determinant / 2)
    scorer = LikelihoodRatioScorer(model)
    r2 = scorer.compute_explained_variance(*scorer.compute_model_weights(y[None]), x[None, None])
    expected = (x @ precision @ y) ** 2 / (x @ precision @ x) / (y @ precision @ y)
    assert r2.item() == pytest.approx(expected, rel=1e-3, abs=1e-6)
    # Within one permutation block, a surrogate has the same innovations in another order.
    (surrogate,) = model.generate_surrogates(y, 1, rng, 0)
    assert surrogate @ inverse @ surrogate == pytest.approx(y @ precision @ y)
