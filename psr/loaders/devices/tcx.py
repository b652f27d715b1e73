"""Training Center XML: one activity per Activity element, and per transition of a multisport."""

import numpy as np

from psr.loaders.devices import xml_parser
from psr.loaders.devices.activity import Activity, NoActivityError, validate_number
from psr.loaders.devices.channels import CHANNELS
from psr.loaders.devices.sports import detect_sport, is_virtual, normalize_sport
from psr.loaders.limits import MAX_ACTIVITIES, check_limit

MAX_SENSOR_LENGTH = 60
ROWING_DEVICES = ("concept2", "ergdata", "waterrower", "speedcoach")


def is_tcx(head: bytes) -> bool:
    return xml_parser.read_root_tag(head) == "TrainingCenterDatabase"


def read_tcx(content: bytes) -> list[Activity]:
    """Return the activities and transitions in the TCX file `content`."""
    document = xml_parser.parse_document(content, "Trackpoint")
    elements = list(document.root.iter("{*}Activity", "{*}Transition"))
    if not elements:
        raise NoActivityError("The file is a TCX course or workout, not an activity.")
    check_limit(len(elements), MAX_ACTIVITIES, "activities")
    return [_read_activity(element, document) for element in elements]


def _read_activity(element: xml_parser.Element, document: xml_parser.Document) -> Activity:
    is_transition = element.tag.endswith("Transition")
    laps = [element] if is_transition else element.findall("{*}Lap")
    points = document.select_points(list(element.iter("{*}Track")))
    point_times = points.read_texts("Time")
    lap_times = [lap.get("StartTime") for lap in laps] or [element.findtext("{*}Id")]
    seconds, metres, heart_rate, power = (
        xml_parser.parse_numbers([lap.findtext(path) for lap in laps])
        for path in (
            "{*}TotalTimeSeconds",
            "{*}DistanceMeters",
            "{*}AverageHeartRateBpm/{*}Value",
            "{*}Extensions/{*}LX/{*}AvgWatts",
        )
    )
    starts = xml_parser.parse_timestamps(lap_times)
    title = element.findtext("{*}Notes")
    has_lap_times = bool(laps) and bool((seconds >= 0).all())
    elapsed_s = validate_number(starts[-1] + seconds[-1] - starts[0]) if has_lap_times else None
    sport_label = "transition" if is_transition else element.get("Sport")
    creator = element.findtext("{*}Creator/{*}Name", "")
    return Activity(
        "tcx",
        start=validate_number(starts[0]),
        utc_offset_s=xml_parser.parse_utc_offset(lap_times + point_times[:1]),
        virtual=is_virtual(title, creator),
        sensor=creator.strip()[:MAX_SENSOR_LENGTH] or None,
        sport=normalize_sport(sport_label) or detect_sport(title) or _detect_device_sport(element),
        title=title,
        active_s=validate_number(seconds.sum()) if has_lap_times else None,
        elapsed_s=None if point_times else elapsed_s,
        distance_m=validate_number(metres.sum()) if laps else None,
        heart_rate_bpm=_average_laps(heart_rate, seconds),
        power_w=_average_laps(power, seconds),
        samples={"time": xml_parser.parse_timestamps(point_times)}
        | {c.name: points.read_numbers(*c.tcx_tags) for c in CHANNELS if c.tcx_tags},
        laps={
            "time": starts[: len(laps)],
            "duration": seconds,
            "distance": metres,
            "power": power,
            "heart_rate": heart_rate,
        },
        notes=document.notes,
    )


def _detect_device_sport(element: xml_parser.Element) -> str | None:
    """Return the sport that the creator of `element` implies. TCX has no label for rowing."""
    creator = element.findtext("{*}Creator/{*}Name", "").lower().replace(" ", "")
    if "skierg" in creator:
        return "cross country skiing"
    if "bikeerg" in creator:
        return "cycling"
    return "rowing" if any(name in creator for name in ROWING_DEVICES) else None


def _average_laps(values: np.ndarray, seconds: np.ndarray) -> float | None:
    """Return the mean of the positive lap `values`, weighted by the laps' `seconds`."""
    is_valid = (values > 0) & (seconds > 0)
    return (
        float(np.average(values[is_valid], weights=seconds[is_valid])) if is_valid.any() else None
    )
