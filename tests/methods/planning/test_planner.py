from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from psr.errors import InvalidParameterError
from psr.methods.fitness.kernel import Kernel
from psr.methods.planning.evidence import Condition, FindingRule, SessionMeasure
from psr.methods.planning.planner import propose_plan
from tests.support.weekly_athletes import (
    LAST_DAY,
    RUNNER_WEEK,
    build_request,
    classify_log,
    sample_routine,
    simulate_log,
)

EVENT_MINUTES = (0.6, 4, 20, 90, 200, 700)
RUNNER_LOG = simulate_log(np.random.default_rng(0))


def summarize_days(sessions, days):
    """Return the totals of each of `days`, computed from the rows alone."""
    rows = sessions.assign(
        load=sessions["duration_min"] * sessions["intensity"],
        count=1,
        hard=sessions["type"].isin(["intervals", "tempo"]) | (sessions["intensity"] >= 7),
    )
    totals = rows.groupby("day")[["duration_min", "load", "count", "hard"]].sum()
    return totals.reindex(days, fill_value=0).astype(float)


def get_longest_run(mask):
    return max(map(len, "".join("x" if value else " " for value in mask).split()), default=0)


def sample_effects(rng, day_count, spread=0.1, kernel=(40, 0, 10, 2)):
    kernels = np.array(kernel) * np.exp(rng.normal(0, spread, (100, 4)))
    return np.array([Kernel(*k).compute_response(np.arange(day_count, 0, -1)) for k in kernels])


@pytest.mark.parametrize("seed", range(24))
def test_structural_rules_hold_for_random_athletes_and_events(seed):
    rng = np.random.default_rng(seed)
    log = simulate_log(rng, sample_routine(rng), rng.integers(4, 30), rng.uniform(0, 0.3))
    day_count, event_min = int(rng.integers(7, 169)), EVENT_MINUTES[seed % 6]
    earlier = sorted(rng.choice(day_count, rng.choice([0, 0, 1, 4]), replace=False).tolist())
    effects = sample_effects(rng, day_count) if seed % 4 == 0 else None
    request = build_request(log, day_count, event_min, earlier, effects=effects)

    plan = propose_plan(request)

    limits, sessions = plan.schedule.calendar.limits, plan.sessions
    days = summarize_days(sessions, request.days)
    is_race = np.isin(np.arange(day_count), earlier)
    logged = summarize_days(log, pd.date_range(end=LAST_DAY, periods=6))
    assert plan.relaxed == [] and not days["count"][is_race].any()
    assert get_longest_run(np.append(logged["count"] > 0, (days["count"] > 0) | is_race)) <= 6
    assert get_longest_run(days["hard"] > 0) <= limits.hard_streak
    assert not days["hard"][-2:].any()
    assert days["load"].max() <= limits.daily_max
    weeks = days["load"].rolling(7).sum().dropna()
    bases = weeks.shift(7).rolling(21, min_periods=1).max().fillna(0)
    assert (weeks <= 1.1 * bases.clip(lower=plan.schedule.week_before) + 1e-6).all()
    assert weeks.max() <= limits.weekly_max
    assert sessions["duration_min"].between(10, log["duration_min"].max()).all()
    assert (
        set(sessions["type"]) <= set(log["type"]) and sessions["example_day"].isin(log["day"]).all()
    )
    long_days = sessions["day"][sessions["category"] == "long"]
    assert ((request.days[-1] - long_days).dt.days + 1 >= (13 if event_min > 140 else 7)).all()


@pytest.mark.parametrize("event_min", EVENT_MINUTES)
@pytest.mark.parametrize("day_count", [7, 83, 167])
def test_taper_cuts_volume_and_keeps_frequency_and_intensity(event_min, day_count):
    request = build_request(RUNNER_LOG, day_count, event_min)

    sessions = propose_plan(request).sessions

    days = summarize_days(sessions, request.days)
    logged = summarize_days(RUNNER_LOG, pd.date_range(end=LAST_DAY, periods=28))
    peak = max(logged["duration_min"].sum() / 4, days["duration_min"].rolling(7).sum().max())
    assert 0.38 <= days["duration_min"][-7:].sum() / peak <= 0.6
    assert days["count"][-7:].sum() == 6
    assert sessions["intensity"][sessions["day"].isin(request.days[-5:-2])].max() >= 6.5


@pytest.mark.parametrize("rest_days", [0, 3, 7])
@pytest.mark.parametrize("day_count", [1, 3, 21])
def test_rest_days_hold_in_plans_of_any_length(day_count, rest_days):
    request = build_request(RUNNER_LOG, day_count, overrides={"rest_days": rest_days})

    minutes = summarize_days(propose_plan(request).sessions, request.days)["duration_min"]

    assert ((minutes == 0).rolling(7).sum().dropna() == rest_days).all()
    assert minutes[-7:].min() <= 30


def test_weekly_rhythm_is_the_athletes_and_every_fourth_week_is_lighter():
    request = build_request(RUNNER_LOG, 112)

    sessions = propose_plan(request).sessions

    early = sessions[sessions["day"] < request.days[-14]]
    types = early.groupby(early["day"].dt.day_of_week)["type"].unique().map(list)
    assert types.to_dict() == {day: names for day, names in enumerate(RUNNER_WEEK) if names}
    weeks = summarize_days(sessions, request.days)["duration_min"].to_numpy().reshape(-1, 7).sum(1)
    assert np.flatnonzero(weeks[1:-1] < 0.8 * weeks[:-2]).tolist() == [2, 6, 10]


def test_marathon_plan_keeps_the_length_of_an_occasional_long_run():
    week = [[], ["easy"], ["intervals"], [], ["easy"], [], ["long"]]
    log = simulate_log(np.random.default_rng(0), week, volume_sd=0)
    is_long = log["type"] == "long"
    log.loc[is_long, "duration_min"] = 160
    log.loc[is_long & ((LAST_DAY - log["day"]).dt.days % 21 > 0), ["type", "duration_min"]] = (
        "easy",
        50,
    )

    sessions = propose_plan(build_request(log, 84, 200)).sessions

    assert sessions["duration_min"].max() >= 150


def test_triathlete_has_a_long_ride_and_a_long_run_each_week():
    rng = np.random.default_rng(0)
    rides = simulate_log(rng, [[], ["easy"], [], ["tempo"], [], ["long"], []])
    runs = simulate_log(rng, [[], [], ["easy"], [], ["easy"], ["easy"], ["long"]])
    log = pd.concat([rides.assign(sport="cycling"), runs.assign(sport="running")])
    is_skipped = (log["type"] == "long") & ((LAST_DAY - log["day"]).dt.days // 7 % 3 == 1)
    log.loc[is_skipped, ["type", "duration_min"]] = "easy", 50
    log = log.sort_values("day", ignore_index=True)
    request = build_request(log, 70, 700, sports=["swimming", "cycling", "running"])

    sessions = propose_plan(request).sessions

    long_sessions = sessions[
        (sessions["category"] == "long") & (sessions["day"] <= request.days[41])
    ]
    actual = list(zip(long_sessions["day"].dt.day_of_week, long_sessions["sport"], strict=True))
    assert actual == [(5, "cycling"), (6, "running")] * 6


def test_consecutive_hard_days_are_kept_only_as_a_habit():
    week = [[], ["intervals"], ["tempo"], ["easy"], ["easy"], ["easy"], ["long"]]
    request = build_request(simulate_log(np.random.default_rng(1), week), 42)

    streaks = [
        get_longest_run(summarize_days(propose_plan(item).sessions, item.days)["hard"])
        for item in (request, replace(request, overrides={"hard_streak": 1}))
    ]

    assert streaks == [2, 1]


def test_plan_after_a_missed_week_starts_easy():
    request = build_request(RUNNER_LOG[RUNNER_LOG["day"] <= LAST_DAY - pd.Timedelta(days=8)], 56)

    days = summarize_days(propose_plan(request).sessions, request.days)

    assert not days["hard"][:4].any()
    assert days["duration_min"][:7].sum() < 0.7 * request.habits.usual_min


def test_model_moves_the_plan_only_where_its_draws_agree():
    request, rng = build_request(RUNNER_LOG, 56), np.random.default_rng(0)
    confident = sample_effects(rng, 56, spread=0.05)
    undecided = confident * np.resize([1, -1], (100, 1))

    conventional, moved, unmoved = (
        summarize_days(propose_plan(replace(request, effects=item)).sessions, request.days)["load"]
        for item in (None, confident, undecided)
    )

    assert unmoved.equals(conventional)
    assert np.quantile(confident @ (moved - conventional).to_numpy(), 0.05) > 0


def test_findings_are_respected():
    too_long = Condition("max", SessionMeasure("duration", levels=range(4, 5)), 21, 70, True)
    has_tempo = Condition("sum", SessionMeasure("count", type="tempo"), 14, 0, True)
    request = build_request(RUNNER_LOG, 42)
    rules = [FindingRule([too_long], False), FindingRule([has_tempo], True)]

    before, after = (
        propose_plan(item).sessions.query(
            "day >= @request.days[-21]", local_dict={"request": request}
        )
        for item in (request, replace(request, rules=rules))
    )

    assert before["duration_min"][before["intensity"] == 4].max() > 70
    assert after["duration_min"][after["intensity"] == 4].max() <= 70
    assert "tempo" in set(after["type"])


@pytest.mark.parametrize(
    ("fields", "parameter"),
    [
        ({"overrides": {"daily_max": 500}}, "daily_max"),
        ({"overrides": {"weekly_max": 1000}}, "weekly_max"),
        ({"overrides": {"rest_days": 5}}, "rest_days"),
        ({"rest_weekdays": frozenset({1})}, "rest"),
    ],
)
def test_conflict_with_locked_days_names_the_limit(fields, parameter):
    days = pd.date_range(LAST_DAY + pd.Timedelta(days=1), periods=3)
    locked = pd.DataFrame({"day": days, "type": "long", "duration_min": 150, "intensity": 4})
    request = build_request(pd.concat([RUNNER_LOG, locked]), 28, locked_days=days, **fields)

    with pytest.raises(InvalidParameterError, match="locked") as raised:
        propose_plan(request)

    assert raised.value.parameter == parameter


def test_sessions_are_classified_by_name_intervals_intensity_and_duration():
    rows = [
        ("easy", "Morning run", 50, 3, 0),
        ("easy", "Strides", 50, 3, 6),
        ("easy", "Recovery 4x100", 40, 3, 0),
        ("intervals", "6x800m", 50, 4, 0),
        ("intervals", None, 50, 4.5, 5),
        ("tempo", None, 50, 7, 0),
        ("long", None, 120, 3, 0),
        ("race", "Club race", 20, 9, 0),
        ("easy", "Pre-race jog", 20, 3, 0),
    ]
    columns = ["expected", "title", "duration_min", "intensity", "interval_count"]
    log = pd.DataFrame(rows, columns=columns).assign(type=None)

    sessions = classify_log(log.assign(day=pd.date_range("2024-01-01", periods=len(rows))))

    assert sessions["category"].tolist() == log["expected"].tolist()


def test_triathlete_gets_a_long_ride_and_a_long_run_each_week():
    is_odd_week = (LAST_DAY - RUNNER_LOG["day"]).dt.days // 7 % 2 == 1
    log = RUNNER_LOG.assign(sport=np.where(is_odd_week, "cycling", "running"))

    plan = propose_plan(build_request(log, 70, 700, sports=("swimming", "cycling", "running")))

    long_sessions = plan.sessions.query("category == 'long'")
    weeks = ((long_sessions["day"] - LAST_DAY).dt.days - 1) // 7
    assert long_sessions.groupby(weeks)["sport"].nunique().tolist()[:6] == [2] * 6
