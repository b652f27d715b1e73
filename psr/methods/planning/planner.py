"""Propose the sessions up to a race, from a classified log, the coach's limits and the evidence."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from psr.errors import InvalidParameterError
from psr.messages import Parameter
from psr.methods.planning import evidence, layout
from psr.methods.planning.evidence import FindingRule, SessionMeasure
from psr.methods.planning.habits import MONTH_DAYS, WEEK_DAYS, Habits, SessionType
from psr.methods.planning.limits import Limits, Race, get_goal_race
from psr.methods.planning.plan_calendar import Calendar
from psr.methods.planning.volume import MIN_SESSION_MIN, Schedule, assign_minutes

DEFAULT_RAMP, DEFAULT_RECOVERY_EVERY, DEFAULT_TAPER_CUT = 10, 4, 50
BREAK_FRACTION = 0.3  # A last week with less of the usual minutes is a break.
MIN_START_LEVEL = 0.5  # Of the usual volume, after a long break.
PROPOSED_COLUMNS = [
    *("day", "part_of_day", "duration_min", "intensity", "type", "sport", "distance_m"),
    *("category", "structure", "example_day"),
]


@dataclass(frozen=True)
class PlanRequest:
    """`fixed` has the classified sessions before `days`, and those of locked days and races.

    `overrides` are the coach's values for fields of `Limits`. `effects` are those of
    `evidence.optimize_minutes`, and None unless the athlete's model has shown skill.
    """

    habits: Habits
    days: pd.DatetimeIndex
    races: list[Race]
    fixed: pd.DataFrame
    sports: Collection[str] = ()
    overrides: Mapping[str, Any] = field(default_factory=dict)
    rest_weekdays: frozenset[int] = frozenset()
    rest_dates: Collection[pd.Timestamp] = ()
    locked_days: Collection[pd.Timestamp] = ()
    return_day: int | None = None  # The index of the first day after an illness.
    rules: Sequence[FindingRule] = ()
    measure: SessionMeasure = SessionMeasure("load")  # noqa: RUF009
    effects: np.ndarray | None = None


@dataclass(frozen=True)
class ProposedPlan:
    """`relaxed` names the default limits that locked days or races exceed."""

    sessions: pd.DataFrame
    schedule: Schedule
    conventional: Schedule
    relaxed: list[str]


def propose_plan(request: PlanRequest) -> ProposedPlan:
    """Return the plan for `request`. Raise `InvalidParameterError` if its limits conflict."""
    habits, fixed = request.habits, request.fixed
    fixed = fixed.assign(day=(fixed["day"] - request.days[0]).dt.days)
    start_level, is_returning = _estimate_start_level(habits, fixed)
    limits = _resolve_limits(request, start_level)
    return_day = 0 if is_returning and request.return_day is None else request.return_day
    calendar = _build_calendar(request, fixed, limits, return_day)
    template = layout.build_week_template(habits, calendar, request.sports)
    sessions = layout.lay_out_sessions(habits, calendar, template, request.sports)
    schedule = conventional = assign_minutes(sessions, habits, calendar, template, start_level)
    relaxed = _validate_limits(schedule, request.days)
    if request.effects is not None:
        schedule = evidence.optimize_minutes(schedule, request.measure, request.effects)
    if request.rules:
        recent = fixed[fixed["day"] >= -MONTH_DAYS].rename(columns={"duration_min": "duration"})
        columns = {name: recent[name].to_numpy(float) for name in ("duration", "intensity", "load")}
        columns |= {name: recent[name].to_numpy() for name in ("day", "type", "part_of_day")}
        schedule = evidence.satisfy_findings(schedule, habits, request.rules, columns)
    return ProposedPlan(_describe_sessions(schedule, request.days), schedule, conventional, relaxed)


def _estimate_start_level(habits: Habits, fixed: pd.DataFrame) -> tuple[float, bool]:
    """Return the recent volume relative to the usual, and whether the last week was a break."""
    month = fixed[fixed["day"].between(-MONTH_DAYS, -1)]
    weekly = np.bincount((-1 - month["day"]) // WEEK_DAYS, month["duration_min"].fillna(0), 4)
    logged_week_count = max(1, -fixed["day"].min() // WEEK_DAYS)
    levels = weekly[:logged_week_count] / habits.usual_min
    level = max(levels.mean(), levels[:2].mean(), np.median(levels), MIN_START_LEVEL)
    return float(level), bool(levels[0] < BREAK_FRACTION)


def _resolve_limits(request: PlanRequest, start_level: float) -> Limits:
    habits, convention = request.habits, get_goal_race(request.races).convention
    long_max = request.overrides.get("long_max", max(item.max_min for item in habits.types))
    session_loads = [item.compute_load(item.typical_min) for item in habits.types]
    if "long_max" in request.overrides:
        session_loads += [item.compute_load(long_max) for item in habits.get_types("long")]
    defaults: dict[str, Any] = {
        "rest_days": max(WEEK_DAYS - habits.days_per_week, 1),
        "daily_max": round(max(habits.max_daily_load, *session_loads)),
        "weekly_max": round(max(habits.max_weekly_load, start_level * habits.usual_load)),
        "long_max": round(long_max),
        "ramp": DEFAULT_RAMP,
        "hard_streak": habits.hard_streak,
        "recovery_every": DEFAULT_RECOVERY_EVERY,
        "taper_days": convention.taper_days,
        "taper_cut": DEFAULT_TAPER_CUT,
        "last_long": convention.last_long,
    }
    return Limits(**defaults | dict(request.overrides), explicit=frozenset(request.overrides))


def _build_calendar(
    request: PlanRequest, fixed: pd.DataFrame, limits: Limits, return_day: int | None
) -> Calendar:
    days, indices = request.days, np.arange(len(request.days))
    previous, hard_days = np.arange(-WEEK_DAYS, 0), fixed.loc[fixed["is_hard"], "day"]
    is_locked = days.isin(list(request.locked_days))
    training = fixed[fixed["category"] != "race"]
    # A locked session of unknown load still makes its day a training day.
    loads = training["load"].fillna(1e-3).groupby(training["day"]).sum()
    return Calendar(
        days[0].day_of_week,
        request.races,
        limits,
        request.rest_weekdays,
        days.day_of_week.isin(request.rest_weekdays) | days.isin(list(request.rest_dates)),
        is_locked,
        loads.reindex(indices, fill_value=0).to_numpy(float) * is_locked,
        np.isin(indices, hard_days) & is_locked,
        ~np.isin(previous, fixed["day"]),
        np.isin(previous, hard_days),
        return_day,
    )


def _validate_limits(schedule: Schedule, days: pd.DatetimeIndex) -> list[str]:
    """Raise for a limit of the coach that `schedule` exceeds. Return the exceeded defaults."""
    calendar, limits = schedule.calendar, schedule.calendar.limits
    for day in days[calendar.required_rest & (calendar.locked_load > 0)][:1]:
        raise InvalidParameterError(
            t"{Parameter('rest')} conflicts with the locked session on {day:%Y-%m-%d}.",
            parameter="rest",
            hint="Unlock that day, or rest on another.",
        )
    violated = schedule.constrain_minutes(schedule.minutes)[1]
    causes = dict.fromkeys(violated, f"the weekly sessions, even at {MIN_SESSION_MIN} minutes each")
    if calendar.locked_load.any():
        causes = dict.fromkeys(violated - {"daily_max"}, "the locked days and the weekly sessions")
        causes |= {"daily_max": "the shortest sessions"} if "daily_max" in violated else {}
    for day in days[calendar.locked_load > limits.daily_max][:1]:
        causes["daily_max"] = f"the locked session on {day:%Y-%m-%d}"
    is_rest = layout.get_rest_mask(schedule.sessions, calendar)
    for start in layout.find_windows_without_rest(is_rest, layout.get_min_rest_count(calendar))[:1]:
        causes["rest_days"] = f"the races and locked days in the 7 days from {days[start]:%Y-%m-%d}"
    for name in sorted(causes.keys() & limits.explicit):
        value = getattr(limits, name)
        hint = t"Raise it, unlock days, or raise {Parameter('rest_days')} for fewer sessions."
        raise InvalidParameterError(
            t"No plan keeps {Parameter(name, f'{value:g}')}: it conflicts with {causes[name]}.",
            parameter=name,
            value=value,
            hint="Lower it, unlock days or plan for fewer races." if name == "rest_days" else hint,
        )
    return sorted(causes)


def _describe_sessions(schedule: Schedule, days: pd.DatetimeIndex) -> pd.DataFrame:
    """Return a row of `PROPOSED_COLUMNS` per session, each with an example from the log."""
    rows, use_counts = [], Counter[Any]()
    for session, minutes in zip(schedule.sessions, schedule.minutes, strict=True):
        item = session.type
        example = select_example(item, minutes, use_counts)
        use_counts[example.name] += 1
        rows.append(
            [
                *(days[session.day], session.part_of_day, minutes, session.intensity),
                *(
                    item.name,
                    item.sport,
                    round_distance(minutes * item.metres_per_min),
                    item.category,
                ),
                _format_structure(example, minutes) if item.category == "intervals" else None,
                example["day"],
            ]
        )
    return pd.DataFrame(rows, columns=PROPOSED_COLUMNS)


def round_distance(distance_m: float) -> float:
    unit = 100 if distance_m < 5000 else 500 if distance_m < 30_000 else 1000
    return np.round(distance_m / unit) * unit


def select_example(item: SessionType, minutes: float, use_counts: Counter[Any]) -> pd.Series:
    """Return a logged session near `minutes`, preferring recent and not yet used ones."""
    rows = item.examples
    costs = np.abs(np.log(rows["duration_min"].to_numpy() / minutes))
    costs += np.nan_to_num(np.abs(rows["intensity"].to_numpy() - item.intensity), nan=1) / 10
    costs += rows["week"].to_numpy() / 200
    if item.role == "hard":
        costs += 0.1 * np.array([use_counts[label] for label in rows.index])
    costs += 0.5 * ((rows["interval_count"].to_numpy() >= 2) != (item.category == "intervals"))
    return rows.iloc[int(costs.argmin())]


def _format_structure(example: pd.Series, minutes: float) -> str | None:
    """Return the repetitions of `example`, reduced in proportion to `minutes`: "6 × 3:30 min"."""
    if not example["interval_count"] >= 2 or not example["interval_s"] > 0:
        return None
    count = max(2, round(example["interval_count"] * min(1, minutes / example["duration_min"])))
    unit = 5 if example["interval_s"] < 60 else 15
    whole_minutes, seconds = divmod(max(1, round(example["interval_s"] / unit)) * unit, 60)
    if not whole_minutes:
        return f"{count} × {seconds} s"
    return f"{count} × {whole_minutes}{f':{seconds:02}' if seconds else ''} min"
