"""Compare a log's durations with the other columns that determine them."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from psr.errors import InvalidDataError
from psr.loaders.devices.sports import get_max_speed
from psr.loaders.metrics import METRES_PER_MILE
from psr.loaders.parsing.durations import read_minutes, split_clock
from psr.loaders.parsing.metric_names import parse_metric_header
from psr.loaders.parsing.normalization import normalize_key, split_words
from psr.loaders.parsing.numbers import parse_number
from psr.loaders.parsing.synonyms import UNITS
from psr.loaders.tabular.sheet import Cell, map_distinct
from psr.loaders.tabular.table import Column, InvalidCellError, Table, format_row_numbers
from psr.messages import Message, Parameter

MAX_INTENSITY_FACTOR = 1.6
MAX_RPE = 10
# Units of time differ 60-fold. The tolerance covers a pace per mile beside kilometres, and pauses.
UNIT_TOLERANCE = 4
ROW_TOLERANCE = 1.5
MAX_DISTANCE_KM = 300  # A larger median is in metres, and its pace can be per 100 or 500 m.
MIN_UNITLESS_METRES = 1000
MIN_LABEL_COUNT = 10
MIN_SPEED_M_S = 0.15
TYPICAL_SPEEDS_M_S = (1.0, 12.0)
METRES_PER_UNIT = {"m": 1.0, "km": 1000.0, "mi": METRES_PER_MILE}


def resolve_effort_columns(table: Table) -> None:
    """Rename an "Intensity" that is an intensity factor, and an "sRPE" that is a rating."""
    labels = table.find_column("intensity")
    if labels and "intensity" not in table.options.columns and _contains_only_labels(labels):
        table.ignored_headers.add(table.mark_used(labels).header)
        table.notes.append(f'"{labels.header}" has labels, not ratings, and is not loaded.')
    intensity = table.find_column("intensity")
    if intensity and not table.options.intensity_scale:
        values = _parse_amounts(intensity).dropna()
        if values.quantile(0.95) <= MAX_INTENSITY_FACTOR and (values % 0.5 > 0).any():
            _rename_column(table, intensity, "Intensity factor")
            table.notes.append(f'"{intensity.header}" is an intensity factor, not an RPE.')
    load = table.find_column("load")
    if (
        load
        and normalize_key(load.header) == "srpe"
        and "load" not in table.options.columns
        and not table.find_column("intensity")
        and _parse_amounts(load).max() <= MAX_RPE
    ):
        _rename_column(table, load, "RPE")
        table.field_by_header[load.header] = "intensity"


def compare_durations(table: Table) -> None:
    """Set the duration unit of `table` that its other columns prove, and query contradictions."""
    if not (column := table.find_column("duration", "time")):
        return
    _apply_unit_column(table, column)
    references = list(_compute_reference_minutes(table, column))
    metres = _read_metres(table)
    if not references and metres is None:
        return
    minutes = _try_read_minutes(table, column, table.options.duration_unit)
    for source, expected in references:
        ratios = (minutes / expected).dropna()
        if _is_near_one(ratios.median(), UNIT_TOLERANCE):
            _query_outliers(table, column, source, ratios)
            continue
        for unit in ("h", "min", "s"):
            candidate = _try_read_minutes(table, column, unit)
            if _is_near_one((candidate / expected).median(), UNIT_TOLERANCE):
                _apply_unit(table, column, unit, source)
                minutes = candidate
                break
    if metres is not None and minutes.isna().all() and not table.options.duration_unit:
        for unit in ("h", "s"):
            speeds = metres / (60 * _try_read_minutes(table, column, unit))
            if TYPICAL_SPEEDS_M_S[0] <= speeds.median() <= TYPICAL_SPEEDS_M_S[1]:
                _apply_unit(table, column, unit, "the distances")
    elif metres is not None:
        _query_speeds(table, column, metres / (minutes * 60))


def _contains_only_labels(column: Column) -> bool:
    """Return whether `column` is categorical: it has many cells, and none has a digit."""
    has_digits = any(character.isdigit() for cell in column.distinct for character in str(cell))
    return not has_digits and column.filled.sum() >= MIN_LABEL_COUNT


def _apply_unit_column(table: Table, duration: Column) -> None:
    """Read `duration` in the unit that a column such as "durationUnit" states."""
    if not (column := _find_by_key(table, f"{normalize_key(duration.header)}unit")):
        return
    units = {UNITS.get(normalize_key(cell), "") for cell in column.distinct}
    if len(units) > 1:
        raise InvalidDataError(
            f'"{column.header}" has several units.',
            hint=f'Delete it, and write each unit in "{duration.header}", as in 45 min or 1.5 h.',
        )
    for unit in units & {"h", "min", "s"} - {table.options.duration_unit}:
        _apply_unit(table, duration, unit, _quote(table.mark_used(column)))


def _rename_column(table: Table, column: Column, header: str) -> None:
    table.mark_used(column)
    table.unused_columns.append(Column(header, column.cells))


def _compute_reference_minutes(table: Table, duration: Column) -> Iterator[tuple[str, pd.Series]]:
    """Yield each independent estimate of `duration`, with the headers that it is computed from."""
    tss, factor = _find_by_key(table, "tss"), _find_by_key(table, "intensityfactor", "if")
    if tss and factor:  # TSS = 100 × hours × IF²
        yield _quote(tss, factor), 0.6 * _parse_amounts(tss) / _parse_amounts(factor) ** 2
    distance = _find_metric(table, "distance")
    if distance and (lengths := _parse_amounts(distance)).median() < MAX_DISTANCE_KM:
        if pace := _find_metric(table, "avg_pace"):
            units_per_minute = 60 if pace.unit == "s" else 1
            yield _quote(distance, pace), lengths * _parse_amounts(pace) / units_per_minute
        elif (speed := _find_metric(table, "avg_speed")) and parse_metric_header(speed.header)[
            1
        ] in ("km/h", "mph"):
            yield _quote(distance, speed), 60 * lengths / _parse_amounts(speed)
    elapsed = _find_by_key(table, "elapsedtime")
    if elapsed and "moving" in split_words(duration.header):
        total = _try_read_minutes(table, elapsed, table.options.duration_unit)
        moving = _try_read_minutes(table, duration, table.options.duration_unit)
        if _is_near_one((moving / total).median(), UNIT_TOLERANCE):
            # A pause of any length is consistent; only a moving time above the elapsed one is not.
            _query_rows(table, moving > total + 1, f'"{duration.header}" exceeds {_quote(elapsed)}')
        else:
            yield _quote(elapsed), total


def _apply_unit(table: Table, column: Column, unit: str, source: str) -> None:
    """Read `column` in `unit`, which `source` proves, unless an option or header contradicts it."""
    if table.options.duration_unit or column.unit in ("h", "min", "s"):
        table.add_doubt(
            f"unit {column.header}",
            t'"{column.header}" agrees with {source} only with {Parameter("duration_unit", unit)}.',
        )
    else:
        table.options = replace(table.options, duration_unit=unit)
        table.notes.append(f'"{column.header}" is read in {unit}, which agrees with {source}.')


def _query_outliers(table: Table, column: Column, source: str, ratios: pd.Series) -> None:
    """Query the rows whose `ratios` deviate, if the other rows show that they are redundant."""
    deviations = ratios / ratios.median()
    if deviations.between(0.9, 1.1).mean() >= 0.75:
        is_outlier = ~deviations.between(1 / ROW_TOLERANCE, ROW_TOLERANCE)
        _query_rows(table, is_outlier, f'"{column.header}" contradicts {source}')


def _query_speeds(table: Table, column: Column, speeds: pd.Series) -> None:
    if speeds.median() < MIN_SPEED_M_S or speeds.median() > get_max_speed(None):
        table.add_doubt(
            f"unit {column.header}",
            Message(
                t'"{column.header}" and the distances give a median speed of '
                t"{speeds.median():.3g} m/s. Check the units, or set {Parameter('duration_unit')}."
            ),
        )


def _query_rows(table: Table, mask: pd.Series, cause: str) -> None:
    if mask.any():
        rows = f"row{'s' * int(mask.sum() > 1)} {format_row_numbers(mask.index[mask])}"
        table.notes.append(f"{cause} in {rows}. The duration is stored as written.")


def _read_metres(table: Table) -> pd.Series | None:
    distance = _find_metric(table, "distance")
    if distance is None:
        return None
    lengths, unit = _parse_amounts(distance), parse_metric_header(distance.header)[1]
    if unit is None and lengths.median() >= MIN_UNITLESS_METRES:
        return lengths
    return lengths * METRES_PER_UNIT[unit] if unit in METRES_PER_UNIT else None


def _try_read_minutes(table: Table, column: Column, unit: str | None) -> pd.Series:
    """Return the positive minutes in `column` under `unit`. Invalid cells are missing."""
    scratch = replace(table, options=replace(table.options, duration_unit=unit), errors=[])
    try:
        minutes = read_minutes(scratch, column)
    except InvalidDataError:
        return read_minutes(scratch, None)
    return minutes.where(minutes > 0)


def _parse_amounts(column: Column) -> pd.Series:
    """Return the positive numbers in `column`, with a clock time as minutes."""

    def parse_cell(cell: Cell) -> float | None:
        try:
            if parts := split_clock(cell):
                # A spreadsheet stores the pace 5:30 as 5:30:00 or as 0:05:30.
                minutes, seconds = parts[:2] if parts[0] or len(parts) == 2 else parts[1:]
                return minutes + seconds / 60
            return parse_number(cell)
        except InvalidCellError:
            return None

    values = map_distinct(column.cells, parse_cell, float)
    return values.where(values > 0)


def _find_by_key(table: Table, *keys: str) -> Column | None:
    for column in table.unused_columns:
        if normalize_key(column.header.partition("(")[0]) in keys:
            return column
    return None


def _find_metric(table: Table, name: str) -> Column | None:
    return next((c for c in table.unused_columns if parse_metric_header(c.header)[0] == name), None)


def _is_near_one(ratio: float, tolerance: float) -> bool:
    return 1 / tolerance <= ratio <= tolerance


def _quote(*columns: Column) -> str:
    return " and ".join(f'"{column.header}"' for column in columns)
