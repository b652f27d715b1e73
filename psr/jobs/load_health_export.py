"""Load Apple Health exports: workouts as recordings, and daily readings."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import batched

from psr.errors import PsrError
from psr.formatting import pluralize
from psr.jobs.activities.athlete_resolution import AthleteResolver
from psr.jobs.activities.name_confirmation import reject_similar_name
from psr.jobs.activities.parallel_reader import ReadResult
from psr.jobs.activities.writer import RecordingWriter
from psr.jobs.load_context import LoadContext
from psr.jobs.load_result import FileResult, FileStatus, build_rejection
from psr.jobs.load_tables import store_parsed_file
from psr.loaders.apple_health.detection import HealthExport
from psr.loaders.apple_health.parser import HealthData, parse_health_data
from psr.loaders.apple_health.readings import build_readings
from psr.loaders.apple_health.workouts import WorkoutConverter
from psr.loaders.devices.recording import DeviceFile
from psr.store.writes.batch_writer import TableChange
from psr.store.writes.erased_names import ERASED_ATHLETE_MESSAGE, find_erased_names
from psr.store.writes.recordings import read_digests

WORKOUTS_PER_BATCH = 20  # Bounds the samples in memory.


def load_health_export(
    context: LoadContext, export: HealthExport, resolver: AthleteResolver
) -> FileResult:
    """Store `export` for the athlete that `resolver` assigns it to."""
    path = export.document.path
    if not (athlete := resolver.resolve_athlete(path)):
        return build_rejection(path, "failed", resolver.explain_unassigned(path))
    if find_erased_names(context.connection, [athlete]):
        return build_rejection(path, "skipped", ERASED_ATHLETE_MESSAGE)
    if rejections := reject_similar_name(context, athlete, [path]):
        return rejections[0]
    try:
        data = parse_health_data(export.document)
    except PsrError as error:
        return build_rejection(path, "failed", error.message)
    results, readings = [], build_readings(data, athlete)
    if readings.frames:
        results.append(store_parsed_file(context, path, data.sha256, readings, athlete))
    results += _store_workouts(context, export, data, athlete)
    if not any(result.changes or result.status == "already_there" for result in results):
        reason = "The Apple Health export has no valid workout, and no reading that PSR loads."
        return build_rejection(path, "skipped", reason)
    is_loaded = any(result.status == "loaded" for result in results)
    return FileResult(
        path,
        "loaded" if is_loaded else "already_there",
        _sum_changes([change for result in results for change in result.changes]),
        tuple(dict.fromkeys(note for result in results for note in result.notes)),
        stored=any(result.stored for result in results),
    )


def _store_workouts(
    context: LoadContext, export: HealthExport, data: HealthData, athlete: str
) -> list[FileResult]:
    path, converter = export.document.path, WorkoutConverter(data, export.routes)
    writer = RecordingWriter(context, athlete, context.find_athlete_id(athlete))
    workouts = {converter.compute_digest(workout): workout for workout in data.workouts}
    stored = read_digests(context.connection, writer.athlete_id or 0)

    def iter_batches() -> Iterator[ReadResult]:
        new_digests = (digest for digest in workouts if digest not in stored)
        for digests in batched(new_digests, WORKOUTS_PER_BATCH, strict=False):
            built = {digest: converter.build_recording(workouts[digest]) for digest in digests}
            recordings = {digest: recording for digest, recording in built.items() if recording}
            yield ReadResult(path, data.sha256, DeviceFile(recordings))

    results = [
        result for result in writer.store_files(iter_batches(), lambda: None) if result.changes
    ]
    status: FileStatus = "already_there" if stored else "skipped"
    changes = (TableChange("exercise", 0, 0, 0, len(stored)),) if stored else ()
    return [
        *results,
        FileResult(path, status, changes, tuple(_describe_omissions(data, converter))),
    ]


def _describe_omissions(data: HealthData, converter: WorkoutConverter) -> Iterator[str]:
    for tag, count in data.invalid_counts.items():
        yield f"Left out {pluralize(count, f'{tag} element')} with an invalid date, number or unit."
    if count := converter.problem_counts["invalid workout"]:
        yield f"Left out {pluralize(count, 'workout')} without a plausible date or duration."
    if count := converter.problem_counts["missing route"]:
        yield (
            f"Loaded without {pluralize(count, 'route')} that could not be found or read. "
            "Load the whole ZIP file or directory to include them."
        )


def _sum_changes(changes: list[TableChange]) -> tuple[TableChange, ...]:
    totals: dict[str, TableChange] = {}
    for change in changes:
        total = totals.get(change.table, TableChange(change.table, 0, 0, 0, 0))
        totals[change.table] = replace(
            total,
            added=total.added + change.added,
            updated=total.updated + change.updated,
            removed=total.removed + change.removed,
            unchanged=total.unchanged + change.unchanged,
        )
    return tuple(totals.values())
