"""One plan applied to a group, and compliance by week."""

import json
from datetime import date, timedelta

import pandas as pd
import pytest

from tests.support.careers import store_frame
from tests.support.rows import insert_row

TODAY = date.today()


def store_log(repository, athlete, minutes, metres_per_min, sport="running"):
    days = pd.date_range(end=TODAY - timedelta(1), periods=28)
    columns = {"duration_min": minutes, "intensity": 3, "distance_m": minutes * metres_per_min}
    sessions = pd.DataFrame({"day": days, "sport": sport} | columns)
    store_frame(repository, "exercise", sessions, athlete)


@pytest.mark.slow
def test_plan_is_scaled_to_each_athlete(repository):
    store_log(repository, "anna", 60, 200)
    store_log(repository, "bea", 30, 150)
    store_log(repository, "bea", 90, 500, "cycling")
    repository.add_athletes("cy")
    for offset, minutes in (0, 40), (2, 80), (3, 60):
        session = {
            "duration_min": minutes,
            "intensity": 3,
            "sport": "running",
            "comment": "own",
        }
        day = TODAY + timedelta(offset)
        insert_row(repository, "planned_session", day=day, structure="6 × 4 min", **session)
    insert_row(repository, "planned_race", day=TODAY + timedelta(4), name="Final")
    insert_row(repository, "planned_session", "bea", day=day, duration_min=77, is_locked=True)
    query = """SELECT day - current_date, duration_min, distance_m, structure, comment
               FROM psr.planned_session WHERE athlete_id = 2 ORDER BY day"""

    preview = repository.assign("anna", ["bea", "cy"])
    assert len(repository.sql(query)) == 1
    repository.assign("anna", ["bea", "cy"], save=True)

    assert repository.connection.execute(query).fetchall() == [
        (0, 20, 3000, "3 × 4 min", None),
        (1, 0, None, None, None),
        (2, 40, 6000, "3 × 4 min", None),
        (3, 77, None, None, None),
    ]
    bea, cy = json.loads(json.dumps(preview.to_dict(), default=str))["athletes"]
    assert (bea["factor"], cy["factor"]) == (pytest.approx(0.5), None) and cy["error"] in str(
        preview
    )
    assert len(repository.sql("TABLE psr.planned_race")) == 1
    repository.assign("anna", "bea", enter_races=True, save=True)
    assert repository.sql("TABLE psr.planned_race")["athlete_id"].tolist() == [1, 2]


def test_compliance_counts_missed_extra_and_unlogged_days(repository):
    monday = TODAY - timedelta(TODAY.weekday(), weeks=1)
    for athlete, log_start in ("anna", monday), ("bea", monday - timedelta(40)):
        for offset, minutes in enumerate([60, 0, 40, 50, 0, 0, 100]):
            day = monday + timedelta(offset)
            insert_row(repository, "planned_session", athlete, day=day, duration_min=minutes)
        insert_row(repository, "planned_race", athlete, day=monday + timedelta(4), name="Cup")
        for offset, minutes in (0, 55), (1, 20), (3, 50), (4, 30):
            day = log_start + timedelta(offset)
            insert_row(repository, "exercise", athlete, day=day, duration_min=minutes)
    insert_row(repository, "planned_session", day=TODAY + timedelta(9), duration_min=10)

    rows = repository.connection.execute("""
        SELECT athlete, week, days, unlogged_days, missed_days, extra_days, planned_min, done_min,
               done_fraction
        FROM features.plan_compliance ORDER BY athlete""").fetchall()

    assert rows == [
        ("anna", monday, 6, 0, 2, 1, 250, 125, 0.5),
        ("bea", monday, 0, 6, 0, 0, None, None, None),
    ]
