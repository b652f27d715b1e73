"""Syncing from intervals.icu: increments, edits, undo, rights and faults."""

import time
from datetime import date

import pytest

from psr.jobs.sync import run
from psr.loaders.connectors import intervals as connector
from psr.store.writes import sync_sources
from tests.support.sync_services import KEY, FakeService, Reply, serve_fake
from tests.support.users import add_user

pytestmark = pytest.mark.slow
SESSIONS = "SELECT day::text, comment, intensity FROM psr.exercise ORDER BY day"
READINGS = "SELECT day::text, measure, value FROM psr.readiness ORDER BY 1, 2"
NAMES = "SELECT name FROM psr.athlete ORDER BY id"


@pytest.fixture
def anna(repository, intervals):
    """The remote id of the first athlete, with the source added."""
    repository.add_intervals_source(KEY)
    return intervals.add_athlete("Anna Berg")


def test_first_sync_loads_every_page_and_second_loads_nothing(
    intervals, anna, run_sync, fetch_rows, monkeypatch
):
    monkeypatch.setattr(connector, "PAGE_SIZE", 3)
    for day in range(1, 6):
        intervals.add_activity(anna, f"2025-03-0{day} 07:00", has_file=day < 3, icu_rpe=day)
    intervals.add_strava_stub(anna, "2025-03-09T07:00:00")
    intervals.add_wellness(anna, "2025-03-01", hrv=61.5, weight=70.0, tempWeight=True)
    intervals.add_athlete("Without Data")
    intervals.add_activity(intervals.add_athlete("Only Followed", "READ"), "2025-03-01 07:00")

    first = run_sync()

    assert (first["added"], first["error"], len(first["loads"])) == (6, None, 1)
    assert "1 session" in first["notes"][0]
    assert fetch_rows(SESSIONS) == [(f"2025-03-0{day}", "Easy run", day) for day in range(1, 6)]
    assert fetch_rows("SELECT count(*) FROM psr.recording_samples") == [(2,)]
    assert fetch_rows(READINGS) == [("2025-03-01", "hrv", 61.5)]
    assert fetch_rows(NAMES) == [("Anna Berg",)]
    monkeypatch.setattr(connector, "PAGE_SIZE", 2000)
    intervals.requests.clear()
    assert run_sync(full=True)["loads"] == []
    assert intervals.count_requests() == 1 + 2 * 2


def test_edits_apply_but_not_over_corrections_or_deletions(
    repository, intervals, anna, run_sync, fetch_rows
):
    edited, corrected, deleted = (
        intervals.add_activity(anna, f"2025-03-0{day} 07:00", icu_rpe=4) for day in (1, 2, 3)
    )
    first, _ = (intervals.add_wellness(anna, f"2025-03-0{day}", hrv=60) for day in (1, 2))
    run_sync()
    repository.sql("UPDATE psr.exercise SET intensity = 9 WHERE day = '2025-03-02'")
    repository.sql("DELETE FROM psr.exercise WHERE day = '2025-03-03'")
    repository.sql("DELETE FROM psr.readiness WHERE day = '2025-03-02'")
    deleted |= {"start_date_local": "2025-03-05T07:00:00", "start_date": "2025-03-05T07:00:00Z"}

    for rating in 6, 4:  # The second edit restores the first value.
        for activity in edited, corrected, deleted:
            activity["icu_rpe"] = rating
        first["hrv"] = 10 * rating
        status = run_sync()

        assert (status["added"], status["error"]) == (0, None)
        assert [row[2] for row in fetch_rows(SESSIONS)] == [rating, 9]
        assert fetch_rows(READINGS) == [("2025-03-01", "hrv", 10 * rating)]
    assert intervals.count_requests("/file") == 3


def test_undone_sync_does_not_return_with_later_data(
    repository, intervals, anna, run_sync, fetch_rows
):
    intervals.add_activity(anna, "2025-03-01 07:00")
    edited, _ = (intervals.add_wellness(anna, f"2025-03-0{day}", hrv=60) for day in (1, 2))
    repository.undo(*run_sync()["loads"])
    assert run_sync(full=True)["loads"] == []

    intervals.add_activity(anna, "2025-03-03 07:00", has_file=False)
    intervals.add_wellness(anna, "2025-03-03", hrv=63)
    for value in 61, 62:
        edited["hrv"] = value
        run_sync()

    assert [row[0] for row in fetch_rows(SESSIONS)] == ["2025-03-03"]
    assert fetch_rows(READINGS) == [("2025-03-01", "hrv", 62), ("2025-03-03", "hrv", 63)]


def test_erased_athlete_does_not_return_under_any_name(
    repository, intervals, anna, run_sync, fetch_rows
):
    intervals.add_activity(anna, "2025-03-01 07:00", has_file=False)
    intervals.add_strava_stub(anna, "2025-03-09T07:00:00")
    run_sync()
    assert repository.erase_athlete("Anna Berg", yes=True).mentions == {}

    intervals.athletes[0]["name"] = "Anna Lind"
    repository.add_intervals_source(KEY)
    intervals.requests.clear()

    assert run_sync()["error"] is None
    assert fetch_rows(NAMES) == fetch_rows("TABLE psr.sync_item") == []
    assert intervals.count_requests("/athlete/") == 0


def test_sync_has_the_rights_of_the_coach(
    repository, database_url, intervals, run_sync, fetch_rows
):
    repository.add_athletes("Anna", "Zed")
    coach = add_user(database_url, "coach", "Anna")
    for name in "anna", "Zed", "Newcomer", "Twin", "Twin":
        intervals.add_activity(intervals.add_athlete(name), "2025-03-01 07:00", has_file=False)
    with coach.connect() as as_coach:
        as_coach.add_intervals_source(KEY)

    status = run_sync()

    owners = "SELECT name FROM psr.exercise JOIN psr.athlete a ON a.id = athlete_id ORDER BY 1"
    assert fetch_rows(owners) == [("Anna",), ("Newcomer",)]
    assert status["error"].startswith("Zed: ") and len(status["notes"]) == 2
    assert fetch_rows("SELECT loaded_by FROM psr.load") == [(coach.name,)]
    repository.set_user(coach.name, remove_athlete="Anna")
    intervals.requests.clear()
    run_sync()
    assert intervals.count_requests("/athlete/i1/") == 0
    repository.set_user(coach.name, role="analyst")
    assert "Only a coach" in run_sync()["error"]
    repository.remove_user(coach.name)
    assert fetch_rows("TABLE psr.sync_source") == fetch_rows("TABLE psr.secret") == []


def test_interrupted_sync_resumes_without_duplicates(
    intervals, anna, run_sync, fetch_rows, monkeypatch
):
    for day in 1, 2, 3:
        intervals.add_activity(anna, f"2025-03-0{day} 07:00")
    write_states, calls = sync_sources.write_item_states, []

    def interrupt_second_call(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            raise KeyboardInterrupt
        write_states(*arguments)

    monkeypatch.setattr(run, "MAX_BATCH_FILES", 1)
    monkeypatch.setattr(sync_sources, "write_item_states", interrupt_second_call)
    with pytest.raises(KeyboardInterrupt):
        run_sync()

    assert run_sync()["added"] == 1
    assert len(fetch_rows(SESSIONS)) == 3
    assert intervals.count_requests("/file") == 4


@pytest.mark.parametrize("is_declared", [True, False])
def test_truncated_download_is_fetched_by_the_next_sync(
    intervals, anna, run_sync, fetch_rows, is_declared
):
    content = intervals.files[intervals.add_activity(anna, "2025-03-01 07:00")["id"]]
    intervals.add_activity(anna, f"{date.today()} 00:01", has_file=False)
    replies = (
        [Reply(200, content, missing_bytes=99)] * 3 if is_declared else [Reply(200, content[:-99])]
    )
    intervals.faults["/file"] = replies

    assert "2025-03-01" in run_sync()["error"]
    assert fetch_rows("SELECT count(*) FROM psr.recording_samples") == [(0,)]
    assert run_sync()["error"] is None
    assert fetch_rows("SELECT count(*) FROM psr.recording_samples") == [(1,)]
    assert len(fetch_rows(SESSIONS)) == 2


def test_short_retry_after_is_awaited_and_long_one_suspends_the_source(
    repository, intervals, anna, run_sync
):
    intervals.add_activity(anna, "2025-03-01 07:00", has_file=False)
    times = []
    intervals.faults = {
        "/athletes": [
            lambda: times.append(time.monotonic()) or Reply(429, headers={"Retry-After": 1}),
            lambda: times.append(time.monotonic()),
        ],
        "/wellness": [Reply(429, headers={"Retry-After": 3600}), Reply(200, b"")],
    }

    status = run_sync()

    assert times[1] - times[0] >= 1
    assert status["added"] == 1 and status["retry_at"]
    assert run_sync(full=True)["skipped"] and intervals.count_requests() == 4
    repository.sql("UPDATE psr.sync_source SET retry_at = now()")
    assert run_sync()["error"] is None


def test_failure_affects_only_its_source_or_athlete(repository, intervals, fetch_rows):
    repository.add_intervals_source("expired-key")
    repository.add_intervals_source(KEY)
    for name in "Down", "Garbled", "Anna":
        intervals.add_activity(intervals.add_athlete(name), "2025-03-01 07:00", has_file=False)
    intervals.faults = {"i1/activities": [Reply(503)] * 3, "i2/activities": [Reply(200, b"<html>")]}

    expired, valid = repository.sync().to_dict()["sources"]

    assert "HTTP 401" in expired["error"]
    assert [line.split(":")[0] for line in valid["error"].splitlines()] == ["Down", "Garbled"]
    assert fetch_rows(NAMES) == [("Anna",)]
    repository.add_intervals_source(KEY, replace=expired["source"])
    assert [source["error"] for source in repository.sync().to_dict()["sources"]] == [None, None]


def test_redirect_to_another_server_has_no_key(intervals, anna, run_sync, fetch_rows):
    activity = intervals.add_activity(anna, "2025-03-01 07:00")
    with serve_fake(FakeService()) as storage:
        storage.files["/blob"] = intervals.files[activity["id"]]
        intervals.faults["/file"] = [Reply(302, headers={"Location": f"{storage.url}/blob"})]
        run_sync()

    assert storage.requests == [("/blob", None)]
    assert fetch_rows("SELECT count(*) FROM psr.recording_samples") == [(1,)]
