"""Classify the files of a load as device files, activity lists, tables, or files to skip."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from psr.errors import InvalidDataError, PsrError
from psr.loaders.apple_health.detection import HealthExport, partition_health_exports
from psr.loaders.devices.activity_lists import open_activity_list
from psr.loaders.devices.archives import FileEntry, create_disk_entry, list_archive_members
from psr.loaders.devices.formats import DEVICE_SUFFIXES, SIGNATURE_BYTES, detect_device_format
from psr.loaders.devices.polar_csv import is_polar_workbook
from psr.loaders.options import Options
from psr.loaders.sources.profiles import is_export_file
from psr.loaders.sources.services import garmin_summaries
from psr.loaders.tabular import file_reader
from psr.loaders.tabular.workbook import WORKBOOK_SIGNATURES
from psr.loaders.unsupported_formats import describe_unsupported_format

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
HEAD_BYTES = 30_000
MAX_UNNAMED_WORKBOOK_BYTES = 500_000
MAX_POLAR_WORKBOOK_BYTES = 1_000_000
ROUTE_DIRECTORIES = ("routes", "courses")


@dataclass
class ClassifiedFiles:
    """`table_paths` and `reading_files` hold tables. `skipped` and `failed` have reasons."""

    device_files: list[FileEntry] = field(default_factory=list)
    activity_lists: list[FileEntry] = field(default_factory=list)
    health_exports: list[HealthExport] = field(default_factory=list)
    table_paths: list[Path] = field(default_factory=list)
    # From an archive, or a wellness service's export.
    reading_files: list[FileEntry] = field(default_factory=list)
    skipped: dict[Path, str] = field(default_factory=dict)
    failed: dict[Path, str] = field(default_factory=dict)


def classify_files(paths: list[Path], options: Options, stack: ExitStack) -> ClassifiedFiles:
    """Classify `paths` and the members of archives, which stay open until `stack` exits."""
    classified = ClassifiedFiles()
    export_roots = _find_export_roots(paths)
    entries = [create_disk_entry(path) for path in paths if path.is_file()]
    classified.health_exports, entries = partition_health_exports(entries)
    other_paths = {entry.path for entry in entries}
    for path in paths:
        if not path.is_file():
            classified.table_paths.append(path)
        elif path not in other_paths:
            continue
        elif path.suffix.lower() == ".zip":
            try:
                _classify_archive(list_archive_members(path, stack), options, classified)
            except PsrError as error:
                classified.failed[path] = error.message
        elif not _classify_entry(create_disk_entry(path), export_roots, options, classified):
            classified.table_paths.append(path)
    if len(paths) == 1 and paths[0] in classified.skipped:  # Nothing else was requested.
        classified.failed[paths[0]] = classified.skipped.pop(paths[0])
    return classified


def _classify_archive(
    entries: list[FileEntry], options: Options, classified: ClassifiedFiles
) -> None:
    entries = [member for member in entries if not member.path.name.startswith(".")]
    if not entries:
        raise InvalidDataError("The archive is empty.")
    health_exports, entries = partition_health_exports(entries)
    classified.health_exports += health_exports
    export_roots = _find_export_roots([entry.path for entry in entries])
    service_directories = {
        e.path.parent for e in entries if is_export_file(e.path.name, "readiness")
    }
    for entry in entries:
        if entry.path.suffix.lower() == ".zip":
            classified.failed[entry.path] = "The archive is damaged. Download it again."
        elif _classify_entry(entry, export_roots, options, classified):
            continue
        elif entry.path.parent in service_directories:
            classified.skipped[entry.path] = "This part of the export holds no activity or reading."
        elif entry.path.suffix.lower() in file_reader.TABLE_SUFFIXES:
            classified.reading_files.append(entry)
        else:
            classified.skipped[entry.path] = "It is not a type of file that PSR reads."


def _find_export_roots(paths: list[Path]) -> set[Path]:
    """Return the root directories of the Strava, Garmin and Oura account exports among `paths`."""
    directories = {
        directory
        for parent in {path.parent for path in paths}
        for directory in (parent, *parent.parents)
    }
    has_list = {path.parent for path in paths if path.name == "activities.csv"}
    has_profile = {path.parent for path in paths if path.name == "profile.csv"}
    garmin_roots = {f.parent for f in directories if f.name == "DI_CONNECT"}
    oura_roots = {
        path.parent for path in paths if path.parts[-2:] == ("App Data", "sleepmodel.csv")
    }
    return (has_list & has_profile) | garmin_roots | oura_roots


def _classify_entry(
    entry: FileEntry, export_roots: set[Path], options: Options, classified: ClassifiedFiles
) -> bool:
    """Add `entry` to `classified`. Return False if it is left to the table readers."""
    path = entry.path
    in_export = not export_roots.isdisjoint(path.parents)
    if path.name.lower().removesuffix(".gz").endswith(DEVICE_SUFFIXES):
        if in_export and path.parent.name.lower() in ROUTE_DIRECTORIES:
            classified.skipped[path] = "The file is a planned route, not an activity."
        else:
            classified.device_files.append(entry)
    elif is_export_file(path.name, "readiness"):
        classified.reading_files.append(entry)
    elif not in_export and _is_device_file(entry):
        classified.device_files.append(entry)
    elif garmin_summaries.is_summaries_file(path) or (
        (not in_export or is_export_file(path.name, "log")) and _is_activity_list(entry, options)
    ):
        classified.activity_lists.append(entry)
    elif in_export:
        classified.skipped[path] = "This part of the export holds no activity."
    elif path.suffix.lower() not in file_reader.TABLE_SUFFIXES and (
        description := describe_unsupported_format(path.name, entry.read_head(SIGNATURE_BYTES))
    ):
        classified.skipped[path] = description
    else:
        return False
    return True


def _is_device_file(entry: FileEntry) -> bool:
    head = entry.read_head(SIGNATURE_BYTES)
    if head.startswith(WORKBOOK_SIGNATURES) and entry.size <= MAX_POLAR_WORKBOOK_BYTES:
        with suppress(PsrError):
            return is_polar_workbook(entry.read())
    return detect_device_format(head) is not None


def _is_activity_list(entry: FileEntry, options: Options) -> bool:
    """Return whether `entry` is an activity list. With `options.columns`, it is read as a log."""
    is_text = entry.path.suffix.lower() in TEXT_SUFFIXES
    # Detection reads a whole workbook, so a large one needs the original name.
    is_workbook = entry.path.suffix.lower() in file_reader.TABLE_SUFFIXES and (
        "activities" in entry.path.stem.lower() or entry.size <= MAX_UNNAMED_WORKBOOK_BYTES
    )
    if not (is_text or is_workbook) or options.columns:
        return False
    # The head of the file suffices, unless it ends inside a quoted cell.
    for size in (HEAD_BYTES, None) if is_text else (None,):
        with suppress(PsrError):
            content = entry.read()
            if size and len(content) > size:
                content = content[: content.rfind(b"\n", 0, size) + 1]
            return open_activity_list(content, options) is not None
    return False
