"""A team's administration in a real browser, from an empty store on."""

import uuid

import pytest
from playwright.sync_api import expect

import psr
from psr.jobs import users
from tests.support.dashboard import (
    DESKTOP_WIDTH,
    PHONE_WIDTH,
    open_signed_in_client,
    press_button,
)
from tests.support.rows import add_session
from tests.support.users import add_user

PASSWORD, NEW_PASSWORD, SETUP_CODE = "correct horse battery", "another long password", "c0de"
TABS_BY_ROLE = {
    "athlete": {"Account", "Athletes", "Zones"},
    "coach": {"Account", "Athletes", "Zones"},
    "analyst": {"Account", "Zones"},
}


def enter_password(page, button, password=PASSWORD, repeated=None):
    page.get_by_label("New password").fill(password)
    page.get_by_label("Repeat it").fill(repeated or password)
    press_button(page, button)


def sign_in_page(page, login):
    page.get_by_label("Name").fill(login.name)
    page.get_by_label("Password").fill(login.password)
    press_button(page, "Sign in")


@pytest.mark.slow
def test_first_administrator_invites_each_role(
    repository, database_url, start_dashboard, open_browser_page
):
    suffix = uuid.uuid4().hex[:8]
    url = start_dashboard(database_url, logins=True, setup_code=SETUP_CODE)
    page = open_browser_page(url, DESKTOP_WIDTH)
    page.expected_statuses |= {400, 410}
    page.get_by_role("link", name="Create the first one").click()
    page.get_by_label("Setup code").fill("wrong")
    page.get_by_label("Name").fill(f"Head_{suffix}")
    enter_password(page, "Create the administrator")
    assert "setup code is wrong" in page.get_by_role("alert").inner_text()
    assert repository.users().empty
    page.get_by_label("Setup code").fill(SETUP_CODE)
    enter_password(page, "Create the administrator")
    page.goto("/settings/athletes")
    for name in "Anna <b>", "Bea":
        page.get_by_label("Name").fill(name)
        press_button(page, "Add")

    links = {}
    for role in TABS_BY_ROLE:
        page.goto("/settings/users")
        page.get_by_label("Name").fill(f"{role}_{suffix}")
        page.get_by_label("Role").select_option(role)
        page.get_by_label("Anna <b>").check()
        press_button(page, "Create the invitation")
        links[role] = page.get_by_label("Link", exact=True).input_value()
    assert page.get_by_alt_text("QR code").evaluate("image => image.naturalWidth") > 150
    page.set_viewport_size({"width": PHONE_WIDTH, "height": 900})
    page.assert_accessible()
    expect(page.get_by_role("link", name="Settings")).to_be_in_viewport(ratio=1)
    assert repository.users()["can_log_in"].tolist() == [False, False, False, True]

    page.goto(f"/settings/users/coach_{suffix}")
    repository.set_user(f"coach_{suffix}", positions=True)  # After the form was displayed.
    page.get_by_label("Anna <b>").uncheck()
    page.get_by_label("Bea").check()
    page.get_by_label("Read comments").check()
    press_button(page, "Save")
    assert repository.show_user(f"coach_{suffix}") == users.Grants("coach", {2}, False, True, True)
    page.assert_accessible()

    for role, link in links.items():
        page.goto(link)
        enter_password(page, "Save and sign in")
        page.get_by_role("link", name="Settings").click()
        expect(page.get_by_role("heading", name="Password")).to_be_visible()
        tabs = set(page.get_by_label("Settings").get_by_role("link").all_inner_texts())
        assert tabs & {"Account", "Athletes", "Zones", "Users", "Backups"} == TABS_BY_ROLE[role]
    assert page.goto(links["athlete"]).status == 410
    page.goto("/setup")
    assert page.url == f"{url}login"

    page.goto("/settings/account")
    page.get_by_label("Current password").fill("not the password")
    enter_password(page, "Change password", NEW_PASSWORD)
    assert page.get_by_role("alert").inner_text() == "The current password is wrong."
    page.get_by_label("Current password").fill(PASSWORD)
    enter_password(page, "Change password", NEW_PASSWORD)
    assert "password is changed" in page.locator(".notice").inner_text()
    assert users.sign_in(database_url, f"analyst_{suffix}", NEW_PASSWORD)


@pytest.mark.slow
def test_settings_of_athletes(
    repository, database_url, start_dashboard, open_browser_page, tmp_path
):
    repository.add_athletes("Anna Berg", "A. Berg", "Cleo")
    add_session(repository, "2024-05-01", athlete="A. Berg")
    (tmp_path / "lake.csv").write_text(
        "athlete,division,swim,t1,bike,t2,run,finish\n"
        '"BERG, Anna",F30,30:00,2:00,2:30:00,2:00,1:40:00,4:44:00\n'
        "Hanna Berger,F30,31:00,2:00,2:30:00,2:00,1:40:00,4:45:00\n"
    )
    repository.load(tmp_path / "lake.csv")
    url = start_dashboard(database_url, logins=True)

    page = open_browser_page(url + "settings/athletes", PHONE_WIDTH)
    page.expected_statuses.add(400)
    sign_in_page(page, add_user(database_url, "athlete", "Anna Berg"))
    page.get_by_label("Home time zone").fill("Oslo")
    press_button(page, "Save the time zone")
    assert "Europe/Oslo" in page.get_by_role("alert").inner_text()
    page.get_by_label("Home time zone").fill("europe/oslo")
    press_button(page, "Save the time zone")
    page.goto("/settings/athletes?units=mi")
    for kind, value in ("threshold_pace", "6:40"), ("threshold_power", "250 W"):
        page.get_by_label("Kind").select_option(kind)
        page.get_by_role("textbox", name="Value Such").fill(value)
        press_button(page, "Save the threshold")
    page.assert_accessible()
    press_button(page, "Remove 250 W")
    expect(page.get_by_role("cell", name="6:40/mi", exact=True)).to_be_visible()
    settings = repository.show_athlete("Anna Berg")
    assert settings.time_zone == "Europe/Oslo"
    assert settings.thresholds["value"].tolist() == [pytest.approx(1609.344 / 400)]

    page.set_viewport_size({"width": DESKTOP_WIDTH, "height": 900})
    page.goto("/login?next=/settings/athletes/1")
    sign_in_page(page, add_user(database_url, "coach", "Anna Berg"))
    assert page.get_by_role("heading", name="Erase").count() == 0
    press_button(page, "Link BERG, Anna")
    assert repository.list_links("Anna Berg").values.tolist() == [["BERG, Anna", 1, True]]

    page.goto("/login?next=/settings/zones")
    sign_in_page(page, add_user(database_url, "admin"))
    page.get_by_role("form", name="Heart rate").get_by_label("Zone 2 from").fill("95")
    press_button(page, "Save")
    assert "above the previous" in page.get_by_role("alert").inner_text()
    page.get_by_role("form", name="Heart rate").get_by_label("Zone 2 from").fill("75.5")
    press_button(page, "Save")
    shares = repository.sql("SELECT * FROM psr.zone WHERE measure ~ 'heart' ORDER BY zone")
    assert shares["from_share"].tolist() == [0, 0.755, 0.9, 0.94, 1]

    page.goto("/settings/athletes/2")
    page.get_by_label("The same person as").select_option(label="Anna Berg")
    press_button(page, "Preview the merge")
    page.get_by_label("To confirm").fill("Anna Berg")
    press_button(page, "Merge for good")
    assert len(repository.athletes()) == 3
    page.get_by_label("To confirm").fill("a. berg")
    press_button(page, "Merge for good")
    page.get_by_label("New name").fill("Anna Dahl")
    press_button(page, "Rename")
    page.assert_accessible()
    page.goto("/settings/athletes/3")
    press_button(page, "Preview the erasure")
    page.get_by_label("To confirm").fill("Cleo")
    press_button(page, "Erase for good")
    assert repository.athletes()[["athlete", "sessions"]].values.tolist() == [["Anna Dahl", 1]]

    page.goto("/settings/backups")
    page.get_by_label("Backups to keep").fill("3")
    press_button(page, "Save the schedule")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download a new backup").click()
    assert download.value.path().read_bytes().startswith(b"PGDMP")
    assert repository.show_backups().schedule.max_count == 3


@pytest.mark.parametrize("role", ["coach", "analyst", "athlete"])
def test_only_administrators_reach_users_backups_and_identities(
    repository, database_url, start_dashboard, role
):
    repository.add_athletes("anna", "bea")
    login = add_user(database_url, role, "anna")
    form = {"name": "x", "role": "admin", "into": 2, "confirmation": "anna", "measure": "power_w"}
    form |= {"percent": [50, 60, 70, 80], "interval_days": 0, "max_count": 1}
    requests = [("GET", path) for path in ("users", f"users/{login.name}", "backups")]
    requests += [("GET", "backups/files/2024-05-01-120000Z.dump")]
    requests += [("POST", path) for path in ("users", f"users/{login.name}", "zones")]
    requests += [("POST", f"users/{login.name}/{path}") for path in ("invite", "disable", "remove")]
    requests += [("POST", f"athletes/1/{path}") for path in ("rename", "merge", "erase")]
    requests += [("POST", "backups/download"), ("POST", "backups/schedule")]

    with open_signed_in_client(start_dashboard(database_url, logins=True), login) as client:
        statuses = {
            (method, path): client.request(method, f"/settings/{path}", data=form).status_code
            for method, path in requests
        }

    assert statuses == dict.fromkeys(requests, 403)


def test_administrator_cannot_lock_themselves_out(repository, database_url, start_dashboard):
    login = add_user(database_url, "admin")
    form = {"role": "analyst", "was_role": "admin"}

    with open_signed_in_client(start_dashboard(database_url, logins=True), login) as client:
        for action in "", "/invite", "/disable", "/remove":
            assert (
                client.post(f"/settings/users/{login.name}{action}", data=form).status_code == 400
            )

    with psr.connect(users.sign_in(database_url, login.name, login.password)) as user_repository:
        assert users.whoami(user_repository.connection).role == "admin"
