"""How much time and memory does an algorithm take? Each kind says only which calls to make."""

import contextlib
import itertools
import pkgutil
import time
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from typing import Any, ClassVar, NamedTuple

from attrs import evolve, frozen

from snellen.contracts.arrays import Array
from snellen.contracts.errors import Skip, TrialFailed
from snellen.contracts.studies import Context, Timing, Trial
from snellen.stats.intervals.over_scenes import Interval
from snellen.study.metrics import Figure, Metric
from snellen.study.pools import Mean
from snellen.study.steps import NO_RESULT, Done, Procedure, Step
from snellen.study.summaries import Summary

_SECONDS_IN = {"ms": 1e-3, "s": 1.0}
# Three timings give a very wide interval, so there are more for as long as they are quick.
_FEWEST, _MOST, _PATIENCE = 3, 10, 0.5  # s
# A call is timed again, twice at most, if over this share of its time may be contention.
_DOUBTFUL, _SECOND_CHANCES = 0.1, 2
_UNDISTURBED = 1e-3  # s. A shorter doubt is the system's own jitter, as when a thread wakes
_SHORT = 0.25  # s. A longer call is not repeated for its least time


@frozen
class _MeanTime(Mean):
    """Calls that take much the same time may lack the rare one that is disturbed, and takes twice as long."""

    def interval(self, totals: Array, sizes: Array) -> Interval:
        found = super().interval(totals, sizes)
        return found._replace(high=max(found.high, found.value * (found.n + 2) / (found.n + 1)))


def timing(name: str, meaning: str, unit: str = "ms") -> Metric:
    """A metric with this ``name`` and ``meaning``, whose ``unit`` is ``"ms"`` or ``"s"``, or ``"MB"`` for memory.

    Lower is better, and a difference of less than 20% does not matter.
    """
    pool = Mean(positive=True) if unit == "MB" else _MeanTime(positive=True)
    return Metric(name, meaning, unit, "lower", 0.2, relative=True, timing=True, pool=pool)


MEMORY = timing("memory", "Most memory that one call adds.", "MB")
# They explain the time, so no algorithm is ranked by them.
CPU_TIME, WALL_TIME = (
    Metric(name, meaning, "ms", timing=True, pool=_MeanTime(positive=True))
    for name, meaning in (
        (
            "cpu_time",
            "The time for which the same calls ran on a core, summed over their threads and programs.",
        ),
        ("wall_time", "The time of the same calls by the clock, with any wait for a core."),
    )
)


class Part(IntEnum):
    """The steps into which many timings are divided, so that a short budget still gets the first."""

    FIRST = 0  # the first few scenes of the headline
    MORE = 1  # its other scenes
    OTHER = 2  # other conditions

    @classmethod
    def of(cls, scene: int, headline: bool = True) -> "Part":
        return cls.OTHER if not headline else cls.FIRST if scene < _FEWEST else cls.MORE


class Call(NamedTuple):
    """A call to time. Within a scene, the times of different methods under one metric are added.

    Attributes:
        scene: The independent unit that it belongs to, such as one of :func:`repeats`.
        method, arguments: The name of the algorithm's method, and what it is given.
        condition: What was varied, such as the image's size.
        items: How many inputs it handles. The time is that for one.
        repeats: The least of this many times counts, as a short call is easily disturbed.
        metric: The name of one of the study's ``times``.
        weighed: Whether its memory is measured too.
        warm: Whether the study has warmed the method up itself, as it may a slow one on a smaller input.
        part: The step that times it, among the study's ``parts``.
    """

    scene: str
    method: str
    arguments: tuple[Any, ...]
    condition: dict[str, float | str] = {}  # noqa: RUF012
    items: int = 1
    repeats: int = 1
    metric: str = "time"
    weighed: bool = True
    warm: bool = False
    part: int = 0


class Reading(NamedTuple):
    scene: str
    method: str
    metric: str
    condition: dict[str, float | str]
    amount: float  # seconds, or megabytes
    wall: float = 0.0
    cpu: float = 0.0
    doubtful: bool = False


@frozen
class Stopwatch(Step[list[Reading]]):
    """Makes the calls of the :class:`Cost` named by ``study``, for their time, their memory or both."""

    study: str
    times: bool
    weighs: bool
    artefacts: tuple[str, ...] = ()
    part: int | None = None  # or all

    @property
    def headline(self) -> bool:
        return self.times and self.part != Part.OTHER

    @property
    def alone(self) -> bool:
        return self.times

    @property
    def needs(self) -> tuple[str, ...]:
        return self.artefacts

    def run(self, trial: Trial) -> list[Reading]:
        readings, warm = [], set()
        # The worker's memory would pass for that of a program which runs beside it.
        weighs = self.weighs and not getattr(trial.algorithm, "separate_process", False)
        if not (self.times or weighs):
            return []
        for call in pkgutil.resolve_name(self.study)().calls(trial):
            if self.part not in (None, call.part):
                continue
            about = call.scene, call.method
            with contextlib.suppress(TrialFailed):
                # Imports and compilation come once, and first allocations once for each size.
                first = call.method, str(call.condition) if self.times else ""
                if not call.warm and first not in warm:
                    warm.add(first)
                    trial.call(call.method, *call.arguments)
                if self.times:
                    best = _least_time(trial, call)
                    seconds, wall, cpu = (own / call.items for own in (best.seconds, best.wall, best.cpu))
                    readings.append(
                        Reading(*about, call.metric, call.condition, seconds, wall, cpu, _doubtful(best))
                    )
                if weighs and call.weighed:
                    peak = trial.peak_memory(call.method, *call.arguments)
                    readings.append(Reading(*about, MEMORY.name, call.condition, peak / 1e6))
        return readings


def _least_time(trial: Trial, call: Call) -> Timing:
    best = trial.timed(call.method, *call.arguments)
    repeats = call.repeats if best.seconds < _SHORT else 1
    for _ in range(1, repeats):
        best = min(best, trial.timed(call.method, *call.arguments))
    for _ in range(repeats, 1 + _SECOND_CHANCES):
        if _doubtful(best):
            best = min(best, trial.timed(call.method, *call.arguments))
    return best


def _doubtful(taken: Timing) -> bool:
    return taken.doubt > max(_DOUBTFUL * taken.seconds, _UNDISTURBED)


def repeats() -> Iterator[str]:
    """Scenes for timing one input again and again: 3 to 10, as many as half a second allows."""
    started = time.perf_counter()
    for count in range(_MOST):
        if count < _FEWEST or time.perf_counter() - started < _PATIENCE:
            yield f"repeat {count + 1}"


class Cost(Procedure):
    """The study of time and memory. A kind's subclass gives its :meth:`calls`.

    Attributes:
        times: The metrics of time, from :func:`timing`. The first gives the headline.
        parts: Those that its calls fall into.
    """

    parts: ClassVar[tuple[Part, ...]] = (Part.FIRST,)

    times: ClassVar[tuple[Metric, ...]] = (
        timing("time", "Time for one call, on one thread.").known_as("Time", "one call, one core"),
    )

    @abstractmethod
    def calls(self, trial: Trial) -> Iterable[Call]:
        """The calls to time: the smallest first, in case a larger one kills the worker."""

    def headline(self, conditions: list[dict[str, float | str]]) -> tuple[int, str]:
        """Which of the conditions that were timed belongs on the first screen, and what to call it."""
        return 0, "Time for one call"

    def notes(self, context: Context) -> list[str]:
        """What the calls were given."""
        return []

    def stopwatch(self, context: Context, times: bool, weighs: bool, needs: Iterable[str] = ()) -> Stopwatch:
        """The step that makes the calls, for a subclass whose :meth:`steps` must first make artefacts."""
        target = f"{type(self).__module__}:{type(self).__qualname__}"
        return Stopwatch("", context.seed("cost"), target, times, weighs, tuple(needs))

    def steps(self, context: Context, done: Done) -> Iterable[Step[Any]]:
        timings = (evolve(self.stopwatch(context, True, False), part=int(part)) for part in self.parts)
        return [self.stopwatch(context, False, True), *timings]

    def source(self, context: Context, condition: Mapping[str, Any]) -> str:
        return "machine"

    def conclude(self, context: Context, done: Done) -> Summary:
        if not (readings := list(itertools.chain.from_iterable(done.seen(Stopwatch)))):
            raise Skip(NO_RESULT)
        summary = Summary(
            method=(
                "After a warm-up, each call is timed on one thread while no other job runs. Time for which "
                "other processes kept it from a core is taken off; time asleep, or waiting for a device or a "
                "program, is not. Memory is the peak that a call adds, with the converted input."
            ),
            notes=[*self.notes(context), *_contention(readings), "These figures belong to this machine."],
        )
        for metric in (*self.times, MEMORY):
            own = [reading for reading in readings if reading.metric == metric.name]
            conditions = list({str(reading.condition): reading.condition for reading in own}.values())
            conditions.sort(key=lambda condition: [v for v in condition.values() if not isinstance(v, str)])
            headlines = dict([self.headline(conditions)]) if own and metric is self.times[0] else {}
            for index, condition in enumerate(conditions):
                alike = [reading for reading in own if reading.condition == condition]
                summary.add(_figure(metric, alike, "amount").headlined(headlines.get(index)))
                if index in headlines:
                    summary.add(_figure(CPU_TIME, alike, "cpu"), _figure(WALL_TIME, alike, "wall"))
        return summary


def _figure(metric: Metric, readings: list[Reading], field: str) -> Figure:
    scenes, amounts = _by_scene(readings, field)
    values = [amount / _SECONDS_IN.get(metric.unit, 1) for amount in amounts]
    return metric.over(scenes, values, 1, readings[0].condition)


def _contention(readings: list[Reading]) -> Iterator[str]:
    timed = [reading for reading in readings if reading.metric != MEMORY.name]
    wall, kept = sum(reading.wall for reading in timed), sum(reading.amount for reading in timed)
    if wall > (1 + _DOUBTFUL) * kept:
        yield (
            f"The machine was busy: the calls spent {1 - kept / wall:.0%} of their wall time waiting for a core, "
            "which was taken off."
        )
    if doubtful := sum(reading.doubtful for reading in timed):
        yield (
            f"In {doubtful} of {len(timed)} timings, each the least of three or more, the algorithm waited for a "
            "core in a way that could not be taken off, so they may be too long. Repeat the cost "
            "study on an idle machine."
        )


def _by_scene(readings: list[Reading], field: str) -> tuple[list[str], list[float]]:
    """For each scene in which every method was measured, the sum of the methods' means."""
    table: dict[str, dict[str, list[float]]] = {}
    for reading in readings:
        table.setdefault(reading.scene, {}).setdefault(reading.method, []).append(getattr(reading, field))
    methods = len({reading.method for reading in readings})
    whole = {scene: own for scene, own in table.items() if len(own) == methods}
    return list(whole), [sum(sum(each) / len(each) for each in own.values()) for own in whole.values()]
