"""The workers that serve one algorithm."""

import math
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, Self

import attrs

from snellen.contracts.errors import UsageError
from snellen.contracts.hooks import Dataset, Study
from snellen.contracts.known import Known
from snellen.contracts.results import DataRecord
from snellen.contracts.settings import DEFAULT_TIMEOUT, Settings
from snellen.contracts.spec import Spec
from snellen.engine.cluster.client import Cluster
from snellen.engine.forecast import Forecaster
from snellen.engine.messages import Assignment, Description
from snellen.engine.pacing import Pace
from snellen.engine.scheduler import Scheduler
from snellen.engine.store import Journal
from snellen.engine.study_state import StudyState
from snellen.engine.workers.heartbeat import Beat
from snellen.engine.workers.limits import limits_for, usable_cores
from snellen.engine.workers.sharing import MOST_HELPERS, Helper, Host
from snellen.engine.workers.worker_process import Asker, TaskFailed, WorkerProcess

_EARLY_STARTERS = 4  # the others start with their first job
_MOST_PROCESSES = 4096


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
        self._limits = limits_for(timeout, memory, self.workers)
        self._folder = tempfile.TemporaryDirectory(prefix="snellen-", ignore_cleanup_errors=True)
        self._processes = [self._process(index) for index in range(self.workers)]
        self._threads = ThreadPoolExecutor(_MOST_PROCESSES)  # each starts only when needed

    def _process(self, index: int) -> WorkerProcess:
        return WorkerProcess(Path(self._folder.name, str(index)), self._limits)

    def __enter__(self) -> Self:
        for process in self._processes[:_EARLY_STARTERS]:
            process.start()
        return self

    def __exit__(self, *exception: object) -> None:
        for process in self._processes:
            process.close()
        self._threads.shutdown(cancel_futures=True)
        self._folder.cleanup()

    def renew(self) -> None:
        """Replace the workers, for another plugin."""
        for process in self._processes:
            process.close()
        self._processes = [self._process(index) for index in range(self.workers)]

    def describe(self, spec: Spec, known: Known, until: float = math.inf) -> Description:
        """Build the algorithm in a worker. Raises :class:`TaskFailed` if that cannot be done."""
        description: Description = self._processes[0].ask("describe", spec, known, until=until)
        return description

    def open_data(
        self,
        layouts: Sequence[Dataset],
        path: Path,
        settings: Settings,
        store: Path,
        key: str,
        observer: Forecaster,
        until: float = math.inf,
    ) -> DataRecord:
        def watch(beat: Beat) -> None:
            if beat.total:
                observer.reading(f"reading {path.name}", beat.step, beat.total)

        try:
            record: DataRecord = self._processes[-1].ask(
                "open_data", layouts, path, settings, self.workers, store, key, until=until, watch=watch
            )
        except TaskFailed as failure:
            raise UsageError(f"Could not read {path}. {failure}") from None
        return record

    def ask(self, task: str, *arguments: Any, until: float = math.inf) -> Any:
        """One of a worker's :class:`Tasks`, outside any study."""
        return self._processes[0].ask(task, *arguments, until=until)

    def run(
        self,
        assignment: Assignment,
        description: Description,
        studies: Sequence[Study],
        journal: Journal,
        observer: Forecaster,
        pace: Pace,
        only: str | None = None,
        cluster: Cluster | None = None,
        ready: Callable[[], None] = lambda: None,
    ) -> list[StudyState]:
        """Run the studies. ``ready`` is called when the workers are known, before any job."""
        processes: Sequence[Asker] = self._processes[: self.workers]
        # It goes with every job, and the whole registry would cost more than a small one.
        tools = {kind for study in studies for kind in study.tools}
        needed = {
            name: own
            for name, own in assignment.known.items()
            if name in description.names or own.kind in tools
        }
        assignment = attrs.evolve(assignment, known=Known(needed, assignment.known.kinds))
        try:
            if cluster:
                processes = cluster.processes(assignment, description, studies, self._processes[0])
            ready()
            most = assignment.subject.traits.most_workers
            # One with a seed is built anew for each input, which no helper could hasten.
            helped = most == 1 and self.workers > 1 and not (cluster or description.seeded)
            processes, preparing = processes[:most], []
            if helped:  # the host has no call yet, and its imports would later keep every helper waiting
                processes = self._helpers(host := Host(self._processes[0]))
                preparing = [
                    self._threads.submit(host.ask, next(host.tickets), "prepare", study, until=math.inf)
                    for study in studies[:1]
                ]
            states = Scheduler(
                assignment, studies, processes, self._threads, journal, observer, pace, only
            ).run()
            wait(preparing)
            return states
        finally:
            if cluster:
                cluster.stop()

    def _helpers(self, host: Host) -> list[Helper]:
        """One for each core, as each spends much of its time waiting. The first worker has the algorithm."""
        if len(self._processes) == self.workers:
            self._processes.append(self._process(self.workers))
        return [Helper(process, host) for process in self._processes[1:][:MOST_HELPERS]]
