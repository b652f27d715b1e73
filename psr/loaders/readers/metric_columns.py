"""Read one column of a log as a session metric."""

from dataclasses import replace

import pandas as pd

from psr.errors import InvalidDataError
from psr.formatting import pluralize
from psr.loaders.metrics import UNIT_CONVERSIONS, MetricSeries, attach_metrics
from psr.loaders.parsing.durations import SECONDS_PER_UNIT, read_minutes
from psr.loaders.parsing.metric_names import (
    KNOWN_METRICS,
    LENGTH_UNITS,
    normalize_unit,
    parse_metric_header,
)
from psr.loaders.parsing.numbers import (
    infer_decimal_mark,
    parse_quantity,
    read_numbers,
    require_non_negative,
)
from psr.loaders.tabular.sheet import Cell, format_cell
from psr.loaders.tabular.table import Column, InvalidCellError, Table, format_row_numbers

# The closed range of a metric in its stored unit, in addition to 0 for "not measured".
METRIC_RANGES = {
    "distance": (0, 2_000_000),
    "elevation_gain": (0, 50_000),
    "avg_heart_rate": (25, 250),
    "max_heart_rate": (25, 260),
    "avg_power": (0, 3_000),
}
DIMENSIONS = {"distance": "m", "elevation_gain": "m", "avg_heart_rate": "bpm", "avg_power": "W"}
MAX_MAGNITUDE = 1e12
# A log's load is minutes times intensity if their median ratio is this close to 1.
LOAD_RATIO_TOLERANCE = 0.1


def get_stored_unit(unit: str | None) -> str | None:
    return UNIT_CONVERSIONS.get(unit or "", (unit,))[0]


def find_column_unit(column: Column, header_unit: str | None) -> str | None:
    """Return `header_unit`, or else the most frequent unit after the numbers in `column`."""
    if header_unit:
        return header_unit
    suffixes = []
    for cell in column.distinct:
        try:
            suffixes.append(normalize_unit(parse_quantity(cell)[1]))
        except InvalidCellError:
            continue
    units = pd.Series(suffixes, dtype=object).dropna()
    return units.mode()[0] if 2 * len(units) > len(suffixes) else None


def read_metric_values(table: Table, column: Column, name: str, unit: str | None) -> MetricSeries:
    """Parse `column` as the metric `name`. A cell without a unit of its own is in `unit`.

    Invalid cells are added to `table.errors`.
    """
    has_clocks = any(":" in format_cell(cell) for cell in column.distinct)
    if has_clocks and name.endswith("pace"):
        return MetricSeries(table.parse_column(column, _parse_pace, float), unit)
    if has_clocks:
        header = f"{name} ({unit})" if unit in SECONDS_PER_UNIT else name
        return MetricSeries(read_minutes(table, Column(header, column.cells)), "min")
    mark = infer_decimal_mark(table, column, is_single_quantity=True)
    stored_unit = get_stored_unit(unit)
    low, high = METRIC_RANGES.get(name, (0 if name in KNOWN_METRICS else -MAX_MAGNITUDE, None))

    def parse_cell(cell: Cell) -> float:
        value, suffix = parse_quantity(cell, mark)
        cell_unit = normalize_unit(suffix) or unit
        if cell_unit in UNIT_CONVERSIONS and get_stored_unit(cell_unit) != stored_unit:
            raise InvalidCellError(f"which is not in {unit or 'the unit of the other cells'}")
        value *= UNIT_CONVERSIONS.get(cell_unit or "", UNIT_CONVERSIONS.get(unit or "", ("", 1)))[1]
        if value and not low <= value <= (high or MAX_MAGNITUDE):
            raise InvalidCellError(
                f"but must be {low:,} to {high:,} {stored_unit}" if high else "which is implausible"
            )
        return value

    return MetricSeries(table.parse_column(column, parse_cell, float), stored_unit)


def read_optional_metric(table: Table, column: Column, name: str, unit: str | None) -> MetricSeries:
    """As `read_metric_values`, but an invalid cell is missing, and is listed in `table.notes`."""
    scratch = replace(table, errors=[])
    try:
        metric = read_metric_values(scratch, column, name, unit)
    except InvalidDataError:  # The hint of `read_minutes` would change the sessions' durations too.
        table.notes.append(f'Left out "{column.header}", whose times could be h:mm or m:ss.')
        return MetricSeries(table.parse_column(None, float, float), unit)
    if scratch.errors:
        rows = sorted(row for error in scratch.errors for row in error.rows)
        first = scratch.errors[0]
        table.notes.append(
            f'Left out {pluralize(len(rows), "value")} of "{column.header}" '
            f"(row {format_row_numbers(rows)}): {first.cause}"
        )
    return metric


def has_expected_dimension(name: str, unit: str | None) -> bool:
    """Return whether `unit` converts to the unit that the metric `name` must have, if any."""
    if name.endswith("_distance") and name in KNOWN_METRICS:
        return unit is None or unit in LENGTH_UNITS
    return name not in DIMENSIONS or get_stored_unit(unit) == DIMENSIONS[name]


def read_load_column(table: Table, column: Column | None, rated_loads: pd.Series) -> pd.DataFrame:
    """Return `given_load` for the rows without `rated_loads`, which are minutes times intensity.

    If `column` is on another scale, also return it in `metrics`, and that scale as `load_metric`.
    """
    is_rated = rated_loads.notna()
    given_loads = read_numbers(table, column and column.where(~is_rated), require_non_negative)
    frame = given_loads.to_frame("given_load")
    if column is None:
        return frame
    name, _ = parse_metric_header(column.header)
    name = name if name in ("tss", "trimp") else "logged_load"
    unit = KNOWN_METRICS[name].unit if name in KNOWN_METRICS else "au"
    paired_loads = read_optional_metric(table, column.where(is_rated), name, unit).values
    ratios = (paired_loads / rated_loads)[(paired_loads > 0) & (rated_loads > 0)]
    if name == "logged_load" and not abs(ratios.median() - 1) > LOAD_RATIO_TOLERANCE:
        if is_rated.any():
            table.notes.append(
                f'"{column.header}" is not stored where duration and intensity give the load.'
            )
        return frame
    frame["load_metric"] = pd.Series(name, frame.index, object).where(given_loads.notna(), None)
    return attach_metrics(frame, {name: MetricSeries(given_loads.fillna(paired_loads), unit)})


def _parse_pace(cell: Cell) -> float:
    """Return the minutes in `cell`. A spreadsheet stores the input 5:30 as 5:30:00."""
    try:
        parts = [float(part) for part in format_cell(cell).split("/")[0].split()[0].split(":")]
    except ValueError, IndexError:
        raise InvalidCellError("which is not a pace") from None
    if len(parts) == 3 and not parts[0]:
        parts = parts[1:]
    if len(parts) < 2 or not 0 <= sum(parts) < MAX_MAGNITUDE:
        raise InvalidCellError("which is not a pace")
    return parts[0] + parts[1] / 60
