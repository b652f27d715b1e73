"""The result of a profile analysis."""

from dataclasses import dataclass, field

import pandas as pd

from psr.errors import InsufficientDataError, InvalidParameterError
from psr.jobs.profile.aggregates import AggregateProfile, CleaningSummary
from psr.jobs.profile.dataset import ProfileData
from psr.jobs.profile.what_if import WhatIfResult, evaluate_what_if
from psr.messages import Parameter
from psr.methods.profile.bands import Band
from psr.methods.profile.distributions import DISTANCE_COLUMN
from psr.methods.profile.equation import PredictiveEquation
from psr.result import Result
from psr.store.queries.name_lookup import Athlete
lazy from psr.methods.profile.model import ProfileModel


@dataclass(frozen=True)
class ProfileFindings:
    """`bands` are significant, or the paper's. Without any, `nearest` is the strongest band.

    With too few periods `model` is None, and `periods_needed` is the minimum.
    """

    bands: list[Band] = field(default_factory=list)
    nearest: Band | None = None
    model: ProfileModel | None = None
    within_runners: bool = True
    periods_needed: int = 0


@dataclass(frozen=True, repr=False)
class ProfileResult(Result):
    """The profiles of one athlete or of the squad, and their association with performance.

    `names` and `sessions` cover all athletes in the model; `totals` and `cleaning` only `athlete`.
    """

    athlete: Athlete | None
    sport: str
    measures: list[str]
    as_published: bool
    totals: dict[str, AggregateProfile]
    cleaning: CleaningSummary
    names: dict[int, str]
    sessions: pd.DataFrame
    data: ProfileData
    findings: ProfileFindings
    power_law: PredictiveEquation | None
    what_if_result: WhatIfResult | None = None

    @property
    def bands(self) -> list[Band]:
        return self.findings.bands

    @property
    def p_value(self) -> float | None:
        band = self.bands[0] if self.bands else self.findings.nearest
        return band.p_adjusted if band else None

    @property
    def equation(self) -> PredictiveEquation | None:
        """The elastic net's equation or, with too few periods, the power law in distance."""
        model = self.findings.model
        if not model:
            return self.power_law
        return model.equation if self.uses_profile else model.without_profile

    @property
    def uses_profile(self) -> bool:
        """Whether the equation has profile terms: only if significant or predictive."""
        model = self.findings.model
        return bool(model and (self.as_published or self.bands or model.profile_adds))

    @property
    def design(self) -> pd.DataFrame:
        """One row per included test, in the input format of `MultiResolutionElasticNet`."""
        return self.data.study.design if self.data.study else pd.DataFrame()

    def frame(self, measure: str = "speed") -> pd.DataFrame:
        """Return the distribution and concentration profiles of `measure` over all sessions."""
        if measure not in self.totals:
            cause = f"This result has profiles of: {', '.join(self.totals)}."
            raise InvalidParameterError(cause, parameter="measure", value=measure)
        return self.totals[measure].to_frame()

    def what_if(self, *changes: str, distance_m: float | None = None) -> WhatIfResult:
        """Apply `changes`, such as "5.3-5.7=+5", to the athlete's latest or the mean period."""
        study, equation = self.data.study, self.equation
        if not equation:
            cause = t"{Parameter('what_if')} needs an equation, and there are too few field tests."
            raise InsufficientDataError(cause, parameter="what_if")
        design = self.design if self.findings.model else self.data.tests[[DISTANCE_COLUMN]]
        start = design.mean().to_frame().T
        if study and self.findings.model and self.athlete and self.athlete.id in study.runner:
            start = design[study.runner == self.athlete.id].tail(1)
        distance = float(design[DISTANCE_COLUMN].max() if distance_m is None else distance_m)
        if not equation.exponent and distance != design[DISTANCE_COLUMN].max():
            cause = t"The tests are all of one distance, so they say nothing about another."
            raise InsufficientDataError(cause, parameter="distance_m", value=distance)
        return evaluate_what_if(equation, self.bands, design, start, changes, distance)
