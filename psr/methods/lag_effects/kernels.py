"""The prior over the shapes of lag curves: a dictionary of kernels with probabilities."""

import numpy as np

from psr.methods.lag_effects.basis import LAG_BASIS, LAG_DAYS

DECAY_DAYS = (1, 3, 6, 11, 20, 40)
# The centre and the SD of a Gaussian, in days.
BUMPS = (
    *((4, 2), (7, 3), (11, 4), (15, 4), (20, 5), (26, 5), (33, 7), (42, 8), (55, 10)),
    *((10, 7), (16, 8), (23, 9), (32, 12), (45, 16)),
)
# The time constants of fitness and fatigue in days, and the ratio of their gains.
TWO_TERM_RESPONSES = ((20, 4, 2), (30, 7, 1.5), (42, 7, 2), (45, 11, 3), (45, 15, 2), (40, 4, 3))
# As above, with the delay of fitness second (Knobbe et al., section 3.2).
THREE_TERM_RESPONSES = ((50, 5, 15, 2), (35, 3, 8, 1))
# The prior mass of the decays, bumps and responses. The responses are models of total load.
FAMILY_MASSES, LOAD_FAMILY_MASSES = (0.3, 0.58, 0.12), (0.35, 0.2, 0.45)
# The search's windows already cover the last days, so kernels with a lower mean lag count less.
SHORT_LAG_DAYS, SHORT_KERNEL_WEIGHT = 8, 0.35


def _decay(time_constant_days: float) -> np.ndarray:
    return np.exp(-LAG_DAYS / time_constant_days)


def _build_curves() -> tuple[np.ndarray, np.ndarray]:
    """Return each kernel's weights, whose magnitudes sum to 1, and the index of its family."""
    decays = [_decay(days) for days in DECAY_DAYS]
    bumps = [np.exp(-(((LAG_DAYS - centre) / sd) ** 2) / 2) for centre, sd in BUMPS]
    responses = [_decay(fit) - k * _decay(fatigue) for fit, fatigue, k in TWO_TERM_RESPONSES]
    responses += [
        _decay(fit) - _decay(delay) - k * _decay(fatigue)
        for fit, delay, fatigue, k in THREE_TERM_RESPONSES
    ]
    curves = np.array([*decays, *bumps, *responses])
    curves /= np.abs(curves).sum(axis=1, keepdims=True)
    families = np.repeat(range(3), [len(decays), len(bumps), len(responses)])
    return curves, families


def _build_prior(family_masses: tuple[float, float, float]) -> np.ndarray:
    prior = (np.array(family_masses) / np.bincount(_FAMILIES))[_FAMILIES]
    prior[np.abs(_CURVES) @ LAG_DAYS < SHORT_LAG_DAYS] *= SHORT_KERNEL_WEIGHT
    return prior / prior.sum()


_CURVES, _FAMILIES = _build_curves()
# Shaped (kernel, knot). A kernel that `IS_AVERAGING` gives a weighted mean of the daily values.
KERNELS = np.linalg.lstsq(LAG_BASIS, _CURVES.T)[0].T
IS_AVERAGING = (_CURVES >= 0).all(axis=1)
KERNEL_PRIOR, LOAD_KERNEL_PRIOR = _build_prior(FAMILY_MASSES), _build_prior(LOAD_FAMILY_MASSES)
