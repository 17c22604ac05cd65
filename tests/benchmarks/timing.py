"""What the benchmarks share: a fair process, and interleaved timing."""

import os
import statistics
import sys
import time

# One thread each, and an allocator that keeps image buffers: OpenCV is much slower without it.
FAIR = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "HF_HUB_OFFLINE": "1",
    "MALLOC_MMAP_THRESHOLD_": "1000000000",
    "MALLOC_TRIM_THRESHOLD_": "2000000000",
}
_TURN = 0.004  # seconds: long enough for a short call to find its data in the cache


def restart_fairly():
    """Run this script again under FAIR, which must be set before the interpreter starts."""
    if any(os.environ.get(name) != value for name, value in FAIR.items()):
        os.execve(sys.executable, sys.orig_argv, os.environ | FAIR)


def race(calls, seconds=0.2):
    """The median seconds of each call, and its answer. They take turns, so that all meet the same machine.

    Calls that together outlast twice ``seconds`` are made once, so anything to compile must have been run before.
    """
    first, answers = zip(*(_timed(call, 1) for call in calls), strict=True)
    if sum(first) > 2 * seconds:
        return first, answers
    repeats = [max(1, round(_TURN / own)) for own in first]
    turns, end = [], time.perf_counter() + seconds
    while len(turns) < 2 or time.perf_counter() < end:
        turns.append([_timed(call, count)[0] for call, count in zip(calls, repeats, strict=True)])
    return [statistics.median(own) for own in zip(*turns, strict=True)], answers


def _timed(call, count):
    started = time.perf_counter()
    for _ in range(count):
        answer = call()
    return (time.perf_counter() - started) / count, answer
