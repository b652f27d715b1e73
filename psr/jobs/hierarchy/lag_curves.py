"""Shrink athletes' lag curves towards their squad's."""

from collections.abc import Sequence
from dataclasses import replace

from psr.jobs.analysis.lag_inputs import LagInput, read_lag_histories, select_lag_inputs
from psr.jobs.analysis.pooled import SquadAnalysis
from psr.jobs.analysis.run import Analysis
from psr.jobs.hierarchy import peers
from psr.jobs.hierarchy.responses import SquadResponses
from psr.jobs.targets import Target, TargetSpec
from psr.methods.hierarchy.dictionaries import build_lag_dictionary
from psr.methods.hierarchy.estimates import estimate_responses, select_lag_input
from psr.methods.hierarchy.series import AthleteSeries
from psr.methods.lag_effects.basis import LAG_BASIS
from psr.parallel import run_on_executor
from psr.store.connection import Connection


def add_newcomer_curve(connection: Connection, analysis: Analysis, spec: TargetSpec) -> Analysis:
    """Return `analysis` of `spec`, with a curve that borrows from the squad if it has few rows."""
    target, selection = analysis.target, analysis.selection
    is_default = not (selection.is_restricted or selection.custom or selection.kernel)
    if analysis.settings.as_published or not is_default or not peers.is_newcomer(target):
        return analysis
    inputs = select_lag_inputs(feature.aggregate for feature in analysis.table.features)
    targets = [target, *peers.read_peer_targets(connection, target, spec)]
    responses = _estimate_curves(connection, target, targets, inputs, analysis.settings.seed)
    return replace(analysis, hierarchy=responses, reads_other_athletes=True)


def add_athlete_curves(connection: Connection, analysis: SquadAnalysis) -> SquadAnalysis:
    """Return `analysis` with each athlete's curve, for the first input of its lag effects."""
    if not analysis.lag_effects:
        return analysis
    target, inputs = analysis.target, [analysis.lag_effects[0].input]
    targets = peers.split_squad_target(connection, target)
    responses = _estimate_curves(connection, target, targets, inputs, analysis.settings.seed)
    return replace(analysis, hierarchy=responses)


def read_lag_series(
    connection: Connection, target: Target, inputs: Sequence[LagInput]
) -> list[AthleteSeries]:
    """Return the series of `target` on each of `inputs`, in the athlete's own units."""
    histories = read_lag_histories(connection, [(target.athlete, target.days)], inputs)
    y, covariates = target.y, target.covariates
    return [AthleteSeries(y, h @ LAG_BASIS, covariates, history=h) for h in histories]


def _estimate_curves(
    connection: Connection,
    target: Target,
    targets: list[Target],
    inputs: list[LagInput],
    seed: int,
) -> SquadResponses | None:
    """Return the responses to the likeliest of `inputs`, or None if `targets` have too few data.

    `target` is either one of `targets`, which is then the newcomer's, or their concatenation.
    """
    if len(targets) < peers.MIN_PEER_COUNT or not inputs:
        return None
    is_relative = peers.has_ratio_scale(targets)
    by_input: list[dict[str, AthleteSeries]] = [{} for _ in inputs]
    load_factors = peers.read_load_factors(connection, targets, target)
    for member, load_factor in zip(targets, load_factors, strict=True):
        for index, series in enumerate(read_lag_series(connection, member, inputs)):
            factor = load_factor if inputs[index].name == "load" else 1
            by_input[index][member.athlete.name] = peers.convert_units(series, is_relative, factor)
    candidates = []
    for lag_input, series_by_name in zip(inputs, by_input, strict=True):
        newcomer = series_by_name.pop(target.athlete.name) if target is targets[0] else None
        is_measured = newcomer is None or (newcomer.exposures > 0).any()
        if is_measured and (squad := peers.select_informative(series_by_name)):
            candidates.append((lag_input, newcomer, squad))
    if not candidates:
        return None
    squads = [list(squad.values()) for _, _, squad in candidates]
    priors = [lag_input.kernel_prior for lag_input, _, _ in candidates]
    index = run_on_executor(select_lag_input, squads, priors) if len(candidates) > 1 else 0
    lag_input, newcomer, squad = candidates[index]
    dictionary = build_lag_dictionary(priors[index])
    estimate = run_on_executor(estimate_responses, squads[index], newcomer, dictionary, seed=seed)
    return SquadResponses.from_estimate(target, lag_input, estimate, squad, is_relative)
