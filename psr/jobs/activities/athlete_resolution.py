"""Assign device files, which do not identify their athlete, to athletes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from psr.messages import Message, Parameter
from psr.store.queries.name_lookup import normalize_name

MISSING_ATHLETE_MESSAGE = Message(
    t"Device files do not say whose they are. Set {Parameter('athlete')}, or use "
    t"{Parameter('by_folder', True)} if each athlete has a directory or ZIP of their own."
)


class AthleteResolver:
    """Assigns the device files in `paths`, which are under `roots`, to athletes.

    If one of several directories at the same depth has an athlete's name, each is one athlete's
    team directory, and `athlete` applies only to a single unmatched one. Any other file is assigned
    by `athlete`, else by `by_folder`, else by a directory with a name in `squad`.
    `directory_athletes` has the user's explicit assignments.
    """

    def __init__(
        self,
        roots: list[Path],
        paths: Iterable[Path],
        squad: Iterable[str],
        athlete: str | None,
        by_folder: bool,
        directory_athletes: Mapping[Path, str],
    ) -> None:
        self.roots, self.by_folder = set(roots), by_folder
        self.athlete = athlete and " ".join(athlete.split())
        self.squad = {normalize_name(name): name for name in filter(None, [self.athlete, *squad])}
        self.directory_athletes = directory_athletes
        self.subdirectories: dict[Path, set[Path]] = defaultdict(set)
        for path in paths:
            for directory in self._list_directories(path):
                self.subdirectories[directory.parent].add(directory)
        self.team_directories: dict[Path, str | None] = {}
        for root in roots:
            if not by_folder or root.suffix == ".zip":
                self.team_directories |= self._assign_athletes(self._find_team_directories([root]))

    def resolve_athlete(self, path: Path) -> str | None:
        """Return the athlete of the file `path`, or None if there is no evidence."""
        root, directories = self._find_root(path), self._list_directories(path)
        if team_directory := next(filter(self.team_directories.__contains__, directories), None):
            return self.team_directories[team_directory]
        if self.athlete:
            return self.athlete
        if self.by_folder:
            directory = root if root.suffix == ".zip" else next(iter(directories), None)
            return self._register_athlete(directory) if directory else None
        outermost = (root if root != path else root.parent).resolve()
        return next(filter(None, map(self._match_athlete, [outermost, *directories])), None)

    def explain_unassigned(self, path: Path) -> Message:
        """Return the error message for `path`, for which `resolve_athlete` returns None."""
        directory = next(filter(self.team_directories.__contains__, path.parents), None)
        if directory is None:
            return MISSING_ATHLETE_MESSAGE
        cause = (
            f'The directory "{directory.name}" is beside athletes\' directories, '
            "but no squad member has its name."
        )
        return Message(t"{cause} Use {Parameter('by_folder', True)} to load it under that name.")

    def list_assignable_directories(self, root: Path) -> dict[Path, str | None]:
        """Return the directories in `root` that can each be one athlete's, with that athlete."""
        directories = [path for path in self.team_directories if path.is_relative_to(root)]
        parent = root
        while len(children := self.subdirectories.get(parent, set())) == 1:
            (parent,) = children
        return {path: self.team_directories.get(path) for path in sorted(directories or children)}

    def _find_team_directories(self, parents: list[Path], is_team: bool = False) -> list[Path]:
        """Return the athletes' directories under `parents`, or none if they hold no team."""
        level = [child for parent in parents for child in self.subdirectories.get(parent, ())]
        if not level:
            return []
        if not is_team and not (len(level) > 1 and any(map(self._match_athlete, level))):
            return self._find_team_directories(level)
        subteams = [path for path in level if self._is_subteam(path)]
        members = [path for path in level if path not in subteams]
        return members + self._find_team_directories(subteams, is_team=True)

    def _is_subteam(self, directory: Path) -> bool:
        return not self._match_athlete(directory) and any(
            self._match_athlete(child) or self._is_subteam(child)
            for child in self.subdirectories.get(directory, ())
        )

    def _assign_athletes(self, directories: list[Path]) -> dict[Path, str | None]:
        athletes = {directory: self._match_athlete(directory) for directory in directories}
        unassigned = [directory for directory, athlete in athletes.items() if not athlete]
        if self.by_folder:
            return athletes | {path: self._register_athlete(path) for path in unassigned}
        assigned_keys = {normalize_name(athlete) for athlete in athletes.values() if athlete}
        is_single = len({directory.name for directory in unassigned}) == 1
        if self.athlete and is_single and normalize_name(self.athlete) not in assigned_keys:
            return athletes | dict.fromkeys(unassigned, self.athlete)
        return athletes

    def _find_root(self, path: Path) -> Path:
        return path if path in self.roots else next(filter(self.roots.__contains__, path.parents))

    def _list_directories(self, path: Path) -> list[Path]:
        """Return the directories and archives between the root and `path`, outermost first."""
        count = len(path.parts) - len(self._find_root(path).parts) - 1
        return [path.parents[index] for index in reversed(range(count))]

    def _match_athlete(self, directory: Path) -> str | None:
        name = directory.name.removesuffix(".zip")
        return self.directory_athletes.get(directory) or self.squad.get(normalize_name(name))

    def _register_athlete(self, directory: Path) -> str:
        name = directory.name.removesuffix(".zip")
        return self.squad.setdefault(normalize_name(name), name)
