"""Parse and validate the races and limits of a plan."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date
from typing import Any

import pandas as pd

from psr.jobs.argument_validation import build_argument_error, validate_range

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MAX_LEAD_DAYS = 24 * 7  # Before the first race.
LIMIT_RANGES = {
    "days": (1, MAX_LEAD_DAYS),
    "rest_days": (0, 7),
    "daily_max": (0, 100_000),
    "weekly_max": (1, 700_000),
    "long_max": (10, 1440),
    "ramp": (0, 1000),
    "hard_streak": (1, 6),
    "recovery_every": (0, 24),
    "taper_days": (0, 42),
    "taper_cut": (0, 90),
    "last_long": (1, 42),
}


@dataclass(frozen=True)
class PlanLimits:
    """The coach's limits. For each that is None, `methods.planning` derives a default."""

    days: int | None = None  # Before the first race.
    rest: Sequence[str | date] = ()  # Weekdays and dates.
    rest_days: int | None = None
    daily_max: float | None = None
    weekly_max: float | None = None
    long_max: float | None = None
    ramp: float | None = None
    hard_streak: int | None = None
    recovery_every: int | None = None
    taper_days: int | None = None
    taper_cut: float | None = None
    last_long: int | None = None

    def __post_init__(self) -> None:
        for name, (low, high) in LIMIT_RANGES.items():
            validate_range(name, getattr(self, name), low, high)
        if self.recovery_every == 1:
            raise build_argument_error("recovery_every", 1, "Use at least 2, or 0 for none.")

    @classmethod
    def from_arguments(cls, **options: Any) -> PlanLimits | None:
        """Return the limits among `options`, or None if all of them are None."""
        arguments = {
            f.name: options[f.name] for f in fields(cls) if options.get(f.name) is not None
        }
        if isinstance(arguments.get("rest"), str | date):
            arguments["rest"] = [arguments["rest"]]
        return cls(**arguments) if arguments else None

    @property
    def overrides(self) -> dict[str, float]:
        """The values that are set, by field of `methods.planning.limits.Limits`."""
        values = {name: getattr(self, name) for name in LIMIT_RANGES if name != "days"}
        return {name: value for name, value in values.items() if value is not None}

    def parse_rest(self) -> tuple[frozenset[int], list[pd.Timestamp]]:
        """Return the weekdays in `rest`, with 0 for Monday, and its dates."""
        weekdays, dates = set(), []
        for text in (part.strip() for item in self.rest for part in str(item).split(",")):
            matches = [i for i, name in enumerate(WEEKDAYS) if name.startswith(text.lower())]
            if len(matches) == 1:
                weekdays.add(matches[0])
            else:
                dates.append(_parse_day(text, "rest", "sun or 2025-02-08"))
        return frozenset(weekdays), dates


def parse_race_weights(races: Sequence[str | date]) -> pd.Series:
    """Return the weight by day of `races`, each DATE or DATE=WEIGHT. The default is 1."""
    weights = {}
    for item in races:
        day, _, text = str(item).partition("=")
        try:
            weight = float(text or 1)
        except ValueError:
            weight = math.nan
        if not 0 < weight < math.inf:
            raise build_argument_error("race", item, "A weight is a positive number: 2025-02-08=3.")
        weights[_parse_day(day.strip(), "race", "2025-02-08")] = weight
    return pd.Series(weights.values(), pd.DatetimeIndex(list(weights)), float).sort_index()


def _parse_day(text: str, parameter: str, example: str) -> pd.Timestamp:
    try:
        return pd.Timestamp(date.fromisoformat(text.removesuffix(" 00:00:00")))
    except ValueError:
        raise build_argument_error(parameter, text, f"Write it like {example}.") from None
