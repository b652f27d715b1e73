import csv
import os
import shutil
import uuid

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import psr
from psr.simulation.skater import simulate_training_log
from psr.store import duckdb_export, introspection
from psr.store.duckdb_views import INPUT_TABLES
from tests.support.careers import store_frame
from tests.support.rows import add_session, insert_row
from tests.support.stores import populate_all_tables, read_all_rows, read_athlete_data
from tests.support.users import add_user

pytestmark = pytest.mark.slow

NAMES = ["out [1]*", "out.parquet", "psr.duckdb"]


@pytest.fixture
def target(create_database):
    with psr.connect(create_database()) as repository:
        yield repository


@pytest.fixture(scope="module")
def source_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="module")
def source_template(create_database, source_directory):
    with psr.connect(create_database()) as repository:
        populate_all_tables(repository, source_directory, "anna", day=4)
        populate_all_tables(repository, source_directory, "bert", day=9)
        return repository.connection.info.dbname


@pytest.fixture
def database_url(request, create_database):
    """A copy of the populated store for a test that uses `source`, and otherwise an empty one."""
    if "source" in request.fixturenames:
        return create_database(request.getfixturevalue("source_template"))
    return create_database()


@pytest.fixture
def source(repository):
    return repository


@pytest.mark.parametrize("name", NAMES)
def test_every_table_round_trips_without_duplicates(source, database_url, target, tmp_path, name):
    source.sql("UPDATE psr.zone SET from_share = 0.8 WHERE zone = 2")
    source.sql("DELETE FROM psr.exercise WHERE sport = 'cycling' AND day = '2024-05-09'")
    stored, path = (
        read_athlete_data(database_url),
        tmp_path / name.replace("*", "*" * (os.name == "posix")),
    )
    source.export(path)

    assert target.load(path, dry_run=True).files[0].status == "loaded"
    first = target.load(path)

    assert read_athlete_data(target._db) == stored
    assert target.load(path).load_id is None
    source.load(path)
    assert read_athlete_data(database_url) == read_athlete_data(target._db) == stored
    target.undo(first.load_id)
    assert not introspection.has_data(target.connection)


def test_correction_of_an_exported_recording_survives_undo(source, target, tmp_path):
    path = source.export(tmp_path / "anna.duckdb", "anna").path
    load_id = target.load(path).load_id
    target.rate("anna", "2024-05-04", 3, at="17:00")

    target.undo(load_id)
    target.load(path)

    query = "SELECT intensity FROM psr.exercise WHERE sport = 'cycling'"
    assert target.sql(query)["intensity"].item() == 3


def test_original_files_add_no_rows_to_loaded_export(source, source_directory, target, tmp_path):
    source.export(tmp_path / "out")
    target.load(tmp_path / "out")

    target.load(*(source_directory / "anna").glob("[lr]*"), athlete="anna")

    assert read_athlete_data(target._db)["exercise"] == read_athlete_data(source._db)["exercise"]


text = st.text(
    st.sampled_from("=+-@'\"\\,;. \t\r\nNé𝄞") | st.characters(min_codepoint=1, codec="utf-8")
)
number = st.floats(allow_nan=False, allow_infinity=False)
positive = st.floats(1e-3, 1e5)
day = st.dates(pd.Timestamp("2024-02-27").date(), pd.Timestamp("2024-03-02").date())
SESSION = {
    "day": day,
    "duration_min": st.none() | positive,
    "intensity": st.none() | st.floats(0, 10),
    "type": st.none() | text,
    "comment": st.none() | text,
}
ROWS = {
    "exercise": SESSION,
    "planned_session": SESSION,
    "rest_day": {"day": day, "comment": st.none() | text},
    "readiness": {"day": day, "time": st.none() | st.times(), "measure": text, "value": number},
    "result": {
        "day": day,
        "event": st.just("=1500m"),
        "time_s": positive,
        "wind_m_s": st.none() | number,
        "indoor": st.none() | st.booleans(),
    },
    "test_result": {"day": day, "test": st.just("-"), "value": number, "unit": st.none() | text},
}


@settings(max_examples=12, phases=[Phase.generate])
@given(
    rows=st.fixed_dictionaries(
        {table: st.lists(st.fixed_dictionaries(ROWS[table]), max_size=4) for table in ROWS}
    ),
    athlete=text.map(lambda name: f"{name}a"),
    reason=text,
    name=st.sampled_from(["out", "out.parquet"]),
)
def test_arbitrary_rows_round_trip_exactly(
    repository, database_url, target, tmp_path, rows, athlete, reason, name
):
    for store in (repository, target):
        store.sql("DELETE FROM psr.athlete; DELETE FROM psr.source_file")
    for table, values in rows.items():
        for row in values + values[:1]:
            insert_row(repository, table, athlete, **row)
    days = {"first_day": "2024-01-01", "last_day": "2024-01-01"}
    insert_row(repository, "mark", athlete, kind="race", reason=reason, **days)

    target.load(repository.export(tmp_path / f"{uuid.uuid4()}{name}").path)

    assert read_athlete_data(target._db) == read_athlete_data(database_url)


def test_csv_escapes_formulas_and_keeps_negative_numbers(repository, run_cli, tmp_path):
    add_session(repository, "2024-01-05", athlete="@anna", comment="=1+1", type="'-x")
    insert_row(repository, "readiness", "@anna", day="2024-01-05", measure="mood", value=-2)

    run_cli("export", tmp_path / "out")

    (session,), (reading,) = (
        csv.DictReader((tmp_path / "out" / f"{table}.csv").read_text().splitlines())
        for table in ("exercise", "readiness")
    )
    assert [session[c] for c in ("athlete", "comment", "type")] == ["'@anna", "'=1+1", "''-x"]
    assert reading["value"] == "-2"
    if os.name == "posix":
        assert {file.stat().st_mode & 0o077 for file in tmp_path.rglob("*")} == {0}


def test_failed_export_leaves_no_files(repository, tmp_path, monkeypatch):
    for _ in range(3):
        add_session(repository, "2024-01-05")
    monkeypatch.setattr(duckdb_export, "CHUNK_BYTES", 1)
    monkeypatch.setattr(duckdb_export, "READ_CSV", "no_such_table")

    with pytest.raises(psr.PsrError, match="DuckDB"):
        repository.export(tmp_path / "out.parquet")

    assert list(tmp_path.iterdir()) == []
    assert len(repository.sql("TABLE psr.exercise")) == 3


def test_duckdb_export_contains_only_selected_athlete_and_feature_views(
    source, tmp_path, monkeypatch
):
    monkeypatch.setattr(duckdb_export, "CHUNK_BYTES", 1_000_000)
    result = source.export(tmp_path / "anna.duckdb", "Anna")

    with duckdb.connect(result.path, read_only=True) as duck:
        for name in result.rows.keys() - {"features.long"} | {
            f"features.{t}" for t in INPUT_TABLES
        }:
            assert not duck.sql(f"FROM {name} t WHERE t::text ILIKE '%bert%'").fetchall(), name
        for query in (
            "SELECT * FROM features.daily WHERE athlete = 'anna' ORDER BY day",
            "SELECT * FROM features.uniform WHERE athlete = 'anna' ORDER BY day, window_days",
            """SELECT feature, value FROM features.long
               WHERE athlete = 'anna' AND day = '2024-05-05' ORDER BY feature""",
        ):
            assert duck.sql(query).fetchall() == source.connection.execute(query).fetchall() != []
    assert result.rows["psr.recording_samples"] == 601 + 61
    assert result.rows["psr.triathlon_result"] == result.rows["features.triathlon_split"] == 1


def test_duckdb_window_views_equal_those_of_store(repository, tmp_path):
    log = simulate_training_log(np.random.default_rng(0), "2024-01-01", 150)
    log = log[~log["day"].between("2024-04-05", "2024-04-25")]  # A gap in the log.
    distances_m = (170.3 * log["duration_min"]).where(log["intensity"] != 5)
    store_frame(repository, "exercise", log.assign(distance_m=distances_m))
    add_session(repository, "2024-02-01", athlete="bert")

    days = "('2024-01-03', '2024-02-02', '2024-04-02', '2024-04-15', '2024-05-02')"

    result = repository.export(tmp_path / "features.duckdb")

    with duckdb.connect(result.path, read_only=True) as duck:
        for view in "uniform", "by_type", "metric_window", "sport_metric_window":
            query = f"SELECT * FROM features.{view} WHERE day IN {days} ORDER BY 2, 3, 4, 5, 6"
            expected = repository.sql(query)
            actual, numeric = duck.sql(query).df(), expected.select_dtypes("number").columns
            assert list(actual) == list(expected)
            np.testing.assert_allclose(
                actual[numeric].to_numpy(float), expected[numeric].to_numpy(float), rtol=1e-12
            )
            row_count = repository.sql(f"SELECT count(*) FROM features.{view}").iat[0, 0]
            assert result.rows[f"features.{view}"] == row_count > len(expected) > 30


@pytest.mark.parametrize("name", ["out", "out.duckdb"])
def test_user_exports_only_visible_rows(source, database_url, target, tmp_path, name):
    source.mark("race", "2024-06-04", athlete="anna", reason="fell")

    with add_user(database_url, "analyst", "anna").connect() as analyst:
        result = analyst.export(tmp_path / name)
    target.load(result.path)

    loaded = read_all_rows(target._db)
    assert {"exercise.comment", "recording_samples.latitude_e7"} <= set(result.withheld)
    assert [row["latitude_e7"] for row in loaded["recording_samples"]] == [None, None]
    assert not [word for word in ("easy", "a cold", "fell", "'bert'") if word in str(loaded)]
    loads = "SELECT day, load FROM features.daily WHERE athlete = 'anna' ORDER BY day"
    assert target.sql(loads).equals(source.sql(loads))


def test_coach_can_load_and_undo_export(source, target, tmp_path):
    path = source.export(tmp_path / "out").path

    with add_user(target._db, "coach").connect() as coach:
        coach.load(path)
        assert read_athlete_data(target._db) == read_athlete_data(source._db) | {
            "athlete_alias": []
        }
        assert coach.load(path).load_id is None
        coach.undo()

    assert target.athletes().empty


def test_later_export_corrects_an_earlier_one(repository, database_url, target, tmp_path):
    for name in ("anna", "bert"):
        for n in range(1, 5):
            add_session(repository, f"2024-01-0{n}", minutes=10 * n, athlete=name)
    target.load(repository.export(tmp_path / "out").path)
    repository.sql("UPDATE psr.exercise SET duration_min = 11 WHERE id = 1")
    repository.sql("DELETE FROM psr.exercise WHERE id = 6")

    target.load(repository.export(tmp_path / "out", overwrite=True).path)

    assert read_athlete_data(target._db) == read_athlete_data(database_url)


def test_partial_export_can_be_loaded(source, target, tmp_path):
    source.export(tmp_path / "out")

    target.load(tmp_path / "out" / "exercise.csv", athlete="bert")

    assert target.athletes()[["athlete", "sessions"]].values.tolist() == [["bert", 3]]
    assert target.sql("TABLE psr.result").empty


def test_overwrite_is_explicit_and_preserves_unrelated_files(repository, tmp_path):
    for name in ("out", "out.duckdb"):
        repository.export(tmp_path / name)
        with pytest.raises(psr.PsrError, match="overwrite"):
            repository.export(tmp_path / name)
    (tmp_path / "out" / "notes.txt").write_text("mine")

    with pytest.raises(psr.PsrError, match=r"notes\.txt"):
        repository.export(tmp_path / "out", overwrite=True)
    with pytest.raises(psr.PsrError, match="no athlete"):
        repository.export(tmp_path / "other", "nobody")

    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "out.duckdb"]


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("exercise.csv", lambda old: old.replace(b",", b";"), "has changed since"),
        ("exercise.csv", None, "is missing"),
        ("psr-export.json", lambda old: old[:50], "is damaged"),
        ("psr-export.json", lambda old: old.replace(b'"layout": 1', b'"layout": 9'), "newer PSR"),
        ("psr-export.json", lambda old: old.replace(b'"sport"', b'"mood"'), "newer PSR"),
    ],
)
def test_corrupt_export_stores_nothing(repository, target, tmp_path, file, change, message):
    add_session(repository, "2024-01-05")
    path = repository.export(tmp_path / "out").path / file
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()

    with pytest.raises(psr.PsrError, match=message):
        target.load(path.parent)

    assert not introspection.has_data(target.connection)


def test_file_outside_export_directory_loads_as_ordinary_table(repository, target, tmp_path):
    add_session(repository, "2024-01-05", minutes=61.5, type="run")
    insert_row(repository, "planned_session", day="2030-01-01", duration_min=45, intensity=4)
    directory = repository.export(tmp_path / "out").path

    for name in ("exercise.csv", "planned_session.csv"):
        target.load(shutil.copy(directory / name, tmp_path))

    assert read_athlete_data(target._db) == read_athlete_data(repository._db)
