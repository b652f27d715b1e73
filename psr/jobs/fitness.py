"""Fit the Fitness-Fatigue model to an athlete's races, tests or readings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from psr.errors import InsufficientDataError, InvalidParameterError, NotFoundError
from psr.jobs.analysis.findings import EffectScale
from psr.jobs.custom_features import CustomFeatures
from psr.jobs.fitness_inputs import (
    NOT_MEASURED_REASON,
    DailyInput,
    MeasuredInput,
    read_custom_inputs,
    read_logged_inputs,
    read_named_input,
)
from psr.jobs.hierarchy.responses import SquadResponses
from psr.jobs.targets import Target, TargetSpec, read_default_target, read_target
from psr.messages import Parameter
from psr.methods.fitness.aggregates import compute_kernel_aggregates
from psr.methods.fitness.identifiability import find_identification_error
from psr.methods.fitness.kernel import PUBLISHED_KERNEL, Kernel, KernelSpec
from psr.methods.fitness.least_squares import (
    LinearFit,
    compute_sensitivity,
    fit_by_grid_search,
    fit_least_squares,
    fit_linear_response,
)
from psr.methods.fitness.posterior import KernelPosterior
from psr.methods.fitness.series import DailyTraining, ResultSeries
from psr.methods.fitness.validation import KernelValidation, select_input, validate_kernel_fit
from psr.methods.subgroups.univariate import fit_lines
from psr.parallel import ProgressCallback, run_on_executor
from psr.result import Result
from psr.store.connection import Connection
from psr.store.feature_catalog import Feature, Specifier, list_aggregates
from psr.store.queries import features as views
from psr.store.queries import fitness as store
from psr.store.queries.fitness import KernelInput
from psr.store.queries.name_lookup import Athlete, find_athlete

MAX_IDENTIFIED_INTERVAL_RATIO = 2  # Of the upper to the lower bound of a parameter's interval.


@dataclass(frozen=True)
class KernelFit:
    """`line` has the reported kernel, and `unpenalised` the kernel with the highest R²."""

    line: LinearFit
    unpenalised: LinearFit
    posterior: KernelPosterior
    validation: KernelValidation | None

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        return self.posterior.intervals

    @property
    def beats_baselines(self) -> bool:
        return bool(self.validation and self.validation.beats_baselines)

    @property
    def unidentified_parameters(self) -> list[str]:
        names = [Kernel._fields[index] for index in self.posterior.model.free_indices]
        bounds = self.intervals
        return [n for n in names if bounds[n][1] > MAX_IDENTIFIED_INTERVAL_RATIO * bounds[n][0]]


@dataclass(frozen=True, repr=False)
class FitnessResult(Result):
    """If `fit` is None, `no_fit_reason` is set and `kernel` is the published one.

    `daily` is imputed in gaps of the log. `form_days` are the days on which form is determined.
    """

    target: Target
    input: KernelInput
    daily: pd.Series
    logged_days: pd.DatetimeIndex
    form_days: pd.DatetimeIndex
    model: KernelSpec
    as_published: bool = False
    no_fit_reason: str | None = None
    fit: KernelFit | None = None
    comparison: pd.DataFrame | None = None  # Tables 5 and 6 of the paper.
    accepted: bool = False
    hierarchy: SquadResponses | None = None  # It has no part in `fit`.
    reads_other_athletes: bool = False

    @property
    def n(self) -> int:
        return len(self.target.rows)

    @property
    def p_value(self) -> float | None:
        return self.fit.validation.backtest.p_value if self.fit and self.fit.validation else None

    @property
    def scale(self) -> EffectScale:
        return EffectScale.from_target(self.target)

    @property
    def kernel(self) -> Kernel:
        if self.fit:
            return self.fit.line.kernel
        return self.model.build_kernel(np.take(PUBLISHED_KERNEL, self.model.free_indices))

    @property
    def parameters(self) -> pd.DataFrame:
        """One row per parameter, with its 90% interval and the other kernels' values."""
        table = pd.DataFrame({"value": self.kernel, "published": PUBLISHED_KERNEL}, Kernel._fields)
        if self.fit:
            table[["low", "high"]] = list(self.fit.intervals.values())
            table["unpenalised"] = list(self.fit.unpenalised.kernel)
        return table

    @property
    def curves(self) -> pd.DataFrame:
        """One row per day: the input, and fitness, fatigue and form that morning, if known."""
        training = DailyTraining(self.daily.to_numpy())
        fitness, fatigue = training.compute_components(np.arange(len(self.daily)), self.kernel)
        components = {"fitness": fitness, "fatigue": fatigue, "form": fitness - fatigue}
        curves = pd.DataFrame({"input": training.amounts} | components, self.daily.index)
        curves.loc[~curves.index.isin(self.form_days), list(components)] = np.nan
        curves.loc[~curves.index.isin(self.logged_days), "input"] = np.nan
        return curves.reset_index()

    @property
    def results(self) -> pd.DataFrame:
        """The target's rows, with the `fitted` value and the backtest's `forecast` of y."""
        rows = self.target.rows.assign(fitted=np.nan, forecast=np.nan)
        if self.fit:
            series = self.fit.posterior.series
            rows["fitted"] = self.fit.line.predict(series, series.covariates)
        if self.fit and self.fit.validation:
            backtest = self.fit.validation.backtest
            rows.loc[backtest.rows, "forecast"] = backtest.forecast
        return rows

    @property
    def sensitivity(self) -> pd.DataFrame:
        """R² as one parameter varies: the paper's figure 5."""
        if not self.fit:
            return pd.DataFrame(columns=["parameter", "value", "r2"])
        return compute_sensitivity(self.fit.posterior.series, self.model, self.kernel)


def fit_fitness_model(
    connection: Connection,
    athlete: str | None,
    target_spec: TargetSpec,
    *,
    input: str | None = None,
    custom: CustomFeatures | None = None,
    model: str = "three-term",
    fix: Mapping[str, float] | None = None,
    own_day: bool = False,
    as_published: bool = False,
    accept: bool = False,
    seed: int = 0,
    progress: ProgressCallback | None = None,
) -> FitnessResult:
    """Fit a kernel of the shape `model`, holding the parameters in `fix` constant.

    With `accept`, features.fitness_fatigue uses the fitted kernel and its input from now on.
    """
    if accept and own_day:
        cause = "The SQL views never count a day's own training."
        raise InvalidParameterError(
            cause, parameter="own_day", hint=t"Omit {Parameter('own_day')}."
        )
    spec = KernelSpec(model, fix or {})
    stored_athlete = find_athlete(connection, athlete)
    if custom:
        inputs = read_custom_inputs(connection, stored_athlete, custom, input)
        target = read_target(connection, stored_athlete, target_spec)
    else:
        target = read_default_target(connection, stored_athlete, target_spec)
        if target.shares_heart_rate_errors:
            input = input or "duration"
        inputs = read_named_input(connection, stored_athlete, input)
    if isinstance(first_input := next(iter(inputs)), MeasuredInput):
        if accept:
            raise InvalidParameterError(
                f"The SQL views and plans cannot weigh {first_input.name}.",
                parameter="accept",
                hint=t"Omit {Parameter('accept')}, or fit load, duration, intensity or count.",
            )
        for daily in inputs.values():
            is_measured = target.all_rows["day"].isin(daily.form_days)
            target = target.exclude_rows(~is_measured, NOT_MEASURED_REASON)
    elif as_published and input is None:
        others = [KernelInput(name) for name in store.MEASURES if name != first_input.measure]
        inputs |= read_logged_inputs(connection, stored_athlete, others)
    result = fit_target(target, inputs, spec, own_day, as_published, seed, progress)
    if result.fit and not custom and not target.shares_heart_rate_errors:
        result = replace(
            result, comparison=_compare_feature_families(connection, result, result.fit)
        )
    if accept:
        if not result.fit:
            cause = f"There is no fit to accept: {result.no_fit_reason}."
            raise InsufficientDataError(cause, parameter="accept")
        fitted_to = f"{result.n} × {target.name}, to {target.days[-1]:%Y-%m-%d}"
        store.save_accepted_kernel(
            connection, stored_athlete, result.kernel, result.input, fitted_to
        )
    return replace(result, accepted=accept)


def reset_kernel(connection: Connection, athlete: str | None) -> bool:
    """Restore the published kernel, and return whether `athlete` had an accepted one."""
    return store.delete_accepted_kernel(connection, find_athlete(connection, athlete))


def fit_target(
    target: Target,
    inputs: Mapping[KernelInput, DailyInput],
    model: KernelSpec,
    own_day: bool = False,
    as_published: bool = False,
    seed: int = 0,
    progress: ProgressCallback | None = None,
) -> FitnessResult:
    """Fit `model` to `target`, with the best-fitting of `inputs`."""
    first_input = next(iter(inputs))
    if not any(daily.amounts.any() for daily in inputs.values()):
        cause = f"{target.athlete.name} has no training that gives a {first_input.words}."
        raise NotFoundError(cause, hint=t"Load a log, or change {Parameter('input')}.")

    def build_result(item: KernelInput) -> FitnessResult:
        daily = inputs[item]
        days = daily.known_days, daily.form_days
        return FitnessResult(target, item, daily.amounts, *days, model, as_published)

    series = {
        item: build_result_series(target, daily.amounts, daily.known_days, own_day)
        for item, daily in inputs.items()
    }
    errors = {item: find_identification_error(series[item]) for item in inputs}
    if not (identified := [item for item in inputs if not errors[item]]):
        return replace(build_result(first_input), no_fit_reason=errors[first_input])
    candidates = [series[item] for item in identified]
    index, fit = run_on_executor(_fit_kernel, candidates, model, as_published, seed, progress)
    return replace(build_result(identified[index]), fit=fit)


def _fit_kernel(
    candidates: list[ResultSeries],
    model: KernelSpec,
    as_published: bool,
    seed: int,
    progress: ProgressCallback | None,
) -> tuple[int, KernelFit]:
    """Return the index of the selected series in `candidates`, and its fit."""
    published = None
    if as_published:
        lines = [fit_by_grid_search(series, model) for series in candidates]
        index, published = max(enumerate(lines), key=lambda pair: pair[1].r2)
    else:
        index = select_input(candidates, model)
    rng, series = np.random.default_rng(seed), candidates[index]
    posterior = KernelPosterior(series, model, rng)
    validation = validate_kernel_fit(candidates, model, rng, as_published, progress)
    reported = published or fit_linear_response(series, posterior.kernel)
    return index, KernelFit(reported, fit_least_squares(series, model), posterior, validation)


def build_result_series(
    target: Target, daily: pd.Series, logged_days: pd.DatetimeIndex, own_day: bool
) -> ResultSeries:
    covariates = replace(target.covariates, day=(target.days - daily.index[0]).days.to_numpy())
    sign = {"higher": 1, "lower": -1, None: 0}[target.better]
    day_indices = (logged_days - daily.index[0]).days.to_numpy()
    runs = np.split(day_indices, np.flatnonzero(np.diff(day_indices) > 1) + 1)
    periods = [(int(run[0]), int(run[-1])) for run in runs if len(run)]
    training = DailyTraining(daily.to_numpy(), own_day)
    return ResultSeries(training, target.y, covariates, sign, periods)


def read_kernel_aggregates(
    connection: Connection, athlete: Athlete, days: pd.DatetimeIndex, kernel: Kernel
) -> views.FeatureTable:
    """Return the ten aggregates without a specifier on `days`, weighted by `kernel`."""
    sessions = store.read_imputed_sessions(connection, athlete)
    frame = compute_kernel_aggregates(sessions, days.to_numpy("datetime64[D]").astype(int), kernel)
    frame[~days.isin(store.read_form_days(connection, athlete))] = np.nan
    aggregates = list_aggregates(Specifier())
    values = frame[[aggregate.name for aggregate in aggregates]].to_numpy().round(6)
    return views.FeatureTable([Feature(aggregate, None) for aggregate in aggregates], values)


def _compare_feature_families(
    connection: Connection, result: FitnessResult, fit: KernelFit
) -> pd.DataFrame:
    """Return the best linear fit in each family of features without specifiers."""
    athlete, days, series = result.target.athlete, result.target.days, fit.posterior.series
    table = views.read_uniform_features(
        connection, athlete, days, aggregates=list_aggregates(Specifier())
    )
    table += read_kernel_aggregates(connection, athlete, days, result.kernel)
    functions = {"count": "SUM", "sum": "SUM", "avg": "AVG", "max": "MAX"}
    fits = fit_lines(table.values, series.center_by_event(series.y)).assign(
        feature=[feature.name for feature in table.features],
        family=[
            "uniform" if f.window_days else f"Fitness-Fatigue {functions[f.aggregate.function]}"
            for f in table.features
        ],
    )
    families = fits.groupby("family", sort=False)["r2_line"]
    best = fits.loc[families.idxmax()].assign(tried=families.size().to_numpy())
    best = best.rename(columns={"r2_line": "r2", "p_line_unadjusted": "p_unadjusted"})
    return best[["family", "feature", "tried", "r2", "p_unadjusted"]].reset_index(drop=True)
