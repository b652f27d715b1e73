"""False alarms, power and interval coverage of the onset analysis, on simulated squads.

Coverage is that of the 90% interval for load in the true window, in all runs and in those where
that window is significant. The inputs are load and one reading.

    python -m benchmarks.onsets [NULL_RUNS] [EFFECT_RUNS] [FIRST_SEED]
"""

import sys
from dataclasses import replace

import numpy as np

from psr.methods.onsets.hazard_test import SIGNIFICANCE_LEVEL, run_hazard_test
from psr.methods.onsets.risk_set import WINDOWS, Window
from tests.support.onsets import LOAD_WINDOW_SD, OnsetScenario, simulate_risk_set

RECURRENT = OnsetScenario(recurrence_ratio=3, has_feedback=True)
SCENARIOS = {
    "Independent onsets": OnsetScenario(),
    "Season and outbreaks": OnsetScenario(season_sd=0.6, outbreak_sd=0.8),
    "Recurrence, reduced training, drifting risk": replace(RECURRENT, drift_sd=0.7),
    "One athlete, five years": replace(
        RECURRENT, athlete_count=1, day_count=1826, onset_count=15, season_sd=0.4
    ),
    "Ratio 1.5, 40 onsets": replace(RECURRENT, hazard_ratio=1.5),
    "Ratio 2, 40 onsets": replace(RECURRENT, hazard_ratio=2),
    "Ratio 1.5, 100 onsets, 8 to 14 days before": replace(
        RECURRENT, hazard_ratio=1.5, onset_count=100, window=Window(8, 14)
    ),
}


def measure_scenario(scenario, run_count, seed):
    rows, index = [], (0, WINDOWS.index(scenario.window))
    for run in range(run_count):
        if not (risk_set := simulate_risk_set(scenario, np.random.default_rng([seed, run]))):
            continue
        test = run_hazard_test(risk_set, np.array([3, 1.5]), 199, run)
        expected = np.log(scenario.hazard_ratio) * risk_set.sd[index] / LOAD_WINDOW_SD
        rows.append(
            (
                risk_set.is_onset.sum(),
                test.p_adjusted.min() <= SIGNIFICANCE_LEVEL,
                test.low[index] <= expected <= test.high[index],
                np.exp(expected),
                np.exp(test.effect[index]),
                np.exp(test.detectable_effect[index]),
                test.p_adjusted[index] <= SIGNIFICANCE_LEVEL,
            )
        )
    table = np.array(rows, float)
    selected = table[table[:, -1] > 0]
    cells = [*table[:, :3].mean(axis=0), *np.median(table[:, 3:6], axis=0)]
    text = "{:.0f} | {:.1%} | {:.0%} | {:.2f} | {:.2f} | {:.2f}".format(*cells)
    if scenario.hazard_ratio == 1 or not len(selected):
        return f"{text} | |"
    return f"{text} | {selected[:, 2].mean():.0%} | {np.median(selected[:, 4]):.2f}"


def main(null_run_count=400, effect_run_count=100, first_seed=200):
    print(
        "| Scenario | Onsets | Significant | Coverage | True ratio | Estimate | Detectable "
        "| Coverage if significant | Estimate if significant |"
    )
    for seed, (name, scenario) in enumerate(SCENARIOS.items(), first_seed):
        run_count = null_run_count if scenario.hazard_ratio == 1 else effect_run_count
        print(f"| {name} | {measure_scenario(scenario, run_count, seed)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
