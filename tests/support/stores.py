"""Create complete simulated stores, and read their contents for comparison."""

import json
from pathlib import Path

import psycopg
import sqlalchemy
from alembic import command
from alembic.config import Config

from psr.store import introspection
from tests.support.device_files import encode_fit, simulate_track
from tests.support.users import add_user

OMITTED_TABLES = {
    "calendar",
    "seal",
    "secret",
    "dashboard_token",
    "erased_name",
    "login_session",
    "invitation",
    "calendar_feed",
}


def create_format_0006_store(new_database):
    """Return the URL of a store as PSR 0.1.0 wrote it, with a row in every table."""
    url = new_database("template0")
    driver = psycopg.connect(url)
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://", creator=lambda: driver, poolclass=sqlalchemy.NullPool
    )
    with engine.begin() as connection:
        driver.execute("CREATE SCHEMA psr")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "psr.migrations:.")
        command.upgrade(config, "0006")
        for part in ("signatures", "rows"):
            driver.execute(
                (Path(__file__).parents[1] / f"store/format_0006_{part}.sql").read_bytes()
            )
    return url


def read_all_rows(url):
    """Return every row of schema psr, except the calendar, tokens, digests and random tags."""
    with psycopg.connect(url) as connection:
        query = "SELECT to_jsonb(t) - 'tag' FROM psr.{} t ORDER BY t::text"
        return {
            table: [row for (row,) in connection.execute(query.format(table))]
            for table in introspection.list_tables(connection)
            if table not in OMITTED_TABLES
        }


def populate_all_tables(repo, directory, name, day=4):
    """Add a row to every table for one athlete, by loading files. `day` is in May 2024."""
    athlete_directory = directory / name
    athlete_directory.mkdir()
    date = f"2024-05-{day:02}"
    log = (
        f"date,duration_min,intensity,comment\n{date},10,6,=easy\n2024-04-01,%d,4,\n2024-04-02,0,0,"
    )
    files = {
        "log.csv": log % 50,
        "results.csv": f"date,event,venue,time\n2024-06-{day:02},1500m,Home,1:57.32",
        "records.csv": "venue,event,gender,time\nHome,1500m,f,1:50.00",
        "tests.csv": f"date,test,value,unit\n{date},jump,41.5,cm",
        "morning.csv": f"date,sleep\n{date},7.5",
        "plan.csv": "planned_date,duration_min,intensity\n2030-01-01,45,4",
    }
    for file, text in files.items():
        (athlete_directory / file).write_text(text)
    (athlete_directory / "run.fit").write_bytes(encode_fit(simulate_track(f"{date} 07:00")))
    (athlete_directory / "ride.fit").write_bytes(
        encode_fit(simulate_track(f"{date} 15:00", 60, power=200), sport="cycling")
    )
    repo.load(athlete_directory, athlete=name, confirm=True)
    (athlete_directory / "log.csv").write_text(log % 55)
    repo.load(athlete_directory / "log.csv", athlete=name)
    race = directory / f"lake {day}.csv"
    race.write_text(
        "athlete,division,swim,t1,bike,t2,run,finish\n"
        f"{name} JR,F30,30:00,2:00,2:30:00,2:00,1:40:00,4:44:00\n"
        "Finisher 2,F30,31:00,2:00,2:30:00,2:00,1:40:00,4:45:00\n"
    )
    repo.load(race)
    repo.link(f"{name} jr", name)
    repo.mark("illness", "2024-03-01", athlete=name, reason="a cold")
    repo.set_athlete(name, time_zone="Europe/Oslo", threshold_heart_rate=170)
    repo.rate(name, date, 7, at="17:00")
    add_user(repo._db, "athlete", name)
    athlete = int(repo.sql("SELECT id FROM psr.athlete WHERE name = %s", [name])["id"].item())
    for statement in INSERT_STATEMENTS:
        repo.sql(statement, {"id": athlete, "name": name})
    assert [table for table, rows in read_all_rows(repo._db).items() if not rows] == [], (
        "fill these"
    )


INSERT_STATEMENTS = [
    "INSERT INTO psr.backup_schedule VALUES (2, 5) ON CONFLICT DO NOTHING",
    """WITH source AS (INSERT INTO psr.sync_source (kind, athlete_id, secret_id)
                       VALUES ('garmin', %(id)s, gen_random_uuid()) RETURNING id, athlete_id),
            account AS (INSERT INTO psr.sync_account (source_id, remote_id, athlete_id)
                        SELECT id, '', athlete_id FROM source RETURNING id)
       INSERT INTO psr.sync_item SELECT id, 'file 1', 'original', '' FROM account""",
    """INSERT INTO psr.digest_recipient (service, secret_id)
       SELECT 'E-Mail', gen_random_uuid() WHERE NOT EXISTS (TABLE psr.digest_recipient)""",
    "INSERT INTO psr.scheduled_task VALUES ('sync', '2024-05-01 12:00Z') ON CONFLICT DO NOTHING",
    "INSERT INTO psr.planned_race (athlete_id, day, name) VALUES (%(id)s, '2030-02-01', 'Cup')",
    """INSERT INTO psr.saved_analysis
           (id, method, options, inputs, title, headline, report, document)
       SELECT gen_random_uuid(), 'analyse', '{}', '{}', 'Squad', '', %(name)s, '{}'""",
    "UPDATE psr.test_result SET value = 42.5 WHERE athlete_id = %(id)s",
    """INSERT INTO psr.forecast (athlete_id, day, kind, event, horizon, as_published, method,
                                 forecast, baseline, beats_baseline, result_known, model)
       VALUES (%(id)s, '2024-06-30', 'race', '1500m', 'morning', false, 'mean', 117.1, 117.2,
               false, false, '{"weights": [0.1, 1e-30]}')""",
    """INSERT INTO psr.fitness_parameters (athlete_id, tau_fit, tau_del, tau_fat, k)
       VALUES (%(id)s, 40.1, 4, 8, 2)""",
    """INSERT INTO psr.recording_length
       SELECT min(id), 1, 0, 20.1, 25, 9, 'back' FROM psr.recording WHERE athlete_id = %(id)s""",
    """INSERT INTO psr.recording_anomaly (recording_id, kind, category, description)
       SELECT min(id), 'example', 'suspect', 'An example.' FROM psr.recording
       WHERE athlete_id = %(id)s""",
    """INSERT INTO psr.excluded_row (athlete_id, source_file_id, digest, location, reason, cells)
       SELECT %(id)s, min(source_file_id), 'digest', 'row 2', 'No date.', '[["Date", "?"]]'
       FROM psr.recording WHERE athlete_id = %(id)s""",
    "INSERT INTO psr.accepted_anomaly VALUES (%(id)s, '0123456789')",
    "INSERT INTO psr.athlete_alias (athlete_id, name) VALUES (%(id)s, 'little ' || %(name)s)",
    """INSERT INTO psr.recording_override
           (athlete_id, recording_keys, recording_ids, dismissed, corrections)
       VALUES (%(id)s, '{undone}', '{0}', false, '{"comment": "windy"}')""",
    "INSERT INTO psr.flag_limit VALUES (%(id)s, 'reading:sleep', 2.5, 6)",
    "INSERT INTO psr.morning_question VALUES (%(id)s, 'pain', 0, 'Pain', NULL, 0, 10, true, 4)",
    "INSERT INTO psr.entry_receipt VALUES (%(id)s, '1-2')",
    "INSERT INTO psr.flag_default (signal, max_score) VALUES ('form', 4) ON CONFLICT DO NOTHING",
    "INSERT INTO psr.flag_dismissal VALUES (%(id)s, 'load', '2024-05-06', 3.25)",
    "INSERT INTO psr.explored_feature VALUES (%(id)s, 'race', 'max_load')",
    "INSERT INTO psr.removed_mark VALUES (%(id)s, 'travel', '2020-01-01', '2020-01-02')",
]


def read_athlete_data(url):
    """Return the athletes' data without the store-specific keys and source files."""
    stored = read_all_rows(url)
    names = {row["id"]: row["name"] for row in stored["athlete"]}
    digests = {row["id"]: row["digest"] for row in stored["recording"]}

    def normalize_row(row):
        row = {key: value for key, value in row.items() if key not in ("id", "source_file_id")}
        keys = {"athlete_id": names, "recording_id": digests}
        return row | {key: keys[key].get(row[key]) for key in keys.keys() & row.keys()}

    return {
        table: sorted(map(normalize_row, rows), key=lambda row: json.dumps(row, sort_keys=True))
        for table, rows in stored.items()
        if table not in BOOKKEEPING_TABLES
    }


BOOKKEEPING_TABLES = {
    "entry_receipt",
    *("backup_schedule", "flag_default"),
    *("scheduled_task", "sync_source", "sync_account", "sync_item", "digest_recipient"),
    *("alembic_version", "schema_digest", "load", "source_file", "file_options", "replaced_row"),
    *("correction", "amendment", "recording_override", "member", "squad", "saved_analysis"),
}
