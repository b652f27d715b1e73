"""Each parser reads back what a second formatter wrote, and refuses the rest in PSR's words."""

import json
import math
import zipfile
from contextlib import ExitStack, suppress
from datetime import date, datetime, timedelta
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from psr.errors import PsrError
from psr.loaders.devices.activity_lists import read_activity_list
from psr.loaders.devices.archives import list_archive_members
from psr.loaders.form_entry import FORMS, format_entry, read_entry
from psr.loaders.options import Options
from psr.loaders.parsing import dates, durations, event_names, numbers
from psr.loaders.parsing.normalization import split_unit
from psr.loaders.parsing.synonyms import FIELD_SYNONYMS
from psr.loaders.tabular.header_detection import match_field, split_slot
from psr.loaders.tabular.table import InvalidCellError
from tests.loaders.devices.test_formats import read_recordings, read_single_recording
from tests.loaders.devices.test_lists import GARMIN, STRAVA
from tests.loaders.test_saved import TABLES, convert_cells
from tests.loaders.test_tables import read_file
from tests.support.device_files import encode_fit, encode_gpx, encode_tcx, simulate_track
from tests.support.spreadsheet_variants import LOCALES, encode_ods, encode_xls, encode_xlsx
from tests.support.text_strategies import mutate_text

locales = st.sampled_from(list(LOCALES.values()))
cells = mutate_text("2024-03-17 07:05", "17 mars 24", "1:54.32", "1h30", "1,250.5 kg", "10k", "0.5")
many = settings(max_examples=70)


@many
@given(locales, st.datetimes(datetime(1970, 1, 1), datetime(2068, 1, 1)))
def test_date_and_its_time_read_back(locale, moment):
    text = locale.format_cell(moment)

    assert moment.date() in dates.parse_date_candidates(text).values()
    assert dates.parse_time_of_day(text) == f"{moment:%H:%M:%S}"


@many
@given(locales, st.integers(-(10**9), 10**9), st.integers(0, 4))
def test_number_reads_back(locale, digits, decimals):
    value = digits / 10**decimals if decimals else digits

    assert numbers.parse_number(locale.format_cell(value), locale.decimal) == value


@many
@given(locales, st.integers(1, 8_639_999))
def test_length_of_time_reads_back(locale, hundredths):
    text = locale.format_cell(timedelta(milliseconds=10 * hundredths))

    parts = durations.split_clock(text)
    seconds = (
        durations.convert_clock_to_seconds(parts, "h")
        if parts
        else durations.parse_duration_text(text)
    )

    assert seconds == pytest.approx(hundredths / 100)


@given(st.integers(1, 99_999), st.sampled_from(["{}", "{}m", "{:,} M", "{} metres"]))
def test_events_distance_reads_back(metres, pattern):
    assert event_names.parse_event_distance(pattern.format(metres)) == metres


@given(
    st.sampled_from(list(FIELD_SYNONYMS)),
    st.sampled_from([str.upper, str.title, " {} ".format, "{} (min)".format, "{}_min".format]),
)
def test_header_means_the_same_in_any_case_and_with_a_unit(field, written):
    assert match_field(written(FIELD_SYNONYMS[field][0]), {}) == (field, 0)


@settings(max_examples=400)
@given(cells | st.floats(allow_nan=False, allow_infinity=False))
@pytest.mark.slow
def test_any_cell_parses_or_raises_cell_error(cell):
    assert all(1900 <= day.year < 2100 for day in dates.parse_date_candidates(cell).values())
    for parse in (match_field, lambda text, _: (split_slot(text), split_unit(text))):
        parse(str(cell), {})
    assert (event_names.parse_event_distance(str(cell)) or 0) >= 0
    with suppress(InvalidCellError):
        assert "00:00:00" <= dates.parse_time_of_day(cell) <= "23:59:59"
    with suppress(InvalidCellError):
        assert math.isfinite(numbers.parse_number(cell, None))
    for metres in (None, 1500):
        with suppress(InvalidCellError):
            assert 0 < durations.parse_race_time(cell, metres) < math.inf


@many
@given(st.sampled_from(list(TABLES)), st.data())
@pytest.mark.slow
def test_table_with_any_cells_gives_rows_or_error(kind, data):
    lines = convert_cells(TABLES[kind])
    for _ in range(data.draw(st.integers(1, 3))):
        line = data.draw(st.sampled_from(lines))
        line[data.draw(st.integers(0, len(line) - 1))] = data.draw(
            cells | st.sampled_from(lines[0])
        )
    options = {"athlete": "Anna"} if "Anna" not in TABLES[kind] and "Zo" not in TABLES[kind] else {}

    with suppress(PsrError):
        for frame in read_file(LOCALES["plain"](lines), f"{kind}.csv", **options).frames.values():
            assert not np.isinf(frame.select_dtypes("float")).any(axis=None)
            assert (
                frame.filter(["athlete", "day"] if kind != "triathlon" else [])
                .notna()
                .all(axis=None)
            )


def corrupt_bytes(content, random):
    changed = bytearray(content)
    for _ in range(random.randint(1, 3)):
        changed[random.randrange(len(changed))] = random.choice(b'0123456789<>",;\n\0\xff-')
    return bytes(changed)


def build_zip(files):
    with zipfile.ZipFile(buffer := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


@pytest.mark.parametrize("save", [encode_xlsx, encode_xls, encode_ods, LOCALES["unicode text"]])
@pytest.mark.slow
def test_damaged_table_gives_rows_or_error(save):
    original = save(convert_cells(TABLES["log"]))

    @given(st.randoms(use_true_random=False))
    def check(random):
        content = corrupt_bytes(original, random)
        if original.startswith(b"PK") and random.random() < 0.7:  # Keep the ZIP itself valid.
            archive = zipfile.ZipFile(BytesIO(original))
            files = {name: archive.read(name) for name in archive.namelist()}
            inner = next(name for name in files if name.endswith(("content.xml", "sheet1.xml")))
            content = build_zip(files | {inner: corrupt_bytes(files[inner], random)})
        with suppress(PsrError):
            assert read_file(content).frames

    check()


SUMMARY = {"startTimeGmt": 1.7e12, "startTimeLocal": 1.7e12, "duration": 1e6, "name": "Run"}
LISTS = [
    ("activities.csv", STRAVA),
    ("Activities.csv", GARMIN.format(10)),
    ("summarizedActivities.json", json.dumps([{"summarizedActivitiesExport": [SUMMARY]}])),
]


@settings(max_examples=150)
@given(st.sampled_from(LISTS), st.randoms(use_true_random=False))
@pytest.mark.slow
def test_damaged_list_gives_sessions_or_error(original, random):
    with suppress(PsrError):
        actual = read_activity_list(
            Path(original[0]), corrupt_bytes(original[1].encode(), random), Options()
        )
        assert all(recording.row["active_s"] > 0 for recording in actual.recordings.values())


@given(
    st.sampled_from([encode_fit, encode_tcx, encode_gpx]),
    st.lists(st.integers(40, 220), min_size=3, max_size=30),
    st.tuples(st.floats(1, 80), st.floats(-179, 179)),
    st.integers(-11, 13),
)
def test_track_reads_back(write, pulse, place, offset_h):
    written = simulate_track(seconds=len(pulse) - 1, heart_rate=pulse, origin=place)

    actual = read_single_recording(write(written, offset_h=offset_h)).samples

    assert actual["heart_rate"].tolist() == pulse
    np.testing.assert_allclose(actual["latitude"], written["latitude"], atol=1e-6)


@many
@given(
    st.binary(max_size=200), st.sampled_from([b"\x1f\x8b", b"<gpx>", b"\x0c" + bytes(7) + b".FIT"])
)
def test_any_bytes_are_rejected_as_a_device_file(content, start):
    with pytest.raises(PsrError):
        read_recordings(start + content)


@settings(max_examples=200)
@given(
    st.dictionaries(st.text("ab/.\\: ", max_size=8).map("{}x".format), st.binary(), min_size=1),
    st.randoms(use_true_random=False),
)
def test_archive_gives_its_files_unchanged_or_error(tmp_path, files, random):
    path = tmp_path / "export.zip"

    def contents(content):
        path.write_bytes(content)
        with ExitStack() as stack:
            entries = list_archive_members(path, stack)
            assert all(
                path in entry.path.parents and ".." not in entry.path.parts for entry in entries
            )
            return [entry.read() for entry in entries]

    assert contents(build_zip(files)) == list(files.values())
    with suppress(PsrError):
        assert set(contents(corrupt_bytes(build_zip(files), random))) <= set(files.values())


ENTERED = {
    "exercise": {"day": "2024-03-17", "duration": "90", "intensity": "5"},
    "result": {"day": "2024-03-17", "event": "1500m", "time": "1:54.32"},
    "test_result": {"day": "2024-03-17", "test": "2k row", "value": "390"},
    "readiness": {"day": "2024-03-17", "measure": "hrv", "value": "80"},
}


@settings(max_examples=200)
@example(("readiness", "value"), "1.0720")
@given(st.sampled_from([(table, name) for table in FORMS for name in FORMS[table]]), cells)
@pytest.mark.slow
def test_any_entry_is_rejected_or_round_trips(place, text):
    table, name = place
    try:
        row = read_entry(table, ENTERED[table] | {name: text})
    except PsrError:
        return

    assert date.fromisoformat(row["day"])
    reread = read_entry(table, format_entry(table, row))
    assert reread.pop("entered_metrics", None) == row.pop("entered_metrics", None)
    assert reread == pytest.approx(row, abs=0.006)
