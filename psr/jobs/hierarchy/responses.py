"""The estimates of a hierarchical model, in the units of a target."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from psr.jobs.analysis.findings import EffectScale
from psr.jobs.analysis.lag_findings import Contrast
from psr.jobs.analysis.lag_inputs import LagInput
from psr.jobs.hierarchy.peers import compute_outcome_level
from psr.jobs.targets import Target
from psr.methods.hierarchy.estimates import AthleteEstimate, HierarchyEstimate, ResponseEstimate
from psr.methods.hierarchy.series import AthleteSeries
from psr.methods.lag_effects.basis import LAG_DAYS
from psr.methods.lag_effects.estimates import WindowEffect


@dataclass(frozen=True)
class SquadResponses:
    """The responses to `input` of the athlete of `target`, or of each athlete if it is pooled.

    They are estimates without a test. `row_counts` has the athletes who inform the squad's curve,
    which excludes a newcomer.
    """

    target: Target
    input: LagInput
    estimate: HierarchyEstimate
    row_counts: dict[str, int]
    level: float  # The factor from the model's outcomes to `target.y`.
    input_sds: list[float]  # Within athletes, of the daily mean in each window.
    parameter_names: Sequence[str] = ()  # Of a Fitness-Fatigue kernel.

    @classmethod
    def from_estimate(
        cls,
        target: Target,
        lag_input: LagInput,
        estimate: HierarchyEstimate,
        squad: dict[str, AthleteSeries],
        is_relative: bool,
    ) -> SquadResponses:
        """Wrap the `estimate` from `squad`, whose outcomes have a mean of 1 if `is_relative`."""
        row_counts = {name: len(series.y) for name, series in squad.items()}
        sds = _compute_input_sds([series.history for series in squad.values()], estimate.windows)
        level = compute_outcome_level(target) if is_relative else 1.0
        return cls(target, lag_input, estimate, row_counts, level, sds)

    @cached_property
    def scale(self) -> EffectScale:
        return EffectScale.from_target(self.target)

    @property
    def newcomer(self) -> AthleteEstimate | None:
        return None if "athlete" in self.target.all_rows else self.estimate.athletes[0]

    @property
    def athletes(self) -> dict[str, AthleteEstimate]:
        names = [self.target.athlete.name] if self.newcomer else self.row_counts
        return dict(zip(names, self.estimate.athletes, strict=True))

    @property
    def main_estimate(self) -> ResponseEstimate:
        """The newcomer's estimate, or else the squad's."""
        return self.newcomer.combined if self.newcomer else self.estimate.squad

    def build_contrasts(self, response: ResponseEstimate) -> list[Contrast]:
        """Return the effect on y under `response` of a round dose in each window."""
        columns = self.estimate.windows, (response.slopes.T * self.level).tolist(), self.input_sds
        return [
            Contrast.from_window(WindowEffect(*lags, slope, (low, high), np.empty(0), sd))
            for lags, (slope, low, high), sd in zip(*columns, strict=True)
        ]

    def build_curve(self, response: ResponseEstimate) -> pd.DataFrame:
        """Return per lag the effect under `response` of the main dose on that day, and its band."""
        dose = self.build_contrasts(response)[0].dose
        effect, low, high = response.curve * dose * self.level * self.scale.reference
        return pd.DataFrame({"lag_days": LAG_DAYS, "effect": effect, "low": low, "high": high})


def _compute_input_sds(histories: list[np.ndarray], windows: list[tuple[int, int]]) -> list[float]:
    """Return for each of `windows` the within-athlete SD of its mean in the lag `histories`."""
    measured = [history[np.isfinite(history[:, 0])] for history in histories]
    deviations = np.vstack([history - history.mean(axis=0) for history in measured if len(history)])
    return [float(deviations[:, first - 1 : last].mean(axis=1).std()) for first, last in windows]
