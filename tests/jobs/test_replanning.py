"""Proposals from today, for logs of each shape and for several races."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from tests.support.careers import store_frame, store_races
from tests.support.rows import insert_row
from tests.support.weekly_athletes import simulate_log

pytestmark = pytest.mark.slow

TODAY = pd.Timestamp(date.today())


def get_day(offset):
    return (TODAY + pd.Timedelta(days=offset)).date()


def simulate_recent_log(last_offset=-1):
    last_day = TODAY + pd.Timedelta(days=last_offset)
    week = [["easy"], ["intervals"], ["easy"], ["tempo"], ["easy"], ["easy"], ["long"]]
    log = simulate_log(np.random.default_rng(0), week, 10, last_day=last_day)
    last_session = pd.DataFrame([(last_day, "easy", 50, 3)], columns=log.columns)
    return pd.concat([log[log["day"] < last_day], last_session], ignore_index=True)


def test_replanning_starts_today_and_keeps_locked_and_missed_days(repository):
    store_frame(repository, "exercise", simulate_recent_log(-9))
    insert_row(repository, "mark", kind="illness", first_day=get_day(-8), last_day=get_day(1))
    for offset in -3, 9, 10:
        values = {"duration_min": 77, "intensity": 8, "is_locked": offset == 9}
        insert_row(repository, "planned_session", day=get_day(offset), **values)

    plan = repository.plan(race=get_day(35), event="marathon", propose=True, save=True)

    stored = repository.sql("SELECT * FROM psr.planned_session ORDER BY day")
    offsets = (pd.to_datetime(stored["day"]) - TODAY).dt.days
    assert offsets[stored["duration_min"] == 77].tolist() == [-3, 9]
    assert set(offsets) == {-3, *range(35)}
    assert not stored["duration_min"][offsets.isin([0, 1])].any()
    assert not (stored["intensity"][offsets.between(2, 5) | offsets.isin([8, 10])] > 5).any()
    assert plan.proposal.limits.taper_days == 21
    assert str(plan).splitlines()[1].startswith("This is a conventional taper")
    saved = repository.plan(race=get_day(35))
    assert saved.proposal is None and saved.events[0].name == "marathon"
    assert saved.races["form"].item() == pytest.approx(plan.races["form"].item())


def test_todays_race_blocks_no_later_one_and_every_race_is_covered(repository):
    store_frame(repository, "exercise", simulate_recent_log())
    offsets = [0, 20, 27, 90, 200]
    for offset in offsets:
        insert_row(repository, "planned_race", day=get_day(offset), name="City 10K")
    on_race_day = repository.plan(race=get_day(0))
    store_races(repository, [TODAY], [2400], event="10km")

    plan = repository.plan(race=[get_day(0), get_day(200)], save=True)

    assert on_race_day.proposal is None and on_race_day.races["day"].tolist() == [TODAY]
    assert (plan.races["day"] - TODAY).dt.days.tolist() == offsets[1:]
    assert plan.expected["expected"].between(2200, 2600).sum() == 4
    stored_days = repository.sql("SELECT day - %s AS n FROM psr.planned_session", [get_day(0)])
    assert set(stored_days["n"]) == set(range(1, 200)) - set(offsets)


@pytest.mark.parametrize(
    ("columns", "expected_columns"),
    [
        (["duration_min"], ["duration_min", "intensity"]),
        (["given_load"], ["given_load"]),
        (["duration_min", "given_load"], ["duration_min", "given_load"]),
        (["distance_m"], ["duration_min", "distance_m"]),
    ],
)
def test_log_without_intensities_gets_a_plan(repository, columns, expected_columns):
    log = simulate_recent_log()
    log["given_load"] = log["duration_min"] * log["intensity"] / 10
    log["distance_m"] = 180 * log["duration_min"]
    store_frame(repository, "exercise", log[["day", "type", *columns]])

    plan = repository.plan(race=get_day(42))

    sessions = plan.scheduled_sessions.query("type != 'rest'")
    assert {"easy", "intervals", "tempo", "long"} == set(sessions["category"])
    assert sessions[expected_columns].notna().all(axis=None)
    weekly_amount = (
        sessions[columns[-1]].groupby((sessions["day"] - TODAY).dt.days // 7).sum().max()
    )
    assert weekly_amount == pytest.approx(log[columns[-1]].sum() / 10, rel=0.3)
    assert "nan" not in str(plan).split()
