"""The test of a model's forecasts against those of baselines."""

from collections.abc import Iterable

import numpy as np
from scipy import special


def compare_with_baselines(
    errors: np.ndarray,
    baseline_errors: Iterable[np.ndarray],
    groups: np.ndarray,
    is_nested: bool = False,
) -> float:
    """Return the largest p-value, over the baselines, that the squared `errors` are lower.

    It is a one-sided paired t test on the means of `groups`, since the rows of a group are
    correlated. With `is_nested`, the model is a baseline plus estimated terms, and the variance of
    those terms does not count against it.
    """
    _, group_index, counts = np.unique(groups, return_inverse=True, return_counts=True)
    p_values = []
    for baseline in baseline_errors:
        gain = baseline**2 - errors**2 + is_nested * (baseline - errors) ** 2
        means = np.bincount(group_index, gain) / counts
        if len(means) < 3 or not means.std():
            return 1.0
        t = means.mean() / means.std(ddof=1) * np.sqrt(len(means))
        p_values.append(float(special.stdtr(len(means) - 1, -t)))
    return max(p_values)
