"""The subgroup analysis of one athlete, with its permutation test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from psr.feature_family import FeatureFamily
from psr.jobs.analysis.findings import EffectScale, Finding
from psr.jobs.analysis.lag_findings import LagFinding, prepare_lag_test
from psr.jobs.analysis.shared_errors import exclude_dependent_features
from psr.jobs.argument_validation import build_argument_error, validate_range
from psr.jobs.feature_selection import (
    MIN_ROWS_FOR_SEARCH,
    FeatureSelection,
    read_available_features,
)
from psr.jobs.hierarchy.responses import SquadResponses
from psr.jobs.targets import (
    Target,
    TargetSpec,
    read_covered_target,
    read_default_target,
    read_target,
)
from psr.methods.lasso import LassoFit, fit_lasso
from psr.methods.subgroups.discovery import DiscoveryResult, SearchSettings, discover_subgroups
from psr.parallel import ProgressCallback, run_on_executor
from psr.result import Result
from psr.store.connection import Connection
from psr.store.queries.explored_features import read_explored_aggregates
from psr.store.queries.features import FeatureTable
from psr.store.queries.name_lookup import Athlete, find_athlete
lazy from psr.jobs.patterns.features import build_pattern_features

NO_FEATURES_REASON = "the features have no value on that day"


@dataclass(frozen=True, repr=False)
class Analysis(Result):
    """`discovery` is None if the target has too few rows or no variation."""

    target: Target
    selection: FeatureSelection
    settings: SearchSettings
    table: FeatureTable
    discovery: DiscoveryResult | None = None
    details: Sequence[Finding] = ()
    lasso: LassoFit | None = None
    searched_count: int = 0  # The number of features that the p-values cover.
    lag_effects: Sequence[LagFinding] = ()  # One per input, the significant ones first.
    hierarchy: SquadResponses | None = None  # It has no part in any p-value.
    reads_other_athletes: bool = False

    @property
    def n(self) -> int:
        return len(self.table.values)

    @property
    def windows(self) -> list[int]:
        """The window lengths in `table`, in days."""
        return sorted({f.window_days for f in self.table.features if f.window_days})

    @cached_property
    def scale(self) -> EffectScale:
        return EffectScale.from_target(self.target)

    @property
    def conditions(self) -> dict[str, float]:
        """The estimated effects on y of wind, racing indoors and each frequent venue."""
        if not self.discovery or self.settings.as_published:
            return {}
        return self.target.covariates.estimate_condition_effects(self.target.y)

    @property
    def p_value(self) -> float | None:
        p_values = [*self.findings["p_adjusted"], *(e.p_adjusted for e in self.lag_effects)]
        return min(p_values, default=None)

    @property
    def significant(self) -> list[Finding]:
        return [finding for finding in self.details if finding.subgroup.significant]

    @property
    def significant_lag_effects(self) -> list[LagFinding]:
        return [effect for effect in self.lag_effects if effect.significant]

    @property
    def finding_count(self) -> int:
        """The number of significant findings. A gradual effect that overlaps a step adds none."""
        return int(self.findings["significant"].sum()) + sum(
            not any(map(effect.overlaps_step, self.significant))
            for effect in self.significant_lag_effects
        )

    @property
    def leads_with_lag_effect(self) -> bool:
        """Whether a significant gradual effect describes the outcomes better than any step."""
        effects, steps = self.significant_lag_effects, [f.subgroup for f in self.significant]
        return bool(effects) and (
            not steps or steps[0].gradual or effects[0].effect.r2 >= steps[0].score
        )

    @property
    def findings(self) -> pd.DataFrame:
        """One row per finding, the significant ones first."""
        return build_findings_frame(self.details)

    @property
    def fits(self) -> pd.DataFrame:
        """The linear and step fits of every feature, ranked by the higher R² of the two."""
        if not self.discovery:
            return pd.DataFrame()
        fits = self.discovery.fits.set_axis([feature.name for feature in self.table.features])
        best = fits[["r2_line", "r2_step"]].max(axis="columns").round(9)
        return fits.loc[best.sort_values(ascending=False, kind="stable").index]

    @property
    def lasso_weights(self) -> pd.Series:
        """Per selected feature, the change in the target's unit for one standard deviation."""
        if not self.lasso:
            return pd.Series(dtype=float)
        columns = _get_lasso_columns(self.table, self.selection)
        names = [self.table.features[index].name for index in columns]
        weights = pd.Series(self.lasso.weights * self.scale.reference, names)
        return weights[weights != 0].sort_values(key=abs, ascending=False)


def analyse_athlete(
    connection: Connection,
    athlete: str | None,
    target_spec: TargetSpec,
    selection: FeatureSelection = FeatureSelection(),  # noqa: B008
    settings: SearchSettings = SearchSettings(),  # noqa: B008
    progress: ProgressCallback | None = None,
    with_lasso: bool = True,
) -> Analysis:
    validate_settings(settings)
    stored_athlete = find_athlete(connection, athlete)
    if selection.custom:
        target = read_searched_target(connection, stored_athlete, target_spec, selection)
    else:
        target = read_default_target(connection, stored_athlete, target_spec, selection.min_rows)
    pattern_tables = []
    if selection.patterns:
        target, pattern_table = build_pattern_features(connection, target, selection.patterns)
        pattern_tables.append(pattern_table)

    def read_table(selection: FeatureSelection) -> FeatureTable:
        table = read_available_features(connection, [(stored_athlete, target.days)], selection)
        if not selection.is_restricted and not selection.custom:
            table = exclude_dependent_features(table, target)
        return sum(pattern_tables, table)

    table = searched = selection.select_features(read_table(selection))
    reported_columns = None
    if is_explored(connection, [target], selection, table):
        selection = replace(selection, explored=True)
        available = read_table(replace(selection, named=(), custom=None))
        searched = FeatureSelection().select_features(available)
        is_absent = [feature not in searched.features for feature in table.features]
        searched += table.select_columns(np.flatnonzero(is_absent).tolist())
        reported_columns = np.array([searched.features.index(f) for f in table.features])
    y, covariates = target.y, target.covariates
    discovery = None
    if len(y) >= selection.min_rows and covariates.has_residual_variation(y):
        requests = [(stored_athlete, target.days)]
        lag = prepare_lag_test(
            connection, requests, searched, covariates.athlete, selection, settings
        )
        data = searched.values, searched.families, y, covariates
        discovery = run_on_executor(
            discover_subgroups, *data, settings, progress, reported_columns, lag.tests
        )
    if not discovery:
        return Analysis(target, selection, settings, table)
    scale = EffectScale.from_target(target)
    details = [Finding.from_subgroup(s, table.features, scale) for s in discovery.subgroups]
    lasso = None
    if with_lasso and len(y) >= MIN_ROWS_FOR_SEARCH:
        columns = table.values[:, _get_lasso_columns(table, selection)]
        lasso = run_on_executor(
            fit_lasso,
            columns,
            y,
            covariates,
            as_published=settings.as_published,
            seed=settings.seed,
        )
    analysis = Analysis(
        target, selection, settings, table, discovery, details, lasso, len(searched.features)
    )
    if selection.explored:
        return analysis
    return replace(analysis, lag_effects=lag.build_findings(discovery, target))


def read_searched_target(
    connection: Connection, athlete: Athlete, spec: TargetSpec, selection: FeatureSelection
) -> Target:
    """Return the outcomes of `spec` that the log covers, or else `selection.custom` if set."""
    if not selection.custom:
        return read_covered_target(connection, athlete, spec)
    target = read_target(connection, athlete, spec)
    days = selection.custom.read_values(connection, athlete).dropna(how="all").index
    return target.exclude_rows(~target.all_rows["day"].isin(days), NO_FEATURES_REASON)


def is_explored(
    connection: Connection,
    targets: Sequence[Target],
    selection: FeatureSelection,
    table: FeatureTable,
) -> bool:
    """Return whether a feature named in `selection` was plotted in Explore against a target.

    The windows of one aggregate in `table` are highly correlated, so one counts for all.
    """
    if not selection.named:
        return False
    aggregates = {feature.aggregate.name for feature in table.features}
    return any(
        aggregates & read_explored_aggregates(connection, target.athlete, target.outcome_key)
        for target in targets
    )


def validate_settings(settings: SearchSettings) -> None:
    if settings.depth not in (1, 2, 3):
        raise build_argument_error("depth", settings.depth, "A finding has 1, 2 or 3 conditions.")
    if settings.quality not in ("explained-variance", "z-score"):
        raise build_argument_error(
            "quality", settings.quality, "Use explained-variance or z-score."
        )
    validate_range("shuffles", settings.shuffles, 199, 19_999)


def build_findings_frame(findings: Sequence[Finding]) -> pd.DataFrame:
    columns = ["description", "rule", "size", "r2", "p_adjusted", "significant"]
    rows = [
        (f.description, f.rule, s.members.sum(), s.r2, s.p_adjusted, s.significant)
        for f in findings
        for s in [f.subgroup]
    ]
    return pd.DataFrame(rows, columns=columns)


def _get_lasso_columns(table: FeatureTable, selection: FeatureSelection) -> np.ndarray:
    """Return the LASSO's column indices. As in the paper, it omits features with specifiers.

    Of a metric, it takes the windows of whole weeks, so that they do not outnumber the others.
    """
    is_weekly = np.array([(feature.window_days or 0) % 7 == 0 for feature in table.features])
    is_extended = (table.families == FeatureFamily.EXTENDED) & is_weekly
    is_simple = table.families == FeatureFamily.SIMPLE
    return np.flatnonzero(is_simple | is_extended | selection.is_restricted)
