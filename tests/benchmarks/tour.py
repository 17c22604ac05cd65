"""Every kind and every command once, for another system or other versions. It is too slow for the usual tests.

.ci/wine -m pytest -n0 tests/benchmarks/tour.py tests/test_any_system.py
"""

import contextlib
import importlib
import os
import pkgutil
import sys
import time

import numpy as np
import PIL.Image
import psutil
import pytest

import snellen

QUICK = ["--effort", "quick", "--jobs", "1"]
BRIEF = ["--study", "stability", *QUICK]
STUCK = """
import os, sys, time
for count, line in enumerate(sys.stdin):
    if count == 1 and not os.path.exists("stuck"):
        open("stuck", "w").close()
        time.sleep(600)
    print("x,y\\n3,4\\n", flush=True)
"""
KINDS = {
    "detector": "harris",
    "operator": "gaussian-blur",
    "classifier": "gaussian-bayes",
    "representation": "hu",
    "estimator": "line-fit",
    "object-detector": "shape-finder",
    "gauge": "caliper",
    "matcher": "corner-matcher",
    "depth-labeller": "depth-forest,trees=1,depth=8",
}


def processes_with(scratch):
    """Those that a command started, which inherit its temporary folder."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.pid != os.getpid() and process.environ().get("TMPDIR") == str(scratch):
                found.append(process.cmdline())
    return found


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Runs a command, which must succeed and leave no process and no working file."""
    (scratch := tmp_path / "scratch").mkdir()
    for name in "TMPDIR", "TEMP", "TMP":
        monkeypatch.setenv(name, str(scratch))

    def run(*words, status=0):
        ended = cli(*words, seconds=1800)
        assert ended.returncode == status, ended.stdout + ended.stderr
        assert "Traceback" not in ended.stderr and "Warning" not in ended.stderr, ended.stderr
        time.sleep(0.2)
        assert not processes_with(scratch) and not list(scratch.iterdir())
        assert not list(tmp_path.rglob(".run*"))
        return ended.stdout

    return run


def test_every_module_imports():
    missing = set()
    for package in map(importlib.import_module, ("snellen", "snellen_plugins", "snellen_contrib")):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            try:
                module.name.endswith("__main__") or importlib.import_module(module.name)
            except ModuleNotFoundError as error:
                missing.add(error.name)
    assert missing <= {"cv2", "h5py", "kornia", "poselib", "torch", "transformers"}
    for package in snellen, snellen.data, snellen.stats, snellen.study:
        assert all(getattr(package, name) is not None for name in package.__all__)
    assert snellen.data.photographs().load("coins.png").pixels.ndim == 2


@pytest.mark.parametrize("kind", KINDS)
def test_a_datasheet(run, tmp_path, kind):
    run("characterise", KINDS[kind], *QUICK, "--out", "my résultats")
    sheet = snellen.Datasheet.read(tmp_path / "my résultats")
    assert sheet.measurements and not sheet.failures
    assert "</html>" in (tmp_path / "my résultats/report.html").read_text(encoding="utf-8")


def test_compare_and_a_gate(run, tmp_path):
    run("compare", "gaussian-blur,sigma=1", "gaussian-blur,sigma=2", *BRIEF, "--out", "both")
    assert (tmp_path / "both/report.html").exists()
    run("characterise", "gaussian-blur", *BRIEF, "--beside", "none", "--out", "old")
    run("compare", "gaussian-blur", "--baseline", "old", "--jobs", "1", "--out", "gate")


def test_list_show_new_and_check(run, tmp_path):
    assert "harris" in run("list") and "sigma" in run("show", "harris")
    run("new", "my-blur", "--kind", "operator")
    (source,) = (tmp_path / "my-blur").rglob("algorithm.py")
    run("check", "harris", f"{source}:MyBlur")


def test_tune(run, tmp_path):
    words = [
        "--vary",
        "loss=quadratic|absolute",
        "--for",
        "efficiency",
        "--noise",
        "0.2",
        "--study",
        "accuracy",
    ]
    run("tune", "line-fit", *words, "--trials", "2", *QUICK, "--out", "run")
    assert (tmp_path / "run/report.html").exists()


def test_predict_and_report(run, tmp_path):
    (tmp_path / "é").mkdir()
    for name in "astronaut.png", "brick.png", "camera.png", "coffee.png", "coins.png", "gravel.png":
        PIL.Image.fromarray(snellen.data.photographs().load(name).pixels).save(tmp_path / "é" / name)
    run("characterise", "harris", "--study", "error-model", "--data", "é", *QUICK, "--out", "run")
    assert len(run("predict", "run", "é/coins.png", "--csv").split()) > 10
    run("report", "run", *(f"--export={form}" for form in ("svg", "pdf", "latex", "markdown")))
    assert {".svg", ".pdf", ".tex", ".md"} <= {path.suffix for path in (tmp_path / "run/export").rglob("*")}


def test_camera(run, tmp_path):
    y, x = np.indices((120, 200))
    light = np.where(((y + 0.1 * x) // 30 + (x - 0.1 * y) // 40) % 2, 400, 1000 + 10 * x)
    (tmp_path / "bursts/chart").mkdir(parents=True)
    for seed in range(6):
        frame = np.random.default_rng(seed).poisson(light).astype(np.uint16)
        PIL.Image.fromarray(frame).save(tmp_path / f"bursts/chart/{seed}.png")
    run("camera", "bursts")
    assert "gain" in (tmp_path / "camera.toml").read_text(encoding="utf-8")


def test_a_budget_cuts_a_run_short(run, tmp_path):
    run(
        "characterise",
        "gaussian-blur",
        "--effort",
        "thorough",
        "--budget",
        "30",
        "--jobs",
        "1",
        "--out",
        "run",
    )
    assert snellen.Datasheet.read(tmp_path / "run").measurements


def test_a_program_that_hangs_leaves_no_image_behind(run, tmp_path):
    (tmp_path / "stuck.py").write_text(STUCK)
    words = ["--study", "localisation", "--upto", "localisation=1", "--timeout", "3", *QUICK, "--out", "run"]
    run("characterise", f"command,run='\"{sys.executable}\" -S stuck.py',persistent=true", *words, status=1)
    assert [own.kind for own in snellen.Datasheet.read(tmp_path / "run").failures] == ["timeout"]
