"""An entry that is sent without a session is kept until it can be saved."""

import pytest
from playwright.sync_api import expect

from psr.jobs import users
from tests.support.dashboard import PHONE_WIDTH, press_button, read_rows
from tests.support.users import add_user

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def athlete(repository):
    repository.add_athletes("anna")


def sign_in(page, name, password):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    press_button(page, "Sign in")


@pytest.mark.parametrize("cause", ["expiry", "new password"])
def test_entry_is_kept_through_signing_in_again(
    database_url, start_dashboard, open_browser_page, repository, cause
):
    login = add_user(database_url, "athlete", "anna")
    page, password = (
        open_browser_page(start_dashboard(database_url, logins=True), PHONE_WIDTH),
        login.password,
    )
    page.expected_statuses.add(401)
    sign_in(page, login.name, password)
    page.goto("/athletes/1/add/session")
    if cause == "expiry":
        page.context.clear_cookies()
    else:
        password = users.set_password(repository.connection, login.name)
    page.locator("[name=duration]").fill("60")
    page.locator("[name=intensity]").fill("5")

    press_button(page, "Save")
    expect(page.locator(".notice")).to_contain_text("not saved yet")
    sign_in(page, login.name, "a wrong password")
    sign_in(page, login.name, password)
    page.assert_accessible()
    press_button(page, "Save the entry")

    assert read_rows(repository, "duration_min, intensity") == [(60, 5)]


def test_entry_is_kept_until_the_printed_link_is_opened(dashboard_url, page, repository):
    page.expected_statuses.add(401)
    page.goto("/athletes/1/add/session")
    page.locator("[name=duration]").fill("45")
    page.locator("[name=comment]").fill('"knee" & <b>\nsore')
    page.context.clear_cookies()

    press_button(page, "Save")
    assert read_rows(repository, "id") == []
    page.context.new_page().goto(dashboard_url)
    press_button(page, "Save the entry")

    assert read_rows(repository, "duration_min, comment") == [(45, '"knee" & <b>\nsore')]
