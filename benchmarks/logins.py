"""Time a coach's load under row-level security: python -m benchmarks.logins"""

import tempfile
import time
from pathlib import Path

import numpy as np

import psr
from benchmarks.careers import open_temporary_store
from psr.jobs import users
from psr.simulation.skater import simulate_training_log
from tests.support.club import store_club


def connect_as_user(repository, name, role, **options):
    password = users.add(repository.connection, name, role, **options)
    return psr.connect(users.sign_in(repository._db, name, password))


def main():
    with open_temporary_store() as repository, tempfile.TemporaryDirectory() as directory:
        store_club(repository, athletes=40, years=5, races=40, today="2025-06-30")
        repository.sql("VACUUM ANALYZE")
        with (
            connect_as_user(repository, "a", "coach", comments=True) as a,
            connect_as_user(repository, "b", "coach") as b,
        ):
            for name, user in (
                ("owner", repository),
                ("coach with comments", a),
                ("coach without", b),
            ):
                for years in 15, 150:
                    log = simulate_training_log(np.random.default_rng(0), "1901-01-01", 365 * 15)
                    sessions = log.loc[log.index.repeat(years // 15)].rename(
                        columns={"day": "date"}
                    )
                    athletes = [f"{name} {years} {n % (years // 15)}" for n in range(len(sessions))]
                    comments = [f"Simulated note {n}" for n in range(len(sessions))]
                    path = Path(directory) / f"{name} {years}.csv"
                    sessions.assign(athlete=athletes, comment=comments).to_csv(path, index=False)
                    start = time.perf_counter()
                    user.load(path)
                    print(
                        f"{name}: {len(sessions):,} sessions, {time.perf_counter() - start:.1f} s"
                    )


if __name__ == "__main__":
    main()
