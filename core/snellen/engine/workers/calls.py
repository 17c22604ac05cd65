"""The part of a trial that never touches the algorithm: grouping its calls, and keeping the account of them."""

import enum
import itertools
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, cast

import numpy as np

from snellen.contracts.batches import batches
from snellen.contracts.errors import TrialFailed
from snellen.contracts.hooks import Kind
from snellen.contracts.image import Image
from snellen.contracts.returns import empty_result
from snellen.contracts.studies import Context, Job
from snellen.contracts.values import Features, Matches
from snellen.engine.messages import Fault
from snellen.engine.store import Artefacts

Arguments = tuple[Any, ...]

LARGEST_BATCH = 16


class Answer(enum.Enum):
    FAILED = enum.auto()  # in place of a result, which may itself be None


class Calls(ABC):
    """One job's calls. A batch counts as a call for each input.

    Batches are made within one :meth:`map`, and never across jobs: a network's last digits depend on what else
    is in its batch, and no figure may depend on which worker was faster.
    """

    def __init__(self, job: Job, context: Context, kind: Kind, artefacts: Artefacts) -> None:
        self.context, self.kind = context, kind
        self.seconds = 0.0
        self.calls = self.successes = self.stimuli = 0
        self.faults: list[Fault] = []
        self._job, self._artefacts = job, artefacts
        self._part = ""

    @property
    @abstractmethod
    def seeded(self) -> bool: ...

    @abstractmethod
    def answers(self, method: str, group: list[Arguments]) -> list[Any]:
        """Make and count these calls. Each gives its checked result, or else ``Answer.FAILED``."""

    def call(self, method: str, *arguments: Any) -> Any:
        self._note(arguments)
        if (answer := self.answers(method, [arguments])[0]) is Answer.FAILED:
            raise TrialFailed
        return answer

    def map(self, method: str, *inputs: Iterable[Any]) -> Iterator[Any]:
        declared = self.kind.method(method)
        # One that takes a seed gets another for each input, so it shares no call.
        together = declared.batched in self.context.subject.methods and not self.seeded
        for batch in batches(zip(*inputs, strict=False), LARGEST_BATCH if together else 1):
            for _, alike in itertools.groupby(batch, _shapes):
                group = list(alike)
                for arguments, answer in zip(group, self.answers(method, group), strict=True):
                    self._note(arguments)  # only now, as a study may leave the rest of a batch unread
                    yield empty_result(declared) if answer is Answer.FAILED else answer

    def _note(self, argument: Any) -> None:
        """Add to the checksum of the stimuli."""
        if self._part:  # codes are made once in a run, by whichever algorithm comes first
            return
        if isinstance(argument, Image):
            self.stimuli = zlib.crc32(np.ascontiguousarray(argument.pixels).data, self.stimuli)
        elif isinstance(argument, tuple) or holds_images(argument):
            for item in argument:
                self._note(item)

    def detect(self, image: Image) -> Features:
        return cast(Features, next(self.map("detect", [image])))

    def match(self, a: Image, b: Image) -> Matches:
        return cast(Matches, next(self.map("match", [a], [b])))

    def keep(self, key: str, artefact: Any) -> None:
        self._artefacts.put(key, artefact)

    def artefact(self, key: str) -> Any:
        if key not in self._job.needs:
            raise KeyError(f"the job must list the artefact {key!r} in its needs")
        return self._read(key)

    def once(self, key: str, make: Callable[[], Any]) -> Any:
        if self._artefacts.path(key).exists():
            return self._artefacts.get(key)
        self.keep(key, made := make())
        return made

    def _read(self, key: str) -> Any:
        return self._artefacts.get(key)


def holds_images(argument: Any) -> bool:
    return isinstance(argument, list) and bool(argument) and isinstance(argument[0], Image)


def _shapes(arguments: Arguments) -> list[Any]:
    """Only inputs of one shape share a batch, so that the algorithm can stack them."""
    return [one.size if isinstance(one, Image) else getattr(one, "shape", None) for one in arguments]
