"""`psr analyse`, first and warm, beside importing pandas and psycopg: python -m benchmarks.startup

The first run has an empty numba cache. CPU seconds are those of the command's processes and of the
PostgreSQL server. Every run must print the same result.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd
import psutil

from benchmarks.careers import open_temporary_store
from benchmarks.everything.inputs import prepare_career
from benchmarks.processes import PSR


def measure_command(arguments, server, cache_directory):
    """Return the output of `arguments`, its elapsed time, and its CPU time with `server`'s."""

    def read_clocks():
        cpu_s = sum(sum(process.cpu_times()[2:4]) for process in (psutil.Process(), server))
        return np.array([time.perf_counter(), cpu_s])

    start, environment = read_clocks(), os.environ | {"NUMBA_CACHE_DIR": cache_directory}
    output = subprocess.run(arguments, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return output, read_clocks() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--depth", default="1")
    arguments = parser.parse_args()
    seconds, outputs = {"imports": [], "first": [], "warm": []}, set()
    with open_temporary_store() as repository:
        athlete = prepare_career(repository, np.random.default_rng(1), 1, None)["athlete"]
        repository.sql("VACUUM ANALYZE")
        server = psutil.Process(repository.connection.info.backend_pid).parent()
        imports = [sys.executable, "-c", "import pandas, psycopg"]
        analyse = [*PSR, "analyse", "--athlete", athlete, "--depth", arguments.depth]
        analyse += ["--db", repository.url()]
        for _ in range(arguments.repeats):
            with tempfile.TemporaryDirectory() as cache_directory:
                seconds["imports"].append(measure_command(imports, server, cache_directory)[1])
                for label in "first", "warm":
                    output, cost = measure_command(analyse, server, cache_directory)
                    outputs.add(output)
                    seconds[label].append(cost)
    assert len(outputs) == 1, outputs
    minima = {label: np.min(costs, axis=0) for label, costs in seconds.items()}
    minima["warm / imports"] = minima["warm"] / minima["imports"]
    minima["first / warm"] = minima["first"] / minima["warm"]
    print(pd.DataFrame(minima, ["elapsed", "cpu"]).T.round(2))


if __name__ == "__main__":
    main()
