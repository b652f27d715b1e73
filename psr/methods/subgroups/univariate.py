"""Fit a line and a step to each feature separately (Knobbe et al., sections 5.1 and 5.3)."""

import numpy as np
import pandas as pd
from scipy import special

from psr.methods.subgroups.split_points import CutSet, split_columns


def fit_lines(features: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    """Fit each feature by least squares. The t test's p-value is not adjusted for the search.

    A missing value counts as the feature's mean, so every R² is a fraction of the same variance.
    """
    chunks = split_columns(*features.shape)
    return pd.concat([_fit_line_chunk(features[:, c], y) for c in chunks], ignore_index=True)


def _fit_line_chunk(features: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    mean = np.nansum(features, axis=0) / np.maximum(np.isfinite(features).sum(axis=0), 1)
    x, centred = np.nan_to_num(features - mean), y - y.mean()
    squares = np.einsum("ij,ij->j", x, x)
    slope = np.divide(centred @ x, squares, out=np.zeros(len(mean)), where=squares > 1e-12)
    r2 = np.minimum(slope**2 * squares / (centred @ centred), 1)
    return pd.DataFrame(
        {
            "slope": slope,
            "intercept": y.mean() - slope * mean,
            "r2_line": r2,
            "p_line_unadjusted": special.betainc((len(y) - 2) / 2, 0.5, 1 - r2),
        }
    )


def fit_steps(features: np.ndarray, y: np.ndarray, steps: CutSet) -> pd.DataFrame:
    """Return each feature's best step: its explained variance, and the last value below it."""
    n, centred = len(y), y - y.mean()
    total = steps.sum_members(centred)
    feature = steps.feature[steps.chain]
    last, following = (features[steps.order[steps.chain, steps.size + i], feature] for i in (-1, 0))
    cuts = pd.DataFrame(
        {
            "r2_step": total**2 * n / (steps.size * (n - steps.size)) / (centred @ centred),
            "threshold": np.fmin(last, following),
        }
    )
    best = cuts["r2_step"].groupby(feature).idxmax()
    fits = cuts.loc[best].set_axis(best.index).reindex(range(features.shape[1]))
    return fits.fillna({"r2_step": 0})


def compute_explained_variance(members: np.ndarray, y: np.ndarray) -> float:
    """Return R² of the step function with the means of the subgroup and of its complement."""
    step = np.where(members, y[members].mean(), y[~members].mean())
    return float(1 - np.mean((y - step) ** 2) / y.var())
