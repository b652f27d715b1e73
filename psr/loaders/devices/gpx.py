"""GPX 1.0 and 1.1: one activity per track, with the common vendors' extensions."""

import re

import numpy as np

from psr.loaders.devices import xml_parser
from psr.loaders.devices.activity import Activity, NoActivityError
from psr.loaders.devices.channels import CHANNELS
from psr.loaders.devices.sports import detect_sport, is_virtual, normalize_sport
from psr.loaders.limits import MAX_ACTIVITIES, check_limit

# The numeric track types in Strava's older exports.
STRAVA_TYPES = {"1": "cycling", "4": "hiking", "9": "running", "10": "walking", "16": "swimming"}


def is_gpx(head: bytes) -> bool:
    return xml_parser.read_root_tag(head) == "gpx"


def read_gpx(content: bytes) -> list[Activity]:
    """Return an activity for each track in `content` that has timestamps."""
    document = xml_parser.parse_document(content, "trkpt")
    tracks = document.root.findall("{*}trk")
    check_limit(len(tracks), MAX_ACTIVITIES, "activities")
    activities = [_read_track(track, document) for track in tracks]
    activities = [item for item in activities if not np.isnan(item.samples["time"]).all()]
    if not activities:
        raise NoActivityError("The file is a route without times, not an activity.")
    return activities


def _read_track(track: xml_parser.Element, document: xml_parser.Document) -> Activity:
    root, points = document.root, document.select_points(track.findall("{*}trkseg"))
    times = points.read_texts("time")
    title = track.findtext("{*}name") or root.findtext("{*}metadata/{*}name")
    track_type, creator = track.findtext("{*}type", ""), root.get("creator", "")
    if "strava" in creator.lower():
        track_type = STRAVA_TYPES.get(track_type, track_type)
    tags = points.sample_tags()
    channels = {
        c.name: points.read_numbers(*_find_spellings(c.gpx_tags, tags))
        for c in CHANNELS
        if c.gpx_tags
    }
    channels |= {
        c.name: points.read_attributes(c.gpx_attribute) for c in CHANNELS if c.gpx_attribute
    }
    if (np.diff(channels["distance"]) < 0).sum() > len(times) / 10:
        del channels["distance"]  # The values are increments, not a cumulative distance.
    return Activity(
        "gpx",
        utc_offset_s=xml_parser.parse_utc_offset(times),
        virtual=is_virtual(track_type, title, creator),
        sport=normalize_sport(track_type) or detect_sport(title),
        title=title,
        samples={"time": xml_parser.parse_timestamps(times), "resumes": points.flag_track_starts()}
        | channels,
        notes=document.notes,
    )


def _find_spellings(channel_tags: tuple[str, ...], file_tags: set[str]) -> set[str]:
    """Return `channel_tags`, and the `file_tags` that differ from one in case or separators."""
    keys = {tag.lower() for tag in channel_tags}
    return {*channel_tags, *(t for t in file_tags if re.sub("[-_]", "", t).lower() in keys)}
