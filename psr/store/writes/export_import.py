"""Store the parts of an export that no other file has: recordings as read, and settings."""

import json
from collections import Counter
from typing import Any

import numpy as np
from psycopg import sql

from psr.errors import InvalidDataError
from psr.loaders.devices.channels import SAMPLE_CHANNELS
from psr.loaders.export_reader import RECORDING_DETAIL_TABLES, SESSION_TABLES, ExportReader
from psr.store import introspection
from psr.store.connection import Connection
from psr.store.queries.export_tables import EXCLUDED_TABLES
from psr.store.queries.name_lookup import normalize_name
from psr.store.statements import fetch_value, join_identifiers
from psr.store.writes import recordings
from psr.store.writes.bulk_copy import has_row_security
from psr.store.writes.canonical_names import read_athlete_ids_by_name
from psr.store.writes.forecast_models import upgrade_model_document
from psr.store.writes.table_specs import TABLE_SPECS

# For columns that must have a value, where the exporting role could not read it.
PLACEHOLDER_VALUES = {"mark.reason": "not exported", "forecast.model": "{}"}
SQUAD_SETTINGS = ("zone", "speed_limit")


def check_columns(connection: Connection, export: ExportReader) -> None:
    existing = set(introspection.list_tables(connection)) - EXCLUDED_TABLES
    for table, columns in export.tables.items():
        stored = introspection.read_column_types(connection, table, include_unreadable=True)
        if table not in existing or columns.keys() - {"athlete", *stored}:
            raise InvalidDataError(
                f"Its table {table} is from a newer PSR.", value=table, hint="Install that PSR."
            )


def list_settings_tables(export: ExportReader) -> list[str]:
    data_tables = {*TABLE_SPECS, *SESSION_TABLES}
    return [
        t for t, columns in export.tables.items() if "athlete" in columns and t not in data_tables
    ]


def add_settings(
    connection: Connection, export: ExportReader, table: str, athlete: str, keys: dict[str, int]
) -> tuple[int, int]:
    """Import the rows of `athlete` in `table`. Return the numbers added and already stored."""
    rows = export.fetch_rows(table, "athlete", athlete)
    for row in rows if table == "forecast" else ():
        if row.get("model"):  # Before the comparison with the stored rows, which are upgraded.
            row["model"] = json.dumps(upgrade_model_document(json.loads(row["model"])))
    if table == "athlete_alias" and rows:
        # An alias directs files to its athlete, so only administrators may add one.
        if not fetch_value(connection, "SELECT psr.is_at_least('admin')"):
            return 0, 0
        used_names = set(map(normalize_name, read_athlete_ids_by_name(connection)))
        new = [row for row in rows if normalize_name(row["name"]) not in used_names]
    else:
        new = rows
    placeholders = {
        name.partition(".")[2]: value
        for name, value in PLACEHOLDER_VALUES.items()
        if name in export.withheld and name.startswith(f"{table}.")
    }
    added = _insert_missing_rows(connection, table, [row | placeholders | keys for row in new])
    return added, len(rows) - added


def record_row_count(connection: Connection, file_id: int, rows: int) -> None:
    """Record that `file_id` added `rows` rows, or delete it if it added none."""
    connection.execute(t"UPDATE psr.source_file SET rows_added = {rows} WHERE id = {file_id}")
    connection.execute(t"DELETE FROM psr.source_file WHERE id = {file_id} AND rows_added = 0")


def import_squad_settings(connection: Connection, export: ExportReader) -> None:
    """Replace the squad-wide settings with those of `export`, in a store without athletes."""
    for table in SQUAD_SETTINGS:
        if (rows := export.fetch_rows(table)) and not has_row_security(connection, table):
            connection.execute(t"DELETE FROM psr.{table:i}")
            _insert_missing_rows(connection, table, rows)


def add_recordings(
    connection: Connection,
    export: ExportReader,
    athlete: str,
    athlete_id: int,
    path: str,
    load_id: int,
) -> int:
    """Import the new recordings of `athlete`, grouped into files as before. Return the count."""
    rows = export.fetch_rows("recording", "athlete", athlete)
    existing = recordings.read_digests(connection, athlete_id)
    rows = [row for row in rows if row["digest"] not in existing]
    files = {
        file: recordings.register_file(
            connection, path, export.sha256, load_id, count, is_export=True
        )
        for file, count in sorted(Counter(row["source_file_id"] for row in rows).items())
    }
    for row in rows:
        old_id = row.pop("id")
        del row["athlete"]
        row |= {"athlete_id": athlete_id, "source_file_id": files[row["source_file_id"]]}
        key = {"recording_id": recordings.insert_row(connection, "recording", row, "id")}
        if arrays := _pack_samples(export, old_id):
            recordings.insert_row(connection, "recording_samples", arrays | key, "recording_id")
        for table in RECORDING_DETAIL_TABLES:
            details = export.fetch_rows(table, "recording_id", old_id)
            _insert_missing_rows(connection, table, [detail | key for detail in details])
    return len(rows)


def _pack_samples(export: ExportReader, recording_id: int) -> dict[str, Any]:
    if "recording_samples" not in export.tables:
        return {}
    samples = export.query_table("recording_samples", "recording_id", recording_id).fetchnumpy()
    return {
        channel.column: recordings.pack_array(
            np.ma.filled(samples[channel.column].astype(float), np.nan), channel.storage_type
        )
        for channel in SAMPLE_CHANNELS
        if len(samples.get(channel.column, ()))
    }


def _insert_missing_rows(connection: Connection, table: str, rows: list[dict[str, Any]]) -> int:
    """Insert the `rows` that neither equal nor conflict with a stored row. Return the count."""
    if not rows:
        return 0
    types = introspection.read_column_types(connection, table, include_unreadable=True)
    values = {
        name: sql.SQL("{}::{}").format(sql.Placeholder(name), sql.Identifier(types[name]))
        for name in rows[0]
        if name in types
    }
    conditions = [
        sql.SQL(
            "{} = {}" if name in ("athlete_id", "recording_id") else "{} IS NOT DISTINCT FROM {}"
        ).format(sql.Identifier(name), values[name])
        for name in introspection.read_column_types(connection, table)
        if name in values and name != "source_file_id"
    ]
    statement = sql.SQL("""INSERT INTO {0} ({1}) SELECT {2}
                           WHERE NOT EXISTS (SELECT FROM {0} WHERE {3}) ON CONFLICT DO NOTHING""")
    parts = join_identifiers(list(values)), sql.SQL(", ").join(values.values())
    with connection.cursor() as cursor:
        cursor.executemany(
            statement.format(
                sql.Identifier("psr", table), *parts, sql.SQL(" AND ").join(conditions)
            ),
            rows,
        )
        return cursor.rowcount
