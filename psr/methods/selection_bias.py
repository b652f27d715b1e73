"""Correct an estimate for having been selected as the best of a search.

The estimate's t value is modelled as normal around its true value, and reported only above a
threshold. The mean and quantiles of that conditional likelihood are the effect and its interval.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from psr.methods.subgroups.min_p import ALPHA

INTERVAL_LEVEL = 0.9
MAX_NULL_PROBABILITY = 0.5  # A large p-value is no evidence that the effect is 0.
GRID = np.linspace(-12, 6, 1801)  # Offsets of the true t value from the observed one.


@dataclass(frozen=True)
class CorrectedEffect:
    value: float
    interval: tuple[float, float]


def correct_for_selection(
    estimate: float,
    standard_error: float,
    margin: float,
    p_adjusted: float,
    level: float = INTERVAL_LEVEL,
) -> CorrectedEffect:
    """Return `estimate` corrected for selection, with an interval at `level`.

    `margin` is how many standard errors smaller `estimate` could be and still be selected. A
    probability of `p_adjusted` goes to no effect, so the interval includes 0 unless p ≤ `ALPHA`.
    """
    t = abs(estimate) / max(standard_error, 1e-12 * abs(estimate), 1e-300)
    threshold, true_t = max(t - max(margin, 0), 0), t + GRID
    log_selected = np.logaddexp(*(special.log_ndtr(s * true_t - threshold) for s in (1, -1)))
    weight = special.softmax(-(GRID**2) / 2 - log_selected)
    tail = (1 - level) / 2
    low, high = map(float, np.interp([tail, 1 - tail], weight.cumsum() - weight / 2, true_t))
    low = min(low, 0) if p_adjusted > ALPHA else max(low, 0)
    value = np.clip((1 - min(p_adjusted, MAX_NULL_PROBABILITY)) * weight @ true_t, low, high)
    unit = estimate / t if t else standard_error
    low, high = sorted([float(low * unit) + 0.0, float(high * unit) + 0.0])
    return CorrectedEffect(float(value * unit), (low, high))
