"""Today on a phone: chosen questions, installation, and entries made without a connection."""

from datetime import UTC, date, datetime, timedelta

import pytest
from playwright.sync_api import expect
from starlette.responses import Response

from psr.dashboard.middleware import SecurityMiddleware
from tests.support.dashboard import PHONE_WIDTH, press_button, read_rows
from tests.support.users import add_user

TODAY = date.today()


@pytest.fixture(autouse=True)
def athletes(repository):
    repository.add_athletes("anna", "bea")


def sign_in(page, login):
    page.get_by_label("Name").fill(login.name)
    page.get_by_label("Password").fill(login.password)
    press_button(page, "Sign in")


def wait_until_cached(page):
    # The page's security policy forbids the eval that wait_for_function needs.
    page.evaluate("""async () => {
        while (!(navigator.serviceWorker.controller && await caches.match("/today")))
            await new Promise((resolve) => setTimeout(resolve, 20));
    }""")


async def respond_as_proxy(middleware, request):
    return Response(status_code=502)


def enter_session(page, minutes):
    page.get_by_label(f"{minutes} min").check()
    page.get_by_label("A new session").get_by_role("button", name="5 Hard").click()


@pytest.mark.slow
def test_offline_entries_are_saved_once_on_their_day_and_only_by_their_user(
    repository, database_url, start_dashboard, open_browser_page, monkeypatch
):
    repository.add("reading", "anna", day=TODAY, measure="resting_pulse", value=48.25)
    athlete, coach = add_user(database_url, "athlete", "anna"), add_user(database_url, "admin")
    page = open_browser_page(start_dashboard(database_url, logins=True), PHONE_WIDTH)
    page.expected_statuses.update([401, 502, "net::ERR_"])
    queued = page.locator(".queued-entry")
    sign_in(page, athlete)
    wait_until_cached(page)
    manifest = page.request.get(page.locator("[rel=manifest]").get_attribute("href")).json()
    assert all(page.request.get(icon["src"]).ok for icon in manifest["icons"])

    # Chromium's offline emulation can lapse during a navigation, so the server fails too.
    monkeypatch.setattr(SecurityMiddleware, "_check_request", respond_as_proxy)
    page.context.set_offline(True)
    page.clock.set_fixed_time(datetime.now(UTC) - timedelta(2))
    page.goto(manifest["start_url"])
    assert "48.25" not in page.content()
    enter_session(page, 60)
    page.get_by_label("Readiness").fill("7")
    page.get_by_role("button", name="Save readings").click()
    page.reload()
    expect(queued).to_have_count(2)
    page.assert_accessible()

    page.context.clear_cookies()  # First, because going online sends the queue.
    page.context.set_offline(False)
    monkeypatch.undo()
    page.evaluate("flushQueue()")
    queued.get_by_role("link", name="Sign in").click()
    sign_in(page, coach)
    wait_until_cached(page)
    assert page.evaluate("caches.match('/athletes/1/today').then(Boolean)") is False
    assert (queued.count(), read_rows(repository, "id")) == (0, [])
    press_button(page, "Sign out")
    sign_in(page, athlete)

    expect(page.locator(".notice")).to_contain_text("Saved: 1 reading")
    assert queued.count() == 0
    assert read_rows(repository, "day, duration_min") == [(TODAY - timedelta(2), 60)]
    assert read_rows(repository, "day, value", "readiness")[1:] == [(TODAY - timedelta(2), 7)]
    assert set(repository.history("anna")["who"][:2]) == {athlete.name}


@pytest.mark.slow
def test_coach_chooses_questions_and_answers_survive_a_lost_response_and_a_conflict(
    repository, dashboard_url, open_browser_page
):
    page = open_browser_page(dashboard_url, PHONE_WIDTH)
    page.expected_statuses.update([409, "net::ERR_"])
    page.goto("/settings/questions")
    page.get_by_role("checkbox", name="Pain").check()
    page.get_by_role("checkbox", name="Can you train today?").check()
    press_button(page, "Save the questions")
    page.goto("/athletes/1/today")

    page.route("**/today/session*", lambda route: (route.fetch(), route.abort()), times=1)
    enter_session(page, 45)
    expect(page.locator(".queued-entry")).to_contain_text("anna: 45 min, RPE 5")
    page.context.clear_cookies()  # A new session does not remember the form.
    page.goto(dashboard_url)
    expect(page.locator(".queued-entry")).to_have_count(0)
    assert read_rows(repository, "duration_min") == [(45,)]

    page.goto("/athletes/1/today")
    page.context.set_offline(True)
    page.get_by_role("group", name="Pain").get_by_label("6").check()
    page.get_by_label("Not at all").check()
    page.get_by_role("button", name="Save readings").click()
    expect(page.locator(".queued-entry")).to_have_count(1)
    repository.add("reading", "anna", day=TODAY, measure="pain", value=2)
    page.context.set_offline(False)
    press_button(page, "Review")
    expect(page.locator(".today .error")).to_contain_text("pain is now 2")
    page.assert_accessible()
    press_button(page, "Save readings")

    assert page.locator(".queued-entry").count() == 0
    episodes = repository.connection.execute("SELECT kind, onset, days_lost FROM features.episode")
    assert episodes.fetchall() == [("injury", TODAY, 1)]


def test_queued_entry_takes_the_date_of_its_athlete_and_is_rejected_for_another_user(
    repository, client
):
    repository.set_athlete("anna", time_zone="Pacific/Auckland")
    form = {
        "was_today": "2024-05-01",
        "made_at_ms": int(datetime(2024, 5, 3, 19, tzinfo=UTC).timestamp() * 1000),
        "entry_key": "a",
        "reading:hrv": "70",
        "was_reading:hrv": "65",
        "reading:weight": "60",
        "was_reading:weight": "60",
    }
    url = "/athletes/1/today/readings?day=2024-05-01"

    assert client.post(url, data=form | {"user_key": "other"}).status_code == 403
    assert client.post("/athletes/1/add/reading", data={"user_key": "other"}).status_code == 403
    assert client.get("/today?offline_user=other").status_code == 403
    assert client.post(url, data=form | {"made_at_ms": "9" * 30}).status_code == 400
    client.post(url, data=form)
    assert read_rows(repository, "day, value", "readiness") == [(date(2024, 5, 4), 70)]
    repository.delete("reading", 1)
    client.post(url, data=form)

    assert read_rows(repository, "id", "readiness") == []
