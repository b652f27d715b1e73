"""Convert an activity to its stored form: cleaned samples, totals and a time zone."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from numpy.typing import NDArray
lazy import tzfpy

from psr.errors import InvalidDataError
from psr.formatting import pluralize
from psr.loaders.anomalies import Anomaly, ExcludedRow
from psr.loaders.devices.activity import Activity, Columns, validate_number
from psr.loaders.devices.channels import CHANNELS, DISTANCE, HEART_RATE, POWER, SAMPLE_CHANNELS
from psr.loaders.devices.laps import build_lap_columns
from psr.loaders.devices.profiles import Profile, compute_profiles
from psr.loaders.devices.sample_cleaning import clean_samples
from psr.loaders.devices.series import compute_steps
from psr.loaders.devices.summarizers import SUMMARY_VERSION, summarise_samples
from psr.loaders.devices.timestamps import DAY_S, MAX_DURATION_DAYS, MAX_TIMESTAMP, MIN_TIMESTAMP

MAX_DURATION_S = MAX_DURATION_DAYS * DAY_S
MIN_BREAK_S = 300
MAX_ELEVATION_GAIN_M = 50_000
NO_SAMPLES = (dict.fromkeys([c.name for c in SAMPLE_CHANNELS], np.empty(0)), np.empty(0, bool))


@dataclass(frozen=True)
class Recording:
    """`row` has columns of psr.recording. Times in `samples` and `lengths` are from its start."""

    row: dict[str, Any]
    samples: Columns
    lengths: Columns
    notes: tuple[str, ...]
    anomalies: tuple[Anomaly, ...] = ()
    profiles: tuple[Profile, ...] = ()


@dataclass(frozen=True)
class DeviceFile:
    """A file's `recordings`, keyed by digests that do not depend on the file's name."""

    recordings: dict[str, Recording]
    notes: tuple[str, ...] = ()
    excluded_rows: tuple[ExcludedRow, ...] = ()


def build_recording(activity: Activity) -> Recording | None:
    """Derive totals that `activity` lacks from its samples. Return None if it has no duration."""
    samples, paused = clean_samples(activity) if activity.samples else NO_SAMPLES
    time = samples["time"]
    steps = compute_steps(time)
    file_active_s, file_elapsed_s = (
        validate_number(total, 0, MAX_DURATION_S)
        for total in (activity.active_s, activity.elapsed_s)
    )
    active_s = file_active_s or float(steps[~paused].sum()) or file_elapsed_s
    if not active_s:
        return None
    start = _resolve_start(activity, time)
    span_s = float(time[-1] - start) if len(time) else 0
    zone, offset = _resolve_time_zone(activity, samples, start)
    distance_m = validate_number(activity.distance_m, 0, DISTANCE.high)
    row = {
        "format": activity.format,
        "start_clock": datetime.fromtimestamp(start, UTC).replace(tzinfo=None),
        "clock_is_local": activity.clock_is_local,
        "time_zone": zone,
        "utc_offset_s": offset,
        "sport": activity.sport,
        "title": re.sub("[\0\ud800-\udfff]", "", activity.title or "").strip() or None,
        "is_race": activity.is_race,
        "sensor": activity.sensor,
        "rating": activity.rating,
        "active_s": active_s,
        "elapsed_s": max(file_elapsed_s or span_s, active_s),
        "has_timer": bool(file_active_s),
        "spans_s": _compute_spans(time - start, paused) if span_s else np.array([0, active_s]),
        "distance_m": distance_m or _sum_distance(samples["distance"]) or distance_m,
        "samples": len(time),
        "summary_version": SUMMARY_VERSION,
        "channels": sum(not np.isnan(samples[channel.name]).all() for channel in CHANNELS),
        "avg_heart_rate_bpm": validate_number(
            activity.heart_rate_bpm, HEART_RATE.low, HEART_RATE.high
        ),
        "avg_power_w": validate_number(activity.power_w, 1, POWER.high),
        "elevation_gain_m": validate_number(activity.elevation_gain_m, 0, MAX_ELEVATION_GAIN_M),
        "metrics": activity.metrics,
    }
    samples = samples | {"time": time - start}
    if len(time):
        row |= summarise_samples(samples, paused, activity.sport)
    row |= build_lap_columns(activity.laps, samples, start)
    lengths = activity.lengths and activity.lengths | {"time": activity.lengths["time"] - start}
    dropped_count = len(activity.samples.get("time", ())) - len(time)
    note = f"Left out {pluralize(dropped_count, 'sample')} without a plausible time."
    notes = (*activity.notes, note) if dropped_count > 0 else activity.notes
    profiles = compute_profiles(samples) if len(time) else ()
    return Recording(row, samples, lengths, notes, activity.anomalies, profiles)


def _resolve_start(activity: Activity, time: np.ndarray) -> float:
    """Return start of `activity`, unless the first sample `time` is earlier or an hour later."""
    file_start = validate_number(activity.start, MIN_TIMESTAMP, MAX_TIMESTAMP)
    if len(time):
        return file_start if file_start and 0 <= time[0] - file_start < 3_600 else float(time[0])
    if file_start is None:
        raise InvalidDataError("The activity has no date between 1990 and 2100.")
    return file_start


def _resolve_time_zone(
    activity: Activity, samples: Columns, start: float
) -> tuple[str | None, int | None]:
    """Return the time zone and the UTC offset of `activity` at `start`, each None if unknown.

    An offset of zero in the file counts as unknown: many devices write it in every time zone.
    """
    file_offset = activity.utc_offset_s or None
    fixes = np.flatnonzero(~np.isnan(samples["latitude"]))
    if activity.virtual or not len(fixes):
        return None, file_offset

    fix = fixes[min(len(fixes) // 2, 60)]  # The first fixes can be stale.
    try:
        zone = ZoneInfo(tzfpy.get_tz(samples["longitude"][fix], samples["latitude"][fix]))
    except ValueError, ZoneInfoNotFoundError:
        return None, file_offset
    zone_offset = get_utc_offset(zone, start)
    return (zone.key, zone_offset) if file_offset in (None, zone_offset) else (None, file_offset)


def get_utc_offset(zone: ZoneInfo, utc_s: float) -> int:
    """Return the offset of `zone`, in seconds, at Unix time `utc_s`."""
    offset = datetime.fromtimestamp(utc_s, zone).utcoffset()
    return int(offset.total_seconds()) if offset else 0


def _compute_spans(time: np.ndarray, paused: NDArray[np.bool_]) -> np.ndarray:
    """Return the alternating start and end times of the spans of `time` between long pauses."""
    breaks = np.flatnonzero(paused[1:] & (np.diff(time) >= MIN_BREAK_S))
    return np.sort(np.concatenate([[0], time[breaks], time[breaks + 1], time[-1:]]))


def _sum_distance(distance: np.ndarray) -> float:
    """Return the total of the cumulative `distance`, which some devices reset at each lap."""
    valid_values = distance[~np.isnan(distance)]
    steps = np.diff(valid_values)
    restarted = valid_values[1:] < valid_values[:-1] / 2
    return float(np.where(restarted, valid_values[1:], steps).sum().clip(0))
