"""Install the programs that the tests run. Debian packages need root; without, tests skip."""

import shutil
import subprocess
import sys
from pathlib import Path

from psr.store.local_server.binaries import find_bin_directory
from psr.store.local_server.conda import install_package
from psr.store.local_server.os_account import is_root
from tests.support.browser import find_system_chromium

COMPOSE_PREFIX = Path(__file__).parents[1] / ".venv" / "compose"
CADDY_PREFIX = COMPOSE_PREFIX.with_name("caddy")
DRIVERS = ["libpostgresql-jdbc-java", "odbc-postgresql", "r-cran-rpostgresql", "unixodbc"]


def find_docker_compose():
    return shutil.which("docker-compose", path=COMPOSE_PREFIX / "bin")


def find_caddy():
    return shutil.which("caddy", path=CADDY_PREFIX / "bin")


def install_debian_packages():
    packages = DRIVERS + ["default-jdk-headless"] * (not shutil.which("javac"))
    packages += ["chromium-headless-shell"]
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ", *packages]
    states = subprocess.run(query, capture_output=True).stdout.split()
    if states != [b"installed"] * len(packages):
        print("Installing for the tests:", *packages, flush=True)
        apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "--no-install-recommends", *packages], check=True)


if __name__ == "__main__":
    find_bin_directory()
    install_package("docker-compose", COMPOSE_PREFIX)
    install_package("caddy", CADDY_PREFIX)
    if is_root() and shutil.which("apt-get"):
        install_debian_packages()
    if not find_system_chromium():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
