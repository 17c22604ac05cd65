"""A study as typed steps, above the jobs that the engine speaks."""

import functools
import hashlib
import inspect
import json
import pkgutil
import re
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Mapping
from typing import Any, Generic, Protocol, TypeVar, cast

import attrs

from snellen.contracts import studies
from snellen.contracts.errors import ContractError, Skip, UsageError
from snellen.contracts.results import Summary
from snellen.contracts.studies import Context, Job, Trial
from snellen.study.records import as_plain, as_record, returned_by

Seen = TypeVar("Seen", covariant=True)
Chosen = TypeVar("Chosen", bound="Step[Any]", covariant=True)

NO_RESULT = "None of its trials gave a result."


@attrs.frozen
class Step(ABC, Generic[Seen]):
    """One small piece of a study, which can run on any worker. Subclass it under ``@attrs.frozen``.

    Its fields hold names, numbers and other such records, never pixels or paths. :meth:`run` returns its
    observation: numbers, text, arrays, or records and lists of them, as its annotation says.

    Attributes:
        scene: The independent unit that it looks at.
        seed: For its stimuli, from :meth:`Context.seed`. The algorithm's own seed follows from it.
    """

    scene: str
    seed: int

    @abstractmethod
    def run(self, trial: Trial) -> Seen: ...

    @property
    def needs(self) -> tuple[str, ...]:
        """The keys of the artefacts that it reads."""
        return ()

    @property
    def alone(self) -> bool:
        """Whether every other step waits while it runs, as a timing needs."""
        return False

    @property
    def shared(self) -> bool:
        """Whether it runs only once for all the studies that name an equal step."""
        return False

    @property
    def headline(self) -> bool:
        """False if no headline figure needs it. It then runs after the others of its round, or not at all."""
        return True

    @property
    def interim(self) -> bool:
        """Of a study's first step: whether a budget concludes from it at once, in case the next never ends."""
        return False

    @property
    def may_refuse(self) -> bool:
        """Whether a :class:`snellen.UsageError` in it ends the run as the user's mistake, and is no failed trial."""
        return False


class _StepClass(Protocol[Chosen, Seen]):
    """A subclass of :class:`Step`, in a form from which a type checker learns its observation's type too."""

    def __call__(self, *fields: Any, **named: Any) -> Chosen: ...

    def run(self, step: Any, trial: Trial, /) -> Seen: ...


class Done:
    """What a study's steps have observed so far, in the order in which they were named.

    A run may be cut short, so a step can be neither finished nor failed. Its scene is then no part of the sample.
    """

    def __init__(self, jobs: studies.Done) -> None:
        for _, seen in jobs.finished:
            if "refusal" in seen:
                raise UsageError(seen["refusal"])
        self._jobs = jobs
        self._finished: dict[object, list[tuple[Any, Any]]] = {}

    @property
    def artefacts(self) -> Container[str]:
        """The keys of the run's artefacts, from every study and algorithm."""
        return self._jobs.artefacts

    def of(self, kind: _StepClass[Chosen, Seen], **fields: Any) -> list[tuple[Chosen, Seen]]:
        """The finished steps of a class that have these fields, each with its observation."""
        if kind not in self._finished:
            self._finished[kind] = [
                (step := _step(job), as_record(seen["seen"], returned_by(type(step).run)))
                for job, seen in self._jobs.finished
                if issubclass(_class(job.arguments["step"]), cast(type, kind))
            ]
        return [pair for pair in self._finished[kind] if _has(pair[0], fields)]

    def seen(self, kind: _StepClass[Step[Any], Seen], **fields: Any) -> list[Seen]:
        """The observations alone."""
        return [seen for _, seen in self.of(kind, **fields)]

    def scenes(self, kind: _StepClass[Step[Any], Any], **fields: Any) -> list[str]:
        """The scene of each of those observations."""
        return [step.scene for step, _ in self.of(kind, **fields)]

    def require(self, kind: _StepClass[Step[Any], Seen], **fields: Any) -> list[Seen]:
        """As :meth:`seen`, but without any the study is skipped."""
        if not (seen := self.seen(kind, **fields)):
            raise Skip(NO_RESULT)
        return seen

    def failed(self, kind: type[Chosen], **fields: Any) -> list[Chosen]:
        """The steps that were tried and gave no observation."""
        steps = map(_step, self._jobs.failed)
        return [step for step in steps if isinstance(step, kind) and _has(step, fields)]


class Procedure(ABC):
    """The code of a study: the steps that it takes, and what it concludes. It keeps nothing on the instance."""

    divisible = True

    @abstractmethod
    def steps(self, context: Context, done: Done) -> Iterable[Step[Any]]:
        """The steps to take, in an order in which any first few are a fair sample.

        It is asked again after each round, until it names none that is new.

        Raises:
            Skip: If the study does not apply.
        """

    @abstractmethod
    def conclude(self, context: Context, done: Done) -> Summary:
        """The answer from whichever steps are done, be they all or only the first few."""

    def source(self, context: Context, condition: Mapping[str, Any]) -> str:
        """What the figures with this condition were measured on: "drawn", "sample", "yours", or "" if unknown."""
        return ""

    def plan(self, context: Context, done: studies.Done) -> list[Job]:
        return list({job.key: job for job in map(as_job, self.steps(context, Done(done)))}.values())

    def run(self, job: Job, trial: Trial) -> dict[str, Any]:
        step = _step(job)
        try:
            seen = step.run(trial)
        except UsageError as error:
            if not step.may_refuse:
                raise
            return {"refusal": str(error)}
        if attrs.has(type(seen)) and returned_by(type(step).run) is Any:
            raise ContractError(f"Annotate {type(step).__name__}.run with `-> {type(seen).__name__}`.")
        return {"seen": as_plain(seen)}

    def summarise(self, context: Context, done: studies.Done) -> Summary:
        summary = self.conclude(context, Done(done))
        if isinstance(summary, Summary):  # the engine names the fault otherwise
            summary.measurements[:] = [
                attrs.evolve(row, source=row.source or self.source(context, row.condition))
                for row in summary.measurements
            ]
        return summary


def as_job(step: Step[Any]) -> Job:
    """The job that takes ``step``. Equal steps have one key, which names no file of the user's."""
    kind = type(step)
    if "__attrs_attrs__" not in vars(kind) and inspect.get_annotations(kind):
        raise ContractError(f"{kind.__name__} has fields, so it needs the decorator @attrs.frozen.")
    target = f"{kind.__module__}:{kind.__qualname__}"
    fields = json.dumps(as_plain(step), default=lambda array: array.tolist())
    name = re.sub(r"(?<=.)(?=[A-Z])", "-", kind.__name__.strip("_")).lower()
    key = f"{name}-{hashlib.sha256((target + fields).encode()).hexdigest()[:12]}"
    arguments = {"step": target, "fields": fields}
    return Job(key, step.seed, arguments, step.needs, step.alone, step.shared, step.headline, step.interim)


_class = functools.cache(pkgutil.resolve_name)


def _step(job: Job) -> Any:
    return as_record(json.loads(job.arguments["fields"]), _class(job.arguments["step"]))


def _has(step: Step[Any], fields: dict[str, Any]) -> bool:
    return all(getattr(step, name) == value for name, value in fields.items())
