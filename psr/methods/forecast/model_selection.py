"""The result of a validation: the forecasts of each candidate and of the selected one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from psr.methods.forecast.dataset import ForecastDataset
from psr.methods.forecast.fitted_model import ForecastModel
from psr.methods.subgroups.min_p import ALPHA
from psr.methods.validation import backtest
from psr.methods.validation.comparison import compare_with_baselines
from psr.methods.validation.metrics import ErrorMetrics

RECENT_FORM = "recent form"
BASELINES = (*backtest.BASELINES, RECENT_FORM)
RIDGE, LASSO, ELMAN, JORDAN, CURVES = "ridge", "ordered lasso", "Elman", "Jordan", "curves"
MIN_RESULT_DAYS = 20


@dataclass(frozen=True)
class ModelSelection:
    """Each array has an entry per row of `history`, in the event's unit, and NaN if undefined."""

    history: ForecastDataset
    candidates: dict[str, np.ndarray]
    selected: np.ndarray  # The name of the selected candidate.
    low: np.ndarray
    high: np.ndarray
    baseline: np.ndarray  # The forecast that would be selected without any readings.
    test_rows: np.ndarray  # Indices of the rows that are scored.
    # Maps a candidate's name and a row of the last day to its model.
    get_model: Callable[[str, int], ForecastModel]

    @cached_property
    def forecast(self) -> np.ndarray:
        names = self.selected.tolist()
        return np.array([self.candidates[n][row] if n else np.nan for row, n in enumerate(names)])

    def compute_errors(self, forecast: np.ndarray) -> ErrorMetrics:
        """Return the metrics of `forecast` on `test_rows`, on the scale of the last event."""
        return ErrorMetrics.from_errors(
            self.rescale_to_last_event(forecast - self.history.value)[self.test_rows]
        )

    def rescale_to_last_event(self, amounts: np.ndarray) -> np.ndarray:
        """Rescale `amounts` from each row's event to last row's, by the ratio of their levels."""
        history = self.history
        level = backtest.compute_event_levels(
            history.value, history.event, int(history.train_size[-1])
        )
        return amounts * level[-1] / level

    @cached_property
    def p_value(self) -> float:
        """The largest p-value against any baseline, which accounts for the selection among them."""
        history, rows = self.history, self.test_rows
        if not len(rows):
            return 1.0
        y = history.winsorize_outliers(int(history.train_size[-1]))[rows]
        errors, *baseline_errors = (
            history.to_model_scale(forecast[rows]) - y
            for forecast in (self.forecast, *self._baseline_forecasts)
        )
        return compare_with_baselines(errors, baseline_errors, history.day[rows], is_nested=True)

    @property
    def has_lowest_error(self) -> bool:
        if not len(self.test_rows):
            return False
        return self.compute_errors(self.forecast).rmse < min(
            self.compute_errors(r).rmse for r in self._baseline_forecasts
        )

    @property
    def beats_baselines(self) -> bool:
        return self.has_lowest_error and self.p_value <= ALPHA

    @property
    def _baseline_forecasts(self) -> list[np.ndarray]:
        return [self.baseline, *(f for name, f in self.candidates.items() if name in BASELINES)]
