import json
import subprocess
import sys

import pytest

import psr
from psr.jobs.load import load
from psr.store import introspection
from tests.support.device_files import encode_fit, simulate_track
from tests.support.stores import (
    OMITTED_TABLES,
    populate_all_tables,
    read_all_rows,
    read_athlete_data,
)
from tests.support.users import add_user

pytestmark = pytest.mark.slow

HEADER = "athlete,date,duration_min,intensity,type,comment\n"


@pytest.fixture
def load_rows(repository, tmp_path):
    def write_and_load(name, *rows):
        (tmp_path / name).write_text(HEADER + "\n".join(rows) + "\n")
        return repository.load(tmp_path / name, confirm=True)

    return write_and_load


def read_sessions(repo):
    query = """SELECT name, extract(day FROM day)::int, duration_min
               FROM psr.exercise JOIN psr.athlete a ON a.id = athlete_id ORDER BY 1, 2, 3"""
    return repo.connection.execute(query).fetchall()


def test_old_files_load_to_renamed_athlete(repository, database_url, run_cli, tmp_path):
    populate_all_tables(repository, tmp_path, "anna")

    run_cli("athlete", "rename", "ANNA", " Anna  Berg")
    renamed = read_athlete_data(database_url)
    repository.load(tmp_path / "anna", athlete="anna", replace=True)
    repository.load(tmp_path / "anna", athlete="Anna Berg")
    repository.load(tmp_path / "anna" / "run.fit")

    assert read_athlete_data(database_url) == renamed
    assert repository.athletes()["athlete"].tolist() == ["Anna Berg"]
    assert repository.rename_athlete("anna berg", "anna") == "anna"
    assert repository.add_athletes("Anna Berg") == ["Anna Berg"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda repo: repo.rename_athlete("anna", "BERT"), "athlete merge"),
        (lambda repo: repo.rename_athlete("anna", " "), "needs a name"),
        (lambda repo: repo.merge_athletes("anna", "Anna"), "named twice"),
        (lambda repo: repo.erase_athlete("anna"), "yes=True"),
        (lambda repo: repo.erase_athlete("ann", yes=True), "no athlete"),
    ],
)
def test_invalid_identity_change_is_rejected(repository, database_url, call, message):
    repository.add_athletes("anna", "bert")
    before = read_all_rows(database_url)

    with pytest.raises(psr.PsrError, match=message):
        call(repository)

    assert read_all_rows(database_url) == before


def test_merging_duplicate_athlete_deduplicates_rows(repository, database_url, run_cli, tmp_path):
    populate_all_tables(repository, tmp_path, "anna")
    expected = read_athlete_data(database_url)
    populate_all_tables(repository, tmp_path, "ana")

    output = run_cli("athlete", "merge", "ana", "anna", "--yes").stdout
    merged = read_athlete_data(database_url)
    for name in ("ana", "anna"):
        repository.load(tmp_path / name, athlete=name, replace=True)

    assert "2 sessions" in output
    assert read_athlete_data(database_url) == merged
    for table in expected.keys() - {
        "athlete_alias",
        "forecast",
        "triathlon_link",
        "triathlon_result",
    }:
        assert merged[table] == expected[table], table


def test_merge_keeps_distinct_rows(repository, database_url, tmp_path):
    populate_all_tables(repository, tmp_path, "anna", day=4)
    populate_all_tables(repository, tmp_path, "ana", day=9)

    merged = repository.merge_athletes("ana", "anna")

    assert merged.duplicate_counts["exercise"] == merged.duplicate_counts["rest_day"] == 1
    assert repository.athletes()[["sessions", "recorded"]].values.tolist() == [[5, 4]]
    assert (
        repository.sql("SELECT FROM psr.exercise WHERE intensity_source = 'corrected'").shape[0]
        == 2
    )
    assert len(merged.users_who_lost_access) == 1
    while read_all_rows(database_url)["load"]:
        repository.undo()
    assert read_sessions(repository) == []


def test_file_with_both_names_can_be_extended_after_merge(repository, load_rows):
    rows = ["anna,2024-01-01,60,5,run,easy", "ana,2024-01-01,60,5,,wet", "ana,2024-01-02,30,5"]
    load_rows("log.csv", *rows, rows[-1])

    repository.merge_athletes("ana", "anna")
    retained = repository.sql("SELECT type, comment FROM psr.exercise WHERE duration_min = 60")
    load_rows("log.csv", *rows, rows[-1], "ana,2024-01-03,45,5")

    assert retained.values.tolist() == [["run", "easy\nwet"]]
    assert read_sessions(repository) == [
        ("anna", 1, 60),
        ("anna", 2, 30),
        ("anna", 2, 30),
        ("anna", 3, 45),
    ]


def test_manual_corrections_survive_merge(repository, load_rows):
    first = load_rows(
        "a.csv", "anna,2024-01-01,60,5", "anna,2024-01-02,30,5", "anna,2024-01-03,20,5"
    )
    rows = ["ana,2024-01-01,60,5", "ana,2024-01-02,300,5", "ana,2024-01-03,20,5"]
    load_rows("b.csv", *rows)
    repository.sql("""UPDATE psr.exercise SET duration_min = 65 WHERE id = 4;
                UPDATE psr.exercise SET duration_min = 30 WHERE id = 5;
                DELETE FROM psr.exercise WHERE id = 6""")

    repository.merge_athletes("ana", "anna")
    merged = read_sessions(repository)
    load_rows("b.csv", *rows, "")

    assert merged == read_sessions(repository) == [("anna", 1, 65), ("anna", 2, 30)]
    with pytest.raises(psr.PsrError, match="A later load"):
        repository.undo(first.load_id)


def test_merge_reconciles_log_with_recording_and_daily_total(repository, load_rows, tmp_path):
    load_rows("log.csv", "anna,2024-05-04,10,5", "anna,2024-05-05,20,5")
    (tmp_path / "run.fit").write_bytes(encode_fit(simulate_track("2024-05-04 07:00")))
    (tmp_path / "loads.csv").write_text("date,load\n2024-05-05,100")
    repository.load(tmp_path / "run.fit", tmp_path / "loads.csv", athlete="watch")

    repository.merge_athletes("watch", "anna")

    assert read_sessions(repository) == [("anna", 4, 10), ("anna", 5, 20)]
    assert repository.athletes()["recorded"].item() == 1


def test_erase_removes_athlete_from_all_columns_and_keeps_others(
    repository, database_url, load_rows, tmp_path
):
    populate_all_tables(repository, tmp_path, "bert", day=9)
    load_rows("squad with Zoe.csv", "bert,2024-02-01,60,5")
    others = read_athlete_data(database_url)
    populate_all_tables(repository, tmp_path, "Zoë Quist")
    for comment in ("secret", "retyped"):
        load_rows(
            "squad with Zoe.csv", "bert,2024-02-01,60,5", f"Zoë Quist,2024-02-01,30,5,,{comment}"
        )
    race = tmp_path / "lake 4.csv"
    race.write_text(race.read_text().replace("4:44:00", "4:44:01") + "ZOË QUIST,F35,,,,,,DNF\n")
    repository.load(race)
    repository.rename_athlete("zoë quist", "Zoë Yarrow")
    before = read_all_rows(database_url)
    (athlete_id,) = [row["id"] for row in before["athlete"] if row["name"] != "bert"]

    erased = repository.erase_athlete("Zoë Yarrow", yes=True)

    after = read_all_rows(database_url)
    assert after.keys() | OMITTED_TABLES == set(introspection.list_tables(repository.connection))
    assert repository.sql("TABLE psr.seal").empty
    text = json.dumps(after, ensure_ascii=False).lower().replace('"secret_id"', "")
    for trace in (
        "zoë",
        "zoe",
        "quist",
        "yarrow",
        "secret",
        f'"athlete_id": {athlete_id}',
        *erased.logins,
    ):
        assert trace in json.dumps(before, ensure_ascii=False).lower()
        assert trace not in text
    assert not repository.sql("SELECT FROM pg_stats s WHERE s::text ~* 'quist|yarrow'").shape[0]
    assert len(erased.logins) == 1
    remaining = read_athlete_data(database_url)
    remaining["triathlon_result"] = [
        row for row in remaining["triathlon_result"] if row["race"] != "lake 4"
    ]
    assert remaining == others
    assert load(repository.connection, tmp_path / "bert", athlete="bert").load_id is None
    while read_all_rows(database_url)["load"]:
        repository.undo()
    assert repository.athletes()["athlete"].tolist() == ["bert"]


def test_erase_requires_confirmation_and_reports_remaining_mentions(
    repository, database_url, load_rows
):
    load_rows("log.csv", "anna,2024-01-01,60,5", "bert,2024-01-01,60,5,,ran with Anna")
    command = [sys.executable, "-m", "psr", "athlete", "erase", "anna", "--db", database_url]

    unanswered = subprocess.run(command, input="", capture_output=True, text=True)
    assert "This erases anna: 1 session." in unanswered.stderr
    assert (unanswered.returncode, len(read_sessions(repository))) == (1, 2)
    answered = subprocess.run(command, input="y\n", capture_output=True, text=True)
    assert "psr.exercise (1 row)" in answered.stdout
    assert read_sessions(repository) == [("bert", 1, 60)]


def test_former_name_is_unavailable_to_coach_of_other_squad(
    repository, database_url, load_rows, tmp_path
):
    load_rows("log.csv", "anna,2024-01-01,60,5")
    repository.rename_athlete("anna", "Anna Berg")

    with (
        add_user(database_url, "coach").connect() as coach,
        pytest.raises(psr.PsrError, match="cannot add"),
    ):
        coach.load(tmp_path / "log.csv")


def test_identity_changes_require_administrator(repository, database_url, tmp_path):
    for name in ("anna", "bert"):
        populate_all_tables(repository, tmp_path, name)

    with add_user(database_url, "coach", "anna", "bert").connect() as coach:
        for call in (coach.rename_athlete, coach.merge_athletes):
            with pytest.raises(psr.PsrError, match="role admin"):
                call("anna", "bert")
        with pytest.raises(psr.PsrError, match="role admin"):
            coach.erase_athlete("anna", yes=True)
    with add_user(database_url, "admin").connect() as admin:
        admin.rename_athlete("anna", "ana")
        admin.merge_athletes("ana", "bert")
        admin.erase_athlete("bert", yes=True)

    text = json.dumps(read_all_rows(database_url)).lower()
    assert "anna" not in text
    assert "bert" not in text
