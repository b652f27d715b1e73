"""Load device files and activity lists, one athlete at a time."""

from collections import defaultdict
from functools import partial
from itertools import count

from psr.jobs.activities.athlete_resolution import AthleteResolver
from psr.jobs.activities.name_confirmation import reject_similar_name
from psr.jobs.activities.parallel_reader import FileParser, create_executor, parse_files
from psr.jobs.activities.writer import RecordingWriter
from psr.jobs.load_context import LoadContext
from psr.jobs.load_result import FileResult, build_rejection
from psr.loaders.devices.activity_lists import read_activity_list
from psr.loaders.devices.archives import FileEntry
from psr.loaders.devices.formats import read_device_file
from psr.loaders.file_classification import ClassifiedFiles
from psr.parallel import ProgressCallback
from psr.store.writes import recordings
from psr.store.writes.erased_names import ERASED_ATHLETE_MESSAGE, find_erased_names


def load_activities(
    context: LoadContext,
    files: ClassifiedFiles,
    resolver: AthleteResolver,
    progress: ProgressCallback | None,
) -> list[FileResult]:
    """Store the recordings in `files` for the athletes that `resolver` assigns them to."""
    results = [build_rejection(path, "skipped", reason) for path, reason in files.skipped.items()]
    results += [build_rejection(path, "failed", reason) for path, reason in files.failed.items()]
    parsers: list[tuple[FileEntry, FileParser]] = [
        (entry, partial(read_device_file, file_name=entry.path.name, options=context.group.options))
        for entry in files.device_files
    ]
    # Activity lists come last, because their rows mostly duplicate the device files.
    parsers += [
        (entry, partial(read_activity_list, entry.path, options=context.group.options))
        for entry in files.activity_lists
    ]
    files_by_athlete = defaultdict(list)
    for entry, parser in parsers:
        if athlete := resolver.resolve_athlete(entry.path):
            files_by_athlete[athlete].append((entry, parser))
        else:
            reason = resolver.explain_unassigned(entry.path)
            results.append(build_rejection(entry.path, "failed", reason))
    for athlete in sorted(find_erased_names(context.connection, files_by_athlete)):
        for entry, _ in files_by_athlete.pop(athlete):
            results.append(build_rejection(entry.path, "skipped", ERASED_ATHLETE_MESSAGE))
    for athlete, athlete_files in list(files_by_athlete.items()):
        if rejections := reject_similar_name(context, athlete, (e.path for e, _ in athlete_files)):
            results += rejections
            del files_by_athlete[athlete]
    file_count, completed_counts = sum(map(len, files_by_athlete.values())), count(1)

    def report_progress() -> None:
        if progress:
            progress(next(completed_counts), file_count)

    with create_executor() as executor:
        for athlete, athlete_files in files_by_athlete.items():
            writer = RecordingWriter(context, athlete, context.find_athlete_id(athlete))
            stored_hashes = recordings.read_file_hashes(context.connection, writer.athlete_id or 0)
            if context.group.sport:  # The sport also applies to the files that are stored.
                stored_hashes = set()
            reads = parse_files(athlete_files, executor, stored_hashes)
            results += writer.store_files(reads, report_progress)
    return results
