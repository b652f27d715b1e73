"""How many of the public footballers are flagged, and how many injected illnesses are caught.

An illness shifts one active player's readings for 1 to 3 days up to a Monday, by a number of their
own standard deviations, rounded to the scale.

    python -m benchmarks.flags FOOTBALL_DIRECTORY_OR_STORE
"""

import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

import psr
from benchmarks.careers import open_temporary_store
from psr.jobs.flags.readings import score_readings
from psr.jobs.flags.signals import apply_limits
from psr.methods.baseline_scores import BASELINE_DAYS, HISTORY_DAYS, compute_moments
from psr.simulation.skater import simulate_drift
from psr.store.queries.squad_overview import read_reading_series

# On these scales a low value is adverse.
SYMPTOMS = ["readiness", "fatigue", "sleep_quality", "soreness"]
FLAG_KINDS = ["reading", "load", "form", "silence"]


@contextmanager
def open_football_store(path):
    if not (path / "session.csv").exists():
        yield psr.connect(path)
        return
    with open_temporary_store() as repository:
        files = [path / f"{name}.csv" for name in ("session", "injury", "illness")]
        repository.load([*files, *sorted(path.glob("wellness/*.csv"))])
        yield repository


def find_flagged_ids(keys, values, day):
    observations = score_readings(keys, values, day)
    return {key for key, items in observations.items() if any(apply_limits(i, {}) for i in items)}


def inject_illness(keys, values, shift_sd, rng):
    """Return `values` with an illness for every athlete who has a baseline and a reading today."""
    values, ids = values.copy(), set()
    count, _, sd = compute_moments(values[:, :BASELINE_DAYS])
    day_counts = {athlete_id: rng.integers(1, 4) for athlete_id, _ in keys}
    for row, (athlete_id, measure) in enumerate(keys):
        if measure in SYMPTOMS and count[row] >= 14 and np.isfinite(values[row, -1]):
            days = slice(-day_counts[athlete_id], None)
            shift = np.floor(shift_sd * max(sd[row], 0.5) + rng.random())
            values[row, days] = np.maximum(values[row, days] - shift, 1)
            ids.add(athlete_id)
    return values, ids


def measure_football(repository):
    rng, rates, catches = np.random.default_rng(0), [], []
    for monday in pd.date_range("2020-04-20", "2021-12-31", freq="W-MON").date:
        rows = repository.squad(monday).athletes
        flags = rows["flags"][rows["is_assessed"] | rows["flags"].astype(bool)]
        kinds = [{flag.kind for flag in athlete_flags} for athlete_flags in flags]
        rates.append(
            {"year": monday.year, "flagged": flags.astype(bool).mean()}
            | {kind: np.mean([kind in item for item in kinds]) for kind in FLAG_KINDS}
            | {"of_all": rows["flags"].astype(bool).mean()}
        )
        ids = rows.index.tolist()
        keys, values = read_reading_series(repository.connection, ids, monday, HISTORY_DAYS)
        for shift_sd in (1.5, 2, 3) if keys else ():
            shifted, ill_ids = inject_illness(keys, values, shift_sd, rng)
            flagged_ids = find_flagged_ids(keys, shifted, monday)
            catches += [(monday.year, shift_sd, key in flagged_ids) for key in ill_ids]
    groups = pd.DataFrame(rates).groupby("year")
    print(groups.mean().assign(median=groups["flagged"].median(), mondays=groups.size()).round(3))
    table = pd.DataFrame(catches, columns=["year", "shift_sd", "is_caught"])
    print(table.pivot_table("is_caught", "year", "shift_sd", ["mean", "size"]).round(2))


def measure_simulated_hrv(athlete_count=1000):
    """Print the fraction flagged with HRV (CV 15%) and resting pulse (SD 2.5) alone."""
    rng, days = np.random.default_rng(1), np.arange(HISTORY_DAYS)
    keys = [(key, name) for key in range(athlete_count) for name in ("hrv", "resting_pulse")]
    noise = np.array([simulate_drift(rng, days, 1) for _ in keys])
    for hrv_factor, pulse_increase in (1, 0), (0.8, 5), (0.7, 8), (0.65, 0):
        is_ill = days >= HISTORY_DAYS - rng.integers(1, 4, (athlete_count, 1))
        values = noise.copy()
        values[::2] = 65 * np.exp(0.15 * noise[::2]) * hrv_factor**is_ill
        values[1::2] = 50 + 2.5 * noise[1::2] + pulse_increase * is_ill
        flagged_ids = find_flagged_ids(keys, values.round(), pd.Timestamp.today().date())
        fraction = len(flagged_ids) / athlete_count
        print(f"HRV × {hrv_factor}, pulse + {pulse_increase}: {fraction:.1%} flagged")


if __name__ == "__main__":
    with open_football_store(Path(sys.argv[1])) as football:
        measure_football(football)
    measure_simulated_hrv()
