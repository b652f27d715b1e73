"""The plausible dates and values, as data. `validation.py` applies them to files and forms."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd

from psr.errors import InvalidParameterError

# psr.is_plausible_day in sql/01_plausible_day.sql has the same bounds.
MIN_DAY = date(1950, 1, 1)
DEFAULT_MAX_DAYS_AHEAD = 1  # The athlete's time zone can be ahead of the server's.
MAX_DAYS_AHEAD = {"mark": 2 * 366, "planned_session": 5 * 366, "planned_race": 5 * 366}

# A longer session must be written in hours, as an ultramarathon is.
MAX_SESSION_MIN = 24 * 60
MAX_SESSION_HOURS = 48


@dataclass(frozen=True)
class Scale:
    """A closed range. A series is on this scale only if its median is at least `min_median`."""

    low: float
    high: float
    unit: str = ""
    min_median: float = float("-inf")

    def __str__(self) -> str:
        return f"{self.low:,g} to {self.high:,g} {self.unit}".strip()


HOURS = Scale(0, 24, "hours")
MINUTES = Scale(0, 24 * 60, "minutes")
SECONDS = Scale(0, 24 * 3600, "seconds")
RATING = Scale(0, 10)
SCORE = Scale(0, 100)
Z_SCORE = Scale(-6, 6)
HIGH_SCORE = Scale(0, 100, min_median=11)
SLEEP_IN_ANY_UNIT = (Scale(0, 24 * 60, "minutes", 120), Scale(0, 24 * 3600, "seconds", 3600))
SLEEP = "(total_)?(a?sleep|schlaf|slaap|sommeil|sueno|sonno|søvn|somn)"
SLEEP_DURATION = f"({SLEEP}_?(duration|time|length|dauer|duur)|time_asleep)"
PULSE = (
    "((average|avg|lowest|min|max|resting|rest|morning)_)*"
    "(hr|rhr|pulse|heart_?rate|puls|ruhepuls|rustpols|hvilepuls|vilopuls)(_(rest|lying|standing))?"
)
BODY_WEIGHT = "((body_?)?weight|body_mass|gewicht|poids|peso)"

# The scales of each measure, narrowest first, by a pattern for its whole name. The first match
# wins. Apps differ in scale, so `validation.select_scale` selects one per series.
READING_SCALES: dict[str, tuple[Scale, ...]] = {
    rf"({SLEEP}|{SLEEP_DURATION})_(h|hrs?|hours)|hours_(of_sleep|slept)": (HOURS,),
    rf"({SLEEP}|{SLEEP_DURATION})_(mins?|minutes)": (MINUTES,),
    rf"({SLEEP}|{SLEEP_DURATION})_(s|secs?|seconds)": (SECONDS,),
    SLEEP_DURATION: (HOURS, *SLEEP_IN_ANY_UNIT),
    SLEEP: (HOURS, Scale(0, 100, min_median=25), *SLEEP_IN_ANY_UNIT),
    rf"{PULSE}(_bpm)?": (Scale(20, 250, "bpm"),),
    r"((average|avg)_)?(hrv|rmssd|sdnn|heart_rate_variability)(_ms)?": (Scale(0, 500, "ms"),),
    rf"{BODY_WEIGHT}_kg": (Scale(15, 300, "kg"),),
    rf"{BODY_WEIGHT}(_lbs?)?": (Scale(15, 300), Scale(15, 660, "lb", 150)),
    r"body_?fat(_pct)?|bf_pct": (Scale(0.01, 80),),
    r"respiratory_rate(_rpm)?": (Scale(3, 70, "breaths per minute"),),
    r"(spo2|blood_oxygen)(_pct)?": (Scale(0, 100, "%"),),
    r"(readiness|recovery|sleep)_score(_pct)?": (SCORE, Z_SCORE),
    r"readiness|recovery|sleep_quality|motivation|well_?being": (RATING, HIGH_SCORE),
    r"mood|stimmung": (RATING, Scale(-10, 10), Scale(-10, 100, min_median=11)),
    # A low median is usual on a visual analogue scale, and fatigue can be an app's training load.
    r"(muscle_)?soreness|pain|stress|fatigue": (RATING, SCORE, Scale(0, 300, min_median=30)),
}
# By a test's unit, in lower case and without punctuation.
TEST_SCALES = {
    "s": Scale(0, 7 * 24 * 3600, "seconds"),
    "w": Scale(0, 15_000, "W"),
    "wkg": Scale(0, 150, "W/kg"),
    "bpm": Scale(0, 250, "bpm"),
    "mlkgmin": Scale(5, 110, "ml/kg/min"),
    "mlminkg": Scale(5, 110, "ml/kg/min"),
}
# By table and column.
COLUMN_SCALES = {("result", "wind_m_s"): Scale(-30, 30, "m/s")}


def get_reading_scales(measure: str) -> tuple[Scale, ...]:
    """Return the scales of `measure`, or none if it is not a known quantity."""
    matches = (scales for name, scales in READING_SCALES.items() if re.fullmatch(name, measure))
    return next(matches, ())


def get_max_day(table_name: str = "") -> date:
    return date.today() + timedelta(MAX_DAYS_AHEAD.get(table_name, DEFAULT_MAX_DAYS_AHEAD))


def is_plausible_day(days: pd.Series) -> pd.Series:
    """Return a mask of the `days` on which a session, result or reading can have taken place."""
    return days.between(pd.Timestamp(MIN_DAY), pd.Timestamp(get_max_day()))


def describe_day_error(table_name: str, day: date) -> str | None:
    """Return why `day` is implausible for a row of `table_name`, or None if it is plausible."""
    if day < MIN_DAY:
        return f"before {MIN_DAY.year}"
    if day <= get_max_day(table_name):
        return None
    if table_name in MAX_DAYS_AHEAD:
        return f"more than {MAX_DAYS_AHEAD[table_name] // 365} years in the future"
    return "in the future"


def check_day(table_name: str, day: date) -> None:
    """Raise `InvalidParameterError` if `day` is implausible for a row of `table_name`."""
    if error := describe_day_error(table_name, day):
        raise InvalidParameterError(
            f"The date {day} is {error}.", value=day, hint="Check its year."
        )
