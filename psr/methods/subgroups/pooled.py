"""Search a pooled squad and each athlete separately, under one family-wise error rate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from psr.feature_family import FeatureFamily
from psr.methods.noise.covariates import Covariates
from psr.methods.noise.model import NoiseModel
from psr.methods.subgroups.discovery import (
    DiscoveryResult,
    SearchSettings,
    Subgroup,
    find_reportable_candidates,
    prepare_search,
    run_permutation_test,
    select_subgroups,
    summarize_search,
)
from psr.methods.subgroups.joint_test import JointTest
from psr.methods.subgroups.min_p import ALPHA, NullDistribution
from psr.parallel import ProgressCallback, start_parallel_map

MIN_ATHLETE_ROWS = 20
ATHLETE_TIER_WEIGHT = 25  # The squad's simple and specific tiers have a total weight of 100.
# The t value that a shared effect must retain after removing any one athlete.
MIN_SHARED_T_VALUE = 2.0
LOG_LIKELIHOOD_MARGIN = 0.1


@dataclass(frozen=True)
class AthleteEffects:
    """A pooled subgroup's effect per athlete."""

    effects: dict[int, float]  # For each athlete who has results inside and outside it.
    influential_athlete: int | None  # The athlete without whom it does not hold, if there is one.


@dataclass(frozen=True)
class PooledDiscovery:
    discovery: DiscoveryResult
    athlete_effects: list[AthleteEffects]  # One for each of the discovery's subgroups.
    athlete_subgroups: list[
        tuple[int, Subgroup]
    ]  # Subgroups that are significant for one athlete only.


@dataclass(frozen=True)
class _AthleteSearch:
    """One athlete's rows and search inputs, as a task for a worker."""

    features: np.ndarray
    families: np.ndarray
    y: np.ndarray
    covariates: Covariates
    settings: SearchSettings
    rng: np.random.Generator

    def compute_max_log_ratios(self) -> np.ndarray | None:
        """Return the maximum log likelihood ratio on the outcomes and on each surrogate."""
        # Only the maximum over the tiers counts, and one tier has fewer candidates to rescore.
        task = replace(self, families=np.full_like(self.families, FeatureFamily.SPECIFIC))
        if not (tested := run_permutation_test(**vars(task))):
            return None
        search, _, null_distribution = tested
        return search.to_log_likelihood_ratio(
            np.max(list(null_distribution.maxima.values()), axis=0)
        )


@threadpool_limits.wrap(1)
def discover_pooled(
    features: np.ndarray,
    families: np.ndarray,
    y: np.ndarray,
    covariates: Covariates,
    settings: SearchSettings,
    progress: ProgressCallback | None = None,
    joint_tests: Sequence[JointTest] = (),
) -> PooledDiscovery | None:
    """Search `features` for effects on `y`, pooled and per athlete. None if no feature splits."""
    rng = np.random.default_rng(settings.seed)
    # The per-athlete searches are one more tier: in each permutation, their maximum score.
    athlete_searches = {}
    for athlete in np.flatnonzero(np.bincount(covariates.athlete) >= MIN_ATHLETE_ROWS).tolist():
        rows = slice(*np.searchsorted(covariates.athlete, [athlete, athlete + 1]))
        if covariates[rows].has_residual_variation(y[rows]):
            athlete_data = features[rows], families, y[rows], covariates[rows]
            athlete_searches[athlete] = _AthleteSearch(
                *athlete_data, replace(settings, depth=1), rng.spawn(1)[0]
            )
    # These tasks run on the other cores while this process prepares the pooled search.
    searched = zip(
        athlete_searches,
        start_parallel_map(_AthleteSearch.compute_max_log_ratios, list(athlete_searches.values())),
        strict=True,
    )
    tested = run_permutation_test(
        features, families, y, covariates, settings, rng, progress, joint_tests
    )
    log_ratios = {athlete: best for athlete, best in searched if best is not None}
    if not tested:
        return None
    search, outcomes, null_distribution = tested
    if log_ratios:
        best = np.max(list(log_ratios.values()), axis=0)
        null_distribution = NullDistribution(
            {**null_distribution.maxima, "own": best},
            {**null_distribution.tier_weights, "own": ATHLETE_TIER_WEIGHT},
        )

    discovery = summarize_search(search, outcomes, null_distribution, settings, rng, joint_tests)
    athlete_effects = [
        estimate_athlete_effects(
            search.noise_model, outcomes.winsorized, covariates.athlete, s.members
        )
        for s in discovery.subgroups
    ]
    shared_fits = [subgroup.members for subgroup in discovery.subgroups if subgroup.significant]
    for test in joint_tests:
        shared_fits += test.list_significant_fits(discovery.joint_results[test.tier])
    athlete_subgroups = []
    for athlete, best in log_ratios.items():
        # Ties are judged on the scale of the scores, and the margin leaves that to the search.
        if null_distribution.compute_adjusted_p("own", best[0] + LOG_LIKELIHOOD_MARGIN) <= ALPHA:
            controls = np.reshape(shared_fits, (-1, len(y)))[:, covariates.athlete == athlete]
            task = athlete_searches[athlete]
            subgroups = _select_athlete_subgroups(task, best[0], null_distribution, controls, rng)
            athlete_subgroups += [(athlete, subgroup) for subgroup in subgroups]
    return PooledDiscovery(discovery, athlete_effects, athlete_subgroups)


def _select_athlete_subgroups(
    task: _AthleteSearch,
    max_log_ratio: float,
    null_distribution: NullDistribution,
    controls: np.ndarray,
    rng: np.random.Generator,
) -> list[Subgroup]:
    """Return the subgroups of `task` that are significant under `null_distribution`.

    They must remain so given the rows of `controls`, which are the squad's significant effects.
    No score may exceed `max_log_ratio`, the athlete's maximum in the tested search.
    """
    outcomes, search = prepare_search(
        task.features, task.families, task.y, task.covariates, task.settings
    )
    maxima = {
        f"squad {tier}": best for tier, best in null_distribution.maxima.items() if tier != "own"
    }
    weights = {f"squad {tier}": weight for tier, weight in null_distribution.tier_weights.items()}
    athlete_null = NullDistribution(
        maxima | {"all": search.to_score(null_distribution.maxima["own"])},
        weights | {"all": ATHLETE_TIER_WEIGHT},
    )
    max_score = search.to_score(np.array(max_log_ratio))
    candidates = [
        replace(group, score=np.minimum(group.score, max_score))
        for group in find_reportable_candidates(search, outcomes, athlete_null)
    ]
    subgroups = select_subgroups(candidates, search, outcomes, athlete_null, task.settings, rng)

    def is_individual(subgroup: Subgroup) -> bool:
        retained = compute_retained_fraction(
            search.noise_model, outcomes.winsorized, subgroup.members, controls
        )
        return bool(athlete_null.compute_adjusted_p("all", subgroup.score * retained) <= ALPHA)

    return [subgroup for subgroup in subgroups if subgroup.significant and is_individual(subgroup)]


def compute_retained_fraction(
    noise_model: NoiseModel, y: np.ndarray, regressor: np.ndarray, controls: np.ndarray
) -> np.ndarray:
    """Return the partial R² of `regressor` for `y` given `controls`, over its R². At most 1."""
    columns = noise_model.whiten_series(np.vstack([y, regressor, controls])).T
    pair, white_controls = columns[:, :2], columns[:, 2:]
    residuals = pair - white_controls @ np.linalg.lstsq(white_controls, pair, rcond=1e-6)[0]
    marginal, partial = (
        gram[0, 1] ** 2 / max(gram[0, 0] * gram[1, 1], 1e-12 * np.prod((pair**2).sum(axis=0)))
        for gram in (pair.T @ pair, residuals.T @ residuals)
    )
    return np.minimum(partial / marginal, 1)


def estimate_athlete_effects(
    noise_model: NoiseModel, y: np.ndarray, athlete: np.ndarray, regressor: np.ndarray
) -> AthleteEffects:
    """Estimate the effect of `regressor` on `y` per athlete, and test it without each athlete."""
    athletes = [a for a in np.unique(athlete) if np.ptp(1 * regressor[athlete == a])]
    is_athlete_row = athlete == np.array(athletes, int)[:, None]
    athlete_columns = noise_model.whiten_series(regressor * is_athlete_row).T
    whitened = noise_model.whiten_series(y)
    effects = np.linalg.lstsq(athlete_columns, whitened)[0]
    sd = np.linalg.norm(whitened - athlete_columns @ effects) / np.sqrt(
        max(noise_model.dof - len(athletes), 1)
    )
    sign = np.sign(athlete_columns.sum(axis=1) @ whitened)
    t_values = []
    for column in athlete_columns.T:
        others = athlete_columns.sum(axis=1) - column
        others -= column * (column @ others) / max(column @ column, 1e-12)
        t_values.append(sign * (others @ whitened) / max(sd * np.linalg.norm(others), 1e-12))
    has_influential_athlete = min(t_values, default=np.inf) < MIN_SHARED_T_VALUE
    return AthleteEffects(
        dict(zip(map(int, athletes), effects.tolist(), strict=True)),
        int(athletes[np.argmin(t_values)]) if has_influential_athlete else None,
    )
