import csv
import re
from contextlib import ExitStack
from datetime import datetime, time
from pathlib import Path

import pytest

from psr.errors import InvalidDataError, LimitExceededError
from psr.loaders.devices.formats import read_device_file
from psr.loaders.file_classification import classify_files
from psr.loaders.options import Options
from psr.loaders.tabular import delimited
from tests.loaders.test_tables import build_workbook

TEXT = (Path(__file__).parents[2] / "data/cases/polar-flow-csv/session.csv").read_text()


def read_row(text, encoding="utf-8", file_name="", **options):
    device_file = read_device_file(text.encode(encoding), file_name, Options(**options))
    (recording,) = device_file.recordings.values()
    return recording.row


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TEXT.replace(",", ";").replace(".", ","), "utf-8-sig"),
        (TEXT.replace(",", "\t").replace("\n", "\r\n"), "utf-16"),
        (TEXT.upper().replace(",00:", ",0:").replace("17-03-2025", "3/17/2025"), "cp1252"),
        ("Title\n" + TEXT.replace("(km)", "\uff08km\uff09"), "utf-8"),
    ],
)
def test_file_saved_by_a_spreadsheet_gives_the_same_session(text, encoding):
    expected, actual = read_row(TEXT), read_row(text, encoding)

    names = ["start_clock", "sport", "active_s", "distance_m", "avg_speed_m_s", "samples"]
    assert [actual[name] for name in names] == [expected[name] for name in names]
    assert actual["start_clock"] == datetime(2025, 3, 17, 8)


def test_imperial_units_are_converted():
    row = read_row(TEXT.replace("(km)", "(mi)").replace("Distances (m)", "Distances (ft)"))

    assert row["distance_m"] == pytest.approx(0.18 * 1609.344)
    assert row["avg_speed_m_s"] == pytest.approx(3 * 0.3048)


def test_ambiguous_date_needs_the_file_name_or_the_date_order():
    text = TEXT.replace("17-03-2025", "04/03/2025")

    with pytest.raises(InvalidDataError) as error:
        read_row(text)

    assert error.value.parameter == "date_order"
    assert read_row(text, file_name="A_2025-04-03_08-00-00.CSV")["start_clock"].month == 4
    assert read_row(text, date_order="dmy")["start_clock"].month == 3


def test_invalid_cell_and_excess_rows_are_rejected(monkeypatch):
    with pytest.raises(InvalidDataError) as error:
        read_row(TEXT.replace("00:00:05,140", "00:00:05,high"))
    assert error.value.value == "high"

    monkeypatch.setattr(delimited, "MAX_ROWS", 10)
    with pytest.raises(LimitExceededError):
        read_row(TEXT)


def test_workbook_gives_the_same_session(tmp_path):
    def convert_cell(text):
        if re.fullmatch(r"\d\d:\d\d:\d\d", text):
            return time.fromisoformat(text)
        if text == "17-03-2025":
            return datetime(2025, 3, 17)
        return float(text) if re.fullmatch(r"[\d.]+", text) else text or None

    rows = [list(map(convert_cell, row)) for row in csv.reader(TEXT.splitlines())]
    (path := tmp_path / "session.xlsx").write_bytes(build_workbook(Sheet1=rows))

    with ExitStack() as stack:
        [entry] = classify_files([path], Options(), stack).device_files
    [recording] = read_device_file(entry.read()).recordings.values()

    names = ["start_clock", "sport", "active_s", "distance_m", "avg_heart_rate_bpm", "samples"]
    assert [recording.row[name] for name in names] == [read_row(TEXT)[name] for name in names]
