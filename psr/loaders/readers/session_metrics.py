"""Assign the numeric columns that remain in a log to its sessions, as metrics."""

import re
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from psr.errors import InvalidDataError
from psr.formatting import pluralize
from psr.loaders.devices.sports import detect_sport
from psr.loaders.metrics import METRES_PER_MILE, MetricSeries, attach_metrics
from psr.loaders.parsing.metric_names import (
    KNOWN_METRICS,
    LENGTH_UNITS,
    parse_metric_header,
    split_metric_unit,
)
from psr.loaders.parsing.normalization import (
    normalize_measure_name,
    split_words,
)
from psr.loaders.parsing.numbers import detect_decimal_mark, is_numeric
from psr.loaders.readers.metric_columns import (
    find_column_unit,
    has_expected_dimension,
    read_metric_values,
    read_optional_metric,
)
from psr.loaders.tabular.column_evidence import is_label_header, is_measure_header
from psr.loaders.tabular.header_detection import get_field_name, match_field, split_slot
from psr.loaders.tabular.sheet import format_cell, map_distinct
from psr.loaders.tabular.table import Column, Table, format_row_numbers
from psr.messages import Message, Parameter

# A positive value of one of these makes a row a session.
AMOUNT_METRICS = ("distance", "player_load", "tonnage", "tss", "trimp")
NON_METRIC_FIELDS = {"athlete", "date", "year", "month", "start", "end", "part_of_day", "last_day"}
NON_METRIC_WORDS = {"planned", "plan", "target", "goal", "cumulative", "ytd", "date", "id"}
NON_METRIC_WORDS |= {"ctl", "atl", "tsb"}
DURATION_WORDS = {"time", "duration", "zone", "zeit", "dauer", "tijd", "temps"}
METRIC_LANGUAGE_HEADERS = re.compile(r"distanz|distancia|distanza|distanse?\b|dystans|afstand")
IMPERIAL_UNITS, METRIC_UNITS = {"mi", "ft", "mph", "min/mi"}, {"km", "km/h", "min/km"}
PACE_UNITS = ("min/km", "min/mi")
MIN_MEDIAN_METRES = 400
# No log of runs has a higher median speed, which is 3:20 per km.
MAX_MEDIAN_RUNNING_SPEED_M_S = 5.0
DISTANCE_UNIT_HINT = (
    t"Use {Parameter('distance_unit', 'km')} or {Parameter('distance_unit', 'mi')}."
)


def has_amount_metric(table: Table) -> bool:
    """Return whether a numeric column of `table`, such as a distance, can constitute a session."""
    return any(
        (_identify_metric(table, column.header)[0] in AMOUNT_METRICS or _get_distance_sport(column))
        and is_numeric(column)
        for column in table.unused_columns
    )


def pop_sport_distance_columns(table: Table) -> list[Column]:
    """Consume columns such as 'Run km' and 'Bike distance', and any column of their total."""
    columns = [c for c in table.unused_columns if _get_distance_sport(c) and is_numeric(c)]
    for column in columns:
        table.field_by_header[table.mark_used(column).header] = "distance"
    for column in table.unused_columns if columns else ():
        is_total = "total" in split_words(column.header)
        if is_total and parse_metric_header(column.header)[0] == "distance":
            table.notes.append(f'"{table.mark_used(column).header}" is a total, and is not stored.')
    return columns


def attach_metric_columns(
    table: Table, sessions: list[pd.DataFrame], slots: list[str], sport_distances: list[Column]
) -> list[pd.DataFrame]:
    """Return `sessions` with the metrics of `table`, and with any sessions that only those imply.

    Each frame has a row per row of `table`. If there are `slots`, each names one of the frames.
    """
    sessions = [frame.copy() for frame in sessions]
    metrics: list[dict[str, MetricSeries]] = [{} for _ in sessions]
    columns = list(_pop_metric_columns(table))
    all_headers = [column.header for column in (*columns, *sport_distances)]
    for column in sport_distances:
        _, distances = _read_metric(table, column, "distance", sessions, all_headers)
        _assign_sport_distances(sessions, metrics, column, distances)
    used_names = set()
    for column in columns:
        slot, header = split_slot(column.header) or ("", "")
        slot, header = (slot, header) if slot in slots else ("", column.header)
        name, metric = _read_metric(table, column, header, sessions, all_headers)
        if (slot, name) in used_names or (name == "distance" and sport_distances):
            name = f"logged_{normalize_measure_name(column.header)}"
        used_names.add((slot, name))
        owners = (
            pd.Series(slots.index(slot), table.rows) if slot else _find_owners(sessions, column)
        )
        for index, frame in enumerate(sessions):
            if not (is_owner := owners == index).any():
                continue
            metrics[index][name] = metric._replace(values=metric.values.where(is_owner))
            if name in AMOUNT_METRICS:
                _flag_trained_rows(frame, metrics[index][name].values)
    _note_unassigned_values(table, sessions, metrics)
    return list(map(attach_metrics, sessions, metrics, strict=True))


def _identify_metric(table: Table, header: str) -> tuple[str, str | None]:
    """Return the metric and unit of `header`, which options of `table` can map to a distance."""
    name, unit = parse_metric_header(header)
    if match_field(header, table.options.columns) == ("distance", -1):
        return "distance", unit or ("m" if "distance_m" in table.options.columns else None)
    return name, unit


def _get_distance_sport(column: Column) -> str | None:
    """Return the sport in a header such as 'Running miles' or 'Swim distance (m)'."""
    label, unit = split_metric_unit(column.header)
    words = split_words(label)
    others = [word for word in words if not detect_sport(word) and word != "total"]
    is_distance = parse_metric_header(" ".join(others))[0] == "distance"
    if is_distance or (not others and unit in LENGTH_UNITS):
        return detect_sport(" ".join(words))
    return None


def _pop_metric_columns(table: Table) -> Iterator[Column]:
    """Consume the numeric columns of `table` that are no keys, readings or tests."""
    for column in table.unused_columns:
        name, unit = _identify_metric(table, column.header)
        words = split_words(column.header)
        if not name or not is_numeric(column):
            continue
        if name not in KNOWN_METRICS:
            is_session_value = unit in ("kJ", "kcal") or "distance" in words
            has_clocks = any(":" in format_cell(cell) for cell in column.distinct)
            is_duration = name.startswith("zone") or DURATION_WORDS.intersection(words)
            is_measure = is_measure_header(column.header) and not is_session_value
            if is_measure or (has_clocks and not is_duration):
                continue
            if (
                NON_METRIC_WORDS.intersection(words)
                or is_label_header(column.header)
                or get_field_name(column.header, table.options.columns) in NON_METRIC_FIELDS
                or (has_clocks and get_field_name(column.header) == "time")
                or words[:1] == ["week"]
            ):
                continue
        table.field_by_header[column.header] = "distance" if name == "distance" else "metric"
        yield table.mark_used(column)


def _read_metric(
    table: Table, column: Column, header: str, sessions: list[pd.DataFrame], all_headers: list[str]
) -> tuple[str, MetricSeries]:
    """Return the name and the values of `column`, whose metric is the one that `header` names."""
    name, unit = _identify_metric(table, header)
    unit = find_column_unit(column, unit or _identify_metric(table, column.header)[1])
    if name in ("avg_speed", "max_speed") and any(":" in format_cell(c) for c in column.distinct):
        name, unit = name.replace("speed", "pace"), unit if unit in PACE_UNITS else None
    if unit is None and name in ("distance", "elevation_gain", "avg_pace"):
        system = _infer_unit_system(table, column, all_headers)
        if name == "distance":
            unit = _infer_distance_unit(table, column, system, sessions)
        elif system:
            is_metric = system == "km"
            unit = f"min/{system}" if name == "avg_pace" else "m" if is_metric else "ft"
        if unit:
            table.notes.append(f'"{column.header}" is read in {unit}.')
    is_only_amount = name == "distance" and not any(
        frame[["duration_min", "intensity", "given_load"]].notna().any(axis=None)
        for frame in sessions
    )
    if not has_expected_dimension(name, unit):
        cause = f'"{column.header}" has no known unit'
        if is_only_amount:
            raise InvalidDataError(f"{cause}.", parameter="distance_unit", hint=DISTANCE_UNIT_HINT)
        hint = Message(DISTANCE_UNIT_HINT) if unit is None else ""
        name = f"logged_{name}"
        table.notes.append(Message(t"{cause}, and is stored as {name}. {hint}"))
    # An invalid cell that is a session's only amount would otherwise turn it into a rest day.
    read = read_metric_values if is_only_amount else read_optional_metric
    return name, read(table, column, name, unit)


def _infer_unit_system(table: Table, column: Column, all_headers: list[str]) -> str | None:
    """Return "km" or "mi" if the options, the other headers or the locale of `table` imply one."""
    if table.options.distance_unit:
        return table.options.distance_unit
    units = {split_metric_unit(header)[1] for header in all_headers}
    if bool(units & METRIC_UNITS) != bool(units & IMPERIAL_UNITS):
        return "km" if units & METRIC_UNITS else "mi"
    is_metric_locale = (
        any(METRIC_LANGUAGE_HEADERS.search(" ".join(split_words(text))) for text in all_headers)
        or detect_decimal_mark(column.distinct) == ","
    )
    return "km" if is_metric_locale else None


def _infer_distance_unit(
    table: Table, column: Column, system: str | None, sessions: list[pd.DataFrame]
) -> str | None:
    """Return the unit of the unitless distances in `column`, or None if km and mi are possible."""
    values = read_metric_values(replace(table, errors=[]), column, "unitless", None).values
    values = values[values > 0]
    if values.median() >= MIN_MEDIAN_METRES:
        return "yd" if system == "mi" and _get_distance_sport(column) == "swimming" else "m"
    if system or len(sessions) > 1:
        return system
    is_run = map_distinct(sessions[0]["type"].fillna(""), detect_sport) == "running"
    speeds_m_s = values * METRES_PER_MILE / (60 * sessions[0]["duration_min"][is_run])
    return "km" if speeds_m_s.median() > MAX_MEDIAN_RUNNING_SPEED_M_S else None


def _assign_sport_distances(
    sessions: list[pd.DataFrame],
    metrics: list[dict[str, MetricSeries]],
    column: Column,
    distances: MetricSeries,
) -> None:
    """Assign each of `distances` to its row's session of that sport, or to a new session."""
    sport = _get_distance_sport(column)
    name = "distance" if distances.unit == "m" else "logged_distance"
    remaining = distances.values.copy()
    for frame, frame_metrics in zip(sessions, metrics, strict=True):
        assigned = frame_metrics.get(name, MetricSeries(remaining * float("nan"))).values
        sports = map_distinct(frame["type"].fillna(""), detect_sport)
        is_owner = frame["trained"] & assigned.isna() & (remaining > 0)
        is_owner &= (sports == sport) | sports.isna()
        frame["type"] = frame["type"].mask(is_owner & frame["type"].isna(), sport)
        frame_metrics[name] = distances._replace(values=assigned.mask(is_owner, remaining))
        remaining = remaining.mask(is_owner)
    template = sessions[0]
    added = template[["part_of_day", "comment"]].assign(
        type=sport, trained=False, has_content=False
    )
    added = added.reindex(columns=[*added, "duration_min", "intensity", "given_load"])
    _flag_trained_rows(added, remaining)
    sessions.append(added)
    metrics.append({name: distances._replace(values=remaining)})


def _find_owners(sessions: list[pd.DataFrame], column: Column) -> pd.Series:
    """Return, by row, the index of the frame with the sport of `column`, or the first session."""
    sport = detect_sport(" ".join(split_words(column.header))) if len(sessions) > 1 else None
    ranks = {
        index: frame["trained"].astype(int)
        * (1 + (map_distinct(frame["type"].fillna(""), detect_sport) == (sport or "")))
        for index, frame in enumerate(sessions)
    }
    return pd.DataFrame(ranks).idxmax(axis="columns")


def _flag_trained_rows(frame: pd.DataFrame, amounts: pd.Series) -> None:
    frame["trained"] |= amounts > 0
    frame["has_content"] |= amounts.notna()


def _note_unassigned_values(
    table: Table, sessions: list[pd.DataFrame], metrics: list[dict[str, MetricSeries]]
) -> None:
    rows = {
        row
        for frame, frame_metrics in zip(sessions, metrics, strict=True)
        for metric in frame_metrics.values()
        for row in frame.index[~frame["trained"] & (metric.values.abs() > 0)]
    }
    if rows:
        table.notes.append(
            f"Left out the metrics of {pluralize(len(rows), 'row')} without a session: "
            f"{format_row_numbers(sorted(rows))}."
        )
