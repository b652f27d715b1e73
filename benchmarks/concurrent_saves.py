"""How long 40 simulated athletes take to save a session, with and without a concurrent upload.

Each athlete has a login. In each round all of them save at once, through `psr serve` on loopback,
and receive the page that confirms it. The coach's upload is a team log of 100,000 rows that covers
the same athletes and days; it is previewed and then confirmed. The target ratio is at most 3.

    python -m benchmarks.concurrent_saves [ROW_COUNT]
"""

import re
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import date, timedelta
from itertools import count

import httpx
import numpy as np
import pandas as pd

from benchmarks.careers import open_temporary_store
from psr.jobs import users

ATHLETE_COUNT, BASELINE_ROUND_COUNT = 40, 5


def create_team_log(names, row_count):
    """Return a CSV file with one session per athlete and day, up to today."""
    rng = np.random.default_rng(0)
    days = pd.date_range(end=date.today(), periods=row_count // len(names))
    log = pd.MultiIndex.from_product([days, names], names=["date", "athlete"]).to_frame(index=False)
    log["duration_min"] = rng.integers(20, 150, len(log))
    log["intensity"] = rng.integers(1, 11, len(log))
    return log.to_csv(index=False).encode()


@contextmanager
def run_server(repository):
    """Yield the URL of a dashboard with logins."""
    repository.schedule_backups(0, 1)  # A backup would compete with the timed requests.
    db = "postgresql://?" + "&".join(repository.connection.info.dsn.split())
    command = [sys.executable, "-m", "psr", "serve", "--logins", "--port", "0", "--db", db]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


@contextmanager
def open_client(url, repository, login, role, athletes):
    """Create the user `login`, and yield an HTTP client that is signed in with it."""
    password = users.add(repository.connection, login, role, athletes=athletes)
    with httpx.Client(base_url=url, follow_redirects=True, trust_env=False, timeout=600) as client:
        client.post("/login", data={"name": login, "password": password}).raise_for_status()
        yield client


def time_save(client, athlete_id, day):
    start = time.perf_counter()
    form = {"duration": "45", "intensity": "6"}
    response = client.post(f"/athletes/{athlete_id}/today/session?day={day}", data=form)
    assert "Saved" in response.raise_for_status().text
    return time.perf_counter() - start


def time_upload(client, content):
    """Return the seconds that the preview and the confirmation took."""
    start = time.perf_counter()
    preview = client.post("/load/files", files={"files": ("team.csv", content)}).raise_for_status()
    preview_end = time.perf_counter()
    form_html = preview.text.partition('action="/load/confirm"')[2].partition("</form>")[0]
    form = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form_html))
    assert "Loaded 1 file" in client.post("/load/confirm", data=form).raise_for_status().text
    return preview_end - start, time.perf_counter() - preview_end


def main(row_count=100_000):
    names = [f"Simulated athlete {number:02}" for number in range(1, ATHLETE_COUNT + 1)]
    content = create_team_log(names, row_count)
    with ExitStack() as stack:
        repository = stack.enter_context(open_temporary_store())
        repository.add_athletes(*names)
        athlete_ids = dict(
            repository.connection.execute("SELECT name, id FROM psr.athlete").fetchall()
        )
        url = stack.enter_context(run_server(repository))
        coach = stack.enter_context(open_client(url, repository, "coach", "coach", names))
        clients = {
            key: stack.enter_context(
                open_client(url, repository, f"athlete{key}", "athlete", [name])
            )
            for name, key in athlete_ids.items()
        }
        executor = stack.enter_context(ThreadPoolExecutor(ATHLETE_COUNT + 1))
        days = (date.today() - timedelta(offset) for offset in count())

        def time_round():
            day = next(days)
            return list(executor.map(lambda key: time_save(clients[key], key, day), clients))

        time_round()  # Compiles the templates.
        baseline = [seconds for _ in range(BASELINE_ROUND_COUNT) for seconds in time_round()]
        upload, concurrent = executor.submit(time_upload, coach, content), []
        while not upload.done():
            concurrent += time_round()
        preview_s, confirm_s = upload.result()
        query = "SELECT count(*) FROM psr.correction WHERE action = 'add'"
        (save_count,) = repository.connection.execute(query).fetchone()
        assert save_count == ATHLETE_COUNT + len(baseline) + len(concurrent)

    print(f"Upload of {row_count:,} rows: preview {preview_s:.1f} s, confirm {confirm_s:.1f} s")
    print(f"Saves: {len(baseline)} without it, {len(concurrent)} during it\n")
    print("| One save | Without upload | During upload | Ratio |\n|---|--:|--:|--:|")
    for label, aggregate in ("Median", statistics.median), ("Slowest", max):
        without_s, during_s = aggregate(baseline), aggregate(concurrent)
        print(f"| {label} | {without_s:.2f} s | {during_s:.2f} s | {during_s / without_s:.2f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
