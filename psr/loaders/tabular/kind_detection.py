"""Infer the kind of a table from its columns, and select its reader."""

import re
from collections.abc import Callable
from datetime import timedelta

from psr.loaders.batch import Frames, UnrecognisedFormatError
from psr.loaders.parsing.dates import contains_dates, parse_date_candidates
from psr.loaders.parsing.event_names import parse_event_distance
from psr.loaders.parsing.metric_names import parse_metric_header
from psr.loaders.parsing.normalization import normalize_key, split_words
from psr.loaders.parsing.numbers import is_numeric
from psr.loaders.readers.marks import is_marks_table, read_marks
from psr.loaders.readers.measurements import (
    find_measure_columns,
    is_test_name,
    read_readiness,
    read_tests,
)
from psr.loaders.readers.race_results import (
    TIME_FIELDS,
    find_event_columns,
    read_records,
    read_results,
)
from psr.loaders.readers.reading_times import is_daily_total_header
from psr.loaders.readers.session_metrics import has_amount_metric
from psr.loaders.readers.strength_sets import read_strength_sets
from psr.loaders.readers.training_log import find_slot_columns, find_sport_columns, read_log
from psr.loaders.readers.training_plan import is_plan, read_plan
from psr.loaders.readers.triathlon import is_triathlon, read_triathlon
from psr.loaders.readers.wide_format import find_day_columns, has_athlete_columns, read_wide_table
from psr.loaders.sources.declaration import SourceTable
from psr.loaders.sources.reader import read_source_frames
from psr.loaders.stored_names import apply_stored_names
from psr.loaders.tabular.column_evidence import (
    drop_non_athlete_columns,
    is_label_header,
    is_measure_header,
    is_session_header,
    is_wellness_header,
)
from psr.loaders.tabular.header_detection import get_field_name
from psr.loaders.tabular.row_granularity import (
    check_row_granularity,
    find_repetition_column,
    has_many_rows_per_day,
)
from psr.loaders.tabular.row_keys import FileContext, find_date_column
from psr.loaders.tabular.sheet import format_cell
from psr.loaders.tabular.table import Column, Table
from psr.loaders.validation import validate_frames
from psr.messages import Parameter

TableReader = Callable[[Table, FileContext], Frames]
READERS: dict[str, TableReader] = {
    "log": read_log,
    "results": read_results,
    "records": read_records,
    "tests": read_tests,
    "readiness": read_readiness,
}
SLEEP_WORDS = {"bed", "bedtime", "asleep", "awake", "wake", "woke", "rem"}
PLAN_WORDS = {"plan", "planned", "schedule", "trainingsplan"}
AGGREGATE_WORDS = {"aggregate", "aggregates", "aggregated", "totals", "steps"}
MIN_ROUTE_COUNT = 4
MIN_DAILY_ROWS = 60
MIN_IDLE_FRACTION = 0.1


def read_valid_frames(table: Table, context: FileContext) -> Frames:
    """Read `table` as its kind and validate the rows. Violations go to `table.errors`."""
    if isinstance(table, SourceTable):
        frames = read_source_frames(table, context)
    else:
        frames = choose_reader(table, context)(table, context)
    if "readiness" in frames and context.reading_history:
        frames["readiness"] = apply_stored_names(frames["readiness"], context.reading_history)
    return validate_frames(table, frames, context.reading_history, isinstance(table, SourceTable))


def choose_reader(table: Table, context: FileContext) -> TableReader:
    if is_plan(table):
        return lambda *args: read_plan(table, lambda: choose_reader(*args)(*args))
    kind = table.options.kind
    if kind == "triathlon" or (kind is None and is_triathlon(table)):
        return read_triathlon
    if kind != "records" and not table.find_column("venue"):
        _check_dates(table)
    check_row_granularity(table)
    drop_non_athlete_columns(table)
    if kind in (None, "log") and find_repetition_column(table) and not table.find_column("test"):
        return read_strength_sets
    if kind == "marks" or (kind is None and is_marks_table(table, context)):
        return read_marks
    is_wide = len(find_day_columns(table)) > 1 or has_athlete_columns(table, context)
    if is_wide and kind not in ("results", "records") and not find_event_columns(table):
        return read_wide_table
    kind = kind or _infer_kind(table, context)
    is_named_plan = PLAN_WORDS.intersection(split_words(context.stem))
    if kind == "log" and table.options.kind is None and is_named_plan:
        return _propose_plan
    return READERS[kind]


def _infer_kind(table: Table, context: FileContext) -> str:
    find = table.find_column
    dates = find_date_column(table)
    if find("test") and find("value", "time"):
        return "tests"
    if find("measure") and find("value"):
        return "readiness"
    if _has_measures_as_types(table):
        return "readiness"
    if _has_daily_totals(table, context):
        table.add_doubt(
            "daily totals",
            t"The rows seem to be daily totals, which are stored as readings of the whole day. "
            t"For sessions, use {Parameter('kind', 'log')}.",
        )
        return "readiness"
    has_effort = find("intensity", "load") or find_slot_columns(table) or find_sport_columns(table)
    distance = find("distance")
    has_route_distances = distance and not find("event", "record") and _has_varied_numbers(distance)
    has_races = (
        (find("event") and find(*TIME_FIELDS))
        or find_event_columns(table)
        or (distance and find("time", "record") and find("venue") and not has_route_distances)
    )
    if has_races and not (has_effort and find("duration")):
        _query_events(table)
        suggests_records = find("record") or "record" in context.stem.lower() or not dates
        is_records = (
            find("venue") and suggests_records and not (find("athlete") and not find("record"))
        )
        return "records" if is_records else "results"
    if has_effort or find("duration") or (find("start") and find("end") and find("type")):
        if not (has_effort or find("type", "distance")) and _describes_sleep(table, context):
            table.add_doubt(
                "log or sleep",
                t"The durations seem to be of sleep. For training, use {Parameter('kind', 'log')}.",
            )
            return "readiness"
        return "log"
    columns = [c for c in find_measure_columns(table) if c is not dates and c is not find("time")]
    lengths = (c for c in columns if parse_metric_header(c.header)[0] == "distance")
    if dates and find("time") and (distance := distance or next(lengths, None)):
        if not ((_has_varied_numbers(distance) and not find("event", "record")) or find("type")):
            table.add_doubt(
                "log or results",
                t"The rows could be sessions or races. For races, use "
                t"{Parameter('kind', 'results')}.",
            )
        return "log"
    has_known_measure = any(is_wellness_header(column.header) for column in columns)
    if dates and not any(is_measure_header(column.header) for column in columns):
        if find("time") and find("type"):
            return "log"
        if not find("time") and has_amount_metric(table):
            if not find("type") and _has_daily_amounts(dates, columns):
                table.add_doubt(
                    "log or daily totals",
                    t"The rows could be sessions or a day's totals. For totals, use "
                    t"{Parameter('kind', 'readiness')}.",
                )
            return "log"
    may_be_readings = has_known_measure or not (
        find("type", "distance", "comment", "time")
        or (dates and not _has_plain_header(table, dates) and _describes_other_entities(table))
    )
    if dates and columns and may_be_readings:
        if has_known_measure or find("athlete") or table.options.athlete:
            _query_readings(table, dates, columns)
            return "readiness"
        raise UnrecognisedFormatError(
            "The columns could be athletes or measures.",
            hint=t"If athletes, use {Parameter('measure', 'NAME')}; "
            t"if measures, use {Parameter('athlete', 'NAME')}.",
        )
    raise UnrecognisedFormatError(
        f"The columns ({table.format_unused_headers()[:300]}) are not those of a log, results, "
        "records, tests, readings or marks.",
        parameter="kind",
        hint=t"If the table is one of these, use {Parameter('kind', 'KIND')} and "
        t"{Parameter('columns', {'FIELD': 'HEADER'})}.",
    )


def _check_dates(table: Table) -> None:
    """Raise if `table` has no dates, or has its first date where the header should be."""
    dates = find_date_column(table)
    if dates is None and len(find_day_columns(table)) < 2:
        raise UnrecognisedFormatError(
            f"The table has no dates. Its columns are {table.format_unused_headers()[:300]}.",
            hint='Give each row its date, in a column headed "date".',
        )
    if dates and contains_dates([dates.header]):
        raise UnrecognisedFormatError(
            "The table has no header.", hint="Add a first row that names the columns."
        )


def _has_varied_numbers(column: Column) -> bool:
    """Return whether `column` has measured distances, as opposed to a few events' distances."""
    texts = map(format_cell, column.distinct)
    return sum(bool(re.fullmatch(r"\d+[.,]\d*[1-9]0*", text)) for text in texts) >= MIN_ROUTE_COUNT


def _has_daily_amounts(dates: Column, columns: list[Column]) -> bool:
    """Return whether `columns` are one amount that nearly every day has."""
    days = {min(c.values()) for c in map(parse_date_candidates, dates.distinct) if c}
    if len(columns) > 1 or len(days) < MIN_DAILY_ROWS:
        return False
    consecutive_count = sum(day + timedelta(1) in days for day in days)
    return bool(min(consecutive_count / len(days), columns[0].nonzero.mean()) > 0.85)


def _has_daily_totals(table: Table, context: FileContext) -> bool:
    """Return whether `table` has a wearable's distances, also on the days without training."""
    find = table.find_column
    if find("type", "event") or find_slot_columns(table) or not has_amount_metric(table):
        return False
    efforts = [c for name in ("duration", "time", "intensity", "load") if (c := find(name))]
    if not efforts and AGGREGATE_WORDS.intersection(split_words(context.stem)):
        return True
    steps = [c for c in table.unused_columns if is_daily_total_header(c.header)]
    distances = [c for c in table.unused_columns if parse_metric_header(c.header)[0] == "distance"]
    if not steps or not distances:
        return False
    is_idle = steps[0].nonzero & distances[0].nonzero
    for column in efforts:
        is_idle &= ~column.nonzero
    return bool(is_idle.mean() > MIN_IDLE_FRACTION)


def _has_measures_as_types(table: Table) -> bool:
    """Return whether `table` has a value per row, and most of its types are known measures."""
    types = table.find_column("type")
    if not types or not table.find_column("value") or table.find_column("duration", "event"):
        return False
    labels = [format_cell(cell) for cell in types.distinct[:200]]
    known_count = sum(is_wellness_header(label) and not is_test_name(label) for label in labels)
    return 2 * known_count > len(labels)


def _describes_other_entities(table: Table) -> bool:
    """Return whether `table` has unrecognised text columns, as a list of games or tasks does."""
    return any(
        column.distinct
        and not is_numeric(column)
        and not get_field_name(column.header, table.options.columns)
        and not is_label_header(column.header)
        and not is_wellness_header(column.header)
        and not contains_dates(column.distinct)
        for column in table.unused_columns
    )


def _has_plain_header(table: Table, dates: Column) -> bool:
    athlete = table.find_column("athlete")
    return athlete is not None and normalize_key(athlete.header + dates.header) == "athletedate"


def _propose_plan(table: Table, context: FileContext) -> Frames:
    table.add_doubt(
        "plan",
        t"The file's name suggests a plan, so its sessions would not count as completed. For "
        t"completed sessions, use {Parameter('kind', 'log')}.",
    )
    return read_plan(table, lambda: read_log(table, context))


def _query_events(table: Table) -> None:
    """Query a table whose "Event" could be a calendar's, since it has no times or distances."""
    event = table.find_column("event")
    if (
        event
        and not table.find_column("time", "record")
        and not any(parse_event_distance(format_cell(cell)) for cell in event.distinct[:200])
    ):
        table.add_doubt("events", f'"{event.header}" names no race distance.')


def _describes_sleep(table: Table, context: FileContext) -> bool:
    """Return whether the name or the headers of `table` suggest that its durations are nights."""
    words = split_words(" ".join([context.stem, *(c.header for c in table.unused_columns)]))
    return "sleep" in split_words(context.stem) or not SLEEP_WORDS.isdisjoint(words)


def _query_readings(table: Table, dates: Column, columns: list[Column]) -> None:
    """Query those of `columns` that nothing identifies as a reading.

    A measure of the user's own needs PSR's plain header, or as many known measures beside it.
    """
    headers = [column.header for column in columns]
    unknown = [header for header in headers if not is_wellness_header(header)]
    is_plain = _has_plain_header(table, dates)
    if session_headers := list(filter(is_session_header, headers)):
        suspects, cause = session_headers, "could belong to sessions"
    elif not is_plain and 2 * len(unknown) > len(headers):
        suspects, cause = unknown, "name no known measure"
    elif not is_plain and has_many_rows_per_day(table):
        suspects, cause = headers, "have many values per day"
    else:
        return
    quoted = ", ".join(f'"{header}"' for header in suspects)
    table.add_doubt(
        f"readings {sorted(map(normalize_key, suspects))}",
        f"These columns would be morning readings, but {cause}: {quoted[:300]}.",
    )
