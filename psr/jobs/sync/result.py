"""The outcome of a sync."""

from dataclasses import dataclass

from psr.result import PrintableResult
from psr.store.writes.sync_sources import SyncSource


@dataclass(frozen=True, repr=False)
class SyncResult(PrintableResult):
    """The status of `sources` after a sync.

    Attributes:
        load_ids: The loads that the sync stored, by source id.
        skipped_ids: The sources that are suspended by Retry-After, or that another sync holds.
    """

    sources: list[SyncSource]
    load_ids: dict[int, list[int]]
    skipped_ids: set[int]
