"""The target of an analysis: an athlete's races, tests, readings or best efforts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from psr.errors import InvalidParameterError, NotFoundError
from psr.formatting import pluralize
from psr.jobs.effort_targets import read_efforts
from psr.loaders.parsing.event_names import normalize_event
from psr.loaders.plausibility import is_plausible_day
from psr.messages import Parameter, join_messages
from psr.methods.noise.covariates import Covariates
from psr.store.connection import Connection
from psr.store.feature_catalog import MAX_WINDOW_DAYS
from psr.store.queries import targets as queries
from psr.store.queries.fitness_estimates import read_heart_rate_load_fraction
from psr.store.queries.marks import read_absences, read_race_reasons
from psr.store.queries.name_lookup import Athlete, format_name_list, normalize_name, resolve_name

# A log often ends at the last session, a few rest days before the race.
UNLOGGED_REST_DAYS = 6
MIN_RACES_PER_VENUE = 4
MIN_DEFAULT_TARGET_ROWS = 20
MAX_HEART_RATE_LOAD_FRACTION = 0.05
COLUMNS = ["day", "event", "venue", "value", "reference", "left_out"]

NON_FINISH_REASONS = {"dnf": "did not finish", "dq": "disqualified", "dns": "did not start"}
NOT_COVERED_REASON = f"the log does not cover the {MAX_WINDOW_DAYS} days before"


@dataclass(frozen=True)
class TargetSpec:
    """Selects a target. An empty spec selects all races, or else the only test."""

    events: Sequence[str] = ()
    test: str | None = None
    reading: str | None = None
    effort: str | None = None
    use_records: bool = True  # Whether race times may be divided by the venue records.

    @classmethod
    def from_arguments(
        cls,
        event: str | Sequence[str] | None,
        test: str | None,
        reading: str | None,
        effort: str | None = None,
    ) -> TargetSpec:
        events = (event,) if isinstance(event, str) else tuple(event or ())
        return cls(events, test, reading, effort)


@dataclass(frozen=True)
class Target:
    """Outcomes in time order.

    `all_rows` has day, event, venue, value (in `unit`), reference (the divisor that makes events
    and venues comparable) and left_out (the exclusion reason, if any). Races also have wind_m_s and
    indoor, and a squad's rows have athlete. After `read_covered_target`, is_logged says whether the
    log covers the day before.

    `shares_heart_rate_errors` is set if the target `uses_heart_rate` and the loads do too.
    `default_reason` says why the fitness estimate replaces the default target.
    """

    athlete: Athlete
    kind: Literal["race", "test", "reading", "effort"]
    name: str
    unit: str
    better: Literal["lower", "higher"] | None
    basis: Literal["record", "own best", "median"] | None
    all_rows: pd.DataFrame
    uses_heart_rate: bool = False
    shares_heart_rate_errors: bool = False
    default_reason: str = ""

    @property
    def rows(self) -> pd.DataFrame:
        """The outcomes that are not excluded, with y = value / reference."""
        rows = self.all_rows[self.all_rows["left_out"].isna()]
        rows = rows.drop(columns=["left_out", "is_logged"], errors="ignore")
        return rows.assign(y=rows["value"] / rows["reference"]).reset_index(drop=True)

    @property
    def outcome_key(self) -> str:
        """Identifies the outcomes in psr.explored_feature. Selections of races overlap."""
        return self.kind if self.kind == "race" else f"{self.kind}:{self.name}"

    @property
    def left_out(self) -> pd.DataFrame:
        rows = self.all_rows[self.all_rows["left_out"].notna()]
        rows = rows.filter(["athlete", "day", "event", "left_out"])
        return rows.rename(columns={"left_out": "reason"}).reset_index(drop=True)

    @property
    def partly_covered_count(self) -> int:
        """The number of outcomes excluded because the log began or resumed too recently."""
        is_uncovered = self.all_rows["left_out"] == NOT_COVERED_REASON
        return int((is_uncovered & self.all_rows.get("is_logged", False)).sum())

    @property
    def y(self) -> np.ndarray:
        return self.rows["y"].to_numpy(float)

    @property
    def days(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.rows["day"])

    @property
    def covariates(self) -> Covariates:
        rows = self.rows
        day = rows["day"].to_numpy("datetime64[D]").astype(int)
        codes = rows.reindex(columns=["event", "venue", "athlete"]).fillna({"athlete": 0})
        event, venue, athlete = (codes[column].factorize()[0] for column in codes)
        return Covariates(day, event, venue, athlete, self._encode_conditions(rows))

    def _encode_conditions(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        """Return the race covariates: wind, indoors and, without records, venue indicators."""
        if self.kind != "race":
            return {}
        columns = {
            "each m/s of tailwind": rows["wind_m_s"].fillna(0),
            "indoors": rows["indoor"].eq(True),
        }
        counts = rows["venue"].value_counts()
        if self.basis != "record":
            venues = counts.index[1:][counts.iloc[1:] >= MIN_RACES_PER_VENUE]
            columns |= {f"{v} against {counts.index[0]}": rows["venue"].eq(v) for v in venues}
        return {name: c.to_numpy(float) for name, c in columns.items() if c.nunique() > 1}

    def exclude_rows(self, mask: np.ndarray | pd.Series, reason: str | pd.Series) -> Target:
        """Return a copy with `reason` on the rows in `mask` that are not yet excluded."""
        reasons = self.all_rows["left_out"].astype(object)
        rows = self.all_rows.assign(left_out=reasons.mask(mask & reasons.isna(), reason))
        return replace(self, all_rows=rows)

    def keep_latest(self, count: int, reason: str) -> Target:
        """Return a copy that excludes all but the latest `count` rows, with `reason`."""
        rank_from_end = self.all_rows["left_out"].isna()[::-1].cumsum()[::-1]
        return self.exclude_rows(rank_from_end > count, reason)


def read_target(connection: Connection, athlete: Athlete, target_spec: TargetSpec) -> Target:
    """Return the target of `target_spec`, excluding marked outcomes but not uncovered ones."""
    target = _read_selected_target(connection, athlete, target_spec)
    is_race = target.kind == "race"
    reasons = find_exclusion_reasons(connection, athlete.id, target.all_rows, is_race)
    target = replace(target, all_rows=target.all_rows.drop(columns="result_id", errors="ignore"))
    return target.exclude_rows(reasons.notna(), reasons)


def find_exclusion_reasons(
    connection: Connection, athlete_id: int, rows: pd.DataFrame, is_race: bool
) -> pd.Series:
    """Return the exclusion reason of each of `rows`. With `is_race`, they need a result_id."""
    reasons = pd.Series(index=rows.index, dtype=object)
    reasons[~is_plausible_day(rows["day"])] = "implausible date"
    if is_race:
        reasons = reasons.fillna(rows["result_id"].map(read_race_reasons(connection, athlete_id)))
    for kind, first, last in read_absences(connection, athlete_id).itertuples(index=False):
        reasons[rows["day"].between(first, last) & reasons.isna()] = kind
    return reasons


def _read_selected_target(connection: Connection, athlete: Athlete, spec: TargetSpec) -> Target:
    if sum(map(bool, [spec.events, spec.test, spec.reading, spec.effort])) > 1:
        kinds = join_messages(", ", [t"{Parameter(name)}" for name in ("event", "test", "reading")])
        raise InvalidParameterError(t"Choose one kind of target: {kinds} or {Parameter('effort')}.")
    if spec.effort:
        efforts = read_efforts(connection, athlete, spec.effort)
        rows = efforts.rows.assign(event=efforts.name, venue=None, reference=1.0, left_out=None)
        shares_errors = efforts.uses_heart_rate and (
            read_heart_rate_load_fraction(connection, athlete) > MAX_HEART_RATE_LOAD_FRACTION
        )
        target = Target(
            athlete, "effort", efforts.name, efforts.unit, "higher", None, rows[COLUMNS]
        )
        return replace(
            target, uses_heart_rate=efforts.uses_heart_rate, shares_heart_rate_errors=shares_errors
        )
    if spec.reading:
        measure = _resolve_target(connection, athlete, "reading", spec.reading)
        return _read_reading_target(connection, athlete, measure)
    all_events = [] if spec.test else queries.list_target_names(connection, athlete, "event")
    if spec.events or all_events:
        events = sorted({_resolve_target(connection, athlete, "event", e) for e in spec.events})
        return _read_race_target(connection, athlete, events or all_events, spec.use_records)
    test = _resolve_target(connection, athlete, "test", spec.test)
    return _read_test_target(connection, athlete, test)


def list_available_targets(connection: Connection, athlete: Athlete | None) -> dict[str, list[str]]:
    """Return by parameter the valid target names for `athlete`, or for all athletes."""
    parameters = queries.TARGET_NAME_COLUMNS
    return {name: queries.list_target_names(connection, athlete, name) for name in parameters}


def restrict_events(
    connection: Connection, athlete: Athlete, target_spec: TargetSpec
) -> TargetSpec | None:
    """Return `target_spec` without the events that `athlete` has not raced. None if all go."""
    if not target_spec.events:
        return target_spec
    raced = set(map(normalize_event, queries.list_target_names(connection, athlete, "event")))
    events = [event for event in target_spec.events if normalize_event(event) in raced]
    return replace(target_spec, events=events) if events else None


def count_logged_days(connection: Connection, athlete: Athlete, days: pd.Series) -> np.ndarray:
    """Return how many consecutive days before each of `days` the log of `athlete` covers."""
    periods, day = queries.read_logged_periods(connection, athlete), days.to_numpy()[:, None]
    elapsed_days = (day - periods["first_day"].to_numpy()) / np.timedelta64(1, "D")
    last = periods["covered_until"].to_numpy() + np.timedelta64(1, "D")
    return np.where(day <= last, elapsed_days, 0).max(axis=1, initial=0)


def compute_coverage_mask(connection: Connection, athlete: Athlete, days: pd.Series) -> np.ndarray:
    """Return whether the log of `athlete` covers the longest window before each of `days`."""
    return count_logged_days(connection, athlete, days) >= MAX_WINDOW_DAYS


def read_covered_target(
    connection: Connection, athlete: Athlete, target_spec: TargetSpec
) -> Target:
    """Return `read_target`, also excluding outcomes whose windows the log does not cover."""
    target = read_target(connection, athlete, target_spec)
    day_counts = count_logged_days(connection, athlete, target.all_rows["day"])
    target = replace(target, all_rows=target.all_rows.assign(is_logged=day_counts > 0))
    return target.exclude_rows(day_counts < MAX_WINDOW_DAYS, NOT_COVERED_REASON)


def read_default_target(
    connection: Connection,
    athlete: Athlete,
    target_spec: TargetSpec,
    min_rows: int = MIN_DEFAULT_TARGET_ROWS,
) -> Target:
    """Return `read_covered_target`, or the fitness estimate if an empty spec lacks `min_rows`."""
    if target_spec != TargetSpec():
        return read_covered_target(connection, athlete, target_spec)
    target, reason = None, "There are no races or tests"
    with suppress(NotFoundError):
        target = read_covered_target(connection, athlete, target_spec)
        if len(target.rows) >= min_rows:
            return target
        reason = f"With {pluralize(len(target.rows), f'usable {target.kind}')}, there are too few"
    with suppress(NotFoundError):
        estimate = read_covered_target(connection, athlete, TargetSpec(effort="fitness"))
        if len(estimate.rows) >= MIN_DEFAULT_TARGET_ROWS:
            return replace(estimate, default_reason=f"{reason}, so this uses the fitness estimate.")
    return target or read_covered_target(connection, athlete, target_spec)


def _resolve_target(
    connection: Connection, athlete: Athlete, parameter: str, name: str | None
) -> str:
    if names := queries.list_target_names(connection, athlete, parameter):
        if parameter == "event":
            return resolve_name(name, names, parameter, normalize_event)
        return resolve_name(name, names, parameter, lambda n: normalize_name(n.replace("_", " ")))
    available = list_available_targets(connection, athlete)
    choices = [t"{Parameter(p)} ({format_name_list(n)})" for p, n in available.items() if n]
    hint = t"Load some, or use {Parameter('effort')}."
    if choices:
        hint = t"Choose with {join_messages(' or ', [*choices])}."
    missing = f'no {parameter} "{name}"' if name else "no races or tests"
    raise NotFoundError(
        f"{athlete.name} has {missing}.", parameter=parameter, value=name, hint=hint
    )


def _read_race_target(
    connection: Connection, athlete: Athlete, events: list[str], use_records: bool
) -> Target:
    rows = queries.read_race_rows(connection, athlete, events)
    # Records and personal bests are different scales, so one analysis never mixes them.
    has_records = (rows["basis"] == "record").all() and rows["record_s"].notna().any()
    by_record = use_records and has_records
    rows["reference"] = rows["record_s" if by_record else "best_s"]
    rows["left_out"] = rows["status"].map(NON_FINISH_REASONS)
    basis: Literal["record", "own best"] = "record" if by_record else "own best"
    rows = rows[[*COLUMNS, "wind_m_s", "indoor", "result_id"]]
    target = Target(athlete, "race", ", ".join(events), "s", "lower", basis, rows)
    return target.exclude_rows(rows["reference"].isna(), "no record for the venue")


def _read_test_target(connection: Connection, athlete: Athlete, test: str) -> Target:
    rows = queries.read_test_rows(connection, athlete, test)
    unit, better = (next(iter(rows[column].dropna().mode()), None) for column in ("unit", "better"))
    basis: Literal["median"] | None = None
    if rows["event"].nunique() > 1 and (rows["value"] > 0).all():
        basis, rows["reference"] = "median", rows.groupby("event")["value"].transform("median")
    return Target(athlete, "test", test, unit or "", better, basis, rows[COLUMNS])


def _read_reading_target(connection: Connection, athlete: Athlete, measure: str) -> Target:
    rows = queries.read_reading_rows(connection, athlete, measure)
    # Scales of fatigue, soreness and stress can have either direction, so theirs is unknown.
    is_ascending = measure.endswith(("readiness", "performance"))
    return Target(athlete, "reading", measure, "", "higher" if is_ascending else None, None, rows)
