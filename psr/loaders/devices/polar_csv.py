"""Polar Flow's CSV of one session: a header and a row of totals, then a header and the samples."""

import re
from datetime import UTC, date, datetime, time
from unicodedata import normalize

import numpy as np
import pandas as pd

from psr.errors import InvalidDataError, PsrError
from psr.loaders.devices.activity import Activity, Columns, FloatArray, validate_number
from psr.loaders.devices.consistency import DATE_IN_NAME
from psr.loaders.devices.sports import normalize_sport
from psr.loaders.options import Options
from psr.loaders.parsing.dates import parse_date_candidates, parse_time_of_day
from psr.loaders.tabular.file_reader import read_sheets
from psr.loaders.tabular.sheet import format_cell
from psr.loaders.tabular.table import InvalidCellError
from psr.loaders.tabular.workbook import WORKBOOK_SIGNATURES, read_workbook
from psr.messages import Parameter

SAMPLE_HEADER = re.compile(rb"(?i)[\r\n](?=[^\r\n]*sample rate)(?=[^\r\n]*\bhr\W+bpm)")
MAX_HEADER_ROW = 20
HEADER_WITH_UNIT = re.compile(r"(.*?)\s*(?:\((.*)\))?", re.DOTALL)
# Channels by header. Flow writes the units of the account, metric or imperial.
CHANNELS_BY_HEADER = {
    "hr": "heart_rate",
    "speed": "speed",
    "cadence": "cadence",
    "altitude": "altitude",
    "distances": "distance",
    "power": "power",
}
SI_FACTORS = {
    **{"": 1, "bpm": 1, "rpm": 1, "w": 1, "m": 1, "km": 1000, "km/h": 1 / 3.6},
    **{"ft": 0.3048, "yd": 0.9144, "mi": 1609.344, "mi/h": 0.44704, "mph": 0.44704},
}

# The unit and the cells of each column, by its header in lower case without the unit.
type Section = dict[str, tuple[str, pd.Series]]


def is_polar_csv(head: bytes) -> bool:
    return bool(SAMPLE_HEADER.search(head.replace(b"\0", b"")))  # UTF-16 has null bytes.


def is_polar_workbook(content: bytes) -> bool:
    """Return whether `content` is a workbook whose first sheet is a saved Polar Flow CSV."""
    try:
        sheets = read_workbook(content) if content.startswith(WORKBOOK_SIGNATURES) else []
    except PsrError:
        return False
    return bool(sheets) and is_polar_csv(sheets[0].cells.head(MAX_HEADER_ROW).to_csv().encode())


def read_polar_csv(content: bytes, file_name: str, options: Options) -> list[Activity]:
    """Return the session in `content`. `file_name` or `options` settle an ambiguous date."""
    sheet = read_sheets(content, options.encoding)[0]
    cells = sheet.cells if sheet.name is None else sheet.cells.map(format_cell)
    cells = cells[(cells != "").any(axis="columns")]
    is_header = cells.apply(lambda column: column.str.lower() == "sample rate").any(axis="columns")
    header_index = int(np.argmax(is_header))
    cells = cells.iloc[max(header_index - 2, 0) :]  # Title rows are skipped.
    totals = _index_columns(cells.iloc[:2])
    if header_index < 2 or not {"date", "start time", "duration"} <= totals.keys():
        raise InvalidDataError(
            "The file has Polar Flow's samples, without the two rows of totals above them.",
            hint="Export the session again, as CSV or TCX.",
        )
    texts = {name: column.iloc[0] for name, (_, column) in totals.items()}
    try:
        start_time = time.fromisoformat(parse_time_of_day(texts["start time"]))
    except InvalidCellError:
        raise InvalidDataError(f'Start time is "{texts["start time"]}", not a time.') from None
    day = _parse_day(texts["date"], file_name, options.date_order)
    start = datetime.combine(day, start_time, UTC).timestamp()

    def read_total(name: str) -> float | None:
        return validate_number(_read_numbers(totals, name)[0]) if name in totals else None

    activity = Activity(
        "polar",
        start=start,
        clock_is_local=True,
        sport=normalize_sport(texts.get("sport")),
        title=texts.get("notes"),
        active_s=validate_number(_read_seconds(totals, "duration")[0]),
        distance_m=read_total("total distance"),
        heart_rate_bpm=read_total("average heart rate"),
        power_w=read_total("average power"),
        samples=_read_samples(_index_columns(cells.iloc[2:]), start) if len(cells) > 3 else {},
    )
    return [activity]


def _index_columns(rows: pd.DataFrame) -> Section:
    """Return the columns of `rows`, the first of which is their header."""
    headers = (HEADER_WITH_UNIT.fullmatch(normalize("NFKC", h).lower()) for h in rows.iloc[0])
    return {
        match[1]: (match[2] or "", rows[label].iloc[1:])
        for label, match in zip(rows, headers, strict=True)
        if match and match[1]
    }


def _read_samples(section: Section, start: float) -> Columns:
    return {"time": start + _read_seconds(section, "time")} | {
        channel: _read_numbers(section, header)
        for header, channel in CHANNELS_BY_HEADER.items()
        if header in section
    }


def _read_numbers(section: Section, header: str) -> FloatArray:
    """Return the column `header` in SI units. A comma is a decimal mark."""
    unit, cells = section[header]
    if unit not in SI_FACTORS:
        raise InvalidDataError(f'The column "{header}" has the unknown unit "{unit}".', value=unit)
    values = pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
    _check_parsed(header, cells, values, "a number")
    return values.to_numpy(float) * SI_FACTORS[unit]


def _read_seconds(section: Section, header: str) -> FloatArray:
    cells = section[header][1]
    parts = cells.str.extract(r"^(\d+):(\d\d):(\d\d(?:\.\d+)?)$").astype(float)
    seconds = parts[0] * 3600 + parts[1] * 60 + parts[2]
    _check_parsed(header, cells, seconds, "hh:mm:ss")
    return seconds.to_numpy(float)


def _check_parsed(header: str, cells: pd.Series, values: pd.Series, expected: str) -> None:
    if len(invalid := cells[values.isna() & (cells != "")]):
        raise InvalidDataError(
            f'Row {invalid.index[0]}: {header} is "{invalid.iloc[0]}", which is not {expected}.',
            value=invalid.iloc[0],
            hint="Load the file as Polar Flow wrote it.",
        )


def _parse_day(text: str, file_name: str, date_order: str | None) -> date:
    """Flow writes `text` in the account's date order, and the ISO date in `file_name`."""
    candidates = parse_date_candidates(text)
    days = {candidates[date_order]} if date_order in candidates else set(candidates.values())
    if len(days) > 1 and (match := DATE_IN_NAME.search(file_name)):
        days = {day for day in days if f"{day:%Y%m%d}" == "".join(match.groups())} or days
    if not days:
        raise InvalidDataError(f'Date is "{text}", which is not a date.', value=text)
    if len(days) > 1:
        raise InvalidDataError(
            f'Date is "{text}", which could be day-first or month-first.',
            parameter="date_order",
            hint=t"Use {Parameter('date_order', 'dmy')} or {Parameter('date_order', 'mdy')}.",
        )
    return days.pop()
