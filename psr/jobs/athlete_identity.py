"""Rename, merge and erase athletes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from psr.errors import ConflictError, InvalidParameterError
from psr.jobs.activities.reconciliation import reconcile_sessions
from psr.jobs.athletes import clean_athlete_name
from psr.jobs.backup_erasure import BackupErasure, erase_from_backups
from psr.messages import Command
from psr.store.connection import Connection, Location, translate_database_errors
from psr.store.queries.load_details import read_store_markers
from psr.store.queries.name_lookup import Athlete, find_athlete, normalize_name
from psr.store.queries.triathlons import list_linked_names
from psr.store.writes import athlete_identity, erase_athlete, locks, members, merge_athletes
from psr.store.writes.canonical_names import delete_alias, read_athlete_ids_by_name
from psr.store.writes.erased_names import find_erased_names
from psr.store.writes.sync_sources import record_erased_accounts


@dataclass(frozen=True)
class MergeResult:
    """`duplicate_counts` has, by table, the number of rows that both athletes had."""

    athlete: str
    into: str
    duplicate_counts: dict[str, int]
    users_who_lost_access: list[str]


@dataclass(frozen=True)
class ErasureResult:
    """By table, `rows` counts the deleted rows and `mentions` the others that contain the name."""

    athlete: str
    rows: dict[str, int]
    mentions: dict[str, int]
    logins: list[str]
    backups: BackupErasure = field(default_factory=BackupErasure)


def rename_athlete(connection: Connection, athlete: str, name: str) -> str:
    """Rename `athlete` and return `name` as stored. The former name remains as an alias."""
    name = clean_athlete_name(name)
    with _begin_identity_change(connection, athlete) as subject:
        for other_name, other_id in read_athlete_ids_by_name(connection).items():
            if normalize_name(other_name) == normalize_name(name) and other_id != subject.id:
                raise ConflictError(
                    f'"{other_name}" is, or was, the name of another athlete.',
                    parameter="name",
                    value=name,
                    hint=t"If they are one person, use: {Command('athlete merge')}",
                )
        athlete_identity.save_alias(connection, subject)
        athlete_identity.update_name(connection, subject.id, name)
        delete_alias(connection, name)
    return name


def merge_into_athlete(
    connection: Connection, athlete: str, into: str, *, dry_run: bool = False
) -> MergeResult:
    """Move all data of `athlete` to `into`, whose settings take precedence."""
    with _begin_identity_change(connection, athlete, dry_run) as source:
        if (target := find_athlete(connection, into)) == source:
            cause, hint = f"{source.name} is named twice.", "Name two athletes to merge."
            raise InvalidParameterError(cause, parameter="into", value=into, hint=hint)
        locks.lock_athletes(connection, [target.id])
        athlete_identity.save_alias(connection, source)
        athlete_identity.link_result_lists(connection, target)
        athlete_identity.delete_saved_analyses(connection, target.id)
        source_users = members.read_squad_roles(connection, source.id)
        excluded_users = source_users.keys() - members.read_squad_roles(connection, target.id)
        duplicate_counts = merge_athletes.merge_athlete_rows(connection, source.id, target.id)
        reconcile_sessions(connection, target.id)
    return MergeResult(source.name, target.name, dict(duplicate_counts), sorted(excluded_users))


@translate_database_errors()
def erase_athlete_data(
    connection: Connection, db: Location, athlete: str, *, dry_run: bool = False
) -> ErasureResult:
    """Erase `athlete` from the store at `db` and its automatic backups, with no undo.

    For a name that is already erased, only the backups are processed, which completes an
    interrupted run. With `dry_run`, nothing changes and the result has the store's row counts.
    """
    members.require_admin(connection)
    markers = read_store_markers(connection)  # Erasing can delete loads, so this comes first.
    if find_erased_names(connection, [athlete]):
        result = ErasureResult(athlete, {}, {}, [])
    else:
        result = _erase_from_store(connection, athlete, dry_run)
    if dry_run:
        return result
    return replace(result, backups=erase_from_backups(connection, db, markers))


def _erase_from_store(connection: Connection, athlete: str, dry_run: bool) -> ErasureResult:
    with _begin_identity_change(connection, athlete, dry_run) as subject:
        ids_by_name = read_athlete_ids_by_name(connection)
        names = [name for name, athlete_id in ids_by_name.items() if athlete_id == subject.id]
        names += list_linked_names(connection, subject.id)
        roles = members.read_squad_roles(connection, subject.id)
        logins = [login for login, role in roles.items() if role == "athlete"]
        for login in () if dry_run else logins:
            members.delete_member(connection, login)
        record_erased_accounts(connection, subject.id)
        row_counts = dict(erase_athlete.delete_athlete_data(connection, subject.id, names))
        if dry_run:
            return ErasureResult(subject.name, row_counts, {}, logins)
        athlete_identity.resample_statistics(connection, {*row_counts, "source_file"})
        mention_counts = erase_athlete.count_mentions(connection, names)
        return ErasureResult(subject.name, row_counts, mention_counts, logins)


@contextmanager
def _begin_identity_change(
    connection: Connection, athlete: str, dry_run: bool = False
) -> Iterator[Athlete]:
    """Yield `athlete`, locked, in an administrator's transaction that `dry_run` rolls back."""
    with (
        translate_database_errors(),
        locks.hold_load_lock(connection),
        connection.transaction(force_rollback=dry_run),
    ):
        members.require_admin(connection)
        athlete_identity.pin_output_formats(connection)
        subject = find_athlete(connection, athlete or "")
        locks.lock_athletes(connection, [subject.id])
        athlete_identity.delete_saved_analyses(connection, subject.id)
        yield subject
