"""Select the daily inputs of a distributed-lag model, and read them in the lag basis."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from psr.formatting import format_number
from psr.jobs.feature_selection import FeatureRequests
from psr.methods.lag_effects.basis import LAG_BASIS, build_lag_history
from psr.methods.lag_effects.kernels import KERNEL_PRIOR, LOAD_KERNEL_PRIOR
from psr.store.connection import Connection
from psr.store.feature_catalog import Aggregate, Specifier
from psr.store.metric_catalog import BASE_METRICS, MetricAggregate, select_default_metrics
from psr.store.queries.daily_totals import read_daily_totals
from psr.store.queries.metric_features import count_metric_sessions
from psr.store.queries.name_lookup import Athlete

MAX_METRIC_INPUTS = 12
# The prior weight of one metric, and the maximum of their sum.
METRIC_WEIGHT, MAX_TOTAL_METRIC_WEIGHT = 1.5, 6.0


@dataclass(frozen=True)
class LagInput:
    """The daily total of `aggregate`. `weight` is proportional to its prior probability."""

    aggregate: Aggregate
    label: str
    weight: float

    @property
    def name(self) -> str:
        """'load', 'duration_int78910', 'distance'."""
        return self.aggregate.name.removeprefix("sum_")

    @property
    def unit(self) -> str:
        return self.aggregate.unit

    @property
    def kernel_prior(self) -> np.ndarray:
        """The prior weight of this input with each kernel."""
        return self.weight * (LOAD_KERNEL_PRIOR if self.name == "load" else KERNEL_PRIOR)

    def format_amount(self, value: float, qualifier: str = "") -> str:
        """Format `value`: '30 hard minutes', or with a `qualifier` '5 more km of distance'."""
        unit, label = self.unit, self.label
        if unit == "metres" and value >= 1000 and "elevation" not in label:
            value, unit = value / 1000, "km"
        if not isinstance(self.aggregate, MetricAggregate):
            noun = "units of load" if unit == "load" else label
        elif label in (unit, "calories"):
            noun = unit or label
        elif label.startswith("time in "):
            noun = f"{unit} {label.removeprefix('time ')}"
        else:
            noun = f"{unit or 'units'} of {label}"
        return " ".join(filter(None, [format_number(value), qualifier, noun]))


def _create_intensity_input(label: str, lowest: int, highest: int, weight: float) -> LagInput:
    specifier = Specifier(levels=range(lowest, highest + 1))
    return LagInput(Aggregate("sum", "duration", specifier), label, weight)


SESSION_INPUTS = (
    LagInput(Aggregate("sum", "duration"), "minutes of training", 1.0),
    LagInput(Aggregate("sum", "load"), "load", 5.0),
    _create_intensity_input("hard minutes", 7, 10, 2.0),
    _create_intensity_input("easy minutes", 1, 4, 1.5),
    _create_intensity_input("moderate minutes", 5, 6, 0.3),
)


def select_lag_inputs(aggregates: Iterable[Aggregate]) -> list[LagInput]:
    """Return the inputs among `aggregates`: `SESSION_INPUTS`, and the first sums of metrics."""
    available = dict.fromkeys(aggregates)
    metric_sums = [
        aggregate
        for aggregate in available
        if isinstance(aggregate, MetricAggregate)
        and aggregate.function == "sum"
        and aggregate.metric not in BASE_METRICS
    ][:MAX_METRIC_INPUTS]
    weight = min(METRIC_WEIGHT, MAX_TOTAL_METRIC_WEIGHT / max(len(metric_sums), 1))
    inputs = [lag_input for lag_input in SESSION_INPUTS if lag_input.aggregate in available]
    return inputs + [LagInput(a, a.metric.label, weight) for a in metric_sums]


def list_lag_inputs(connection: Connection, athletes: list[Athlete]) -> list[LagInput]:
    """Return all the inputs that `athletes` have."""
    counts = count_metric_sessions(connection, athletes)
    metrics = [metric for metric in select_default_metrics(counts) if metric.is_additive]
    sums = [MetricAggregate("sum", metric.name, metric=metric) for metric in metrics]
    return select_lag_inputs([*(i.aggregate for i in SESSION_INPUTS), *sums])


def read_lag_inputs(
    connection: Connection, requests: FeatureRequests, inputs: Sequence[LagInput] | None = None
) -> tuple[list[LagInput], np.ndarray]:
    """Return `inputs`, and their exposures on the days of `requests`, shaped (input, row, knot).

    An exposure is a row's lag history times `LAG_BASIS`, and NaN if it was not measured. The
    default `inputs` are all that the athletes have.
    """
    if inputs is None:
        inputs = list_lag_inputs(connection, [athlete for athlete, _ in requests])
    return list(inputs), read_lag_histories(connection, requests, inputs) @ LAG_BASIS


def read_lag_histories(
    connection: Connection, requests: FeatureRequests, inputs: Sequence[LagInput]
) -> np.ndarray:
    """Return `inputs` on the days before those of `requests`, shaped (input, row, lag)."""
    aggregates, blocks = [lag_input.aggregate for lag_input in inputs], []
    for athlete, dates in requests:
        first_day, totals = read_daily_totals(connection, athlete, aggregates)
        days = dates.to_numpy("datetime64[D]").astype(int)
        histories = [build_lag_history(daily, first_day, days) for daily in totals]
        blocks.append(np.array(histories, np.float32))
    return np.concatenate(blocks, axis=1)
