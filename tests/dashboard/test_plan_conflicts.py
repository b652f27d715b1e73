"""The plan editor beside concurrent changes, and for users who may not save."""

from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.dashboard import (
    PHONE_WIDTH,
    open_signed_in_client,
    press_button,
    read_rows,
    store_recent_training,
)
from tests.support.rows import insert_row
from tests.support.users import add_user

pytestmark = pytest.mark.slow

DAYS = [date.today() + timedelta(offset) for offset in range(4)]


@pytest.fixture(autouse=True)
def saved_plan(repository):
    store_recent_training(repository, "anna", [60] * 40)
    insert_row(repository, "planned_race", day=DAYS[3], name="Final")
    for day in DAYS[:3]:
        insert_row(repository, "planned_session", day=day, duration_min=60, intensity=5)


@pytest.fixture
def editor(page):
    page.expected_statuses.add(409)
    page.goto("/athletes/1/plan")
    page.locator(".editor").wait_for()
    return page


def enter_minutes(editor, day, minutes):
    editor.locator(f"#day-{day}").get_by_label("Minutes").fill(str(minutes))


def store_minutes(repository, day, minutes):
    repository.sql(
        "UPDATE psr.planned_session SET duration_min = %s WHERE day = %s", [minutes, day]
    )


def save_plan(editor):
    """Wait for the notice, since the update after an edit also counts as a navigation."""
    editor.get_by_role("button", name="Save").click()
    expect(editor.get_by_text("The plan is saved.")).to_be_visible()
    editor.wait_for_load_state()


def get_planned_minutes(repository):
    return [minutes for (minutes,) in read_rows(repository, "duration_min", "planned_session")]


def test_saving_keeps_a_concurrent_change_of_another_day(editor, repository):
    store_minutes(repository, DAYS[0], 20)
    enter_minutes(editor, DAYS[1], 90)

    save_plan(editor)

    assert get_planned_minutes(repository) == [20, 90, 60]


def test_conflict_stores_nothing_and_keeps_the_draft(editor, repository):
    store_minutes(repository, DAYS[0], 20)
    store_minutes(repository, DAYS[2], 30)
    enter_minutes(editor, DAYS[0], 45)
    enter_minutes(editor, DAYS[1], 90)

    press_button(editor, "Save")
    expect(editor.locator("main > .error:visible")).to_contain_text("is now: 20 min at 5")
    assert get_planned_minutes(repository) == [20, 60, 30]
    save_plan(editor)

    assert get_planned_minutes(repository) == [45, 90, 30]


def test_draft_is_saved_although_a_session_was_logged_meanwhile(editor, repository):
    enter_minutes(editor, DAYS[0], 45)
    enter_minutes(editor, DAYS[1], 90)
    repository.add("session", "anna", day=DAYS[0], duration=50, intensity=5)

    save_plan(editor)

    assert get_planned_minutes(repository) == [45, 90, 60]


def test_edits_survive_navigation_and_an_invalid_cell_is_marked(editor, repository):
    first_day, second_day = (editor.locator(f"#day-{day}") for day in DAYS[:2])
    intensity = first_day.get_by_label("Intensity")
    intensity.fill("14")
    expect(intensity).to_have_attribute("aria-invalid", "true")
    expect(first_day).to_contain_text("from 0 to 10")
    expect(editor.locator("#plan-summary")).to_contain_text("Correct 1 marked cell")
    second_day.get_by_label("Lock").check()
    second_day.get_by_label("Add a session").click()
    second_day.get_by_label("Minutes").last.fill("240")
    editor.get_by_role("link", name="Compliance").click()
    editor.get_by_role("link", name="Sessions").click()

    expect(intensity).to_have_value("14")
    expect(second_day).to_contain_text("Give the intensity")
    editor.expected_statuses.add(400)
    press_button(editor, "Save")
    expect(editor.locator("main > .error:visible")).to_contain_text("Correct 2 marked cells")
    assert get_planned_minutes(repository) == [60, 60, 60]
    intensity.fill("6,5")
    second_day.get_by_label("Intensity").last.fill("2")
    with editor.expect_navigation():
        editor.get_by_label("Plan up to").dispatch_event("change")
    save_plan(editor)

    assert read_rows(repository, "duration_min, intensity, is_locked", "planned_session") == [
        (60, 6.5, False),
        (60, 5, True),
        (60, 5, None),
        (240, 2, True),
    ]
    editor.set_viewport_size({"width": PHONE_WIDTH, "height": 800})


def test_athlete_is_offered_no_control_that_changes_races_or_plans(
    database_url, start_dashboard, open_browser_page
):
    login = add_user(database_url, "athlete", "anna")
    page = open_browser_page(start_dashboard(database_url, logins=True))
    page.request.post("/login", form={"name": login.name, "password": login.password})

    for path, loaded_selector in ("/athletes/1/plan", ".editor"), ("/squad", ".roster"):
        page.goto(path)
        page.locator(loaded_selector).wait_for()
        labels = set(page.locator("main button").all_text_contents())
        assert not labels & {"Save", "Remove", "Add the race"}


def test_athlete_cannot_remove_a_race(database_url, start_dashboard):
    with open_signed_in_client(
        start_dashboard(database_url, logins=True), add_user(database_url, "athlete", "anna")
    ) as client:
        assert client.post("/athletes/1/races/1/delete").status_code == 403


@pytest.mark.parametrize("race_path", ["races/2", f"race-days/{DAYS[0]}"])
def test_removing_a_missing_race_is_an_error(client, race_path):
    assert client.post(f"/athletes/1/{race_path}/delete").status_code == 404
