"""A trial in a helper: a worker that runs a job but sends its calls to the one copy of the algorithm."""

import io
import pickle
from collections.abc import Callable
from typing import IO, Any, NoReturn, TypeVar, cast

from snellen.contracts.known import Known
from snellen.contracts.studies import Context, Job
from snellen.engine.messages import Request, Served
from snellen.engine.store import Artefacts
from snellen.engine.workers.calls import Arguments, Calls

T = TypeVar("T")

_PLAIN = frozenset(["builtins", "collections", "numpy", "scipy", "snellen"])


class NeedsAlgorithm(BaseException):
    """The job must start again beside the algorithm. No study's ``except Exception`` may catch it."""


class _PlainUnpickler(pickle.Unpickler):
    """Loads data, but no model and no tensor: either could take the GPU's memory a second time."""

    def __init__(self, file: IO[bytes], also: str = "") -> None:
        super().__init__(file)
        self._also = also

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] not in _PLAIN and module != self._also:
            raise NeedsAlgorithm
        return super().find_class(module, name)


class RelayedTrial(Calls):
    """Implements :class:`snellen.Trial`, for an algorithm without a seed.

    Other jobs' calls come between its own, so it relays only those that leave the algorithm as it was. Anything
    else raises :class:`NeedsAlgorithm`.
    """

    def __init__(
        self,
        job: Job,
        context: Context,
        known: Known,
        artefacts: Artefacts,
        relay: Callable[[Request], Served],
    ) -> None:
        super().__init__(job, context, known.kind(context.subject.kind), artefacts)
        self._kinds, self._relay = known, relay

    @property
    def seeded(self) -> bool:
        return False

    def answers(self, method: str, group: list[Arguments]) -> list[Any]:
        declared = self.kind.method(method)
        if method == "fit" or not (self.kind.stateless or declared.batched):
            raise NeedsAlgorithm
        answers: list[Any] = self._ask("answers", method, group, also=declared.check.partition(":")[0])
        return answers

    def has(self, name: str) -> bool:
        return bool(self._ask("has", name))

    def attribute(self, name: str) -> Any:
        return self._ask("attribute", name)

    def at_the_algorithm(self, function: Callable[..., T], *arguments: Any) -> T:
        return cast(T, self._ask("at_the_algorithm", function, *arguments))

    def _ask(self, action: str, *arguments: Any, also: str = "") -> Any:
        try:
            content = pickle.dumps((action, arguments))
        except Exception:
            raise NeedsAlgorithm from None
        served = self._relay(Request(self._part, self.calls, self.stimuli, content))
        if served.content is None:
            raise NeedsAlgorithm
        self.calls, self.stimuli = served.calls, served.stimuli
        self.faults += served.faults
        self.successes += served.successes
        self.seconds = served.seconds or self.seconds
        return _PlainUnpickler(io.BytesIO(served.content), also).load()

    def _read(self, key: str) -> Any:
        return self._artefacts.get(key, _PlainUnpickler)

    def use_part(self, kind: str) -> None:
        self._part, self.kind = kind, self._kinds.kind(kind)

    def use(self, algorithm: Any = None, **parameters: Any) -> None:
        if algorithm is not None or parameters:
            raise NeedsAlgorithm

    def _beside_it(self, *arguments: Any) -> NoReturn:
        raise NeedsAlgorithm

    algorithm = property(_beside_it)
    fresh = watch = peak_memory = timed = _beside_it
