"""The subgroup analysis pooled over all athletes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from psr.errors import InsufficientDataError, InvalidParameterError, NotFoundError
from psr.jobs.analysis.findings import EffectScale, Finding
from psr.jobs.analysis.lag_findings import prepare_lag_test
from psr.jobs.analysis.run import (
    Analysis,
    build_findings_frame,
    is_explored,
    read_searched_target,
    validate_settings,
)
from psr.jobs.analysis.shared_errors import exclude_dependent_features
from psr.jobs.feature_selection import FeatureSelection, read_available_features
from psr.jobs.targets import Target, TargetSpec, restrict_events
from psr.messages import Parameter
from psr.methods.subgroups.discovery import SearchSettings
from psr.methods.subgroups.pooled import AthleteEffects, discover_pooled
from psr.parallel import ProgressCallback
from psr.store.connection import Connection
from psr.store.queries.name_lookup import Athlete, format_name_list, list_athletes

MIN_ROWS_PER_ATHLETE = 3
CONSTANT_OUTCOME_REASON = "the athlete's value never changes"


@dataclass(frozen=True, repr=False)
class SquadAnalysis(Analysis):
    """`details` has the pooled findings, and `heterogeneities` their effects by athlete.

    `athlete_findings` has the findings that apply to one athlete, with that athlete's name.
    """

    heterogeneities: Sequence[AthleteEffects] = ()
    athlete_findings: Sequence[tuple[str, Finding]] = ()

    @property
    def athletes(self) -> list[str]:
        return list(self.target.rows["athlete"].unique())

    def get_sole_athlete(self, finding: Finding) -> str | None:
        """Return the athlete on whom the pooled `finding` depends, or None if it is shared."""
        index = self.get_heterogeneity(finding).influential_athlete
        return None if index is None else self.athletes[index]

    def get_heterogeneity(self, finding: Finding) -> AthleteEffects:
        return self.heterogeneities[[other is finding for other in self.details].index(True)]

    @property
    def findings(self) -> pd.DataFrame:
        """One row per finding. `athlete` is missing where it holds across the squad."""
        pairs = [(self.get_sole_athlete(finding), finding) for finding in self.details]
        pairs += self.athlete_findings
        frame = build_findings_frame([finding for _, finding in pairs])
        frame = frame.assign(athlete=[athlete for athlete, _ in pairs])
        return frame.sort_values("significant", ascending=False, kind="stable", ignore_index=True)


def analyse_squad(
    connection: Connection,
    target_spec: TargetSpec,
    selection: FeatureSelection,
    settings: SearchSettings,
    progress: ProgressCallback | None = None,
) -> SquadAnalysis:
    validate_settings(settings)
    if settings.as_published or settings.quality != "explained-variance" or selection.patterns:
        raise InvalidParameterError(
            t"{Parameter('squad')} takes no {Parameter('as_published')}, {Parameter('quality')} "
            t"or {Parameter('pattern')}.",
            parameter="squad",
        )
    targets = read_squad_targets(connection, target_spec, selection)
    shares_errors = any(t.shares_heart_rate_errors for t in targets)
    target = replace(concat_targets(targets), shares_heart_rate_errors=shares_errors)
    requests = [(t.athlete, t.days) for t in targets]
    table = selection.select_features(read_available_features(connection, requests, selection))
    if is_explored(connection, targets, selection, table):
        selection = replace(selection, named=(), explored=True, custom=None)
        table = selection.select_features(read_available_features(connection, requests, selection))
    if not selection.is_restricted and not selection.custom:
        table = exclude_dependent_features(table, target)
    y, covariates, pooled = target.y, target.covariates, None
    if len(y) >= selection.min_rows and covariates.has_residual_variation(y):
        lag = prepare_lag_test(connection, requests, table, covariates.athlete, selection, settings)
        data = table.values, table.families, y, covariates
        pooled = discover_pooled(*data, settings, progress, lag.tests)
    analysis = SquadAnalysis(target, selection, settings, table, searched_count=len(table.features))
    if not pooled:
        return analysis
    features, names = table.features, analysis.athletes
    details = [
        Finding.from_subgroup(s, features, analysis.scale) for s in pooled.discovery.subgroups
    ]
    athlete_findings = []
    for index, subgroup in pooled.athlete_subgroups:
        scale = EffectScale.from_target(target, names[index])
        athlete_findings.append((names[index], Finding.from_subgroup(subgroup, features, scale)))
    lag_effects = lag.build_findings(pooled.discovery, target)
    analysis = replace(
        analysis, discovery=pooled.discovery, details=details, lag_effects=lag_effects
    )
    return replace(
        analysis, heterogeneities=pooled.athlete_effects, athlete_findings=athlete_findings
    )


def read_squad_targets(
    connection: Connection, target_spec: TargetSpec, selection: FeatureSelection
) -> list[Target]:
    """Return the target of each athlete who has one. All have the same kind and basis."""
    targets, specs = [], {}
    for athlete in list_athletes(connection):
        if spec := restrict_events(connection, athlete, target_spec):
            specs[athlete] = spec
            with suppress(NotFoundError):
                targets.append(read_searched_target(connection, athlete, spec, selection))
    targets = [target for target in targets if target.kind == "race"] or targets
    if len(targets) < 2:
        hint = t"Check {Parameter('event')}, {Parameter('test')} or {Parameter('reading')}."
        cause = t"{Parameter('squad')} needs two athletes with this target."
        raise InsufficientDataError(cause, parameter="squad", hint=hint)
    if targets[0].kind != "race" and len(names := {target.name for target in targets}) > 1:
        hint = t"Choose one: {format_name_list(sorted(names))}."
        raise InvalidParameterError("The athletes have different targets.", hint=hint)
    if targets[0].kind == "race" and len({target.basis for target in targets}) > 1:
        specs = {t.athlete: replace(specs[t.athlete], use_records=False) for t in targets}
        targets = [
            read_searched_target(connection, athlete, specs[athlete], selection)
            for athlete in specs
        ]
    targets = _exclude_constant_targets(targets)
    reason = f"the athlete has fewer than {MIN_ROWS_PER_ATHLETE}"
    return [t if len(t.rows) >= MIN_ROWS_PER_ATHLETE else t.keep_latest(0, reason) for t in targets]


def _exclude_constant_targets(targets: list[Target]) -> list[Target]:
    """Exclude athletes whose outcome has a single value, unless that is true of all `targets`.

    Their own level explains them completely, so they would count as measurements without error.
    """
    is_constant = [len(t.y) >= MIN_ROWS_PER_ATHLETE and not np.ptp(t.y) for t in targets]
    if not any(len(np.unique(target.y)) > 1 for target in targets):
        return targets
    return [
        target.keep_latest(0, CONSTANT_OUTCOME_REASON) if constant else target
        for target, constant in zip(targets, is_constant, strict=True)
    ]


def concat_targets(targets: list[Target]) -> Target:
    frames = [target.all_rows.assign(athlete=target.athlete.name) for target in targets]
    rows = pd.concat(frames, ignore_index=True)
    first = targets[0]
    name = ", ".join(sorted(rows["event"].unique())) if first.kind == "race" else first.name
    if first.kind == "test" and len({(t.basis, t.unit) for t in targets}) > 1:
        rows["reference"] = rows.groupby(["athlete", "event"])["value"].transform("median")
        first = replace(first, basis="median")
    return replace(first, athlete=Athlete(0, "The squad"), name=name, all_rows=rows)
