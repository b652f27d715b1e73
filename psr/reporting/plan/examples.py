"""Describe the logged sessions that planned ones are modelled on."""

import textwrap
from typing import NamedTuple

import pandas as pd

from psr.formatting import format_date
from psr.reporting.plan.tables import MAX_TITLE_LENGTH


class Example(NamedTuple):
    session_id: int
    label: str
    details: str


def describe_examples(sessions: pd.DataFrame) -> dict[tuple[str, str], Example]:
    """Return the first of the logged `sessions` by ISO day and sport. The sport "" matches any."""
    examples: dict[tuple[str, str], Example] = {}
    for row in sessions.itertuples():
        title = row.title if pd.notna(row.title) else ""
        parts = [
            textwrap.shorten(title, MAX_TITLE_LENGTH, placeholder="…"),
            f"{row.duration_min:.0f} min" if pd.notna(row.duration_min) else "",
            f"{row.distance_m / 1000:.1f} km" if pd.notna(row.distance_m) else "",
        ]
        example = Example(row.id, format_date(row.day), ", ".join(filter(None, parts)))
        for sport in "", row.sport if pd.notna(row.sport) else "":
            examples.setdefault((f"{row.day:%Y-%m-%d}", sport), example)
    return examples
