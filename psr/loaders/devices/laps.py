"""Convert a file's laps to the lap_ columns of psr.recording."""

import numpy as np

from psr.loaders.devices.activity import Columns, coalesce, select_rows
from psr.loaders.devices.channels import DISTANCE, HEART_RATE, POWER
from psr.loaders.devices.timestamps import DAY_S, MAX_DURATION_DAYS
lazy from psr.loaders.devices.series_kernels import average_segments

# A lap can start slightly before its session.
START_TOLERANCE_S = 60


def build_lap_columns(laps: Columns, samples: Columns, start: float) -> Columns:
    """Return `laps` timed from `start`, as `samples` are. The samples supply missing means.

    `laps` has "time", "duration", "distance", "power" and "heart_rate".
    """
    if not laps:
        return {}
    laps = laps | {"time": laps["time"] - start}
    is_valid = (laps["time"] >= -START_TOLERANCE_S) & (laps["duration"] > 0)
    is_valid &= laps["time"] + laps["duration"] < MAX_DURATION_DAYS * DAY_S
    laps = select_rows(laps, np.flatnonzero(is_valid)[np.argsort(laps["time"][is_valid])])
    starts_s = laps["time"].clip(0)
    ends_s = np.append(starts_s[1:], np.inf)[: len(starts_s)]
    bounds = samples["time"].searchsorted(np.column_stack([starts_s, ends_s]), side="right")
    columns = {"lap_start_s": starts_s, "lap_duration_s": laps["duration"]}
    for channel in (DISTANCE, POWER, HEART_RATE):
        values = laps[channel.name]
        is_plausible = (values >= channel.low) & (values <= channel.high) & (values > 0).any()
        values = np.where(is_plausible, values, np.nan)
        if channel is not DISTANCE:
            values = coalesce(values, average_segments(samples[channel.name], bounds))
        columns[f"lap_{channel.column}"] = values
    return columns
