"""Saves on a second connection, at chosen statements of a suspended load.

The load cannot continue until the save returns, so a save that waits for it ends in lock_timeout.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import psycopg
import pytest
from psycopg import sql

import psr
from psr.jobs import entries
from psr.jobs.entries import daily_entry
from psr.jobs.load import load
from psr.store.writes import locks, optimistic
from tests.support.device_files import encode_fit, simulate_track
from tests.support.users import add_user

HEADER = "athlete,date,duration_min,intensity\n"
# (day in May, minutes, intensity). Day 4 has a recording, and day 2 is corrected manually.
FIRST_VERSION = [(1, 10, 5), (2, 20, 5), (3, 30, 5), (4, 30, 5), (5, 50, 5)]
SECOND_VERSION = [(1, 10, 5), (2, 20, 5), (3, 35, 5), (4, 30, 5), (5, 50, 5), (9, 60, 6)]
INTERLEAVING_COUNT = 3  # Per kind of save, spread evenly over the statements of a load.


@pytest.fixture
def saver(database_url):
    with psr.connect(database_url) as repository:
        repository.connection.execute("SET lock_timeout = '20s'")
        yield repository


@pytest.fixture
def write_log(tmp_path):
    def write(athlete, rows):
        lines = (f"{athlete},2024-05-{day:02},{minutes},{rpe}\n" for day, minutes, rpe in rows)
        (path := tmp_path / f"{athlete}.csv").write_text(HEADER + "".join(lines))
        return path

    return write


@pytest.fixture
def create_athlete(repository, write_log, tmp_path):
    """Store the first version of a log, and return the path of the second."""

    def create(athlete):
        repository.load(write_log(athlete, FIRST_VERSION))
        (tmp_path / f"{athlete}.fit").write_bytes(encode_fit(simulate_track(seconds=1800)))
        repository.load(tmp_path / f"{athlete}.fit", athlete=athlete)
        correct_session(repository, athlete, 2, duration=25)
        return write_log(athlete, SECOND_VERSION)

    return create


@contextmanager
def intercept_statements(connection, callback):
    """Call `callback(sql_text)` before each statement that is executed on `connection`."""

    class InterceptingCursor(psycopg.Cursor):
        def execute(self, query, *args, **kwargs):
            callback(query if isinstance(query, str) else sql.as_string(query, connection))
            return super().execute(query, *args, **kwargs)

    connection.cursor_factory = InterceptingCursor
    try:
        yield
    finally:
        connection.cursor_factory = psycopg.Cursor


@contextmanager
def save_before_commit(connection, save, max_calls=1):
    """Call `save` when an attempt has written all its rows. Yields the list of attempts."""
    attempts = []

    def intercept(sql_text):
        if "set_config('lock_timeout'" in sql_text:
            attempts.append(sql_text)
            if len(attempts) <= max_calls:
                save()

    with intercept_statements(connection, intercept):
        yield attempts


def is_commit_locked(repository):
    with repository.connection.transaction():
        query = "SELECT pg_try_advisory_xact_lock_shared(%s)"
        return not repository.connection.execute(query, [locks.COMMIT_LOCK]).fetchone()[0]


def find_session_id(repository, athlete, day):
    query = """SELECT min(exercise.id) FROM psr.exercise JOIN psr.athlete ON athlete.id = athlete_id
               WHERE name = %s AND extract(day FROM day) = %s"""
    return repository.connection.execute(query, [athlete, day]).fetchone()[0]


def add_session(repository, athlete, day, duration, intensity=6):
    fields = {"day": f"2024-05-{day:02}", "duration": duration, "intensity": intensity}
    entries.add_entry(repository.connection, athlete, "session", fields)


def correct_session(repository, athlete, day, **fields):
    row_id = find_session_id(repository, athlete, day)
    entries.correct_entry(repository.connection, "session", row_id, fields)


def read_sessions(repository, athlete):
    query = """SELECT extract(day FROM day)::int, duration_min, intensity
               FROM psr.exercise JOIN psr.athlete ON athlete.id = athlete_id
               WHERE name = %s ORDER BY 1, 2, 3"""
    return repository.connection.execute(query, [athlete]).fetchall()


def read_state(repository, athlete):
    """Return the sessions, and the amendments that decide what later loads do with them."""
    query = """SELECT loaded::text, by_hand::text, entered, deleted, file_id IS NULL
               FROM psr.amendment JOIN psr.athlete ON athlete.id = athlete_id
               WHERE name = %s ORDER BY 1, 2"""
    amendments = repository.connection.execute(query, [athlete]).fetchall()
    return read_sessions(repository, athlete), amendments


SAVES = {
    "add_row_that_file_adds": lambda repo, name: add_session(repo, name, 9, 58),
    "correct_row_that_file_updates": lambda repo, name: correct_session(repo, name, 3, intensity=8),
    "correct_amended_row": lambda repo, name: correct_session(repo, name, 2, intensity=9),
    "rate_recorded_session": lambda repo, name: daily_entry.save_rating(
        repo.connection, find_session_id(repo, name, 4), "9", "5"
    ),
    "delete_row_that_file_updates": lambda repo, name: entries.delete_entry(
        repo.connection, "session", find_session_id(repo, name, 3)
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
def test_interleaved_save_equals_a_serial_order(repository, saver, create_athlete, save):
    path = create_athlete("save first")
    save(saver, "save first")
    repository.load(path)
    path, statements = create_athlete("load first"), []
    with intercept_statements(repository.connection, statements.append):
        repository.load(path)
    save(saver, "load first")
    serial_states = [read_state(repository, "save first"), read_state(repository, "load first")]

    for save_index in range(1, len(statements), len(statements) // INTERLEAVING_COUNT + 1):
        athlete, indices, saved = f"statement {save_index}", count(), []
        path = create_athlete(athlete)

        def intercept(sql_text):
            if next(indices) >= save_index and not saved and not is_commit_locked(saver):  # noqa: B023
                saved.append(save(saver, athlete))  # noqa: B023

        with intercept_statements(repository.connection, intercept):
            repository.load(path).raise_for_failures()

        assert saved
        assert read_state(repository, athlete) in serial_states, statements[save_index]


def test_unrelated_save_does_not_restart_load(repository, saver, create_athlete):
    path = create_athlete("anna")

    with save_before_commit(
        repository.connection, lambda: add_session(saver, "anna", 9, 15)
    ) as attempts:
        repository.load(path)

    assert len(attempts) == 1
    assert read_sessions(repository, "anna")[-2:] == [(9, 15, 6), (9, 60, 6)]


def test_session_in_both_save_and_file_is_stored_once(repository, saver, create_athlete):
    path = create_athlete("anna")

    with save_before_commit(repository.connection, lambda: add_session(saver, "anna", 9, 60)):
        repository.load(path)

    assert [row for row in read_sessions(repository, "anna") if row[0] == 9] == [(9, 60, 6)]


def test_reading_in_both_save_and_file_is_stored_once(repository, saver, tmp_path):
    repository.add_athletes("anna")
    (tmp_path / "pulse.csv").write_text("athlete,date,resting_pulse\nanna,2024-05-09,48\n")
    fields = {"day": "2024-05-09", "measure": "resting_pulse", "value": 48}

    with save_before_commit(
        repository.connection,
        lambda: entries.add_entry(saver.connection, "anna", "reading", fields),
    ):
        repository.load(tmp_path / "pulse.csv")

    assert repository.connection.execute("SELECT value FROM psr.readiness").fetchall() == [(48,)]


def test_coach_load_yields_to_athlete_login(database_url, repository, write_log):
    repository.add_athletes("anna")
    with (
        add_user(database_url, "coach", "anna").connect() as coach,
        add_user(database_url, "athlete", "anna").connect() as athlete,
    ):
        athlete.connection.execute("SET lock_timeout = '20s'")
        coach.load(write_log("anna", FIRST_VERSION))

        def save():
            correct_session(athlete, "anna", 3, intensity=8)
            add_session(athlete, "anna", 9, 60)

        with save_before_commit(coach.connection, save):
            coach.load(write_log("anna", SECOND_VERSION)).raise_for_failures()

    expected = [(3, 35, 8) if row[0] == 3 else row for row in SECOND_VERSION]
    assert read_sessions(repository, "anna") == expected


def test_preview_yields_to_save_of_a_row_that_it_locked(repository, saver, create_athlete):
    path, saved = create_athlete("anna"), []
    expected = [(3, 30, 8) if row[0] == 3 else row for row in read_sessions(repository, "anna")]

    def intercept(sql_text):
        if sql_text.startswith("DELETE FROM psr.load") and not saved:
            saved.append(correct_session(saver, "anna", 3, intensity=8))

    with intercept_statements(repository.connection, intercept):
        (file_result,) = repository.load(path, dry_run=True).files

    assert [(change.added, change.updated) for change in file_result.changes] == [(1, 1)]
    assert read_sessions(repository, "anna") == expected


def test_running_statement_is_cancelled_for_a_blocked_save(repository, saver, create_athlete):
    create_athlete("anna")
    attempts = count()

    def lock_rows_and_sleep():
        if next(attempts) == 0:
            repository.connection.execute("SELECT FROM psr.exercise FOR UPDATE")
            futures.append(executor.submit(correct_session, saver, "anna", 3, intensity=8))
            repository.connection.execute("SELECT pg_sleep(60)")

    futures = []
    with ThreadPoolExecutor(1) as executor:
        optimistic.run_transaction(repository.connection, lock_rows_and_sleep)
        futures[0].result()

    assert (3, 30, 8) in read_sessions(repository, "anna")


def test_undo_yields_to_save(repository, saver, create_athlete):
    repository.load(create_athlete("anna"))

    with save_before_commit(
        repository.connection, lambda: correct_session(saver, "anna", 3, intensity=8)
    ):
        repository.undo()

    assert (3, 30, 8) in read_sessions(repository, "anna")


def test_save_during_device_load_is_joined_with_its_recording(repository, saver, tmp_path):
    repository.add_athletes("anna")
    (tmp_path / "run.fit").write_bytes(encode_fit(simulate_track(seconds=1800)))
    fields = {"day": "2024-05-04", "duration": 30, "intensity": 6, "type": "running"}

    def save(done_count, total_count):
        entries.add_entry(saver.connection, "anna", "session", fields)

    load(repository.connection, tmp_path / "run.fit", athlete="anna", progress=save)

    query = "SELECT intensity, recording_id IS NOT NULL FROM psr.exercise"
    assert repository.connection.execute(query).fetchall() == [(6, True)]


@pytest.mark.slow
def test_load_terminates_although_an_athlete_conflicts_with_every_attempt(
    repository, saver, create_athlete
):
    path, minutes = create_athlete("anna"), count(41)
    max_restarts = optimistic.MAX_RESTARTS_PER_ATHLETE

    def save():
        correct_session(saver, "anna", 5, duration=next(minutes))

    with save_before_commit(repository.connection, save, max_restarts):
        repository.load(path)

    assert read_sessions(repository, "anna")[-2:] == [(5, 40 + max_restarts, 5), (9, 60, 6)]


def test_saves_of_different_athletes_do_not_block_each_other(repository, saver):
    repository.add_athletes("anna", "bea")

    with repository.connection.transaction():
        add_session(repository, "anna", 1, 30)
        add_session(saver, "bea", 1, 45)

    assert [read_sessions(repository, name) for name in ("anna", "bea")] == [
        [(1, 30, 6)],
        [(1, 45, 6)],
    ]


def test_saves_of_one_athlete_are_serialized(repository, saver):
    repository.add_athletes("anna")
    saver.connection.execute("SET lock_timeout = '50ms'")

    with repository.connection.transaction():
        add_session(repository, "anna", 1, 30)
        with pytest.raises(psr.PsrError) as error:
            add_session(saver, "anna", 2, 45)

    assert isinstance(error.value.__cause__, psycopg.errors.LockNotAvailable)
