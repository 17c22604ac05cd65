"""What must work on every system, through the command line. `.ci/wine` runs this file on Windows' Python."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import snellen
from snellen.contracts.system import command_lines
from snellen.engine.workers import memory

# Only a console can send Ctrl-C on Windows, so the run sends it to itself.
INTERRUPTED = """
import os, signal, threading, time, snellen.cli
def interrupt():
    while not os.path.exists("run/.run/journal.jsonl"):
        time.sleep(0.01)
    signal.raise_signal(signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt, daemon=True).start()
snellen.cli.main()
"""
PLUGIN = """
import ctypes, os, pathlib, re, subprocess, sys, time
import numpy as np

def once(name):
    if pathlib.Path(name).exists():
        return False
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    pathlib.Path(name).write_text(f"{os.getpid()} {child.pid}")
    return True

class Smooth:
    def __init__(self, fault=""):
        self.fault = fault

    def apply(self, image):
        if self.fault == "crash" and once("pids"):
            os.abort()
        if self.fault == "hang" and pathlib.Path("warm").exists() and once("pids"):
            re.match("(a*)*b", "a" * 99)  # which never lets go of the interpreter
        pathlib.Path("warm").touch()
        time.sleep(0.002 * (self.fault == "slow"))
        return (image + np.roll(image, 1, 0)) / 2
"""
QUICK = ["--effort", "quick", "--jobs", "1"]


@pytest.fixture(autouse=True)
def nothing_is_left_behind(tmp_path, monkeypatch):
    (tmp_path / "my files").mkdir()
    (tmp_path / "my files/é.py").write_text(PLUGIN, encoding="utf-8")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    yield
    if (tmp_path / "pids").exists():
        wait_until(lambda: not any(map(is_running, map(int, (tmp_path / "pids").read_text().split()))), 20)
    assert (tmp_path / "killed").exists() or not list(scratch.iterdir())


def smooth(fault):
    return f"{Path('my files', 'é.py')}:Smooth,fault={fault}"


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(test, seconds=200):
    deadline = time.monotonic() + seconds
    while not test():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(("fault", "kind"), [("crash", "crash"), ("hang", "timeout")])
def test_a_crash_or_a_hang_costs_one_trial_and_its_command_can_be_pasted(cli, tmp_path, fault, kind):
    run = cli("characterise", smooth(fault), "--study", "stability", "--timeout", "3", *QUICK, "--out", "run")
    sheet = snellen.Datasheet.read(tmp_path / "run")
    assert run.returncode == 1 and "÷" in run.stdout
    assert [(own.kind, own.count) for own in sheet.failures] == [(kind, 1)] and sheet.measurements
    replay = sheet.failures[0].replay.replace(
        "snellen", command_lines.join([sys.executable, "-m", "snellen"]), 1
    )
    assert subprocess.run(replay, shell=True, cwd=tmp_path).returncode == 0


def test_a_hung_worker_and_its_child_end_when_the_run_is_killed(tmp_path):
    run = subprocess.Popen(
        [sys.executable, "-m", "snellen", "characterise", smooth("hang"), *QUICK], cwd=tmp_path
    )
    wait_until(lambda: (tmp_path / "pids").exists() and (tmp_path / "pids").stat().st_size)
    (tmp_path / "killed").touch()
    run.kill()
    assert run.wait() != 0


def test_an_interrupted_run_resumes(cli, tmp_path):
    words = ["characterise", smooth("slow"), "--study", "stability", *QUICK, "--out", "run"]
    assert subprocess.run([sys.executable, "-c", INTERRUPTED, *words], cwd=tmp_path).returncode == 130
    assert cli(*words, "--resume").returncode == 0
    assert (tmp_path / "run/report.html").exists() and not (tmp_path / "run/.run").exists()


def test_memory_counts_where_a_process_s_pages_may_not_be_read(monkeypatch):
    def refuse(process):
        raise psutil.AccessDenied(process.pid)

    monkeypatch.setattr(psutil.Process, "memory_full_info", refuse)
    assert memory.held_together([os.getpid()]) > 0


def test_a_programs_path_is_read_as_this_system_writes_it(tmp_path):
    (script := tmp_path / "my files" / "one.py").write_text("print('x,y'); print('3,4')")
    detector = snellen.load(f"command,run='{sys.executable} \"{script}\"'")
    assert detector.detect(snellen.data.photographs().load("coins.png").pixels).xy.tolist() == [[3, 4]]
