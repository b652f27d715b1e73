"""P-values adjusted for a whole search, from its maximum scores under permutation."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

ALPHA = 0.05
# Scores that differ by less are equal up to single-precision rounding.
TIE_TOLERANCE = 1e-5
# Puts the first rank of every tier before the second of any. Otherwise a tier of little weight
# could not reach `ALPHA` with few permutations.
RANK_OFFSET = 0.999


@dataclass(frozen=True)
class NullDistribution:
    """The weighted min-p procedure of Westfall and Young.

    `maxima` holds each tier's maximum score, on the observed outcomes and then on each permutation.
    A score's rank in its tier, divided by `tier_weights`, is compared with each permutation's
    minimum over the tiers.
    """

    maxima: Mapping[str, np.ndarray]
    tier_weights: Mapping[str, float]

    @cached_property
    def _min_weighted_ranks(self) -> np.ndarray:
        return np.sort(
            np.min(
                [self._compute_weighted_rank(t, best) for t, best in self.maxima.items()], axis=0
            )
        )

    def _compute_weighted_rank(self, tier: str, score: np.ndarray) -> np.ndarray:
        ordered = np.sort(self.maxima[tier])
        exceedance_count = len(ordered) - np.searchsorted(ordered, score - TIE_TOLERANCE)
        return (np.maximum(exceedance_count, 1) - RANK_OFFSET) / self.tier_weights[tier]

    def compute_adjusted_p(self, tier: str, score: np.ndarray) -> np.ndarray:
        best = self._min_weighted_ranks
        return np.searchsorted(best, self._compute_weighted_rank(tier, score), side="right") / len(
            best
        )

    def get_critical_value(self, tier: str) -> float:
        """Return the score that a significant finding in `tier` must exceed."""
        null_maxima = self.maxima[tier][1:]
        not_significant = null_maxima[self.compute_adjusted_p(tier, null_maxima) > ALPHA]
        return float(not_significant.max() if len(not_significant) else null_maxima.min())
