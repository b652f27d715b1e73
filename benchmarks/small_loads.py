"""Small tables, beside another release: python -m benchmarks.small_loads [CHECKOUT...]

CPU seconds include PostgreSQL's. The footballers' files are skipped where they are absent.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil

import psr

FOOTBALL = Path(__file__).parents[2] / "shared" / "data" / "tables" / "football"
TOTALS = """SELECT (SELECT count(*) FROM psr.exercise), (SELECT count(*) FROM psr.readiness),
                   (SELECT sum(duration_min * intensity) FROM psr.exercise),
                   (SELECT sum(value) FROM psr.readiness)"""
REPEAT_COUNT = 3


def measure_loads(directory):
    """Return the minimum CPU time and the stored totals of each file, by the public interface."""
    rows = "".join(f"Simulated,2024-03-0{day},60,5\n" for day in range(1, 6))
    (small_log := directory / "five rows.csv").write_text(f"athlete,date,duration,rpe\n{rows}")
    paths = [small_log, FOOTBALL / "session.csv", FOOTBALL / "wellness" / "readiness.csv"]
    results = {}
    with psr.connect(directory / "store") as repository:
        backend = psutil.Process(repository.connection.info.backend_pid)
        for path in filter(Path.exists, paths):
            seconds = []
            for _ in range(REPEAT_COUNT):
                repository.sql("TRUNCATE psr.athlete, psr.load, psr.source_file CASCADE")
                start = time.process_time() + sum(backend.cpu_times()[:2])
                repository.load(path)
                seconds.append(time.process_time() + sum(backend.cpu_times()[:2]) - start)
            results[path.name] = min(seconds), repository.connection.execute(TOTALS).fetchone()
    return results


def measure_checkout(checkout):
    """Run `measure_loads` in a process that imports psr from the directory `checkout`."""
    with tempfile.TemporaryDirectory() as name:
        code = f"import runpy; runpy.run_path({__file__!r})['print_results']({name!r})"
        try:
            return json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=checkout))
        finally:
            stop = [sys.executable, "-m", "psr", "db", "stop", "--db", f"{name}/store"]
            subprocess.run(stop, cwd=checkout, capture_output=True, check=False)


def print_results(directory):
    print(json.dumps(measure_loads(Path(directory))))


def main():
    results = {checkout: measure_checkout(checkout) for checkout in [".", *sys.argv[1:]]}
    seconds, totals = (pd.DataFrame(results).map(lambda cell, i=i: cell[i]) for i in (0, 1))
    print(seconds.round(3))
    assert totals.map(tuple).nunique(axis="columns").eq(1).all(), totals.to_dict()


if __name__ == "__main__":
    main()
