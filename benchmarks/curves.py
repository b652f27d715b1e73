"""Time mean-maximal curves, and measure the accuracy of the fit of critical power.

    python -m benchmarks.curves [--quick] [--periods-only] [--data DIRECTORY] [--peers DIRECTORY]

`--data` has FIT, TCX or GPX files, which replace the simulated rides in the comparison per session.
They also give the cost of the summaries in a load.
`--peers` is the target of `pip install --no-deps --target DIRECTORY sweat silhouette`.
"""

import argparse
import runpy
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import product
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import psr
from psr.loaders.devices.curve_kernels import find_maximal_means
from psr.loaders.devices.curves import (
    CURVE_DURATIONS_S,
    get_effort_series,
    select_output_channel,
    summarise_curves,
)
from psr.loaders.devices.fit import read_fit
from psr.loaders.devices.formats import read_device_file
from psr.loaders.devices.gpx import read_gpx
from psr.loaders.devices.resampling import resample_to_seconds
from psr.loaders.devices.sample_cleaning import clean_samples
from psr.loaders.devices.steady_state import summarise_steady_state
from psr.loaders.devices.tcx import read_tcx
from psr.loaders.devices.work_intervals import summarise_work_intervals
from psr.methods.critical_power import CriticalPowerFitter, compute_reserve_balance
from psr.store.local_server.server import LocalServer
from psr.store.queries.curves import read_session_curves
from tests.support.device_files import encode_fit, simulate_track
from tests.support.effort_curves import DURATIONS_S, simulate_efforts

READERS = {".fit": read_fit, ".tcx": read_tcx, ".gpx": read_gpx}
NEW_SUMMARIZERS = (summarise_curves, summarise_work_intervals, summarise_steady_state)
SESSIONS_PER_YEAR, RIDE_S = 250, 3600


def measure_seconds(function: Callable[[], Any], repeats: int = 7) -> float:
    """Return the shortest of `repeats` runs of `function`."""
    durations = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start)
    return min(durations)


def simulate_ride(random: np.random.Generator) -> np.ndarray:
    noise = lfilter([1], [1, -0.98], random.normal(0, 10, RIDE_S))
    return (180 + noise + random.normal(0, 15, RIDE_S)).clip(0).round()


def read_series(directory: Path) -> list[np.ndarray]:
    series = []
    for path in sorted(directory.rglob("*")):
        for activity in READERS.get(path.suffix.lower(), lambda _: [])(
            path.read_bytes() if path.is_file() else b""
        ):
            if len(activity.samples["time"]) > 60:
                recording = resample_to_seconds(*clean_samples(activity), activity.sport)
                output = get_effort_series(recording, select_output_channel(recording))
                series.append(np.nan_to_num(output))
    return series


def select_durations(values: np.ndarray) -> np.ndarray:
    return CURVE_DURATIONS_S[: CURVE_DURATIONS_S.searchsorted(len(values) + 1)]


def compute_with_numpy(values: np.ndarray, durations_s: np.ndarray) -> np.ndarray:
    totals = np.append(0, values.cumsum())
    return np.array([(totals[d:] - totals[:-d]).max() / d for d in durations_s.tolist()])


def compare_kernels(series: list[np.ndarray]) -> None:
    inputs = [(values, select_durations(values)) for values in series]
    error = max(np.abs(find_maximal_means(*i) - compute_with_numpy(*i)).max() for i in inputs)
    psr_s, numpy_s = (
        measure_seconds(lambda f=function: [f(*i) for i in inputs]) / len(inputs)
        for function in (find_maximal_means, compute_with_numpy)
    )
    print(
        f"One session ({len(inputs)} of them): PSR {psr_s * 1e6:.0f} µs, numpy "
        f"{numpy_s * 1e6:.0f} µs, ratio {numpy_s / psr_s:.1f}, largest difference {error:.0e}"
    )


def measure_summary_cost(paths: list[Path]) -> None:
    """Compare the `NEW_SUMMARIZERS` with the rest of reading `paths`, without database writes."""
    contents = [path.read_bytes() for path in paths]
    recordings = [
        resample_to_seconds(*clean_samples(activity), activity.sport)
        for path, content in zip(paths, contents, strict=True)
        for activity in READERS[path.suffix.lower()](content)
        if len(activity.samples["time"]) > 60
    ]
    total_s = measure_seconds(lambda: [read_device_file(content) for content in contents], 3)
    summary_s = measure_seconds(lambda: [f(r) for f in NEW_SUMMARIZERS for r in recordings], 3)
    print(
        f"Reading {len(paths)} files takes {total_s:.2f} s. Curves, intervals and steady seconds "
        f"take {summary_s:.2f} s of that, and add {summary_s / (total_s - summary_s):.0%}"
    )


def compare_with_sweat(peers: Path, ride: np.ndarray) -> None:
    # sweat's package imports libraries that this Python lacks, so its modules are run directly.
    sys.modules["sweat"] = package = ModuleType("sweat")
    package.__path__ = [str(peers / "sweat")]
    mean_max = import_module("sweat.metrics.core").mean_max

    durations_s = select_durations(ride)
    run_sweat = partial(mean_max, np.append(0, ride))  # It omits the first sample.
    run_psr = partial(find_maximal_means, ride, durations_s)
    error = np.abs(run_sweat()[durations_s - 1] - run_psr()).max()
    sweat_s, all_s = (
        measure_seconds(run_sweat, 1),
        measure_seconds(partial(find_maximal_means, ride, np.arange(1, len(ride) + 1))),
    )
    print(f"Every duration: sweat {sweat_s:.3f} s, PSR {all_s:.4f} s, difference {error:.0e}")
    module = runpy.run_path(str(peers / "sweat" / "pdm" / "w_prime_balance.py"))
    expected = module["w_prime_balance_froncioni_skiba_clarke"](ride, 200, 20_000)
    error = np.abs(expected - compute_reserve_balance(ride, 200, 20_000)).max()
    print(f"W′ balance differs from sweat's by at most {error:.0f} J")


def compare_periods(rides: list[np.ndarray], year_counts: tuple[int, ...]) -> None:
    """Time athletes with each of `year_counts` of history. All repeat the same `rides`."""
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        directory.chmod(0o711)
        (server := LocalServer(directory / "store")).start()
        try:
            with psr.connect(server.url) as repository:
                for years in year_counts:
                    _time_history(repository, directory / str(years), rides, years)
        finally:
            server.stop()


def _time_history(repository: Any, directory: Path, rides: list[np.ndarray], years: int) -> None:
    directory.mkdir()
    days = pd.date_range(f"{2025 - years}-01-01", "2024-12-31", years * SESSIONS_PER_YEAR)
    series = [rides[index % len(rides)] for index in range(len(days))]
    for day, ride in zip(days.date, series, strict=True):
        samples = simulate_track(f"{day} 07:00", RIDE_S, 8.0, None, power=np.append(0, ride))
        content = encode_fit(samples, checksum=False, sport="cycling")
        (directory / f"{day}.fit").write_bytes(content)
    repository.load(directory, athlete=(name := f"years{years}"))
    repository.connection.execute("ANALYZE")
    result, durations_s = repository.curve(name), select_durations(rides[0])

    def compute_from_summaries() -> np.ndarray:
        arguments = result.athlete.id, "cycling", "power_w", result.until
        return read_session_curves(repository.connection, *arguments).means.max(axis=0)

    def compute_from_samples() -> np.ndarray:
        return np.max([compute_with_numpy(ride, durations_s) for ride in series], axis=0)

    np.testing.assert_allclose(result.curve["value"], compute_from_samples(), rtol=1e-6)
    print(
        f"{years} years: Repository.curve {measure_seconds(lambda: repository.curve(name)):.4f} s,"
        f" its curve alone {measure_seconds(compute_from_summaries):.4f} s,"
        f" numpy on samples in memory {measure_seconds(compute_from_samples, 2):.4f} s"
    )


def measure_accuracy(athlete_count: int, peers: Path | None) -> None:
    """Fit 30 submaximal sessions and some maximal ones, whose power varies by 1.5%."""
    random, durations_s = np.random.default_rng(0), DURATIONS_S
    in_range = (durations_s >= 120) & (durations_s <= 900)  # The range that silhouette fits.
    if peers:
        sys.path.append(str(peers))
        create_peer = import_module("silhouette").TwoParamCriticalPowerRegressor
    for maximal_s, has_heart_rate in product(
        ((180, 720, 1200), (1200,), (180,), ()), (False, True)
    ):
        rows = []
        for _ in range(athlete_count):
            efforts = simulate_efforts(random, maximal_s)
            power_w, w_prime_j = efforts.critical_power_w, efforts.w_prime_j
            fit = efforts.create_fitter(has_heart_rate).fit_rows(0, len(efforts.curves))
            assert fit
            (low, high), (reserve_low, reserve_high) = fit.critical_interval, fit.reserve_interval
            row = {
                "determined": fit.is_determined,
                "lower_bound": bool(fit.lower_bound),
                "cp_error": abs(fit.critical_value / power_w - 1),
                "w_error": abs(fit.reserve / w_prime_j - 1),
            }
            if fit.is_determined:
                row["cp_covered"] = low <= power_w <= high
                row["w_covered"] = reserve_low <= w_prime_j <= reserve_high
            if fit.lower_bound:
                row["bound_is_valid"] = fit.lower_bound <= power_w
            if peers and not has_heart_rate:
                envelope = durations_s[in_range, None], efforts.curves.max(axis=0)[in_range]
                peer = create_peer().fit(*envelope)
                row["peer_cp_error"] = abs(peer.cp_ / power_w - 1)
                row["peer_w_error"] = abs(peer.w_prime_ / w_prime_j - 1)
            rows.append(row)
        means = pd.DataFrame(rows, dtype=float).mean().round(3).to_dict()
        print(f"Maximal efforts of {maximal_s} s, {has_heart_rate=}:", means)
    if peers:
        tests_s, tests_w = np.array([180, 420, 840]), np.array([371.0, 310, 283])
        curves = np.where(durations_s <= tests_s[:, None], tests_w[:, None], 0)
        days = np.datetime64("2024-01-01") + np.arange(3)
        fit = CriticalPowerFitter(days, durations_s, curves, np.full(3, np.nan), 70).fit_rows(0, 3)
        peer = create_peer().fit(tests_s[:, None], tests_w)
        assert fit
        print(
            f"Three tests alone: PSR {fit.critical_value:.1f} W, {fit.reserve:.0f} J; "
            f"silhouette {peer.cp_:.1f} W, {peer.w_prime_:.0f} J"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--periods-only", action="store_true", help="One year against ten.")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--peers", type=Path)
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    rides = [simulate_ride(random) for _ in range(SESSIONS_PER_YEAR)]
    if arguments.periods_only:
        compare_periods(rides, (1, 10))
        return
    compare_kernels(read_series(arguments.data) if arguments.data else rides)
    if arguments.data:
        paths = sorted(arguments.data.rglob("*"))
        measure_summary_cost([path for path in paths if path.suffix.lower() in READERS])
    if arguments.peers:
        compare_with_sweat(arguments.peers, rides[0])
    measure_accuracy(30 if arguments.quick else 400, arguments.peers)
    compare_periods(rides, (1,) if arguments.quick else (1, 10))


if __name__ == "__main__":
    main()
