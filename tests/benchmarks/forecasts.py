"""Whether the forecast comes within 10 s, and within a factor of 2, for nine built-in algorithms in ten.

    python tests/benchmarks/forecasts.py [--cold] [--standard] [--built-ins] [ALGORITHM...]

A first word of "at least" is judged by its correction.
Quick datasheets of the sample take about two minutes. With --cold each starts from an empty cache.
--built-ins takes all our algorithms in place of the sample, or those of the kinds named.
"""

import math
import os
import re
import subprocess
import sys
import tempfile
import time

from datasheets import built_ins

SAMPLE = (
    *("harris", "opencv-sift", "skimage-harris", "opencv-orb-matcher", "hog"),
    *("pixels", "knn", "forest", "gaussian-blur", "homography"),
)
SECONDS_IN = {"s": 1, "min": 60, "h": 3600}


def measure(name):
    """When it first spoke, when the last forecast came, what that said, and how long the command took."""
    with tempfile.TemporaryDirectory() as folder:
        cache = {"XDG_CACHE_HOME": f"{folder}/cache"} if "--cold" in sys.argv else {}
        effort = "standard" if "--standard" in sys.argv else "quick"
        line = [sys.executable, "-m", "snellen", "characterise", name, "--effort", effort, "--jobs", "2"]
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        started, said = time.perf_counter(), []
        with subprocess.Popen(line, cwd=folder, env=os.environ | cache, **streams) as child:
            for text in child.stderr:
                if found := re.search(r"will take (?:about|at least) ([\d.]+) (\w+)", text):
                    said.append((time.perf_counter() - started, float(found[1]) * SECONDS_IN[found[2]]))
        if len(said) not in (1, 2):
            print(f"{name} gave {len(said)} forecasts, and exited with status {child.returncode}.")
            said = [(math.nan, math.nan)]
        return said[0][0], *said[-1], time.perf_counter() - started


if __name__ == "__main__":
    names, good = [word for word in sys.argv[1:] if not word.startswith("--")], 0
    names = built_ins(names) if "--built-ins" in sys.argv else names or SAMPLE
    for name in names:
        first, when, forecast, taken = measure(name)
        good += first <= 10 and 0.5 <= forecast / taken <= 2
        print(
            f"{name}: spoke at {first:.1f} s; after {when:.1f} s it foretold {forecast:.0f} s, and took {taken:.1f} s",
            flush=True,
        )
    print(f"{good} of {len(names)} were on time and within a factor of 2.")
    sys.exit(good < 0.9 * len(names))
