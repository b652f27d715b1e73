"""Use one spelling for each athlete, event, venue and test: the first that was stored."""

import numpy as np
import pandas as pd

from psr.loaders.batch import Frames
from psr.loaders.parsing.event_names import normalize_event
from psr.loaders.tabular.sheet import factorize_cells, map_distinct
from psr.store.connection import Connection
from psr.store.queries.name_lookup import normalize_name
from psr.store.statements import fetch_column, fetch_value
from psr.store.writes.bulk_copy import cast_columns
from psr.store.writes.row_matching import RowMatcher
from psr.store.writes.table_specs import LOADABLE_SPECS, TableSpec

CANONICAL_COLUMNS = {
    column.name: normalize_event if column.name_kind == "event" else normalize_name
    for spec in LOADABLE_SPECS.values()
    for column in spec.column_specs
    if column.name_kind
}


def read_athlete_ids_by_name(connection: Connection) -> dict[str, int]:
    """Return the athlete id for every current name and alias."""
    query = """SELECT name, athlete_id FROM psr.athlete_alias
               UNION ALL (SELECT name, id FROM psr.athlete ORDER BY id)"""
    return dict(connection.execute(query).fetchall())


def delete_alias(connection: Connection, name: str) -> None:
    """Delete the aliases that equal `name`, ignoring case and spacing."""
    aliases = fetch_column(connection, "SELECT name FROM psr.athlete_alias")
    matches = [alias for alias in aliases if normalize_name(alias) == normalize_name(name)]
    connection.execute(t"DELETE FROM psr.athlete_alias WHERE name = ANY ({matches}::text[])")


def add_athlete(connection: Connection, name: str, file_id: int | None) -> int:
    """Insert the athlete `name`, created by the file `file_id`, and return the id."""
    # RETURNING would fail for a coach, who sees the row only after a trigger extends their squad.
    connection.execute(t"INSERT INTO psr.athlete (name, source_file_id) VALUES ({name}, {file_id})")
    return fetch_value(connection, t"SELECT id FROM psr.athlete WHERE name = {name}")


def canonicalize_names(connection: Connection, frames: Frames) -> Frames:
    """Return `frames` with the canonical spelling in each of `CANONICAL_COLUMNS`."""
    frames = dict(frames)
    for column, compute_key in CANONICAL_COLUMNS.items():
        tables = [table for table, spec in LOADABLE_SPECS.items() if column in spec.columns]
        if not frames.keys() & tables:
            continue
        canonical: dict[str, str] = {}
        for table in tables:
            stored_names = _read_distinct_values(connection, table, column)
            canonical = {compute_key(name): name for name in stored_names} | canonical
        for table in filter(frames.__contains__, tables):
            names = frames[table][column]
            replacements = {
                name: canonical.setdefault(compute_key(name), name)
                for name in names.dropna().unique()
            }
            frames[table] = frames[table].assign(**{column: names.map(replacements)})
    return frames


def assign_athlete_ids(connection: Connection, frames: Frames, file_id: int) -> Frames:
    """Return `frames` with `athlete_id`. Unknown athletes are inserted as created by `file_id`."""
    ids = {normalize_name(name): i for name, i in read_athlete_ids_by_name(connection).items()}

    def ensure_athlete(name: str) -> int:
        if normalize_name(name) not in ids:
            ids[normalize_name(name)] = add_athlete(connection, name, file_id)
        return ids[normalize_name(name)]

    frames = dict(frames)
    for table, frame in frames.items():
        if "athlete" in frame:
            codes, names = factorize_cells(frame["athlete"])
            name_ids = np.array([ensure_athlete(name) for name in names], "int64")
            frames[table] = frame.assign(athlete_id=name_ids[codes])
            if len(set(name_ids)) < len(names):
                frames[table] = _drop_alias_duplicates(LOADABLE_SPECS[table], frames[table])
    return frames


def _read_distinct_values(connection: Connection, table: str, column: str) -> list[str]:
    """Skip-scan the index on `column`, which omits values of 2,000 bytes or more."""
    minimum = t"SELECT min({column:i}) FROM psr.{table:i} WHERE octet_length({column:i}) < 2000"
    query = t"""
        WITH RECURSIVE scan (previous) AS (
            {minimum:q}
            UNION ALL
            SELECT ({minimum:q} AND {column:i} > previous) FROM scan WHERE previous IS NOT NULL
        )
        SELECT previous FROM scan WHERE previous IS NOT NULL"""
    return fetch_column(connection, query)


def _drop_alias_duplicates(spec: TableSpec, frame: pd.DataFrame) -> pd.DataFrame:
    """Count a row that `frame` has under two names of one athlete once, as their merge did."""
    names = frame[["athlete_id", "athlete"]].drop_duplicates()
    names = names[~names["athlete"].map(normalize_name).duplicated()]
    for athlete_id, alias in names[names["athlete_id"].duplicated()].itertuples(index=False):
        frame = frame.reset_index(drop=True)
        has_alias = map_distinct(frame["athlete"], normalize_name) == normalize_name(alias)
        other_rows = frame[(frame["athlete_id"] == athlete_id) & ~has_alias]
        matcher = RowMatcher(
            spec, *(cast_columns(rows, spec.columns) for rows in (other_rows, frame[has_alias]))
        )
        frame = frame.drop(frame.index[has_alias][matcher.is_matched])
    return frame
