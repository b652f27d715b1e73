"""Normalize headers, names and keywords for look-up in the synonym tables."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from psr.loaders.parsing.synonyms import READING_KEYWORDS, UNITS
from psr.symbols import SYMBOL_NAMES, assign_identifiers, spell_symbols

BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")
UNIT_AT_END = re.compile(
    r"(.*?[^\W\d]|[tT][12])(?:[ _]in|In)?(?:[ _/,.-]+|(?=[A-Z][a-z]))([A-Z]+|[^\W\d_][^\W\d_A-Z]*)"
)
FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
SIGNIFICANT_SYMBOL = re.compile("[%+<>]")
# In one letter case, a header such as "SleepHours" has no word boundary.
COMPOUND_MEASURE = re.compile(
    "(sleep|resting|muscle|stress|readiness|recovery|energy|fatigue|soreness|mood|hrv|body(?=mass))"
    "(hours|minutes|duration|time|quality|score|level|efficiency|soreness|pulse|hr|heart|mass)(rate)?"
)
COPY_MARKERS = re.compile(r"data|copy|kopie|of|final|new|old|export|v?\d+")


def split_words(text: object) -> list[str]:
    """Return the lower-case, unaccented words of `text`, splitting at camel case too."""
    decomposed = unicodedata.normalize("NFKD", str(text))
    unaccented = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unaccented).casefold())


@lru_cache(maxsize=100_000, typed=True)
def normalize_key(text: object) -> str:
    """Return the words of `text` without separators: 'Sleep quality' gives 'sleepquality'."""
    return "".join(split_words(text))


def contains_keyword(text: object, keywords: Mapping[str, str]) -> bool:
    return any(word in keywords for word in split_words(text))


def split_unit(header: str) -> tuple[str, str | None]:
    """Split `header` into name and unit: 'Duration in minutes' gives ('Duration', 'min')."""
    if match := BRACKETS.search(header):
        return BRACKETS.sub("", header).strip(), UNITS.get(
            normalize_key(match[1]), match[1].strip()
        )
    match = UNIT_AT_END.fullmatch(header)
    if match and normalize_key(match[2]) in UNITS:
        return match[1], UNITS[normalize_key(match[2])]
    return header, None


def flatten_list_literal(text: str) -> str:
    """Flatten a JSON-like list in `text`: {"left_knee":"minor"} gives 'left knee: minor'."""
    if not re.fullmatch(r"""[\[{](["'].*)?[\]}]""", text):
        return text
    return re.sub(r"([:,]) ?", r"\1 ", re.sub(r"""[\[\]{}"']""", "", text)).replace("_", " ")


def normalize_type_name(text: str) -> str:
    """Return the session type `text` as it is stored: 'Easy  Run.' gives 'easy run'."""
    return " ".join(text.translate(FULL_WIDTH_TO_ASCII).lower().split()).rstrip(". ")


def join_words(text: object) -> str:
    return "_".join(split_words(text))


def normalize_measure_name(text: object) -> str:
    """Return the stored name for `text`: 'Deep sleep %' gives 'deep_sleep_pct'."""
    if not split_words(text):
        has_symbol = any(unicodedata.category(character) == "So" for character in str(text))
        return spell_symbols(str(text)) if has_symbol else ""
    return join_words(
        SIGNIFICANT_SYMBOL.sub(lambda match: f" {SYMBOL_NAMES[match[0]]} ", str(text))
    )


def assign_measure_names(labels: Iterable[Any]) -> dict[str, str]:
    """Map each of one sheet's `labels` to its measure. Distinct labels get distinct measures."""

    def normalize_label(label: object) -> str:
        spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|[_()\[\]]|(?<=[^\W\d])-|[.:?]$", " ", str(label))
        return " ".join(spaced.casefold().split())

    def derive_name(label: object) -> str:
        name = normalize_measure_name(label)
        match = COMPOUND_MEASURE.fullmatch(name)
        return "_".join(filter(None, match.groups())) if match else name

    return assign_identifiers(labels, derive_name, normalize_label)


def derive_measure_name(stem: str) -> str:
    """Return the measure in a file's `stem`, without copy markers: 'Mood (2)' gives 'mood'."""
    return "_".join(
        word for word in normalize_measure_name(stem).split("_") if not COPY_MARKERS.fullmatch(word)
    )


def detect_reading_name(stem: str) -> str | None:
    return derive_measure_name(stem) if contains_keyword(stem, READING_KEYWORDS) else None
