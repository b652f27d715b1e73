"""Project form, results and findings to race day under a set of sessions."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from psr.jobs.analysis.findings import Finding
from psr.jobs.feature_selection import read_features
from psr.jobs.fitness import FitnessResult, KernelFit
from psr.jobs.plan.athlete_model import AthleteModel
from psr.jobs.targets import NOT_COVERED_REASON
from psr.methods.fitness.identifiability import find_extrapolation_error
from psr.methods.fitness.posterior import compute_credible_interval
from psr.methods.fitness.series import DailyTraining
from psr.methods.plausible_range import get_plausible_range
from psr.store.connection import Connection
from psr.store.queries import fitness as store
from psr.store.queries.fitness import KernelInput
from psr.store.queries.name_lookup import resolve_name
from psr.store.queries.plans import simulate_sessions


@dataclass(frozen=True)
class FindingCheck:
    """A significant finding on one race day. It `is_violated` on its unfavourable side."""

    day: pd.Timestamp
    finding: Finding
    values: dict[str, float]
    holds: bool
    is_violated: bool | None
    is_logged: bool  # Whether the log and the plan cover the finding's windows.


@dataclass(frozen=True)
class Scenario:
    """The daily inputs and features of the log extended with hypothetical sessions."""

    inputs: pd.Series
    loads: pd.Series
    logged_days: pd.DatetimeIndex
    form_days: pd.DatetimeIndex
    features: pd.DataFrame | None  # A row per race, where there are findings to check.

    @classmethod
    def from_sessions(
        cls,
        connection: Connection,
        model: AthleteModel,
        measure: KernelInput,
        sessions: pd.DataFrame,
        races: pd.DatetimeIndex,
    ) -> Scenario:
        athlete, features = model.athlete, None
        sessions = sessions[sessions["source"] != "missed"]
        with simulate_sessions(connection, athlete, sessions, races[-1]):
            if model.findings:
                features = read_features(connection, athlete, races, types=model.types).to_frame()
            inputs = {model.input, measure}
            daily = {item: store.read_daily_input(connection, athlete, item) for item in inputs}
            logged_days = store.read_logged_days(connection, athlete)
            form_days = store.read_form_days(connection, athlete)
        return cls(daily[model.input], daily[measure], logged_days, form_days, features)

    @property
    def training(self) -> DailyTraining:
        return DailyTraining(self.inputs.to_numpy())

    def get_day_indices(self, days: pd.DatetimeIndex) -> np.ndarray:
        return (days - self.inputs.index[0]).days.to_numpy()


def project_daily_form(
    model: AthleteModel, planned: Scenario, baseline: Scenario, log_end: pd.Timestamp
) -> pd.DataFrame:
    """Return load and form by day. Up to `log_end`, what the log does not determine is NaN."""
    days = np.arange(len(planned.inputs))
    form, baseline_form = (s.training.compute_form(days, model.kernel) for s in (planned, baseline))
    columns = {"load": planned.loads, "form": form, "usual_form": baseline_form}
    table = pd.DataFrame(columns)
    table.loc[~table.index.isin(planned.logged_days), "load"] = np.nan
    is_unknown = ~table.index.isin(planned.form_days) & (table.index <= log_end)
    table.loc[is_unknown, ["form", "usual_form"]] = np.nan
    return table.reset_index()


def project_race_form(
    model: AthleteModel, planned: Scenario, baseline: Scenario, races: pd.Series
) -> pd.DataFrame:
    """Return a row per race. `change` is relative to `baseline`, with a 90% credible interval."""
    days = planned.get_day_indices(races.index)
    form, baseline_form = (s.training.compute_form(days, model.kernel) for s in (planned, baseline))
    rows = pd.DataFrame({"day": races.index, "weight": races.to_numpy(), "form": form})
    rows = rows.assign(change=form - baseline_form, change_low=np.nan, change_high=np.nan)
    if model.fitness and (fit := model.fitness.fit):
        draws = _compute_form_gains(fit, planned, baseline, days)
        rows[["change_low", "change_high"]] = list(
            map(compute_credible_interval, draws.T, rows["change"], strict=False)
        )
    return rows


def _compute_form_gains(
    fit: KernelFit, planned: Scenario, baseline: Scenario, days: np.ndarray
) -> np.ndarray:
    forms = [fit.posterior.compute_form_draws(s.training, days) for s in (planned, baseline)]
    return forms[0] - forms[1]


def project_results(
    fitness: FitnessResult,
    planned: Scenario,
    baseline: Scenario,
    races: pd.DatetimeIndex,
    venue: str | None,
) -> tuple[pd.DataFrame, dict[pd.Timestamp, str]]:
    """Return a row per race and event, and by day the reason why a race has no rows.

    The intervals are 90%. `change` is relative to `baseline`, and NaN if the fit does not apply to
    that scenario.
    """
    if not (fit := fitness.fit):
        return pd.DataFrame(), dict.fromkeys(races, str(fitness.no_fit_reason))
    past, posterior, days = fitness.target.rows, fit.posterior, planned.get_day_indices(races)
    reasons, baseline_reasons = (
        _find_inapplicable_races(fit, s, races) for s in (planned, baseline)
    )
    lower_bound, upper_bound = get_plausible_range(fitness.target.y)
    changes, rows = posterior.gains[:, None] * _compute_form_gains(fit, planned, baseline, days), []
    # The prior assumes that form helps. Unless the backtest confirms it, the interval includes 0.
    null_change = None if fit.beats_baselines else 0
    if venue is not None:
        past = past[past["venue"] == resolve_name(venue, past["venue"].dropna(), "venue")]
    for event, event_rows in past.groupby("event"):
        event_venue = next(iter(event_rows["venue"].mode()), None)
        reference_rows = (
            event_rows[event_rows["venue"] == event_venue] if event_venue else event_rows
        )
        covariates = posterior.series.covariates
        medians = {
            name: np.full(len(days), np.median(column[reference_rows.index]))
            for name, column in covariates.conditions.items()
        }
        race_covariates = covariates[np.full(len(days), reference_rows.index[-1])]
        race_covariates = replace(race_covariates, day=days, conditions=medians)
        draws = np.stack([*posterior.predict_results(planned.training, race_covariates), changes])
        for day, (mean, predictive, change) in zip(races, draws.transpose(2, 0, 1), strict=True):
            if not lower_bound <= mean.mean() <= upper_bound:
                reasons.setdefault(day, "the model gives a value far from all earlier results")
            low, high = compute_credible_interval(predictive, mean.mean())
            if lower_bound >= 0 >= low:
                if fitness.target.unit == "s":
                    reasons.setdefault(day, "the earlier results are too scattered to bound it")
                low = 0.0
            change_bounds = [*compute_credible_interval(change, null_change), change.mean()]
            estimates = np.array(
                [mean.mean(), low, high, change.mean(), min(change_bounds), max(change_bounds)]
            )
            if day in baseline_reasons:
                estimates[3:] = np.nan
            rows.append(
                [day, event, event_venue, *estimates * reference_rows["reference"].iloc[-1]]
            )
    columns = ["day", "event", "venue", "expected", "low", "high"]
    table = pd.DataFrame(rows, columns=[*columns, "change", "change_low", "change_high"])
    table = table[~table["day"].isin(list(reasons))]
    return table.sort_values(["day", "event"], ignore_index=True), dict(sorted(reasons.items()))


def _find_inapplicable_races(
    fit: KernelFit, scenario: Scenario, races: pd.DatetimeIndex
) -> dict[pd.Timestamp, str]:
    """Return by day why `fit` does not apply to one of `races` under `scenario`."""
    series, kernel = fit.posterior.series, fit.posterior.kernel
    reasons = {
        race: find_extrapolation_error(series, kernel, scenario.training, day)
        if race in scenario.form_days
        else NOT_COVERED_REASON
        for race, day in zip(races, scenario.get_day_indices(races), strict=True)
    }
    return {race: reason for race, reason in reasons.items() if reason}


def check_findings(
    model: AthleteModel, planned: Scenario, races: pd.DatetimeIndex
) -> list[FindingCheck]:
    if planned.features is None:
        return []
    checks = []
    for index, day in enumerate(races):
        row = planned.features.iloc[[index]]
        for finding in model.findings or []:
            window_days = max(bound.feature.window_days or 1 for bound in finding.bounds)
            is_logged = bool(row[f"count_{window_days}"].notna().item())
            holds, is_favourable = bool(finding.match_rows(row)[0]), model.is_favourable(finding)
            values = {b.feature.name: row[b.feature.name].item() for b in finding.bounds}
            is_violated = None if is_favourable is None or not is_logged else holds != is_favourable
            checks.append(FindingCheck(day, finding, values, holds, is_violated, is_logged))
    return checks
