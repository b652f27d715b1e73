"""An athlete's load, form and logging on one morning, from the entries up to that day.

The views of sql/ decide whether a past day was rest by the entries that followed it, and compute
one day at a time. So this applies their definitions to arrays, and tests compare the two.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np

from psr.jobs.flags.signals import DEFAULT_MAX_SCORE, Observation
from psr.methods.baseline_scores import compute_moments
from psr.methods.fitness.kernel import Kernel
from psr.store.queries.squad_overview import TrainingHistory

HISTORY_DAYS, MIN_RANKED_DAYS = 180, 90
ACUTE_DAYS, CHRONIC_DAYS = 7, 28
FORM_WARM_UP_DAYS = 28
MAX_UNLOGGED_DAYS, INACTIVE_AFTER_DAYS = 7, 28
SPARKLINE_WEEKS = 12
MIN_RATIO_COUNT, MIN_RATIO_SD, DEFAULT_RATIO_SD = 14, 0.15, 0.25
MIN_FORM_SD_PER_DAILY_INPUT = 0.7


@dataclass(frozen=True)
class TrainingState:
    """A value is NaN where the log does not determine it."""

    acute_load: float
    chronic_load: float
    acute_chronic_ratio: float
    form: float
    form_rank: float  # The fraction of the preceding `HISTORY_DAYS` with a lower form.
    silent_days: float
    weeks: list[float]  # Loads of 7 days each, the last of which end the day before.
    observations: list[Observation]


def assess_training(history: TrainingHistory, day: date) -> TrainingState:
    """Return the state on the morning of `day`, on which the arrays of `history` end."""
    silent_days = (day - history.last_logged).days if history.last_logged else np.nan
    is_logged, has_form = _mask_logged_days(history, day, silent_days <= MAX_UNLOGGED_DAYS)
    loads = np.where(is_logged, history.loads, np.nan)[-1 - HISTORY_DAYS - CHRONIC_DAYS : -1]
    acute = np.convolve(loads, np.ones(ACUTE_DAYS), "valid")[-1 - HISTORY_DAYS :]
    chronic = np.convolve(loads, np.ones(CHRONIC_DAYS), "valid") * ACUTE_DAYS / CHRONIC_DAYS
    ratios = acute / np.where(chronic > 0, chronic, np.nan)

    inputs = history.kernel_inputs[:-1]
    response = Kernel(*history.kernel).compute_response(np.arange(1, len(inputs) + 1))
    form = np.convolve(np.concatenate([np.zeros(HISTORY_DAYS), inputs]), response, "valid")
    form[~has_form[-1 - HISTORY_DAYS :] | (not inputs.any())] = np.nan
    past_form = form[:-1][np.isfinite(form[:-1])]
    # Fitness starts at 0 in a new log, so its first half year is no baseline.
    is_established = history.first_logged and (day - history.first_logged).days >= HISTORY_DAYS
    is_ranked = is_established and len(past_form) >= MIN_RANKED_DAYS and np.isfinite(form[-1])

    observations = list(_observe_silence(history, day, silent_days))
    if silent_days <= MAX_UNLOGGED_DAYS:
        observations += _observe_load(ratios, day, is_absent=bool(history.marked))
        min_form_sd = MIN_FORM_SD_PER_DAILY_INPUT * inputs[-HISTORY_DAYS:].mean()
        if is_ranked and min_form_sd:
            mean, sd = float(past_form.mean()), max(float(past_form.std()), min_form_sd)
            value = float(form[-1])
            observations.append(
                Observation("form", day, value, (mean - value) / sd, (mean - sd, mean + sd))
            )
    return TrainingState(
        acute[-1],
        chronic[-1],
        ratios[-1],
        form[-1],
        np.mean(past_form < form[-1]) if is_ranked else np.nan,
        silent_days,
        acute[::-ACUTE_DAYS][:SPARKLINE_WEEKS][::-1].tolist(),
        observations,
    )


def _mask_logged_days(
    history: TrainingHistory, day: date, is_current: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the logged days and of the mornings with form, as if `day` were today."""
    offsets = np.arange(1 - len(history.loads), 1)
    is_logged, has_form = np.zeros((2, len(offsets)), bool)
    for index, (first_day, covered_until) in enumerate(history.periods, 1):
        start = (first_day - day).days
        end = 0 if is_current and index == len(history.periods) else (covered_until - day).days
        warm_up_days = 0 if first_day == history.first_logged else FORM_WARM_UP_DAYS
        is_logged |= (offsets >= start) & (offsets <= end)
        has_form |= (offsets >= start + warm_up_days) & (offsets <= end + 1)
    return is_logged, has_form


def _observe_load(ratios: np.ndarray, day: date, is_absent: bool) -> Iterator[Observation]:
    """Score the last of `ratios` by its distance from 1. An absence explains a low one."""
    ratio = float(ratios[-1])
    if np.isnan(ratio) or (is_absent and ratio < 1):
        return
    count, _, sd = compute_moments(ratios[:-ACUTE_DAYS])
    spread = max(float(sd), MIN_RATIO_SD) if count >= MIN_RATIO_COUNT else DEFAULT_RATIO_SD
    yield Observation("load", day, ratio, abs(ratio - 1) / spread, (max(1 - spread, 0), 1 + spread))


def _observe_silence(
    history: TrainingHistory, day: date, silent_days: float
) -> Iterator[Observation]:
    """Score a silence so that it reaches the default limit once it exceeds the usual gaps."""
    if not silent_days <= INACTIVE_AFTER_DAYS or history.marked:
        return
    score = 0.0
    if silent_days > MAX_UNLOGGED_DAYS:
        gaps = np.diff(np.flatnonzero(history.loads[-HISTORY_DAYS:]))
        longest_gap = max(gaps.max(initial=0), MAX_UNLOGGED_DAYS)
        score = DEFAULT_MAX_SCORE * min(silent_days / (longest_gap + 1), 1)
    yield Observation("silence", day, silent_days, float(score))
