"""Predict a race time from earlier races and from training, and backtest it against baselines.

The model is a Gaussian process on log time, around Riegel's formula. Its terms are a level, the
athlete's own distance exponent, an effect per range of distances, form that drifts over time, and
the changes in the fitness estimate and in the best efforts of training.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from psr.methods.validation.metrics import COVERAGE

RIEGEL_EXPONENT = 1.06
MODEL = "model"
METHODS = (MODEL, "last result", "best so far", "Riegel")
MIN_BACKTEST_SIZE = 3  # For a comparison with the baselines.
MAX_TRAIN_SIZE = 80

# Prior standard deviations, in log time.
LEVEL_SD, EXPONENT_SD, DISTANCE_EFFECT_SD, DRIFT_SD, NOISE_SD = 1.0, 0.04, 0.02, 0.04, 0.02
TRAINING_ONLY_SD = 0.065
# Races beat the best efforts of training, but Riegel's formula is too fast for a marathon.
TRAINING_DISTANCES_M, TRAINING_TIME_FACTORS = (21097.5, 42195), (0.96, 1.0)
DRIFT_DAYS, DISTANCE_SCALE = 730, 0.5
# The priors of the change in log time per unit of log fitness and of log effort speed.
SLOPE_MEANS, SLOPE_SD = np.array([-0.5, -0.5]), 0.25
# Races are more often far slower than far faster than expected: pacing duty, trails or illness.
SLOW_OUTLIER_SD, FAST_OUTLIER_SD, REWEIGHTING_STEPS = 1.0, 2.5, 4
# The prior of the errors in units of the model's SD: its weight in races, and its scale.
PRIOR_ERROR_COUNT, PRIOR_ERROR_SCALE = 3, 1.2
ERROR_DISCOUNT = 0.75  # The factor on an error's weight for each later race.


@dataclass(frozen=True)
class RaceSeries:
    """Races in time order. The last is the one to predict, and its `time_s` is NaN.

    Attributes:
        day: The day number.
        event: An integer code per event.
        distance_m: The event's distance.
        time_s: The result.
        predictors: Two columns, known before the day, or NaN: the fitness estimate, and the speed
            over one hour that the best efforts imply.
    """

    day: np.ndarray
    event: np.ndarray
    distance_m: np.ndarray
    time_s: np.ndarray
    predictors: np.ndarray

    def select_rows(self, indices: np.ndarray) -> Self:
        return type(self)(*(values[indices] for values in vars(self).values()))


@dataclass(frozen=True)
class RaceForecasts:
    """Forecasts of each row of a `RaceSeries` from earlier days. NaN where there is none.

    Attributes:
        by_method: A column per entry of `METHODS`.
        method_index: The method that the earlier backtest selects.
        time_s: The forecast of that method.
        interval_s: The two bounds of its interval at `COVERAGE`.
        is_scored: Whether the row has a result, and an earlier race for the baselines.
        errors: The absolute log errors of `by_method`. Riegel's replaces a missing baseline.
    """

    by_method: np.ndarray
    method_index: np.ndarray
    time_s: np.ndarray
    interval_s: np.ndarray
    is_scored: np.ndarray
    errors: np.ndarray


def convert_time(time_s: float, distance_m: float, target_distance_m: float) -> float:
    """Return the equivalent of `time_s` for `target_distance_m`, by Riegel's formula."""
    return float(time_s * (target_distance_m / distance_m) ** RIEGEL_EXPONENT)


def forecast_races(races: RaceSeries) -> RaceForecasts:
    """Forecast every row of `races`. The selection of a method is part of the backtest."""
    count = len(races.day)
    train_sizes = np.searchsorted(races.day, races.day)
    by_method, model_sd = np.empty((count, len(METHODS))), np.empty(count)
    for row, train_size in enumerate(train_sizes):
        indices = np.append(np.arange(train_size), row)
        by_method[row, 0], model_sd[row] = _apply_model(
            races.select_rows(indices[-MAX_TRAIN_SIZE - 1 :])
        )
        by_method[row, 1:] = _apply_baselines(races.select_rows(indices))
    filled = np.where(np.isnan(by_method), by_method[:, -1:], by_method)
    errors = np.abs(np.log(filled / races.time_s[:, None]))
    is_scored = ~np.isnan(errors).any(axis=1)

    method_index, half_width = np.zeros(count, int), np.empty(count)
    for row, train_size in enumerate(train_sizes):
        earlier = np.flatnonzero(is_scored[:train_size])
        if len(earlier) >= MIN_BACKTEST_SIZE:
            mean_errors = errors[earlier].mean(axis=0)
            method_index[row] = np.where(np.isnan(by_method[row]), np.inf, mean_errors).argmin()
        # The selected method's own earlier errors are biased low, since they selected it.
        standardized = errors[earlier, method_index[earlier]] / model_sd[earlier]
        half_width[row] = model_sd[row] * _compute_error_quantile(standardized)
    time_s = by_method[np.arange(count), method_index]
    interval_s = time_s[:, None] * np.exp(np.outer(half_width, [-1, 1]))
    return RaceForecasts(by_method, method_index, time_s, interval_s, is_scored, errors)


def _compute_error_quantile(standardized_errors: np.ndarray) -> float:
    """Return the `COVERAGE` quantile of the absolute error that follows `standardized_errors`.

    It is the larger of two quantiles. The predictive t distribution discounts older errors and
    the prior, so it follows a changing variance. The conformal quantile allows for heavy tails.
    """
    count = len(standardized_errors)
    weights = ERROR_DISCOUNT ** np.arange(count)[::-1]
    prior_weight = PRIOR_ERROR_COUNT * ERROR_DISCOUNT**count
    degrees_of_freedom = prior_weight + weights.sum()
    sum_of_squares = prior_weight * PRIOR_ERROR_SCALE**2 + weights @ standardized_errors**2
    scale = np.sqrt(sum_of_squares / degrees_of_freedom)
    quantile = scale * special.stdtrit(degrees_of_freedom, (1 + COVERAGE) / 2)
    if (rank := math.ceil(COVERAGE * (count + 1))) <= count:
        quantile = max(quantile, np.sort(standardized_errors)[rank - 1])
    return float(quantile)


def _apply_baselines(races: RaceSeries) -> list[float]:
    """Return the event's last and best times, and Riegel's conversion of the latest race."""
    if len(races.day) == 1:
        return [np.nan] * 3
    riegel = convert_time(races.time_s[-2], races.distance_m[-2], races.distance_m[-1])
    times = races.time_s[:-1][races.event[:-1] == races.event[-1]]
    return [times[-1], times.min(), riegel] if len(times) else [np.nan, np.nan, riegel]


def _apply_model(races: RaceSeries) -> tuple[float, float]:
    """Return the forecast of the last of `races`, and the standard deviation of its logarithm."""
    if len(races.day) == 1:
        hour_distance_m = 3600 * races.predictors[0, 1]
        factor = float(np.interp(races.distance_m[0], TRAINING_DISTANCES_M, TRAINING_TIME_FACTORS))
        return factor * convert_time(3600, hour_distance_m, races.distance_m[0]), TRAINING_ONLY_SD
    # Every input is relative to the last race, so the level is its log time.
    log_distance = np.log(races.distance_m / races.distance_m[-1])
    changes = np.log(races.predictors / races.predictors[-1])
    is_known = ~np.isnan(changes)
    known_means = np.nansum(changes[:-1], axis=0) / np.maximum(is_known[:-1].sum(axis=0), 1)
    changes = np.where(is_known, changes, known_means)
    y = np.log(races.time_s[:-1]) - (RIEGEL_EXPONENT * log_distance + changes @ SLOPE_MEANS)[:-1]
    center = np.median(y)
    covariance = (
        LEVEL_SD**2
        + EXPONENT_SD**2 * np.outer(log_distance, log_distance)
        + SLOPE_SD**2 * changes @ changes.T
        + DISTANCE_EFFECT_SD**2 * _compute_correlation(log_distance, DISTANCE_SCALE)
        + DRIFT_SD**2 * _compute_correlation(races.day, DRIFT_DAYS)
    )
    noise_variance = np.full(len(y), NOISE_SD**2)
    for _ in range(REWEIGHTING_STEPS):
        precision = np.linalg.inv(covariance[:-1, :-1] + np.diag(noise_variance))
        z = noise_variance * (precision @ (y - center)) / NOISE_SD
        excess = np.maximum(z / SLOW_OUTLIER_SD, -z / FAST_OUTLIER_SD)
        noise_variance = NOISE_SD**2 * np.maximum(excess, 1) ** 2
    weights = np.linalg.solve(covariance[:-1, :-1] + np.diag(noise_variance), covariance[:-1, -1])
    variance = covariance[-1, -1] - weights @ covariance[:-1, -1] + NOISE_SD**2
    return float(np.exp(center + weights @ (y - center))), float(np.sqrt(variance))


def _compute_correlation(values: np.ndarray, scale: float) -> np.ndarray:
    return np.exp(-np.abs(values[:, None] - values) / scale)
