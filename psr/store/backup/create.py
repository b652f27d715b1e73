"""Back up a store, and verify the backup by restoring it and comparing every table."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import psycopg
from psycopg.conninfo import make_conninfo

from psr.errors import (
    InvalidParameterError,
    StoreError,
)
from psr.store import introspection
from psr.store.atomic_write import write_atomically
from psr.store.backup import pg_dump
from psr.store.introspection import Connection
from psr.store.local_server.os_account import get_data_home
from psr.store.local_server.server import LocalServer

CHECK_LOCK = int.from_bytes(b"check")
CANONICAL_OUTPUT_SETTINGS = """
    SET LOCAL TimeZone = UTC; SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres;
    SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex
"""


@dataclass(frozen=True)
class BackupResult:
    """`rows` counts, by table, the rows that were compared with their restored copies."""

    path: Path
    rows: dict[str, int]


def get_backup_directory(server: str | LocalServer) -> Path:
    """Return the directory for automatic backups of `server`, a URL or a local server."""
    default_directory = get_data_home() if isinstance(server, str) else server.directory
    return Path(os.environ.get("PSR_BACKUPS") or default_directory / "backups").expanduser()


def create_automatic_backup(change: str, url: str, directory: Path) -> Path:
    """Back up `url` into `directory`, in a file named after `change`. Return its path."""
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(
            f"Cannot create {directory}: {error.strerror}.", hint="Set PSR_BACKUPS."
        ) from error
    name = f"{datetime.now():%Y-%m-%d-%H%M%S}-before-{change}-{secrets.token_hex(2)}.dump"
    return create_backup(url, directory / name).path


def list_automatic_backups(directory: Path) -> list[Path]:
    """Return the files that `back_up_before` wrote in `directory`, oldest first."""
    return sorted(directory.glob("????-??-??-??????-before-*-????.dump"))


def create_backup(url: str, path: Path, *, overwrite: bool = False) -> BackupResult:
    """Back up `url` without blocking loads. `path` appears only after verification."""
    if path.is_dir():
        raise InvalidParameterError(
            f"{path} is a directory.",
            parameter="file",
            value=path,
            hint=f"Name a file, such as {path / 'squad.dump'}.",
        )
    with _connect(url) as source, write_atomically(path, overwrite=overwrite) as temporary_path:
        introspection.require_full_access(source, "back it up")
        with source.transaction():
            source.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            pg_dump.write_dump(source, url, temporary_path)
            expected = compute_fingerprints(source)
        with (
            create_scratch_database(url) as scratch_url,
            _connect(scratch_url) as scratch,
            scratch.transaction(force_rollback=True),
        ):
            pg_dump.replay_dump(scratch, temporary_path)
            actual = compute_fingerprints(scratch)
        if mismatched := sorted(n for n in expected | actual if expected.get(n) != actual.get(n)):
            raise StoreError(f"The backup did not restore the same, in: {', '.join(mismatched)}.")
    return BackupResult(
        path, {name: fingerprint[0] for name, fingerprint in expected.items() if fingerprint}
    )


def compute_fingerprints(connection: Connection) -> dict[str, tuple[int, ...]]:
    """Return the row count and hash sum of each table, or an empty tuple if no rows are dumped."""
    connection.execute(CANONICAL_OUTPUT_SETTINGS)
    columns = t"""
        count(*),
        sum(('x' || left(md5(convert_to(ROW(t.*)::text, 'UTF8')), 16))::bit(64)::bigint)"""
    return {
        str(relation): connection.execute(
            t"SELECT {columns:q} FROM ONLY {relation.identifier:i} AS t"
        ).fetchall()[0]
        if relation.kind == "r" and str(relation) not in pg_dump.TABLES_WITHOUT_DATA
        else ()
        for relation in introspection.list_relations(connection)
    }


def _connect(url: str) -> Connection:
    return psycopg.connect(url, autocommit=True, client_encoding="utf8")


@contextmanager
def create_scratch_database(url: str) -> Iterator[str]:
    """Yield the URL of an empty database: beside `url` if its role may create one, else local."""
    with _connect(url) as source:
        may_create, name = source.execute("""
            SELECT rolsuper OR rolcreatedb, 'psr_check_' || d.oid || '_' || r.oid
            FROM pg_roles r, pg_database d
            WHERE rolname = current_user AND datname = current_database()
        """).fetchall()[0]
        if not may_create:
            directory = Path(tempfile.gettempdir()) / f"psr-check-{secrets.token_hex(8)}"
            server = LocalServer(directory)
            try:
                server.start(pg_dump.get_server_major(source))
                yield server.url
            finally:
                server.stop()
                shutil.rmtree(server.directory, ignore_errors=True)
            return
        # The name is always the same, so that the next check drops the database of a killed one.
        source.execute(t"SELECT pg_advisory_lock({CHECK_LOCK})")
        drop = t"DROP DATABASE IF EXISTS {name:i} WITH (FORCE)"
        source.execute(drop)
        source.execute(t"CREATE DATABASE {name:i} TEMPLATE template0")
        try:
            yield make_conninfo(url, dbname=name)
        finally:
            source.execute(drop)
