"""The summarizedActivities.json of Garmin's bulk export."""

import json
from pathlib import Path

import pandas as pd

from psr.errors import InvalidDataError


def is_summaries_file(path: Path) -> bool:
    return path.name.lower().endswith("summarizedactivities.json")


def read_summaries(content: bytes) -> pd.DataFrame:
    """Return the activities in the JSON `content`, which uses milliseconds and centimetres."""
    try:
        rows = pd.json_normalize(json.loads(content), "summarizedActivitiesExport")
    except (ValueError, KeyError, TypeError, NotImplementedError, RecursionError) as error:
        raise InvalidDataError(
            "The file is not Garmin's list of activities.", hint="Download it again."
        ) from error

    def get_column(name: str) -> pd.Series:
        return rows[name] if name in rows else pd.Series(index=rows.index, dtype=object)

    def get_numbers(name: str) -> pd.Series:
        return pd.to_numeric(get_column(name), errors="coerce").astype(float)

    start = get_numbers("startTimeGmt").fillna(get_numbers("beginTimestamp")) / 1000
    offset = ((get_numbers("startTimeLocal") / 1000 - start) / 900).round() * 900
    return pd.DataFrame(
        {
            "start": start,
            "utc_offset_s": offset.where(offset.abs() <= 14 * 3600).astype("Int64"),
            "sport": get_column("activityType")
            .fillna(get_column("activityType.typeKey"))
            .astype("string"),
            "title": get_column("name").astype("string"),
            "active_s": get_numbers("duration") / 1000,
            "elapsed_s": get_numbers("elapsedDuration") / 1000,
            "distance_m": get_numbers("distance").where(lambda cm: cm > 0) / 100,
            "heart_rate_bpm": get_numbers("avgHr"),
            "power_w": get_numbers("avgPower"),
            "rating": (get_numbers("workoutRpe") / 10).where(lambda rating: rating.between(1, 10)),
        }
        | ({"revision": rows["revision"]} if "revision" in rows else {})  # Only a sync writes it.
    )
