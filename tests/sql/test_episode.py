from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from psr.jobs.episodes import summarize_episodes
from tests.support.careers import store_frame

START = date(2024, 1, 1)


def test_episodes_equal_a_direct_merge_of_random_marks(repository):
    rng = np.random.default_rng(0)
    trained = set(np.flatnonzero(rng.random(700) < 0.6).tolist())
    days = pd.to_datetime([START + timedelta(offset) for offset in trained])
    store_frame(repository, "exercise", pd.DataFrame({"day": days, "duration_min": 60}))
    expected = []
    for kind in "illness", "injury":
        marks = [(int(day), int(day + rng.choice([0, 0, 4]))) for day in rng.choice(650, 60, False)]
        for first, last in marks:
            repository.mark(kind, START + timedelta(first), START + timedelta(last))
        absent = {day for first, last in marks if last > first for day in range(first, last + 1)}
        marked = np.unique([day for first, last in marks for day in range(first, last + 1)])
        for run in np.split(marked, np.flatnonzero(np.diff(marked) > 7) + 1):
            lost = sum(day in absent or day not in trained for day in range(run[0], run[-1] + 1))
            expected.append((kind, run[0], run[-1], lost))
    repository.mark("travel", START)

    actual = repository.connection.execute(
        t"""SELECT kind, onset - {START}, last_day - {START}, days_lost
            FROM features.episode ORDER BY kind, onset"""
    ).fetchall()

    assert actual == expected


def test_rates_are_per_thousand_logged_hours(repository):
    sessions = pd.DataFrame({"day": pd.date_range(START, periods=250), "duration_min": 120})
    store_frame(repository, "exercise", sessions)
    repository.mark("injury", "2024-02-01", "2024-02-10")
    repository.mark("injury", "2024-05-01", "2024-05-05")

    rates = repository.sql("SELECT * FROM features.episode_rate").set_index("kind")
    totals = summarize_episodes(repository.connection).total_rates.set_index("kind")

    assert rates.loc["injury", ["exposure_hours", "incidence", "burden"]].tolist() == [500, 4, 30]
    assert rates.loc["illness", "incidence"] == 0
    # The exact 90% limits of a Poisson count of 2 are 0.355 and 6.296.
    interval = totals.loc["injury", ["incidence_low", "incidence_high"]].tolist()
    assert interval == pytest.approx([0.711, 12.592], abs=0.002)


@pytest.mark.slow
def test_footballers_reports_merge_into_episodes(repository, public_data_directory):
    directory = public_data_directory / "tables/football"
    repository.load([directory / "injury.csv", directory / "illness.csv"])

    kinds = summarize_episodes(repository.connection).episodes["kind"]

    assert kinds.value_counts().to_dict() == {"injury": 36, "illness": 5}
