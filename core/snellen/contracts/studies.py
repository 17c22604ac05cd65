"""What a study is given and what it does. It never touches processes, files or HTML."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from attrs import field, frozen

import snellen
from snellen.contracts.datasets import Data
from snellen.contracts.errors import UsageError, unknown
from snellen.contracts.hooks import Kind, Perturbation
from snellen.contracts.results import Summary
from snellen.contracts.settings import EFFORTS, Settings, derive_seed

if TYPE_CHECKING:
    from snellen.contracts.image import Image
    from snellen.contracts.values import Features, Matches

T = TypeVar("T")


@frozen
class Subject:
    """The algorithm under test, as far as a study may know it without calling it.

    Attributes:
        name, kind, traits: What it is called, its kind's name, and its :class:`snellen.Traits`.
        methods: Those of its kind's methods that it has, the required one included.
        parameters: Every parameter's value, as plain data.
    """

    name: str
    kind: str
    traits: snellen.Traits = field(factory=lambda: snellen.Traits())
    methods: frozenset[str] = frozenset()
    parameters: dict[str, Any] = field(factory=dict)


def _no_registry(name: str, seed: int) -> Any:
    raise UsageError(f"{name} can be built only within a run.")


@frozen
class Context:
    """One study of one algorithm.

    Attributes:
        subject, settings: The algorithm's :class:`Subject`, and the run's :class:`Settings`.
        data: What ``--data`` named, or None, for which the study uses its own default.
        options: The study's options, with the user's choices in place of their defaults.
        perturbations: Those that are installed, by name.
        headlines_only: Whether nothing but the headline figures' values is kept, as of a reference.
        build: ``build(name, seed)`` gives another algorithm, named as on the command line, for the study to use as
            a tool. Its calls are the study's own, and are not guarded one by one.
    """

    subject: Subject
    settings: Settings = Settings()
    data: Data | None = None
    options: dict[str, Any] = field(factory=dict)
    perturbations: Mapping[str, Perturbation] = field(factory=dict)
    headlines_only: bool = False
    build: Callable[[str, int], Any] = field(default=_no_registry, eq=False, repr=False)

    @property
    def white(self) -> int:
        """The count that stands for full scale, at which synthetic scenes are drawn too."""
        camera = self.settings.camera
        depth = self.settings.bit_depth or (camera and camera.bit_depth) or 8
        return self.data.white if self.data is not None else 2**depth - 1

    def counts(self, grey_levels: float) -> float:
        """Grey levels of 255 in the data's own counts: 16 times as many at 12 bits."""
        return grey_levels * (self.white + 1) / 256

    def noise_levels(self, *default: float) -> tuple[float, ...]:
        """The user's noise levels, or else ``default`` (grey levels of 255), in the data's own counts."""
        return self.settings.noise or tuple(self.counts(level) for level in default)

    def number(self, option: str, least: float, most: float) -> float:
        """A numeric option, which must lie from ``least`` to ``most``."""
        value = self.options[option]
        if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
            hint = " Write decimals with a point." * ("," in str(value))
            raise UsageError(
                f"The option {option} must be a number from {least:g} to {most:g}, not {value!r}.{hint}"
            )
        return float(value)

    def choice(self, option: str, choices: Sequence[str]) -> str:
        """An option that must be one of ``choices``."""
        if self.options[option] not in choices:
            raise unknown(option, str(self.options[option]), choices)
        return str(self.options[option])

    def by_effort(self, quick: T, standard: T, thorough: T) -> T:
        return (quick, standard, thorough)[EFFORTS.index(self.settings.effort)]

    def seed(self, *labels: object) -> int:
        """A seed for stimuli, which depends on the run's seed and ``labels`` but never on the algorithm."""
        return derive_seed(self.settings.seed, *labels)


@frozen
class Job:
    """A small piece of a study, which can run anywhere: it holds names and seeds, never pixels or paths.

    Attributes:
        key: Unique within the study.
        seed: For its stimuli, from :meth:`Context.seed`.
        arguments: Plain data.
        needs: The keys of the artefacts that it reads.
        alone: Whether every other job waits while it runs, as a timing needs.
        shared: Whether other studies of this algorithm may plan the very same job, under the same key. It
            then runs once, and each gets its outcome.
        headline: False if no headline figure needs it. It then runs after the others of its round.
        interim: Of a study's first job: whether a budget summarises it at once, in case the next never ends.
    """

    key: str
    seed: int = 0
    arguments: dict[str, Any] = field(factory=dict)
    needs: tuple[str, ...] = ()
    alone: bool = False
    shared: bool = False
    headline: bool = True
    interim: bool = False


@frozen
class Done:
    """What a study's jobs have produced so far, in the order in which they were planned.

    Attributes:
        finished: Each job with its observation.
        failed: The jobs that gave no observation.
        artefacts: The keys of the run's artefacts, from every study and algorithm.
    """

    finished: Sequence[tuple[Job, Any]] = ()
    failed: Sequence[Job] = ()
    artefacts: Container[str] = ()

    def where(self, **arguments: Any) -> list[tuple[Job, Any]]:
        """The finished jobs with these arguments."""
        return [
            (job, observation)
            for job, observation in self.finished
            if all(job.arguments.get(name) == value for name, value in arguments.items())
        ]


class Timing(NamedTuple):
    """One call's time, in seconds.

    Attributes:
        seconds: The wall time, less that for which other processes kept it from a core.
        cpu: That of all its threads, and of the programs that it runs.
        doubt: How much of ``seconds`` may still be contention.
    """

    seconds: float
    wall: float
    cpu: float
    doubt: float = 0.0


class Trial(Protocol):
    """A job's guarded access to the algorithm."""

    @property
    def context(self) -> Context: ...

    @property
    def kind(self) -> Kind:
        """The entry of the algorithm's kind."""

    @property
    def seconds(self) -> float:
        """How long the algorithm itself took in the latest call."""

    @property
    def algorithm(self) -> Any:
        """The built algorithm, to read its attributes or to keep it, once fitted, as an artefact."""

    def has(self, name: str) -> bool:
        """Whether the algorithm has this method or attribute. Unlike ``algorithm``, it keeps no GPU waiting."""

    def attribute(self, name: str) -> Any:
        """Likewise the value of one of its attributes, or None if it has none of that name."""

    def at_the_algorithm(self, function: Callable[..., T], *arguments: Any) -> T:
        """``function(trial, *arguments)``, for a part of a job that needs ``algorithm`` and leaves it as it was.

        Only that part then keeps a GPU waiting, if the function is a module's and its result is plain data.
        """

    def call(self, method: str, *arguments: Any) -> Any:
        """Call a method, and check what it returns.

        An :class:`Image`, or a list of them, is converted as the traits ask. If the call fails in any
        way, the failure is recorded and :class:`TrialFailed` is raised.
        """

    def map(self, method: str, *inputs: Iterable[Any]) -> Iterator[Any]:
        """The method's result for each input in turn, with one iterable for each of its arguments.

        A failed call gives the method's empty result, or None if it has none. Inputs may be drawn ahead of
        the results, so none may depend on one. Where the algorithm has the method's batched form, they go
        to that.
        """

    def detect(self, image: Image) -> Features:
        """``call("detect", image)``, where a failed call finds nothing."""

    def match(self, a: Image, b: Image) -> Matches:
        """``call("match", a, b)``, where a failed call finds nothing."""

    def peak_memory(self, method: str, *arguments: Any) -> float:
        """Make the call, and return the most bytes that it held at once."""

    def timed(self, method: str, *arguments: Any) -> Timing:
        """Make the call, and return its time, with the machine's contention told apart."""

    def use(self, algorithm: Any = None, **parameters: Any) -> None:
        """For the rest of the job call ``algorithm``, or else a fresh copy with these parameters changed."""

    def use_part(self, kind: str) -> None:
        """From now on call only the algorithm of this kind, in a pair joined by ``+``."""

    @property
    def seeded(self) -> bool:
        """Whether the algorithm, or one inside it, takes a seed."""

    def fresh(self) -> Any:
        """A newly built copy of the algorithm. Every copy in one job has the same seed."""

    def watch(self, method: str, call: Callable[[], T]) -> T:
        """``call()``, under the time limit of ``method``. Its exceptions are the study's to handle.

        If it kills the worker, that is recorded and :class:`TrialFailed` is raised.
        """

    def keep(self, key: str, artefact: Any) -> None:
        """Keep anything picklable for the later jobs of this run."""

    def artefact(self, key: str) -> Any:
        """An artefact that the job ``needs``."""

    def once(self, key: str, make: Callable[[], Any]) -> Any:
        """What ``make`` returns, kept for every algorithm of this run: a stimulus that is dear to draw.

        It must be picklable, and the same whenever ``key`` is, as two workers may both make it.
        """


class Experiment(Protocol):
    """The code of a study. Every method runs in a worker, and keeps nothing on the instance.

    A run that is cut short takes it whole or not at all, unless it has the attribute ``divisible = True``, which
    says that it can summarise any first few of its jobs.
    """

    def plan(self, context: Context, done: Done) -> Sequence[Job]:
        """The next jobs. It is called again after each round, until it names none that is new.

        Raises:
            Skip: If the study does not apply.
        """

    def run(self, job: Job, trial: Trial) -> Mapping[str, Any]:
        """One job's observation: dictionaries, lists, strings, numbers and numpy arrays."""

    def summarise(self, context: Context, done: Done) -> Summary: ...
