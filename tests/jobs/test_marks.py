from datetime import date

import pytest

import psr
from psr.errors import ConflictError
from tests.support.users import add_user

MAY = [date(2024, 5, day) for day in range(1, 10)]
ABSENCES = (
    "athlete,from,to,type,note\nanna,2024-05-01,2024-05-04,Sick,flu\nanna,2024-05-08,,travel,\n"
)


@pytest.fixture
def load_file(repository, tmp_path):
    def write_and_load(name, text, **options):
        (tmp_path / name).write_text(text)
        return repository.load(tmp_path / name, **options)

    return write_and_load


def read_marks(repo):
    query = "SELECT kind, first_day, last_day, reason FROM psr.mark ORDER BY 2, 1"
    return repo.connection.execute(query).fetchall()


def test_revising_and_undoing_mark_list_keeps_manual_marks(repository, load_file):
    repository.add_athletes("anna")
    repository.mark("travel", MAY[7], reason="camp")
    manual_marks = read_marks(repository)

    load_file("absence.csv", ABSENCES)
    assert read_marks(repository) == [("illness", MAY[0], MAY[3], "flu"), *manual_marks]
    load_file("absence.csv", ABSENCES.replace("05-04", "05-06"))
    assert read_marks(repository) == [("illness", MAY[0], MAY[5], "flu"), *manual_marks]

    repository.undo()
    repository.undo()
    assert read_marks(repository) == manual_marks


def test_file_name_sets_mark_kind_and_daily_reports_merge(repository, load_file):
    rows = 'anna,"{""left_knee"":""minor""}",01.05.2024\nanna,back,01.05.2024\nanna,,13.05.2024\n'

    load_file("Injuries 2024.csv", "player,type,timestamp\n" + rows)

    assert read_marks(repository)[0] == ("injury", MAY[0], MAY[0], "left knee: minor; back")
    assert len(read_marks(repository)) == 2


def test_training_log_with_mark_file_name_loads_as_log(repository, load_file):
    load_file("after injury.csv", "athlete,date,duration,type\nanna,2024-05-01,30,travel\n")

    assert (read_marks(repository), len(repository.sql("SELECT id FROM psr.exercise"))) == ([], 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ABSENCES.replace("05-04", "04-04"), "row 2: it ends before"),
        (ABSENCES.replace("Sick", "holiday"), "row 2: type is .* illness or injury or travel"),
        ("athlete,date\nanna,2024-05-01\n", "does not say what it marks"),
    ],
)
def test_invalid_mark_list_reports_cause(load_file, text, cause):
    with pytest.raises(psr.PsrError, match=cause):
        load_file("list.csv", text, kind="marks")


@pytest.mark.slow
def test_changes_of_a_mark_are_in_the_history_and_revert_with_a_hidden_reason(
    repository, database_url
):
    repository.add_athletes("anna")
    mark_id = repository.mark("injury", "2024-05-01", "2024-05-03", reason="knee")
    with add_user(database_url, "coach", "anna").connect() as coach:
        coach.mark("injury", "2024-05-01", "2024-05-03", reason="ankle")
        coach.unmark(mark_id)
        history = coach.history()
        assert history["action"].tolist() == ["delete", "correct", "add"]
        assert "knee" not in history.to_csv()
        deletion_id, correction_id, addition_id = history["id"]

        with pytest.raises(ConflictError):
            coach.take_back(addition_id)
        coach.take_back(deletion_id)
        assert repository.marks()["reason"].tolist() == ["ankle"]
        coach.take_back(correction_id)
        assert repository.marks()["reason"].tolist() == ["knee"]
        coach.take_back(addition_id)

    assert repository.marks().empty
