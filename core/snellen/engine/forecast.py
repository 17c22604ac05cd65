"""A forecast for a whole command, from the pace of its first seconds, and at most one correction."""

import math
import statistics
import threading
import time
from collections.abc import Sequence
from typing import NamedTuple, Self

from snellen.contracts import clock
from snellen.engine.progress import Observer, Silent
from snellen.engine.study_state import StudyState, sort_of

_LATEST = 8.5  # s after the command began
_SAMPLES = 3  # jobs of each study, after which waiting for more would tell little
_LONG = 6.0  # s of a study's jobs, which tell as much
# The factors from which a forecast is corrected. Rounds that are not yet planned make an estimate dip.
_TOO_LOW, _TOO_HIGH = 1.75, 3.0
# Seconds, typical of the built-in algorithms, for what has not been seen yet.
_JOB, _SUMMARY, _REPORT = 0.1, 0.3, 1.0
_STUDIES = {"quick": 8.0, "standard": 25.0, "thorough": 100.0}


class Estimate(NamedTuple):
    """About how many seconds the studies still need.

    Attributes:
        informed: Whether every study has ended a job, so that it is more than a guess.
        sure: Whether each has shown the pace of its next jobs.
    """

    seconds: float
    informed: bool = False
    sure: bool = False


def time_left(states: Sequence[StudyState], workers: int) -> Estimate:
    active, now = [state for state in states if not state.ended], time.monotonic()
    # A study's first jobs pay for imports, so the lower median is the better guess.
    paces = {state: statistics.median_low(own) for state in states if (own := state.like_the_next())}
    unknown = statistics.median(paces.values()) if paces else _JOB
    shared = {sort: statistics.median_low(own) for state in states for sort, own in state.by_sort.items()}
    seconds, counted = 0.0, set[str]()
    for state in active:
        # A job in progress has taken this long already.
        usual = paces.get(state, max([unknown, *(now - began for began in state.begun.values())]))
        known = {sort: statistics.median_low(own) for sort, own in state.by_sort.items()}
        seconds += (usual * len(state.begun) / 2 + _SUMMARY) / workers
        for job in state.waiting:
            if job.key not in counted:
                pace = (shared if job.shared else known).get(sort_of(job), usual)
                seconds += pace if job.alone else pace / workers
            if job.shared:
                counted.add(job.key)
    together = [state for state in active if not (state.waiting and state.waiting[0].alone)]
    informed = not active or (bool(paces) and all(state.outcomes for state in together))
    return Estimate(seconds, informed, not active or (bool(paces) and all(map(_shows_its_pace, together))))


def _shows_its_pace(state: StudyState) -> bool:
    return len(own := state.like_the_next()) >= _SAMPLES or sum(own) >= _LONG


class Forecaster:
    """An observer that hears many estimates of the time left, and tells ``observer`` one of the whole command's.

    If it is due before the algorithm has shown its pace, it says only how long the command takes at least.

    Args:
        algorithms: How many this run has. The others are taken to cost as much as the first.
        budget: Its seconds, which no forecast exceeds.

    Attributes:
        after: The seconds that each algorithm needs when its studies have ended.
    """

    def __init__(
        self, observer: Observer, label: str, algorithms: int, budget: float | None, effort: str = "standard"
    ) -> None:
        self._command, self._started = clock.present(), time.monotonic()
        self._observer, self._most = observer, self._command.budget or budget or math.inf
        self._label = label + f", and {self._command.runs - 1} more runs" * (self._command.runs > 1)
        self._runs = self._command.runs * algorithms
        self._usual = _STUDIES[effort]
        self._left = Estimate(self._usual)
        self._said: float | None = None  # while it may be corrected; 0 if it was no forecast
        self.after = 0.0
        self._reading: tuple[float, int] | None = None  # when it was first heard of, and how far it had come
        self._lock = threading.Lock()
        self._timer = threading.Timer(max(self._command.began + _LATEST - self._started, 0), self._tell)
        self._timer.daemon = True

    def __enter__(self) -> Self:
        self._timer.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._timer.cancel()

    def progress(self, label: str, done: int, total: int) -> None:
        self._observer.progress(label, done, total)

    def reading(self, label: str, done: int, total: int) -> None:
        """As :meth:`progress`, for the data's files."""
        self.progress(label, done, total)
        if self._reading is None or done < self._reading[1]:
            self._reading = time.monotonic(), done
        since, before = self._reading
        if done > before:
            unread = (time.monotonic() - since) * (total - done) / (done - before)
            self._left = Estimate(self._usual + unread, informed=unread > self._usual)

    def estimate(self, estimate: Estimate) -> None:
        """What the present algorithm still needs."""
        self._left = estimate
        if estimate.sure:
            self._tell()
            self._correct()
        elif self._said == 0 and self._whole() >= self._most:
            self._correct()  # as a budget may keep a study from ever showing its pace

    def _whole(self) -> float:
        each = time.monotonic() - self._started + self._left.seconds + self.after
        return min(self._started - self._command.began + self._runs * each + _REPORT, self._most)

    def _tell(self) -> None:
        with self._lock:
            if self._command.foretold or type(self._observer) is Silent:
                return
            self._command.foretold, informed = True, self._left.informed or self._left.sure
            self._said = self._whole() if informed else 0.0
            spent = min(time.monotonic() - self._command.began, self._most)
            self._observer.forecast(self._label, self._said or spent, not informed)

    def _correct(self) -> None:
        with self._lock:
            if self._said is None:
                return
            whole, ended = self._whole(), not self._left.seconds
            wrong = not self._said or not (ended or self._said / _TOO_HIGH < whole < self._said * _TOO_LOW)
            if wrong:
                self._observer.forecast(self._label, whole, False)
            if wrong or ended:  # the next algorithm's estimates are not the first's
                self._said = None
