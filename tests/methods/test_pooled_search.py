import numpy as np
import pytest

from psr.methods.noise.covariates import Covariates
from psr.methods.noise.model import NoiseModel
from psr.methods.subgroups.discovery import SearchSettings, prepare_search
from psr.methods.subgroups.pooled import compute_retained_fraction


def test_retained_fraction_equals_the_ratio_of_partial_to_plain_r2():
    rng = np.random.default_rng(0)
    load = rng.normal(size=200)
    y, members = load + rng.normal(size=200), load > 0
    model = NoiseModel(np.full((200, 1), 200**-0.5), np.ones(200))
    residuals = [v - np.polyval(np.polyfit(load, v, 1), load) for v in (y, 1.0 * members)]
    expected = (np.corrcoef(residuals)[0, 1] / np.corrcoef(y, members)[0, 1]) ** 2

    assert compute_retained_fraction(model, y, members, load[None]) == pytest.approx(expected)
    assert expected < 0.1
    assert compute_retained_fraction(model, y, members, np.empty((0, 200))) == pytest.approx(1)
    assert compute_retained_fraction(model, y, members, members[None]) < 1e-9


def test_scores_of_a_long_series_equal_the_whitened_r2():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(320, 2))
    y = 2 * (features[:, 0] > 0.5) + features[:, 1] + rng.normal(size=320)
    covariates = Covariates.from_days(np.arange(320))
    outcomes, search = prepare_search(features, np.zeros(2, int), y, covariates, SearchSettings())
    (group,) = search.find_candidates(outcomes.winsorized)
    regressors = [outcomes.winsorized, group.get_member_masks()[0], features[:, 1]]
    white_y, *white_x = search.noise_model.whiten_series(np.array(regressors))
    step_r2, line_r2 = ((x @ white_y) ** 2 / (x @ x) / (white_y @ white_y) for x in white_x)

    assert group.gradual.tolist() == [False, True]
    assert group.score[0] == pytest.approx(step_r2, rel=1e-3)
    assert group.score[1] == pytest.approx(line_r2, rel=0.1)  # The search winsorizes its lines.
