"""Read and write login sessions and invitations, through the functions of sql/92_logins.sql."""

from datetime import datetime, timedelta

from psr.store.connection import Connection
from psr.store.statements import fetch_value


def insert_session(
    connection: Connection, digest: bytes, credentials: bytes, lifetime: timedelta
) -> None:
    connection.execute(t"SELECT psr.create_login_session({digest}, {credentials}, {lifetime})")


def renew_session(connection: Connection, digest: bytes, lifetime: timedelta) -> bool:
    return bool(fetch_value(connection, t"SELECT psr.renew_login_session({digest}, {lifetime})"))


def find_session_credentials(connection: Connection, digest: bytes) -> bytes | None:
    return fetch_value(connection, t"SELECT psr.find_login_session({digest})")


def delete_session(connection: Connection, digest: bytes) -> None:
    connection.execute(t"SELECT psr.delete_login_session({digest})")


def replace_invitation(
    connection: Connection, name: str, digest: bytes, lifetime: timedelta
) -> datetime:
    """Store the invitation of the user `name`, and return its expiry."""
    return fetch_value(connection, t"SELECT psr.create_invitation({name}, {digest}, {lifetime})")


def read_invitation_expiries(connection: Connection) -> dict[str, datetime]:
    return dict(connection.execute("SELECT * FROM psr.list_invitations()").fetchall())


def lock_invitation(connection: Connection, digest: bytes) -> str | None:
    """Return the user of the unexpired invitation `digest`, locked until the transaction ends."""
    return fetch_value(connection, t"SELECT psr.lock_invitation({digest})")
