"""Determine the event of each race, with its sports, its duration and the predicted time."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from psr.errors import InsufficientDataError, InvalidParameterError
from psr.jobs.plan.training_log import TrainingLog
from psr.jobs.race_prediction import RacePrediction, predict_from_inputs, read_prediction_inputs
from psr.loaders.devices.sports import detect_sport
from psr.loaders.parsing.event_names import normalize_event, parse_event_distance
from psr.methods.planning.limits import DEFAULT_EVENT_MIN
from psr.store.connection import Connection
from psr.store.queries.name_lookup import Athlete

TRIATHLON_SPORTS = ("swimming", "cycling", "running")
# Typical finishing times in minutes. The first match wins.
TRIATHLON_MINUTES = {
    r"70[.,]3|half[ -]?iron|middle[ -]distance tri": 330,
    r"iron ?man|140[.,]6|(full|long)[ -]distance tri": 720,
    r"sprint[ -]?tri|triathlon sprint": 80,
    r"triathlon": 140,
}
EVENT_PATTERN = re.compile(
    r"(?:half|halb|halve|halv|semi)[ -]?marath?on|marath?ona?|parkrun"
    r"|\b\d+(?:[.,]\d+)? ?(?:km|k|m|mi|miles?)\b|\bmile\b"
)
NOMINAL_METRES_PER_MIN = {"running": 180, "cycling": 450, "swimming": 45, "rowing": 220}
MIN_RUNNING_FRACTION = 0.25  # Of the sessions, for a distance without a sport to mean running.
RECENT_RACE_COUNT, RECENT_SESSION_COUNT = 20, 200


@dataclass(frozen=True)
class RaceEvent:
    """`name` is None if neither the request, the race's name nor the results give an event."""

    day: pd.Timestamp
    name: str | None
    duration_min: float
    sports: Sequence[str]
    predictions: Sequence[RacePrediction]  # Of `name`, and of any other requested events.


def find_event_name(text: str) -> str | None:
    """Return the event that `text` mentions: "marathon" for "Rotterdam Marathon"."""
    if parse_event_distance(text) or _get_triathlon_minutes(text):
        return text
    match = EVENT_PATTERN.search(text.lower())
    return match[0] if match else None


def resolve_events(
    connection: Connection,
    athlete: Athlete,
    log: TrainingLog,
    days: pd.DatetimeIndex,
    requested: Sequence[str],
) -> list[RaceEvent]:
    """Return the event on each of `days`. `requested` overrides the last race's entered name."""
    inputs = read_prediction_inputs(connection, athlete)
    stored_names = {normalize_event(name): name for name in inputs.races["event"].unique()}
    defaults = list(requested or inputs.races["event"].tail(RECENT_RACE_COUNT).mode()[:1])
    events = []
    for day in days:
        entered = find_event_name(log.race_names.get(day, ""))
        names = [entered] if entered and not (requested and day == days[-1]) else defaults
        names = [stored_names.get(normalize_event(name), name) for name in names]
        predictions = []
        for name in names:
            with suppress(InsufficientDataError, InvalidParameterError):
                predictions.append(predict_from_inputs(inputs, name, day))
        event_name = next(iter(names), None)
        sports = _get_sports(event_name or "", log)
        if predictions and predictions[0].event == event_name:
            minutes = predictions[0].time_s / 60
        else:
            minutes = _estimate_minutes(event_name or "", sports)
        events.append(RaceEvent(day, event_name, minutes, sports, predictions))
    return events


def _get_triathlon_minutes(name: str) -> int | None:
    matches = (m for pattern, m in TRIATHLON_MINUTES.items() if re.search(pattern, name.lower()))
    return next(matches, None)


def _get_sports(name: str, log: TrainingLog) -> Sequence[str]:
    if _get_triathlon_minutes(name):
        return TRIATHLON_SPORTS
    if sport := detect_sport(name):
        return [sport]
    sports = log.done["sport"].tail(RECENT_SESSION_COUNT)
    if name and (sports == "running").mean() >= MIN_RUNNING_FRACTION:
        return ["running"]
    return list(sports.mode()[:1])


def _estimate_minutes(name: str, sports: Sequence[str]) -> float:
    if minutes := _get_triathlon_minutes(name):
        return minutes
    if not (distance_m := parse_event_distance(name)):
        return DEFAULT_EVENT_MIN
    speed = NOMINAL_METRES_PER_MIN.get(next(iter(sports), ""), NOMINAL_METRES_PER_MIN["running"])
    return distance_m / speed
