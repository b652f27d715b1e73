"""Store parsed device files. Each transaction holds complete files and their sessions."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from psr.errors import PsrError
from psr.formatting import pluralize
from psr.jobs.activities.parallel_reader import ReadResult
from psr.jobs.activities.reconciliation import ReconciliationResult, reconcile_sessions
from psr.jobs.load_context import LoadContext
from psr.jobs.load_result import FileResult, FileStatus, build_rejection
from psr.loaders.anomalies import ExcludedRow
from psr.loaders.devices.activity import NoActivityError
from psr.messages import Command, Message
from psr.store.writes import anomalies, assigned_sports, locks, recordings
from psr.store.writes.batch_writer import TableChange
from psr.store.writes.canonical_names import add_athlete

COMMIT_INTERVAL_S = 10
MERGED_NOTE = "The logged and the recorded session are merged into one."
NEW_MAIN_RECORDING_NOTE = "It has more data than its session's earlier recording, and replaces it."
REASSIGNED_NOTE = "The stored session has the new sport."
UNKNOWN_ZONE_NOTE = Message(
    t"The time zone is unknown, so days and am/pm are those of UTC. "
    t"Set it with: {Command('athlete set NAME --time-zone ZONE')}"
)


@dataclass(frozen=True)
class WriteResult:
    """The outcome for one file, without its samples. `recording_ids` are the rows it added."""

    path: Path
    error: PsrError | None = None
    notes: tuple[str, ...] = ()
    activity_count: int = 0
    recording_ids: tuple[int, ...] = ()
    digests: tuple[str, ...] = ()
    excluded_rows: tuple[ExcludedRow, ...] = ()
    sha256: str = ""
    reassigned_count: int = 0  # The stored recordings whose sport the load changes.


@dataclass
class RecordingWriter:
    """Stores the files of `athlete`. If `athlete_id` is None, the first recording creates it."""

    context: LoadContext
    athlete: str
    athlete_id: int | None

    def store_files(
        self, reads: Iterator[ReadResult], report_progress: Callable[[], None]
    ) -> list[FileResult]:
        """Store `reads`, committing every `COMMIT_INTERVAL_S` seconds."""
        connection = self.context.connection
        results: list[FileResult] = []
        while first_read := next(reads, None):
            writes, deadline = [], time.monotonic() + COMMIT_INTERVAL_S
            with connection.transaction():
                stored_digests = recordings.read_digests(connection, self.athlete_id or 0)
                for read in chain([first_read], reads):
                    writes.append(self._write_file(read, stored_digests))
                    stored_digests.update(writes[-1].digests)
                    report_progress()
                    if time.monotonic() > deadline:
                        break
                reconciliation = ReconciliationResult()
                if self.athlete_id and (
                    self.context.group.sport or any(write.recording_ids for write in writes)
                ):
                    if not self.context.dry_run:  # A preview would hold the lock until it ends.
                        locks.lock_athletes(connection, [self.athlete_id])
                    writes = [self._assign_sport(self.athlete_id, write) for write in writes]
                    reconciliation = reconcile_sessions(connection, self.athlete_id)
            results += [_build_file_result(write, reconciliation) for write in writes]
        return results

    def _write_file(self, read: ReadResult, stored_digests: set[str]) -> WriteResult:
        if isinstance(read.outcome, PsrError):
            return WriteResult(read.path, read.outcome)
        context, connection = self.context, self.context.connection
        parsed, notes = read.outcome.recordings, read.outcome.notes
        recording_ids = []
        new_digests = [digest for digest in parsed if digest not in stored_digests]
        excluded_rows = anomalies.find_new_excluded_rows(
            connection, self.athlete_id or 0, read.outcome.excluded_rows
        ).values()
        if new_digests or (excluded_rows and self.athlete_id):
            stored_path = context.format_path(read.path)
            file_id = recordings.register_file(
                connection, stored_path, read.sha256, context.load_id, len(new_digests)
            )
            if self.athlete_id is None:
                self.athlete_id = add_athlete(connection, self.athlete, file_id)
                notes += (f"New in the squad: {self.athlete}.",)
            anomalies.write_excluded_rows(connection, self.athlete_id, file_id, excluded_rows)
            for digest in new_digests:
                keys = {"athlete_id": self.athlete_id, "source_file_id": file_id, "digest": digest}
                recording_ids.append(
                    recordings.write_recording(
                        connection, parsed[digest], keys, not context.dry_run
                    )
                )
        return WriteResult(
            read.path,
            None,
            notes,
            len(parsed),
            tuple(recording_ids),
            tuple(parsed),
            read.outcome.excluded_rows,
            read.sha256,
        )

    def _assign_sport(self, athlete_id: int, write: WriteResult) -> WriteResult:
        """Give the recordings of `write` the load's sport, if it has one."""
        if not (sport := self.context.group.sport):
            return write
        context, connection = self.context, self.context.connection
        changed_ids = assigned_sports.find_other_sport_ids(
            connection, athlete_id, list(write.digests), sport
        )
        if stored_ids := sorted(set(changed_ids) - set(write.recording_ids)):
            path = context.format_path(write.path)
            file_id = recordings.register_file(connection, path, write.sha256, context.load_id, 0)
            assigned_sports.save_assigned_sports(connection, stored_ids, file_id)
        assigned_sports.assign_sport(connection, changed_ids, sport)
        return replace(write, reassigned_count=len(stored_ids))


def _build_file_result(write: WriteResult, reconciliation: ReconciliationResult) -> FileResult:
    if write.error:
        status: FileStatus = "skipped" if isinstance(write.error, NoActivityError) else "failed"
        return build_rejection(write.path, status, write.error.message)
    recording_ids, notes = set(write.recording_ids), list(write.notes)
    merged_count = len(recording_ids & reconciliation.matched_ids)
    added_count = len(recording_ids & reconciliation.first_ids) - merged_count
    if merged_count:
        notes.append(MERGED_NOTE)
    duplicate_ids = {
        recording_id
        for recording_id in recording_ids - reconciliation.first_ids
        if reconciliation.first_id_by_recording.get(recording_id) in recording_ids
    }
    if duplicate_ids:
        duplicates = pluralize(len(duplicate_ids), "recording")
        notes.append(f"Simultaneous with another in this file, and counted once: {duplicates}.")
    if (recording_ids - duplicate_ids) & (reconciliation.main_ids - reconciliation.first_ids):
        notes.append(NEW_MAIN_RECORDING_NOTE)
    if recording_ids & reconciliation.unknown_zone_ids:
        notes.append(UNKNOWN_ZONE_NOTE)
    if write.reassigned_count:
        notes.append(REASSIGNED_NOTE)
    updated_count = merged_count + write.reassigned_count
    unchanged_count = write.activity_count - added_count - updated_count - len(duplicate_ids)
    change = TableChange("exercise", added_count, updated_count, 0, unchanged_count)
    return FileResult(
        write.path,
        "loaded" if added_count or updated_count else "already_there",
        (change,) if write.activity_count else (),
        tuple(notes),
        stored=bool(recording_ids),
        excluded_rows=write.excluded_rows,
    )
