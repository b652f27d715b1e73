"""The dashboard behind a real Caddy, with the Caddyfile of docker-compose.yml."""

import json
import os
import re
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from psr.dashboard.config import DashboardConfig
from tests.prepare import find_caddy
from tests.support.dashboard import PHONE_WIDTH, press_button, run_dashboard
from tests.support.users import add_user, find_free_port

CADDYFILE = Path(__file__).parents[2] / "Caddyfile"
PASSWORD = "correct horse battery"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_caddy(), reason="no caddy: make test fetches it"),
]


@dataclass(frozen=True)
class Proxy:
    database_url: str
    url: str
    http_url: str
    root_certificate: Path

    def open_client(self, address="127.0.0.1"):
        """Return a client that connects from `address`, and verifies the proxy's certificate."""
        context = ssl.create_default_context(cafile=self.root_certificate)
        transport = httpx.HTTPTransport(verify=context, local_address=address)
        return httpx.Client(base_url=self.url, transport=transport, trust_env=False, timeout=60)


def assert_configuration_is_local(config):
    """Assert that Caddy's JSON `config` opens only loopback ports, and contacts no authority."""
    apps = config["apps"]
    assert config["admin"]["disabled"]
    assert apps["pki"]["certificate_authorities"]["local"]["install_trust"] is False
    policies = apps["tls"]["automation"]["policies"]
    assert {issuer["module"] for policy in policies for issuer in policy["issuers"]} == {"internal"}
    addresses = [text for server in apps["http"]["servers"].values() for text in server["listen"]]
    assert {address.partition(":")[0] for address in addresses} == {"127.0.0.1"}


@pytest.fixture(scope="module")
def proxy(create_database, tmp_path_factory):
    database_url, home = create_database(), tmp_path_factory.mktemp("caddy")
    with ExitStack() as stack:
        dashboard_url = stack.enter_context(
            run_dashboard(DashboardConfig(database_url, logins=True))
        )
        http_port, https_port = find_free_port(), find_free_port()
        options = ["local_certs", "default_bind 127.0.0.1"]
        options += [f"http_port {http_port}", f"https_port {https_port}"]
        environment = {
            "PATH": os.environ["PATH"],
            **dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(home)),
            "PSR_HOST_NAME": "localhost",
            "PSR_UPSTREAM": httpx.URL(dashboard_url).netloc.decode(),
            "PSR_CADDY_OPTIONS": "\n".join(options),
        }
        adapt_command = [find_caddy(), "adapt", "--config", CADDYFILE]
        assert_configuration_is_local(
            json.loads(subprocess.check_output(adapt_command, env=environment))
        )
        caddy = stack.enter_context(
            subprocess.Popen([find_caddy(), "run", "--config", CADDYFILE], env=environment)
        )
        stack.callback(caddy.terminate)
        proxy = Proxy(
            database_url,
            f"https://localhost:{https_port}",
            f"http://localhost:{http_port}",
            home / "caddy/pki/authorities/local/root.crt",
        )
        wait_until_healthy(proxy, caddy)
        yield proxy


def wait_until_healthy(proxy, process, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError, httpx.TransportError), proxy.open_client() as client:
            client.get("/health").raise_for_status()
            return
        time.sleep(0.1)
    pytest.fail(f"Caddy did not serve {proxy.url}")


def post_login(client, login, password=None, **headers):
    form = {"name": login.name, "password": password or login.password}
    return client.post("/login", data=form, headers=headers)


def test_http_redirects_cookie_is_secure_and_origin_is_checked(proxy):
    login = add_user(proxy.database_url, "coach")

    with proxy.open_client() as client:
        assert client.get(f"{proxy.http_url}/login").headers["location"].startswith("https://")
        assert post_login(client, login, origin="https://other.example").status_code == 403
        response = post_login(client, login, origin=proxy.url)
        assert client.get("/settings/account").status_code == 200

    assert {"Secure", "HttpOnly"} <= set(response.headers["set-cookie"].split("; "))


@pytest.mark.skipif(sys.platform != "linux", reason="needs several loopback addresses")
def test_rate_limit_counts_the_client_address_and_ignores_a_stated_one(proxy):
    login = add_user(proxy.database_url, "coach")

    with proxy.open_client("127.0.0.2") as client:
        statuses = [
            post_login(
                client, login, "wrong", **{"x-forwarded-for": f"127.0.1.{index}"}
            ).status_code
            for index in range(6)
        ]
    assert statuses == [401] * 5 + [429]
    with proxy.open_client("127.0.0.3") as client:
        assert post_login(client, login).status_code == 303


def test_invitation_link_has_the_public_address_and_works_in_a_browser(proxy, chromium):
    name = add_user(proxy.database_url, "coach").name
    with proxy.open_client() as client:
        post_login(client, add_user(proxy.database_url, "admin"))
        page_html = client.post(f"/settings/users/{name}/invite", follow_redirects=True).text
        link = re.search(r'name="link"[^>]* value="(.*?)"', page_html)[1]
        assert link.startswith(f"{proxy.url}/invitation?")
        # As a click in a mail program. The link must remain valid.
        assert client.get(link, headers={"sec-fetch-site": "cross-site"}).status_code == 200

    viewport = {"width": PHONE_WIDTH, "height": 900}
    with chromium.new_context(ignore_https_errors=True, viewport=viewport) as context:
        page = context.new_page()
        page.goto(link)
        page.get_by_label("New password").fill(PASSWORD)
        page.get_by_label("Repeat it").fill(PASSWORD)
        press_button(page, "Save and sign in")

        assert name in page.get_by_role("banner").inner_text()
        assert [cookie["secure"] for cookie in context.cookies()] == [True]
