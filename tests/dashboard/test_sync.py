"""The sync page, as each role."""

import pytest
from playwright.sync_api import expect

from tests.support.dashboard import DESKTOP_WIDTH, PHONE_WIDTH, press_button
from tests.support.sync_services import KEY, FakeIntervals, serve_fake
from tests.support.users import add_user


@pytest.mark.slow
def test_each_role_manages_only_its_own_keys(
    repository, database_url, start_dashboard, open_browser_page, monkeypatch
):
    repository.add_athletes("Anna")
    url = start_dashboard(database_url, logins=True)

    def open_page(role, width):
        login, page = (
            add_user(database_url, role, "Anna"),
            open_browser_page(f"{url}settings/sync", width),
        )
        page.get_by_label("Name").fill(login.name)
        page.get_by_label("Password").fill(login.password)
        press_button(page, "Sign in")
        return page

    coach = open_page("coach", DESKTOP_WIDTH)
    expect(coach.get_by_role("button", name="Connect Garmin")).to_have_count(0)
    coach.get_by_label("intervals.icu API key").fill("expired-key")
    press_button(coach, "Connect intervals.icu")
    with serve_fake(FakeIntervals()) as service:
        monkeypatch.setenv("PSR_INTERVALS_URL", service.url)
        repository.sync()
        coach.reload()
        expect(coach.get_by_text("rejected the key")).to_be_visible()
        coach.get_by_text("Replace the key").click()
        coach.get_by_label("New key").fill(KEY)
        press_button(coach, "Replace")
        assert [source.error for source in repository.sync().sources] == [None]

    athlete = open_page("athlete", PHONE_WIDTH)
    expect(athlete.get_by_role("button", name="intervals.icu")).to_have_count(0)
    athlete.get_by_label("Garmin Personal API key").fill(KEY)
    press_button(athlete, "Connect Garmin")
    expect(athlete.get_by_role("heading", name="Garmin (Anna)")).to_be_visible()
    assert KEY not in athlete.content() + coach.content()
    athlete.assert_accessible()
    press_button(athlete, "Remove")
    assert [source["kind"] for source in repository.sync_sources()] == ["intervals"]
