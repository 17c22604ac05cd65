"""What the benchmarks share: a fair process, interleaved timing, and one way to print."""

import os
import statistics
import sys
import time

# One thread each, and an allocator that keeps image buffers: OpenCV is much slower without it.
FAIR = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "MALLOC_MMAP_THRESHOLD_": "1000000000",
    "MALLOC_TRIM_THRESHOLD_": "2000000000",
}


def restart_fairly():
    """Run this script again under FAIR, which must be set before the interpreter starts."""
    if any(os.environ.get(name) != value for name, value in FAIR.items()):
        os.execve(sys.executable, sys.orig_argv, os.environ | FAIR)


def race(contenders, rounds=15, calls=1):
    """The median seconds for a call of each, taking turns so that all meet the same machine."""
    times = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, call in contenders.items():
            started = time.perf_counter()
            for _ in range(calls):
                call()
            times[name].append((time.perf_counter() - started) / calls)
    return {name: statistics.median(values[1:]) for name, values in times.items()}  # the first warms up


def show(job, times, target=None):
    """Print each peer's time as a multiple of the first entry's."""
    (ours, own), *peers = times.items()
    print(f"{job}: {ours} {own * 1e3:.3g} ms" + (f" (target {target}×)" if target else ""))
    for name, seconds in peers:
        print(f"    {name} {seconds * 1e3:.3g} ms: {seconds / own:.2f}×")
