import numpy as np
import pandas as pd
import pytest

from psr.errors import InsufficientDataError
from tests.support.careers import store_career, store_races

pytestmark = pytest.mark.slow


def store_squad(repository, races, effect):
    """Athletes with a level and a trend of their own. `effect` follows a week of over 3,100."""
    for index, count in enumerate(races):
        rng, days, weekly_loads = store_career(
            repository, index, count, years=3, athlete=f"skater {index}"
        )
        baseline = 112 + 2 * index + rng.normal(0, 2) * np.linspace(0, 1, count)
        seconds = baseline + effect(index) * (weekly_loads > 3100) + rng.normal(0, 1, count)
        store_races(repository, days, seconds, f"skater {index}")


def test_pooling_detects_shared_effect(repository, tmp_path, open_page):
    store_squad(repository, [15] * 10, lambda _: 1.5)
    analysis = repository.analyse(squad=True, event="1500", specifiers=False, shuffles=199)
    first = analysis.to_dict()["findings"][0]
    analysis.save_report(tmp_path / "squad.html")

    assert analysis.n == 150
    assert first["significant"]
    assert first["athlete"] is None
    assert first["conditions"][0]["feature"] == "sum_load_7"
    assert abs(first["effect"]) == pytest.approx(1.5, abs=0.5)
    assert "Across the squad" in open_page(tmp_path / "squad.html").inner_text(".card")


def test_individual_effect_is_not_attributed_to_squad(repository, tmp_path):
    store_squad(repository, [40, 25, 25, 25, 2], lambda index: 5 * (index == 0))
    analysis = repository.analyse(squad=True, specifiers=False)
    analysis.save_report(tmp_path / "squad.html")

    assert set(analysis.findings.query("significant")["athlete"]) == {"skater 0"}
    assert "skater 0" in str(analysis)
    assert analysis.target.left_out["athlete"].tolist() == ["skater 4"] * 2


def test_athlete_levels_and_trends_give_no_finding(repository):
    store_squad(repository, [20] * 6, lambda _: 0)

    assert not repository.analyse(squad=True, shuffles=199).findings["significant"].any()
    with pytest.raises(InsufficientDataError):
        repository.analyse(squad=True, event="500m")


def test_report_names_the_windows_and_excluded_outcomes(repository, monkeypatch):
    store_squad(repository, [12] * 2, lambda _: 0)
    query = "SELECT first_day FROM features.logged_period WHERE athlete = 'skater 0'"
    first_day = pd.Timestamp(repository.sql(query).iat[0, 0])
    early_days = first_day + pd.to_timedelta([-3, *range(1, 11)], unit="D")
    store_races(repository, early_days, np.linspace(110, 112, 11), "skater 0")
    monkeypatch.setattr("psr.jobs.feature_selection.WINDOWS", (1, 7, 28))

    analysis = repository.analyse(squad=True, specifiers=False, shuffles=199)
    report = " ".join(str(analysis).split())

    assert analysis.to_dict()["window_days"][:3] == [1, 7, 28]
    assert "only the windows of 1, 7" in report
    assert "Left out: 11 races" in report
    assert "Of these, 10 are from the first 28 days" in report
