"""The demo's running club is valid on any day that the demo runs."""

import pandas as pd
import pytest

from psr.simulation.running_club import simulate_club


@pytest.mark.parametrize("today", pd.date_range("2025-03-03", periods=3, freq="3D"), ids=str)
def test_records_end_on_the_morning_of_today(today):
    club = simulate_club(0, today)

    training_days = [*club.tables["log"]["date"], *(day for day, _, _ in club.runs)]
    assert today - pd.Timedelta(days=2) <= max(training_days) < today
    assert club.tables["results"]["date"].max() < today
    assert club.tables["readings"]["date"].max() == today
