"""A few of each fault. `python -m benchmarks.durability` runs hundreds."""

import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import psycopg
import pytest

import psr
from psr.store.local_server import recovery
from psr.store.local_server.server import LocalServer
from tests.support import full_disk
from tests.support.concurrent_loads import compare_concurrent_with_serial
from tests.support.fault_injection import FILE_KINDS, run_kill_trials

BUSY_LOOP = "DO $$ BEGIN WHILE clock_timestamp() < now() + '1 min' LOOP END LOOP; END $$"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = LocalServer(tmp_path_factory.mktemp("killed"))
    with psr.connect(server.directory) as repository:
        repository.add_athletes("anna")
    yield server
    server.stop()


def is_store_intact(server):
    with psr.connect(server.directory) as repository:
        return "anna" in repository.athletes()["athlete"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["loader", "server"])
@pytest.mark.parametrize("kind", FILE_KINDS)
def test_kill_preserves_committed_loads_and_leaves_no_partial_file(server, tmp_path, kind, victim):
    kill_count = 3 if victim == "server" else 1  # The server has three ways to be killed.

    outcomes = run_kill_trials(
        server.directory, tmp_path / f"{victim} {kind}", kind, victim, kill_count
    )

    assert outcomes.total() - outcomes["the load had finished"] == kill_count


@pytest.mark.slow
def test_full_disk_is_reported_and_store_recovers_with_free_space(tmp_path):
    if not full_disk.can_mount(tmp_path):
        pytest.skip("a small disk cannot be mounted here: that takes Linux's user namespaces")

    trials = full_disk.run_full_disk_trials(tmp_path, 2)

    assert {trial["full"] for trial in trials} == {"data", "log", "log and data"}
    for trial in trials:
        assert trial["load"][0] == 1 and "disk" in trial["load"][1], trial
        assert trial["meanwhile"][0] == 0 or "disk is full" in trial["meanwhile"][1], trial


@pytest.mark.slow
def test_concurrent_loaders_and_readers_match_serial_load(create_database, tmp_path):
    read_count, state_count = compare_concurrent_with_serial(
        create_database(), create_database(), tmp_path, days=90
    )

    assert read_count >= state_count > 1


@pytest.mark.parametrize("holder", ["sleep 60", "true"], ids=["a stranger", "a zombie"])
def test_store_starts_when_server_pid_is_reused(server, holder):
    server.start()
    locks = [server.data_directory / "postmaster.pid", *server.socket_directory.glob("*.lock")]
    lock_contents = {lock: lock.read_text().partition("\n")[2] for lock in locks}
    server.stop()
    server.socket_directory.mkdir(mode=0o700, exist_ok=True)
    with subprocess.Popen(holder.split(), user=server.data_directory.stat().st_uid) as other:
        for lock, content in lock_contents.items():
            lock.write_text(f"{other.pid}\n{content}")

        assert is_store_intact(server)
        assert other.poll() == (0 if holder == "true" else None)
        other.kill()


def test_store_starts_when_a_busy_backend_outlives_the_server(server):
    with psr.connect(server.directory) as repository, ThreadPoolExecutor() as pool:
        backend = psutil.Process(repository.connection.info.backend_pid)
        query = pool.submit(repository.connection.execute, BUSY_LOOP)
        while backend.cmdline()[0].split()[-1] != "DO":
            time.sleep(0.01)
        recovery.find_postmaster(server.data_directory).kill()
        while server.is_running():
            time.sleep(0.01)

        assert is_store_intact(server)
        assert isinstance(query.exception(5), psycopg.OperationalError)


def test_store_starts_again_when_its_socket_was_deleted(server):
    server.start()
    shutil.rmtree(server.socket_directory)

    assert is_store_intact(server)
