import gzip
import io
import subprocess
import sys
import zipfile

import pytest

from psr.jobs.athletes import add_athletes
from psr.jobs.load import load
from psr.loaders.devices import archives
from tests.support.device_files import (
    encode_fit,
    encode_fit_file,
    encode_gpx,
    encode_tcx,
    simulate_track,
)

# File: samples, sport, timer seconds and metres, as the data's own notes give them.
EXPECTED_TOTALS = {
    "2019-02-17-062644-ELEMNT-297E-195-0.fit": (13_471, "cycling", 13_471, 78_940.55),
    "Edge810-Vector-2013-08-16-15-35-10.fit": (4_700, "cycling", 4_700.05, 41_339.38),
    "activity-small-fenix2-run.fit": (2_809, "running", 2_832, 9_008.22),
    "compressed-speed-distance.fit": (755, "running", 3_772.75, 10_248.67),
    "coros-pace-2-cycling-misaligned-fields.fit": (11_272, "cycling", 11_287, 32_145.76),
    "developer-types-sample.fit": (3_424, "running", 3_424, 6_753.99),
    "event_timestamp.fit": (4_376, "swimming", 4_371.56, 2_606.04),
    "garmin-edge-500-activity.fit": (10_686, "cycling", 10_641.06, 92_622.34),
    "sample-activity-indoor-trainer.fit": (2_263, "cycling", 2_261.85, 0),
}


def build_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def simulate_run(day):
    return simulate_track(f"2024-05-{day:02} 07:00", 120)


def count_statuses(result):
    return [result.count(status) for status in ("loaded", "already_there", "skipped", "failed")]


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
    return directory


STRAVA = {
    "activities.csv": b"Activity ID,Activity Date,Activity Name,Activity Type,"
    b"Elapsed Time,Distance\n"
    b'1,"May 1, 2024, 7:00:00 AM",Hills,Run,120,0.36\n'
    b'2,"May 2, 2024, 7:00:00 AM",Lake,Run,120,0.36\n'
    b'3,"May 3, 2024, 5:00:00 PM",Gym,Weight Training,3600,0\n',
    "activities/1.fit.gz": gzip.compress(encode_fit(simulate_run(1))),
    "activities/2.tcx.gz": gzip.compress(b"          " + encode_tcx(simulate_run(2))),
    "routes/1.gpx": encode_gpx(simulate_run(9)),
    "profile.csv": b"Athlete ID,Weight\n1,60\n",
    "logins.csv": b"date,duration\n2024-05-01,60\n",
}


@pytest.mark.parametrize("unpacked", [False, True])
def test_strava_export_loads_unmodified(repository, tmp_path, select_sessions, unpacked):
    write_files(tmp_path, STRAVA if unpacked else {"export.zip": build_zip(STRAVA)})

    assert count_statuses(load(repository.connection, tmp_path, athlete="anna")) == [3, 0, 3, 0]
    assert count_statuses(load(repository.connection, tmp_path, athlete="Anna")) == [0, 3, 3, 0]
    assert select_sessions("comment, sport, duration_min, part_of_day") == [
        ("Hills", "running", 2, "am"),
        ("Lake", "running", 2, "am"),
        ("Gym", "strength", 60, "pm"),
    ]


def test_garmin_export_with_nested_archives_loads(load_file, select_sessions):
    uploads = build_zip({"1.fit": encode_fit(simulate_run(1)), "2.fit": encode_fit_file(kind=32)})
    summaries = """[{"summarizedActivitiesExport": [
        {"name": "Park", "startTimeGmt": 1714546800000, "duration": 120000, "workoutRpe": 40}]}]"""
    export = {
        "DI_CONNECT/DI-Connect-Uploaded-Files/UploadedFiles_0-_Part1.zip": uploads,
        "DI_CONNECT/DI-Connect-Fitness/anna_0_summarizedActivities.json": summaries,
        "DI_CONNECT/DI-Connect-User/user_profile.json": "{}",
    }

    assert count_statuses(load_file("export.zip", build_zip(export))) == [1, 1, 2, 0]
    assert select_sessions("comment, intensity, intensity_source") == [("Park", 4, "rated")]


def test_archive_member_path_is_only_a_label(repository, load_file, tmp_path):
    load_file("runs.zip", build_zip({"../../out.fit": encode_fit(simulate_run(1))}))

    assert repository.sql("SELECT path FROM psr.source_file").iat[0, 0].endswith("runs.zip/out.fit")
    assert [path.name for path in tmp_path.iterdir()] == ["runs.zip"]
    assert not (tmp_path.parent / "out.fit").exists()


def test_archives_over_limits_are_rejected(repository, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_ENTRY_BYTES", 1_000_000)
    nested = build_zip({"a.fit": encode_fit(simulate_run(1))})
    for _ in range(3):
        nested = build_zip({"inner.zip": nested})
    write_files(tmp_path, {"deep.zip": nested, "wide.zip": build_zip({"a.fit": bytes(3_000_000)})})

    result = load(repository.connection, tmp_path, athlete="anna")

    assert ["may expand 100-fold" in file.message for file in result.files] == [True, True]


def test_invalid_files_are_reported_without_aborting_batch(run_cli, tmp_path, select_sessions):
    files = {
        "a.fit": b"<html>",
        "b.gpx.gz": gzip.compress(encode_gpx(simulate_run(1)))[:200],
        "c.zip": b"PK",
    }
    write_files(
        tmp_path,
        files
        | {
            "d.fit": encode_fit(simulate_run(2)),
            "e.tcx": encode_tcx(simulate_run(2)),
            "f.fit": encode_fit_file(kind=2),
        },
    )

    process = run_cli("load", tmp_path, "--athlete", "anna", fails=True)

    assert "6 files: 1 loaded, 1 already there, 1 skipped, 3 failed." in process.stdout
    assert all(f"{name}: " in process.stderr for name in files)
    assert len(select_sessions("id")) == 1


def test_dry_run_counts_and_stores_nothing(repository, load_file):
    assert count_statuses(load_file("export.zip", build_zip(STRAVA), dry_run=True)) == [3, 0, 3, 0]
    assert repository.sql("SELECT id FROM psr.athlete UNION SELECT id FROM psr.recording").empty


def test_directory_names_select_athletes(repository, tmp_path):
    write_files(
        tmp_path,
        {
            "anna/2024/1.fit": encode_fit(simulate_run(1)),
            "ben.zip": build_zip({"x/1.fit": encode_fit(simulate_run(1))}),
        },
    )

    assert count_statuses(load(repository.connection, tmp_path)) == [0, 0, 0, 2]
    add_athletes(repository.connection, ["Anna"])
    assert count_statuses(load(repository.connection, tmp_path)) == [1, 0, 0, 1]
    assert count_statuses(load(repository.connection, tmp_path, by_folder=True)) == [1, 1, 0, 0]
    assert repository.sql("SELECT name FROM psr.athlete ORDER BY 1")["name"].tolist() == [
        "Anna",
        "ben",
    ]


@pytest.mark.slow
def test_killed_load_leaves_complete_activities_and_resumes(repository, database_url, tmp_path):
    write_files(tmp_path, {f"{day}.fit": encode_fit(simulate_run(day)) for day in range(1, 9)})
    crashing_script = f"""
import os, psr
from psr.jobs.activities import writer
from psr.jobs.load import load
writer.COMMIT_INTERVAL_S = 0
load(psr.connect({database_url!r}).connection, {str(tmp_path)!r}, athlete="anna",
     progress=lambda done, total: done == 5 and os._exit(9))
"""
    per_session = "SELECT count(*) FROM psr.gps_sample GROUP BY exercise_id"

    assert subprocess.run([sys.executable, "-c", crashing_script]).returncode == 9
    assert repository.sql(per_session)["count"].tolist() == [121] * 4
    assert count_statuses(load(repository.connection, tmp_path, athlete="anna")) == [4, 4, 0, 0]
    assert repository.sql(per_session)["count"].tolist() == [121] * 8


@pytest.mark.slow
def test_public_files_load_with_reference_values(repository, public_data_directory):
    result = load(repository.connection, public_data_directory / "devices", athlete="anna")
    sessions = repository.sql("""
        SELECT path, sport, duration_min * 60 AS seconds, distance_m, intensity,
               (SELECT count(*) FROM psr.gps_sample WHERE exercise_id = exercise.id) AS samples
        FROM psr.exercise JOIN psr.source_file ON source_file.id = source_file_id
        ORDER BY started_at
    """)

    def select_file(name):
        return sessions[sessions["path"].str.contains(name, regex=False)]

    assert count_statuses(result) == [56, 0, 5, 0]
    for name, expected in EXPECTED_TOTALS.items():
        [row] = select_file(name)[["samples", "sport", "seconds", "distance_m"]].values.tolist()
        assert tuple(row) == pytest.approx(expected)
    [unfinished] = [file.path.name for file in result.files if "unfinished" in str(file.notes)]
    totals = {"runner-june": (33, 77_639), "multisport": (7, 24_239), unfinished: (1, 14_391)}
    totals |= {"mulitple": (5, 1_773), "fenix-5-run": (1, 21), "fenix-5-walk": (1, 17)}
    assert {
        name: (len(select_file(name)), select_file(name)["samples"].sum()) for name in totals
    } == totals
    assert select_file("mulitple")["seconds"][::2].tolist() == pytest.approx(
        [1987.521, 4422.14, 2850.694]
    )
    assert sessions["intensity"].between(1, 10).all()
    swum = repository.sql("SELECT sum(distance_m::float8) FROM psr.pool_length").iat[0, 0]
    assert swum == pytest.approx(2_606.04)
