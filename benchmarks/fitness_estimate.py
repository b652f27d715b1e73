"""Measure the fitness estimate and the race prediction on loaded histories, or false alarms.

python -m benchmarks.fitness_estimate histories DATABASE
python -m benchmarks.fitness_estimate false-alarms DATABASE [--count 20]
python -m benchmarks.fitness_estimate coverage [--count 20]

`false-alarms` adds simulated athletes to DATABASE, so give it an empty one.
"""

import argparse

import numpy as np
import pandas as pd

import psr
from psr.jobs.analysis.run import analyse_athlete
from psr.jobs.feature_selection import FeatureSelection
from psr.jobs.race_prediction import RacePrediction
from psr.jobs.targets import TargetSpec
from psr.methods.subgroups.discovery import SearchSettings
from psr.simulation.heart_rate_runner import simulate_runs
from tests.support.heart_rate_runs import store_runs
from tests.support.race_careers import CAREER_SCENARIOS, measure_coverage

# The volume effect, and the declared source of intensity. "typed" disables the safeguard.
SCENARIOS = {
    "shared errors, default": (0, "heart_rate"),
    "shared errors, without the safeguard": (0, "typed"),
    "shared errors and a 4% effect of volume": (0.04, "heart_rate"),
}


def compute_noise(values: pd.Series) -> float:
    """Return the robust SD of the successive log differences of `values`, divided by √2."""
    differences = np.diff(np.log(values))
    return float(1.4826 * np.median(np.abs(differences - np.median(differences))) / np.sqrt(2))


def correlate_with_races(series: pd.Series, prediction: RacePrediction) -> float:
    """Correlate the last value of `series` before each race with its Riegel-equivalent speed."""
    races = prediction.rows[:-1]
    speed = 1.06 * np.log(prediction.series.distance_m[:-1]) - np.log(races["time_s"])
    values = series.reindex(races["day"] - pd.Timedelta(days=1), method="ffill", tolerance="42D")
    return float(speed.corr(pd.Series(np.log(values.to_numpy()))))


def measure_histories(repository: psr.Repository) -> None:
    for athlete in repository.sql("SELECT DISTINCT athlete FROM features.fitness_estimate").athlete:
        estimate = repository.estimate(athlete)
        days = estimate.days.set_index("day")
        efficiency = repository.sql(
            """SELECT day, avg(efficiency) AS value FROM features.aerobic_efficiency
               WHERE athlete = %s AND sport = %s GROUP BY day ORDER BY day""",
            [athlete, estimate.sport],
        ).set_index("day")["value"]
        series = {"efficiency": efficiency, "observed": days["observed"], "value": days["value"]}
        print(f"{athlete}, {estimate.sport}")
        for name, values in series.items():
            print(f"  noise of {name}: {compute_noise(values):.2%} over {len(values)} days")
        try:
            prediction = repository.predict(athlete)
        except psr.PsrError:
            continue
        series["efficiency"] = efficiency.rolling("42D").median()
        for name in ("efficiency", "value"):
            print(f"  r of {name} with races: {correlate_with_races(series[name], prediction):.2f}")
        forecasts = prediction.forecasts
        scored = forecasts.is_scored
        actual, (low, high) = prediction.series.time_s[scored], forecasts.interval_s[scored].T
        error = np.abs(np.log(forecasts.time_s[scored] / actual)).mean()
        coverage = np.mean((low <= actual) & (actual <= high))
        print(f"  {scored.sum()} races: error {error:.2%}, coverage {coverage:.0%}")
        print(prediction.methods["error"].to_string(float_format="{:.2%}".format))


def measure_false_alarms(repository: psr.Repository, count: int) -> None:
    """Print each history's p-value. The search has the windows of a long series, for speed."""
    selection, target = FeatureSelection(max_rows_for_all_windows=0), TargetSpec(effort="fitness")
    for index, (label, (effect, intensity_source)) in enumerate(SCENARIOS.items()):
        positive_count, history_count = 0, count if index == 0 else max(count // 5, 1)
        for seed in range(history_count):
            athlete = f"simulated {index}-{seed}"
            store_runs(repository, athlete, simulate_runs(seed, 365, effect), intensity_source)
            settings = SearchSettings(shuffles=199, seed=seed)
            analysis = analyse_athlete(
                repository.connection, athlete, target, selection, settings, with_lasso=False
            )
            positive_count += analysis.finding_count > 0
            print(f"  {athlete}: p = {analysis.p_value:.3f}", flush=True)
        print(f"{label}: a finding in {positive_count} of {history_count}", flush=True)


def print_interval_coverage(career_count: int) -> None:
    for scenario in CAREER_SCENARIOS:
        coverage = measure_coverage(scenario, career_count, race_count=20)
        print(
            f"{scenario}: {coverage.mean():.0%} of all results, {coverage[:4].mean():.0%} after "
            f"1 to 4 races, {coverage[10:].mean():.0%} after 11 to 19"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=["histories", "false-alarms", "coverage"])
    parser.add_argument("database", nargs="?")
    parser.add_argument("--count", type=int, default=20)
    arguments = parser.parse_args()
    if arguments.benchmark == "coverage":
        print_interval_coverage(arguments.count)
        return
    if not arguments.database:
        parser.error(f"{arguments.benchmark} requires DATABASE")
    with psr.connect(arguments.database) as repository:
        if arguments.benchmark == "histories":
            measure_histories(repository)
        else:
            measure_false_alarms(repository, arguments.count)


if __name__ == "__main__":
    main()
