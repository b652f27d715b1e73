"""Parse dates and times of day. The date order is inferred from evidence, or required."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache
from itertools import pairwise

import pandas as pd

from psr.errors import InvalidDataError
from psr.loaders.parsing.normalization import normalize_key, split_words
from psr.loaders.parsing.numbers import normalize_digits
from psr.loaders.parsing.synonyms import MONTHS, PARTS_OF_DAY
from psr.loaders.tabular.sheet import Cell, format_cell
from psr.loaders.tabular.table import Column, InvalidCellError, Table, quote_cell
from psr.messages import Message, Parameter, join_messages

DEFAULT_DAY_ONE = date(2000, 1, 1)
SPREADSHEET_EPOCH = date(1899, 12, 30)
SERIAL_DATE_RANGE = range(20_000, 73_000)  # 1954 to 2099
DATE_ORDERS = {"dmy": "day-first", "mdy": "month-first", "ymd": "year-first"}
CLOCK = r"(\d{1,2})[:h](\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?m\.?)?"
ZONE = r"(?:Z|uhr|UTC|GMT)?(?:[+-]\d\d?:?(?:\d\d)?)?(?: \([^\d()]+\))?"
CLOCK_AT_END = re.compile(rf"(?:^|[T\s,]+){CLOCK}\s*{ZONE}$", re.I)
NUMERIC_DATETIME = re.compile(r"^[\d./-]+[ T]\d\d?:[\d:]+$")
DAYS_TO_1904 = 1462
MAX_DATE_LENGTH = 100
MIN_CHRONOLOGY_DATES = 5
NUMERIC_DATE = re.compile(
    r"(?:[^\W\d]+[.,\s]+)?(\d{1,4})([-/. ]) ?(\d{1,2})\2 ?(\d{1,4})\.?(?:\s+\(?[^\W\d]+\.?\)?)?"
)


@lru_cache(maxsize=100_000)
def _normalize_datetime(cell: Cell) -> str:
    """Normalize localized forms in `cell`: 'p. m.', '2024年3月5日', 'kl. 7.30'."""
    text = normalize_digits(format_cell(cell))
    if len(text) > MAX_DATE_LENGTH:
        return ""
    if NUMERIC_DATETIME.search(text):
        return text
    text = re.sub(r"(?i)([ap])\.\s?m\.$", r"\1m", text)
    text = re.sub(r"(\d+)年(\d+)月(\d+)日 ?", r"\1-\2-\3 ", text).rstrip()
    text = re.sub(r",? (?:à|às|um|om|at|kl\.?|klo) (?=\d)", " ", text)
    if match := re.fullmatch(r"(.*(?:\d{4}|\.\d\d?\.\d\d),? )(\d\d?(?:\.\d\d){1,2})", text):
        return match[1] + match[2].replace(".", ":")
    return text


@lru_cache(maxsize=100_000)
def parse_date_candidates(cell: Cell) -> dict[str, date]:
    """Return the date in `cell` under each valid order. The key is "" if the order is explicit."""
    return _parse_date_text(CLOCK_AT_END.sub("", _normalize_datetime(cell)))


@lru_cache(maxsize=100_000)
def _parse_date_text(text: str) -> dict[str, date]:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text) and int(text[:5]) in SERIAL_DATE_RANGE:
        return {"": SPREADSHEET_EPOCH + timedelta(int(text[:5]))}
    if re.fullmatch(r"\d{8}", text):
        return _build_valid_dates({"": (text[:4], text[4:6], text[6:])})
    months = [MONTHS[word][1:] for word in split_words(re.sub(r"\d", " ", text)) if word in MONTHS]
    numbers = re.findall(r"\d+", text)
    if months and len(numbers) == 2:
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        return _build_valid_dates({"": (year, months[-1], day)})
    if not (match := NUMERIC_DATE.fullmatch(text)):
        return {}
    first, second, third = match.group(1, 3, 4)
    if len(first) == 4:
        return _build_valid_dates({"": (first, second, third)})
    return _build_valid_dates(
        {"dmy": (third, second, first), "mdy": (third, first, second)}
        | ({"ymd": (first, second, third)} if len(third) < 3 else {})
    )


def _build_valid_dates(candidates: dict[str, tuple[str, str, str]]) -> dict[str, date]:
    dates = {}
    for order, (year, month, day) in candidates.items():
        century = 0 if len(year) != 2 else 2000 if int(year) < 69 else 1900
        try:
            parsed = date(century + int(year), int(month), int(day))
        except ValueError, OverflowError:
            continue
        if 1900 <= parsed.year < 2100:
            dates[order] = parsed
    return dates


def contains_dates(cells: list[Cell]) -> bool:
    """Return whether most `cells` are dates. A serial number is ambiguous, and does not count."""
    sample = cells[:200]
    date_count = sum(
        bool(parse_date_candidates(c)) and not re.fullmatch(r"\d+([.,]\d+)?", format_cell(c))
        for c in sample
    )
    return date_count > len(sample) / 2


def contains_day_numbers(column: Column) -> bool:
    """Return whether most cells of `column` are integers of up to four digits."""
    cells = column.distinct[:200]
    return sum(bool(re.fullmatch(r"\d{1,4}", format_cell(cell))) for cell in cells) > len(cells) / 2


def find_date_orders(cells: Iterable[Cell]) -> list[str]:
    """Return the orders under which the most `cells` are valid dates."""
    ambiguous_cells = {
        cell: candidates
        for cell in cells
        if (candidates := parse_date_candidates(cell)) and "" not in candidates
    }
    valid_counts = {
        order: sum(order in candidates for candidates in ambiguous_cells.values())
        for order in DATE_ORDERS
    }
    best_orders = [
        order for order in DATE_ORDERS if valid_counts[order] == max(valid_counts.values())
    ]
    # 17.03.20 and 17/03/20 are never year-first, but 17-03-20 can be.
    if best_orders != ["ymd"] and not any("-" in format_cell(cell) for cell in ambiguous_cells):
        return [order for order in best_orders if order != "ymd"]
    return best_orders


def read_dates(table: Table, column: Column, other_dates: Iterable[Cell] = ()) -> pd.Series:
    """Parse `column` as dates. `other_dates`, from the other sheets, can determine the order."""
    if contains_day_numbers(column):
        return _read_day_numbers(table, column)
    order = table.options.date_order or _infer_date_order(column, other_dates)
    if table.sheet.name:
        _check_not_swapped(column)

    def parse_cell(cell: Cell) -> date:
        candidates = parse_date_candidates(cell)
        if not candidates and format_cell(cell).startswith("###"):
            raise InvalidCellError(
                "as a narrow column shows it", "Widen the column and save it again."
            )
        if not candidates:
            raise InvalidCellError("which is not a date", "Write dates like 2024-03-17.")
        if "" not in candidates and order not in candidates:
            raise InvalidCellError(f"but the dates are read as {DATE_ORDERS[order]}")
        is_1904_serial = table.sheet.uses_1904_epoch and not isinstance(cell, str) and cell < 1e5
        return (candidates.get("") or candidates[order]) + timedelta(DAYS_TO_1904 * is_1904_serial)

    return table.parse_column(column, parse_cell, "datetime64[s]")


def _infer_date_order(column: Column, other_dates: Iterable[Cell]) -> str:
    """Return the date order of `column`. Raise if the valid orders give different dates."""
    orders = find_date_orders(column.distinct)
    header_order = re.sub(r"(.)\1+", r"\1", normalize_key(column.unit or "")).translate(
        str.maketrans("tja", "dyy")
    )
    if len(orders) > 1:
        file_orders = (
            [header_order]
            if header_order in orders
            else find_date_orders([*column.distinct, *other_dates])
        )
        orders = [order for order in orders if order in file_orders] or orders
    if len(orders) == 2 and "ymd" in orders:
        orders = _select_chronological_orders(column, orders)
    cell_orders = [parse_date_candidates(cell).keys() & orders for cell in column.distinct]
    if any(valid_orders and orders[0] not in valid_orders for valid_orders in cell_orders):
        return orders[0]  # The column mixes orders, so the rows in another order become errors.
    for cell in column.distinct:
        dates = sorted(
            {
                parse_date_candidates(cell)[order]
                for order in orders
                if order in parse_date_candidates(cell)
            }
        )
        if len(dates) > 1:
            row = (column.cells == cell).idxmax()
            days = " or ".join(f"{day.day} {day:%B %Y}" for day in dates)
            choices = join_messages(" or ", [t"{Parameter('date_order', o)}" for o in orders])
            raise InvalidDataError(
                f"The dates could be {' or '.join(DATE_ORDERS[order] for order in orders)} "
                f"throughout: {quote_cell(cell)} in row {row} is {days}.",
                parameter="date_order",
                value=cell,
                hint=t"Use {choices}.",
            )
    return orders[0]


def _select_chronological_orders(column: Column, orders: list[str]) -> list[str]:
    """Return the one of `orders` that sorts `column`, if the other scatters it over many years."""
    candidates = [c for c in map(parse_date_candidates, column.distinct) if c.keys() >= set(orders)]
    if len(candidates) < MIN_CHRONOLOGY_DATES:
        return orders
    dates = {order: [candidate[order] for candidate in candidates] for order in orders}
    narrow, wide = sorted(orders, key=lambda order: max(dates[order]) - min(dates[order]))
    is_sorted = {order: sorted(days) in (days, days[::-1]) for order, days in dates.items()}
    narrow_span, wide_span = (max(dates[order]) - min(dates[order]) for order in (narrow, wide))
    is_proven = is_sorted[narrow] and not is_sorted[wide] and wide_span > 5 * narrow_span
    return [narrow] if is_proven else orders


def _check_not_swapped(column: Column) -> None:
    """Raise if a spreadsheet converted 3/4 in `column` in the wrong order and left 13/4 as text."""
    cells = [cell for cell in column.distinct if parse_date_candidates(cell)]
    converted = {
        cell: parse_date_candidates(cell)[""] for cell in cells if "" in parse_date_candidates(cell)
    }
    if len(converted) in (0, len(cells)) or any(day.day > 12 for day in converted.values()):
        return
    days = [min(parse_date_candidates(cell).values()) for cell in cells]
    swapped = [
        date(day.year, day.day, day.month) if cell in converted else day
        for cell, day in zip(cells, days, strict=True)
    ]

    def sum_gaps(days: list[date]) -> int:
        return sum(abs((a - b).days) for a, b in pairwise(days))

    if sum_gaps(swapped) < sum_gaps(days):
        raise InvalidDataError(
            f'In "{column.header}", the spreadsheet seems to have swapped day and month where '
            "both are 12 or less, and left the other dates as text.",
            parameter=column.header,
            hint="Load the file that they came from, or retype them.",
        )


def _read_day_numbers(table: Table, column: Column) -> pd.Series:
    day_one = table.options.day_one or DEFAULT_DAY_ONE
    if not table.options.day_one:
        has_period_column = any(
            normalize_key(other.header) in ("week", "month") for other in table.unused_columns
        )
        if has_period_column or "date" in split_words(column.header):
            raise InvalidDataError(
                f'"{column.header}" holds numbers, not dates.',
                parameter="day_one",
                hint=t"If they count the days from the start, give the date of day 1: "
                t"{Parameter('day_one', '2024-03-17')}.",
            )
        table.notes.append(
            Message(
                t"The days are numbered, not dated: day 1 is taken as {day_one}. "
                t"Set it with {Parameter('day_one')}."
            )
        )

    def parse_cell(cell: Cell) -> date:
        if not re.fullmatch(r"\d{1,4}", format_cell(cell)):
            raise InvalidCellError("but the other days are whole numbers")
        return day_one + timedelta(int(format_cell(cell)) - 1)

    return table.parse_column(column, parse_cell, "datetime64[s]")


def parse_time_of_day(cell: Cell) -> str:
    """Return `cell` as hh:mm:ss: '7:05', '7.05' and '7:05 am' give '07:05:00'."""
    if not isinstance(cell, str) and 0 <= cell < 1:
        return f"{pd.Timestamp(0) + pd.Timedelta(seconds=round(cell * 86400)):%H:%M:%S}"
    text = _normalize_datetime(cell) if isinstance(cell, str) else f"{cell:.2f}"
    if re.fullmatch(r"0[.,]\d{3,}|0[.,](25|5|75)", text):  # A fraction of a day, as text.
        return parse_time_of_day(float(f"0.{text[2:]}"))
    text = re.sub(r"^(\d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3", text)
    text = re.sub(r"(?i)^(\d\d?)(?:\.(\d\d)|(?= ?[ap]m))", lambda m: f"{m[1]}:{m[2] or '00'}", text)
    if match := CLOCK_AT_END.search(text):
        hour, minute, second = (int(part or 0) for part in match.groups()[:3])
        if match[4] and hour <= 12:
            hour = hour % 12 + 12 * (match[4].lower() == "p")
        if hour < 24 and minute < 60 and second < 60:
            return f"{hour:02}:{minute:02}:{second:02}"
    raise InvalidCellError("which is not a time of day, such as 7:30")


def extract_times(column: Column) -> pd.Series:
    """Return the local times in a `column` of dates. Midnight means that the time is missing."""

    def parse_cell(cell: Cell) -> str | None:
        text = _normalize_datetime(cell)
        time: str | None
        try:
            if re.fullmatch(r"\d{5}[.,]\d+", text):
                time = parse_time_of_day(float(f"0.{text[6:]}"))
            else:
                time = parse_time_of_day(text) if CLOCK_AT_END.search(text) else None
        except InvalidCellError:
            return None
        return None if time == "00:00:00" else time

    return column.map_cells(parse_cell)


def get_half_of_day(time: str) -> str:
    return "am" if time < "12" else "pm"


def parse_part_of_day(cell: Cell) -> str:
    if normalize_key(cell) in PARTS_OF_DAY:
        return PARTS_OF_DAY[normalize_key(cell)]
    try:
        if not re.fullmatch(
            r"\d", format_cell(cell)
        ):  # A single digit is a session number, not an hour.
            return get_half_of_day(parse_time_of_day(cell))
    except InvalidCellError:
        pass
    raise InvalidCellError("but must be am, pm or a time of day")
