"""A real dashboard on the test's store, and a real browser that checks every page."""

from contextlib import ExitStack

import httpx
import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect, sync_playwright

from psr.dashboard.config import DashboardConfig
from tests.support.browser import find_system_chromium
from tests.support.dashboard import DESKTOP_WIDTH, run_dashboard

expect.set_options(timeout=120_000)  # A first analysis compiles its kernels.


@pytest.fixture
def start_dashboard():
    """Return a function that serves a `DashboardConfig` of its arguments, and returns the URL."""
    with ExitStack() as stack:
        yield lambda database_url, **options: stack.enter_context(
            run_dashboard(DashboardConfig(database_url, **options))
        )


@pytest.fixture
def dashboard_url(start_dashboard, database_url):
    """The URL of a running dashboard, with its token."""
    return start_dashboard(database_url)


@pytest.fixture
def client(dashboard_url):
    """An HTTP client with a session."""
    base_url = dashboard_url.partition("?")[0]
    with httpx.Client(
        base_url=base_url, follow_redirects=True, trust_env=False, timeout=60
    ) as client:
        client.get(dashboard_url)
        yield client


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_system_chromium())
        yield browser
        browser.close()


@pytest.fixture
def open_browser_page(chromium):
    """Return a function that opens a URL. The page may log nothing, and load no other origin.

    `page.assert_accessible()` waits for the charts, then checks accessibility and overflow. It
    also runs at teardown. A status or network error in `page.expected_statuses` may be logged.
    """
    errors, pages = [], []

    def open_url(url, width=DESKTOP_WIDTH):
        base_url = "/".join(url.split("/")[:3])
        viewport = {"width": width, "height": 900}
        page = chromium.new_context(viewport=viewport, base_url=base_url).new_page()
        page.set_default_timeout(120_000)
        page.expected_statuses, page.assert_accessible = set(), lambda: audit_page(page)

        def on_console(message):
            if not any(f" {status}" in message.text for status in page.expected_statuses):
                errors.append(message.text)

        page.on("console", on_console)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda r: r.url.startswith(base_url) or errors.append(r.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(url)
        pages.append(page)
        return page

    yield open_url
    for page in pages:
        page.assert_accessible()
        page.context.close()
    assert errors == []


@pytest.fixture
def page(dashboard_url, open_browser_page):
    """The dashboard's first page, at desktop width. `page.goto` takes a path."""
    return open_browser_page(dashboard_url)


def audit_page(page):
    page.locator(".chart:not(.drawn):visible").first.wait_for(state="detached")
    page.evaluate(AXE_SCRIPT)
    violations = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    serious = [v for v in violations if v["impact"] in ("serious", "critical")]
    assert [(v["id"], [node["html"][:200] for node in v["nodes"]]) for v in serious] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
