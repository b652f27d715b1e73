import html
import re
from uuid import uuid4

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from psr.jobs.analysis import explore
from psr.jobs.targets import TargetSpec
from psr.reporting.analysis import exploration
from psr.repository.saved_analyses import run_and_save
from psr.store.feature_catalog import Specifier
from psr.store.queries.name_lookup import find_athlete
from tests.support.careers import store_career, store_frame, store_races

pytestmark = pytest.mark.slow


@pytest.fixture
def injected_load_effect(repository):
    rng, days, week = store_career(repository)
    store_races(
        repository, days, 116 + 3 * (week > np.quantile(week, 0.7)) + rng.normal(0, 0.6, len(days))
    )


def test_any_feature_has_the_values_and_step_of_the_analysis(repository, injected_load_effect):
    athlete, analysis = find_athlete(repository.connection, "anna"), repository.analyse()
    features = analysis.table.features

    for column in np.random.default_rng(0).choice(len(features), 40):
        explored = explore.explore_feature(
            repository.connection, athlete, TargetSpec(), features[column]
        )
        np.testing.assert_allclose(explored.x, analysis.table.values[:, column])
    for finding in analysis.details:
        step = explore.explore_feature(
            repository.connection, athlete, TargetSpec(), finding.bounds[0].feature
        ).step
        assert step.description.split(" when ")[1] == finding.description.split(" when ")[1]
        assert step.estimate.effect == pytest.approx(finding.subgroup.estimate.effect)
    best = analysis.details[0]
    assert analysis.fits["p_adjusted"][best.bounds[0].feature.name] == best.subgroup.p_adjusted


def test_sentence_and_chart_show_the_adjusted_step_where_the_trend_reverses_its_sign(repository):
    rng, days = np.random.default_rng(0), pd.date_range("2023-01-01", periods=200)
    minutes = np.linspace(40, 100, 200).round() + rng.integers(-20, 20, 200)
    is_long = np.roll(minutes, 1) > 70
    readiness = np.linspace(2, 10, 200) - is_long + rng.normal(0, 0.2, 200)
    store_frame(repository, "exercise", pd.DataFrame({"day": days, "duration_min": minutes}))
    store_frame(
        repository, "readiness", pd.DataFrame({"day": days, "measure": "a", "value": readiness})
    )
    athlete = find_athlete(repository.connection, "anna")
    feature = explore.resolve_feature("sum", "duration", Specifier(), 1)

    explored = explore.explore_feature(
        repository.connection, athlete, TargetSpec(reading="a"), feature
    )

    assert readiness[is_long].mean() - readiness[~is_long].mean() > 1
    expected = r"A is higher by (0\.9\d?|1|1\.1) when .* at most 70 minutes\."
    assert re.fullmatch(expected, explored.step.description)
    points, _, levels, _ = (layer.data for layer in exploration.plot_exploration(explored).layer)
    for layer_data in points, levels:
        at_most, over = layer_data.groupby("group")["y"].mean()
        assert at_most - over == pytest.approx(explored.step.estimate.effect, abs=0.02)


def test_feature_selected_in_explore_has_the_p_value_of_the_whole_search(repository, client):
    rng, days, _ = store_career(repository, races=30, years=3)
    store_races(repository, days, rng.normal(116, 1, len(days)))
    fits = repository.analyse(specifiers=False, shuffles=199).fits
    name = fits["p_adjusted"].filter(regex=r"^(sum|max|avg)_").idxmin()
    aggregate, measure, window = name.split("_")
    before = repository.analyse(feature=name, shuffles=199).to_dict()

    selection = {"aggregate": aggregate, "measure": measure, "window": window}
    client.get("/athletes/1/explore", params=selection).raise_for_status()
    after = repository.analyse(feature=name, shuffles=199).to_dict()

    expected_p = repository.analyse(shuffles=199).fits["p_adjusted"][name]
    assert (before["named_in_advance"], after["named_in_advance"]) == (True, False)
    assert before["findings"][0]["p_adjusted"] < after["findings"][0]["p_adjusted"] == expected_p
    assert after["findings"][0]["uncorrected_effect"] == pytest.approx(
        before["findings"][0]["uncorrected_effect"]
    )


def test_result_list_distinguishes_named_features_from_searches(
    repository, injected_load_effect, client
):
    client.get("/athletes/1/explore")  # The default feature, sum_load_7, is no selection.
    client.get("/athletes/1/explore?aggregate=max&window=3")

    for name in "sum_load_7", "max_load_4":
        options = {"athlete": "anna", "feature": [name]}
        run_and_save(repository, uuid4(), "analyse", options, lambda done, total: None)

    listing = client.get("/analyses").text
    assert "Only sum_load_7, named in advance" in listing
    assert "Search of all features, for max_load_4" in listing


def test_search_link_keeps_the_target(repository, injected_load_effect, page):
    days = pd.date_range("2019-01-01", periods=30)
    readings = {"day": days, "measure": "hrv", "value": np.random.default_rng(0).normal(60, 5, 30)}
    store_frame(repository, "readiness", pd.DataFrame(readings))
    page.goto("/athletes/1/explore?results=reading:hrv")

    page.get_by_role("link", name="Search all the features").click()

    expect(page.get_by_label("Results to explain")).to_have_value("reading:hrv")


def test_selected_feature_shows_its_step_query_and_significance(
    repository, injected_load_effect, page
):
    page.goto("/athletes/1/explore")
    expect(page.locator("#explored")).to_contain_text(re.compile(r"Slower by (2\.[89]|3)"))
    expect(page.locator("#significance")).to_contain_text("This stands out from chance.")
    page.assert_accessible()

    page.get_by_label("Aggregate").select_option("max")
    page.get_by_label("Sessions", exact=False).last.select_option("int23")
    page.get_by_label("Window").press("End")
    expect(page.locator("#explored h2")).to_have_text(
        "The longest session at intensity 2 to 3 in the last 28 days"
    )
    expect(page.locator("#significance")).not_to_contain_text("stands out from chance")
    expect(page.get_by_label("Window")).to_be_focused()
    query_values = repository.sql(page.locator("#query pre").inner_text()).iloc[:, 1]
    assert query_values.tolist() == repository.features()["max_duration_int23_28"].tolist()

    # New results are not judged by the shuffles of the old ones.
    repository.sql("UPDATE psr.result SET time_s = 116 + mod(hashint8(id), 1000) / 1e3")
    page.goto("/athletes/1/explore")
    expect(page.locator("#significance .verdict")).to_be_visible()
    expect(page.locator("#significance")).not_to_contain_text("stands out from chance")
    page.set_viewport_size({"width": 390, "height": 800})


def test_metric_is_explored_with_its_sql_and_over_the_nearest_window(repository, client):
    rng, days = np.random.default_rng(0), pd.date_range("2023-01-01", periods=120)
    distances = pd.Series(rng.integers(5, 20, 120) * 1000.0)
    log = {"day": days, "distance_m": distances, "avg_heart_rate_bpm": rng.integers(130, 160, 120)}
    store_frame(repository, "exercise", pd.DataFrame(log))
    store_races(repository, days[60::10], rng.normal(240, 2, 6))

    page = client.get("/athletes/1/explore?measure=distance&window=45").text
    rate_page = client.get("/athletes/1/explore?measure=avg_heart_rate").text

    assert "The total distance in the last 42 days" in page
    query = html.unescape(re.search(r"<code>(SELECT.*?)</code>", page, re.DOTALL)[1])
    assert repository.sql(query)["sum"].tolist() == list(distances.rolling(42).sum()[59:-1:10])
    assert "The average session heart rate in the last 7 days" in rate_page
