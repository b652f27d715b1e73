"""FIT activity files: one activity per session message."""

from dataclasses import replace

import numpy as np

from psr.errors import InvalidDataError
from psr.loaders.devices.activity import (
    Activity,
    Columns,
    NoActivityError,
    coalesce,
    select_rows,
    validate_number,
)
from psr.loaders.devices.fit_decoder import FitFile
from psr.loaders.devices.fit_samples import read_lengths, read_samples
from psr.loaders.devices.fit_sports import read_sports
from psr.loaders.limits import MAX_ACTIVITIES, check_limit

FIT_EPOCH_S = 631_065_600  # 1989-12-31T00:00Z.
MIN_ABSOLUTE_TIMESTAMP = 0x10000000  # Smaller timestamps are seconds since power-on.
TIMER_EVENT, START_EVENT_TYPE = 0, 0
# The source_type and device_type of an ANT+ and of a Bluetooth heart-rate sensor.
EXTERNAL_HEART_RATE_SENSORS = {(1, 120), (3, 1)}


def read_fit(content: bytes) -> list[Activity]:
    """Return the activities in the FIT file `content`."""
    file = FitFile(content)
    file_type = next(iter(file["file_id"].read_labels("type")), None)
    if file_type not in ("activity", "activity_summary", None):
        raise NoActivityError(
            f"The file is a FIT {file_type.partition('_')[0]} file, not an activity."
        )
    samples, lengths, laps = read_samples(file), read_lengths(file), _read_laps(file)
    samples["resumes"] = _flag_resumes(file, samples["time"])
    legs = _read_sessions(file) or [_build_unfinished_activity(file, samples)]
    starts = np.array([leg.start for leg in legs])
    time_shift, clock_is_local, utc_offset_s = _resolve_clock(
        file, samples["time"].max(initial=starts[-1])
    )
    unread_note = f"The last {file.unread_bytes:,} bytes could not be read."
    notes = (unread_note,) if file.unread_bytes > 2 else ()
    if not file.has_checksum and not notes and not legs[0].notes:
        notes = ("The file has no checksum, so corruption cannot be detected.",)
    if not clock_is_local:  # Samples from before the clock was set have no date.
        samples["time"][samples["time"] < MIN_ABSOLUTE_TIMESTAMP] = np.nan
    is_from_zwift = "zwift" in file["file_id"].read_labels("manufacturer")
    sensor = _describe_sensor(file)

    def select_leg(columns: Columns, leg: int) -> Columns:
        if len(legs) > 1:
            leg_indices = np.searchsorted(starts[1:], columns["time"], side="right")
            columns = select_rows(columns, leg_indices == leg)
        return columns | {"time": columns["time"] + time_shift}

    return [
        replace(
            leg,
            start=starts[i] + time_shift,
            clock_is_local=clock_is_local,
            utc_offset_s=utc_offset_s,
            virtual=leg.virtual or is_from_zwift,
            sensor=sensor,
            samples=_rebase_distance(select_leg(samples, i), leg) if i else select_leg(samples, i),
            laps=select_leg(laps, i),
            lengths=_apply_pool_length(select_leg(lengths, i), file),
            notes=leg.notes + notes,
        )
        for i, leg in enumerate(legs)
    ]


def _describe_sensor(file: FitFile) -> str | None:
    """Return the manufacturer and product number of `file`, and any external heart-rate sensor."""
    file_id, devices = file["file_id"], file["device_info"]
    if not (manufacturer := next(iter(file_id.read_labels("manufacturer")), None)):
        return None
    model = f"{manufacturer} {np.fmax(file_id['product'][0], 0):.0f}"
    types = zip(devices["source_type"].tolist(), devices["device_type"].tolist(), strict=True)
    return f"{model} with strap" if EXTERNAL_HEART_RATE_SENSORS.intersection(types) else model


def _read_sessions(file: FitFile) -> list[Activity]:
    sessions = file["session"]
    check_limit(len(sessions), MAX_ACTIVITIES, "activities")
    elapsed, active = sessions["total_elapsed_time"], sessions["total_timer_time"]
    starts = coalesce(sessions["start_time"], sessions["timestamp"] - elapsed)
    sports, sub_sports = read_sports(sessions), sessions.read_labels("sub_sport")
    rating, distance = sessions["workout_rpe"] / 10, sessions["total_distance"]
    heart_rate, power = sessions["avg_heart_rate"], sessions["avg_power"]
    legs = {
        starts[i]: Activity(
            "fit",
            start=starts[i],
            virtual=sub_sports[i] == "virtual_activity",
            sport=sports[i],
            rating=validate_number(rating[i], 0.1, 10.1),
            active_s=validate_number(active[i]),
            elapsed_s=validate_number(elapsed[i]),
            distance_m=validate_number(distance[i]),
            heart_rate_bpm=validate_number(heart_rate[i]),
            power_w=validate_number(power[i]),
            elevation_gain_m=validate_number(sessions["total_ascent"][i]),
        )
        # Of sessions with equal starts, keep the longest, and prefer a leg to a total.
        for i in np.lexsort((np.fmax(active, 0), np.array(sports) != "multisport"))
        if starts[i] > 0
    }
    return [legs[start] for start in sorted(legs)]


def _read_laps(file: FitFile) -> Columns:
    laps = file["lap"]
    elapsed = laps["total_elapsed_time"]
    return {
        "time": coalesce(laps["start_time"], laps["timestamp"] - elapsed),
        "duration": coalesce(laps["total_timer_time"], elapsed),
        "distance": laps["total_distance"],
        "power": laps["avg_power"],
        "heart_rate": laps["avg_heart_rate"],
    }


def _build_unfinished_activity(file: FitFile, samples: Columns) -> Activity:
    """Return an activity without totals, for a `file` that ends before its session message."""
    if not len(samples["time"]):
        if file.unread_bytes or not len(file["file_id"]):
            raise InvalidDataError(
                "The file ends before its first sample.", hint="Download it again."
            )
        raise NoActivityError("The file has no time and no samples.")
    sport_messages = file["sport"] if len(file["sport"]) else file["lap"]
    return Activity(
        "fit",
        start=np.median(samples["time"][:3]),
        sport=next(iter(read_sports(sport_messages)), None),
        notes=("The file is unfinished, so its totals are computed from its samples.",),
    )


def _resolve_clock(file: FitFile, start: float) -> tuple[float, bool, int | None]:
    """Return the shift from the timestamps of `file` to Unix time, `clock_is_local` and the UTC
    offset.
    """
    summary = file["activity"]
    local_times = summary["local_timestamp"]
    offsets = (local_times - summary["timestamp"])[local_times >= MIN_ABSOLUTE_TIMESTAMP]
    offset = offsets[0] if len(offsets) else np.nan
    if start >= MIN_ABSOLUTE_TIMESTAMP:
        return FIT_EPOCH_S, False, round(offset / 900) * 900 if abs(offset) <= 14.1 * 3600 else None
    if np.isnan(offset):
        raise InvalidDataError("The device's clock was never set, so the activity has no date.")
    return FIT_EPOCH_S + offset, True, None


def _flag_resumes(file: FitFile, time: np.ndarray) -> np.ndarray:
    """Return 1 for each sample `time` that follows a timer event in `file`, else 0."""
    events = file["event"]
    is_timer = events["event"] == TIMER_EVENT
    # Within one second, a start precedes the sample and a stop follows it.
    event_times = events["timestamp"][is_timer] + 0.5 * (
        events["event_type"][is_timer] != START_EVENT_TYPE
    )
    event_times.sort()
    event_counts = np.concatenate([[0], event_times.searchsorted(time, side="right")])
    return (event_counts[1:] > event_counts[:-1]).astype(float)


def _rebase_distance(samples: Columns, leg: Activity) -> Columns:
    """Subtract the initial distance of `samples` if it accumulates from the legs before `leg`."""
    distance = samples["distance"]
    valid_values = distance[~np.isnan(distance)]
    if len(valid_values) and valid_values[-1] > (leg.distance_m or 0):
        return samples | {"distance": distance - valid_values[0]}
    return samples


def _apply_pool_length(lengths: Columns, file: FitFile) -> Columns:
    """Give `lengths` the pool length in `file`, which is more exact than speed times duration."""
    pool_m = next(filter(None, map(validate_number, file["session"]["pool_length"])), None)
    return lengths | {"distance": np.full(len(lengths["time"]), pool_m)} if pool_m else lengths
