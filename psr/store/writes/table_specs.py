"""The specification of each table that files fill.

Loads, diffs, manual entries, corrections, merges and imports take their column lists from here. A
new column needs a migration, a `ColumnSpec`, and `make sql` to regenerate the triggers.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple


@dataclass(frozen=True)
class ColumnSpec:
    """One column of a table in schema psr.

    Attributes:
        name: The column's name, in SQL and in frames.
        sql_type: Its type as in `pg_type`. A name has the same type in every table.
        is_free_text: Whether reading it requires the `comments` grant.
        is_series: Whether it names a series. A file replaces only the series that it contains.
        name_kind: If set, values that are equal as names of this kind share one spelling.
        is_log_only: In `exercise`, whether a recording never supplies the value.
        is_correctable: Among `TableSpec.recorded`, whether a manual change is retained.
    """

    name: str
    sql_type: str = "text"
    is_free_text: bool = False
    is_series: bool = False
    name_kind: Literal["event", "name"] | None = None
    is_log_only: bool = False
    is_correctable: bool = False


class ManualMatchRule(NamedTuple):
    """A manual row matches a file's row if `keys` are equal and `amount` is within `tolerance`."""

    keys: tuple[str, ...]
    amount: str
    tolerance: float


@dataclass(frozen=True)
class TableSpec:
    """A table's columns, and the rules that identify its rows.

    Attributes:
        table: The table's name in schema psr.
        noun: What one row is called in reports.
        keys: Rows that are equal in these are one row, unless their `labels` differ.
        labels: Columns that distinguish two rows only if both have a value.
        details: Columns that never distinguish rows.
        recorded: Columns that are derived from a recording, and that no file of tables fills.
        slots: Column sets that a corrected row shares with its original, most specific first.
        manual_match: The rule for rows that users can enter and correct, else None.
    """

    table: str
    noun: str
    keys: tuple[ColumnSpec, ...]
    labels: tuple[ColumnSpec, ...] = ()
    details: tuple[ColumnSpec, ...] = ()
    recorded: tuple[ColumnSpec, ...] = ()
    slots: tuple[tuple[str, ...], ...] = ()
    manual_match: ManualMatchRule | None = None

    @property
    def column_specs(self) -> tuple[ColumnSpec, ...]:
        """The columns that files fill."""
        return self.keys + self.labels + self.details

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self.column_specs]

    @property
    def value_columns(self) -> list[str]:
        """`columns` without `athlete_id`."""
        return [name for name in self.columns if name != "athlete_id"]

    @cached_property
    def key_columns(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.keys)

    @cached_property
    def label_columns(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.labels)

    @property
    def non_key_columns(self) -> list[str]:
        return [column.name for column in self.labels + self.details]

    @property
    def free_text_columns(self) -> list[str]:
        return [column.name for column in self.column_specs if column.is_free_text]

    @property
    def is_dated(self) -> bool:
        return "day" in self.key_columns

    @property
    def subject_column(self) -> str:
        """The column that identifies a row's athlete, venue or race."""
        return self.keys[0].name


ATHLETE_DAY = ("athlete_id", "day")
SPLIT_COLUMNS = ("swim_s", "t1_s", "bike_s", "t2_s", "run_s", "transitions_s", "finish_s")

_ATHLETE_ID, _DAY = ColumnSpec("athlete_id", "int4"), ColumnSpec("day", "date")
_COMMENT = ColumnSpec("comment", is_free_text=True)
_EVENT = ColumnSpec("event", is_series=True, name_kind="event")
_VENUE = ColumnSpec("venue", name_kind="name")
_GENDER, _STATUS = ColumnSpec("gender"), ColumnSpec("status")
_TIME_S, _VALUE = ColumnSpec("time_s", "float8"), ColumnSpec("value", "float8")
_SESSION_LABELS = (ColumnSpec("part_of_day"), ColumnSpec("type"))
_SESSION_AMOUNTS = (
    ColumnSpec("duration_min", "float8"),
    ColumnSpec("intensity", "float8"),
    ColumnSpec("given_load", "float8", is_log_only=True),
)
_SESSION_METRICS = (
    ColumnSpec("distance_m", "float8"),
    ColumnSpec("elevation_gain_m", "float8"),
    ColumnSpec("avg_heart_rate_bpm", "float8"),
    ColumnSpec("avg_power_w", "float8"),
    ColumnSpec("metrics", "jsonb"),
    ColumnSpec("entered_metrics", "jsonb"),
    ColumnSpec("load_metric", is_log_only=True),
)

EXERCISE_SPEC = TableSpec(
    "exercise",
    "session",
    keys=(_ATHLETE_ID, _DAY, *_SESSION_AMOUNTS),
    labels=_SESSION_LABELS,
    details=(_COMMENT, ColumnSpec("match_override", is_log_only=True), *_SESSION_METRICS),
    recorded=(
        ColumnSpec("recording_id", "int8"),
        ColumnSpec("sport", is_correctable=True),
        ColumnSpec("started_at", "timestamptz"),
        ColumnSpec("local_start", "timestamp"),
        ColumnSpec("elapsed_min", "float8"),
        ColumnSpec("threshold_heart_rate_bpm", "float8"),
        ColumnSpec("threshold_power_w", "float8"),
        ColumnSpec("threshold_speed_m_s", "float8"),
        ColumnSpec("primary_measure"),
        ColumnSpec("suspect_measures", "_text"),
    ),
    slots=(
        (*ATHLETE_DAY, "part_of_day", "type", "duration_min"),
        (*ATHLETE_DAY, "duration_min", "intensity"),
        (*ATHLETE_DAY, "part_of_day", "type"),
    ),
    manual_match=ManualMatchRule(ATHLETE_DAY, "duration_min", 0.25),
)
_DATA_SPECS = (
    EXERCISE_SPEC,
    TableSpec(
        "planned_session",
        "planned session",
        keys=(_ATHLETE_ID, _DAY, *_SESSION_AMOUNTS, *_SESSION_LABELS),
        details=(
            _COMMENT,
            ColumnSpec("load_metric"),
            ColumnSpec("sport"),
            ColumnSpec("distance_m", "float8"),
            ColumnSpec("category"),
            ColumnSpec("structure"),
            ColumnSpec("example_day", "date"),
            ColumnSpec("is_locked", "bool"),
        ),
    ),
    TableSpec("rest_day", "rest day", keys=(_ATHLETE_ID, _DAY), details=(_COMMENT,)),
    TableSpec(
        "result",
        "result",
        keys=(_ATHLETE_ID, _DAY, _EVENT, _TIME_S, _STATUS),
        labels=(ColumnSpec("start", "time"),),
        details=(_VENUE, _GENDER, ColumnSpec("wind_m_s", "float8"), ColumnSpec("indoor", "bool")),
        slots=(
            (*ATHLETE_DAY, "event", "start"),
            (*ATHLETE_DAY, "time_s", "status"),
            (*ATHLETE_DAY, "event"),
        ),
        manual_match=ManualMatchRule((*ATHLETE_DAY, "event", "status"), "time_s", 0.001),
    ),
    TableSpec("venue_record", "record", keys=(_VENUE, _EVENT, _GENDER), details=(_TIME_S,)),
    TableSpec(
        "test_result",
        "test",
        keys=(_ATHLETE_ID, _DAY, ColumnSpec("test", is_series=True, name_kind="event"), _VALUE),
        details=(ColumnSpec("unit"), ColumnSpec("distance_m", "float8"), ColumnSpec("better")),
        slots=((*ATHLETE_DAY, "test"),),
        manual_match=ManualMatchRule((*ATHLETE_DAY, "test"), "value", 0.005),
    ),
    TableSpec(
        "readiness",
        "reading",
        keys=(_ATHLETE_ID, _DAY, ColumnSpec("measure", is_series=True), _VALUE),
        labels=(ColumnSpec("time", "time"),),
        slots=((*ATHLETE_DAY, "measure", "time"), (*ATHLETE_DAY, "measure")),
        manual_match=ManualMatchRule((*ATHLETE_DAY, "measure"), "value", 0),
    ),
    TableSpec(
        "triathlon_result",
        "triathlon result",
        keys=(ColumnSpec("race", name_kind="name"), ColumnSpec("name"), ColumnSpec("division")),
        details=(
            *(ColumnSpec(name, "float8") for name in SPLIT_COLUMNS),
            *(_DAY, _GENDER, _STATUS, ColumnSpec("doubt")),
        ),
        slots=(("race", "finish_s", "swim_s", "bike_s", "run_s"),),
    ),
)
# Exports and merges treat marks as settings, but a list of marks loads like any other table.
MARK_SPEC = TableSpec(
    "mark",
    "mark",
    keys=(
        _ATHLETE_ID,
        ColumnSpec("kind"),
        ColumnSpec("first_day", "date"),
        ColumnSpec("last_day", "date"),
    ),
    details=(ColumnSpec("reason", is_free_text=True),),
    slots=(("athlete_id", "kind", "first_day"),),
)

TABLE_SPECS = {spec.table: spec for spec in _DATA_SPECS}
LOADABLE_SPECS = TABLE_SPECS | {"mark": MARK_SPEC}
CORRECTABLE_TABLES = tuple(spec.table for spec in _DATA_SPECS if spec.manual_match)
# The columns of psr.exercise that both a log and a recording supply. `typed` holds the log's.
LOGGED_COLUMNS = tuple(
    column.name
    for column in EXERCISE_SPEC.column_specs
    if column is not _ATHLETE_ID and not column.is_log_only
)
RECORDED_COLUMNS = tuple(column.name for column in EXERCISE_SPEC.recorded)
