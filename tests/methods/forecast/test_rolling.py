from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from psr.methods.forecast import transfer_entropy
from psr.methods.forecast.dataset import ForecastDataset
from psr.methods.forecast.rolling_origin import run_rolling_origin
from psr.methods.noise.components import DRIFT_GRID
from psr.methods.noise.local_level import PRIOR_WEIGHTS, LocalLevelModel
from tests.support.sprinters import simulate_history


@pytest.fixture(scope="module")
def selection_with_effect():
    return run_rolling_origin(simulate_history(3))


def stack_forecasts(selection, rows):
    return np.stack([*selection.candidates.values(), selection.low, selection.high])[:, :rows]


@pytest.mark.parametrize("race", [16, 29])
@pytest.mark.slow
def test_later_data_does_not_change_earlier_forecasts(selection_with_effect, race):
    before, rng = selection_with_effect.history, np.random.default_rng(race)
    value, readings = before.value.copy(), before.readings.copy()
    value[race:] *= rng.uniform(0.5, 3, 45 - race)
    readings[race + 1 :] = rng.normal(0, 1000, readings[race + 1 :].shape)

    changed = run_rolling_origin(replace(before, value=value, readings=readings))

    np.testing.assert_array_equal(
        stack_forecasts(changed, race + 1), stack_forecasts(selection_with_effect, race + 1)
    )
    assert (
        changed.selected[: race + 1].tolist() == selection_with_effect.selected[: race + 1].tolist()
    )
    assert changed.forecast[race + 1] != selection_with_effect.forecast[race + 1]


@pytest.mark.slow
def test_later_event_measure_or_race_changes_no_earlier_forecast(selection_with_effect):
    dataset = selection_with_effect.history
    late = np.where(np.arange(45)[:, None, None] > 30, dataset.readings[:, :1], np.nan)
    grown = replace(
        dataset,
        event=np.where(np.arange(45) > 30, 2, dataset.event),
        readings=np.hstack([late, dataset.readings]),
    )
    cut = ForecastDataset(
        dataset.day[:30], dataset.event[:30], dataset.value[:30], dataset.readings[:30], True
    )

    np.testing.assert_allclose(
        stack_forecasts(run_rolling_origin(grown), 30),
        stack_forecasts(run_rolling_origin(cut), 30),
        rtol=1e-9,
    )


@pytest.mark.slow
def test_heat_does_not_affect_forecast_of_same_day_final(selection_with_effect):
    day = selection_with_effect.history.day.copy()
    day[30] = day[29]
    same_day = replace(selection_with_effect.history, day=day)
    slow_heat = replace(same_day, value=same_day.value + (np.arange(45) == 29))

    np.testing.assert_array_equal(
        stack_forecasts(run_rolling_origin(slow_heat), 31),
        stack_forecasts(run_rolling_origin(same_day), 31),
    )


@pytest.mark.slow
def test_injected_effect_is_significant_and_noise_is_not(selection_with_effect):
    noise = [run_rolling_origin(simulate_history(seed, explained=0)) for seed in range(3)]

    assert selection_with_effect.beats_baselines
    assert (
        selection_with_effect.compute_errors(selection_with_effect.forecast).rmse
        < 0.85 * selection_with_effect.compute_errors(selection_with_effect.baseline).rmse
    )
    assert not any(selection.beats_baselines for selection in noise)


def test_recent_form_equals_kriging_averaged_over_the_drifts():
    rng = np.random.default_rng(0)
    day, event = np.cumsum(rng.integers(1, 20, 30)), np.arange(30) % 2
    y = 5 * event + np.cumsum(rng.normal(size=30)) + rng.normal(size=30)
    design, past = np.eye(2)[event], slice(0, 29)
    forecasts, evidence = [], []
    for (size, time_constant_days, _), prior in zip(DRIFT_GRID, PRIOR_WEIGHTS, strict=True):
        covariance = np.eye(30) + size * np.exp(-np.abs(day - day[:, None]) / time_constant_days)
        inverse, x = np.linalg.inv(covariance[past, past]), design[past]
        levels = np.linalg.solve(x.T @ inverse @ x, x.T @ inverse @ y[past])
        residuals = y[past] - x @ levels
        forecasts.append(design[29] @ levels + covariance[29, past] @ inverse @ residuals)
        sizes = np.log(np.linalg.det(x.T @ inverse @ x) / np.linalg.det(inverse))
        evidence.append(np.log(prior) - (sizes + 27 * np.log(residuals @ inverse @ residuals)) / 2)

    forecast, drift = LocalLevelModel(
        ForecastDataset(day, event, y, np.empty((30, 0, 3)), False)
    ).forecast_outcomes(y)

    assert forecast[29] == pytest.approx(special.softmax(evidence) @ forecasts)
    assert drift[29] == np.argmax(evidence) > 0


def test_wind_of_earlier_races_is_removed_from_recent_form():
    rng = np.random.default_rng(0)
    wind = rng.normal(size=(40, 1))
    y = 11 - 0.1 * wind[:, 0] + rng.normal(0, 0.005, 40)
    history = ForecastDataset(7 * np.arange(40), np.zeros(40, int), y, np.empty((40, 0, 3)), False)
    with_wind = replace(history, conditions=wind, expected_conditions=np.ones((40, 1)))

    forecast, _ = LocalLevelModel(with_wind).forecast_outcomes(y)

    assert forecast[-1] == pytest.approx(10.9, abs=0.01)


def test_batch_size_does_not_change_transfer_entropy(monkeypatch):
    history = simulate_history(0)
    expected = transfer_entropy.run_transfer_entropy_test(history.readings, history.y, 99)
    monkeypatch.setattr(transfer_entropy, "MAX_ORDER_CELLS", 500)

    actual = transfer_entropy.run_transfer_entropy_test(history.readings, history.y, 99)

    assert actual.p.tolist() == expected.p.tolist()
