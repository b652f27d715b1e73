"""Load an export, one athlete at a time, deduplicating its rows like those of any other file."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

import pandas as pd

from psr.errors import ConflictError, PsrError
from psr.formatting import pluralize
from psr.jobs.activities.reconciliation import reconcile_sessions
from psr.jobs.load_context import LoadContext
from psr.jobs.load_result import FileResult, build_read_failure, build_rejection
from psr.loaders.batch import Batch, Frames
from psr.loaders.export_reader import ExportReader, open_export
from psr.store.connection import translate_database_errors
from psr.store.queries import athlete_settings
from psr.store.queries.name_lookup import normalize_name, resolve_name
from psr.store.writes import export_import, recordings, source_files
from psr.store.writes.batch_writer import TableChange, register_copy, store_batch
from psr.store.writes.canonical_names import add_athlete, read_athlete_ids_by_name
from psr.store.writes.erased_names import (
    ERASED_ATHLETE_MESSAGE,
    drop_erased_rows,
    find_erased_names,
)
from psr.store.writes.optimistic import extend_scope, run_transaction
from psr.store.writes.table_specs import LOGGED_COLUMNS, TABLE_SPECS


def load_export(context: LoadContext, path: Path, tables: set[str]) -> FileResult:
    """Load `tables` of the export at `path` in one transaction. An empty set selects all."""
    try:
        with translate_database_errors(), open_export(path, tables) as export:
            importer = ExportImporter(context, export, context.format_path(path))
            changes, erased_count = run_transaction(context.connection, importer.import_all)
    except PsrError as error:
        return build_rejection(path, "failed", error.message)
    except OSError as error:
        return build_read_failure(path, error)
    counts_by_table = defaultdict(list)
    for table, *counts in map(astuple, changes):
        counts_by_table[table].append(counts)
    totals = tuple(
        TableChange(table, *map(sum, zip(*counts, strict=True)))
        for table, counts in counts_by_table.items()
    )
    has_changes = any(change.added or change.updated or change.removed for change in totals)
    notes = (f"Skipped {pluralize(erased_count, 'erased athlete')}.",) if erased_count else ()
    return FileResult(path, "loaded" if has_changes else "already_there", totals, notes)


@dataclass(frozen=True)
class ExportImporter:
    """Stores the rows of `export`, which psr.source_file knows as `stored_path`."""

    context: LoadContext
    export: ExportReader
    stored_path: str

    def import_all(self) -> tuple[list[TableChange], int]:
        """Import the selected athlete, or all. Return the changes and the erased athlete count."""
        connection, athlete = self.context.connection, self.context.group.options.athlete
        export_import.check_columns(connection, self.export)
        if not read_athlete_ids_by_name(connection):
            export_import.import_squad_settings(connection, self.export)
        zones = {row["name"]: row.get("time_zone") for row in self.export.fetch_rows("athlete")}
        names = [resolve_name(athlete, zones, "athlete")] if athlete else list(zones)
        erased_names = find_erased_names(connection, names)
        names = [name for name in names if name not in erased_names]
        if erased_names and not names:
            raise ConflictError(ERASED_ATHLETE_MESSAGE, parameter="athlete", value=athlete)
        changes = [change for name in names for change in self._import_athlete(name, zones[name])]
        changes += self._import_tables(None, omit_finishers=bool(athlete) and len(zones) > 1)
        return changes, len(erased_names)

    def _import_athlete(self, name: str, time_zone: str | None) -> Iterator[TableChange]:
        connection, load_id, export = self.context.connection, self.context.load_id, self.export
        file_id = recordings.register_file(connection, self.stored_path, export.sha256, load_id, 0)
        stored_id = self.context.find_athlete_id(name)
        athlete_id = stored_id or add_athlete(connection, name, file_id)
        extend_scope(["exercise"], [athlete_id])
        if time_zone and not athlete_settings.read_time_zone(connection, athlete_id):
            athlete_settings.write_time_zone(connection, athlete_id, time_zone)
        changes = [TableChange("athlete", int(not stored_id), 0, 0, int(bool(stored_id)))]
        keys = {"athlete_id": athlete_id, "source_file_id": file_id}
        for table in export_import.list_settings_tables(export):
            added, unchanged = export_import.add_settings(connection, export, table, name, keys)
            changes.append(TableChange("setting", added, 0, 0, unchanged))
        export_import.record_row_count(connection, file_id, sum(change.added for change in changes))
        added = export_import.add_recordings(
            connection, export, name, athlete_id, self.stored_path, load_id
        )
        yield from (*changes, TableChange("recording", added, 0, 0, 0), *self._import_tables(name))
        if stored_id or added:
            reconcile_sessions(connection, athlete_id)

    def _import_tables(
        self, athlete: str | None, omit_finishers: bool = False
    ) -> tuple[TableChange, ...]:
        """Store the rows of `athlete`, or with None the shared tables, as one source file."""
        connection, replace = self.context.connection, self.context.group.replace
        frames, _ = drop_erased_rows(connection, self._read_frames(athlete))
        if omit_finishers:
            frames.pop("triathlon_result", None)
        if not frames:
            return ()
        name_key = normalize_name(athlete or "")
        source = source_files.SourceFile(
            f"{self.stored_path}/{name_key}".removesuffix("/"),
            hashlib.sha256(f"{self.export.sha256} {name_key} {list(frames)}".encode()).hexdigest(),
            {"athlete": name_key} if athlete else {},
        )
        versions = source_files.read_related_versions(connection, source)
        original = source_files.find_identical_version(connection, source, versions, exact=True)
        if original and not replace:
            if original.path != source.path:
                register_copy(connection, source, original)
            return tuple(TableChange(table, 0, 0, 0, len(frame)) for table, frame in frames.items())
        return store_batch(
            connection, Batch(frames), source, versions, self.context.load_id, replace=replace
        ).changes

    def _read_frames(self, athlete: str | None) -> Frames:
        frames = {}
        for table, spec in TABLE_SPECS.items():
            if table in self.export.tables and spec.is_dated == bool(athlete):
                names = ["athlete", *spec.columns, "recording_id", "typed"]
                frame = self.export.read_frame(table, names, athlete and "athlete", athlete)
                if len(frame := _extract_logged_rows(frame) if table == "exercise" else frame):
                    frames[table] = frame
        return frames


def _extract_logged_rows(sessions: pd.DataFrame) -> pd.DataFrame:
    """Return the logged values of `sessions`. Reconciliation derives the recorded ones again."""
    if sessions["recording_id"].isna().all():
        return sessions
    sessions = sessions.astype({name: object for name in sessions if name != "day"})
    is_merged = sessions["recording_id"].notna() & sessions["typed"].notna()
    logged = pd.DataFrame(map(json.loads, sessions["typed"][is_merged]), sessions.index[is_merged])
    # A corrected day applies to both the logged row and the recording.
    columns = [column for column in LOGGED_COLUMNS if column != "day"]
    sessions.loc[is_merged, columns] = logged.reindex(columns=columns)
    return sessions[sessions["recording_id"].isna() | is_merged]
