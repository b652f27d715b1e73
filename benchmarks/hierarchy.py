"""Forecasts and intervals of the hierarchical model, against fitting alone and full pooling.

python -m benchmarks.hierarchy --first-seed 1000 --squads 20
python -m benchmarks.hierarchy --football
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.careers import PUBLIC_TABLES, open_temporary_store
from psr.jobs.analysis.lag_inputs import SESSION_INPUTS
from psr.jobs.hierarchy.fitness_curves import read_fitness_series
from psr.jobs.hierarchy.lag_curves import read_lag_series
from psr.jobs.targets import TargetSpec, read_covered_target
from psr.methods.fitness.kernel import KernelSpec
from psr.methods.fitness.series import DailyTraining
from psr.methods.hierarchy.dictionaries import build_fitness_dictionary, build_lag_dictionary
from psr.methods.hierarchy.estimates import (
    fit_squad_model,
    sample_curves,
    select_windows,
    summarize_response,
)
from psr.methods.hierarchy.series import AthleteSeries
from psr.methods.hierarchy.squad_model import SquadModel
from psr.methods.lag_effects.basis import LAG_BASIS, MAX_LAG_DAYS, build_lag_history
from psr.methods.lag_effects.estimates import WINDOW_MASKS
from psr.methods.lag_effects.kernels import LOAD_KERNEL_PRIOR
from psr.methods.noise.covariates import Covariates
from psr.methods.noise.drift_regression import DriftRegression
from psr.simulation.squad_response import SquadScenario, simulate_squad
from psr.store.queries.name_lookup import list_athletes

SCENARIOS = {
    "homogeneous": SquadScenario(0.6),
    "heterogeneous": SquadScenario(0.6, gain_sd=0.7, parameter_sd=0.4),
    "null": SquadScenario(0),
    "null, shared": SquadScenario(0, is_shared=True),
}
PEER_COUNT, PEER_RESULTS, NEWCOMER_COUNT, NEWCOMER_RESULTS, TEST_RESULTS = 10, 40, 5, 8, 8
FOOTBALL_ORIGINS = pd.date_range("2020-07-01", "2021-10-01", freq="3MS")
FOOTBALL_TEST_DAYS, FOOTBALL_REFIT_ROWS, FOOTBALL_HISTORY_ROWS = 60, 3, (8, 1000)
DICTIONARIES = {
    "lag": build_lag_dictionary(LOAD_KERNEL_PRIOR),
    "fitness": build_fitness_dictionary(KernelSpec()),
}
METHODS = ["hierarchy", "alone", "pooled"]


def build_series(model_name, loads, days, y):
    if model_name == "lag":
        exposures = build_lag_history(loads, 0, days) @ LAG_BASIS
        return AthleteSeries(y, exposures, Covariates.from_days(days + 10_000))
    return AthleteSeries(y, DailyTraining(loads).compute_basis(days), Covariates.from_days(days))


def select_rows(series, rows):
    return replace(
        series,
        y=series.y[rows],
        exposures=series.exposures[rows],
        covariates=series.covariates[rows],
    )


def fit_methods(model, newcomer, sign, excluded_index=None):
    """Return the model and the posterior table of `newcomer` under each of `METHODS`."""
    log_likelihood = model.compute_log_likelihood(newcomer)
    alone = SquadModel(
        [newcomer], DICTIONARIES["fitness" if model.dictionary.spec else "lag"], sign
    )
    others = sum(table for i, table in enumerate(model.log_likelihoods) if i != excluded_index)
    return [
        (model, model.compute_athlete_prior(excluded_index) + log_likelihood),
        (alone, alone.compute_athlete_posterior(0)),
        (model, model.log_hyperprior + others + log_likelihood),
    ]


def compute_squared_errors(fits, series, train_size, rng, refit_rows=1):
    """Return the mean squared error of each of `fits` on the rows after `train_size`.

    The curve is fixed. Level, trend and drift are refitted to the earlier rows every `refit_rows`.
    """
    exposures = np.nan_to_num(series.exposures - np.nanmean(series.exposures[:train_size], axis=0))
    residuals, errors = np.empty((len(series.y), len(fits))), []
    for index, (model, table) in enumerate(fits):
        draws = model.sample_responses(table, rng)
        weights = draws.coefficients @ model.dictionary.weights[draws.kernel_indices]
        residuals[:, index] = series.y - exposures @ weights / len(draws.coefficients)
    residuals -= residuals[:train_size].mean(axis=0)
    for start in range(train_size, len(residuals), refit_rows):
        end = start + refit_rows
        drift = DriftRegression(
            residuals[:end], series.covariates[:end], start, series.logged_periods
        )
        squares = np.einsum("mcc->mc", drift.gram)
        log_weights = drift.log_normalizer[:, None] - drift.dof / 2 * np.log(squares)
        expected = drift.predict_columns(series.covariates[start:end])[0]
        forecasts = np.einsum("mc,mrc->rc", special.softmax(log_weights, axis=0), expected)
        errors.append(residuals[start:end] - forecasts)
    return dict(zip(METHODS, np.mean(np.vstack(errors) ** 2, axis=0), strict=True))


def evaluate_squad(seed, scenario, model_name):
    rng, sign = np.random.default_rng(seed), -(model_name == "fitness")
    counts = [PEER_RESULTS] * PEER_COUNT + [NEWCOMER_RESULTS + TEST_RESULTS] * NEWCOMER_COUNT
    family = "gamma" if model_name == "lag" else "fitness"
    athletes = simulate_squad(rng, SCENARIOS[scenario], family, counts)
    squad = [build_series(model_name, a.loads, a.days, a.y) for a in athletes]
    model = fit_squad_model(squad[:PEER_COUNT], DICTIONARIES[model_name], sign)
    windows = select_windows(sample_curves(model, model.compute_squad_posterior(), rng)[0])
    for athlete, series in zip(athletes[PEER_COUNT:], squad[PEER_COUNT:], strict=True):
        fits = fit_methods(model, select_rows(series, slice(NEWCOMER_RESULTS)), sign)
        row = compute_squared_errors(fits, series, NEWCOMER_RESULTS, rng)
        true_slope = athlete.curve[:MAX_LAG_DAYS] @ WINDOW_MASKS[windows[0]]
        for method, fit in zip(METHODS, fits, strict=True):
            estimate = summarize_response(*fit, windows, rng)
            _, low, high = estimate.slopes[:, 0]
            row |= {f"{method} covers": low <= true_slope <= high, f"{method} width": high - low}
            if method == "hierarchy" and estimate.parameters is not None:
                _, low, high = estimate.parameters
                is_covered = (low <= athlete.parameters) & (athlete.parameters <= high)
                row["parameters covered"] = is_covered.mean()
        yield row | {"cluster": seed}


def summarize_errors(table):
    """Return each baseline's RMSE over the hierarchy's, with its standard error by cluster."""
    means, summary = table.groupby("cluster")[METHODS].mean(), {"forecasts": len(table)}
    for method in METHODS[1:]:
        ratio = means[method].mean() / means["hierarchy"].mean()
        error = (means[method] - ratio * means["hierarchy"]).sem() / means["hierarchy"].mean()
        summary[method] = f"{ratio**0.5 - 1:+.1%} ± {error / 2 / ratio**0.5:.1%}"
    return summary


def run_simulation(seeds):
    for model_name in DICTIONARIES:
        for scenario in SCENARIOS:
            rows = [row for seed in seeds for row in evaluate_squad(seed, scenario, model_name)]
            table = pd.DataFrame(rows)
            coverage = table.filter(like="cover").mean().round(2).to_dict()
            width = (table["hierarchy width"] / table["alone width"]).median()
            summary = summarize_errors(table) | coverage | {"width / alone": round(float(width), 2)}
            print(model_name, scenario, summary, flush=True)


def evaluate_origin(squad, origin_day, model_name):
    """Forecast each player in turn from the latest own rows and the others' earlier rows."""
    rng, sign = np.random.default_rng(0), int(model_name == "fitness")
    past = {name: select_rows(s, s.covariates.day < origin_day) for name, s in squad.items()}
    past = {name: s for name, s in past.items() if len(s.y) >= 8 and np.ptp(s.y)}
    model = fit_squad_model(list(past.values()), DICTIONARIES[model_name], sign)
    for index, (name, history) in enumerate(past.items()):
        end = np.searchsorted(squad[name].covariates.day, origin_day + FOOTBALL_TEST_DAYS)
        for row_count in FOOTBALL_HISTORY_ROWS:
            train_size = min(row_count, len(history.y))
            series = select_rows(squad[name], slice(len(history.y) - train_size, end))
            train = select_rows(series, slice(train_size))
            if len(series.y) >= train_size + 10 and np.ptp(train.y) and train.has_varying_input:
                fits = fit_methods(model, train, sign, index)
                errors = compute_squared_errors(fits, series, train_size, rng, FOOTBALL_REFIT_ROWS)
                yield errors | {"cluster": name, "rows": row_count}


def read_football_series(repository):
    """Return by model and player the series of readiness, in its own unit, on load."""
    connection, squads = repository.connection, {"lag": {}, "fitness": {}}
    for athlete in list_athletes(connection):
        target = read_covered_target(connection, athlete, TargetSpec(reading="readiness"))
        if len(target.rows):
            squads["fitness"][athlete.name] = read_fitness_series(connection, target, "load")[1]
            squads["lag"][athlete.name] = read_lag_series(connection, target, SESSION_INPUTS[1:2])[
                0
            ]
    return squads


def run_football(repository):
    origin_days = FOOTBALL_ORIGINS.to_numpy("datetime64[D]").astype(int)
    for model_name, squad in read_football_series(repository).items():
        rows = [row for day in origin_days for row in evaluate_origin(squad, day, model_name)]
        for row_count, table in pd.DataFrame(rows).groupby("rows"):
            print(model_name, f"up to {row_count} own rows", summarize_errors(table), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--squads", type=int, default=20)
    parser.add_argument("--football", action="store_true")
    arguments = parser.parse_args()
    if not arguments.football:
        run_simulation(range(arguments.first_seed, arguments.first_seed + arguments.squads))
        return
    with open_temporary_store() as repository:
        football = PUBLIC_TABLES / "football"
        repository.load(football / "wellness", football / "session.csv")
        run_football(repository)


if __name__ == "__main__":
    main()
