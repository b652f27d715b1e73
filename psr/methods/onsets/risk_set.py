"""The days on which an onset could have been reported, and what preceded each of them.

Whether a day is at risk, and its exposures, depend only on earlier days.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from psr.methods.baseline_scores import compute_moments
from psr.methods.lag_effects.basis import LAG_DAYS, build_lag_history

EPISODE_GAP_DAYS = 7  # As in features.episode: an earlier report would continue the episode.
MAX_INACTIVE_DAYS = 7
MAX_REST_DAYS = 14  # As in psr.find_logged_periods.
MAX_EXPOSURE_SD = 3


@dataclass(frozen=True)
class Window:
    """The mean over lags `first` to `last`. A spike is that minus the mean of the last 28 days."""

    first: int
    last: int
    is_spike: bool = False

    def compute_weights(self) -> np.ndarray:
        weights = np.isin(LAG_DAYS, range(self.first, self.last + 1)) / (self.last - self.first + 1)
        return weights - Window(1, 28).compute_weights() if self.is_spike else weights


CURVE_WINDOWS = Window(1, 3), Window(4, 7), Window(8, 14), Window(15, 28), Window(29, 56)
WINDOWS = *CURVE_WINDOWS, Window(1, 7), Window(1, 14), Window(1, 28), Window(1, 7, is_spike=True)
WINDOW_WEIGHTS = np.column_stack([window.compute_weights() for window in WINDOWS])


@dataclass(frozen=True)
class RiskSet:
    """One element or row per athlete and day at risk, ordered by athlete and then by day.

    Attributes:
        athlete_index: Consecutive from 0. Each athlete has an onset.
        day: The number of the day.
        is_onset: Whether an episode began on it.
        recovery_days: The days since the last episode ended, or infinity.
        exposures: Shaped (row, input, window), in SDs from the athlete's mean. Unknown is 0.
        sd: Shaped (input, window): the median of the athletes' SDs, in the input's unit.
    """

    athlete_index: np.ndarray
    day: np.ndarray
    is_onset: np.ndarray
    recovery_days: np.ndarray
    exposures: np.ndarray
    sd: np.ndarray


def find_last_index(mask: np.ndarray) -> np.ndarray:
    """Return for each index the latest one up to it where `mask` is true, or -1."""
    return np.maximum.accumulate(np.where(mask, np.arange(len(mask)), -1))


def fill_rest_days(totals: np.ndarray) -> np.ndarray:
    """Return `totals`, shaped (input, day), with zeros for `MAX_REST_DAYS` after each session.

    Otherwise a long injury would turn the rest days before its onset into missing data.
    """
    last_index = find_last_index((totals > 0).any(axis=0))
    is_rest = (last_index >= 0) & (np.arange(len(last_index)) - last_index <= MAX_REST_DAYS)
    is_rest &= np.isnan(totals).all(axis=0)
    return np.where(is_rest & np.isfinite(totals[:, last_index]), 0, totals)


def build_athlete_risk_set(
    first_day: int, totals: np.ndarray, readings: np.ndarray, episodes: np.ndarray
) -> RiskSet | None:
    """Return one athlete's risk set, or None if it has no onset.

    `totals` and `readings` are shaped (input, day) and start on `first_day`. `episodes` has a row
    of onset and last day for each. A day is at risk if it is outside the episodes, and a session
    or reading in the last `MAX_INACTIVE_DAYS` shows that the athlete was reporting.
    """
    days = first_day + np.arange(totals.shape[1])
    last_index = find_last_index((totals > 0).any(axis=0) | np.isfinite(readings).any(axis=0))[:-1]
    days = days[1:][(last_index >= 0) & (days[1:] - days[last_index] <= MAX_INACTIVE_DAYS)]
    onsets, last_days = episodes[np.argsort(episodes[:, 0])].T
    recovery_days = days - np.concatenate([[-np.inf], last_days])[np.searchsorted(onsets, days)]
    is_at_risk = recovery_days > EPISODE_GAP_DAYS
    days, recovery_days = days[is_at_risk], recovery_days[is_at_risk]
    exposures = np.array(
        [
            (build_lag_history(series, first_day, days) @ WINDOW_WEIGHTS).T
            for series in (*fill_rest_days(totals), *readings)
        ]
    )
    has_history = np.isfinite(exposures).any(axis=(0, 1))
    days, exposures = days[has_history], exposures[..., has_history]
    if not (is_onset := np.isin(days, onsets)).any():
        return None
    _, mean, sd = compute_moments(exposures)
    sd[sd <= 1e-9 * np.abs(mean).max(axis=1, keepdims=True)] = np.nan
    standardized = np.nan_to_num((exposures - mean[..., None]) / sd[..., None])
    clipped = standardized.clip(-MAX_EXPOSURE_SD, MAX_EXPOSURE_SD).transpose(2, 0, 1)
    return RiskSet(np.zeros_like(days), days, is_onset, recovery_days[has_history], clipped, sd)


def concatenate_risk_sets(parts: Sequence[RiskSet]) -> RiskSet:
    """Return the risk set of the athletes that each have one of `parts`."""
    sds = np.ma.masked_invalid([part.sd for part in parts])
    return RiskSet(
        np.repeat(np.arange(len(parts)), [len(part.day) for part in parts]),
        np.concatenate([part.day for part in parts]),
        np.concatenate([part.is_onset for part in parts]),
        np.concatenate([part.recovery_days for part in parts]),
        np.concatenate([part.exposures for part in parts]),
        np.ma.filled(np.ma.median(sds, axis=0), np.nan),
    )
