"""Clean samples: repair their order, replace invalid values by NaN, and derive channels."""

import numpy as np
from numpy.typing import NDArray

from psr.loaders.devices.activity import Activity, Columns, FloatArray
from psr.loaders.devices.channels import CHANNELS, SPEED, ChannelSpec
from psr.loaders.devices.series import compute_quantile, compute_steps
from psr.loaders.devices.timestamps import compute_gap_threshold, repair_timestamps
lazy from psr.loaders.devices.series_kernels import mask_outside_range

EARTH_RADIUS_M = 6_371_008.8
MIN_MOVING_SPEED_M_S = 0.3
MAX_GPS_SPEED_M_S = 70  # Generous, since a receiver can lag and then catch up.


def clean_samples(activity: Activity) -> tuple[Columns, NDArray[np.bool_]]:
    """Return every channel of `activity`, and a mask of the samples that end a pause."""
    raw_samples = repair_timestamps(activity.samples)
    if not len(raw_samples["time"]) and len(activity.lengths.get("time", ())):
        ends = activity.lengths["time"] + activity.lengths["duration"]
        raw_samples = repair_timestamps(
            {"time": np.sort(np.append(activity.lengths["time"], ends))}
        )
    time = raw_samples["time"]
    samples = {"time": time} | {c.name: _clean_channel(raw_samples, c) for c in CHANNELS}
    latitude, longitude = samples["latitude"], samples["longitude"]
    no_fix = np.isnan(latitude + longitude) | ((latitude == 0) & (longitude == 0))
    latitude[no_fix] = longitude[no_fix] = np.nan
    if len(activity.lengths.get("time", ())):
        samples |= _interpolate_pool_lengths(samples, activity.lengths)
    resumes = raw_samples.get("resumes", np.zeros(len(time))) > 0
    if np.isnan(samples["distance"]).all():
        samples["distance"] = _compute_gps_distance(samples, resumes)
    paused = detect_pauses(time, samples["distance"], resumes)
    if np.isnan(samples["speed"]).all():
        samples["speed"] = _derive_speed(time, samples["distance"], paused)
    return samples, paused


def _clean_channel(samples: Columns, channel: ChannelSpec) -> FloatArray:
    if channel.name in samples:
        values = np.ascontiguousarray(samples[channel.name], float)
        values, has_nonzero = mask_outside_range(values, float(channel.low), float(channel.high))
        # Many devices write zeros for a sensor that they do not have.
        if has_nonzero or channel.is_coordinate:
            return values
    return np.full(len(samples["time"]), np.nan)


def _interpolate_pool_lengths(samples: Columns, lengths: Columns) -> Columns:
    """Return the distance and speed of `samples`, interpolated within the pool `lengths`."""
    order = np.argsort(lengths["time"])
    start, duration, metres = (lengths[name][order] for name in ("time", "duration", "distance"))
    if np.isnan(metres).any():
        return {}
    length_index = np.maximum(np.searchsorted(start, samples["time"], side="right") - 1, 0)
    fraction = (samples["time"] - start[length_index]) / duration[length_index]
    speed = np.where((fraction >= 0) & (fraction <= 1), (metres / duration)[length_index], 0)
    distance = (np.cumsum(metres) - metres)[length_index] + metres[length_index] * np.clip(
        fraction, 0, 1
    )
    return {"distance": distance, "speed": speed}


def _compute_gps_distance(samples: Columns, resumes: NDArray[np.bool_]) -> FloatArray:
    """Return the cumulative distance between the fixes of `samples`, excluding pauses and jumps."""
    distance = np.full(len(resumes), np.nan)
    has_fix = ~np.isnan(samples["latitude"])
    if not has_fix.any():
        return distance
    latitude, longitude = (
        np.radians(samples["latitude"][has_fix]),
        np.radians(samples["longitude"][has_fix]),
    )
    haversine = np.sin(np.diff(latitude) / 2) ** 2
    haversine += np.cos(latitude[1:]) * np.cos(latitude[:-1]) * np.sin(np.diff(longitude) / 2) ** 2
    steps = np.append(0, 2 * EARTH_RADIUS_M * np.arcsin(np.sqrt(np.minimum(haversine, 1))))
    time = samples["time"][has_fix]
    steps[steps > MAX_GPS_SPEED_M_S * np.maximum(np.diff(time, prepend=time[0]), 1)] = 0
    steps[detect_pauses(time, np.cumsum(steps), resumes[has_fix])] = 0
    distance[has_fix] = np.cumsum(steps)
    return distance


def detect_pauses(
    time: FloatArray, distance: FloatArray, resumes: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Flag `resumes` and long gaps in `time`, except those crossed at normal speed (tunnels)."""
    steps = compute_steps(time)
    is_gap = steps > compute_gap_threshold(time)
    is_marked = resumes & (steps > 1)
    if not is_gap.any():
        return is_marked
    speed = compute_steps(distance) / np.maximum(steps, 1e-3)
    median_speed = compute_quantile(speed[~is_gap & (speed > MIN_MOVING_SPEED_M_S)], 0.5)
    kept_moving = (speed > median_speed / 2) & (speed < median_speed * 2)
    return (is_gap & ~kept_moving) | is_marked


def _derive_speed(time: FloatArray, distance: FloatArray, paused: NDArray[np.bool_]) -> FloatArray:
    """Return each sample's mean speed since the latest earlier sample that has a `distance`."""
    speed = np.full(len(time), np.nan)
    valid_indices = np.flatnonzero(~np.isnan(distance))
    predecessors = np.searchsorted(time[valid_indices], time[valid_indices]) - 1
    current, previous = (
        valid_indices[predecessors >= 0],
        valid_indices[predecessors[predecessors >= 0]],
    )
    speed[current] = (distance[current] - distance[previous]) / (time[current] - time[previous])
    return np.where(paused | (speed < 0) | (speed > SPEED.high), np.nan, speed)
