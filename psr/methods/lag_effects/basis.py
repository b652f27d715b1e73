"""The spline basis of lag curves, and the training before each outcome in that basis."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

KNOT_DAYS = np.array([1, 2, 4, 7, 11, 15, 20, 26, 33, 42, 52, 66, 84])
MAX_LAG_DAYS = int(KNOT_DAYS[-1])
LAG_DAYS = np.arange(1, MAX_LAG_DAYS + 1)
# Linear splines, shaped (lag, knot). A curve's coefficients are its values at `KNOT_DAYS`.
LAG_BASIS = np.column_stack([np.interp(LAG_DAYS, KNOT_DAYS, row) for row in np.eye(len(KNOT_DAYS))])
RECENT_DAYS, MIN_KNOWN_RECENT_DAYS = 28, 14


def build_lag_history(daily_values: np.ndarray, first_day: int, days: np.ndarray) -> np.ndarray:
    """Return the values 1 to `MAX_LAG_DAYS` days before each of `days`, shaped (row, lag).

    `daily_values` starts on day number `first_day`, and is NaN where the log has no value. Those
    days take the mean of the row's known days, so no row depends on its own day or a later one.
    A row is NaN if fewer than `MIN_KNOWN_RECENT_DAYS` of its last `RECENT_DAYS` are known.
    """
    padding = np.full(MAX_LAG_DAYS, np.nan)
    windows = sliding_window_view(np.concatenate([padding, daily_values, padding]), MAX_LAG_DAYS)
    history = windows[np.clip(days - first_day, 0, len(windows) - 1), ::-1]
    is_known = np.isfinite(history)
    mean = np.nansum(history, axis=1) / np.maximum(is_known.sum(axis=1), 1)
    history = np.where(is_known, history, mean[:, None])
    history[is_known[:, :RECENT_DAYS].sum(axis=1) < MIN_KNOWN_RECENT_DAYS] = np.nan
    return history
