from pathlib import Path

import numpy as np
import pytest

import psr
from psr.errors import ConflictError, InvalidParameterError
from psr.loaders.devices.formats import read_device_file
from psr.loaders.devices.sports import normalize_sport
from tests.support.device_files import encode_tcx, simulate_track

CASES_DIRECTORY = Path(__file__).parents[2] / "data" / "cases"


def build_tcx(day, speed, sport):
    samples = simulate_track(f"2024-05-{day:02} 07:00", 400, speed=speed, heart_rate=np.nan)
    return f"{day}.tcx", encode_tcx(samples, sport)


def read_anomalies(repository):
    query = "SELECT kind, fix_value FROM psr.recording_anomaly WHERE kind = 'sport_conflict'"
    return repository.connection.execute(query).fetchall()


def test_list_overrides_the_sport_of_its_file(repository, select_sessions):
    repository.load(CASES_DIRECTORY / "sport-conflict", athlete="anna")

    assert select_sessions("sport, type") == [("cycling", "cycling")]
    assert read_anomalies(repository) == [("sport_conflict", "running")]


@pytest.mark.slow
def test_speed_overrides_an_impossible_label(load_file, select_sessions):
    load_file(*build_tcx(1, 6.0, "Running"))
    load_file(*build_tcx(2, 8.0, "Running"))
    load_file(*build_tcx(3, 14.0, "Running"))

    assert select_sessions("sport") == [("running",), ("cycling",), ("cycling",)]


@pytest.mark.slow
def test_e_bike_does_not_change_cycling_threshold(repository, select_sessions):
    repository.load(CASES_DIRECTORY / "e-bike", athlete="anna")
    rows = select_sessions("sport, intensity")
    repository.undo()
    repository.load((CASES_DIRECTORY / "e-bike").glob("bike*.fit"), athlete="anna")

    assert [sport for sport, _ in rows] == ["cycling", "e-biking", "cycling"]
    assert select_sessions("sport, intensity") == [rows[0], rows[2]]


@pytest.mark.parametrize(
    ("name", "expected"), [("canoe", "canoeing"), ("mobility", "mobility"), ("team", "ultimate")]
)
def test_newer_fit_sports_are_named(name, expected):
    content = (CASES_DIRECTORY / "new-fit-sports" / f"{name}.fit").read_bytes()

    [recording] = read_device_file(content).recordings.values()

    assert recording.row["sport"] == expected


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("swimToBikeTransition_v2", "transition"),
        ("bike_to_run_transition", "transition"),
        ("e_enduro_mtb", "e-biking"),
        ("EMountainBikeRide", "e-biking"),
        ("resort_skiing", "alpine skiing"),
        ("BackcountrySki", "ski touring"),
        ("NordicSki", "cross country skiing"),
        ("Football (Soccer)", "soccer"),
        ("american_football", "american football"),
        ("IceSkate", "skating"),
    ],
)
def test_label_is_normalized_idempotently(label, expected):
    assert normalize_sport(label) == normalize_sport(expected) == expected


def test_concept2_file_is_rowing():
    _, content = build_tcx(1, 4.0, "Other")
    content = content if isinstance(content, bytes) else content.encode()
    creator = b"<Creator><Name>Concept2</Name></Creator></Activity>"

    [recording] = read_device_file(content.replace(b"</Activity>", creator)).recordings.values()

    assert recording.row["sport"] == "rowing"


@pytest.mark.slow
def test_sport_option_applies_to_new_and_stored_files(load_file, select_sessions):
    load_file(*build_tcx(1, 4.0, "Other"), sport="Indoor Rowing")
    load_file(*build_tcx(2, 4.0, "Other"))

    result = load_file(*build_tcx(2, 4.0, "Other"), sport="rowing")

    assert result.count("loaded") == 1
    assert select_sessions("sport") == [("rowing",)] * 2
    assert load_file(*build_tcx(2, 4.0, "Other"), sport="rowing").count("already_there") == 1


def test_undo_reverts_the_sport_option(repository, load_file, select_sessions):
    load_file(*build_tcx(1, 4.0, "Running"))
    first = load_file(*build_tcx(1, 4.0, "Running"), sport="rowing")
    load_file(*build_tcx(1, 4.0, "Running"), sport="cycling")

    with pytest.raises(ConflictError):
        repository.undo(first.load_id)
    repository.undo()
    assert select_sessions("sport") == [("rowing",)]
    repository.undo()
    assert select_sessions("sport") == [("running",)]


def test_ski_lifts_are_not_training(load_file, select_sessions):
    rises_m = np.tile(np.repeat([0.8, -1.6], [600, 300]), 2)  # Two lifts and two descents.
    samples = simulate_track(seconds=1800, altitude=1000 + np.append(0, np.cumsum(rises_m)))
    content = encode_tcx(samples, "Other", timer=1800)

    load_file("day.tcx", content, sport="alpine skiing")
    [(duration_min, elapsed_min, gain_m)] = select_sessions(
        "duration_min, elapsed_min, elevation_gain_m"
    )
    load_file("day.tcx", content, sport="cycling")

    assert (duration_min, elapsed_min, gain_m) == (pytest.approx(10, abs=0.7), 30, None)
    assert select_sessions("duration_min, elevation_gain_m") == [(30, pytest.approx(960, rel=0.03))]


def test_sport_option_is_rejected_for_a_log(load_file):
    with pytest.raises(InvalidParameterError) as error:
        load_file("log.csv", "date,minutes,rpe\n2024-05-01,30,4\n", sport="rowing")

    assert error.value.parameter == "sport"


@pytest.mark.slow
@pytest.mark.parametrize("route", ["form", "repository", "other client"])
def test_corrected_sport_recomputes_later_sessions(
    repository, database_url, load_file, select_sessions, route
):
    load_file(*build_tcx(2, 3.0, "Running"))
    [expected] = select_sessions("intensity, threshold_speed_m_s")
    load_file(*build_tcx(1, 4.5, "Running"))
    assert select_sessions("intensity, threshold_speed_m_s")[1] != expected

    statement = "UPDATE psr.exercise SET sport = 'cycling' WHERE day = '2024-05-01'"
    if route == "form":
        repository.correct("session", select_sessions("id")[0][0], type="ride")
    elif route == "repository":
        repository.sql(statement)
    else:
        repository.connection.execute(statement)
        psr.connect(database_url).close()

    assert select_sessions("sport") == [("cycling",), ("running",)]
    assert select_sessions("intensity, threshold_speed_m_s")[1] == expected
    summary_sports = repository.sql("SELECT summary_sport FROM psr.recording ORDER BY start_clock")
    assert summary_sports["summary_sport"].tolist() == ["cycling", "running"]
