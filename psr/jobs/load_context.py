"""The settings and state that all files of a load share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from psr.errors import InvalidParameterError, NotFoundError
from psr.loaders.directory_walk import walk_files
from psr.loaders.options import Options
from psr.loaders.tabular.file_reader import ReadTrace
from psr.messages import Parameter
from psr.store.connection import Connection
from psr.store.queries.name_lookup import normalize_name
from psr.store.writes.canonical_names import read_athlete_ids_by_name
from psr.store.writes.source_files import format_source_path


@dataclass(frozen=True)
class FileGroup:
    """The files and directories `roots`, which are all read with `options`.

    Attributes:
        base_directory: If set, as for uploads, stored paths are relative to it.
        parse_traces: If set, collects how each tabular file was parsed.
        reset_options: Whether to ignore the options remembered from earlier loads.
        confirm: Whether to store tables that are in doubt.
        directory_athletes: The user's assignments of directories to athletes.
        sport: The sport of every recording, which overrides the files' own labels.
        files: If set, the only files under `roots` to load.
    """

    roots: list[Path]
    options: Options
    replace: bool = False
    by_folder: bool = False
    base_directory: Path | None = None
    parse_traces: dict[Path, ReadTrace] | None = None
    reset_options: bool = False
    directory_athletes: Mapping[Path, str] = field(default_factory=dict)
    sport: str | None = None
    confirm: bool = False
    files: Sequence[Path] = ()

    def __post_init__(self) -> None:
        if self.options.athlete and self.by_folder:
            raise InvalidParameterError(
                t"Use {Parameter('athlete')} or {Parameter('by_folder', True)}, not both.",
                parameter="by_folder",
                value=True,
            )

    def list_files(self) -> list[Path]:
        paths = self.files or (file for root in self.roots for file in walk_files(root))
        if files := list(dict.fromkeys(paths)):
            return files
        location = ", ".join(map(str, self.roots)) or "the list"
        raise NotFoundError(
            f"There are no files in {location}.", parameter="paths", value=self.roots
        )


@dataclass(frozen=True)
class LoadContext:
    """The part of the load `load_id` that stores `group`. The caller holds the load lock."""

    connection: Connection
    load_id: int
    group: FileGroup
    dry_run: bool

    def format_path(self, path: Path) -> str:
        """Return `path` as psr.source_file stores it."""
        return format_source_path(path, self.group.base_directory)

    def find_athlete_id(self, name: str) -> int | None:
        """Return the id of the athlete with the name or alias `name`, if there is one."""
        ids_by_name = read_athlete_ids_by_name(self.connection)
        ids_by_key = {normalize_name(alias): id_ for alias, id_ in ids_by_name.items()}
        return ids_by_key.get(normalize_name(name))
