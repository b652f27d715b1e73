"""A CSV log beside COPY, and PSR's export beside that log: python -m benchmarks.loading

CPU seconds include PostgreSQL's. All three must store the same sessions.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.careers import open_temporary_store
from psr.simulation.skater import simulate_training_log

COLUMNS = "day, part_of_day, duration_min, intensity, type"
CHECKSUM = f"""SELECT count(*), sum(hashtext((name, {COLUMNS})::text))
               FROM {{}} JOIN psr.athlete ON athlete.id = athlete_id"""
DAYS_PER_ATHLETE = 3650


def simulate_log(row_count):
    rng, logs = np.random.default_rng(0), []
    while sum(map(len, logs)) < row_count:
        log = simulate_training_log(rng, "2010-05-03", DAYS_PER_ATHLETE)
        logs.append(log.assign(athlete=f"Simulated {len(logs) + 1}"))
    return pd.concat(logs).head(row_count)


def measure_seconds(connection, function):
    """Return the elapsed time of `function`, and the CPU time of this process and its backend."""
    backend = psutil.Process(connection.info.backend_pid)

    def read_clocks():
        return np.array([time.perf_counter(), time.process_time(), sum(backend.cpu_times()[:2])])

    start = read_clocks()
    function()
    elapsed, python, postgresql = read_clocks() - start
    return {"elapsed": elapsed, "cpu": python + postgresql, "of which PostgreSQL": postgresql}


def copy_rows(connection, path):
    statement = f"COPY public.plain ({COLUMNS}, athlete_id) FROM STDIN (FORMAT csv, HEADER)"
    with connection.cursor().copy(statement) as copy:
        copy.write(path.read_bytes())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--format", choices=["parquet", "csv", "duckdb"], default="parquet")
    arguments = parser.parse_args()
    log = simulate_log(arguments.rows)
    with open_temporary_store() as repository, tempfile.TemporaryDirectory() as name:
        connection, directory, costs, checksums = repository.connection, Path(name), {}, set()
        export = directory / f"export.{arguments.format}"

        def record_cost(label, table, function):
            costs[label] = measure_seconds(connection, function)
            checksums.add(connection.execute(CHECKSUM.format(table)).fetchone())

        def load_file(label, path):
            connection.execute("TRUNCATE psr.athlete, psr.load, psr.source_file CASCADE")
            record_cost(label, "psr.exercise", partial(repository.load, path))

        # The first load and export import their modules.
        repository.load(log.head(5))
        repository.export(export)
        log.to_csv(directory / "log.csv", index=False)
        load_file("CSV log", directory / "log.csv")

        ids = dict(connection.execute("SELECT name, id FROM psr.athlete").fetchall())
        log.assign(athlete=log["athlete"].map(ids)).to_csv(directory / "plain.csv", index=False)
        connection.execute("CREATE TABLE public.plain (LIKE psr.exercise INCLUDING ALL)")
        record_cost("COPY", "public.plain", partial(copy_rows, connection, directory / "plain.csv"))
        connection.execute("DROP TABLE public.plain")

        repository.export(export, overwrite=True)
        load_file("export", export)
    assert len(checksums) == 1, checksums
    table = pd.DataFrame(costs).T
    table.loc["CSV log / COPY"] = table.loc["CSV log"] / table.loc["COPY"]
    table.loc["export / CSV log"] = table.loc["export"] / table.loc["CSV log"]
    print(f"{len(log):,} sessions of {len(ids)} athletes, in seconds\n{table.round(2)}")


if __name__ == "__main__":
    main()
