"""A job's guarded access to the algorithm, inside a worker."""

import contextlib
import time
from collections.abc import Callable, Container, Iterator
from typing import Any, TypeVar

from snellen.contracts.errors import TrialFailed
from snellen.contracts.image import Image
from snellen.contracts.returns import check_batch, check_return
from snellen.contracts.settings import derive_seed
from snellen.contracts.studies import Context, Job, Timing
from snellen.engine.building.factory import Factory
from snellen.engine.messages import EVERY_BATCH, Fault
from snellen.engine.store import Artefacts
from snellen.engine.workers import stopwatch
from snellen.engine.workers.calls import Answer, Arguments, Calls, holds_images
from snellen.engine.workers.heartbeat import Heartbeat, Phase
from snellen.engine.workers.memory import peak_during

T = TypeVar("T")


class GuardedTrial(Calls):
    """Implements :class:`snellen.Trial`.

    Args:
        fatal: The numbers of the calls that killed a worker in an earlier attempt at this job. They fail
            without being made, so that the job's other calls still count.
        warm: The methods that this worker has called before, in any job.
    """

    def __init__(
        self,
        job: Job,
        context: Context,
        factory: Factory,
        shared: Callable[[], Any],
        artefacts: Artefacts,
        heartbeat: Heartbeat,
        fatal: Container[int],
        warm: set[tuple[str, str]],
    ) -> None:
        super().__init__(job, context, factory.known.kind(context.subject.kind), artefacts)
        self._whole, self._factory, self._shared = factory, factory, shared
        self._heartbeat, self._fatal, self._warm = heartbeat, fatal, warm
        self._own: Any = None
        self._changes: dict[str, Any] = {}
        self._settled = False  # fitted or restored, so that building it again would lose something
        self._timings: list[Timing] | None = None  # a list while a call is being timed

    @property
    def algorithm(self) -> Any:
        if self._own is None and (self._changes or self.seeded):
            self._own = self._build()
        if self._own is not None:
            return self._own
        return getattr(self._shared(), self._part) if self._part else self._shared()

    def has(self, name: str) -> bool:
        return hasattr(self.algorithm, name)

    def attribute(self, name: str) -> Any:
        return getattr(self.algorithm, name, None)

    def at_the_algorithm(self, function: Callable[..., T], *arguments: Any) -> T:
        return function(self, *arguments)

    def use_part(self, kind: str) -> None:
        self._factory, self._part = self._whole.part(kind), kind
        self.kind = self._factory.kind
        self.use()

    def use(self, algorithm: Any = None, **parameters: Any) -> None:
        self._own, self._changes, self._settled = algorithm, parameters, algorithm is not None

    def _build(self) -> Any:
        self._heartbeat.beat(Phase.BUILD, self.calls)
        return self._factory.build(derive_seed("algorithm", self._job.seed, self.calls), **self._changes)

    def answers(self, method: str, group: list[Arguments]) -> list[Any]:
        numbers = range(self.calls + 1, self.calls + 1 + len(group))
        if len(group) > 1 and not any(number in self._fatal for number in (EVERY_BATCH, *numbers)):
            with contextlib.suppress(BaseException):  # single calls will tell which input is at fault
                return self._together(method, group)
        return [self._alone(method, arguments) for arguments in group]

    def _together(self, method: str, group: list[Arguments]) -> list[Any]:
        declared, converted = self.kind.method(method), [self._converted(arguments) for arguments in group]
        bound = getattr(self.algorithm, declared.batched)
        with self._calling(declared.batched, self.calls + 1, len(group)):
            started = time.perf_counter()
            values = bound(*map(list, zip(*converted, strict=True)))
            self.seconds = (time.perf_counter() - started) / len(group)
            values = check_batch(declared, values, converted)
        self.calls += len(group)
        self.successes += len(group)
        return values

    def _alone(self, method: str, arguments: Arguments) -> Any:
        self.calls += 1
        if self.calls in self._fatal:
            return Answer.FAILED
        declared, converted = self.kind.method(method), self._converted(arguments)
        try:
            per_image = declared is self.kind.required and not declared.batch
            if method == "fit" or (per_image and self.seeded and not self._settled):
                self._own, self._settled = self._build(), method == "fit"
            bound = getattr(self.algorithm, method)
            with self._calling(method, self.calls):
                with stopwatch.running(self._timings):
                    started = time.perf_counter()
                    value = bound(*converted)
                    self.seconds = time.perf_counter() - started
                value = check_return(declared, value, converted)
        except BaseException as error:  # sys.exit() in a plugin is a failure like any other
            self._heartbeat.beat(Phase.HARNESS, self.calls)
            self.faults.append(Fault.of(error))
            return Answer.FAILED
        self.successes += 1
        return value

    @contextlib.contextmanager
    def _calling(self, method: str, number: int, inputs: int = 1) -> Iterator[None]:
        """Tell the watchdog which call this is, and so how long it may take."""
        phase, name = Phase.BATCH if self.kind.method(method).batch else Phase.CALL, (self._part, method)
        self._heartbeat.beat(phase, number, inputs, first=name not in self._warm)
        self._warm.add(name)
        try:
            yield
        finally:
            self._heartbeat.beat(Phase.HARNESS, number)

    @property
    def seeded(self) -> bool:
        return self._factory.seeded

    def fresh(self) -> Any:
        self._heartbeat.beat(Phase.BUILD, self.calls)
        try:
            return self._factory.build(derive_seed("algorithm", self._job.seed), **self._changes)
        finally:
            self._heartbeat.beat(Phase.HARNESS, self.calls)

    def watch(self, method: str, call: Callable[[], T]) -> T:
        self.calls += 1
        if self.calls in self._fatal:
            raise TrialFailed
        with self._calling(method, self.calls):
            value = call()
        self.successes += 1
        return value

    def _converted(self, arguments: Arguments) -> list[Any]:
        traits = self.context.subject.traits

        def converted(argument: Any) -> Any:
            if isinstance(argument, Image):
                return argument.convert(traits)
            return list(map(converted, argument)) if holds_images(argument) else argument

        return list(map(converted, arguments))

    def peak_memory(self, method: str, *arguments: Any) -> float:
        return peak_during(lambda: self.call(method, *arguments))

    def timed(self, method: str, *arguments: Any) -> Timing:
        self._timings = []
        try:
            self.call(method, *arguments)
            return self._timings[0]
        finally:
            self._timings = None
