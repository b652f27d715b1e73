"""Predict an athlete's time in one event on one day."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from psr.errors import InsufficientDataError, InvalidParameterError, NotFoundError
from psr.jobs.date_arguments import parse_date_argument
from psr.jobs.targets import TargetSpec, read_target
from psr.loaders.devices.sports import detect_sport
from psr.loaders.parsing.event_names import NAMED_DISTANCES, normalize_event, parse_event_distance
from psr.messages import Parameter
from psr.methods.race_prediction import (
    METHODS,
    RIEGEL_EXPONENT,
    TRAINING_DISTANCES_M,
    RaceForecasts,
    RaceSeries,
    convert_time,
    forecast_races,
)
from psr.result import Result
from psr.store.connection import Connection
from psr.store.queries.fitness_estimates import (
    read_fitness_estimates,
    read_race_equivalents,
    read_race_proposals,
)
from psr.store.queries.name_lookup import Athlete, find_athlete
from psr.store.queries.squad_overview import read_last_data_day
from psr.store.queries.targets import list_target_names

DEFAULT_RUNNING_EVENT = "10km"
MAX_PREDICTOR_AGE = pd.Timedelta(days=60)
MAX_DISTANCE_RATIO = 10  # Between the event and a race that informs it.
MAX_PACE_RATIO = 1.5  # A race that differs more, after Riegel's conversion, is of another sport.
MIN_TRAINING_DISTANCE_M, MAX_TRAINING_DISTANCE_M = 1500, 50_000
# A proposed race is not a maximal effort if a result within this interval is faster, or if it
# exceeds the time that the best efforts imply by this ratio. Riegel is too fast for a marathon.
MAX_RESULT_INTERVAL = pd.Timedelta(days=365)
MAX_PROPOSAL_TIME_RATIOS = (1.1, 1.2)  # At `TRAINING_DISTANCES_M`.
MAX_PROPOSAL_AGE = pd.Timedelta(days=730)
DISTANCE_PREFIX = re.compile(r"[\d.]+(km|mi|yd|m)")
NEUTRAL_WORDS = re.compile(r"parkrun|running|run|road|race|track|indoor|outdoor|\W")


@dataclass(frozen=True)
class PredictionInputs:
    """`races` and `proposals` have day, event and time_s. The other frames have day and value."""

    athlete: Athlete
    races: pd.DataFrame
    estimates: pd.DataFrame  # Also has sport.
    efforts: pd.DataFrame
    proposals: pd.DataFrame  # Sessions that look like races, and have not been accepted.


@dataclass(frozen=True, repr=False)
class RacePrediction(Result):
    """`rows` has day, event and time_s of the comparable races, then of the predicted one.

    `proposal_count` of those races are proposals that have not been accepted.
    """

    athlete: Athlete
    event: str
    distance_m: float | None
    rows: pd.DataFrame
    series: RaceSeries
    forecasts: RaceForecasts
    proposal_count: int = 0

    @property
    def day(self) -> pd.Timestamp:
        return self.rows["day"].iloc[-1]

    @property
    def time_s(self) -> float:
        return float(self.forecasts.time_s[-1])

    @property
    def interval(self) -> list[float]:
        """The 80% interval of `time_s`."""
        return self.forecasts.interval_s[-1].tolist()

    @property
    def method(self) -> str:
        return METHODS[self.forecasts.method_index[-1]]

    @property
    def methods(self) -> pd.DataFrame:
        """Per method, its `time_s` and the mean absolute log `error` of its backtest."""
        errors = pd.DataFrame(self.forecasts.errors[self.forecasts.is_scored], columns=METHODS)
        return pd.DataFrame({"time_s": self.forecasts.by_method[-1], "error": errors.mean()})

    @property
    def backtest(self) -> pd.DataFrame:
        """Per comparable race, the `forecast` and its interval from the days before it."""
        forecasts = self.forecasts
        rows = self.rows.rename(columns={"time_s": "actual"}).assign(
            forecast=forecasts.time_s,
            low=forecasts.interval_s[:, 0],
            high=forecasts.interval_s[:, 1],
            method=np.take(METHODS, forecasts.method_index),
            is_event=self.series.event == self.series.event[-1],
        )
        return rows.dropna(subset=["actual", "forecast"]).reset_index(drop=True)


def predict_race(
    connection: Connection, athlete: str | None, event: str | None, day: date | str | None = None
) -> RacePrediction:
    """Predict `event` on `day`, by default the day after the last record, from earlier days."""
    subject = find_athlete(connection, athlete)
    inputs = read_prediction_inputs(connection, subject)
    event = event or _select_default_event(inputs)
    if day:
        race_day = pd.Timestamp(parse_date_argument(day, "day"))
    else:
        last_data_day = read_last_data_day(connection, date.today(), subject)
        last_days = pd.to_datetime([*filter(None, [last_data_day]), *inputs.races["day"]])
        race_day = max(last_days, default=pd.Timestamp(date.today())) + pd.Timedelta(days=1)
    return predict_from_inputs(inputs, event, race_day)


def _select_default_event(inputs: PredictionInputs) -> str:
    """Return the most frequent event of the races, or `DEFAULT_RUNNING_EVENT` for a runner."""
    if not inputs.races.empty:
        return inputs.races["event"].mode()[0]
    if not inputs.efforts.empty:
        return DEFAULT_RUNNING_EVENT
    cause = f"{inputs.athlete.name} has no races to take the event from."
    raise NotFoundError(cause, parameter="event", hint=t"Add {Parameter('event', '10km')}.")


def read_prediction_inputs(connection: Connection, athlete: Athlete) -> PredictionInputs:
    races = pd.DataFrame({"day": pd.to_datetime([]), "event": "", "time_s": 0.0})
    if list_target_names(connection, athlete, "event"):
        rows = read_target(connection, athlete, TargetSpec(use_records=False)).rows
        races = rows[["day", "event", "value"]].rename(columns={"value": "time_s"})
    estimates = read_fitness_estimates(connection, athlete)
    efforts = read_race_equivalents(connection, athlete)
    proposals = read_race_proposals(connection, athlete)[list(races)]
    return PredictionInputs(athlete, races, estimates, efforts, proposals)


def predict_from_inputs(inputs: PredictionInputs, event: str, day: pd.Timestamp) -> RacePrediction:
    distance_m, discipline = parse_event(event)
    results = _select_comparable_races(inputs.races[inputs.races["day"] < day], event)
    proposals = _select_proposals(inputs, results, event, day)
    races = pd.concat([results, proposals]).sort_values("day", kind="stable")
    rows = pd.DataFrame([*races.to_numpy(), (day, event, np.nan)], columns=list(races))
    sport = detect_sport(discipline) if discipline else "running"
    estimates = inputs.estimates[inputs.estimates["sport"] == sport]
    has_efforts = sport == "running" and (
        MIN_TRAINING_DISTANCE_M <= (distance_m or 0) <= MAX_TRAINING_DISTANCE_M
    )
    fitness = _look_up_predictor(estimates, rows["day"])
    if (estimates["unit"] == "W").any():
        fitness = np.cbrt(fitness)  # Drag makes power proportional to the cube of speed.
    efforts = inputs.efforts if has_efforts else inputs.efforts[:0]
    parsed_events = pd.Series(map(parse_event, rows["event"]))
    series = RaceSeries(
        rows["day"].to_numpy("datetime64[D]").astype(int),
        parsed_events.factorize()[0],
        np.array([distance or 1 for distance, _ in parsed_events]),
        rows["time_s"].to_numpy(float),
        np.column_stack([fitness, _look_up_predictor(efforts, rows["day"])]),
    )
    forecasts = forecast_races(series)
    if np.isnan(forecasts.time_s[-1]):
        raise _build_missing_data_error(inputs.athlete, event, distance_m, day)
    return RacePrediction(
        inputs.athlete, event, distance_m, rows, series, forecasts, len(proposals)
    )


def parse_event(event: str) -> tuple[float | None, str]:
    """Return the distance of `event`, and the rest of its name: "hurdles" for "400 m hurdles"."""
    key = normalize_event(event)
    if not (distance_m := parse_event_distance(event)):
        return None, key
    if key in NAMED_DISTANCES:
        return distance_m, ""
    return distance_m, NEUTRAL_WORDS.sub("", DISTANCE_PREFIX.sub("", key, count=1))


def _select_comparable_races(races: pd.DataFrame, event: str) -> pd.DataFrame:
    """Return the `races` of the discipline of `event`, at a similar distance and pace."""
    distance_m, discipline = parse_event(event)
    parsed = [parse_event(name) for name in races["event"]]
    ratios = np.array([(distance or 1) / (distance_m or 1) for distance, _ in parsed])
    log_gaps = np.abs(np.log(ratios))
    is_comparable = np.array([name == discipline for _, name in parsed], bool) & (
        log_gaps <= np.log(MAX_DISTANCE_RATIO)
    )
    if is_comparable.any():
        converted = np.log(races["time_s"].to_numpy(float) / ratios**RIEGEL_EXPONENT)
        is_nearest = is_comparable & (log_gaps == log_gaps[is_comparable].min())
        deviations = np.abs(converted - np.median(converted[is_nearest]))
        is_comparable &= is_nearest | (deviations <= np.log(MAX_PACE_RATIO))
    return races[is_comparable]


def _select_proposals(
    inputs: PredictionInputs, results: pd.DataFrame, event: str, day: pd.Timestamp
) -> pd.DataFrame:
    """Return the recent proposals before `day` that are comparable to `event`, and maximal.

    A proposal may be a training run, a paced race or a trail race, all of which are slow.
    """
    if inputs.proposals.empty:
        return results[:0]
    is_recent = inputs.proposals["day"].between(day - MAX_PROPOSAL_AGE, day, inclusive="left")
    proposals = _select_comparable_races(inputs.proposals[is_recent], event)
    is_maximal = []
    for race_day, name, time_s in proposals.itertuples(index=False):
        distance_m, discipline = parse_event(name)
        assert distance_m  # A proposal's event always names its distance.
        nearby = results[(results["day"] - race_day).abs() <= MAX_RESULT_INTERVAL]
        max_times_s = [
            convert_time(result_s, parse_event(result_name)[0] or distance_m, distance_m)
            for _, result_name, result_s in nearby.itertuples(index=False)
        ]
        speeds = inputs.efforts["value"][inputs.efforts["day"] == race_day]
        if not discipline and len(speeds):
            ratio = np.interp(distance_m, TRAINING_DISTANCES_M, MAX_PROPOSAL_TIME_RATIOS)
            max_times_s.append(ratio * convert_time(3600, 3600 * speeds.max(), distance_m))
        is_maximal.append(time_s <= min(max_times_s, default=np.inf))
    return proposals[np.array(is_maximal, bool)]


def _look_up_predictor(rows: pd.DataFrame, days: pd.Series) -> np.ndarray:
    """Return the last value in `rows` before each of `days`, or NaN if it is too old.

    For the last of `days`, which can be in the future, a value that is recent today counts too.
    """
    if rows.empty:
        return np.full(len(days), np.nan)
    row_days, race_days = (values.to_numpy("datetime64[D]") for values in (rows["day"], days))
    indices = np.searchsorted(row_days, race_days) - 1
    is_recent = race_days - row_days[indices] <= MAX_PREDICTOR_AGE.to_timedelta64()
    is_recent[-1] |= np.datetime64(date.today()) - row_days[indices[-1]] <= MAX_PREDICTOR_AGE
    return np.where((indices >= 0) & is_recent, rows["value"].to_numpy()[indices], np.nan)


def _build_missing_data_error(
    athlete: Athlete, event: str, distance_m: float | None, day: pd.Timestamp
) -> Exception:
    if not distance_m:
        cause = f'"{event}" names no distance, and {athlete.name} has no earlier result in it.'
        hint = 'Write it like 5km, 1500m, "half marathon" or "2000m rowing".'
        return InvalidParameterError(cause, parameter="event", value=event, hint=hint)
    return InsufficientDataError(
        f"{athlete.name} has nothing before {day:%Y-%m-%d} to predict {event} from.",
        parameter="event",
        value=event,
        hint=t"It needs a race within a factor of {MAX_DISTANCE_RATIO} of that distance, "
        t"or five recent runs for 1500m to 50km.",
    )
