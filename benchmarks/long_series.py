"""The time of a forecast and a fitness fit, by the number of results.

python -m benchmarks.long_series
"""

import resource
import time

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.careers import open_temporary_store
from benchmarks.everything.inputs import TODAY
from psr.methods.forecast.dataset import ForecastDataset
from psr.methods.forecast.rolling_origin import run_rolling_origin
from tests.support.club import store_club

MEASURE_COUNT = 5


def print_cost(label, function, *args):
    start, cpu_start = time.perf_counter(), time.process_time()
    function(*args)
    wall_s, cpu_s = time.perf_counter() - start, time.process_time() - cpu_start
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{label}: {wall_s:.2f} s, {cpu_s:.2f} CPU s, peak so far {peak_mb} MB", flush=True)


def simulate_daily_history(row_count):
    rng = np.random.default_rng(0)
    readings = rng.normal(size=(row_count, MEASURE_COUNT, 3))
    value = readings[:, 0, 0] + rng.normal(size=row_count)
    return ForecastDataset(np.arange(row_count), np.zeros(row_count, int), value, readings, False)


@threadpool_limits.wrap(1)
def main():
    run_rolling_origin(simulate_daily_history(30))  # Loads the compiled kernels.
    for row_count in (1_200, 12_000):
        history = simulate_daily_history(row_count)
        print_cost(f"Forecast backtest, {row_count} results", run_rolling_origin, history)
    with open_temporary_store() as repository:
        for scale in (1, 10):
            (name,) = store_club(repository, 1, 5 * scale, 55 * scale, TODAY, seed=0)
            for run in ("first", "second", "third"):
                print_cost(f"Fitness, {55 * scale} races, {run} run", repository.fitness, name)
            repository.sql("UPDATE psr.athlete SET name = %s WHERE name = %s", [str(scale), name])


if __name__ == "__main__":
    main()
