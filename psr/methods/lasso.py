"""A sparse linear model of many features (Knobbe et al., section 4.1), tested forward in time."""

import sys
import warnings
from dataclasses import dataclass
from functools import cache
from importlib import import_module

import numpy as np
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.linear_model import lasso_path
lazy from sklearn.model_selection import KFold

from psr.methods.noise.covariates import Covariates
from psr.methods.validation.backtest import Backtest, compute_event_levels, run_backtest

# Fractions of the smallest penalty that sets every coefficient to zero.
PENALTY_FRACTIONS = np.geomspace(1, 0.05, 16)
MIN_TRAIN_SIZE = 10
REFIT_COUNT = 20
PUBLISHED_FOLDS = 10


@dataclass(frozen=True)
class LassoFit:
    weights: np.ndarray  # Change in y per standard deviation of each feature.
    fitted: np.ndarray
    training_r2: float
    backtest: Backtest


def fit_lasso(
    features: np.ndarray, y: np.ndarray, covariates: Covariates, *, as_published: bool, seed: int
) -> LassoFit:
    """Minimise |`y` − `features`·b|² / 2n + λ|b|₁.

    The backtest refits `REFIT_COUNT` times and forecasts the following rows with the penalty of
    least error so far. The final penalty is selected likewise or, with `as_published`, by ten-fold
    cross-validation shuffled with `seed`.
    """
    _import_linear_models()
    row_count = len(y)
    starts = np.linspace(max(MIN_TRAIN_SIZE, row_count // 4), row_count, REFIT_COUNT + 1)[
        :-1
    ].astype(int)
    starts = np.unique(np.searchsorted(covariates.day, covariates.day[starts]))
    starts = starts[starts > 1]
    forecast, loss = np.full(row_count, np.nan), np.zeros(len(PENALTY_FRACTIONS))
    for start, stop in zip(starts, [*starts[1:], row_count], strict=False):
        level = compute_event_levels(y, covariates.event, start)
        _, path = _fit_lasso_path(features[:start], (y / level)[:start], features[start:stop])
        forecast[start:stop] = path[:, loss.argmin()] * level[start:stop]
        loss += np.nansum((path - (y / level)[start:stop, None]) ** 2, axis=0)

    level = compute_event_levels(y, covariates.event, row_count)
    if as_published:
        loss[:] = 0
        for train, test in KFold(PUBLISHED_FOLDS, shuffle=True, random_state=seed).split(y):
            _, path = _fit_lasso_path(features[train], (y / level)[train], features[test])
            loss += ((path - (y / level)[test, None]) ** 2).sum(axis=0)
    weights, path = _fit_lasso_path(features, y / level, features)
    fitted = path[:, loss.argmin()] * level
    r2 = 1 - np.mean((y - fitted) ** 2) / y.var()
    return LassoFit(weights[:, loss.argmin()], fitted, r2, run_backtest(y, covariates, forecast))


@cache
def _import_linear_models() -> None:
    """Import scikit-learn's linear models, and defer the parts of SciPy that they import.

    Those, above all `scipy.stats`, take longer to import than the fits take.
    """
    sys.set_lazy_imports_filter(
        lambda importer, name, _: str(importer).startswith("sklearn") and name.startswith("scipy")
    )
    sys.set_lazy_imports("all")
    try:
        import_module("sklearn.linear_model")
    finally:
        sys.set_lazy_imports("normal")
        sys.set_lazy_imports_filter(None)


def _fit_lasso_path(
    train_features: np.ndarray, y: np.ndarray, test_features: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fit `y` on `train_features`; return weights and `test_features` predictions per penalty."""
    is_finite = np.isfinite(train_features)
    mean = np.nansum(train_features, axis=0) / np.maximum(is_finite.sum(axis=0), 1)
    x = np.nan_to_num(train_features - mean)
    scale = np.where(x.std(axis=0) > 1e-9, x.std(axis=0), np.inf)
    x, centered_y = x / scale, y - y.mean()
    max_penalty = max(np.abs(centered_y @ x).max() / len(y), 1e-12)
    with warnings.catch_warnings():
        # Adjacent windows are nearly collinear: slow convergence does not affect predictions.
        warnings.simplefilter("ignore", ConvergenceWarning)
        _, weights, _ = lasso_path(x, centered_y, alphas=max_penalty * PENALTY_FRACTIONS, tol=1e-3)
    return weights, y.mean() + np.nan_to_num(test_features - mean) / scale @ weights
