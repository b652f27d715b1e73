"""Input and output: files, manual entries, exports and backups."""

from collections.abc import Iterable, Mapping
from dataclasses import fields as get_fields
from importlib import import_module
from os import PathLike
from typing import Any

lazy import pandas as pd

from psr.analyses.arguments import Day, FilePath, Pairs, parse_pairs
from psr.parallel import ProgressCallback
from psr.repository.base import RepositoryBase
lazy from psr.jobs.backups import back_up_store, restore_store
lazy from psr.jobs.entries import (
    ManualChange,
    add_entry,
    correct_entry,
    delete_entry,
    list_changes,
    list_row_changes,
    revert_change,
)
lazy from psr.jobs.export.exporter import ExportResult, export_store
lazy from psr.jobs.load import load
lazy from psr.jobs.load_result import LoadResult
lazy from psr.jobs.undo import LoadRecord, list_loads, undo_load
lazy from psr.store.backup.create import BackupResult
lazy from psr.store.backup.restore import RestoreResult


class DataMethods(RepositoryBase):
    def load(
        self,
        *paths: FilePath | pd.DataFrame | Iterable[FilePath | pd.DataFrame],
        athlete: str | None = None,
        kind: str | None = None,
        columns: Pairs = None,
        measure: str | None = None,
        date_order: str | None = None,
        day_one: Day | None = None,
        decimal: str | None = None,
        duration_unit: str | None = None,
        intensity_scale: str | None = None,
        encoding: str | None = None,
        by_folder: bool = False,
        distance_unit: str | None = None,
        sport: str | None = None,
        sheet: str | None = None,
        left_out: str | Iterable[str] | None = None,
        confirm: bool = False,
        replace: bool = False,
        reset_options: bool = False,
        dry_run: bool = False,
        raise_on_failure: bool = True,
        progress: ProgressCallback | None = None,
    ) -> LoadResult:
        """Load logs, results, tests, morning readings and watch files.

        Args:
            paths: Files, directories, ZIP exports and DataFrames, or lists of them.
            athlete: The athlete of the files, or the one whose rows to select.
            kind: log, plan, results, records, tests, readiness, marks or triathlon.
            columns: The file's headers by PSR's column names, as in {"intensity": "Effort"}.
            measure: The measure in a table that has a column per athlete.
            date_order: "dmy", "mdy" or "ymd", for dates like 01/02/24.
            day_one: The date of day 1, for numbered days. Default: 2000-01-01.
            decimal: The decimal mark: "point" or "comma".
            duration_unit: The unit of a log's durations: "h", "min" or "s".
            intensity_scale: "cr10" for 0 to 10, or "borg" for 6 to 20.
            encoding: The encoding of a text file, such as "cp1252".
            by_folder: Each directory or ZIP in a path has one athlete's device files.
            distance_unit: The unit of a Garmin activity list: "km" or "mi".
            sport: The sport of the device files, also of those that are already stored.
            sheet: The one sheet of a workbook to load.
            left_out: The headers of columns to ignore.
            confirm: Store a table as proposed although it is in doubt, and remember that.
            replace: Delete all rows that earlier versions of the file have and this one lacks.
            reset_options: Ignore the options remembered from earlier loads.
            dry_run: Return what would change, and store nothing.
            raise_on_failure: After storing the valid files, raise if any file was invalid.
            progress: Called with the completed and the total number of steps.
        """
        options = {
            name: value
            for name, value in locals().items()
            if name not in ("self", "paths", "raise_on_failure")
        }
        options["columns"] = parse_pairs(columns, "columns", "intensity=Effort")
        import_module("psr.reporting.load_result")
        result = load(
            self.connection,
            [
                path
                for item in paths
                for path in ([item] if isinstance(item, str | PathLike | pd.DataFrame) else item)
            ],
            **options,
        )
        if raise_on_failure:
            result.raise_for_failures()
        return result

    def loads(self) -> pd.DataFrame:
        """List the loads that can be undone."""
        return _build_frame(LoadRecord, list_loads(self.connection))

    def undo(self, load_id: int | None = None) -> LoadRecord:
        """Revert a load, and return its record.

        Args:
            load_id: An id from `loads`. Default: the latest.
        """
        return undo_load(self.connection, load_id)

    def add(
        self, kind: str, athlete: str | None = None, *, another: bool = False, **fields: object
    ) -> int:
        """Enter a row manually, and return its id.

        Args:
            kind: "session", "result", "test" or "reading".
            athlete: Not needed in a store of one athlete.
            another: Never merge it with a loaded row or a recording of the same day.
            fields: The values by column name, written as in a file.
        """
        return add_entry(self.connection, athlete, kind, fields, another=another)

    def correct(
        self, kind: str, row_id: int, *, expected: Mapping[str, str] | None = None, **fields: object
    ) -> bool:
        """Override values of a row, also through later loads. Return whether any changed.

        Args:
            kind: "session", "result", "test" or "reading".
            row_id: The row's id.
            expected: Field texts as last read. If one has changed, raise `StaleWriteError`.
            fields: The new values by column name, written as in a file.
        """
        return correct_entry(self.connection, kind, int(row_id), fields, expected)

    def delete(self, kind: str, row_id: int, *, expected: Mapping[str, str] | None = None) -> None:
        """Delete a row, so that no later load restores it.

        Args:
            kind: "session", "result", "test" or "reading".
            row_id: The row's id.
            expected: Field texts as last read. If one has changed, raise `StaleWriteError`.
        """
        delete_entry(self.connection, kind, int(row_id), expected)

    def history(
        self, athlete: str | None = None, *, row: tuple[str, int] | None = None
    ) -> pd.DataFrame:
        """List the manual changes of an athlete or of one row.

        Args:
            athlete: Not needed in a store of one athlete, or with `row`.
            row: The kind and id of a row, such as ("session", 12).
        """
        if row:
            changes = list_row_changes(self.connection, row[0], int(row[1]))
        else:
            changes = list_changes(self.connection, athlete)
        return _build_frame(ManualChange, changes)

    def take_back(self, change: int) -> None:
        """Revert a manual change.

        Args:
            change: An id from `history`.
        """
        revert_change(self.connection, int(change))

    def export(
        self,
        path: FilePath,
        athlete: str | None = None,
        *,
        format: str | None = None,
        overwrite: bool = False,
        progress: ProgressCallback | None = None,
    ) -> ExportResult:
        """Write the data in a format that `load` can read.

        Args:
            path: A new directory, or a file that ends in .duckdb.
            athlete: Default: all athletes whom the user may see.
            format: "csv", "parquet" or "duckdb". Default: the suffix of `path`, else "csv".
            overwrite: Replace an earlier export at `path`.
            progress: Called with the completed and the total number of steps.
        """
        return export_store(
            self.connection, path, athlete, format=format, overwrite=overwrite, progress=progress
        )

    def backup(self, file: FilePath, *, overwrite: bool = False) -> BackupResult:
        """Write the whole store to one file, and verify that file by restoring it.

        Args:
            file: Such as "squad.dump".
            overwrite: Replace an existing `file`.
        """
        return back_up_store(self._db, file, overwrite=overwrite)

    def restore(self, file: FilePath, *, replace: bool = False) -> RestoreResult:
        """Restore a backup into this store, in one transaction.

        Args:
            file: A file that `backup` wrote.
            replace: Back up and replace the contents of a store that is not empty.
        """
        return restore_store(self._db, file, replace=replace)


def _build_frame(record_class: Any, records: Iterable[object]) -> pd.DataFrame:
    """Return one row per element of `records`, with a column per field of `record_class`."""
    return pd.DataFrame(
        map(vars, records), columns=[field.name for field in get_fields(record_class)]
    )
