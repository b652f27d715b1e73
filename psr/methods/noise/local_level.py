"""The recent-form baseline: a level per event, conditions, and a drift tracked by a Kalman filter.

The drift is an Ornstein-Uhlenbeck process. A forecast averages over `DRIFT_GRID`, which includes no
drift, by the likelihood of the earlier results.
"""

import numpy as np
from scipy import special

from psr.methods.forecast.dataset import ForecastDataset
from psr.methods.noise.components import DRIFT_GRID, build_drift_filters

PRIOR_WEIGHTS = np.array([0.5] + [0.5 / (len(DRIFT_GRID) - 1)] * (len(DRIFT_GRID) - 1))
# Prior precisions, relative to the noise: of an event's level, and of a condition's effect.
DIFFUSE_PRECISION, CONDITION_PRECISION = 1e-9, 1.0


class LocalLevelModel:
    """A model for any series on the days, events and conditions of `history`."""

    def __init__(self, history: ForecastDataset) -> None:
        self._train_size = history.train_size
        events = np.eye(history.event.max() + 1)[history.event]
        self._first_event_row = events.argmax(axis=0)[history.event]
        design, self._expected_design = (
            events if conditions is None else np.hstack([events, conditions])
            for conditions in (history.conditions, history.expected_conditions)
        )
        self._filter = build_drift_filters(history.day, *DRIFT_GRID.T[:2])
        self._sd, self._design = self._filter.innovation_sd, self._filter.whiten_all(design)
        self._design_states = design - self._design * self._sd[..., None]
        precision = self._sum_earlier_days(self._design[..., None] * self._design[..., None, :])
        is_level = np.arange(design.shape[1]) < events.shape[1]
        precision += np.diag(np.where(is_level, DIFFUSE_PRECISION, CONDITION_PRECISION))
        self._covariance = np.linalg.inv(precision)
        self._log_determinant = np.linalg.slogdet(precision)[1] + self._sum_earlier_days(
            2 * np.log(self._sd)
        )
        is_observed = self._sum_earlier_days(events[None])[0] > 0
        self._dof = np.maximum(self._train_size - is_observed.sum(axis=1), 0)

    def forecast_outcomes(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's forecast of `y` from earlier days, and most probable drift's index."""
        offset = y[self._first_event_row]  # Avoids cancellation in the sums of squares.
        y = np.nan_to_num(y - offset)
        whitened = self._filter.whiten_all(y[:, None])[:, :, 0]
        states = y - whitened * self._sd
        products = self._sum_earlier_days(self._design * whitened[:, :, None])
        levels = np.einsum("dnef,dnf->dne", self._covariance, products)
        residual_squares = np.maximum(
            self._sum_earlier_days(whitened**2) - (levels * products).sum(axis=2), 1e-300
        )
        log_posterior = (
            np.log(PRIOR_WEIGHTS)[:, None]
            - (self._log_determinant + self._dof * np.log(residual_squares)) / 2
        )
        innovations = self._expected_design - self._design_states[:, self._train_size]
        model_forecasts = states[:, self._train_size] + (innovations * levels).sum(axis=2)
        weights = special.softmax(log_posterior, axis=0)
        return offset + (weights * model_forecasts).sum(axis=0), log_posterior.argmax(axis=0)

    def whiten_columns(self, drift_index: int, columns: np.ndarray) -> np.ndarray:
        """Return the innovations of `columns`, the first rows, after levels and drift
        `drift_index`.
        """
        train_size = len(columns)
        padded = np.pad(columns, [(0, len(self._train_size) - train_size), (0, 0)])
        whitened = self._filter.whiten_columns(drift_index, padded)[:train_size]
        design = self._design[drift_index, :train_size]
        whitened -= design @ (self._covariance[drift_index, train_size] @ (design.T @ whitened))
        return whitened * self._sd[drift_index, :train_size].mean()

    def _sum_earlier_days(self, terms: np.ndarray) -> np.ndarray:
        """Return, by model and row, the sum of `terms` over the rows of earlier days."""
        sums = np.concatenate([np.zeros_like(terms[:, :1]), terms.cumsum(axis=1)], axis=1)
        return sums[:, self._train_size]
