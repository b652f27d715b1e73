"""Plot one feature against the outcomes, and rank it among all features."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from psr.errors import InvalidParameterError
from psr.jobs.analysis import run
from psr.jobs.analysis.findings import EffectScale, FeatureCondition, describe_step
from psr.jobs.feature_selection import MIN_ROWS_FOR_NAMED_FEATURE
from psr.jobs.targets import Target, TargetSpec, read_default_target
from psr.methods.subgroups.beam_search import BeamSearch
from psr.methods.subgroups.discovery import SearchSettings, find_best_step, prepare_search
from psr.methods.subgroups.step_estimate import StepEstimate, estimate_step
from psr.methods.subgroups.surrogates import Outcomes
from psr.parallel import ProgressCallback
from psr.store.connection import Connection
from psr.store.feature_catalog import (
    SPECIFIERS,
    WINDOWS,
    Feature,
    Specifier,
    build_type_specifiers,
    list_aggregates,
)
from psr.store.metric_catalog import (
    LONG_WINDOWS,
    METRIC_FUNCTIONS,
    METRIC_WINDOWS,
    Metric,
    MetricFeature,
    select_default_metrics,
)
from psr.store.queries import features as views
from psr.store.queries.metric_features import count_metric_sessions, read_single_metric_feature
from psr.store.queries.name_lookup import Athlete

BACKGROUND_CACHE_SIZE = 3


@dataclass(frozen=True)
class ExploredStep:
    """The step function that the subgroup analysis tests for one feature."""

    description: str
    bounds: list[FeatureCondition]
    members: np.ndarray
    gradual: bool
    estimate: StepEstimate


@dataclass(frozen=True)
class Exploration:
    """`step` is None if the outcomes are too few or constant, or the feature cannot split them."""

    target: Target
    feature: Feature
    query: str
    x: np.ndarray
    step: ExploredStep | None


@dataclass(frozen=True)
class _TargetKey:
    """A target as a cache key, compared by `row_hashes` and `basis`."""

    row_hashes: bytes
    basis: str | None
    target: Target = field(compare=False)


def list_specifiers(connection: Connection, athlete: Athlete) -> dict[str, Specifier]:
    """Return by name the specifiers that a search for `athlete` includes."""
    types = build_type_specifiers(views.list_main_types(connection, athlete))
    return {specifier.name: specifier for specifier in SPECIFIERS + types}


def list_metrics(connection: Connection, athlete: Athlete) -> dict[str, Metric]:
    """Return by name the metrics that a search for `athlete` includes, with duration and load."""
    metrics = select_default_metrics(count_metric_sessions(connection, [athlete]))
    return {metric.name: metric for metric in metrics if metric.name != "intensity"}


def resolve_feature(
    function: str,
    measure: str,
    specifier: Specifier,
    window_days: int,
    metric: Metric | None = None,
) -> Feature:
    """Return the feature with these parts, over its window that is nearest to `window_days`.

    `metric` is the one named `measure`, if any. Its sum becomes its average unless it is additive.
    """
    if not WINDOWS[0] <= window_days <= LONG_WINDOWS[-1]:
        cause = f"A window is {WINDOWS[0]} to {LONG_WINDOWS[-1]} days."
        raise InvalidParameterError(cause, parameter="window_days", value=window_days)
    if metric and function in METRIC_FUNCTIONS and not specifier.name:
        window_days = min(METRIC_WINDOWS, key=lambda days: abs(days - window_days))
        function = function if function in metric.default_functions else "avg"
        for feature in metric.list_features((function,)):
            if feature.window_days == window_days:
                return feature
    for aggregate in list_aggregates(specifier):
        if aggregate.function == function and aggregate.measure in (None, measure):
            return Feature(aggregate, min(window_days, WINDOWS[-1]))
    cause, hint = "Sessions of one intensity are counted or timed.", "Choose the measure duration."
    raise InvalidParameterError(cause, parameter="measure", value=measure, hint=hint)


def explore_feature(
    connection: Connection, athlete: Athlete, spec: TargetSpec, feature: Feature
) -> Exploration:
    target = read_default_target(connection, athlete, spec)
    if isinstance(feature, MetricFeature):
        query, x = read_single_metric_feature(connection, athlete, feature, target.days)
    else:
        query, x = views.read_single_feature(connection, athlete, feature, target.days)
    return Exploration(target, feature, query, x, _fit_step(target, feature, x))


def _fit_step(target: Target, feature: Feature, x: np.ndarray) -> ExploredStep | None:
    rows, y = target.rows, target.y
    if len(y) < MIN_ROWS_FOR_NAMED_FEATURE or not target.covariates.has_residual_variation(y):
        return None
    row_hashes = pd.util.hash_pandas_object(rows).to_numpy().tobytes()
    outcomes, search = _fit_background(_TargetKey(row_hashes, target.basis, target))
    search = replace(search, features=x[:, None], families=np.array([feature.family]))
    if not (best_step := find_best_step(search, outcomes)):
        return None
    conditions, members, gradual = best_step
    bounds = [FeatureCondition(feature, c.op, c.value, c.value, c.value) for c in conditions]
    estimate = estimate_step(search, outcomes, members)
    description = describe_step(estimate.effect, bounds, EffectScale.from_target(target))
    return ExploredStep(description, bounds, members, gradual, estimate)


@lru_cache(BACKGROUND_CACHE_SIZE)
def _fit_background(key: _TargetKey) -> tuple[Outcomes, BeamSearch]:
    """Return the default search without features. Its fit is the same for every feature."""
    y, covariates = key.target.y, key.target.covariates
    return prepare_search(np.empty((len(y), 0)), np.empty(0, bool), y, covariates, SearchSettings())


def rank_features(
    connection: Connection,
    athlete: str,
    spec: TargetSpec,
    progress: ProgressCallback | None = None,
) -> pd.DataFrame:
    """Return `Analysis.fits` of the default search: all features with adjusted p, best first."""
    return run.analyse_athlete(connection, athlete, spec, progress=progress, with_lasso=False).fits
