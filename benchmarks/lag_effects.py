"""False alarms, power and sizes of the lag test with the search: python -m benchmarks.lag_effects

Every career has its own simulated log, 60 races and all 7,000 features. "Search alone" ranks the
same surrogates without the lag tier. Ctrl-C prints the rates so far.
"""

import argparse
from collections import defaultdict
from contextlib import suppress

import numpy as np
import pandas as pd

from benchmarks.careers import open_temporary_store, store_career
from benchmarks.false_alarms import MAIN_NOISES, OTHER_NOISES, RACES, sample_subgroup
from psr.jobs.analysis.lag_inputs import SESSION_INPUTS, read_lag_histories
from psr.methods.lag_effects.lag_test import LAG_TIER, LagTest
from psr.methods.noise.covariates import Covariates
from psr.methods.subgroups.discovery import SearchSettings, run_permutation_test
from psr.methods.subgroups.min_p import ALPHA, NullDistribution
from psr.simulation import noise
from psr.simulation.lag_response import apply_lag_weights, sample_lag_weights, sum_daily_inputs
from psr.store.queries import features

RESPONSES = {
    "linear": lambda z: z,
    "saturating": lambda z: -np.exp(-0.8 * z),
    "inverted U": lambda z: -(z**2),
}
# The family of the curve, the possible inputs, and the response.
GRADUAL_EFFECTS = [
    ("fitness-fatigue", ["load"], "linear"),
    ("decay", ["load"], "linear"),
    ("bump", ["hard", "easy"], "linear"),
    ("window", ["load", "duration", "hard", "easy"], "linear"),
    ("gamma", ["load", "duration", "hard", "easy"], "linear"),
    ("gamma", ["load", "hard"], "saturating"),
    ("gamma", ["load", "hard"], "inverted U"),
]
NULL_NOISES = MAIN_NOISES | {
    "ratings": lambda rng, days: np.round(3 + 0.8 * noise.sample_drifting(rng, days)).clip(1, 5)
}
STEP_EFFECTS_SD = 1.4, 2.2


def standardize(values):
    return (values - values.mean()) / values.std()


class Career:
    """One simulated log with its features and lag histories."""

    def __init__(self, repository, seed, arguments):
        connection = repository.connection
        athlete, self.dates = store_career(repository, seed, years=5, races=RACES)
        query = "SELECT day, duration_min, intensity FROM psr.exercise WHERE athlete_id = %s"
        self.daily = sum_daily_inputs(repository.sql(query, [athlete.id]))
        table = features.read_uniform_features(connection, athlete, self.dates)
        self.table = table.select_columns(range(0, len(table.features), arguments.feature_stride))
        self.days = (self.dates - self.dates[0]).days.to_numpy()
        self.covariates = Covariates.from_days(self.days)
        histories = read_lag_histories(connection, [(athlete, self.dates)], SESSION_INPUTS)
        priors = np.array([lag_input.kernel_prior for lag_input in SESSION_INPUTS])
        self.lag_test = LagTest(histories, priors, self.covariates.athlete)
        self.settings = SearchSettings(shuffles=arguments.shuffles, seed=seed)
        self.rng = np.random.default_rng([seed, 1])

    def run_test(self, y):
        """Return whether the report and the search alone are significant, and a summarizer."""
        data = self.table.values, self.table.families, y, self.covariates
        search, outcomes, joint = run_permutation_test(
            *data, self.settings, self.rng, None, [self.lag_test]
        )
        maxima = {tier: scores for tier, scores in joint.maxima.items() if tier != LAG_TIER}
        nulls = {
            "with lag test": joint,
            "search alone": NullDistribution(maxima, joint.tier_weights),
        }
        rates = {
            name: any(null.compute_adjusted_p(t, s[0]) <= ALPHA for t, s in null.maxima.items())
            for name, null in nulls.items()
        }
        arguments = search.noise_model, outcomes.winsorized, joint
        return rates, lambda: self.lag_test.summarize_outcomes(*arguments)

    def run_gradual_case(self, family, inputs, response, variance_fraction):
        """Return the rates, and for a linear effect that is found its size against the truth."""
        name, weights = self.rng.choice(inputs), sample_lag_weights(self.rng, family)
        weighted = apply_lag_weights(self.daily[name], weights, self.dates)
        scale = self.rng.choice([-1, 1]) * np.sqrt(variance_fraction / (1 - variance_fraction))
        signal = scale * standardize(RESPONSES[response](standardize(weighted)))
        rates, summarize = self.run_test(signal + noise.sample_drifting(self.rng, self.days))
        if response != "linear" or not rates["with lag test"]:
            return rates
        if not (effect := summarize()[0]).significant:
            return rates
        is_correct = self.daily.columns[effect.input_index] == name
        rates["right input"] = is_correct = is_correct and effect.estimate.shape == "linear"
        if is_correct:
            window = effect.estimate.windows[0]
            lags = slice(window.first_lag - 1, window.last_lag)
            truth = scale * weights[lags].sum() / weighted.std()
            rates["coverage"] = window.interval[0] <= truth <= window.interval[1]
            rates["estimate"], rates["truth"] = (
                np.sign(window.slope) * np.array([window.slope, truth]) * window.input_sd
            )
        return rates

    def run_cases(self, arguments):
        if "null" in arguments.parts:
            for name, sample in (
                NULL_NOISES | (OTHER_NOISES if arguments.all_noises else {})
            ).items():
                yield f"no effect, {name}", self.run_test(sample(self.rng, self.days))[0]
        for family, inputs, response in GRADUAL_EFFECTS:
            if ("linear" if response == "linear" else "nonlinear") in arguments.parts:
                rates = self.run_gradual_case(family, inputs, response, arguments.variance)
                yield f"{family}, {response}", rates
                if response == "linear":
                    yield "all linear", rates
        if "steps" in arguments.parts:
            for size in STEP_EFFECTS_SD:
                step = size * sample_subgroup(self.rng, self.table.values)
                y = step + noise.sample_drifting(self.rng, self.days)
                yield f"step of {size} SD", self.run_test(y)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--careers", type=int, default=400)
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--shuffles", type=int, default=199)
    parser.add_argument("--variance", type=float, default=0.25, help="Of a gradual effect.")
    parser.add_argument("--parts", nargs="+", default=["null", "linear", "nonlinear", "steps"])
    parser.add_argument("--repeats", type=int, default=1, help="Outcome series per log and case.")
    parser.add_argument("--feature-stride", type=int, default=1, help="101 gives a quick run.")
    parser.add_argument("--all-noises", action="store_true")
    arguments = parser.parse_args()
    results = defaultdict(list)
    with open_temporary_store() as repository, suppress(KeyboardInterrupt):
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.careers):
            career = Career(repository, seed, arguments)
            for _ in range(arguments.repeats):
                for case, rates in career.run_cases(arguments):
                    results[case].append(rates)
    table = pd.DataFrame({c: pd.DataFrame(r, dtype=float).mean() for c, r in results.items()}).T
    if "truth" in table:
        table["bias"] = table.pop("estimate") / table.pop("truth") - 1
    table["runs"] = [str(len(rates)) for rates in results.values()]
    print(vars(arguments))
    print(table.to_string(float_format="{:.1%}".format, na_rep=""))


if __name__ == "__main__":
    main()
