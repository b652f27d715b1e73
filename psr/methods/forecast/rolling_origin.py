"""The default procedure: each forecast and interval uses only the data of earlier days.

The forecast for a future day is the next row of the backtest.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from psr.methods.forecast import model_selection
from psr.methods.forecast.additive_model import Curves
from psr.methods.forecast.dataset import ForecastDataset
from psr.methods.forecast.fitted_model import ForecastModel, ReadingEffect
from psr.methods.forecast.linear import LaggedRidge, OrderedLasso
from psr.methods.forecast.model_selection import BASELINES, CURVES, RECENT_FORM, ModelSelection
from psr.methods.forecast.preprocessing import ReadingScaler
from psr.methods.forecast.recurrent import Elman, Jordan
from psr.methods.forecast.transfer_entropy import run_transfer_entropy_test
from psr.methods.noise.covariates import Covariates
from psr.methods.noise.local_level import LocalLevelModel
from psr.methods.subgroups.min_p import ALPHA
from psr.methods.validation import backtest
from psr.methods.validation.metrics import compute_half_width

FIRST_FIT_DAYS, FIRST_SELECTION_DAYS = 10, 14
# A model is refitted when the day count has grown by this factor. Its level is updated per result.
REFIT_GROWTH_FACTOR, SLOW_REFIT_GROWTH_FACTOR = 1.07, 1.4
SELECTION_PERMUTATIONS, MAX_NETWORK_INPUTS = 199, 4
MIN_RECENT_ERRORS, MAX_RECENT_ERRORS = 15, 200
# Ties go to the first candidate, so the simplest come first.
CANDIDATE_NAMES = (
    *BASELINES,
    CURVES,
    model_selection.RIDGE,
    model_selection.LASSO,
    model_selection.ELMAN,
    model_selection.JORDAN,
)
# The advantage that each candidate needs, in multiples of one result's squared error. High-variance
# models need the most, because they often lead by chance in the first races.
COMPLEXITY_PENALTIES = np.array([0, 4, 4, 0, 0.5, 5, 5, 7, 7])


def run_rolling_origin(
    history: ForecastDataset, seed: int = 0, progress: Callable[[int], None] = lambda rows: None
) -> ModelSelection:
    """Backtest each candidate on `history`. `progress` receives the number of completed rows."""
    row_count, starts = len(history.day), np.unique(history.train_size)
    forecasts = _forecast_baselines(history)
    is_new_event = np.isnan(forecasts["mean"])
    forecasts |= {
        name: np.full(row_count, np.nan) for name in CANDIDATE_NAMES if name not in forecasts
    }
    effects, winsorized = dict[str, ReadingEffect](), history.y.copy()
    drift_index, next_slow_refit = 0, 0.0
    day_counts = _schedule_refits(len(starts))
    for day_count, end in zip(day_counts, [*starts[day_counts[1:]], row_count], strict=True):
        # The refits are geometrically spaced, so their total cost is linear in `row_count`.
        train_size, prefix = int(starts[day_count]), history.take_first_rows(end + 1)
        level_model, y = LocalLevelModel(prefix), prefix.winsorize_outliers(train_size)
        test_rows, readings = slice(train_size, end), history.readings[:train_size]
        winsorized[test_rows] = y[test_rows]
        whiten = partial(level_model.whiten_columns, drift_index)
        if day_count >= next_slow_refit:
            scaling, next_slow_refit = (
                ReadingScaler.from_readings(readings),
                day_count * SLOW_REFIT_GROWTH_FACTOR,
            )
            effects = _fit_slow_estimators(
                scaling, readings, whiten(y[:train_size, None])[:, 0], seed
            )
            slow_contributions = {name: fit(history.readings) for name, fit in effects.items()}
        contributions = {name: values[: len(y)] for name, values in slow_contributions.items()}
        if effects:
            effects[CURVES] = ReadingEffect.fit(
                Curves(), scaling, readings, y[:train_size], whiten=whiten
            )
            contributions[CURVES] = effects[CURVES](prefix.readings)
        recent_form, drift_indices = level_model.forecast_outcomes(y)
        for name in (RECENT_FORM, *CANDIDATE_NAMES[len(BASELINES) :]):
            level, best_drift_indices = (
                level_model.forecast_outcomes(y - contributions[name])
                if name in effects
                else (recent_form, drift_indices)
            )
            forecasts[name][test_rows] = (level + contributions.get(name, 0))[test_rows]
            drift_indices = best_drift_indices if name == CURVES else drift_indices
        drift_index = drift_indices[-1]
        progress(train_size)

    forecast_table = np.where(
        is_new_event, np.nan, np.stack([forecasts[name] for name in CANDIDATE_NAMES])
    )
    selected_indices, baseline, half_widths = _select_candidates(
        history, forecast_table, winsorized
    )
    rows = np.arange(row_count)

    def get_model(name: str, row: int) -> ForecastModel:
        effect = effects.get(name)
        contribution = effect(history.readings[row : row + 1])[0] if effect else 0
        return ForecastModel(
            float(forecasts[name][row] - contribution), history.is_log_scale, effect
        )

    is_selected = np.isfinite(half_widths)
    return ModelSelection(
        history,
        dict(zip(CANDIDATE_NAMES, history.to_event_unit(forecast_table), strict=True)),
        np.where(is_selected, np.array(CANDIDATE_NAMES)[selected_indices], ""),
        history.to_event_unit(forecast_table[selected_indices, rows] - half_widths),
        history.to_event_unit(forecast_table[selected_indices, rows] + half_widths),
        history.to_event_unit(forecast_table[baseline, rows]),
        np.flatnonzero(is_selected & np.isfinite(history.value)),
        get_model,
    )


def _schedule_refits(day_count: int) -> list[int]:
    """Return the numbers of result days, below `day_count`, after which the models are refitted."""
    counts = [FIRST_FIT_DAYS]
    while (next_count := max(counts[-1] + 1, int(counts[-1] * REFIT_GROWTH_FACTOR))) < day_count:
        counts.append(next_count)
    return counts


def _forecast_baselines(history: ForecastDataset) -> dict[str, np.ndarray]:
    zeros = np.zeros(len(history.day), int)
    covariates = Covariates(history.day, history.event, zeros - 1, zeros)
    placeholder_forecast = np.where(history.train_size > 0, 0.0, np.nan)
    baselines = backtest.run_backtest(history.value, covariates, placeholder_forecast).baselines
    is_observed_event = (
        np.unique(history.event, return_index=True)[1][history.event] < history.train_size
    )
    padding = np.full(np.isnan(placeholder_forecast).sum(), np.nan)
    return {
        name: np.where(
            is_observed_event, history.to_model_scale(np.concatenate([padding, forecast])), np.nan
        )
        for name, forecast in baselines.items()
    }


def _fit_slow_estimators(
    scaling: ReadingScaler, readings: np.ndarray, y: np.ndarray, seed: int
) -> dict[str, ReadingEffect]:
    """Fit the linear models and networks to `y`, or none if `scaling` has no measure.

    The networks receive the measures with significant transfer entropy, or else the best one.
    """
    if not len(scaling.measures):
        return {}
    transfer = run_transfer_entropy_test(scaling(readings), y, SELECTION_PERMUTATIONS, seed)
    input_count = np.clip((transfer.p_adjusted <= ALPHA).sum(), 1, MAX_NETWORK_INPUTS)
    selected = scaling.select_measures(np.argsort(-transfer.bits, kind="stable")[:input_count])
    return {
        model_selection.RIDGE: ReadingEffect.fit(LaggedRidge(), scaling, readings, y),
        model_selection.LASSO: ReadingEffect.fit(OrderedLasso(), scaling, readings, y),
        model_selection.ELMAN: ReadingEffect.fit(Elman(random_state=seed), selected, readings, y),
        model_selection.JORDAN: ReadingEffect.fit(Jordan(random_state=seed), selected, readings, y),
    }


def _select_candidates(
    history: ForecastDataset, forecast_table: np.ndarray, winsorized: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return per row the best candidate of `forecast_table`, best baseline and half-width."""
    row_count, errors = len(winsorized), forecast_table - history.y
    scored_rows = np.flatnonzero(np.isfinite(errors).all(axis=0))
    past_counts = np.searchsorted(scored_rows, history.train_size)
    # Weight each error by its training size, since early fits are unreliable.
    squares = ((forecast_table - winsorized) ** 2 * history.train_size)[:, scored_rows]
    loss = np.pad(squares.cumsum(axis=1), [(0, 0), (1, 0)])[:, past_counts]
    loss *= np.exp(COMPLEXITY_PENALTIES[:, None] / np.maximum(past_counts, 1))
    is_selected = np.isfinite(forecast_table).all(axis=0)
    is_selected[: np.unique(history.train_size)[FIRST_SELECTION_DAYS]] = False
    baseline = loss[: len(BASELINES)].argmin(axis=0) * is_selected
    has_readings = ~np.isnan(history.readings).all(axis=(1, 2))
    selected_indices = np.where(has_readings & is_selected, loss.argmin(axis=0), baseline)
    half_widths = np.full(row_count, np.nan)
    recent_counts = np.clip(2 * past_counts // 3, MIN_RECENT_ERRORS, MAX_RECENT_ERRORS)
    for row in np.flatnonzero(is_selected):
        recent_rows = scored_rows[: past_counts[row]][-recent_counts[row] :]
        half_widths[row] = compute_half_width(errors[selected_indices[row], recent_rows])
    return selected_indices, baseline, half_widths
