"""Session metrics and an analyst's own features in each analysis, on simulated data."""

import json

import numpy as np
import pandas as pd
import pytest

import psr
from benchmarks.careers import store_career
from psr.errors import InvalidParameterError, NotFoundError
from psr.feature_family import FeatureFamily
from psr.jobs.feature_selection import FeatureSelection, read_available_features
from psr.methods.noise.covariates import Covariates
from psr.methods.subgroups.discovery import SearchSettings, prepare_search
from tests.support.careers import store_frame, store_races

pytestmark = pytest.mark.slow
DAYS = pd.date_range("2022-01-03", periods=500)
RACE_DAYS = DAYS[100::8]


def simulate_runner(seed):
    """Return daily distances that are unrelated to durations, and race times that follow them."""
    rng = np.random.default_rng(seed)
    log = pd.DataFrame({"day": DAYS, "type": "run", "intensity": 4})
    log["duration_min"] = rng.integers(40, 90, len(DAYS))
    log["distance_m"] = rng.integers(4, 20, len(DAYS)) * 1000
    weekly = log.set_index("day")["distance_m"].rolling(7).sum().shift()[RACE_DAYS].to_numpy()
    return log, weekly, 240 + 6 * (weekly > 88_000) + rng.normal(0, 0.5, len(RACE_DAYS))


@pytest.fixture(scope="module")
def database_url(create_database):
    url = create_database()
    with psr.connect(url) as repository:
        for seed, athlete in enumerate(["anna", "bea"]):
            log, _, seconds = simulate_runner(seed)
            store_frame(repository, "exercise", log, athlete)
            store_races(repository, RACE_DAYS, seconds, athlete)
        repository.sql("""
            CREATE SCHEMA lab;
            CREATE VIEW lab.weekly AS
            SELECT athlete, day, sum / 1000 AS "Kilometres", 'road' AS surface
            FROM features.metric_window WHERE metric = 'distance' AND window_days = 7""")
    return url


@pytest.fixture
def custom_frame():
    _, weekly, _ = simulate_runner(0)
    noise = np.random.default_rng(5).normal(size=len(weekly))
    return pd.DataFrame({"athlete": "Anna", "day": RACE_DAYS, "noise": noise, "volume": weekly})


def test_search_finds_an_effect_of_distance_and_states_its_unit(repository):
    analysis = repository.analyse("anna", shuffles=199)

    finding = analysis.significant[0]
    assert finding.rule == "sum_distance_7 > 88000"
    assert finding.description.endswith("total distance in the last 7 days was over 88 km.")
    assert finding.effect == pytest.approx(6, abs=0.5)


def test_as_published_searches_only_the_features_of_the_paper(repository):
    assert repository.analyse("anna", shuffles=199, as_published=True).searched_count == 7000


def test_squad_matrix_has_each_athletes_named_features(run_cli):
    output = run_cli(
        "features", "--squad", "--feature", "sum_distance_7", "--feature", "count_3", "--json"
    )

    document = json.loads(output.stdout)
    frame = pd.DataFrame(document["rows"], columns=document["columns"])
    assert list(frame)[-3:] == ["left_out", "sum_distance_7", "count_3"]
    for seed, athlete in enumerate(["anna", "bea"]):
        actual = frame.loc[frame["athlete"] == athlete, "sum_distance_7"]
        np.testing.assert_array_equal(actual, simulate_runner(seed)[1])


def test_misspelled_metric_feature_suggests_the_stored_one(repository):
    with pytest.raises(InvalidParameterError) as raised:
        repository.features("anna", feature="sum_distanse_28")

    assert "sum_distance_28" in str(raised.value.hint)


def test_view_is_searched_for_one_athlete_and_for_the_squad(repository):
    for options in {"athlete": "anna"}, {"squad": True}:
        analysis = repository.analyse(feature_view="lab.weekly", shuffles=199, **options)

        assert analysis.significant[0].rule == "kilometres > 88"
        assert analysis.searched_count == 1
        assert not analysis.to_dict()["named_in_advance"]


def test_data_frame_is_searched_and_days_without_a_row_are_excluded(repository, custom_frame):
    analysis = repository.analyse("anna", features=custom_frame[3:], shuffles=199)
    noise_only = repository.analyse("anna", features=custom_frame[["day", "noise"]], shuffles=199)

    assert analysis.significant[0].rule == "volume > 88000"
    assert analysis.target.left_out["day"].tolist() == list(RACE_DAYS[:3])
    assert noise_only.discovery and not noise_only.significant


@pytest.mark.parametrize(
    "modify",
    [
        lambda frame: pd.concat([frame, frame[:1]]),
        lambda frame: frame.drop(columns="day"),
        lambda frame: frame.assign(day="01/02/2022"),
        lambda frame: frame.assign(volume=frame["volume"].astype(object).shift(fill_value="n/a")),
        lambda frame: frame.assign(noise=np.inf),
        lambda frame: frame[["athlete", "day"]],
        lambda frame: list(frame),
    ],
)
def test_invalid_data_frame_is_rejected(repository, custom_frame, modify):
    with pytest.raises(InvalidParameterError) as raised:
        repository.analyse("anna", features=modify(custom_frame))

    assert raised.value.parameter == "features"


@pytest.mark.parametrize("name", ["lab.absent", "lab.weekly; SELECT 1", "a.b.c.d", '"'])
def test_unknown_view_is_rejected(repository, name):
    with pytest.raises(NotFoundError) as raised:
        repository.analyse("anna", feature_view=name)

    assert raised.value.parameter == "feature_view"


def test_fitness_weighs_a_metric_like_the_same_custom_column(repository):
    log = simulate_runner(0)[0]
    kernel = {"tau_fit": 50, "tau_del": 5, "tau_fat": 3}
    frame = log[["day", "duration_min", "distance_m"]]

    by_metric = repository.fitness("anna", input="distance", fix=kernel)
    by_column = repository.fitness("anna", features=frame, fix=kernel)

    assert (by_metric.input.name, by_column.input.name) == ("distance", "distance_m")
    np.testing.assert_array_equal(by_metric.daily[DAYS], log["distance_m"])
    assert by_column.fit.line.r2 == pytest.approx(by_metric.fit.line.r2)
    assert by_column.to_dict()["comparison"] == []
    with pytest.raises(InvalidParameterError) as raised:
        repository.fitness("anna", input="distance", accept=True)
    assert raised.value.parameter == "accept"


def test_forecast_uses_a_metric_or_a_view(repository):
    day = RACE_DAYS[-1].date()
    for options in {"feature": "sum_distance_7"}, {"feature_view": "lab.weekly"}:
        assert repository.forecast("anna", day=day, **options).horizons[0].beats_baseline


def test_no_cut_separates_measured_from_unmeasured_rows():
    rng = np.random.default_rng(0)
    values = np.append(np.full(30, np.nan), rng.normal(size=30))[:, None]
    covariates, families = Covariates.from_days(np.arange(60)), np.array([FeatureFamily.EXTENDED])

    _, search = prepare_search(values, families, rng.normal(size=60), covariates, SearchSettings())

    assert (search.steps.size.min(), search.steps.size.max()) == (6, 24)


def test_long_series_has_fewer_windows_and_the_same_values(repository):
    athlete, days = store_career(repository, 0, years=1, races=5)
    arguments = repository.connection, [(athlete, days)]
    full = read_available_features(*arguments, FeatureSelection()).to_frame()
    selection = FeatureSelection(max_rows_for_all_windows=2)

    thinned = read_available_features(*arguments, selection).to_frame()
    named = read_available_features(
        *arguments, FeatureSelection(["sum_load_17"], max_rows_for_all_windows=2)
    ).to_frame()

    assert "sum_load_14" in thinned
    assert "sum_load_17" not in thinned
    medium = read_available_features(*arguments, FeatureSelection(max_rows_for_all_windows=4))
    assert {"sum_load_16", "sum_load_17"} & set(medium.to_frame()) == {"sum_load_17"}
    assert thinned.equals(full[thinned.columns])
    assert named["sum_load_17"].equals(full["sum_load_17"])
