"""Form in SQL and in the fitter, compared with each other and with a direct summation."""

import numpy as np
import pandas as pd
import pytest

from psr.jobs.flags.training import HISTORY_DAYS
from psr.jobs.squad_overview import build_squad_overview
from psr.methods.fitness.kernel import PUBLISHED_KERNEL, Kernel
from psr.methods.fitness.series import DailyTraining
from tests.support.careers import store_frame
from tests.support.fitness_responder import compute_reference_form
from tests.support.rows import insert_row

DAYS = pd.date_range("2023-01-01", periods=400)


def store_random_log(repository, intensity=5):
    """Store sessions on about 70% of `DAYS`, and return the minutes of each day."""
    rng = np.random.default_rng(0)
    minutes = rng.integers(20, 150, len(DAYS)) * (rng.random(len(DAYS)) < 0.7)
    minutes[[0, -1]] = 60
    sessions = pd.DataFrame({"day": DAYS, "duration_min": minutes, "intensity": intensity})
    store_frame(repository, "exercise", sessions[minutes > 0])
    return minutes


@pytest.mark.parametrize("kernel", [PUBLISHED_KERNEL, Kernel(30, 0, 6, 2), Kernel(250, 30, 1, 20)])
def test_sql_form_equals_fitter_form(repository, kernel):
    loads, days = 5 * store_random_log(repository), np.arange(len(DAYS))
    if kernel != PUBLISHED_KERNEL:
        insert_row(repository, "fitness_parameters", **kernel._asdict())

    rows = repository.sql("SELECT form FROM features.fitness_fatigue ORDER BY day LIMIT 400")

    fitter_form = DailyTraining(loads).compute_form(days, kernel)
    np.testing.assert_allclose(rows["form"], fitter_form, atol=1e-6)
    np.testing.assert_allclose(fitter_form, compute_reference_form(loads, days, kernel), atol=1e-6)


def test_squad_overview_ranks_form_among_preceding_days(repository):
    loads = 5 * store_random_log(repository)

    row = build_squad_overview(repository.connection, DAYS[-1].date()).athletes.iloc[0]

    form = compute_reference_form(loads, np.arange(len(DAYS)), PUBLISHED_KERNEL)
    assert row["form"] == pytest.approx(form[-1])
    assert row["form_rank"] == pytest.approx(np.mean(form[-1 - HISTORY_DAYS : -1] < form[-1]))


def test_log_without_loads_has_no_form_flag(repository):
    store_random_log(repository, intensity=None)

    row = build_squad_overview(repository.connection, DAYS[-1].date()).athletes.iloc[0]

    assert pd.isna(row["form_rank"]) and row["flags"] == []
