"""Convert between planned sessions and the text cells of the plan editor, and validate those."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from psr.jobs.plan.training_log import concat_sessions
from psr.store.queries.fitness import KernelInput

type Cells = Mapping[str, str]  # One session, by the names in `CELL_NAMES`.

CATEGORIES = ("easy", "long", "tempo", "intervals", "strength", "race")
CHOICES = {"part_of_day": ("am", "pm"), "category": CATEGORIES}
NUMBER_RANGES = {  # The label and the maximum.
    "duration_min": ("minutes", 1440),
    "distance_km": ("kilometres", 1000),
    "intensity": ("intensity", 10),
    "given_load": ("load", 100_000),
}
TEXT_NAMES = ("type", "sport", "structure")
CELL_NAMES = ("day", *CHOICES, *TEXT_NAMES, *NUMBER_RANGES, "example_day")
MAX_TEXT_LENGTH = 200
# A comma before three digits can be a decimal or a thousands separator, so it does not match.
NUMBER_PATTERN = re.compile(r"(?:\d+\.?\d*|\.\d+|\d+,\d{1,2})(?:e[-+]?\d+)?", re.ASCII)


@dataclass(frozen=True)
class CellMessage:
    """A message about the cell `name` of the row at `index`.

    `kind` is invalid (the plan cannot be evaluated), missing (the session counts as no training)
    or ignored (the cell is not saved).
    """

    index: int
    day: str
    name: str
    kind: str
    text: str


def format_rows(sessions: pd.DataFrame, days: Collection[str]) -> list[Cells]:
    """Return the cells of each of `sessions` on the ISO `days`, and an empty row per rest day."""
    training = concat_sessions(sessions[sessions["duration_min"] != 0])
    training["distance_km"] = training["distance_m"].astype(float) / 1000
    rows = [
        {name: _format_cell(session[name]) for name in CELL_NAMES}
        for session in training.to_dict("records")
    ]
    rest_days = set(days) - {row["day"] for row in rows}
    rows += [dict.fromkeys(CELL_NAMES, "") | {"day": day} for day in rest_days]
    return sorted((row for row in rows if row["day"] in days), key=lambda row: row["day"])


def parse_rows(rows: Sequence[Cells], locked_days: Collection[str]) -> pd.DataFrame:
    """Return the sessions of `rows`, with a rest row for each day without training.

    A cell that `validate_rows` reports as invalid becomes a missing value.
    """
    sessions = [_parse_row(row) for row in rows if _is_training(row)]
    rest_days = {row["day"] for row in rows} - {session["day"] for session in sessions}
    sessions += [{"day": day, "duration_min": 0.0, "type": "rest"} for day in rest_days]
    numeric = ["duration_min", "intensity", "given_load", "distance_m"]
    columns = ["day", *CHOICES, *TEXT_NAMES, *numeric, "example_day"]
    frame = pd.DataFrame(sessions, columns=columns, dtype=object)
    frame["is_locked"] = frame["day"].isin(list(locked_days))
    frame["day"] = pd.to_datetime(frame["day"], format="%Y-%m-%d")
    frame["example_day"] = pd.to_datetime(frame["example_day"], "coerce", format="%Y-%m-%d")
    return concat_sessions(frame.astype(dict.fromkeys(numeric, float))).drop(
        columns=["comment", "source"]
    )


def validate_rows(rows: Sequence[Cells], measure: KernelInput) -> list[CellMessage]:
    """Return the messages about `rows`. A session must have the cells that give its `measure`."""
    return [
        CellMessage(index, row["day"], *message)
        for index, row in enumerate(rows)
        for message in _find_invalid_cells(row) or _find_incomplete_cells(row, measure)
    ]


def apply_draft(planned: pd.DataFrame, draft: pd.DataFrame) -> pd.DataFrame:
    """Return `planned` with the days of `draft` replaced. Comments stay as in `replace_days`."""
    keys = ["day", "type"]
    comments = planned.dropna(subset="comment").drop_duplicates(keys)[[*keys, "comment"]]
    replacement = draft.merge(comments.astype({"type": object}), "left", keys)
    retained = planned[~planned["day"].isin(draft["day"])]
    return concat_sessions(retained, replacement).drop(columns="source")


def _format_cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    return " ".join(value.split()) if isinstance(value, str) else f"{value:g}"


def _parse_number(row: Cells, name: str) -> float:
    """Return the number in the cell `name`, or NaN if it is empty or invalid."""
    text = row[name].strip()
    value = float(text.replace(",", ".")) if NUMBER_PATTERN.fullmatch(text) else math.nan
    return value if value <= NUMBER_RANGES[name][1] else math.nan


def _is_training(row: Cells) -> bool:
    amounts = [_parse_number(row, name) for name in ("duration_min", "given_load", "distance_km")]
    return amounts[0] != 0 and any(amount > 0 for amount in amounts)


def _has_derived_load(row: Cells) -> bool:
    return bool(row["duration_min"].strip() and row["intensity"].strip())


def _parse_row(row: Cells) -> dict[str, Any]:
    values: dict[str, Any] = {name: _parse_number(row, name) for name in NUMBER_RANGES}
    values["distance_m"] = round(values.pop("distance_km") * 1000, 3)
    if _has_derived_load(row):
        values["given_load"] = math.nan
    for name in TEXT_NAMES:
        text = " ".join(row[name].split())
        values[name] = (text if name == "structure" else text.lower()) or None
    values |= {name: row[name] if row[name] in CHOICES[name] else None for name in CHOICES}
    return values | {"day": row["day"], "example_day": row["example_day"] or None}


def _find_invalid_cells(row: Cells) -> list[tuple[str, str, str]]:
    messages = [
        (name, "invalid", f"Give the {label} as a number from 0 to {maximum}.")
        for name, (label, maximum) in NUMBER_RANGES.items()
        if row[name].strip() and math.isnan(_parse_number(row, name))
    ]
    return messages + [
        (name, "invalid", f"The {name} can have at most {MAX_TEXT_LENGTH} characters.")
        for name in TEXT_NAMES
        if len(row[name]) > MAX_TEXT_LENGTH
    ]


def _find_incomplete_cells(row: Cells, measure: KernelInput) -> list[tuple[str, str, str]]:
    if not _is_training(row):
        has_text = any(row[name].strip() for name in (*TEXT_NAMES, "category", "intensity"))
        if has_text and row["type"].strip().lower() != "rest":
            return [("duration_min", "ignored", "Without minutes, this session is not saved.")]
        return []
    has_load = bool(row["given_load"].strip())
    if has_load and _has_derived_load(row):
        return [("given_load", "ignored", "Not saved: minutes and intensity give the load.")]
    if measure.measure == "load" and has_load:
        return []
    if not row["duration_min"].strip():
        return [("duration_min", "missing", "Give the minutes, or this counts as no training.")]
    if measure.measure == "load" and not row["intensity"].strip():
        return [("intensity", "missing", "Give the intensity, or this session has no load.")]
    return []
