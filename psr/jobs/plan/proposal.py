"""Propose the sessions from today, or from the end of the log, to the last race."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from psr.errors import InsufficientDataError
from psr.jobs.plan.athlete_model import AthleteModel
from psr.jobs.plan.events import RaceEvent
from psr.jobs.plan.options import MAX_LEAD_DAYS, PlanLimits
from psr.jobs.plan.planner_input import LoadScale
from psr.jobs.plan.training_log import ONE_DAY, TrainingLog, concat_sessions
from psr.methods.planning.evidence import (
    Condition,
    FindingRule,
    SessionMeasure,
    compute_daily_effects,
)
from psr.methods.planning.habits import WEEK_DAYS, YEAR_DAYS, Habits, learn_habits
from psr.methods.planning.limits import Limits, Race, get_goal_race
from psr.methods.planning.planner import PlanRequest, ProposedPlan, propose_plan
from psr.store.connection import Connection
from psr.store.feature_catalog import Specifier
from psr.store.queries import plans
from psr.store.queries.fitness import KernelInput
from psr.store.queries.name_lookup import LOAD_HINT

MIN_TRAINING_DAYS = 3
RECOVERY_HORIZON = pd.Timedelta(days=14)  # A race in the log can affect the plan for this long.


@dataclass(frozen=True)
class Proposal:
    """`event` is that of the race with the highest weight, which the defaults suit."""

    days: pd.DatetimeIndex
    event: RaceEvent
    habits: Habits
    scale: LoadScale
    plan: ProposedPlan
    is_optimized: bool  # Whether the athlete's model has shown skill, and so was used.

    @property
    def limits(self) -> Limits:
        return self.plan.schedule.calendar.limits

    @property
    def daily_loads(self) -> pd.Series:
        """The load on each of `days`, without races."""
        schedule = self.plan.schedule
        return pd.Series(schedule.compute_daily_loads(schedule.minutes), self.days)

    @property
    def session_types(self) -> pd.DataFrame:
        """One row per learned type that the plan uses."""
        used = {session.type for session in self.plan.schedule.sessions}
        rows = [
            (t.category, t.sport, t.name, t.weekly_rate, t.typical_min, t.max_min, t.intensity)
            for t in self.habits.types
            if t in used
        ]
        columns = ["category", "sport", "type", "per_week", "typical_min", "max_min", "intensity"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def weeks(self) -> pd.DataFrame:
        """One row per week, which ends on the day before a main race."""
        calendar, conventional = self.plan.schedule.calendar, self.plan.conventional
        days = pd.DataFrame(
            {
                "day": self.days,
                "phase": list(map(calendar.get_phase, calendar.days)),
                "load": self.daily_loads.to_numpy(),
                "conventional_load": conventional.compute_daily_loads(conventional.minutes),
            }
        )
        weeks = days.groupby(calendar.weeks).agg(
            day=("day", "first"),
            days=("day", "size"),
            phase=("phase", lambda phases: phases.iloc[len(phases) // 2]),
            load=("load", "sum"),
            conventional_load=("conventional_load", "sum"),
        )
        return weeks.reset_index(drop=True)


def get_proposal_days(
    log: TrainingLog, races: pd.DatetimeIndex, plan_limits: PlanLimits
) -> pd.DatetimeIndex:
    """Return the days that a proposal covers. There are none if the last race is today."""
    lead_start = races[0] - (plan_limits.days or MAX_LEAD_DAYS) * ONE_DAY
    start = max(log.last_record_day + ONE_DAY, lead_start, log.today or lead_start)
    return pd.date_range(start, races[-1] - ONE_DAY)


def propose_sessions(
    connection: Connection,
    model: AthleteModel,
    log: TrainingLog,
    measure: KernelInput,
    planned: pd.DataFrame,
    weights: pd.Series,
    events: Sequence[RaceEvent],
    plan_limits: PlanLimits,
) -> tuple[pd.DataFrame, Proposal]:
    """Return the sessions from the end of `log` to the last of `events`, and their `Proposal`."""
    race_days = pd.DatetimeIndex(weights.index)
    days = get_proposal_days(log, race_days, plan_limits)
    planned_days = planned[planned["day"].isin(days)]
    is_locked = planned_days.reindex(columns=["is_locked"])["is_locked"].eq(True)
    is_locked |= planned_days["type"] == "race"  # It may be the only record of an entered race.
    locked = planned_days[planned_days["day"].isin(planned_days["day"][is_locked])]
    fixed_sessions = concat_sessions(
        log.build_sessions_until(days[0], planned, race_days),
        locked.assign(source="planned"),
        log.build_race_sessions(days[days.isin(race_days) & ~days.isin(locked["day"])]),
    )
    year = log.done[log.done["day"] > log.last_record_day - YEAR_DAYS * ONE_DAY]
    scale = LoadScale.from_log(year, measure, plans.read_rpe_per_unit(connection, model.athlete))
    upcoming = fixed_sessions[fixed_sessions["source"] != "missed"]
    upcoming = upcoming.assign(race_min=np.where(upcoming["day"].isin(race_days), 0, np.nan))
    fixed = scale.prepare_sessions(pd.concat([year, upcoming] if len(upcoming) else [year]))
    history = fixed[fixed["source"].isna()] if len(upcoming) else fixed
    if history.loc[history["category"] != "race", "day"].nunique() < MIN_TRAINING_DAYS:
        cause = f"A proposal needs {MIN_TRAINING_DAYS} days of training in the log's last year."
        raise InsufficientDataError(cause, hint=LOAD_HINT)
    habits = learn_habits(history, history["day"].max(), scale.factor)
    races = [
        Race((event.day - days[0]).days, event.duration_min, weights[event.day]) for event in events
    ]
    event = events[races.index(get_goal_race(races))]
    rest_weekdays, rest_dates = plan_limits.parse_rest()
    is_ill = days.isin(log.illness_days)
    request = PlanRequest(
        habits,
        days,
        _list_recent_races(history, days[0]) + races,
        fixed,
        event.sports,
        plan_limits.overrides,
        rest_weekdays,
        [*rest_dates, *days[is_ill & ~days.isin(locked["day"])]],
        pd.DatetimeIndex(locked["day"]),
        _count_days_until_healthy(log, days),
        _build_rules(model),
        _convert_measure(model.input.measure, model.input.specifier),
        _compute_effects(model, days, weights),
    )
    plan = propose_plan(request)
    proposed = scale.restore_columns(plan.sessions)
    rest_days = days.difference(pd.concat([proposed["day"], locked["day"], race_days.to_series()]))
    rest = pd.DataFrame({"day": rest_days, "duration_min": 0.0, "type": "rest"})
    sessions = concat_sessions(
        fixed_sessions, *(rows.assign(source="proposed") for rows in (proposed, rest))
    )
    return sessions, Proposal(days, event, habits, scale, plan, request.effects is not None)


def _list_recent_races(history: pd.DataFrame, first_day: pd.Timestamp) -> list[Race]:
    rows = history[
        (history["category"] == "race") & (history["day"] >= first_day - RECOVERY_HORIZON)
    ]
    minutes = rows["race_min"].where(rows["race_min"] > 0, rows["duration_min"])
    longest = minutes.groupby((rows["day"] - first_day).dt.days).max()
    return [Race(day, duration_min) for day, duration_min in longest.items()]


def _count_days_until_healthy(log: TrainingLog, days: pd.DatetimeIndex) -> int | None:
    """Return the index in `days` after an illness that reaches into the last week, or None."""
    offsets = (log.illness_days - days[0]).days
    if not ((offsets >= -WEEK_DAYS) & (offsets <= 0)).any():
        return None
    return next(index for index in range(len(offsets) + 1) if index not in offsets)


def _convert_measure(measure: str | None, specifier: Specifier) -> SessionMeasure:
    return SessionMeasure(
        measure or "count", specifier.part_of_day, specifier.levels, specifier.type
    )


def _build_rules(model: AthleteModel) -> list[FindingRule]:
    """Return a rule for each significant finding whose better side is known."""
    rules = []
    for finding in model.findings or []:
        conditions = [
            Condition(
                aggregate.function.replace("count", "sum"),
                _convert_measure(aggregate.measure, aggregate.specifier),
                bound.feature.window_days or 1,
                bound.value,
                bound.op == ">",
            )
            for bound in finding.bounds
            for aggregate in [bound.feature.aggregate]
        ]
        if (is_favourable := model.is_favourable(finding)) is not None:
            rules.append(FindingRule(conditions, is_favourable))
    return rules


def _compute_effects(
    model: AthleteModel, days: pd.DatetimeIndex, weights: pd.Series
) -> np.ndarray | None:
    """Return the gain per posterior draw from training on each of `days`, if there is skill."""
    fit = model.fitness and model.fitness.fit
    if not (fit and fit.beats_baselines and fit.posterior.series.sign):
        return None
    race_days = (weights.index - days[0]).days.to_numpy()
    return compute_daily_effects(fit.posterior, len(days), race_days, weights.to_numpy())
