"""The limits of a plan, and the conventions for an event of each duration."""

import math
from dataclasses import dataclass
from typing import NamedTuple


class EventConvention(NamedTuple):
    """The defaults for events that take up to `max_min` minutes. The other values are days."""

    max_min: float
    taper_days: int
    last_long: int
    recovery_days: int


EVENT_CONVENTIONS = (
    EventConvention(2.5, 7, 10, 1),
    EventConvention(12, 10, 10, 1),
    EventConvention(70, 10, 7, 2),
    EventConvention(140, 14, 10, 5),
    EventConvention(360, 21, 13, 10),
    EventConvention(math.inf, 21, 20, 14),
)
DEFAULT_EVENT_MIN = 30
MIN_ENDURANCE_EVENT_MIN = 70  # From this duration on, the long session grows towards the race.


def get_event_convention(duration_min: float) -> EventConvention:
    return next(item for item in EVENT_CONVENTIONS if duration_min <= item.max_min)


@dataclass(frozen=True)
class Race:
    """`day` counts from the plan's first day, so it is negative for a race in the log."""

    day: int
    duration_min: float
    weight: float = 1

    @property
    def convention(self) -> EventConvention:
        return get_event_convention(self.duration_min)


def get_goal_race(races: list[Race]) -> Race:
    """Return the last upcoming one of `races` with the highest weight."""
    return max(races, key=lambda race: (race.day >= 0, race.weight, race.day))


@dataclass(frozen=True)
class Limits:
    """The limits in force. `explicit` names those that the coach has set."""

    rest_days: int  # In any 7 days. With 0, one day a week is very light.
    daily_max: float
    weekly_max: float
    long_max: float  # Minutes of one session.
    ramp: float  # Per cent above the highest of the three weeks before.
    hard_streak: int
    recovery_every: int  # Weeks. 0 for no recovery weeks.
    taper_days: int
    taper_cut: float  # Per cent of the minutes, in the last 7 days.
    last_long: int  # Days before a main race.
    explicit: frozenset[str] = frozenset()
