"""Let the store's owner act with one user's rights."""

from collections.abc import Iterator
from contextlib import contextmanager

from psr.errors import PermissionDeniedError
from psr.store.connection import Connection, is_owner
from psr.store.statements import fetch_value


def require_owner(connection: Connection, action: str) -> None:
    """Raise `PermissionDeniedError`, which names `action`, unless the role owns the store."""
    if not is_owner(connection):
        raise PermissionDeniedError(f"Only the operator, who owns the store, may {action}.")


@contextmanager
def impersonate_user(connection: Connection, login: str | None) -> Iterator[None]:
    """Apply the rights of `login` to the owner's `connection`. None keeps the owner's."""
    if login is None:
        yield
        return
    query = t"SELECT EXISTS (SELECT FROM psr.member WHERE name = {login} AND psr.has_login(member))"
    if not fetch_value(connection, query):
        raise PermissionDeniedError(f'There is no user "{login}".')
    connection.execute(t"SET ROLE {login:i}")
    try:
        yield
    finally:
        if not connection.broken:
            connection.execute("RESET ROLE")
