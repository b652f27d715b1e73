"""The wheel, unpacked away from the checkout, runs the demo through the real loaders."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from setuptools.build_meta import build_wheel

from psr.simulation import running_club
from tests.support.rows import add_session

ROOT = Path(__file__).parents[1]


def copy_compiled_kernels(site):
    """Reuse the checkout's numba cache, which is valid for equal source files."""
    for path in ROOT.glob("psr/**/__pycache__/*.nb[ic]"):
        cache_directory = site / path.parent.relative_to(ROOT)
        cache_directory.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, cache_directory)


@pytest.mark.slow
def test_wheel_runs_demo_outside_checkout(tmp_path, monkeypatch, database_url, open_page):
    # setuptools writes build/ into the source tree, and would package stale files from it.
    ignore = shutil.ignore_patterns(".*", "__pycache__", "build", "tests")
    monkeypatch.chdir(shutil.copytree(ROOT, tmp_path / "src", ignore=ignore))
    zipfile.ZipFile(tmp_path / build_wheel(str(tmp_path))).extractall(tmp_path / "site")
    copy_compiled_kernels(tmp_path / "site")
    environment = os.environ | {
        "PYTHONPATH": str(tmp_path / "site"),
        "XDG_DATA_HOME": str(tmp_path),
    }

    def run_python(*arguments):
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment)

    assert str(tmp_path).encode() in run_python("-c", "import psr; print(psr.__file__)")
    document = json.loads(run_python("-m", "psr", "demo", "--json", "--db", database_url))
    *effect_cases, null_case = document["athletes"]

    assert all(athlete["agreement"] >= 0.9 * athlete["n"] for athlete in effect_cases)
    assert not any(finding["significant"] for finding in null_case["findings"])
    club = document["club"]
    lag_effect = club["analyse"]["lag_effects"][0]
    assert (lag_effect["input"], lag_effect["significant"]) == ("duration_int78910", True)
    flagged = {row["athlete"] for row in club["squad"]["athletes"] if row["flags"]}
    assert flagged >= {running_club.ILL_ATHLETE, running_club.OVERLOADED_ATHLETE}
    assert len(club["episodes"]) == len(running_club.EPISODES)
    assert "Planted and found" in open_page(tmp_path / "psr-demo.html").inner_text("main")
    for study in "profile", "patterns", "forecast":
        assert (
            "planted" in open_page(tmp_path / f"psr-demo-{study}.html").inner_text("main").lower()
        )


@pytest.mark.slow
def test_demo_rejects_store_with_real_athletes(repository, run_cli):
    add_session(repository, "2024-01-01")

    assert "real athletes" in run_cli("demo", fails=True).stderr
