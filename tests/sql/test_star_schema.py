"""The keys and dimensions of docs/bi.md, and the query plans that BI tools depend on."""

import pandas as pd
import pytest

import psr
from tests.support.club import store_club
from tests.support.rows import insert_row
from tests.support.users import add_user

DAY_VIEWS = "daily", "load_ratio", "fitness_fatigue", "training_stress", "plan_against_actual"
PRIMARY_KEYS = dict.fromkeys(DAY_VIEWS, "athlete_day_key") | {
    "weekly": "athlete_week_key",
    "reading": "reading_id",
    "result": "result_id",
    "athlete_dimension": "athlete_id",
    "date_dimension": "day",
}


@pytest.fixture(scope="module")
def club(create_database):
    """Two athletes whose logs start in a week that spans New Year."""
    with psr.connect(create_database()) as repository:
        first, _ = store_club(repository, 2, 0.33, 5, today="2025-05-01")
        insert_row(repository, "readiness", first, day="2019-06-01", measure="hrv", value=60)
        insert_row(repository, "planned_session", first, day="2025-04-20", duration_min=60)
        yield repository


def read_view(repository, view):
    return repository.sql(f"SELECT * FROM features.{view}")


def test_keys_are_unique_and_every_row_joins_both_dimensions(club):
    views = {view: read_view(club, view) for view in PRIMARY_KEYS}

    for view, key in PRIMARY_KEYS.items():
        rows = views[view]
        assert len(rows) and rows[key].is_unique and rows[key].notna().all(), view
        if not view.endswith("_dimension"):
            assert rows["athlete_id"].isin(views["athlete_dimension"]["athlete_id"]).all(), view
            days = rows["week" if view == "weekly" else "day"]
            assert days.isin(views["date_dimension"]["day"]).all(), view


@pytest.mark.parametrize("view", ["daily", "reading", "result"])
def test_keys_join_like_athlete_and_date(club, view):
    rows, weekly, daily = (read_view(club, name) for name in (view, "weekly", "daily"))
    rows["week"] = rows["day"] - pd.to_timedelta(rows["day"].dt.day_of_week, "D")

    for other, key, column in (
        (weekly, "athlete_week_key", "week"),
        (daily, "athlete_day_key", "day"),
    ):
        expected = rows.merge(other, on=["athlete_id", column])
        assert len(expected) == len(rows.merge(other, on=key)) > 0
        assert expected[f"{key}_x"].equals(expected[f"{key}_y"])


def test_date_dimension_has_contiguous_whole_years(club):
    dates = read_view(club, "date_dimension").sort_values("day")

    days = pd.date_range("2019-01-01", f"{dates['year'].max()}-12-31")
    assert dates["day"].tolist() == days.tolist()
    assert dates["week_name"].tolist() == days.strftime("%G-W%V").tolist()
    assert dates["weekday_number"].tolist() == (days.day_of_week + 1).tolist()
    assert dates["month_name"].tolist() == days.month_name().tolist()


@pytest.mark.parametrize("view", ["load_ratio", "fitness_fatigue", "uniform", "metric_window"])
def test_user_queries_neither_scan_calendar_nor_cache_arrays(club, view):
    with add_user(club._db, "analyst").connect() as analyst:
        plan = "\n".join(analyst.sql(f"EXPLAIN SELECT * FROM features.{view}").iloc[:, 0])

    assert "using calendar_pkey" in plan and "Seq Scan on calendar" not in plan
    assert not any("Cache Key" in line and "totals" in line for line in plan.splitlines())
