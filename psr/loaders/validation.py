"""The validation step for the rows of files and forms. `plausibility.py` declares the ranges."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from psr.formatting import pluralize
from psr.loaders.batch import Frames
from psr.loaders.parsing.normalization import normalize_key
from psr.loaders.plausibility import (
    COLUMN_SCALES,
    MIN_DAY,
    TEST_SCALES,
    Scale,
    describe_day_error,
    get_max_day,
    get_reading_scales,
)
from psr.loaders.tabular.sheet import map_distinct
from psr.loaders.tabular.table import RowError, Table, format_row_numbers
from psr.messages import MessageSource, Parameter

# Given athletes' names and a measure, returns their latest readings: `athlete`, `day`, `value`.
ReadingHistory = Callable[[Sequence[str], str], pd.DataFrame]

DAY_COLUMNS = ("day", "first_day", "last_day")
MIN_HISTORY_SIZE = 3
MAX_OUTLIER_FRACTION = 0.05
MAX_NEIGHBOUR_GAP = pd.Timedelta(days=14)
MIN_ISOLATION = pd.Timedelta(days=180)


@dataclass(frozen=True)
class Violation:
    """One implausible value, and the `positions` of the rows that have it in `column`."""

    column: str
    positions: np.ndarray
    cause: str
    hint: MessageSource = ""
    is_placeholder: bool = False  # A 0 where the scale excludes 0, which means "not measured".


def validate_frames(
    table: Table, frames: Frames, history: ReadingHistory | None = None, is_app_export: bool = False
) -> Frames:
    """Add the violations in `frames`, which are indexed by row number, to `table.errors`.

    Return the frames without the placeholders. An app's export is not the user's to edit, so its
    implausible values are dropped too.
    """
    valid_frames = {}
    for table_name, frame in frames.items():
        is_valid = np.ones(len(frame), bool)
        for violation in find_violations(table_name, frame, history):
            rows = sorted(set(frame.index[violation.positions]))
            if is_app_export or violation.is_placeholder:
                is_valid[violation.positions] = False
            if violation.is_placeholder:
                count = pluralize(len(violation.positions), "value")
                table.notes.append(
                    f"Left out {count} (row {format_row_numbers(rows)}): {violation.cause}"
                )
            else:
                table.errors.append(RowError(rows, violation.cause, violation.hint))
        valid_frames[table_name] = frame if is_valid.all() else frame[is_valid]
    return valid_frames


def find_violations(
    table_name: str, frame: pd.DataFrame, history: ReadingHistory | None = None
) -> Iterator[Violation]:
    """Yield the implausible dates and values in `frame`, which has rows for `table_name`."""
    frame = frame.reset_index(drop=True)
    for column in frame.columns.intersection(DAY_COLUMNS):
        yield from _find_days_out_of_range(table_name, frame[column])
    if "day" in frame and "athlete" in frame:
        yield from _find_mistyped_years(table_name, frame)
    for (name, column), scale in COLUMN_SCALES.items():
        if name == table_name and column in frame:
            yield from _find_out_of_range(frame[column], scale, column.split("_")[0])
    if table_name == "test_result":
        units = map_distinct(frame["unit"], normalize_key)
        for (test, unit), values in frame["value"].groupby([frame["test"], units]):
            if unit in TEST_SCALES:
                yield from _find_out_of_range(values, TEST_SCALES[unit], str(test))
    if table_name == "readiness":
        for measure, readings in frame.dropna(subset="value").groupby("measure"):
            yield from _find_implausible_readings(str(measure), readings, history)


def select_scale(scales: Sequence[Scale], values: pd.Series) -> Scale:
    """Return the narrowest of `scales` that contains `values`, apart from isolated outliers."""
    median = values.quantile(0.5, interpolation="lower")
    candidates = [scale for scale in scales if median >= scale.min_median]
    max_outlier_count = min(max(1, MAX_OUTLIER_FRACTION * len(values)), (len(values) - 1) / 2)
    outlier_counts = [(~values.between(scale.low, scale.high)).sum() for scale in candidates]
    tolerance = max(max_outlier_count, min(outlier_counts))
    return next(
        scale for scale, count in zip(candidates, outlier_counts, strict=True) if count <= tolerance
    )


def _find_implausible_readings(
    measure: str, readings: pd.DataFrame, history: ReadingHistory | None
) -> Iterator[Violation]:
    """An athlete's stored readings of other days set the scale; without them, `readings` do."""
    if not (scales := get_reading_scales(measure)):
        return
    label = measure.replace("_", " ")
    suspects = readings[~readings["value"].between(scales[0].low, scales[0].high)]
    if len(scales) == 1 or history is None or suspects.empty:
        if not suspects.empty:
            scale = select_scale(scales, readings["value"])
            yield from _find_out_of_range(suspects["value"], scale, label, zero_is_missing=True)
        return
    stored = history(suspects["athlete"].dropna().unique().tolist(), measure)
    # A corrected file can restate its own days on another scale.
    key = ["athlete", "day"]
    stored = stored[~stored.set_index(key).index.isin(readings.set_index(key).index)]
    stored_values = dict(list(stored.groupby("athlete")["value"]))
    default_scale = select_scale(scales, pd.concat([readings["value"], stored["value"]]))
    for athlete, values in suspects.groupby("athlete")["value"]:
        scale, hint = default_scale, ""
        if len(stored_values.get(athlete, ())) >= MIN_HISTORY_SIZE:
            scale = select_scale(scales, stored_values[athlete])
            hint = "Earlier readings set the scale. For another scale, use another measure name."
        yield from _find_out_of_range(values, scale, label, hint, zero_is_missing=True)


def _find_out_of_range(
    values: pd.Series, scale: Scale, label: str, hint: str = "", zero_is_missing: bool = False
) -> Iterator[Violation]:
    outliers = values[(values < scale.low) | (values > scale.high)]
    if outliers.empty:
        return
    for value, positions in outliers.groupby(outliers).groups.items():
        cause = f"{label} is {value:g}, but the plausible range is {scale}."
        is_placeholder = zero_is_missing and value == 0
        yield Violation(str(values.name), positions.to_numpy(), cause, hint, is_placeholder)


def _find_days_out_of_range(table_name: str, days: pd.Series) -> Iterator[Violation]:
    days = _as_timestamps(days)
    outliers = days[(days < pd.Timestamp(MIN_DAY)) | (days > pd.Timestamp(get_max_day(table_name)))]
    if outliers.empty:
        return
    for day, positions in outliers.groupby(outliers.dt.date).groups.items():
        error = describe_day_error(table_name, day)
        hint: MessageSource = "Check the year."
        if table_name == "exercise" and error == "in the future":
            hint = (
                t"Check the year. Load planned sessions from a separate file, "
                t"with {Parameter('kind', 'plan')}."
            )
        cause = f"the date is {day}, which is {error}."
        yield Violation(str(days.name), positions.to_numpy(), cause, hint)


def _as_timestamps(days: pd.Series) -> pd.Series:
    return days if days.dtype.kind == "M" else pd.to_datetime(days)


def _flag_isolated_days(athletes: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Flag the `days` that are `MIN_ISOLATION` or more from every other day of their athlete."""
    order = np.lexsort([days, athletes])
    gaps, is_same_athlete = np.diff(days[order]), np.diff(athletes[order]) == 0
    starts_day = np.r_[True, ~is_same_athlete | (gaps != np.timedelta64(0, "D"))]
    follows_closely = np.r_[False, is_same_athlete & (gaps < MIN_ISOLATION.to_timedelta64())]
    follows_closely = follows_closely[starts_day]
    is_isolated = np.empty(len(days), bool)
    is_isolated[order] = ~(follows_closely | np.roll(follows_closely, -1))[starts_day.cumsum() - 1]
    return is_isolated


def _find_mistyped_years(table_name: str, frame: pd.DataFrame) -> Iterator[Violation]:
    """Find a date far from all the athlete's others that, but for its year, is in sequence."""
    days, athletes = _as_timestamps(frame["day"]), pd.factorize(frame["athlete"].to_numpy())[0]
    max_day = pd.Timestamp(get_max_day(table_name))
    is_valid = days.between(pd.Timestamp(MIN_DAY), max_day).to_numpy() & (athletes >= 0)
    if is_valid.sum() < 3:
        return
    is_isolated = _flag_isolated_days(athletes[is_valid], days.to_numpy()[is_valid])
    if not is_isolated.any():
        return
    rows = frame[["athlete"]].assign(day=days)[is_valid]
    distinct = rows.drop_duplicates()
    in_file_order = distinct.groupby("athlete")["day"]
    previous, following = in_file_order.shift(), in_file_order.shift(-1)
    is_suspect = (following - previous).abs() <= MAX_NEIGHBOUR_GAP
    is_suspect &= distinct.index.isin(rows.index[is_isolated])
    for position in is_suspect.index[is_suspect]:
        athlete, day = distinct.loc[position]
        first, last = sorted([previous[position], following[position]])
        if f"{day:%m-%d}" in pd.date_range(first, last).strftime("%m-%d"):
            cause = f"the date is {day:%Y-%m-%d}, between {first:%Y-%m-%d} and {last:%Y-%m-%d}."
            positions = rows.index[(rows["athlete"] == athlete) & (rows["day"] == day)]
            hint = "Check the year. If it is right, move the row to its position in date order."
            yield Violation("day", positions.to_numpy(), cause, hint)
