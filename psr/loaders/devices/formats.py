"""The registry of device file formats. A file's content, not its name, determines its format."""

import gzip
import hashlib
import io
import zlib
from collections.abc import Callable
from dataclasses import dataclass

from psr.errors import InvalidDataError
from psr.loaders.devices.activity import Activity, NoActivityError
from psr.loaders.devices.archives import MAX_ENTRY_BYTES, read_limited
from psr.loaders.devices.consistency import is_rollover_suspect, resolve_redundant_values
from psr.loaders.devices.fit import read_fit
from psr.loaders.devices.fit_decoder import is_fit
from psr.loaders.devices.gpx import is_gpx, read_gpx
from psr.loaders.devices.polar_csv import is_polar_csv, is_polar_workbook, read_polar_csv
from psr.loaders.devices.recording import DeviceFile, build_recording
from psr.loaders.devices.tcx import is_tcx, read_tcx
from psr.loaders.options import Options
from psr.loaders.unsupported_formats import describe_unsupported_format
from psr.messages import Command, Message

GZIP_SIGNATURE = b"\x1f\x8b"
SIGNATURE_BYTES = 16_384


@dataclass(frozen=True)
class DeviceFormat:
    """A format of device files.

    Attributes:
        name: The `format` of its recordings.
        suffix: The file extension, if no other format has it.
        matches: Returns whether a file's first `SIGNATURE_BYTES` are of this format.
        read: Returns the activities in a whole file, given also its name and the load options.
    """

    name: str
    suffix: str | None
    matches: Callable[[bytes], bool]
    read: Callable[[bytes, str, Options], list[Activity]]


POLAR_FORMAT = DeviceFormat("polar", None, is_polar_csv, read_polar_csv)
DEVICE_FORMATS = (
    DeviceFormat("fit", ".fit", is_fit, lambda content, *_: read_fit(content)),
    DeviceFormat("tcx", ".tcx", is_tcx, lambda content, *_: read_tcx(content)),
    DeviceFormat("gpx", ".gpx", is_gpx, lambda content, *_: read_gpx(content)),
    POLAR_FORMAT,
)
DEVICE_SUFFIXES = tuple(candidate.suffix for candidate in DEVICE_FORMATS if candidate.suffix)
ROLLOVER_NOTE = Message(t"Its date may be 1,024 weeks early. {Command('check')} can correct it.")
ANOMALY_NOTE = Message(t"Some of its values disagree. {Command('check')} lists which are used.")


def detect_device_format(content: bytes) -> DeviceFormat | None:
    """Return the format of `content`, which may be gzipped, and may be only a file's start."""
    head = content[:SIGNATURE_BYTES]
    if head.startswith(GZIP_SIGNATURE):
        try:
            head = zlib.decompressobj(wbits=31).decompress(head, SIGNATURE_BYTES)
        except zlib.error:
            return None
    return next((candidate for candidate in DEVICE_FORMATS if candidate.matches(head)), None)


def read_device_file(
    content: bytes, file_name: str = "", options: Options | None = None
) -> DeviceFile:
    """Return the recordings in `content`, which may be gzipped. `file_name` can give their date."""
    if content.startswith(GZIP_SIGNATURE):
        content = _decompress_gzip(content)
    device_format = POLAR_FORMAT if is_polar_workbook(content) else detect_device_format(content)
    if not device_format:
        if description := describe_unsupported_format("", content[:SIGNATURE_BYTES]):
            raise InvalidDataError(description)
        *names, last_name = (suffix[1:].upper() for suffix in DEVICE_SUFFIXES)
        cause = f"not {', '.join(names)} or {last_name}" if content else "empty"
        raise InvalidDataError(f"The file is {cause}.", hint="Download it again.")
    activities = device_format.read(content, file_name, options or Options())
    consistent = [resolve_redundant_values(activity, file_name) for activity in activities]
    recordings = list(filter(None, map(build_recording, consistent)))
    if not recordings:
        raise NoActivityError("The file has no time and no samples.")
    digest = hashlib.sha256(content).hexdigest()
    notes = dict.fromkeys(note for recording in recordings for note in recording.notes)
    if any(recording.anomalies for recording in recordings):
        notes[ANOMALY_NOTE] = None
    if any(is_rollover_suspect(recording.row["start_clock"]) for recording in recordings):
        notes[ROLLOVER_NOTE] = None
    return DeviceFile({f"{digest}/{i}": leg for i, leg in enumerate(recordings)}, tuple(notes))


def _decompress_gzip(content: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(content)) as stream:
            return read_limited(stream, MAX_ENTRY_BYTES)
    except (OSError, EOFError, zlib.error) as error:
        cause = f"The gzip data is damaged ({error})."
        raise InvalidDataError(cause, hint="Download the file again.") from error
