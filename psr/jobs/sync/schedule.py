"""Select the sources that the scheduler syncs."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from psr.errors import PsrError
from psr.jobs.sync.sources import open_connector
from psr.loaders.connectors import directory
from psr.store.connection import Connection
from psr.store.writes import sync_sources
from psr.store.writes.sync_sources import SyncSource

# For 40 athletes, this uses 1,944 of the about 5,000 requests that intervals.icu allows a day.
SYNC_INTERVAL = timedelta(hours=1)


def find_due_sources(connection: Connection, kinds: tuple[str, ...]) -> list[int]:
    """Return the ids of the sources of `kinds` to sync now."""
    sources = sync_sources.read_sources(connection)
    return [s.id for s in sources if s.kind in kinds and _is_due(connection, s)]


def _is_due(connection: Connection, source: SyncSource) -> bool:
    now = datetime.now(UTC)
    if source.retry_at:
        return source.retry_at <= now
    if (
        source.is_requested
        or not source.started_at
        or abs(now - source.started_at) >= SYNC_INTERVAL
    ):
        return True
    return source.kind == "directory" and _has_new_listing(connection, source)


def _has_new_listing(connection: Connection, source: SyncSource) -> bool:
    with suppress(PsrError, OSError):
        connector = open_connector(connection, source)
        if isinstance(connector, directory.DirectoryConnector) and connector.root.is_dir():
            version = directory.compute_listing_version(directory.list_files(connector.root))
            stored = sync_sources.read_item_version(connection, source.id, directory.LISTING_KEY)
            return version != stored
    return False
