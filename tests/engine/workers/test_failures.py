"""Whatever a plugin does costs only the call in which it did it."""

import json
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest
from harness import one

import snellen

PLUGIN = """
import ctypes, multiprocessing, os, subprocess, sys, time
import numpy as np
import snellen

@snellen.hookimpl
def snellen_studies():
    return [snellen.Study(name="calls", kind="detector", target="faults:Calls")]

class Calls:
    def plan(self, context, done):
        return [snellen.Job(f"job-{i}", i, {"first": 3 * i}) for i in range(context.by_effort(3, 200, 200))]

    def run(self, job, trial):
        images = [snellen.Image(np.full((9, 9 + job.arguments["first"] + i), 7, np.uint8)) for i in range(3)]
        return {"found": sum(len(trial.detect(image)) for image in images)}

    def summarise(self, context, done):
        found = sum(seen["found"] for _, seen in done.finished)
        return snellen.Summary(measurements=[snellen.Measurement(metric="found", value=found, n=3)])

def hog():
    held = []
    for _ in range(200):
        held.append(np.ones(2_000_000))
        time.sleep(0.005)

def family():
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
    open(f"pids-{os.getpid()}-{child.pid}", "w").close()
    ctypes.PyDLL(None).sleep(120)

def pool():
    with multiprocessing.get_context("spawn").Pool(1) as workers:
        print("noise" * 50_000)
        return snellen.Features([workers.map(abs, [1, 2])])

ACTS = {
    "raise": lambda: 1 / 0,
    "segfault": lambda: ctypes.string_at(0),
    "exit": lambda: os._exit(3),
    "quit": lambda: sys.exit(),
    "hang": lambda: time.sleep(120),
    "hog": hog,
    "list": lambda: [1, 2],
    "nan": lambda: snellen.Features([[np.nan, 0]]),
    "family": family,
    "pool": pool,
}

class Faulty:
    def __init__(self, act="raise", always=False):
        self.act, self.always = act, always

    def detect(self, image):
        if self.always or image.shape[1] == 13:
            return ACTS[self.act]()
        return snellen.Features([[1, 1]])

class Unbuildable(Faulty):
    def __init__(self):
        os.abort()
"""


@pytest.fixture(autouse=True)
def faults(install):
    install("faults", PLUGIN)


def run(algorithm, effort="quick", **settings):
    return snellen.characterise(
        f"faults:{algorithm}", study="calls", effort=effort, progress=False, **settings
    )


@pytest.mark.parametrize(
    ("act", "kind", "evidence"),
    [
        ("raise", "error", "ZeroDivisionError"),
        ("segfault", "crash", "in detect"),
        ("exit", "crash", "status 3"),
        ("quit", "error", "SystemExit"),
        ("hang", "timeout", "in detect"),
        ("hog", "memory", "--memory"),
        ("list", "contract", "returned list"),
        ("nan", "contract", "NaN"),
    ],
)
def test_one_bad_call_is_recorded_and_the_other_eight_count(act, kind, evidence):
    results = run(f"Faulty,act='{act}'", timeout=1 if act == "hang" else 60, memory=0.4)
    failure = one(results.failures)
    assert (failure.kind, failure.count, failure.job) == (kind, 1, "job-1")
    assert evidence in failure.message + failure.traceback
    assert one(results.measurements).value == 8


@pytest.mark.parametrize("act", ["raise", "segfault"])
def test_an_algorithm_that_always_fails_is_given_up_early(act):
    results = run(f"Faulty,act={act},always=true", "standard")
    assert sum(failure.count for failure in results.failures) < 30
    assert "Given up" in one(results.skipped).reason and not results.measurements


def test_an_algorithm_that_cannot_be_built_does_not_stop_the_next():
    results = snellen.characterise("faults:Unbuildable", "random-points", study="calls", effort="quick")
    assert one(results.failures).kind == "crash" and one(results.measurements).algorithm == "random-points"


def test_a_plugin_may_print_and_use_its_own_processes():
    results = run("Faulty,act=pool")
    assert not results.failures and one(results.measurements).value == 9


def test_the_replay_command_fails_in_the_same_way(cli, tmp_path):
    assert (
        cli("characterise", "faults:Faulty", "--study", "calls", "--effort", "quick", "--out", "o").returncode
        == 1
    )
    failure = one(json.loads((tmp_path / "o/results.json").read_text())["failures"])
    replay = cli(*shlex.split(failure["replay"])[1:])
    assert replay.returncode == 1 and "ZeroDivisionError" in replay.stdout and "faults.py" in replay.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_leaves_no_process_behind(tmp_path):
    command = [
        sys.executable,
        "-m",
        "snellen",
        "characterise",
        "faults:Faulty,act=family,always=true",
        "--jobs",
        "2",
    ]
    main = subprocess.Popen(
        [*command, "--study", "calls"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    deadline = time.monotonic() + 60
    while len(list(tmp_path.glob("pids-*"))) < 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    family = psutil.Process(main.pid).children(recursive=True)  # two workers, each with a child and a guard
    main.send_signal(signal.SIGINT)
    assert b"Traceback" not in main.communicate(timeout=30)[1] and main.returncode == 130
    alive = psutil.wait_procs(family, timeout=1)[1]
    assert len(family) == 6 and all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
