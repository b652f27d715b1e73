"""Combine a session's recorded, logged and corrected values into a row of psr.exercise."""

import numpy as np
import pandas as pd

from psr.jobs.activities.critical_power import RecordingCurves, apply_critical_values, fit_sessions
from psr.jobs.activities.intensity import derive_intensity
from psr.jobs.activities.recording_groups import Corrections
from psr.jobs.activities.sensor_screening import list_suspect_measures
from psr.jobs.activities.thresholds import compute_thresholds
from psr.loaders.devices.channels import SPEED
from psr.loaders.devices.sports import LIFT_SERVED_SPORT
from psr.loaders.metrics import METRIC_COLUMNS, MetricValues, merge_metrics

# Moving time and elapsed time can differ this much between two recordings of a whole session.
MAX_PART_RATIO = 1.5


def build_exercise_rows(
    sessions: pd.DataFrame,
    logged: pd.DataFrame,
    corrections: Corrections,
    configured_thresholds: pd.DataFrame,
    curves: RecordingCurves,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return one row per session, and the fits of critical power and speed to `curves`.

    A row prefers `corrections`, then `logged`, then `sessions`.
    """

    def get_corrected(column: str) -> pd.Series:
        values = {main_id: row[column] for main_id, row in corrections.items() if column in row}
        return pd.Series(values, dtype=object)

    corrected_rating = get_corrected("intensity").astype(float).reindex(sessions.index)
    rating_sources = {
        "corrected": corrected_rating.notna(),
        "typed": logged["intensity"].notna(),
        "rated": sessions["rating"].notna(),
    }
    sessions = sessions.assign(
        rating=corrected_rating.fillna(logged["intensity"]).fillna(sessions["rating"]),
    )
    thresholds = compute_thresholds(sessions, configured_thresholds)
    sessions = pd.concat([sessions, thresholds], axis="columns")
    fits = fit_sessions(sessions, curves)
    sessions = apply_critical_values(sessions, fits)
    derived = derive_intensity(sessions)
    intensity_source = np.select(
        list(rating_sources.values()),
        list(rating_sources),
        derived["intensity_source"].astype(object),
    )
    part_of_day = (sessions["local_start"].dt.hour < 12).map({True: "am", False: "pm"})
    is_logged = logged["typed"].notna()
    file_ids = logged["source_file_id"].where(is_logged, sessions["source_file_id"])
    # The file's totals include the lifts, which the summaries of its samples exclude.
    has_lifts = sessions["sport"].astype(str).str.fullmatch(LIFT_SERVED_SPORT.pattern)
    skied_s = sessions[f"{SPEED.column}_seconds"].where(
        has_lifts & sessions["altitude_gain_m"].notna()
    )
    sessions["elevation_gain_m"] = sessions["elevation_gain_m"].mask(has_lifts)
    rows = sessions.assign(
        recording_id=sessions.index,
        source_file_id=file_ids.astype("Int64"),
        part_of_day=logged["part_of_day"].astype(object).fillna(part_of_day),
        duration_min=skied_s.fillna(sessions["active_s"]) / 60,
        elapsed_min=sessions["elapsed_s"] / 60,
        intensity=sessions["rating"].fillna(derived["intensity"]),
        intensity_source=intensity_source,
        primary_measure=derived["primary_measure"],
        suspect_measures=list_suspect_measures(sessions),
        type=logged["type"].astype(object).fillna(sessions["sport"]),
        comment=logged["comment"].astype(object).fillna(sessions["title"]),
        started_at=pd.to_datetime(sessions["start"], unit="s", utc=True),
        typed=logged["typed"],
    )
    for column in METRIC_COLUMNS.values():
        recorded = sessions[column]
        rows[column] = recorded.where(recorded > 0).fillna(logged[column]).fillna(recorded)
    metrics = zip(sessions["metrics"], logged["metrics"], strict=True)
    rows["metrics"] = [merge_metrics(*cells) or None for cells in metrics]
    rows["entered_metrics"] = logged["entered_metrics"]
    for column in set().union(*corrections.values()) - {"sport"}:
        values = get_corrected(column)
        rows[column] = rows[column].astype(object).mask(rows.index.isin(values.index), values)
    # A logged load is retained, so duration and intensity cannot both be set.
    has_load = logged["given_load"].notna()
    rows.loc[has_load & logged["intensity"].isna(), ["intensity", "intensity_source"]] = np.nan
    rows.loc[has_load & logged["intensity"].notna(), "duration_min"] = np.nan
    # A daily total includes the day's other recordings, unless a user has logged or rated them.
    is_in_total = sessions["has_daily_total"] & ~is_logged & corrected_rating.isna()
    rows.loc[is_in_total, ["intensity", "intensity_source"]] = np.nan
    return rows, fits


def combine_recorded_metrics(recordings: pd.DataFrame, main_ids: pd.Series) -> dict[str, pd.Series]:
    """Return each session's elevation gain and metrics, by main id. Later recordings prevail.

    A recording of a part of the session, such as one leg, does not supply totals for all of it.
    """
    main_active_s = main_ids.map(recordings["active_s"])
    is_whole = (recordings["active_s"] / main_active_s).between(1 / MAX_PART_RATIO, MAX_PART_RATIO)
    groups = recordings[is_whole].groupby(main_ids)
    metrics: dict[int, MetricValues] = {}
    for recording_id, values in recordings["metrics"][is_whole].dropna().items():
        main_id = main_ids[recording_id]
        metrics[main_id] = merge_metrics(metrics.get(main_id), values)
    sampled_gain_m = recordings["altitude_gain_m"].fillna(groups["altitude_gain_m"].last())
    return {
        "elevation_gain_m": groups["elevation_gain_m"].last().fillna(sampled_gain_m),
        "metrics": pd.Series(metrics, dtype=object),
    }


def find_daily_total_days(logged: pd.DataFrame) -> pd.Series:
    """Return the days on which the only load in `logged` has nothing that describes a session."""
    loads = logged[logged["given_load"].notna()].drop_duplicates("day", keep=False)
    details = loads[["duration_min", "intensity", "part_of_day", "type", "match_override"]]
    return loads["day"][details.isna().all(axis="columns")]
