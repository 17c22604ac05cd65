"""Timing a whole command, with its workers."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # of the largest process
    shares: Counter  # CPU seconds by share and place, if sampled


def command(*arguments, cwd=None, sample=False, environment=None, patience=None):
    """What `snellen ARGUMENTS` costs. With ``sample``, also where its time goes: see sampler/.

    It is None for a command that outlasts ``patience`` seconds.
    """
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
        samples = Path(folder, "samples")
        samples.mkdir()
        variables = os.environ | (environment or {})
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        if sample:
            variables |= {
                "PYTHONPATH": str(Path(__file__).resolve().with_name("sampler")),
                "SNELLEN_SAMPLES": str(samples),
            }
        started = time.perf_counter()
        main = subprocess.Popen(
            [sys.executable, "-m", "snellen", *map(str, arguments)],
            cwd=cwd or folder,
            env=variables,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        stopper = threading.Timer(patience or threading.TIMEOUT_MAX, main.terminate)
        stopper.start()
        _, status, usage = os.wait4(main.pid, 0)  # covers the workers too, as the main process waits for them
        seconds = time.perf_counter() - started
        stopper.cancel()
        if patience and seconds > patience:
            return None
        if status:
            errors.seek(0)
            raise RuntimeError(f"{arguments} failed: {errors.read().decode()[-500:]}")
        shares = Counter()
        for file in samples.iterdir():
            for line in file.read_text(encoding="utf-8").splitlines():
                share, place, spent = line.split("\t")
                shares[share, place] += float(spent)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3, shares)
