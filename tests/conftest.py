"""Every test that needs a store gets a fresh database on a real, local PostgreSQL server."""

import gc
import multiprocessing
import subprocess
import sys
import uuid
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from subprocess import CompletedProcess
from unittest.mock import patch

import psycopg
import pytest
from hypothesis import HealthCheck, settings

import psr
from psr.cli import run_command_line
from psr.store.local_server.os_account import needs_nobody
from psr.store.local_server.server import LocalServer
from tests.support.browser import find_system_chromium

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

gc.set_threshold(100_000)  # As the command does, for the libraries' many long-lived objects.

# Tests start about a hundred worker processes, which would each spend seconds on these imports.
multiprocessing.set_forkserver_preload(
    [
        *("altair", "numba", "pandas", "psycopg", "scipy.stats", "psr.cli", "psr.jobs.load"),
        *("psr.dashboard.load_tasks", "psr.jobs.analysis.run", "psr.reporting.analysis"),
        *("psr.reporting.load_result", "tests.support.fault_injection"),
    ]
)


@pytest.fixture(scope="session")
def tmp_path_factory(tmp_path_factory):
    """Make pytest's directories traversable if PostgreSQL runs as `nobody`."""
    if needs_nobody():
        mktemp, base = tmp_path_factory.mktemp, tmp_path_factory.getbasetemp()

        def create_traversable_directory(*arguments, **options):
            (directory := mktemp(*arguments, **options)).chmod(0o711)
            return directory

        for directory in (
            base,
            *(parent for parent in base.parents if parent.name.startswith("pytest-")),
        ):
            directory.chmod(0o711)
        tmp_path_factory.mktemp = create_traversable_directory
    return tmp_path_factory


@pytest.fixture(autouse=True)
def backup_directory(tmp_path_factory, monkeypatch):
    """The directory for a test's automatic backups, instead of the user's data directory."""
    directory = tmp_path_factory.getbasetemp() / "backups" / uuid.uuid4().hex
    monkeypatch.setenv("PSR_BACKUPS", str(directory))
    return directory


@pytest.fixture(scope="session", autouse=True)
def isolate_sync(tmp_path_factory):
    """Keep tests from the user's key file, and from the real services: "invalid:" is no address."""
    with pytest.MonkeyPatch.context() as patcher:
        patcher.setenv("PSR_KEY_FILE", str(tmp_path_factory.mktemp("key") / "secret.key"))
        patcher.setenv("PSR_INTERVALS_URL", "invalid:")
        patcher.setenv("GARMIN_PERSONAL_API_BASE_URL", "invalid:")
        yield


@pytest.fixture(scope="session")
def created_databases():
    """The server URL and name of each database that the current module has created."""
    return []


@pytest.fixture(scope="module", autouse=True)
def drop_databases(created_databases):
    """Drop each module's databases, which would otherwise add up to many gigabytes."""
    yield
    while created_databases:
        server_url, name = created_databases.pop()
        with psycopg.connect(server_url, autocommit=True) as admin:
            admin.execute(t"DROP DATABASE IF EXISTS {name:i} WITH (FORCE)")


@pytest.fixture(scope="session")
def create_database(tmp_path_factory, created_databases):
    """A function that creates an empty store, and returns its URL."""
    server = LocalServer(tmp_path_factory.mktemp("server"))
    server.start()

    def create_from_template(template="migrated", name=None):
        name = name or f"test_{uuid.uuid4().hex}"
        with psycopg.connect(server.url, autocommit=True) as admin:
            admin.execute(t"CREATE DATABASE {name:i} TEMPLATE {template:i} STRATEGY file_copy")
        created_databases.append((server.url, name))
        return server.url.replace("/postgres?", f"/{name}?")

    try:
        # The server is temporary, and flushing hundreds of databases would take most of the time.
        with psycopg.connect(server.url, autocommit=True) as admin:
            for setting in "fsync", "full_page_writes", "autovacuum":
                admin.execute(t"ALTER SYSTEM SET {setting:i} = off")
            admin.execute("SELECT pg_reload_conf()")
        psr.connect(create_from_template("template0", "migrated")).close()
        created_databases.clear()  # The template serves all modules.
        yield create_from_template
    finally:
        server.stop()


@pytest.fixture
def database_url(create_database):
    return create_database()


@pytest.fixture
def repository(database_url):
    with psr.connect(database_url) as repository:
        yield repository


def validate_process(process, fails):
    """Return `process`, after asserting that it failed exactly if `fails`, and cleanly."""
    assert "Traceback" not in process.stderr, process.stderr
    assert bool(process.returncode) == fails, process.stdout + process.stderr
    return process


@pytest.fixture
def run_cli(database_url):
    """A function that runs `psr` in this process on the test's store, with empty standard input."""

    def run_command(*arguments, fails=False):
        arguments = [*map(str, arguments), "--db", database_url]
        with (
            patch("sys.stdin", StringIO()),
            redirect_stdout(StringIO(newline=None)) as stdout,
            redirect_stderr(StringIO(newline=None)) as stderr,
            pytest.raises(SystemExit) as raised,
        ):
            run_command_line(arguments)
        outputs = stdout.getvalue(), stderr.getvalue()
        return validate_process(CompletedProcess(arguments, raised.value.code, *outputs), fails)

    return run_command


@pytest.fixture
def run_cli_process(database_url):
    """As `run_cli`, but in a subprocess, for tests of process-wide state."""

    def run_command(*arguments, fails=False):
        command = [sys.executable, "-m", "psr", *map(str, arguments), "--db", database_url]
        return validate_process(
            subprocess.run(command, capture_output=True, encoding="utf-8"), fails
        )

    return run_command


@pytest.fixture(scope="session")
def public_data_directory():
    directory = Path(__file__).parents[2] / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return directory


@pytest.fixture
def open_page():
    """A function that opens a report in a browser. Any error or network request fails the test."""
    from playwright.sync_api import sync_playwright

    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_system_chromium())

        def open_report(path, width=1100):
            page = browser.new_page(viewport={"width": width, "height": 900})
            page.on("console", lambda message: errors.append(message.text))
            page.on("pageerror", errors.append)
            page.on("request", lambda r: r.url == path.as_uri() or errors.append(r.url))
            page.goto(path.as_uri())
            return page

        yield open_report
        browser.close()
    assert errors == []
