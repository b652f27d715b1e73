"""An analyst's own features, from a view or a DataFrame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from psr.errors import InvalidParameterError, LimitExceededError, NotFoundError
from psr.messages import Parameter
from psr.store.connection import Connection
from psr.store.metric_catalog import CustomFeature
from psr.store.queries.custom_features import COLUMNS_HINT, read_feature_view
from psr.store.queries.features import FeatureTable
from psr.store.queries.name_lookup import Athlete, normalize_name

MAX_CUSTOM_FEATURES = 10_000
KEY_COLUMNS = ["athlete", "athlete_id", "day", "athlete_day_key", "athlete_week_key", "reading_id"]


@dataclass(frozen=True, eq=False)
class CustomFeatures:
    """`source` is a view's name or a DataFrame, with a row per athlete and day."""

    source: str | pd.DataFrame

    @classmethod
    def from_arguments(cls, feature_view: str | None, features: object) -> CustomFeatures | None:
        """Return the one of `feature_view` and `features` that is set, if any."""
        if features is None:
            return cls(feature_view) if feature_view else None
        if feature_view:
            cause = t"Give {Parameter('features')} or {Parameter('feature_view')}, not both."
            raise InvalidParameterError(cause, parameter="feature_view", value=feature_view)
        if not isinstance(features, pd.DataFrame):
            raise InvalidParameterError(
                t"{Parameter('features')} takes a DataFrame, not a {type(features).__name__}.",
                parameter="features",
                hint=t"To name a feature, use {Parameter('feature')}.",
            )
        return cls(features)

    @property
    def parameter(self) -> str:
        return "feature_view" if isinstance(self.source, str) else "features"

    @property
    def label(self) -> str:
        return f'"{self.source}"' if isinstance(self.source, str) else "The DataFrame"

    def read_values(self, connection: Connection, athlete: Athlete) -> pd.DataFrame:
        """Return the numeric columns for `athlete`, by lower-case name and indexed by day."""
        if isinstance(self.source, str):
            frame = self._normalize_columns(read_feature_view(connection, self.source, athlete))
        else:
            frame = self._normalize_columns(self.source)
            if "athlete" in frame:
                names = frame["athlete"].map(lambda name: normalize_name(str(name)))
                frame = frame[names == normalize_name(athlete.name)]
        if frame.empty:
            cause = f"{self.label} has no row for {athlete.name}."
            raise NotFoundError(cause, parameter=self.parameter)
        days = self._parse_days(frame["day"], athlete)
        features = frame.drop(columns=KEY_COLUMNS, errors="ignore").set_axis(days)
        columns = {name: self._parse_numbers(features[name]) for name in features}
        numeric = {name: values for name, values in columns.items() if values is not None}
        if not numeric:
            raise self._build_error("has no numeric column.", COLUMNS_HINT)
        return pd.DataFrame(numeric, days).sort_index()

    def read_table(
        self, connection: Connection, requests: Sequence[tuple[Athlete, pd.DatetimeIndex]]
    ) -> FeatureTable:
        """Return the rows for each athlete's days in `requests`. A day without a row is NaN."""
        frames, errors = [], []
        for athlete, days in requests:
            try:
                frames.append(self.read_values(connection, athlete).reindex(days))
            except NotFoundError as error:
                frames.append(pd.DataFrame(index=days))
                errors.append(error)
        if len(errors) == len(requests):
            raise errors[0]
        frame = pd.concat(frames)
        return FeatureTable(list(map(CustomFeature.from_column, frame)), frame.to_numpy(float))

    def _normalize_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        if (~frame.columns.isin(KEY_COLUMNS)).sum() > MAX_CUSTOM_FEATURES:
            cause = f"{self.label} has {frame.shape[1]:,} columns."
            hint = f"The limit is {MAX_CUSTOM_FEATURES:,} features."
            raise LimitExceededError(cause, parameter=self.parameter, hint=hint)
        if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
            frame = frame.rename_axis("date")
        if levels := [name for name in frame.index.names if name and name not in frame]:
            frame = frame.reset_index(levels)
        frame = frame.rename(columns=lambda name: str(name).strip().lower())
        if "day" not in frame:
            frame = frame.rename(columns={"date": "day"})
        if "day" not in frame:
            raise self._build_error("has no column day.", COLUMNS_HINT)
        if "athlete_id" in frame and "athlete" not in frame:
            raise self._build_error("has no column athlete.", COLUMNS_HINT)
        if len(repeated := frame.columns[frame.columns.duplicated()]):
            raise self._build_error(f'has two columns "{repeated[0]}".', "Rename one of them.")
        return frame

    def _parse_days(self, cells: pd.Series, athlete: Athlete) -> pd.DatetimeIndex:
        # The text of a timestamp starts with its local date, whatever its time zone.
        days = pd.to_datetime(cells.astype(str).str[:10], format="%Y-%m-%d", errors="coerce")
        if days.isna().any():
            invalid = cells[days.isna()].iloc[0]
            raise self._build_error(f'has the day "{invalid}".', "Write dates as 2025-03-31.")
        if days.duplicated().any():
            day = days[days.duplicated()].iloc[0]
            raise self._build_error(
                f"has several rows for {athlete.name} on {day:%Y-%m-%d}.",
                "Filter or aggregate it to one row per athlete and day.",
            )
        return pd.DatetimeIndex(days)

    def _parse_numbers(self, cells: pd.Series) -> np.ndarray | None:
        """Return `cells` as floats, or None for a column of labels or times."""
        if cells.dtype.kind in "mM":
            return None
        numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
        is_invalid = ~np.isfinite(numbers) & cells.notna().to_numpy()
        if not is_invalid.any():
            return numbers
        if np.isnan(numbers).all():
            return None
        day, cell = next(iter(cells[is_invalid].items()))
        raise self._build_error(
            f'has "{cell}" in the column {cells.name} on {day:%Y-%m-%d}.',
            "A feature is a finite number, or is missing.",
        )

    def _build_error(self, predicate: str, hint: str) -> InvalidParameterError:
        cause = f"{self.label} {predicate}"
        return InvalidParameterError(cause, parameter=self.parameter, hint=hint)
