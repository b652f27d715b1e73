"""The raw cells of a delimited file or of one worksheet."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

# Text, or a number that a spreadsheet stored as one. An empty cell is "".
Cell = str | float

UNCALCULATED = "a formula"  # Replaces a formula that has no cached result.
CONTROL_CODES = re.compile(r"\x1b\[[0-9;]*m|[\x00\ufeff\u200b]")


@dataclass(frozen=True)
class Sheet:
    """`cells` is indexed by the one-based row numbers. A text file has no `name`."""

    cells: pd.DataFrame
    name: str | None = None
    separator: str | None = None
    is_hidden: bool = False
    uses_1904_epoch: bool = False  # Applies to dates that are formatted as serial numbers.
    # By row number, if the file does not end with a line break and so may have been truncated.
    cell_counts: pd.Series | None = None


def map_distinct(
    cells: pd.Series, function: Callable[[Any], Any], dtype: Any = object
) -> pd.Series:
    """Map `cells` through `function`, calling it once per distinct value."""
    codes, distinct = factorize_cells(cells)
    return expand_codes(codes, [function(cell) for cell in distinct], cells.index, dtype)


def factorize_cells(cells: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Return for each of `cells` an index into their distinct values. A missing value is last."""
    is_object = cells.dtype == object
    codes, distinct = pd.factorize(cells.to_numpy() if is_object else cells)
    if codes.min(initial=0) >= 0:
        return codes, distinct.tolist()
    return codes, [*distinct.tolist(), np.nan if is_object else cells.iloc[codes.argmin()]]


def expand_codes(codes: np.ndarray, values: list[Any], index: pd.Index, dtype: Any) -> pd.Series:
    """Return a series of `dtype` with the element of `values` at each of `codes`."""
    distinct = pd.Series(values, dtype=dtype)
    return pd.Series(distinct.array.take(codes), index, distinct.dtype, copy=False)


def flag_rows(cells: pd.DataFrame, test: Callable[[np.ndarray, int], np.ndarray]) -> np.ndarray:
    """Flag the rows of `cells` that pass `test` in every column.

    `test` receives a column's cells in the rows that have passed so far, and its position.
    """
    rows = np.arange(len(cells))
    for position, (_, column) in enumerate(cells.items()):
        rows = rows[test(np.asarray(column, object)[rows], position)]
        if not len(rows):
            break
    mask = np.zeros(len(cells), bool)
    mask[rows] = True
    return mask


def clean_text(text: str) -> str:
    return unicodedata.normalize("NFC", CONTROL_CODES.sub("", text)).strip()


def format_cell(cell: Cell) -> str:
    """Return `cell` as a spreadsheet displays it: 60, not 60.0."""
    return cell if isinstance(cell, str) else f"{cell:.15g}"
