"""Start a dashboard, drive its pages, and read what they stored."""

import threading
from contextlib import contextmanager
from datetime import date, timedelta

import httpx
import pandas as pd
import uvicorn

from psr.dashboard.app import create_app
from psr.dashboard.server import build_dashboard_url, create_listener
from tests.support.careers import store_frame

PHONE_WIDTH, DESKTOP_WIDTH = 390, 1280


@contextmanager
def run_dashboard(config):
    """Serve `config` on a free port in a thread, and yield the URL."""
    server = uvicorn.Server(uvicorn.Config(create_app(config), log_level="warning", ws="none"))
    with create_listener(config.host, 0) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield build_dashboard_url(config, listener)
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def open_signed_in_client(url, login):
    with httpx.Client(base_url=url, follow_redirects=True, trust_env=False, timeout=60) as client:
        client.post("/login", data={"name": login.name, "password": login.password})
        yield client


def press_button(page, name):
    """Click the first button called `name`, and wait for the next page."""
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def read_rows(repository, columns, table="exercise"):
    return repository.connection.execute(
        f"SELECT {columns} FROM psr.{table} ORDER BY id"
    ).fetchall()


def store_recent_training(repository, athlete, minutes, days_ago=1):
    """Store a daily session of each of `minutes` at intensity 5, ending `days_ago` days ago."""
    days = pd.date_range(end=date.today() - timedelta(days_ago), periods=len(minutes))
    sessions = pd.DataFrame({"day": days, "duration_min": minutes, "intensity": 5})
    store_frame(repository, "exercise", sessions, athlete)


def get_daily_interval(connection):
    """Return a `PeriodicTask` interval. A worker process can import this, unlike a test module."""
    return timedelta(days=1)
