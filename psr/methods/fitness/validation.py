"""Forward validation of kernel fits."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from psr.methods.fitness.kernel import PUBLISHED_KERNEL, KernelSpec
from psr.methods.fitness.least_squares import fit_by_grid_search, fit_least_squares
from psr.methods.fitness.posterior import KernelPosterior
from psr.methods.fitness.series import ResultSeries
from psr.methods.plausible_range import get_plausible_range
from psr.methods.validation.backtest import Backtest, run_backtest
from psr.parallel import ProgressCallback

MIN_TRAIN_SIZE, MAX_REFIT_COUNT, DRAW_COUNT = 5, 6, 400
NO_FATIGUE_DRAW_COUNT = 200
NO_TRAINING, DEFAULTS, UNPENALISED = "without training", "published values", "unpenalised fit"
NO_FATIGUE = "without fatigue"


class FitnessOnlySpec(KernelSpec):
    """The kernels exp(−m/τfit), without delay or fatigue."""

    @property
    def parameter_names(self) -> list[str]:
        return ["tau_fit"]

    def build_kernels(self, free_values: np.ndarray) -> np.ndarray:
        return super().build_kernels(free_values) * [1, 0, 1, 0]


@dataclass(frozen=True)
class KernelValidation:
    """`backtest` has the baselines without training, and `benchmark_forecasts` other kernels."""

    backtest: Backtest
    benchmark_forecasts: dict[str, np.ndarray]

    @property
    def beats_baselines(self) -> bool:
        return self.backtest.beats_baselines

    @property
    def beats_defaults(self) -> bool:
        return self._outperforms_benchmark(DEFAULTS)

    @property
    def beats_no_fatigue(self) -> bool:
        return self._outperforms_benchmark(NO_FATIGUE)

    @property
    def benchmark_rmse(self) -> dict[str, float]:
        return replace(
            self.backtest, baselines=self.benchmark_forecasts | self.backtest.baselines
        ).baseline_rmse

    def _outperforms_benchmark(self, name: str) -> bool:
        baselines = {name: self.benchmark_forecasts[name]}
        return replace(self.backtest, baselines=baselines).beats_baselines


def select_input(inputs: list[ResultSeries], spec: KernelSpec) -> int:
    """Return the index of the series in `inputs` whose least-squares fit has the highest R²."""
    if len(inputs) == 1:
        return 0
    return int(np.argmax([fit_least_squares(series, spec).r2 for series in inputs]))


def validate_kernel_fit(
    inputs: list[ResultSeries],
    spec: KernelSpec,
    rng: Generator,
    as_published: bool = False,
    progress: ProgressCallback | None = None,
) -> KernelValidation | None:
    """Backtest `spec` on the last two thirds of the results. Return None if no row qualifies.

    The selection among `inputs` is repeated at each refit.
    """
    y, covariates = inputs[0].y, inputs[0].covariates
    first_size = max(MIN_TRAIN_SIZE, len(y) // 3)
    # Align refits with day boundaries, so that one day's races are never divided.
    refit_sizes = np.linspace(first_size, len(y), MAX_REFIT_COUNT + 1).astype(int)
    starts = np.unique(
        np.searchsorted(covariates.day, covariates.day[refit_sizes - 1], side="right")
    )
    forecasts = np.full((5, len(y)), np.nan)
    for completed_count, (train_size, end) in enumerate(pairwise(starts), 1):
        rows = np.arange(train_size, end)
        rows = rows[np.isin(covariates.event[rows], covariates.event[:train_size])]
        day_count = len(np.unique(covariates.day[:train_size]))
        if len(rows) and train_size - len(set(covariates.event[:train_size])) > 2 and day_count > 2:
            truncated_inputs = [series.take_first_rows(end) for series in inputs]
            forecasts[:, rows] = _forecast_rows(
                truncated_inputs, train_size, rows, spec, rng, as_published
            )
            forecasts[0, rows] = forecasts[0, rows].clip(*get_plausible_range(y[:train_size]))
        if progress:
            progress(completed_count, len(starts) - 1)
    if np.isnan(forecasts[0]).all():
        return None
    backtest = run_backtest(y, covariates, forecasts[0])
    _, no_training, published, unpenalised, no_fatigue = forecasts[:, backtest.rows]
    backtest = replace(backtest, baselines={NO_TRAINING: no_training} | backtest.baselines)
    benchmarks = {DEFAULTS: published, UNPENALISED: unpenalised, NO_FATIGUE: no_fatigue}
    return KernelValidation(backtest, benchmarks)


def _forecast_rows(
    inputs: list[ResultSeries],
    train_size: int,
    rows: np.ndarray,
    spec: KernelSpec,
    rng: Generator,
    as_published: bool,
) -> list[np.ndarray]:
    series, target_covariates = inputs[0], inputs[0].covariates[rows]
    if as_published:
        fits = [
            (fit_by_grid_search(candidate.take_first_rows(train_size), spec), candidate)
            for candidate in inputs
        ]
        best_fit, series = max(fits, key=lambda pair: pair[0].r2)
        forecast = best_fit.predict(series, target_covariates)
    else:
        series = inputs[select_input([s.take_first_rows(train_size) for s in inputs], spec)]
        posterior = KernelPosterior(series, spec, rng, train_size, DRAW_COUNT)
        forecast = posterior.predict_results(series.training, target_covariates)[0].mean(axis=0)
    published = KernelPosterior(
        series, KernelSpec(fixed=PUBLISHED_KERNEL._asdict()), rng, train_size, DRAW_COUNT
    )
    no_fatigue = KernelPosterior(
        series, FitnessOnlySpec(), rng.spawn(1)[0], train_size, NO_FATIGUE_DRAW_COUNT
    )
    return [
        forecast,
        published.predict_without_training(target_covariates),
        published.predict_results(series.training, target_covariates)[0].mean(axis=0),
        fit_least_squares(series.take_first_rows(train_size), spec).predict(
            series, target_covariates
        ),
        no_fatigue.predict_results(series.training, target_covariates)[0].mean(axis=0),
    ]
