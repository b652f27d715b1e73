"""Write a dump with pg_dump, and replay one within the caller's transaction."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from psr.errors import (
    InvalidDataError,
    StoreError,
)
from psr.messages import Command
from psr.store.introspection import Connection
from psr.store.local_server.binaries import find_program

# Entries of a dump's table of contents that name roles, or that only a superuser may restore.
EXCLUDED_ENTRIES = re.compile(
    rb"\d+; \d+ \d+ (POLICY|COMMENT \S+ POLICY|COMMENT - (EXTENSION|SCHEMA pub))"
)
# The header ends with the versions of the server and of pg_dump, each after a sign and a length.
HEADER_VERSIONS = re.compile(rb"(?s)\0.\0{3}(\d\d)(?:\.\d|beta|rc|devel)[ -~]*\0.\0{3}\d\d")
# Their rows are secrets, or valid only on the running server. A dump has them as empty tables.
TABLES_WITHOUT_DATA = (
    "psr.calendar_feed",
    "psr.dashboard_token",
    "psr.invitation",
    "psr.login_session",
    "psr.secret",
)
NO_ACCESS_OPTIONS = [
    f"--no-{item}"
    for item in ("owner", "privileges", "tablespaces", "publications", "subscriptions")
]


def get_server_major(connection: Connection) -> int:
    return connection.info.server_version // 10_000


def read_server_major(path: Path) -> int:
    """Return the major version of the server that the dump at `path` was taken from.

    pg_restore cannot read even the header of a later version's dump, so this parses it.
    """
    with path.open("rb") as file:
        header = file.read(1024)
    if header.startswith(b"PGDMP") and (match := HEADER_VERSIONS.search(header)):
        return int(match[1])
    raise InvalidDataError(
        t"{path} is damaged, or is no backup by {Command('db backup')}: invalid header."
    )


def write_dump(connection: Connection, url: str, path: Path) -> None:
    """Dump `url` to `path`, in the snapshot of the transaction that is open on `connection`."""
    snapshot = connection.execute("SELECT pg_export_snapshot()").fetchall()[0][0]
    settings = conninfo_to_dict(url)
    # Every user of the machine can read a command line.
    settings.pop("sslpassword", None)
    password = settings.pop("password", None)
    process = subprocess.run(
        [
            find_program("pg_dump", get_server_major(connection)),
            *("--format=custom", "--compress=1", "--encoding=UTF8", "--no-blobs", "--no-password"),
            *(f"--exclude-table-data={table}" for table in TABLES_WITHOUT_DATA),
            *(f"--snapshot={snapshot}", f"--file={path}", f"--dbname={make_conninfo(**settings)}"),  # type: ignore[arg-type]
        ],
        env=os.environ | ({"PGPASSWORD": str(password)} if password else {}),
        capture_output=True,
    )
    if process.returncode:
        raise StoreError(f"The backup failed: {process.stderr.decode(errors='replace').strip()}")


def read_store_format(path: Path, major: int) -> str:
    """Return the format version of the store in `path`, read with PostgreSQL `major`'s tools."""
    script = b"".join(
        _run_pg_restore(path, major, "--data-only", "-n", "psr", "-t", "alembic_version")
    )
    if not (match := re.search(rb"FROM stdin;\r?\n(\w+)", script)):
        raise InvalidDataError(f"{path} is a dump of a database that holds no PSR store.")
    return match[1].decode()


def replay_dump(connection: Connection, path: Path) -> None:
    """Restore `path`, owned by the connected role and without grants or policies."""
    major = get_server_major(connection)
    entries = [
        line for line in _run_pg_restore(path, major, "--list") if not EXCLUDED_ENTRIES.match(line)
    ]
    with tempfile.TemporaryDirectory() as directory:
        list_path = Path(directory) / "entries"
        list_path.write_bytes(b"".join(entries))
        options = [*NO_ACCESS_OPTIONS, f"--use-list={list_path}"]
        for section in ("pre-data", "data", "post-data"):
            lines = _run_pg_restore(path, major, f"--section={section}", *options)
            statements: list[bytes] = []
            for line in lines:
                if section == "data" and re.fullmatch(rb"COPY .* FROM stdin;\r?\n", line):
                    _execute_script(connection, statements)
                    _copy_rows(connection, line, lines)
                    statements = []
                else:
                    statements.append(line)
            _execute_script(connection, statements)
    connection.execute("RESET ALL")


def _execute_script(connection: Connection, lines: list[bytes]) -> None:
    # \restrict is a psql meta-command, which the server would reject.
    script = re.sub(rb"(?m)^\\(un)?restrict \w{32,}\r?$", b"", b"".join(lines))
    connection.execute(script, prepare=False)


def _copy_rows(connection: Connection, statement: bytes, lines: Iterator[bytes]) -> None:
    with connection.cursor() as cursor, cursor.copy(statement) as copy:
        block = bytearray()
        for line in lines:
            if line in (b"\\.\n", b"\\.\r\n"):
                break
            block += line
            if len(block) > 1 << 17:
                copy.write(block)
                block = bytearray()
        copy.write(block)


def _run_pg_restore(path: Path, major: int, *options: str) -> Iterator[bytes]:
    """Yield the lines that pg_restore prints for `path`. It opens no connection."""
    command = [str(find_program("pg_restore", major)), "--format=custom", "--file=-", *options]
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            [*command, path.absolute()],
            stdout=subprocess.PIPE,
            stderr=errors,
            env=os.environ | {"LC_ALL": "C"},
        ) as process,
    ):
        yield from cast(Iterator[bytes], process.stdout)
        exit_status = process.wait()
        errors.seek(0)
        cause = errors.read().decode(errors="replace").strip().removeprefix("pg_restore: error: ")
    if "unsupported version" in cause:
        raise InvalidDataError(
            f"{path} comes from a PostgreSQL later than {major}. Restore it into one."
        )
    if exit_status:
        raise InvalidDataError(
            t"{path} is damaged, or is no backup by {Command('db backup')}: {cause}"
        )
