"""Align an athlete's results and the forecast day with the readings that precede each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, time, timedelta

import numpy as np
import pandas as pd

from psr.errors import InsufficientDataError, InvalidParameterError, LimitExceededError
from psr.jobs.custom_features import CustomFeatures
from psr.jobs.feature_selection import FeatureSelection, read_available_features
from psr.jobs.targets import Target, TargetSpec, compute_coverage_mask, read_target
from psr.methods.forecast.dataset import ForecastDataset
from psr.store.connection import Connection
from psr.store.queries import forecasts
from psr.store.queries.name_lookup import Athlete

LAG_DAYS = 3
MAX_MEASURES = 200
DEFAULT_TRAINING_FEATURES = (
    *("sum_load_1", "sum_load_7", "sum_load_28"),
    *("sum_duration_1", "sum_duration_7"),
)
NO_READINGS_REASON = "no readings in the days before"


@dataclass(frozen=True)
class ForecastInputs:
    """`history` has the target's rows, then a row for each of `events` on `day`."""

    target: Target
    earlier: pd.DataFrame  # The results before `day`, with readings or without.
    day: pd.Timestamp
    events: list[str]  # Ordered by the day of their latest result.
    measures: list[str]
    history: ForecastDataset
    result_known: bool

    @property
    def training_day_count(self) -> int:
        """The number of earlier days with readings and a result, in events with 3 or more."""
        earlier = slice(self.history.train_size[-1])
        event, day = self.history.event[earlier], self.history.day[earlier]
        return len(np.unique(day[np.bincount(event)[event] >= 3]))


def read_inputs(
    connection: Connection,
    athlete: Athlete,
    target_spec: TargetSpec,
    day: date | None,
    start: time | None,
    features: Sequence[str],
    every_day: bool,
    custom: CustomFeatures | None = None,
) -> ForecastInputs:
    """Return the inputs for `day`. With `every_day`, a result needs readings at every lag."""
    target = read_target(connection, athlete, replace(target_spec, use_records=False))
    if target.rows.empty:
        cause = f"{athlete.name} has no {target.kind} that counts, so none can be forecast."
        raise InsufficientDataError(cause)
    forecast_day = pd.Timestamp(day or _get_default_day(connection, target))
    result_known = bool((target.all_rows["day"] == forecast_day).any())
    earlier = target.rows[target.rows["day"] < forecast_day]
    target = target.exclude_rows(
        target.all_rows["day"] > forecast_day, "after the day of the forecast"
    )

    days = target.days.union([forecast_day]).unique()
    measures, readings = _read_lagged_readings(connection, target, days, start)
    # A target reading is entered together with the others of its morning, so lag 0 is masked.
    first_lag = int(target.kind == "reading")
    readings[:, :, :first_lag] = np.nan
    if custom:
        frame = custom.read_values(connection, athlete)
        _validate_custom_names(custom, list(frame), measures)
        lagged = [frame.reindex(days - pd.Timedelta(days=lag)).to_numpy() for lag in (0, 1)]
        measures = [*measures, *frame]
        readings = np.hstack([readings, _stack_lags(*lagged)])
        features = [name for name in features if name not in frame]
    if features:
        measures = [*measures, *features]
        readings = np.hstack([readings, _read_lagged_features(connection, athlete, days, features)])
    by_day = np.isfinite(readings[:, :, first_lag:]).any(axis=1)
    missing_days = days[~(by_day.all(axis=1) if every_day else by_day.any(axis=1))]
    reason = "no readings on one of the days before" if every_day else NO_READINGS_REASON
    target = target.exclude_rows(target.all_rows["day"].isin(missing_days), reason)

    rows = target.rows
    past = rows[rows["day"] < forecast_day]
    events = list((past if len(past) else earlier)["event"].drop_duplicates(keep="last"))
    upcoming = pd.DataFrame({"day": [forecast_day] * len(events), "event": events, "value": np.nan})
    table = pd.concat([rows[list(upcoming)], upcoming], ignore_index=True)
    dataset = ForecastDataset(
        table["day"].to_numpy("datetime64[D]").astype(int),
        table["event"].factorize()[0],
        table["value"].to_numpy(float),
        readings[days.get_indexer(table["day"])],
        target.basis is not None,
        *_build_conditions(target, len(table)),
    )
    return ForecastInputs(target, earlier, forecast_day, events, measures, dataset, result_known)


def _build_conditions(target: Target, row_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the conditions of `target`, padded to `row_count` rows, and their forecasts.

    The wind and venue of a race are not known in advance, so their forecast is the mean of earlier
    days. Indoor races come in seasons, so that condition is forecast by the latest race.
    """
    covariates = target.covariates
    actual = pd.DataFrame(covariates.conditions, range(len(covariates.day)))
    running = actual.expanding().mean() if actual.shape[1] else actual.copy()
    running.update(actual.filter(["indoors"]))
    previous = np.searchsorted(covariates.day, covariates.day) - 1
    expected = running.reindex([*previous, *[len(actual) - 1] * (row_count - len(actual))])
    return actual.reindex(range(row_count)).fillna(0).to_numpy(), expected.fillna(0).to_numpy()


def _get_default_day(connection: Connection, target: Target) -> date:
    """Return the latest morning with readings or, for a reading target, the morning after."""
    latest, one_day = forecasts.read_latest_morning(connection, target.athlete), timedelta(1)
    if latest is None or latest <= target.days[0].date():
        return target.days[-1].date() + one_day
    if target.kind == "reading":
        return max(latest, target.days[-1].date() + one_day)
    return latest


def _read_lagged_readings(
    connection: Connection, target: Target, days: pd.DatetimeIndex, start: time | None
) -> tuple[list[str], np.ndarray]:
    athlete = target.athlete
    rows = forecasts.read_prior_readings(connection, athlete, days, target.kind == "race", start)
    codes, measures = rows["measure"].factorize(sort=True)
    if len(measures) > MAX_MEASURES:
        cause = f"{athlete.name} has {len(measures)} measures, and the limit is {MAX_MEASURES}."
        raise LimitExceededError(cause, hint="Load only those that could matter.")
    readings = np.full((len(days), len(measures), LAG_DAYS), np.nan)
    lags = rows["days_before"].to_numpy(int)
    readings[days.get_indexer(rows["day"]), codes, lags] = rows["value"]
    return list(measures), readings


def _read_lagged_features(
    connection: Connection, athlete: Athlete, days: pd.DatetimeIndex, features: Sequence[str]
) -> np.ndarray:
    """Return `features` by day, feature and lag. Like daily totals, they are NaN at lag 0."""
    ends = days.append(days - pd.Timedelta(days=1))
    distinct = ends.unique()
    chunks = np.array_split(np.arange(len(distinct)), 1 + len(distinct) // 1000)
    selection = FeatureSelection(features)
    tables = (
        read_available_features(connection, [(athlete, distinct[chunk])], selection)
        for chunk in chunks
    )
    values = np.vstack([selection.select_features(table).values for table in tables])
    values[~compute_coverage_mask(connection, athlete, distinct.to_series())] = np.nan
    return _stack_lags(*np.split(values[distinct.get_indexer(ends)], 2))


def _stack_lags(latest: np.ndarray, before: np.ndarray) -> np.ndarray:
    return np.stack([np.full_like(latest, np.nan), latest, before], axis=2)


def _validate_custom_names(custom: CustomFeatures, names: list[str], measures: list[str]) -> None:
    if len(names) > MAX_MEASURES:
        cause = f"{custom.label} has {len(names):,} features, and the limit is {MAX_MEASURES}."
        raise LimitExceededError(cause, parameter=custom.parameter)
    if shared := [name for name in names if name in measures]:
        cause = f'{custom.label} has a column "{shared[0]}", which is the name of a reading.'
        raise InvalidParameterError(cause, parameter=custom.parameter, hint="Rename the column.")
