"""Sharing one algorithm's studies between the processes, round by round."""

import contextlib
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import Any

from snellen.contracts.errors import Skip
from snellen.contracts.hooks import Study
from snellen.contracts.results import Summary
from snellen.contracts.serialisation import structure
from snellen.contracts.studies import Job
from snellen.engine.forecast import Forecaster, time_left
from snellen.engine.messages import Advance, Assignment, Fault, Outcome
from snellen.engine.pacing import Pace
from snellen.engine.store import Journal
from snellen.engine.study_state import StudyState
from snellen.engine.workers.attempts import run_job
from snellen.engine.workers.worker_process import Asker, OutOfTime, TaskFailed

# A study is given up when this many of its jobs have failed and none has worked.
_PATIENCE = 4
NOT_REAL = "--real-only leaves it out, as it is not scored on your data as it stands, against its own truth."
_STORED = "Its results are stored, so it cannot be shown new images."
_GIVEN_UP = "Given up early, because every trial failed."


class Scheduler:
    """Runs studies as far as ``pace`` allows. With ``only``, it stops each at the job with that key."""

    def __init__(
        self,
        assignment: Assignment,
        studies: Sequence[Study],
        processes: Sequence[Asker],
        threads: Executor,
        journal: Journal,
        observer: Forecaster,
        pace: Pace,
        only: str | None = None,
    ) -> None:
        self._assignment, self._threads, self._observer, self._only = assignment, threads, observer, only
        upto = assignment.settings.upto
        self._states = [StudyState(study, upto.get(study.name), Pace.cause) for study in studies]
        for state in self._states:
            if assignment.settings.real_only and not state.study.real:
                state.end(NOT_REAL)
            elif assignment.subject.traits.stored and not state.study.real:
                state.end(_STORED)
        self._width = len(processes)
        self._idle = list(reversed(processes))
        self._busy: dict[Future[Any], tuple[Asker, StudyState, Job | None]] = {}
        self._journal = journal
        self._shared: dict[str, Outcome] = {}
        self._sharers: dict[
            str, list[StudyState]
        ] = {}  # the studies that wait for a shared job, besides its owner
        self._pace = pace

    def run(self) -> list[StudyState]:
        while True:
            while self._idle and self._start_next():
                pass
            if not self._busy:
                return self._states
            for future in wait(self._busy, timeout=0.5, return_when=FIRST_COMPLETED).done:
                self._finish(future)
            self._give_up_on_the_hopeless()
            self._tell_observer()

    def _start_next(self) -> bool:
        if any(job and job.alone for _, _, job in self._busy.values()):
            return False
        active = [state for state in self._states if not state.ended]
        for state in active:  # a job that another study has begun costs no time, so no budget denies it
            while state.waiting and (
                state.waiting[0].key in self._shared or state.waiting[0].key in self._sharers
            ):
                self._join(state, state.waiting.popleft())
        active = [state for state in active if not state.ended]
        self._pace.cut_short(active, self._width)
        active = list(self._pace.open_to(active))
        job: Job | None = None
        future: Future[Any]
        if self._pace.cuts and (due := [state for state in active if state.interim_due]):
            state, state.interim_asked = due[0], True
            future = self._threads.submit(self._interim, self._idle[-1], state)
        elif between_rounds := [state for state in active if not state.waiting and not state.running]:
            state = max(between_rounds, key=lambda state: state.study.headline)
            if state.limit == 0 or (state.cut and state.limit == 1 and state.interim):
                state.fall_back(state.cause)
                return True
            # Where jobs are counted, a plan must not depend on how far the other studies have come.
            counted = self._pace.cuts or self._assignment.settings.upto
            artefacts = state.kept() if counted else set(self._journal.artefacts)
            asked = self._assignment, state.study, state.history(), artefacts, state.cut
            until = self._pace.until(state, job=False)
            future = self._threads.submit(self._idle[-1].ask, "advance", *asked, until=until)
        elif chosen := self._pace.next_of(active, self._width, bool(self._busy)):
            state, job = chosen, chosen.waiting.popleft()
            if job.shared and self._join(state, job):
                return True
            state.begun[job.key] = time.monotonic()
            proven, until = any(i.successes for i in self._states), self._pace.until(state, job=True)
            future = self._threads.submit(
                run_job, self._idle[-1], self._assignment, state.study, job, proven, until
            )
        else:
            return False
        state.running += 1
        self._busy[future] = (self._idle.pop(), state, job)
        return True

    def _interim(self, process: Asker, state: StudyState) -> Advance:
        first = state.order[0]
        asked = (
            self._assignment,
            state.study,
            [(first, state.outcomes[first.key].observation)],
            set[str](),
            True,
        )
        with contextlib.suppress(Skip, ValueError):  # the last summary will name any fault
            step = process.ask("advance", *asked, until=self._pace.until(state, job=False))
            state.interim = structure(step.summary, Summary)
        return Advance([])

    def _join(self, state: StudyState, job: Job) -> bool:
        """Give ``state`` a part in a shared job, if that has already begun."""
        if job.key in self._shared:
            self._record(state, job, self._shared[job.key])
        elif job.key in self._sharers:
            self._sharers[job.key].append(state)
            state.running += 1
        else:
            self._sharers[job.key] = []
            return False
        return True

    def _record(self, state: StudyState, job: Job, outcome: Outcome) -> None:
        state.record(job, outcome)
        self._journal.write(self._assignment.subject.name, state.study.name, job.key, outcome)
        if job.key == self._only:
            state.end()

    def _finish(self, future: Future[Any]) -> None:
        process, state, job = self._busy.pop(future)
        self._idle.append(process)
        state.running -= 1
        try:
            if job is None:
                self._advance(state, future.result())
                return
            seconds = max(time.monotonic() - state.begun.pop(job.key) - future.result().compiling, 0)
            state.timed(job, seconds)
            self._record(state, job, future.result())
            if job.shared:
                self._shared[job.key] = future.result()
                for sharer in self._sharers.pop(job.key):
                    sharer.running -= 1
                    sharer.timed(job, seconds)
                    self._record(sharer, job, future.result())
        except OutOfTime:
            self._idle.insert(0, self._idle.pop())  # its worker is gone, so a summary should go to another
            self._drop(state, job)
        except Skip as reason:
            state.give_up() if state.cut else state.end(str(reason))
        except TaskFailed as failure:
            state.fault = failure.fault
            state.end("The study itself failed.")

    def _drop(self, state: StudyState, job: Job | None) -> None:
        if job is None:
            state.fall_back(self._pace.cause)
            return
        sharers = self._sharers.pop(job.key) if job.shared else []
        for sharer in sharers:
            sharer.running -= 1
        for own in (state, *sharers):
            own.stop_before(job, self._pace.cause)
            own.dropped = True

    def _advance(self, state: StudyState, step: Advance) -> None:
        jobs = [job for job in step.jobs if job.key == self._only] or step.jobs
        state.divisible |= step.divisible
        name = self._assignment.subject.name
        for job in state.admit(jobs):
            if outcome := self._journal.recall(name, state.study.name, job.key, job.shared):
                state.record(job, outcome)
                self._shared |= {job.key: outcome} if job.shared else {}
            else:
                state.waiting.append(job)
        if step.summary is not None:
            try:
                state.summary = structure(step.summary, Summary)
            except ValueError as error:
                raise TaskFailed(Fault("contract", f"The study's summary is malformed: {error}")) from None
            state.end()

    def _give_up_on_the_hopeless(self) -> None:
        active = [state for state in self._states if not state.ended]
        never_worked = not any(state.successes for state in self._states)
        tried_all = all(i.hopeless_jobs or (i.waiting and i.waiting[0].alone) for i in active)
        failed_jobs = sum(state.hopeless_jobs for state in self._states)
        for state in active:
            exhausted = state.hopeless_jobs >= min(_PATIENCE, max(1, len(state.planned)))
            if (exhausted and not state.successes) or (
                never_worked and tried_all and failed_jobs >= _PATIENCE
            ):
                state.end(_GIVEN_UP)

    def _tell_observer(self) -> None:
        name = self._assignment.subject.name
        done = sum(len(state.outcomes) for state in self._states)
        self._observer.progress(name, done, done + sum(len(i.waiting) + i.running for i in self._states))
        self._observer.estimate(time_left(self._states, self._width))
