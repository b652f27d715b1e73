"""Move a conventional schedule as far as the athlete's model and findings support."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from psr.methods.fitness.kernel import Kernel
from psr.methods.fitness.posterior import KernelPosterior
from psr.methods.planning.habits import WEEK_DAYS, Habits
from psr.methods.planning.layout import Session, is_permitted
from psr.methods.planning.volume import Schedule

MULTIPLIERS = (0.7, 0.85, 1.0, 1.15, 1.3)  # Of the conventional minutes.
TAIL_FRACTION = 0.25  # The objective is the mean gain over this worst fraction of the draws.
DRAW_COUNT, SEARCH_PASS_COUNT = 400, 2
MAX_REPAIR_STEPS = 60
AGGREGATORS: dict[str, Callable[..., float]] = {"sum": np.sum, "avg": np.mean, "max": np.max}
MAX_REPAIR_GROWTH = 1.5  # Of a session's minutes, to satisfy a finding.

# day (from the plan's first), duration, intensity, load, type and part_of_day, per session.
type SessionColumns = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class SessionMeasure:
    """`measure` (count, duration, intensity or load) of the sessions that match the filters."""

    measure: str
    part_of_day: str | None = None
    levels: range | None = None
    type: str | None = None

    def compute_values(self, columns: SessionColumns) -> np.ndarray:
        """Return the measure of each session in `columns`, or NaN if it does not match."""
        mask = np.ones(len(columns["day"]), bool)
        if self.levels:
            mask &= np.isin(np.floor(columns["intensity"] + 0.5), self.levels)
        for name, value in ("part_of_day", self.part_of_day), ("type", self.type):
            if value:
                mask &= columns[name] == value
        return np.where(mask, 1 if self.measure == "count" else columns[self.measure], np.nan)


@dataclass(frozen=True)
class Condition:
    """`function` (sum, avg or max) of `measure` in `window_days` is above `threshold`, or not."""

    function: str
    measure: SessionMeasure
    window_days: int
    threshold: float
    is_above: bool

    def compute_distance(self, columns: SessionColumns, race_day: int) -> float:
        """Return 0 if the condition holds on `race_day`, else its relative distance to holding."""
        lags = race_day - columns["day"]
        values = self.measure.compute_values(columns)[(lags > 0) & (lags <= self.window_days)]
        values = values[~np.isnan(values)]
        scale = max(abs(self.threshold), 1)
        if self.function == "max" and not self.is_above:
            return float(((values - self.threshold) / scale + 0.01)[values > self.threshold].sum())
        excess = (AGGREGATORS[self.function](values) if len(values) else 0) - self.threshold
        return 0 if (excess > 0) == self.is_above else abs(excess) / scale + 0.01


@dataclass(frozen=True)
class FindingRule:
    """Results are better where all `conditions` hold if `is_favourable`, else worse."""

    conditions: Sequence[Condition]
    is_favourable: bool

    def compute_distance(self, columns: SessionColumns, race_day: int) -> float:
        if self.is_favourable:
            return sum(item.compute_distance(columns, race_day) for item in self.conditions)
        negations = (replace(item, is_above=not item.is_above) for item in self.conditions)
        return min(item.compute_distance(columns, race_day) for item in negations)


def build_columns(sessions: list[Session], minutes: np.ndarray) -> dict[str, np.ndarray]:
    return {
        "day": np.array([session.day for session in sessions], int),
        "duration": minutes,
        "intensity": np.array([session.intensity for session in sessions]),
        "load": minutes * [session.load_per_min for session in sessions],
        "type": np.array([session.type.name for session in sessions], object),
        "part_of_day": np.array([session.part_of_day for session in sessions], object),
    }


def compute_daily_effects(
    posterior: KernelPosterior, day_count: int, race_days: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return per draw and day the gain in the weighted races from one unit of input."""
    lags = race_days[:, None] - np.arange(day_count)
    race_weights = weights[:, None] * (lags > 0)
    indices = np.linspace(0, len(posterior.gains) - 1, DRAW_COUNT).astype(int)
    responses = [
        (Kernel(*values).compute_response(np.abs(lags)) * race_weights).sum(axis=0)
        for values in posterior.kernels[indices]
    ]
    return posterior.series.sign * posterior.gains[indices, None] * np.array(responses)


def optimize_minutes(schedule: Schedule, measure: SessionMeasure, effects: np.ndarray) -> Schedule:
    """Scale the weeks of `schedule` by coordinate search, for the best gain in the worst draws.

    `effects` has, per posterior draw and day, the gain in the result from a unit of `measure`.
    """
    if measure.measure not in ("duration", "load") or not schedule.sessions:
        return schedule
    calendar, days = schedule.calendar, schedule.days
    unit_amounts = measure.compute_values(build_columns(schedule.sessions, np.ones(len(days))))
    gains_per_min = effects[:, days] * np.nan_to_num(unit_amounts)
    tail_count = max(1, int(TAIL_FRACTION * len(effects)))

    def evaluate_multipliers(multipliers: np.ndarray) -> tuple[float, np.ndarray]:
        minutes = schedule.constrain_minutes(schedule.minutes * multipliers)[0]
        gains = gains_per_min @ (minutes - schedule.minutes)
        return np.partition(gains, tail_count - 1)[:tail_count].mean(), minutes

    days_to_race = calendar.days_to_main_race[days]
    is_second_half = (days_to_race <= 2 * WEEK_DAYS) & ((days_to_race - 1) % WEEK_DAYS < 3)
    groups = 2 * calendar.weeks[days] + is_second_half
    is_frozen = calendar.is_taper[days] & bool(
        calendar.limits.explicit & {"taper_days", "taper_cut"}
    )
    must_recover = (calendar.is_recovery_week | (calendar.recovery_factors < 1))[days]
    best = np.ones(len(days))
    best_score, best_minutes = 0.0, schedule.minutes
    for group in np.tile(np.unique(groups[~is_frozen]), SEARCH_PASS_COUNT):
        for multiplier in MULTIPLIERS:
            values = np.where(must_recover, min(multiplier, 1), multiplier)
            candidate = np.where((groups == group) & ~is_frozen, values, best)
            score, minutes = evaluate_multipliers(candidate)
            if score > best_score:
                best, best_score, best_minutes = candidate, score, minutes
    return replace(schedule, minutes=best_minutes)


def satisfy_findings(
    schedule: Schedule, habits: Habits, rules: Sequence[FindingRule], fixed: SessionColumns
) -> Schedule:
    """Change single sessions, within all limits, while that reduces the violation of `rules`.

    `fixed` has the sessions that are logged, locked or races.
    """
    race_days = [race.day for race in schedule.calendar.races if race.day >= 0]
    max_window = max((item.window_days for r in rules for item in r.conditions), default=0)

    def compute_distances(sessions: list[Session], minutes: np.ndarray, days: list[int]) -> float:
        proposed = build_columns(sessions, minutes)
        columns = {name: np.concatenate([fixed[name], proposed[name]]) for name in proposed}
        return sum(rule.compute_distance(columns, day) for rule in rules for day in days)

    max_minutes = MAX_REPAIR_GROWTH * schedule.minutes
    for position in reversed(range(len(race_days))):
        # A change for an earlier race must not undo the repair for the next one.
        days = race_days[position : position + 2]
        lags = days[0] - schedule.days
        for _ in range(MAX_REPAIR_STEPS):
            if not compute_distances(schedule.sessions, schedule.minutes, days[:1]):
                break
            distance = compute_distances(schedule.sessions, schedule.minutes, days)
            candidates = [
                (score, sessions, minutes)
                for index in np.flatnonzero((lags > 0) & (lags <= max_window)).tolist()
                for sessions, minutes in _list_changes(schedule, habits, index, max_minutes[index])
                if (score := compute_distances(sessions, minutes, days)) < distance - 1e-9
            ]
            for _score, sessions, minutes in sorted(candidates, key=lambda item: item[0]):
                changed = replace(schedule, sessions=sessions)
                changed = replace(changed, minutes=changed.constrain_minutes(minutes)[0])
                if compute_distances(sessions, changed.minutes, days) < distance - 1e-9:
                    schedule = changed
                    break
            else:
                break
    return schedule


def _list_changes(
    schedule: Schedule, habits: Habits, index: int, max_minutes: float
) -> Iterator[tuple[list[Session], np.ndarray]]:
    """Yield the sessions and minutes after each change of session `index`, the smallest first."""
    session, minutes = schedule.sessions[index], schedule.minutes[index]
    lower, upper = (bound[index] for bound in schedule.bounds)
    step = schedule.steps[index] * max(1, minutes // 40)
    options = [(session, np.clip(minutes + k * step, lower, upper)) for k in (-1, 1, -2, 2)]
    low, high = session.type.intensity_range
    for intensity in session.intensity - 1, session.intensity + 1:
        if low <= intensity <= high and (session.type.is_hard or intensity < 6):
            options.append((replace(session, intensity=intensity), minutes))
    others = schedule.sessions[:index] + schedule.sessions[index + 1 :]
    for session_type in habits.types:
        changed = session.change_type(session_type)
        # A key session keeps its role, so that the week keeps its intensity.
        keeps_role = session.type.role in ("easy", session_type.role)
        if keeps_role and is_permitted(changed, others, schedule.calendar):
            options.append((changed, min(minutes, session_type.max_min)))
    for changed, changed_minutes in options:
        if changed_minutes <= max_minutes:
            all_minutes = schedule.minutes.copy()
            all_minutes[index] = changed_minutes
            yield [*others[:index], changed, *others[index:]], all_minutes
