"""Query a new athlete for device files, if the name resembles that of a squad member."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from psr.jobs.load_context import LoadContext
from psr.jobs.load_proposal import Proposal
from psr.jobs.load_result import FileResult, build_rejection
from psr.loaders.similar_names import find_similar_names
from psr.messages import Message, Parameter
from psr.store.writes.canonical_names import read_athlete_ids_by_name


def reject_similar_name(
    context: LoadContext, athlete: str, paths: Iterable[Path]
) -> list[FileResult]:
    """Return a failure for each of `paths` if `athlete` needs a confirmation, or else nothing."""
    if context.group.confirm or context.find_athlete_id(athlete):
        return []
    squad = read_athlete_ids_by_name(context.connection)
    if not (doubt := next(find_similar_names([athlete], squad), None)):
        return []
    message = Message(t"{doubt.message} To confirm, use {Parameter('confirm', True)}.")
    proposal = Proposal((doubt.message,), {}, {})
    return [replace(build_rejection(path, "failed", message), proposal=proposal) for path in paths]
