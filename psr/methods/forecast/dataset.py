"""An athlete's results with the readings before each, as arrays."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from psr.methods.noise.outliers import OUTLIER_THRESHOLD_SD, estimate_robust_sd


@dataclass(frozen=True)
class ForecastDataset:
    """One entry per result, in chronological order. Future results come last and are NaN."""

    day: np.ndarray  # A day number.
    event: np.ndarray  # A code.
    value: np.ndarray  # In the event's own unit.
    readings: np.ndarray  # Shape (result, measure, day), the latest day first. NaN if missing.
    is_log_scale: bool  # Whether effects are multiplicative, as for times over several distances.
    # Shape (result, condition): wind, indoors and venues, as they were and as known in advance.
    conditions: np.ndarray | None = None
    expected_conditions: np.ndarray | None = None

    @cached_property
    def train_size(self) -> np.ndarray:
        """Per result, the number of results on earlier days."""
        return np.searchsorted(self.day, self.day)

    @property
    def y(self) -> np.ndarray:
        return self.to_model_scale(self.value)

    def to_model_scale(self, value: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(value, 1e-9)) if self.is_log_scale else value

    def to_event_unit(self, y: np.ndarray) -> np.ndarray:
        return np.exp(y) if self.is_log_scale else y

    def take_first_rows(self, row_count: int) -> ForecastDataset:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{name: a[:row_count] for name, a in arrays.items() if np.ndim(a)})

    def drop_latest_day(self) -> ForecastDataset:
        return replace(self, readings=self.readings[:, :, 1:])

    def winsorize_outliers(self, train_size: int) -> np.ndarray:
        """Return `y` clipped around each event's median, estimated from the first `train_size`
        rows.
        """
        y, medians = self.y, np.full(self.event.max() + 1, np.nan)
        for event in np.unique(self.event[:train_size]):
            medians[event] = np.median(y[:train_size][self.event[:train_size] == event])
        deviations = (y - medians[self.event])[:train_size]
        # The second term retains rare events, whose robust SD is near 0.
        half_width = max(
            OUTLIER_THRESHOLD_SD * estimate_robust_sd(deviations)[0], 2 * np.abs(deviations).mean()
        )
        clipped = np.clip(y, medians[self.event] - half_width, medians[self.event] + half_width)
        return np.where(np.isnan(clipped) | (half_width == 0), y, clipped)
