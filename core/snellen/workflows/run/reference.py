"""The reference: a familiar algorithm that is shown the same stimuli, for the headline figures alone."""

import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import attrs
from attrs import frozen

from snellen.contracts.errors import UsageError
from snellen.contracts.results import AlgorithmRecord, Measurement
from snellen.contracts.spec import Spec
from snellen.contracts.studies import Subject
from snellen.engine.cluster.client import Cluster
from snellen.engine.forecast import Forecaster
from snellen.engine.messages import Assignment, Description, FileUse, Outcome
from snellen.engine.pacing import Budget, Budgeted, Pace
from snellen.engine.progress import Silent
from snellen.engine.store import Journal
from snellen.engine.study_state import StudyState
from snellen.engine.workers.pool import Pool
from snellen.engine.workers.worker_process import OutOfTime, TaskFailed
from snellen.workflows.loading import specify
from snellen.workflows.run.request import NO_REFERENCE, Request

_SHARE = 0.08  # of a budget, which is kept for the reference
_LEAST_BUDGET = 30.0  # s; in a shorter one the algorithm needs all of it
USUAL_SECONDS = 4.0  # of a built-in reference, for the forecast
_LATE = "the budget ran out"


class _Unusable(Exception):
    """Why the reference gave nothing, as the end of a sentence."""


@frozen
class Beside:
    """What came of a reference. ``note`` says why figures are missing."""

    name: str = ""
    figures: Sequence[Measurement] = ()
    note: str = ""


class _OwnJournal(Journal):
    """Keeps the reference's jobs apart from every algorithm's, and from those of other code under its name."""

    def __init__(self, store: Path, mask: Callable[[str], str], digest: str) -> None:
        super().__init__(store, mask)
        self._label = f"reference {digest} "

    def recall(self, algorithm: str, study: str, key: str, shared: bool = False) -> Outcome | None:
        return super().recall(self._label + algorithm, study, key, shared)

    def write(self, algorithm: str, study: str, key: str, outcome: Outcome) -> None:
        super().write(self._label + algorithm, study, key, attrs.evolve(outcome, used=FileUse()))


class _InTurn(Budgeted):
    """One study after another, as a study that is cut short pairs with nothing."""

    def _choose(self, states: Sequence[StudyState], busy: bool) -> StudyState | None:
        ready = [state for state in states if not (state.waiting[0].alone and busy)]
        return min(ready, key=lambda state: not state.waiting[0].alone, default=None)

    def until(self, state: StudyState, job: bool) -> float:
        return self._budget.jobs_due if job else self._budget.jobs_dropped


def choose(request: Request, pool: Pool, assignment: Assignment, until: float) -> Spec | None:
    """The reference of the algorithm that ``pool`` serves, if it has one."""
    if not request.with_reference:
        return None
    if _left_to_the_kind(request):
        try:
            name = pool.ask("reference", assignment, until=until)
            spec = specify(name) if name else None
        except (TaskFailed, OutOfTime, UsageError):
            return None
    elif spec := request.chosen_reference():
        spec = spec if spec.name in assignment.known else attrs.evolve(spec, kind=assignment.subject.kind)
    return spec if spec and str(spec) != assignment.subject.name else None


def _left_to_the_kind(request: Request) -> bool:
    return (
        request.with_reference and request.beside is None and os.environ.get("SNELLEN_BESIDE") != NO_REFERENCE
    )


def candidates(request: Request, assignment: Assignment) -> dict[tuple[str, str], str]:
    """The references that its figures may yet call for, by a condition and its value."""
    table = assignment.known.kinds[assignment.subject.kind].reference_by if _left_to_the_kind(request) else {}
    names = {(key, value): name for key, own in table.items() for value, name in own.items()}
    return {} if assignment.subject.name in names.values() else names


def by_figures(names: dict[tuple[str, str], str], states: Sequence[StudyState]) -> Spec | None:
    """The one of those :func:`candidates` that the studies' figures call for."""
    rows = (row for state in states if state.summary for row in state.summary.measurements)
    called = (name for row in rows for (key, value), name in names.items() if row.condition.get(key) == value)
    return next(map(specify, called), None)


def without_its_share(budget: Budget) -> Budget:
    """What a budget leaves for the algorithm itself."""
    span = budget.end - budget.start
    return Budget(budget.start, budget.end - _SHARE * span) if span >= _LEAST_BUDGET else budget


@frozen
class Reference:
    """The reference ``spec``, and the finished studies of the algorithm that it is set beside."""

    spec: Spec
    request: Request
    pool: Pool
    assignment: Assignment
    described: Description
    states: Sequence[StudyState]

    def run(self, mask: Callable[[str], str], budget: Budget | None, cluster: Cluster | None) -> Beside:
        """Its figures. Nothing that goes wrong here is an error, or a failure of the algorithm's."""
        name = str(self.spec)
        if not (wanted := self._wanted()):
            return Beside()
        try:
            theirs = self._studies(wanted, mask, budget, cluster)
        except (OutOfTime, TaskFailed, UsageError, _Unusable) as error:
            cause = _LATE if isinstance(error, OutOfTime) else str(error).strip().rstrip(".")
            return Beside(note=f"The reference {name} gave no figures: {cause}.")
        figures, causes = list[Measurement](), dict[str, list[str]]()
        for own, other in zip(wanted, theirs, strict=False):
            results, study = other.results(name), own.study.name
            if results.failures:  # they would count against it, and so flatter the algorithm
                causes.setdefault(f"it failed ({results.failures[0].message})", []).append(study)
            elif other.cut:
                causes.setdefault(_LATE, []).append(study)
            else:
                figures += _paired(own, results.measurements)
        notes = (f"The reference {name} has no figures for {', '.join(v)}: {k}." for k, v in causes.items())
        return Beside(name if figures else "", figures, " ".join(notes))

    def _wanted(self) -> list[StudyState]:
        """The studies that gave headlines. Where a kind marks some as doing so, only those."""
        kind = self.assignment.subject.kind
        marked = any(study.headline and study.kind == kind for study in self.request.inventory.studies)
        chosen = [own for own in self.states if _headlines(own) and (own.study.headline or not marked)]
        # A study that learns a model of the algorithm scores that model, and is among the dearest.
        return [own for own in chosen if own.summary and not own.summary.models]

    def _studies(
        self,
        wanted: list[StudyState],
        mask: Callable[[str], str],
        budget: Budget | None,
        cluster: Cluster | None,
    ) -> list[StudyState]:
        own, ours = self.assignment, self.described.record
        # A kind's own reference takes over the algorithm's workers, as starting others would cost more than it does.
        if self.request.beside:
            self.pool.renew()
        description = self.pool.describe(self.spec, own.known, budget.jobs_due if budget else math.inf)
        record = description.record
        if record.kind != ours.kind:
            raise _Unusable(f"it is of the kind {record.kind}, not {ours.kind}")
        if _identity(self.spec, record) == _identity(own.spec, ours):
            return []
        taken = {job.key for state in wanted for job in state.taken()}
        assignment = attrs.evolve(
            own,
            spec=self.spec,
            subject=self._shown_alike(description.subject),
            settings=attrs.evolve(own.settings, upto={}),
            headlines_only=True,
            omitted=frozenset(job.key for state in wanted for job in state.planned) - taken,
        )
        states = self.pool.run(
            assignment,
            description,
            [state.study for state in wanted],
            _OwnJournal(own.store, mask, record.source_digest),
            Forecaster(Silent(), "", 1, None),
            _InTurn(budget) if budget else Pace(),
            cluster=cluster,
        )
        self._refuse_other_stimuli(wanted, states)
        return states

    def _shown_alike(self, subject: Subject) -> Subject:
        """The reference, with those of the algorithm's traits that decide the stimuli."""
        ours, theirs = self.assignment.subject.traits, subject.traits
        changes: dict[str, Any] = {"smallest_image": max(ours.smallest_image, theirs.smallest_image)}
        if (trait := self._tested_on) in ours.added:
            changes["added"] = theirs.added | {trait: ours.added[trait]}
        elif hasattr(ours, trait):
            changes[trait] = getattr(ours, trait)
        return attrs.evolve(subject, traits=attrs.evolve(theirs, **changes))

    @property
    def _tested_on(self) -> str:
        return self.assignment.known.kinds[self.assignment.subject.kind].tested_on

    def _refuse_other_stimuli(self, ours: list[StudyState], theirs: list[StudyState]) -> None:
        """An attribute that decides the stimuli cannot be lent as a trait can, so the inputs are compared."""
        if not self._tested_on or hasattr(self.assignment.subject.traits, self._tested_on):
            return
        shown = [
            {outcome.stimuli for state in states for outcome in state.outcomes.values() if outcome.stimuli}
            for states in (ours, theirs)
        ]
        if shown[1] and shown[0].isdisjoint(shown[1]):
            raise _Unusable(f"its {self._tested_on} is another")


def _identity(spec: Spec, record: AlgorithmRecord) -> object:
    """Equal for two spellings of one algorithm, such as its name and its name with a default."""
    return spec.pickled, str(spec.representation), record.target, record.source_digest, record.parameters


def _headlines(state: StudyState) -> list[Measurement]:
    return [row for row in state.summary.measurements if row.headline] if state.summary else []


def _paired(own: StudyState, theirs: Sequence[Measurement]) -> list[Measurement]:
    """The reference's figures for the algorithm's headlines, where both are of the very same scenes."""
    return [
        attrs.evolve(other, headline=row.headline)
        for row in _headlines(own)
        for other in theirs
        if (other.metric, other.condition) == (row.metric, row.condition)
        and other.scenes.keys() == row.scenes.keys()
        and other.value is not None
    ]
