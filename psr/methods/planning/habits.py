"""Learn an athlete's session types, weekly rhythm and trained range from classified sessions."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from psr.methods.planning.classification import ALWAYS_HARD_INTENSITY

WEEK_DAYS, MONTH_DAYS, YEAR_DAYS = 7, 28, 365
RECENT_WEEK_COUNT = 12
USUAL_WEEK_QUANTILE = 0.6  # Above the median, since recovery weeks and tapers lower that.
MIN_HARD_MARGIN = 1.5  # Of a hard type's intensity, above the easy type of its sport.
OLDER_WEEK_WEIGHT = 0.03  # Relative to a recent week. It retains types from earlier in the year.
MIN_NAME_COUNT = 3  # A rarer name is merged with the most frequent one of its sport and category.
DEFAULT_INTENSITIES = {"easy": 3.0, "long": 4.0, "strength": 5.0, "tempo": 6.0, "intervals": 7.0}
ROLES = ("long", "hard", "strength", "easy")


@dataclass(frozen=True, eq=False)
class SessionType:
    """Sessions with equal `category`, `sport` and `name`. `examples` are their rows in the log."""

    category: str
    sport: str | None
    name: str | None
    part_of_day: str | None
    intensity: float
    intensity_range: tuple[float, float]
    load_factor: float | None  # A load is minutes × intensity × this, or the minutes if None.
    metres_per_min: float
    typical_min: float
    max_min: float
    weekday_rates: np.ndarray  # Sessions a week on each weekday, from Monday.
    examples: pd.DataFrame

    @property
    def role(self) -> str:
        """The one of `ROLES` whose slots in the week this type fills."""
        return "hard" if self.category in ("tempo", "intervals") else self.category

    @property
    def is_hard(self) -> bool:
        return self.role == "hard" or self.intensity >= ALWAYS_HARD_INTENSITY

    @property
    def weekly_rate(self) -> float:
        return float(self.weekday_rates.sum())

    def compute_load(self, minutes: float, intensity: float | None = None) -> float:
        if self.load_factor is None:
            return minutes
        return minutes * (intensity or self.intensity) * self.load_factor


@dataclass(frozen=True)
class Habits:
    """The counts and `usual_min` are from recent weeks. The maxima cover the last year."""

    types: list[SessionType]  # The most frequent first.
    sessions_per_week: int
    days_per_week: int
    hard_streak: int
    usual_min: float
    usual_load: float
    max_daily_load: float
    max_weekly_load: float

    def get_types(self, role: str) -> list[SessionType]:
        return [item for item in self.types if item.role == role]

    def get_weekday_rates(self, *roles: str) -> np.ndarray:
        rates = (item.weekday_rates for item in self.types if item.role in roles)
        return sum(rates, np.zeros(WEEK_DAYS))

    def get_easy_type(self, sport: str | None) -> SessionType:
        """Return the most frequent type that is not hard, in `sport` if there is one."""
        types = [item for item in self.get_types("easy") if not item.is_hard]
        return next((item for item in types if item.sport == sport), types[0])


def learn_habits(
    sessions: pd.DataFrame, last_day: pd.Timestamp, load_factor: float | None
) -> Habits:
    """Learn from the classified `sessions` of the year to `last_day`, of which one is no race."""
    rows = sessions.assign(week=(last_day - sessions["day"]).dt.days // WEEK_DAYS)
    weeks = rows.groupby("week").agg(
        sessions=("day", "size"),
        days=("day", "nunique"),
        minutes=("duration_min", "sum"),
        load=("load", "sum"),
    )
    if len(weeks) > 1 and ((last_day - rows["day"].min()).days + 1) % WEEK_DAYS:
        weeks = weeks.iloc[:-1]  # The oldest week is incomplete.
    recent = weeks[weeks["days"] >= weeks["days"].head(RECENT_WEEK_COUNT).median() / 2]
    recent = recent.head(RECENT_WEEK_COUNT)
    rows["is_recent"] = rows["week"].isin(recent.index)
    total_weight = len(recent) + OLDER_WEEK_WEIGHT * (len(weeks) - len(recent))
    rows["weight"] = np.where(rows["is_recent"], 1, OLDER_WEEK_WEIGHT) / total_weight
    training = rows[rows["category"] != "race"]
    types = [
        _learn_type(group, load_factor)
        for _, group in _merge_rare_names(training).groupby(
            ["category", "sport", "type"], dropna=False
        )
    ]
    types.sort(key=lambda item: -item.weekly_rate)
    if not any(item.role == "easy" and not item.is_hard for item in types):
        types.append(_derive_easy_type(types))
    types = [_raise_hard_intensity(item, types) for item in types]
    daily_loads = rows.groupby("day")["load"].sum().asfreq("D", fill_value=0)
    weekly_loads = daily_loads.rolling(WEEK_DAYS, min_periods=1).sum()
    usual = recent.quantile(USUAL_WEEK_QUANTILE)
    days_per_week = int(usual["days"] + 0.5)
    return Habits(
        types,
        sessions_per_week=round(days_per_week * recent["sessions"].sum() / recent["days"].sum()),
        days_per_week=days_per_week,
        hard_streak=_estimate_hard_streak(training[training["is_recent"]], len(recent)),
        usual_min=usual["minutes"],
        usual_load=usual["load"],
        max_daily_load=training.groupby("day")["load"].sum().max(),
        max_weekly_load=max(weekly_loads.quantile(0.95), usual["load"]),
    )


def _merge_rare_names(rows: pd.DataFrame) -> pd.DataFrame:
    names = rows["type"].astype(object).fillna("")
    keys = [rows["category"], rows["sport"].fillna("")]
    is_rare = names.groupby([*keys, names]).transform("size") < MIN_NAME_COUNT
    merged = names.mask(is_rare, names.groupby(keys).transform(lambda group: group.mode()[0]))
    return rows.assign(type=merged.mask(merged == ""))


def _learn_type(rows: pd.DataFrame, load_factor: float | None) -> SessionType:
    recent = rows[rows["is_recent"]] if rows["is_recent"].sum() >= MIN_NAME_COUNT else rows
    category, sport, name = (_get_mode(rows[column]) for column in ("category", "sport", "type"))
    rated = recent["intensity"].dropna() if recent["intensity"].notna().any() else rows["intensity"]
    rated = rated.dropna() if rated.notna().any() else pd.Series(DEFAULT_INTENSITIES[str(category)])
    intensity = max(round(2 * rated.median()) / 2, 0.5)
    speeds = (recent["distance_m"] / recent["duration_min"]).loc[lambda values: values > 0]
    minutes = rows["duration_min"]
    typical_min = recent["duration_min"].median()
    return SessionType(
        str(category),
        sport,
        name,
        _get_mode(recent["part_of_day"]),
        intensity,
        (min(rated.min(), intensity), max(rated.max(), intensity)),
        load_factor,
        speeds.median() if 2 * len(speeds) >= len(recent) else np.nan,
        typical_min,
        # A quantile, so that a watch that was left running does not set the maximum.
        max(minutes.quantile(0.95, interpolation="nearest"), typical_min),
        np.bincount(rows["day"].dt.day_of_week, rows["weight"], WEEK_DAYS),
        rows,
    )


def _derive_easy_type(types: list[SessionType]) -> SessionType:
    """Return a shorter and less intense version of the least intense of `types`."""
    original = min(types, key=lambda item: (item.role == "strength", item.intensity))
    intensity = min(original.intensity, DEFAULT_INTENSITIES["easy"])
    return replace(
        original,
        category="easy",
        intensity=intensity,
        intensity_range=(intensity, intensity),
        metres_per_min=np.nan,
        typical_min=0.7 * original.typical_min,
        weekday_rates=np.full(WEEK_DAYS, 1e-3),
    )


def _raise_hard_intensity(item: SessionType, types: list[SessionType]) -> SessionType:
    """Keep a hard type harder than the easy one, for an athlete who rates all sessions alike."""
    easy = next((t for t in types if t.role == "easy" and t.sport == item.sport), None)
    if item.role != "hard" or not easy or item.intensity > easy.intensity:
        return item
    intensity = min(easy.intensity + MIN_HARD_MARGIN, 10)
    return replace(item, intensity=intensity, intensity_range=(intensity, intensity))


def _estimate_hard_streak(rows: pd.DataFrame, week_count: int) -> int:
    """Return the longest run of hard days that `rows` reach in most of `week_count` weeks."""
    days = rows.loc[rows["is_hard"], "day"].drop_duplicates().sort_values()
    lengths = (days.diff().dt.days != 1).cumsum().value_counts()
    min_count = max(2, week_count / 2)
    return max([1, *(n for n in range(2, WEEK_DAYS) if (lengths // n).sum() >= min_count)])


def _get_mode(values: pd.Series) -> str | None:
    return next(iter(values.mode()), None)
