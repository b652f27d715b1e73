"""Time the whole `psr load` of a history of device files, beside another checkout of PSR.

    python -m benchmarks.device_history BASELINE_CHECKOUT DIRECTORY... [--files N]

It loads N of the FIT, TCX and GPX files, evenly spaced by path, into an empty store with each
checkout. It then lists the columns whose stored values differ.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import psutil
import psycopg

from psr.errors import PsrError
from psr.loaders.devices import recording, summarizers
from psr.loaders.devices.formats import read_device_file
from psr.loaders.devices.summary import summarise_channels
from psr.store.local_server.server import LocalServer

CURRENT_CHECKOUT = Path(__file__).parent.parent
DEVICE_FILE_PATTERN = re.compile(r"\.(fit|tcx|gpx)(\.gz)?$", re.IGNORECASE)
SAMPLE_INTERVAL_S = 0.1
# For each compared table, the expression that identifies a row, and the join to its recording.
TABLES = {
    "recording": ("''", "parent.id = stored.id"),
    "recording_samples": ("''", "parent.id = recording_id"),
    "recording_length": ("number", "parent.id = recording_id"),
    "recording_profile": ("measure", "parent.id = recording_id"),
    "exercise": ("''", "parent.id = recording_id"),
}
# The values of these columns depend on the order or the time of the writes.
VOLATILE_COLUMN_PATTERN = re.compile(r"(^|_)id$|^(created|updated|changed)_at$")


@dataclass
class LoadCost:
    """`command_cpu_s` includes the workers. `megabytes` is the peak of the summed resident sets."""

    wall_s: float = 0
    command_cpu_s: float = 0
    main_cpu_s: float = 0
    postgres_cpu_s: float = 0
    megabytes: float = 0
    backend_megabytes: float = 0


def run_psr(checkout: Path, *arguments: object) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "psr", *map(str, arguments)]
    return subprocess.Popen(
        command, cwd=checkout, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


@contextmanager
def create_store(checkout: Path, warm_up_files: list[Path]) -> Iterator[LocalServer]:
    """Yield a store with only `warm_up_files`, whose load fills the caches of compiled code."""
    with tempfile.TemporaryDirectory() as name:
        server = LocalServer(Path(name))
        try:
            run_psr(checkout, "load", *warm_up_files, "--athlete", "other", "--db", name).wait()
            yield server
        finally:
            server.stop()


def read_server_cpu_s(postmaster: psutil.Process) -> float:
    """Return the CPU time of `postmaster` and of its running and terminated children."""
    total = sum(postmaster.cpu_times()[:4])
    for child in postmaster.children():
        with suppress(psutil.Error):
            total += sum(child.cpu_times()[:2])
    return total


def measure_load(checkout: Path, directory: Path, server: LocalServer) -> LoadCost:
    pid_line = (server.data_directory / "postmaster.pid").read_text().partition("\n")[0]
    postmaster, cost = psutil.Process(int(pid_line)), LoadCost()
    initial_cpu_s, start = read_server_cpu_s(postmaster), time.perf_counter()
    process = run_psr(checkout, "load", directory, "--athlete", "anna", "--db", server.directory)
    main_process = psutil.Process(process.pid)
    while not (status := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            processes = [main_process, *main_process.children(recursive=True)]
            cost.megabytes = max(cost.megabytes, sum(p.memory_info().rss for p in processes) / 1e6)
            cost.main_cpu_s = sum(main_process.cpu_times()[:2])
            memory = [child.memory_info() for child in postmaster.children()]
            private_mb = sum(usage.rss - usage.shared for usage in memory) / 1e6
            cost.backend_megabytes = max(cost.backend_megabytes, private_mb)
        time.sleep(SAMPLE_INTERVAL_S)
    cost.wall_s = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status[1])
    cost.command_cpu_s = status[2].ru_utime + status[2].ru_stime
    time.sleep(SAMPLE_INTERVAL_S)  # The postmaster reaps the backend.
    cost.postgres_cpu_s = read_server_cpu_s(postmaster) - initial_cpu_s
    return cost


def read_value_hashes(server: LocalServer) -> dict[str, dict[str, dict[str, int]]]:
    """Return a hash of each stored value, by table, row and column."""
    hashes = {}
    with psycopg.connect(server.url) as connection:
        for table, (key, condition) in TABLES.items():
            description = connection.execute(f"SELECT * FROM psr.{table} LIMIT 0").description
            columns = [c for c in description if not VOLATILE_COLUMN_PATTERN.search(c.name)]
            values = ", ".join(f'hash_record(ROW(stored."{c.name}"))' for c in columns)
            rows = connection.execute(f"""
                SELECT parent.digest || {key}, {values}
                FROM psr.{table} AS stored JOIN psr.recording AS parent ON {condition}
                WHERE parent.athlete_id = (SELECT id FROM psr.athlete WHERE name = 'anna')""")
            names = [column.name for column in columns]
            hashes[table] = {row[0]: dict(zip(names, row[1:], strict=True)) for row in rows}
    return hashes


def print_differences(expected_tables, actual_tables) -> None:
    for table, expected in expected_tables.items():
        actual = actual_tables[table]
        shared_keys = expected.keys() & actual.keys()
        counts: dict[str, int] = {}
        for key in shared_keys:
            for column, value in expected[key].items():
                if actual[key].get(column, value) != value:
                    counts[column] = counts.get(column, 0) + 1
        print(
            f"  {table}: {len(expected):,} and {len(actual):,} rows, {len(shared_keys):,} in both. "
            f"Differences: {counts or 'none'}."
        )


def measure_summary_cpu_s(paths: list[Path]) -> float:
    """Return the mean CPU time per file of the summaries that release 0.2.0 does not compute."""
    total_s = 0.0

    def add_timing(function):
        def call_timed(*arguments):
            nonlocal total_s
            start = time.thread_time()
            result = function(*arguments)
            total_s += time.thread_time() - start
            return result

        return call_timed

    timed = [s if s is summarise_channels else add_timing(s) for s in summarizers.SUMMARIZERS]
    with (
        patch.object(summarizers, "SUMMARIZERS", timed),
        patch.object(recording, "build_lap_columns", add_timing(recording.build_lap_columns)),
    ):
        for _ in range(2):  # The first pass loads the compiled code.
            total_s = 0.0
            for path in paths:
                with suppress(PsrError):
                    read_device_file(path.read_bytes())
    return total_s / len(paths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path)
    parser.add_argument("directories", type=Path, nargs="+")
    parser.add_argument("--files", type=int, default=1000)
    arguments = parser.parse_args()
    paths = sorted(
        path.resolve()
        for directory in arguments.directories
        for path in directory.rglob("*")
        if DEVICE_FILE_PATTERN.search(path.name)
    )
    file_count = min(arguments.files, len(paths))
    paths = [paths[index * len(paths) // file_count] for index in range(file_count)]
    costs, hashes = [], []
    with tempfile.TemporaryDirectory() as name:
        for index, path in enumerate(paths):
            Path(name, f"{index:05}-{path.name}").write_bytes(path.read_bytes())
        for checkout in (arguments.baseline.resolve(), CURRENT_CHECKOUT):
            with create_store(checkout, paths[:: max(file_count // 8, 1)]) as server:
                costs.append(cost := measure_load(checkout, Path(name), server))
                hashes.append(read_value_hashes(server))
            if not hashes[-1]["recording"]:
                sys.exit(f"psr load stored no recording in {checkout}.")
            print(
                f"{checkout}: {file_count:,} files in {cost.wall_s:.1f} s. "
                f"CPU: main process {cost.main_cpu_s:.1f} s, "
                f"workers {cost.command_cpu_s - cost.main_cpu_s:.1f} s, "
                f"PostgreSQL {cost.postgres_cpu_s:.1f} s. Memory: {cost.megabytes:.0f} MB, "
                f"and {cost.backend_megabytes:.0f} MB in PostgreSQL besides its shared buffers."
            )
    baseline_cpu_s, cpu_s = (cost.command_cpu_s + cost.postgres_cpu_s for cost in costs)
    print(
        f"{costs[0].wall_s / costs[1].wall_s:.2f} times as fast by wall time, and "
        f"{baseline_cpu_s / cpu_s:.2f} by CPU time. Load average {os.getloadavg()[0]:.1f}."
    )
    summary_s = file_count * measure_summary_cpu_s(paths[::10])
    print(
        f"The summaries added since 0.2.0 take {summary_s / file_count * 1e3:.1f} ms a file, "
        f"and add {summary_s / (cpu_s - summary_s):.0%} to the load's CPU time."
    )
    print_differences(*hashes)


if __name__ == "__main__":
    main()
