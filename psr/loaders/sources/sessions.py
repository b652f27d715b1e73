"""Convert the values of an export of sessions to activities, or to rows of psr.exercise.

The roles are `start` or `day`, `sport`, `title`, `description`, `is_rest` and those in `ROLES`.
Every other number is a session metric.
"""

import re

import pandas as pd

from psr.formatting import pluralize
from psr.loaders.batch import Frames
from psr.loaders.metrics import MetricSeries, attach_metrics
from psr.loaders.parsing.normalization import normalize_type_name
from psr.loaders.plausibility import MAX_SESSION_HOURS
from psr.loaders.readers.metric_columns import MAX_MAGNITUDE, METRIC_RANGES
from psr.loaders.sources.declaration import SourceTable
from psr.loaders.tabular.table import RowError, format_row_numbers

ROLES = ("active_s", "elapsed_s", "utc_offset_s", "rating")
TEXT_ROLES = ("sport", "title", "description")
WHOLE_MATCH = re.compile(r"((entire|whole|full|total) ?)?(match|game)", re.I)
WHOLE_SESSION = re.compile(r"((entire|whole|full|total) ?)?session|all|total", re.I)


def build_activities(table: SourceTable, values: pd.DataFrame) -> pd.DataFrame:
    """Return a row per session in `values`, whose columns are fields of `Activity`."""
    values = _complete_roles(table, values).dropna(subset="start")
    if (is_repeated := values.duplicated()).any():
        rows = format_row_numbers(values.index[is_repeated])
        table.notes.append(f"Left out {pluralize(is_repeated.sum(), 'repeated row')}: {rows}.")
    values = values[~is_repeated]
    start_s = (values["start"] - pd.Timestamp(0)).dt.total_seconds()
    # Sessions without a time of day follow each other, so that they are not taken for duplicates.
    has_time = values["start"] != values["start"].dt.normalize()
    spans_s = values[["active_s", "elapsed_s"]].max(axis="columns").fillna(0).mask(has_time, 0)
    start_s += (spans_s.groupby(start_s).cumsum() - spans_s).clip(upper=86_399)
    activities = values[["sport", "title", *ROLES]].assign(
        start=start_s,
        clock_is_local=~has_time | (not table.profile.is_utc),
        utc_offset_s=values["utc_offset_s"].round().astype("Int64"),
    )
    for name in values.columns.intersection(["is_race", "revision"]):
        activities[name] = values[name]
    return attach_metrics(activities, _select_metrics(table, values)).rename(
        columns={"avg_heart_rate_bpm": "heart_rate_bpm", "avg_power_w": "power_w"}
    )


def build_sessions(table: SourceTable, values: pd.DataFrame) -> Frames:
    """Return the sessions in `values`, and the rest days on which an athlete has no session."""
    values = _complete_roles(table, values)
    row_keys = table.row_keys.loc[values.index]
    minutes = (values["active_s"].where(values["active_s"] > 0, values["elapsed_s"]) / 60).round(9)
    is_too_long = minutes > 60 * MAX_SESSION_HOURS
    if is_too_long.any():
        cause = f"the duration is more than {MAX_SESSION_HOURS} hours."
        table.errors.append(RowError(list(values.index[is_too_long]), cause))
    has_time = values["start"] > row_keys["day"]
    tss = values.get("tss", pd.Series(index=values.index, dtype=float))
    given_loads = tss.where((tss > 0) & ~((minutes > 0) & values["rating"].notna()))
    sessions = row_keys.assign(
        part_of_day=(values["start"].dt.hour < 12).map({True: "am", False: "pm"}).where(has_time),
        duration_min=minutes.where((minutes > 0) & ~is_too_long),
        intensity=values["rating"],
        given_load=given_loads,
        load_metric=pd.Series("tss", values.index, object).where(given_loads.notna(), None),
        type=values["sport"].map(normalize_type_name, na_action="ignore"),
        comment=values["title"],
    )
    is_rest = values.get("is_rest", pd.Series(False, values.index))
    frames = {"exercise": attach_metrics(sessions[~is_rest], _select_metrics(table, values))}
    if is_rest.any():
        by_day = is_rest.groupby([row_keys["athlete"], row_keys["day"]])
        last_days = row_keys["day"].mask(is_rest).groupby(row_keys["athlete"]).transform("max")
        rest_days = row_keys[by_day.transform("all") & (row_keys["day"] <= last_days)]
        frames["rest_day"] = rest_days.drop_duplicates().assign(comment=None)
    return frames


def combine_sets(table: SourceTable, values: pd.DataFrame) -> pd.DataFrame:
    """Return the first row of each workout, with its `sets`, `reps` and `tonnage` from `weight`."""
    reps = values["reps"].fillna(0)
    totals = pd.DataFrame({"sets": (reps > 0) * 1.0, "reps": reps})
    totals["tonnage"] = reps * values["weight"].clip(lower=0).fillna(0)
    table.units["tonnage"] = table.units.get("weight")
    row_keys = table.row_keys.loc[values.index]
    # Without a time of day, only the title separates two workouts of one day.
    titles = values["title"].where(values["start"] == row_keys["day"])
    keys = [row_keys["athlete"], values["start"], titles]
    groups = totals.groupby(keys, dropna=False)
    workouts = values.drop(columns="weight").assign(**groups.transform("sum"))
    return workouts[groups.cumcount() == 0]


def combine_periods(table: SourceTable, values: pd.DataFrame) -> pd.DataFrame:
    """Return the rows whose `period` is a whole session. Add up the periods of other sessions."""
    periods = values["period"].fillna("session").astype(str)
    is_whole = periods.str.fullmatch(WHOLE_SESSION) | (values["period_number"] == 0)
    values = values.drop(columns=["period", "period_number"])
    row_keys = table.row_keys.loc[values.index]
    session_ids = values.groupby(
        [row_keys["athlete"], row_keys["day"], values["title"]], dropna=False
    ).ngroup()
    has_match = periods.str.fullmatch(WHOLE_MATCH).groupby(session_ids).transform("any")
    is_part = ~is_whole.groupby(session_ids).transform("any")
    is_part &= ~(has_match & periods.str.contains("half|quarter", case=False))
    if (is_covered := ~is_whole & ~is_part).any():
        rows = format_row_numbers(values.index[is_covered])
        table.notes.append(
            f"Left out {pluralize(is_covered.sum(), 'period')} that another row includes: {rows}."
        )
    parts, part_ids = values[is_part], session_ids[is_part]
    totals = dict(parts.items())
    for name, series in parts.select_dtypes(float).items():
        if name.startswith("max_"):
            totals[name] = series.groupby(part_ids).transform("max")
        elif name.startswith("avg_") or name == "rating":
            weights = parts["active_s"].where(series.notna())
            weighted_sums = (series * weights).groupby(part_ids).transform("sum")
            totals[name] = weighted_sums / weights.groupby(part_ids).transform("sum")
        else:
            totals[name] = series.groupby(part_ids).transform("sum", min_count=1)
    return (
        pd.concat([values[is_whole], pd.DataFrame(totals)[~part_ids.duplicated()]])
        .sort_index()
        .copy()
    )


def _complete_roles(table: SourceTable, values: pd.DataFrame) -> pd.DataFrame:
    """Return `values` with every role, a title with its description, and only valid ratings."""
    defaults = {name: pd.Series(index=values.index, dtype=float) for name in ROLES}
    defaults |= {name: pd.Series(index=values.index, dtype=object) for name in TEXT_ROLES}
    defaults["start"] = table.row_keys["day"]
    missing_roles = {name: series for name, series in defaults.items() if name not in values}
    values = values.join(pd.DataFrame(missing_roles, values.index))
    title, description = values["title"].astype(object), values["description"].astype(object)
    table.reject_rows(values["rating"] > 10, "the rating is above 10.")
    if "end" in values:
        spans_s = (values["end"] - values["start"]).dt.total_seconds()
        values["elapsed_s"] = values["elapsed_s"].fillna(spans_s.where(spans_s > 0))
    return values.assign(
        sport=values["sport"].astype(object).where(values["sport"].notna(), table.profile.sport),
        title=(title + ": " + description).fillna(title).fillna(description),
        rating=values["rating"].where(values["rating"].between(0, 10, inclusive="right")),
    )


def _select_metrics(table: SourceTable, values: pd.DataFrame) -> dict[str, MetricSeries]:
    """Return the metrics in `values`. Those outside `METRIC_RANGES` go to `table.errors`."""
    metrics = {}
    for name, series in values.drop(columns=list(ROLES)).select_dtypes(float).items():
        low, high = METRIC_RANGES.get(name, (-MAX_MAGNITUDE, MAX_MAGNITUDE))
        is_invalid = series.notna() & (series != 0) & ~series.between(low, high)
        table.reject_rows(is_invalid, f"{name} is outside the range {low:,g} to {high:,g}.")
        if series.notna().any():
            metrics[name] = MetricSeries(series.mask(is_invalid), table.units.get(name))
    return metrics
