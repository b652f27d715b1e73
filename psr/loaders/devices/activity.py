"""The format-independent output of a device file reader."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from psr.errors import InvalidDataError
from psr.loaders.anomalies import Anomaly

FloatArray = NDArray[np.float64]
# Columns of equal length, with NaN for a missing value. "time" is in seconds since 1970.
Columns = dict[str, FloatArray]


class NoActivityError(InvalidDataError):
    """A valid device file contains no training. An example is a watch's settings file."""


@dataclass(frozen=True)
class Activity:
    """One session, or one leg of a multisport session. A total that the file lacks is None.

    `start` is in seconds since 1970: in UTC, or in local time if `clock_is_local`. `samples` has
    "time", any of the `CHANNELS`, and optionally "resumes", which is 1 at the first sample after a
    pause that the file marks.
    """

    format: str
    start: float | None = None
    clock_is_local: bool = False
    utc_offset_s: int | None = None
    virtual: bool = False
    sport: str | None = None
    title: str | None = None
    is_race: bool = False
    sensor: str | None = None  # The device's model, and the type of its heart-rate sensor.
    rating: float | None = None
    active_s: float | None = None
    elapsed_s: float | None = None
    distance_m: float | None = None
    heart_rate_bpm: float | None = None
    power_w: float | None = None
    elevation_gain_m: float | None = None
    metrics: str | None = None  # As `attach_metrics` encodes them.
    samples: Columns = field(default_factory=dict)
    lengths: Columns = field(default_factory=dict)
    laps: Columns = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    anomalies: tuple[Anomaly, ...] = ()


def select_rows(
    columns: Columns, selector: NDArray[np.bool_] | NDArray[np.intp] | slice
) -> Columns:
    """Index each array of `columns` with `selector`."""
    return {name: values[selector] for name, values in columns.items()}


def coalesce(preferred: FloatArray, *fallbacks: FloatArray) -> FloatArray:
    """Fill the NaNs of `preferred` from `fallbacks`, in order."""
    for fallback in fallbacks:
        preferred = np.where(np.isnan(preferred), fallback, preferred)
    return preferred


def validate_number(value: float | None, low: float = 0, high: float = np.inf) -> float | None:
    """Return `value` as a float, or None if it is missing or outside [`low`, `high`)."""
    return float(value) if value is not None and low <= value < high else None
