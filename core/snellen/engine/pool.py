"""The workers that serve one algorithm."""

import math
import os
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

import psutil

from snellen.contracts.errors import UsageError
from snellen.contracts.hooks import Algorithm, Dataset, Study
from snellen.contracts.results import DataRecord
from snellen.contracts.settings import Settings
from snellen.contracts.spec import Spec
from snellen.engine.inquiry import Inquiry
from snellen.engine.lane import Lane, Limits, TaskFailed
from snellen.engine.messages import Assignment, Description
from snellen.engine.progress import Observer
from snellen.engine.pulse import Beat
from snellen.engine.scheduler import Scheduler

DEFAULT_TIMEOUT = 60.0
_MEMORY_SHARE = 0.8  # of the machine's, between all the workers
_EARLY_STARTERS = 4  # the others start with their first job


def _container_limit(name: str) -> list[int]:
    """The numbers in one of cgroup v2's limit files; none where there is no limit."""
    try:
        return [int(word) for word in Path("/sys/fs/cgroup", name).read_text().split()]
    except (OSError, ValueError):
        return []


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota = _container_limit("cpu.max")
    return min(cores, math.ceil(quota[0] / quota[1])) if quota else cores


class Pool:
    """Fresh workers for one algorithm, so that no plugin meets another's leftovers.

    Leaving the ``with`` block, on Ctrl-C too, kills them and every process that they started.
    """

    def __init__(
        self, workers: int | None, timeout: float = DEFAULT_TIMEOUT, memory: float | None = None
    ) -> None:
        if workers is not None and workers < 1:
            raise UsageError("The number of workers must be 1 or more.")
        self.workers = workers or usable_cores()
        total = min([psutil.virtual_memory().total, *_container_limit("memory.max")])
        limits = Limits(timeout, _MEMORY_SHARE * total / self.workers if memory is None else memory * 1e9)
        self._folder = tempfile.TemporaryDirectory(prefix="snellen-", ignore_cleanup_errors=True)
        self._lanes = [Lane(Path(self._folder.name, str(index)), limits) for index in range(self.workers)]
        self._threads = ThreadPoolExecutor(self.workers)

    def __enter__(self) -> Self:
        for lane in self._lanes[:_EARLY_STARTERS]:
            lane.start()
        return self

    def __exit__(self, *exception: object) -> None:
        for lane in self._lanes:
            lane.close()
        self._threads.shutdown(cancel_futures=True)
        self._folder.cleanup()

    def describe(self, spec: Spec, known: Mapping[str, Algorithm]) -> Description:
        """Build the algorithm in a worker. Raises :class:`TaskFailed` if that cannot be done."""
        description: Description = self._lanes[0].ask("describe", spec, known)
        return description

    def open_data(
        self,
        layouts: Sequence[Dataset],
        path: Path,
        settings: Settings,
        store: Path,
        key: str,
        observer: Observer,
    ) -> DataRecord:
        def watch(beat: Beat) -> None:
            if beat.total:
                observer.progress(f"reading {path.name}", beat.step, beat.total)

        try:
            record: DataRecord = self._lanes[-1].ask(
                "open_data", layouts, path, settings, self.workers, store, key, watch=watch
            )
        except TaskFailed as failure:
            raise UsageError(f"Could not read {path}. {failure}") from None
        return record

    def run(
        self, assignment: Assignment, studies: Sequence[Study], observer: Observer, only: str | None = None
    ) -> list[Inquiry]:
        lanes = self._lanes[: assignment.subject.traits.most_workers]
        return Scheduler(assignment, studies, lanes, self._threads, observer, only).run()
