"""Give each session its minutes: progression, recovery weeks and taper, within the load limits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from psr.methods.planning.habits import MONTH_DAYS, WEEK_DAYS, Habits
from psr.methods.planning.layout import Session, WeekTemplate
from psr.methods.planning.limits import MIN_ENDURANCE_EVENT_MIN, get_goal_race
from psr.methods.planning.plan_calendar import Calendar

WEEKLY_GROWTH, MAX_TOTAL_GROWTH = 0.04, 1.25  # Above the usual volume.
LONG_SESSION_GROWTH = 0.07  # A week, before an endurance event.
MIN_SCALE, MAX_SCALE = 0.3, 1.6  # Of the sessions of a week, to meet its target.
SHORT_SESSION_MIN = 20
MIN_SESSION_MIN = 10  # A load limit can shorten a session to this.
SHORTENED_LONG_FACTOR = 0.8  # For the slot of the long session in an endurance taper.
# Before an endurance event, other sessions shrink to this fraction before the long one does.
LONG_PRIORITY_SCALE = 0.8
FIT_PASS_COUNT = 8  # Each pass redistributes the minutes that the bounds have cut off.
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Schedule:
    """`sessions` in order of day, and their `minutes`. `week_before` is the load to rise from."""

    calendar: Calendar
    sessions: list[Session]
    minutes: np.ndarray
    week_before: float

    @cached_property
    def days(self) -> np.ndarray:
        return np.array([session.day for session in self.sessions], int)

    @cached_property
    def load_rates(self) -> np.ndarray:
        return np.array([session.load_per_min for session in self.sessions])

    @cached_property
    def steps(self) -> np.ndarray:
        """The multiple to which each session's minutes are rounded."""
        return np.array([5 if s.type.typical_min >= 30 else 1 for s in self.sessions])

    @cached_property
    def has_priority(self) -> np.ndarray:
        """A mask of the long sessions before an endurance event, which are shortened last."""
        is_long = np.array([session.type.role == "long" for session in self.sessions], bool)
        return is_long & _is_endurance_event(self.calendar)

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The minimum and maximum minutes of each session."""
        pairs = np.reshape([get_duration_range(s, self.calendar) for s in self.sessions], (-1, 2))
        upper = np.maximum(pairs[:, 1] // self.steps * self.steps, np.minimum(pairs[:, 1], 5))
        return np.minimum(pairs[:, 0], upper), upper

    def compute_daily_loads(self, minutes: np.ndarray) -> np.ndarray:
        """Return the load on each day, with the locked days and without the races."""
        proposed = np.bincount(self.days, minutes * self.load_rates, len(self.calendar.days))
        return proposed + self.calendar.locked_load

    def constrain_minutes(self, minutes: np.ndarray) -> tuple[np.ndarray, set[str]]:
        """Round `minutes`, and shorten sessions until the load limits hold.

        Also return the names of the limits that the shortest sessions still exceed.
        """
        lower, upper = self.bounds
        targets = np.minimum(
            np.round(minutes.clip(lower) / self.steps) * self.steps, upper
        ).tolist()
        result, limits = list(targets), self.calendar.limits
        loads = self.compute_daily_loads(np.array(targets)).tolist()
        days, rates, steps = self.days.tolist(), self.load_rates.tolist(), self.steps.tolist()
        offsets = np.searchsorted(self.days, np.arange(len(loads) + 1)).tolist()
        references = (targets / np.where(self.has_priority, LONG_PRIORITY_SCALE, 1)).tolist()
        violated = set()

        def reduce_window(start: int, stop: int, limit: float, name: str) -> None:
            while sum(loads[start:stop]) > limit + TOLERANCE:
                indices = range(offsets[start], offsets[stop])
                reducible = [i for i in indices if result[i] - steps[i] >= MIN_SESSION_MIN]
                if not reducible:
                    violated.add(name)
                    return
                index = max(reducible, key=lambda i: (result[i] - steps[i]) / references[i])
                result[index] -= steps[index]
                loads[days[index]] -= steps[index] * rates[index]

        for day in set(days):
            reduce_window(day, day + 1, limits.daily_max, "daily_max")
        # A reduction changes no week that an already processed week has risen from.
        weekly_loads: list[float] = []
        for start in range(max(len(loads) - WEEK_DAYS, 0) + 1):
            stop = min(start + WEEK_DAYS, len(loads))
            if start >= WEEK_DAYS:
                weekly_loads.append(sum(loads[start - WEEK_DAYS : start]))
            base = max([self.week_before, *weekly_loads[WEEK_DAYS - MONTH_DAYS :]])
            reduce_window(start, stop, limits.weekly_max, "weekly_max")
            reduce_window(start, stop, base * (1 + limits.ramp / 100), "ramp")
        return np.array(result), violated


def get_duration_range(session: Session, calendar: Calendar) -> tuple[float, float]:
    """Return the minutes that `session` can have: within its type's range, and short near races."""
    session_type, limits = session.type, calendar.limits
    typical, days_to_race = session_type.typical_min, calendar.days_to_race[session.day]
    shortest = min(typical, max(SHORT_SESSION_MIN + 5 * session_type.is_hard, typical / 4))
    longest = session_type.max_min
    if session_type.role == "long" and "long_max" in limits.explicit:
        longest = limits.long_max
    elif _is_shortened_long(session, calendar):
        longest = max(longest, SHORTENED_LONG_FACTOR * session.original.typical_min)
    elif calendar.days_to_main_race[session.day] < max(WEEK_DAYS, limits.last_long):
        longest = typical
    if session.is_light or days_to_race == 1:
        longest = max(shortest, typical / 2)
    return shortest, min(longest, limits.long_max)


def assign_minutes(
    sessions: list[Session],
    habits: Habits,
    calendar: Calendar,
    template: WeekTemplate,
    start_level: float,
) -> Schedule:
    """Return the conventional schedule, which starts at `start_level` times the usual volume."""
    levels, build_counts = _compute_weekly_levels(habits, calendar, start_level)
    factors = levels[calendar.weeks] * calendar.volume_factors
    schedule = Schedule(calendar, sessions, np.empty(0), start_level * habits.usual_load)
    days, (lower, upper) = schedule.days, schedule.bounds
    weeks = calendar.weeks[days]
    minutes = factors[days] * [
        _get_nominal_minutes(session, calendar, build_counts[week], levels[week])
        for session, week in zip(sessions, weeks, strict=True)
    ]
    shares = _get_weekday_shares(habits, template)[calendar.weekdays]
    daily_targets = habits.usual_min * factors * shares * np.isin(calendar.days, days)
    targets = np.bincount(calendar.weeks, daily_targets)

    def scale_minutes(scales: np.ndarray) -> np.ndarray:
        long_scales = np.minimum(scales / LONG_PRIORITY_SCALE, np.sqrt(np.maximum(scales, 1)))
        return minutes * np.where(schedule.has_priority, long_scales[weeks], scales[weeks])

    def fit_minutes() -> np.ndarray:
        scales = np.ones(len(levels))
        for _ in range(FIT_PASS_COUNT):
            fitted = scale_minutes(scales).clip(lower, upper)
            totals = np.bincount(weeks, fitted, len(levels))
            scales = (scales * targets / np.maximum(totals, 1)).clip(MIN_SCALE, MAX_SCALE)
        return schedule.constrain_minutes(scale_minutes(scales))[0]

    # A lighter week is relative to the last full week, which the limits may have reduced.
    attained = np.bincount(weeks, fit_minutes(), len(levels)) / np.maximum(targets, 1)
    fraction = 1.0
    for week in range(len(levels)):
        if _is_full_week(calendar, week):
            fraction = min(attained[week], 1) or fraction
        else:
            targets[week] *= fraction
    return Schedule(calendar, sessions, fit_minutes(), schedule.week_before)


def _is_full_week(calendar: Calendar, week: int) -> bool:
    factors = calendar.volume_factors[calendar.weeks == week]
    return len(factors) == WEEK_DAYS and bool(np.median(factors) == 1)


def _compute_weekly_levels(
    habits: Habits, calendar: Calendar, start_level: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return per week its full volume relative to the usual, and the build weeks before it."""
    limits, levels, build_counts = calendar.limits, [], []
    ceiling = limits.weekly_max / habits.usual_load
    if "weekly_max" not in limits.explicit:
        ceiling = min(ceiling, max(MAX_TOTAL_GROWTH, start_level))
    level, build_count = min(start_level, ceiling), 0
    for week in range(calendar.weeks[-1] + 1):
        if _is_full_week(calendar, week):
            growth = limits.ramp / 100 if level < 1 else min(limits.ramp / 100, WEEKLY_GROWTH)
            level = min(level * (1 + growth * (build_count > 0)), ceiling)
            build_count += 1
        levels.append(level)
        build_counts.append(max(build_count - 1, 0))
    return np.array(levels), np.array(build_counts)


def _get_nominal_minutes(
    session: Session, calendar: Calendar, build_count: int, level: float
) -> float:
    """Return the minutes of `session` in a week of the usual volume."""
    typical = session.type.typical_min
    if _is_shortened_long(session, calendar):
        return max(typical, SHORTENED_LONG_FACTOR * session.original.typical_min)
    if session.type.role == "long" and _is_endurance_event(calendar):
        grown = typical * (1 + LONG_SESSION_GROWTH) ** build_count / max(level, 1)
        return max(typical, min(grown, get_duration_range(session, calendar)[1] / level))
    return typical


def _get_weekday_shares(habits: Habits, template: WeekTemplate) -> np.ndarray:
    """Return each weekday's fraction of the minutes in the usual week."""

    def compute_mean_minutes(role: str) -> float:
        types = habits.get_types(role)
        return np.average([t.typical_min for t in types], weights=[t.weekly_rate for t in types])

    minutes = np.array([sum(map(compute_mean_minutes, roles)) for roles in template.roles], float)
    return minutes / max(minutes.sum(), TOLERANCE)


def _is_endurance_event(calendar: Calendar) -> bool:
    return get_goal_race(calendar.races).duration_min >= MIN_ENDURANCE_EVENT_MIN


def _is_shortened_long(session: Session, calendar: Calendar) -> bool:
    """Return whether `session` is an easy one in the long session's slot of an endurance taper."""
    return bool(
        (session.original.role, session.type.role) == ("long", "easy")
        and _is_endurance_event(calendar)
        and WEEK_DAYS - 1 <= calendar.days_to_race[session.day] < calendar.limits.last_long
    )
