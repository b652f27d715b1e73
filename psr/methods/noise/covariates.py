"""The athlete, day, event, venue and conditions of each result."""

from dataclasses import dataclass, field

import numpy as np

# The rows that an athlete needs for an individual trend in a pooled analysis.
MIN_ROWS_LINEAR_TREND, MIN_ROWS_QUADRATIC_TREND = 6, 30


@dataclass(frozen=True)
class Covariates:
    """One entry per result, sorted by athlete and day."""

    day: np.ndarray  # A day number.
    event: np.ndarray  # A code.
    venue: np.ndarray  # A code; negative where unknown.
    athlete: np.ndarray  # A code.
    conditions: dict[str, np.ndarray] = field(default_factory=dict)  # Wind, indoors, usual venues.

    @classmethod
    def from_days(cls, day: np.ndarray) -> Covariates:
        """Return covariates on `day` for one athlete and one event, at unknown venues."""
        zeros = np.zeros(len(day), int)
        return cls(day, zeros, zeros - 1, zeros)

    def __getitem__(self, rows: np.ndarray | slice) -> Covariates:
        conditions = {name: column[rows] for name, column in self.conditions.items()}
        return Covariates(
            self.day[rows], self.event[rows], self.venue[rows], self.athlete[rows], conditions
        )

    @property
    def is_pooled(self) -> bool:
        return bool((self.athlete != self.athlete[0]).any())

    def build_trend_columns(self) -> np.ndarray:
        """Return columns for each athlete's level in each event, and for each athlete's trend."""
        columns = []
        for athlete in np.unique(self.athlete):
            is_athlete_row = self.athlete == athlete
            columns += [
                is_athlete_row & (self.event == event)
                for event in np.unique(self.event[is_athlete_row])
            ]
            time = (
                is_athlete_row
                * (self.day - self.day[is_athlete_row].mean())
                / max(np.ptp(self.day[is_athlete_row]), 1)
            )
            min_row_counts = (
                (MIN_ROWS_LINEAR_TREND, MIN_ROWS_QUADRATIC_TREND) if self.is_pooled else (0, 0)
            )
            columns += [
                time ** (i + 1)
                for i, min_rows in enumerate(min_row_counts)
                if is_athlete_row.sum() >= min_rows
            ]
        return np.column_stack(columns)

    def build_design_basis(self) -> np.ndarray:
        """Return an orthonormal basis of the levels, trends and conditions."""
        columns = np.column_stack([self.build_trend_columns(), *self.conditions.values()])
        basis, singular_values, _ = np.linalg.svd(columns, full_matrices=False)
        return basis[:, singular_values > 1e-9 * singular_values[0]]

    def has_residual_variation(self, y: np.ndarray) -> bool:
        """Return whether `y` has nonzero residuals and at least 4 residual degrees of freedom."""
        design = self.build_design_basis()
        max_residual = np.abs(y - design @ (design.T @ y)).max()
        return bool(len(y) - design.shape[1] >= 4 and max_residual > 1e-9 * np.abs(y).max())

    def estimate_condition_effects(self, y: np.ndarray) -> dict[str, float]:
        """Return each condition's least-squares effect on `y`, adjusted for levels and trends."""
        columns = np.column_stack([*self.conditions.values(), self.build_trend_columns()])
        return dict(zip(self.conditions, np.linalg.lstsq(columns, y)[0].tolist(), strict=False))

    def estimate_residual_scale(self, y: np.ndarray) -> np.ndarray:
        """Return per row the residual scale of its athlete's `y`, relative to the squad's."""
        design = self.build_design_basis()
        absolute_residuals, expected_scale = (
            np.abs(y - design @ (design.T @ y)),
            np.sqrt(1 - (design**2).sum(1).clip(0, 1)),
        )
        pooled_scale, prior_row_count = absolute_residuals.sum() / expected_scale.sum(), 5
        athlete_totals = (
            np.bincount(self.athlete, absolute_residuals / pooled_scale) + prior_row_count
        )
        return (athlete_totals / (np.bincount(self.athlete, expected_scale) + prior_row_count))[
            self.athlete
        ]
