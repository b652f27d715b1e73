"""Subgroup discovery on training features, for one athlete or a pooled squad."""

from collections.abc import Hashable
from dataclasses import dataclass, fields
from typing import Annotated

from psr.analyses.arguments import Names, as_list, parse_kernel, validate_squad_option
from psr.analyses.common_options import (
    AsPublished,
    Cluster,
    Depth,
    Features,
    FeatureView,
    Kernel,
    Progress,
    Seed,
    TargetOptions,
)
from psr.analyses.spec import (
    AS_PUBLISHED_FIELD,
    FEATURE_VIEW_FIELD,
    AnalysisSpec,
    FormField,
    Option,
)
from psr.errors import InvalidParameterError
from psr.messages import Command, Parameter
lazy from psr.jobs.analysis.pooled import analyse_squad
lazy from psr.jobs.analysis.run import Analysis, analyse_athlete
lazy from psr.jobs.custom_features import CustomFeatures
lazy from psr.jobs.feature_selection import FeatureSelection
lazy from psr.jobs.hierarchy.lag_curves import add_athlete_curves, add_newcomer_curve
lazy from psr.jobs.onsets import OnsetAnalysis, analyse_onsets
lazy from psr.methods.subgroups.discovery import SearchSettings
lazy from psr.store.connection import Connection

ONSET_OPTIONS = {"onset", "athlete", "squad", "shuffles", "seed", "cluster", "progress"}


@dataclass(frozen=True, kw_only=True)
class AnalyseOptions(TargetOptions):
    squad: Annotated[bool, Option("Pool all the athletes.")] = False
    onset: Annotated[
        str | None, Option("Find what preceded these onsets instead.", "injury|illness")
    ] = None
    depth: Depth = 1
    feature: Annotated[
        Names, Option("Test only this feature, named in advance.", "NAME", repeatable=True)
    ] = None
    feature_view: FeatureView = None
    features: Features = None
    pattern: Annotated[
        Names,
        Option(t"Test a pattern from {Command('patterns')} instead.", "TEXT", repeatable=True),
    ] = None
    specifiers: Annotated[
        bool,
        Option("Also search by part of day, intensity and type.", negative_flag="no-specifiers"),
    ] = True
    kernel: Kernel = None
    quality: Annotated[
        str, Option("The measure that ranks subgroups.", "explained-variance|z-score")
    ] = "explained-variance"
    shuffles: Annotated[int, Option("Number of permutations in the test against chance.")] = 999
    as_published: AsPublished = False
    seed: Seed = 0
    cluster: Cluster = None
    progress: Progress = None

    def run_job(self, connection: Connection) -> Analysis | OnsetAnalysis:
        validate_squad_option(self.squad, self.athlete)
        if self.onset:
            self._validate_onset_options()
            return analyse_onsets(
                connection, self.athlete, self.squad, self.onset, self.shuffles, self.seed
            )
        selection = FeatureSelection(
            as_list(self.feature),
            self.specifiers,
            parse_kernel(self.kernel),
            as_list(self.pattern),
            types=not self.as_published,
            metrics=not self.as_published,
            custom=CustomFeatures.from_arguments(self.feature_view, self.features),
        )
        settings = SearchSettings(
            self.depth, self.quality, self.shuffles, self.as_published, self.seed
        )
        target = self.parse_target()
        if self.squad:
            squad = analyse_squad(connection, target, selection, settings, self.progress)
            return add_athlete_curves(connection, squad)
        analysis = analyse_athlete(
            connection, self.athlete, target, selection, settings, self.progress
        )
        return add_newcomer_curve(connection, analysis, target)

    def _validate_onset_options(self) -> None:
        """Raise if an option that does not apply to `onset` differs from its default."""
        for field in fields(self):
            value = getattr(self, field.name)
            is_default = value is None or (isinstance(value, Hashable) and value == field.default)
            if field.name not in ONSET_OPTIONS and not is_default:
                cause = t"{Parameter(field.name)} does not apply to {Parameter('onset')}."
                raise InvalidParameterError(cause, parameter=field.name, value=value)


SPEC = AnalysisSpec(
    name="analyse",
    summary="Find which training goes with good results, and whether that beats chance.",
    options_class=AnalyseOptions,
    report_module="psr.reporting.analysis",
    progress_label="Testing against chance",
    supports_each=True,
    pooling_option="squad",
    title="Training and results",
    question="Which training goes with good results, and does that beat chance?",
    requirements="A training log, and 20 or more races or tests. With fewer, it borrows from "
    "the squad.",
    has_target=True,
    all_athletes_label="The whole squad, pooled",
    form_fields=[
        FormField("depth", "Conditions in a finding", {"1": "One", "2": "Up to two"}),
        FormField(
            "feature",
            "Feature named in advance",
            hint="Such as sum_load_7 or sum_distance_28, if you chose it before you saw these "
            "results. One from Explore is tested among all the features.",
        ),
        FEATURE_VIEW_FIELD,
        AS_PUBLISHED_FIELD,
    ],
)
