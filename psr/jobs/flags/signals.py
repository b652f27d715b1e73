"""The signals that can raise a flag, and the limits that decide whether they do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from psr.jobs.morning_questions import FIXED_CHOICES, is_health_report
from psr.store.queries.flag_settings import FlagLimit
from psr.store.queries.morning_questions import Question

DEFAULT_MAX_SCORE = 3.0
# Readings that worsen together are the best sign of illness, and are one test instead of many.
DEFAULT_MAX_COMBINED_SCORE = 2.0
ALL_SIGNALS, READING_PREFIX = "all", "reading:"
SIGNAL_LABELS = {
    ALL_SIGNALS: "every signal",
    "load": "load ratio",
    "form": "form",
    "silence": "days without a log entry",
    "readings": "readings combined",
}
NO_LIMIT = FlagLimit()


@dataclass(frozen=True)
class Observation:
    """The value of one signal for one athlete. It is a flag if it exceeds a limit.

    Attributes:
        signal: A key of `SIGNAL_LABELS`, or `READING_PREFIX` and a measure.
        day: The date of `value`.
        value: The reading, load ratio, form, number of days, or combined score.
        score: Standard deviations from the athlete's baseline, in an adverse direction.
        band: One standard deviation around the mean of the baseline, if there is one.
        is_run: Whether `score` is that of the last three days together.
        components: For combined readings, those that are worse than usual.
    """

    signal: str
    day: date
    value: float
    score: float
    band: tuple[float, float] | None = None
    is_run: bool = False
    components: tuple[Observation, ...] = ()

    @property
    def kind(self) -> str:
        """load, form, reading or silence."""
        return "reading" if self.signal.startswith("reading") else self.signal

    @property
    def measure(self) -> str | None:
        return self.signal.partition(":")[2] or None


@dataclass(frozen=True, kw_only=True)
class Flag(Observation):
    """An observation that exceeds a limit. `bound` is the coach's minimum or maximum, if that."""

    bound: float | None = None
    is_report: bool = False  # Whether it is an answer that reports an injury or illness.


def apply_limits(
    observation: Observation, limits: Mapping[str, FlagLimit], questions: Sequence[Question] = ()
) -> Flag | None:
    """Return `observation` as a flag if it exceeds its athlete's `limits`, which are by signal.

    An answer to one of `questions` that reports an injury or illness needs no baseline.
    """
    limit, general = limits.get(observation.signal, NO_LIMIT), limits.get(ALL_SIGNALS, NO_LIMIT)
    if limit.is_muted or (general.is_muted and limit is NO_LIMIT):
        return None
    for question in questions:
        if question.measure == observation.measure:
            if is_health_report(question, observation.value):
                score = max(observation.score, DEFAULT_MAX_SCORE)
                return Flag(**vars(replace(observation, score=score)), is_report=True)
            if question.measure in FIXED_CHOICES:  # A recovery is unusual, but not adverse.
                return None
    if limit.minimum is not None and observation.value < limit.minimum:
        return Flag(**vars(observation), bound=limit.minimum)
    if limit.maximum is not None and observation.value > limit.maximum:
        return Flag(**vars(observation), bound=limit.maximum)
    default = DEFAULT_MAX_COMBINED_SCORE if observation.components else DEFAULT_MAX_SCORE
    max_score = limit.max_score or general.max_score or default
    return Flag(**vars(observation)) if observation.score >= max_score else None
