"""Time decoding FIT files beside fitfast and pyroparse, which are written in Rust.

    python -m benchmarks.fit_decoding [DIRECTORY]

Each decoder turns a file's bytes into columns of samples. "Whole" is `read_fit`, which also reads
the sessions, laps, lengths and timer events. A time is the least of alternating rounds.
"""

import argparse
import io
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import fitfast
import numpy as np
import pyroparse

from psr.errors import PsrError
from psr.loaders.devices.fit import FIT_EPOCH_S, read_fit
from psr.loaders.devices.fit_decoder import FitFile
from psr.loaders.devices.fit_samples import read_samples

ROUND_COUNT = 15
DECODE_ERRORS = (PsrError, ValueError, fitfast.FitDecodeError, pyroparse.MultipleActivitiesError)
# PSR's channel for each of fitfast's columns.
FITFAST_CHANNELS = {
    "position_lat": "latitude",
    "position_long": "longitude",
    "heart_rate": "heart_rate",
    "power": "power",
    "cadence": "cadence",
    "distance": "distance",
    "temperature": "temperature",
}
DECODERS: dict[str, Callable[[bytes], object]] = {
    "PSR": lambda content: read_samples(FitFile(content)),
    "whole": read_fit,
    "fitfast": fitfast.records,
    "pyroparse": lambda content: pyroparse.read_fit(io.BytesIO(content), deduplicate=False),
}


def time_decoders(content: bytes) -> dict[str, float]:
    """Return the milliseconds of each of `DECODERS`, or infinity if it rejects `content`."""
    times_ms = dict.fromkeys(DECODERS, np.inf)
    for _ in range(ROUND_COUNT):
        for name, decode in DECODERS.items():
            with suppress(*DECODE_ERRORS):
                decode(content)  # The previous decoder has evicted this one from the caches.
                start = time.perf_counter()
                decode(content)
                times_ms[name] = min(times_ms[name], (time.perf_counter() - start) * 1e3)
    return times_ms


def find_different_channels(content: bytes, peer: str) -> list[str]:
    """Return the channels in which a value of `peer` differs from PSR's.

    A swim strap's heart rate is not compared: fitfast omits it, and pyroparse averages the beats.
    """
    file = FitFile(content)
    actual = read_samples(file)
    if peer == "fitfast":
        columns = fitfast.records(content)
        expected = {FITFAST_CHANNELS[n]: columns[n] for n in FITFAST_CHANNELS.keys() & columns}
        expected["time"] = columns["timestamp"] - FIT_EPOCH_S
    else:  # Its rows are sorted by time.
        table, order = DECODERS[peer](content), np.argsort(actual["time"], kind="stable")
        actual = {name: values[order] for name, values in actual.items()}
        names = ("latitude", "longitude", "heart_rate", "power", "cadence")
        expected = {name: table[name].to_numpy().astype(float) for name in names}
    if len(file["hr"]):
        expected.pop("heart_rate", None)
    return [
        name
        for name, values in expected.items()
        if len(values) != len(actual[name])
        or not (np.isclose(actual[name], values, rtol=1e-9) | np.isnan(values)).all()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, nargs="?", default="../shared/data/devices/fit")
    totals_ms, failures = dict.fromkeys(("PSR", "whole", "peer"), 0.0), []
    print(f"{'Milliseconds':45}", *(f"{name:>9}" for name in DECODERS), "   Ratios")
    for path in sorted(parser.parse_args().directory.glob("*.fit")):
        content = path.read_bytes()
        if not len(FitFile(content)["record"]):
            continue
        times_ms = time_decoders(content)
        peers = [name for name in ("fitfast", "pyroparse") if times_ms[name] < np.inf]
        line = " ".join([f"{path.name[:45]:45}", *(f"{ms:9.3f}" for ms in times_ms.values())])
        if not peers:
            print(line)
            continue
        times_ms["peer"] = min(times_ms[name] for name in peers)
        totals_ms = {name: total + times_ms[name] for name, total in totals_ms.items()}
        print(line, *(f"{times_ms['peer'] / times_ms[name]:5.1f}" for name in ("PSR", "whole")))
        for peer in peers:
            if channels := find_different_channels(content, peer):
                failures.append(f"{path.name}: {peer} differs in {', '.join(channels)}.")
    print(
        f"The faster peer of each file takes {totals_ms['peer']:.1f} ms in total: "
        f"{totals_ms['peer'] / totals_ms['PSR']:.1f} times PSR's time, and "
        f"{totals_ms['peer'] / totals_ms['whole']:.1f} times that for the whole file."
    )
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
