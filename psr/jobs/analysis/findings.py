"""Describe a subgroup with feature names, an effect in the target's unit, and a sentence."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from psr.feature_family import FeatureFamily
from psr.formatting import format_number
from psr.jobs.targets import Target
from psr.store.feature_catalog import Feature
lazy from psr.methods.subgroups.discovery import Subgroup
lazy from psr.methods.subgroups.univariate import compute_explained_variance

NEGATED_OPERATORS = {">": "<=", "<=": ">"}


@dataclass(frozen=True)
class EffectScale:
    """Converts a difference in y to the target's unit and to a percentage."""

    subject: str  # The quantity that is higher or lower. Empty for a race: slower or faster.
    unit: str
    reference: float  # The factor from y to `unit`.
    level: float | None  # The median y, if the target is on a ratio scale.
    event: str | None  # The event that `reference` applies to, if there are several.

    @classmethod
    def from_target(cls, target: Target, athlete: str | None = None) -> EffectScale:
        """Return the scale of the most frequent event in `target`, or in the rows of `athlete`."""
        rows = target.rows if athlete is None else target.rows[target.rows["athlete"] == athlete]
        event = rows["event"].mode()[0]
        event_rows = rows[rows["event"] == event]
        is_ratio_scale = target.kind != "reading" and (rows["y"] > 0).all()
        return cls(
            "" if target.kind == "race" else target.name.replace("_", " "),
            target.unit,
            float(event_rows["reference"].median()),
            float(event_rows["y"].median()) if is_ratio_scale else None,
            event if len(event_rows) < len(rows) else None,
        )

    def format_amount(self, difference: float) -> str:
        """Format the magnitude of `difference`, as in "3.1 s (2.6%)"."""
        size = f"{format_number(abs(difference) * self.reference, 2)} {self.unit}".strip()
        text = f"{size} in the {self.event}" if self.event else size
        if not self.level:
            return text
        return f"{text} ({format_number(100 * abs(difference) / self.level, 2)}%)"

    def format_signed(self, difference: float) -> str:
        """Format `difference` in `unit`, as in "0.8 s faster" or "0.3 lower"."""
        size = f"{format_number(abs(difference) * self.reference, 2)} {self.unit}".strip()
        words = ("lower", "higher") if self.subject else ("faster", "slower")
        return f"{size} {words[difference > 0]}" if difference else "no difference"

    def format_change(self, difference: float) -> str:
        """Format `difference`, as in "Slower by 3.1 s (2.6%)" or "Readiness is lower by 0.8"."""
        amount = self.format_amount(difference)
        if not self.subject:
            return f"{'Slower' if difference > 0 else 'Faster'} by {amount}"
        subject = self.subject[0].upper() + self.subject[1:]
        return f"{subject} is {'higher' if difference > 0 else 'lower'} by {amount}"


@dataclass(frozen=True)
class FeatureCondition:
    """`feature` `op` `value`. In 80% of resamples the best threshold is from `low` to `high`."""

    feature: Feature
    op: str
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.feature.name} {self.op} {self.value:.12g}"


@dataclass(frozen=True)
class Finding:
    description: str
    effect: float
    unit: str
    bounds: list[FeatureCondition]
    copies: list[str]
    subgroup: Subgroup
    scale: EffectScale

    @classmethod
    def from_subgroup(
        cls, subgroup: Subgroup, features: list[Feature], scale: EffectScale
    ) -> Finding:
        pairs = zip(subgroup.conditions, subgroup.threshold_ranges, strict=True)
        bounds = [FeatureCondition(features[c.feature], c.op, c.value, *r) for c, r in pairs]
        bounds.sort(key=lambda bound: (bound.feature.name, bound.op != ">"))
        description = describe_step(subgroup.effect, bounds, scale)
        copies = [features[feature].name for feature in subgroup.redundant_features]
        effect = subgroup.effect * scale.reference
        return cls(description, effect, scale.unit, bounds, copies, subgroup, scale)

    @property
    def interval(self) -> list[float]:
        """The 90% interval of `effect`."""
        return [bound * self.scale.reference for bound in self.subgroup.corrected.interval]

    @property
    def uncorrected_effect(self) -> float:
        """The step that the charts draw: `effect` before the correction for its selection."""
        return self.subgroup.estimate.effect * self.scale.reference

    @property
    def detrended_r2(self) -> float:
        """The explained variance of the outcomes minus their trend, drift and conditions."""
        return compute_explained_variance(self.subgroup.members, self.subgroup.estimate.adjusted_y)

    @property
    def raw_means(self) -> list[float]:
        """The unadjusted mean outcome inside and outside the subgroup."""
        return [mean * self.scale.reference for mean in self.subgroup.raw_means]

    @property
    def rule(self) -> str:
        return " and ".join(map(str, self.bounds))

    @property
    def complement(self) -> str:
        """The negated `rule`. Rows with a missing average also belong to the complement."""
        return " or ".join(
            f"{b.feature.name} {NEGATED_OPERATORS[b.op]} {b.value:.12g}" for b in self.bounds
        )

    def match_rows(self, features: pd.DataFrame) -> np.ndarray:
        """Return a mask of the rows of `features` that meet all conditions."""
        compare = {">": np.greater, "<=": np.less_equal}
        return np.all([compare[b.op](features[b.feature.name], b.value) for b in self.bounds], 0)


def describe_step(effect: float, bounds: list[FeatureCondition], scale: EffectScale) -> str:
    """Return the sentence for a difference of `effect` in y where all `bounds` hold."""
    return f"{scale.format_change(effect)} when {describe_conditions(bounds)}."


def describe_conditions(bounds: list[FeatureCondition]) -> str:
    """Format `bounds`, as in "the longest session in the last 17 days was over 70 minutes"."""
    by_feature = groupby(bounds, lambda bound: bound.feature)
    return ", and ".join(_format_clause(feature, list(group)) for feature, group in by_feature)


def _format_clause(feature: Feature, bounds: list[FeatureCondition]) -> str:
    aggregate, first = feature.aggregate, bounds[0]
    has_sessions = feature.window_days and feature.family != FeatureFamily.EXTENDED
    if len(bounds) == 1 and first.value == 0 and has_sessions:
        quantifier = "at least one" if first.op == ">" else "no"
        session = aggregate.specifier.format_description("session")
        return f"there was {quantifier} {session} {feature.period}"
    limits = [
        f"{'over' if b.op == '>' else 'at most'} {aggregate.format_value(b.value)}" for b in bounds
    ]
    return f"the {feature.description} was {' and '.join(limits)}"
