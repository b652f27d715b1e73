"""A sheet with a header: columns by field, and the errors and notes from reading them."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from psr.errors import InvalidDataError, PsrError
from psr.formatting import pluralize
from psr.loaders.batch import Doubt
from psr.loaders.limits import MAX_VALUES, check_limit
from psr.loaders.options import Options
from psr.loaders.parsing.normalization import normalize_key, split_unit, split_words
from psr.loaders.parsing.synonyms import TOTAL_KEYWORDS, UNITS
from psr.loaders.tabular.header_detection import find_header, get_field_name, match_field
from psr.loaders.tabular.sheet import (
    UNCALCULATED,
    Cell,
    Sheet,
    expand_codes,
    factorize_cells,
    flag_rows,
    format_cell,
    map_distinct,
)
from psr.messages import Message, MessageSource, Parameter

EMPTY_MARKERS = {"", "-", "--", "–", "—"}
MISSING_MARKERS = EMPTY_MARKERS | {"?", ".", "/", "na", "n/a", "#n/a", "nan", "null", "none"}
MISSING_MARKERS |= {"#nv", "#n/b", "#n/d", "#i/t", "#saknas!"}  # Excel's #N/A in other languages.
TRUNCATION_SAMPLE_ROWS = 20


class InvalidCellError(ValueError):
    """A parser rejects a cell. `cause` completes a sentence such as 'intensity is 14, …'."""

    def __init__(self, cause: str, hint: MessageSource = "") -> None:
        super().__init__(cause)
        self.cause, self.hint = cause, hint


@dataclass(frozen=True)
class RowError:
    """One `cause` that applies to `rows`, with the `header` and `value` of the cell if known."""

    rows: list[int]
    cause: str
    hint: MessageSource = ""
    header: str | None = None
    value: Cell | None = None


@dataclass(frozen=True)
class Column:
    """One column's `cells`. If `is_text`, markers such as "NA" are literal values."""

    header: str
    cells: pd.Series
    is_text: bool = False

    def is_blank(self, cell: Cell) -> bool:
        return isinstance(cell, str) and cell.lower() in (
            EMPTY_MARKERS if self.is_text else MISSING_MARKERS
        )

    def as_text(self) -> Column:
        return Column(self.header, self.cells, is_text=True)

    @property
    def unit(self) -> str | None:
        return split_unit(self.header)[1] or UNITS.get(normalize_key(self.header))

    @cached_property
    def _factorized(self) -> tuple[np.ndarray, list[Cell]]:
        return factorize_cells(self.cells)

    def map_cells(self, function: Callable[[Any], Any], dtype: Any = object) -> pd.Series:
        """Return `map_distinct` of `cells`, which are factorized only once."""
        codes, distinct = self._factorized
        return expand_codes(codes, [function(cell) for cell in distinct], self.cells.index, dtype)

    @cached_property
    def distinct(self) -> list[Cell]:
        return [cell for cell in self._factorized[1] if not self.is_blank(cell)]

    @cached_property
    def filled(self) -> pd.Series:
        return self.map_cells(lambda cell: not self.is_blank(cell), bool).rename(self.cells.name)

    @property
    def nonzero(self) -> pd.Series:
        """A mask of the cells that have a digit other than 0."""
        return self.map_cells(lambda cell: bool(re.search("[1-9]", format_cell(cell))), bool)

    def where(self, mask: pd.Series) -> Column:
        return Column(self.header, self.cells.where(mask, ""))


@dataclass
class Table:
    """Readers consume the columns that they recognise. The others remain in `unused_columns`."""

    sheet: Sheet
    options: Options
    titles: list[str]
    rows: pd.Index
    unused_columns: list[Column]
    errors: list[RowError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    ignored_headers: set[str] = field(default_factory=set)
    field_by_header: dict[str, str] = field(
        default_factory=dict
    )  # The field that each consumed column was read as.
    doubts: list[Doubt] = field(default_factory=list)

    def add_doubt(self, key: str, message: MessageSource) -> None:
        """Require a confirmation. `key` is hashed, because a header can be an athlete's name."""
        digest = hashlib.sha256(normalize_key(key).encode()).hexdigest()[:16]
        self.doubts.append(Doubt(digest, Message(message)))

    def is_used(self, column: Column) -> bool:
        """Return whether a reader has consumed `column`."""
        is_unused = any(column is other for other in self.unused_columns)
        return not is_unused and column.header not in self.ignored_headers

    @property
    def header_keys(self) -> set[str]:
        """The normalized headers of the unused columns."""
        return {normalize_key(column.header) for column in self.unused_columns}

    def collect_errors(self, location: str = "") -> list[PsrError]:
        """Return `errors` in row order, each located by `location` and its row numbers."""
        errors: list[PsrError] = []
        for error in sorted(self.errors, key=lambda error: error.rows[0]):
            rows = f"row{'s' * (len(error.rows) > 1)} {format_row_numbers(error.rows, 100)}"
            errors.append(
                InvalidDataError(
                    error.cause,
                    parameter=error.header,
                    value=error.value,
                    location=f"{location}, {rows}" if location else rows.capitalize(),
                    hint=error.hint,
                )
            )
        return errors

    def find_column(self, *fields: str) -> Column | None:
        """Return the best unused column for the first of `fields` that has one."""
        matches = [(match_field(c.header, self.options.columns), c) for c in self.unused_columns]
        for field_name in fields:
            candidates = [(m[1], column) for m, column in matches if m and m[0] == field_name]
            if candidates:
                return min(candidates, key=lambda ranked: ranked[0])[1]
        return None

    def pop_column(self, *fields: str) -> Column | None:
        """Consume and return the result of `find_column` for `fields`."""
        column = self.find_column(*fields)
        if column:
            self.mark_used(column)
            self.field_by_header[column.header] = fields[0]
            if any(
                other.header == column.header for other in self.unused_columns if other.distinct
            ):
                raise InvalidDataError(
                    f'Two columns are called "{column.header}".',
                    parameter=column.header,
                    hint="Rename one of them.",
                )
        return column

    def require_column(self, *fields: str) -> Column:
        if column := self.pop_column(*fields):
            return column
        raise InvalidDataError(
            f"The table has no {fields[0]} column. "
            f"Not understood: {self.format_unused_headers() or 'none'}.",
            parameter="columns",
            hint=t"Name it with {Parameter('columns', {fields[0]: 'HEADER'})}.",
        )

    def mark_used(self, column: Column) -> Column:
        self.unused_columns = [other for other in self.unused_columns if other is not column]
        return column

    def format_unused_headers(self) -> str:
        return ", ".join(f'"{c.header}"' for c in self.unused_columns if c.header or c.distinct)

    def parse_column(
        self, column: Column | None, parse: Callable[[Any], Any], dtype: Any
    ) -> pd.Series:
        """Apply `parse` to each distinct cell of `column`.

        Blanks are missing; failures go to `errors`.
        """
        if column is None:
            return pd.Series(index=self.rows, dtype=dtype)
        failures: dict[Cell, tuple[str, MessageSource]] = {}

        def parse_cell(cell: Cell) -> Any:
            try:
                if cell == UNCALCULATED:
                    hint = "Open the file in a spreadsheet program and save it."
                    raise InvalidCellError("whose result the file does not hold", hint)
                return None if column.is_blank(cell) else parse(cell)
            except InvalidCellError as error:
                failures[cell] = error.cause, error.hint
                return None

        values = column.map_cells(parse_cell, dtype)
        if not failures:
            return values
        invalid_cells = column.cells[column.cells.isin(list(failures))]
        for cell, rows in invalid_cells.groupby(invalid_cells, sort=False).groups.items():
            cause = f"{column.header or 'the cell'} is {quote_cell(cell)}, {failures[cell][0]}."
            self.errors.append(RowError(list(rows), cause, failures[cell][1], column.header, cell))
        return values

    def parse_text(self, column: Column | None) -> pd.Series:
        """Return `column` as text with whitespace collapsed."""
        return self.parse_column(column, lambda cell: " ".join(format_cell(cell).split()), object)

    def parse_keywords(self, column: Column | None, keywords: Mapping[str, str]) -> pd.Series:
        """Look up each normalized cell of `column` in `keywords`."""

        def parse_cell(cell: Cell) -> str:
            if normalize_key(format_cell(cell)) not in keywords:
                raise InvalidCellError(
                    f"but must be {' or '.join(dict.fromkeys(keywords.values()))}"
                )
            return keywords[normalize_key(format_cell(cell))]

        return self.parse_column(column, parse_cell, object)

    def reject_rows(self, rows: pd.Series, cause: str, hint: MessageSource = "") -> None:
        """Record an error with `cause` and `hint` for the mask `rows`, if it selects any."""
        if rows.any():
            self.errors.append(RowError(list(rows.index[rows]), cause, hint))

    def require_values(self, column: Column, rows: pd.Series | bool = True) -> None:
        self.reject_rows(~column.filled & rows, f"{column.header or 'the first cell'} is empty.")


def check_value_count(columns: list[Column]) -> None:
    """Check the count of values in `columns`, before each of them becomes a row."""
    check_limit(sum(column.filled.sum() for column in columns), MAX_VALUES, "values")


def quote_cell(cell: Cell) -> str:
    text = format_cell(cell)
    is_number = text.replace(".", "").isdigit() and len(text) < 20
    return text if is_number or cell == UNCALCULATED else f'"{text[:60]}"'


def open_table(sheet: Sheet, options: Options) -> Table:
    """Return the table in `sheet`, without titles, empty rows, totals and repeated headers."""
    is_empty = flag_rows(sheet.cells, lambda c, _: pd.Index(c, object).isin(EMPTY_MARKERS))
    cells = sheet.cells[~is_empty]
    names, header_index, body_start = find_header(cells, options.columns)
    titles = [
        " ".join(map(format_cell, row)).strip() for row in cells.iloc[:header_index].to_numpy()
    ]
    body = cells.iloc[body_start:]
    header_cells = cells.iloc[header_index].tolist()
    is_header = flag_rows(body, lambda column, position: column == header_cells[position])
    is_total = _flag_total_rows(body, names, options)
    is_heading = _flag_heading_rows(body)
    body = body[~(is_header | is_total | is_heading)]
    columns = [Column(name, body[label]) for name, label in zip(names, body, strict=True)]
    table = Table(
        sheet, options, titles, body.index, [c for c in columns if c.header or c.distinct]
    )
    for rows, description in (
        (is_total, "of totals"),
        (is_heading & ~is_total, "with only a heading"),
    ):
        if rows.any():
            numbers = format_row_numbers(rows.index[rows])
            table.notes.append(f"Left out {pluralize(rows.sum(), 'row')} {description}: {numbers}.")
    if sheet.is_hidden:
        table.notes.append("The sheet is hidden, and is loaded like the others.")
    check_row_structure(table, columns, body, cells.index[header_index])
    return table


def check_row_structure(
    table: Table, columns: list[Column], body: pd.DataFrame, header_row: int
) -> None:
    """Reject the rows of `body` that have shifted or merged cells, or that are truncated."""
    sheet = table.sheet
    if sheet.separator:
        _check_separators(table, columns, sheet.separator)
    if sheet.cell_counts is not None and _is_truncated(body, sheet.cell_counts, header_row):
        hint = "Copy or export the file again. If the row is complete, add a line break after it."
        table.errors.append(RowError([body.index[-1]], "the file ends inside this row.", hint))


def format_row_numbers(rows: Iterable[int], max_count: int = 10) -> str:
    numbers = [str(row) for row in rows]
    suffix = f" and {len(numbers) - max_count:,} more" if len(numbers) > max_count else ""
    return ", ".join(numbers[:max_count]) + suffix


def _flag_total_rows(body: pd.DataFrame, names: list[str], options: Options) -> pd.Series:
    """Flag the rows of `body` with 'Total' as their date or name, or in any cell if undated."""

    def is_total_label(cell: Cell) -> bool:
        parts = split_words(cell) if isinstance(cell, str) and not cell[:1].isdigit() else []
        return bool(parts) and (parts[0] in TOTAL_KEYWORDS or parts[-1] in TOTAL_KEYWORDS)

    fields = [get_field_name(name, options.columns) for name in names]
    is_total = pd.Series(False, index=body.index)
    undated = (
        body.iloc[:, fields.index("date")].to_numpy(object) == "" if "date" in fields else None
    )
    for label, field_name in zip(body, fields, strict=True):
        is_label_column = undated is None and label == body.columns[0]
        if field_name == "date" or (is_label_column and not field_name):
            is_total |= map_distinct(body[label], is_total_label, bool)
        elif is_label_column:
            is_total |= map_distinct(
                body[label], lambda cell: normalize_key(cell) in TOTAL_KEYWORDS, bool
            )
        elif undated is not None and field_name != "comment" and undated.any():
            is_total[undated] |= map_distinct(body[label][undated], is_total_label, bool)
    return is_total


def _flag_heading_rows(body: pd.DataFrame) -> pd.Series:
    """Flag the rows of `body` whose only cell is a heading: '# note', 'Week 12' or a code fence."""
    is_heading = flag_rows(body.iloc[:, 1:], lambda column, _: column == "")
    pattern = r"(?i)#|```|(?:week|woche|kw|semaine|semana|settimana|uke|vecka|block|phase)\b"
    only_cells = body.iloc[:, 0][is_heading]
    is_heading[is_heading.copy()] = [bool(re.match(pattern, format_cell(c))) for c in only_cells]
    return pd.Series(is_heading, body.index)


def _is_truncated(body: pd.DataFrame, cell_counts: pd.Series, header_row: int) -> bool:
    """Return whether the file's last row, which has no line break, is cut short.

    It is if it has fewer cells than the header and the preceding rows, or if its last cell is a
    prefix of a format that the preceding rows all share, as 1:54.3 is of 1:54.32.
    """
    if body.empty or body.index[-1] != cell_counts.index[-1]:
        return False
    tail = body.tail(TRUNCATION_SAMPLE_ROWS + 1)
    cell_count = cell_counts.iloc[-1]
    if cell_count < cell_counts.reindex([header_row, *tail.index[:-1]]).min():
        return True
    *formats, last_format = (
        re.sub(r"\d", "0", format_cell(c)) for c in tail.iloc[:, cell_count - 1]
    )
    if len(formats) < TRUNCATION_SAMPLE_ROWS or len(set(formats)) > 1:
        return False
    is_prefix = last_format not in ("", formats[0]) and formats[0].startswith(last_format)
    return is_prefix and bool(re.fullmatch(r"0+([-/:.,]0+)+", formats[0]))


def _check_separators(table: Table, columns: list[Column], separator: str) -> None:
    """Reject rows in which an unquoted `separator` shifts cells, or an open quote merges lines."""
    last_index = max(index for index, column in enumerate(columns) if column.header)
    for column in columns[last_index + 1 :]:
        hint = f'Put a cell that holds "{separator}" in quotes, or name the last column.'
        table.reject_rows(column.cells != "", "it has more cells than the header.", hint)
    for column in columns:
        multiline_cells = [text for text in map(format_cell, column.distinct) if "\n" in text]
        merged_rows = [
            t for t in multiline_cells if t.split("\n")[1].count(separator) >= max(last_index, 2)
        ]
        if merged_rows:
            table.reject_rows(column.cells.isin(merged_rows), 'a quotation mark (") is not closed.')
