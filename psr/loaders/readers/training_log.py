"""Training logs: sessions and rest days."""

import re
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from psr.errors import InvalidDataError
from psr.loaders.batch import Frames
from psr.loaders.devices.sports import detect_sport
from psr.loaders.parsing.dates import get_half_of_day, parse_part_of_day
from psr.loaders.parsing.durations import SECONDS_PER_UNIT, read_minutes
from psr.loaders.parsing.normalization import (
    contains_keyword,
    flatten_list_literal,
    normalize_key,
    normalize_type_name,
    split_unit,
    split_words,
)
from psr.loaders.parsing.numbers import is_numeric, parse_number
from psr.loaders.parsing.synonyms import (
    PARTS_OF_DAY,
    READING_KEYWORDS,
    REST_KEYWORDS,
    SPORT_DETAIL_KEYWORDS,
    TEST_KEYWORDS,
)
from psr.loaders.plausibility import is_plausible_day
from psr.loaders.readers.measurements import read_measure_columns
from psr.loaders.readers.metric_columns import read_load_column
from psr.loaders.readers.session_metrics import (
    attach_metric_columns,
    has_amount_metric,
    pop_sport_distance_columns,
)
from psr.loaders.tabular.column_evidence import is_label_header, is_measure_header, is_moved_weight
from psr.loaders.tabular.duration_columns import add_duration_column, pop_duration_column
from psr.loaders.tabular.header_detection import get_field_name, split_slot
from psr.loaders.tabular.redundant_values import compare_durations, resolve_effort_columns
from psr.loaders.tabular.row_keys import FileContext, find_date_column, read_row_keys
from psr.loaders.tabular.sheet import Cell, format_cell, map_distinct
from psr.loaders.tabular.table import Column, InvalidCellError, Table
from psr.messages import Parameter

LOAD_FIELDS = ("duration", "intensity", "load")
SESSION_FIELDS = (*LOAD_FIELDS, "type", "comment")
SLEEP_STAGE_WORDS = {"sleep", "deep", "rem", "wake", "awake"}
MIN_TYPICAL_MINUTES, MAX_TYPICAL_MINUTES = 15, 400
MIN_SERIAL_COUNT = 6
# Maps Borg's 6-20 scale to his CR10 scale by their verbal anchors.
BORG_TO_CR10 = dict(
    zip(range(6, 21), (0, 0.5, 1, 1, 2, 2, 3, 4, 4.5, 5, 6, 7, 8, 9, 10), strict=True)
)


def read_log(table: Table, context: FileContext) -> Frames:
    """Read `table` as sessions and rest days, with any columns of tests and readings."""
    row_keys = read_row_keys(table, context, _flag_continuation_rows(table))
    add_duration_column(table)
    resolve_effort_columns(table)
    compare_durations(table)
    parts_of_day = _read_parts_of_day(table, row_keys["time"])
    sport_distances = pop_sport_distance_columns(table)
    slots = _pop_slot_tables(table)
    if slots:
        comment = _read_comments(table)
        sessions = [_read_sessions(slot, comment) for slot in slots.values()]
        for name, frame in zip(slots, sessions, strict=True):
            frame["part_of_day"] = name if name in PARTS_OF_DAY else None
    elif sports := find_sport_columns(table):
        sessions = [
            frame.assign(part_of_day=parts_of_day) for frame in _read_sport_sessions(table, sports)
        ]
    else:
        has_amounts = bool(sport_distances) or has_amount_metric(table)
        sessions = [_read_sessions(table, None, has_amounts).assign(part_of_day=parts_of_day)]
    sessions = attach_metric_columns(table, sessions, list(slots), sport_distances)
    rows = pd.concat([row_keys[["athlete", "day"]].join(frame) for frame in sessions])
    rows = rows.sort_index(kind="stable")
    rest_days = _select_rest_days(table, rows)
    measure_columns = [
        column
        for column in table.unused_columns
        if is_measure_header(column.header) and is_numeric(column) and not is_moved_weight(column)
    ]
    measure_frames = read_measure_columns(table, row_keys.assign(time=None), measure_columns)
    return {
        "exercise": rows[rows["trained"]].drop(columns=["trained", "has_content"]),
        "rest_day": rest_days[["athlete", "day", "comment"]],
    } | {name: frame.drop_duplicates() for name, frame in measure_frames.items()}


def _select_rest_days(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """Return one of `rows` for each row of `table` that has no session."""
    if rows["trained"].all():
        return rows.iloc[:0]
    idle_rows = rows[~rows.index.isin(rows.index[rows["trained"]])]
    idle_rows = idle_rows[~idle_rows.index.duplicated()]
    # Empty rows after the last entry are a template, not rest days.
    entries = rows.loc[rows["has_content"] & is_plausible_day(rows["day"]), ["athlete", "day"]]
    last_entry = entries.groupby("athlete")["day"].max()
    is_rest_day = idle_rows["day"] <= last_entry.reindex(idle_rows["athlete"]).to_numpy()
    if not is_rest_day.all():
        table.notes.append(f"Left out {(~is_rest_day).sum():,} empty rows after the last entry.")
    return idle_rows[is_rest_day]


def find_slot_columns(table: Table) -> dict[str, list[tuple[Column, str]]]:
    """Group columns of `table` such as 'AM duration' by slot, each with the rest of its header."""
    slots: dict[str, list[tuple[Column, str]]] = {}
    for column in table.unused_columns:
        slot, header = split_slot(column.header) or ("", "")
        if normalize_key(column.header) in PARTS_OF_DAY and is_numeric(column):
            slot, header = PARTS_OF_DAY[normalize_key(column.header)], "duration"
        if get_field_name(header) in SESSION_FIELDS:
            slots.setdefault(slot, []).append((column, header))
    return slots


def find_sport_columns(table: Table) -> list[Column]:
    """Return columns such as 'Swim' and 'Bike (min)', if `table` has no other durations."""
    cycle_headers = {c.header for c in table.unused_columns if "cycle" in split_words(c.header)}
    has_sleep_cycles = any(SLEEP_STAGE_WORDS.intersection(split_words(h)) for h in cycle_headers)
    columns = [
        column
        for column in table.unused_columns
        if detect_sport(column.header)
        and not (has_sleep_cycles and column.header in cycle_headers)
        and not contains_keyword(column.header, READING_KEYWORDS | TEST_KEYWORDS)
        and not contains_keyword(column.header, SPORT_DETAIL_KEYWORDS)
        and not is_label_header(column.header)
        if column.unit in (None, *SECONDS_PER_UNIT) and is_numeric(column)
    ]
    return columns if len(columns) > 1 and not table.find_column("duration", "load") else []


def _read_sport_sessions(table: Table, columns: list[Column]) -> Iterator[pd.DataFrame]:
    """Yield the sessions in each of `columns`, with the header as type and the row's intensity."""
    unitless = [
        c
        for c in columns
        if not c.unit and not any(":" in format_cell(cell) for cell in c.distinct)
    ]
    # Beside another sport's durations, a bare "Swim" is one too if its values are typical minutes.
    is_declared = table.options.kind == "log" or len(unitless) < len(columns)
    for column in [] if table.options.duration_unit else unitless:
        values = pd.to_numeric(pd.Series(column.distinct), errors="coerce")
        if len(values) >= MIN_SERIAL_COUNT and (values.diff() == 1).mean() > 0.5:
            table.add_doubt(
                f"serial {column.header}",
                f'"{column.header}" would be read as minutes, but increments like a serial number.',
            )
        median = values.median()
        is_typical = not (median < MIN_TYPICAL_MINUTES or median > MAX_TYPICAL_MINUTES)
        is_named = _strip_duration_word(column.header) != column.header
        if not (is_typical and (is_named or is_declared)):
            raise InvalidDataError(
                f'"{column.header}" could hold minutes or a distance.',
                parameter="duration_unit",
                hint=t"If minutes, use {Parameter('duration_unit', 'min')}. If a distance, add "
                t'its unit to the header, as in "{column.header} (km)".',
            )
    intensity, comments = (
        read_intensities(table, table.pop_column("intensity")),
        _read_comments(table),
    )
    for column in columns:
        durations = Column(f"duration ({column.unit or 'min'})", table.mark_used(column).cells)
        frame = _read_sessions(replace(table, unused_columns=[durations]), comments)
        sport = _strip_duration_word(split_unit(column.header)[0])
        yield frame.assign(type=sport.lower(), intensity=intensity)


def _strip_duration_word(header: str) -> str:
    return re.sub(r"(?i)[ _]?(duration|time)$", "", header)


def _pop_slot_tables(table: Table) -> dict[str, Table]:
    slots = {
        slot: [Column(header, table.mark_used(column).cells) for column, header in columns]
        for slot, columns in find_slot_columns(table).items()
    }
    if (
        slots
        and "1" not in slots
        and (table.find_column("duration") or table.find_column("intensity"))
    ):
        slots = {"1": [c for name in SESSION_FIELDS if (c := table.pop_column(name))]} | slots
    return {slot: replace(table, unused_columns=columns) for slot, columns in slots.items()}


def _flag_continuation_rows(table: Table) -> pd.Series | bool:
    """Flag the rows of `table` that may inherit the date above. Reject unlabelled totals."""
    dates, amount_column = find_date_column(table), table.find_column("duration", "load", "time")
    if dates is None or amount_column is None or dates.filled.all():
        return False
    amounts = pd.to_numeric(amount_column.cells, errors="coerce").fillna(0)
    blocks = amounts.where(dates.filled, 0).groupby(
        (~dates.filled).shift(fill_value=False).cumsum()
    )
    is_sum = (amounts == blocks.transform("sum")) & (blocks.transform("size") > 3)
    is_sum |= (amounts == amounts.cumsum() - amounts) & (dates.filled.cumsum() > 1)
    table.reject_rows(
        ~dates.filled & is_sum & (amounts > 0),
        "it has no date, and adds up the rows above.",
        'Write "Total" or the date in the empty cell.',
    )
    part, names = table.find_column("part_of_day"), table.find_column("athlete")
    return part.filled if part else ~names.filled if names else True


def _read_parts_of_day(table: Table, times: pd.Series) -> pd.Series:
    column = table.pop_column("part_of_day", "start")
    for other in table.unused_columns if column is None else []:
        are_labels = [normalize_key(cell) in PARTS_OF_DAY for cell in other.distinct[:20]]
        is_clock = (
            other is table.find_column("time")
            and table.find_column("duration")
            and _contains_only_times(other)
        )
        if (
            are_labels and all(are_labels) and other is not table.find_column("comment")
        ) or is_clock:
            column = table.mark_used(other)
            break
    if column and any(map(_is_rest_keyword, column.distinct)):
        column = column.where(~column.map_cells(_is_rest_keyword, bool))
    parts = table.parse_column(column, parse_part_of_day, object)
    if (is_missing := parts.isna()).any():
        parts[is_missing] = map_distinct(
            times[is_missing], lambda time: None if pd.isna(time) else get_half_of_day(time)
        )
    return parts


def _contains_only_times(column: Column) -> bool:
    try:
        return all(":" in format_cell(cell) and parse_part_of_day(cell) for cell in column.distinct)
    except InvalidCellError:
        return False


def _is_rest_keyword(cell: Cell) -> bool:
    return isinstance(cell, str) and normalize_key(cell) in REST_KEYWORDS


def _read_sessions(
    table: Table, default_comments: pd.Series | None = None, has_amount_metric: bool = False
) -> pd.DataFrame:
    """Return one row per row of `table`, with the flags `trained` and `has_content`.

    With `has_amount_metric`, `table` needs no duration, intensity or load.
    """
    columns = [pop_duration_column(table), table.pop_column("intensity"), table.pop_column("load")]
    if not any(columns) and not has_amount_metric:
        table.require_column("duration")
    is_rest = pd.Series(False, index=table.rows)
    for index, column in enumerate(columns):
        if column and any(map(_is_rest_keyword, column.distinct)):
            is_rest_cell = column.map_cells(_is_rest_keyword, bool)
            columns[index], is_rest = column.where(~is_rest_cell), is_rest | is_rest_cell
    minutes = read_minutes(table, columns[0])
    intensity = read_intensities(table, columns[1])
    loads = read_load_column(table, columns[2], minutes * intensity)
    load = loads["given_load"]
    types = table.parse_column(table.pop_column("type"), _parse_type, object)
    comments = _read_comments(table)
    if default_comments is not None:
        comments = comments.where(comments.notna(), default_comments)
    frame = pd.DataFrame({"duration_min": minutes, "intensity": intensity, "given_load": load})
    is_measured = frame.notna().any(axis="columns")
    is_rest |= map_distinct(types, _is_rest_keyword, bool)
    has_effort = (frame > 0).any(axis="columns") & ~(is_rest & ~(minutes > 0) & ~(load > 0))
    # In a log with planned durations, a row with only a type is a missed session.
    is_rest |= (
        any(normalize_key(c.header).startswith("plannedduration") for c in table.unused_columns)
        & ~is_measured
    )
    return frame.assign(
        **loads.drop(columns="given_load"),
        type=types,
        comment=comments,
        trained=has_effort | (types.notna() & ~is_measured & ~is_rest),
        has_content=is_measured | is_rest | types.notna() | comments.notna(),
    )


def _parse_type(cell: Cell) -> str | None:
    return normalize_type_name(flatten_list_literal(format_cell(cell))) or None


def _read_comments(table: Table) -> pd.Series:
    column = table.pop_column("comment")
    return table.parse_column(column and column.as_text(), format_cell, object)


def read_intensities(table: Table, column: Column | None) -> pd.Series:
    """Parse `column` as intensities on the CR10 scale."""
    if column is None:
        return table.parse_column(None, float, float)
    is_borg_header = "620" in normalize_key(column.header)
    scale = table.options.intensity_scale or ("borg" if is_borg_header else "cr10")

    def parse_cell(cell: Cell) -> float:
        value = parse_number(cell.removesuffix("/10") if isinstance(cell, str) else cell)
        if scale == "borg" and value != 0:
            if not 6 <= value <= 20:
                raise InvalidCellError("but the Borg scale is 6 to 20")
            return (BORG_TO_CR10[int(value)] + BORG_TO_CR10[int(-(-value // 1))]) / 2
        if not 0 <= value <= 10:
            hint = (
                t"If this column is on the Borg 6-20 scale, "
                t"use {Parameter('intensity_scale', 'borg')}."
            )
            raise InvalidCellError("but the scale is 0 to 10", hint if 10 < value <= 20 else "")
        return value

    if scale == "borg":
        table.notes.append(f'"{column.header}" is converted from Borg 6-20 to the 0 to 10 scale.')
    return table.parse_column(column, parse_cell, float)
