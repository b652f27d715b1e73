"""The views of windows in an export to DuckDB.

As tables they would have thousands of values per athlete and day. So the export stores their
inputs, and DuckDB evaluates the store's expressions on those when a view is read.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from psycopg import sql

from psr.store.feature_catalog import (
    AGGREGATES,
    MAX_WINDOW_DAYS,
    Aggregate,
    Specifier,
    list_aggregates,
)
from psr.store.metric_catalog import METRIC_WINDOWS
from psr.store.queries.export_tables import TableExtract
from psr.store.queries.name_lookup import Athlete
from psr.store.window_expressions import (
    METRIC_COLUMNS,
    build_metric_source,
    build_window_expressions,
)

ATHLETE_COLUMNS = {"athlete": "VARCHAR", "athlete_id": "INTEGER"}
METRIC_ARRAY_COLUMNS = ATHLETE_COLUMNS | {
    **{"metric": "VARCHAR", "unit": "VARCHAR", "is_additive": "BOOLEAN", "last_day": "DATE"},
    **{"totals": "DOUBLE[]", "maxima": "DOUBLE[]"},
    **{"measured_counts": "INTEGER[]", "session_counts": "INTEGER[]"},
}
# The columns of each input table, and the FROM clause that has them in PostgreSQL.
INPUT_TABLES = {
    "_window_day": (
        ATHLETE_COLUMNS | {"day": "DATE", "logged_day_count": "INTEGER"},
        """FROM psr.log_span AS span,
                psr.split_periods(psr.get_logged_days(athlete_id)) AS period,
                generate_series(1, end_day - period.first_day) AS logged_day_count,
                LATERAL (SELECT period.first_day + logged_day_count) AS next (day)""",
    ),
    "_session": (
        {"athlete_id": "INTEGER", "day": "DATE", "part_of_day": "VARCHAR", "type": "VARCHAR"}
        | {"duration": "DOUBLE", "intensity": "DOUBLE", "load": "DOUBLE", "level": "INTEGER"},
        "FROM psr.session",
    ),
    "_training_type": ({"athlete_id": "INTEGER", "type": "VARCHAR"}, "FROM psr.training_type"),
    "_metric": (METRIC_ARRAY_COLUMNS, build_metric_source(by_sport=False)),
    "_sport_metric": (
        METRIC_ARRAY_COLUMNS | {"sport": "VARCHAR"},
        build_metric_source(by_sport=True),
    ),
}


@dataclass(frozen=True)
class DuckDbView:
    """`query` defines the view. `row_count_query` counts its rows without computing them."""

    query: str
    row_count_query: str


def iter_input_extracts(athlete: Athlete | None) -> Iterator[TableExtract]:
    """Yield the tables that the views read, restricted to `athlete` if one is given."""
    condition = t"athlete_id = {athlete.id:l}" if athlete else t"true"
    for name, (columns, source) in INPUT_TABLES.items():
        query = sql.SQL(f"SELECT {', '.join(columns)} {source}")
        yield TableExtract(name, columns, t"{query:q} WHERE {condition:q}")


def build_views() -> dict[str, DuckDbView]:
    """Return the views by name, each after the views that it reads."""
    uniform = _build_session_view(AGGREGATES, by_type=False)
    long_query = """
        SELECT athlete, athlete_id, day, name || '_' || window_days AS feature, value
        FROM uniform UNPIVOT INCLUDE NULLS (
            value FOR name IN (COLUMNS(* EXCLUDE (athlete, athlete_id, day, window_days))))"""
    return {
        "uniform": uniform,
        "long": DuckDbView(long_query, f"SELECT {len(AGGREGATES)} * ({uniform.row_count_query})"),
        "by_type": _build_session_view(list_aggregates(Specifier()), by_type=True),
        "metric_window": _build_metric_view(by_sport=False),
        "sport_metric_window": _build_metric_view(by_sport=True),
    }


def _build_session_view(aggregates: Sequence[Aggregate], *, by_type: bool) -> DuckDbView:
    running, columns = build_window_expressions(aggregates)
    source = "_window_day" + " JOIN _training_type USING (athlete_id)" * by_type
    type_column = ", windows.type" * by_type
    query = f"""
        SELECT athlete, athlete_id, day, window_days{", type" * by_type}, {", ".join(columns)}
        FROM (SELECT athlete, windows.athlete_id, windows.day, window_days{type_column},
                     {", ".join(f"{value} AS {name}" for name, value in running.items())}
              FROM (SELECT *, unnest(generate_series(1, least(logged_day_count, {MAX_WINDOW_DAYS})
                                                    ))::INTEGER AS window_days
                    FROM {source}) AS windows
              LEFT JOIN (SELECT *, part_of_day = 'am' AS am, part_of_day = 'pm' AS pm
                         FROM _session) AS session
                ON session.athlete_id = windows.athlete_id
               AND session.day = windows.day - window_days
               {"AND session.type = windows.type" * by_type}
              WINDOW growing AS (PARTITION BY athlete, windows.athlete_id, windows.day{type_column}
                                 ORDER BY window_days)
              QUALIFY row_number() OVER growing = rank() OVER growing)"""
    return DuckDbView(
        query, f"SELECT sum(least(logged_day_count, {MAX_WINDOW_DAYS})) FROM {source}"
    )


def _build_metric_view(*, by_sport: bool) -> DuckDbView:
    table, series = ("_sport_metric", "metric, sport") if by_sport else ("_metric", "metric")
    windows = f"(SELECT unnest({list(METRIC_WINDOWS)}) AS window_days)"
    query = f"""
        SELECT athlete, athlete_id, day, window_days, {series}, unit, {METRIC_COLUMNS}
        FROM (SELECT athlete, athlete_id, day, window_days, {series}, unit, is_additive,
                     sum(day_total) OVER earlier AS total,
                     max(day_maximum) OVER earlier AS maximum,
                     max(session_count) OVER earlier - session_count AS sessions,
                     max(measured_count) OVER earlier - measured_count AS measured_sessions
              FROM (SELECT athlete, athlete_id, {series}, unit, is_additive,
                           last_day + 1 - generate_subscripts(totals, 1)::INTEGER AS day,
                           unnest(totals) AS day_total, unnest(maxima) AS day_maximum,
                           unnest(session_counts) AS session_count,
                           unnest(measured_counts) AS measured_count
                    FROM {table}), {windows}
              WINDOW earlier AS (PARTITION BY athlete, athlete_id, {series}, window_days
                                 ORDER BY day ROWS BETWEEN window_days PRECEDING AND 1 PRECEDING))
        JOIN _window_day USING (athlete, athlete_id, day)
        WHERE window_days <= logged_day_count"""
    row_count_query = f"""
        SELECT sum(row_count)
        FROM (SELECT athlete_id, count(*) AS row_count
              FROM _window_day JOIN {windows} ON window_days <= logged_day_count GROUP BY ALL)
        JOIN {table} USING (athlete_id)"""
    return DuckDbView(query, row_count_query)
