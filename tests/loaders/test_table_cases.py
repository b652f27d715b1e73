from pathlib import Path

import pytest

from psr.loaders.batch import UnrecognisedFormatError
from tests.loaders.test_tables import get_rows, read_file

CASES_DIRECTORY = Path(__file__).parents[1] / "data" / "cases"


def read_case(path, **options):
    return read_file((CASES_DIRECTORY / path).read_bytes(), Path(path).name, **options)


def test_tss_proves_hours_and_intensity_factor_is_no_rpe():
    batch = read_case("hours-and-intensity-factor/hours_and_if.csv", athlete="anna")

    assert get_rows(batch, "exercise", "duration_min", "intensity", "given_load")[:3] == [
        [78.6, None, 44],
        [150, None, 122],
        [45, None, 62],
    ]
    assert not batch.doubts


def test_zone_numbers_are_not_durations():
    batch = read_case("zone-columns/log.csv", athlete="anna")

    assert get_rows(batch, "exercise", "type", "duration_min") == [
        ["swim", 30],
        ["run", 30],
        ["bike", 60],
        ["bike", 45],
        ["run", 20],
    ]
    assert not batch.doubts


def test_distances_are_not_durations():
    batch = read_case("distance-only-log/log.xlsx", athlete="anna")

    assert batch.frames["exercise"]["duration_min"].isna().all()
    assert get_rows(batch, "exercise", "type", "distance_m") == [
        [sport, pytest.approx(miles * 1609.344)]
        for sport, miles in (("running", 20.5), ("cycling", 30), ("running", 24), ("cycling", 12.5))
    ]


def test_list_without_dates_is_rejected():
    with pytest.raises(UnrecognisedFormatError):
        read_case("workout-list-without-dates/workouts.csv", athlete="anna")


def test_side_sheet_is_skipped_and_named():
    batch = read_case("workbook-side-sheet/log.xlsx", athlete="anna")

    assert get_rows(batch, "exercise", "duration_min") == [30, 30]
    assert any("Milestones" in note for note in batch.notes)


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("pipe_log.csv", "type", "run | easy"),
        ("semicolon_log.csv", "comment", "warm-up; 5x400; cool-down"),
    ],
)
def test_other_separator_in_a_cell_is_text(name, column, expected):
    batch = read_case(f"separator-in-text/{name}")

    assert set(get_rows(batch, "exercise", column)) == {expected}
