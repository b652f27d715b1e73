"""Store one file's frames. The caller holds the transaction and `LOAD_LOCK`."""

from dataclasses import dataclass
from string.templatelib import Template

import numpy as np
import pandas as pd
from psycopg.types.json import Jsonb

from psr.loaders.batch import Batch, Frames, UnrecognisedFormatError
from psr.store.connection import Connection
from psr.store.statements import fetch_column, fetch_value, join_identifiers
from psr.store.writes import comment_tokenization, load_history, manual_overrides, sessions
from psr.store.writes.anomalies import write_batch_excluded_rows
from psr.store.writes.bulk_copy import cast_columns, copy_to_frame, insert_frame, stage_frame
from psr.store.writes.canonical_names import assign_athlete_ids, canonicalize_names
from psr.store.writes.erased_names import ERASED_ATHLETE_MESSAGE, drop_erased_rows
from psr.store.writes.file_diff import FileDiff, TableDiff, compute_file_diff
from psr.store.writes.mark_tombstones import drop_removed_marks
from psr.store.writes.optimistic import extend_scope
from psr.store.writes.recordings import find_athletes_with_recordings
from psr.store.writes.row_matching import MANUAL_FAMILY_ID, RowMatcher, match_rows
from psr.store.writes.source_files import FileVersion, SourceFile, classify_versions, read_versions
from psr.store.writes.table_specs import CORRECTABLE_TABLES, LOADABLE_SPECS, TableSpec

# Manual rows are matched after every state of `manual_overrides.read_row_variants`.
MANUAL_ROW_PRIORITY = 3
NO_VARIANTS = pd.DataFrame(columns=["id", "day", "state_id"])


@dataclass(frozen=True)
class TableChange:
    """The row counts of one file's effect on `table`."""

    table: str
    added: int
    updated: int
    removed: int
    unchanged: int


@dataclass(frozen=True)
class BatchResult:
    """The outcome of `store_batch`.

    `retained_row_counts` counts, by path, the rows of an earlier version that the file lacks and
    that stay stored. The caller reconciles the sessions of `unreconciled_athlete_ids`.
    """

    changes: tuple[TableChange, ...]
    new_athletes: tuple[str, ...]
    dropped_athletes: tuple[str, ...]
    retained_row_counts: dict[str, int]
    same_slot_count: int
    unreconciled_athlete_ids: tuple[int, ...]
    override_counts: manual_overrides.OverrideCounts
    erased_row_count: int

    @property
    def changed(self) -> bool:
        return any(change.added or change.updated or change.removed for change in self.changes)


def store_batch(
    connection: Connection,
    batch: Batch,
    source: SourceFile,
    versions: list[FileVersion],
    load_id: int,
    *,
    replace: bool = False,
) -> BatchResult:
    """Write the difference between `batch` and the stored rows, as part of `load_id`.

    `versions` are the stored files that are related to `source`. With `replace`, all rows of its
    earlier versions that `batch` lacks are deleted.
    """
    connection.execute("SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 1")
    frames, erased_row_count = drop_erased_rows(connection, batch.frames)
    if erased_row_count and not any(map(len, frames.values())):
        raise UnrecognisedFormatError(ERASED_ATHLETE_MESSAGE)
    file_id = _insert_source_file(connection, source, load_id)
    frames = assign_athlete_ids(connection, canonicalize_names(connection, frames), file_id)
    write_batch_excluded_rows(connection, file_id, batch.excluded_rows)
    frames, removed_mark_count = drop_removed_marks(connection, frames)
    family_ids = list(classify_versions(source, versions).same_file)
    athlete_ids = {
        int(athlete_id)
        for frame in frames.values()
        if "athlete_id" in frame
        for athlete_id in frame["athlete_id"].unique()
    }
    extend_scope(frames, athlete_ids, file_id)
    athlete_ids |= manual_overrides.find_amended_athletes(connection, family_ids)
    sessions.begin_automatic_changes(connection)
    frames = comment_tokenization.tokenize_comments(connection, frames)
    detached_ids = (
        _detach_logged_sessions(connection, athlete_ids, family_ids) if "exercise" in frames else ()
    )
    extend_scope(frames, [*athlete_ids, *detached_ids])
    manual_overrides.remove_overrides(connection, frames, athlete_ids)
    variants = {
        table: manual_overrides.read_row_variants(connection, LOADABLE_SPECS[table], athlete_ids)
        for table in frames.keys() & CORRECTABLE_TABLES
    }
    is_partial = batch.athlete_filter is not None
    matchers = _build_matchers(connection, frames, family_ids, variants, is_partial=is_partial)
    read_family_ids = {
        i for matcher in matchers for i in matcher.old["family_id"].unique().tolist()
    }
    versions = read_versions(connection, read_family_ids | {v.family_id for v in versions})
    versions = [version for version in versions if version.id != file_id]
    diff = compute_file_diff(
        matchers, classify_versions(source, versions), replace=replace, is_partial=is_partial
    )
    for table, table_diff in diff.table_diffs.items():
        _apply_table_diff(connection, table, table_diff, file_id, variants.get(table))
    counts = manual_overrides.apply_overrides(connection, frames, athlete_ids, file_id)
    reduced_athlete_ids = {
        athlete_id
        for matcher in matchers
        if matcher.spec.is_dated and (removed_ids := diff.table_diffs[matcher.spec.table].removed)
        for athlete_id in matcher.old["athlete_id"][matcher.old["id"].isin(removed_ids)].tolist()
    }
    paths = {version.family_id: version.path for version in versions}
    new_athletes = t"SELECT name FROM psr.athlete WHERE source_file_id = {file_id} ORDER BY id"
    result = BatchResult(
        _count_changes(diff),
        tuple(fetch_column(connection, new_athletes)),
        load_history.drop_empty_athletes(connection, list(reduced_athlete_ids), file_id=file_id),
        {paths[family_id]: count for family_id, count in diff.retained_row_counts.items()},
        diff.same_slot_count,
        detached_ids,
        manual_overrides.OverrideCounts(counts.retained + removed_mark_count, counts.overridden),
        erased_row_count,
    )
    if not result.changed:
        # A copy is undone together with its original.
        load_ids = (v.load_id for v in versions if v.family_id in diff.overlaps and v.is_mine)
        load_id = max(load_ids, default=load_id)
    connection.execute(t"""
        UPDATE psr.source_file
        SET load_id = {load_id}, version_of = {diff.version_of},
            overlaps_ids = {diff.overlaps}::int[],
            rows_added = {sum(change.added for change in result.changes)},
            rows_updated = {sum(change.updated for change in result.changes)},
            rows_removed = {sum(change.removed for change in result.changes)}
        WHERE id = {file_id}""")
    return result


def register_copy(connection: Connection, source: SourceFile, original: FileVersion) -> None:
    """Store the path of `source`, a copy of `original`, so that edits there count as versions."""
    connection.execute(t"""
        INSERT INTO psr.source_file
            (path, sha256, options, load_id, version_of, overlaps_ids, loaded_by, is_outdated)
        SELECT {source.path}, sha256, options, load_id, coalesce(version_of, id), overlaps_ids,
               loaded_by, is_outdated
        FROM psr.source_file WHERE id = {original.id}""")


def _insert_source_file(connection: Connection, source: SourceFile, load_id: int) -> int:
    statement = t"""
        INSERT INTO psr.source_file (path, sha256, options, load_id)
        VALUES ({source.path}, {source.sha256}, {Jsonb(source.options)}, {load_id}) RETURNING id"""
    return fetch_value(connection, statement)


def _count_changes(file_diff: FileDiff) -> tuple[TableChange, ...]:
    return tuple(
        TableChange(table, len(diff.added), len(diff.updated), len(diff.removed), diff.unchanged)
        for table, diff in file_diff.table_diffs.items()
        if len(diff.added) or len(diff.updated) or diff.removed or diff.unchanged
    )


def _detach_logged_sessions(
    connection: Connection, athlete_ids: set[int], family_ids: list[int]
) -> tuple[int, ...]:
    """Detach the recordings of `athlete_ids` and of the athletes in `family_ids`. Return both."""
    if not (recorded_ids := find_athletes_with_recordings(connection)):
        return ()
    query = t"""
        SELECT DISTINCT athlete_id FROM psr.exercise WHERE source_file_id = ANY (ARRAY(
            SELECT id FROM visible.source_file WHERE family_id = ANY ({family_ids}::int[])))"""
    detached_ids = sorted(recorded_ids & {*athlete_ids, *fetch_column(connection, query)})
    sessions.restore_logged_values(connection, detached_ids)
    return tuple(detached_ids)


def _build_matchers(
    connection: Connection,
    frames: Frames,
    family_ids: list[int],
    variants: Frames,
    *,
    is_partial: bool,
) -> list[RowMatcher]:
    """Match each of `frames` with the stored rows, and with their `variants`."""
    frames = {table: cast_columns(f, LOADABLE_SPECS[table].columns) for table, f in frames.items()}
    dated_frames = [
        frame for table, frame in frames.items() if LOADABLE_SPECS[table].is_dated and len(frame)
    ]
    athlete_ids = list({i for frame in dated_frames for i in frame["athlete_id"].unique().tolist()})
    first_day = min((frame["day"].min().date() for frame in dated_frames), default=None)
    last_day = max((frame["day"].max().date() for frame in dated_frames), default=None)
    matchers = []
    for table, frame in frames.items():
        spec = LOADABLE_SPECS[table]
        amended = variants.get(table, NO_VARIANTS)
        if spec.is_dated:
            amended_ids = (
                amended["id"][amended["day"].isin(frame["day"])].tolist() if len(amended) else []
            )
            scope = t"""(athlete_id = ANY ({athlete_ids}::int[])
                         AND day BETWEEN {first_day} AND {last_day}
                         OR id = ANY ({amended_ids}::bigint[]))"""
        else:
            subjects = list(map(str, frame[spec.subject_column].unique()))
            scope = t"{spec.subject_column:i}::text = ANY ({subjects}::text[])"
        old = _read_stored_rows(connection, spec, scope, family_ids)
        if is_partial and "athlete_id" in old:
            old = old[old["athlete_id"].isin([*athlete_ids, *frame["athlete_id"].unique()])]
        matchers.append(matcher := RowMatcher(spec, frame, _sort_rows(old, family_ids, amended)))
        if len(amended):
            matcher.match_variants(amended)
            matcher.reserve_rows(amended[amended["state_id"] < 0])
    return matchers


def _sort_rows(stored: pd.DataFrame, family_ids: list[int], variants: pd.DataFrame) -> pd.DataFrame:
    """Return the `stored` rows in the order of matching, those of `family_ids` first.

    Among equal rows, those without `variants` come first: if a file has lost one of two
    duplicates, it is the one that was deleted.
    """
    if stored.empty:
        return stored
    priority = stored["id"].map(variants.groupby("id")["state_id"].first()).fillna(0)
    return stored.assign(
        is_foreign=~stored["family_id"].isin(family_ids),
        priority=priority.mask(stored["family_id"] == MANUAL_FAMILY_ID, MANUAL_ROW_PRIORITY),
    ).sort_values(["is_foreign", "priority", "id"], ignore_index=True)


def _read_stored_rows(
    connection: Connection, spec: TableSpec, scope: Template, family_ids: list[int]
) -> pd.DataFrame:
    """Return the rows that satisfy `scope`, and all rows of their files and of `family_ids`."""
    relation = t"{comment_tokenization.get_readable_relation(spec.table):i}"
    if spec.table == "exercise":  # A session that has only a recording belongs to no log.
        relation = t"""(SELECT * FROM {relation:q}
                        WHERE recording_id IS NULL OR typed IS NOT NULL) AS logged"""
    files = connection.execute(t"""
        SELECT id, family_id FROM visible.source_file
        WHERE family_id = ANY ({family_ids}::int[] || ARRAY(
            SELECT family_id FROM visible.source_file
            WHERE id = ANY (ARRAY(
                SELECT DISTINCT source_file_id FROM {relation:q} WHERE {scope:q}))))""")
    family_by_file: dict[int, int] = dict(files.fetchall())
    query = t"""
        SELECT id, coalesce(source_file_id, 0) AS file_id, {join_identifiers(spec.columns):q}
        FROM {relation:q}
        WHERE source_file_id = ANY ({list(family_by_file)}::int[])
           OR source_file_id IS NULL AND {scope:q}"""
    rows = copy_to_frame(connection, query)
    family_by_file[0] = MANUAL_FAMILY_ID
    rows["family_id"] = np.array([family_by_file[i] for i in rows["file_id"].tolist()], "int64")
    return rows


def _apply_table_diff(
    connection: Connection, table: str, diff: TableDiff, file_id: int, variants: pd.DataFrame | None
) -> None:
    if changed_ids := [*diff.updated["id"].tolist(), *diff.removed, *diff.adopted]:
        load_history.save_rows(connection, table, changed_ids, file_id)
        connection.execute(t"DELETE FROM psr.{table:i} WHERE id = ANY ({diff.removed}::bigint[])")
        connection.execute(t"""UPDATE psr.{table:i} SET source_file_id = {file_id}
                               WHERE id = ANY ({diff.adopted}::bigint[])""")
    if len(diff.updated):
        updated = diff.updated.assign(source_file_id=file_id)
        with stage_frame(connection, table, updated) as staged:
            load_history.update_rows(connection, table, list(updated), staged)
    added = diff.added.assign(source_file_id=file_id)
    if table == "exercise":  # The trigger note_correction would set it, but one row at a time.
        sources = np.array([None, "typed"])[added["intensity"].notna().to_numpy(int)]
        added["intensity_source"] = pd.Series(sources, added.index, object)
    if variants is not None and len(variants):
        # An amended row that reappears gets its former id, and thereby its amendment.
        orphans = variants[variants["state_id"] <= 0]
        matches = match_rows(added, orphans, LOADABLE_SPECS[table].key_columns)
        matches = matches[~orphans["id"][matches.index].duplicated()]
        if len(matches):
            restored_ids = orphans["id"][matches.index].tolist()
            if table == "exercise":
                sessions.release_recorded_ids(connection, restored_ids)
            insert_frame(connection, table, added.loc[matches].assign(id=restored_ids))
            added = added.drop(matches)
    if len(added):
        insert_frame(connection, table, added)
