"""Load files and directories into the store, each file atomically."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from psr.errors import InvalidParameterError
from psr.jobs.activities.athlete_resolution import AthleteResolver
from psr.jobs.activities.load import load_activities
from psr.jobs.date_arguments import parse_date_argument
from psr.jobs.export.importer import load_export
from psr.jobs.load_context import FileGroup, LoadContext
from psr.jobs.load_health_export import load_health_export
from psr.jobs.load_result import FileResult, LoadResult
from psr.jobs.load_tables import load_table_files
from psr.loaders.data_frames import write_data_frame
from psr.loaders.devices.sports import normalize_sport
from psr.loaders.export_reader import partition_exports
from psr.loaders.file_classification import classify_files
from psr.loaders.options import Options
from psr.messages import Parameter
from psr.parallel import ProgressCallback
from psr.store.connection import Connection, translate_database_errors
from psr.store.writes import load_history, locks, planner_statistics
from psr.store.writes.canonical_names import read_athlete_ids_by_name
from psr.store.writes.fatal_errors import translate_fatal_errors
from psr.store.writes.optimistic import run_transaction

type PathLike = str | os.PathLike[str]
type GroupCallback = Callable[[int, int, AthleteResolver], None]


def load(
    connection: Connection,
    paths: PathLike | pd.DataFrame | Iterable[PathLike | pd.DataFrame],
    *,
    dry_run: bool = False,
    replace: bool = False,
    by_folder: bool = False,
    sport: str | None = None,
    reset_options: bool = False,
    confirm: bool = False,
    progress: ProgressCallback | None = None,
    **option_values: Any,
) -> LoadResult:
    """Load `paths`. An invalid file fails alone, in the result.

    `option_values` are the fields of `Options`, which docs/files.md describes.
    """
    options = _parse_options(**option_values)
    items = [paths] if isinstance(paths, str | os.PathLike | pd.DataFrame) else list(paths)
    frames = [item for item in items if isinstance(item, pd.DataFrame)]
    roots = [Path(item).expanduser() for item in items if not isinstance(item, pd.DataFrame)]
    group = FileGroup(
        roots,
        options,
        replace,
        by_folder,
        reset_options=reset_options,
        sport=_parse_sport(sport),
        confirm=confirm,
    )
    if not frames:
        return load_groups(connection, [group], dry_run=dry_run, progress=progress)
    with TemporaryDirectory() as name:
        directory, decimal = Path(name), options.decimal or "point"
        frame_group = dataclasses.replace(
            group,
            roots=[write_data_frame(frame, directory, decimal) for frame in frames],
            options=dataclasses.replace(options, decimal=decimal),
            base_directory=directory,
        )
        groups = [frame_group, group] if roots else [frame_group]
        return load_groups(connection, groups, dry_run=dry_run, progress=progress)


def _parse_options(
    columns: Mapping[str, str] | None = None,
    day_one: date | str | None = None,
    left_out: str | Iterable[str] | None = None,
    **option_values: Any,
) -> Options:
    return Options(
        columns=dict(columns or {}),
        day_one=parse_date_argument(day_one, "day_one") if day_one else None,
        left_out=[left_out] if isinstance(left_out, str) else list(left_out or ()),
        **option_values,
    )


def _parse_sport(label: str | None) -> str | None:
    """Return the canonical sport for the argument `label`, or None if it is not given."""
    sport = normalize_sport(label)
    if sport or label is None:
        return sport
    cause = t'{Parameter("sport")} is "{label}", which names no sport.'
    raise InvalidParameterError(
        cause, parameter="sport", value=label, hint="Name one, such as rowing."
    )


def load_groups(
    connection: Connection,
    groups: Sequence[FileGroup],
    *,
    dry_run: bool = False,
    progress: ProgressCallback | None = None,
    on_group_loaded: GroupCallback | None = None,
) -> LoadResult:
    """Store `groups` as one load.

    `on_group_loaded` receives the load id, the group's index and its `AthleteResolver`.
    """
    run_load = partial(_load_groups, connection, groups, dry_run, progress, on_group_loaded)
    with (
        translate_database_errors(),
        translate_fatal_errors(connection),
        locks.hold_load_lock(connection),
    ):
        return run_transaction(connection, run_load, dry_run=True) if dry_run else run_load()


def _load_groups(
    connection: Connection,
    groups: Sequence[FileGroup],
    dry_run: bool,
    progress: ProgressCallback | None,
    on_group_loaded: GroupCallback | None,
) -> LoadResult:
    results: list[FileResult] = []
    with ExitStack() as archives:
        inputs = []
        for group in groups:
            exports, paths = partition_exports(group.list_files())
            inputs.append((group, exports, classify_files(paths, group.options, archives)))
        for group, _, files in inputs:
            if group.sport and not (files.device_files or files.activity_lists or files.failed):
                cause = t"{Parameter('sport')} applies only to device files and activity lists."
                hint = "Give a log's sports in a column named type."
                raise InvalidParameterError(cause, parameter="sport", value=group.sport, hint=hint)
        with load_history.create_load(connection) as load_id:
            for group_index, (group, exports, files) in enumerate(inputs):
                context = LoadContext(connection, load_id, group, dry_run)
                results += [load_export(context, path, tables) for path, tables in exports.items()]
                results += load_table_files(context, files)
                resolver = AthleteResolver(
                    group.roots,
                    [entry.path for entry in (*files.device_files, *files.activity_lists)]
                    + [export.document.path for export in files.health_exports],
                    read_athlete_ids_by_name(connection),
                    group.options.athlete,
                    group.by_folder,
                    group.directory_athletes,
                )
                results += [
                    load_health_export(context, export, resolver) for export in files.health_exports
                ]
                results += load_activities(context, files, resolver, progress)
                if on_group_loaded:
                    on_group_loaded(load_id, group_index, resolver)
        if not dry_run:
            planner_statistics.refresh_statistics(connection)
    has_changes = not dry_run and any(file.status == "loaded" or file.stored for file in results)
    return LoadResult(tuple(results), load_id if has_changes else None, dry_run)
