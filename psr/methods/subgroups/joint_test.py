"""The interface of a test that shares the search's surrogates and family-wise error rate."""

from typing import Any, Protocol

import numpy as np

from psr.methods.noise.model import NoiseModel
from psr.methods.subgroups.min_p import NullDistribution


class JointTest(Protocol):
    """A statistic that joins the min-p procedure as one more tier."""

    @property
    def tier(self) -> str: ...

    @property
    def weight(self) -> float:
        """The tier's fraction of the error rate, on the scale of `TIER_WEIGHTS`."""

    def compute_scores(self, noise_model: NoiseModel, series: np.ndarray) -> np.ndarray:
        """Return a score per row of `series`: the tested outcomes, then each surrogate."""

    def summarize_outcomes(
        self, noise_model: NoiseModel, y: np.ndarray, null_distribution: NullDistribution
    ) -> Any:
        """Return the test's result for the tested outcomes `y`."""

    def list_significant_fits(self, summary: Any) -> list[np.ndarray]:
        """Return the fitted values of each significant effect in the result `summary`."""
