import json
from uuid import uuid4

import pytest

import psr
from psr.errors import InvalidParameterError
from psr.repository.saved_analyses import run_and_save
from psr.store.queries.saved_analyses import find_analysis, find_changed_inputs
from tests.support.squads import NEWCOMER, store_responsive_squad
from tests.support.users import add_user

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def squad(create_database):
    with psr.connect(url := create_database()) as repository:
        yield repository, store_responsive_squad(repository), url


def get_newcomer_effect(result):
    return result.to_dict()["hierarchy"]["athletes"][0]["combined"]


@pytest.mark.parametrize("command", ["analyse", "fitness"])
def test_newcomer_gets_an_interval_without_a_claim(squad, command, tmp_path, open_page):
    repository, athletes, _ = squad

    result = getattr(repository, command)(NEWCOMER)

    document, effect = json.loads(json.dumps(result.to_dict())), get_newcomer_effect(result)
    (first, last), athlete = effect["lag_days"], athletes[NEWCOMER]
    daily_dose = effect["dose"] / effect["dose_period_days"]
    true_seconds = 130 * daily_dose * athlete.curve[first - 1 : last].sum()
    assert 0 < effect["interval"][0] < true_seconds < effect["interval"][1]
    assert not document.get("significant") and not document.get("beats_baselines")
    assert (document["hierarchy"]["athlete_count"], document["hierarchy"]["n"]) == (4, 160)
    result.save_report(tmp_path / "report.html")
    page = open_page(tmp_path / "report.html")
    assert f"{NEWCOMER}'s own races supply" in page.inner_text(".card")
    assert "anna" not in page.inner_text("main") + json.dumps(document)


def test_borrowing_reads_only_visible_athletes(squad):
    with add_user(squad[2], "coach", NEWCOMER, "anna", "bea").connect() as coach:
        assert coach.fitness(NEWCOMER).hierarchy.row_counts == {"anna": 40, "bea": 40}
    with add_user(squad[2], "athlete", NEWCOMER).connect() as athlete:
        assert athlete.analyse(NEWCOMER).hierarchy is None


def test_estimate_is_independent_of_a_team_mates_units(squad):
    repository, expected = squad[0], get_newcomer_effect(squad[0].fitness(NEWCOMER))

    with repository.connection.transaction(force_rollback=True):
        repository.connection.execute("""
            UPDATE psr.result SET time_s = 1.5 * time_s WHERE athlete_id = 1;
            UPDATE psr.exercise SET given_load = duration_min * intensity / 4,
                                    load_metric = 'tss', intensity = NULL WHERE athlete_id = 1""")
        actual = get_newcomer_effect(repository.fitness(NEWCOMER))

    assert actual["interval"] == pytest.approx(expected["interval"], rel=0.02)


def test_other_events_are_not_borrowed(squad):
    repository = squad[0]

    with repository.connection.transaction(force_rollback=True):
        repository.connection.execute("UPDATE psr.result SET event = '500m' WHERE athlete_id = 1")
        assert list(repository.fitness(NEWCOMER).hierarchy.row_counts) == ["bea", "cleo", "dana"]


def test_team_mates_result_outdates_a_newcomers_saved_analysis(squad):
    repository, key = squad[0], uuid4()
    connection = repository.connection
    run_and_save(repository, key, "analyse", {"athlete": NEWCOMER}, lambda *_: None)
    saved = [find_analysis(connection, key)]
    assert find_changed_inputs(connection, saved) == {key: []}

    with connection.transaction(force_rollback=True):
        connection.execute("UPDATE psr.result SET time_s = time_s + 1 WHERE athlete_id = 1")
        assert find_changed_inputs(connection, saved) == {key: ["result"]}


def test_squad_fit_has_a_kernel_for_each_athlete(squad):
    repository, athletes, _ = squad

    document = repository.fitness(squad=True, model="two-term").to_dict()["hierarchy"]

    by_name = {athlete["athlete"]: athlete for athlete in document["athletes"]}
    assert by_name.keys() == athletes.keys()
    assert by_name[NEWCOMER]["own_fraction"] < by_name["anna"]["own_fraction"]
    assert document["squad"]["parameters"]["tau_del"] == 0
    with pytest.raises(InvalidParameterError) as raised:
        repository.fitness(squad=True, accept=True)
    assert raised.value.parameter == "accept"
