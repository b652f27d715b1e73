"""Repeated trials of kills, full disks and concurrent loads: python -m benchmarks.durability"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from psr.store.local_server.server import LocalServer
from tests.support import full_disk
from tests.support.concurrent_loads import compare_concurrent_with_serial
from tests.support.fault_injection import FILE_KINDS, run_kill_trials


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100, help="of each victim, for each kind")
    parser.add_argument("--fills", type=int, default=10, help="of each disk, for each kind")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name).resolve()
        stores = [directory / store for store in ("killed", "shared", "alone")]
        try:
            for process_name in "server", "loader":
                for kind in FILE_KINDS:
                    files = directory / f"{process_name} {kind}"
                    outcomes = run_kill_trials(
                        stores[0], files, kind, process_name, arguments.kills
                    )
                    print(f"Killing the {process_name}, {kind}: {dict(outcomes)}", flush=True)
            read_count, states = compare_concurrent_with_serial(
                *stores[1:], directory, days=5 * 365
            )
            print(f"8 loaders, 20 readers: the same store; {read_count} looks saw {states} states")
        finally:
            for store in stores:
                LocalServer(store).stop()
        if not full_disk.can_mount(directory):
            raise SystemExit("No full disks: a small disk cannot be mounted here.")
        outcome_counts = Counter(
            (trial["full"], trial["load"][1].partition(".")[0], trial["meanwhile"][0] == 0)
            for trial in full_disk.run_full_disk_trials(directory, 3 * arguments.fills)
        )
        for (full, message, readable), count in sorted(outcome_counts.items()):
            print(f"Full {full}, {count} times: {message}. Readable meanwhile: {readable}")


if __name__ == "__main__":
    main()
