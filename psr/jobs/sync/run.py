"""Fetch the changes of each source, and load them with the rights of the user who added it.

Item states are stored after their load has committed. A killed sync therefore repeats at most one
batch, which the load recognises as stored.
"""

import logging
import time
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from psr.errors import PsrError
from psr.jobs.load import load_groups
from psr.jobs.load_context import FileGroup
from psr.jobs.load_result import FileResult
from psr.jobs.sync.accounts import AccountLink, link_accounts, store_link
from psr.jobs.sync.result import SyncResult
from psr.jobs.sync.sources import SOURCE_LABELS, find_source, open_connector, require_source_role
from psr.loaders.connectors.directory import DirectoryConnector
from psr.loaders.connectors.interface import Change, Connector, FetchContext, ItemState, SourceError
from psr.loaders.options import Options
from psr.messages import COMMAND_LINE, render_message
from psr.store.connection import Connection, translate_database_errors
from psr.store.impersonation import impersonate_user, require_owner
from psr.store.writes import sync_sources
from psr.store.writes.locks import try_named_lock
from psr.store.writes.source_files import format_source_path
from psr.store.writes.sync_sources import SyncSource

MAX_BATCH_FILES, MAX_BATCH_AGE_S = 200, 30
MAX_LISTED_MESSAGES = 10
logger = logging.getLogger(__name__)


def sync_all(
    connection: Connection, source_ids: list[int] | None = None, *, full: bool = False
) -> SyncResult:
    """Sync `source_ids`, by default all sources. An error affects only its own source."""
    require_owner(connection, "run a sync")
    if source_ids is None:
        source_ids = [source.id for source in sync_sources.read_sources(connection)]
    for source_id in source_ids:
        find_source(connection, source_id)
    load_ids, skipped_ids = {}, set()
    for source_id in source_ids:
        with try_named_lock(connection, f"sync source {source_id}") as is_acquired:
            source = next(
                (s for s in sync_sources.read_sources(connection) if s.id == source_id), None
            )
            if source and is_acquired and not is_suspended(source):
                load_ids[source_id] = _SourceSync(connection, source, full).run()
            else:
                skipped_ids.add(source_id)
    sources = [s for s in sync_sources.read_sources(connection) if s.id in source_ids]
    return SyncResult(sources, load_ids, skipped_ids)


def is_suspended(source: SyncSource) -> bool:
    """Return whether the service's Retry-After time is still in the future."""
    return source.retry_at is not None and source.retry_at > datetime.now(UTC)


@dataclass
class _SourceSync:
    """One sync of `source`. `pending` holds the changes that are fetched but not yet loaded."""

    connection: Connection
    source: SyncSource
    is_full: bool
    pending: list[tuple[AccountLink, Change]] = field(default_factory=list)
    batch_start_time: float = field(default_factory=time.monotonic)
    load_ids: list[int] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    retry_at: datetime | None = None
    added_count: int = 0
    updated_count: int = 0
    root: Path | None = None  # The watched directory.
    download_directory: Path = field(init=False)

    def run(self) -> list[int]:
        """Sync the source, store its status, and return the ids of its loads."""
        connection, source, started_at = self.connection, self.source, datetime.now(UTC)
        with TemporaryDirectory(prefix="psr-sync-") as directory:
            self.download_directory = Path(directory)
            with self._record_errors():
                with impersonate_user(connection, source.added_by):
                    require_source_role(connection, source.kind)
                with closing(open_connector(connection, source)) as connector:
                    self._fetch_accounts(connector)
            with self._record_errors():
                self._load_pending()
        sync_sources.update_source(
            connection,
            source.id,
            is_requested=False,
            started_at=started_at,
            succeeded_at=source.succeeded_at if self.errors else started_at,
            retry_at=self.retry_at,
            added=self.added_count,
            updated=self.updated_count,
            error="\n".join(_truncate_messages(self.errors)) or None,
            notes=_truncate_messages(self.notes),
        )
        return self.load_ids

    @contextmanager
    def _record_errors(self, link: AccountLink | None = None) -> Iterator[None]:
        """Append an exception to `errors`. Inside the account `link`, `SourceError` propagates."""
        try:
            with translate_database_errors():
                yield
        except SourceError as error:
            if link:
                raise
            self.retry_at = error.retry_at
            self.errors.insert(0, error.render(COMMAND_LINE))
        except PsrError as error:
            self.errors.append(_format_message(link, error.render(COMMAND_LINE)))
        except Exception as error:
            # The exception's text can quote a response, and so a key.
            name, stack = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            logger.error("%s in sync source %d:\n%s", name, self.source.id, stack)
            self.errors.append(_format_message(link, f"The data cannot be processed ({name})."))

    def _fetch_accounts(self, connector: Connector) -> None:
        if isinstance(connector, DirectoryConnector):
            self.root = connector.root
        links, self.notes = link_accounts(self.connection, self.source, connector.list_accounts())
        for link in links:
            context = self._create_context(link)
            try:
                with self._record_errors(link):
                    for change in connector.fetch_changes(link.account, context):
                        self._append_change(link, change)
            finally:
                self.errors += [_format_message(link, text) for text in context.errors]
                self.notes += [_format_message(link, text) for text in context.notes]

    def _create_context(self, link: AccountLink) -> FetchContext:
        connection = self.connection

        def is_loaded(path: Path) -> bool:
            stored_path = format_source_path(path, self.download_directory)
            return sync_sources.has_loaded_file(connection, stored_path)

        states = sync_sources.read_item_states(connection, link.account_id or 0)
        directory = self._get_account_directory(link)
        directory.mkdir(parents=True, exist_ok=True)
        return FetchContext(states, directory, is_loaded, self.source.since, self.is_full)

    def _get_account_directory(self, link: AccountLink) -> Path:
        """Return the directory for downloads. Its relative path is stable, and has no name."""
        remote_id = quote(link.account.remote_id, safe="") or self.source.athlete_id
        return self.download_directory / f"{SOURCE_LABELS[self.source.kind]} {remote_id}"

    def _append_change(self, link: AccountLink, change: Change) -> None:
        if link.account_id is None:
            if change.path is None and link.athlete and link.athlete_id is None:
                return  # A person without data is not added to the squad.
            store_link(self.connection, self.source, link)
        self.pending.append((link, change))
        # A directory is one batch, since the files of an export are recognised together.
        if not self.root and (
            len(self.pending) >= MAX_BATCH_FILES
            or time.monotonic() - self.batch_start_time > MAX_BATCH_AGE_S
        ):
            self._load_pending()

    def _load_pending(self) -> None:
        """Store the pending files as one load, and then the states of their items."""
        pending, self.pending = self.pending, []
        changes_by_link = [
            (link, [change for _, change in items])
            for link, items in groupby(pending, key=lambda item: item[0])
        ]
        groups = [
            self._build_group(link, paths)
            for link, changes in changes_by_link
            if (paths := [change.path for change in changes if change.path])
        ]
        results_by_path: dict[Path, list[FileResult]] = {
            change.path: [] for _, change in pending if change.path
        }
        if groups:
            with impersonate_user(self.connection, self.source.added_by):
                load = load_groups(self.connection, groups)
            self.load_ids += [load.load_id] if load.load_id else []
            for file in load.files:
                self.added_count += sum(change.added for change in file.changes)
                self.updated_count += sum(change.updated for change in file.changes)
                for path in results_by_path.keys() & {file.path, *file.path.parents}:
                    results_by_path[path].append(file)
        for link, changes in changes_by_link:
            states: dict[str, ItemState] = {}
            for change in changes:
                files = results_by_path[change.path] if change.path else []
                if self._record_outcome(link, change, files):
                    states |= change.states
                if change.path and not self.root:
                    change.path.unlink(missing_ok=True)
            sync_sources.write_item_states(self.connection, link.account_id or 0, states)
        self.batch_start_time = time.monotonic()

    def _build_group(self, link: AccountLink, paths: list[Path]) -> FileGroup:
        options = Options(athlete=link.athlete)
        if self.root:
            return FileGroup([self.root], options, by_folder=self.source.by_folder, files=paths)
        return FileGroup(
            [self._get_account_directory(link)],
            options,
            base_directory=self.download_directory,
            files=paths,
        )

    def _record_outcome(self, link: AccountLink, change: Change, files: list[FileResult]) -> bool:
        """Report the failures among `files`, the results of `change`. Return whether it is done."""
        failures = [file for file in files if file.status == "failed"]
        for file in failures:
            text = render_message(file.message or "", COMMAND_LINE)
            self.errors.append(_format_message(link, text))
        has_stored_rows = any(file.status == "loaded" or file.stored for file in files)
        self.updated_count += change.edit_count if has_stored_rows else 0
        return not failures or has_stored_rows or not change.retry_on_failure


def _format_message(link: AccountLink | None, text: str) -> str:
    return f"{link.athlete}: {text}" if link and link.account.name else text


def _truncate_messages(messages: list[str]) -> list[str]:
    omitted_count = len(messages) - MAX_LISTED_MESSAGES
    return messages[:MAX_LISTED_MESSAGES] + [f"And {omitted_count} more."] * (omitted_count > 0)
