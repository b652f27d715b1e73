"""The compiled scan of track points gives the same values as lxml."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from psr import PsrError
from psr.loaders.devices import xml_parser
from tests.support.device_files import encode_gpx, simulate_track

POINT = "<trkpt lat=\"1.5\" lon='-2'><time>2024-05-04T07:00:00Z</time><x:hr>99</x:hr></trkpt>"


def encode_points(*segments, prolog=""):
    body = "".join(f"<trkseg>{segment}</trkseg>" for segment in segments)
    return f'{prolog}<gpx xmlns="urn:gpx" xmlns:x="urn:x"><trk>{body}</trk></gpx>'.encode()


def read_columns(document):
    points = document.select_points(list(document.root.iter("{*}trkseg")))
    return {
        "time": points.read_texts("time"),
        "hr": points.read_numbers("hr", "pulse"),
        "lat": points.read_attributes("lat"),
        "lon": points.read_attributes("lon"),
        "starts": points.flag_track_starts(),
        "notes": document.notes,
    }


def assert_equals_whole_parse(content):
    """Return whether `content` was scanned."""
    document = xml_parser.parse_document(content, "trkpt")
    expected = xml_parser.Document(*xml_parser._parse_whole_document(content), "trkpt")
    np.testing.assert_equal(read_columns(document), read_columns(expected))
    return document.point_index is not None


@pytest.mark.parametrize(
    ("point", "is_scanned"),
    [
        (POINT, True),
        ('\r\n\t<trkpt lon="1"\n lat="2" />', True),
        ("<trkpt><a b='/'><pulse> 1,5 </pulse></a><time/></trkpt>", True),
        ("<trkpt><hr>1e2</hr></trkpt><other/><trkpt><hr>inf</hr></trkpt>", True),
        ("<trkpt><hr>-</hr></trkpt><trkpt><hr>1.2.3</hr></trkpt>", True),
        ("<trkpt><hr>&#57;1</hr></trkpt>", False),
        ("<trkpt><hr><![CDATA[91]]></hr></trkpt>", False),
        ("<trkpt><hr>9<!-- -->1</hr></trkpt>", False),
        ("<trkpt><name>Tromsø</name></trkpt>", False),
        (f"<!-- {POINT} -->", False),
        ('<x:trkpt lat="3"/>', False),
        ("<trkpt><hr>91</pulse></trkpt>", False),
        ('<trkpt lat="1"lon="2"/>', False),
        ("<trkpt>" + "<a>" * 20 + "</a>" * 20 + "</trkpt>", False),
        ("<trkpt>" + "".join(f"<element{i}>1</element{i}>" for i in range(70)) + "</trkpt>", False),
        ("<trkpt>" + "<a/>" * 200 + "</trkpt>", False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_unusual_point_equals_whole_parse(point, is_scanned):
    assert assert_equals_whole_parse(encode_points(POINT + point, "", POINT * 2)) == is_scanned


def test_entity_declaration_is_rejected_with_plain_points():
    with pytest.raises(PsrError, match="entities"):
        xml_parser.parse_document(
            encode_points(POINT, prolog='<!DOCTYPE gpx [<!ENTITY a "1">]>'), "trkpt"
        )


def test_file_truncated_at_any_byte_is_not_scanned():
    content = encode_gpx(simulate_track(seconds=1))

    for size in range(content.index(b"</trkpt>") + 8, len(content)):
        assert not assert_equals_whole_parse(content[:size])


@given(st.lists(st.tuples(st.floats(-1e9, 1e9), st.integers(0, 30)), min_size=1, max_size=50))
def test_decimals_equal_float(numbers):
    texts = [f"{value:.{digits}f}" if digits < 8 else repr(value) for value, digits in numbers]
    # Some exports write the exact expansion of each double.
    texts += [f"{value:.60f}" for value, _ in numbers]
    content = encode_points("".join(f"<trkpt><hr>{text}</hr></trkpt>" for text in texts))

    document = xml_parser.parse_document(content, "trkpt")

    assert document.point_index
    assert read_columns(document)["hr"].tolist() == list(map(float, texts))
