"""Let users choose their first password: by invitation, or as the first administrator."""

import hashlib
import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from psr.errors import ConflictError, NotFoundError
from psr.jobs import users
from psr.store.connection import Connection
from psr.store.writes import locks, logins, members

INVITATION_LIFETIME = timedelta(days=7)


@dataclass(frozen=True)
class Invitation:
    """`code` sets the password of `user` once, until `expires_at`. Only its digest is stored."""

    user: str
    code: str = field(repr=False)
    expires_at: datetime

    @property
    def path(self) -> str:
        """The path and query of the dashboard's page that accepts the invitation."""
        return f"/invitation?code={self.code}"


def create_invitation(connection: Connection, name: str) -> Invitation:
    """Return an invitation for the user `name`, which replaces any earlier one."""
    code = secrets.token_urlsafe(24)
    expires_at = logins.replace_invitation(connection, name, _hash_code(code), INVITATION_LIFETIME)
    return Invitation(name, code, expires_at)


def find_invited_user(connection: Connection, code: str) -> str:
    """Return the user whom `code` invites. Raises `NotFoundError` unless `code` is still valid."""
    if name := logins.lock_invitation(connection, _hash_code(code)):
        return name
    raise NotFoundError(
        "This invitation was used, withdrawn or replaced, or it has expired.",
        parameter="code",
        hint="Sign in if you have set a password. Otherwise ask your administrator for a new link.",
    )


def accept_invitation(connection: Connection, code: str, password: str) -> str:
    """Set the `password` of the user whom `code` invites, and return that user's name."""
    with connection.transaction():
        name = find_invited_user(connection, code)
        users.set_password(connection, name, password)  # This also deletes the invitation.
    return name


def needs_first_admin(connection: Connection) -> bool:
    """Return whether `connection` is the owner's, and no administrator can sign in."""
    if members.read_current_user(connection).role != "owner":
        return False
    return not members.read_members(connection).query("role == 'admin'")["can_log_in"].any()


def create_first_admin(connection: Connection, name: str, password: str) -> None:
    """Add the administrator `name`. One whom a restore left without a password gets `password`."""
    with locks.try_named_lock(connection, "first admin") as is_acquired:
        if not (is_acquired and needs_first_admin(connection)):
            raise ConflictError("This store has an administrator already.")
        if (
            members.has_member(connection, name)
            and users.read_user(connection, name).role == "admin"
        ):
            users.set_password(connection, name, password)
        else:
            users.add(connection, name, "admin", password=password)


def _hash_code(code: str) -> bytes:
    return hashlib.sha256(code.encode()).digest()
