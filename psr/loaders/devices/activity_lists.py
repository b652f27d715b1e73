"""Detect a service's list of activities, and read its rows as recordings without samples."""

import hashlib
from pathlib import Path
from typing import Any

import pandas as pd

from psr.errors import InvalidDataError
from psr.formatting import pluralize
from psr.loaders.batch import UnrecognisedFormatError
from psr.loaders.devices.activity import Activity, validate_number
from psr.loaders.devices.recording import DeviceFile, Recording, build_recording
from psr.loaders.devices.sports import normalize_sport
from psr.loaders.devices.timestamps import MAX_DURATION_DAYS, MAX_TIMESTAMP, MIN_TIMESTAMP
from psr.loaders.options import Options
from psr.loaders.sources.declaration import SourceTable
from psr.loaders.sources.detection import open_source_tables
from psr.loaders.sources.reader import pop_excluded_rows, read_source_activities
from psr.loaders.sources.services import garmin_summaries
from psr.loaders.tabular.file_reader import InvalidTableError, read_sheets
from psr.loaders.tabular.row_keys import find_date_column
from psr.loaders.tabular.sheet import Sheet
from psr.loaders.tabular.table import RowError, open_table

MAX_REPORTED_ERRORS = 20


def open_activity_list(content: bytes, options: Options) -> SourceTable | None:
    """Return the activity list in `content`, unless a further sheet has a table with dates."""
    sheets = read_sheets(content, options.encoding)
    for sheet in sheets:
        for table in open_source_tables(sheet, options):
            if table.profile.row_type == "activity" and len(table.rows):
                return (
                    None if any(_has_dates(s, options) for s in sheets if s is not sheet) else table
                )
    return None


def _has_dates(sheet: Sheet, options: Options) -> bool:
    try:
        return find_date_column(open_table(sheet, options)) is not None
    except UnrecognisedFormatError:
        return False


def read_activity_list(path: Path, content: bytes, options: Options) -> DeviceFile:
    """Return a recording for each row of the activity list at `path`, whose bytes are `content`."""
    if garmin_summaries.is_summaries_file(path):
        recordings, invalid_rows = _build_recordings(
            garmin_summaries.read_summaries(content), "garmin"
        )
        count = pluralize(len(invalid_rows), "row")
        note = f"Left out {count} without a duration or a plausible date."
        return DeviceFile(recordings, (note,) if invalid_rows else ())
    if not (table := open_activity_list(content, options)):
        raise InvalidDataError("The file is not the activity list of a known service.")
    format_name = table.profile.service.lower()
    recordings, invalid_rows = _build_recordings(read_source_activities(table), format_name)
    if invalid_rows:
        cause = f"it has no duration, one over {MAX_DURATION_DAYS} days, or no plausible date."
        table.errors.append(RowError(invalid_rows, cause))
    if table.errors and not recordings:
        raise InvalidTableError(table.collect_errors()[:MAX_REPORTED_ERRORS])
    excluded_rows = pop_excluded_rows(table)
    return DeviceFile(recordings, tuple(table.notes), excluded_rows=excluded_rows)


def _build_recordings(
    rows: pd.DataFrame, format_name: str
) -> tuple[dict[str, Recording], list[int]]:
    """Convert `rows`, whose columns are fields of `Activity`, and list the invalid ones.

    Equal rows have equal digests. A sync adds the column `revision`, so that an edit which restores
    earlier values has a new digest.
    """
    recordings, invalid_rows = {}, []
    for label, row in rows.astype(object).where(rows.notna(), None).to_dict("index").items():
        fields: dict[str, Any] = {str(k): v for k, v in row.items() if k != "revision"}
        fields["sport"] = normalize_sport(row["sport"])
        activity = Activity(format_name, **fields)
        has_date = validate_number(activity.start, MIN_TIMESTAMP, MAX_TIMESTAMP)
        if has_date and (recording := build_recording(activity)):
            if activity.utc_offset_s == 0:  # Unlike a device, a service writes 0 only for UTC.
                recording.row["utc_offset_s"] = 0
            digest = hashlib.sha256(repr(sorted(row.items())).encode()).hexdigest()
            recordings[digest] = recording
        else:
            invalid_rows.append(label)
    return recordings, invalid_rows
