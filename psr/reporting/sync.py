"""Text and JSON for sync sources and the result of a sync."""

from typing import Any

from psr.formatting import pluralize
from psr.jobs.sync.result import SyncResult
from psr.jobs.sync.sources import SOURCE_LABELS
from psr.result import render_result_text, serialize_result
from psr.store.writes.sync_sources import SyncSource


def describe_source(source: SyncSource) -> str:
    label = source.directory or SOURCE_LABELS[source.kind]
    return f"{label} ({source.athlete})" if source.athlete else label


def serialize_source(source: SyncSource) -> dict[str, Any]:
    times = {
        "since": source.since,
        "last_sync": source.started_at,
        "last_success": source.succeeded_at,
        "retry_at": source.retry_at,
    }
    return {
        "source": source.id,
        "kind": source.kind,
        "directory": source.directory,
        "athlete": source.athlete,
        "added_by": source.added_by,
        **{name: value and value.isoformat() for name, value in times.items()},
        "added": source.added,
        "updated": source.updated,
        "error": source.error,
        "notes": source.notes,
    }


@serialize_result.register
def _serialize_sync(result: SyncResult) -> dict[str, Any]:
    return {
        "sources": [
            serialize_source(source)
            | {"loads": result.load_ids.get(source.id, []), "skipped": False}
            | (
                {"added": 0, "updated": 0, "skipped": True}
                if source.id in result.skipped_ids
                else {}
            )
            for source in result.sources
        ]
    }


@render_result_text.register
def _render_sync(result: SyncResult) -> str:
    lines = []
    for source in result.sources:
        load_ids = result.load_ids.get(source.id)
        if source.id in result.skipped_ids:
            outcome = "skipped" if source.retry_at else "skipped, since another sync is running"
        elif load_ids:
            outcome = (
                f"{pluralize(source.added, 'row')} added, {source.updated:,} updated "
                f"(load {', '.join(map(str, load_ids))})"
            )
        else:
            outcome = "failed" if source.error else "nothing new"
        lines.append(f"{source.id}. {describe_source(source)}: {outcome}.")
        lines += [f"   {text}" for text in (*(source.error or "").splitlines(), *source.notes)]
    return "\n".join(lines) or "There is no source. Add one with: psr sync add"
