"""Every role against every table, view and function that the catalogue lists.

What a user gets must be what they would get if all that is hidden from them were not in the store.
"""

import json
import re
from contextlib import contextmanager, suppress

import psycopg
import pytest
from psycopg import sql

import psr
from psr.jobs import users
from psr.jobs.athletes import read_athlete_settings
from psr.store import introspection
from tests.support.device_files import encode_gpx, simulate_track
from tests.support.rows import add_result, insert_row
from tests.support.stores import populate_all_tables, read_all_rows
from tests.support.users import add_user

USERS = {
    "admin": ("admin", [], {}),
    "coach": ("coach", ["anna"], {}),
    "coach with comments": ("coach", ["anna"], {"comments": True}),
    "analyst": ("analyst", [], {}),
    "analyst with positions": ("analyst", ["anna"], {"positions": True}),
    "athlete": ("athlete", ["anna"], {}),
}
COMMENTS = r"SECRET|=easy|a cold"
# The lists of public races name their finishers, as the organisers do.
PUBLIC = {"psr.triathlon_result", "features.triathlon_split"}
SAVE = """INSERT INTO psr.saved_analysis
          (id, athlete_id, method, options, inputs, title, headline, report, document)"""
RESULT = "'analyse', '{}', '{}', '', '', 'SECRET', '{}'"
FILTERS = {"features.long": "WHERE feature = 'sum_load_7'", "psr.calendar": "LIMIT 5"}
# Rows for the views that would otherwise need laps, maximal efforts or a series of runs in files.
DERIVED_ROW_STATEMENTS = [
    """UPDATE psr.recording
       SET lap_start_s = '{0}', lap_duration_s = '{60}', interval_measure = 'power_w',
           interval_output = '{500}', interval_start_s = '{0}', interval_duration_s = '{60}'
       WHERE avg_power_w IS NOT NULL""",
    "UPDATE psr.recording SET decoupling_pct = 4",
    "UPDATE psr.critical_power_fit SET status = 'determined'",
    """INSERT INTO psr.critical_power_fit
       SELECT id, 'power_w', 'determined', 180, 170, 190, 20000, 19000, 21000
       FROM psr.recording WHERE avg_power_w IS NOT NULL ON CONFLICT DO NOTHING""",
    """INSERT INTO psr.critical_power_fit
       SELECT id, 'speed_m_s', 'determined', 4, 3.9, 4.1, 200, 190, 210 FROM psr.recording
       ON CONFLICT (recording_id, measure) DO NOTHING""",
    # Only the title makes these runs race proposals.
    """INSERT INTO psr.exercise
           (athlete_id, day, duration_min, intensity, sport, distance_m, comment)
       SELECT id, date '2024-05-22' + day_offset, 30, 5, 'running', 5000, 'SECRET parkrun'
       FROM psr.athlete, generate_series(1, 5) AS day_offset WHERE name IN ('anna', 'zed')""",
]


@pytest.fixture(scope="module")
def store(create_database, tmp_path_factory):
    """The name of a database in which anna and zed have rows in every table and view."""
    url, directory = create_database(), tmp_path_factory.mktemp("files")
    with psr.connect(url) as repository:
        for name, day in (("anna", 4), ("zed", 5)):
            populate_all_tables(repository, directory, name, day)
            named_gpx = encode_gpx(simulate_track("2024-05-09 07:00", 700)).replace(
                b"<trk>", b"<trk><name>SECRET</name>"
            )
            (directory / f"{name}.gpx").write_bytes(named_gpx)
            (directory / f"{name}.csv").write_text(
                "date,test,value,unit,distance_m\n2024-04-20,run,300,s,1200\n2024-05-20,run,290,s,1200"
            )
            repository.add_feed(name)
            repository.load(directory / f"{name}.gpx", directory / f"{name}.csv", athlete=name)
        for table in ("rest_day", "planned_session", "exercise"):
            repository.sql(f"UPDATE psr.{table} SET comment = 'SECRET'")
        repository.sql("UPDATE psr.excluded_row SET reason = 'SECRET'")
        repository.sql("""UPDATE psr.forecast f SET day = r.day, made_at = r.day - 1
                    FROM psr.result r WHERE r.athlete_id = f.athlete_id""")
        for name in ("anna", "zed"):
            add_result(repository, "2024-06-20", athlete=name)
            insert_row(repository, "planned_session", name, day="2024-04-01", duration_min=50)
            repository.mark("race", "2024-06-20", athlete=name, reason="SECRET")
            insert_row(repository, "readiness", name, day="1900-01-01", measure="sleep", value=7)
        repository.sql(f"{SAVE} SELECT gen_random_uuid(), id, {RESULT} FROM psr.athlete")
        repository.load(directory / "zed" / "log.csv", athlete="zed", replace=True)
        for statement in DERIVED_ROW_STATEMENTS:
            repository.sql(statement)
        return repository.connection.info.dbname


@pytest.fixture
def database_url(create_database, store):
    return create_database(store)


@pytest.fixture(params=USERS)
def user(request, database_url):
    role, athletes, grants = USERS[request.param]
    login = add_user(database_url, role, *athletes, **grants)
    with login.connect() as user_repository:
        user_repository.role, user_repository.name, user_repository.sees_zed = (
            role,
            login.name,
            not athletes,
        )
        user_repository.comments = role in ("admin", "athlete") or "comments" in grants
        user_repository.positions = role in ("admin", "athlete") or "positions" in grants
        yield user_repository


@contextmanager
def delete_hidden_data(owner, user):
    with owner.transaction(force_rollback=True):
        owner.execute("SET LOCAL psr.loading = on")
        if not user.sees_zed:
            owner.execute("DELETE FROM psr.athlete WHERE name = 'zed'")
        owner.execute("SET LOCAL session_replication_role = replica")
        if user.role != "admin":  # The owner loaded every file.
            owner.execute("UPDATE psr.source_file SET path = 'A file'")
        if not user.comments:
            owner.execute("UPDATE psr.exercise SET comment = NULL")
            owner.execute("UPDATE psr.excluded_row SET (reason, cells) = (NULL, NULL)")
        if not user.positions:
            owner.execute(
                "UPDATE psr.recording_samples SET (latitude_e7, longitude_e7) = (NULL, NULL)"
            )
        yield


def read_rows(connection, relation, columns):
    query = sql.SQL("SELECT to_jsonb(t)::text FROM (SELECT {} FROM {} {}) t").format(
        sql.SQL(", ").join(map(sql.Identifier, columns)),
        relation.identifier,
        sql.SQL(FILTERS.get(str(relation), "")),
    )
    # Sums of floats can differ in their last digits with the order of the rows.
    actual = connection.execute(query) if columns else []
    return sorted(re.sub(r"(\.\d{6})\d+", r"\1", row) for (row,) in actual)


def find_leaks(text, user):
    hidden = [
        *([] if user.sees_zed else [r"(?i)\bzed\b", r'"athlete_id": 2\b']),
        *([] if user.comments else [COMMENTS]),
        *([] if user.positions else [r"\b599\d{6}\b", r'"latitude": \d']),
    ]
    return [actual[0] for pattern in hidden if (actual := re.search(pattern, text))]


def test_every_view_about_athletes_has_rows_to_hide(repository):
    empty = [
        str(relation)
        for relation in introspection.list_relations(repository.connection)
        if "athlete_id"
        in introspection.read_column_types(repository.connection, relation.name, relation.schema)
        and relation.name != "squad"
        and repository.sql(f"SELECT 1 FROM {relation} WHERE athlete_id = 2 LIMIT 1").empty
    ]

    assert empty == [], "give these a row in tests/support/stores.py"


def test_tables_and_views_show_exactly_authorized_rows(repository, user):
    owner, visible_rows = repository.connection, {}
    for relation in introspection.list_relations(owner):
        columns = introspection.read_column_types(user.connection, relation.name, relation.schema)
        if relation.kind == "v":
            assert columns == introspection.read_column_types(owner, relation.name, relation.schema)
        visible_rows[relation] = columns, read_rows(user.connection, relation, columns)
        if str(relation) not in PUBLIC:
            assert (relation, find_leaks(" ".join(visible_rows[relation][1]), user)) == (
                relation,
                [],
            )

    with delete_hidden_data(owner, user):
        for relation, (columns, actual) in visible_rows.items():
            if relation.name in ("member", "squad", "saved_analysis") or user.role == "admin":
                continue
            expected = read_rows(owner, relation, columns)
            if relation.name in ("load", "source_file", "file_options", "replaced_row"):
                assert actual == [] or str(relation) == "visible.source_file"
            elif relation.name in ("sync_source", "sync_account", "calendar_feed", "flag_default"):
                # The owner added them.
                assert actual == []
            elif relation.schema == "visible" and not user.comments:
                assert (relation, len(actual)) == (relation, len(expected))
            else:
                assert (relation, actual) == (relation, expected)


def test_statistics_respect_row_security(repository, user):
    repository.sql("ANALYZE")
    query = "SELECT count(*) FROM pg_stats WHERE schemaname = 'psr'"

    assert repository.sql(query).iloc[0, 0] > 100
    assert user.sql(query).iloc[0, 0] == 0


def generate_function_calls(owner):
    """A call of each function, with arguments that point at zed wherever their type allows."""
    recording = owner.execute("SELECT min(id) FROM psr.recording WHERE athlete_id = 2").fetchone()[
        0
    ]
    by_name = {"athlete": "zed", "measure": "load", "specifier": "", "axis": "latitude"}
    by_name |= {"role": "admin", "login": "psr", "tables": "{exercise}", "length_s": "60"}
    by_type = {"integer": "2", "bigint": str(recording), "double precision": "5", "text": "x"}
    by_type |= {"date": "2024-05-06", "boolean": "true", "integer[]": "{2}", "json": "[]"}
    functions = owner.execute("""
        SELECT pronamespace::regnamespace || '.' || proname, proargnames,
               proargtypes::regtype[]::text[]
        FROM pg_proc
        WHERE pronamespace::regnamespace::text IN ('psr', 'features', 'visible')
          AND prorettype <> 'trigger'::regtype
    """)
    for function, names, types in functions.fetchall():
        arguments = sql.SQL(", ").join(
            sql.SQL("{}::{}").format(by_name.get(name, by_type.get(kind)), sql.SQL(kind))
            for name, kind in zip(names or (), types, strict=False)
        )
        statement = sql.SQL("SELECT to_jsonb(t)::text FROM (SELECT {}({})) t")
        yield function, statement.format(sql.SQL(function), arguments)


def execute_and_describe(connection, statement):
    try:
        with connection.transaction():
            actual = json.dumps(sorted(connection.execute(statement).fetchall()))
            connection.execute("SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED")
    except psycopg.Error as error:
        actual = f"{error.diag.message_primary} {error.diag.message_detail}"
    return re.sub(r"[0-9a-f-]{36}", "", actual)


@pytest.mark.parametrize("user", list(USERS)[1:], indirect=True)
def test_functions_neither_reveal_nor_modify_hidden_rows(database_url, repository, user):
    owner, before = repository.connection, read_all_rows(database_url)
    statements = dict(generate_function_calls(owner))

    actual = {
        name: execute_and_describe(user.connection, call) for name, call in statements.items()
    }

    assert {"features.fitness_fatigue_aggregates", "psr.track", "psr.put_user"} < actual.keys()
    assert {
        name: find_leaks(text, user) for name, text in actual.items() if find_leaks(text, user)
    } == {}
    assert read_all_rows(database_url) == before
    with delete_hidden_data(owner, user):
        owner.execute(f"SET LOCAL session_replication_role = origin; SET LOCAL ROLE {user.name}")
        # The one thing that is_intact tells is whether a file's rows are still there.
        for name in actual.keys() - {"psr.is_intact"}:
            assert (name, actual[name]) == (name, execute_and_describe(owner, statements[name]))


@pytest.mark.parametrize("user", list(USERS)[1:], indirect=True)
def test_writes_affect_only_authorized_rows(database_url, repository, user):
    before = read_all_rows(database_url)
    recordings = {row["id"] for row in before["recording"] if row["athlete_id"] == 2}
    writable_shared_tables = {"coach": {"venue_record", "triathlon_result"}}.get(user.role, set())
    user_repository = {
        "coach": set(before)
        - {"correction", "athlete_alias", "member", "squad", "sync_source", "sync_account"},
        "athlete": {
            "exercise",
            "rest_day",
            "readiness",
            "threshold",
            "mark",
            "removed_mark",
            "excluded_row",
            "accepted_anomaly",
            "entry_receipt",
            "critical_power_fit",  # Loading a recording refits it.
            "forecast",
            "amendment",
        }
        | {table for table in before if table.startswith("recording")},
        "analyst": set(),
    }[user.role]

    def is_protected(table, row):
        if "athlete_id" in row or "recording_id" in row:
            is_hidden = row.get("athlete_id") == 2 or row.get("recording_id") in recordings
            return is_hidden or table not in user_repository
        return table not in writable_shared_tables

    for table, stored in before.items():
        name = sql.Identifier("psr", table)
        for row in [row for row in stored if is_protected(table, row)][-1:]:
            copy = sql.SQL("""INSERT INTO {0} OVERRIDING SYSTEM VALUE
                              SELECT * FROM jsonb_populate_record(NULL::{0}, {1})""")
            clone = json.dumps(row | ({"id": 999} if isinstance(row.get("id"), int) else {}))
            error_text = execute_and_describe(user.connection, copy.format(name, clone))
            assert re.match(
                "permission denied|new row violates row-level|You cannot", error_text
            ), table
        for change in ("UPDATE {} SET athlete_id = 2", "DELETE FROM {}", "TRUNCATE {} CASCADE"):
            with suppress(psycopg.Error):
                user.connection.execute(sql.SQL(change).format(name))

    after = read_all_rows(database_url)
    for table, stored in before.items():
        lost = [row for row in stored if is_protected(table, row) and row not in after[table]]
        assert (table, lost) == (table, [])
    hidden_rows = [
        [row for row in table_rows if row.get("athlete_id") == 2] for table_rows in before.values()
    ]
    assert hidden_rows == [
        [row for row in table_rows if row.get("athlete_id") == 2] for table_rows in after.values()
    ]
    assert (after == before) == (user.role == "analyst")


@pytest.mark.parametrize("user", ["coach", "analyst", "athlete"], indirect=True)
def test_read_only_operations_give_each_role_same_result_as_owner(repository, user):
    for read_output in (
        lambda client: client.features("anna", event="1500m").to_csv(),
        lambda client: client.athletes().iloc[:1].to_csv(),
        lambda client: client.marks("anna").drop(columns="reason").to_csv(),
        lambda client: read_athlete_settings(client.connection, "anna").in_use.to_csv(),
        lambda client: str(client.profile("anna", sport="running")),
    ):
        actual = read_output(user)
        with delete_hidden_data(repository.connection, user):
            assert actual == read_output(repository)


def test_saved_results_require_authorship_and_current_rights(database_url, repository):
    author, other = (add_user(database_url, "analyst", "anna", "zed") for _ in range(2))
    with author.connect() as user_repository, other.connect() as others:
        user_repository.sql(f"{SAVE} VALUES (gen_random_uuid(), NULL, {RESULT})")
        assert [
            len(client.sql("TABLE psr.saved_analysis")) for client in (user_repository, others)
        ] == [1, 0]

    users.change(repository.connection, author.name, remove_athletes=["zed"])

    with author.connect() as user_repository:
        assert user_repository.sql("TABLE psr.saved_analysis").empty


def test_new_objects_are_protected_or_inaccessible(database_url, repository):
    repository.sql("""
        CREATE TABLE psr.diary (athlete_id int REFERENCES psr.athlete, comment text, extra jsonb);
        INSERT INTO psr.diary SELECT id, 'SECRET', '{}' FROM psr.athlete;
        CREATE TABLE psr.unruled AS SELECT name FROM psr.athlete;
        CREATE VIEW features.diarist AS SELECT athlete_id FROM psr.diary;
        CREATE MATERIALIZED VIEW features.kept AS SELECT name FROM psr.athlete;
        CREATE FUNCTION psr.names() RETURNS text SECURITY DEFINER
            RETURN (SELECT max(name) FROM psr.athlete)""")
    login = add_user(database_url, "coach", "anna")
    with login.connect() as coach:
        with pytest.raises(psr.PsrError, match="permission denied"):
            coach.sql("TABLE features.diarist")
        repository.sql("SELECT psr.secure()")

        assert coach.sql("TABLE features.diarist").values.tolist() == [[1]]
        for hidden in (
            *("SELECT comment FROM psr.diary", "SELECT extra FROM psr.diary"),
            *("TABLE psr.unruled", "TABLE features.kept", "SELECT psr.names()"),
        ):
            with pytest.raises(psr.PsrError, match="permission denied"):
                coach.sql(hidden)


def test_athlete_and_day_filter_uses_index_under_row_security(database_url):
    with add_user(database_url, "coach", "anna").connect() as coach:
        coach.sql("SET enable_seqscan = off")
        plan = coach.sql("""EXPLAIN SELECT sum_load FROM features.uniform
                            WHERE athlete = 'anna' AND day = '2024-05-05'""")

    assert plan.iloc[:, 0].str.contains(r"Index Cond: .*athlete_id = .*day >= .*day <= ").any()
