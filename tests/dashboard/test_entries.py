import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.dashboard import PHONE_WIDTH, press_button, read_rows
from tests.support.device_files import encode_fit, simulate_track
from tests.support.users import add_user

pytestmark = pytest.mark.slow

TODAY = date.today()


@pytest.fixture(autouse=True)
def anna(repository):
    """She has id 1."""
    repository.add_athletes("Anna <b>", "Ben")
    return "Anna <b>"


def test_session_is_added_corrected_deleted_and_restored(page, repository):
    page.expected_statuses.add(400)
    page.goto("/athletes/1/add/session?day=2024-05-04")
    page.get_by_label("Duration").first.focus()
    for text in "1h30", "14":
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    with page.expect_navigation():
        page.keyboard.type("<i>ice\n")
    expect(page.locator("[name=intensity]")).to_be_focused()
    expect(page.locator("form .error")).to_contain_text("Intensity is 14, but the scale is 0 to 10")
    page.assert_accessible()
    page.keyboard.press("ControlOrMeta+a")
    with page.expect_navigation():
        page.keyboard.type("6,5\n")
    assert read_rows(repository, "day::text, duration_min, intensity, type") == [
        ("2024-05-04", 90, 6.5, "<i>ice")
    ]

    page.goto("/athletes/1/edit/session/1")
    repository.correct("session", 1, intensity=8)
    page.locator("[name=duration]").fill("80")
    press_button(page, "Save")
    assert read_rows(repository, "duration_min, intensity") == [(80, 8)]

    page.goto("/athletes/1/edit/session/1")
    expect(page.locator(".change").first).to_contain_text("Duration: 90 → 80")
    page.assert_accessible()
    press_button(page, "Delete")
    assert read_rows(repository, "id") == []
    press_button(page, "Take back: deleted")
    assert read_rows(repository, "id, duration_min") == [(1, 80)]
    expect(page.locator(".change").first).to_contain_text("<i>ice, 80 min, RPE 8")


def test_result_is_entered_excluded_and_included_on_phone(
    dashboard_url, open_browser_page, repository
):
    page = open_browser_page(dashboard_url, PHONE_WIDTH)
    page.goto("/athletes/1/add/result?day=2024-05-04")
    page.locator("[name=event]").fill("1500m")
    page.locator("[name=time]").fill("1:57.32")
    press_button(page, "Save and add another")
    assert read_rows(repository, "time_s", "result") == [(117.32,)]

    page.goto("/athletes/1/edit/result/1")
    page.get_by_label("Why").fill("fell")
    page.assert_accessible()
    press_button(page, "Leave it out")
    assert read_rows(repository, "kind, event, reason", "mark") == [("race", "1500m", "fell")]
    repository.correct("result", 1, day="2024-05-05")
    page.reload()
    press_button(page, "Count this race again")
    assert read_rows(repository, "id", "mark") == []


def test_illness_is_marked_and_unmarked(page, repository):
    page.expected_statuses.add(400)
    page.goto("/athletes/1/marks")
    page.assert_accessible()
    page.get_by_label("First day").fill("2024-05-04")
    page.get_by_label("Last day").fill("2024-05-01")
    press_button(page, "Mark")
    expect(page.locator("main > .error:visible")).to_contain_text("is before the first")
    page.get_by_label("Last day").fill("2024-05-08")
    press_button(page, "Mark")
    assert read_rows(repository, "kind, last_day - first_day", "mark") == [("illness", 4)]
    page.assert_accessible()

    press_button(page, "Remove")
    expect(page.locator(".empty")).to_contain_text("Nothing is marked")


@pytest.mark.parametrize(
    ("kind", "fields", "table"),
    [("test", {"test": "CMJ"}, "test_result"), ("reading", {"measure": "hrv"}, "readiness")],
)
def test_tests_and_readings_are_entered_and_corrected(client, repository, kind, fields, table):
    assert "Such as" in client.get(f"/athletes/1/add/{kind}").text
    client.post(f"/athletes/1/add/{kind}", data={"day": "2024-05-04", "value": "41,5"} | fields)
    assert 'value="41.5"' in client.get(f"/athletes/1/edit/{kind}/1").text

    assert client.post(f"/athletes/2/edit/{kind}/1", data={"value": "1"}).status_code == 404
    client.post(f"/athletes/1/edit/{kind}/1", data={"value": "42"})

    assert read_rows(repository, "value", table) == [(42,)]


def test_athlete_signs_in_and_enters_rpe_in_two_taps(
    database_url, start_dashboard, open_browser_page, repository, anna
):
    repository.add("reading", anna, day=TODAY - timedelta(1), measure="hrv", value=70)
    login = add_user(database_url, "athlete", anna)
    page = open_browser_page(start_dashboard(database_url, logins=True), PHONE_WIDTH)
    page.expected_statuses.update([400, 403, 404])
    page.get_by_label("Name").fill(login.name)
    page.get_by_label("Password").fill(login.password)
    press_button(page, "Sign in")
    assert page.url.endswith("/athletes/1/today")
    page.assert_accessible()
    sizes = [tap.bounding_box() for tap in page.locator(".tap-targets > *").all()]
    assert min(min(size["width"], size["height"]) for size in sizes) >= 48

    page.get_by_role("button", name="7 Very hard").click()
    expect(page.get_by_role("alert")).to_contain_text("First tap how long")
    page.get_by_label("60 min").check()
    press_button(page, "7 Very hard")
    assert read_rows(repository, "day, duration_min, intensity") == [(TODAY, 60, 7)]

    page.get_by_label("HRV").fill("68,5")
    press_button(page, "Save readings")
    assert read_rows(repository, "value", "readiness") == [(70,), (68.5,)]
    assert repository.history(anna)["who"].tolist()[:2] == [login.name] * 2
    refused = ["/athletes/2/today", "/load", "/athletes/1/add/result"]
    assert [page.goto(path).status for path in refused] == [404, 403, 403]


def test_double_tap_adds_one_session(client, repository):
    ticket = re.search(r'name="ticket" value="(.*?)"', client.get("/athletes/1/today").text)[1]

    def tap(rating):
        form = {"ticket": ticket, "duration": "60", "intensity": rating}
        return client.post(f"/athletes/1/today/session?day={TODAY}", data=form)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(tap, "66"))

    assert read_rows(repository, "intensity") == [(6,)]


def test_one_tap_rates_a_recorded_session(page, repository, anna, tmp_path):
    (tmp_path / "run.fit").write_bytes(encode_fit(simulate_track(seconds=600)))
    repository.load(tmp_path / "run.fit", athlete=anna)
    page.goto("/today")
    page.assert_accessible()
    page.get_by_role("link", name=anna).click()
    page.goto(page.url + "?day=2024-05-04")

    press_button(page, "5 Hard")

    assert read_rows(repository, "duration_min, intensity, intensity_source") == [
        (10, 5, "corrected")
    ]
    expect(page.locator(".badge")).to_have_text("RPE 5")


def test_one_invalid_reading_rejects_the_form(client, repository):
    form = {"reading:sleep_duration": "7:30", "reading:resting_pulse": "low"}

    response = client.post(f"/athletes/1/today/readings?day={TODAY}", data=form)

    assert "not a number" in response.text and 'value="7:30"' in response.text
    assert read_rows(repository, "id", "readiness") == []


def test_edits_preserve_comments_that_the_coach_cannot_read(
    database_url, start_dashboard, client, repository, anna
):
    repository.add("session", anna, day="2024-05-04", duration=60, comment="sore knee")
    repository.mark("illness", "2024-05-04", athlete=anna, reason="sore throat")
    login = add_user(database_url, "coach", anna)
    client.base_url = start_dashboard(database_url, logins=True).partition("?")[0]
    client.post("/login", data={"name": login.name, "password": login.password})

    client.post("/athletes/1/edit/session/1", data={"duration": "70"}).raise_for_status()
    client.post("/athletes/1/edit/session/1/delete").raise_for_status()
    deletion_id = repository.sql("SELECT max(id) FROM psr.correction").iat[0, 0]
    client.post(f"/athletes/1/history/{deletion_id}/take-back").raise_for_status()
    client.post(
        "/athletes/1/marks", data={"kind": "travel", "first_day": "2024-05-09"}
    ).raise_for_status()

    assert read_rows(repository, "duration_min, comment") == [(70, "sore knee")]
    for path in "edit/session/1", "history", "marks":
        assert "sore" not in client.get(f"/athletes/1/{path}").raise_for_status().text
