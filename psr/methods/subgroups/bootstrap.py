"""Bootstrap intervals of a subgroup's thresholds."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from psr.methods.subgroups.split_points import Condition

RESAMPLE_COUNT = 400
MAX_THRESHOLD_COUNT = 300


def bootstrap_threshold_ranges(
    conditions: Sequence[Condition],
    features: np.ndarray,
    residual: np.ndarray,
    min_size: int,
    rng: Generator,
) -> list[tuple[float, float]]:
    """Return an 80% interval for the threshold of each of `conditions`, with the others fixed."""
    row_count = len(residual)
    weight = rng.multinomial(row_count, np.full(row_count, 1 / row_count), RESAMPLE_COUNT)
    weighted = weight * (residual - (weight @ residual)[:, None] / row_count)
    masks = np.array([condition.match_rows(features) for condition in conditions])
    ranges = []
    for i, condition in enumerate(conditions):
        column = features[:, condition.feature]
        values = np.sort(column[np.isfinite(column)])
        thresholds = np.union1d(values[:: -(-len(values) // MAX_THRESHOLD_COUNT)], condition.value)
        subgroup_masks = (np.greater if condition.op == ">" else np.less_equal)(
            column[:, None], thresholds
        )
        subgroup_masks = (
            subgroup_masks & np.delete(masks, i, axis=0).all(axis=0, keepdims=True).T
        ).astype(float)
        size = weight @ subgroup_masks
        score = (weighted @ subgroup_masks) ** 2 / np.maximum(size * (row_count - size), 1)
        best = thresholds[
            np.where(np.minimum(size, row_count - size) >= min_size, score, -1).argmax(axis=1)
        ]
        low, high = np.quantile(best, [0.1, 0.9], method="nearest")
        ranges.append((min(low, condition.value), max(high, condition.value)))
    return ranges
