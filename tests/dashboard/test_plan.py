from datetime import timedelta

import numpy as np
import pytest
from playwright.sync_api import expect

from psr.reporting.plan.text import format_summary_line
from tests.support.careers import store_career, store_races


@pytest.mark.slow
def test_editing_a_plan_changes_the_forecast_and_the_warnings(repository, page):
    rng, days, week = store_career(repository)
    store_races(
        repository, days, 116 + 3 * (week > np.quantile(week, 0.7)) + rng.normal(0, 0.6, len(days))
    )
    race = repository.sql("SELECT last_day FROM psr.log_span").iloc[0, 0].date() + timedelta(15)
    page.goto("/athletes/1/plan")
    page.get_by_label("Race", exact=True).fill("Final")
    page.get_by_label("Date", exact=True).fill(str(race))
    page.get_by_role("button", name="Add the race").click()
    expect(page.locator("#plan-summary")).to_contain_text("(+0 against usual)")

    page.get_by_role("button", name="Propose a plan").click()
    expect(page.locator("#plan-summary")).to_have_text(
        format_summary_line(repository.plan(race=race))
    )
    expect(page.locator("#projection .badge")).to_have_text("Clear")
    page.assert_accessible()

    edited_row = page.locator(f"#day-{race - timedelta(2)}")
    edited_row.get_by_label("Intensity").first.fill("9")
    edited_row.get_by_label("Minutes").first.fill("600")
    expect(page.locator("#projection .badge")).to_have_text("Tripped")
    expect(edited_row.get_by_label("Minutes").first).to_be_focused()
    edited = page.locator("#plan-summary").inner_text()
    assert repository.sql("SELECT * FROM psr.planned_session").empty

    page.get_by_role("button", name="Save").click()
    expect(page.locator("#unsaved")).to_contain_text("This is the saved plan.")
    assert (
        page.locator("#plan-summary").inner_text()
        == edited
        == format_summary_line(repository.plan(race=race))
    )

    with page.expect_download() as download:
        page.get_by_role("button", name="Download for a calendar").click()
    assert "600 min at 9" in download.value.path().read_text("utf-8").replace("\n ", "")
    page.set_viewport_size({"width": 390, "height": 800})
