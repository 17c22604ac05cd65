"""What the reference adds to a standard run of an algorithm that takes 10 ms a call, by CPU time.

    python tests/benchmarks/reference.py [NAME...]

Each algorithm is a built-in whose every call is counted as 10 ms in place of what it took: for each image, where a
call takes a list of them. One run gives both times, as the reference starts when the algorithm's studies have ended.
All take about five minutes, once the kernels are compiled. The exit status is 1 if more than a fifth is added.
"""

import functools
import os
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import psutil

import snellen
from snellen.workflows.run.reference import Reference

CALL, MOST = 0.010, 0.2
NAMES = (
    *("harris", "hessian", "canny", "descriptor-matcher", "hog", "moments", "gabor"),
    *("naive-bayes", "homography", "derivative", "caliper"),
)
METHODS = ("detect", "match", "encode", "fit", "predict", "predict_proba", "estimate", "apply", "measure")


class Slowed:
    """An algorithm that logs by how much each call fell short of its time."""

    def __init__(self, name, log):
        self.inner, self.log = snellen.load(name), log

    def __getattr__(self, name):
        found = getattr(self.inner, name) if name in (*METHODS, "traits", "problem", "classes_") else None
        if found is None:
            raise AttributeError(name)
        return functools.partial(self._call, found) if name in METHODS else found

    def _call(self, method, *arguments):
        began, result = time.process_time(), method(*arguments)
        due = CALL * (len(arguments[0]) if isinstance(arguments[0], list) else 1)
        with self.log.open("a") as file:
            print(due - (time.process_time() - began), file=file)
        return result


def cpu():
    """The seconds of this process and of its workers, whether or not they have ended."""
    return sum(os.times()[:4]) + sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(True))


def measure(name):
    """The CPU seconds of the run without its reference and of the reference, and the datasheet."""
    run, spent = Reference.run, []

    def timed(*arguments):
        began, found = cpu(), run(*arguments)
        spent.append(cpu() - began)
        return found

    with tempfile.TemporaryDirectory() as folder, mock.patch.object(Reference, "run", timed):
        algorithm = Slowed(name, Path(folder, "calls.log"))
        began, datasheet = cpu(), snellen.characterise(algorithm, jobs=1, progress=False)
        owed = sum(map(float, algorithm.log.read_text().split()))
    return cpu() - began - sum(spent) + owed, sum(spent), datasheet


if __name__ == "__main__":
    over = []
    for name in sys.argv[1:] or NAMES:
        own, added, datasheet = measure(name)
        record = datasheet.provenance.algorithms[0]
        over += [name] * (added > MOST * own or not datasheet.references or bool(datasheet.failures))
        figures = f"{len(datasheet.references)} figures {record.reference_note}"
        print(
            f"{name}: {own:.1f} s, and {added:.1f} s ({added / own:.0%}) for {record.reference}; {figures}",
            flush=True,
        )
    if over:
        sys.exit(f"Over a fifth, or without figures: {', '.join(over)}.")
