"""Read a recording's stored samples, and replace the summaries that derive from them."""

from typing import Any

import numpy as np

from psr.loaders.devices.activity import Columns
from psr.loaders.devices.channels import SAMPLE_CHANNELS
from psr.loaders.devices.summarizers import SUMMARY_VERSION
from psr.store.connection import Connection
from psr.store.statements import join_fragments
from psr.store.writes.recordings import PackedArray, PackedArrayDumper, pack_columns

# Positions need a grant, and no summary uses them.
SUMMARISED_CHANNELS = [channel for channel in SAMPLE_CHANNELS if not channel.is_coordinate]


def find_outdated_recordings(connection: Connection, athlete_id: int) -> dict[int, str | None]:
    """Return the sport, by id, of the recordings of `athlete_id` with an older summary version."""
    query = t"""
        SELECT id, coalesce(summary_sport, sport) FROM psr.recording
        WHERE athlete_id = {athlete_id} AND samples > 0 AND summary_version < {SUMMARY_VERSION}
        ORDER BY id"""
    return dict(connection.execute(query).fetchall())


def read_stored_samples(
    connection: Connection, recording_id: int
) -> tuple[Columns, list[int] | None, str | None] | None:
    """Return the samples of `recording_id` except positions, its pauses and its summary sport."""
    columns = join_fragments(", ", (t"stored.{c.column:i}" for c in SUMMARISED_CHANNELS))
    query = t"""
        SELECT pause_indices, coalesce(summary_sport, sport), {columns:q}
        FROM psr.recording JOIN psr.recording_samples AS stored ON recording_id = id
        WHERE id = {recording_id}"""
    if not (row := connection.execute(query, binary=True).fetchone()):
        return None
    pause_indices, sport, *arrays = row
    samples = {
        channel.name: np.array(values, float) / channel.storage_factor
        if values
        else np.full(len(arrays[0]), np.nan)
        for channel, values in zip(SUMMARISED_CHANNELS, arrays, strict=True)
    }
    return samples, pause_indices, sport


def write_summary(connection: Connection, recording_id: int, summary: dict[str, Any]) -> None:
    """Set the columns in `summary` on the row `recording_id` of psr.recording."""
    assignments = join_fragments(
        ", ", (t"{name:i} = {value}" for name, value in pack_columns(summary).items())
    )
    with connection.cursor() as cursor:
        cursor.adapters.register_dumper(PackedArray, PackedArrayDumper)
        cursor.execute(t"UPDATE psr.recording SET {assignments:q} WHERE id = {recording_id}")


def clear_outdated_flags(connection: Connection, athlete_id: int) -> None:
    connection.execute(t"""UPDATE psr.recording SET session_is_outdated = false
                           WHERE athlete_id = {athlete_id} AND session_is_outdated""")
