import json

import numpy as np
import pandas as pd
import pytest

from psr.errors import InvalidParameterError, NotFoundError
from psr.methods.onsets.hazard_test import compute_onset_contributions, rotate_onsets
from psr.methods.onsets.null_hazard import fit_null_hazard
from psr.methods.onsets.risk_set import (
    EPISODE_GAP_DAYS,
    WINDOWS,
    Window,
    build_athlete_risk_set,
    concatenate_risk_sets,
    fill_rest_days,
)
from psr.result import render_result_html
from tests.support.careers import store_frame
from tests.support.onsets import OnsetScenario, simulate_risk_set, simulate_squad

START = pd.Timestamp("2023-01-02")


def store_squad(repository, scenario):
    for index, (loads, _, episodes) in enumerate(
        zip(*simulate_squad(scenario, np.random.default_rng(0)), strict=True)
    ):
        days = pd.date_range(START, periods=len(loads))
        sessions = pd.DataFrame({"day": days, "duration_min": loads / 5, "intensity": 5})
        store_frame(repository, "exercise", sessions[loads > 0], f"a{index}")
        for bounds in episodes:
            repository.mark("injury", *(START + pd.to_timedelta(bounds, "D")), athlete=f"a{index}")


def test_days_at_risk_exclude_episodes_and_silence():
    loads = np.random.default_rng(0).gamma(5, 50, (1, 200))
    loads[:, 150:] = np.nan

    risk_set = build_athlete_risk_set(
        0, loads, np.empty((0, 200)), np.array([[60, 64], [100, 100]])
    )

    assert risk_set.day.tolist() == [*range(14, 61), *range(72, 101), *range(108, 157)]
    assert risk_set.day[risk_set.is_onset].tolist() == [60, 100]
    expected = [loads[0, day - 7 : day].mean() for day in risk_set.day[:60]]
    actual = risk_set.exposures[:60, 0, WINDOWS.index(Window(1, 7))]
    assert np.corrcoef(actual, expected)[0, 1] == pytest.approx(1)


def test_rest_before_an_onset_does_not_depend_on_the_gap_after_it():
    actual = fill_rest_days(np.array([[5, *[np.nan] * 16], [np.nan] * 17]))

    np.testing.assert_array_equal(actual, [[5, *[0] * 14, np.nan, np.nan], [np.nan] * 17])


def test_surrogates_retain_counts_per_athlete_and_the_squads_season():
    scenario = OnsetScenario(onset_count=120, season_sd=1)
    risk_set = simulate_risk_set(scenario, np.random.default_rng(0))
    hazard = fit_null_hazard(risk_set).hazard

    counts = rotate_onsets(risk_set, hazard, 200, np.random.default_rng(0)).toarray()

    for groups, rows, tolerance in (
        (risk_set.athlete_index, counts[0], 0),
        (risk_set.day // 70, counts.mean(axis=0), 5),
    ):
        expected = np.bincount(groups, risk_set.is_onset)
        np.testing.assert_allclose(np.bincount(groups, rows), expected, atol=tolerance)


def test_onset_contribution_includes_the_days_that_an_episode_removes():
    loads = np.random.default_rng(0).gamma(5, 50, (2, 1, 120))
    episodes = np.array([[60, 62]])
    risk_set = concatenate_risk_sets(
        [build_athlete_risk_set(0, series, np.empty((0, 120)), episodes) for series in loads]
    )
    hazard, residuals = np.linspace(0.01, 0.03, len(risk_set.day)), risk_set.exposures[:, 0]
    gap_days = 2 + EPISODE_GAP_DAYS

    actual = compute_onset_contributions(risk_set, hazard, residuals)

    for row, athlete_index in enumerate(risk_set.athlete_index):
        later_rows = np.flatnonzero(risk_set.athlete_index[row + 1 :] == athlete_index) + row + 1
        removed_rows = later_rows[:gap_days]
        expected = residuals[row] + hazard[removed_rows] @ residuals[removed_rows]
        np.testing.assert_allclose(actual[row], expected, atol=1e-9)


@pytest.mark.slow
def test_effect_of_load_is_reported_with_its_size(repository, run_cli):
    store_squad(repository, OnsetScenario(athlete_count=8, onset_count=70, hazard_ratio=2.5))

    document = json.loads(run_cli("analyse", "--onset", "injury", "--squad", "--json").stdout)

    assert document["n"] == repository.sql("SELECT count(*) FROM features.episode").iloc[0, 0]
    effect = document["lag_effects"][0]
    assert document["significant"] and effect["input"] == "load"
    assert 1.5 < effect["hazard_ratio"] < 3.5
    assert "<svg" in render_result_html(repository.analyse(onset="injury", squad=True))


@pytest.mark.slow
def test_changes_from_the_onset_on_are_not_findings(repository):
    store_squad(repository, OnsetScenario(athlete_count=6, onset_count=30, has_feedback=True))
    repository.sql("""INSERT INTO psr.readiness (athlete_id, day, measure, value)
                      SELECT athlete_id, day, 'soreness', 2 + (day - date '2000-01-01') % 2
                             + 5 * EXISTS (SELECT FROM psr.mark WHERE first_day = day
                                           AND athlete_id = daily.athlete_id)::integer
                      FROM features.daily""")

    result = repository.analyse(onset="injury", squad=True)

    assert "reading:soreness" in [effect.name for effect in result.lag_effects]
    assert not result.significant and "Too few to tell" in str(result)
    assert 1.5 < result.detectable_hazard_ratio < 5


def test_onset_without_any_log_is_too_few_to_tell(repository):
    repository.add_athletes("anna")
    repository.mark("illness", "2024-03-01")

    document = repository.analyse(onset="illness").to_dict()

    assert (document["n"], document["too_few"], document["lag_effects"]) == (1, True, [])
    with pytest.raises(NotFoundError):
        repository.analyse(onset="injury")


@pytest.mark.parametrize(
    ("keywords", "parameter"),
    [({"onset": "travel"}, "onset"), ({"onset": "injury", "event": "1500m"}, "event")],
)
def test_invalid_option_is_rejected(repository, keywords, parameter):
    with pytest.raises(InvalidParameterError) as error:
        repository.analyse(**keywords)

    assert error.value.parameter == parameter
