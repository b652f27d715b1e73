"""Assign a category to each logged session, from its names, intervals, intensity and duration."""

import numpy as np
import pandas as pd

HARD_CATEGORIES = ("tempo", "intervals", "race")
MIN_HARD_INTENSITY, ALWAYS_HARD_INTENSITY = 5, 7
HARD_INTENSITY_RATIO = 1.3  # To the median intensity of the sport.
LONG_DURATION_RATIO, MIN_LONG_MINUTES = 1.25, 55  # The ratio is to the sport's median duration.
MIN_INTERVAL_COUNT = 3
RACE_PATTERN = (
    r"(?<!pre.)(?<!ritmo )\b(?:race|competition|gara|wettkampf|wedstrijd)\b(?!.(?:pace|sim))"
)
# The first match wins. The patterns apply to the lower-case type, and then to the title.
CATEGORY_PATTERNS = (
    ("strength", r"strength|weights|\bgym\b|\bcore\b|kraft|kracht|muscu|fuerza|forza|styrke"),
    ("long", r"\blong\b|\blungo\b|\blang(?:er?)?\b|longue|\blarg[ao]\b|\blsd\b"),
    ("easy", r"easy|recover|regenera|\bherstel|locker|\blent[ao]|facile|suave|shake ?out"),
    (
        "intervals",
        r"\binterval+(?:s|e|en|i|os|training)?\b|ripetut|repeat|\breps\b|fartlek|fractionn"
        r"|\bseries\b|vo2|sprint|\btrack\b|\bspeed\b(?! ?skat)|\bhills\b|\bhiit\b|\d ?[x×] ?\d",
    ),
    ("tempo", r"\btempo|threshold|soglia|schwelle|seuil|umbral|sweet ?spot|race pace|\btest\b"),
    ("easy", r"endurance|\baerobic|\bz[12]\b"),
)


def classify_sessions(sessions: pd.DataFrame) -> pd.DataFrame:
    """Return `sessions` with a `category` wherever it has none, and with `is_hard`.

    Requires day, sport, type, title, duration_min, intensity, interval_count and race_min, which is
    NaN on a day without a race.
    """
    intensity, minutes = sessions["intensity"], sessions["duration_min"]
    by_sport = sessions.groupby(sessions["sport"].fillna(""))
    median_intensity = by_sport["intensity"].transform("median")
    threshold = (HARD_INTENSITY_RATIO * median_intensity).clip(
        MIN_HARD_INTENSITY, ALWAYS_HARD_INTENSITY
    )
    is_intense = intensity >= threshold
    # Strides and traffic stops are also detected as intervals, but leave the intensity low.
    has_intervals = (sessions["interval_count"] >= MIN_INTERVAL_COUNT) & ~(
        intensity <= median_intensity
    )
    min_long = LONG_DURATION_RATIO * by_sport["duration_min"].transform("median")
    week = [sessions["sport"].fillna(""), sessions["day"].dt.to_period("W")]
    is_long = (minutes >= min_long.clip(lower=MIN_LONG_MINUTES)) & (
        minutes == minutes.groupby(week).transform("max")
    )
    named = _match_category(sessions["type"]).fillna(_match_category(sessions["title"]))
    masks = [
        ("race", _find_races(sessions, is_intense)),
        ("strength", (sessions["sport"] == "strength") | (named == "strength")),
        ("long", (named == "long") | (is_long & (named == "easy"))),
        ("easy", (named == "easy") & ~(intensity >= ALWAYS_HARD_INTENSITY)),
        ("intervals", named == "intervals"),
        ("tempo", named == "tempo"),
        ("long", is_long & ~(intensity >= ALWAYS_HARD_INTENSITY)),
        ("intervals", has_intervals),
        ("tempo", is_intense),
    ]
    inferred = np.select([mask.to_numpy(bool) for _, mask in masks], [n for n, _ in masks], "easy")
    given = sessions.get("category", pd.Series(None, sessions.index, object))
    category = given.astype(object).where(given.notna(), inferred)
    is_hard = category.isin(HARD_CATEGORIES) | (intensity >= ALWAYS_HARD_INTENSITY)
    return sessions.assign(category=category, is_hard=is_hard)


def _find_races(sessions: pd.DataFrame, is_intense: pd.Series) -> pd.Series:
    """Return a mask of the sessions that are named as races, or the hardest of a race day."""
    ranked = sessions.sort_values(["intensity", "duration_min"], ascending=False)
    is_hardest = ~ranked["day"].duplicated().sort_index()
    has_race_title = _normalize_names(sessions["title"]).str.contains(RACE_PATTERN)
    is_named = _normalize_names(sessions["type"]).str.contains(RACE_PATTERN)
    return is_named | (has_race_title & is_intense) | (is_hardest & sessions["race_min"].notna())


def _normalize_names(names: pd.Series) -> pd.Series:
    return names.astype(object).fillna("").astype(str).str.lower()


def _match_category(names: pd.Series) -> pd.Series:
    text = _normalize_names(names)
    categories = pd.Series(None, names.index, object)
    for category, pattern in reversed(CATEGORY_PATTERNS):
        categories[text.str.contains(pattern)] = category
    return categories
