"""Store secrets in psr.secret, encrypted with a key file that is not part of the store.

The encryption is authenticated, so a value also proves that a process with the key file wrote it.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from uuid import UUID, uuid4

from cryptography.fernet import Fernet, InvalidToken

from psr.errors import StoreError
from psr.store.connection import Connection
from psr.store.local_server.os_account import get_data_home


def get_key_path() -> Path:
    return Path(os.environ.get("PSR_KEY_FILE") or get_data_home() / "secret.key").expanduser()


def write_secret(connection: Connection, value: dict[str, Any]) -> UUID:
    """Encrypt and insert `value`, and return its id. The first call creates the key file."""
    if not (path := get_key_path()).exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=path.parent) as file, suppress(FileExistsError):
            file.write(Fernet.generate_key())
            file.flush()
            os.fsync(file.fileno())
            os.link(file.name, path)  # Atomic, and fails if another process was first.
    secret_id, ciphertext = uuid4(), _read_key().encrypt(json.dumps(value).encode())
    connection.execute(
        t"INSERT INTO psr.secret (id, ciphertext) VALUES ({secret_id}, {ciphertext})"
    )
    return secret_id


def read_secret(connection: Connection, secret_id: UUID) -> dict[str, Any] | None:
    """Return the value `secret_id`, or None if it is absent or was written with another key."""
    row = connection.execute(t"SELECT ciphertext FROM psr.secret WHERE id = {secret_id}").fetchone()
    with suppress(InvalidToken):
        if row and get_key_path().exists():
            return dict(json.loads(_read_key().decrypt(row[0])))
    return None


def _read_key() -> Fernet:
    path = get_key_path()
    try:
        return Fernet(path.read_bytes().strip())
    except OSError, ValueError:
        cause = f"The key file {path} cannot be read, or is invalid."
        raise StoreError(cause, hint="Check PSR_KEY_FILE.") from None
