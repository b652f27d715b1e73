"""The Fitness-Fatigue model."""

from dataclasses import dataclass
from typing import Annotated

from psr.analyses.arguments import Pairs, parse_pairs, validate_squad_option
from psr.analyses.common_options import (
    AsPublished,
    Features,
    FeatureView,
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
lazy from psr.jobs.custom_features import CustomFeatures
lazy from psr.jobs.fitness import FitnessResult, fit_fitness_model
lazy from psr.jobs.hierarchy.fitness_curves import (
    SquadFitness,
    add_newcomer_kernel,
    fit_squad_kernels,
)
lazy from psr.methods.fitness.kernel import KernelSpec
lazy from psr.store.connection import Connection


@dataclass(frozen=True, kw_only=True)
class FitnessOptions(TargetOptions):
    squad: Annotated[bool, Option("Fit all the athletes, each around the squad's kernel.")] = False
    input: Annotated[
        str | None,
        Option(
            "load, duration, intensity or count; a specifier can follow, as in duration_int6789. "
            "Or a session metric, such as distance, or a column of your own. Default: load.",
            "INPUT",
        ),
    ] = None
    feature_view: FeatureView = None
    features: Features = None
    model: Annotated[
        str,
        Option(
            "tied has tau_del = tau_fat. two-term is Banister's, without tau_del.",
            "three-term|tied|two-term",
        ),
    ] = "three-term"
    fix: Annotated[
        Pairs, Option("Fix a parameter, as in tau_fit=42.", "NAME=VALUE", repeatable=True)
    ] = None
    own_day: Annotated[bool, Option("Count the training of a result's own day.")] = False
    accept: Annotated[bool, Option(t"Store the fit, for the SQL views and {Command('plan')}.")] = (
        False
    )
    as_published: AsPublished = False
    seed: Seed = 0
    progress: Progress = None

    def run_job(self, connection: Connection) -> FitnessResult | SquadFitness:
        validate_squad_option(self.squad, self.athlete)
        target, fix = self.parse_target(), _parse_fixed_parameters(self.fix)
        if self.squad:
            self._validate_squad_options()
            model = KernelSpec(self.model, fix)
            return fit_squad_kernels(connection, target, self.input, model, self.own_day, self.seed)
        custom = CustomFeatures.from_arguments(self.feature_view, self.features)
        result = fit_fitness_model(
            connection,
            self.athlete,
            target,
            input=self.input,
            custom=custom,
            model=self.model,
            fix=fix,
            own_day=self.own_day,
            accept=self.accept,
            as_published=self.as_published,
            seed=self.seed,
            progress=self.progress,
        )
        if custom:
            return result
        return add_newcomer_kernel(connection, result, target, self.own_day, self.seed)

    def _validate_squad_options(self) -> None:
        """Raise if an option that applies to one athlete only is set."""
        for name in "accept", "as_published", "feature_view", "features":
            if (value := getattr(self, name)) is not None and value is not False:
                cause = t"{Parameter(name)} applies to one athlete, not to the squad."
                raise InvalidParameterError(cause, parameter=name, hint=t"Omit {Parameter(name)}.")


def _parse_fixed_parameters(fix: Pairs) -> dict[str, float]:
    try:
        return {name: float(value) for name, value in parse_pairs(fix, "fix", "tau_fit=42").items()}
    except ValueError:
        raise InvalidParameterError(
            t"{Parameter('fix')} takes a number.",
            parameter="fix",
            value=fix,
            hint="Write it like tau_fit=42.",
        ) from None


SPEC = AnalysisSpec(
    name="fitness",
    summary="Fit the Fitness-Fatigue model, and check whether it forecasts.",
    options_class=FitnessOptions,
    report_module="psr.reporting.fitness",
    progress_label="Forecasting forward in time",
    supports_each=True,
    pooling_option="squad",
    title="Fitness and fatigue",
    question="How long do this athlete's fitness and fatigue last?",
    requirements="A training log, and 7 or more races or tests. With under 20, it borrows from "
    "the squad.",
    has_target=True,
    all_athletes_label="The whole squad",
    form_fields=[
        FormField(
            "model",
            "Model",
            {"three-term": "With delayed fitness", "two-term": "Banister's two terms"},
        ),
        FormField(
            "input", "Input", hint="Load by default. Or duration, or a metric such as distance."
        ),
        FormField("accept", "Use the fit for this athlete's form", "checkbox"),
        FEATURE_VIEW_FIELD,
        AS_PUBLISHED_FIELD,
    ],
)
