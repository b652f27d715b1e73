"""Syncing from Garmin's Personal API, through its official client."""

from datetime import date, timedelta

import pytest

from psr.errors import NotFoundError, PermissionDeniedError
from tests.support.sync_services import KEY, Reply
from tests.support.users import add_user

pytestmark = pytest.mark.slow
YESTERDAY = str(date.today() - timedelta(days=1))


def test_athlete_syncs_every_page_and_later_edits(
    repository, database_url, garmin, run_sync, fetch_rows
):
    repository.add_athletes("Anna", "Zed")
    with add_user(database_url, "athlete", "Anna").connect() as as_anna:
        as_anna.add_garmin_source("expired-key")
        assert "HTTP 401" in run_sync()["error"]
        assert as_anna.add_garmin_source(KEY) == 1
        with pytest.raises(NotFoundError):
            as_anna.add_garmin_source(KEY, athlete="Zed")
    for index in range(100):
        garmin.add_activity(f"{date(2024, 1, 1) + timedelta(index)} 07:00", has_file=False)
    latest = garmin.add_activity(f"{YESTERDAY} 07:00")
    content = next(iter(garmin.files.values()))
    garmin.days[YESTERDAY] = (48, 27_000, 61, 70_400)
    garmin.faults["/download"] = [Reply(429, headers={"Retry-After": 0}), Reply(200, content[:-9])]

    assert "truncated" in run_sync()["error"]
    assert run_sync()["error"] is None

    totals = "SELECT athlete_id, count(*), round(avg(distance_m)) FROM psr.exercise GROUP BY 1"
    assert fetch_rows(totals) == [(1, 101, 1800)]
    assert fetch_rows("SELECT count(*) FROM psr.recording_samples") == [(1,)]
    assert dict(fetch_rows("SELECT measure, value FROM psr.readiness")) == {
        "resting_hr": 48,
        "sleep_secs": 27_000,
        "hrv": 61,
        "weight": 70.4,
    }
    garmin.requests.clear()
    assert (run_sync()["loads"], garmin.count_requests()) == ([], 3)

    latest["activityName"], garmin.days[YESTERDAY] = "Tempo", (47, 27_000, 64, 70_400)
    status = run_sync()
    assert (status["added"], status["updated"]) == (0, 3)
    assert fetch_rows("SELECT comment FROM psr.exercise ORDER BY day DESC LIMIT 1") == [("Tempo",)]


def test_staff_cannot_add_a_garmin_key(repository, database_url):
    repository.add_athletes("Anna")
    for role in "admin", "coach":
        with add_user(database_url, role).connect() as user, pytest.raises(PermissionDeniedError):
            user.add_garmin_source(KEY, athlete="Anna")
