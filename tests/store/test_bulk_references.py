"""A large insert skips the per-row checks of foreign keys, and must behave as if it did not."""

import pandas as pd
import psycopg
import pytest

from psr.store.writes import bulk_references
from psr.store.writes.bulk_copy import insert_frame

DAYS = pd.date_range("2020-01-01", periods=bulk_references.MIN_ROW_COUNT)
GET_ROLE = "SHOW session_replication_role"


@pytest.fixture
def rest_days(repository):
    repository.add_athletes("anna")
    athlete_id = repository.sql("SELECT id FROM psr.athlete")["id"].item()
    return pd.DataFrame({"athlete_id": athlete_id, "day": DAYS})


def test_large_load_stores_the_same_rows_as_checked_one(repository, monkeypatch):
    log = pd.DataFrame({"date": DAYS, "duration": 60, "rpe": [5, None] * 150, "tss": 70})
    query = """SELECT day, intensity_source, converted_load FROM psr.exercise
               JOIN psr.athlete ON athlete.id = athlete_id WHERE name = %s ORDER BY day"""

    repository.load(log, athlete="bulk")
    monkeypatch.setattr(bulk_references, "MIN_ROW_COUNT", len(log) + 1)
    repository.load(log, athlete="checked")

    stored = repository.sql(query, ["bulk"])
    pd.testing.assert_frame_equal(stored, repository.sql(query, ["checked"]))
    assert stored["converted_load"].count() == stored["intensity_source"].count() == 150


def test_referenced_row_is_locked_while_checks_are_skipped(repository, database_url, rest_days):
    connection = repository.connection
    with psycopg.connect(database_url) as other, connection.transaction():
        with bulk_references.check_references_in_bulk(connection, "rest_day", rest_days):
            assert connection.execute(GET_ROLE).fetchone() == ("replica",)
            with pytest.raises(psycopg.errors.LockNotAvailable):
                other.execute("SELECT FROM psr.athlete FOR UPDATE NOWAIT")
        assert connection.execute(GET_ROLE).fetchone() == ("origin",)


def test_missing_referenced_row_is_rejected(repository, rest_days):
    rest_days.loc[7, "athlete_id"] += 1

    with pytest.raises(psycopg.errors.ForeignKeyViolation), repository.connection.transaction():
        insert_frame(repository.connection, "rest_day", rest_days)


def test_analysts_trigger_fires_for_every_row(repository, rest_days):
    repository.execute_script("""
        CREATE FUNCTION public.label_day() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN NEW.comment := 'seen'; RETURN NEW; END $$;
        CREATE TRIGGER label_day BEFORE INSERT ON psr.rest_day
            FOR EACH ROW EXECUTE FUNCTION public.label_day()""")

    with repository.connection.transaction():
        insert_frame(repository.connection, "rest_day", rest_days)

    assert repository.sql("SELECT count(comment) FROM psr.rest_day")["count"].item() == len(DAYS)


def test_own_insert_triggers_of_loaded_tables_allow_skipping(repository):
    for table in "exercise", "rest_day", "readiness", "result", "test_result":
        assert bulk_references._can_skip_checks(repository.connection, table), table
