"""What the machine offers, and what one worker may take of it."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import psutil
from attrs import frozen

from snellen.contracts.errors import UsageError
from snellen.engine.workers.heartbeat import Beat, Phase

_MEMORY_SHARE = 0.8  # of the machine's, between all the workers
_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_MOST_TIMEOUTS = 10  # for a call with many inputs


@frozen
class Limits:
    """What a worker may use: seconds for one call of the algorithm, and bytes."""

    timeout: float
    memory: float

    def __attrs_post_init__(self) -> None:
        if not (self.timeout > 0 and self.memory > 0):
            raise UsageError("The time and memory limits must be above 0.")

    def seconds(self, beat: Beat) -> float:
        """The time limit. Loading a model or fitting one takes longer than using it."""
        building = max(30, 5 * self.timeout)
        if beat.phase not in (Phase.CALL, Phase.BATCH):
            return building
        calling = self.timeout * (
            _MOST_TIMEOUTS if beat.phase == Phase.BATCH else min(beat.total, _MOST_TIMEOUTS)
        )
        return max(calling, building) if beat.first else calling  # which may compile, or load the weights


def _numbers(path: Path) -> list[int]:
    """Those in one of a cgroup's files; none where there is no limit."""
    try:
        return [int(word) for word in path.read_text().split()]
    except (OSError, ValueError):
        return []


def _cgroups(controller: str) -> Iterator[Path]:
    """The folders of this process's cgroup and of those above it, any of which may limit a container or a job."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, place = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # version 2, or version 1
            own = Path(place.lstrip("/"))
            yield from (_CGROUPS / controllers / folder for folder in (own, *own.parents))


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = (
        _numbers(own / "cpu.max") or _numbers(own / "cpu.cfs_quota_us") + _numbers(own / "cpu.cfs_period_us")
        for own in _cgroups("cpu")
    )
    return min([cores, *(math.ceil(own[0] / own[1]) for own in quotas if len(own) == 2 and own[0] > 0)])


def limits_for(timeout: float, gigabytes: float | None, workers: int) -> Limits:
    files = (own / name for own in _cgroups("memory") for name in ("memory.max", "memory.limit_in_bytes"))
    total = min([psutil.virtual_memory().total, *(limit for file in files for limit in _numbers(file))])
    return Limits(timeout, _MEMORY_SHARE * total / workers if gigabytes is None else gigabytes * 1e9)
