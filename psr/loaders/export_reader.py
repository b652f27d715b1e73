"""Read PSR's own exports losslessly, through DuckDB. A manifest declares every column's type."""

import glob
import hashlib
import json
import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import duckdb

from psr.csv_escaping import ESCAPED_FORMULA_PATTERN
from psr.errors import InvalidDataError
from psr.messages import Command

type DuckConnection = duckdb.DuckDBPyConnection

MANIFEST_NAME = "psr-export.json"
LAYOUT_VERSION = 1
# As PostgreSQL's COPY writes it: NULL is an empty cell, and empty text is "".
READ_CSV = """read_csv($path, columns = $columns, header = $header, auto_detect = false,
                       delim = ',', quote = '"', escape = '"', allow_quoted_nulls = false,
                       hive_partitioning = false,
                       max_line_size = 8000000, buffer_size = 16000000)"""
RECORDING_DETAIL_TABLES = ("recording_length", "recording_anomaly")
SESSION_TABLES = {"exercise", "recording", "recording_samples", *RECORDING_DETAIL_TABLES}


@dataclass(frozen=True)
class ExportReader:
    """`tables` has each column's DuckDB type. `withheld` lists the columns exported as NULL."""

    connection: DuckConnection
    sha256: str
    tables: dict[str, dict[str, str]]
    withheld: list[str]

    def query_table(
        self,
        table: str,
        column: str | None = None,
        value: object = None,
        selected: Container[str] | None = None,
    ) -> DuckConnection:
        """Select rows of `table`, or those whose `column` is `value`. Times and JSON are text.

        `selected` limits the columns of the result.
        """
        columns = ", ".join(
            f"{quote_identifier(name)}::VARCHAR AS {quote_identifier(name)}"
            if column_type.startswith(("TIME", "JSON"))
            else quote_identifier(name)
            for name, column_type in self.tables[table].items()
            if selected is None or name in selected
        )
        where = f"WHERE {quote_identifier(column)} = ?" if column else ""
        query = f"SELECT {columns} FROM {quote_identifier(table)} {where}"
        return self.connection.execute(query, [value] if column else [])

    def read_frame(
        self, table: str, selected: Container[str], column: str | None, value: object
    ) -> pd.DataFrame:
        """Return `query_table` as a frame, with NaN or NaT for NULL."""
        arrays = self.query_table(table, column, value, selected).fetchnumpy()
        return pd.DataFrame({name: _fill_nulls(a) for name, a in arrays.items()}, copy=False)

    def fetch_rows(self, table: str, column: str | None = None, value: object = None) -> list[Any]:
        """Return `query_table` as dictionaries, or no rows if the export lacks `table`."""
        rows = self.query_table(table, column, value).fetchall() if table in self.tables else []
        return [dict(zip(self.tables[table], row, strict=True)) for row in rows]


def _fill_nulls(values: Any) -> pd.Series:
    """Return the masked array `values` as a series of floats, of dates or of Python objects."""
    kind = values.dtype.kind
    filled = np.array(values, None if kind in "fM" else object)
    filled[np.ma.getmaskarray(values)] = np.datetime64("NaT", "s") if kind == "M" else np.nan
    return pd.Series(filled, dtype=filled.dtype, copy=False)


def quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def compute_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def open_duckdb_workspace(file: Path) -> Iterator[DuckConnection]:
    """Open the DuckDB database `file` without extension downloads, spilling to disk beside it."""
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "memory_limit": "400MB",
        "temp_directory": f"{file}.spill",
        "threads": 1,
    }
    try:
        with duckdb.connect(config=settings) as connection:
            # A whole row group is held in memory, and some tables have arrays.
            connection.execute(
                f"ATTACH {_quote_path(file)} AS work (TYPE duckdb, ROW_GROUP_SIZE 16384)"
            )
            connection.execute("USE work")
            connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            yield connection
    except duckdb.Error as error:
        raise InvalidDataError(f"DuckDB: {str(error).splitlines()[0]}") from error


def partition_exports(files: list[Path]) -> tuple[dict[Path, set[str]], list[Path]]:
    """Split `files` into exports, each with the tables selected from it, and other files."""
    export_files = {
        directory: list_export_files(directory) for directory in {file.parent for file in files}
    }
    exports: dict[Path, set[str]] = {}
    other_files = []
    for file in files:
        if file.suffix.lower() == ".duckdb":
            exports[file] = set()
        elif file.name in export_files[file.parent]:
            exports.setdefault(file.parent, set()).update({file.stem} - {Path(MANIFEST_NAME).stem})
        else:
            other_files.append(file)
    # The manifest selects every table, so that a missing file is detected.
    return {
        p: set() if p / MANIFEST_NAME in files else names for p, names in exports.items()
    }, other_files


def list_export_files(directory: Path) -> set[str]:
    """Return the file names of the export in `directory`, or none if it has no manifest."""
    try:
        return {MANIFEST_NAME, *json.loads((directory / MANIFEST_NAME).read_bytes())["files"]}
    except OSError:
        return set()
    except ValueError, LookupError, TypeError:
        return {
            MANIFEST_NAME,
            *(file.name for file in directory.iterdir()),
        }  # `open_export` reports the invalid manifest.


@contextmanager
def open_export(path: Path, table_names: set[str]) -> Iterator[ExportReader]:
    """Open the export at `path`. An empty `table_names` selects every table."""
    if table_names & SESSION_TABLES:
        table_names = table_names | SESSION_TABLES
    with (
        tempfile.TemporaryDirectory() as directory,
        open_duckdb_workspace(Path(directory) / "read.duckdb") as connection,
    ):
        manifest_bytes = (
            (path / MANIFEST_NAME).read_bytes()
            if path.is_dir()
            else _attach_export(connection, path)
        )
        manifest = _parse_manifest(manifest_bytes)
        tables = {
            name: columns
            for name, columns in manifest["tables"].items()
            if not table_names or name in {*table_names, "athlete"}
        }
        for name, columns in tables.items():
            if path.is_dir():
                _import_table_file(connection, path, name, columns, manifest)
            else:
                source = f"source.{quote_identifier(manifest['schema'])}.{quote_identifier(name)}"
                connection.execute(f"CREATE VIEW {quote_identifier(name)} AS FROM {source}")
        identity = manifest_bytes + repr(sorted(tables)).encode()
        sha256 = hashlib.sha256(identity).hexdigest() if path.is_dir() else compute_sha256(path)
        yield ExportReader(connection, sha256, tables, manifest["withheld"])


def _quote_path(path: Path) -> str:
    return "'" + str(path.absolute()).replace("'", "''") + "'"


def _attach_export(connection: DuckConnection, path: Path) -> bytes:
    path.stat()
    connection.execute(f"ATTACH {_quote_path(path)} AS source (TYPE duckdb, READ_ONLY)")
    connection.execute("SET enable_external_access = false")  # Its views must not read other files.
    query = "FROM duckdb_tables() WHERE database_name = 'source' AND table_name = 'psr_export'"
    if not connection.execute(query).fetchall():
        raise InvalidDataError(
            t"The DuckDB file was not written by {Command('export')}.",
            hint="Save its tables as CSV.",
        )
    return (
        connection.execute("SELECT manifest FROM source.main.psr_export").fetchall()[0][0].encode()
    )


def _parse_manifest(text: bytes) -> dict[str, Any]:
    try:
        manifest = json.loads(text)
        if manifest["layout"] > LAYOUT_VERSION:
            raise InvalidDataError(
                "The export was written by a newer PSR.", hint="Install that PSR."
            )
        if manifest.keys() >= {"format", "files", "withheld"} and manifest["tables"]["athlete"]:
            return manifest
    except ValueError, LookupError, TypeError:
        pass
    raise InvalidDataError(f"{MANIFEST_NAME} is damaged.", hint="Export the data again.")


def _import_table_file(
    connection: DuckConnection,
    directory: Path,
    table: str,
    columns: dict[str, str],
    manifest: dict[str, Any],
) -> None:
    file = directory / Path(f"{table}.{manifest['format']}").name
    if not file.is_file():
        raise InvalidDataError(
            f"{file.name} is missing.", hint="Copy the whole directory, or export it again."
        )
    if compute_sha256(file) != manifest["files"].get(file.name):
        raise InvalidDataError(
            f"{file.name} has changed since the export, and a spreadsheet rounds numbers.",
            hint="Export it again, or copy that file out of the directory and load it as any other "
            "table.",
        )
    create, path = f"CREATE TABLE {quote_identifier(table)} AS", escape_glob(file)
    if manifest["format"] == "parquet":
        connection.execute(f"{create} FROM read_parquet(?, hive_partitioning = false)", [path])
        return
    select_list = ", ".join(
        f"regexp_replace({quote_identifier(name)}, $escaped, '\\1') AS {quote_identifier(name)}"
        if column_type == "VARCHAR"
        else quote_identifier(name)
        for name, column_type in columns.items()
    )
    escaped = {"escaped": ESCAPED_FORMULA_PATTERN} if "VARCHAR" in columns.values() else {}
    parameters = {"path": path, "columns": columns, "header": True} | escaped
    connection.execute(f"{create} SELECT {select_list} FROM {READ_CSV}", parameters)


def escape_glob(path: Path) -> str:
    """Escape the *, ? and [ in `path`, which DuckDB treats as a pattern."""
    return glob.escape(str(path.absolute()))
