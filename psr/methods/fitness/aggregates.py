"""SUM, AVG and MAX of the sessions before a day, weighted by a Fitness-Fatigue kernel."""

import numpy as np
import pandas as pd

from psr.methods.fitness.kernel import Kernel

HORIZON_TIME_CONSTANTS = 20  # Older sessions have weights below 1e-8.


def compute_kernel_aggregates(
    sessions: pd.DataFrame, days: np.ndarray, kernel: Kernel
) -> pd.DataFrame:
    """Return features.fitness_fatigue_aggregates without a specifier, in time linear in `days`.

    `sessions` is indexed by ascending day number, and has a column per measure.
    """
    session_days, values = sessions.index.to_numpy(), sessions.to_numpy(float)
    taus, factors = np.maximum(kernel[:3], 1e-9), np.array([1, -1, -kernel.k])
    starts = np.searchsorted(session_days, days - HORIZON_TIME_CONSTANTS * taus.max())
    stops = np.searchsorted(session_days, days)
    counts = np.vstack([np.zeros(values.shape[1]), np.isfinite(values).cumsum(axis=0)])[stops]
    rows = []
    for day, start, stop, count in zip(days, starts, stops, counts, strict=True):
        weights = np.exp((session_days[start:stop, None] - day) / taus) @ factors
        weighted = weights[:, None] * values[start:stop]
        total = np.nansum(weighted, axis=0)
        maximum = np.nan_to_num(np.fmax.reduce(weighted, axis=0, initial=np.nan))
        mean = total / np.where(count > 0, count, np.nan)
        rows.append([weights.sum(), *np.column_stack([total, mean, maximum]).ravel()])
    names = [f"{function}_{measure}" for measure in sessions for function in ("sum", "avg", "max")]
    return pd.DataFrame(rows, columns=["count", *names])
