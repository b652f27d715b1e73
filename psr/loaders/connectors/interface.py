"""The interface between a connector and the sync job."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Protocol

from psr.errors import PsrError


class SourceError(PsrError):
    """The whole source is unavailable. `retry_at` is the earliest time for another request."""

    retry_at: datetime | None = None


class ResourceError(PsrError):
    """One request failed, and others may succeed. `value` is the HTTP status, if there is one."""


@dataclass(frozen=True)
class Account:
    """One person's data at a source.

    Attributes:
        remote_id: The service's identifier. Empty if the source has only one account.
        name: The person's name at the service, if the source covers several people.
        can_join: Whether the person is added to the squad if no athlete has their name.
    """

    remote_id: str = ""
    name: str | None = None
    can_join: bool = False


@dataclass(frozen=True)
class ItemState:
    """What was last fetched of an item. Only its connector interprets the two texts."""

    version: str
    detail: str = ""


@dataclass(frozen=True)
class Change:
    """A file to load, and the item states to store afterwards.

    Attributes:
        path: None if there are only states to store.
        edit_count: The number of earlier sessions that the file revises.
        retry_on_failure: Whether to discard `states` if the file fails to load.
    """

    path: Path | None
    states: dict[str, ItemState]
    edit_count: int = 0
    retry_on_failure: bool = True


@dataclass
class FetchContext:
    """The inputs for fetching one account, and the messages that result.

    Attributes:
        states: The stored states, by item key. An undo leaves them unchanged.
        output_directory: Where to write downloads. It is deleted after the load.
        is_loaded: Returns whether the store has a file that was loaded from this path.
        since: The first day to fetch, if the source has one.
        is_full: Whether to compare the whole history, even if that is not yet due.
        errors: Failures of single items, which the next sync retries.
    """

    states: Mapping[str, ItemState]
    output_directory: Path
    is_loaded: Callable[[Path], bool]
    since: date | None = None
    is_full: bool = False
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Connector(Protocol):
    def list_accounts(self) -> list[Account]: ...

    def fetch_changes(self, account: Account, context: FetchContext) -> Iterator[Change]:
        """Yield what differs from `context.states`. The caller stores the states in this order."""
        ...

    def close(self) -> None: ...


def compute_version(value: object) -> str:
    """Return a digest of `value`, which consists of JSON types."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
