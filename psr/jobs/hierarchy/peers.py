"""Select the athletes whose outcomes are comparable, and convert their series to common units.

Every query runs under the user's row policies, so it returns only athletes whom the user may see.
"""

from collections.abc import Sequence
from dataclasses import replace
from statistics import mode

import numpy as np
import pandas as pd

from psr.errors import NotFoundError
from psr.jobs.analysis.findings import EffectScale
from psr.jobs.feature_selection import MIN_ROWS_FOR_SEARCH
from psr.jobs.targets import Target, TargetSpec, read_covered_target, restrict_events
from psr.methods.hierarchy.series import AthleteSeries
from psr.store.connection import Connection
from psr.store.queries.name_lookup import list_athletes
from psr.store.queries.peers import list_athletes_with_outcomes, read_load_scales

MIN_PEER_COUNT, MIN_PEER_DOF = 2, 2
# More peers hardly narrow a newcomer's interval. The limit keeps a batch of newcomers linear.
MAX_PEER_COUNT = 30
LOG_SPECIFIC_LOAD_SCALE = "logged_load"  # No convention converts it to another scale.


def is_newcomer(target: Target) -> bool:
    """Return whether `target` has outcomes, but too few for an analysis of their own."""
    return 0 < len(target.rows) < MIN_ROWS_FOR_SEARCH


def read_peer_targets(connection: Connection, target: Target, spec: TargetSpec) -> list[Target]:
    """Return the same outcomes as in `target`, which `spec` selected, of other athletes."""
    if target.kind == "race":
        spec = TargetSpec(events=sorted(target.rows["event"].unique()))
        athletes = list_athletes_with_outcomes(connection, "event", list(spec.events))
    elif target.kind == "effort":
        athletes = list_athletes(connection)
    else:
        spec = TargetSpec(test=target.name) if target.kind == "test" else spec
        athletes = list_athletes_with_outcomes(connection, target.kind, [target.name])
    peers: list[Target] = []
    for athlete in athletes:
        if athlete == target.athlete or not (own := restrict_events(connection, athlete, spec)):
            continue
        try:
            peer = read_covered_target(connection, athlete, own)
        except NotFoundError:
            continue
        if (
            len(peer.rows) > MIN_PEER_DOF
            and peer.better == target.better
            and (peer.kind == "race" or peer.name == target.name)
            and peer.shares_heart_rate_errors <= target.shares_heart_rate_errors
        ):
            peers.append(peer)
        if len(peers) == MAX_PEER_COUNT:
            break
    return peers


def split_squad_target(connection: Connection, target: Target) -> list[Target]:
    """Return a target for each athlete who has rows in the pooled `target`."""
    athletes = {athlete.name: athlete for athlete in list_athletes(connection)}
    return [
        replace(target, athlete=athletes[str(name)], all_rows=rows.drop(columns="athlete"))
        for name, rows in target.all_rows.groupby("athlete", sort=False)
        if rows["left_out"].isna().any()
    ]


def read_load_factors(
    connection: Connection, targets: Sequence[Target], reference: Target
) -> list[float]:
    """Return the factor from each of `targets`' loads to the scale of `reference`, or NaN if none.

    A pooled `reference` has the most frequent scale.
    """
    scales = read_load_scales(connection, [target.athlete for target in targets])
    name, unit = scales.get(reference.athlete.id) or mode(scales.values())
    return [
        factor / unit if other == name or LOG_SPECIFIC_LOAD_SCALE not in (name, other) else np.nan
        for other, factor in (scales[target.athlete.id] for target in targets)
    ]


def has_ratio_scale(targets: Sequence[Target]) -> bool:
    """Return whether the outcomes of `targets` can be expressed relative to their means."""
    return all(target.y.min() >= 0 for target in targets) and bool(targets[0].y.any())


def convert_units(series: AthleteSeries, is_relative: bool, input_factor: float) -> AthleteSeries:
    """Scale the input of `series`. With `is_relative`, divide outcomes by their event's mean."""
    y, event = series.y, series.covariates.event
    if is_relative:
        means = (np.bincount(event, y) / np.bincount(event))[event]
        y = np.divide(y, means, out=np.ones(len(y)), where=means > 0)
    exposures, history = series.exposures * input_factor, series.history * input_factor
    return replace(series, y=y, exposures=exposures, history=history)


def compute_outcome_level(target: Target) -> float:
    """Return the mean y in the event of `target` in which its effects are reported."""
    rows, event = target.rows, EffectScale.from_target(target).event
    return float(rows["y"][rows["event"] == event].mean() if event else rows["y"].mean())


def select_informative(series_by_name: dict[str, AthleteSeries]) -> dict[str, AthleteSeries]:
    """Return those of `series_by_name` whose outcomes and input vary, or none if too few do."""
    selected = {
        name: series
        for name, series in series_by_name.items()
        if series.has_varying_input
        and series.statistics.dof >= MIN_PEER_DOF
        and pd.Series(series.y).groupby(series.covariates.event).std().max() > 0
    }
    row_count = sum(len(series.y) for series in selected.values())
    return selected if len(selected) >= MIN_PEER_COUNT and row_count >= MIN_ROWS_FOR_SEARCH else {}
