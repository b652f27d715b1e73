"""Syncing a watched directory."""

import pytest

from psr.jobs.sync.schedule import find_due_sources
from psr.loaders.connectors import directory
from tests.support.device_files import encode_fit, simulate_track

pytestmark = pytest.mark.slow
LOG = "date,duration_min,intensity\n2025-03-01,60,5\n2025-03-02,%d,4\n"
MINUTES = "SELECT round(duration_min) FROM psr.exercise ORDER BY day"


@pytest.fixture
def root(repository, tmp_path):
    repository.add_athletes("Anna")
    repository.add_directory_source(tmp_path, athlete="Anna")
    return tmp_path


def test_new_and_edited_files_are_due_and_an_undo_persists(repository, root, run_sync, fetch_rows):
    (root / "log.csv").write_text(LOG % 30)
    assert run_sync()["added"] == 2
    assert find_due_sources(repository.connection, ("directory",)) == []

    (root / "log.csv").write_text(LOG % 45)
    assert find_due_sources(repository.connection, ("directory",)) == [1]
    assert run_sync()["updated"] == 1
    assert fetch_rows(MINUTES) == [(60,), (45,)]

    repository.undo()
    (root / "log.csv").touch()
    assert run_sync()["loads"] == []
    assert fetch_rows(MINUTES) == [(60,), (30,)]


def test_half_written_file_is_deferred(root, run_sync, fetch_rows, monkeypatch):
    content = encode_fit(simulate_track("2025-03-01 07:00"))
    (root / "run.fit").write_bytes(content[: len(content) // 2])
    (root / "ride.fit.part").write_bytes(content)
    assert "run.fit is incomplete" in run_sync()["error"]
    assert fetch_rows(MINUTES) == []

    monkeypatch.setattr(directory, "MAX_COPY_PAUSE_S", 0)  # The device itself cut it short.
    assert run_sync()["added"] == 1
    (root / "run.fit").write_bytes(content)
    assert run_sync()["error"] is None
    assert fetch_rows(MINUTES) == [(10,)]


def test_failed_file_is_retried_and_links_are_ignored(repository, tmp_path, run_sync, fetch_rows):
    (tmp_path / "shared" / "Bert").mkdir(parents=True)
    (tmp_path / "shared" / "Bert" / "run.fit").write_bytes(encode_fit(simulate_track()))
    (tmp_path / "private.csv").write_text(LOG % 30)
    (tmp_path / "shared" / "Bert" / "link.csv").symlink_to(tmp_path / "private.csv")
    repository.add_directory_source(tmp_path / "shared")
    assert "run.fit" in run_sync()["error"]

    repository.add_athletes("Bert")
    assert run_sync()["error"] is None
    assert fetch_rows(MINUTES) == [(10,)]
    (tmp_path / "shared").rename(tmp_path / "unmounted")
    assert "not mounted" in run_sync()["error"]
