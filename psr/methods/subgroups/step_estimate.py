"""The size of a subgroup's step, before the correction for its selection."""

from dataclasses import dataclass

import numpy as np

from psr.methods.subgroups.beam_search import BeamSearch
from psr.methods.subgroups.surrogates import Outcomes

MIN_MODEL_WEIGHT = 1e-9


@dataclass(frozen=True)
class StepEstimate:
    """A step in the outcomes, adjusted for trend, drift and conditions."""

    effect: float  # The level inside the subgroup minus `baseline`.
    standard_error: float
    baseline: float  # The level outside the subgroup.
    adjusted_y: np.ndarray  # The outcomes minus the fitted trend, drift and conditions.


def estimate_step(search: BeamSearch, outcomes: Outcomes, members: np.ndarray) -> StepEstimate:
    """Fit the step of the mask `members` together with the background of `search`.

    Apart from outliers, the two group means of `adjusted_y` are the two levels.
    """
    design = np.linalg.qr(np.column_stack([search.design, members]))[0]
    winsorized = outcomes.winsorize_series(outcomes.y, design, search)
    model = search.noise_model
    white_y, white_x = model.whiten_all(winsorized), model.whiten_all(1.0 * members)
    information = np.maximum((white_x**2).sum(axis=1), 1e-12)
    slopes = (white_x * white_y).sum(axis=1) / information
    white_residuals = white_y - slopes[:, None] * white_x
    # Each noise model is weighted by its likelihood with the step in it.
    weights = np.exp(model.compute_log_weights(white_residuals))
    effect = float(weights @ slopes)
    variances = (white_residuals**2).sum(axis=1) / max(model.dof - 3, 1) / information
    standard_error = float(np.sqrt(weights @ (variances + (slopes - effect) ** 2)))
    residuals = outcomes.y - winsorized
    for index in np.flatnonzero(weights > MIN_MODEL_WEIGHT).tolist():
        noise = search.residual_scale**2 * model.apply_adjoint(white_residuals[index], index)
        residuals += weights[index] * noise
    baseline = float(winsorized.mean() - effect * members.mean())
    return StepEstimate(effect, standard_error, baseline, baseline + effect * members + residuals)
