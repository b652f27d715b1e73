import pytest

from psr.errors import PsrError
from psr.jobs.plan.run import build_plan
from psr.jobs.targets import TargetSpec
from psr.reporting.plan.file_export import build_calendar
from tests.support.rows import insert_row


@pytest.mark.parametrize(
    ("comment", "expected_line"),
    [(r"C:\Notes", rb"DESCRIPTION:C:\\Notes"), ("a\\nb\nc;", rb"DESCRIPTION:a\\nb\nc\;")],
)
def test_calendar_escapes_backslash(repository, comment, expected_line):
    insert_row(repository, "planned_session", day="2024-01-01", duration_min=30, comment=comment)

    lines = build_calendar(build_plan(repository.connection, None, TargetSpec())).split(b"\r\n")

    assert expected_line in lines


def test_empty_plan_file_is_rejected(repository, tmp_path):
    (tmp_path / "plan.csv").touch()

    with pytest.raises(PsrError):
        repository.load(tmp_path / "plan.csv", athlete="anna")
