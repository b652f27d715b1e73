"""Shrink athletes' Fitness-Fatigue kernels towards their squad's."""

from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import mode

import numpy as np

from psr.errors import InsufficientDataError, InvalidParameterError
from psr.jobs.analysis.lag_inputs import LagInput
from psr.jobs.analysis.pooled import concat_targets, read_squad_targets
from psr.jobs.feature_selection import MIN_ROWS_FOR_SEARCH, FeatureSelection
from psr.jobs.fitness import FitnessResult, build_result_series
from psr.jobs.fitness_inputs import NOT_MEASURED_REASON, MeasuredInput, read_named_input
from psr.jobs.hierarchy import peers
from psr.jobs.hierarchy.responses import SquadResponses
from psr.jobs.targets import Target, TargetSpec
from psr.methods.fitness.kernel import KernelSpec
from psr.methods.hierarchy.dictionaries import build_fitness_dictionary
from psr.methods.hierarchy.estimates import estimate_responses
from psr.methods.hierarchy.series import AthleteSeries
from psr.methods.lag_effects.basis import build_lag_history
from psr.parallel import run_on_executor
from psr.result import Result
from psr.store.connection import Connection
from psr.store.feature_catalog import Aggregate
from psr.store.queries.fitness import KernelInput, resolve_input


@dataclass(frozen=True, repr=False)
class SquadFitness(Result):
    """The kernel of a squad, and each athlete's."""

    hierarchy: SquadResponses
    model: KernelSpec


@dataclass(frozen=True)
class NamedInput(LagInput):
    """The input of a kernel, named as in `kernel_input`."""

    kernel_input: KernelInput

    @classmethod
    def from_kernel_input(cls, item: KernelInput) -> NamedInput:
        labels = {"load": "units of load", "duration": "minutes of training", "count": "sessions"}
        label = labels.get(item.name, f"units of {item.words}")
        return cls(Aggregate("sum", "duration"), label, 1.0, item)

    @property
    def name(self) -> str:
        return self.kernel_input.name


def add_newcomer_kernel(
    connection: Connection, result: FitnessResult, spec: TargetSpec, own_day: bool, seed: int
) -> FitnessResult:
    """Return `result` of `spec`, with a kernel that borrows from the squad if it has few rows."""
    target = result.target
    if result.as_published or not peers.is_newcomer(target):
        return result
    targets = [target, *peers.read_peer_targets(connection, target, spec)]
    responses = _estimate_kernels(
        connection, target, targets, result.input.name, result.model, own_day, seed
    )
    return replace(result, hierarchy=responses, reads_other_athletes=True)


def fit_squad_kernels(
    connection: Connection,
    spec: TargetSpec,
    input_name: str | None,
    model: KernelSpec,
    own_day: bool,
    seed: int,
) -> SquadFitness:
    """Fit `model` to every athlete with the target `spec`. The default input is the commonest."""
    squad_targets = read_squad_targets(connection, spec, FeatureSelection())
    target = concat_targets(squad_targets)
    targets, responses = peers.split_squad_target(connection, target), None
    if any(member.shares_heart_rate_errors for member in squad_targets):
        target = replace(target, shares_heart_rate_errors=True)
        input_name = input_name or "duration"
    if targets:
        name = input_name or mode(resolve_input(connection, t.athlete, None).name for t in targets)
        responses = _estimate_kernels(connection, target, targets, name, model, own_day, seed)
    if not responses:
        raise InsufficientDataError(
            f"A squad's kernel needs {peers.MIN_PEER_COUNT} athletes with {MIN_ROWS_FOR_SEARCH} "
            f"{target.kind}s in total, after logged training that varies.",
            parameter="squad",
        )
    return SquadFitness(responses, model)


def read_fitness_series(
    connection: Connection, target: Target, input_name: str, own_day: bool = False
) -> tuple[KernelInput, AthleteSeries | None]:
    """Return the input `input_name`, and the series of `target` on it in the athlete's own units.

    The series is None if the input was not measured before any outcome.
    """
    ((item, daily),) = read_named_input(connection, target.athlete, input_name).items()
    if isinstance(item, MeasuredInput):
        is_measured = target.all_rows["day"].isin(daily.form_days)
        target = target.exclude_rows(~is_measured, NOT_MEASURED_REASON)
    if not len(target.rows):
        return item, None
    series = build_result_series(target, daily.amounts, daily.known_days, own_day)
    covariates = target.covariates
    offset = int(covariates.day[0] - series.covariates.day[0])
    periods = tuple((first + offset, last + offset) for first, last in series.logged_periods)
    history = build_lag_history(series.training.amounts, offset, covariates.day)
    return item, AthleteSeries(series.y, series.basis, covariates, periods, history)


def _estimate_kernels(
    connection: Connection,
    target: Target,
    targets: list[Target],
    input_name: str,
    model: KernelSpec,
    own_day: bool,
    seed: int,
) -> SquadResponses | None:
    """Return the responses to `input_name`, or None if `targets` have too few data.

    `target` is either the first of `targets`, which is then the newcomer's, or their concatenation.
    """
    if len(targets) < peers.MIN_PEER_COUNT:
        return None
    is_relative, series_by_name, items = peers.has_ratio_scale(targets), {}, []
    load_factors = peers.read_load_factors(connection, targets, target)
    for member, load_factor in zip(targets, load_factors, strict=True):
        # An athlete can lack a session type or a metric.
        with suppress(InvalidParameterError):
            item, series = read_fitness_series(connection, member, input_name, own_day)
            items.append(item)
            factor = load_factor if item.measure == "load" else 1
            if item.measure == "load" and member is not target:
                # Sessions without a load would count as rest.
                has_loads = resolve_input(connection, member.athlete, None).measure == "load"
                factor = factor if has_loads else np.nan
            if series:
                name = member.athlete.name
                series_by_name[name] = peers.convert_units(series, is_relative, factor)
    if not items:
        read_named_input(connection, targets[0].athlete, input_name)  # Raises, with valid names.
    newcomer = series_by_name.pop(target.athlete.name) if target is targets[0] else None
    if not (squad := peers.select_informative(series_by_name)):
        return None
    sign = {"higher": 1, "lower": -1, None: 0}[target.better]
    arguments = list(squad.values()), newcomer, build_fitness_dictionary(model), sign, seed
    estimate = run_on_executor(estimate_responses, *arguments)
    named_input = NamedInput.from_kernel_input(items[0])
    responses = SquadResponses.from_estimate(target, named_input, estimate, squad, is_relative)
    return replace(responses, parameter_names=model.parameter_names)
