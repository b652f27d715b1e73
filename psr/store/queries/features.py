"""Read the feature views into matrices: a row per day, a column per feature."""

from collections.abc import Sequence
from dataclasses import dataclass
from string.templatelib import Template

import numpy as np
import pandas as pd
from psycopg import sql

from psr.store.binary_copy import read_blocks
from psr.store.connection import Connection
from psr.store.feature_catalog import (
    AGGREGATES,
    SPECIFIERS,
    WINDOWS,
    Aggregate,
    Feature,
    Specifier,
    build_type_specifiers,
    list_aggregates,
)
from psr.store.frames import read_frame
from psr.store.queries.name_lookup import Athlete

MAX_TYPES = 12


@dataclass(frozen=True)
class FeatureTable:
    """`values[i, j]` is `features[j]` on the i-th requested day. NULL is NaN."""

    features: list[Feature]
    values: np.ndarray

    @classmethod
    def from_rows(cls, tables: Sequence[FeatureTable]) -> FeatureTable:
        """Concatenate the rows of `tables`, which have the same features."""
        if len(tables) == 1:
            return tables[0]
        return cls(tables[0].features, np.vstack([table.values for table in tables]))

    def __add__(self, other: FeatureTable) -> FeatureTable:
        if not other.features:
            return self
        return FeatureTable(self.features + other.features, np.hstack([self.values, other.values]))

    @property
    def families(self) -> np.ndarray:
        """The `FeatureFamily` of each feature."""
        return np.array([feature.family for feature in self.features], int)

    def select_columns(self, columns: Sequence[int]) -> FeatureTable:
        return FeatureTable([self.features[j] for j in columns], self.values[:, columns])

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.values, columns=[f.name for f in self.features], copy=False)


UNIFORM_FEATURES = [Feature(aggregate, window) for window in WINDOWS for aggregate in AGGREGATES]


def read_uniform_features(
    connection: Connection,
    athlete: Athlete,
    days: pd.DatetimeIndex,
    windows: Sequence[int] = WINDOWS,
    aggregates: list[Aggregate] = AGGREGATES,
) -> FeatureTable:
    """Return the uniform `aggregates` of `athlete` on `days` for each of `windows`."""
    condition = t"athlete_id = {athlete.id:l}"
    values = _read_window_matrix(connection, "uniform", aggregates, days, windows, condition)
    return FeatureTable([Feature(a, w) for w in windows for a in aggregates], values)


def read_type_features(
    connection: Connection,
    athlete: Athlete,
    days: pd.DatetimeIndex,
    types: Sequence[str],
    windows: Sequence[int] = WINDOWS,
) -> FeatureTable:
    """Return 10 features on `days` for each training type in `types` and each of `windows`."""
    table = FeatureTable([], np.empty((len(days), 0)))
    for name, specifier in zip(types, build_type_specifiers(types), strict=True):
        aggregates, columns = list_aggregates(specifier), list_aggregates(Specifier())
        condition = t"athlete_id = {athlete.id:l} AND type = {name:l}"
        values = _read_window_matrix(connection, "by_type", columns, days, windows, condition)
        table += FeatureTable([Feature(a, w) for w in windows for a in aggregates], values)
    return table


def read_kernel_features(
    connection: Connection,
    athlete: Athlete,
    days: pd.DatetimeIndex,
    types: Sequence[str],
    kernel: Sequence[float],
) -> FeatureTable:
    """Return the aggregates on `days` weighted by `kernel`: tau_fit, tau_del, tau_fat and k."""
    tau_fit, tau_del, tau_fat, k = map(float, kernel)
    query = t"""SELECT day, aggregates.* FROM unnest({list(days.unique().date)}::date[]) AS day,
                    features.fitness_fatigue_aggregates(
                        {athlete.name}, day, {tau_fit}, {tau_del}, {tau_fat}, {k}) AS aggregates"""
    wide = read_frame(connection, query).pivot(index="day", columns="specifier")
    aggregates = [a for s in SPECIFIERS + build_type_specifiers(types) for a in list_aggregates(s)]
    keys = [
        (a.primitive, f"type {a.specifier.type}" if a.specifier.type else a.specifier.name)
        for a in aggregates
    ]
    values = wide.reindex(index=days, columns=pd.MultiIndex.from_tuples(keys)).to_numpy(float)
    # The last bits of a sum depend on the query plan. Rounding makes results reproducible.
    return FeatureTable([Feature(a, None) for a in aggregates], values.round(6))


def read_single_feature(
    connection: Connection, athlete: Athlete, feature: Feature, days: pd.DatetimeIndex
) -> tuple[str, np.ndarray]:
    """Return the text of a standalone query for `feature`, and its values on `days`."""
    aggregate, session_type = feature.aggregate, feature.aggregate.specifier.type
    lines = [
        f"SELECT day, {aggregate.primitive if session_type else aggregate.name}",
        f"FROM features.{'by_type' if session_type else 'uniform'}",
        f"WHERE athlete = {sql.quote(athlete.name, connection)}",
        *([f"  AND type = {sql.quote(session_type, connection)}"] if session_type else []),
        f"  AND window_days = {feature.window_days}",
        f"  AND {format_day_condition(days)}",
        "ORDER BY day",
    ]
    query = "\n".join(lines)
    values = read_frame(connection, query.encode()).set_index("day").iloc[:, 0]
    return query, values.reindex(days).to_numpy(float)


def format_day_condition(days: pd.DatetimeIndex) -> str:
    """Return the text of an SQL condition that selects `days`."""
    dates = ", ".join(days.unique().strftime("%Y-%m-%d"))
    return f"day = ANY ('{{{dates}}}')"


def list_main_types(connection: Connection, athlete: Athlete) -> list[str]:
    """Return the `MAX_TYPES` most frequent training types of `athlete`, sorted by name."""
    return sorted(list_training_types(connection, athlete)[:MAX_TYPES])


def list_training_types(connection: Connection, athlete: Athlete) -> list[str]:
    """Return all training types of `athlete`, the most frequent first."""
    query = t"""SELECT type FROM psr.training_type WHERE athlete_id = {athlete.id}
                ORDER BY sessions DESC, type"""
    return [name for (name,) in connection.execute(query)]


def _read_window_matrix(
    connection: Connection,
    view: str,
    aggregates: list[Aggregate],
    days: pd.DatetimeIndex,
    windows: Sequence[int],
    condition: Template,
) -> np.ndarray:
    """Return a row per day with the ascending `windows` of `view` side by side, or NaN."""
    unique_days, inverse = np.unique(days.to_numpy("datetime64[D]"), return_inverse=True)
    columns = ["day - date '1970-01-01'", "window_days"]
    columns += [f"coalesce({a.name}, 'NaN')" if a.function == "avg" else a.name for a in aggregates]
    source = t"""features.{view:i} WHERE day = ANY({unique_days.tolist():l}::date[])
                 AND window_days = ANY({list(windows):l}::integer[]) AND {condition:q}"""
    values = np.full((len(unique_days), len(windows), len(aggregates)), np.nan)
    for rows in read_blocks(connection, columns, source):
        day_indices = np.searchsorted(unique_days.view(np.int64), rows[:, 0])
        values[day_indices, np.searchsorted(windows, rows[:, 1])] = rows[:, 2:]
    flat = values.reshape(len(unique_days), len(windows) * len(aggregates))
    return flat if np.array_equal(inverse, np.arange(len(unique_days))) else flat[inverse]
