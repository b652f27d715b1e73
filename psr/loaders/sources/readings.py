"""Convert the values of a wellness export to readings, each with the time at which it is known.

The roles are `timestamp` (of waking or measuring) and `day`, and for one reading per row `measure`
and `value`. `derive` can add the masks `is_nap` and `is_day_open`, and `revised_measures`.
"""

import re

import pandas as pd

from psr.loaders.batch import Frames, UnrecognisedFormatError
from psr.loaders.parsing.normalization import assign_measure_names
from psr.loaders.parsing.numbers import is_numeric
from psr.loaders.readers.measurements import read_reading_values
from psr.loaders.readers.reading_times import END_OF_DAY
from psr.loaders.sources.declaration import SourceTable
from psr.loaders.tabular.table import Column


def build_readings(table: SourceTable, values: pd.DataFrame) -> Frames:
    """Return a reading for each number in `values`, which has a column per measure."""
    profile, row_keys = table.profile, _build_row_keys(table, values)
    no_rows = pd.Series(False, values.index)
    is_nap, is_day_open = values.get("is_nap", no_rows), values.get("is_day_open", no_rows)
    revised_measures = values.get("revised_measures", pd.Series("", values.index))
    day_keys = table.row_keys.loc[values.index].assign(time=END_OF_DAY)
    frames = []
    for measure, series in values.select_dtypes(float).items():
        if re.fullmatch(profile.known_at_row_time, measure):
            is_revised = revised_measures.isin(
                [p for p in revised_measures.unique() if re.fullmatch(p, measure)]
            )
            keys, mask = (
                row_keys.assign(time=row_keys["time"].mask(is_revised, END_OF_DAY)),
                ~is_nap,
            )
        else:
            keys, mask = day_keys, ~is_nap & ~is_day_open
        frames.append(keys.assign(measure=measure, value=series)[mask & series.notna()])
        if nap_measure := profile.nap_measures.get(measure):
            frames.append(row_keys.assign(measure=nap_measure, value=series)[is_nap & (series > 0)])
    if not frames:
        raise UnrecognisedFormatError("The table has no readings.")
    return {"readiness": pd.concat(frames)}


def build_long_readings(table: SourceTable, values: pd.DataFrame) -> Frames:
    """Return a reading for each row of `values` whose measure has numbers."""
    row_keys, column = _build_row_keys(table, values), table.columns["value"]
    labels = values["measure"].dropna()
    text_labels = [
        label
        for label, cells in column.cells.groupby(labels)
        if not is_numeric(Column(column.header, cells))
    ]
    if text_labels:
        table.notes.append(f"Left out, since their values are text: {', '.join(text_labels)}.")
    measures = labels.map(assign_measure_names(labels.unique())).reindex(table.rows)
    is_selected = table.rows.isin(labels.index[~labels.isin(text_labels)])
    readings = read_reading_values(
        table, row_keys.reindex(table.rows), column.where(is_selected), measures
    ).dropna(subset="value")
    is_known = readings["measure"].astype(str).str.fullmatch(table.profile.known_at_row_time)
    return {"readiness": readings.assign(time=readings["time"].where(is_known, END_OF_DAY))}


def _build_row_keys(table: SourceTable, values: pd.DataFrame) -> pd.DataFrame:
    """Return the `athlete`, `day` and `time` of each row's timestamp. Midnight is no time."""
    keys = table.row_keys.loc[values.index]
    timestamps = values.get("timestamp", keys["day"]).fillna(keys["day"])
    days = timestamps.dt.normalize()
    times = timestamps.dt.strftime("%H:%M:%S").astype(object).where(timestamps != days, None)
    return keys.assign(day=days, time=times)


def flag_naps(table: SourceTable, values: pd.DataFrame) -> pd.DataFrame:
    """Add `is_nap`: every sleep but the longest, from `start` to `timestamp`, of its day."""
    durations = (values["timestamp"] - values["start"]).fillna(pd.Timedelta(0))
    longest = durations.groupby(values["timestamp"].dt.normalize()).transform("max")
    is_daytime = values["start"].dt.hour.between(10, 19) & (durations < pd.Timedelta(hours=3))
    return values.assign(is_nap=(durations < longest) | is_daytime)
