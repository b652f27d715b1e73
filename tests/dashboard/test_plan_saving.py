"""The plan that the editor shows is the one that is saved, and the one that `psr plan` judges."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from lxml import html

from psr.dashboard import precompute
from psr.reporting.plan.text import format_summary_line
from psr.store.queries import squad_overview
from tests.support.careers import store_frame
from tests.support.dashboard import store_recent_training
from tests.support.rows import add_result, insert_row

DAYS = pd.date_range("2024-01-01", "2024-06-30")
FIRST_RACE, LAST_RACE = date(2024, 7, 28), date(2024, 8, 25)
EDITOR_PATH = f"/athletes/1/plan?race={LAST_RACE}"


@pytest.fixture(autouse=True)
def training_log(repository):
    """Store a simulated log with Mondays off and a session of type race every Saturday."""
    minutes = np.resize([40, 90], len(DAYS))
    types = np.where(DAYS.day_of_week == 5, "race", "run")
    sessions = pd.DataFrame({"day": DAYS, "duration_min": minutes, "intensity": 5, "type": types})
    store_frame(repository, "exercise", sessions[DAYS.day_of_week != 0])


@pytest.fixture(autouse=True)
def synchronous_analysis(monkeypatch):
    """Run the editor's analysis in the request, which saves starting a worker process."""

    def run_analysis(context, computation, athlete, target_spec):
        return computation(context.repository, athlete, target_spec, lambda done, total: None), None

    monkeypatch.setattr(precompute, "poll_result", run_analysis)


def open_editor(client):
    return html.fromstring(client.get(EDITOR_PATH).text)


def submit_editor(client, page, action, **overrides):
    """Post the editor's form with the button `action`. Each override fills a whole column."""
    fields = {"do": [action]}
    for element in page.xpath("//*[@id='plan-form']//*[self::input or self::select][@name]"):
        if element.get("type") != "checkbox" or element.checked:
            value = overrides.get(element.name, element.value or "")
            fields.setdefault(element.name, []).append(value)
    fields |= {name: overrides[name] for name in ("locked", "rest") if name in overrides}
    return html.fromstring(client.post(EDITOR_PATH, data=fields).text)


def get_summary(page):
    return page.get_element_by_id("plan-summary").text_content()


def list_race_days(repository):
    return squad_overview.read_upcoming_races(repository.connection, [1], date.min)[
        "day"
    ].dt.date.tolist()


def test_saving_repeated_weeks_enters_no_race(repository, client):
    submit_editor(client, open_editor(client), "save")

    assert len(repository.sql("SELECT * FROM psr.planned_session")) >= 42
    assert list_race_days(repository) == []


def test_race_that_is_only_a_planned_session_can_be_removed(repository, client):
    insert_row(
        repository, "planned_session", day=FIRST_RACE, duration_min=20, intensity=9, type="race"
    )

    (action,) = open_editor(client).xpath("//form[contains(@action, '/delete')]/@action")
    client.post(action)

    assert list_race_days(repository) == []
    assert repository.sql("SELECT duration_min FROM psr.planned_session").iloc[0, 0] == 20


@pytest.mark.slow
def test_proposal_for_two_races_is_saved_completely(repository, client):
    for day in FIRST_RACE, LAST_RACE:
        client.post("/races", data={"day": str(day), "athlete_id": 1})

    proposed = submit_editor(client, open_editor(client), "propose")
    submit_editor(client, proposed, "save")

    stored = repository.sql("SELECT * FROM psr.planned_session WHERE duration_min > 0 ORDER BY day")
    for name in "type", "sport", "category", "example_day":
        cells = [cell.value for cell in proposed.xpath(f"//*[@name='{name}']") if cell.value]
        assert cells == [str(value)[:10] for value in stored[name]]
    saved = repository.plan(race=LAST_RACE)
    assert saved.proposal is None and set(saved.sessions["source"]) == {"planned", "race"}
    assert saved.sessions["day"].min() == DAYS[-1] + pd.Timedelta(days=1)
    assert get_summary(proposed) == get_summary(open_editor(client)) == format_summary_line(saved)


def test_plan_without_intensities_is_not_saved_and_stays_editable(repository, client):
    rejected = submit_editor(client, open_editor(client), "save", intensity="")

    assert "give no load" in get_summary(rejected)
    assert repository.sql("SELECT * FROM psr.planned_session").empty
    submit_editor(client, rejected, "save", intensity="5")
    assert not repository.sql("SELECT * FROM psr.planned_session").empty


@pytest.mark.slow
def test_proposal_keeps_rest_days_and_locks_and_names_a_conflict(repository, client):
    submit_editor(client, open_editor(client), "save")
    tuesday, friday = "2024-07-02", "2024-07-05"
    query = "SELECT duration_min, intensity FROM psr.planned_session WHERE day = %s"
    locked_session = repository.sql(query, [tuesday])

    rejected = submit_editor(client, open_editor(client), "propose", locked=friday, rest="friday")
    invalid = submit_editor(client, rejected, "propose", taper_days="1.5")
    proposed = submit_editor(client, invalid, "propose", locked=tuesday, taper_days="9")
    submit_editor(client, proposed, "save")

    assert "“Always rest on” conflicts with the locked" in rejected.text_content()
    assert invalid.xpath("//*[@aria-invalid]/@name") == ["taper_days"]
    assert "takes 9 days" in proposed.get_element_by_id("proposal-notes").text_content()
    assert repository.sql(query, [tuesday]).equals(locked_session)
    fridays = repository.sql("SELECT * FROM psr.planned_session WHERE extract(dow FROM day) = 5")
    assert fridays["duration_min"].tolist() == [0] * 8


@pytest.mark.slow
def test_todays_race_and_result_block_no_later_plan(repository, client):
    today = date.today()
    store_recent_training(repository, "anna", [60] * 30)
    for offset in 0, 10:
        insert_row(repository, "planned_race", day=today + timedelta(offset), name="City 10K")
    race_day = client.get(f"/athletes/1/plan?race={today}").text
    add_result(repository, today)

    page = html.fromstring(client.get("/athletes/1/plan").text)

    assert "No training day remains" in race_day
    assert page.xpath("//*[@class='plan-day']/@id") == [
        f"day-{today + timedelta(offset)}" for offset in range(1, 10)
    ]
    assert get_summary(page).startswith("Form")
