"""Squad-wide jobs: in this process, on other processes, and on a real Dask cluster."""

import json
import os
import pickle
import socket

import numpy as np
import psutil
import pytest

import psr
from psr import PsrError
from psr.jobs import batch, executors
from psr.parallel import ThreadExecutor, run_on_executor, use_executor
from tests.jobs.test_squad import store_squad
from tests.support.federation import simulate_run_file
from tests.support.users import add_user

FAST_OPTIONS = {"specifiers": False, "shuffles": 199, "seed": 3}
LOCAL_CLUSTER_OPTIONS = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
NAMES = [f"skater {number}" for number in range(4)]


@pytest.fixture(scope="module")
def squad_url(create_database):
    return create_database()


@pytest.fixture(scope="module")
def squad_repository(squad_url, tmp_path_factory):
    """Four athletes with races, one of them with recordings too, and one without data."""
    directory, rng = tmp_path_factory.mktemp("runs"), np.random.default_rng(0)
    with psr.connect(squad_url) as repository:
        store_squad(repository, [24] * 4, lambda number: 5 * (number == 0))
        repository.add_athletes("<b>newcomer</b>")
        for day in repository.sql(
            "SELECT day FROM psr.calendar WHERE day > '2025-01-01' LIMIT 6"
        ).day:
            (directory / f"{day:%F}.fit").write_bytes(simulate_run_file(rng, day))
        repository.load(directory, athlete=NAMES[1])
        yield repository


@pytest.fixture(scope="module")
def serial_results(squad_repository):
    with use_executor(ThreadExecutor(worker_count=1)):
        return {name: squad_repository.analyse(name, **FAST_OPTIONS).to_dict() for name in NAMES}


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, **LOCAL_CLUSTER_OPTIONS) as running:
        yield running


class MissingModule:
    """Raises on use, as the lazy import of an uninstalled package does."""

    def __getattr__(self, name):
        raise ModuleNotFoundError(name)


def get_results(summary):
    return {outcome.athlete: outcome.result for outcome in summary.outcomes if outcome.result}


def create_worker_killer(cluster, killed_pids):
    """Return a progress callback that kills one busy worker of `cluster`, once."""

    def progress(completed, total):
        with cluster.get_client() as client:
            busy = [worker for worker, tasks in client.processing().items() if tasks]
            if busy and not killed_pids:
                killed_pids.append(client.run(os.getpid, workers=busy[:1])[busy[0]])
                psutil.Process(killed_pids[0]).kill()

    return progress


@pytest.mark.slow
def test_each_athlete_gets_a_result_or_a_reason(
    squad_repository, serial_results, tmp_path, open_page
):
    summary = squad_repository.each("analyse", **FAST_OPTIONS)
    summary.save_report(tmp_path / "each.html")
    page = open_page(tmp_path / "each.html", width=380)
    page.click("summary")

    assert get_results(summary) == serial_results
    assert summary.table["status"].tolist() == ["skipped"] + ["done"] * 4
    assert "beat" in summary["skater 0"].summary
    assert "5 athletes: 4 done, 1 skipped, 0 failed." in str(summary)
    assert "<b>newcomer</b> has no races" in page.inner_text("main")
    assert "24 races" in page.inner_text("pre")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


@pytest.mark.slow
def test_dead_process_fails_only_its_athlete(squad_repository, serial_results, monkeypatch):
    monkeypatch.setattr(batch, "MIN_PARALLEL_WORK_S", -1)
    monkeypatch.setattr(executors, "cpu_count", lambda: 2)

    def job(name):
        if name == "skater 1":
            run_on_executor(os._exit, 1)
        if name == "skater 2":
            run_on_executor(divmod, 1, 0)
        return squad_repository.analyse(name, **FAST_OPTIONS)

    summary = batch.run_batch(squad_repository.connection, "analyse", job)

    assert get_results(summary) == {name: serial_results[name] for name in ("skater 0", "skater 3")}
    assert "died" in summary["skater 1"].summary
    assert summary["skater 2"].summary.startswith("ZeroDivisionError")


@pytest.mark.slow
def test_short_batch_starts_no_processes(squad_repository, monkeypatch):
    monkeypatch.setattr(executors.ProcessExecutor, "run", None)

    assert squad_repository.each("analyse", feature="sum_load_7", shuffles=199).count("done") == 4


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("fitness", {"fix": {"tau_fit": 50, "tau_del": 5, "tau_fat": 15}}),
        ("profile", {}),
        ("patterns", {"support": 0.9}),
        ("forecast", {"feature": "sum_load_7"}),
    ],
)
@pytest.mark.slow
def test_cluster_returns_equal_results_and_receives_no_name_or_login(
    squad_repository, cluster, command, options, monkeypatch
):
    payloads, run = [], executors.ClusterExecutor.run

    def record_and_run(self, task):
        payloads.append(pickle.dumps([a for a in task.args if not callable(a)]))
        return run(self, task)

    monkeypatch.setattr(executors.ClusterExecutor, "run", record_and_run)
    local = squad_repository.each(command, **options)
    remote = squad_repository.each(command, cluster=cluster.scheduler_address, **options)

    assert [o.text for o in remote.outcomes] == [o.text for o in local.outcomes]
    assert command == "forecast" or get_results(remote) == get_results(
        local
    )  # Forecasts are numbered.
    assert remote.count("done") and not remote.count("failed")
    assert payloads and not any(b"skater" in task or b"socket" in task for task in payloads)


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.slow
def test_cluster_returns_equal_results_after_worker_is_killed(
    squad_repository, serial_results, cluster, pooled
):
    cluster.wait_for_workers(2)
    killed_pids = []
    remote = {
        "cluster": cluster.scheduler_address,
        "progress": create_worker_killer(cluster, killed_pids),
    }
    if pooled:
        options = FAST_OPTIONS | {"squad": True, "depth": 2, "shuffles": 999}
        with use_executor(ThreadExecutor(worker_count=1)):
            expected = squad_repository.analyse(**options).to_dict()
        assert squad_repository.analyse(**options, **remote).to_dict() == expected
    else:
        assert (
            get_results(squad_repository.each("analyse", **FAST_OPTIONS, **remote))
            == serial_results
        )
    assert killed_pids


@pytest.mark.slow
def test_unreachable_or_uninstalled_cluster_is_rejected(squad_repository, monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_TIMEOUT_S", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(PsrError, match="No Dask scheduler answers"):
            squad_repository.each("analyse", cluster=address)
        monkeypatch.setattr(executors, "distributed", MissingModule())
        with pytest.raises(PsrError, match=r"pip install .*\[cluster\]"):
            squad_repository.analyse(squad=True, cluster=address)


@pytest.mark.slow
def test_empty_cluster_is_rejected_and_lost_cluster_fails_the_job(squad_repository, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(executors, "CONNECT_TIMEOUT_S", 2)
    with LocalCluster(
        n_workers=0, processes=False, threads_per_worker=1, **LOCAL_CLUSTER_OPTIONS, protocol="tcp"
    ) as small_cluster:
        address = small_cluster.scheduler_address
        with pytest.raises(PsrError, match="has no workers"):
            squad_repository.each("analyse", cluster=address)
        small_cluster.scale(1)
        small_cluster.wait_for_workers(1)

        def close(completed, total):
            if completed == 2:
                small_cluster.close()

        summary = squad_repository.each("analyse", cluster=address, progress=close, **FAST_OPTIONS)

    assert summary["skater 0"].status == "done"
    assert "has lost its scheduler" in summary["skater 3"].summary


@pytest.mark.slow
def test_coach_sends_only_own_squad_to_cluster(squad_url, serial_results, cluster):
    with add_user(squad_url, "coach", *NAMES[:2]).connect() as coach:
        summary = coach.each("analyse", cluster=cluster.scheduler_address, **FAST_OPTIONS)

    assert summary.table["athlete"].tolist() == NAMES[:2]
    assert get_results(summary) == {name: serial_results[name] for name in NAMES[:2]}


@pytest.mark.slow
def test_invalid_argument_raises_once(squad_repository):
    with pytest.raises(PsrError) as raised:
        squad_repository.each("analyse", depth=9)

    assert (raised.value.parameter, raised.value.value) == ("depth", 9)


@pytest.mark.slow
def test_command_lists_all_athletes_as_json(repository, run_cli):
    store_squad(repository, [12, 12], lambda _: 0)
    repository.add_athletes("newcomer")

    document = json.loads(run_cli("analyse", "--each", "--feature", "sum_load_7", "--json").stdout)

    assert [document[status] for status in ("done", "skipped", "failed")] == [2, 1, 0]
    assert document["athletes"][1]["result"]["n"] == 12
    assert "3 skipped" in run_cli("patterns", "--each", fails=True).stdout


def test_false_discovery_rate_is_controlled_over_tested_athletes():
    outcomes = [
        batch.AthleteOutcome(str(p), "done", "Slower.", p_value=p) for p in (0.04, None, 0.001, 0.6)
    ]

    lucky, untested, clear, null = batch.control_false_discoveries(outcomes)

    assert [lucky.q_value, clear.q_value, null.q_value] == pytest.approx([0.06, 0.003, 0.6])
    assert [lucky.significant, untested.significant, clear.significant] == [False, None, True]
    assert "could be chance" in lucky.summary
    assert clear.summary == null.summary == "Slower."
