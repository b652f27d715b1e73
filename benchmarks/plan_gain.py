"""Proposals against two fixed plans, under a known response: python -m benchmarks.plan_gain

Fitness saturates with the day's load while fatigue does not, so PSR's linear model is wrong for
these simulated athletes. Gains are in standard deviations of the athlete's true form.
"""

import sys

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from psr.methods.fitness.kernel import KernelSpec
from psr.methods.fitness.posterior import KernelPosterior
from psr.methods.fitness.series import DailyTraining, ResultSeries
from psr.methods.fitness.validation import validate_kernel_fit
from psr.methods.noise.covariates import Covariates
from psr.methods.planning.evidence import compute_daily_effects
from psr.methods.planning.planner import propose_plan
from tests.support.weekly_athletes import LAST_DAY, build_request, sample_routine, simulate_log

FIRST_SEED = 1000
WEEK_COUNT, PLAN_DAYS, WARM_UP_DAYS = 156, 56, 120
# The number of results, and their noise in standard deviations of form.
CONDITIONS = {"rich": (150, 0.4), "poor": (10, 1.5)}


def compute_daily_loads(sessions, days):
    loads = (sessions["duration_min"] * sessions["intensity"]).groupby(sessions["day"]).sum()
    return loads.reindex(days, fill_value=0).to_numpy(float)


def simulate_athlete(seed, result_count, noise_sd):
    """Return the true race-day form per plan, whether there is skill, and the relative load."""
    rng = np.random.default_rng(seed)
    log = simulate_log(rng, sample_routine(rng), WEEK_COUNT, volume_sd=0.25)
    loads = compute_daily_loads(log, pd.date_range(end=LAST_DAY, periods=7 * WEEK_COUNT))
    tau_fit, tau_fat, k = rng.uniform(30, 55), rng.uniform(5, 15), rng.uniform(1.2, 2.2)
    saturation = 2 * np.median(loads[loads > 0])

    def compute_true_form(daily):
        daily = np.append(daily, 0)
        fitness, fatigue = (
            lfilter([0, np.exp(-1 / tau)], [1, -np.exp(-1 / tau)], amounts)
            for tau, amounts in (
                (tau_fit, saturation * np.tanh(daily / saturation)),
                (tau_fat, daily),
            )
        )
        return fitness - k * fatigue

    form = compute_true_form(loads)
    days = np.sort(rng.choice(np.arange(WARM_UP_DAYS, len(loads)), result_count, replace=False))
    form_sd, zeros = form[WARM_UP_DAYS:].std(), np.zeros(result_count, int)
    y = 100 + form[days] / form_sd + rng.normal(0, noise_sd, result_count)
    series = ResultSeries(DailyTraining(loads), y, Covariates(days, zeros, zeros, zeros, {}), 1)
    validation, effects = validate_kernel_fit([series], KernelSpec(), rng), None
    if validation and validation.beats_baselines:
        posterior = KernelPosterior(series, KernelSpec(), rng)
        effects = compute_daily_effects(posterior, PLAN_DAYS, np.array([PLAN_DAYS]), np.ones(1))
    request = build_request(log, PLAN_DAYS, rng.choice([4, 20, 90, 200]), effects=effects)
    repeated, days_to_race = np.resize(loads[-28:], PLAN_DAYS), np.arange(PLAN_DAYS, 0, -1)
    plans = {
        "proposal": compute_daily_loads(propose_plan(request).sessions, request.days),
        "repeating the last month": repeated,
        "a 50% taper of 14 days": repeated * np.where(days_to_race <= 14, 0.5, 1),
        "a 50% taper of 7 days": repeated * np.where(days_to_race <= 7, 0.5, 1),
    }
    forms = {name: compute_true_form(np.append(loads, plan))[-1] for name, plan in plans.items()}
    load_ratio = plans["proposal"].sum() / plans["a 50% taper of 14 days"].sum()
    return pd.Series(forms) / form_sd, effects is not None, load_ratio


if __name__ == "__main__":
    athlete_count = int(sys.argv[1]) if len(sys.argv) > 1 else 30
    for condition, arguments in CONDITIONS.items():
        seeds = range(FIRST_SEED, FIRST_SEED + athlete_count)
        rows, has_skill, load_ratios = zip(
            *(simulate_athlete(seed, *arguments) for seed in seeds), strict=True
        )
        forms = pd.DataFrame(rows)
        print(f"{condition}: skill shown for {sum(has_skill)} of {athlete_count}")
        print(f"  median load, relative to the 14-day taper: {np.median(load_ratios):.2f}")
        for name in forms.columns[1:]:
            gains = forms["proposal"] - forms[name]
            print(
                f"  against {name}: {gains.mean():+.2f} ± {gains.sem():.2f}, "
                f"better for {(gains > 0).mean():.0%}"
            )
