"""Count the requests of a sync with nothing new: python -m benchmarks.sync [ATHLETE_COUNT]

The services are loopback servers with simulated data: a week of sessions and readings an athlete.
"""

import os
import sys
import time
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.careers import open_temporary_store
from psr.loaders.connectors import http_session
from tests.support.sync_services import KEY, FakeGarmin, FakeIntervals, serve_fake

MAX_REQUESTS_PER_ATHLETE = 3
DAYS = [date.today() - timedelta(days=days_ago) for days_ago in range(1, 8)]


def add_intervals_squad(repository, service, names):
    for name in names:
        remote_id = service.add_athlete(name)
        for day in DAYS:
            service.add_activity(remote_id, f"{day} 07:00", has_file=day == DAYS[0])
            service.add_wellness(remote_id, str(day), hrv=60, sleepSecs=27_000)
    return [repository.add_intervals_source(KEY)]


def add_garmin_squad(repository, service, names):
    """Give each athlete a source of their own. The server has the same data for all."""
    for day in DAYS:
        service.add_activity(f"{day} 17:00", has_file=day == DAYS[0])
        service.days[str(day)] = (48, 27_000, 60, 70_000)
    repository.add_athletes(*names)
    return [repository.add_garmin_source(KEY, athlete=name, since=DAYS[-1]) for name in names]


def measure_syncs(repository, service, source_ids, athlete_count):
    with patch.object(http_session, "MIN_REQUEST_INTERVAL_S", 0):
        first = repository.sync(source_ids)
    assert all(source.added and not source.error for source in first.sources), first
    print(f"  first sync: {service.count_requests()} requests")
    service.requests.clear()
    load_count, start = len(repository.loads()), time.perf_counter()
    second = repository.sync(source_ids)
    seconds, request_count = time.perf_counter() - start, service.count_requests()
    new_load_count = len(repository.loads()) - load_count
    print(
        f"  nothing new: {request_count} requests, {request_count / athlete_count:.2f} an athlete, "
        f"{new_load_count} loads, {seconds:.1f} s"
    )
    assert not any(source.error for source in second.sources), second
    assert new_load_count == 0 and request_count <= MAX_REQUESTS_PER_ATHLETE * athlete_count


def main(athlete_count=40):
    with (
        TemporaryDirectory() as directory,
        serve_fake(FakeIntervals()) as intervals,
        serve_fake(FakeGarmin()) as garmin,
        open_temporary_store() as repository,
    ):
        os.environ["PSR_KEY_FILE"] = str(Path(directory) / "secret.key")
        os.environ["PSR_INTERVALS_URL"] = intervals.url
        os.environ["GARMIN_PERSONAL_API_BASE_URL"] = garmin.url
        for label, service, add_squad in (
            ("intervals.icu", intervals, add_intervals_squad),
            ("Garmin", garmin, add_garmin_squad),
        ):
            print(f"{label}, {athlete_count} athletes", flush=True)
            names = [f"Simulated {label} {index}" for index in range(athlete_count)]
            measure_syncs(repository, service, add_squad(repository, service, names), athlete_count)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
