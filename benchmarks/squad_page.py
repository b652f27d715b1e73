"""The processor time of the squad page, beside that of another checkout, on equal stores.

Each simulated athlete has three years of sessions and a year of four readings. A third have a gap
in their log. The time is that of the dashboard plus PostgreSQL.

    python -m benchmarks.squad_page OTHER_CHECKOUT STORE_DIRECTORY [ATHLETES]
"""

import statistics
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import psycopg

REPEATS = 3
POPULATE = """
    SET session_replication_role = replica; SELECT setseed(0);
    INSERT INTO psr.athlete (name) SELECT 'Simulated ' || n FROM generate_series(1, {}) AS n;
    INSERT INTO psr.exercise (athlete_id, day, duration_min, intensity)
    SELECT id, current_date - age, 30 + round(60 * random()), 2 + round(6 * random())
    FROM psr.athlete, generate_series(1, 1096) AS age, generate_series(1, 2) AS session
    WHERE (id + 3 * age + 4 * session) % 7 < 4 AND (id % 3 > 0 OR age NOT BETWEEN 300 AND 330)
    ORDER BY id, age DESC;
    INSERT INTO psr.readiness (athlete_id, day, measure, value)
    SELECT id, current_date - age, measure, round(mean * (0.8 + 0.4 * random()))
    FROM psr.athlete, generate_series(0, 365) AS age,
         (VALUES ('hrv', 70), ('resting_pulse', 50), ('sleep', 8), ('readiness', 7))
             AS measures (measure, mean)
    ORDER BY id, age DESC"""


@contextmanager
def serve_store(checkout, directory, athlete_count):
    """Yield a client, a connection to the store, and the server process of `checkout`."""

    def start_command(*arguments):
        command = [sys.executable, "-m", "psr", *arguments, "--db", directory]
        return subprocess.Popen(command, cwd=checkout, stdout=subprocess.PIPE, text=True)

    with start_command("serve", "--port", "0") as server:
        try:
            link = server.stdout.readline().split()[-1]
            url = start_command("db", "url").communicate()[0].strip()
            with (
                psycopg.connect(url, autocommit=True) as connection,
                httpx.Client(follow_redirects=True, trust_env=False, timeout=600) as client,
            ):
                if not connection.execute("SELECT FROM psr.athlete").rowcount:
                    connection.execute(POPULATE.format(athlete_count))
                    connection.execute("VACUUM ANALYZE")
                client.base_url = link.partition("?")[0]
                client.get(link)
                yield client, connection, server
        finally:
            server.terminate()
            server.wait()
            start_command("db", "stop").communicate()


def measure_view(client, connection, server, is_changed):
    """Return the seconds of processor time of one view: in the dashboard, and in PostgreSQL."""
    view_count = 1 if is_changed else 5  # Processor times have a resolution of 10 ms.
    if is_changed:
        connection.execute("""INSERT INTO psr.exercise (athlete_id, day, duration_min, intensity)
                              VALUES (1, current_date - 1, 10, 2)""")
    query = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend'"
    groups = [server.pid], [pid for (pid,) in connection.execute(query)]

    def read_times():
        return [sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids) for pids in groups]

    before = read_times()
    for _ in range(view_count):
        client.get("/squad").raise_for_status()
    return [(end - start) / view_count for start, end in zip(before, read_times(), strict=True)]


def main(other_checkout, directory, athlete_count=300):
    for name, checkout in ("this", Path.cwd()), ("other", other_checkout):
        with serve_store(checkout, Path(directory, name), int(athlete_count)) as handles:
            for label, is_changed in ("after an entry", True), ("unchanged", False):
                times = [measure_view(*handles, is_changed) for _ in range(REPEATS)]
                dashboard_s, database_s = map(statistics.median, zip(*times, strict=True))
                print(f"{name}, {label}: dashboard {dashboard_s:.3f} s, store {database_s:.3f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
