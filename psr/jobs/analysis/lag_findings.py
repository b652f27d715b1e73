"""Set up the lag test of an analysis, and describe its effects in the target's unit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from psr.jobs.analysis.findings import EffectScale, Finding
from psr.jobs.analysis.lag_inputs import LagInput, read_lag_histories, select_lag_inputs
from psr.jobs.feature_selection import FeatureRequests, FeatureSelection
from psr.jobs.targets import Target
from psr.methods.lag_effects.basis import LAG_DAYS
from psr.methods.lag_effects.candidates import Shape
from psr.methods.lag_effects.estimates import WindowEffect
from psr.methods.lag_effects.lag_test import LAG_TIER, LagEffect, LagTest
from psr.methods.subgroups.discovery import DiscoveryResult, SearchSettings
from psr.store.connection import Connection
from psr.store.queries.features import FeatureTable

ROUND_MANTISSAS = np.array([1, 2, 3, 5, 10])
MIN_OVERLAP_CORRELATION = 0.5


@dataclass(frozen=True)
class Contrast:
    """The change in y that goes with `dose` more of an input per `period_days`, in `window`."""

    window: WindowEffect
    dose: float
    exponent: int = 1  # 2 for a quadratic shape.

    @classmethod
    def from_window(cls, window: WindowEffect, exponent: int = 1) -> Contrast:
        """Return the contrast for a round dose near one SD of the input in `window`."""
        sd = max(window.input_sd * _get_period_days(window), 1e-30)
        doses = ROUND_MANTISSAS * 10 ** np.floor(np.log10(sd))
        return cls(window, float(doses[np.abs(np.log(doses / sd)).argmin()]), exponent)

    @property
    def period_days(self) -> int:
        return _get_period_days(self.window)

    @property
    def factor(self) -> float:
        return float((self.dose / self.period_days) ** self.exponent)

    @property
    def effect(self) -> float:
        return self.window.slope * self.factor

    @property
    def interval(self) -> tuple[float, float]:
        return self.window.interval[0] * self.factor, self.window.interval[1] * self.factor

    @property
    def max_magnitude(self) -> float:
        return max(map(abs, self.interval))

    @property
    def rate(self) -> str:
        return "a week" if self.period_days == 7 else "a day"

    @property
    def period(self) -> str:
        """'on the day before', 'in the last 3 weeks', '2 to 4 weeks before'."""
        first, last = self.window.first_lag, self.window.last_lag
        if first > 1:
            return f"{first // 7} to {last // 7} weeks before"
        names = {1: "on the day before", 3: "in the last 3 days", 7: "in the last week"}
        return names.get(last, f"in the last {last // 7} weeks")


@dataclass(frozen=True)
class LagFinding:
    """The gradual effect of `input` on the outcomes `y`."""

    input: LagInput
    effect: LagEffect
    similar_inputs: list[LagInput]
    scale: EffectScale
    y: np.ndarray
    athletes: list[str]  # By code, in a squad.

    @property
    def significant(self) -> bool:
        return self.effect.significant

    @property
    def p_adjusted(self) -> float:
        return self.effect.p_adjusted

    @property
    def shape(self) -> Shape:
        return self.effect.estimate.shape

    @property
    def sole_athlete(self) -> str | None:
        """The athlete without whom a squad's effect does not hold, if there is one."""
        effects = self.effect.athlete_effects
        index = effects.influential_athlete if effects else None
        return None if index is None else self.athletes[index]

    @property
    def athlete_effects(self) -> dict[str, float]:
        """Each athlete's own size of the main contrast, in the target's unit."""
        multiples = self.effect.athlete_effects.effects if self.effect.athlete_effects else {}
        size = self.contrasts[0].effect * self.scale.reference
        return {self.athletes[code]: multiple * size for code, multiple in multiples.items()}

    @cached_property
    def contrasts(self) -> list[Contrast]:
        """The main contrast, and then one of opposite sign if there is one."""
        exponent = 2 if self.shape == Shape.QUADRATIC else 1
        return [Contrast.from_window(window, exponent) for window in self.effect.estimate.windows]

    @cached_property
    def bounds(self) -> list[Contrast]:
        """The contrasts of windows that were fixed in advance, with one dose for all."""
        windows = self.effect.bounds
        return [Contrast(window, Contrast.from_window(windows[0]).dose) for window in windows]

    @property
    def turning_point(self) -> float | None:
        """The amount at which a nonlinear shape turns, per period of the main contrast."""
        daily = self.effect.estimate.turning_point
        return None if daily is None else max(daily, 0) * self.contrasts[0].period_days

    @property
    def curve(self) -> pd.DataFrame:
        """Per lag, the effect of the main contrast's dose on that day, and its 90% band."""
        main = self.contrasts[0]
        values = self.effect.estimate.curve * main.factor * main.period_days * self.scale.reference
        return pd.DataFrame(
            {"lag_days": LAG_DAYS, "effect": values[0], "low": values[1], "high": values[2]}
        )

    @property
    def outcomes(self) -> pd.DataFrame:
        """The input's amount in the main window and the raw value, for each measured outcome."""
        main = self.contrasts[0]
        amounts = (main.window.amounts * main.period_days).round(3)
        return pd.DataFrame({"amount": amounts, "value": self.y * self.scale.reference}).dropna()

    @property
    def groups(self) -> pd.DataFrame:
        """The raw mean of the outcomes in each third of the amounts. Ties leave fewer groups."""
        outcomes = self.outcomes
        tertiles = outcomes["amount"].quantile([1 / 3, 2 / 3])
        grouped = outcomes.groupby(np.searchsorted(tertiles, outcomes["amount"]))
        return grouped.agg(
            min_amount=("amount", "min"),
            max_amount=("amount", "max"),
            size=("value", "size"),
            mean=("value", "mean"),
        )

    @property
    def description(self) -> str:
        main = self.contrasts[0]
        if self.turning_point is None:
            return " ".join(describe_contrast(c, self.input, self.scale) for c in self.contrasts)
        rounded = float(f"{self.turning_point:.2g}")
        amount = f"about {self.input.format_amount(rounded)} {main.rate}"
        if self.shape == Shape.SATURATING:
            sentence = describe_contrast(main, self.input, self.scale)
            return f"{sentence} The effect levels off at {amount}."
        subject = self.scale.subject
        extremes = ("lowest", "highest") if subject else ("fastest", "slowest")
        opening = f"{subject[:1].upper()}{subject[1:]} is" if subject else "Races are"
        return (
            f"{opening} {extremes[main.effect < 0]} with {amount}, {main.period}. "
            f"{self.input.format_amount(main.dose, 'more or fewer')} {main.rate} go with "
            f"{_format_effect(main, self.scale)}."
        )

    def overlaps_step(self, step: Finding) -> bool:
        """Return whether this effect and `step` single out much the same outcomes."""
        correlation = np.corrcoef(self.effect.estimate.fitted, step.subgroup.members)[0, 1]
        return bool(abs(correlation) > MIN_OVERLAP_CORRELATION)


def describe_contrast(contrast: Contrast, lag_input: LagInput, scale: EffectScale) -> str:
    """Return the sentence on `contrast` of `lag_input`, in the unit of `scale`."""
    amount = lag_input.format_amount(contrast.dose, "more")
    if contrast.window.last_lag in (1, 7):
        timing = contrast.period
    else:
        timing = f"{contrast.rate}, {contrast.period},"
    return f"{amount} {timing} go with {_format_effect(contrast, scale)}."


def _format_effect(contrast: Contrast, scale: EffectScale) -> str:
    """Format `contrast`, as in '0.8 s faster (0.3 to 1.3)' or '0.2 lower mood (0.1 to 0.3)'."""
    sign = np.copysign(1, contrast.effect)
    directions = ("lower", "higher") if scale.subject else ("faster", "slower")
    low, high = sorted(sign * scale.reference * bound for bound in contrast.interval)
    magnitude = abs(contrast.effect) * scale.reference
    # Two significant digits of the larger of the effect and its uncertainty.
    decimals = max(0, 1 - int(np.floor(np.log10(max(magnitude, (high - low) / 2, 1e-9)))))
    size, start, end = (f"{abs(value):,.{decimals}f}" for value in (magnitude, low, high))
    opposite, same = directions[int(sign < 0)], directions[int(sign > 0)]
    interval = f"{start} {opposite} to {end} {same}" if low < 0 else f"{start} to {end}"
    event = f"in the {scale.event}" if scale.event else ""
    words = size, scale.unit, same, scale.subject, event, f"({interval})"
    return " ".join(filter(None, words))


@dataclass(frozen=True)
class LagSetup:
    """The `inputs` of an analysis, and its lag test in `tests` if any of them varies."""

    inputs: list[LagInput]
    tests: list[LagTest]

    def build_findings(self, discovery: DiscoveryResult, target: Target) -> list[LagFinding]:
        scale, y = EffectScale.from_target(target), target.y
        athletes = list(dict.fromkeys(target.rows.get("athlete", ())))
        return [
            LagFinding(
                self.inputs[effect.input_index],
                effect,
                [self.inputs[index] for index in effect.similar_inputs],
                scale,
                y,
                athletes,
            )
            for effect in discovery.joint_results.get(LAG_TIER, ())
        ]


def prepare_lag_test(
    connection: Connection,
    requests: FeatureRequests,
    searched: FeatureTable,
    athlete_codes: np.ndarray,
    selection: FeatureSelection,
    settings: SearchSettings,
) -> LagSetup:
    """Return the lag test on the days of `requests`, over the sums among the `searched` features.

    Whatever excluded an aggregate from the search, such as errors shared with the outcome, thereby
    excludes it here. The published procedure, a kernel and features chosen in advance have no test.
    """
    is_custom = selection.custom and not selection.explored
    if settings.as_published or selection.is_prespecified or selection.kernel or is_custom:
        return LagSetup([], [])
    inputs = select_lag_inputs(feature.aggregate for feature in searched.features)
    histories = read_lag_histories(connection, requests, inputs)
    priors = np.array([lag_input.kernel_prior for lag_input in inputs])
    test = LagTest(histories, priors, athlete_codes, settings.seed)
    return LagSetup(inputs, [test] if len(test.candidates.table) else [])


def _get_period_days(window: WindowEffect) -> int:
    return 7 if window.last_lag >= 7 else 1
