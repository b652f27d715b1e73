"""Option values round-trip through text, and any other text raises `PsrError`."""

import math
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psr.errors import PsrError
from psr.jobs import athletes, effort_targets
from psr.jobs.date_arguments import parse_date_argument
from psr.jobs.plan.options import PlanLimits, parse_race_weights
from psr.jobs.profile import what_if
from psr.jobs.splits import options
from psr.methods.patterns import notation
from psr.methods.profile.distributions import DistributionProfiles
from tests.support.text_strategies import mutate_text

TYPICAL_S = np.array([2000.0, 200, 10_000, 150, 7000])
DAYS = pd.date_range("2025-02-01", periods=14)
CURVES = {"speed": DistributionProfiles(np.arange(8.0), np.arange(70.0, -1, -10)[None])}


def parse_effort(text, durations=(60, 300, 3600)):
    match = effort_targets.EFFORT_PATTERN.fullmatch(text)
    return (
        effort_targets._resolve_duration(match, list(durations))
        if match and not match["efficiency"]
        else 0
    )


def parse_band(text):
    subject, minutes = what_if._parse_change(text)
    match = what_if.BAND_PATTERN.fullmatch(subject)
    term = match and what_if._parse_band(match, minutes, CURVES)
    return [term.low, term.high, term.per_minute] if term else [minutes]


# Each parser returns finite numbers, and comes with valid examples.
PARSERS = {
    "date": (lambda text: parse_date_argument(text).toordinal(), ["2024-03-17"]),
    "--race": (lambda text: parse_race_weights([text]), ["2025-02-08=3"]),
    "--rest": (lambda text: list(PlanLimits(rest=[text]).parse_rest()[0]), ["sun,2025-02-08"]),
    "--effort": (parse_effort, ["5min cycling", "1:00:00", "300"]),
    "--what-if": (parse_band, ["5.3-5.7=+5", "speed:3:00-3:10=-2"]),
    "--target": (
        lambda text: options.parse_time_argument(text, "target", 18_000),
        ["5:00:00", "5h", "300"],
    ),
    "--hold": (
        lambda text: options.parse_fixed_legs({"swim": text}, TYPICAL_S, 18_000)[0],
        ["38:00"],
    ),
    "--distance": (
        lambda text: np.nan_to_num(options.resolve_course(text, TYPICAL_S)[1]),
        ["1.9,90,21.1"],
    ),
    "--threshold-pace": (athletes._parse_pace, ["1:45/100m", "4:00"]),
    "--pattern": (lambda text: notation.parse_pattern(text).interval_min, [notation.EXAMPLE]),
}


@pytest.mark.slow
@pytest.mark.parametrize("option", PARSERS)
def test_any_text_parses_or_raises_psr_error(option):
    parse, examples = PARSERS[option]

    @settings(max_examples=200)
    @given(mutate_text(*examples))
    def check(text):
        with suppress(PsrError):
            assert np.isfinite(parse(text)).all()

    assert all(np.any(parse(text)) for text in examples)
    check()


@given(st.dates(date(1990, 1, 1), date(2090, 1, 1)), st.floats(0.01, 100))
def test_race_weight_round_trips(day, weight):
    assert parse_date_argument(f"{day:%Y-%m-%d}") == day
    assert parse_race_weights([f"{day:%Y-%m-%d}={weight!r}"]).to_dict() == {
        pd.Timestamp(day): weight
    }


def test_date_with_extra_digit_is_rejected():
    with pytest.raises(PsrError, match="not a date"):
        parse_date_argument("2024-03-117")


@given(st.integers(600, 40_000), st.sampled_from(["{}:{:02}:{:02}", "{}h {}m {}s"]))
def test_time_round_trips(seconds, pattern):
    parts = seconds // 3600, seconds // 60 % 60, seconds % 60

    assert options.parse_time_argument(pattern.format(*parts), "target", 18_000) == seconds
    assert options.parse_fixed_legs({"Bike": pattern.format(*parts)}, TYPICAL_S, 50_000) == {
        2: seconds
    }
    assert parse_effort("{}:{:02}:{:02}".format(*parts), [seconds]) == seconds
    assert athletes._parse_pace(f"{seconds // 60}:{parts[2]:02}/km") == 1000 / seconds


@given(st.integers(150, 400), st.integers(1, 60), st.integers(-99, 99))
def test_pace_band_round_trips(fast, width, minutes):
    paces = "-".join(f"{s // 60}:{s % 60:02}" for s in (fast, fast + width))

    low, high, change = parse_band(f"{paces}={minutes:+}")

    assert math.isclose(low, 1000 / (fast + width)) and math.isclose(high, 1000 / fast)
    assert change == minutes
