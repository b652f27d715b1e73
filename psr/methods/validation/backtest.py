"""Forward validation against baselines that use no training data."""

from dataclasses import dataclass

import numpy as np

from psr.methods.noise.covariates import Covariates
from psr.methods.subgroups.min_p import ALPHA
from psr.methods.validation.comparison import compare_with_baselines

BASELINES = ("mean", "last result", "trend")
BATCH_COUNT = 20  # Adjacent errors are correlated, so they are tested in batches.


@dataclass(frozen=True)
class Backtest:
    """Forecasts of `rows`, each made from earlier days only."""

    rows: np.ndarray
    actual: np.ndarray
    forecast: np.ndarray
    baselines: dict[str, np.ndarray]

    @property
    def rmse(self) -> float:
        return _compute_rmse(self.forecast - self.actual)

    @property
    def baseline_rmse(self) -> dict[str, float]:
        return {
            name: _compute_rmse(forecast - self.actual) for name, forecast in self.baselines.items()
        }

    @property
    def beats_baselines(self) -> bool:
        return self.p_value <= ALPHA

    @property
    def p_value(self) -> float:
        """The p-value that the squared errors are below those of every baseline."""
        batches = np.arange(len(self.rows)) * BATCH_COUNT // max(len(self.rows), 1)
        baseline_errors = (baseline - self.actual for baseline in self.baselines.values())
        errors = self.forecast - self.actual
        return compare_with_baselines(errors, baseline_errors, batches)


def run_backtest(y: np.ndarray, covariates: Covariates, forecast: np.ndarray) -> Backtest:
    """Pair `forecast` of `y` with the baselines. NaN in `forecast` excludes a row."""
    rows = np.flatnonzero(np.isfinite(forecast))
    table = _forecast_baselines(y, covariates, rows)
    return Backtest(rows, y[rows], forecast[rows], dict(zip(BASELINES, table, strict=True)))


def compute_event_levels(y: np.ndarray, event: np.ndarray, train_size: int) -> np.ndarray:
    """Return per row the mean `y` of its `event` in the first `train_size` rows, or NaN if none.

    Dividing by it cancels the personal best or median that `y` was scaled with, which depends on
    later races.
    """
    if (event == event[0]).all() or (y <= 0).any():
        return np.ones(len(y))
    counts = np.bincount(event[:train_size], minlength=event.max() + 1)
    totals = np.bincount(event[:train_size], y[:train_size], minlength=event.max() + 1)
    return (totals / np.where(counts > 0, counts, np.nan))[event]


def _forecast_baselines(
    y: np.ndarray, covariates: Covariates, rows: np.ndarray
) -> list[np.ndarray]:
    """Return each of `BASELINES` for `rows`, from running sums over the earlier days."""
    event = covariates.event * (not (y <= 0).any())
    day = 1.0 * (covariates.day - covariates.day[0])
    last, indices = np.searchsorted(day, day[rows]) - 1, np.arange(len(rows))
    terms = np.stack([day**0, day, day**2, y, day * y])[..., None] * np.eye(event.max() + 1)[event]
    counts, days, squares, totals, products = terms.cumsum(axis=1)[:, last]
    # As in `compute_event_levels`, each result is relative to the mean of its event so far.
    levels = totals / np.where(counts > 0, counts, np.nan) if event.any() else np.ones_like(totals)
    count, level = last + 1, levels[indices, event[rows]]
    mean, mean_day = np.nansum(totals / levels, axis=1) / count, days.sum(axis=1) / count
    covariance = np.nansum(products / levels, axis=1) - count * mean * mean_day
    slope = covariance / np.maximum(squares.sum(axis=1) - count * mean_day**2, 1)
    latest = y[last] / levels[indices, event[last]]
    return [level * value for value in (mean, latest, mean + slope * (day[rows] - mean_day))]


def _compute_rmse(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))
