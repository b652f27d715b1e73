"""Write recordings and their samples, and read the summaries that sessions derive from."""

import struct
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from psycopg import RawCursor, sql
from psycopg.adapt import Dumper
from psycopg.postgres import types
from psycopg.pq import Format

from psr.loaders.devices.activity import Columns
from psr.loaders.devices.channels import SAMPLE_CHANNELS, SPEED, SUMMARY_CHANNELS
from psr.loaders.devices.fit_samples import get_stroke_name
from psr.loaders.devices.recording import Recording
from psr.store.connection import Connection
from psr.store.frames import read_frame
from psr.store.statements import join_fragments, join_identifiers
from psr.store.writes.anomalies import write_recording_anomalies

BEST_EFFORT_DURATIONS_S = (300, 1200, 3600)
CELL_TYPES = {
    element: np.dtype([("size", ">i4"), ("value", wire_type)])
    for element, wire_type in {"int2": ">i2", "int4": ">i4", "float4": ">f4"}.items()
}
EMPTY_REAL_ARRAY = struct.pack(">3i", 0, 0, types["float4"].oid)


class PackedArray(bytes):
    """An array in PostgreSQL's binary form, which avoids a Python object per sample."""


class PackedArrayDumper(Dumper):
    format = Format.BINARY

    def dump(self, obj: PackedArray) -> bytes:
        return obj


def pack_array(values: np.ndarray, element: str) -> PackedArray | None:
    """Encode `values` as an array of type `element`. NaN is NULL, and so is an all-NaN array."""
    missing = np.isnan(values)
    if (missing_count := np.count_nonzero(missing)) == len(values):
        return None
    cells = np.empty(len(values), CELL_TYPES[element])
    cells["size"] = cells.itemsize - 4
    if missing_count:
        values = np.where(missing, 0, values)
    cells["value"] = values if element == "float4" else np.rint(values)
    body = cells.view(np.uint16)
    if missing_count:  # A NULL has the size -1, and no value.
        cells["size"][missing] = -1
        is_sent = np.ones((len(values), cells.itemsize // 2), bool)
        is_sent[missing, 2:] = False
        body = body[is_sent.ravel()]
    header = struct.pack(">5i", 1, bool(missing_count), types[element].oid, len(values), 1)
    return PackedArray(header + body.tobytes())


def pack_columns(row: dict[str, Any]) -> dict[str, Any]:
    """Return `row` with each NumPy array encoded as real[] or integer[]."""
    return {
        name: pack_array(value, "float4" if value.dtype.kind == "f" else "int4")
        if isinstance(value, np.ndarray)
        else value
        for name, value in row.items()
    }


def write_recording(
    connection: Connection, recording: Recording, keys: dict[str, Any], with_samples: bool
) -> int:
    """Insert `recording` with `keys` (athlete_id, source_file_id, digest), and return its id."""
    new_id = insert_row(connection, "recording", keys | pack_columns(recording.row), "id")
    if with_samples and recording.row["samples"]:
        _write_samples(connection, new_id, recording)
    if len(recording.lengths.get("time", ())):
        _write_lengths(connection, new_id, recording.lengths)
    write_recording_anomalies(connection, [(new_id, anomaly) for anomaly in recording.anomalies])
    return new_id


def _write_samples(connection: Connection, recording_id: int, recording: Recording) -> None:
    """Insert the samples and profiles of `recording` together, so that the trigger skips those."""
    parameters: list[Any] = [recording_id] + [
        pack_array(recording.samples[channel.name] * channel.storage_factor, channel.storage_type)
        for channel in SAMPLE_CHANNELS
    ]
    columns = ("recording_id", *(channel.column for channel in SAMPLE_CHANNELS))
    statement, profile_rows = _build_insert("recording_samples", columns, "recording_id"), []
    for profile in recording.profiles:
        seconds_above = pack_array(profile.seconds_above, "float4") or PackedArray(EMPTY_REAL_ARRAY)
        values = (profile.measure, profile.step, seconds_above, profile.span_s, profile.gap_s)
        profile_rows.append(f"($1, {_format_placeholders(len(parameters) + 1, len(values))})")
        parameters += values
    if profile_rows:
        statement = f"""WITH samples AS ({statement})
                        INSERT INTO psr.recording_profile VALUES {", ".join(profile_rows)}"""
    with _open_array_cursor(connection) as cursor:
        cursor.execute(statement.encode(), parameters)


def insert_row(connection: Connection, table: str, row: dict[str, Any], key: str) -> int:
    """Insert `row` into `table`, and return its column `key`."""
    with _open_array_cursor(connection) as cursor:
        statement = _build_insert(table, tuple(row), key)
        return cursor.execute(statement.encode(), list(row.values())).fetchall()[0][0]


def _open_array_cursor(connection: Connection) -> RawCursor[Any]:
    """Return a cursor that takes `PackedArray`, and spends no time on converting placeholders."""
    cursor = RawCursor(connection)
    cursor.adapters.register_dumper(PackedArray, PackedArrayDumper)
    return cursor


@lru_cache
def _build_insert(table: str, columns: tuple[str, ...], key: str) -> str:
    placeholders = sql.SQL(_format_placeholders(1, len(columns)))
    return sql.as_string(t"""INSERT INTO psr.{table:i} ({join_identifiers(columns):q})
                             VALUES ({placeholders:q}) RETURNING {key:i}""")


def _format_placeholders(first_number: int, count: int) -> str:
    return ", ".join(f"${number}" for number in range(first_number, first_number + count))


def read_digests(connection: Connection, athlete_id: int) -> set[str]:
    query = t"SELECT digest FROM psr.recording WHERE athlete_id = {athlete_id}"
    return {digest for (digest,) in connection.execute(query)}


def read_file_hashes(connection: Connection, athlete_id: int) -> set[str]:
    """Return the SHA-256 of each device file that `athlete_id` has recordings from."""
    query = t"""
        SELECT DISTINCT sha256 FROM psr.recording JOIN psr.source_file f ON f.id = source_file_id
        WHERE athlete_id = {athlete_id} AND format IN ('fit', 'tcx', 'gpx')
    """
    return {sha256 for (sha256,) in connection.execute(query)}


def find_athletes_with_recordings(connection: Connection) -> set[int]:
    query = """
        SELECT id FROM psr.athlete
        WHERE EXISTS (SELECT FROM psr.recording WHERE athlete_id = athlete.id)
    """
    return {athlete_id for (athlete_id,) in connection.execute(query)}


def register_file(
    connection: Connection,
    path: str,
    sha256: str,
    load_id: int,
    rows: int,
    *,
    is_export: bool = False,
) -> int:
    return connection.execute(
        t"""INSERT INTO psr.source_file (path, sha256, load_id, rows_added, is_export)
           VALUES ({path}, {sha256}, {load_id}, {rows}, {is_export}) RETURNING id""",
    ).fetchall()[0][0]


def read_load_recording_ids(connection: Connection, load_id: int) -> dict[int, list[int]]:
    """Return the ids of the recordings that `load_id` added, by athlete id."""
    query = t"""SELECT athlete_id, array_agg(id) FROM psr.recording
               WHERE source_file_id IN (SELECT id FROM psr.source_file WHERE load_id = {load_id})
               GROUP BY athlete_id"""
    return dict(connection.execute(query).fetchall())


def delete_recordings(connection: Connection, load_id: int) -> set[int]:
    """Delete the recordings of `load_id`. Return the athletes to reconcile before the commit."""
    deleted = connection.execute(
        t"""DELETE FROM psr.recording
           WHERE source_file_id IN (SELECT id FROM psr.source_file WHERE load_id = {load_id})
           RETURNING athlete_id""",
    )
    return {athlete_id for (athlete_id,) in deleted}


def delete_device_files(connection: Connection, load_id: int) -> None:
    """Delete the device files of `load_id` that created no athlete and changed no sport."""
    connection.execute(
        t"""DELETE FROM psr.source_file f WHERE load_id = {load_id} AND options IS NULL
           AND rows_updated = 0
           AND NOT EXISTS (SELECT FROM psr.athlete WHERE source_file_id = f.id)""",
    )


def drop_corrections(connection: Connection, recording_ids: list[int], columns: list[str]) -> None:
    query = t"""UPDATE psr.recording SET corrections = stored.corrections - {columns}::text[]
               FROM visible.recording AS stored
               WHERE stored.id = ANY ({recording_ids}::bigint[]) AND stored.id = recording.id"""
    connection.execute(query)


def read_recordings(connection: Connection, athlete_id: int) -> pd.DataFrame:
    """Return the recordings of `athlete_id` without samples, by id. Best speeds are adjusted."""
    summaries = []
    for channel in SUMMARY_CHANNELS:
        column, histogram = channel.column, f"{channel.name}_seconds_from"
        summaries += [t"{f'{prefix}_{column}':i}" for prefix in ("avg", "weighted", "effective")]
        summaries.append(t"{histogram:i}[1]::float8 AS {f'{column}_seconds':i}")
        efforts = f"best_adjusted_{column}" if channel is SPEED else f"best_{column}"
        summaries += [
            t"""{efforts:i}[array_position(effort_s, {duration_s:l})]::float8
                AS {f"best_{column}_{duration_s}":i}"""
            for duration_s in BEST_EFFORT_DURATIONS_S
        ]
    query = t"""
        SELECT id, source_file_id, format, dismissed, corrections, start_clock, clock_is_local,
               time_zone, utc_offset_s::float8, sport, title, rating, active_s, elapsed_s,
               has_timer, spans_s, distance_m, samples, channels, summary_version, summary_sport,
               assigned_sport, mean_absolute_grade,
               elevation_gain_m, altitude_gain_m, metrics,
               {join_fragments(", ", summaries):q}
        FROM visible.recording WHERE athlete_id = {athlete_id} ORDER BY id
    """
    return read_frame(connection, query).set_index("id")


def _write_lengths(connection: Connection, recording_id: int, lengths: Columns) -> None:
    strokes = list(map(get_stroke_name, lengths["stroke"].tolist()))
    records = pd.DataFrame(lengths | {"stroke": strokes}).to_json(orient="records")
    connection.execute(t"""
        INSERT INTO psr.recording_length
        SELECT {recording_id}, row_number() OVER (ORDER BY time), time, duration, distance, strokes,
               stroke
        FROM json_to_recordset({records})
            AS length (time real, duration real, distance real, strokes real, stroke text)""")
