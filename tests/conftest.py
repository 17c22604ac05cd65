import gc
import importlib
import os
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from snellen.cli import snellen as command_line

collect_ignore = ["support"]  # it has no doctests, and some of it needs extras

# The cores are shared between pytest's processes, so more threads would only spin. This precedes numpy's import.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
# pytest-xdist's processes inherit these, with which glibc keeps image buffers, as it does in a worker.
os.environ.update(MALLOC_MMAP_THRESHOLD_=str(32 << 20), MALLOC_TRIM_THRESHOLD_=str(512 << 20))
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or hundreds of workers would each compile their imports
gc.set_threshold(50_000)  # imports and numba's compiler make millions of objects that live on

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

# A reference starts workers of its own, so only the tests that ask for one have it.
os.environ["SNELLEN_BESIDE"] = "none"

COMPILED_ON_IMPORT = [
    "snellen_plugins.detectors.canny",
    "snellen_plugins.detectors.harris",
    "snellen.stats.two_view.fit",
    "snellen.stats.two_view.pose.refinement",
]


def pytest_sessionstart(session):
    """Every process imports these as it collects. Each compiles a share first, and finds the rest in the cache."""
    if own := getattr(session.config, "workerinput", None):
        for name in COMPILED_ON_IMPORT[int(own["workerid"].removeprefix("gw")) :: own["workercount"]]:
            importlib.import_module(name)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets."""
    if not os.environ.get("SNELLEN_DATA"):
        pytest.skip("SNELLEN_DATA does not name a folder of public data sets")
    return Path(os.environ["SNELLEN_DATA"]).resolve()


@pytest.fixture
def cli(tmp_path):
    """Runs the command line in a scratch folder."""

    def run(*arguments, seconds=300):
        command = [sys.executable, "-m", "snellen", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=seconds)

    return run


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    """Runs a command line in this process, in a scratch folder. An uncaught exception fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(command_line, shlex.split(line), catch_exceptions=False)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a one-module plugin for this test alone, for this process and its children."""
    site = tmp_path / "site"
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep if os.environ.get("PYTHONPATH") else None)

    def install(name, source):
        (site / f"{name}.py").write_text(textwrap.dedent(source), encoding="utf-8")
        info = site / f"{name}-1.0.dist-info"
        info.mkdir(exist_ok=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[snellen]\n{name} = {name}\n")
        return info

    return install
