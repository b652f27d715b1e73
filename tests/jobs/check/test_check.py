import json
import re

import pytest

from psr.errors import InvalidParameterError, NotFoundError
from psr.loaders.anomalies import Anomaly
from psr.store.writes.anomalies import replace_recording_anomalies
from tests.support.device_files import encode_tcx, simulate_track


def load_file(repository, path, content, athlete="anna"):
    path.write_bytes(content)
    return repository.load(path, athlete=athlete)


def encode_run_with_total(distance_m, start="2024-05-04 07:00"):
    """A TCX file whose samples cover 1,800 m, and whose lap claims `distance_m`."""
    content = encode_tcx(simulate_track(start))
    return re.sub(rb"(?<=<DistanceMeters>)[^<]+", b"%d" % distance_m, content, count=1)


def list_kinds(repository, **options):
    return [anomaly.kind for anomaly in repository.check(**options).anomalies]


def test_fix_corrects_the_session_and_can_be_reverted(repository, run_cli, tmp_path):
    load_file(repository, tmp_path / "run.tcx", encode_run_with_total(4000))
    load_file(repository, tmp_path / "valid.tcx", encode_run_with_total(1810, "2024-05-05 07:00"))
    samples = repository.sql("SELECT * FROM psr.recording_samples ORDER BY 1")

    (anomaly,) = json.loads(run_cli("check", "--athlete=anna", "--json").stdout)["anomalies"]
    run_cli("check", "--fix", anomaly["id"])

    assert (anomaly["kind"], anomaly["day"]) == ("distance_mismatch", "2024-05-04")
    distances = repository.sql("SELECT distance_m FROM psr.exercise ORDER BY day")["distance_m"]
    assert distances.tolist() == [1800, 1810]
    assert list_kinds(repository) == []
    assert repository.sql("SELECT * FROM psr.recording_samples ORDER BY 1").equals(samples)

    repository.take_back(int(repository.history("anna")["id"].item()))
    assert list_kinds(repository) == ["distance_mismatch"]


def test_acceptance_survives_an_undo_and_is_per_athlete(repository, tmp_path):
    for athlete in ("bea", "anna"):
        load_file(repository, tmp_path / "run.tcx", encode_run_with_total(4000), athlete)

    assert repository.accept_anomalies("distance_mismatch", "anna") == 1
    repository.undo()
    load_file(repository, tmp_path / "run.tcx", encode_run_with_total(4000))

    assert [anomaly.athlete for anomaly in repository.check().anomalies] == ["bea"]
    (accepted,) = repository.check("anna", include_accepted=True).anomalies
    repository.accept_anomalies(accepted.id, reopen=True)
    assert list_kinds(repository, athlete="anna") == ["distance_mismatch"]


def test_stored_rows_are_checked(repository, tmp_path):
    repository.add_athletes("anna")
    repository.sql("""
        INSERT INTO psr.exercise (athlete_id, day, type, duration_min, distance_m)
        VALUES (1, '2024-05-01', 'run', 50, 10000), (1, '2024-05-02', 'run', 10, 10000),
               (1, '2024-05-03', 'running', 50, 10), (1, '2024-05-04', 'ride', 20, 10000),
               (1, '0024-05-05', 'run', 50, 10000)""")
    repository.sql("INSERT INTO psr.rest_day (athlete_id, day) VALUES (1, '12024-05-06')")

    rest_day, kilometres, too_fast, early = repository.check("anna").anomalies

    assert (rest_day.kind, rest_day.day) == ("implausible_date", None)
    assert (kilometres.kind, kilometres.fix_value) == ("implausible_distance", "10000")
    assert (too_fast.kind, too_fast.row_id) == ("implausible_speed", 2)
    with pytest.raises(InvalidParameterError):
        repository.fix_anomalies(too_fast.id)

    repository.fix_anomalies(kilometres.id)
    repository.fix_anomalies(too_fast.id, values={"duration": "45"})
    repository.fix_anomalies(early.id, values={"day": "2024-05-05"})
    repository.delete_anomalous_rows(rest_day.id)

    assert list_kinds(repository) == []
    assert len(repository.sql("SELECT 1 FROM psr.session")) == 5
    with pytest.raises(NotFoundError):
        repository.accept_anomalies(early.id)


def test_recording_anomaly_lapses_once_its_column_is_corrected(repository, tmp_path):
    load_file(repository, tmp_path / "run.tcx", encode_tcx(simulate_track()))
    stale = Anomaly("stale", "suspect", "A value is suspect.")
    conflict = Anomaly("example", "conflict", "Two sports.", "sport", "cycling")
    for anomaly in (stale, conflict):
        replace_recording_anomalies(repository.connection, 1, ["stale", "example"], [(1, anomaly)])

    assert "set the sport to cycling" in str(repository.check())
    assert repository.fix_anomalies("example") == 1
    assert repository.sql("SELECT sport FROM psr.exercise")["sport"].item() == "cycling"
    assert list_kinds(repository) == []


def test_week_rollover_is_flagged_with_the_date_1024_weeks_later(repository, tmp_path):
    result = load_file(
        repository, tmp_path / "run.tcx", encode_tcx(simulate_track("2005-09-24 07:00"))
    )
    assert "psr check" in str(result)

    repository.fix_anomalies("gps_week_rollover")

    assert str(repository.sql("SELECT day::text FROM psr.exercise")["day"].item()) == "2025-05-10"
    assert list_kinds(repository) == []


def test_equal_findings_on_one_day_have_distinct_ids(repository, tmp_path):
    path = tmp_path / "log.csv"
    rows = "".join(f"2024-05-04,{part},running,30,20\n" for part in ("am", "pm"))
    path.write_text("date,part_of_day,type,minutes,km\n" + rows)
    repository.load(path, athlete="anna")

    first, second = repository.check().anomalies

    assert first.description == second.description
    assert first.id != second.id
