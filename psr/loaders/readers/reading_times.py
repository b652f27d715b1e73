"""Detect the readings that only their table identifies as unknown in the morning.

`psr.is_whole_day`, in sql/85_readings_before.sql, detects those that their name identifies.
"""

import re
from collections.abc import Iterable

from psr.loaders.parsing.metric_names import parse_metric_header
from psr.loaders.parsing.normalization import join_words

END_OF_DAY = "23:59:59"  # The time of a value that is known only after its day.
# The patterns apply to words that are joined by underscores.
AFTER_EVENT_TITLE = re.compile(
    r"(?<![^_])(post_?(match|game|race|training|session)?|after|evening|abends?"
    r"|(match|game|race)_?(performance|rating|stat|review)s?)(?![^_])"
)
MORNING_WORDS = re.compile(
    r"(?<![^_])(pre|before|morning|rest(ing)?_(hr|heart|pulse)|rhr|hrv|night(ly)?)(?![^_])"
    r"|sleep|wak[ei]"
)
DAILY_TOTAL = re.compile(r"(?<![^_])(steps?|strain)(?![^_])")
# These are measured all day by a wearable, and once in the morning otherwise.
ALL_DAY_STATISTIC = re.compile(
    r"(?=.*(heart|hr|pulse|stress))(.*_)?(avg|average|mean|max|min|duration|percentage)(_.*)?"
    r"|.*battery.*"
)
AMOUNT_METRICS = ("distance", "calories", "elevation_gain")


def is_after_event_title(title: str) -> bool:
    """Return whether `title`, a file's or a sheet's name, dates its values after the event."""
    words = join_words(title)
    return bool(AFTER_EVENT_TITLE.search(words)) and not MORNING_WORDS.search(words)


def is_daily_total_header(header: str) -> bool:
    """Return whether `header` names steps or strain, which wearables total by day."""
    return bool(DAILY_TOTAL.search(join_words(header)))


def select_whole_day_headers(headers: Iterable[str]) -> set[str]:
    """Return those of a table's `headers` that summarise the whole day."""
    headers = list(headers)
    totals = {
        header
        for header in headers
        if is_daily_total_header(header) or parse_metric_header(header)[0] in AMOUNT_METRICS
    }
    return totals | {
        header
        for header in headers
        if totals
        and ALL_DAY_STATISTIC.fullmatch(words := join_words(header))
        and not MORNING_WORDS.search(words)
    }
