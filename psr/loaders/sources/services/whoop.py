"""Whoop's cycles, sleeps and workouts. Their times are local.

A cycle runs from one sleep onset to the next, so it often starts on the evening before the day that
it describes, which is the day of waking.
"""

import pandas as pd

from psr.loaders.batch import UnrecognisedFormatError
from psr.loaders.parsing.synonyms import BOOLEANS
from psr.loaders.sources.declaration import (
    NUMBER_PATTERN,
    TIMESTAMP_PATTERN,
    ColumnOrder,
    SourceColumn,
    SourceProfile,
    SourceTable,
    declare_columns,
)

CYCLE_FIELDS = "cycle_start cycle_end time_zone"
CYCLE_COLUMNS = (
    SourceColumn("cycle_start", "Cycle start time", "timestamp"),
    SourceColumn("cycle_end", "Cycle end time", "raw"),
    SourceColumn("time_zone", "Cycle timezone", "text"),
)
CYCLE_PATTERNS = {"cycle_start": TIMESTAMP_PATTERN, "time_zone": r"UTC(Z|[+-]\d\d:\d\d)"}
DAY_MEASURES = (
    "recovery_score resting_heart_rate_bpm heart_rate_variability_ms skin_temp_celsius "
    "blood_oxygen day_strain energy_burned_cal max_hr_bpm average_hr_bpm"
)
NIGHT_MEASURES = (
    "sleep_performance respiratory_rate_rpm asleep_duration_min in_bed_duration_min "
    "light_sleep_duration_min deep_sws_duration_min rem_duration_min awake_duration_min "
    "sleep_need_min sleep_debt_min sleep_efficiency"
)
ZONE_FIELDS = [f"zone{zone}_duration" for zone in range(1, 6)]
WORKOUT_FIELDS = (
    f"{CYCLE_FIELDS} start end active_s sport strain calories max_heart_rate avg_heart_rate "
    f"{' '.join(ZONE_FIELDS)} _"
)


def derive_cycles(table: SourceTable, values: pd.DataFrame) -> pd.DataFrame:
    # A cycle without a sleep belongs to the day that contains most of it.
    midday = values["timestamp"].fillna(values["cycle_start"] + pd.Timedelta(hours=12))
    cycle_end = table.columns.get("cycle_end")
    return values.assign(
        day=midday.dt.normalize(),
        is_nap=table.parse_keywords(table.columns.get("nap"), BOOLEANS).eq("true"),
        is_day_open=~cycle_end.filled if cycle_end else False,
    )


def derive_workouts(table: SourceTable, values: pd.DataFrame) -> pd.DataFrame:
    """Convert the zones from percentages to minutes, and the time zone to an offset."""
    values[ZONE_FIELDS] = values[ZONE_FIELDS].mul(values["active_s"] / 60 / 100, axis="index")
    table.units |= dict.fromkeys(ZONE_FIELDS, "min")
    offsets = values["time_zone"].astype(str).str.extract(r"([+-]\d\d:\d\d)")[0].astype(object)
    return values.assign(
        utc_offset_s=pd.to_timedelta(offsets + ":00", errors="coerce").dt.total_seconds(),
        sport=values["sport"].where(values["sport"] != "Activity", None),
    )


def reject_journal(table: SourceTable, values: pd.DataFrame) -> pd.DataFrame:
    raise UnrecognisedFormatError(
        "The table is Whoop's journal, which has no sessions or readings.",
        hint="Load physiological_cycles.csv, sleeps.csv and workouts.csv.",
    )


PROFILES = (
    SourceProfile(
        "Whoop",
        "journal",
        "readings",
        ("cycle_start question_text",),
        declare_columns("question_text", "raw") + CYCLE_COLUMNS,
        derive=reject_journal,
    ),
    SourceProfile(
        "Whoop",
        "workouts",
        "activity",
        ("cycle_start start",),
        (
            *CYCLE_COLUMNS,
            SourceColumn("start", "Workout start time", "timestamp"),
            SourceColumn("end", "Workout end time", "timestamp"),
            SourceColumn("active_s", "Duration", "duration", "min"),
            SourceColumn("sport", "Activity name", "text"),
            SourceColumn("strain", "Activity Strain", unit="au"),
            SourceColumn("calories", "Energy burned", unit="kcal"),
            SourceColumn("max_heart_rate", "Max HR", unit="bpm"),
            SourceColumn("avg_heart_rate", "Average HR"),
            *(SourceColumn(name, f"HR Zone {name[4]}") for name in ZONE_FIELDS),
            SourceColumn("distance", unit="m", zero_is_missing=True),
            SourceColumn("elevation_gain", "Altitude gain", unit="m"),
        ),
        tuple(
            ColumnOrder(
                fields,
                CYCLE_PATTERNS | {"start": TIMESTAMP_PATTERN, "sport": r"\D.*"},
                is_complete=True,
            )
            for fields in (f"{WORKOUT_FIELDS} distance elevation_gain _", WORKOUT_FIELDS)
        ),
        derive=derive_workouts,
    ),
    SourceProfile(
        "Whoop",
        "cycles and sleeps",
        "readings",
        ("cycle_start timestamp", "cycle_start recovery_score", "cycle_start day_strain"),
        (
            *CYCLE_COLUMNS,
            *declare_columns(f"{DAY_MEASURES} {NIGHT_MEASURES} sleep_consistency"),
            SourceColumn("timestamp", "Wake onset", "timestamp"),
            *declare_columns("sleep_onset nap", "raw"),
        ),
        tuple(
            ColumnOrder(
                f"{CYCLE_FIELDS} {day} sleep_onset timestamp {NIGHT_MEASURES} {consistency} {nap}",
                CYCLE_PATTERNS
                | {"timestamp": TIMESTAMP_PATTERN, "respiratory_rate_rpm": NUMBER_PATTERN},
                is_complete=True,
            )
            for day, nap in ((DAY_MEASURES, ""), ("", "nap"))
            for consistency in ("sleep_consistency", "")
        ),
        file_names=(
            "physiological_cycles.csv",
            "physiologische_zyklen.csv",
            "sleeps.csv",
            "Schlaf.csv",
        ),
        other_columns=".+",
        known_at_row_time="(?!day_strain|energy_burned|max_hr|average_hr).*",
        nap_measures={"asleep_duration_min": "nap_min"},
        derive=derive_cycles,
    ),
)
