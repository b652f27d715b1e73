"""Copy extracts from PostgreSQL into DuckDB, in bounded memory."""

from dataclasses import dataclass
from pathlib import Path

lazy from duckdb import DuckDBPyConnection

from psr.loaders.export_reader import READ_CSV, escape_glob, quote_identifier
from psr.store.connection import Connection
from psr.store.duckdb_views import build_views, iter_input_extracts
from psr.store.queries.export_tables import TableExtract
from psr.store.queries.name_lookup import Athlete

CHUNK_BYTES = 8_000_000


@dataclass(frozen=True)
class DuckDbWriter:
    """Fills `target` from `source`. `chunk_path` is a temporary file for CSV in transit."""

    source: Connection
    target: DuckDBPyConnection
    chunk_path: Path

    def copy_table(self, extract: TableExtract, schema: str) -> int:
        """Copy `extract` into `schema` as chunks of CSV, and return the row count."""
        statement = f"INSERT INTO {self._create_table(extract, schema)} FROM {READ_CSV}"
        options = {
            "path": escape_glob(self.chunk_path),
            "columns": extract.columns,
            "header": False,
        }
        row_count = 0
        with extract.stream_csv(self.source, for_spreadsheets=False) as lines:
            while first_line := next(lines, None):
                with self.chunk_path.open("wb") as file:
                    byte_count = file.write(first_line)
                    while byte_count < CHUNK_BYTES and (line := next(lines, None)):
                        byte_count += file.write(line)
                row_count += self.target.execute(statement, options).fetchall()[0][0]
        return row_count

    def create_window_views(self, athlete: Athlete | None, schema: str) -> dict[str, int]:
        """Create the views of windows and their inputs in `schema`, and return their row counts."""
        for extract in iter_input_extracts(athlete):
            self.copy_table(extract, schema)
        self.target.execute(f"SET schema = '{schema}'")
        row_counts = {}
        for name, view in build_views().items():
            self.target.execute(f"CREATE VIEW {name} AS {view.query}")
            row_counts[name] = self.target.execute(view.row_count_query).fetchall()[0][0] or 0
        self.target.execute("SET schema = 'main'")
        return row_counts

    def write_parquet(self, extract: TableExtract, schema: str, path: Path) -> None:
        self.target.table(f"{schema}.{extract.name}").write_parquet(str(path))

    def finish_database(self, manifest_json: str) -> None:
        """Store `manifest_json` and flush the file."""
        self.target.execute("CREATE TABLE psr_export AS SELECT ? AS manifest", [manifest_json])
        self.target.execute("CHECKPOINT")  # Closing flushes too, but ignores a full disk.

    def _create_table(self, extract: TableExtract, schema: str) -> str:
        table = f"{schema}.{quote_identifier(extract.name)}"
        columns = ", ".join(
            f"{quote_identifier(name)} {type_name}" for name, type_name in extract.columns.items()
        )
        self.target.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        self.target.execute(f"CREATE TABLE {table} ({columns})")
        return table
