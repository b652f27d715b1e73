"""Assign the athlete's session types to the days of a plan, following their weekly rhythm."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from psr.methods.planning.habits import ROLES, WEEK_DAYS, Habits, SessionType
from psr.methods.planning.plan_calendar import Calendar

EVENT_SPORT_WEIGHTS = {"hard": 4, "easy": 1.5}  # Favour the event's sports.
MIN_TYPE_SHARE = 0.08  # Of the minutes of its role. A rarer type is not proposed.
WEEKDAY_WEIGHT = 1.5  # Of a type's usual weekday, against its overall frequency.
ADJACENCY_PENALTY = 0.2  # In sessions a week.
# In sessions a week. From this rate, a sport has its own long session: in the event, or outside it.
MIN_EVENT_LONG_RATE, MIN_OTHER_LONG_RATE = 0.2, 0.5
SHARPENER_DAYS = (4, 3, 5)  # Days before a main race for its last hard session, the best first.


@dataclass(frozen=True)
class Session:
    """A proposed session. `original` is the type that the rhythm has in its slot."""

    day: int
    type: SessionType
    original: SessionType
    intensity: float
    part_of_day: str | None = None
    is_light: bool = False  # The very light session of an athlete without rest days.

    @property
    def load_per_min(self) -> float:
        return self.type.compute_load(1, self.intensity)

    def change_type(self, session_type: SessionType) -> Session:
        return replace(self, type=session_type, intensity=session_type.intensity)


@dataclass(frozen=True)
class WeekTemplate:
    """The `roles` on each weekday. `light_weekday` has one very light session, if it is set.

    `long_sports` maps each weekday with a long session to its sport.
    """

    roles: list[list[str]]
    light_weekday: int | None
    long_sports: dict[int, str | None]


def build_week_template(
    habits: Habits, calendar: Calendar, sports: Collection[str]
) -> WeekTemplate:
    """Return the athlete's usual week, within the rest days and hard streak of `calendar`."""
    limits, rates = calendar.limits, habits.get_weekday_rates(*ROLES)
    rest = set(calendar.rest_weekdays)
    while len(rest) < max(limits.rest_days, 1):
        costs = rates + habits.get_weekday_rates("long") + _penalize_neighbours(rest)
        rest.add(min(set(range(WEEK_DAYS)) - rest, key=lambda day: (costs[day], day)))
    open_days = [day for day in range(WEEK_DAYS) if day not in rest]
    roles: list[list[str]] = [[] for _ in range(WEEK_DAYS)]
    light_weekday = None
    if not limits.rest_days and not calendar.rest_weekdays:
        (light_weekday,) = rest
        roles[light_weekday].append("easy")
    scale = min(1, len(open_days) / habits.days_per_week)
    session_count = max(len(open_days), round(habits.sessions_per_week * scale))
    weekly_long_sports = _list_long_sports(habits, session_count, sports)
    counts = _count_key_sessions(habits, session_count, len(weekly_long_sports))
    hard_days: set[int] = set()
    long_sports = {}
    for role in ("long", "hard"):
        for index in range(counts[role]):
            types = habits.get_types(role)
            if role == "long":
                types = [item for item in types if item.sport == weekly_long_sports[index]]
            is_hard = types[0].is_hard
            key_days = {day for day in open_days if roles[day]}
            scores = sum(item.weekday_rates for item in types) - _penalize_neighbours(key_days)
            candidates = [
                day
                for day in open_days
                if day not in key_days
                and not (is_hard and _get_cyclic_streak(hard_days, day) > limits.hard_streak)
            ]
            if candidates:
                day = max(candidates, key=lambda day: scores[day])
                roles[day].append(role)
                hard_days |= {day} if is_hard else set()
                if role == "long":
                    long_sports[day] = weekly_long_sports[index]
    while (remaining := session_count - sum(len(roles[day]) for day in open_days)) > 0:
        role = "strength" if counts["strength"] > 0 else "easy"
        counts[role] -= 1
        empty_days = [day for day in open_days if not roles[day]]
        candidates = empty_days if len(empty_days) >= remaining else open_days
        scores = habits.get_weekday_rates(role) + 0.5 * rates
        day = max(candidates, key=lambda d: scores[d] - roles[d].count(role) - 0.5 * len(roles[d]))
        roles[day].append(role)
    return WeekTemplate(roles, light_weekday, long_sports)


def lay_out_sessions(
    habits: Habits, calendar: Calendar, template: WeekTemplate, sports: Collection[str]
) -> list[Session]:
    """Repeat `template` over `calendar`, and adapt it to the races and the locked days."""
    sessions = _repeat_template(habits, calendar, template, sports)
    sessions = _insert_rest_days(sessions, calendar)
    accepted: list[Session] = []
    for session in sessions:
        if is_permitted(session, accepted, calendar):
            accepted.append(session)
        elif session.type.role != "strength" or sum(s.day == session.day for s in sessions) == 1:
            accepted.append(session.change_type(habits.get_easy_type(session.type.sport)))
    return _add_sharpeners(accepted, habits, calendar, sports)


def is_permitted(session: Session, others: list[Session], calendar: Calendar) -> bool:
    """Return whether `session` keeps its distance to races, and the hard streak with `others`."""
    day, permitted_days = session.day, calendar.permitted_days
    if not permitted_days[session.type.role][day]:
        return False
    if not session.type.is_hard:
        return True
    hard_days = {other.day for other in others if other.type.is_hard}
    hard_days.update(np.flatnonzero(calendar.locked_hard | calendar.is_race).tolist())
    hard_days.update(
        (np.flatnonzero(calendar.previous_hard) - len(calendar.previous_hard)).tolist()
    )
    streak = _get_streak(hard_days, day)
    is_possible = permitted_days["hard"][day] and not session.is_light
    return bool(is_possible and streak <= calendar.limits.hard_streak)


def find_windows_without_rest(is_rest: np.ndarray, min_count: int) -> np.ndarray:
    """Return the first day of each 7 days in `is_rest` that have under `min_count` rest days."""
    totals = np.append(0, np.cumsum(is_rest))
    return np.flatnonzero(totals[WEEK_DAYS:] - totals[:-WEEK_DAYS] < min_count)


def get_rest_mask(sessions: list[Session], calendar: Calendar) -> np.ndarray:
    """Return a mask of the days that have no training, or only a very light session."""
    is_training = np.isin(calendar.days, [s.day for s in sessions if not s.is_light])
    return ~(is_training | calendar.is_race | (calendar.locked_load > 0))


def get_min_rest_count(calendar: Calendar) -> int:
    """Return the rest days required in any 7. Races can displace those that are only a habit."""
    return max(calendar.limits.rest_days, 1) if "rest_days" in calendar.limits.explicit else 1


def _list_long_sports(
    habits: Habits, session_count: int, sports: Collection[str]
) -> list[str | None]:
    """Return the sport of each long session of a week, with those of the event's `sports` first.

    An occasional long session in the first sport becomes weekly.
    """
    scale = min(1, session_count / habits.sessions_per_week)
    rates: dict[str | None, float] = defaultdict(float)
    for item in habits.get_types("long"):
        rates[item.sport] += item.weekly_rate * scale
    long_sports: list[str | None] = []
    for sport in sorted(rates, key=lambda sport: (sport not in sports, -rates[sport])):
        min_rate = MIN_EVENT_LONG_RATE if sport in sports else MIN_OTHER_LONG_RATE
        has_capacity = session_count >= 3 + 2 * len(long_sports)
        is_weekly = has_capacity and (not long_sports or rates[sport] >= min_rate)
        long_sports += [sport] * max(int(rates[sport] + 0.5), is_weekly)
    return long_sports


def _count_key_sessions(habits: Habits, session_count: int, long_count: int) -> dict[str, int]:
    """Return the sessions a week of each role. An occasional hard one becomes weekly."""
    scale = min(1, session_count / habits.sessions_per_week)
    counts, remaining = {"easy": 0}, session_count
    for role in "hard", "long", "strength":
        rate = habits.get_weekday_rates(role).sum() * scale
        minimum = int(role == "hard" and rate > 0 and session_count >= 2)
        count = long_count if role == "long" else max(int(rate + 0.5), minimum)
        counts[role] = min(count, remaining)
        remaining -= counts[role]
    return counts


def _repeat_template(
    habits: Habits, calendar: Calendar, template: WeekTemplate, sports: Collection[str]
) -> list[Session]:
    """Fill each slot with a type of its role, by a weighted round robin over the whole plan."""
    shares = {role: _get_type_shares(habits.get_types(role), sports) for role in ROLES}
    long_shares = {
        weekday: _get_type_shares([t for t in habits.get_types("long") if t.sport == sport], sports)
        for weekday, sport in template.long_sports.items()
    }
    credits: dict[SessionType, float] = defaultdict(float)
    sessions = []
    for day in np.flatnonzero(calendar.is_free).tolist():
        weekday, types = calendar.weekdays[day], list[SessionType]()
        roles = template.roles[weekday][: 1 if calendar.days_to_race[day] == 1 else None]
        for role in roles:
            slot_shares = long_shares[weekday] if role == "long" else shares[role]
            total_rate = sum(item.weekday_rates[weekday] for item in slot_shares) + 0.1
            scores = {}
            for item, share in slot_shares.items():
                credits[item] += share
                affinity = WEEKDAY_WEIGHT * item.weekday_rates[weekday] / total_rate
                is_repeated = any((t.sport or t.name) == (item.sport or item.name) for t in types)
                is_off_sport = calendar.days_to_race[day] == 1 and item.sport not in sports
                scores[item] = credits[item] + affinity - 3 * (is_repeated + is_off_sport)
            types.append(max(scores, key=scores.__getitem__))
            credits[types[-1]] -= 1
        is_light = weekday == template.light_weekday
        types.sort(key=lambda item: item.part_of_day != "am")
        for index, item in enumerate(types):
            part = item.part_of_day if len(types) == 1 else "am" if 2 * index < len(types) else "pm"
            sessions.append(Session(day, item, item, item.intensity, part, is_light))
    return sessions


def _get_type_shares(types: list[SessionType], sports: Collection[str]) -> dict[SessionType, float]:
    """Return the fraction of a role's slots that each of the main ones of its `types` fills."""
    weights = {
        item: item.weekly_rate
        * (EVENT_SPORT_WEIGHTS.get(item.role, 1) if item.sport in sports else 1)
        for item in types
    }
    volumes = {item: weight * item.typical_min for item, weight in weights.items()}
    threshold = min(MIN_TYPE_SHARE * sum(volumes.values()), max(volumes.values(), default=0) / 2)
    retained = {item: weight for item, weight in weights.items() if volumes[item] >= threshold}
    return {item: weight / sum(retained.values()) for item, weight in retained.items()}


def _insert_rest_days(sessions: list[Session], calendar: Calendar) -> list[Session]:
    """Remove the lightest day from each 7 that lack rest, including those that start in the log."""
    previous = calendar.previous_rest[1 - WEEK_DAYS :] | (calendar.limits.rest_days == 0)
    for prefix, min_count in (previous[:0], get_min_rest_count(calendar)), (previous, 1):
        while True:
            is_rest = np.append(prefix, get_rest_mask(sessions, calendar))
            costs: dict[int, float] = defaultdict(float)
            for session in sessions:
                if not session.is_light:
                    importance = 1 if session.type.role == "easy" else 100
                    costs[session.day] += importance * session.type.typical_min
            windows = (
                [day for day in costs if start <= day < start + WEEK_DAYS]
                for start in find_windows_without_rest(is_rest, min_count) - len(prefix)
            )
            if not (days := next(filter(None, windows), None)):
                break
            rest_day = min(reversed(days), key=costs.__getitem__)
            sessions = [session for session in sessions if session.day != rest_day]
    return sessions


def _add_sharpeners(
    sessions: list[Session], habits: Habits, calendar: Calendar, sports: Collection[str]
) -> list[Session]:
    """Give each main race a hard session `SHARPENER_DAYS` before it, if the athlete has any."""
    shares = _get_type_shares(habits.get_types("hard"), sports)
    for race in calendar.main_races if shares else ():
        days = [race.day - offset for offset in SHARPENER_DAYS if race.day >= offset]
        if calendar.locked_hard[days].any() or any(
            s.day in days for s in sessions if s.type.is_hard
        ):
            continue
        hard_type = max(shares, key=shares.__getitem__)
        indices = [index for day in days for index, s in enumerate(sessions) if s.day == day]
        for index in indices:
            if is_permitted(
                sharpener := sessions[index].change_type(hard_type), sessions, calendar
            ):
                sessions[index] = sharpener
                break
    return sessions


def _penalize_neighbours(weekdays: Collection[int]) -> np.ndarray:
    mask = np.isin(np.arange(WEEK_DAYS), list(weekdays)).astype(float)
    return ADJACENCY_PENALTY * (np.roll(mask, 1) + np.roll(mask, -1))


def _get_cyclic_streak(weekdays: set[int], weekday: int) -> int:
    return _get_streak({d + k for d in weekdays for k in (-WEEK_DAYS, 0, WEEK_DAYS)}, weekday)


def _get_streak(days: set[int], day: int) -> int:
    """Return the length of the run of consecutive `days` through `day`, counting `day` itself."""
    first = last = day
    while first - 1 in days:
        first -= 1
    while last + 1 in days:
        last += 1
    return last - first + 1
