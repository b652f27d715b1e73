"""Loopback services, and connectors that do not wait."""

import pytest

from psr.loaders.connectors import directory, http_session
from tests.support.sync_services import FakeGarmin, FakeIntervals, serve_fake


@pytest.fixture(autouse=True)
def remove_delays(monkeypatch):
    monkeypatch.setattr(http_session, "MIN_REQUEST_INTERVAL_S", 0)
    monkeypatch.setattr(http_session, "RETRY_DELAYS_S", (0, 0))
    monkeypatch.setattr(directory, "MIN_FILE_AGE_S", 0)


@pytest.fixture
def intervals(monkeypatch):
    with serve_fake(FakeIntervals()) as service:
        monkeypatch.setenv("PSR_INTERVALS_URL", service.url)
        yield service


@pytest.fixture
def garmin(monkeypatch):
    with serve_fake(FakeGarmin()) as service:
        monkeypatch.setenv("GARMIN_PERSONAL_API_BASE_URL", service.url)
        yield service


@pytest.fixture
def run_sync(repository):
    """A function that syncs, and returns the JSON object of the last source."""
    return lambda **options: repository.sync(**options).to_dict()["sources"][-1]


@pytest.fixture
def fetch_rows(repository):
    return lambda query: repository.connection.execute(query).fetchall()
