"""Assign a load's sport to recordings, and revert that on an undo."""

from psr.store.connection import Connection
from psr.store.statements import fetch_column


def find_other_sport_ids(
    connection: Connection, athlete_id: int, digests: list[str], sport: str
) -> list[int]:
    """Return the ids of the recordings with `digests` whose assigned sport is not `sport`."""
    query = t"""
        SELECT id FROM psr.recording
        WHERE athlete_id = {athlete_id} AND assigned_sport IS DISTINCT FROM {sport}
          AND digest = ANY ({digests})"""
    return fetch_column(connection, query)


def save_assigned_sports(connection: Connection, recording_ids: list[int], file_id: int) -> None:
    """Save the assigned sports of `recording_ids`, before the file `file_id` changes them.

    The file overlaps those that changed them earlier, so that loads are undone in reverse order.
    """
    connection.execute(t"""
        UPDATE psr.source_file
        SET rows_updated = {len(recording_ids)},
            overlaps_ids = ARRAY(SELECT DISTINCT source_file_id FROM psr.replaced_row
                                 WHERE table_name = 'recording'
                                   AND row_id = ANY ({recording_ids}::bigint[]))
        WHERE id = {file_id}""")
    connection.execute(t"""
        INSERT INTO psr.replaced_row (source_file_id, table_name, row_id, old_row)
        SELECT {file_id}, 'recording', id,
               jsonb_build_object('athlete_id', athlete_id, 'assigned_sport', assigned_sport)
        FROM psr.recording WHERE id = ANY ({recording_ids}::bigint[])""")


def assign_sport(connection: Connection, recording_ids: list[int], sport: str) -> None:
    connection.execute(t"""UPDATE psr.recording SET assigned_sport = {sport}
                           WHERE id = ANY ({recording_ids}::bigint[])""")


def restore_assigned_sports(connection: Connection, file_id: int) -> None:
    """Restore the sports that `save_assigned_sports` saved for the file `file_id`."""
    connection.execute(t"""
        UPDATE psr.recording SET assigned_sport = old_row ->> 'assigned_sport'
        FROM visible.replaced_row AS saved
        WHERE saved.source_file_id = {file_id} AND table_name = 'recording'
          AND row_id = recording.id""")
