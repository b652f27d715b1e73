"""Find the saves that committed during a load and that would have changed its outcome."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from psr.store.connection import Connection
from psr.store.statements import join_identifiers
from psr.store.writes.bulk_copy import copy_to_frame
from psr.store.writes.comment_tokenization import get_readable_relation
from psr.store.writes.row_matching import RowMatcher
from psr.store.writes.table_specs import TABLE_SPECS


@dataclass
class LoadScope:
    """What a load reads and writes, and each athlete's last row of `psr.correction` before that."""

    tables: set[str] = field(default_factory=set)
    athlete_ids: set[int] = field(default_factory=set)
    file_ids: set[int] = field(default_factory=set)
    last_correction_ids: dict[int, int] | None = None


def read_last_correction_ids(connection: Connection) -> dict[int, int]:
    """Return the highest id in `psr.correction` for each athlete, or 0 if there is none.

    The saves of one athlete are serialized, so a later commit has higher ids.
    """
    query = """
        SELECT id, coalesce((SELECT max(id) FROM psr.correction WHERE athlete_id = athlete.id), 0)
        FROM psr.athlete
    """
    return dict(connection.execute(query).fetchall())


def find_saving_athletes(connection: Connection, scope: LoadScope) -> set[int]:
    """Return the athletes in `scope` with any save since the load began to read."""
    if scope.last_correction_ids is None:
        return set()
    current_ids = read_last_correction_ids(connection)
    return {
        athlete_id
        for athlete_id in scope.athlete_ids
        if current_ids.get(athlete_id, 0) > scope.last_correction_ids.get(athlete_id, 0)
    }


def find_conflicting_athletes(
    connection: Connection, scope: LoadScope, *, match_similar_sessions: bool
) -> set[int]:
    """Return the athletes with a save that does not commute with the uncommitted load.

    A save commutes if it only affects a manual row that matches no row that the load adds and that
    is not near a recording. The caller holds `COMMIT_LOCK`.

    A load merges similar sessions, and a save only identical ones. Without
    `match_similar_sessions`, the save of a similar one therefore counts as made after the load.
    """
    if not scope.last_correction_ids:
        return set()
    query = t"""
        SELECT table_name, athlete_id, row_id,
               EXISTS (SELECT FROM psr.replaced_row
                       WHERE source_file_id = ANY ({list(scope.file_ids)}::int[])
                         AND (table_name, row_id) = (save.table_name, save.row_id))
               OR athlete_id = ANY ({list(scope.athlete_ids)}::int[]) AND (
                   EXISTS (SELECT FROM psr.amendment
                           WHERE (table_name, row_id) = (save.table_name, save.row_id))
                   OR table_name = 'exercise' AND EXISTS (
                       SELECT FROM unnest(ARRAY[old_values, new_values]) AS version
                       WHERE version ->> 'recording_id' IS NOT NULL OR EXISTS (
                           SELECT FROM visible.exercise
                           WHERE athlete_id = save.athlete_id
                             AND day BETWEEN (version ->> 'day')::date - 1
                                         AND (version ->> 'day')::date + 1
                             AND (recording_id IS NOT NULL OR typed IS NOT NULL))))
        FROM visible.correction AS save
        WHERE table_name = ANY ({list(scope.tables & TABLE_SPECS.keys())}::text[])
          AND id = ANY (ARRAY(
            SELECT correction.id
            FROM unnest({list(scope.last_correction_ids)}::int[],
                        {list(scope.last_correction_ids.values())}::bigint[])
                AS watermark (athlete_id, last_id)
            JOIN psr.correction ON correction.athlete_id = watermark.athlete_id AND id > last_id))
    """
    saves = connection.execute(query, prepare=False).fetchall()
    conflicting_ids = {athlete_id for _, athlete_id, _, is_conflict in saves if is_conflict}
    for table in {table for table, *_ in saves}:
        row_ids = [row_id for name, _, row_id, _ in saves if name == table]
        match_similar = match_similar_sessions or table != "exercise"
        conflicting_ids |= _find_matched_athletes(
            connection, table, row_ids, scope.file_ids, match_similar
        )
    return conflicting_ids


def _find_matched_athletes(
    connection: Connection,
    table: str,
    row_ids: list[int],
    file_ids: Iterable[int],
    match_similar: bool,
) -> set[int]:
    """Return the athletes with a manual row in `row_ids` that matches one that `file_ids` add."""
    spec, relation = TABLE_SPECS[table], get_readable_relation(table)
    # The lateral subquery uses the index on athlete and day: the new rows have no statistics yet.
    query = t"""
        SELECT id, coalesce(source_file_id, 0) AS family_id, {join_identifiers(spec.columns):q}
        FROM (SELECT DISTINCT athlete_id AS saved_athlete_id, day AS saved_day
              FROM {relation:i}
              WHERE id = ANY ({row_ids}::bigint[])) AS saved,
             LATERAL (SELECT * FROM {relation:i}
                      WHERE athlete_id = saved_athlete_id AND day = saved_day OFFSET 0) AS stored
        WHERE source_file_id IS NULL AND id = ANY ({row_ids}::bigint[])
           OR source_file_id = ANY ({list(file_ids)}::int[])
              AND NOT EXISTS (SELECT FROM psr.replaced_row
                              WHERE (source_file_id, table_name, row_id)
                                    = (stored.source_file_id, {table}, stored.id))"""
    rows = copy_to_frame(connection, query)
    is_manual = rows["family_id"] == 0
    if is_manual.all() or not is_manual.any():
        return set()
    added_rows = rows.loc[~is_manual, spec.columns].reset_index(drop=True)
    matcher = RowMatcher(spec, added_rows, rows[is_manual].reset_index(drop=True))
    if match_similar:
        matcher.match_manual_rows()
    return set(matcher.old["athlete_id"][matcher.is_matched].tolist())
