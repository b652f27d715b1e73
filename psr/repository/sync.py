"""Sync sources: watched directories, intervals.icu and Garmin."""

import importlib
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any

from psr.repository.base import RepositoryBase
lazy from psr.jobs.date_arguments import parse_date_argument
lazy from psr.jobs.sync import sources
lazy from psr.jobs.sync.result import SyncResult
lazy from psr.jobs.sync.run import sync_all
lazy from psr.reporting.sync import serialize_source
lazy from psr.store.writes import sync_sources


class SyncMethods(RepositoryBase):
    def sync(self, source: int | list[int] | None = None, *, full: bool = False) -> SyncResult:
        """Fetch and load what is new or edited. Only the store's owner can call this.

        Args:
            source: The id of a source. Can be a list. Default: all sources.
            full: Compare the whole history now, rather than the recent weeks.
        """
        importlib.import_module("psr.reporting.sync")
        return sync_all(self.connection, [source] if isinstance(source, int) else source, full=full)

    def sync_sources(self) -> list[dict[str, Any]]:
        """List your sources, with the outcome of their last sync. Administrators see all."""
        return [serialize_source(source) for source in sync_sources.read_sources(self.connection)]

    def add_directory_source(
        self, path: str | PathLike[str], *, athlete: str | None = None, by_folder: bool = False
    ) -> int:
        """Watch a directory, and return the source's id. Only the store's owner can call this.

        Args:
            path: The directory, on the machine that runs the sync.
            athlete: The athlete of the files that name none.
            by_folder: Each subdirectory is named after its athlete.
        """
        return sources.add_directory(self.connection, Path(path), athlete, by_folder).id

    def add_intervals_source(
        self, key: str, *, since: date | str | None = None, replace: int | None = None
    ) -> int:
        """Add an intervals.icu key, and return the source's id.

        Args:
            key: The personal API key of a coach, or of an athlete who runs their own store.
            since: The first day to fetch. Default: the whole history.
            replace: The id of your source whose key this replaces.
        """
        first_day = parse_date_argument(since, "since") if since else None
        return sources.add_service(
            self.connection, "intervals", key, since=first_day, replace=replace
        ).id

    def add_garmin_source(
        self, key: str, *, athlete: str | None = None, since: date | str | None = None
    ) -> int:
        """Add or replace an athlete's own Garmin key, and return the source's id.

        Args:
            key: The Personal API key.
            athlete: Not needed if you see only one athlete.
            since: The first day to fetch. Default: all activities, and a year of readings.
        """
        first_day = parse_date_argument(since, "since") if since else None
        return sources.add_service(
            self.connection, "garmin", key, athlete=athlete, since=first_day
        ).id

    def request_sync(self, source: int) -> None:
        """Have `psr serve` sync a source within a minute.

        Args:
            source: The id of the source.
        """
        source_id = sources.find_source(self.connection, source).id
        sync_sources.update_source(self.connection, source_id, is_requested=True)

    def remove_sync_source(self, source: int) -> None:
        """Remove a source and its key. What it loaded remains.

        Args:
            source: The id of the source.
        """
        sync_sources.delete_source(self.connection, sources.find_source(self.connection, source).id)
