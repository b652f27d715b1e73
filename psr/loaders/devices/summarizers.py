"""The registry of per-recording summaries.

They are computed in a load's workers, and again from the stored samples when `SUMMARY_VERSION` or
the session's sport changes (psr/jobs/activities/summary_refresh.py).
"""

from collections.abc import Callable, Container
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psr.loaders.devices.activity import Columns
from psr.loaders.devices.curves import summarise_curves
from psr.loaders.devices.effort_summary import summarise_effort
from psr.loaders.devices.elevation import summarise_elevation
from psr.loaders.devices.resampling import ResampledRecording, resample_to_seconds
from psr.loaders.devices.steady_state import summarise_steady_state
from psr.loaders.devices.summary import summarise_channels
from psr.loaders.devices.work_intervals import summarise_work_intervals

# Returns columns of psr.recording: Python scalars, or one-dimensional arrays for real[] and
# integer[]. A column that does not apply to the sport is None, which clears an earlier value.
type Summarizer = Callable[[ResampledRecording], dict[str, Any]]

# Increment this, and add a migration, in a release that adds or changes a summarizer.
SUMMARY_VERSION = 2
SUMMARIZERS: tuple[Summarizer, ...] = (
    summarise_channels,
    summarise_steady_state,
    summarise_elevation,
    summarise_effort,
    summarise_curves,
    summarise_work_intervals,
)  # fmt: skip


def summarise_samples(
    samples: Columns,
    paused: NDArray[np.bool_],
    sport: str | None,
    omit: Container[Summarizer] = (),
) -> dict[str, Any]:
    """Return the columns of the `SUMMARIZERS` not in `omit`. `samples` are timed from the start."""
    recording = resample_to_seconds(samples, paused, sport)
    summary = {
        "summary_version": SUMMARY_VERSION,
        "summary_sport": sport,
        "pause_indices": np.flatnonzero(paused).tolist(),
    }
    for summarizer in SUMMARIZERS:
        if summarizer not in omit:
            summary |= summarizer(recording)
    return summary
