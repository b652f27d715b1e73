"""The layout at phone width, and forms that change while their request is in progress."""

import pytest
from playwright.sync_api import expect

from tests.support.careers import store_career, store_races
from tests.support.dashboard import PHONE_WIDTH, press_button

pytestmark = pytest.mark.slow


def test_tabs_controls_live_forms_and_report_charts(repository, dashboard_url, open_browser_page):
    rng, days, _ = store_career(repository, races=30, years=3)
    store_races(repository, days, rng.normal(116, 1, len(days)))
    repository.add_athletes("bea")
    for athlete, measure in ("anna", "hrv"), ("bea", "hrv"):
        repository.add("reading", athlete, day="2024-01-05", measure=measure, value=60)
    repository.add("result", "bea", day="2024-01-05", event="1500m", time="1:57")
    page = open_browser_page(dashboard_url, PHONE_WIDTH)

    page.goto("/athletes/1/calendar")
    tabs = page.locator(".tabs a").evaluate_all("all => all.map(a => a.getBoundingClientRect())")
    assert all(0 <= tab["left"] < tab["right"] <= PHONE_WIDTH for tab in tabs)
    for name in "Previous month", "Add a session on":
        box = page.get_by_role("link", name=name).first.bounding_box()
        assert min(box["width"], box["height"]) >= 44

    page.goto("/analyses/new/forecast?athlete=anna")
    page.get_by_label("What if").fill("hrv+10")
    delayed_routes = []
    page.route("**/forecast?*", lambda route: delayed_routes.append(route), times=1)
    with page.expect_request("**/forecast?*"):
        page.get_by_label("Athlete").first.select_option("bea")
    (target,) = page.get_by_label("Results to explain").select_option(index=1)
    delayed_routes[0].continue_()
    expect(page.locator("#athlete-fields")).not_to_have_attribute("aria-busy", "true")
    assert page.get_by_label("Results to explain").input_value() == target
    assert page.get_by_label("What if").input_value() == ""

    repository.execute_script("""CREATE VIEW public.own AS
        SELECT athlete, day, sqrt(load) AS root_load FROM features.daily""")
    page.goto("/analyses/new/analyse?athlete=anna")
    page.get_by_label("Your own features").fill("public.own")
    press_button(page, "Run the analysis")
    expect(page.locator(".report")).to_contain_text("root")
    page.assert_accessible()
    chart_boxes = [svg.bounding_box() for svg in page.locator(".report figure svg").all()]
    assert chart_boxes and all(box["x"] + box["width"] <= PHONE_WIDTH for box in chart_boxes)
    labels = page.locator(".report .role-axis-label text")
    assert min(labels.evaluate_all("all => all.map(t => 11 * t.getScreenCTM().a)")) > 10


def test_what_if_is_remembered_only_for_its_athlete(repository, client):
    repository.add_athletes("anna", "bea")
    form = {"athlete": "anna", "what_if": "hrv+7"}
    client.post("/analyses/new/forecast", data=form, follow_redirects=False)

    assert "hrv+7" in client.get("/analyses/new/forecast?athlete=anna").text
    assert "hrv+7" not in client.get("/analyses/new/forecast?athlete=bea").text
