"""docker-compose.yml without Docker: its settings, and its commands against a local PostgreSQL."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psycopg
import pytest
import yaml

import psr
from psr.jobs import users
from psr.store.local_server.binaries import DOWNLOAD_MAJOR, find_bin_directory
from psr.store.local_server.os_account import change_owner, needs_nobody
from psr.store.local_server.server import LocalServer
from tests.prepare import find_docker_compose
from tests.support.users import find_free_port

ROOT = Path(__file__).parents[1]
COMPOSE_TEXT = (ROOT / "docker-compose.yml").read_text()
PASSWORD = "the owner's: p@ss/word"


def read_services():
    """Return the services as Compose resolves them when only the password is set."""
    text = json.dumps(yaml.safe_load(COMPOSE_TEXT)["services"])
    text = re.sub(r"\$\{PSR_OWNER_PASSWORD:\?.*?\}", PASSWORD, text)
    return json.loads(re.sub(r"\$\{\w+:-(.*?)\}", r"\1", text))


def test_ports_are_loopback_only_and_image_matches_server_version():
    services = read_services()

    assert [service["ports"] for service in services.values() if "profiles" not in service] == [
        ["127.0.0.1:5432:5432"],
        ["127.0.0.1:8765:8765"],
    ]
    assert (
        services["db"]["image"].replace("postgres:", "postgresql-")
        in (ROOT / "Dockerfile").read_text()
    )


def test_dashboard_trusts_only_the_proxy_which_cannot_reach_the_database():
    services = read_services()
    ((network_name, network),) = services["proxy"]["networks"].items()

    assert services["dashboard"]["environment"]["FORWARDED_ALLOW_IPS"] == network["ipv4_address"]
    assert network_name in services["dashboard"]["networks"]
    assert network_name not in services["db"].get("networks", [])


def test_server_can_restore_dumps_of_fetched_postgresql():
    service = read_services()["db"]

    assert service["image"] == f"postgres:{DOWNLOAD_MAJOR}"
    # From version 18 on, the image's PGDATA is /var/lib/postgresql/MAJOR/docker.
    assert service["volumes"] == ["data:/var/lib/postgresql"]


@pytest.mark.skipif(not find_docker_compose(), reason="no docker-compose: make test fetches it")
@pytest.mark.slow
def test_compose_requires_password():
    def run_compose_config(**environment):
        command = [find_docker_compose(), f"--env-file={os.devnull}", "--profile=https"]
        command += ["config", "--format=json"]
        environment["PATH"] = os.environ["PATH"]
        return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)

    assert "PSR_OWNER_PASSWORD is missing" in run_compose_config().stderr
    resolved_services = json.loads(run_compose_config(PSR_OWNER_PASSWORD=PASSWORD).stdout)[
        "services"
    ]
    for name, service in read_services().items():
        assert resolved_services[name].get("command") == service.get("command")
        assert resolved_services[name]["environment"] == service["environment"]


@pytest.fixture
def database_port(tmp_path):
    """The port of the service db, initialized as the postgres image does."""
    service, server, port = read_services()["db"], LocalServer(tmp_path), find_free_port()
    settings = service["environment"]
    server.data_directory.mkdir(mode=0o700)
    if needs_nobody():
        change_owner(server.data_directory)
    (password_path := tmp_path / "password_path").write_text(settings["POSTGRES_PASSWORD"])
    owner = [f"--username={settings['POSTGRES_USER']}", f"--pwfile={password_path}"]
    server._run(server.data_directory, "initdb", *owner, *settings["POSTGRES_INITDB_ARGS"].split())
    local_flags = [f"--port={port}", "--listen_addresses=127.0.0.1", "--unix_socket_directories="]
    options = " ".join([*service["command"][1:], *local_flags])
    server._run(server.data_directory, "pg_ctl", "start", "--log=server.log", "-o", options)
    try:
        _, program, *arguments = service["healthcheck"]["test"]
        subprocess.run([find_bin_directory() / program, *arguments, f"--port={port}"], check=True)
        url = f"postgresql://{settings['POSTGRES_USER']}@127.0.0.1:{port}/postgres"
        with psycopg.connect(url, password=PASSWORD, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {settings['POSTGRES_DB']}")
        yield port
    finally:
        server._run(server.data_directory, "pg_ctl", "stop", "--mode=immediate")


@pytest.mark.slow
def test_services_start_healthy_dashboard_with_logins(database_port):
    service, port = read_services()["dashboard"], str(find_free_port())
    url = service["environment"]["PSR_DB"].replace("@db/", f"@127.0.0.1:{database_port}/")
    environment = os.environ | service["environment"] | {"PSR_DB": url}

    def localize_command(command):
        return [word.replace("8765", port).replace("0.0.0.0", "127.0.0.1") for word in command]

    probe = [sys.executable, *localize_command(service["healthcheck"]["test"][2:])]
    command = [sys.executable, "-m", *localize_command(service["command"])]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as dashboard:
        try:
            while subprocess.run(probe, capture_output=True).returncode:
                assert dashboard.poll() is None
                time.sleep(0.5)
            *_, setup_code = (dashboard.stdout.readline() + dashboard.stdout.readline()).split()
            form = {"code": setup_code, "name": "kim"}
            form |= {"password": PASSWORD, "repeated_password": PASSWORD}
            httpx.post(f"http://127.0.0.1:{port}/setup", data=form, trust_env=False, timeout=60)
        finally:
            dashboard.terminate()
    add_command = [sys.executable, "-m", "psr", "user", "password", "kim"]
    password = subprocess.check_output(add_command, env=environment, text=True).strip()

    with psr.connect(users.sign_in(url, "kim", password)) as kim:
        assert users.whoami(kim.connection).role == "admin"
    start = time.monotonic()
    with pytest.raises(psr.PsrError, match="password is wrong"):
        users.sign_in(url, "psr", "psr")
    assert time.monotonic() - start >= 1
