import json

import numpy as np
import pytest

import psr.reporting.fitness.text  # noqa: F401
from benchmarks.careers import store_career
from psr.errors import InsufficientDataError, InvalidParameterError
from psr.jobs.fitness import fit_fitness_model, read_kernel_aggregates, reset_kernel
from psr.jobs.targets import TargetSpec
from psr.methods.fitness.kernel import Kernel
from psr.store.queries.features import read_kernel_features
from psr.store.queries.fitness import read_daily_input, resolve_input
from psr.store.queries.name_lookup import find_athlete
from tests.support.fitness_responder import KERNEL, compute_reference_form, load_skater
from tests.support.rows import add_result, add_session, insert_row

pytestmark = pytest.mark.slow


def read_sql_form(repository, athlete="anna"):
    query = "SELECT form FROM features.fitness_fatigue WHERE athlete = %s ORDER BY day LIMIT 700"
    return repository.sql(query, [athlete])["form"].to_numpy()


def test_injected_kernel_is_recovered_and_reported(repository, tmp_path, open_page):
    name = "<b>anna</b>"
    loads, results = load_skater(repository, tmp_path, name=name)

    result = fit_fitness_model(repository.connection, None, TargetSpec())

    table, document = result.parameters, result.to_dict()
    assert ((table["low"] <= list(KERNEL)) & (table["high"] >= list(KERNEL))).all()
    assert document["beats_baselines"] and document["beats_defaults"] and document["gain"] < 0
    assert document["forward_rmse"]["this fit"] < 0.45
    days = (results["date"] - result.daily.index[0]).dt.days.to_numpy()
    r2 = np.corrcoef(compute_reference_form(loads, days, result.kernel), results["time"])[0, 1] ** 2
    summed = result.comparison.set_index("family").loc["Fitness-Fatigue SUM"]
    assert (summed["feature"], summed["r2"]) == ("sum_load_ff", pytest.approx(r2))
    assert len(result.comparison) == 4
    result.save_report(tmp_path / "fit.html")
    page = open_page(tmp_path / "fit.html")
    assert page.locator("figure svg").count() == 7
    assert page.inner_text("h1").startswith(name)


def test_accepted_kernel_applies_in_sql_until_reset(repository, tmp_path):
    loads, _ = load_skater(repository, tmp_path, races=12)
    add_session(repository, "2020-01-06", athlete="bea")
    published, days = compute_reference_form(loads, np.arange(700), (50, 5, 15, 2)), np.arange(700)
    fit_fitness_model(repository.connection, "anna", TargetSpec())
    assert read_sql_form(repository) == pytest.approx(published)

    result = fit_fitness_model(
        repository.connection,
        "anna",
        TargetSpec(),
        input="duration_int678",
        model="two-term",
        accept=True,
    )

    assert result.kernel.tau_del == 0
    assert read_sql_form(repository) == pytest.approx(
        compute_reference_form(result.daily, days, result.kernel)
    )
    assert read_sql_form(repository, "bea")[1] == pytest.approx(300 * -1.709546)
    assert reset_kernel(repository.connection, "anna")
    assert read_sql_form(repository) == pytest.approx(published)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (None, [540, 0, 100]),
        ("sum_duration", [90, 0, 50]),
        ("count_am", [1, 0, 1]),
        ("load_int6789", [240, 0, 0]),
        ("intensity_type_ice", [5, 0, 0]),
    ],
)
def test_input_sums_measure_over_selected_sessions(repository, name, expected):
    add_session(repository, "2024-01-01", 60, 5, part_of_day="am", type="ice")
    add_session(repository, "2024-01-01", 30, 8, part_of_day="pm")
    add_session(repository, "2024-01-03", 50, 2, part_of_day="am")
    athlete = find_athlete(repository.connection, None)

    kernel_input = resolve_input(repository.connection, athlete, name)

    assert read_daily_input(repository.connection, athlete, kernel_input).tolist() == expected


def test_log_without_intensities_is_fitted_on_duration(repository):
    insert_row(repository, "exercise", day="2024-01-01", duration_min=60)
    add_result(repository, "2024-01-01")

    assert fit_fitness_model(repository.connection, None, TargetSpec()).input.name == "duration"


@pytest.mark.parametrize("races", [0, 3])
def test_too_few_results_give_no_fit(repository, tmp_path, races):
    for day in range(1, 32, 5):
        add_session(repository, f"2024-01-{day:02}")
    for day in [*range(30, 30 - races, -1), 2]:
        add_result(repository, f"2024-01-{day:02}", 110 + day)

    result = fit_fitness_model(repository.connection, None, TargetSpec())

    assert "at least 7" in str(result) and not result.to_dict()["fitted"]
    result.save_report(tmp_path / "few.html")
    with pytest.raises(InsufficientDataError):
        fit_fitness_model(repository.connection, None, TargetSpec(), accept=True)


def test_unknown_input_is_rejected(repository):
    add_session(repository, "2024-01-01")
    add_result(repository, "2024-01-02")

    with pytest.raises(InvalidParameterError) as raised:
        repository.fitness(input="watts")

    assert (raised.value.parameter, raised.value.value) == ("input", "watts")


def test_cyclist_fit_equals_reference_values(repository, run_cli, public_data_directory):
    repository.load(public_data_directory / "tables/cyclist/bike-score.csv", athlete="cyclist")
    reference_options = {"model": "two-term", "fix": {"tau_fit": 36, "tau_fat": 21}}

    same_day_fit = fit_fitness_model(
        repository.connection, None, TargetSpec(), own_day=True, **reference_options
    ).fit.unpenalised
    default_fit = fit_fitness_model(
        repository.connection, None, TargetSpec(), **reference_options
    ).fit.unpenalised
    paper = fit_fitness_model(repository.connection, None, TargetSpec(), as_published=True)
    document = json.loads(run_cli("fitness", "--json").stdout)

    assert (round(same_day_fit.r2, 5), round(default_fit.r2, 5)) == (0.97905, 0.96557)
    assert (round(same_day_fit.levels[0]), round(same_day_fit.gain, 2)) == (262, 0.18)
    assert paper.fit.line.r2 > default_fit.r2
    assert document["n"] == 9 and not document["beats_baselines"]
    assert list(document["parameters"]) == list(document["intervals"]) == document["left_open"]
    assert "leave the parameters open" in document["verdict"]
    assert document == json.loads(
        json.dumps(fit_fitness_model(repository.connection, None, TargetSpec()).to_dict())
    )


def test_kernel_aggregates_equal_the_sql_function(repository):
    athlete, days = store_career(repository, 0, years=1, races=8)
    kernel = Kernel(20, 4, 10, 1.5)

    actual = read_kernel_aggregates(repository.connection, athlete, days, kernel).to_frame()

    expected = read_kernel_features(repository.connection, athlete, days, [], kernel).to_frame()
    np.testing.assert_allclose(actual, expected[actual.columns], atol=1e-5)
