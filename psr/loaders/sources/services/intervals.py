"""The activity and wellness lists of intervals.icu. Their headers and units never vary."""

import pandas as pd

from psr.loaders.parsing.normalization import normalize_key
from psr.loaders.parsing.synonyms import BOOLEANS
from psr.loaders.sources.declaration import (
    SourceColumn,
    SourceProfile,
    SourceTable,
    declare_columns,
)

MAX_UTC_OFFSET_S = 14 * 3600
# Users add their own fields, so only these names count as known in the morning.
MORNING_MEASURES = (
    "weight|body_fat|abdomen|resting_hr|.*(hrv|rmssd|sleep|readiness).*|awake_time|respiration"
    "|sp_?o2|baevsky_si|soreness|fatigue|stress|mood|motivation|injury|hydration|systolic|diastolic"
)


def derive_values(table: SourceTable, values: pd.DataFrame) -> pd.DataFrame:
    """Add the UTC offset and the race flag, and drop estimated power."""
    has_power_meter, is_race = (
        values[name].map(normalize_key).map(BOOLEANS).eq("true")
        for name in ("device_watts", "race")
    )
    if "revision" not in table.columns:  # Only a sync writes this column.
        values = values.drop(columns="revision")
    offsets_s = (values["start"] - values["start_utc"]).dt.total_seconds()
    return values.assign(
        utc_offset_s=offsets_s.where(offsets_s.abs() <= MAX_UTC_OFFSET_S),
        avg_power=values["avg_power"].where(has_power_meter),
        is_race=is_race | (values["sub_type"].map(normalize_key) == "race"),
    )


PROFILES = (
    SourceProfile(
        "intervals.icu",
        "activities",
        "activity",
        ("start active_s tss", "start active_s rating"),
        (
            SourceColumn("start", "start_date_local", "timestamp"),
            SourceColumn("start_utc", "start_date", "timestamp"),
            SourceColumn("title", "name", "text"),
            SourceColumn("sport", "type", "text"),
            *declare_columns("description device_watts race sub_type revision", "text"),
            SourceColumn("active_s", "moving_time"),
            SourceColumn("elapsed_s", "elapsed_time"),
            SourceColumn("rating", "icu_rpe"),
            SourceColumn("distance", unit="m", zero_is_missing=True),
            SourceColumn("elevation_gain", "total_elevation_gain", unit="m"),
            SourceColumn("avg_heart_rate", "average_heartrate"),
            SourceColumn("max_heart_rate", "max_heartrate", unit="bpm"),
            SourceColumn("avg_power", "icu_average_watts"),
            SourceColumn("calories", unit="kcal", zero_is_missing=True),
            SourceColumn("work", "icu_joules", unit="J", zero_is_missing=True),
            SourceColumn("tss", "icu_training_load", unit="TSS"),
            *(
                SourceColumn(f"zone{zone}_duration", f"hr_z{zone}_secs", unit="s")
                for zone in range(1, 8)
            ),
        ),
        derive=derive_values,
    ),
    SourceProfile(
        "intervals.icu",
        "wellness",
        "readings",
        ("day ramp_rate", "day ctl_load", "day sleep_secs resting_hr"),
        (
            SourceColumn("day", "date|id", "timestamp"),
            *declare_columns(
                "ramp_rate ctl_load atl_load resting_hr hrv_sdnn baevsky_si sp_o2 sleep_secs "
                "sleep_score sleep_quality avg_sleeping_hr body_fat blood_glucose kcal_consumed "
                "fat_total hydration_volume"
            ),
        ),
        other_columns="(?!bed_?time|wake_?up_?time|comments).+",
        known_at_row_time=MORNING_MEASURES,
    ),
)
