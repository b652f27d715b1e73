"""The outcomes that a search is tested on, and their surrogates under the null hypothesis."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from psr.methods.noise.model import CELLS_PER_BATCH
from psr.methods.noise.outliers import winsorize_outliers
from psr.methods.subgroups.beam_search import BeamSearch
from psr.methods.subgroups.rare_events import RareEvents

# Outcomes are discrete if at least this many rows share each value on average.
ROWS_PER_VALUE = 4
# Favors models with more drift, which short or discrete series underestimate.
VARIANCE_EXPONENT, DISCRETE_VARIANCE_EXPONENT = 2, 5


@dataclass(frozen=True)
class Outcomes:
    y: np.ndarray
    winsorized: np.ndarray  # The series that is tested.
    athlete: np.ndarray
    as_published: bool
    rare_events: RareEvents | None

    def winsorize_series(
        self, series: np.ndarray, design: np.ndarray, search: BeamSearch
    ) -> np.ndarray:
        """Clip the outliers of `series` around `design`. Rare events are not outliers."""
        if self.as_published or self.rare_events:
            return series
        return winsorize_outliers(series, design, search.residual_scale, search.min_size)

    def generate_surrogates(self, search: BeamSearch, count: int, rng: Generator) -> np.ndarray:
        """Return `count` surrogate series, one per row."""
        series = np.empty((count, len(self.y)))
        for batch in np.array_split(series, 1 + series.size // CELLS_PER_BATCH):
            batch[:] = self._generate_batch(search, len(batch), rng)
        return series

    def _generate_batch(self, search: BeamSearch, count: int, rng: Generator) -> np.ndarray:
        """Return `count` surrogates.

        Discrete outcomes change in steps, as many features do, so their surrogates are mapped by
        rank to the observed values.
        """
        is_discrete = self.rare_events or len(np.unique(self.y)) * ROWS_PER_VALUE <= len(self.y)
        if self.as_published or not is_discrete:
            return search.noise_model.generate_surrogates(
                self.winsorized, count, rng, VARIANCE_EXPONENT
            )
        series = search.noise_model.generate_surrogates(
            self.winsorized, count, rng, DISCRETE_VARIANCE_EXPONENT
        )
        series += (self.winsorized - series) @ search.design @ search.design.T
        for athlete in np.unique(self.athlete):
            rows = np.flatnonzero(self.athlete == athlete)
            order = rows[series[:, rows].argsort(axis=1)]
            np.put_along_axis(series, order, np.sort(self.y[rows])[None], axis=1)
        return self.winsorize_series(series, search.design, search)
