"""Score each athlete's latest readings against their baseline, singly and combined."""

import re
from datetime import date, timedelta

import numpy as np

from psr.jobs.flags.signals import READING_PREFIX, Observation
from psr.loaders.plausibility import PULSE, SLEEP, SLEEP_DURATION
from psr.methods import baseline_scores as method
from psr.store.connection import Connection
from psr.store.queries.squad_overview import read_reading_series

HRV = r"(.*_)?(hrv|rmssd|sdnn|heart_rate_variability)(_.*)?"
# The adverse direction by a pattern for a measure's whole name. Others, such as weight, have none.
ADVERSE_DIRECTIONS = {
    HRV: -1,
    rf"({SLEEP}|{SLEEP_DURATION})(_(h|hrs?|hours|mins?|minutes|s|seconds))?|hours_slept": -1,
    r"sleep_(score|efficiency|performance).*": -1,
    r"(readiness|recovery|spo2|blood_oxygen)(_score|_pct)*": -1,
    rf"{PULSE}(_bpm)?|respiratory_rate.*|(.*_)?temp(erature)?(_.*)?": 1,
}
# Questionnaires run in either direction: 5 can be "very sore" or "not sore at all".
RATINGS = r".*(fatigue|soreness|stress|mood|pain|energy|motivation|well_?being|sleep_quality).*"
MIN_LOG_SD = 0.02
MIN_COMPONENT_SCORE, MIN_COMPONENTS = 1, 2


def observe_readings(
    connection: Connection, ids: list[int], day: date
) -> dict[int, list[Observation]]:
    """Return by athlete id the observations of the readings on `day` or the day before."""
    keys, values = read_reading_series(connection, ids, day, method.HISTORY_DAYS)
    return score_readings(keys, values, day) if keys else {}


def score_readings(
    keys: list[tuple[int, str]], values: np.ndarray, day: date
) -> dict[int, list[Observation]]:
    """Score the rows of `values`, which end on `day`. `keys` has their athlete id and measure."""
    ids, group_index = np.unique([athlete_id for athlete_id, _ in keys], return_inverse=True)
    measures, measure_index = np.unique([measure for _, measure in keys], return_inverse=True)

    def match_measures(pattern: str) -> np.ndarray:
        return np.array([bool(re.fullmatch(pattern, name)) for name in measures])[measure_index]

    is_log = match_measures(HRV) & ~(values <= 0).any(axis=1)
    scores = method.score_latest_values(
        np.log(values, out=values.copy(), where=is_log[:, None]),
        np.where(is_log, MIN_LOG_SD, method.estimate_min_sd(values)),
    )
    direction = np.select(
        list(map(match_measures, ADVERSE_DIRECTIONS)), list(ADVERSE_DIRECTIONS.values()), 0
    )
    reference = method.combine_series(scores.standardized, direction, group_index, len(ids))
    inferred = method.infer_directions(scores.standardized, reference[group_index])
    direction = np.where(match_measures(RATINGS), inferred, direction)
    combined = method.score_latest_values(
        method.combine_series(scores.standardized, direction, group_index, len(ids)), 1
    )
    adverse_scores = np.where(direction != 0, direction * scores.score, np.abs(scores.score))
    bands = scores.mean[:, None] + np.outer(scores.sd, [-1, 1])
    bands[is_log] = np.exp(bands[is_log])
    np.maximum(bands, 0, out=bands, where=~(values < 0).any(axis=1, keepdims=True))

    observations: dict[int, list[Observation]] = {int(key): [] for key in ids}
    components: dict[int, list[Observation]] = {int(key): [] for key in ids}
    for row, (athlete_id, measure) in enumerate(keys):
        age_days, score = int(scores.age_days[row]), float(adverse_scores[row])
        has_baseline = not np.isnan(score)
        observation = Observation(
            READING_PREFIX + measure,
            day - timedelta(age_days),
            float(values[row, -1 - age_days]),
            score if has_baseline else 0,
            tuple(bands[row].tolist()) if has_baseline else None,
            bool(scores.is_run[row]),
        )
        observations[athlete_id].append(observation)
        if direction[row] and score >= MIN_COMPONENT_SCORE:
            components[athlete_id].append(observation)
    for row, (athlete_id, parts) in enumerate(components.items()):
        if len(parts) >= MIN_COMPONENTS and (score := float(combined.score[row])) > 0:
            parts.sort(key=lambda part: -part.score)
            latest_day = day - timedelta(int(combined.age_days[row]))
            observations[athlete_id].append(
                Observation("readings", latest_day, score, score, components=tuple(parts))
            )
    return observations
