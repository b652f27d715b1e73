"""Scheduled backups: their default, retention limit and contents."""

import subprocess
from datetime import timedelta

import pytest

import psr
from psr.errors import StoreError
from psr.jobs import login_sessions, scheduled_backups
from psr.repository.periodic_tasks import PERIODIC_TASKS, run_if_due
from psr.store.backup.pg_dump import get_server_major
from psr.store.local_server.binaries import find_program
from tests.support.users import add_user

(BACKUP_TASK,) = (task for task in PERIODIC_TASKS if task.name == "backup")


def read_dump(repository, path):
    program = find_program("pg_restore", get_server_major(repository.connection))
    return subprocess.check_output([program, "--data-only", "--file=-", path], text=True)


def test_default_is_daily_only_for_a_store_with_users(repository, database_url):
    assert BACKUP_TASK.get_interval(repository.connection) is None
    add_user(database_url, "admin")
    assert BACKUP_TASK.get_interval(repository.connection) == timedelta(days=1)
    repository.schedule_backups(0, 7)
    assert BACKUP_TASK.get_interval(repository.connection) is None


@pytest.mark.slow
def test_retention_secrets_and_erasure(repository, database_url, create_database, monkeypatch):
    repository.add_athletes("Zoë Quist")
    login = add_user(database_url, "coach")
    repository.invite_user(login.name)
    with login.connect() as user_repository:
        login_sessions.save_login(user_repository.connection, "key", login.name, login.password)
    repository.schedule_backups(1, 2)
    with psr.connect(create_database()) as other_store:
        other_path = other_store.show_backups().directory / "2020-01-01-000000Z.dump"
    directory = repository.show_backups().directory
    old_paths = [directory / f"2020-01-0{day}-000000Z.dump" for day in (1, 2, 3)]
    for path in other_path, *old_paths, directory / ".psr-draft-killed" / "draft":
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()

    def fail_backup(*arguments, **options):
        raise StoreError("The disk is full.")

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(scheduled_backups, "create_backup", fail_backup)
        repository.run_scheduled_backup()
    assert sorted(directory.iterdir()) == old_paths

    repository.add_feed()
    assert run_if_due(repository, BACKUP_TASK)
    new_path, retained_path = (file.path for file in repository.show_backups().files)
    assert retained_path == old_paths[-1] and other_path.exists()
    dump = read_dump(repository, new_path)
    assert "Quist" in dump
    for table in "login_session", "invitation", "dashboard_token", "calendar_feed":
        assert len(repository.sql(f"SELECT 1 FROM psr.{table}")) == 1
        assert f"COPY psr.{table} " not in dump

    retained_path.unlink()
    other_path.unlink()
    assert repository.erase_athlete("Zoë Quist", yes=True).backups.rewritten_paths == [new_path]
    assert "Quist" not in read_dump(repository, new_path)
