"""Store dashboard logins, so that they survive a restart of the server.

The dashboard connects with the user's own password. It is stored encrypted, with a key derived from
`session_key`, which only the browser keeps. A row yields neither the password nor `session_key`.
"""

import hmac
import json
from base64 import urlsafe_b64encode
from datetime import timedelta

from cryptography.fernet import Fernet

from psr.store.connection import Connection, translate_database_errors
from psr.store.writes import logins

IDLE_TIMEOUT = timedelta(days=14)


@translate_database_errors()
def save_login(connection: Connection, session_key: str, name: str, password: str) -> None:
    """Store the login of the user of `connection`, who signed in with `name` and `password`."""
    credentials = _create_cipher(session_key).encrypt(json.dumps([name, password]).encode())
    logins.insert_session(connection, _compute_digest(session_key), credentials, IDLE_TIMEOUT)


@translate_database_errors()
def find_credentials(connection: Connection, session_key: str) -> tuple[str, str] | None:
    """Return the name and password that were saved under `session_key`, unless the login ended."""
    if not (
        ciphertext := logins.find_session_credentials(connection, _compute_digest(session_key))
    ):
        return None
    name, password = json.loads(_create_cipher(session_key).decrypt(ciphertext))
    return name, password


@translate_database_errors()
def renew_login(connection: Connection, session_key: str) -> bool:
    """Restart the idle timeout of `session_key`. Return False if the login has ended."""
    return logins.renew_session(connection, _compute_digest(session_key), IDLE_TIMEOUT)


@translate_database_errors()
def delete_login(connection: Connection, session_key: str) -> None:
    logins.delete_session(connection, _compute_digest(session_key))


def _compute_digest(session_key: str) -> bytes:
    return hmac.digest(session_key.encode(), b"digest", "sha256")


def _create_cipher(session_key: str) -> Fernet:
    return Fernet(urlsafe_b64encode(hmac.digest(session_key.encode(), b"cipher", "sha256")))
