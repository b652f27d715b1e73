"""Gradual effects, from the stored log to the report."""

import json

import numpy as np
import pandas as pd
import pytest

import psr
from psr.jobs.analysis.lag_inputs import read_lag_histories, read_lag_inputs
from psr.simulation.lag_response import LAG_DAYS, apply_lag_weights, sum_daily_inputs
from psr.store.queries.name_lookup import find_athlete
from tests.support.careers import store_career, store_races
from tests.support.rows import add_session

# Seconds per hard minute on one day, 15 to 28 days before the race.
TRUE_WEIGHTS = -0.004 * ((LAG_DAYS >= 15) & (LAG_DAYS <= 28))


def read_daily_inputs(repository, athlete):
    query = """SELECT day, duration_min, intensity FROM psr.exercise
               JOIN psr.athlete ON athlete.id = athlete_id WHERE name = %s"""
    return sum_daily_inputs(repository.sql(query, [athlete]))


@pytest.fixture(scope="module")
def squad(create_database):
    """Three athletes whose 1500m follows `TRUE_WEIGHTS`. Anna's 500m is noise."""
    with psr.connect(create_database()) as repository:
        for seed, (athlete, race_count) in enumerate([("anna", 60), ("ben", 15), ("cleo", 15)]):
            rng, days, _ = store_career(repository, seed, race_count, athlete=athlete)
            hard = read_daily_inputs(repository, athlete)["hard"]
            seconds = 120 + apply_lag_weights(hard, TRUE_WEIGHTS, days)
            store_races(repository, days, seconds + rng.normal(0, 0.3, len(days)), athlete)
            if athlete == "anna":
                store_races(repository, days, rng.normal(40, 0.3, len(days)), event="500m")
        yield repository


@pytest.fixture(scope="module")
def analysis(squad):
    return squad.analyse("anna", event="1500m", shuffles=199)


@pytest.mark.slow
def test_injected_effect_is_reported_with_its_size(squad, analysis):
    document = json.loads(json.dumps(analysis.to_dict(), allow_nan=False))
    effect, *others = document["lag_effects"]

    assert document["significant"]
    assert (effect["input"], effect["significant"]) == ("duration_int78910", True)
    assert not any(other["significant"] for other in others)
    assert effect["lag_days"] == [15, 28]
    assert effect["effect"] == pytest.approx(TRUE_WEIGHTS.sum() * effect["dose"] / 7, rel=0.25)
    assert sum(point["effect"] for point in effect["curve"][14:28]) / 7 == pytest.approx(
        effect["effect"]
    )
    assert "more hard minutes a week, 2 to 4 weeks before, go with" in effect["description"]
    assert " s faster (" in effect["description"]

    hard = read_daily_inputs(squad, "anna")["hard"]
    weekly = apply_lag_weights(hard, (TRUE_WEIGHTS != 0) / 2, analysis.target.days).round(3)
    lowest = effect["groups"][0]
    expected = analysis.target.rows["value"][weekly <= lowest["max_amount"]]
    assert (lowest["size"], lowest["mean"]) == (len(expected), pytest.approx(expected.mean()))


@pytest.mark.slow
def test_report_leads_with_the_lag_curve(analysis, open_page, tmp_path):
    analysis.save_report(path := tmp_path / "report.html")

    card = open_page(path).locator("article").first

    assert card.locator("h3").inner_text() == analysis.lag_effects[0].description
    assert "Days before" in card.locator("svg").first.text_content()


@pytest.mark.slow
def test_squad_pools_the_effect(squad):
    effect = squad.analyse(squad=True, event="1500m", shuffles=199).to_dict()["lag_effects"][0]

    assert (effect["input"], effect["significant"]) == ("duration_int78910", True)
    assert sum(group["size"] for group in effect["groups"]) == 90
    assert effect["athlete"] is None
    assert effect["by_athlete"]["anna"] == pytest.approx(effect["effect"], rel=0.3)


@pytest.mark.slow
def test_null_result_states_bounds_instead_of_patterns(squad):
    analysis = squad.analyse("anna", event="500m", shuffles=199)

    assert analysis.to_dict()["significant"] is False
    assert "What has been ruled out" in str(analysis)
    assert "more hard minutes" in str(analysis)
    assert analysis.details[0].rule not in str(analysis)


@pytest.mark.slow
def test_named_feature_has_no_lag_test(squad):
    analysis = squad.analyse("anna", event="500m", feature="sum_load_7", shuffles=199)

    assert analysis.lag_effects == []
    assert "lag" not in analysis.to_dict()["chance_bars"]


def test_histories_distinguish_rest_from_missing_values(repository):
    days = pd.date_range("2024-01-01", periods=120)
    for day in days[0:40:2]:
        add_session(repository, day, 50, None)
    for day in days[60::2]:
        add_session(repository, day, 30, 8, distance_m=6000, type="run")
    requests = [(find_athlete(repository.connection, "anna"), days[[30, 90]])]

    inputs, _ = read_lag_inputs(repository.connection, requests)
    histories = read_lag_histories(repository.connection, requests, inputs)

    by_name = {lag_input.name: rows for lag_input, rows in zip(inputs, histories, strict=True)}
    assert by_name["duration"][0, :4].tolist() == [0, 50, 0, 50]
    assert by_name["duration_int1234"][1, :4].tolist() == [0, 0, 0, 0]
    for name, amount in ("load", 240), ("duration_int78910", 30), ("distance", 6000):
        assert np.isnan(by_name[name][0]).all()
        assert by_name[name][1, :4].tolist() == [0, amount, 0, amount]
        # Earlier days are in the gap or unmeasured, and take the mean of the 30 known days.
        assert by_name[name][1, 30:] == pytest.approx(amount / 2)
