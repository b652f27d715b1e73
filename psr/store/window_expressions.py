"""SQL for the views of windows, shared by PostgreSQL and by an export to DuckDB."""

from collections.abc import Sequence

from psr.store.feature_catalog import LEVELS, Aggregate
from psr.store.metric_catalog import UNKNOWN_SPORT

METRIC_COLUMNS = """\
CASE WHEN 2 * measured_sessions >= sessions THEN total END AS sum,
       total / nullif(measured_sessions, 0)                       AS avg,
       CASE WHEN measured_sessions > 0 THEN maximum
            WHEN sessions = 0 AND is_additive THEN 0 END          AS max,
       sessions,
       measured_sessions"""


def build_window_expressions(aggregates: Sequence[Aggregate]) -> tuple[dict[str, str], list[str]]:
    """Return running totals by name, and the columns that derive `aggregates` from them.

    The totals read the relation `session` over the window `growing`.
    """
    running = dict(_build_running_aggregate(a) for a in aggregates if not a.specifier.levels)
    for level in LEVELS if len(running) < len(aggregates) else ():
        up_to = f"FILTER (WHERE level <= {level}) OVER growing"
        running[f"sessions_to_{level}"] = f"(count(*) {up_to})::float8"
        running[f"timed_to_{level}"] = f"(count(duration) {up_to})::float8"
        running[f"minutes_to_{level}"] = f"coalesce(sum(duration) {up_to}, 0)"
        running[f"longest_at_{level}"] = (
            f"coalesce(max(duration) FILTER (WHERE level = {level}) OVER growing, 0)"
        )
    columns = [
        f"{_build_interval_expression(a)} AS {a.name}" if a.specifier.levels else a.name
        for a in aggregates
    ]
    return running, columns


def build_metric_source(*, by_sport: bool) -> str:
    """Return a FROM clause with the `daily` arrays of each `series`, or of each of its sports."""
    sports = f"""
CROSS JOIN LATERAL (
    SELECT DISTINCT coalesce(sport, psr.detect_sport(type), '{UNKNOWN_SPORT}') AS sport
    FROM (SELECT DISTINCT sport, type FROM psr.exercise
          WHERE athlete_id = series.athlete_id AND series.exercise_ids IS NOT NULL) AS kind
) AS practised"""
    sport = "practised.sport" if by_sport else "NULL"
    return f"""\
FROM psr.athlete_metric AS series{sports * by_sport}
CROSS JOIN LATERAL psr.build_daily_arrays(series, {sport}) AS daily"""


def _build_running_aggregate(aggregate: Aggregate) -> tuple[str, str]:
    part = aggregate.specifier.part_of_day
    only = f" FILTER (WHERE {part})" if part else ""
    call = f"{aggregate.function}({aggregate.measure or 'session.day'}){only} OVER growing"
    forms = {"count": f"({call})::float8", "avg": call}
    return aggregate.name, forms.get(aggregate.function, f"coalesce({call}, 0)")


def _build_interval_expression(aggregate: Aggregate) -> str:
    levels = aggregate.specifier.levels
    assert levels

    def subtract_totals(total: str) -> str:
        upper, lower = f"{total}_to_{levels[-1]}", f"{total}_to_{levels[0] - 1}"
        return upper if levels[0] == 1 else f"({upper} - {lower})"

    return {
        "count": subtract_totals("sessions"),
        "sum": subtract_totals("minutes"),
        "avg": f"{subtract_totals('minutes')} / nullif({subtract_totals('timed')}, 0)",
        "max": f"greatest({', '.join(f'longest_at_{level}' for level in levels)})",
    }[aggregate.function]
