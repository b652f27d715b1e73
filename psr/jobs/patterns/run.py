"""Find an athlete's patterns and how they change, or compare two athletes or periods."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from psr.errors import InvalidParameterError, NotFoundError
from psr.formatting import pluralize
from psr.jobs.argument_validation import validate_range
from psr.jobs.patterns.session_selection import (
    DateArgument,
    SessionGroup,
    read_attribute_intervals,
    read_session_group,
    resolve_sport,
)
from psr.messages import Parameter
from psr.methods.patterns.attributes import (
    ATTRIBUTES,
    DEFAULT_ATTRIBUTES,
    PUBLISHED_ATTRIBUTES,
    validate_attributes,
)
from psr.methods.patterns.notation import Pattern
from psr.methods.patterns.pattern_summary import PatternFinding
from psr.methods.patterns.pipeline import PatternStudy, run_pattern_study
from psr.methods.patterns.settings import MiningSettings
from psr.parallel import run_on_executor
from psr.result import Result
from psr.store.connection import Connection
from psr.store.queries.intervals import read_samples

MIN_RECORDED_DAYS = 5
MAX_TOP = 50


@dataclass(frozen=True)
class InjectedPattern:
    """The true `pattern` of a simulated season. `intervals` flags where it was injected."""

    pattern: Pattern
    shares: tuple[float, float]
    intervals: pd.Series

    def compute_injected_fraction(self, finding: PatternFinding) -> float:
        """Return the fraction of the intervals of `finding` that were injected."""
        return float(self.intervals[finding.covered].mean())


@dataclass(frozen=True, repr=False)
class PatternsResult(Result):
    """`findings` has the top patterns, and `samples` their example sessions by id."""

    sides: list[SessionGroup]
    other_sports: list[str]
    requested_settings: MiningSettings
    study: PatternStudy
    findings: list[PatternFinding]
    samples: dict[int, pd.DataFrame]
    planted: InjectedPattern | None = None

    @property
    def p_value(self) -> float | None:
        return min((f.p_adjusted for f in self.findings if f.p_adjusted is not None), default=None)

    @property
    def significant(self) -> list[PatternFinding]:
        return [finding for finding in self.findings if finding.significant]

    @property
    def rankings(self) -> dict[tuple[str, str], list[PatternFinding]]:
        return self.study.rankings

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every pattern that was tested, with its support, scores and p-values."""
        return self.study.to_frame()

    @property
    def intervals(self) -> pd.DataFrame:
        return self.study.days.intervals

    @property
    def levels(self) -> pd.DataFrame:
        """One row per level: over `low` and at most `high`, with its fraction of the intervals."""
        rows = [
            (i.attribute, i.level, i.low, i.high, ATTRIBUTES[i.attribute].unit, i.fraction)
            for i in self.study.days.items
        ]
        return pd.DataFrame(rows, columns=["attribute", "level", "low", "high", "unit", "share"])


def find_patterns(
    connection: Connection,
    athlete: str | None = None,
    *,
    sport: str | None = None,
    since: DateArgument = None,
    until: DateArgument = None,
    versus: str | None = None,
    versus_since: DateArgument = None,
    versus_until: DateArgument = None,
    attributes: str | Sequence[str] | None = None,
    interval_min: float = MiningSettings.interval_min,
    support: float | None = None,
    gap: int = MiningSettings.gap,
    max_items: int = MiningSettings.max_items,
    min_length: int = MiningSettings.min_length,
    max_length: int | None = None,
    top: int = 5,
    as_published: bool = False,
    seed: int = 0,
) -> PatternsResult:
    """Mine the recorded sessions of `athlete`. docs/patterns.md describes the options.

    `support` and `max_length` default to the paper's values, adjusted if those give too many
    patterns. Any `versus` argument selects a comparison.
    """
    arguments = {"support": support, "max_length": max_length}
    adjustable = [name for name, value in arguments.items() if value is None and not as_published]
    settings = MiningSettings(
        interval_min=interval_min,
        support=MiningSettings.support if support is None else support,
        gap=gap,
        max_items=max_items,
        min_length=min_length,
        max_length=max(MiningSettings.max_length, min_length) if max_length is None else max_length,
    )
    validate_range("top", top, 1, MAX_TOP)
    requested = [attributes] if isinstance(attributes, str) else attributes
    defaults = PUBLISHED_ATTRIBUTES if as_published else DEFAULT_ATTRIBUTES
    names = validate_attributes(requested or defaults)

    groups = [read_session_group(connection, athlete, since, until)]
    if versus or versus_since or versus_until:
        other_athlete = versus or groups[0].athlete
        groups.append(read_session_group(connection, other_athlete, versus_since, versus_until))
        _validate_comparison(groups, as_published)
    sport, other_sports = resolve_sport(sport, groups)
    groups = [group.filter_sport(sport) for group in groups]
    frames = [
        _read_group_intervals(connection, group, sport, interval_min, names) for group in groups
    ]
    intervals = pd.concat([x.assign(side=i) for i, x in enumerate(frames)], ignore_index=True)

    data = intervals, sport, names, settings
    study = run_on_executor(
        run_pattern_study, *data, adjustable=adjustable, as_published=as_published, seed=seed
    )
    findings = study.select_findings(top)
    examples = {int(finding.example["exercise_id"].iloc[0]) for finding in findings}
    samples = {example: read_samples(connection, example) for example in examples}
    return PatternsResult(groups, other_sports, settings, study, findings, samples)


def _validate_comparison(groups: list[SessionGroup], as_published: bool) -> None:
    if as_published:
        cause, hint = "The paper has no comparison.", t"Omit {Parameter('as_published')}."
        raise InvalidParameterError(cause, parameter="as_published", hint=hint)
    if shared_count := int(groups[0].sessions["id"].isin(groups[1].sessions["id"]).sum()):
        raise InvalidParameterError(
            f"{pluralize(shared_count, 'session')} would be on both sides.",
            parameter="versus",
            hint=t"Name another athlete with {Parameter('versus')}, or separate the periods with "
            t"{Parameter('since')}, {Parameter('until')}, {Parameter('versus_since')} and "
            t"{Parameter('versus_until')}.",
        )


def _read_group_intervals(
    connection: Connection, group: SessionGroup, sport: str, length_min: float, names: list[str]
) -> pd.DataFrame:
    intervals = read_attribute_intervals(connection, group.sessions, length_min, names)
    if (days := intervals["day"].nunique()) < MIN_RECORDED_DAYS:
        marked = f", besides {pluralize(group.marked_days, 'marked day')}" * bool(group.marked_days)
        raise NotFoundError(
            f"{group.athlete} has {pluralize(days, 'day')} of {sport} with {length_min:g} minutes "
            f"recorded without a rest{marked}. Patterns need at least {MIN_RECORDED_DAYS}, "
            "and a trend needs about three months."
        )
    if intervals[names].isna().all(axis=None):
        cause = f"{group.athlete}'s {sport} has no readings for {', '.join(names)}."
        hint = t"Choose others with {Parameter('attributes')}."
        raise NotFoundError(cause, parameter="attributes", value=names, hint=hint)
    return intervals
