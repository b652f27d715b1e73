"""Regression on levels, conditions and a trend, with autocorrelated drift and independent noise.

Few results cannot identify the drift, so a grid of models is retained. Its autocorrelation is
exponential, so a Kalman filter whitens a series of any length in one pass.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from psr.methods.noise.components import DRIFT_GRID, build_drift_filters
from psr.methods.noise.covariates import Covariates

TREND_SDS = (1.0, 4.0)  # Of the trend's slope and of its bend, in SDs of the noise.
# Fitness from before the log is unknown, so terms that decay from its first day model it. Without
# them every kernel assumes an untrained start, which biases τfit downwards.
INITIAL_FITNESS_DECAY_DAYS, INITIAL_FITNESS_SD = np.array([50, 150]), 20.0
# The training in a gap of the log is imputed, so each gap has a term for the error of that, with
# the prior of a condition. A gap that never holds this fraction of the fitness has none.
MIN_GAP_FRACTION = 0.02
CONDITION_SD = 10.0  # Of the effect of a venue, of racing indoors, or of 1 m/s of wind.
PROCESS_VARIANCE, TIME_CONSTANT_DAYS, PRIOR_WEIGHT, TREND_SD = np.array(
    [(*d, t) for d in DRIFT_GRID for t in TREND_SDS]
).T


class DriftRegression:
    """The regression of chronological `columns` under each model, which is the first array axis.

    Days count from the start of the training series; `logged_periods` is as in `ResultSeries`.
    Levels and trend are estimated from the first `train_size` rows. `gram` holds the cross products
    of the whitened residual columns over those rows.
    """

    def __init__(
        self,
        columns: np.ndarray,
        covariates: Covariates,
        train_size: int,
        logged_periods: Sequence[tuple[int, int]] = (),
    ) -> None:
        self._first_logged_day = logged_periods[0][0] if logged_periods else 0
        gaps = [(last + 1, first) for (_, last), (first, _) in pairwise(logged_periods)]
        self._gaps = [
            gap
            for gap in gaps
            if gap[1] > covariates.day[-1]
            or _get_gap_fraction(covariates.day, *gap).max() > MIN_GAP_FRACTION
        ]
        self._days, self._event_count = covariates.day, covariates.event.max() + 1
        self._mean_day, self._span_days = (
            self._days[:train_size].mean(),
            max(np.ptp(self._days[:train_size]), 1),
        )
        design = self._build_design_matrix(covariates)
        self._design_width = design_width = design.shape[1]
        kalman = build_drift_filters(self._days, PROCESS_VARIANCE, TIME_CONSTANT_DAYS)
        columns = np.hstack([design, columns])
        whitened, innovation_variance = kalman.whiten_all(columns), kalman.innovation_sd**2
        self._state = columns - whitened / kalman.innovation_sd[..., None]
        self._state_variance = 1 - 1 / innovation_variance
        products = whitened[:, :train_size].transpose(0, 2, 1) @ whitened[:, :train_size]
        prior_sd = np.full((len(TREND_SD), design_width), CONDITION_SD)
        prior_sd[:, : self._event_count] = 1e4
        prior_sd[:, -4:-2], prior_sd[:, -2:] = TREND_SD[:, None], INITIAL_FITNESS_SD
        precision = (
            products[:, :design_width, :design_width]
            + np.eye(design_width) / prior_sd[:, None] ** 2
        )
        self._covariance = np.linalg.inv(precision)
        self._slopes = self._covariance @ products[:, :design_width, design_width:]
        self.gram = (
            products[:, design_width:, design_width:]
            - products[:, design_width:, :design_width] @ self._slopes
        )
        self.dof = train_size - len(np.unique(covariates.event[:train_size]))
        # The prior weight, times the part of the likelihood that does not depend on the results.
        self.log_normalizer = np.log(PRIOR_WEIGHT) - np.log(prior_sd).sum(axis=1)
        self.log_normalizer -= (
            np.log(innovation_variance[:, :train_size]).sum(1) + np.linalg.slogdet(precision)[1]
        ) / 2

    def predict_columns(self, target_covariates: Covariates) -> tuple[np.ndarray, np.ndarray]:
        """Forecast each column at `target_covariates`, with its variance relative to noise's."""
        previous_row = np.searchsorted(self._days, target_covariates.day) - 1
        decay_factor = np.exp(
            -(target_covariates.day - self._days[previous_row]) / TIME_CONSTANT_DAYS[:, None]
        )
        predicted_state = decay_factor[..., None] * self._state[:, previous_row]
        design = (
            self._build_design_matrix(target_covariates)
            - predicted_state[..., : self._design_width]
        )
        variance = (
            1
            + PROCESS_VARIANCE[:, None] * (1 - decay_factor**2)
            + decay_factor**2 * self._state_variance[:, previous_row]
        )
        variance += ((design @ self._covariance) * design).sum(axis=2)
        return predicted_state[..., self._design_width :] + design @ self._slopes, variance

    def _build_design_matrix(self, target_covariates: Covariates) -> np.ndarray:
        time = (target_covariates.day - self._mean_day) / self._span_days
        initial_fitness = np.exp(
            (self._first_logged_day - target_covariates.day[:, None]) / INITIAL_FITNESS_DECAY_DAYS
        )
        # The quadratic term is extrapolated linearly.
        curvature = np.where(time < 0.5, 2 * time**2, 2 * time - 0.5)
        levels = np.eye(self._event_count)[target_covariates.event]
        gaps = [_get_gap_fraction(target_covariates.day, *gap) for gap in self._gaps]
        return np.column_stack(
            [
                levels,
                *target_covariates.conditions.values(),
                *gaps,
                time,
                curvature,
                initial_fitness,
            ]
        )


def _get_gap_fraction(days: np.ndarray, start: int, end: int) -> np.ndarray:
    """Return the fraction of steady fitness on `days` that stems from days `start` to `end` − 1."""
    since_start, since_end = (
        np.maximum(days - edge, 0) / INITIAL_FITNESS_DECAY_DAYS[0] for edge in (start, end)
    )
    return np.exp(-since_end) - np.exp(-since_start)
