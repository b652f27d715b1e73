"""The connector for a watched directory.

It polls, since change notifications do not cover network shares, or a watch that is mounted later.
"""

import hashlib
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from psr.loaders.connectors.interface import (
    Account,
    Change,
    FetchContext,
    ItemState,
    SourceError,
    compute_version,
)
from psr.loaders.directory_walk import walk_files

LISTING_KEY = "listing"
MIN_FILE_AGE_S = 2.0
# After this time without a write, a truncated file is taken for one that its device cut short.
MAX_COPY_PAUSE_S = 3600
TEMPORARY_SUFFIXES = (".part", ".partial", ".tmp", ".crdownload", ".download", ".filepart")
XML_END = re.compile(rb"</(\w+:)?(gpx|TrainingCenterDatabase)\s*>")
TAIL_BYTES = 4096


class DirectoryConnector:
    """Finds the new and modified files under `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def list_accounts(self) -> list[Account]:
        return [Account()]

    def close(self) -> None:
        pass

    def fetch_changes(self, account: Account, context: FetchContext) -> Iterator[Change]:
        if not (self.root.is_dir() and os.access(self.root, os.R_OK | os.X_OK)):
            raise SourceError(f"The directory {self.root} is not mounted, or cannot be read.")
        listing = list_files(self.root)
        modified = {
            path: status
            for path, status in listing.items()
            if context.states.get(_get_key(path), ItemState("")).detail != _format_status(status)
        }
        youngest_age_s = min(map(_get_age_s, modified.values()), default=MIN_FILE_AGE_S)
        time.sleep(max(0.0, MIN_FILE_AGE_S - max(0.0, youngest_age_s)))
        for path, status in modified.items():
            try:
                if change := self._read_change(path, status, context):
                    yield change
            except OSError as error:
                context.errors.append(f"{path.name}: {error.strerror}.")
        yield Change(None, {LISTING_KEY: ItemState(compute_listing_version(listing))})

    def _read_change(
        self, path: Path, status: os.stat_result, context: FetchContext
    ) -> Change | None:
        """Return the change for `path`, unless it is still being written."""
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        if _format_status(path.stat()) != _format_status(status) or (
            _get_age_s(status) < MAX_COPY_PAUSE_S and _is_truncated(path, status.st_size)
        ):
            context.errors.append(f"{path.name} is incomplete. A later sync loads it.")
            return None
        key = _get_key(path)
        has_new_content = context.states.get(key, ItemState("")).version != sha256
        state = ItemState(sha256, _format_status(status))
        return Change(path if has_new_content else None, {key: state})


def list_files(root: Path) -> dict[Path, os.stat_result]:
    """Return the regular files under `root`. A link is omitted, since it can lead out of `root`."""
    listing = {}
    for path in walk_files(root):
        with suppress(FileNotFoundError):
            if (
                path.is_file(follow_symlinks=False)
                and path.suffix.lower() not in TEMPORARY_SUFFIXES
            ):
                listing[path] = path.stat()
    return listing


def compute_listing_version(listing: dict[Path, os.stat_result]) -> str:
    return compute_version({str(path): _format_status(status) for path, status in listing.items()})


def _get_key(path: Path) -> str:
    """Return a digest, since `path` can contain the name of an athlete who is later erased."""
    return compute_version(str(path))


def _format_status(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _get_age_s(status: os.stat_result) -> float:
    """Return the time since the last write. A copy can preserve its mtime, but not its ctime."""
    return time.time() - max(status.st_mtime, status.st_ctime)


def _is_truncated(path: Path, size: int) -> bool:
    """Return whether `path` is a FIT, TCX or GPX file that ends before its format allows."""
    with path.open("rb") as file:
        match path.suffix.lower():
            case ".fit":
                header = file.read(8)
                return not header or size < header[0] + int.from_bytes(header[4:], "little")
            case ".tcx" | ".gpx":
                file.seek(max(0, size - TAIL_BYTES))
                return not XML_END.search(file.read().replace(b"\0", b""))
    return False
