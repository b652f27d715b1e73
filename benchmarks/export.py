"""Export a squad to DuckDB, beside 0.2.0: python -m benchmarks.export CHECKOUT [--recordings N]

Both releases load the same files into stores of their own. The feature views of the two exports
are then compared, and read in DuckDB.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np

from benchmarks.squad_files import write_squad_files

COMPARED_VIEWS = {
    "daily": "day",
    "weekly": "week",
    "load_ratio": "day",
    "fitness_fatigue": "day",
    "reading": "day, measure",
    "uniform": "day, window_days",
    "by_type": "day, window_days, type",
}
# 0.2.0 counts the days outside the log as rest, so only the days well inside it are compared.
COMPARED_ROWS = "athlete = 'Simulated 0' AND {} BETWEEN '2024-01-01' AND '2025-10-31'"
# It runs in either checkout, so it uses only the documented interface.
EXPORT_SCRIPT = """
import json, sys, time, psr, psutil
from pathlib import Path
files, store, target = sys.argv[1:]
with psr.connect(store) as repository:
    repository.load(*Path(files).glob("*.csv"))
    for directory in {path.parent for path in Path(files).glob("*/*.fit")}:
        repository.load(directory, athlete=directory.name)
    repository.sql("VACUUM ANALYZE")
    backend = psutil.Process(int(repository.sql("SELECT pg_backend_pid()").iat[0, 0]))
    get_times = lambda: (time.perf_counter(), time.process_time(), sum(backend.cpu_times()[:2]))
    start = get_times()
    repository.export(target)
    print(json.dumps([after - before for before, after in zip(start, get_times())]))
"""


def measure_export(checkout, files, target):
    """Return the elapsed, client CPU and backend CPU seconds of an export by `checkout`."""
    store = target.with_suffix("")
    try:
        command = [sys.executable, "-c", EXPORT_SCRIPT, files, store, target]
        return json.loads(subprocess.check_output(command, cwd=checkout))
    finally:
        command = [sys.executable, "-m", "psr", "db", "stop", "--db", store]
        subprocess.run(command, cwd=checkout, stdout=subprocess.DEVNULL)


def compare_exports(released, current):
    """Assert that the columns of `released` have equal values in `current`."""
    for view, keys in COMPARED_VIEWS.items():
        condition = COMPARED_ROWS.format(keys.partition(",")[0])
        query = f"FROM features.{view} WHERE {condition} ORDER BY {keys}"
        expected, actual = (database.sql(query).df() for database in (released, current))
        assert len(expected) == len(actual) > 0, view
        numbers = expected.drop(columns="athlete_id").select_dtypes("number").columns
        np.testing.assert_allclose(
            actual[numbers].astype(float), expected[numbers].astype(float), 1e-9, 1e-9, err_msg=view
        )
    print(f"Equal values in: {', '.join(COMPARED_VIEWS)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="A checkout of release 0.2.0.")
    parser.add_argument("--athletes", type=int, default=30)
    parser.add_argument("--recordings", type=int, default=0, help="FIT files per athlete.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        directory.chmod(0o711)
        write_squad_files(directory / "files", arguments.athletes, arguments.recordings)
        checkouts = {"released": arguments.checkout, "current": Path(__file__).parents[1]}
        times = []
        for name, checkout in checkouts.items():
            target = directory / f"{name}.duckdb"
            elapsed_s, client_s, backend_s = measure_export(checkout, directory / "files", target)
            times.append(np.array([elapsed_s, client_s + backend_s]))
            print(
                f"{name}: {elapsed_s:.1f} s, CPU {client_s:.1f} s in the client and "
                f"{backend_s:.1f} s in the backend, {target.stat().st_size / 1e6:.0f} MB"
            )
        print("Times as fast: {:.1f} elapsed, {:.1f} in CPU time".format(*times[0] / times[1]))
        databases = [duckdb.connect(directory / f"{name}.duckdb") for name in checkouts]
        compare_exports(*databases)
        for condition in "athlete = 'Simulated 0' AND day = '2025-06-01'", "true":
            for name, database in zip(checkouts, databases, strict=True):
                start = time.perf_counter()
                database.execute(f"SELECT avg(sum_load) FROM features.uniform WHERE {condition}")
                seconds = time.perf_counter() - start
                print(f"{name}: a column of features.uniform WHERE {condition}: {seconds:.2f} s")
        for database in databases:
            database.close()


if __name__ == "__main__":
    main()
