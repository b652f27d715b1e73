"""Manage the users of a shared store. sql/90_privileges.sql enforces their privileges."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from psr.errors import ConflictError, InvalidParameterError, NotFoundError
from psr.messages import Command, Parameter
from psr.store.authentication import sign_in
from psr.store.connection import Connection, translate_database_errors
from psr.store.queries.name_lookup import find_athlete
from psr.store.writes import members
from psr.store.writes.members import Grants, User

__all__ = [
    "Grants",
    "User",
    "add",
    "change",
    "remove",
    "set_password",
    "sign_in",
    "users",
    "whoami",
]

ROLES = ("admin", "coach", "analyst", "athlete")
MIN_PASSWORD_LENGTH = 12


def whoami(connection: Connection) -> User:
    """Return the user of `connection`."""
    return members.read_current_user(connection)


def users(connection: Connection) -> pd.DataFrame:
    """Return all users to an administrator, and otherwise only the current user."""
    return members.read_members(connection)


def read_user(connection: Connection, name: str) -> Grants:
    """Return the role, squad and privileges of the user `name`, to an administrator."""
    members.require_admin(connection)
    if not members.has_member(connection, name):
        raise NotFoundError(f'There is no user "{name}".', parameter="name", value=name)
    return members.read_grants(connection, name)


@translate_database_errors()
def add(
    connection: Connection,
    name: str,
    role: str,
    *,
    athletes: Sequence[str] = (),
    all_athletes: bool = False,
    positions: bool = False,
    comments: bool = False,
    sql: bool = False,
    password: str | None = None,
) -> str:
    """Create the user `name`, and return `password` or, if that is None, a generated one.

    An analyst without `athletes` has access to all athletes.
    """
    with connection.transaction():
        members.require_admin(connection)
        if members.has_member(connection, name):
            hint = t"Change them with: {Command('user set')}"
            raise ConflictError(
                f'There is a user "{name}" already.', parameter="name", value=name, hint=hint
            )
        all_athletes = all_athletes or (role == "analyst" and not athletes)
        athlete_ids = _resolve_athlete_ids(connection, athletes)
        _upsert_user(connection, name, Grants(role, athlete_ids, all_athletes, positions, comments))
        members.set_direct_sql(connection, name, sql)
        return _store_password(connection, name, password)


@translate_database_errors()
def change(
    connection: Connection,
    name: str,
    *,
    role: str | None = None,
    add_athletes: Sequence[str] = (),
    remove_athletes: Sequence[str] = (),
    all_athletes: bool | None = None,
    positions: bool | None = None,
    comments: bool | None = None,
    sql: bool | None = None,
) -> None:
    """Update the user `name`, and disconnect them if they lose a privilege.

    A privilege that is None keeps its value, unless `role` changes, which revokes it.
    """
    with connection.transaction():
        previous = members.read_grants(connection, name)
        defaults = Grants(role, set()) if role and role != previous.role else previous
        athlete_ids = previous.athlete_ids | _resolve_athlete_ids(connection, add_athletes)
        grants = Grants(
            defaults.role,
            athlete_ids - _resolve_athlete_ids(connection, remove_athletes),
            defaults.all_athletes if all_athletes is None else all_athletes,
            defaults.positions if positions is None else positions,
            defaults.comments if comments is None else comments,
            defaults.direct_sql if sql is None else sql,
        )
        if remove_athletes and (grants.all_athletes or grants.role == "admin"):
            raise InvalidParameterError(
                f"{name} sees all athletes.",
                parameter="remove_athlete",
                value=remove_athletes,
                hint=t"To give them a squad, use {Parameter('all_athletes', False)}.",
            )
        # This precedes the upsert, with which an administrator can give up their own role.
        members.set_direct_sql(connection, name, grants.direct_sql)
        is_revoked = _upsert_user(connection, name, grants)
        is_revoked |= previous.direct_sql and not grants.direct_sql
    if is_revoked and name != members.read_login_name(connection):
        members.terminate_connections(connection, name)


@translate_database_errors()
def set_password(connection: Connection, name: str, password: str | None = None) -> str:
    """Return the new password, and terminate every connection of `name` except `connection`."""
    password = _store_password(connection, name, password)
    members.terminate_connections(connection, name)
    return password


@translate_database_errors()
def remove(connection: Connection, name: str) -> None:
    """Terminate the connections of `name` and delete the user. The data they loaded remains."""
    if name == members.read_login_name(connection):
        hint = "Ask another administrator."
        raise ConflictError("You cannot remove yourself.", parameter="name", value=name, hint=hint)
    # Disable the login in a separate transaction, so that the role cannot reconnect after its
    # connections are terminated.
    members.disable_login(connection, name)
    members.delete_member(connection, name)


def _resolve_athlete_ids(connection: Connection, athletes: Sequence[str]) -> set[int]:
    names = [athletes] if isinstance(athletes, str) else athletes
    return {find_athlete(connection, name).id for name in names}


def _upsert_user(connection: Connection, name: str, grants: Grants) -> bool:
    """Store `grants` with those that the role implies. Return whether `name` lost a privilege."""
    if (role := grants.role) not in ROLES:
        hint = f"Use one of: {', '.join(ROLES)}."
        raise InvalidParameterError(
            f'"{role}" is no role.', parameter="role", value=role, hint=hint
        )
    if role == "athlete" and (grants.all_athletes or len(grants.athlete_ids) != 1):
        cause = t"Set {Parameter('athlete')} to the one athlete who {name} is."
        raise InvalidParameterError(cause, parameter="athlete")
    # Athletes read their own positions and comments. Administrators could grant themselves both.
    if role in ("admin", "athlete"):
        grants = replace(grants, all_athletes=role == "admin", positions=True, comments=True)
    return members.upsert_member(connection, name, grants)


def _store_password(connection: Connection, name: str, password: str | None) -> str:
    password = secrets.token_hex(12) if password is None else password
    if len(password) < MIN_PASSWORD_LENGTH or not password.isprintable():
        cause = f"A password needs at least {MIN_PASSWORD_LENGTH} characters, all printable."
        raise InvalidParameterError(cause, parameter="password")
    members.write_password(connection, name, password)
    return password
