"""The CIFAR-10 ladder, a rung at a time, with each rung's accuracy, time and peak memory.

    python tests/benchmarks/cifar_ladder.py CIFAR10_FOLDER OUT_FOLDER [RUNG...] [--jobs=2]

Without a rung it runs all that OUT_FOLDER does not hold yet, which takes about half an hour on two cores.
The rungs `convnet`, `dinov2` and `fine-tuned` need torch. Memory is the sum over all processes.
"""

import contextlib
import json
import subprocess
import sys
import time
from pathlib import Path

import psutil

SIMPLE = ("nearest-mean", "knn", "linear-svm")
SUBSAMPLE = ["--set", "train_size=500", "--set", "test_size=500"]
RUNGS = {
    "pixels": [f"pixels+{classifier}" for classifier in SIMPLE],
    "hog": [f"hog+{classifier}" for classifier in SIMPLE],
    "sift": [f"sift+{classifier}" for classifier in SIMPLE],
    "triangle-1600": ["patch-words,words=1600+linear-svm"],
    "hard-1600": ["patch-words,words=1600,coding=hard+linear-svm"],
    "triangle-4000": ["patch-words,words=4000+linear-svm"],
    "mirrored-1600": ["mirrored,inner=(patch-words,words=1600,grid=3,root=true)+linear-svm"],
    "convnet": ["convnet,mirror=true"],
    "dinov2": ["dinov2+linear-svm", *SUBSAMPLE],
    "fine-tuned": ["fine-tuned,mirror=true", *SUBSAMPLE],
}


def held(process):
    """Bytes in the process and its children, without the pages of mapped files."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            total += member.memory_info().rss - getattr(member.memory_info(), "shared", 0)
    return total


def climb(rung, data, out, flags):
    options = ["--data", data, "--study", "accuracy", "--timeout", "600", "--memory", "6", "--out", str(out)]
    command = [sys.executable, "-m", "snellen", "characterise", *RUNGS[rung], *options, "--overwrite", *flags]
    started, peak, used = time.monotonic(), 0, {}
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, held(process))
        with contextlib.suppress(psutil.Error):
            used |= {p.pid: sum(p.cpu_times()[:2]) for p in (process, *process.children(recursive=True))}
        time.sleep(0.5)
    seconds = time.monotonic() - started
    print(
        f"{rung}: {seconds:.0f} s, {sum(used.values()):.0f} s of CPU, {peak / 1e9:.1f} GB, exit {process.returncode}"
    )


def report(out):
    results = json.loads((out / "results.json").read_text(encoding="utf-8"))
    for row in results["measurements"]:
        if row["metric"] == "accuracy":
            print(
                f"    {row['algorithm']}: {row['value']:.2%} ({row['low']:.1%} to {row['high']:.1%}), n = {row['n']:,}"
            )


if __name__ == "__main__":
    data, folder, *named = (word for word in sys.argv[1:] if not word.startswith("--"))
    for rung in named or RUNGS:
        out = Path(folder, rung)
        if named or not (out / "results.json").exists():
            climb(rung, data, out, [word for word in sys.argv[1:] if word.startswith("--")])
        if (out / "results.json").exists():
            report(out)
        sys.stdout.flush()
