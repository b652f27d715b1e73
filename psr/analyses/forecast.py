"""Race-day forecasts from morning readings."""

from dataclasses import dataclass
from datetime import time
from typing import Annotated

from psr.analyses.arguments import Day, Names, as_list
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
lazy from psr.jobs.custom_features import CustomFeatures
lazy from psr.jobs.forecast import ForecastResult, build_forecast
lazy from psr.store.connection import Connection


@dataclass(frozen=True, kw_only=True)
class ForecastOptions(TargetOptions):
    day: Annotated[
        Day | None,
        Option("The day to forecast. Default: the latest morning with readings.", "DATE"),
    ] = None
    start: Annotated[
        time | str | None,
        Option("That day's start: readings before it count. Default: 10:00.", "HH:MM"),
    ] = None
    what_if: Annotated[
        Names,
        Option("rmssd+10, rmssd=80, or rmssd@1-10 for the day before.", "CHANGE", repeatable=True),
    ] = None
    training: Annotated[bool, Option("Add recent load and duration to the inputs.")] = False
    feature: Annotated[
        Names, Option("Add a training feature, such as sum_distance_7.", "NAME", repeatable=True)
    ] = None
    feature_view: FeatureView = None
    features: Features = None
    as_published: AsPublished = False
    seed: Seed = 0
    progress: Progress = None

    def run_job(self, connection: Connection) -> ForecastResult:
        return build_forecast(
            connection,
            self.athlete,
            self.parse_target(),
            what_if=as_list(self.what_if),
            feature=as_list(self.feature),
            custom=CustomFeatures.from_arguments(self.feature_view, self.features),
            day=self.day,
            start=self.start,
            training=self.training,
            as_published=self.as_published,
            seed=self.seed,
            progress=self.progress,
        )


SPEC = AnalysisSpec(
    name="forecast",
    summary="Forecast a result from morning readings, and say how far to trust it.",
    options_class=ForecastOptions,
    report_module="psr.reporting.forecast",
    progress_label="Forecasting forward in time",
    supports_each=True,
    title="Race-day forecast",
    question="What do the morning readings say about the next result, "
    "and how far can that be trusted?",
    requirements="Morning readings, and races or tests.",
    has_target=True,
    form_fields=[
        FormField("day", "Day", "date", "By default the latest morning with readings."),
        FormField("what_if", "What if", hint="Such as rmssd+10."),
        FormField("training", "Let the training count too", "checkbox"),
        FormField("feature", "Further features", hint="Such as sum_distance_7; sum_load_42."),
        FEATURE_VIEW_FIELD,
        AS_PUBLISHED_FIELD,
    ],
)
