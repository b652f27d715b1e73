"""List the files of a directory that a load considers."""

import os
from collections.abc import Iterator
from pathlib import Path


def walk_files(path: Path) -> Iterator[Path]:
    """Yield the files under `path`, except hidden files, lock files and linked directories."""
    if not (path.is_dir() and os.access(path, os.R_OK | os.X_OK)):
        yield path
        return
    for child in sorted(path.iterdir()):
        is_directory_link = child.is_symlink() and child.is_dir()
        if not child.name.startswith((".", "~$", "__MACOSX")) and not is_directory_link:
            yield from walk_files(child)
