"""Read training plans, which have the layout of a log and are stored separately."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from psr.loaders.batch import Frames
from psr.loaders.devices.sports import normalize_sport
from psr.loaders.metrics import METRIC_COLUMNS
from psr.loaders.parsing.dates import read_dates
from psr.loaders.parsing.normalization import normalize_key
from psr.loaders.tabular.sheet import Cell, format_cell
from psr.loaders.tabular.table import Column, Table

CATEGORIES = {name: name for name in ("easy", "long", "tempo", "intervals", "strength", "race")}
LOCKS = dict.fromkeys(("yes", "y", "x", "true", "1"), "yes") | dict.fromkeys(
    ("no", "n", "false", "0"), "no"
)


def is_plan(table: Table) -> bool:
    """Return whether options of `table` declare a plan, or it has PSR's `planned_date` header."""
    dates = table.find_column("date")
    has_plan_header = dates is not None and normalize_key(dates.header) == "planneddate"
    return table.options.kind == "plan" or (table.options.kind is None and has_plan_header)


def read_plan(table: Table, read_as_log: Callable[[], Frames]) -> Frames:
    """Convert the result of `read_as_log` to planned sessions. A rest day has 0 minutes."""
    table.options = replace(table.options, kind="log")
    details = _read_details(table)
    frames = read_as_log()
    rest_days = frames.pop("rest_day").assign(duration_min=0.0, type="rest")
    rows = pd.concat([frames.pop("exercise"), rest_days]).join(details)
    metric_columns = rows.columns.intersection(["metrics", *METRIC_COLUMNS.values()])
    metric_columns = metric_columns.drop("distance_m", errors="ignore")
    if len(metric_columns):
        table.notes.append("Metrics other than distance in a plan are not loaded.")
    rows = rows.drop(columns=metric_columns)
    if any(len(frame) for frame in frames.values()):
        table.notes.append("Tests and readings in a plan are not loaded.")
    return {"planned_session": rows}


def _read_details(table: Table) -> pd.DataFrame:
    """Consume the columns that only a plan written by PSR has. Other tables have none."""
    columns = {normalize_key(column.header): column for column in table.unused_columns}
    details = pd.DataFrame(index=table.rows)
    if not {"planneddate", "type", "locked"} <= columns.keys():
        return details
    parsers: dict[str, tuple[str, Callable[[Column], pd.Series]]] = {
        "sport": ("sport", lambda column: table.parse_column(column, _parse_sport, object)),
        "category": ("category", lambda column: table.parse_keywords(column, CATEGORIES)),
        "structure": ("structure", table.parse_text),
        "exampleday": ("example_day", lambda column: read_dates(table, column)),
        "locked": ("is_locked", lambda column: table.parse_keywords(column, LOCKS) == "yes"),
    }
    for key, (name, parse) in parsers.items():
        if key in columns:
            details[name] = parse(table.mark_used(columns[key]))
    return details


def _parse_sport(cell: Cell) -> str | None:
    return normalize_sport(format_cell(cell))
