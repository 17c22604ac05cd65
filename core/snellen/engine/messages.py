"""What passes between the main process and a worker. None of it holds a plugin's own objects."""

import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import field, frozen

from snellen.contracts.errors import ContractError
from snellen.contracts.hooks import Perturbation
from snellen.contracts.known import Known
from snellen.contracts.results import AlgorithmRecord, FailureKind
from snellen.contracts.settings import Settings
from snellen.contracts.spec import Spec
from snellen.contracts.studies import Job, Subject

_LONGEST_MESSAGE = 1_000
_LONGEST_TRACEBACK = 8_000

# Among the numbers of a job's fatal calls, which start at 1: a batch was fatal, so its calls are made singly.
EVERY_BATCH = 0


@frozen
class Assignment:
    """The algorithm that a worker serves, and where the run keeps its artefacts and its opened data."""

    spec: Spec
    known: Known
    settings: Settings
    store: Path
    subject: Subject
    data_key: str | None = None
    perturbations: Sequence[Perturbation] = ()
    headlines_only: bool = False  # whether jobs that no headline figure needs are left out
    omitted: frozenset[str] = frozenset()  # the keys of other jobs that are

    def includes(self, job: Job) -> bool:
        return (job.headline or not self.headlines_only) and job.key not in self.omitted


@frozen
class FileUse:
    """The files that an algorithm was seen to read, is inferred to have read, and was seen to write."""

    read: list[str] = field(factory=list)
    inferred: list[str] = field(factory=list)
    written: list[str] = field(factory=list)


@frozen
class Description:
    """What a worker learnt by building an algorithm."""

    subject: Subject
    record: AlgorithmRecord
    own_traits: list[str]  # the names of those that its kind has
    documentation: str
    annotations: dict[str, str]
    versions: dict[str, str]
    files: list[Path]  # the user's own, which a remote worker must be sent
    names: set[str]  # of the algorithms that it is made of
    used: FileUse = field(factory=FileUse)
    seeded: bool = False


@frozen
class Fault:
    """One thing that went wrong."""

    kind: FailureKind
    message: str
    traceback: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Fault":
        """The fault for an exception, with a traceback that starts in the plugin."""
        trace = traceback.TracebackException.from_exception(error)
        while trace.stack and Path(trace.stack[0].filename).is_relative_to(Path(__file__).parent):
            del trace.stack[0]
        text = "".join(trace.format())[-_LONGEST_TRACEBACK:]
        message = str(error)[:_LONGEST_MESSAGE].strip()
        if isinstance(error, ContractError):
            return cls("contract", message, text)
        kind: FailureKind = "memory" if isinstance(error, MemoryError) else "error"
        return cls(kind, f"{type(error).__name__}: {message}".removesuffix(": "), text)


@frozen
class Outcome:
    """What became of a job.

    Attributes:
        observation: As JSON text, or None if the job as a whole failed.
        calls, successes: How many calls of the algorithm it made, and how many of those went well.
        stimuli: A checksum of the inputs.
        kept: The keys of its artefacts.
        compiling: The seconds that went on compiling, and on building the worker's copy of the algorithm.
    """

    observation: str | None
    faults: list[Fault] = field(factory=list)
    calls: int = 0
    successes: int = 0
    seconds: float = 0.0
    stimuli: int = 0
    kept: list[str] = field(factory=list)
    used: FileUse = field(factory=FileUse)
    compiling: float = field(default=0.0, kw_only=True)


@frozen
class Request:
    """What a helper asks of the algorithm, or of that ``part`` of it, after its job's first ``calls`` calls.

    ``content`` is pickled, so that the main process passes it on unopened. ``stimuli`` is the job's checksum.
    """

    part: str
    calls: int
    stimuli: int
    content: bytes


@frozen
class Served:
    """The answer to a :class:`Request`. Without ``content`` the job must run beside the algorithm."""

    content: bytes | None
    faults: list[Fault] = field(factory=list)
    successes: int = 0
    seconds: float = 0.0
    used: FileUse = field(factory=FileUse)
    compiling: float = 0.0
    calls: int = 0  # the job's, with these
    stimuli: int = 0


@frozen
class Advance:
    """A study's next step: more jobs or, when there are none, its summary as plain data.

    ``divisible`` says whether the study can summarise any first few of its jobs.
    """

    jobs: list[Job]
    summary: dict[str, Any] | None = None
    divisible: bool = False
