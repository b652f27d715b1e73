"""Time and memory of `psr plan`: python -m benchmarks.plan_speed [CHECKOUT_OF_0.2.0]"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from psr.simulation.skater import sample_race_days, simulate_training_log

LOG_DAYS, RACE_COUNT, READING_COUNT = 3100, 60, 3000
RUN_COUNT = 2  # The first can include compilation, so the fastest is reported.


def run_command(checkout, *arguments):
    """Return the wall seconds, CPU seconds and peak megabytes of psr in `checkout`."""
    start, command = time.perf_counter(), [sys.executable, "-m", "psr", *map(str, arguments)]
    process = subprocess.Popen(command, cwd=checkout, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed in {checkout}.")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def write_files(directory):
    """Write a simulated skater's log, races and readings. Return the log's last day."""
    rng = np.random.default_rng(0)
    log = simulate_training_log(rng, "2015-01-05", LOG_DAYS)
    days = pd.date_range(end=log["day"].max(), periods=READING_COUNT)
    daily = (log["duration_min"] * log["intensity"]).groupby(log["day"]).sum()
    fatigue = daily.asfreq("D", fill_value=0).shift().ewm(span=7).mean()[days]
    readiness = (7 - fatigue / fatigue.std() / 3 + rng.normal(0, 0.7, len(days))).clip(1, 10)
    times = rng.normal(120, 1, RACE_COUNT).round(2)
    tables = {
        "log": log.rename(columns={"day": "date"}),
        "races": {"date": sample_race_days(rng, log, RACE_COUNT), "event": "1500m", "time": times},
        "readings": {"date": days, "readiness": readiness.round(1).to_numpy()},
    }
    for name, table in tables.items():
        pd.DataFrame(table).to_csv(directory / f"{name}.csv", index=False)
    return days[-1]


def measure_plans(label, checkout, directory, last_day, week_count, targets):
    database = ["--db", directory / label]
    race = last_day + pd.Timedelta(days=7 * week_count + 1)
    try:
        run_command(checkout, "load", *directory.glob("*.csv"), "--athlete", "skater", *database)
        for target in targets:
            options = ["--race", race.date(), "--days", 7 * week_count, *target, "--json"]
            runs = [run_command(checkout, "plan", *options, *database) for _ in range(RUN_COUNT)]
            wall_s, cpu_s, peak_mb = min(runs)
            print(
                f"{label}, {week_count} weeks, {' '.join(target)}: "
                f"{wall_s:.1f} s, {cpu_s:.1f} s of CPU, {peak_mb:.0f} MB",
                flush=True,
            )
    finally:
        run_command(checkout, "db", "stop", *database)


if __name__ == "__main__":
    races, readings = ["--event", "1500m"], ["--reading", "readiness"]
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        directory.chmod(0o755)  # Under root, the database server runs as another user.
        last_day = write_files(directory)
        measure_plans("current", Path.cwd(), directory, last_day, 12, [races, readings])
        for checkout in sys.argv[1:]:
            measure_plans("0.2.0", checkout, directory, last_day, 8, [races])
