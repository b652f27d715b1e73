"""The private calendar feed, and the planned session on Today."""

from datetime import date, timedelta

import httpx
import pytest
from icalendar import Calendar
from lxml import html

from tests.support.dashboard import open_signed_in_client
from tests.support.rows import insert_row
from tests.support.users import add_user

pytestmark = pytest.mark.slow

TEXT = "<b>hills</b>;\r\nEND:VEVENT"


@pytest.fixture(autouse=True)
def saved_plans(repository):
    for name, comment in ("anna", TEXT), ("bea", "concealed"):
        session = {"duration_min": 45, "intensity": 6, "type": "run", "comment": comment}
        insert_row(repository, "planned_session", name, day=date.today(), **session)
    insert_row(repository, "planned_race", day=date.today() + timedelta(1), name="Cup")


@pytest.fixture
def url(start_dashboard, database_url):
    return start_dashboard(database_url, logins=True)


def create_link(client):
    (link,) = html.fromstring(client.post("/athletes/1/plan/feeds").text).xpath(
        "//*[@name='link']/@value"
    )
    return link


def fetch_feed(link):
    return httpx.get(link, trust_env=False)


def test_athlete_subscribes_and_revokes(repository, database_url, url, tmp_path):
    with open_signed_in_client(url, add_user(database_url, "athlete", "anna")) as client:
        link = create_link(client)
        token = link.rpartition("/")[2].removesuffix(".ics")
        session, race = Calendar.from_ical(fetch_feed(link).content).events
        today = html.fromstring(client.get("/athletes/1/today").text).get_element_by_id("planned")
        repository.export(tmp_path / "export")

        assert (session["summary"], race["summary"]) == (
            "anna: run 45 min at 6",
            "anna: Race (Cup)",
        )
        assert session["description"].split() == TEXT.split()
        assert "Run 45 min at 6" in today.text_content() and "<b>hills" in today.text_content()
        assert token not in client.get("/athletes/1/plan/feeds").text
        assert token not in str(
            repository.sql("SELECT t::text FROM psr.calendar_feed t").iloc[0, 0]
        )
        exported = {path.stem for path in tmp_path.rglob("*.csv")}
        assert "planned_session" in exported and "calendar_feed" not in exported
        assert fetch_feed(link.replace(token, token[:-1])).status_code == 404
        assert client.post("/athletes/2/plan/feeds").status_code == 404
        client.post("/athletes/1/plan/feeds/1/delete")
    assert fetch_feed(link).status_code == 404


def test_feed_has_only_the_rights_of_its_user(repository, database_url, url):
    login, owner_link = add_user(database_url, "coach", "anna"), repository.add_feed("anna").path
    with open_signed_in_client(url, login) as client:
        link = create_link(client)
        assert client.post("/athletes/1/plan/feeds/1/delete").status_code == 404
    assert "45 min" in (text := fetch_feed(link).text) and "hills" not in text

    repository.sql("UPDATE psr.squad SET athlete_id = 2")
    assert fetch_feed(link).status_code == 404
    repository.sql("UPDATE psr.squad SET athlete_id = 1")
    repository.disable_user(login.name)
    assert fetch_feed(link).status_code == 404
    repository.sql("UPDATE psr.calendar_feed SET member = %s", [login.name])
    assert fetch_feed(url + owner_link[1:]).status_code == 200
    repository.remove_user(login.name)
    assert fetch_feed(url + owner_link[1:]).status_code == 404


def test_feed_ends_with_its_athlete(repository):
    for name in "anna", "bea":
        repository.add_feed(name)

    repository.merge_athletes("bea", "anna")
    assert [row["feed"] for row in repository.feeds()] == [1]
    repository.erase_athlete("anna", yes=True)
    assert repository.feeds() == []
