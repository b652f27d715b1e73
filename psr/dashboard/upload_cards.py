"""Build the card that the upload page shows for each group of pending files."""

from collections import defaultdict
from dataclasses import dataclass

from psr.dashboard.upload_labels import UPLOAD_INTERFACE
from psr.dashboard.uploads import PendingUpload, is_recording
from psr.jobs.load_context import FileGroup
from psr.jobs.load_preview import GroupPreview
from psr.jobs.load_result import FileResult, LoadResult
from psr.messages import Message
from psr.reporting.load_result import format_changes, format_file_results


@dataclass(frozen=True)
class UploadCard:
    """A group of pending files, with its preview.

    `suggested_options` has the keywords of `Repository.load` that its errors and notes refer to.
    """

    group_id: int
    group: FileGroup
    preview: GroupPreview
    name: str
    is_archive: bool
    is_table: bool
    remembered: dict[str, object]
    changes: str
    error_lines: list[str]
    doubts: list[str]
    notes: list[str]
    suggested_options: set[str]


def build_card(upload: PendingUpload, group_id: int) -> UploadCard:
    """Return the card of the group `group_id` of `upload`, which must have a preview."""
    group, preview = upload.groups[group_id], upload.previews[group_id]
    paths, files = group.roots, preview.files
    is_archive = paths[0].suffix.lower() == ".zip"
    errors = [
        Message(file.message or "")
        for file in files
        if file.status == "failed" and not file.proposal
    ]
    notes = _collect_notes(files)
    # Device files share their doubt, which is about the athlete's name.
    distinct_doubts = dict.fromkeys(
        Message(t"{file.path.name}: {doubt}" if len(files) > 1 and proposal.columns else doubt)
        for file in files
        if (proposal := file.proposal)
        for doubt in proposal.doubts
    )
    doubts = list(distinct_doubts)
    return UploadCard(
        group_id,
        group,
        preview,
        name=f"{len(paths):,} watch files" if len(paths) > 1 else paths[0].name,
        is_archive=is_archive,
        is_table=not is_archive and not is_recording(paths[0]),
        remembered=files[0].remembered if len(files) == 1 else {},
        changes=format_changes(change for file in files for change in file.changes),
        error_lines="\n".join(dict.fromkeys(map(_format_error, errors))).splitlines(),
        doubts=list(map(UPLOAD_INTERFACE.format_message, doubts)),
        notes=list(map(UPLOAD_INTERFACE.format_message, notes)),
        suggested_options=set().union(*map(_get_parameter_names, [*errors, *doubts, *notes])),
    )


def _get_parameter_names(message: Message) -> set[str]:
    return {parameter.name for parameter in message.parameters}


def _format_error(error: Message) -> str:
    """Return `error` as text. One about a whole directory's athlete loses its file name."""
    text = UPLOAD_INTERFACE.format_message(error)
    return text.partition(": ")[2] if "by_folder" in _get_parameter_names(error) else text


def _collect_notes(files: list[FileResult]) -> list[Message]:
    """Return each distinct note of `files`, then the reasons why files were skipped."""
    names_by_note = defaultdict(list)
    for file in files:
        for note in file.notes:
            names_by_note[note].append(file.path.name)
    notes = []
    for note, names in names_by_note.items():
        others = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
        notes.append(Message(t"{names[0]}{others}: {note}" if len(files) > 1 else note))
    skipped_files = tuple(file for file in files if file.status == "skipped")
    skipped = format_file_results(LoadResult(skipped_files, None, dry_run=True))
    return notes + [Message(text) for _, text in skipped]
