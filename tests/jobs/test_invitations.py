"""Invitations, and the first administrator."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

import psr
from psr.errors import ConflictError, InvalidParameterError, NotFoundError, PermissionDeniedError
from psr.jobs import users
from tests.support.users import add_user

PASSWORD = "correct horse battery"


def test_invitation_sets_one_password_despite_concurrent_use(repository, database_url):
    name = add_user(database_url, "coach").name
    code = repository.invite_user(name).code
    assert code not in repository.sql("SELECT t::text FROM psr.invitation t").iloc[0, 0]
    with pytest.raises(InvalidParameterError):
        repository.accept_invitation(code, "too short")

    def accept_invitation(password):
        with psr.connect(database_url) as owner:
            return owner.accept_invitation(code, password) and password

    with ThreadPoolExecutor() as pool:
        futures = [pool.submit(accept_invitation, f"{PASSWORD} {index}") for index in range(4)]

    (password,) = [f.result() for f in futures if not isinstance(f.exception(), NotFoundError)]
    assert users.sign_in(database_url, name, password)


def test_each_change_of_access_ends_an_invitation(repository, database_url):
    admin, name = add_user(database_url, "admin"), add_user(database_url, "coach").name
    changes = [
        lambda: repository.sql("UPDATE psr.invitation SET expires_at = now()"),
        lambda: repository.invite_user(name),
        lambda: repository.set_password(name),
        lambda: repository.disable_user(name),
        lambda: repository.set_user(name, role="admin"),
        lambda: repository.set_user(admin.name, role="analyst", all_athletes=True),
    ]
    with admin.connect() as admin_repository:
        for change in changes:
            code = admin_repository.invite_user(name).code
            assert repository.find_invited_user(code) == name
            change()
            with pytest.raises(NotFoundError):
                repository.accept_invitation(code, PASSWORD)
    with admin.connect() as demoted_repository, pytest.raises(PermissionDeniedError):
        demoted_repository.invite_user(name)


def test_first_administrator_is_added_once_or_regains_a_password(repository, database_url):
    name = f"head_{uuid.uuid4().hex[:8]}"
    repository.add_first_admin(name, PASSWORD)
    with pytest.raises(ConflictError):
        repository.add_first_admin(f"{name}_2", PASSWORD)

    repository.disable_user(name)  # As after a restore.
    repository.add_first_admin(name, f"{PASSWORD} 2")

    assert users.sign_in(database_url, name, f"{PASSWORD} 2")
    assert not repository.needs_first_admin()
