"""Project a stored plan or a proposal to its races, and compare it with the log."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

import pandas as pd

from psr.errors import InsufficientDataError, InvalidDataError, InvalidParameterError
from psr.jobs.entries.daily_entry import get_athlete_today
from psr.jobs.plan import projection, proposal
from psr.jobs.plan.athlete_model import AthleteModel, build_athlete_model
from psr.jobs.plan.events import RaceEvent, resolve_events
from psr.jobs.plan.expected_results import estimate_results
from psr.jobs.plan.options import PlanLimits, parse_race_weights
from psr.jobs.plan.projection import FindingCheck, Scenario
from psr.jobs.plan.proposal import Proposal
from psr.jobs.plan.training_log import TrainingLog, concat_sessions, find_unmeasured_sessions
from psr.jobs.targets import TargetSpec
from psr.messages import Command, Parameter
from psr.methods.planning.habits import YEAR_DAYS
from psr.methods.subgroups.discovery import SearchSettings
from psr.parallel import ProgressCallback
from psr.result import Result
from psr.store.connection import Connection
from psr.store.queries import plans, squad_overview
from psr.store.queries.fitness import MIN_FRACTION_WITH_LOAD, KernelInput, resolve_input
from psr.store.queries.name_lookup import LOAD_HINT, Athlete, find_athlete


@dataclass(frozen=True, repr=False)
class PlanResult(Result):
    """Without a race, `athlete_model` is None and only the comparison with the log is set."""

    athlete: Athlete
    measure: KernelInput  # The measure of the loads and limits.
    log_end: pd.Timestamp | None
    sessions: pd.DataFrame
    against_actual: pd.DataFrame
    athlete_model: AthleteModel | None = None
    proposal: Proposal | None = None
    days: pd.DataFrame = field(default_factory=pd.DataFrame)  # Load and form, day by day.
    races: pd.DataFrame = field(default_factory=pd.DataFrame)
    expected: pd.DataFrame = field(default_factory=pd.DataFrame)
    checks: Sequence[FindingCheck] = ()
    not_estimated: Mapping[pd.Timestamp, str] = field(default_factory=dict)  # Reason by race day.
    validation_error: str | None = None  # Why a draft cannot be evaluated or saved.
    events: Sequence[RaceEvent] = ()
    is_saved: bool = False  # Whether this call stored the proposal.

    @property
    def scheduled_sessions(self) -> pd.DataFrame:
        """The planned or proposed sessions, without the assumed ones."""
        return self.sessions[self.sessions["source"].isin(["planned", "proposed"])]

    @property
    def weeks(self) -> pd.DataFrame:
        """Plan against actual by week, from Monday, over the days that the log has reached."""
        days = self.against_actual.dropna(subset="done_sessions")
        return (
            days.assign(
                day=days["day"] - pd.to_timedelta(days["day"].dt.day_of_week, "D"),
                days=1,
                missed_days=(days["planned_sessions"] > 0) & (days["done_sessions"] == 0),
                extra_days=(days["planned_sessions"] == 0) & (days["done_sessions"] > 0),
            )
            .groupby("day", as_index=False)
            .sum()
        )


def build_plan(
    connection: Connection,
    athlete: str | None,
    target_spec: TargetSpec,
    races: Sequence[str | date] = (),
    *,
    propose: bool = False,
    limits: PlanLimits | None = None,
    venue: str | None = None,
    depth: int = 1,
    seed: int = 0,
    progress: ProgressCallback | None = None,
    draft: pd.DataFrame | None = None,
    athlete_model: AthleteModel | None = None,
) -> PlanResult:
    """Evaluate the plan for `races`. Propose one if `propose` or `limits` is set, or none exists.

    A proposal starts today or after the log, and keeps the locked days. The editor passes its
    `draft` in place of the stored plan, and its cached `athlete_model`.
    """
    stored_athlete, weights = find_athlete(connection, athlete), parse_race_weights(races)
    measure = resolve_input(connection, stored_athlete, None)
    planned = plans.read_planned_sessions(connection, stored_athlete) if draft is None else draft
    log = read_training_log(connection, stored_athlete)
    if not (weights.index >= log.today).any():
        log = replace(log, today=None)
    comparison = plans.read_plan_against_actual(connection, stored_athlete)
    if weights.empty:
        if planned.empty or propose or limits:
            raise InvalidParameterError(
                t"To propose a plan for {stored_athlete.name}, set {Parameter('race', 'DATE')}.",
                parameter="race",
                hint=t"Load a plan with {Command('load FILE --as plan')}." if planned.empty else "",
            )
        end = log.end if len(log.logged) else None
        return PlanResult(
            stored_athlete,
            measure,
            end,
            concat_sessions(planned.assign(source="planned")),
            comparison,
        )

    weights = _select_races(stored_athlete, log, weights)
    days = pd.DatetimeIndex(weights.index)
    settings = SearchSettings(depth=depth, seed=seed)
    athlete_model = athlete_model or build_athlete_model(
        connection, stored_athlete, target_spec, settings, progress
    )
    events = resolve_events(connection, stored_athlete, log, days, target_spec.events)
    future_days, proposed, validation_error = log.get_days_until(days[-1]), None, None
    open_days = proposal.get_proposal_days(log, days, limits or PlanLimits())
    is_unplanned = draft is None and not planned["day"].isin(open_days).any()
    if len(open_days) and (propose or limits or is_unplanned):
        sessions, proposed = proposal.propose_sessions(
            connection,
            athlete_model,
            log,
            measure,
            planned,
            weights,
            events,
            limits or PlanLimits(),
        )
    else:
        sessions = log.build_sessions_until(days[-1], planned, days)
        validation_error = _find_unmeasured_error(sessions, measure)
        if validation_error and draft is None:
            hint = t"Then load the plan again, or use {Parameter('propose')}."
            raise InvalidDataError(validation_error, hint=hint)
    scenario = Scenario.from_sessions(connection, athlete_model, measure, sessions, days)
    unchecked, repeated = (
        replace(athlete_model, findings=None),
        log.repeat_recent_sessions(future_days),
    )
    baseline = Scenario.from_sessions(connection, unchecked, measure, repeated, days)
    daily = projection.project_daily_form(athlete_model, scenario, baseline, log.end)
    expected, not_estimated = estimate_results(
        athlete_model.fitness, target_spec, events, (scenario, baseline), venue
    )
    form = projection.project_race_form(athlete_model, scenario, baseline, weights)
    checks = projection.check_findings(athlete_model, scenario, days)
    return PlanResult(
        stored_athlete,
        measure,
        log.end,
        sessions,
        comparison,
        athlete_model,
        proposed,
        daily,
        form,
        expected,
        checks,
        not_estimated,
        validation_error,
        events,
    )


def read_training_log(connection: Connection, athlete: Athlete) -> TrainingLog:
    entered = squad_overview.read_upcoming_races(connection, [athlete.id], date.min)
    today = pd.Timestamp(get_athlete_today(connection, athlete.id))
    return TrainingLog(
        plans.read_completed_sessions(connection, athlete),
        plans.read_days_until_last_entry(connection, athlete),
        dict(zip(entered["day"], entered["name"], strict=True)),
        plans.read_illness_days(connection, athlete),
        today,
    )


def _find_unmeasured_error(sessions: pd.DataFrame, measure: KernelInput) -> str | None:
    """Return an error if too many planned `sessions` lack `measure`: they would count as rest."""
    planned_rows = sessions[(sessions["source"] == "planned") & (sessions["duration_min"] != 0)]
    is_unmeasured = find_unmeasured_sessions(planned_rows, measure)
    if is_unmeasured.mean() > 1 - MIN_FRACTION_WITH_LOAD:
        return (
            f"{is_unmeasured.sum()} of the {len(planned_rows)} planned sessions give no "
            f"{measure.words}. Fill in their duration and intensity."
        )
    return None


def _select_races(athlete: Athlete, log: TrainingLog, weights: pd.Series) -> pd.Series:
    """Return the `weights` of the races still ahead, with the earlier entered races at 1."""
    if log.done.empty or log.logged.empty:
        cause = f"{athlete.name} has no training log to start from."
        raise InsufficientDataError(cause, hint=LOAD_HINT)
    last_race, last_record = weights.index[-1], log.last_record_day
    if last_race <= last_record:
        day = last_race.date()
        cause = f"{day} is not ahead: {athlete.name}'s records reach to {last_record.date()}."
        hint = t"For plan against actual, omit {Parameter('race')}."
        raise InvalidParameterError(cause, parameter="race", value=day, hint=hint)
    if (last_race - log.end).days > YEAR_DAYS:
        raise InsufficientDataError(
            f"{athlete.name}'s log ends on {log.end:%Y-%m-%d}, over a year before "
            f"{last_race:%Y-%m-%d}.",
            hint="Load the training since then.",
        )
    days = weights.index.union(log.entered_races[log.entered_races < last_race])
    is_ahead = (days > last_record) & (days >= (log.today or last_record))
    return weights.reindex(days[is_ahead], fill_value=1.0)
