"""Move one athlete's rows to another. The caller holds the transaction and `LOAD_LOCK`."""

from collections import Counter
from string.templatelib import Template

import psycopg

from psr.store import introspection
from psr.store.connection import Connection
from psr.store.statements import fetch_column, join_fragments, join_identifiers
from psr.store.writes import manual_overrides, sessions
from psr.store.writes.bulk_copy import copy_to_frame
from psr.store.writes.daily_total_deduplication import find_redundant_totals
from psr.store.writes.row_matching import RowMatcher
from psr.store.writes.table_specs import CORRECTABLE_TABLES, TABLE_SPECS, TableSpec

# A merge must not give any user access to the target athlete.
EXCLUDED_TABLES = {"psr.squad", "psr.calendar_feed"}


def merge_athlete_rows(connection: Connection, source_id: int, target_id: int) -> Counter[str]:
    """Merge `source_id` into `target_id`, and return the number of duplicates dropped by table.

    The caller reconciles the sessions of `target_id` afterwards.
    """
    duplicate_counts: Counter[str] = Counter()
    sessions.restore_logged_values(connection, [source_id, target_id])
    # Rows can be equal in their files' values, or in their corrected values.
    for step in (manual_overrides.remove_overrides, manual_overrides.apply_overrides):
        step(connection, CORRECTABLE_TABLES, [source_id, target_id])
        for name, spec in TABLE_SPECS.items():
            if spec.is_dated:
                duplicate_counts[name] += _drop_duplicates(connection, spec, source_id, target_id)
    duplicate_counts["recording"] = _drop_duplicate_recordings(connection, source_id, target_id)
    # Recordings move first, because a session may only refer to one of its own athlete.
    references = introspection.list_references(connection, "athlete")
    for table, column in sorted(references, key=lambda item: item[0].name != "recording"):
        if str(table) not in EXCLUDED_TABLES:
            move = t"UPDATE {table.identifier:i} SET {column:i} = {target_id}"
            is_source = t"{column:i} = {source_id}"
            if not _try_update(connection, t"{move:q} WHERE {is_source:q}"):
                query = t"SELECT ctid FROM {table.identifier:i} WHERE {is_source:q}"
                duplicate_counts["setting"] += sum(
                    not _try_update(connection, t"{move:q} WHERE {is_source:q} AND ctid = {ctid}")
                    for ctid in fetch_column(connection, query)
                )
    connection.execute(t"""
        WITH deleted AS (DELETE FROM psr.replaced_row
                         WHERE table_name = 'athlete' AND row_id = {source_id})
        UPDATE psr.replaced_row
        SET old_row = old_row || jsonb_build_object('athlete_id', {target_id})
        WHERE (old_row ->> 'athlete_id')::int = {source_id}""")
    connection.execute(t"""
        WITH deleted AS (DELETE FROM psr.athlete WHERE id = {source_id} RETURNING time_zone)
        UPDATE psr.athlete SET time_zone = coalesce(time_zone, (TABLE deleted))
        WHERE id = {target_id}""")
    return +duplicate_counts


def _drop_duplicates(
    connection: Connection, spec: TableSpec, source_id: int, target_id: int
) -> int:
    """Delete one of each pair of rows that a load would match, and return their number."""
    table = spec.table
    is_logged = t"recording_id IS NULL" if table == "exercise" else t"true"
    query = t"SELECT id, {join_identifiers(spec.columns):q} FROM psr.{table:i} WHERE {is_logged:q}"
    source, target = (
        copy_to_frame(connection, t"{query:q} AND athlete_id = {i} ORDER BY id").assign(
            athlete_id=target_id
        )
        for i in (source_id, target_id)
    )
    matcher = RowMatcher(spec, source, target)
    amendments = manual_overrides.read_amendments(connection, table, [source_id, target_id])
    amended_ids = {amendment.row_id for amendment in amendments}
    pairs = [
        (a, b) if a in amended_ids and b not in amended_ids else (b, a)
        for a, b in zip(
            source["id"][matcher.match_index[matcher.is_matched]].tolist(),
            target["id"][matcher.is_matched].tolist(),
            strict=True,
        )
    ]
    retained_ids, dropped_ids = [a for a, _ in pairs], [b for _, b in pairs]
    _combine_rows(connection, spec, retained_ids, dropped_ids, list(amended_ids))
    if table == "exercise":
        unmatched = matcher.unmatched_new, target[~matcher.is_matched]
        for rows, other_rows in (unmatched, unmatched[::-1]):
            dropped_ids += rows["id"][find_redundant_totals(rows, other_rows)].tolist()
    connection.execute(t"DELETE FROM psr.{table:i} WHERE id = ANY ({dropped_ids}::int8[])")
    connection.execute(t"""DELETE FROM psr.amendment
                           WHERE table_name = {table} AND row_id = ANY ({dropped_ids}::int8[])""")
    return len(dropped_ids)


def _combine_rows(
    connection: Connection,
    spec: TableSpec,
    retained_ids: list[int],
    dropped_ids: list[int],
    amended_ids: list[int],
) -> None:
    """Fill the NULLs of `retained_ids` from `dropped_ids`, and assign them to the earlier file."""
    table = spec.table
    pairs = t"unnest({retained_ids}::int8[], {dropped_ids}::int8[]) AS pair (a_id, b_id)"
    assignments = (
        t"{name:i} = nullif(concat_ws(E'\\n', a.{name:i}, nullif(b.{name:i}, a.{name:i})), '')"
        if name in spec.free_text_columns
        else t"{name:i} = coalesce(a.{name:i}, b.{name:i})"
        for name in spec.non_key_columns
    )
    connection.execute(t"""
        UPDATE psr.source_file AS file
        SET overlaps_ids = ARRAY(SELECT DISTINCT unnest(file.overlaps_ids || family_ids))
        FROM (SELECT greatest(a.source_file_id, b.source_file_id) AS id,
                     array_agg(DISTINCT coalesce(version_of, earlier.id)) AS family_ids
              FROM {pairs:q}
              JOIN psr.{table:i} AS a ON a.id = a_id JOIN psr.{table:i} AS b ON b.id = b_id
              JOIN psr.source_file AS earlier
                ON earlier.id = least(a.source_file_id, b.source_file_id)
              WHERE a.source_file_id <> b.source_file_id GROUP BY 1) AS later
        WHERE file.id = later.id""")
    # A manual row stays manual, so that no undo deletes it.
    connection.execute(t"""
        UPDATE psr.{table:i} AS a
        SET {join_fragments(", ", assignments):q},
            source_file_id = CASE WHEN a.source_file_id + b.source_file_id IS NOT NULL
                                    OR a.id = ANY ({amended_ids}::int8[])
                                  THEN least(a.source_file_id, b.source_file_id) END
        FROM {pairs:q} JOIN psr.{table:i} AS b ON b.id = b_id WHERE a.id = a_id""")
    connection.execute(t"""
        UPDATE psr.amendment AS a SET by_hand = b.by_hand || a.by_hand
        FROM {pairs:q} JOIN psr.amendment AS b ON (b.table_name, b.row_id) = ({table}, b_id)
        WHERE (a.table_name, a.row_id) = ({table}, a_id)""")


def _drop_duplicate_recordings(connection: Connection, source_id: int, target_id: int) -> int:
    """Delete recordings with equal digests. Reconciliation finds those that only overlap."""
    return connection.execute(t"""
        WITH duplicate AS (
            DELETE FROM psr.recording AS later USING psr.recording AS earlier
            WHERE later.digest = earlier.digest AND later.id > earlier.id
              AND later.athlete_id IN ({source_id}, {target_id})
              AND earlier.athlete_id IN ({source_id}, {target_id})
            RETURNING earlier.id, later.id AS deleted_id, later.dismissed, later.corrections
        ), sessions AS (
            DELETE FROM psr.exercise WHERE recording_id IN (SELECT deleted_id FROM duplicate)
        )
        UPDATE psr.recording AS r
        SET dismissed = r.dismissed OR duplicate.dismissed,
            corrections = coalesce(
                CASE athlete_id WHEN {target_id} THEN duplicate.corrections || r.corrections
                                ELSE r.corrections || duplicate.corrections END,
                r.corrections, duplicate.corrections)
        FROM duplicate WHERE r.id = duplicate.id""").rowcount


def _try_update(connection: Connection, statement: Template) -> bool:
    """Execute `statement` in a savepoint. Return False if it violates a unique constraint."""
    try:
        with connection.transaction():
            connection.execute(statement)
    except psycopg.errors.UniqueViolation:
        return False
    return True
