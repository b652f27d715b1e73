"""Classify a column by its header and values, before a reader may store it."""

import re

import pandas as pd

from psr.loaders.parsing.normalization import contains_keyword, normalize_key, split_words
from psr.loaders.parsing.synonyms import (
    INDEX_KEYWORDS,
    READING_KEYWORDS,
    SESSION_KEYWORDS,
    TEST_KEYWORDS,
    WELLNESS_KEYWORDS,
)
from psr.loaders.tabular.sheet import map_distinct
from psr.loaders.tabular.table import Column, Table

# These apply to a header's words, joined by spaces.
COORDINATE_HEADER = re.compile(
    r".*\b(latitude?|longitude?|latitud|breitengrad|langengrad)\b.*"
    r"|.*\b(lat ?(lng|long?)|polyline)\b.*"
    r"|((start|end|position|gps) )?(lat|lon|long|lng)( deg\w*)?"
)
IDENTIFIER_HEADER = re.compile(
    r".*\b(id|uuid|key|code|serial|version|pk|zone|epoch|unix|offset)"
    r"|.*\btimestamp( gmt| utc| local)?"
    r"|(id|identifi\w+)\b.*|(day |row )?(number|of week)|year|month|day"
    r"|(day|week) of ?(year|month|week)"
)
# In one letter case, "SleepHours" has no word boundary.
COMPOUND_READING = re.compile("sleep|resting|hrv|readiness|soreness|fatigue|body(weight|mass)")
GENERIC_NAME_HEADERS = {"name", "naam", "nom", "nombre", "nome", "navn", "namn", "nimi"}
# In NOAA's daily weather and in Strava's API, "name" is that of the station or the activity.
WEATHER_STATION_HEADERS = {"station", "tmax", "tmin"}
ACTIVITY_API_HEADERS = {"startdatelocal", "movingtime"}
MIN_BODY_WEIGHT = 25
CARRIED_WEIGHT_WORDS = {"pack", "backpack", "vest", "bar", "barbell"}
STATISTIC_WORDS = {"avg", "average", "mean", "max", "min"}
TITLE_WORDS = {"run", "ride", "swim", "walk", "hike", "jog", "workout", "training", "session"}
TITLE_WORDS |= {"running", "cycling", "morning", "afternoon", "evening", "easy", "intervals"}


def is_coordinate_header(header: str) -> bool:
    return bool(COORDINATE_HEADER.fullmatch(" ".join(split_words(header))))


def is_label_header(header: str) -> bool:
    """Return whether `header` names identifiers, coordinates or zone numbers, not a quantity."""
    words = " ".join(split_words(header))
    if IDENTIFIER_HEADER.fullmatch(words) or is_coordinate_header(header):
        return True
    # 'Index' is a row number, but 'Aerobic index' is a quantity.
    remainder = re.sub(r"(?<!^row)(?<!^day)(?<=\w) index\b", "", words)
    return contains_keyword(remainder, INDEX_KEYWORDS) and not contains_keyword(
        header, READING_KEYWORDS
    )


def is_session_header(header: str) -> bool:
    """Return whether `header` names a quantity of a session, such as 'Sprint distance'."""
    is_measure = {"sleep", "resting", "hrv", "readiness", "test"} & set(split_words(header))
    return contains_keyword(header, SESSION_KEYWORDS) and not is_measure


def is_measure_header(header: str) -> bool:
    """Return whether `header` names a reading or a test wherever it occurs, even in a log."""
    words = set(split_words(header))
    is_session_statistic = "stress" in words and STATISTIC_WORDS & words
    return _has_measure_keyword(header) and not is_session_statistic


def _has_measure_keyword(header: str) -> bool:
    has_keyword = contains_keyword(header, READING_KEYWORDS | TEST_KEYWORDS) or bool(
        COMPOUND_READING.match(normalize_key(header))
    )
    return has_keyword and not is_session_header(header) and not is_label_header(header)


def is_wellness_header(header: str) -> bool:
    """Return whether `header` names a reading or a test in a table that has no sessions."""
    return _has_measure_keyword(header) or (
        contains_keyword(header, WELLNESS_KEYWORDS) and not is_session_header(header)
    )


def is_moved_weight(column: Column) -> bool:
    """Return whether a log's `column` is a weight lifted or carried: no body is that light."""
    if "weight" not in split_words(column.header) or "body" in split_words(column.header):
        return False
    if CARRIED_WEIGHT_WORDS.intersection(split_words(column.header)):
        return True
    values = pd.to_numeric(column.cells.astype(str).str.replace(",", "."), errors="coerce")
    return bool((values[values > 0] < MIN_BODY_WEIGHT).mean() > 0.2)


def drop_non_athlete_columns(table: Table) -> None:
    """Consume the columns of `table` that have an athlete's header and other content."""
    while "athlete" not in table.options.columns and (column := table.find_column("athlete")):
        if not (content := _detect_non_athlete_content(table, column)):
            return
        table.ignored_headers.add(table.mark_used(column).header)
        table.notes.append(f'"{column.header}" has {content}, not athletes, and is not loaded.')


def _detect_non_athlete_content(table: Table, column: Column) -> str | None:
    if column.distinct and all(str(cell).startswith("{") for cell in column.distinct):
        return "serialized objects"
    if normalize_key(column.header) not in GENERIC_NAME_HEADERS:
        return None
    if table.header_keys >= WEATHER_STATION_HEADERS:
        return "weather stations"
    return (
        "titles" if table.header_keys >= ACTIVITY_API_HEADERS or _contains_titles(column) else None
    )


def _contains_titles(column: Column) -> bool:
    """Return whether over a third of the cells of `column` have one of `TITLE_WORDS`."""
    cells = column.cells[column.filled]
    is_title = map_distinct(cells, lambda cell: bool(TITLE_WORDS & set(split_words(cell))), bool)
    return bool(is_title.mean() > 1 / 3)
