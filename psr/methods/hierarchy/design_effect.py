"""Athletes who train together and race in the same conditions are not independent evidence."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from psr.methods.hierarchy.series import AthleteSeries

CLUSTER_DAYS = 7


def estimate_design_effect(squad: Sequence[AthleteSeries], weights: np.ndarray) -> float:
    """Return the factor by which common noise inflates the variance of the gain of `squad`.

    It is Moulton's 1 + (m − 1) ρx ρe for clusters of m athletes in one week. ρx is the correlation
    between athletes of training under the kernel `weights`, and ρe is that of the residuals.
    """
    frames = []
    for series in squad:
        columns = np.column_stack([series.columns[:, 0], series.columns[:, 1:] @ weights])
        y, x = (columns - series.trend_basis @ (series.trend_basis.T @ columns)).T
        residuals = y - x * (x @ y) / max(x @ x, 1e-300)
        frame = pd.DataFrame({"x": x, "residual": residuals / max(y.std(), 1e-9)})
        frames.append(frame.groupby(series.covariates.day // CLUSTER_DAYS).mean())
    weekly = pd.concat(frames).assign(count=1.0)
    squares = (weekly**2).sum()
    cross_products = (weekly.groupby(level=0).sum() ** 2).sum() - squares
    if cross_products.min() <= 0:
        return 1.0
    ratios = cross_products / squares
    return float(1 + ratios["x"] * min(ratios["residual"] / ratios["count"], 1))
