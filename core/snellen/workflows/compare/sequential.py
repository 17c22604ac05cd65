"""``compare --budget``: look at more and more of each study that has an open question, until none has.

A question is settled when it has a winner or its leaders tie. If time ends within a look, every algorithm is
cut back to the jobs that all of them finished.
"""

import math
import re
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import attrs
from attrs import define, frozen

from snellen.contracts.errors import UsageError
from snellen.contracts.hooks import Study
from snellen.contracts.results import Provenance, Results
from snellen.contracts.spec import Spec
from snellen.engine.messages import Description
from snellen.engine.pacing import Budget, Budgeted
from snellen.engine.progress import Observer
from snellen.engine.workers.pool import Pool
from snellen.workflows.compare import gates, looks
from snellen.workflows.compare.selection import Selector
from snellen.workflows.run.budgets import budget_of
from snellen.workflows.run.execution import Run
from snellen.workflows.run.request import Request

_ALL = 10**6  # jobs: more than any study has
_START, _MOST_KEPT = (
    3.0,
    0.3,
)  # s to start an algorithm's workers and summarise; the most of a budget kept for that

Upto = dict[str, int]


@frozen
class Agenda:
    """What a comparison wants to know.

    Attributes:
        headlines, sweeps: The studies that are known to give headline figures, and to sweep perturbations.
        metrics: The figures that the user named in their place.
        required: The figures of requirements, which are judged once, and so get all the scenes that time allows.
        silent: Those that are known to give neither, and are run only if a figure is named.
        most: The user's own limits on the studies' jobs.
    """

    studies: Collection[str]
    headlines: Collection[str] = ()
    sweeps: Collection[str] = ()
    metrics: Sequence[Selector] = ()
    required: Sequence[Selector] = ()
    silent: Collection[str] = ()
    most: Mapping[str, int] = attrs.field(factory=dict)

    def first(self) -> Upto:
        """Every study that may answer a question gets a first look, as only that shows whether it does."""
        named = {selector.study for selector in (*self.metrics, *self.required)}
        idle = set() if None in named else set(self.studies if self.metrics else self.silent) - named
        return {name: 0 if name in idle else self._after(name, 0) for name in self.studies}

    def after(self, upto: Upto, results: Results) -> Upto:
        """The next look, which is this one again if nothing is left to learn."""
        cut = {name for record in results.provenance.algorithms for name in record.upto}
        wanted = cut & self._open(results)
        ran = {key.partition(" ")[2] for key in results.provenance.studies}
        return {
            name: self._after(name, jobs) if jobs and name in wanted else jobs
            for name, jobs in upto.items()
            if name in ran
        }

    def _after(self, study: str, jobs: int) -> int:
        return min(next((n for n in looks.JOBS if n > jobs), _ALL), self.most.get(study, _ALL))

    def _open(self, results: Results) -> set[str]:
        names = [record.name for record in results.provenance.algorithms]
        found = [
            {row.study for name in names for row in selector.rows(results, name)}
            for selector in self.required
        ]
        try:
            questions = gates.comparison(results, self.metrics).questions
        except UsageError:  # a figure that was named may come with later jobs
            return set(self.studies)
        if not all(found):
            return set(self.studies)
        wanted = {question.study for question in questions if not question.settled}.union(*found)
        if not self.metrics:
            wanted |= set(self.headlines) - {question.study for question in questions}
            wanted |= set(self.sweeps) - {question.study for question in questions if question.curves}
            # Such a study may have needed more jobs than it was given to say anything.
            wanted |= {own.study for own in results.skipped} - {own.study for own in results.sections}
        return wanted


def conduct(agenda: Agenda, look: Callable[[Upto, bool], Results], has_time: Callable[[], bool]) -> Results:
    """The results of the last look, in which every algorithm was given the same jobs.

    Args:
        look: Runs each study up to so many jobs, and repeats none that was run before. With True it may fall
            short for want of time.
        has_time: Whether another look is worth starting.
    """
    upto, shared, reached = agenda.first(), Upto(), None
    latest: Results | None = None
    while True:
        results = look(upto, True)
        before, reached = reached, _reached(upto, results)
        if reached != upto:
            # One algorithm may have left time that another can use. Nothing is decided on uneven results.
            if reached != before and has_time():
                continue
            common = {name: max(jobs, shared.get(name, 0)) for name, jobs in reached.items()}
            return latest if latest and common == shared else look(common, False)
        following = agenda.after(upto, results)
        latest, shared = results, {name: upto[name] for name in following}
        if following == shared or not has_time():
            return results
        upto, reached = following, None


def _reached(upto: Upto, results: Results) -> Upto:
    """How far every algorithm came. A study that cannot be divided stays at 0 until it is asked for whole."""
    late = {own.study for own in results.skipped if own.reason.startswith(Budgeted.cause)}
    reached = dict(upto)
    for record in results.provenance.algorithms:
        for name, jobs in record.upto.items():
            if name in reached and (jobs or late & {name, "any"}):
                reached[name] = min(reached[name], jobs)
    return reached


@define
class _Memory:
    """What the looks so far have shown: each algorithm's description, and the seconds that building it took."""

    descriptions: dict[str, Description] = attrs.field(factory=dict)
    builds: dict[str, float] = attrs.field(factory=dict)


class _Look(Run):
    """``memory`` is shared by a comparison's looks. One that runs no job need not build the algorithms again."""

    memory: _Memory
    builds: bool

    def _describe(self, pool: Pool, spec: Spec, until: float) -> Description:
        name, began = str(spec), time.monotonic()
        if self.builds or name not in self.memory.descriptions:
            self.memory.descriptions[name] = super()._describe(pool, spec, until)
            self.memory.builds[name] = time.monotonic() - began
        return self.memory.descriptions[name]

    def _record(self, description: Description) -> None:
        """The kind is known only now, and the command that repeats the run must name no other kind's study."""
        super()._record(description)
        request, kinds = self._request, {record.kind for record in self._algorithms}
        own = {study.name for kind in kinds for study in request.studies_for(kind)}
        upto = {name: jobs for name, jobs in request.settings.upto.items() if name in own}
        self._request = attrs.evolve(request, settings=attrs.evolve(request.settings, upto=upto))


class _LookAgain(_Look):
    retries = False  # or a call that hangs would be waited for at every look


def within_budget(
    metrics: Sequence[Selector],
    required: Sequence[Selector],
    request: Request,
    store: Path,
    observer: Observer,
    earlier: Provenance | None,
) -> Results:
    """Carry out ``request`` look by look, in one ``store``."""
    whole, began = budget_of(request) or Budget(0, math.inf), time.monotonic()
    # Time is kept back to summarise every algorithm again at the point that all of them reached.
    kept = min(_START * len(request.specs), _MOST_KEPT * (whole.end - whole.start))
    budget = Budget(whole.start, whole.end - kept) if math.isfinite(whole.end) else None
    memory = _Memory()

    def look(upto: Upto, timed: bool) -> Results:
        own = attrs.evolve(request, budget=None, settings=attrs.evolve(request.settings, upto=upto))
        kind = _LookAgain if memory.builds and not (earlier and timed) else _Look
        run = kind(own, store, observer, earlier, budget=budget if timed else None)
        run.memory, run.builds = memory, timed
        return run.results()

    def has_time() -> bool:
        return time.monotonic() + 2 * max(kept, sum(memory.builds.values())) < whole.end

    results = conduct(_agenda(request, metrics, required), look, has_time)
    return attrs.evolve(
        results, provenance=attrs.evolve(results.provenance, seconds=time.monotonic() - began)
    )


def _agenda(request: Request, metrics: Sequence[Selector], required: Sequence[Selector]) -> Agenda:
    studies = [study for kind in request.inventory.kinds for study in request.studies_for(kind)]
    if len(kinds := request.registered_kinds()) == 1 and not any(spec.kind for spec in request.specs):
        taking = {kind.name for kind in request.inventory.kinds.values() if kinds & kind.takes_over.keys()}
        studies = [study for study in studies if study.kind in kinds | taking]
    names = list(dict.fromkeys(study.name for study in studies))
    headlines = {study.name for study in studies if study.headline}
    sweeps = {study.name for study in studies if "perturbations" in study.follows}
    # A package that marks none of a kind's studies has not said which give headlines.
    marking = {_origin(study) for study in studies if study.headline}
    unmarked = {study.name for study in studies if _origin(study) not in marking}
    return Agenda(
        names,
        headlines,
        sweeps,
        metrics,
        required,
        set(names) - headlines - sweeps - unmarked - set(request.studies),
        request.settings.upto,
    )


def _origin(study: Study) -> tuple[str, str]:
    return study.kind, re.split("[.:]", study.target)[0]
