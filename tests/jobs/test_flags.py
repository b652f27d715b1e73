import json
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from psr.errors import InvalidParameterError, NotFoundError
from psr.jobs.flags.readings import score_readings
from psr.methods.baseline_scores import HISTORY_DAYS
from tests.support.careers import store_frame
from tests.support.users import add_user

DAY = date(2024, 6, 3)


def store_readings(repository, athlete, measure, values, last_day=DAY):
    days = pd.date_range(end=last_day, periods=len(values))
    rows = pd.DataFrame({"day": days, "measure": measure, "value": values})
    store_frame(repository, "readiness", rows, athlete)


def list_flags(repository, day=DAY):
    athletes = repository.squad(day).to_dict()["athletes"]
    return [(row["athlete"], flag["signal"]) for row in athletes for flag in row["flags"]]


def compute_scores(**series):
    keys, values = [(1, name) for name in series], np.array([*series.values()], float)
    return {item.signal: item.score for item in score_readings(keys, values, DAY)[1]}


@pytest.fixture
def short_nights(repository):
    """The same short night is usual for anna, unusual for bea, and extreme for cleo."""
    for name, amplitude in ("anna", 2.1), ("bea", 0.7), ("cleo", 0.3):
        store_readings(repository, name, "sleep", [8 - amplitude, 8 + amplitude] * 20 + [5])


def test_flags_are_ranked_by_the_athletes_own_variation(repository, short_nights, run_cli):
    document = json.loads(run_cli("squad", "--day", DAY, "--json").stdout)

    assert [(row["athlete"], len(row["flags"])) for row in document["athletes"]] == [
        ("cleo", 1),
        ("bea", 1),
        ("anna", 0),
    ]
    assert document["athletes"][0]["flags"][0]["band"] == pytest.approx([7.7, 8.3], abs=0.02)


def test_limits_override_the_default_until_they_are_reset(repository, short_nights):
    default_flags = list_flags(repository)
    repository.set_flag_limit("all", max_score=6)
    repository.set_flag_limit("sleep", "anna", minimum=6)
    assert [name for name, _ in list_flags(repository)] == ["cleo", "anna"]

    repository.set_flag_limit("sleep", mute=True)
    assert list_flags(repository) == []

    repository.set_flag_limit("sleep")
    repository.set_flag_limit("all")
    assert list_flags(repository) == default_flags and repository.flag_limits().empty


def test_limit_for_everyone_applies_to_an_athlete_who_is_added_later(repository, short_nights):
    repository.set_flag_limit("sleep", mute=True)
    store_readings(repository, "dina", "sleep", [7.7, 8.3] * 20 + [5])
    assert list_flags(repository) == []

    repository.set_flag_limit("sleep", "dina", max_score=3)
    assert list_flags(repository) == [("dina", "reading:sleep")]

    repository.set_flag_limit("sleep", "dina")
    assert list_flags(repository) == []


def test_coachs_limit_for_everyone_applies_only_to_their_squad(repository, database_url):
    repository.add_athletes("anna")
    with add_user(database_url, "coach", "anna").connect() as coach:
        coach.set_flag_limit("load", maximum=1.5)
        coach.add_athletes("bea")
        repository.add_athletes("cleo")
        repository.set_flag_limit("form", "cleo", mute=True)

        assert coach.flag_limits()["athlete"].tolist() == ["anna", "bea"]
    assert repository.flag_limits().query("signal == 'load'")["athlete"].tolist() == ["anna", "bea"]


@pytest.mark.parametrize(
    ("signal", "keywords", "parameter"),
    [
        ("sleep", {"max_score": 0}, "max_score"),
        ("sleep", {"minimum": float("nan")}, "minimum"),
        ("sleep", {"minimum": 9, "maximum": 6}, "minimum"),
        ("all", {"maximum": 6}, "maximum"),
        ("slep", {}, "signal"),
    ],
)
def test_invalid_limit_is_rejected(repository, short_nights, signal, keywords, parameter):
    with pytest.raises((InvalidParameterError, NotFoundError)) as error:
        repository.set_flag_limit(signal, **keywords)

    assert error.value.parameter == parameter


def test_dismissed_flag_returns_when_it_gets_worse_or_is_restored(repository, short_nights):
    repository.dismiss_flag("bea", "sleep", DAY)
    repository.dismiss_flag("cleo", day=DAY)
    assert list_flags(repository) == []

    store_readings(repository, "bea", "sleep", [2], DAY + timedelta(1))
    assert list_flags(repository, DAY + timedelta(1)) == [("bea", "reading:sleep")]

    repository.dismiss_flag("cleo", "sleep", DAY, restore=True)
    assert list_flags(repository) == [("cleo", "reading:sleep")]


def test_later_entries_do_not_change_the_report(repository):
    rng = np.random.default_rng(0)
    days = pd.date_range(end=DAY + timedelta(60), periods=400)
    # Each athlete has an earlier gap, and another that spans the report's day.
    for index, (before, after) in enumerate([(0, 0), (3, 3), (5, 20), (10, 2), (12, 30)]):
        offsets = (days - pd.Timestamp(DAY)).days
        is_gap = ((offsets > -before) & (offsets < after)) | ((offsets > -90) & (offsets < -60))
        sessions = pd.DataFrame({"day": days, "duration_min": rng.integers(20, 120, 400)})
        store_frame(repository, "exercise", sessions[~is_gap].assign(intensity=5), f"a{index}")
        store_readings(repository, f"a{index}", "hrv", rng.normal(60, 5, 400), days[-1])
        repository.mark("injury", DAY + timedelta(1), athlete=f"a{index}")
    repository.set_flag_limit("all", max_score=1)
    expected = repository.squad(DAY).to_dict()

    for table, column in ("exercise", "day"), ("readiness", "day"), ("mark", "first_day"):
        repository.sql(f"DELETE FROM psr.{table} WHERE {column} > %s", [DAY])

    assert repository.squad(DAY).to_dict() == expected
    assert sum(row["form"] is not None for row in expected["athletes"]) == 3


def test_load_ratio_is_that_of_the_view(repository):
    days = pd.date_range(end=DAY, periods=90)
    minutes = np.random.default_rng(1).integers(20, 120, len(days))
    sessions = pd.DataFrame({"day": days, "duration_min": minutes, "intensity": 4})
    store_frame(repository, "exercise", sessions[minutes > 40])
    columns = ["acute_load", "chronic_load", "acute_chronic_ratio"]
    day = DAY - timedelta(10)

    expected = repository.sql("SELECT * FROM features.load_ratio WHERE day = %s", [day])

    np.testing.assert_allclose(repository.squad(day).athletes[columns], expected[columns])


def test_improvement_and_one_step_on_a_scale_are_not_unusual():
    baseline = np.resize([58.5, 61.5, 60.2], HISTORY_DAYS - 1)

    scores = compute_scores(hrv=[*baseline, 90], mood=[3] * (HISTORY_DAYS - 1) + [2])

    assert scores["reading:hrv"] < 0 and scores["reading:mood"] < 2


@pytest.mark.parametrize("sign", [1, -1])
def test_direction_of_a_rating_follows_its_correlation_with_readiness(sign):
    readiness = np.random.default_rng(0).normal(6, 1, HISTORY_DAYS)
    fatigue = 5 + sign * (readiness - 6)
    fatigue[-1] = 5 - 5 * sign

    assert compute_scores(readiness=readiness, fatigue=fatigue)["reading:fatigue"] > 3.5


def test_mild_deviations_of_several_readings_combine():
    noise = np.random.default_rng(0).normal(size=(3, HISTORY_DAYS))
    noise[:, -3:] = [0, 0, 2.2]

    scores = compute_scores(hrv=60 - 5 * noise[0], pulse=50 + 2 * noise[1], sleep=8 - noise[2] / 2)

    assert scores.pop("readings") > 3 > max(scores.values())
