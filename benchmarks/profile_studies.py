"""Measure the power of `psr profile` for an injected band, and its false-alarm rate.

python -m benchmarks.profile_studies [--studies 200] [--published 20]
"""

import argparse

import numpy as np
import pandas as pd

from psr.methods.profile.bands import find_bands
from psr.methods.profile.controls import build_period_design, compute_residuals
from psr.methods.profile.model import extract_published_bands, fit_as_published
from psr.simulation.runners import NoiseParameters, simulate_field_tests, simulate_training
from tests.support.profile_datasets import build_dataset

WIDTH = 0.4
PAPER = {}
SCENARIOS = {
    "runners differ, form is independent": (NoiseParameters(), PAPER),
    "runners are alike": (NoiseParameters(ability_sd=0), PAPER),
    "form drifts, with a season": (
        NoiseParameters(form_sd=0.012, time_constant_days=180, season_sd=0.01),
        PAPER,
    ),
    "runners in form train faster": (NoiseParameters(form_sd=0.012, form_in_training=1), PAPER),
    "one period in ten ends badly": (NoiseParameters(outlier_probability=0.1), PAPER),
    "one runner, 30 tests, drifting": (
        NoiseParameters(form_sd=0.012, time_constant_days=90),
        {"runners": 1, "periods": 30, "sessions": 20, "period_days": 28},
    ),
}


def compute_true_slope(band, design, injected_band, per_minute):
    """Return the noise-free effect of one minute in the reported band."""
    curves, whiten = design.curves["speed"], design.whitening_matrix
    minutes = np.hstack(
        [curves.compute_time_within(np.array(b)) for b in ((band.low, band.high), injected_band)]
    )
    reported, real = compute_residuals(whiten @ design.controls, whiten @ minutes).T
    return per_minute * (reported @ real) / (reported @ reported)


def score_bands(bands, design, injected_band, per_minute):
    """The first band must overlap the injected one, be at most twice as wide, and be faster."""
    row = {"claimed": bool(bands), "found": False}
    if bands:
        first = bands[0]
        overlaps = (
            first.low < injected_band[1] and first.high > injected_band[0] and first.per_minute < 0
        )
        row["found"] = overlaps and first.high - first.low <= 2 * WIDTH + 1e-9
        if row["found"] and first.interval and per_minute:
            low, high = sorted(
                first.interval / compute_true_slope(first, design, injected_band, per_minute)
            )
            row["covered"] = float(low <= 1 <= high)
            row["interval score"] = high - low + 40 * max(low - 1, 1 - high, 0)
    return row


def run_scenario(name, studies, published):
    noise, size = SCENARIOS[name]
    for seed in range(studies):
        rng = np.random.default_rng([seed, list(SCENARIOS).index(name)])
        training = simulate_training(rng, noise, step_s=20, **size)
        low = rng.uniform(4.7, 5.6)
        for explained in (0, 0.15, 0.3, 0.5):
            tests, per_minute = simulate_field_tests(
                rng, training, noise, (low, low + WIDTH), explained
            )
            study = build_dataset(training, tests)
            design = build_period_design(study)
            bands_by_method = {"default": [b for b in find_bands(design, rng, 0) if b.significant]}
            if seed < published and explained in (0, 0.5):
                bands_by_method["as published"] = extract_published_bands(
                    study, fit_as_published(study, seed)
                )
            for method, bands in bands_by_method.items():
                keys = {"scenario": name, "method": method, "explained": explained}
                yield keys | score_bands(bands, design, (low, low + WIDTH), per_minute)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--published", type=int, default=20, help="of the first scenario")
    options = parser.parse_args()
    rows = pd.DataFrame(
        row
        for i, name in enumerate(SCENARIOS)
        for row in run_scenario(name, options.studies, 0 if i else options.published)
    )
    means = rows.groupby(["scenario", "method", "explained"], sort=False).mean().unstack()
    table = means["found"].drop(columns=0).add_prefix("found at ")
    table.insert(0, "false alarms", means["claimed"][0])
    table["covered at 15%"] = means["covered"][0.15]
    print(table.join(means.xs(0.5, axis=1, level=1).iloc[:, 2:]).round(3).to_string())


if __name__ == "__main__":
    main()
