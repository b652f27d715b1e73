"""Find the training and readings that preceded the onsets of injury or illness."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from psr.errors import InvalidParameterError, NotFoundError
from psr.formatting import humanize_identifier
from psr.jobs.analysis.lag_inputs import LagInput, list_lag_inputs
from psr.messages import Parameter
from psr.methods.onsets.hazard_test import SIGNIFICANCE_LEVEL, HazardTest, run_hazard_test
from psr.methods.onsets.risk_set import (
    CURVE_WINDOWS,
    WINDOWS,
    RiskSet,
    Window,
    build_athlete_risk_set,
    concatenate_risk_sets,
)
from psr.parallel import run_on_executor
from psr.result import Result
from psr.store.connection import Connection
from psr.store.queries.daily_totals import read_daily_totals
from psr.store.queries.episodes import read_daily_readings, read_episodes
from psr.store.queries.name_lookup import Athlete, find_athlete

ONSET_KINDS = ("injury", "illness")
MIN_ONSETS, MIN_SURROGATES, MAX_SURROGATES = 5, 19, 100_000
MAX_MEASURES, MIN_READINGS = 12, 28
READING_WEIGHT, MAX_TOTAL_READING_WEIGHT = 1.5, 6.0
# A result without findings is informative only if it could have revealed this hazard ratio.
MAX_INFORMATIVE_HAZARD_RATIO = 1.5
REFERENCE_WINDOW = Window(1, 7)


@dataclass(frozen=True)
class OnsetEffect:
    """The strongest `window` of one input. Hazard ratios are per `sd` of its daily mean there.

    `curve` has `lag_days`, `last_lag_days`, `hazard_ratio`, `low` and `high` for disjoint windows.
    """

    name: str
    label: str
    training_input: LagInput | None  # None for a reading.
    window: Window
    sd: float
    hazard_ratio: float
    interval: tuple[float, float]
    p_adjusted: float
    curve: pd.DataFrame

    @property
    def significant(self) -> bool:
        return self.p_adjusted <= SIGNIFICANCE_LEVEL


@dataclass(frozen=True, repr=False)
class OnsetAnalysis(Result):
    """`n` counts all onsets, and `analysed_count` those with training or readings before them.

    `detectable_hazard_ratio` is per SD of the input `reference_label` in the week before.
    """

    athlete: Athlete | None  # None for the squad.
    kind: str
    n: int
    analysed_count: int = 0
    athlete_count: int = 0
    days_at_risk: int = 0
    detectable_hazard_ratio: float | None = None
    reference_label: str = ""
    lag_effects: tuple[OnsetEffect, ...] = ()

    @property
    def significant(self) -> bool:
        return any(effect.significant for effect in self.lag_effects)

    @property
    def p_value(self) -> float | None:
        return min((effect.p_adjusted for effect in self.lag_effects), default=None)

    @property
    def is_inconclusive(self) -> bool:
        """Whether the onsets are too few for the absence of a finding to mean anything."""
        ratio = self.detectable_hazard_ratio or np.inf
        return not self.significant and ratio > MAX_INFORMATIVE_HAZARD_RATIO


def analyse_onsets(
    connection: Connection,
    athlete_name: str | None,
    is_pooled: bool,
    kind: str,
    surrogate_count: int,
    seed: int,
) -> OnsetAnalysis:
    """Analyse the onsets of `kind`, of one athlete or with `is_pooled` of the squad."""
    kind = _validate_arguments(kind, surrogate_count)
    athlete = None if is_pooled else find_athlete(connection, athlete_name)
    episodes = read_episodes(connection, athlete.id if athlete else None)
    episodes = episodes[(episodes["kind"] == kind) & (episodes["onset"] <= pd.Timestamp.today())]
    if episodes.empty:
        raise NotFoundError(
            f"{athlete.name if athlete else 'The squad'} has no marked {kind}.",
            parameter="onset",
            value=kind,
            hint="Mark its days, or load a list of them.",
        )
    risk_set, training_inputs, measures = _read_risk_set(connection, episodes)
    if risk_set is None:
        return OnsetAnalysis(athlete, kind, len(episodes))
    reading_weight = min(READING_WEIGHT, MAX_TOTAL_READING_WEIGHT / max(len(measures), 1))
    weights = [item.weight for item in training_inputs] + [reading_weight] * len(measures)
    test = run_on_executor(run_hazard_test, risk_set, np.array(weights), surrogate_count, seed)
    inputs: list[tuple[str, str, LagInput | None]] = [
        *((item.name, item.label, item) for item in training_inputs),
        *((f"reading:{name}", humanize_identifier(name), None) for name in measures),
    ]
    strengths = np.abs(test.z).max(axis=1).round(6)
    effects = [
        _summarize_input(test, risk_set, index, *inputs[index])
        for index in np.lexsort([np.negative(weights), -strengths, test.p_adjusted.min(axis=1)])
        if np.isfinite(risk_set.sd[index]).any()
    ]
    detectable = test.detectable_effect[:, WINDOWS.index(REFERENCE_WINDOW)]
    reference_index = np.argmax(np.isfinite(detectable) * weights)
    analysed_count = int(risk_set.is_onset.sum())
    return OnsetAnalysis(
        athlete,
        kind,
        len(episodes),
        analysed_count,
        int(risk_set.athlete_index.max()) + 1,
        len(risk_set.day),
        float(np.exp(detectable[reference_index])) if detectable[reference_index] < 50 else None,
        inputs[reference_index][1],
        tuple(effects) if analysed_count >= MIN_ONSETS else (),
    )


def _validate_arguments(kind: str, surrogate_count: int) -> str:
    """Return `kind` in lower case."""
    if kind.lower() not in ONSET_KINDS:
        cause, hint = t'{Parameter("onset")} is "{kind}".', "Use injury or illness."
        raise InvalidParameterError(cause, parameter="onset", value=kind, hint=hint)
    if not MIN_SURROGATES <= surrogate_count <= MAX_SURROGATES:
        cause = t"{Parameter('shuffles')} must be {MIN_SURROGATES} to {MAX_SURROGATES:,}."
        raise InvalidParameterError(cause, parameter="shuffles", value=surrogate_count)
    return kind.lower()


def _read_risk_set(
    connection: Connection, episodes: pd.DataFrame
) -> tuple[RiskSet | None, list[LagInput], list[str]]:
    """Return the risk set of the athletes in `episodes`, its training inputs and its measures."""
    athletes = [
        Athlete(*row)
        for row in episodes[["athlete_id", "athlete"]].drop_duplicates().itertuples(index=False)
    ]
    athletes.sort(key=lambda athlete: athlete.name)
    inputs = list_lag_inputs(connection, athletes)
    readings = [read_daily_readings(connection, athlete.id) for athlete in athletes]
    counts = pd.concat(rows["measure"] for rows in readings).value_counts().sort_index()
    measures = counts[counts >= MIN_READINGS].nlargest(MAX_MEASURES).index.tolist()
    parts = []
    for athlete, rows in zip(athletes, readings, strict=True):
        log_start, totals = read_daily_totals(connection, athlete, [i.aggregate for i in inputs])
        log_days = log_start + np.arange(totals.shape[1])
        bounds = episodes.loc[episodes["athlete_id"] == athlete.id, ["onset", "last_day"]]
        episode_days = bounds.to_numpy("datetime64[D]").astype(int)
        if not len(data_days := np.concatenate([log_days, rows["day"].to_numpy(int)])):
            continue
        # Days after the last entry are censored, up to any later onset.
        days = np.arange(data_days.min(), max(data_days.max(), episode_days[:, 0].max()) + 1)
        daily_totals = pd.DataFrame(totals, columns=log_days).reindex(columns=days)
        daily_readings = rows.pivot(index="measure", columns="day", values="value")
        daily_readings = daily_readings.reindex(index=measures, columns=days)
        arrays = daily_totals.to_numpy(float), daily_readings.to_numpy(float)
        if part := build_athlete_risk_set(int(days[0]), *arrays, episode_days):
            parts.append(part)
    return concatenate_risk_sets(parts) if parts else None, inputs, measures


def _summarize_input(
    test: HazardTest,
    risk_set: RiskSet,
    index: int,
    name: str,
    label: str,
    training_input: LagInput | None,
) -> OnsetEffect:
    best = int(np.argmax(np.where(np.isfinite(risk_set.sd[index]), np.abs(test.z[index]), -1)))
    ratio, low, high = np.exp([test.effect[index], test.low[index], test.high[index]])
    curve = pd.DataFrame(
        [
            (window.first, window.last, ratio[column], low[column], high[column])
            for column, window in enumerate(CURVE_WINDOWS)
        ],
        columns=["lag_days", "last_lag_days", "hazard_ratio", "low", "high"],
    )
    return OnsetEffect(
        name,
        label,
        training_input,
        WINDOWS[best],
        float(risk_set.sd[index, best]),
        float(ratio[best]),
        (float(low[best]), float(high[best])),
        float(test.p_adjusted[index, best]),
        curve,
    )
