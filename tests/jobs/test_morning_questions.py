from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from psr.errors import InvalidParameterError, PermissionDeniedError
from psr.jobs.entries import InvalidEntryError
from psr.jobs.morning_questions import PRESETS
from tests.support.careers import store_frame
from tests.support.users import add_user

START = date(2024, 1, 1)


def store_readings(repository, **series):
    frame = pd.DataFrame(series)
    frame["day"] = pd.date_range(START, periods=len(frame))
    store_frame(repository, "readiness", frame.melt("day", var_name="measure"), "anna")


def read_episodes(repository):
    query = t"""SELECT kind, onset - {START}, last_day - {START}, days_lost
                FROM features.episode ORDER BY kind, onset"""
    return repository.connection.execute(query).fetchall()


def test_episodes_equal_a_direct_merge_of_random_answers(repository):
    rng, day_count = np.random.default_rng(0), 400
    pain = rng.choice([0, 3, 4, 8], day_count, p=[0.7, 0.24, 0.03, 0.03])
    availability = rng.choice([1, 0.5, 0], day_count, p=[0.9, 0.05, 0.05])
    is_ill = (availability < 1) & (rng.random(day_count) < 0.5)
    store_readings(repository, pain=pain, availability=availability, illness=is_ill * 1)
    sessions = pd.DataFrame({"day": pd.date_range(START, periods=day_count), "duration_min": 60})
    store_frame(repository, "exercise", sessions, "anna")
    reports = {"illness": is_ill, "injury": (pain >= 4) | (availability < 1) & ~is_ill}
    expected = [
        (kind, run[0], run[-1], (availability[run] == 0).sum())
        for kind, mask in reports.items()
        for days in [np.flatnonzero(mask)]
        for run in np.split(days, np.flatnonzero(np.diff(days) > 7) + 1)
    ]
    assert read_episodes(repository) == []

    repository.set_morning_questions(["pain", "availability"])
    assert read_episodes(repository) == expected
    repository.set_morning_questions([])

    assert read_episodes(repository) == expected
    assert repository.morning_questions().empty


def test_report_is_flagged_without_a_baseline_and_a_recovery_is_not(repository):
    store_readings(repository, pain=[4] + [0] * 40, availability=[0.5] + [0] * 39 + [1])
    repository.set_morning_questions(["pain", "availability"])

    def list_signals(offset):
        (row,) = repository.squad(START + timedelta(offset)).to_dict()["athletes"]
        return {flag["signal"] for flag in row["flags"]}

    assert list_signals(0) == {"reading:pain", "reading:availability"}
    assert list_signals(40) == set()


def test_range_applies_to_added_and_corrected_readings_of_its_athlete(repository):
    repository.add_athletes("anna", "bea")
    repository.set_morning_questions([*PRESETS], "anna")
    fields = {"day": START, "measure": "Soreness"}

    repository.add("reading", "bea", value=7, **fields)
    with pytest.raises(InvalidEntryError):
        repository.add("reading", "anna", value=7, **fields)
    row_id = repository.add("reading", "anna", value=5, **fields)
    with pytest.raises(InvalidEntryError):
        repository.correct("reading", row_id, value=0)
    assert repository.correct("reading", row_id, day=START + timedelta(1))


def test_invalid_question_changes_nothing(repository):
    store_readings(repository, pain=[20, 35, 60], readiness=[6, 7, 8])
    repository.set_morning_questions(["mood"])
    invalid_specs = [
        "pain",  # The stored readings are on a scale of 100.
        "Stress",
        {"measure": "readiness", "maximum": 100, "is_rating": False},
        {"measure": "resting_pulse", "maximum": 550},
        {"measure": "mood", "minimum": 5},
        {"measure": "mood", "hint": None},
        {"measure": "energy", "minimum": 0, "maximum": 100, "is_rating": True},
        {"measure": "knee", "minimum": 0, "injury_threshold": 0},
        {"measure": "knee", "maximum": float("nan")},
        {"measure": "availability", "maximum": 3},
        {"measure": "knee", "scale": 5},
        {"label": "No measure"},
    ]

    for spec in invalid_specs:
        with pytest.raises(InvalidParameterError) as raised:
            repository.set_morning_questions(["stress", spec])
        assert raised.value.parameter == "questions"
    assert repository.morning_questions()["measure"].tolist() == ["mood"]


@pytest.mark.slow
def test_only_a_coach_chooses_and_only_for_their_squad(repository, database_url):
    repository.add_athletes("anna", "bea")

    with add_user(database_url, "coach", "anna").connect() as coach:
        coach.set_morning_questions(["availability"])
    login = add_user(database_url, "athlete", "anna")
    with login.connect() as athlete, pytest.raises(PermissionDeniedError):
        athlete.set_morning_questions([])

    rows = repository.morning_questions()[["athlete", "measure"]].to_numpy().tolist()
    assert rows == [["anna", "availability"], ["anna", "illness"]]
