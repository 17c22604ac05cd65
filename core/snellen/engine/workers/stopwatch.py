"""Timing a call on a machine that may be busy.

Linux counts, for each thread, the time for which it could run but had no core. That is contention, and is taken
off. Time spent asleep, or waiting for a device or a program, is the algorithm's own, and stays.
"""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from snellen.contracts.studies import Timing

_PROBE_SECONDS, _CROWDED = (
    0.03,
    1.25,
)  # a spin of this length that takes this much longer had to share its core
_SLIGHT = 0.1  # of a call's time
_GPU_DRIVERS = ("/dev/nvidia", "/dev/kfd", "/dev/dri/", "/dev/dxg")


class Spent(NamedTuple):
    """One thread's seconds on a core, and in the queue for one."""

    running: float
    queued: float


def discounted(wall: float, threads: Sequence[Spent], unseen: float = 0.0, polls: bool = False) -> Timing:
    """A call's time without its contention.

    Args:
        unseen: CPU seconds of threads and programs whose time in the queue is not known.
        polls: Whether it may spin while a device works. The device goes on when the thread is queued.
    """
    cpu = unseen + sum(thread.running for thread in threads)
    busiest = max(threads, key=sum, default=Spent(0.0, 0.0))
    # For as long as its other threads ran, it may have been queueing behind those.
    lost = 0.0 if polls else max(0.0, busiest.queued - (cpu - busiest.running))
    seconds = min(wall, max(wall - lost, busiest.running))
    return Timing(seconds, wall, cpu, doubt=min(seconds, sum(thread.queued for thread in threads) - lost))


@contextlib.contextmanager
def running(timings: list[Timing] | None) -> Iterator[None]:
    """Append the time of the block to ``timings``, unless that is None."""
    if timings is None:
        yield
        return
    own = threading.get_native_id()
    others, reaped = _other_threads(own), _reaped()
    # Nearest to the call come the readings that a pause between them would falsify most.
    process, thread, before, started = (
        time.process_time(),
        time.thread_time(),
        _spent(own),
        time.perf_counter(),
    )
    yield
    wall, after = time.perf_counter() - started, _spent(own)
    thread, process = time.thread_time() - thread, time.process_time() - process
    threads = [Spent(min(thread, wall), after.queued - before.queued)] if before and after else []
    siblings, unseen = 0.0, _reaped() - reaped
    for (pid, number), now in _other_threads(own).items():
        earlier = others.get((pid, number), Spent(0.0, 0.0))
        threads.append(Spent(now.running - earlier.running, now.queued - earlier.queued))
        siblings += threads[-1].running if pid == os.getpid() else 0.0
    unseen += max(0.0, process - siblings - (thread if before else 0.0))  # threads that have ended
    timing = discounted(wall, threads, unseen, _holds_a_gpu())
    if unseen > _SLIGHT * timing.seconds and _is_crowded():
        timing = timing._replace(doubt=timing.seconds)
    timings.append(timing)


def _spent(thread: int) -> Spent | None:
    """None if the thread has ended, or the system does not say. See the kernel's sched-stats.rst."""
    try:
        on_core, queued, turns = map(
            int, Path(f"/proc/{thread}/task/{thread}/schedstat").read_bytes().split()
        )
    except OSError:
        return None
    return Spent(on_core / 1e9, queued / 1e9) if turns else None


def _other_threads(own: int) -> dict[tuple[int, int], Spent]:
    """Those of this process and of the programs that it has started, by process and thread."""
    threads = [(pid, int(task.name)) for pid in _family() for task in _tasks(pid)]
    return {(pid, thread): spent for pid, thread in threads if thread != own and (spent := _spent(thread))}


def _tasks(pid: int) -> list[Path]:
    try:
        return list(Path(f"/proc/{pid}/task").iterdir())
    except OSError:
        return []


def _family() -> list[int]:
    """Listing children reads the whole process table, which leaves the caches cold for a short call."""
    children = []
    if sys.platform == "linux":
        with contextlib.suppress(ChildProcessError):
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)  # raises if there is none
            children = psutil.Process().children(recursive=True)
    return [os.getpid(), *(child.pid for child in children)]


def _reaped() -> float:
    """The CPU seconds of the programs that have ended."""
    times = os.times()
    return times.children_user + times.children_system


def _holds_a_gpu() -> bool:
    return any(os.path.realpath(link).startswith(_GPU_DRIVERS) for link in Path("/proc/self/fd").glob("*"))


def _is_crowded() -> bool:
    started, before = time.perf_counter(), time.thread_time()
    while (spent := time.thread_time() - before) < _PROBE_SECONDS:  # which Windows counts in steps of 16 ms
        pass
    return time.perf_counter() - started > _CROWDED * spent
