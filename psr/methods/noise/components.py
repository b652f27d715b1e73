"""The correlated components of noise, as states of a Kalman filter."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import linalg

from psr.methods.noise.covariates import Covariates
from psr.methods.noise.kalman import KalmanFilterBank, StateSpace

# The correlation of a drift is a weighted sum of exponentials with these time constants in days.
# The rows are weekend, month, season and a smooth drift, whose correlation has no slope at lag 0.
TIME_CONSTANTS = np.array([3, 24, 30, 120])
DRIFT_WEIGHTS = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [0, -4, 5, 0]])
SHARED_DRIFT_COUNT = 2
ANNUAL_HARMONIC_WEIGHTS = [0.42, 0.1]

# Forecasts average over a single drift: its variance relative to the independent noise, its time
# constant in days, and its prior weight.
DRIFT_GRID = np.array([(0, 5, 3.0), *product((0.3, 1.2, 5), (5, 30, 180), [1.0])])


@dataclass(frozen=True)
class Components:
    """`weights` has a row per component, with the variance that it gives each state of `space`."""

    space: StateSpace
    weights: np.ndarray

    @classmethod
    def from_covariates(cls, covariates: Covariates, is_shared: bool) -> Components:
        """Return each athlete's own components, or with `is_shared` those common to a squad."""
        day, venue = covariates.day, covariates.venue
        angle = 2 * np.pi * day[:, None] / 365.25 * [1, 2]
        venues, counts = np.unique(venue[venue >= 0], return_counts=True)
        drift_weights = DRIFT_WEIGHTS[: SHARED_DRIFT_COUNT if is_shared else None]
        blocks = [
            (np.ones((len(day), len(TIME_CONSTANTS))), drift_weights),
            (np.hstack([np.cos(angle), np.sin(angle)]), 2 * ANNUAL_HARMONIC_WEIGHTS),
            (day[:, None] % 7 == np.arange(7), np.ones(7)),
            (venue[:, None] == venues[counts > 1], np.ones(sum(counts > 1))),
        ]
        loadings, weights = np.hstack([b[0] for b in blocks]), [b[1] for b in blocks]
        time_constants = np.full(loadings.shape[1], np.inf)
        time_constants[: len(TIME_CONSTANTS)] = TIME_CONSTANTS
        group = covariates.athlete * (not is_shared)
        space = StateSpace.from_days(day, group, time_constants, loadings)
        return cls(space, linalg.block_diag(*weights))

    @classmethod
    def from_drifts(
        cls, day: np.ndarray, athlete: np.ndarray, time_constants: np.ndarray
    ) -> Components:
        """Return a drift on `day` for each of `time_constants`, independent for each `athlete`."""
        loadings = np.ones((len(day), len(time_constants)))
        space = StateSpace.from_days(day, athlete, time_constants, loadings)
        return cls(space, np.eye(len(time_constants)))


def build_drift_filters(
    day: np.ndarray, variance: np.ndarray, time_constant: np.ndarray
) -> KalmanFilterBank:
    """Return a filter on `day` for each pair of a drift's `variance` and `time_constant`."""
    constants = np.unique(time_constant)
    space = Components.from_drifts(day, np.zeros(len(day), int), constants).space
    return KalmanFilterBank(space, variance[:, None] * (time_constant[:, None] == constants))
