import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from icalendar import Calendar

import psr
import psr.reporting.plan.text
from psr.errors import (
    InsufficientDataError,
    InvalidDataError,
    InvalidParameterError,
)
from psr.jobs.plan.options import PlanLimits
from psr.jobs.plan.run import build_plan
from psr.jobs.targets import TargetSpec
from psr.messages import Command
from psr.reporting.plan.file_export import write_calendar, write_spreadsheet
from psr.store.queries import plans
from psr.store.queries.name_lookup import find_athlete
from tests.support.fitness_responder import LAST_DAY, compute_reference_form, load_skater
from tests.support.rows import add_session, insert_row

HEADER = "athlete,date,duration_min,intensity,type,comment\n"


def load_plan(repository, path, *rows):
    path.write_text(HEADER + "\n".join(rows))
    return repository.load(path, kind="plan")


def store_regular_log(repository, name="anna"):
    """Five weeks to Sunday 2024-02-04, with a rest each Wednesday."""
    for index, day in enumerate(pd.date_range("2024-01-01", "2024-02-04")):
        if day.day_of_week != 2:
            add_session(repository, day.date(), 30 + 15 * (index % 5), athlete=name, type="=1+1")


@pytest.mark.slow
def test_loaded_plan_projects_form_and_violated_finding(repository, tmp_path, open_page):
    loads, _ = load_skater(repository, tmp_path, races=70, long_ice_costs=6)
    before = repository.features()
    days = pd.date_range(LAST_DAY + pd.Timedelta(days=1), periods=10)
    minutes = [60, 60, 60, 60, 150, 60, 60, 30, 30, 30]
    rows = [f"anna,{day:%Y-%m-%d},{m},5,ice," for day, m in zip(days, minutes, strict=True)]
    load_plan(repository, tmp_path / "plan.csv", *rows)

    result = build_plan(repository.connection, None, TargetSpec(), ["2022-01-12"])
    taper = build_plan(repository.connection, None, TargetSpec(), ["2022-01-12"], propose=True)

    all_loads = np.concatenate([loads, 5 * np.array(minutes)])
    form = compute_reference_form(
        all_loads, np.array([len(all_loads)]), result.athlete_model.kernel
    )
    assert result.proposal is None and result.races["form"].item() == pytest.approx(form.item())
    assert result.checks[0].is_violated and "at 150 minutes" in " ".join(str(result).split())
    assert not any(check.is_violated for check in taper.checks)
    pd.testing.assert_frame_equal(repository.features(), before)
    result.save_report(tmp_path / "plan.html")
    assert "Tripped" in open_page(tmp_path / "plan.html").inner_text(".card")


@pytest.mark.slow
def test_proposal_satisfies_limits_and_expects_the_predicted_time(repository, tmp_path):
    loads, _ = load_skater(repository, tmp_path, races=19)
    limits = PlanLimits(rest=["sun", "2022-01-05"], rest_days=2, daily_max=700, ramp=5)

    result = build_plan(repository.connection, None, TargetSpec(), ["2022-01-20=2"], limits=limits)

    days = result.days.set_index("day")["load"]
    ahead = days["2022-01-02":"2022-01-19"]
    assert ahead[ahead.index.day_of_week == 6].sum() == ahead["2022-01-05"] == 0
    assert ahead.max() <= 700
    assert ahead[:7].sum() <= 1.05 * result.proposal.plan.schedule.week_before
    assert (ahead == 0).rolling(7).sum().min() >= 2
    assert ahead.rolling(7).sum().max() <= np.convolve(loads[-365:], np.ones(7)).max()
    prediction = repository.predict(event="1500m", day="2022-01-20")
    expected = result.expected.iloc[0]
    assert [*expected[["expected", "low", "high"]]] == [prediction.time_s, *prediction.interval]


@pytest.mark.slow
def test_proposal_round_trips_through_files(repository, run_cli, tmp_path):
    name = "=anna, b; <i>"
    store_regular_log(repository, name)
    sheet, calendar = tmp_path / "taper.xlsx", tmp_path / "taper.ics"
    races = ["2024-02-10", "2024-02-15"]

    options = ["--race", races[0], "--race", races[1], "--spreadsheet", sheet, "--json"]
    proposed = json.loads(run_cli("plan", *options, "--calendar", calendar).stdout)
    repository.load(sheet)
    loaded = build_plan(repository.connection, None, TargetSpec(), races)

    assert proposed["proposal"] and proposed["kernel"] == "published" and not loaded.proposal
    assert loaded.to_dict()["races"] == proposed["races"]
    assert [row | {"source": None} for row in loaded.to_dict()["sessions"]] == [
        row | {"source": None} for row in proposed["sessions"]
    ]
    assert repository.sql("SELECT max(day)::text FROM features.daily").iloc[0, 0] == "2024-02-04"
    cells = [cell for row in openpyxl.load_workbook(sheet).active for cell in row]
    assert {cell.data_type for cell in cells if cell.value in (name, "=1+1")} == {"s"}
    events = Calendar.from_ical(calendar.read_bytes()).walk("VEVENT")
    assert [str(e["dtstart"].dt) for e in events] == [f"2024-02-{d:02}" for d in range(5, 16)]
    assert events[-1]["summary"] == f"{name}: Race"
    with pytest.raises(psr.PsrError, match="xlsx"):
        write_spreadsheet(loaded, tmp_path / "taper.csv")


def test_comment_cannot_add_lines_to_a_calendar(repository, tmp_path):
    comment = "easy\nEND:VEVENT\nBEGIN:VEVENT"
    insert_row(repository, "planned_session", day="2024-01-01", duration_min=30, comment=comment)

    write_calendar(build_plan(repository.connection, None, TargetSpec()), tmp_path / "plan.ics")

    (event,) = Calendar.from_ical((tmp_path / "plan.ics").read_bytes()).walk("VEVENT")
    assert event["description"] == comment


def test_gap_before_plan_is_imputed_under_accepted_kernel(repository, tmp_path):
    store_regular_log(repository)
    insert_row(repository, "fitness_parameters", tau_fit=30, tau_del=0, tau_fat=6, k=2)
    load_plan(repository, tmp_path / "plan.csv", "anna,2024-02-19,100,4,,")

    result = build_plan(repository.connection, None, TargetSpec(), ["2024-02-22"])

    logged_loads = repository.sql("SELECT load FROM features.daily ORDER BY day")["load"].to_numpy()
    loads = np.concatenate([logged_loads, logged_loads[-28:-14], [400]])
    assert result.races["form"].item() == pytest.approx(
        compute_reference_form(loads, [52], (30, 0, 6, 2))[0]
    )
    assert "assumed to repeat" in " ".join(str(result).split())


def test_simulated_sessions_are_invisible_to_other_connections(repository, database_url):
    add_session(repository, "2024-01-01")
    athlete = find_athlete(repository.connection, None)
    sessions = plans.read_completed_sessions(repository.connection, athlete).assign(
        day=pd.Timestamp("2024-01-03")
    )
    total = "SELECT sum(load) FROM features.daily"

    with (
        psr.connect(database_url) as other,
        plans.simulate_sessions(repository.connection, athlete, sessions, sessions.day[0]),
    ):
        assert (repository.sql(total).iloc[0, 0], other.sql(total).iloc[0, 0]) == (600, 300)
    assert repository.sql(total).iloc[0, 0] == 300


def test_newer_plan_replaces_the_days_that_it_spans_and_can_be_undone(repository, tmp_path):
    minutes = "SELECT duration_min FROM psr.planned_session ORDER BY day, 1"
    first = ["anna,2024-03-21,10,5,,", "anna,2024-03-22,20,5,,", "anna,2024-03-23,30,5,,"]
    load_plan(repository, tmp_path / "a.csv", *first, "anna,2024-03-24,40,5,,")

    load_plan(repository, tmp_path / "b.csv", "anna,2024-03-22,25,5,,", "anna,2024-03-24,,,rest,")

    assert repository.sql(minutes)["duration_min"].tolist() == [10, 25, 0]
    assert repository.sql("SELECT day FROM psr.exercise UNION SELECT day FROM psr.rest_day").empty
    repository.undo()
    assert repository.sql(minutes)["duration_min"].tolist() == [10, 20, 30, 40]


def test_plan_is_compared_with_log(repository, tmp_path):
    rows = ["anna,2024-01-01,60,5,,", "anna,2024-01-02,40,5,,", "anna,2024-01-04,20,5,,"]
    load_plan(repository, tmp_path / "plan.csv", *rows, "anna,2024-01-06,90,5,,")
    for day, minutes in [("2024-01-01", 50), ("2024-01-03", 20), ("2024-01-04", 20)]:
        add_session(repository, day, minutes)

    result = build_plan(repository.connection, None, TargetSpec())

    days = result.against_actual.fillna(-1)
    assert days["planned_load"].tolist() == [300, 200, 0, 100, 0, 450]
    assert days["done_load"].tolist() == [250, 0, 100, 100, -1, -1]
    assert "600, done 450, which is 75%. Missed 1 training day, and trained on 1" in str(result)
    result.save_report(tmp_path / "actual.html")
    assert "<svg" in (tmp_path / "actual.html").read_text()


def test_missing_plan_error_names_load_command(repository):
    add_session(repository, "2024-01-01")

    with pytest.raises(InvalidParameterError) as raised:
        repository.plan()

    assert Command("load FILE --as plan") in raised.value.hint.parts


def test_invalid_request_raises_structured_error(repository):
    store_regular_log(repository)
    insert_row(repository, "planned_session", day="2024-02-06", duration_min=60)
    for races, limits, error_class, parameter in [
        ([], {"ramp": 5}, InvalidParameterError, "race"),
        (["2024-02-08"], {}, InvalidDataError, None),
        (["2024-02-01"], {}, InvalidParameterError, "race"),
        (["2026-02-01"], {}, InsufficientDataError, None),
        (["3 March"], {}, InvalidParameterError, "race"),
        (["2024-03-03=-1"], {}, InvalidParameterError, "race"),
        (["2024-03-03"], {"days": 169}, InvalidParameterError, "days"),
        (["2024-03-03"], {"weekly_max": 100}, InvalidParameterError, "weekly_max"),
        (["2024-03-03"], {"rest": "s"}, InvalidParameterError, "rest"),
        (["2024-03-03"], {"daily_max": 10}, InvalidParameterError, "daily_max"),
        (["2024-03-03"], {"ramp": -5}, InvalidParameterError, "ramp"),
    ]:
        with pytest.raises(error_class) as raised:
            repository.plan(race=races, **limits)
        assert raised.value.parameter == parameter
