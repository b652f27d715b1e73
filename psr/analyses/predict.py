"""The race time prediction."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from psr.analyses.arguments import Day
from psr.analyses.common_options import Athlete
from psr.analyses.spec import AnalysisSpec, FormField, Option
lazy from psr.jobs.race_prediction import RacePrediction, predict_race
lazy from psr.store.connection import Connection


@dataclass(frozen=True)
class PredictOptions:
    athlete: Athlete = None
    _: KW_ONLY
    event: Annotated[
        str | None,
        Option(
            'Such as 5km or "half marathon". Default: the most frequent event, or 10km.', "EVENT"
        ),
    ] = None
    day: Annotated[
        Day | None, Option("The race day. Default: the day after the last record.", "DATE")
    ] = None

    def run_job(self, connection: Connection) -> RacePrediction:
        return predict_race(connection, self.athlete, self.event, self.day)


SPEC = AnalysisSpec(
    name="predict",
    summary="Predict a race time from earlier races and training, with an interval and a backtest.",
    options_class=PredictOptions,
    report_module="psr.reporting.race_prediction",
    title="Race prediction",
    question="What time is realistic for this distance?",
    requirements="An earlier race, or five recent runs.",
    form_fields=[
        FormField("event", "Distance", hint="Such as 5km, 1500m or half marathon."),
        FormField("day", "Race day", "date", "By default the day after the last record."),
    ],
)
