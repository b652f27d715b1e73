"""Stream one athlete's data, or all that the user may read, to an export."""

import json
import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from psr.errors import ConflictError, InvalidParameterError
from psr.loaders.export_reader import (
    LAYOUT_VERSION,
    MANIFEST_NAME,
    compute_sha256,
    list_export_files,
    open_duckdb_workspace,
)
from psr.messages import Parameter
from psr.parallel import ProgressCallback
from psr.store.atomic_write import write_atomically
from psr.store.connection import Connection, translate_database_errors
from psr.store.duckdb_export import DuckDbWriter
from psr.store.duckdb_views import build_views
from psr.store.queries import export_tables
from psr.store.queries.export_tables import TableExtract
from psr.store.queries.name_lookup import find_athlete

EXPORT_FORMATS = ("csv", "parquet", "duckdb")


@dataclass(frozen=True)
class ExportResult:
    """`rows` counts rows by table or view. `withheld` lists the columns the user may not read."""

    path: Path
    format: str
    rows: dict[str, int]
    withheld: list[str]


@translate_database_errors()
def export_store(
    connection: Connection,
    path: str | os.PathLike[str],
    athlete: str | None = None,
    *,
    format: str | None = None,
    overwrite: bool = False,
    progress: ProgressCallback | None = None,
) -> ExportResult:
    """Write `path` atomically: a directory with one file per table, or one DuckDB file."""
    target = Path(path).expanduser().resolve()
    format = _resolve_format(target, format)
    is_database = format == "duckdb"
    _check_replaceable(target, is_database)
    with ExitStack() as stack:
        output_path = stack.enter_context(write_atomically(target, overwrite=overwrite))
        stack.enter_context(connection.transaction())
        export_tables.begin_snapshot(connection)
        subject = find_athlete(connection, athlete) if athlete is not None else None
        tables = list(export_tables.iter_table_extracts(connection, subject))
        extracts = [("psr", table) for table in tables]
        if is_database:
            views = export_tables.iter_feature_extracts(connection, subject)
            window_views = build_views()
            extracts += [("features", view) for view in views if view.name not in window_views]
        else:
            output_path.mkdir()
        if format != "csv":
            database_path = output_path if is_database else output_path.with_name("work.duckdb")
            database = stack.enter_context(open_duckdb_workspace(database_path))
            writer = DuckDbWriter(connection, database, output_path.with_name("chunk"))
        # In DuckDB, a schema with the file's name is ambiguous, and that name resolves to main.
        schemas = {name: "main" if name == target.stem.lower() else name for name, _ in extracts}
        row_counts, column_types, file_hashes = {}, {}, {}
        for completed_count, (schema, extract) in enumerate(extracts, 1):
            file_path = output_path / f"{extract.name}.{format}"
            if format == "csv":
                row_count = _write_csv(connection, extract, file_path)
            else:
                row_count = writer.copy_table(extract, schemas[schema])
            row_counts[f"{schema}.{extract.name}"] = row_count
            if schema == "psr" and (row_count or extract.name == "athlete" or is_database):
                column_types[extract.name] = extract.columns
                if format == "parquet":
                    writer.write_parquet(extract, schemas[schema], file_path)
                if not is_database:
                    file_hashes[file_path.name] = compute_sha256(file_path)
            elif format == "csv":
                file_path.unlink()
            if progress:
                progress(completed_count, len(extracts))
        withheld = [column for table in tables for column in table.withheld]
        manifest = {"layout": LAYOUT_VERSION, "format": format, "files": file_hashes}
        manifest |= {"tables": column_types, "withheld": withheld}
        if is_database:
            manifest["schema"] = schemas["psr"]
            view_row_counts = writer.create_window_views(subject, schemas["features"])
            row_counts |= {f"features.{name}": count for name, count in view_row_counts.items()}
            writer.finish_database(json.dumps(manifest))
        else:
            (output_path / MANIFEST_NAME).write_text(json.dumps(manifest, indent=1), "utf-8")
    return ExportResult(target, format, row_counts, withheld)


def _resolve_format(path: Path, requested: str | None) -> str:
    """Return the `requested` format, or else that of the suffix of `path`, or else CSV."""
    suffix = path.suffix.lower().removeprefix(".")
    format = (requested or (suffix if suffix in EXPORT_FORMATS else "csv")).lower()
    if format not in EXPORT_FORMATS:
        cause = t'{Parameter("format")} is "{requested}".'
        hint = f"Choose from: {', '.join(EXPORT_FORMATS)}."
        raise InvalidParameterError(cause, parameter="format", value=requested, hint=hint)
    if (format == "duckdb") != (suffix == "duckdb"):
        raise InvalidParameterError(
            "A DuckDB export, and no other, has a name that ends in .duckdb.",
            parameter="path",
            value=path,
        )
    return format


def _check_replaceable(path: Path, is_database: bool) -> None:
    """Raise `ConflictError` if `path` exists and is not an export of the same type."""
    if path.is_dir() and not is_database and path != Path.cwd():
        if other_names := {file.name for file in path.iterdir()} - list_export_files(path):
            cause = f"{path} holds {min(other_names)}, which no export wrote."
            raise ConflictError(cause, parameter="path", value=path, hint="Name a new directory.")
    elif path.is_dir() or (path.exists() and not is_database):
        cause = f"{path} exists, and an export cannot replace it."
        raise ConflictError(cause, parameter="path", value=path, hint="Choose a new name.")


def _write_csv(connection: Connection, extract: TableExtract, path: Path) -> int:
    """Write `extract` to `path`, and return the row count without the header."""
    with path.open("wb") as file, extract.stream_csv(connection, for_spreadsheets=True) as lines:
        return sum(bool(file.write(line)) for line in lines) - 1
