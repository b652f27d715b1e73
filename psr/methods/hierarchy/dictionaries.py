"""The grids of kernels on which the hierarchical model is computed."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from psr.methods.fitness.kernel import MAX_KERNEL, MIN_KERNEL, PUBLISHED_KERNEL, Kernel, KernelSpec
from psr.methods.fitness.posterior import PRIOR_SD
from psr.methods.fitness.series import compute_basis_weights
from psr.methods.lag_effects.basis import LAG_BASIS, LAG_DAYS
from psr.methods.lag_effects.kernels import KERNELS
from psr.methods.lag_effects.posterior import DEVIATION_COVARIANCE

LAG_VARIANT_COUNT = 8
DEVIATION_NORM = 0.3  # Of a variant's smooth deviation, relative to the norm of its kernel.
FITNESS_KERNEL_COUNT = 640
# Wider than the prior, so that the grid has kernels for a squad far from the published values.
PROPOSAL_SD = 1.1
FOCUS_SDS = 0.35, 0.7


@dataclass(frozen=True)
class KernelDictionary:
    """Each array has a row per kernel."""

    weights: np.ndarray  # In the basis of the exposures.
    curves: np.ndarray  # At `LAG_DAYS`.
    prior: np.ndarray
    parameters: np.ndarray | None = None  # The fields of a Fitness-Fatigue `Kernel`.
    spec: KernelSpec | None = None  # Which constrains `parameters`.


def build_lag_dictionary(
    kernel_prior: np.ndarray, variant_count: int = LAG_VARIANT_COUNT
) -> KernelDictionary:
    """Return `variant_count` versions of each kernel of the lag test, the first one unchanged."""
    weights = np.tile(KERNELS, (variant_count, 1))
    noise = np.random.default_rng(0).normal(size=weights.shape)
    deviations = noise @ np.linalg.cholesky(DEVIATION_COVARIANCE).T
    deviations[: len(KERNELS)] = 0
    norms = np.linalg.norm(weights @ LAG_BASIS.T, axis=1, keepdims=True)
    deviation_norm = np.sqrt(np.trace(LAG_BASIS @ DEVIATION_COVARIANCE @ LAG_BASIS.T))
    weights += DEVIATION_NORM * norms / deviation_norm * deviations
    prior = np.tile(kernel_prior, variant_count)
    return KernelDictionary(weights, weights @ LAG_BASIS.T, prior / prior.sum())


def build_fitness_dictionary(spec: KernelSpec, focus: np.ndarray | None = None) -> KernelDictionary:
    """Return an importance sample of the kernels of `spec`, under the prior of a single fit.

    With the kernel `focus`, two thirds of the proposals are near that kernel.
    """
    free = spec.free_indices
    count, published = FITNESS_KERNEL_COUNT if free else 1, np.take(PUBLISHED_KERNEL, free)
    means, sds = np.zeros((3, len(free))), np.full((3, 1), PROPOSAL_SD)
    if focus is not None:
        means[1:], sds[1:, 0] = np.log(focus[free] / published), FOCUS_SDS
    noise = np.random.default_rng(0).normal(size=(20 * count, *means.shape))
    offsets = np.concatenate(means + sds * noise)
    kernels = spec.build_kernels(published * np.exp(offsets))
    is_feasible = ((kernels >= MIN_KERNEL) & (kernels <= MAX_KERNEL))[:, free].all(axis=1)
    for index in {1, 2}.intersection(free if 0 in free else ()):
        is_feasible &= kernels[:, index] < kernels[:, 0]
    kernels, offsets = kernels[is_feasible][:count], offsets[is_feasible][:count]
    log_densities = (-(((offsets[:, None] - means) / sds) ** 2) / 2 - np.log(sds)).sum(axis=2)
    log_prior = -((offsets / PRIOR_SD) ** 2).sum(axis=1) / 2
    prior = special.softmax(log_prior - special.logsumexp(log_densities, axis=1))
    curves = np.array([Kernel(*kernel).compute_response(LAG_DAYS) for kernel in kernels])
    return KernelDictionary(compute_basis_weights(kernels), curves, prior, kernels, spec)
