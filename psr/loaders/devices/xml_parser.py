"""Parse TCX and GPX without expanding entities, and read track points as columns."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import numpy as np
from lxml import etree

from psr.errors import InvalidDataError
from psr.loaders.devices.activity import FloatArray
from psr.loaders.devices.scanned_points import RUN_ATTRIBUTE, PointIndex
from psr.loaders.limits import MAX_XML_TAGS, check_limit

Element = Any
TAG_SAMPLING_STEP = 50
BOM_AND_WHITESPACE = b"\xef\xbb\xbf \t\r\n"


def read_root_tag(head: bytes) -> str | None:
    """Return the local name of the root element of `head`, which may be a truncated document."""
    root = _parse_root(head, _create_parser())
    return None if root is None else root.tag.rpartition("}")[2]


@dataclass(frozen=True)
class Document:
    """A parsed document. With a `point_index`, `root` has a placeholder for each run of points."""

    root: Element
    notes: tuple[str, ...]
    point_tag: str
    point_index: PointIndex | None = None

    def select_points(self, tracks: list[Element]) -> TrackPoints:
        if self.point_index:
            return ScannedTrackPoints(tracks, self.point_index)
        return TrackPoints(tracks, self.point_tag)


def parse_document(content: bytes, point_tag: str) -> Document:
    """Parse `content`, whose track points are named `point_tag`.

    Points are nearly all of a file, so plain ones are scanned, and lxml parses only the rest. A
    document with any other point, or with an error, is parsed whole.
    """
    if len(content) > MAX_XML_TAGS:
        check_limit(content.count(b"<"), MAX_XML_TAGS, "XML tags")
    if index := PointIndex.scan_document(content, point_tag):
        parser = _create_parser()
        root = _parse_root(index.build_outline(), parser)
        if not (root is None or parser.error_log or root.getroottree().docinfo.internalDTD):
            # A point with a prefix, or in a comment, makes the two lists differ.
            labels = [point.get(RUN_ATTRIBUTE) for point in root.iter(f"{{*}}{point_tag}")]
            if labels == list(map(str, range(len(index.runs)))):
                return Document(root, (), point_tag, index)
    return Document(*_parse_whole_document(content), point_tag)


def _parse_whole_document(content: bytes) -> tuple[Element, tuple[str, ...]]:
    """Return the root element of `content`, and a note if the XML is malformed."""
    parser = _create_parser()
    if (root := _parse_root(content, parser)) is None:
        raise InvalidDataError("The XML is damaged.", hint="Download the file again.")
    dtd = root.getroottree().docinfo.internalDTD
    if dtd is not None and dtd.entities():
        cause = "The file declares XML entities, which no device does."
        raise InvalidDataError(cause, hint="Export it again.")
    errors = parser.error_log.filter_from_fatals()
    if not errors:
        return root, ()
    cause = f"The XML is damaged at line {errors[0].line}."
    if not (points := list(root.iter("{*}Trackpoint", "{*}trkpt"))):
        raise InvalidDataError(cause, hint="Download the file again.")
    if any(error.type_name == "ERR_TAG_NOT_FINISHED" for error in errors):
        points[-1].getparent().remove(points[-1])  # Its last number may be truncated.
    return root, (f"{cause} The valid points are kept.",)


def _create_parser() -> etree.XMLParser:
    return etree.XMLParser(
        recover=True,
        resolve_entities=False,
        no_network=True,
        remove_blank_text=True,
        remove_comments=True,
        collect_ids=False,
    )


def _parse_root(content: bytes, parser: etree.XMLParser) -> Element | None:
    with suppress(etree.XMLSyntaxError):
        return etree.fromstring(content.lstrip(BOM_AND_WHITESPACE), parser)
    return None


class TrackPoints:
    """The elements named `tag` in `tracks`, in any namespace."""

    def __init__(self, tracks: list[Element], tag: str) -> None:
        self.tag = f"{{*}}{tag}"
        self.tracks = [(track, sum(1 for _ in track.iter(self.tag))) for track in tracks]

    def sample_tags(self) -> set[str]:
        """Return the local names of the elements in every `TAG_SAMPLING_STEP`-th point."""
        return {
            element.tag.rpartition("}")[2]
            for track, _ in self.tracks
            for point in islice(track.iter(self.tag), 0, None, TAG_SAMPLING_STEP)
            for element in point.iter("{*}*")
        }

    def read_attributes(self, name: str) -> FloatArray:
        return parse_numbers(
            [p.get(name) for track, _ in self.tracks for p in track.iter(self.tag)]
        )

    def read_texts(self, *tags: str) -> list[str | None]:
        """Return, for each point, the text of its descendant that has one of `tags`."""
        patterns = [f"{{*}}{tag}" for tag in tags]
        texts: list[str | None] = []
        for track, count in self.tracks:
            track_texts = [element.text for element in track.iter(*patterns)]
            if len(track_texts) != count:  # Some points lack the element.
                parent_points = (
                    next(child.iterancestors(self.tag), None) for child in track.iter(*patterns)
                )
                text_by_point = dict(zip(parent_points, track_texts, strict=True))
                track_texts = (
                    list(map(text_by_point.get, track.iter(self.tag)))
                    if track_texts
                    else [None] * count
                )
            texts += track_texts
        return texts

    def read_numbers(self, *tags: str) -> FloatArray:
        return parse_numbers(self.read_texts(*tags))

    def flag_track_starts(self) -> FloatArray:
        """Return 1 for the first point of each track, else 0."""
        boundaries = np.cumsum([0] + [count for _, count in self.tracks])
        flags = np.zeros(boundaries[-1] + 1)
        flags[boundaries] = 1
        return flags[:-1]


class ScannedTrackPoints(TrackPoints):
    """The points of `index` whose placeholders are in `tracks`."""

    def __init__(self, tracks: list[Element], index: PointIndex) -> None:
        self.tracks, run_indices = [], []
        for track in tracks:
            runs = [int(point.get(RUN_ATTRIBUTE)) for point in track.iter(f"{{*}}{index.tag}")]
            self.tracks.append((track, sum(index.runs[run][3] for run in runs)))
            run_indices += runs
        self.selection = index.select_runs(run_indices)

    def sample_tags(self) -> set[str]:
        return set(self.selection.index.names)

    def read_attributes(self, name: str) -> FloatArray:
        return self.read_numbers(f"@{name}")

    def read_texts(self, *tags: str) -> list[str | None]:
        return self.selection.read_texts(tags)

    def read_numbers(self, *tags: str) -> FloatArray:
        numbers, other_texts = self.selection.read_numbers(tags)
        if other_texts:
            numbers[np.isinf(numbers)] = parse_numbers(other_texts)
        return numbers


def parse_numbers(texts: list[str | None]) -> FloatArray:
    try:
        return np.array(texts, dtype=float)
    except ValueError:
        return np.array([_parse_number(text) for text in texts])


def parse_timestamps(texts: list[str | None]) -> FloatArray:
    """Return `texts` as seconds since 1970. Both formats define a time without an offset as UTC."""
    utc_texts = [text[:-1] for text in texts if text and text[-1] == "Z"]
    if len(utc_texts) == len(texts):
        with suppress(ValueError):
            since_epoch = np.array(utc_texts, "datetime64[ms]") - np.datetime64(0, "s")
            return since_epoch / np.timedelta64(1, "s")
    timestamps = map(_parse_datetime, texts)
    return np.array([timestamp.timestamp() if timestamp else np.nan for timestamp in timestamps])


def parse_utc_offset(texts: list[str | None]) -> int | None:
    """Return the UTC offset, in seconds, of the first valid timestamp in `texts`."""
    offset = next(
        (timestamp.utcoffset() for timestamp in map(_parse_datetime, texts) if timestamp), None
    )
    return int(offset.total_seconds()) if offset else None


def _parse_datetime(text: str | None) -> datetime | None:
    try:
        timestamp = datetime.fromisoformat((text or "").strip())
    except ValueError:
        return None
    return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)


def _parse_number(text: str | None) -> float:
    try:
        return float((text or "").replace(",", "."))
    except ValueError:
        return np.nan
