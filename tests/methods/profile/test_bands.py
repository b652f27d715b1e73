from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import null_space

from psr.methods.profile.bands import find_bands
from psr.methods.profile.controls import (
    CORRELATED_FRACTIONS,
    TIME_CONSTANTS_DAYS,
    build_period_design,
)
from psr.methods.profile.distributions import extract_profiles
from psr.simulation.runners import NoiseParameters
from tests.support.profile_datasets import BAND, simulate_dataset


def find_dataset_bands(dataset, resamples=0):
    return find_bands(build_period_design(dataset), np.random.default_rng(0), resamples)


def test_injected_band_is_located_precisely():
    firsts = [find_dataset_bands(simulate_dataset(seed)[0])[0] for seed in range(10)]

    narrow = [b for b in firsts if b.low < BAND[1] and b.high > BAND[0] and b.high - b.low < 0.81]
    assert sum(band.significant and band.per_minute < 0 for band in narrow) >= 8


@pytest.mark.slow
def test_form_confounded_with_training_speed_rarely_gives_false_band():
    noise = NoiseParameters(
        form_sd=0.012, form_in_training=1, time_constant_days=120, season_sd=0.01
    )

    claims = [
        find_dataset_bands(simulate_dataset(seed, 0, noise)[0])[0].significant for seed in range(30)
    ]

    assert sum(claims) <= 4


def test_effect_equals_regression_with_controls():
    design = build_period_design(simulate_dataset()[0])
    band = find_bands(design, np.random.default_rng(0), 40)[0]

    minutes = design.curves["speed"].compute_time_within(np.array([band.low, band.high]))
    x = design.whitening_matrix @ np.hstack([minutes, design.controls])
    assert band.per_minute == pytest.approx(
        np.linalg.lstsq(x, design.whitening_matrix @ design.form)[0][0]
    )
    assert band.interval[0] < band.per_minute < band.interval[1] < 0
    assert band.stability > 0.8


def test_opposite_sign_band_is_found_conditional_on_first():
    dataset, _ = simulate_dataset(explained=0.8)
    slow = extract_profiles(dataset.design)["speed"].compute_time_within(np.array([4.6, 5.0]))[:, 0]

    bands = find_dataset_bands(replace(dataset, seconds=dataset.seconds * np.exp(0.008 * slow)))

    result = sorted(((b.low + b.high) / 2, np.sign(b.per_minute)) for b in bands)
    assert np.array(result) == pytest.approx(np.array([(4.8, 1), (5.5, -1)]), abs=0.15)


def test_runners_with_one_period_each_are_compared_with_each_other():
    dataset, _ = simulate_dataset(runners=50, periods=1, explained=0.7)

    assert not build_period_design(dataset).within_runners
    assert find_dataset_bands(dataset)[0].significant


def test_too_few_periods_give_no_comparison():
    assert build_period_design(simulate_dataset(runners=1, periods=11)[0]) is None
    assert build_period_design(simulate_dataset(runners=1, periods=12)[0]).within_runners


def test_constant_times_give_no_band():
    dataset, _ = simulate_dataset()

    assert (
        find_dataset_bands(replace(dataset, seconds=dataset.design["distance_m"].to_numpy() / 5))
        == []
    )


def test_whitening_equals_that_of_a_dense_drift_covariance():
    dataset = simulate_dataset(0, 0, NoiseParameters(form_sd=0.03, time_constant_days=270))[0]
    design = build_period_design(dataset)
    day = dataset.day[np.unique(dataset.period, return_index=True)[1]]
    contrasts = null_space(design.controls.T, rcond=1e-9)
    values = contrasts.T @ design.form

    def compute_deviance(covariance):
        reduced = contrasts.T @ covariance @ contrasts
        squares = values @ np.linalg.solve(reduced, values)
        return np.linalg.slogdet(reduced)[1] + len(values) * np.log(squares)

    same_runner, lag_days = design.runner[:, None] == design.runner, np.abs(day[:, None] - day)
    candidates = [
        np.eye(len(day)) + fraction / (1 - fraction) * same_runner * np.exp(-lag_days / constant)
        for constant in TIME_CONSTANTS_DAYS
        for fraction in CORRELATED_FRACTIONS
    ]
    expected = min(candidates, key=compute_deviance)

    assert expected[0, 1] > 0
    assert np.linalg.inv(design.whitening_matrix) == pytest.approx(np.linalg.cholesky(expected))
