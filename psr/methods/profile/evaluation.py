"""Held-out errors of the elastic net and of its baselines."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from psr.methods.profile.dataset import ProfileDataset
from psr.methods.profile.distributions import DISTANCE_COLUMN
from psr.methods.profile.equation import PredictiveEquation
from psr.methods.profile.net import MultiResolutionElasticNet
from psr.methods.subgroups.min_p import ALPHA
from psr.methods.validation.comparison import compare_with_baselines

type Fitter = Callable[[pd.DataFrame, np.ndarray], MultiResolutionElasticNet]


@dataclass(frozen=True)
class HeldOutErrors:
    """The root mean square of log(actual / predicted), for the net and for each baseline.

    `p` is from `compare_with_baselines`, over the held-out runners or periods.
    """

    profile: float
    baselines: dict[str, float]
    p: float

    @property
    def outperforms_baselines(self) -> bool:
        return self.profile < min(self.baselines.values()) and self.p <= ALPHA


def compute_held_out_residuals(
    dataset: ProfileDataset,
    train_mask: np.ndarray,
    test_mask: np.ndarray,
    net: MultiResolutionElasticNet,
    fit: Fitter,
) -> pd.DataFrame:
    """Return log(actual / predicted) on `test_mask`, for each resolution of `net` and baseline."""
    design = dataset.design
    equations: dict[int | str, PredictiveEquation] = {
        resolution: resolution_fit.equation for resolution, resolution_fit in net.fits_.items()
    }
    equations["covariates"] = fit(dataset.scalars, train_mask).equation_
    equations["distance"] = fit(design[[DISTANCE_COLUMN]], train_mask).equation_
    rows = design[test_mask]
    residuals = {
        name: np.log(dataset.seconds[test_mask] / equation.predict(rows))
        for name, equation in equations.items()
    }
    return pd.DataFrame(residuals, index=np.flatnonzero(test_mask))


def compute_time_baseline_residuals(
    dataset: ProfileDataset, train_mask: np.ndarray, test_mask: np.ndarray, fit: Fitter
) -> tuple[np.ndarray, np.ndarray]:
    """Return the residuals on `test_mask` of the last-result baseline and of a linear trend."""
    power_law = fit(dataset.design[[DISTANCE_COLUMN]], train_mask).equation_
    form = pd.Series(np.log(dataset.seconds / power_law.predict(dataset.design)))
    previous = form.groupby([dataset.runner, dataset.day]).mean().groupby(level=0).shift().fillna(0)
    trend = np.polynomial.Polynomial.fit(dataset.day[train_mask], form[train_mask], 1)(dataset.day)
    return (form.to_numpy() - previous.to_numpy()[dataset.period])[test_mask], (
        form - trend
    ).to_numpy()[test_mask]


def summarize_residuals(residuals: pd.DataFrame, groups: np.ndarray) -> HeldOutErrors:
    """Return the RMSE of `residuals`, and a test against every baseline, paired by `groups`."""
    columns = residuals[[name for name in residuals if isinstance(name, str)]]
    errors, baseline_errors = (columns**2).mean() ** 0.5, columns.drop(columns="profile")
    p = compare_with_baselines(columns["profile"].to_numpy(), baseline_errors.to_numpy().T, groups)
    return HeldOutErrors(float(errors["profile"]), errors.drop("profile").to_dict(), p)


def summarize_by_resolution(residuals: pd.DataFrame, groups: np.ndarray) -> pd.DataFrame:
    """Return the RMSE of each column of `residuals`, with a 95% interval clustered by `groups`."""
    squares = residuals**2
    mean, margin = squares.mean(), 1.96 * squares.groupby(groups).mean().sem().fillna(0)
    frame = pd.DataFrame({"error": mean, "low": (mean - margin).clip(0), "high": mean + margin})
    return (frame**0.5).set_axis(pd.Index(frame.index.astype(int), name="resolution"))
