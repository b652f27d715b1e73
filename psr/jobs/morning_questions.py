"""Choose the morning questions, and check an answer against its question's range."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

import pandas as pd

from psr.errors import InvalidParameterError, LimitExceededError, PermissionDeniedError
from psr.formatting import capitalize_first, humanize_identifier
from psr.jobs.users import whoami
from psr.loaders.form_entry import MAX_FIELD_LENGTH
from psr.loaders.parsing.normalization import normalize_measure_name
from psr.loaders.validation import find_violations
from psr.store.connection import Connection
from psr.store.queries.athlete_list import list_visible_athletes
from psr.store.queries.morning_questions import Question, read_questions, replace_questions
from psr.store.queries.name_lookup import Athlete, find_athlete
from psr.store.queries.readings import read_reading_history

MAX_QUESTIONS, MAX_RATING_STEPS = 30, 10
MAX_OUT_OF_RANGE_FRACTION = 0.1
DEFAULT_MEASURES = ("sleep_duration", "resting_pulse", "readiness")
PRESETS = {
    question.measure: question
    for question in (
        Question("sleep_duration", "Sleep duration", "Hours", 0, 16),
        Question("sleep_quality", "Sleep quality", "1 (poor) to 5 (very good)", 1, 5, True),
        Question("resting_pulse", "Resting pulse", "Beats a minute", 25, 120),
        Question("hrv", "HRV", "Milliseconds", 5, 300),
        Question("weight", "Weight", "Kilograms", 25, 200),
        Question("readiness", "Readiness", "1 (spent) to 10 (fresh)", 1, 10, True),
        Question("fatigue", "Fatigue", "1 (fresh) to 5 (exhausted)", 1, 5, True),
        Question("soreness", "Soreness", "1 (none) to 5 (very sore)", 1, 5, True),
        Question("stress", "Stress", "1 (relaxed) to 5 (very stressed)", 1, 5, True),
        Question("mood", "Mood", "1 (very low) to 5 (very good)", 1, 5, True),
        Question("pain", "Pain", "0 (none) to 10 (worst possible)", 0, 10, True, 4),
        Question("availability", "Can you train today?", "Count only injury and illness", 0, 1),
        Question("illness", "Are you ill?", None, 0, 1),
    )
}
# sql/45_episode.sql interprets these values, so their scales are fixed.
FIXED_CHOICES = {
    "availability": {"1": "Fully", "0.5": "Partly", "0": "Not at all"},
    "illness": {"0": "No", "1": "Yes"},
}

type QuestionSpec = str | Mapping[str, Any]


def create_question(measure: str) -> Question:
    """Return a question for `measure` without a range of its own."""
    label = capitalize_first(humanize_identifier(measure))
    hint = PRESETS[measure].hint if measure in DEFAULT_MEASURES else None
    return Question(measure, label.replace("Hrv", "HRV").replace("rmssd", "RMSSD"), hint)


def list_choices(question: Question) -> dict[str, str]:
    """Return the label of each button of `question` by value. Without any, a number is typed."""
    if question.minimum is None or question.maximum is None:
        return {}
    ratings = range(int(question.minimum), int(question.maximum) + 1) if question.is_rating else ()
    return FIXED_CHOICES.get(question.measure, {str(rating): str(rating) for rating in ratings})


def is_health_report(question: Question, value: float) -> bool:
    """Return whether the answer `value` is a report, by the rules of sql/45_episode.sql."""
    if question.measure in FIXED_CHOICES:
        return value < 1 if question.measure == "availability" else value > 0
    return question.injury_threshold is not None and value >= question.injury_threshold


def describe_range_error(question: Question, value: float) -> str | None:
    """Return why `value` is no answer to `question`, or None if it is within its range."""
    subject = f"{create_question(question.measure).label} is {value:g}"
    if question.minimum is not None and value < question.minimum:
        return f"{subject}, but the lowest answer is {question.minimum:g}."
    if question.maximum is not None and value > question.maximum:
        return f"{subject}, but the highest answer is {question.maximum:g}."
    return None


def find_stored_scale_error(
    connection: Connection, athletes: Sequence[Athlete], question: Question
) -> str | None:
    """Return why the range of `question` contradicts its quantity or the readings of `athletes`."""
    names = [athlete.name for athlete in athletes]
    bounds = [bound for bound in (question.minimum, question.maximum) if bound is not None]
    if not (names and bounds):
        return None
    history = partial(read_reading_history, connection)
    for name, values in history(names, question.measure).groupby("athlete")["value"]:
        is_outside = values.map(partial(describe_range_error, question)).notna()
        if is_outside.sum() > max(1, MAX_OUT_OF_RANGE_FRACTION * len(values)):
            return (
                f"{name}'s readings run from {values.min():g} to {values.max():g}. "
                "Widen the range, or use another measure name."
            )
    today = pd.Timestamp.today().normalize()
    for bound in bounds:
        row = {"athlete": names, "day": today, "measure": question.measure, "value": bound}
        for violation in find_violations("readiness", pd.DataFrame(row), history):
            return f"the range is too wide: {violation.cause}"
    return None


def set_questions(
    connection: Connection, specs: Sequence[QuestionSpec], athlete: str | None
) -> None:
    """Ask `specs` of `athlete`, or with None of every visible athlete."""
    user = whoami(connection)
    if not user.may_write or user.role == "athlete":
        raise PermissionDeniedError("Your login may not choose the morning questions.")
    if len(specs) > MAX_QUESTIONS:
        cause = f"There are {len(specs)} questions, and the limit is {MAX_QUESTIONS}."
        raise LimitExceededError(cause, parameter="questions")
    athletes = [find_athlete(connection, athlete)] if athlete else list_visible_athletes(connection)
    questions = list(map(_parse_question, specs))
    measures = [question.measure for question in questions]
    for question in questions:
        if error := (
            (measures.count(question.measure) > 1 and "it is listed twice.")
            or _find_definition_error(question)
            or find_stored_scale_error(connection, athletes, question)
        ):
            cause = f"{create_question(question.measure).label}: {error}"
            raise InvalidParameterError(cause, parameter="questions", value=question.measure)
    if "availability" in measures and "illness" not in measures:
        # Without it, an absence through illness would count as an injury.
        questions.insert(measures.index("availability") + 1, PRESETS["illness"])
    replace_questions(connection, [subject.id for subject in athletes], questions)


def list_questions(connection: Connection, athlete: str | None) -> pd.DataFrame:
    """Return a row per question of `athlete`, or with None of each visible athlete."""
    athletes = [find_athlete(connection, athlete)] if athlete else list_visible_athletes(connection)
    questions = read_questions(connection, [subject.id for subject in athletes])
    rows = [
        {"athlete": subject.name} | vars(question)
        for subject in athletes
        for question in questions[subject.id]
    ]
    return pd.DataFrame(rows, columns=["athlete", *(field.name for field in fields(Question))])


def _parse_question(spec: QuestionSpec) -> Question:
    """Return the preset for the measure of `spec`, if any, with the attributes of `spec`."""
    attributes = {"measure": spec} if isinstance(spec, str) else dict(spec)
    names = [field.name for field in fields(Question)]
    measure = normalize_measure_name(attributes.pop("measure", "") or "")
    if not measure or attributes.keys() - names:
        cause = f"A question needs a measure's name, and can have: {', '.join(names[1:])}."
        raise InvalidParameterError(cause, parameter="questions", value=spec)
    default = PRESETS.get(measure) or create_question(measure)
    attributes["label"] = attributes.get("label") or default.label
    return replace(default, **attributes)


def _find_definition_error(question: Question) -> str | None:
    low, high, threshold = question.minimum, question.maximum, question.injury_threshold
    if max(map(len, (question.measure, question.label, question.hint or ""))) > MAX_FIELD_LENGTH:
        return f"its name, label and hint can each have {MAX_FIELD_LENGTH} characters."
    numbers = [number for number in (low, high, threshold) if number is not None]
    if not all(isinstance(number, int | float) and math.isfinite(number) for number in numbers):
        return "the minimum, maximum and injury threshold must be finite numbers."
    if question.measure in FIXED_CHOICES and (low, high, threshold) != (0, 1, None):
        return "its scale is fixed at 0 to 1, without an injury threshold."
    if low is not None and high is not None and low >= high:
        return f"the minimum, {low:g}, must be below the maximum, {high:g}."
    if question.is_rating and (
        low is None or high is None or low % 1 or high % 1 or high - low > MAX_RATING_STEPS
    ):
        return f"buttons need a whole minimum and maximum, at most {MAX_RATING_STEPS} apart."
    if question.is_rating and not question.hint:
        return 'say what the ends of its scale mean, as in "1 (low) to 5 (high)".'
    if threshold is not None and (threshold == low or describe_range_error(question, threshold)):
        return f"the injury threshold, {threshold:g}, must exceed the minimum and be in the range."
    return None
