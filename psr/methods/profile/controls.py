"""The outcome of each training period, and the control variables of the band search."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import orth

from psr.methods.noise.components import Components
from psr.methods.noise.model import NoiseModel
from psr.methods.profile.dataset import ProfileDataset
from psr.methods.profile.distributions import (
    DISTANCE_COLUMN,
    DistributionProfiles,
    extract_profiles,
    list_covariates,
)

MIN_DEGREES_OF_FREEDOM = 8
MAX_COVARIATE_DOF_FRACTION = 0.3
SPARE_PERIODS_PER_TERM = 5
TIME_CONSTANTS_DAYS = np.array([30, 90, 270, 3_000])
CORRELATED_FRACTIONS = np.array([0, 0.3, 0.6, 0.8, 0.95])


@dataclass(frozen=True)
class PeriodDesign:
    """One row per period. `whitening_matrix` decorrelates the rows of `form` and `controls`."""

    form: np.ndarray
    controls: np.ndarray
    whitening_matrix: np.ndarray
    curves: dict[str, DistributionProfiles]
    runner: np.ndarray
    within_runners: bool


def get_min_period_count(runner_count: int, measure_count: int) -> int:
    """Return control count for `runner_count` and `measure_count`, plus the residual minimum."""
    return runner_count + 2 + measure_count + MIN_DEGREES_OF_FREEDOM


def build_period_design(dataset: ProfileDataset) -> PeriodDesign | None:
    """Aggregate `dataset` by period. Return None if it has too few periods.

    Ability and form both raise training speed, so the controls include a level per runner and the
    period's modal speed, as well as the time of year.
    """
    period = dataset.period
    first_rows = np.unique(period, return_index=True)[1]
    design, runner, day = (
        dataset.design.groupby(period).mean(),
        dataset.runner[first_rows],
        dataset.day[first_rows],
    )
    curves = extract_profiles(design)
    is_within_runners = len(first_rows) >= get_min_period_count(dataset.runner_count, len(curves))
    if not is_within_runners and (
        dataset.runner_count < MIN_DEGREES_OF_FREEDOM
        or len(first_rows) < get_min_period_count(1, len(curves))
    ):
        return None
    levels = (
        pd.get_dummies(runner).to_numpy(float)
        if is_within_runners
        else np.ones((len(first_rows), 1))
    )
    modal_levels = [profile.find_modal_levels() for profile in curves.values()]
    spare_count = len(first_rows) - get_min_period_count(levels.shape[1], len(curves))
    calendar = _build_calendar_columns(day, dataset.runner_count, spare_count)
    controls = np.column_stack(
        [levels, _standardize_columns(np.column_stack([*calendar, *modal_levels]))]
    )
    covariates = design[list_covariates(design)]
    controls = np.column_stack([controls, _reduce_covariates(covariates, controls)])
    form = _compute_period_form(dataset, period)
    return PeriodDesign(
        form,
        controls,
        _estimate_whitening_matrix(form, controls, runner, day),
        curves,
        runner,
        is_within_runners,
    )


def compute_residuals(controls: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the least-squares residuals of `values` on `controls`."""
    basis = orth(controls, rcond=1e-9)
    return values - basis @ (basis.T @ values)


def _compute_period_form(dataset: ProfileDataset, period: np.ndarray) -> np.ndarray:
    """Return the mean log time of each `period`, adjusted for distance.

    Distance effects are estimated within runners, since faster runners may race shorter distances.
    """
    y, distance = np.log(dataset.seconds), dataset.design[DISTANCE_COLUMN].to_numpy()
    has_few_distances = len(np.unique(distance)) <= max(3, len(y) // 6)
    distance_terms = (
        pd.get_dummies(distance).to_numpy(float) if has_few_distances else np.log(distance)[:, None]
    )
    runner_indicators = pd.get_dummies(dataset.runner).to_numpy(float)
    # The small weight lets distances that no runner shares be compared across runners.
    weighted = compute_residuals(runner_indicators, distance_terms) + 1e-3 * (
        distance_terms - distance_terms.mean(axis=0)
    )
    target = compute_residuals(runner_indicators, y) + 1e-3 * (y - y.mean())
    residuals = y - distance_terms @ np.linalg.lstsq(weighted, target, rcond=1e-8)[0]
    return np.bincount(period, residuals) / np.bincount(period)


def _build_calendar_columns(
    day: np.ndarray, runner_count: int, spare_count: int
) -> list[np.ndarray]:
    """Return a linear spline in `day` with a knot per test round, and a yearly cycle if it fits."""
    max_term_count = spare_count // SPARE_PERIODS_PER_TERM
    angle = 2 * np.pi * day / 365.25
    cycle = (
        [np.sin(angle), np.cos(angle)] if np.ptp(angle) > 2 * np.pi and max_term_count >= 2 else []
    )
    knot_count = max(0, min(round(len(day) / runner_count) - 2, max_term_count - len(cycle)))
    knots = np.quantile(day, np.linspace(0, 1, knot_count + 2)[:-1])
    return [np.maximum(day - knot, 0) for knot in knots] + cycle


def _standardize_columns(values: np.ndarray) -> np.ndarray:
    std = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(std > 1e-9, std, np.inf)


def _reduce_covariates(covariates: pd.DataFrame, controls: np.ndarray) -> np.ndarray:
    """Return as many principal components of `covariates` given `controls` as the rows support."""
    residuals = compute_residuals(
        controls,
        _standardize_columns(covariates.fillna(covariates.mean()).fillna(0).to_numpy(float)),
    )
    if not residuals.size:
        return residuals
    components, singular_values, _ = np.linalg.svd(
        _standardize_columns(residuals), full_matrices=False
    )
    degrees_of_freedom = len(controls) - controls.shape[1]
    max_term_count = max(
        1,
        min(
            int(MAX_COVARIATE_DOF_FRACTION * degrees_of_freedom),
            degrees_of_freedom - MIN_DEGREES_OF_FREEDOM,
        ),
    )
    return components[:, singular_values > 1e-6][:, :max_term_count]


def _estimate_whitening_matrix(
    form: np.ndarray, controls: np.ndarray, runner: np.ndarray, day: np.ndarray
) -> np.ndarray:
    """Return the matrix that whitens `form`, selecting its autocorrelation over `day` by REML."""
    drifts = Components.from_drifts(day, pd.factorize(runner)[0], TIME_CONSTANTS_DAYS)
    variances = np.kron(drifts.weights, CORRELATED_FRACTIONS / (1 - CORRELATED_FRACTIONS)).T
    model = NoiseModel(orth(controls, rcond=1e-9), np.ones(len(form)), [drifts], variances)
    residuals = np.array([model.whiten_series(form, index) for index in range(len(variances))])
    best_index = int(model.compute_log_weights(residuals).argmax())
    return model.filter_columns(best_index, np.eye(len(form)))
