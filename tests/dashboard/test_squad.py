from datetime import date, datetime, timedelta
from unittest.mock import ANY
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from psr.jobs.squad_overview import build_squad_overview
from psr.reporting.squad_overview import describe_flag
from tests.support.careers import store_career
from tests.support.dashboard import PHONE_WIDTH, press_button, store_recent_training
from tests.support.rows import ensure_athlete, insert_row

TODAY = date.today()


@pytest.fixture
def stored_squad(repository):
    store_recent_training(repository, "steady", [60] * 60)
    store_recent_training(repository, "rising", [60] * 53 + [120] * 7)
    store_recent_training(repository, "easing", [60] * 53 + [10] * 7)
    store_recent_training(repository, "tired", [60] * 393 + [80] * 7)
    store_recent_training(repository, "silent", [60] * 60, days_ago=12)
    store_recent_training(repository, "retired", [60] * 60, days_ago=200)
    store_recent_training(repository, "injured", [60] * 60, days_ago=12)
    repository.mark("injury", TODAY - timedelta(11), TODAY + timedelta(9), athlete="injured")
    store_recent_training(repository, "sleepless", [60] * 60)
    for days_ago, hours in enumerate([4] + [7.5, 8.5] * 10):
        insert_row(
            repository,
            "readiness",
            "sleepless",
            day=TODAY - timedelta(days_ago),
            measure="sleep",
            value=hours,
        )


def test_overview_flags_exactly_the_expected_athletes(repository, stored_squad):
    flagged = build_squad_overview(repository.connection).flagged_athletes

    assert {row.athlete: list(map(describe_flag, row.flags)) for row in flagged.itertuples()} == {
        "rising": ["The last 7 days' load is 1.6 times the four-week average."],
        "easing": ["The last 7 days' load is 21% of the four-week average."],
        "tired": [ANY],
        "silent": ["Nothing logged for 12 days."],
        "sleepless": ["Unusually low sleep: 4, against a usual 7.5 to 8.5."],
    }


@pytest.mark.parametrize("kernel", [None, (30, 0, 9, 1.5)])
def test_form_is_that_of_the_view(repository, kernel):
    store_career(repository)
    if kernel:
        names = ("tau_fit", "tau_del", "tau_fat", "k")
        insert_row(
            repository,
            "fitness_parameters",
            measure="duration",
            **dict(zip(names, kernel, strict=True)),
        )
    form = repository.sql("""SELECT form FROM features.fitness_fatigue
                       WHERE day BETWEEN date '2022-06-01' - 180 AND '2022-06-01' ORDER BY day""")[
        "form"
    ]

    row = build_squad_overview(repository.connection, date(2022, 6, 1)).athletes.iloc[0]
    assert row["form"] == pytest.approx(form.iloc[-1], rel=1e-5)
    assert row["form_rank"] == (form[:-1] < form.iloc[-1]).mean()


@pytest.mark.slow
def test_empty_store_links_to_the_upload_page(page):
    expect(page.get_by_role("heading", name="No athletes yet")).to_be_visible()
    expect(page.locator("main").get_by_role("link", name="Load files")).to_have_attribute(
        "href", "/load"
    )


def test_inactive_log_is_shown_at_its_last_day(repository, client):
    store_recent_training(repository, "retired", [60] * 60, days_ago=200)

    assert build_squad_overview(repository.connection).day == TODAY - timedelta(199)
    assert "the morning after the logs end" in client.get("/").text


@pytest.mark.slow
def test_race_can_be_added_by_keyboard(repository, stored_squad, page):
    expect(page.get_by_role("heading", name="5 athletes need a look")).to_be_visible()
    page.assert_accessible()

    def focus_by_tab(text):
        focused = "() => (document.activeElement.labels?.[0] ?? document.activeElement).innerText"
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate(focused).strip() == text:
                return
        raise AssertionError(f"Tab never reaches {text}")

    focus_by_tab("Add a race")
    page.keyboard.press("Enter")
    focus_by_tab("Race")
    page.keyboard.type("Spring cup")
    focus_by_tab("Date")
    page.keyboard.type(f"{TODAY + timedelta(10):%m%d%Y}")
    focus_by_tab("steady")
    page.keyboard.press("Space")
    focus_by_tab("Add the race")
    page.keyboard.press("Enter")

    expect(page.locator("li", has_text="Spring cup")).to_contain_text("in 10 days")
    assert repository.sql("SELECT athlete_id FROM psr.planned_race").iloc[0, 0] == ensure_athlete(
        repository, "steady"
    )
    page.set_viewport_size({"width": 390, "height": 800})


def store_short_night(repository, name, day):
    for days_ago, hours in enumerate([4] + [7.5, 8.5] * 10):
        insert_row(
            repository,
            "readiness",
            name,
            day=day - timedelta(days_ago),
            measure="sleep",
            value=hours,
        )


@pytest.fixture
def local_days(repository):
    """Two athletes whose time zones are 25 hours apart, so their dates always differ."""
    days = {}
    for name, zone in ("east", "Pacific/Kiritimati"), ("west", "Pacific/Pago_Pago"):
        days[name] = datetime.now(ZoneInfo(zone)).date()
        insert_row(repository, "exercise", name, day=days[name], duration_min=60, intensity=5)
        repository.sql("UPDATE psr.athlete SET time_zone = %s WHERE name = %s", [zone, name])
    return days


def test_each_athlete_is_assessed_on_the_date_of_their_time_zone(repository, local_days):
    for name, day in local_days.items():
        store_short_night(repository, name, day)

    flagged = build_squad_overview(repository.connection).flagged_athletes

    assert dict(zip(flagged["athlete"], flagged["day"], strict=True)) == local_days


def test_logging_view_counts_days_in_the_time_zone_of_the_athlete(repository, local_days):
    assert repository.sql("SELECT silent_days FROM features.logging")["silent_days"].tolist() == [
        0,
        0,
    ]


def test_current_reading_counts_although_the_log_ended_long_ago(repository):
    store_recent_training(repository, "retired", [60] * 60, days_ago=200)
    store_short_night(repository, "retired", TODAY)

    assert build_squad_overview(repository.connection).flagged_athletes["day"].tolist() == [TODAY]


@pytest.mark.slow
def test_link_opens_the_athlete_with_the_same_day_and_reason(repository, page):
    day = TODAY - timedelta(100)
    store_short_night(repository, "sleepless", day)
    insert_row(repository, "readiness", "sleepless", day=TODAY, measure="sleep", value=8)
    page.goto(f"/squad?day={day}")

    page.locator(".flagged").get_by_role("link", name="sleepless").click()

    expect(page.get_by_label("Needs a look")).to_contain_text("Unusually low sleep: 4")


@pytest.mark.slow
def test_squad_without_data_is_not_reported_as_within_range(repository, client):
    repository.add_athletes("anna")

    html = client.get("/squad").text

    assert "nothing unusual" not in html and "1 athlete has too little recent data" in html


@pytest.mark.slow
def test_coach_dismisses_a_flag_and_sets_a_limit_on_a_phone(repository, page):
    store_recent_training(repository, "anna", [60] * 60)
    store_short_night(repository, "anna", TODAY)
    repository.mark("injury", TODAY - timedelta(30), TODAY - timedelta(21))
    page.set_viewport_size({"width": PHONE_WIDTH, "height": 800})
    page.goto("/squad")
    for cell in page.locator(".roster td:visible").all():
        box = cell.bounding_box()
        assert box["x"] + box["width"] <= PHONE_WIDTH

    press_button(page, "Dismiss: sleep of anna")
    expect(page.get_by_role("heading", name="Nobody needs a look")).to_be_visible()

    page.goto("/settings/flags")
    page.get_by_label("Signal", exact=False).first.select_option("Load ratio")
    page.get_by_label("Also flag above").fill("0.9")
    press_button(page, "Save the limits")
    page.assert_accessible()
    page.goto("/squad")
    expect(page.locator(".flagged")).to_contain_text("Load ratio is 1, above the limit of 0.9.")

    page.get_by_role("link", name="Injury and illness").click()
    expect(page.locator(".stat", has_text="Injury burden")).to_contain_text("166.7")
    page.assert_accessible()

    page.goto("/analyses/new/analyse")
    page.get_by_label("Results to explain").select_option("Onsets of injury")
    press_button(page, "Run the analysis")
    expect(page.get_by_role("heading", name="Too few to tell")).to_be_visible(timeout=60_000)


def test_page_shows_a_write_by_another_connection_at_once(repository, client):
    store_short_night(repository, "anna", TODAY)
    assert "1 athlete needs a look" in client.get("/squad").text

    repository.sql("UPDATE psr.readiness SET value = 8 WHERE value = 4")

    assert "Nobody needs a look" in client.get("/squad").text
