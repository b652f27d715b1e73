"""Bias and coverage of a finding's effect: python -m benchmarks.effect_sizes [--careers 400]

Each career has 60 races, 7,000 features and a planted step. The strongest finding counts if it is
significant. Its true effect is the difference that the step makes between its two groups.
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.careers import open_temporary_store, store_career
from benchmarks.false_alarms import MAIN_NOISES, RACES, sample_subgroup
from psr.methods.noise.covariates import Covariates
from psr.methods.subgroups.discovery import SearchSettings, discover_subgroups
from psr.store.queries import features

LOG_COUNT, EFFECTS = 40, (1.0, 1.4, 1.8, 2.2)


def evaluate_career(values, families, day, seed, quality="explained-variance"):
    """Return the planted, true and estimated effects of one career, signed as the estimate."""
    rng = np.random.default_rng([seed, 3])
    planted, noise_name = EFFECTS[seed % 4], list(MAIN_NOISES)[seed // 4 % 4]
    shift = planted * sample_subgroup(rng, values)
    y = MAIN_NOISES[noise_name](rng, day) + shift
    settings = SearchSettings(shuffles=199, seed=seed, quality=quality)
    best = discover_subgroups(values, families, y, Covariates.from_days(day), settings).subgroups[0]
    true = shift[best.members].mean() - shift[~best.members].mean()
    low, high = best.corrected.interval
    return {
        "planted": planted,
        "significant": best.significant,
        "true": true * np.sign(best.effect),
        "uncorrected": abs(best.estimate.effect),
        "corrected": abs(best.effect),
        "width": high - low,
        "coverage": low <= true <= high,
    }


def summarize_careers(rows):
    """Return the means of the significant findings by planted effect, with their biases."""
    table = pd.DataFrame(rows).astype({"planted": str})
    groups = pd.concat([table, table.assign(planted="all")]).query("significant").groupby("planted")
    means = groups.mean().assign(significant=groups.size())
    return means.assign(
        bias=means["corrected"] / means["true"] - 1,
        uncorrected_bias=means["uncorrected"] / means["true"] - 1,
    ).round(2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--careers", type=int, default=400)
    parser.add_argument("--quality", default="explained-variance")
    arguments, logs = parser.parse_args(), []
    with open_temporary_store() as repository:
        for seed in range(1000, 1000 + min(LOG_COUNT, arguments.careers)):
            athlete, days = store_career(repository, seed, years=5, races=RACES)
            table = features.read_uniform_features(repository.connection, athlete, days)
            logs.append((table.values, table.families, (days - days[0]).days.to_numpy()))
    rows = [
        evaluate_career(*logs[seed // 16 % len(logs)], seed, arguments.quality)
        for seed in range(arguments.careers)
    ]
    print(summarize_careers(rows).to_string())


if __name__ == "__main__":
    main()
