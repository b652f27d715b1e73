import io
import json

import numpy as np
import pandas as pd
import pytest

from psr.errors import InvalidParameterError
from tests.support.careers import store_career, store_frame, store_races
from tests.support.rows import add_result


def store_injected_effect(repository, athlete="anna"):
    """Store races that are 3 s slower after the 30% of weeks with the highest load."""
    rng, days, weekly_loads = store_career(repository, athlete=athlete)
    is_high_load = weekly_loads > np.quantile(weekly_loads, 0.7)
    store_races(repository, days, 115 + 3 * is_high_load + rng.normal(0, 0.7, 60), athlete)
    return is_high_load


@pytest.mark.slow
def test_command_finds_injected_effect_reproducibly(repository, run_cli):
    is_high_load = store_injected_effect(repository)
    output = run_cli(
        "analyse", "--athlete", "Anna", "--event", "1500", "--json", "--seed", 3
    ).stdout
    document = json.loads(output)
    first = document["findings"][0]
    (condition,) = first["conditions"]
    features = pd.read_csv(io.StringIO(run_cli("features").stdout))

    assert document["n"] == 60
    assert [f for f in document["findings"] if f["significant"]] == [first]
    assert first["description"].startswith("Slower by ")
    assert first["effect"] == pytest.approx(3, abs=0.5)
    assert (condition["feature"], condition["op"]) == ("sum_load_7", ">")
    assert features.columns[0] == "date"
    assert ((features["sum_load_7"] > condition["value"]) == is_high_load).all()
    assert first["r2"] == pytest.approx(np.corrcoef(is_high_load, features["time_s"])[0, 1] ** 2)
    assert json.loads(json.dumps(repository.analyse(seed=3).to_dict())) == document


@pytest.mark.slow
def test_null_result_reports_detectable_effect(repository):
    rng, days, _ = store_career(repository)
    store_races(repository, days, 115 + rng.normal(0, 1, 60))
    analysis = repository.analyse(shuffles=199)

    assert not analysis.findings["significant"].any()
    assert "Nothing beats chance" in str(analysis)
    assert 1.3 < analysis.to_dict()["detectable_effect"] < 2.6


@pytest.mark.slow
def test_prespecified_feature_has_lower_critical_value(repository):
    rng, days, weekly_loads = store_career(repository)
    store_races(
        repository, days, 115 + 0.7 * weekly_loads / weekly_loads.std() + rng.normal(size=60)
    )

    named, searched = (repository.analyse(feature=name).to_dict() for name in ("sum_load_7", None))

    assert named["findings"][0]["significant"]
    assert named["chance_bars"]["simple"] < searched["chance_bars"]["simple"] / 2


def test_unknown_feature_error_suggests_nearest_name(repository):
    add_result(repository, "2024-03-01")

    with pytest.raises(InvalidParameterError) as raised:
        repository.analyse(feature="sum_load7")

    assert raised.value.parameter == "feature" and "sum_load_7" in raised.value.hint


@pytest.mark.slow
def test_venue_and_wind_are_adjusted_for(repository):
    rng, days, weekly_loads = store_career(repository)
    # The athlete happens to travel to the slow venue after heavy weeks.
    slow, wind = weekly_loads > np.quantile(weekly_loads, 0.65), rng.normal(0, 1.5, 60).round(1)
    seconds = 115 + 4 * slow - 0.5 * wind + rng.normal(0, 0.5, 60)
    store_races(repository, days, seconds, venue=np.where(slow, "Outdoor", "Home"), wind_m_s=wind)
    analysis = repository.analyse(shuffles=199)

    assert not analysis.significant
    assert analysis.to_dict()["allowed_for"] == pytest.approx(
        {"each m/s of tailwind": -0.5, "Outdoor against Home": 4}, abs=0.3
    )


@pytest.mark.slow
def test_effect_on_test_is_in_test_unit(repository):
    rng, days, weekly_loads = store_career(repository)
    value = 58 - 4 * (weekly_loads > np.quantile(weekly_loads, 0.7)) + rng.normal(0, 1, 60)
    rows = pd.DataFrame({"day": days, "test": "VO2max", "value": value, "unit": "ml/kg/min"})
    store_frame(repository, "test_result", rows)

    for options in {}, {"as_published": True, "depth": 2}, {"quality": "z-score"}:
        first = repository.analyse(
            test="vo2max", specifiers=False, shuffles=199, **options
        ).details[0]
        assert first.description.startswith("VO2max is ")
        assert first.unit == "ml/kg/min"
        assert abs(first.effect) == pytest.approx(4, abs=2)


@pytest.mark.slow
@pytest.mark.parametrize(("races", "verdict"), [(0, "Too few"), (7, "13 more"), (30, "nothing to")])
def test_insufficient_or_constant_data_has_no_findings(repository, tmp_path, races, verdict):
    _, days, _ = store_career(repository, races=30)
    store_races(repository, days[:races], 115)
    store_races(repository, pd.DatetimeIndex(["2001-01-01"]), 115)
    analysis = repository.analyse()
    analysis.save_report(tmp_path / "report.html")

    assert analysis.to_dict()["n"] == races
    assert analysis.findings.empty
    assert repository.analyse(kernel=(50, 5, 15, 2)).findings.empty
    assert verdict in analysis.to_dict()["verdict"]
    assert verdict in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_report_is_offline_and_escapes_names(repository, tmp_path, open_page):
    name = "<script>alert(1)</script> & {{ 1 + 1 }}"
    store_injected_effect(repository, athlete=name)
    repository.analyse(shuffles=199).save_report(tmp_path / "report.html")

    page = open_page(tmp_path / "report.html", width=390)

    assert page.inner_text("h1") == f"{name}: 1500m"
    assert page.locator("h2").first.inner_text() == "1 finding beats chance."
    assert page.locator("figure svg").count() == 8
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.slow
def test_real_readiness_is_valid_target(repository, public_data_directory):
    football = public_data_directory / "tables" / "football"
    repository.load(football / "session.csv", football / "wellness" / "readiness.csv")
    player = repository.sql("SELECT name FROM psr.athlete ORDER BY id LIMIT 1")["name"].item()

    analysis = repository.analyse(player, reading="readiness", shuffles=199)

    assert analysis.n > 100
    assert analysis.findings["r2"].between(0, 0.5).all()
    assert len(analysis.lasso.backtest.rows) > analysis.n / 2
