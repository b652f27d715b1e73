"""Apply a store's erasures to the backups that PSR made on schedule, or before a change."""

from dataclasses import dataclass, field
from pathlib import Path

from psr.errors import ConflictError, PsrError
from psr.jobs.scheduled_backups import delete_incomplete_backups
from psr.jobs.store_upgrade import rederive_sessions
from psr.store import schema
from psr.store.backup import pg_dump, schedule
from psr.store.backup.create import (
    create_backup,
    create_scratch_database,
    get_backup_directory,
    list_automatic_backups,
)
from psr.store.backup.users import insert_members, pop_members
from psr.store.connection import (
    Connection,
    Location,
    ensure_server_url,
    resolve_location,
    translate_database_errors,
)
from psr.store.queries.load_details import read_store_markers
from psr.store.writes import athlete_identity, erase_athlete
from psr.store.writes.canonical_names import read_athlete_ids_by_name
from psr.store.writes.erased_names import find_erased_names


@dataclass(frozen=True)
class BackupErasure:
    """`errors` gives, for each backup that may still hold an erased athlete, the reason."""

    rewritten_paths: list[Path] = field(default_factory=list)
    errors: dict[Path, str] = field(default_factory=dict)


def erase_from_backups(connection: Connection, db: Location, markers: set[str]) -> BackupErasure:
    """Rewrite each automatic backup of `db` that has an erased name.

    Stores can share a backup directory. There, a backup must have one of the store's `markers`.
    """
    directory = get_backup_directory(server := resolve_location(db))
    is_shared = isinstance(server, str) or directory.parent != server.directory
    own_directory, result = schedule.get_scheduled_directory(connection, directory), BackupErasure()
    with schedule.hold_backup_lock(connection):
        delete_incomplete_backups(own_directory)
        paths = list_automatic_backups(directory) + schedule.list_all_scheduled_backups(directory)
        for path in paths:
            required_markers = markers if is_shared and path.parent != own_directory else None
            try:
                with (
                    translate_database_errors(),
                    create_scratch_database(ensure_server_url(db)) as scratch_url,
                ):
                    if _restore_and_erase(connection, scratch_url, path, required_markers):
                        create_backup(scratch_url, path, overwrite=True)
                        result.rewritten_paths.append(path)
            except (PsrError, OSError) as error:
                result.errors[path] = error.message if isinstance(error, PsrError) else str(error)
    return result


def _restore_and_erase(
    connection: Connection, scratch_url: str, path: Path, markers: set[str] | None
) -> bool:
    """Restore `path` to `scratch_url`, apply the erasures, and return whether there were any."""
    with schema.begin_schema_change(scratch_url, rederive_sessions) as (scratch, install_schema):
        pg_dump.replay_dump(scratch, path)
        schema.check_versions(scratch, "This backup", force=True)
        is_same_store = markers is None or not markers.isdisjoint(read_store_markers(scratch))
        members = pop_members(scratch)  # Otherwise the upgrade creates their roles on the server.
        install_schema()
        ids_by_name = read_athlete_ids_by_name(scratch)
        names = find_erased_names(
            connection, [*ids_by_name, *erase_athlete.read_unkeyed_names(scratch)]
        )
        if not names:
            return False
        if not is_same_store:
            raise ConflictError("It has an erased name, but may be another store's backup.")
        athlete_ids = {ids_by_name[name] for name in names & ids_by_name.keys()}
        if not athlete_ids.isdisjoint(read_athlete_ids_by_name(connection).values()):
            raise ConflictError("It has an erased name, but under the id of a current athlete.")
        athlete_identity.delete_saved_analyses(scratch)
        for athlete_id in athlete_ids or {0}:  # No athlete has id 0, so only the names match.
            erase_athlete.delete_athlete_data(scratch, athlete_id, sorted(names))
        remaining_names = read_athlete_ids_by_name(scratch).keys()
        retained_members = {
            login: member
            for login, member in members.items()
            if member["role"] != "athlete" or remaining_names & member["squad"]
        }
        insert_members(scratch, retained_members)
    return True
