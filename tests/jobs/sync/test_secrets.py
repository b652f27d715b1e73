"""Keys stay out of every output, and only the operator chooses a directory."""

import base64
import json
import logging
import subprocess
import sys

import pytest

import psr
from psr.errors import InvalidParameterError, PermissionDeniedError
from psr.store.secrets import get_key_path
from tests.support.sync_services import KEY
from tests.support.users import add_user

pytestmark = pytest.mark.slow


def test_key_is_in_no_output_log_table_or_backup(
    repository, database_url, create_database, intervals, garmin, run_cli, tmp_path, caplog
):
    key = "rejected-key-42"  # The services quote a rejected key in their responses.
    caplog.set_level(logging.DEBUG)
    repository.add_athletes("Anna")
    command = [sys.executable, "-m", "psr", "sync", "--db", database_url, "add", "intervals"]
    subprocess.run(command, input=f"{key}\n", text=True, check=True)
    repository.add_garmin_source(key)
    with pytest.raises(InvalidParameterError) as raised:
        repository.add_intervals_source(f"{key}\nInjected: header")

    process = run_cli("sync", "--json", fails=True)

    assert ["401" in source["error"] for source in json.loads(process.stdout)["sources"]] == [
        True
    ] * 2
    texts = [process.stdout, process.stderr, run_cli("sync", "list").stdout, caplog.text]
    texts += [repr(vars(raised.value)), str(repository.sql("TABLE psr.secret").to_dict())]
    encoded_key = base64.b64encode(f"API_KEY:{key}".encode()).decode()
    assert [text for text in texts if key in text or encoded_key in text] == []
    assert get_key_path().stat().st_mode & 0o077 == 0

    repository.backup(tmp_path / "store.dump")
    with psr.connect(create_database()) as copy:
        copy.restore(tmp_path / "store.dump")
        assert copy.sql("TABLE psr.secret").empty
        assert "Replace its key" in copy.sync().sources[0].error
    repository.restore(tmp_path / "store.dump", replace=True)
    assert "401" in repository.sync().sources[0].error


def test_user_cannot_read_or_adopt_a_secret_or_set_a_directory(
    repository, database_url, intervals, tmp_path
):
    repository.add_intervals_source(KEY)
    (tmp_path / "log.csv").write_text("athlete,date,duration_min,intensity\nAnna,2025-03-01,60,5\n")
    admin = add_user(database_url, "admin")
    with admin.connect() as as_admin:
        assert as_admin.sql("TABLE psr.secret").empty
        with pytest.raises(PermissionDeniedError):
            as_admin.add_directory_source(tmp_path)
        as_admin.sql("UPDATE psr.sync_source SET added_by = current_user")
        as_admin.sql(
            "INSERT INTO psr.sync_source (kind, directory, secret_id) "
            "VALUES ('directory', %s, gen_random_uuid())",
            [str(tmp_path)],
        )

    assert [bool(source.error) for source in repository.sync().sources] == [True, True]
    assert intervals.requests == [] and repository.loads().empty
