"""Coaches and athletes write under row-level security, also where comments are hidden from them."""

from datetime import date

import pytest

import psr
from psr.jobs import entries, users
from tests.support.device_files import encode_fit, encode_gpx, simulate_track
from tests.support.rows import add_session
from tests.support.stores import populate_all_tables, read_all_rows, read_athlete_data
from tests.support.users import add_user

HEADER = "athlete,date,duration_min,intensity,comment\n"
AUDIT_COLUMNS = {"loaded_at", "loaded_by", "who", "made_at"}


def perform_all_writes(repository, directory):
    """Every kind of write that moves a comment. Yields after each."""
    path, connection = directory / "log.csv", repository.connection

    def load_log(*rows):
        path.write_text(HEADER + "".join(f"Anna,2024-05-{row}\n" for row in rows))
        return [file.changes for file in repository.load(path).files]

    def find_session_id(day):
        return entries.list_day_entries(connection, "session", 1, date(2024, 5, day))[0].id

    def take_back():
        entries.revert_change(connection, entries.list_changes(connection, "Anna")[0].id)

    rows = ["01,50,4,sore knee", "02,0,0,ill", "03,40,5,", "04,10,6,windy", "06,70,3,long"]
    yield load_log(*rows)
    (directory / "run.fit").write_bytes(encode_fit(simulate_track("2024-05-04 07:00")))
    named_gpx = encode_gpx(simulate_track("2024-05-05 07:00")).replace(
        b"<trk>", b"<trk><name>past home</name>"
    )
    (directory / "jog.gpx").write_bytes(named_gpx)
    yield repository.load(directory / "run.fit", directory / "jog.gpx", athlete="Anna").load_id
    yield repository.load(directory / "jog.gpx", athlete="Anna", sport="rowing").load_id
    yield repository.undo().updated
    yield entries.correct_entry(connection, "session", find_session_id(3), {"comment": "by hand"})
    yield entries.correct_entry(
        connection, "session", find_session_id(4), {"comment": "calm", "intensity": "8"}
    )
    yield entries.correct_entry(connection, "session", find_session_id(5), {"comment": "renamed"})
    yield take_back()
    yield entries.delete_entry(connection, "session", find_session_id(6))
    fields = {"day": "2024-05-08", "duration": "30", "intensity": "2", "comment": "entered"}
    yield entries.add_entry(connection, "Anna", "session", fields)
    yield load_log(*rows, "07,20,2,new", "08,30,2,")
    yield load_log("01,55,4,sore knee", "02,0,0,better", "03,40,5,retyped", "04,10,6,rain", rows[4])
    yield repository.undo().id
    yield entries.delete_entry(connection, "session", find_session_id(4))
    yield take_back()
    yield repository.rate("Anna", "2024-05-05", 7)
    yield repository.set_athlete(
        "Anna", time_zone="Europe/Oslo", threshold_heart_rate=170
    ).time_zone
    yield [repository.mark("illness", "2024-05-02", reason=reason) for reason in ("a cold", None)]
    for reason in ("left ankle", "right ankle"):
        (directory / "marks.csv").write_text(
            f"athlete,date,kind,reason\nAnna,2024-04-02,injury,{reason}\nAnna,2024-04-09,illness,flu"
        )
        yield [
            file.changes for file in repository.load(directory / "marks.csv", kind="marks").files
        ]
    for _ in range(5):
        yield repository.undo().id


def read_comparable_rows(url):
    return {
        table: sorted(
            repr({k: v for k, v in row.items() if k not in AUDIT_COLUMNS}) for row in rows
        )
        for table, rows in read_all_rows(url).items()
        if table not in ("member", "squad")
    }


@pytest.mark.slow
@pytest.mark.parametrize("role", ["coach", "athlete"])
def test_user_writes_give_same_store_as_owner_writes(create_database, tmp_path, role):
    owner_url, user_url = create_database(), create_database()
    for url in (owner_url, user_url):
        with psr.connect(url) as owner:
            owner.add_athletes("Anna")

    with psr.connect(owner_url) as owner, add_user(user_url, role, "Anna").connect() as user:
        steps = zip(
            perform_all_writes(owner, tmp_path), perform_all_writes(user, tmp_path), strict=True
        )
        for step, (expected, actual) in enumerate(steps):
            assert (step, actual, read_comparable_rows(user_url)) == (
                step,
                expected,
                read_comparable_rows(owner_url),
            )


@pytest.mark.slow
def test_coach_loading_export_cannot_see_replaced_reason(create_database, tmp_path):
    source, target = create_database(), create_database()
    with psr.connect(source) as owner:
        populate_all_tables(owner, tmp_path, "anna")
        owner.export(tmp_path / "all.duckdb")
    with add_user(target, "coach").connect() as coach:
        coach.load(tmp_path / "all.duckdb")
        assert read_athlete_data(target) == read_athlete_data(source) | {"athlete_alias": []}

        (marks := tmp_path / "marks.csv").write_text("date,kind,reason\n2024-03-01,illness,flu")
        coach.load(marks, athlete="anna", kind="marks")
        replaced = coach.sql("TABLE visible.replaced_row").to_csv()
        assert "illness" in replaced and "a cold" not in replaced


def test_form_without_comment_field_preserves_comment(database_url, repository):
    add_session(repository, "2024-05-01", comment="private")
    with add_user(database_url, "coach", "anna").connect() as coach:
        form_values = entries.read_entry_by_id(coach.connection, "session", 1).texts
        entries.correct_entry(coach.connection, "session", 1, form_values | {"intensity": "9"})
        assert "private" not in repr([form_values, entries.list_changes(coach.connection, "anna")])

    assert repository.sql("SELECT intensity, comment FROM psr.exercise").values.tolist() == [
        [9, "private"]
    ]


def test_token_resolves_to_text_only_in_hidden_columns(database_url, repository):
    add_session(repository, "2024-05-01", comment="private")
    with add_user(database_url, "coach", "anna").connect() as coach:
        coach.sql("""BEGIN; SET LOCAL psr.sealing = on;
                     UPDATE psr.exercise SET type = (SELECT comment FROM visible.exercise);
                     COMMIT""")
        assert "private" not in coach.sql("TABLE visible.exercise").to_csv()

    assert repository.sql("TABLE psr.seal").empty


def test_new_athlete_joins_squad_of_coach_until_undo(database_url, repository, tmp_path):
    (path := tmp_path / "log.csv").write_text(HEADER + "Bea,2024-05-01,50,4,\n")
    with (
        add_user(database_url, "coach").connect() as coach,
        add_user(database_url, "coach").connect() as other,
    ):
        coach.load(path)
        assert [list(client.athletes()["athlete"]) for client in (coach, other)] == [["Bea"], []]
        with pytest.raises(psr.PsrError, match="no load to undo"):
            other.undo()

        path.write_text(HEADER + "Beatrice,2024-05-01,50,4,\n")
        coach.load(path, replace=True)
        assert list(coach.athletes()["athlete"]) == ["Beatrice"]
        coach.undo()
        assert list(coach.athletes()["athlete"]) == ["Bea"]
        coach.undo()

    assert repository.athletes().empty


@pytest.mark.parametrize("spelling", ["Åse Lund", "åse  LUND"])
def test_coach_cannot_load_for_athlete_of_other_squad(database_url, repository, tmp_path, spelling):
    repository.add_athletes("Åse Lund")
    (path := tmp_path / "log.csv").write_text(f"{HEADER}{spelling},2024-05-01,50,4,\n", "utf-8")

    with (
        add_user(database_url, "coach").connect() as coach,
        pytest.raises(psr.PsrError, match="your squad"),
    ):
        coach.load(path)
    assert list(repository.athletes()["sessions"]) == [0]


def test_coach_subset_of_owner_file_is_deduplicated_and_keeps_other_rows(
    database_url, repository, tmp_path
):
    rows = [f"{name},2024-05-0{day},50,4,\n" for name in ("Anna", "Zed") for day in (1, 2, 3)]
    (full_path := tmp_path / "Zed and all.csv").write_text(HEADER + "".join(rows))
    repository.load(full_path)
    (partial_path := tmp_path / "part.csv").write_text(
        HEADER + "".join(rows[:3]) + "Anna,2024-05-04,9,9,\n"
    )
    login = add_user(database_url, "coach", "Anna")

    with login.connect() as coach:
        assert "Zed" not in repr(coach.load(partial_path))
        assert list(repository.athletes()["sessions"]) == [4, 3]
        repository.load(partial_path, replace=True)
        assert list(repository.athletes()["sessions"]) == [4, 3]

    users.change(repository.connection, login.name, remove_athletes=["Anna"])
    with login.connect() as coach, pytest.raises(psr.PsrError, match="no longer in your squad"):
        coach.undo()


def test_amendment_cannot_target_row_of_other_athlete(database_url, repository, tmp_path):
    (path := tmp_path / "log.csv").write_text(HEADER + "Zed,2024-05-01,50,4,private\n")
    repository.load(path)
    repository.add_athletes("Anna")
    with add_user(database_url, "athlete", "Anna").connect() as anna:
        anna.sql("""INSERT INTO psr.amendment (table_name, row_id, athlete_id)
                    SELECT 'exercise', 1, id FROM psr.athlete""")
        repository.sql("UPDATE psr.exercise SET comment = 'more private'")
        (other_path := tmp_path / "both.csv").write_text(HEADER + "Anna,2024-05-02,50,4,\n")
        repository.load(other_path)

        assert "private" not in anna.sql("TABLE psr.amendment").to_csv()
    assert list(repository.athletes()["sessions"]) == [1, 1]


@pytest.mark.slow
def test_analyst_gets_same_plan_as_owner_and_stores_nothing(database_url, repository):
    for day in range(1, 29):
        add_session(repository, f"2024-02-{day:02}", minutes=30 + day)
    before = read_all_rows(database_url)["exercise"]

    with add_user(database_url, "analyst").connect() as analyst:
        plans = [client.plan("anna", "2024-03-15", days=14) for client in (analyst, repository)]
        with pytest.raises(psr.PsrError, match="cannot be kept"):
            analyst.sql("SELECT psr.suppose(1, '[]', '2024-03-20')")

    assert str(plans[0]) == str(plans[1])
    assert read_all_rows(database_url)["exercise"] == before
