"""Detect tables whose rows are parts of a session: samples, laps, drills or sets."""

import re

import pandas as pd

from psr.loaders.batch import UnrecognisedFormatError
from psr.loaders.parsing.dates import parse_date_candidates
from psr.loaders.parsing.normalization import normalize_key, split_words
from psr.loaders.tabular.column_evidence import is_coordinate_header
from psr.loaders.tabular.row_keys import find_date_column
from psr.loaders.tabular.sheet import map_distinct
from psr.loaders.tabular.table import Column, Table

MAX_ROWS_PER_DAY = 12
MIN_PARTS_PER_DAY = 1.5
MIN_EXERCISES_PER_DAY = 3
PART_HEADER = re.compile(r"(lap|split|drill|interval)(index|no|nr|number|name|title|id)?")
GYM_WORDS = {"exercise", "weight", "set", "sets", "kg", "lbs", "gewicht", "peso"}
REPETITION_HEADERS = {"reps", "repetitions", "wiederholungen", "repeticiones", "herhalingen"}


def check_row_granularity(table: Table) -> None:
    """Raise if the rows of `table` are GPS points, or laps that would each become a session."""
    columns = table.unused_columns
    if any(is_coordinate_header(c.header) for c in columns) and has_many_rows_per_day(table):
        raise UnrecognisedFormatError(
            "The rows are GPS points, not sessions or readings.",
            hint="Load the activity's FIT, TCX or GPX file.",
        )
    parts = [c for c in columns if PART_HEADER.fullmatch(normalize_key(c.header))]
    exercises = [c for c in columns if normalize_key(c.header) in ("exercise", "exercisename")]
    if exercises and compute_rows_per_day(table) >= MIN_EXERCISES_PER_DAY:
        parts += [] if find_repetition_column(table) else exercises
    if (
        parts
        and table.options.kind is None
        and table.find_column("duration", "load", "intensity")
        and compute_rows_per_day(table) >= MIN_PARTS_PER_DAY
    ):
        raise UnrecognisedFormatError(
            f'"{parts[0].header}" shows that each row is a part of a session.',
            hint="Export a table with one row per session.",
        )


def find_repetition_column(table: Table) -> Column | None:
    """Return the column of repetitions, if most rows of `table` are sets or exercises."""
    if not any(GYM_WORDS.intersection(split_words(c.header)) for c in table.unused_columns):
        return None
    for column in table.unused_columns:
        if normalize_key(column.header) in REPETITION_HEADERS and column.nonzero.mean() > 0.5:
            return column if compute_rows_per_day(table) >= MIN_PARTS_PER_DAY else None
    return None


def has_many_rows_per_day(table: Table) -> bool:
    return compute_rows_per_day(table) > MAX_ROWS_PER_DAY


def compute_rows_per_day(table: Table) -> float:
    """Return the mean row count of `table` per athlete and date."""
    if not (dates := find_date_column(table)):
        return len(table.rows)
    days = map_distinct(
        dates.cells.where(dates.filled).ffill().fillna(""),
        lambda cell: min(parse_date_candidates(cell).values(), default=cell),
    )
    names = (table.find_column(field) for field in ("athlete", "first_name", "last_name"))
    keys = pd.concat([days, *(column.cells for column in names if column)], axis="columns")
    return len(keys) / (~keys.duplicated()).sum()
