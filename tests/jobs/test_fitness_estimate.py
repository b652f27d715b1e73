import json
from dataclasses import replace

import httpx
import lxml.html
import numpy as np
import pandas as pd
import pytest

from psr.dashboard.config import DashboardConfig
from psr.errors import InsufficientDataError, InvalidParameterError, NotFoundError
from psr.simulation.heart_rate_runner import simulate_runs
from tests.support.dashboard import run_dashboard
from tests.support.device_files import encode_tcx, simulate_track
from tests.support.heart_rate_runs import store_runs

RUNS = simulate_runs(0, 300, bias_sd=0)


@pytest.fixture
def runner(repository):
    store_runs(repository, "anna", RUNS)
    return repository


def add_run(repository, day, distance_m, minutes, title=None, kind="running"):
    repository.sql(
        """INSERT INTO psr.exercise
               (athlete_id, day, sport, type, distance_m, duration_min, comment)
           SELECT id, %s, 'running', %s, %s, %s, %s FROM psr.athlete""",
        [day, kind, distance_m, minutes, title],
    )


def test_estimate_tracks_true_fitness_within_its_uncertainty(runner):
    days = runner.estimate().days[20:]

    errors = days["value"] - RUNS["fitness"][20:]

    assert errors.std() < 0.6 * (days["observed"] - RUNS["fitness"][20:]).std()
    assert 0.5 < (errors / days["sd"]).std() < 1.5


def test_estimate_ignores_later_sessions(runner):
    store_runs(runner, "ben", RUNS[:100])

    pd.testing.assert_frame_equal(runner.estimate("ben").days, runner.estimate("anna").days[:100])


def test_abrupt_change_of_sensor_is_flagged_and_followed(repository):
    scale = np.where(RUNS.index >= 100, 1.15, 1)
    store_runs(repository, "anna", RUNS.assign(distance_m=RUNS["distance_m"] * scale))

    days = repository.estimate().days

    assert list(days.index[days["is_step"]]) == [103]
    assert days["value"][106] == pytest.approx(1.15 * RUNS["fitness"][106], rel=0.04)


def test_pace_follows_the_distance_unit(runner):
    estimate = replace(runner.estimate(), distance_unit="mi")
    minutes, seconds = divmod(round(1609.344 / estimate.latest["value"]), 60)

    assert f"{minutes}:{seconds:02}/mi" in str(estimate)


def test_offset_of_a_new_device_is_removed(repository, tmp_path):
    for index, day in enumerate(pd.date_range("2024-03-01 07:00", periods=30)):
        heart_rate, device = (140, b"Old") if index < 15 else (146, b"New")
        samples = simulate_track(day, 600, 3 + 0.02 * (-1) ** index, heart_rate=heart_rate)
        creator = b"</Lap><Creator><Name>%b</Name></Creator>" % device
        (tmp_path / f"{index}.tcx").write_bytes(encode_tcx(samples).replace(b"</Lap>", creator))
    repository.load(*tmp_path.glob("*.tcx"), athlete="anna")

    identified = repository.estimate().days["value"]
    repository.sql("UPDATE psr.recording SET sensor = NULL")
    unidentified = repository.estimate().days["value"]

    assert identified[29] == pytest.approx(identified[14], rel=0.015)
    assert unidentified[29] < 0.985 * unidentified[14]
    assert identified[14] - identified[29] < 0.6 * (unidentified[14] - unidentified[29])


def test_missing_heart_rate_is_named(repository):
    store_runs(repository, "anna", RUNS)
    repository.sql("UPDATE psr.exercise SET avg_heart_rate_bpm = NULL")

    with pytest.raises(NotFoundError, match=f"No heart rate in {len(RUNS)} of"):
        repository.estimate()


@pytest.mark.slow
def test_estimate_is_the_default_target_without_heart_rate_features(runner):
    runner.add("result", day="2023-06-01", event="5km", time="22:00")

    analysis = runner.analyse(shuffles=199)

    assert analysis.target.name == "running speed at 140 bpm"
    names = [feature.name for feature in analysis.table.features]
    assert "sum_duration_7" in names
    assert [name for name in names if "load" in name or "_int" in name or "heart" in name] == []
    assert {effect.input.name for effect in analysis.lag_effects} == {"duration", "distance"}
    assert runner.fitness().input.name == "duration"
    assert runner.analyse(event="5km").target.kind == "race"


@pytest.mark.slow
def test_rated_load_is_tested_against_the_estimate(repository):
    store_runs(repository, "anna", RUNS[:30], intensity_source="typed")

    analysis = repository.analyse(effort="fitness", shuffles=199)

    assert "sum_load_7" in [feature.name for feature in analysis.table.features]


@pytest.mark.slow
def test_finding_reports_its_r2_without_a_dominant_trend(repository):
    runs = simulate_runs(0, 150, volume_effect=0.04, bias_sd=0)
    trend = np.exp(np.linspace(-0.3, 0.3, len(runs)))
    store_runs(repository, "anna", runs.assign(distance_m=runs["distance_m"] * trend))

    analysis = repository.analyse(effort="fitness", feature="sum_duration_14", shuffles=199)

    subgroup = analysis.details[0].subgroup
    expected = np.corrcoef(subgroup.members, subgroup.estimate.adjusted_y)[0, 1] ** 2
    assert f"R² {expected:.2f} after trend and drift" in " ".join(str(analysis).split())


def test_races_are_proposed_and_stored_only_when_accepted(runner, run_cli):
    add_run(runner, "2023-03-05", 21_250, 110, "City Half Marathon")
    add_run(runner, "2023-04-02", 21_250, 110, "Marathon pace long run")
    add_run(runner, "2023-05-07", 10_080, 42.5)
    add_run(runner, "2023-06-04", 7_340, 40, kind="race")

    proposals = runner.propose_races()
    assert proposals[["event", "time_s", "evidence"]].to_numpy().tolist() == [
        ["half marathon", 6600, "title"],
        ["10km", 2550, "effort"],
        ["7.3km", 2400, "flag"],
    ]
    assert runner.sql("SELECT * FROM psr.result").empty

    run_cli("races", "--accept", proposals["session"][1])

    assert runner.sql("SELECT event, time_s FROM psr.result").to_numpy().tolist() == [
        ["10km", 2550]
    ]
    assert len(json.loads(run_cli("races", "--json").stdout)["proposals"]) == 2
    with pytest.raises(NotFoundError):
        runner.accept_races([proposals["session"][1]])


def test_prediction_from_training_follows_the_view_and_ignores_one_gps_error(runner):
    add_run(runner, RUNS["day"].iloc[-2].date(), 19_000, 60)
    recent = RUNS[RUNS["day"] > RUNS["day"].iloc[-1] - pd.Timedelta(days=120)]
    best_s = (60 * recent["duration_min"] * (10_000 / recent["distance_m"]) ** 1.06).min()
    view = runner.sql("SELECT time_10km_s FROM features.race_equivalent ORDER BY day DESC LIMIT 1")

    time_s = runner.predict(event="10k").time_s

    assert time_s == pytest.approx(0.96 * view["time_10km_s"].item())
    assert time_s == pytest.approx(0.96 * best_s / 1.05**1.06)


def test_prediction_uses_a_proposed_race_only_if_it_is_a_maximal_effort(runner):
    from_training = runner.predict(event="10km").time_s
    add_run(runner, "2023-04-02", 10_000, 70, "Pacing a friend's race")
    assert len(runner.propose_races().query("time_s == 4200")) == 1
    assert runner.predict(event="10km").time_s == pytest.approx(from_training)

    add_run(runner, "2023-05-07", 10_000, 40, "City race")
    prediction = runner.predict(event="10km")
    assert prediction.rows["time_s"].iloc[:-1].tolist() == [2400]
    assert prediction.time_s < from_training and "1 proposed race" in str(prediction)

    runner.add("result", day="2023-08-06", event="5km", time="18:00")
    assert runner.predict(event="10km").proposal_count == 0


def test_prediction_for_runner_without_races_defaults_to_10km(runner):
    prediction = runner.predict()

    assert (prediction.event, prediction.time_s) == ("10km", runner.predict(event="10km").time_s)


def test_change_of_pace_is_described_as_faster(runner):
    estimate = runner.estimate()
    days = estimate.days.assign(
        value=np.where(np.arange(len(estimate.days)) < 100, 3, 3.3), sd=0.01
    )

    text = " ".join(str(replace(estimate, days=days)).split())

    assert "10.0% faster than on" in text


def test_peak_ignores_an_uncertain_spike(runner):
    estimate = runner.estimate()
    value, sd = np.full(len(estimate.days), 3.0), np.full(len(estimate.days), 0.03)
    value[6:9], sd[:10], value[100:130] = 3.4, 0.1, 3.2

    peak = replace(estimate, days=estimate.days.assign(value=value, sd=sd)).peak

    assert peak["value"] == 3.2


def test_prediction_uses_only_earlier_races_of_the_discipline(runner, run_cli):
    results = [("03-05", "5km", "22:00"), ("04-02", "5000m swim", "1:30:00")]
    results += [("05-07", "parkrun", "21:40"), ("09-03", "5km", "19:00")]
    for day, event, time in results:
        runner.add("result", day=f"2023-{day}", event=event, time=time)

    document = json.loads(
        run_cli("predict", "--event", "5k", "--day", "2023-09-03", "--json").stdout
    )

    assert [race["actual"] for race in document["backtest"]] == [1320, 1300]
    assert document["interval"][0] < document["time_s"] < document["interval"][1]
    assert document["time_s"] == pytest.approx(runner.predict(event="5km").backtest["forecast"][2])


@pytest.mark.parametrize(
    ("event", "error_class"), [("100m", InsufficientDataError), ("relay", InvalidParameterError)]
)
def test_prediction_without_comparable_data_is_rejected(runner, event, error_class):
    with pytest.raises(error_class) as raised:
        runner.predict(event=event)

    assert raised.value.parameter == "event"


@pytest.mark.slow
def test_review_of_only_sessions_has_an_estimate_predictions_and_missing_sensors(runner):
    review = runner.review()

    document = review.to_dict()
    assert document["sports"][0]["distance_km"] == pytest.approx(RUNS["distance_m"].sum() / 1000)
    assert [estimate["sport"] for estimate in document["fitness_estimates"]] == ["running"]
    assert [p["event"] for p in document["predictions"]] == [
        "5km",
        "10km",
        "half marathon",
        "marathon",
    ]
    assert document["missing"][0].startswith("No watch file")
    assert review.analysis.target.kind == "effort"
    assert "Predicted times" in str(review)


@pytest.mark.slow
def test_results_page_accepts_a_race_and_reports_render(runner, database_url, tmp_path):
    add_run(runner, "2023-03-05", 21_250, 110, "<b>City</b> Half Marathon")
    with (
        run_dashboard(DashboardConfig(database_url)) as url,
        httpx.Client(
            base_url=url.partition("?")[0], follow_redirects=True, trust_env=False
        ) as client,
    ):
        client.get(url)
        page = lxml.html.fromstring(client.get("/athletes/1/results").text)
        assert "Running at 140 bpm" in page.text_content()
        assert "<b>City</b>" in page.text_content()
        (action,) = page.xpath("//tr[contains(., 'City')]//form/@action")

        assert client.post(action).status_code == 200

    assert runner.sql("SELECT time_s FROM psr.result")["time_s"].tolist() == [6600]
    for result in runner.estimate(), runner.predict():
        result.save_report(tmp_path / "report.html")
        assert "<svg" in (tmp_path / "report.html").read_text("utf-8")
