import json

import numpy as np
import pandas as pd
import pytest

from psr.errors import InvalidParameterError, NotFoundError
from psr.jobs.athlete_history import read_training_period
from psr.store.queries.name_lookup import find_athlete
from tests.support.careers import store_career, store_frame, store_races
from tests.support.rows import add_session


def store_daily_hours(repository, first, last):
    sessions = pd.DataFrame({"day": pd.date_range(first, last), "duration_min": 60, "intensity": 5})
    store_frame(repository, "exercise", sessions)


def read_weekly_loads(repository, last):
    athlete = find_athlete(repository.connection, None)
    period = read_training_period(repository.connection, athlete, pd.Timestamp(last).date(), None)
    return period.training.set_index("day")["load"]


@pytest.fixture
def log_with_gap(repository):
    """A load of 300 on each day, except from Thursday 11 April to Wednesday 8 May 2024."""
    store_daily_hours(repository, "2024-01-01", "2024-04-10")
    store_daily_hours(repository, "2024-05-09", "2024-08-28")


def test_partly_logged_week_has_no_total(repository, log_with_gap):
    loads = read_weekly_loads(repository, "2024-08-28")

    assert set(loads.dropna()) == {7 * 300}
    assert loads.index[loads.isna()].strftime("%m-%d").tolist() == [
        *("04-08", "04-15", "04-22", "04-29", "05-06", "08-26")
    ]


def test_rest_days_before_test_complete_last_week(repository):
    store_daily_hours(repository, "2024-01-01", "2024-08-30")
    store_frame(
        repository, "test_result", pd.DataFrame([{"day": "2024-09-02", "test": "CMJ", "value": 40}])
    )

    assert read_weekly_loads(repository, "2024-09-02")["2024-08-26"] == 5 * 300


def test_partly_logged_month_has_only_lower_bounds(repository, log_with_gap):
    review = repository.review(since="2024-03-01", until="2024-06-30")

    months = pd.DataFrame(review.to_dict()["months"]).fillna(-1)
    assert months["load"].tolist() == [31 * 300, -1, -1, 30 * 300]
    assert months["sessions"].tolist() == [31, -1, -1, 30]
    assert months["logged_days"].tolist() == [31, 10, 23, 30]
    assert "Apr 2024 10 of 30 ≥ 10 ≥ 10.0 ≥ 3,000" in " ".join(str(review).split())
    assert "94 sessions, 94 hours" in str(review)


def test_review_includes_only_season_days(repository, run_cli):
    add_session(repository, "2023-12-31", minutes=500, intensity=9)
    add_session(repository, "2024-01-01", minutes=60, intensity=5)
    add_session(repository, "2024-01-31", minutes=30, intensity=8)
    add_session(repository, "2024-02-10", minutes=60, intensity=10, type="race")
    add_session(repository, "2024-03-01", minutes=90, intensity=2)
    add_session(repository, "2024-03-02", minutes=500, intensity=9)
    store_frame(repository, "rest_day", pd.DataFrame({"day": ["2024-01-16", "2024-02-20"]}))
    repository.mark("illness", "2023-12-20", "2024-01-03")
    repository.mark("illness", "2024-01-03", "2024-01-04")
    store_races(repository, ["2023-12-31", "2024-02-10"], [118.0, 117.32])

    season = ["--since", "2024-01-01", "--until", "2024-03-01"]
    document = json.loads(run_cli("review", *season, "--json").stdout)
    text = run_cli("review", *season).stdout

    assert [(m["month"], m["sessions"], m["hours"], m["load"]) for m in document["months"]] == [
        ("2024-01-01", 2, 1.5, 540),
        ("2024-02-01", 1, 1, 600),
        ("2024-03-01", 1, 1.5, 180),
    ]
    assert [(r["date"], r["time_s"]) for r in document["races"]] == [("2024-02-10", 117.32)]
    assert "4 sessions, 4 hours, 1 race." in text
    assert "Marked: illness on 4 days." in " ".join(text.split())
    assert "10 Feb 2024" in text and "1:57.32" in text and "Too few races" in text


def test_review_requires_only_training_log(repository, tmp_path):
    add_session(repository, "2024-01-01", minutes=60, intensity=5)
    add_session(repository, "2024-01-09", minutes=60, intensity=5)

    repository.review().save_report(tmp_path / "review.html")

    assert "There are no races or tests" in (tmp_path / "review.html").read_text("utf-8")
    assert repository.review().to_dict()["analysis"] is None


@pytest.mark.parametrize(
    ("options", "error_class"),
    [({"until": "0001-01-05"}, NotFoundError), ({"since": "2025-01-01"}, InvalidParameterError)],
)
def test_empty_season_is_rejected(repository, options, error_class):
    add_session(repository, "2024-01-01")

    with pytest.raises(error_class):
        repository.review(**options)


@pytest.mark.slow
@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_report_with_step_and_gradual_effect_prints_on_four_pages(
    repository, open_page, tmp_path, paper
):
    rng, days, week = store_career(repository)
    noise = rng.normal(0, 0.6, len(days))
    store_races(repository, days, 116 + 3 * (week > np.quantile(week, 0.7)) + noise)
    review = repository.review()
    review.save_report(tmp_path / "review.html")

    page = open_page(tmp_path / "review.html")

    assert review.analysis.significant[0].description in page.inner_text(".verdict >> nth=0")
    assert page.pdf(format=paper).count(b"/Type /Page\n") == 4
