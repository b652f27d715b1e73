"""Files of a simulated squad, which this release and 0.2.0 can both load."""

from collections import defaultdict

import numpy as np
import pandas as pd

from psr.simulation.skater import sample_race_days, simulate_training_log
from tests.support.club import READINGS
from tests.support.device_files import encode_fit, simulate_track

DAYS = pd.date_range(end="2025-11-16", periods=730)
RECORDING_S = 2400
# Maximal efforts, so that critical power and speed are determined and the balances have rows.
EFFORTS_S = 180, 720, 1200


def write_squad_files(directory, athlete_count, recording_count):
    """Write a table of each kind, and a subdirectory of `recording_count` FIT files per athlete."""
    tables = defaultdict(list)
    for seed in range(athlete_count):
        rng, athlete = np.random.default_rng(seed), f"Simulated {seed}"
        (directory / athlete).mkdir(parents=True)
        for name, table in simulate_tables(rng).items():
            tables[name].append(pd.DataFrame(table).assign(athlete=athlete))
        for index, day in enumerate(DAYS[-2::-3][:recording_count]):
            content = simulate_recording(rng, day, EFFORTS_S[index % 3], is_ride=index % 2)
            (directory / athlete / f"{day:%F}.fit").write_bytes(content)
    for name, frames in tables.items():
        pd.concat(frames).to_csv(directory / f"{name}.csv", index=False)


def simulate_tables(rng):
    """Return two years of one athlete's log, races, tests and readings."""
    log = simulate_training_log(rng, DAYS[0], len(DAYS) - 1)
    test_days = DAYS[::-42]
    return {
        "log": log.rename(columns={"day": "date"}),
        "results": {"date": sample_race_days(rng, log, 36), "event": "1500m"}
        | {"time": rng.normal(116, 1, 36).round(2)},
        "tests": {"date": test_days, "test": "field", "distance_m": 2400, "unit": "s"}
        | {"value": rng.normal(480, 9, len(test_days)).round()},
        "readiness": {"date": DAYS}
        | {
            name: (mean + sd * rng.uniform(-2, 2, len(DAYS))).round(1)
            for name, (mean, sd) in READINGS.items()
        },
    }


def simulate_recording(rng, day, effort_s, is_ride):
    """Return the FIT file of an easy run or ride that contains one effort of `effort_s`."""
    relative_output = np.repeat(rng.uniform(0.6, 0.75, RECORDING_S // 60 + 1), 60)
    relative_output = relative_output[: RECORDING_S + 1]
    relative_output[600 : 600 + effort_s] = 1 + (70 if is_ride else 45) / effort_s
    heart_rate = 70 + 105 * relative_output.clip(max=1.1) + rng.normal(0, 2, RECORDING_S + 1)
    channels = {"heart_rate": heart_rate.round()}
    if is_ride:
        channels["power"] = (280 * relative_output + rng.normal(0, 8, RECORDING_S + 1)).round()
    speed = 9 * relative_output ** (1 / 3) if is_ride else 4.4 * relative_output
    samples = simulate_track(day + pd.Timedelta(hours=5), RECORDING_S, speed, **channels)
    return encode_fit(samples, checksum=False, sport="cycling" if is_ride else "running")
