"""Add, list and remove sync sources, and open their connectors."""

import re
from datetime import date
from pathlib import Path
from typing import Any

from psr.errors import (
    ConflictError,
    InvalidParameterError,
    NotFoundError,
    PermissionDeniedError,
)
from psr.loaders.connectors.directory import DirectoryConnector
from psr.loaders.connectors.interface import Connector, SourceError
from psr.messages import Command, Parameter
from psr.store.connection import Connection
from psr.store.impersonation import require_owner
from psr.store.queries.name_lookup import find_athlete
from psr.store.secrets import read_secret, write_secret
from psr.store.writes import sync_sources
from psr.store.writes.members import read_current_user
from psr.store.writes.sync_sources import SyncSource
lazy from psr.loaders.connectors.garmin import GarminConnector
lazy from psr.loaders.connectors.intervals import IntervalsConnector

SOURCE_LABELS = {"directory": "Directory", "intervals": "intervals.icu", "garmin": "Garmin"}
ROLES_BY_KIND = {
    "directory": ("owner",),
    "intervals": ("owner", "admin", "coach"),
    "garmin": ("owner", "athlete"),
}
MAX_KEY_LENGTH = 4096


def require_source_role(connection: Connection, kind: str) -> str | None:
    """Raise unless the user may have a source of `kind`. Return their login, or None if owner."""
    user = read_current_user(connection)
    if user.role not in ROLES_BY_KIND[kind]:
        holder = "the athlete" if kind == "garmin" else "a coach or an administrator"
        raise PermissionDeniedError(f"Only {holder} may add a key for {SOURCE_LABELS[kind]}.")
    return None if user.role == "owner" else user.name


def add_directory(
    connection: Connection, path: Path, athlete: str | None, by_folder: bool
) -> SyncSource:
    require_owner(connection, "add a directory")
    if athlete and by_folder:
        cause = t"Use {Parameter('athlete')} or {Parameter('by_folder', True)}, not both."
        raise InvalidParameterError(cause, parameter="by_folder", value=True)
    if not (path := path.expanduser().resolve()).is_dir():
        raise NotFoundError(f"There is no directory {path}.", parameter="path", value=path)
    if any(source.directory == str(path) for source in sync_sources.read_sources(connection)):
        raise ConflictError(f"{path} is already a source.", parameter="path", value=path)
    with connection.transaction():
        source_id = sync_sources.insert_source(
            connection,
            kind="directory",
            directory=str(path),
            athlete_id=find_athlete(connection, athlete).id if athlete else None,
            by_folder=by_folder,
            secret_id=write_secret(connection, _build_secret("directory", None, str(path))),
        )
    return find_source(connection, source_id)


def add_service(
    connection: Connection,
    kind: str,
    key: str,
    *,
    athlete: str | None = None,
    since: date | None = None,
    replace: int | None = None,
) -> SyncSource:
    """Store `key` as a new source, or as the key of the source `replace`, which keeps its state.

    A Garmin key always replaces the athlete's earlier one.
    """
    login, key = require_source_role(connection, kind), key.strip()
    if not re.fullmatch(rf"[!-~]{{1,{MAX_KEY_LENGTH}}}", key):
        raise InvalidParameterError(
            "The key is empty, too long, or contains a space or a non-ASCII character.",
            parameter="key",
            hint="Copy it again from the service's settings.",
        )
    athlete_id = find_athlete(connection, athlete).id if kind == "garmin" else None
    replaceable_ids = [
        source.id
        for source in sync_sources.read_sources(connection)
        if (source.kind, source.added_by, source.athlete_id) == (kind, login, athlete_id)
    ]
    if kind == "garmin":
        replace = min(replaceable_ids, default=None)
    elif replace is not None and replace not in replaceable_ids:
        cause = f"You have no {SOURCE_LABELS[kind]} source {replace}."
        raise NotFoundError(cause, parameter="replace", value=replace)
    with connection.transaction():
        values: dict[str, Any] = {"since": since} if since else {}
        values["secret_id"] = write_secret(connection, _build_secret(kind, login, key))
        if replace is None:
            source_id = sync_sources.insert_source(
                connection, kind=kind, added_by=login, athlete_id=athlete_id, **values
            )
        else:
            source_id = replace
            sync_sources.update_source(connection, replace, error=None, is_requested=True, **values)
    return find_source(connection, source_id)


def find_source(connection: Connection, source_id: int) -> SyncSource:
    for source in sync_sources.read_sources(connection):
        if source.id == source_id:
            return source
    hint = t"List them with: {Command('sync list')}"
    cause = f"There is no source {source_id}."
    raise NotFoundError(cause, parameter="source", value=source_id, hint=hint)


def open_connector(connection: Connection, source: SyncSource) -> Connector:
    """Return the connector of `source`, with the key or the directory in its secret.

    A user can write their rows with SQL, so only what the secret confirms is trusted.
    """
    secret = read_secret(connection, source.secret_id) or {}
    if secret != _build_secret(source.kind, source.added_by, value := secret.get("value", "")):
        raise SourceError(
            "The source was added on another machine, or the server's key file was replaced.",
            hint="Add the directory again." if source.directory else "Replace its key.",
        )
    if source.kind == "directory":
        return DirectoryConnector(Path(value))
    return GarminConnector(value) if source.kind == "garmin" else IntervalsConnector(value)


def _build_secret(kind: str, login: str | None, value: str) -> dict[str, Any]:
    return {"kind": kind, "added_by": login, "value": value}
