"""An athlete's fitness estimate over a period. sql/74_fitness_estimate.sql computes it."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from psr.errors import NotFoundError
from psr.jobs.date_arguments import parse_date_argument
from psr.jobs.missing_data import describe_missing_sensors
from psr.loaders.devices.sports import normalize_sport
from psr.loaders.devices.steady_state import MIN_SPEEDS_M_S
from psr.result import Result
from psr.store.connection import Connection
from psr.store.queries.fitness_estimates import read_fitness_estimates, read_sport_totals
from psr.store.queries.name_lookup import Athlete, find_athlete, resolve_name

REFERENCE_HEART_RATE_BPM = 140
MIN_DAYS_FOR_CHART, MIN_SPORT_FRACTION = 10, 0.2
BURN_IN_ROWS = 5  # The filter's first rows, which are too uncertain for a comparison.
PEAK_WINDOW_ROWS, PEAK_MARGIN_SDS = 11, 2
EARLIEST_DAY, LATEST_DAY = pd.Timestamp(date.min), pd.Timestamp(date.max)


@dataclass(frozen=True, repr=False)
class FitnessEstimate(Result):
    """`days` has day, observed, value, sd and is_step. `missing` names the sensors it lacks.

    `distance_unit` is "km" or "mi", for paces and speeds in text and charts.
    """

    athlete: Athlete
    sport: str
    unit: str
    days: pd.DataFrame
    missing: tuple[str, ...] = ()
    distance_unit: str = "km"

    @property
    def latest(self) -> pd.Series:
        return self.days.iloc[-1]

    @property
    def start(self) -> pd.Series:
        """The row that `change` is measured from."""
        return self.days.iloc[min(BURN_IN_ROWS, len(self.days)) - 1]

    @property
    def peak(self) -> pd.Series:
        """The row with the highest sustained lower bound, so that no uncertain spike counts.

        A row's bound is limited to the median bound of the `PEAK_WINDOW_ROWS` rows up to it.
        """
        bounds = self.days["value"] - PEAK_MARGIN_SDS * self.days["sd"]
        medians = bounds.rolling(min(PEAK_WINDOW_ROWS, len(bounds))).median()
        return self.days.iloc[bounds.clip(upper=medians).where(medians.notna()).argmax()]

    @property
    def change(self) -> tuple[float, float]:
        """The relative change from `start` to `latest`, and its standard deviation."""
        start, latest = self.start, self.latest
        sd = np.hypot(start["sd"], latest["sd"]) / start["value"]
        return float(latest["value"] / start["value"] - 1), float(sd)


def estimate_fitness(
    connection: Connection,
    athlete: str | Athlete | None,
    sport: str | None = None,
    since: date | str | None = None,
    until: date | str | None = None,
    parameter: str = "sport",
) -> FitnessEstimate:
    """Return the estimate for `sport`, by default that with most days. Errors name `parameter`."""
    subject = athlete if isinstance(athlete, Athlete) else find_athlete(connection, athlete)
    first = pd.Timestamp(parse_date_argument(since, "since")) if since else EARLIEST_DAY
    last = pd.Timestamp(parse_date_argument(until, "until")) if until else LATEST_DAY
    rows = read_fitness_estimates(connection, subject)
    rows = rows[rows["day"].between(first, last)]
    totals = read_sport_totals(connection, subject, first, last)
    if rows.empty:
        hint = (
            f"It needs sessions of {', '.join(MIN_SPEEDS_M_S)} with heart rate, and speed or power."
        )
        raise NotFoundError(
            f"{subject.name} has no fitness estimate{' in that period' * bool(since or until)}.",
            hint=" ".join(describe_missing_sensors(totals)) or hint,
        )
    name = normalize_sport(sport) or sport or rows["sport"].mode()[0]
    name = resolve_name(name, rows["sport"].unique(), parameter, noun="sport")
    missing = describe_missing_sensors(totals[totals["sport"] == name])
    return _build_estimate(subject, rows[rows["sport"] == name], tuple(missing))


def list_fitness_estimates(
    connection: Connection,
    athlete: Athlete,
    first: pd.Timestamp = EARLIEST_DAY,
    last: pd.Timestamp = LATEST_DAY,
) -> list[FitnessEstimate]:
    """Return an estimate for each main sport from `first` to `last`, the most frequent first."""
    rows = read_fitness_estimates(connection, athlete)
    rows = rows[rows["day"].between(first, last)]
    counts = rows["sport"].value_counts()
    sports = counts.index[counts >= max(MIN_DAYS_FOR_CHART, MIN_SPORT_FRACTION * len(rows))]
    return [_build_estimate(athlete, rows[rows["sport"] == sport]) for sport in sports]


def _build_estimate(
    athlete: Athlete, rows: pd.DataFrame, missing: tuple[str, ...] = ()
) -> FitnessEstimate:
    sport, unit = rows[["sport", "unit"]].iloc[0]
    days = rows.drop(columns=["sport", "unit"]).reset_index(drop=True)
    return FitnessEstimate(athlete, sport, unit, days, missing)
