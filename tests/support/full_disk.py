"""Run loads on a full disk, using small tmpfs mounts in a separate mount namespace."""

import json
import os
import shutil
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path

import numpy as np

import psr
from psr.store.local_server.server import LocalServer
from tests.support.fault_injection import FILE_KINDS, CommandProcess, LoadTrials

UNSHARE_COMMAND = ["unshare", "--map-root-user", "--mount"]
SEGMENT_BYTES = 16 * 2**20
MAX_FREE_BYTES = 400_000  # Less than any of the loads needs.


def can_mount(directory):
    command = [*UNSHARE_COMMAND, "mount", "-t", "tmpfs", "none", directory]
    return shutil.which("unshare") and not subprocess.run(command, capture_output=True).returncode


def run_full_disk_trials(directory, trial_count):
    """Run `trial_count` trials per kind of file, and return each one's disk, kind and output."""
    command = [
        *UNSHARE_COMMAND,
        sys.executable,
        "-m",
        "tests.support.full_disk",
        directory,
        str(trial_count),
    ]
    process = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return [json.loads(line) for line in process.stdout.splitlines()]


def _run_trial(trials, server, disks, free_bytes):
    with psr.connect(server.directory) as repo:
        trials.prepare_athlete(repo)
        if "log" in disks:
            _fill_wal(repo.connection, free_bytes)
    for name, disk in disks.items():
        with (disk / "ballast").open("wb") as ballast:
            remaining = free_bytes if name == "data" else 0
            os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(disk).free - remaining)
    loader = trials.start_loader()
    loader.wait_for_exit()
    query = "SELECT count(*) FROM psr.athlete"
    meanwhile = CommandProcess(
        trials.directory / "sql.txt", "sql", query, "--db", server.directory
    ).wait_for_exit()
    for disk in disks.values():
        (disk / "ballast").unlink()
    return {"load": trials.verify_recovery(loader), "meanwhile": meanwhile}


def _fill_wal(connection, free_bytes):
    """Write until `free_bytes` remain in the last segment of the write-ahead log."""
    connection.execute("CHECKPOINT")
    connection.execute("SELECT pg_switch_wal()")
    connection.execute("SELECT pg_logical_emit_message(true, 'filler', '')")
    remaining = f"""
        SELECT {SEGMENT_BYTES} * (SELECT count(*) FROM pg_ls_waldir() WHERE name >= file_name)
               - file_offset
        FROM pg_walfile_name_offset(pg_current_wal_insert_lsn())"""
    while (excess := connection.execute(remaining).fetchone()[0] - free_bytes) > 8192:
        write = "SELECT pg_logical_emit_message(true, 'filler', repeat('x', %s::int))"
        connection.execute(write, [excess * 0.9])


def main(directory, trial_count):
    data, log = directory / "data", directory / "log"
    for disk in data, log:
        disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m", "none", disk], check=True)
    server, rng = LocalServer(data / "store"), np.random.default_rng(0)
    try:
        server.start()
        server.stop()
        with (server.data_directory / "postgresql.conf").open("a") as settings:
            settings.write("wal_recycle = off\n")  # Otherwise old segments would fill the WAL disk.
        shutil.move(server.data_directory / "pg_wal", log)
        (server.data_directory / "pg_wal").symlink_to(log / "pg_wal")
        full_disks = cycle([{"data": data}, {"log": log}, {"log": log, "data": data}])
        for kind in FILE_KINDS:
            trials = LoadTrials(server.directory, directory / kind, kind)
            for disks in islice(full_disks, trial_count):
                output = _run_trial(
                    trials, server, disks, int(rng.integers(30_000, MAX_FREE_BYTES))
                )
                print(json.dumps({"full": " and ".join(disks), "kind": kind} | output))
            trials.check_all()
    finally:
        server.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]))
