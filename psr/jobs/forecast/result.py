"""The result of a forecast."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from psr.jobs.forecast.horizon import HorizonForecast
from psr.jobs.targets import Target
from psr.result import Result


@dataclass(frozen=True, repr=False)
class ForecastResult(Result):
    """The first of `horizons` uses the most recent readings. The properties refer to it."""

    target: Target
    day: pd.Timestamp
    measures: list[str]
    training_day_count: int  # Earlier days with a result and readings.
    horizons: list[HorizonForecast]
    as_published: bool
    result_known: bool
    has_passed: bool
    recorded: list[int] | None  # Rows of psr.forecast; None for a user who may not write.
    track_record: pd.DataFrame
    transfer: pd.DataFrame = field(default_factory=pd.DataFrame)
    published_errors: pd.DataFrame = field(default_factory=pd.DataFrame)
    planted: str | None = None  # A description of the true effect, for simulated data.
    with_training: bool = False  # Whether features of training are among the measures.

    @property
    def event(self) -> str:
        """The event with the latest result."""
        return self.horizons[0].events.index[-1]

    @property
    def forecast(self) -> float:
        return float(self.horizons[0].events["forecast"].iloc[-1])

    @property
    def interval(self) -> tuple[float, float] | None:
        low, high = self.horizons[0].events[["low", "high"]].iloc[-1]
        return (low, high) if np.isfinite(low) else None

    @property
    def p_value(self) -> float | None:
        horizon = self.horizons[0]
        return horizon.p if horizon.p is None or horizon.has_lowest_error else 1.0

    @property
    def beats_baseline(self) -> bool:
        return self.horizons[0].beats_baseline

    @property
    def backtest(self) -> pd.DataFrame:
        return self.horizons[0].backtest
