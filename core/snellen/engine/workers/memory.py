"""The most memory that one call holds, and what a worker holds with its children."""

import contextlib
import ctypes
import re
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path

import psutil


def peak_during(call: Callable[[], object]) -> float:
    """The bytes that ``call`` adds at its peak.

    On Linux with glibc this is resident memory, which counts compiled libraries too. Elsewhere it is
    what Python, numpy and numba allocate.
    """
    try:
        ctypes.CDLL("libc.so.6").malloc_trim(0)  # or freed pages, reused by the call, would not count
        Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark; see proc(5)
    except OSError:
        tracemalloc.start()
        try:
            call()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    before = _high_water_mark()
    call()
    return max(0, _high_water_mark() - before)


def resident(family: Sequence[int]) -> int:
    """The sum of these processes' resident bytes. It is quick, but counts a shared page for each."""
    total = 0
    for pid in family:
        with contextlib.suppress(psutil.Error):
            total += psutil.Process(pid).memory_info().rss
    return total


def held_together(family: Sequence[int]) -> int:
    """The bytes of a process and its children, with those that they share counted once. It walks their pages."""
    total = 0
    for pid in family:
        try:
            held = psutil.Process(pid).memory_full_info()
            # Only Linux divides a page between its sharers. Elsewhere a child counts for what is its alone.
            total += getattr(held, "pss", held.rss if pid == family[0] else held.uss)
        except psutil.Error:  # macOS shows another process's pages to root alone
            total += resident([pid])
    return total


def _high_water_mark() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[0])
