"""What a BI tool does on connecting: python -m benchmarks.bi_tools

An analyst previews and counts every view of a simulated squad with recordings. Times are the CPU
time of the backend, without parallel workers. Each count is compared with the owner's.
"""

import argparse
import tempfile
from pathlib import Path

import psutil
import psycopg

from benchmarks.careers import open_temporary_store
from benchmarks.logins import connect_as_user
from benchmarks.squad_files import write_squad_files
from psr.store import introspection
from tests.support.federation import replicate_athlete

PREVIEW_ROW_COUNT, MAX_RATIO = 1000, 10


def measure_backend_seconds(connection, query, *, binary=False, prepare=False):
    """Return the backend's CPU seconds for `query`, and its cursor, or None after a timeout."""
    backend = psutil.Process(connection.info.backend_pid)
    start = sum(backend.cpu_times()[:2])
    try:
        cursor = connection.execute(query, binary=binary, prepare=prepare)
    except psycopg.errors.QueryCanceled:
        cursor = None
    return sum(backend.cpu_times()[:2]) - start, cursor


def measure_view(connection, view):
    """Return the seconds of a preview and of a count, and the count."""
    preview = f"SELECT * FROM {view} LIMIT {PREVIEW_ROW_COUNT}"
    preview_s, _ = measure_backend_seconds(connection, preview)
    count_s, cursor = measure_backend_seconds(connection, f"SELECT count(*) FROM {view}")
    return preview_s, count_s, cursor.fetchone()[0] if cursor else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--athletes", type=int, default=30)
    parser.add_argument("--recordings", type=int, default=40, help="Per athlete, at most 95.")
    parser.add_argument("--timeout", type=int, default=20, help="Seconds per query.")
    arguments = parser.parse_args()
    with open_temporary_store() as repository, tempfile.TemporaryDirectory() as directory:
        write_squad_files(Path(directory), 1, arguments.recordings)
        repository.load(directory, by_folder=True)
        owner = repository.connection
        views = [view for view in introspection.list_relations(owner) if view.kind == "v"]
        # The athletes are copies, so a view about athletes has the first one's rows for each.
        # MATERIALIZED makes the owner compute every value, which a plain count may skip.
        expected_counts = {
            view: arguments.athletes * count
            for view in views
            if view.schema == "features"
            and view.name != "long"
            and "athlete_id" in introspection.read_column_types(owner, view.name, view.schema)
            for (count,) in owner.execute(
                f"WITH t AS MATERIALIZED (TABLE {view}) SELECT count(*) FROM t"
            )
        }
        replicate_athlete(owner, arguments.athletes)
        with connect_as_user(repository, "reports", "analyst") as analyst:
            connection = analyst.connection
            connection.execute(f"SET statement_timeout = '{arguments.timeout}s'")
            connection.execute("SET max_parallel_workers_per_gather = 0")
            daily_s = min(
                measure_backend_seconds(connection, "TABLE features.daily")[0] for _ in range(5)
            )
            print(f"All of features.daily: {daily_s:.2f} s. Ratios are to that time.")
            print(f"{'':34}{'rows':>12}{'preview':>9}{'count':>7}{'ratio':>7}")
            slow_views = []
            for view in views:
                preview_s, count_s, count = measure_view(connection, view)
                assert count in (None, expected_counts.get(view, count)), view
                ratio = (preview_s + count_s) / daily_s
                rows = "timeout" if count is None else f"{count:,}"
                print(f"{view!s:34}{rows:>12}{preview_s:9.2f}{count_s:7.2f}{ratio:7.1f}")
                if ratio > MAX_RATIO:
                    slow_views.append(str(view))
            print(f"{len(slow_views)} of {len(views)} views exceed {MAX_RATIO}:", *slow_views)


if __name__ == "__main__":
    main()
