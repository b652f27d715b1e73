"""Read physical tests and morning readings: one value per athlete, day and name."""

import re
from functools import partial
from unicodedata import normalize

import pandas as pd

from psr.errors import InvalidDataError
from psr.loaders.batch import Frames
from psr.loaders.parsing.dates import parse_time_of_day
from psr.loaders.parsing.durations import (
    SECONDS_PER_UNIT,
    convert_clock_to_seconds,
    parse_duration_text,
    parse_race_time,
    split_clock,
)
from psr.loaders.parsing.event_names import parse_event_distance
from psr.loaders.parsing.normalization import (
    assign_measure_names,
    contains_keyword,
    normalize_key,
    normalize_measure_name,
    split_unit,
    split_words,
)
from psr.loaders.parsing.numbers import (
    DURATION_TEXT,
    infer_decimal_mark,
    is_numeric,
    parse_quantity,
    read_numbers,
    require_positive,
)
from psr.loaders.parsing.synonyms import (
    DIRECTIONS,
    READING_KEYWORDS,
    TEST_KEYWORDS,
    UNITS,
)
from psr.loaders.readers.reading_times import (
    END_OF_DAY,
    is_after_event_title,
    select_whole_day_headers,
)
from psr.loaders.tabular.column_evidence import is_label_header
from psr.loaders.tabular.row_keys import FileContext, read_row_keys
from psr.loaders.tabular.sheet import Cell, format_cell, map_distinct
from psr.loaders.tabular.table import Column, Table, check_value_count
from psr.messages import Parameter

HEALTH_TYPE_PREFIX = re.compile(r"^HK(Quantity|Category)TypeIdentifier", re.IGNORECASE)
# In a cell, "m" can be minutes or metres.
CELL_UNITS = {word: unit for word, unit in UNITS.items() if word != "m"}
CELL_UNITS |= {"lb": "lb", "lbs": "lb", "c": "°C", "f": "°F", "mi": "mi"}
HIGHER_IS_BETTER_UNITS = {"w", "wkg", "mlkgmin", "mlminkg", "lmin", "kmh", "mph", "reps", "n"}
HIGHER_IS_BETTER_NAMES = re.compile(
    r"vo2|power|ftp|jump|cmj|throw|1rm|squat|bench|deadlift|yoyo|cooper|grip"
)
ENDURANCE_TEST_NAMES = re.compile(
    r"exhaust|tte|tlim|plank|hold|hang|wallsit|flight|balance|ramp|beep"
)


def read_tests(table: Table, context: FileContext) -> Frames:
    row_keys = read_row_keys(table, context)
    if not table.find_column("test", "measure", "event", "value", "time"):
        return read_measure_columns(table, row_keys, _require_measure_columns(table), "tests")
    if table.options.measure and not table.find_column("test", "measure"):
        names = pd.Series(table.options.measure, index=table.rows)
    else:
        column = table.require_column("test", "measure", "event", "type")
        table.require_values(column)
        names = table.parse_text(column)
    value = table.require_column("value", "time")
    table.require_values(value)
    distance = table.pop_column("distance")
    metres = read_numbers(table, distance, require_positive) * (
        1000 if distance and distance.unit == "km" else 1
    )
    units = table.parse_text(table.pop_column("unit"))
    units = units.where(
        units.notna(), value.unit or ("s" if normalize_key(value.header) == "time" else None)
    )
    better = table.parse_keywords(table.pop_column("better"), DIRECTIONS)
    return {"test_result": read_test_values(table, row_keys, value, names, units, metres, better)}


def read_readiness(table: Table, context: FileContext) -> Frames:
    row_keys = read_row_keys(table, context)
    times = table.parse_column(table.pop_column("time", "start"), parse_time_of_day, object)
    row_keys["time"] = times.where(times.notna(), row_keys["time"])
    if any(map(is_after_event_title, (context.stem, table.sheet.name or ""))):
        row_keys["time"] = row_keys["time"].where(row_keys["time"].notna(), END_OF_DAY)
        table.notes.append("By the table's name, its values are not known in the morning.")
    if table.find_column("measure", "type") and table.find_column("value"):
        measure, value = _pop_measure_labels(table), table.require_column("value")
        table.require_values(measure, value.filled)
        names = table.parse_column(measure, assign_measure_names(measure.distinct).get, object)
        return {"readiness": read_reading_values(table, row_keys, value, names)}
    units = table.find_column("unit")
    if units and table.find_column("value") and len(set(map(normalize_key, units.distinct))) > 1:
        raise InvalidDataError(
            f'"{units.header}" has several units, but no column names the test or the measure.',
            parameter="columns",
            hint=t"Use {Parameter('columns', {'test': 'HEADER'})} or "
            t"{Parameter('columns', {'measure': 'HEADER'})}.",
        )
    return read_measure_columns(
        table, row_keys, _require_measure_columns(table), table.options.kind
    )


def _pop_measure_labels(table: Table) -> Column:
    """Consume the column that names each row's measure. Pounds in a "Type" table get a suffix."""
    if table.find_column("measure"):
        return table.require_column("measure")
    column = table.require_column("measure", "type")
    spellings: dict[str, str] = {}

    def unify_spelling(cell: Cell) -> str:
        label = HEALTH_TYPE_PREFIX.sub("", normalize("NFKC", format_cell(cell))).removesuffix(".")
        return spellings.setdefault(label.casefold(), label)

    labels = map_distinct(column.cells, unify_spelling)
    is_pounds = table.parse_text(table.pop_column("unit")).map(normalize_key).isin(["lb", "lbs"])
    return Column(column.header, labels.mask(is_pounds & column.filled, labels + " lb"))


def read_measure_columns(
    table: Table, row_keys: pd.DataFrame, columns: list[Column], kind: str | None = None
) -> Frames:
    """Read each of `columns` as one measure. Without `kind`, its header decides if it is a test."""
    check_value_count(columns)
    frames: dict[str, list[pd.DataFrame]] = {}
    measures = assign_measure_names(column.header for column in columns)
    whole_day_headers = select_whole_day_headers(column.header for column in columns)
    for column in columns:
        table.mark_used(column)
        if kind == "tests" or (kind is None and is_test_name(column.header)):
            frames.setdefault("test_result", []).append(
                read_test_column(table, row_keys, column, column.header)
            )
        else:
            frame = read_reading_values(table, row_keys, column, measures[column.header])
            if column.header in whole_day_headers:
                frame = frame.assign(time=frame["time"].where(frame["time"].notna(), END_OF_DAY))
            frames.setdefault("readiness", []).append(frame)
    return {name: pd.concat(parts) for name, parts in frames.items()}


def is_test_name(name: str) -> bool:
    return contains_keyword(name, TEST_KEYWORDS) and not contains_keyword(name, READING_KEYWORDS)


def read_reading_values(
    table: Table, row_keys: pd.DataFrame, column: Column, names: pd.Series | str
) -> pd.DataFrame:
    """Return the readings in `column`, as the measure or measures in `names`."""
    mark = infer_decimal_mark(table, column, is_single_quantity=isinstance(names, str))
    time_unit = column.unit if column.unit in SECONDS_PER_UNIT else None
    cell_units: dict[Cell, str] = {}

    def parse_cell(cell: Cell) -> float:
        # 7:30 and 7h30 are 7.5 hours, converted to the header's unit if it has one.
        if (parts := split_clock(cell)) or DURATION_TEXT.fullmatch(str(cell)):
            seconds = convert_clock_to_seconds(parts, "h") if parts else parse_duration_text(cell)
            if seconds is not None:
                cell_units[cell] = time_unit or "h"
                return seconds / SECONDS_PER_UNIT[cell_units[cell]]
        value, suffix = parse_quantity(cell, mark)
        if unit := CELL_UNITS.get(normalize_key(suffix or "")):
            if time_unit and unit in SECONDS_PER_UNIT:
                return value * SECONDS_PER_UNIT[unit] / SECONDS_PER_UNIT[time_unit]
            cell_units[cell] = unit
        return value

    rows = row_keys.assign(measure=names, value=table.parse_column(column, parse_cell, float))
    if cell_units:
        units = column.cells.map(cell_units)
        header_unit = CELL_UNITS.get(normalize_key(column.unit or ""))
        expected_units = header_unit or units.groupby(rows["measure"]).transform("first")
        cause = f"{column.header} has another unit here than in its header or first row."
        table.reject_rows(
            units.notna() & (units != expected_units), cause, "Give a measure in one unit."
        )
    return rows[column.filled]


def read_test_column(
    table: Table, row_keys: pd.DataFrame, column: Column, header: str
) -> pd.DataFrame:
    """Read `column` as one test, whose name and optional unit are in `header`."""
    name, unit = split_unit(header)
    names, units = (
        pd.Series([text] * len(row_keys), row_keys.index, dtype=object) for text in (name, unit)
    )
    metres, better = (pd.Series(index=row_keys.index, dtype=dtype) for dtype in (float, object))
    return read_test_values(table, row_keys, column, names, units, metres, better)[column.filled]


def read_test_values(
    table: Table,
    row_keys: pd.DataFrame,
    column: Column,
    names: pd.Series,
    units: pd.Series,
    metres: pd.Series,
    better: pd.Series,
) -> pd.DataFrame:
    """Return test results from `column`, with per-row `names`, `units`, `metres` and `better`."""
    mark = infer_decimal_mark(table, column)

    def parse_cell(cell: Cell, unit: str, distance: float | None) -> tuple[float, str | None]:
        time_unit = UNITS.get(normalize_key(unit))
        if split_clock(cell) or DURATION_TEXT.fullmatch(str(cell)):
            return parse_race_time(cell, distance, time_unit), "s"
        value, suffix = parse_quantity(cell, "" if time_unit in ("s", "min", "h") else mark)
        if time_unit == "s" and distance and distance >= 1000:
            return parse_race_time(cell, distance, "s", mark or ""), unit
        return value, unit or suffix

    quantities = pd.Series(index=row_keys.index, dtype=object)
    groups = [names.fillna(""), units.fillna(""), metres.fillna(0)]
    for (name, unit, distance), cells in column.cells.groupby(groups):
        # The distance in a shuttle test's name is not a race distance.
        is_race = not re.search("shuttle|beep|yoyo", normalize_key(name))
        reader = partial(
            parse_cell,
            unit=unit,
            distance=(distance or parse_event_distance(name)) if is_race else None,
        )
        quantities[cells.index] = table.parse_column(Column(column.header, cells), reader, object)
    values = quantities.map(lambda quantity: quantity[0], na_action="ignore").astype(float)
    units = quantities.map(lambda quantity: quantity[1], na_action="ignore").astype(object)
    pairs = pd.Series(
        list(zip(names.fillna(""), units.fillna(""), strict=True)), row_keys.index, object
    )
    inferred_directions = map_distinct(pairs, lambda pair: infer_direction(*pair))
    is_timed = map_distinct(
        units, lambda unit: UNITS.get(normalize_key(unit)) in SECONDS_PER_UNIT, bool
    )
    named_metres = map_distinct(names.fillna(""), parse_event_distance, float).where(is_timed)
    return row_keys[["athlete", "day"]].assign(
        test=names,
        value=values,
        unit=units,
        distance_m=metres.fillna(named_metres),
        better=better.where(better.notna(), inferred_directions),
    )


def infer_direction(test: str, unit: str) -> str | None:
    """Return whether "higher" or "lower" is better, if `test` or `unit` determines it."""
    name = normalize_key(test)
    if "/" not in unit and UNITS.get(normalize_key(unit)) in SECONDS_PER_UNIT:
        is_ambiguous = (
            ENDURANCE_TEST_NAMES.search(name)
            or HIGHER_IS_BETTER_NAMES.search(name)
            or normalize_key(unit) == "ms"
        )
        return None if is_ambiguous else "lower"
    if (
        normalize_key(unit) in HIGHER_IS_BETTER_UNITS
        or unit == "m/s"
        or UNITS.get(normalize_key(unit)) == "W"
    ):
        return "higher"
    is_other_quantity = normalize_key(unit) in ("bpm", "mmoll") or {"hr", "time"} & set(
        split_words(test)
    )
    return "higher" if HIGHER_IS_BETTER_NAMES.search(name) and not is_other_quantity else None


def find_measure_columns(table: Table) -> list[Column]:
    """Return the unused numeric columns of `table`, except identifiers, coordinates and zones."""
    return [
        column
        for column in table.unused_columns
        if normalize_measure_name(column.header)
        and not is_label_header(column.header)
        and is_numeric(column)
    ]


def _require_measure_columns(table: Table) -> list[Column]:
    if columns := find_measure_columns(table):
        return columns
    raise InvalidDataError(
        f"The table has no column of numbers. Not understood: {table.format_unused_headers()}."
    )
