"""The JSON and the Python names that programs rely on."""

import inspect
import json
import os
import pkgutil

import pytest
from typer.testing import CliRunner

import psr
from psr.cli import create_app
from psr.loaders.options import Options
from psr.repository import Repository
from tests.support.command_outputs import COMMAND_ARGUMENTS, SNAPSHOT_DIRECTORY, create_snapshot
from tests.support.released_stores import FORMAT_0015_DIRECTORY, create_format_0015_store

# Recorded from 0.2.0: the key paths of each command's JSON, and the parameters of each callable.
RELEASED_INTERFACE = json.loads((FORMAT_0015_DIRECTORY / "interface.json").read_bytes())
POSITIONAL_KIND = inspect.Parameter.POSITIONAL_OR_KEYWORD


@pytest.fixture(scope="module")
def upgraded_url(create_database, tmp_path_factory):
    url = create_format_0015_store(create_database)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PSR_BACKUPS", str(tmp_path_factory.mktemp("backups")))
        psr.connect(url).close()
    return url


@pytest.fixture(scope="module", params=COMMAND_ARGUMENTS)
def command_snapshot(request, upgraded_url):
    """The name of a command line, and the snapshot of its output."""
    arguments = [*COMMAND_ARGUMENTS[request.param], "--json", "--db", upgraded_url]
    result = CliRunner().invoke(create_app(), arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return request.param, create_snapshot(json.loads(result.stdout))


@pytest.mark.slow
def test_json_retains_released_keys(command_snapshot):
    name, snapshot = command_snapshot

    missing_paths = [
        path
        for path in RELEASED_INTERFACE["json_paths"][name]
        if not any(
            f"{other}.".replace("[]", ".[]").startswith(f"{path}.".replace("[]", ".[]"))
            for other in snapshot
        )
    ]

    assert missing_paths == []


@pytest.mark.slow
def test_json_equals_snapshot(command_snapshot):
    name, snapshot = command_snapshot
    path = SNAPSHOT_DIRECTORY / f"{name}.json"
    if os.environ.get("PSR_UPDATE_SNAPSHOTS"):
        lines = (f"{json.dumps(key)}: {json.dumps(values)}" for key, values in snapshot.items())
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")

    expected = json.loads(path.read_bytes())

    assert snapshot == {
        key: [pytest.approx(v, rel=1e-3) if isinstance(v, float) else v for v in values]
        for key, values in expected.items()
    }


@pytest.mark.parametrize(("name", "released"), RELEASED_INTERFACE["callables"].items())
def test_callable_accepts_released_parameters(name, released):
    parameters = inspect.signature(pkgutil.resolve_name(name)).parameters
    positional_names = [key for key, value in parameters.items() if value.kind is POSITIONAL_KIND]

    assert positional_names[: len(released["positional"])] == released["positional"]
    forwarded_names = inspect.signature(Options).parameters if "option_values" in parameters else ()
    assert set(released["keyword"]) <= {*parameters, *forwarded_names}


def test_connect_returns_repository(database_url):
    with psr.connect(database_url) as repository:
        assert isinstance(repository, Repository)
