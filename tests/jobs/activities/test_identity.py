"""Which athlete, and which session, a recording belongs to."""

import pytest

from tests.support.device_files import encode_tcx, simulate_track

HEADER = "start_date_local,type,moving_time,elapsed_time,distance,icu_training_load\n"


def test_similar_name_needs_a_confirmation(repository, load_file, tmp_path):
    load_file("run.tcx", encode_tcx(simulate_track(seconds=60)))

    [rejected] = repository.load(tmp_path, athlete="Anna.", raise_on_failure=False).files
    athlete_count = repository.connection.execute("SELECT FROM psr.athlete").rowcount
    confirmed = repository.load(tmp_path, athlete="Anna.", confirm=True)

    assert (rejected.status, len(rejected.proposal.doubts), athlete_count) == ("failed", 1, 1)
    assert confirmed.count("loaded") == 1


@pytest.mark.parametrize(("elapsed_s", "session_count"), [(5400, 1), (2900, 2), (90_000, 2)])
def test_device_started_early_is_a_duplicate(load_file, select_sessions, elapsed_s, session_count):
    rows = f"2024-05-04T07:00:00,Ride,2350,{elapsed_s},18000,\n"
    rows += "2024-05-04T07:50:00,Ride,2400,2420,18200,40\n"

    load_file("activities.csv", HEADER + rows)

    assert len(select_sessions("id")) == session_count
