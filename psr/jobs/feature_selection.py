"""Select the features of an analysis, and read them."""

import difflib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from psr.errors import InvalidParameterError
from psr.feature_family import FeatureFamily
from psr.jobs.custom_features import CustomFeatures
from psr.messages import Parameter
from psr.store.connection import Connection
from psr.store.feature_catalog import (
    AGGREGATES,
    WINDOWS,
    build_type_specifiers,
)
from psr.store.metric_catalog import BASE_METRICS, MetricFeature, select_default_metrics
from psr.store.queries import features as views
from psr.store.queries.features import FeatureTable
from psr.store.queries.metric_features import count_metric_sessions, read_metric_features
from psr.store.queries.name_lookup import Athlete

MIN_ROWS_FOR_SEARCH, MIN_ROWS_FOR_NAMED_FEATURE = 20, 10
# Beyond this many outcomes, adjacent windows are skipped, and beyond twice as many, most are.
# That bounds the product of rows and windows, which determines the memory of a search.
MAX_ROWS_FOR_ALL_WINDOWS = 3000
MEDIUM_SERIES_WINDOWS = (1, 2, 3, 4, 5, 6, 7, 10, 12, 14, 17, 21, 24, 28)
LONG_SERIES_WINDOWS = (1, 2, 4, 7, 14, 28)
UNIFORM_AGGREGATE_NAMES = {aggregate.name for aggregate in AGGREGATES}

type FeatureRequests = Sequence[tuple[Athlete, pd.DatetimeIndex]]


@dataclass(frozen=True)
class FeatureSelection:
    """The features to search: the default set, a part of it, `custom`, or those `named`."""

    named: Sequence[str] = ()
    specifiers: bool = True
    kernel: Sequence[float] | None = None
    patterns: Sequence[str] = ()  # Pattern notations. They count as named in advance.
    explored: bool = False  # Whether a named feature was selected in Explore.
    types: bool = True  # Whether the default set has the features of each training type.
    metrics: bool = True  # Whether it has those of session metrics, and the long windows.
    custom: CustomFeatures | None = None
    max_rows_for_all_windows: int = MAX_ROWS_FOR_ALL_WINDOWS

    def __post_init__(self) -> None:
        if self.custom and (self.kernel is not None or self.patterns):
            parameter = self.custom.parameter
            raise InvalidParameterError(
                t"{Parameter(parameter)} takes no {Parameter('kernel')} or {Parameter('pattern')}.",
                parameter=parameter,
            )

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name.strip().lower() for name in self.named))

    @property
    def is_restricted(self) -> bool:
        return bool(self.named or self.patterns)

    @property
    def is_prespecified(self) -> bool:
        return self.is_restricted and not self.explored

    @property
    def min_rows(self) -> int:
        return MIN_ROWS_FOR_NAMED_FEATURE if self.is_prespecified else MIN_ROWS_FOR_SEARCH

    def select_features(self, table: FeatureTable) -> FeatureTable:
        """Return the selected columns of `table`, simplest first: ties report the first."""
        features = table.features
        if self.is_restricted:
            indices = {feature.name: j for j, feature in reversed(list(enumerate(features)))}
            validate_feature_names(self.names, indices)
            names = self.names or [f.name for f in features if f.aggregate.specifier.pattern]
            return table.select_columns([indices[name] for name in names])
        selected = [
            j
            for j, feature in enumerate(features)
            if self.specifiers or feature.family != FeatureFamily.SPECIFIC
        ]
        return table.select_columns(sorted(selected, key=lambda j: features[j].complexity))


def validate_feature_names(names: Sequence[str], valid_names: Iterable[str]) -> None:
    valid_names = set(valid_names)
    for name in names:
        if name not in valid_names:
            nearest = ", ".join(difflib.get_close_matches(name, valid_names, cutoff=0))
            cause, hint = f'There is no feature "{name}".', f"The nearest are: {nearest}."
            raise InvalidParameterError(cause, parameter="feature", value=name, hint=hint)


def read_available_features(
    connection: Connection, requests: FeatureRequests, selection: FeatureSelection
) -> FeatureTable:
    """Return a row for each athlete's days in `requests`, with the columns that `selection` needs.

    Named features need not be in the default set. The default set is read only if nothing is
    named, or if a named feature was explored.
    """
    names, athletes = selection.names, [athlete for athlete, _ in requests]
    has_defaults = not selection.is_prespecified and not selection.custom
    table = FeatureTable([], np.empty((sum(len(days) for _, days in requests), 0)))
    if selection.custom:
        table = selection.custom.read_table(connection, requests)
    unresolved = set(names) - {feature.name for feature in table.features}

    windows = _select_windows(len(table.values), selection)
    skipped_windows = set(WINDOWS) - set(windows)
    metric_features: dict[str, MetricFeature] = {}
    has_default_metrics = has_defaults and selection.metrics
    if selection.kernel is None and (has_default_metrics or not all(map(_is_uniform, unresolved))):
        metric_features, default_names = _list_metric_features(connection, athletes)
        selected = [*(default_names if has_default_metrics else ()), *names]
        features = [
            metric_features[name]
            for name in dict.fromkeys(selected)
            if name in metric_features
            and (has_default_metrics or name in unresolved)
            and metric_features[name].window_days not in skipped_windows
        ]
        table += FeatureTable.from_rows(
            [read_metric_features(connection, *request, features) for request in requests]
        )
        unresolved -= metric_features.keys()

    if has_defaults or unresolved:
        types = _select_types(connection, athletes, has_defaults and selection.types, unresolved)
        window_table = FeatureTable.from_rows(
            [read_features(connection, *r, selection.kernel, types, windows) for r in requests]
        )
        table = table + window_table if selection.custom else window_table + table
    if not selection.patterns:  # The caller adds the patterns' features.
        validate_feature_names(names, [*(f.name for f in table.features), *metric_features])
    return table


def read_features(
    connection: Connection,
    athlete: Athlete,
    days: pd.DatetimeIndex,
    kernel: Sequence[float] | None = None,
    types: Sequence[str] | None = None,
    windows: Sequence[int] = WINDOWS,
) -> FeatureTable:
    """Return the uniform and per-type features on `days`, or those weighted by `kernel`."""
    types = views.list_main_types(connection, athlete) if types is None else types
    if kernel is None:
        uniform = views.read_uniform_features(connection, athlete, days, windows)
        return uniform + views.read_type_features(connection, athlete, days, types, windows)
    if len(kernel) != 4 or not all(0 < value < math.inf for value in kernel):
        cause = "A kernel is four positive numbers, τfit,τdel,τfat,K, such as 50,5,15,2."
        raise InvalidParameterError(cause, parameter="kernel", value=kernel)
    return views.read_kernel_features(connection, athlete, days, types, kernel)


def _select_windows(row_count: int, selection: FeatureSelection) -> list[int]:
    """Return the windows to read for `row_count` outcomes. They include the named features'."""
    suffixes = {name.rpartition("_")[2] for name in selection.names}
    if row_count <= selection.max_rows_for_all_windows:
        return list(WINDOWS)
    is_long = row_count > 2 * selection.max_rows_for_all_windows
    retained = LONG_SERIES_WINDOWS if is_long else MEDIUM_SERIES_WINDOWS
    return [w for w in WINDOWS if w in retained or str(w) in suffixes]


def _is_uniform(name: str) -> bool:
    aggregate_name, _, window = name.rpartition("_")
    return aggregate_name in UNIFORM_AGGREGATE_NAMES and window in map(str, WINDOWS)


def _list_metric_features(
    connection: Connection, athletes: Sequence[Athlete]
) -> tuple[dict[str, MetricFeature], list[str]]:
    """Return all metric features of `athletes` by name, and the names in the default set."""
    session_counts = count_metric_sessions(connection, athletes)
    features = {
        feature.name: feature
        for metric in (*session_counts, *BASE_METRICS)
        for feature in metric.list_features()
        if not _is_uniform(feature.name)
    }
    default_names = [
        feature.name
        for metric in select_default_metrics(session_counts)
        for feature in metric.list_features(metric.default_functions)
    ]
    return features, default_names


def _select_types(
    connection: Connection, athletes: Sequence[Athlete], has_main_types: bool, names: set[str]
) -> list[str]:
    """Return the types that occur in `names`, and with `has_main_types` a sole athlete's main ones.

    Types with the same unescaped identifier are selected together, which keeps their names stable.
    """
    types = set()
    if has_main_types and len(athletes) == 1:
        types.update(views.list_main_types(connection, athletes[0]))
    if any("_type_" in name for name in names):
        logged = {name for a in athletes for name in views.list_training_types(connection, a)}
        for specifier in build_type_specifiers(logged):
            (unescaped,) = build_type_specifiers([str(specifier.type)])
            if unescaped.name != specifier.name or any(f"_{specifier.name}_" in n for n in names):
                types.add(str(specifier.type))
    return sorted(types)
