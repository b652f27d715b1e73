import json
import time

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from psr.analyses.registry import get_form_specs
from psr.dashboard.task_queue import TaskQueue
from psr.errors import PsrError
from psr.jobs.demo.patterns import ATHLETE, store_season
from psr.simulation.cyclist import simulate_season
from psr.simulation.heart_rate_runner import simulate_runs
from tests.jobs.test_splits import simulate_results
from tests.support.careers import store_career, store_frame, store_races
from tests.support.heart_rate_runs import store_runs
from tests.support.rows import add_session


def submit_analysis(page, name, **fields):
    page.goto("/analyses")
    page.get_by_role("link", name=get_form_specs()[name].question).click()
    for label, value in fields.items():
        if label == "athlete":
            page.get_by_label("Athlete").first.select_option(value)
            expect(page.locator("#athlete-fields")).not_to_have_attribute("aria-busy", "true")
        else:
            page.locator(f"[name={label}]").fill(value)
    page.get_by_role("button", name="Run the analysis").click()


def download_json(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON").click()
    return json.loads(download.value.path().read_text("utf-8"))


@pytest.mark.slow
def test_saved_analysis_persists_prints_and_becomes_outdated(
    repository, database_url, start_dashboard, open_browser_page
):
    rng, days, week = store_career(repository)
    store_races(
        repository, days, 116 + 3 * (week > np.quantile(week, 0.7)) + rng.normal(0, 0.6, len(days))
    )
    page = open_browser_page(start_dashboard(database_url))

    submit_analysis(page, "analyse")
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator(".report")).to_contain_text("1 finding beats chance.")
    assert download_json(page)["findings"] == repository.analyse().to_dict()["findings"]
    page.assert_accessible()
    page.emulate_media(media="print")
    expect(page.get_by_role("navigation")).to_be_hidden()
    expect(page.locator(".report svg").first).to_be_visible()
    assert page.pdf().count(b"/Type /Page\n") >= 2

    page = open_browser_page(start_dashboard(database_url), 390)  # Another day, another server.
    page.goto("/analyses")
    expect(page.locator("#saved-analyses .badge")).to_have_text("Up to date")
    repository.sql(
        "INSERT INTO psr.readiness (athlete_id, day, measure, value) VALUES (1, now(), 'a', 1)"
    )
    add_session(repository, "2020-01-01", athlete="bea")
    page.reload()
    expect(page.locator("#saved-analyses .badge")).to_have_text("Up to date")
    repository.sql("UPDATE psr.result SET time_s = time_s + 1 WHERE id = 1")
    page.reload()
    expect(page.locator("#saved-analyses .badge")).to_have_text("Outdated")

    page.get_by_role("link", name="anna: 1500m").click()
    expect(page.locator("#state")).to_contain_text("changes in: results.")
    page.assert_accessible()
    page.get_by_role("button", name="Run it again").click()
    expect(page.locator("#state")).to_contain_text("has not changed since")
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("#saved-analyses li")).to_have_count(1)


@pytest.mark.slow
def test_each_analysis_form_matches_the_repository_result(repository, tmp_path, page):
    rng, days, _ = store_career(repository, races=30, years=3)
    store_races(repository, days, rng.normal(116, 1, len(days)))
    mornings = pd.date_range(days[0], days[-1] + pd.Timedelta(days=3))
    hrv = rng.normal(60, 5, len(mornings))
    store_frame(
        repository, "readiness", pd.DataFrame({"day": mornings, "measure": "hrv", "value": hrv})
    )
    store_season(
        repository.connection, ATHLETE, simulate_season(rng, pattern_rates=(0.1, 0.8), step_s=30)
    )
    simulate_results().to_csv(tmp_path / "lake.csv", index=False)
    repository.load(tmp_path / "lake.csv")
    store_runs(repository, "cleo", simulate_runs(0, 120))

    cases = {
        "estimate": ({"athlete": "cleo"}, "days"),
        "predict": ({"athlete": "anna"}, "backtest"),
        "fitness": ({"athlete": "anna"}, "parameters"),
        "profile": ({"athlete": ATHLETE}, "profile"),
        "patterns": ({"athlete": ATHLETE}, "patterns"),
        "splits": ({"target": "5:20:00", "division": "M25-29"}, "splits_s"),
        "forecast": ({"athlete": "anna"}, "backtest"),
        "review": ({"athlete": "anna"}, "months"),
    }
    assert {*cases, "analyse"} == set(get_form_specs())
    for name, (options, key) in cases.items():
        submit_analysis(page, name, **options)
        expected = getattr(repository, name)(**options).to_dict()[key]
        assert download_json(page)[key] == expected, name
        assert expected, name
        page.assert_accessible()


@pytest.mark.slow
def test_failed_analysis_shows_its_error_and_preserves_the_input(repository, tmp_path, page):
    simulate_results().to_csv(tmp_path / "lake.csv", index=False)
    repository.load(tmp_path / "lake.csv")

    submit_analysis(page, "splits", target="soon")
    expect(page.get_by_role("alert")).to_contain_text("Write a time like 5:00:00")
    page.get_by_role("link", name="Change the options").click()
    expect(page.get_by_label("Finish time")).to_have_value("soon")


@pytest.mark.slow
def test_failed_analysis_stays_in_the_list_until_it_is_dismissed(repository, page):
    add_session(repository, "2024-01-01")
    submit_analysis(page, "analyse")
    page.goto("/analyses")

    expect(page.locator("#saved-analyses .badge")).to_have_text("Failed")
    expect(page.locator("#saved-analyses")).to_contain_text("no races or tests")
    page.locator("#saved-analyses a").click()
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_text("The analysis is gone")).to_be_visible()
    expect(page.locator("#saved-analyses li")).to_have_count(0)


def sleep_then_query(repository, seconds, progress):
    progress(1, 4)
    time.sleep(seconds)
    return repository.sql("SELECT 1 + 1").iloc[0, 0]


def test_cancelled_task_frees_the_worker(database_url):
    queue = TaskQueue(cache_size=5)
    try:
        slow_task, quick_task = (
            queue.submit_task(database_url, "slow", sleep_then_query, 600),
            queue.submit_task(database_url, "quick", sleep_then_query, 0),
        )
        while queue.get_progress(slow_task) != 0.25:
            assert not slow_task.wait_until_done(0.05)
        assert queue.get_progress(quick_task) is None
        assert queue.get_tasks("another user") == {}

        queue.cancel_task(database_url, "slow")
        assert quick_task.future.result(120) == 2
        with pytest.raises(PsrError):
            slow_task.future.result()
    finally:
        queue.close()
