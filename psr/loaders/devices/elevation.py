"""Compute a recording's total ascent from its altitude samples."""

from typing import Any

import numpy as np

from psr.loaders.devices.resampling import ResampledRecording
from psr.loaders.devices.series import repeat_edges
lazy from psr.loaders.devices.series_kernels import accumulate_rises, sum_ascents

SMOOTHING_S = 15
# A smaller reversal is sensor noise.
HYSTERESIS_M = 2.0
# A faster change is a recalibration of the altimeter, or a pause.
MAX_VERTICAL_SPEED_M_S = 3.0


def summarise_elevation(recording: ResampledRecording) -> dict[str, Any]:
    """Return `altitude_gain_m`, which is None if `recording` has no altitude."""
    altitude = recording.channels["altitude"]
    altitude = altitude[~np.isnan(altitude)]
    if len(altitude) <= SMOOTHING_S or recording.sport == "swimming":
        return {"altitude_gain_m": None}
    profile = accumulate_rises(altitude, MAX_VERTICAL_SPEED_M_S, SMOOTHING_S)
    padded = repeat_edges(profile, SMOOTHING_S, SMOOTHING_S)
    smoothed = np.convolve(padded, np.full(SMOOTHING_S, 1 / SMOOTHING_S), "valid")
    return {"altitude_gain_m": round(sum_ascents(smoothed, HYSTERESIS_M), 1)}
