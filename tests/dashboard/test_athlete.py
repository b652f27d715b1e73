import csv
import io
import json

import numpy as np
import pytest
from playwright.sync_api import expect

from psr.store.queries import relations
from tests.support.careers import store_career, store_races
from tests.support.dashboard import store_recent_training
from tests.support.device_files import METRES_PER_DEGREE, encode_fit, simulate_track
from tests.support.rows import add_result, add_session, insert_row

pytestmark = pytest.mark.slow

MARKUP = '=1+1<img src=x onerror="console.log(1)">{{ 7 * 7 }}'


def read_chart_data(page, caption):
    """The rows behind a chart, once the browser has drawn it."""
    chart = page.locator("figure", has_text=caption).locator(".chart.drawn")
    return max(json.loads(chart.get_attribute("data-chart"))["datasets"].values(), key=len)


def parse_csv(text):
    return list(csv.reader(io.StringIO(text.removeprefix("\N{BYTE ORDER MARK}"))))


@pytest.mark.parametrize("width", [1280, 390])
def test_athlete_charts_match_the_views(repository, dashboard_url, open_browser_page, width):
    rng, days, _ = store_career(repository, races=12, years=2)
    store_races(repository, days, rng.normal(116, 1, 12).round(2))
    repository.mark("illness", days[-1], athlete="anna")
    for day in range(1, 20):
        insert_row(
            repository, "readiness", day=f"2020-04-{day:02}", measure="hrv", value=60 + day % 5
        )
    page = open_browser_page(dashboard_url, width)

    page.get_by_role("row").get_by_role("link", name="anna").click()
    loads = {row["day"]: row["load"] for row in read_chart_data(page, "From ")}
    forms = {row["day"]: row["form"] for row in read_chart_data(page, "Form is fitness")}
    stored = repository.sql("""SELECT day::text, load, form FROM features.daily
                         JOIN features.fitness_fatigue USING (day) ORDER BY day DESC LIMIT 90""")
    assert stored["day"].map(loads).tolist() == stored["load"].tolist()
    assert stored["day"].map(forms).tolist() == pytest.approx(stored["form"].tolist(), abs=0.051)
    page.assert_accessible()

    page.get_by_role("link", name="All", exact=True).click()
    total = repository.sql("""SELECT sum(load) FROM (
        SELECT sum(load) AS load FROM features.daily
        GROUP BY date_trunc('week', day) HAVING count(load) = 7) complete_weeks""").iloc[0, 0]
    assert sum(row["load"] or 0 for row in read_chart_data(page, "From 7 May 2018")) == total

    page.get_by_role("link", name="Results").click()
    assert len(read_chart_data(page, "1500m over time")) == 12
    expect(page.get_by_role("row").nth(1)).to_contain_text("Left out: illness")
    page.assert_accessible()

    page.get_by_role("link", name="Readings").click()
    assert len(read_chart_data(page, "The band")) == 19


@pytest.mark.parametrize("width", [1280, 390])
def test_session_page_plots_traces_and_route(
    repository, tmp_path, dashboard_url, open_browser_page, width
):
    samples = simulate_track(seconds=1800, speed=4.0, heart_rate=np.linspace(120, 170, 1801))
    (tmp_path / "run.fit").write_bytes(encode_fit(samples))
    repository.load(tmp_path / "run.fit", athlete="anna")
    add_session(repository, "2024-05-02", minutes=90, intensity=4)
    page = open_browser_page(dashboard_url, width)

    page.goto("/athletes/1/calendar")
    expect(page.locator(".total", has_text="2.0 h")).to_have_count(1)
    page.assert_accessible()
    page.get_by_role("link", name="Running").click()

    assert {row["value"] for row in read_chart_data(page, "Pace")[1:]} == {250}
    heart_rates = [row["value"] for row in read_chart_data(page, "Heart rate")]
    assert (heart_rates[0], heart_rates[-1]) == pytest.approx((120, 170), abs=0.5)
    latitude_range = np.ptp(
        [row["latitude"] for row in read_chart_data(page, "The dot is the start")]
    )
    assert latitude_range * METRES_PER_DEGREE == pytest.approx(7200, rel=0.01)


def test_athlete_without_data_has_empty_states(repository, page):
    repository.add_athletes("anna")
    for tab in "", "/results", "/readings", "/explore", "/plan":
        page.goto(f"/athletes/1{tab}")
        expect(page.locator(".empty").get_by_role("link").first).to_have_attribute("href", "/load")
    page.expected_statuses.add(404)
    page.goto("/athletes/2")
    expect(page.locator("main")).to_contain_text("There is no such athlete")


def test_names_and_comments_are_escaped(repository, page):
    for day in range(1, 29):
        add_session(repository, f"2024-01-{day:02}", athlete=MARKUP, type=MARKUP, comment=MARKUP)
    add_result(repository, "2024-01-29", athlete=MARKUP, event=MARKUP, venue=MARKUP)
    insert_row(repository, "readiness", MARKUP, day="2024-01-20", measure=MARKUP, value=1)
    insert_row(
        repository, "test_result", MARKUP, day="2024-01-20", test=MARKUP, unit=MARKUP, value=-1.5
    )
    insert_row(repository, "planned_race", MARKUP, day="2024-02-10", name=MARKUP)

    tabs = "", "/calendar", "/sessions/1", "/readings", "/explore", "/plan", "/results"
    for path in "/squad", "/data", *(f"/athletes/1{tab}" for tab in tabs):
        page.goto(path)
        page.locator("[data-poll], .chart:not(.drawn)").first.wait_for(state="detached")
        assert MARKUP in page.locator("main").text_content()
        assert page.locator("main img").count() == 0

    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").first.click()
    assert parse_csv(download.value.path().read_text("utf-8")) == [
        ["Date", "Event", "Venue", "Time", "Relative time", "Note"],
        ["2024-01-29", f"'{MARKUP}", f"'{MARKUP}", "1:54.32", "1.000", "Own best"],
    ]
    assert "<" not in download.value.suggested_filename


def test_any_table_or_view_downloads(repository, client):
    add_session(repository, "2024-01-05", comment=MARKUP)
    add_session(repository, "2024-01-06", minutes=30)
    add_session(repository, "2024-01-06", athlete="bea")

    for relation in relations.list_readable_relations(repository.connection):
        path = f"/data/{relation.schema}.{relation.name}"
        response = client.get(
            path, params={"athlete": 1, "first": "2024-01-06", "last": "2024-01-06"}
        )
        assert set(parse_csv(response.text)[0]) >= set(relation.columns), path
    daily = client.get("/data/features.daily?athlete=1&first=2024-01-06").text
    assert [row[:7] for row in parse_csv(daily)[1:]] == [
        ["anna", "1", "2024-01-06", "1", "30.0", "150.0", "5.0"]
    ]
    for table in "secret", "login_session", "calendar_feed":
        assert client.get(f"/data/psr.{table}").status_code == 404
    assert f"'{MARKUP}" in parse_csv(client.get("/data/visible.exercise").text)[1]


def test_downloads_have_names_loads_and_exclusions_and_filter_by_athlete(
    repository, client, tmp_path
):
    add_session(repository, "2024-01-05", minutes=30)
    for day in "2024-02-01", "2024-02-02", "2024-02-03":
        repository.add("result", "anna", day=day, event="1500m", time="1:57")
    repository.mark("race", "2024-02-01", reason="fell")
    repository.mark("illness", "2024-02-02")
    (tmp_path / "run.fit").write_bytes(encode_fit(simulate_track(seconds=60)))
    repository.load(tmp_path / "run.fit", athlete="bea")

    def download(path, *columns):
        header, *rows = parse_csv(client.get(f"/data/{path}").text)
        return [[row[header.index(column)] for column in columns] for row in rows]

    assert download("visible.exercise?athlete=1", "athlete", "load") == [["anna", "150.0"]]
    for table in "features.result", "psr.result":
        assert download(table, "left_out") == [["fell"], ["illness"], [""]]
    assert download("psr.recording_samples?athlete=1", "athlete") == []
    assert download("psr.recording_samples?athlete=2", "athlete") == [["bea"]]
    assert download("psr.athlete?athlete=2", "name") == [["bea"]]


def test_every_event_has_a_chart_and_readings_reach_back_years(repository, client):
    for metres in range(100, 900, 100):
        add_result(repository, "2024-01-05", event=f"{metres}m")
    for day in "2019-03-04", "2024-01-05":
        repository.add("reading", "anna", day=day, measure="hrv", value=60)

    assert client.get("/athletes/1/results").text.count("data-chart=") == 8
    assert "2019-03-04" in client.get("/athletes/1/readings?days=0").text


def test_download_over_the_row_limit_is_rejected(repository, client, monkeypatch):
    monkeypatch.setattr(relations, "MAX_ROWS", 2)
    add_session(repository, "2024-01-05")
    add_session(repository, "2024-01-07")

    assert "over 2 rows" in client.get("/data/features.daily").text
    assert len(parse_csv(client.get("/data/features.daily?last=2024-01-06").text)) == 3


def test_charts_of_a_new_athlete_label_each_date_once(repository, page):
    store_recent_training(repository, "anna", [60])

    page.goto("/athletes/1")

    date_axis = page.locator(".chart.drawn .role-axis-label").first
    date_axis.wait_for(state="attached")
    labels = date_axis.locator("text").all_text_contents()
    assert len(labels) == len(set(labels)) >= 2
