"""Curves, fits, laps and intervals, from simulated files to each interface."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import psr
from psr.errors import InvalidParameterError, NotFoundError
from psr.jobs.activities.critical_power import apply_critical_values
from psr.loaders.devices.curves import BEST_TIME_DISTANCES_M, CURVE_DURATIONS_S
from psr.reporting.curves.workout import describe_workout
from tests.support import device_files as files

pytestmark = pytest.mark.slow
CRITICAL_POWER_W, W_PRIME_J = 250, 18_000
# The day and the duration of each ride's effort, and its fraction of the model's power.
RIDES = [
    ("2023-11-05", 300, 0.9),
    ("2024-03-01", 600, 0.85),
    ("2024-03-05", 180, 1),
    ("2024-03-09", 720, 1),
    ("2024-03-13", 1200, 1),
    ("2024-03-17", 240, 0.9),
]
TRACK_LAPS_S = np.array([600, *[158, 90] * 6, 500])
TRACK_SPEEDS_M_S = np.array([3, *[800 / 158, 2] * 6, 3])


def simulate_power(effort_s, fraction):
    effort_w = round(fraction * (CRITICAL_POWER_W + W_PRIME_J / effort_s))
    return np.repeat([150.0, effort_w, 150], [601, effort_s, 1800 - effort_s])


def encode_track_session():
    speed = np.append(3, np.repeat(TRACK_SPEEDS_M_S, TRACK_LAPS_S))
    samples = files.simulate_track("2024-03-20 07:00", TRACK_LAPS_S.sum(), speed)
    starts = samples["time"][0] - files.FIT_EPOCH + TRACK_LAPS_S.cumsum() - TRACK_LAPS_S
    laps = {
        2: ("u4", starts),
        8: ("u4", 1000 * TRACK_LAPS_S),
        9: ("u4", 100 * TRACK_LAPS_S * TRACK_SPEEDS_M_S),
    }
    parts = files.encode_fit_records(samples), files.encode_fit_messages(19, laps)
    return files.encode_fit_file(*parts, files.encode_fit_session(samples))


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("curves")
    for day, effort_s, fraction in RIDES:
        power = simulate_power(effort_s, fraction)
        samples = files.simulate_track(f"{day} 07:00", 2400, 8.0, power=power)
        samples["heart_rate"] = np.where(power > 150, 182, 130) + np.arange(len(power)) % 5
        (directory / f"{day}.fit").write_bytes(files.encode_fit(samples, sport="cycling"))
    (directory / "track.fit").write_bytes(encode_track_session())
    (directory / "readings.csv").write_text("date,weight_kg\n2024-03-01,70\n2024-03-02,70\n")
    return directory


@pytest.fixture(scope="module")
def database_url(create_database, directory):
    with psr.connect(url := create_database()) as repository:
        repository.load(directory, athlete="anna")
    return url


def find_session_id(repository, day):
    return int(repository.list_sessions(day)["id"].item())


def test_curve_matches_brute_force_and_sql(repository):
    curve = repository.curve(since="2024-01-01").curve

    powers = [pd.Series(simulate_power(*ride[1:])[1:]) for ride in RIDES[1:]]
    durations_s = CURVE_DURATIONS_S[CURVE_DURATIONS_S <= 2400]
    expected = [max(power.rolling(d).mean().max() for power in powers) for d in durations_s]
    from_view = repository.sql("""
        SELECT max(value) AS value FROM features.mean_maximal
        WHERE measure = 'power_w' AND day >= '2024-01-01'
        GROUP BY duration_s ORDER BY duration_s""")
    assert curve["value"].tolist() == pytest.approx(expected)
    assert from_view["value"].tolist() == pytest.approx(expected)
    point = curve.set_index("duration_s").loc[720]
    assert point["exercise_id"] == find_session_id(repository, "2024-03-09")
    assert point["watts_per_kg"] == pytest.approx(275 / 70)
    assert point["previous"] == pytest.approx((300 * 279 + 420 * 150) / 720)


def test_sql_has_the_same_durations_and_distances(repository):
    row = repository.sql("SELECT psr.curve_durations() AS s, psr.best_time_distances() AS m").iloc[
        0
    ]

    assert list(row["s"]) == CURVE_DURATIONS_S.tolist()
    assert list(row["m"]) == BEST_TIME_DISTANCES_M.tolist()


def test_command_reports_critical_power(run_cli):
    output = json.loads(run_cli("curve", "--athlete", "anna", "--sport", "Ride", "--json").stdout)

    assert output["unit"] == "W"
    assert output["critical_power_w"] == pytest.approx(CRITICAL_POWER_W, rel=0.01)
    assert output["w_prime_j"] == pytest.approx(W_PRIME_J, rel=0.03)
    low, high = output["intervals"]["critical_power_w"]
    assert low < CRITICAL_POWER_W < high
    assert {point["season"] for point in output["seasons"]} == {2023, 2024}
    assert [fit["is_determined"] for fit in output["history"]][-2:] == [True, True]


def test_undetermined_fit_has_no_values(repository):
    result = repository.curve(until="2023-12-31")

    assert result.to_dict()["critical_power_w"] is None
    assert "do not determine" in str(result)


def test_determined_critical_power_is_the_threshold(repository):
    rows = repository.sql("""
        SELECT threshold_power_w, critical_value
        FROM features.critical_power JOIN psr.exercise ON exercise.id = exercise_id
        WHERE is_determined AND measure = 'power_w'""")

    assert len(rows) >= 2
    assert rows["threshold_power_w"].tolist() == pytest.approx(rows["critical_value"], abs=0.01)


def test_fit_without_heart_rate_is_reported_as_lower_bound(create_database, tmp_path):
    for day, effort_s, fraction in RIDES:
        power = simulate_power(effort_s, fraction)
        samples = files.simulate_track(f"{day} 07:00", 2400, 8.0, power=power, heart_rate=np.nan)
        (tmp_path / f"{day}.fit").write_bytes(files.encode_fit(samples, sport="cycling"))
    with psr.connect(create_database()) as repository:
        repository.load(tmp_path, athlete="anna")
        result = repository.curve()

    output = result.to_dict()
    assert (output["status"], output["critical_power_w"]) == ("lower_bound", None)
    assert 0.93 * CRITICAL_POWER_W < output["lower_bound"] < CRITICAL_POWER_W
    assert output["history"][-1]["critical_value"] is None
    assert output["history"][-1]["critical_low"] == pytest.approx(output["lower_bound"], rel=0.01)
    assert f"Critical power at least {output['lower_bound']:.0f} W." in str(result)
    result.save_report(path := tmp_path / "curve.html")
    assert "A triangle is a lower bound" in path.read_text()


def test_lower_bound_only_raises_estimated_threshold():
    sessions = pd.DataFrame({"threshold_power_w": [200.0, 300, 300], "threshold_speed_m_s": np.nan})
    sessions = sessions.assign(
        min_threshold_power_w=100.0,
        min_threshold_speed_m_s=np.nan,
        power_w_is_set=False,
        speed_m_s_is_set=False,
    )
    fits = pd.DataFrame({"recording_id": range(3), "status": ["lower_bound"] * 2 + ["determined"]})
    fits = fits.assign(measure="power_w", critical_value=250.0, critical_low=240.0)

    thresholds = apply_critical_values(sessions, fits)["threshold_power_w"]

    assert thresholds.tolist() == [240, 300, 250]


@pytest.mark.parametrize(
    ("options", "error_class", "parameter"),
    [
        ({"sport": "running", "measure": "power"}, NotFoundError, "measure"),
        ({"measure": "torque"}, NotFoundError, "measure"),
        ({"sport": "rowing"}, NotFoundError, "sport"),
        ({"since": "2024-05-01", "until": "2024-01-01"}, InvalidParameterError, "since"),
        ({"since": "2025-01-01"}, NotFoundError, None),
    ],
)
def test_invalid_selection_raises_error(repository, options, error_class, parameter):
    with pytest.raises(error_class) as raised:
        repository.curve(**options)

    assert raised.value.parameter == parameter


def test_track_session_has_laps_intervals_and_metrics(repository, run_cli):
    session_id = find_session_id(repository, "2024-03-20")

    output = json.loads(run_cli("session", "show", session_id, "--json").stdout)

    assert output["workout"] == "6 × 800 m at 2:38 (90 s recovery)"
    assert [lap["duration_s"] for lap in output["laps"]] == TRACK_LAPS_S.tolist()
    assert {lap["heart_rate_bpm"] for lap in output["laps"]} == {150}
    metrics = repository.sql(
        f"SELECT metric, value FROM features.session_metric WHERE exercise_id = {session_id}"
    ).set_index("metric")["value"]
    names = ["interval_count", "interval_duration", "interval_distance"]
    assert metrics[names].tolist() == pytest.approx([6, 15.8, 4800])
    best_times = repository.curve(sport="running").best_times.set_index("distance_m")
    assert best_times["time_s"][800] == pytest.approx(158, abs=0.1)


def test_w_prime_balance_is_equal_in_sql_and_python(repository):
    session_id = find_session_id(repository, "2024-03-13")

    balance = repository.show_session(session_id).balance

    from_view = repository.sql(f"""
        SELECT balance_j FROM features.w_prime_balance
        WHERE exercise_id = {session_id} AND elapsed_s > 0 ORDER BY elapsed_s""")
    np.testing.assert_allclose(from_view["balance_j"], balance.trace["balance"], atol=1e-6)
    expected = balance.reserve - 1200 * (265 - balance.critical_value)
    assert balance.trace["balance"].min() == pytest.approx(expected)


def test_d_prime_balance_is_equal_in_sql_and_python(create_database, tmp_path):
    speed = np.repeat([3.0, 4.5, 3], [300, 200, 301])
    samples = files.simulate_track(seconds=800, speed=speed)
    samples["altitude"] = 0.02 * samples["distance"]
    (tmp_path / "hill.fit").write_bytes(files.encode_fit(samples))
    with psr.connect(create_database()) as repository:
        repository.load(tmp_path / "hill.fit", athlete="anna")
        repository.sql("DELETE FROM psr.critical_power_fit")
        repository.sql("""INSERT INTO psr.critical_power_fit
            SELECT id, 'speed_m_s', 'determined', 4, 3.9, 4.1, 200, 190, 210 FROM psr.recording""")

        trace = repository.show_session(find_session_id(repository, "2024-05-04")).balance.trace
        from_view = repository.sql(
            "SELECT balance_m FROM features.d_prime_balance WHERE elapsed_s > 0 ORDER BY elapsed_s"
        )["balance_m"]

    np.testing.assert_allclose(from_view, trace["balance"], atol=1)
    level_speed = 4.5 * (1 + 2.9 * 0.02 + 15 * 0.02**2)
    assert from_view.min() == pytest.approx(200 - 200 * (level_speed - 4), abs=1)


def test_undo_removes_fits_that_used_the_session(create_database, directory, tmp_path):
    shutil.copytree(directory, tmp_path / "rest", ignore=shutil.ignore_patterns("*03-05*", "*-17*"))
    query = "SELECT * FROM features.critical_power WHERE measure = 'power_w' ORDER BY day"
    with psr.connect(create_database()) as repository:
        repository.load(tmp_path / "rest", athlete="anna")
        before = repository.sql(query)
        repository.load(directory / "2024-03-05.fit", athlete="anna")
        assert repository.sql(query)["is_determined"].iloc[-1]

        repository.undo(int(repository.sql("SELECT max(id) AS id FROM psr.load")["id"].item()))

        assert not before["is_determined"].any()
        pd.testing.assert_frame_equal(repository.sql(query), before)


def test_sessions_without_samples_give_averages(create_database, tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(
        "date,type,minutes,intensity,distance (km)\n2024-03-01,run,20,8,5\n2024-03-03,run,55,4,11\n"
    )
    with psr.connect(create_database()) as repository:
        repository.load(path, athlete="anna")
        result = repository.curve()

    assert result.is_from_averages
    assert result.fit is None
    times_s = result.best_times.set_index("distance_m")["time_s"]
    assert times_s.to_dict() == pytest.approx({5000: 1200, 10_000: 3000})
    assert "averages of whole sessions" in str(result)


def test_workout_lists_consecutive_sets():
    intervals = pd.DataFrame(
        {
            "start_s": [0.0, 420, 840, 1500],
            "duration_s": [239.0, 241, 240, 1200],
            "distance_m": np.nan,
            "power_w": [300, 310, 320, 250],
            "measure": "power_w",
        }
    )

    expected = "3 × 4 min at 310 W (3 min recovery) + 20 min at 250 W"
    assert describe_workout(intervals, "cycling") == expected


def test_decoupling_view_equals_the_ratio_of_the_halves(repository):
    power = simulate_power(720, 1)
    heart_rate = np.where(power > 150, 182, 130) + np.arange(len(power)) % 5
    halves = np.split(np.arange(301, 2401), 2)  # After the warm-up.
    first, second = (power[half].mean() / heart_rate[half].mean() for half in halves)

    row = repository.sql("SELECT * FROM features.decoupling WHERE day = '2024-03-09'").squeeze()

    assert row["measure"] == "power_w"
    assert row["decoupling_pct"] == pytest.approx(100 * (1 - second / first), abs=0.2)
