"""Keeping the one copy of an algorithm busy, as on a GPU.

The *host* is the worker that holds it. *Helpers* run the jobs: they draw the stimuli and score the answers, and
their calls wait for the host's turn. A job that needs more than calls starts again on the host.
"""

import itertools
import math
import threading
import time
from collections.abc import Container
from typing import Any

import attrs

from snellen.contracts.hooks import Study
from snellen.contracts.studies import Job
from snellen.engine.messages import Assignment, FileUse, Outcome, Request, Served
from snellen.engine.study_state import sort_of
from snellen.engine.workers.worker_process import OutOfTime, WorkerProcess

MOST_HELPERS = 8  # each costs a start and its memory, and makes every job wait longer for its calls


class Host:
    """The worker with the algorithm. The oldest job has the first turn, so jobs end one after another.

    Attributes:
        keeps: The sorts of job that have needed the algorithm itself. Later ones come straight here.
        keeps_all: Whether one had made calls by then, as when the answers are tensors. To waste no more calls,
            every later job comes straight here.
    """

    def __init__(self, process: WorkerProcess) -> None:
        self._process, self.tickets = process, itertools.count()
        self.keeps: set[tuple[str, str]] = set()
        self.keeps_all = False
        self._changed = threading.Condition()
        self._waiting: set[int] = set()
        self._taken = False

    def ask(self, ticket: int, task: str, *arguments: Any, until: float) -> Any:
        """As :meth:`WorkerProcess.ask`, once it is this ticket's turn."""
        with self._changed:
            self._waiting.add(ticket)
            patience = min(until - time.monotonic(), threading.TIMEOUT_MAX)
            free = self._changed.wait_for(lambda: not self._taken and ticket == min(self._waiting), patience)
            self._waiting.remove(ticket)
            if not free:
                self._changed.notify_all()
                raise OutOfTime
            self._taken = True
        try:
            return self._process.ask(task, *arguments, until=until)
        finally:
            with self._changed:
                self._taken = False
                self._changed.notify_all()


class Helper:
    """A worker without the algorithm, which answers as a :class:`WorkerProcess` with it would."""

    def __init__(self, process: WorkerProcess, host: Host) -> None:
        self._process, self._host = process, host

    def ask(self, task: str, *arguments: Any, until: float = math.inf) -> Any:
        if task == "run":
            return self._run(until, *arguments)
        return self._process.ask(task, *arguments, until=until)

    def _run(
        self, until: float, assignment: Assignment, study: Study, job: Job, fatal: Container[int]
    ) -> Outcome:
        ticket, sort = next(self._host.tickets), (study.name, sort_of(job))
        served, mishaps, outcome = list[Served](), list[Exception](), None

        def serve(request: Request) -> Served:
            try:
                served.append(self._host.ask(ticket, "serve", assignment, job, request, fatal, until=until))
            except Exception as mishap:  # the helper drops the job first, and so lives on
                mishaps.append(mishap)
                return Served(None)
            return served[-1]

        if not (job.alone or self._host.keeps_all or sort in self._host.keeps):
            outcome = self._process.ask("assist", assignment, study, job, until=until, serve=serve)
        if mishaps:
            raise mishaps[0]
        if outcome is None:
            self._host.keeps.add(sort)
            self._host.keeps_all |= any(own.successes for own in served)
            outcome = self._host.ask(ticket, "run", assignment, study, job, fatal, until=until)
        return _with_the_hosts_part(outcome, served)


def _with_the_hosts_part(outcome: Outcome, served: list[Served]) -> Outcome:
    columns = zip(attrs.astuple(outcome.used), *(attrs.astuple(own.used) for own in served), strict=True)
    used = FileUse(*(sorted(set().union(*column)) for column in columns))
    return attrs.evolve(
        outcome, used=used, compiling=outcome.compiling + sum(own.compiling for own in served)
    )
