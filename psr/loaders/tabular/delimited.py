"""Read delimited text, such as CSV and TSV."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import repeat

import chardet
import pandas as pd

from psr.errors import InvalidDataError
from psr.loaders.batch import UnrecognisedFormatError
from psr.loaders.limits import (
    MAX_CELL_LENGTH,
    MAX_ROWS,
    check_cell_length,
    check_limit,
    check_shape,
)
from psr.loaders.tabular.header_detection import get_field_name
from psr.loaders.tabular.sheet import Sheet, clean_text, map_distinct
from psr.messages import Parameter

SEPARATORS = "\t;|,"
SAMPLE_LINES = 100
HEADER_SAMPLE_LINES = 10
MAX_ESTIMATED_WIDTH = 15
# Escapes that stop a spreadsheet from converting a cell to a number, a time or a formula.
ESCAPED_CELL = re.compile(r"""="([^"]*)"|'([=+@-].*|\d[\d:.,]*)""", re.DOTALL)


def read_delimited(data: bytes, encoding: str | None = None) -> Sheet:
    """Parse `data` in `encoding`, or in the detected encoding if that is None."""
    text = _decode_text(data, encoding).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    if re.match(r"\s*<(\?xml|!doctype|html|table)", text[:1000], re.IGNORECASE):
        raise UnrecognisedFormatError(
            "The file is a web page or XML.", hint="Open it in a spreadsheet and save it as XLSX."
        )
    check_limit(text.count("\n"), MAX_ROWS, "rows")
    lines = text.split("\n")
    separator = _detect_separator([line[:100_000] for line in lines[:SAMPLE_LINES] if line.strip()])
    width = _estimate_width(lines, separator)
    check_shape(len(lines) - 1, width)
    # The prepended row 0 sets the column count, so that rows of any length are parsed.
    source = io.BytesIO(f"{separator * width}\n{text}".encode())
    cell_counts = _count_cells(lines, separator) if lines[-1] else None
    del lines, text
    try:
        cells = pd.read_csv(
            source,
            sep=separator,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise InvalidDataError(f'A quotation mark (") is not closed: {cause}.') from None
    columns = {label: map_distinct(column, _clean_cell) for label, column in cells.iloc[1:].items()}
    cells = pd.DataFrame(columns, copy=False)
    return Sheet(cells, separator=separator, cell_counts=cell_counts)


def _count_cells(lines: list[str], separator: str) -> pd.Series | None:
    with suppress(csv.Error):  # An oversized cell raises later.
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return pd.Series(dict(enumerate(map(len, rows), 1)))
    return None


def _estimate_width(lines: list[str], separator: str) -> int:
    """Return an upper bound on the cell count of `lines`, ignoring a quoted `separator`."""
    width = 1 + max(map(str.count, lines, repeat(separator)))
    if MAX_ESTIMATED_WIDTH < width <= MAX_CELL_LENGTH:
        with suppress(csv.Error):  # An oversized cell raises later.
            return max(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
    return width


def _clean_cell(text: str) -> str:
    match = ESCAPED_CELL.fullmatch(check_cell_length(text))
    return clean_text(match[1] or match[2] or "" if match else text)


def _decode_text(data: bytes, encoding: str | None) -> str:
    if not data:  # chardet rejects a `max_bytes` of 0.
        return ""
    try:
        return data.decode(encoding or chardet.detect(data, max_bytes=len(data))["encoding"] or "")
    except LookupError, UnicodeError:
        error_class = InvalidDataError if encoding else UnrecognisedFormatError
        raise error_class(
            "The file cannot be read as text.",
            parameter="encoding",
            value=encoding,
            hint=t"If it is text, set {Parameter('encoding')}.",
        ) from None


def _detect_separator(lines: list[str]) -> str:
    """Return the separator that reveals a header in `lines`, or else splits them most evenly."""

    def score_separator(separator: str) -> tuple[bool, int]:
        rows = [next(csv.reader([line], delimiter=separator)) for line in lines]
        has_header = any(
            len({get_field_name(cell[:100].strip()) for cell in row[:20]} - {""}) > 1
            for row in rows[:HEADER_SAMPLE_LINES]
        )
        cell_counts = Counter(len(row) for row in rows if len(row) > 1)
        return has_header, max(cell_counts.values(), default=0)

    # In a tie, commas are decimal marks or text.
    return max(SEPARATORS, key=score_separator)
