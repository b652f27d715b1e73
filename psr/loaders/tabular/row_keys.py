"""Determine the athlete and the day of each row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from psr.errors import InvalidDataError
from psr.loaders.parsing.dates import (
    contains_dates,
    contains_day_numbers,
    extract_times,
    read_dates,
)
from psr.loaders.parsing.normalization import contains_keyword, normalize_key, split_words
from psr.loaders.parsing.synonyms import FIELD_SYNONYMS, GENERIC_SHEET_NAMES, MONTHS
from psr.loaders.tabular.header_detection import match_field
from psr.loaders.tabular.sheet import Cell, format_cell, map_distinct
from psr.loaders.tabular.table import Column, Table, format_row_numbers
from psr.loaders.validation import ReadingHistory
from psr.messages import Parameter


@dataclass(frozen=True)
class FileContext:
    """The context of a sheet: its file's `stem`, the `squad`, and all sheets' names and `dates`."""

    stem: str
    squad: frozenset[str] = frozenset()
    sheet_names: Sequence[str] = ()
    dates: Sequence[Cell] = ()
    reading_history: ReadingHistory | None = None

    def is_in_squad(self, name: str) -> bool:
        return normalize_key(name) in self.squad


def find_date_column(table: Table) -> Column | None:
    """Return the column of `table` with a date header, or else the first that contains dates."""
    by_header = table.find_column("date")
    if (
        by_header
        and normalize_key(by_header.header) == "timestamp"
        and "date" not in table.options.columns
    ):
        # A form's timestamp is the time of submission, which can be days after the date reported.
        date_questions = (
            c
            for c in table.unused_columns
            if {"date", "datum", "dato"} & set(split_words(c.header))
        )
        by_header = next((c for c in date_questions if _contains_row_dates(c)), by_header)
    if by_header and (table.options.columns.get("date") or contains_dates(by_header.distinct)):
        return by_header
    if table.find_column("year") and table.find_column("month"):
        by_header = next(
            (c for c in table.unused_columns if normalize_key(c.header) == "day"), by_header
        )
    by_content = (c for c in table.unused_columns if _contains_row_dates(c))
    return (
        next(by_content, by_header)
        if not by_header or not normalize_key(by_header.header).startswith("dat")
        else by_header
    )


def _contains_row_dates(column: Column) -> bool:
    is_birthday = re.search(
        "birth|born|dob|gebur|geboor|naiss|nacim|nasc", normalize_key(column.header)
    )
    return not is_birthday and contains_dates(column.distinct)


def pop_date_column(table: Table) -> Column:
    date_column = find_date_column(table)
    column = table.mark_used(date_column) if date_column else table.require_column("date")
    table.field_by_header[column.header] = "date"
    if (
        not contains_dates(column.distinct)
        and table.find_column("year")
        and table.find_column("month")
    ):
        year, month = (
            table.require_column(part).cells.map(format_cell) for part in ("year", "month")
        )
        return Column(column.header, year + " " + month + " " + column.cells.map(format_cell))
    return column


def forward_fill(table: Table, column: Column, rows: pd.Series) -> Column:
    """Fill the blank cells of `column` in the mask `rows` with the preceding value."""
    if column.filled.all():
        return column
    previous_values = column.cells.where(column.filled).ffill()
    rows = rows & ~column.filled & previous_values.notna()
    if not rows.any():
        return column
    table.notes.append(
        f'"{column.header}" is empty, and is taken from the row above, in '
        f"{'row' if rows.sum() == 1 else 'rows'} {format_row_numbers(rows.index[rows])}."
    )
    return replace(column, cells=column.cells.mask(rows, previous_values))


def read_athletes(table: Table, context: FileContext) -> pd.Series:
    """Return each row's athlete: from a column of `table`, or else from `_infer_sheet_athlete`."""
    column = table.pop_column("athlete")
    if table.find_column("last_name") and (column or table.find_column("first_name")):
        column = _join_name_columns(
            column or table.require_column("first_name"), table.require_column("last_name")
        )
    elif table.find_column("first_name"):
        first = table.require_column("first_name")
        column = _join_name_columns(first, column) if column else first
    if column is None or (table.options.athlete and not column.distinct):
        return pd.Series(_infer_sheet_athlete(table, context), index=table.rows, dtype=object)
    column = column.as_text()
    if _is_grouped_column(column):
        column = forward_fill(table, column, ~column.filled)
    table.require_values(column)
    return table.parse_text(column)


def _join_name_columns(first: Column, last: Column) -> Column:
    names = first.cells.map(format_cell) + " " + last.cells.map(format_cell)
    return Column(first.header, map_distinct(names, str.strip))


def _is_grouped_column(column: Column) -> bool:
    """Return whether `column` has each value only in the first row of its group."""
    filled = column.filled
    return (~filled).sum() > 1 and not (filled & (column.cells == column.cells.shift())).any()


def _infer_sheet_athlete(table: Table, context: FileContext) -> str:
    """Return the athlete of `table`, from its sheet name, the options, a title or the file name."""
    explicit_name, sheet = table.options.athlete, table.sheet.name or ""
    name = re.sub(r"[\s_-]*\b(19|20)\d\d([-/]\d+)?\b[\s_-]*", " ", sheet).strip()
    has_athlete_sheet = explicit_name and normalize_key(explicit_name) in map(
        normalize_key, context.sheet_names
    )
    is_generic = contains_keyword(re.sub(r"\d", " ", name), GENERIC_SHEET_NAMES) or not re.search(
        r"[^\W\d]", name
    )
    is_generic |= normalize_key(re.sub(r"\d", "", name)) in MONTHS and not context.is_in_squad(name)
    if name and (context.is_in_squad(name) or (has_athlete_sheet and not is_generic)):
        return name if len(context.sheet_names) > 1 or not explicit_name else explicit_name
    if explicit_name:
        return " ".join(explicit_name.split())
    for title in table.titles:
        label, _, value = title.lstrip("# ").partition(":")
        if value.strip() and normalize_key(label) in FIELD_SYNONYMS["athlete"]:
            return " ".join(value.split("  ")[0].split())
    if not is_generic and len(context.sheet_names) > 1 and not match_field(name, {}):
        table.notes.append("The sheet's name is taken as the athlete's.")
        return name
    if context.is_in_squad(context.stem):
        return context.stem
    raise InvalidDataError(
        "The table does not say whose rows these are.",
        parameter="athlete",
        hint=t"Use {Parameter('athlete', 'NAME')} or "
        t"{Parameter('columns', {'athlete': 'HEADER'})}.",
    )


def read_row_keys(
    table: Table, context: FileContext, continuation_mask: pd.Series | bool = False
) -> pd.DataFrame:
    """Return the `athlete`, `day` and `time` of each row of `table`.

    A blank date is forward-filled in the rows of `continuation_mask`, and in a column that has each
    date only once. Any other blank date is an error.
    """
    dates = pop_date_column(table)
    athletes = read_athletes(table, context)
    dates = forward_fill(
        table, dates, ~dates.filled & (continuation_mask | _is_grouped_column(dates))
    )
    table.require_values(dates)
    days = read_dates(table, dates, context.dates)
    if contains_day_numbers(dates):
        is_partial = len(context.sheet_names) > 1 and not table.options.day_one
        steps = days.groupby(athletes).diff().dt.days
        if (steps < 0).any() and (steps > 0).any():
            table.reject_rows(
                steps < 0, "the numbered days start again.", "Give each row its date."
            )
        elif is_partial and normalize_key(table.sheet.name) not in map(
            normalize_key, athletes.dropna().unique()
        ):
            raise InvalidDataError(
                "The days are numbered within the sheet.", hint="Give each row its date."
            )
    return pd.DataFrame({"athlete": athletes, "day": days, "time": extract_times(dates)})
