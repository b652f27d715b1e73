"""Resolve a location, a URL or a directory, and connect to its store."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import psycopg

from psr.errors import (
    InvalidParameterError,
    PermissionDeniedError,
    PsrError,
    StoreError,
)
from psr.messages import Command, Message, Parameter
from psr.store import schema
from psr.store.backup.create import get_backup_directory
from psr.store.local_server.os_account import get_data_home
from psr.store.local_server.server import LocalServer

Connection = psycopg.Connection[tuple[Any, ...]]
Location = str | os.PathLike[str] | None
INVALID_URL_MESSAGE = Message(
    t"{Parameter('db')} must look like postgresql://user:password@host/database."
)


def get_location_text(location: Location) -> str:
    """Return `location`, else PSR_DB, else the default directory."""
    return os.fspath(location or os.environ.get("PSR_DB") or get_data_home() / "store")


def resolve_location(location: Location) -> str | LocalServer:
    """Return the URL in `location`, or the local server of its directory."""
    text = get_location_text(location)
    scheme, separator, rest = text.partition("://")
    if not separator:
        return LocalServer(Path(text).expanduser().resolve())
    if not re.fullmatch(r"postgres(ql)?(\+\w+)?", scheme):
        raise InvalidParameterError(
            f"PSR stores in PostgreSQL: the URL must start postgresql://, not {scheme}.",
            parameter="db",
        )
    return f"postgresql://{rest}"


def ensure_server_url(location: Location) -> str:
    """Return the URL for `location`, starting its local server if needed."""
    server = resolve_location(location)
    if isinstance(server, str):
        return server
    server.start()
    return server.url


def open_connection(url: str) -> Connection:
    """Open an autocommit connection to `url` without upgrading the schema."""
    try:
        return psycopg.connect(url, autocommit=True, connect_timeout=10, client_encoding="utf8")
    except psycopg.ProgrammingError:
        # libpq's message quotes the URL, password included.
        raise InvalidParameterError(INVALID_URL_MESSAGE, parameter="db") from None
    except psycopg.OperationalError as error:
        raise StoreError(f"Cannot reach the database: {str(error).strip()}") from error


def connect(location: Location, after_migration: schema.MigrationHook) -> Connection:
    """Connect to `location`, and upgrade an empty or older store with `after_migration`."""
    connection = open_connection(url := ensure_server_url(location))
    with translate_database_errors(), ExitStack() as on_error:
        on_error.callback(connection.close)
        connection.execute("SET jit = off")
        if not is_owner(connection):
            _authorize_user(connection)
        elif not schema.is_current(connection):
            schema.upgrade_store(
                url, get_backup_directory(resolve_location(location)), after_migration
            )
        on_error.pop_all()
    return connection


def is_user(connection: Connection) -> bool:
    """Return whether the connected role is the store's owner or one of its users."""
    try:
        return connection.execute("SELECT psr.is_at_least('analyst')").fetchone() == (True,)
    except psycopg.ProgrammingError:
        return False


def is_owner(connection: Connection) -> bool:
    """Return whether the connected role owns the store, or the database has no store yet."""
    query = """SELECT pg_has_role(relowner, 'USAGE') FROM pg_class
               WHERE relnamespace = to_regnamespace('psr') AND relname = 'schema_digest'"""
    return connection.execute(query).fetchone() != (False,)


def _authorize_user(connection: Connection) -> None:
    if not is_user(connection):
        raise PermissionDeniedError(
            f"{connection.info.user} is no user of this store.",
            hint=t"Its owner can run: {Command('user add')}",
        )
    if not schema.is_current(connection):
        raise StoreError(
            "This store was set up by another version of PSR, and only its owner can upgrade it.",
            hint=t"Install their version, or have them run this one's: {Command('db upgrade')}",
        )


@contextmanager
def translate_database_errors() -> Iterator[None]:
    """Re-raise `psycopg.Error` as `PsrError`."""
    try:
        yield
    except psycopg.errors.InsufficientPrivilege as error:
        cause = error.diag.message_primary or ""
        if table := re.search(r"for table (exercise|rest_day|planned_session|mark)$", cause):
            cause += f". To read it without its comments, use visible.{table[1]}"
        raise PermissionDeniedError(
            f"Your login may not do this: {cause}.",
            hint=t"See your rights with {Command('user list')}. An administrator can change them.",
        ) from error
    except psycopg.Error as error:
        if error.sqlstate in ("P0001", "PSR01"):  # Raised by PSR's functions for the user.
            raise PsrError(error.diag.message_primary or "") from error
        text = f"PostgreSQL: {str(error).strip()}"
        if str(error) == "the connection is closed":
            text += ". If the store was restarted, open it again with psr.connect()."
        raise StoreError(text) from error
