"""The contract of each kind, as named checks."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator, Sequence

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Skip, TrialFailed, Verdict
from snellen.contracts.kinds import KINDS
from snellen.studies.diagnosis import findings, search, subpixel
from snellen.studies.diagnosis.bench import Answer, Bench, Broken, Layout
from snellen.studies.diagnosis.conventions import Evidence
from snellen.studies.diagnosis.likeness import difference
from snellen.studies.diagnosis.samples import Sample

_MOST_EXAMPLES, _SECONDS_PER_CHECK = 20, 0.5
_POINTS = ("detector", "matcher")
_IMAGES = ("detector", "matcher", "representation", "classifier", "operator")
_EDGE_SLACK = 0.05  # px


@frozen
class Pace:
    """How many examples a check can afford, if each needs a call and if each needs a new copy."""

    calls: int = _MOST_EXAMPLES
    copies: int = _MOST_EXAMPLES

    @classmethod
    def of(cls, bench: Bench) -> "Pace":
        with contextlib.suppress(Broken, Skip):
            bench.answer(bench.ordinary)  # the first call may compile
            started = time.perf_counter()
            copy = bench.copy()
            built = time.perf_counter()
            bench.answer(bench.ordinary, copy)
            ended = time.perf_counter()
            call = ended - (started if bench.seeded and not bench.learns else built)
            return cls(
                *(min(_MOST_EXAMPLES, int(_SECONDS_PER_CHECK / s)) for s in (call, 2 * (ended - started)))
            )
        return cls(copies=0)


class Examination:
    """The checks of one algorithm. Each method that takes a sample says what is wrong on it, if anything."""

    def __init__(self, bench: Bench, pace: Pace | None = None) -> None:
        self.bench, self.pace, self.evidence = bench, pace or Pace.of(bench), Evidence(bench)
        self._outcome = functools.cache(self._ask)
        self._latest = bench.ordinary

    def _ask(self, sample: Sample) -> Answer | Broken:
        try:
            return self.bench.answer(sample)
        except Broken as broken:
            return broken

    def verdicts(self, names: Sequence[str]) -> Iterator[Verdict]:
        """Supported for a check that passes, refuted for one that fails, and else inconclusive."""
        for index, name in enumerate(names):
            try:
                failure = self._failure(name)
            except Skip as skip:
                yield Verdict(claim=name, verdict="inconclusive", reason=str(skip))
            except TrialFailed:
                reason = f"It hung or killed its process.\nInput: {self.bench.describe(self._latest)}"
                yield Verdict(
                    claim=name, verdict="refuted", reason=f"{reason}\nRemedy: {CHECKS[name].remedy}"
                )
                for later in names[index + 1 :]:
                    yield Verdict(claim=later, verdict="inconclusive", reason=f"Mend {name} first.")
                return
            else:
                verdict = Verdict(claim=name, verdict="supported", reason=CHECKS[name].meaning)
                yield attrs.evolve(verdict, verdict="refuted", reason=failure) if failure else verdict

    def _failure(self, name: str) -> str | None:
        check, bench = CHECKS[name], self.bench
        if check.about_images and not bench.takes_images:
            raise Skip("It takes no images.")
        if name == "value-range":
            found = self.evidence.other_range
            return found and f"{found[0]}\nRemedy: {findings.declare_range(bench)}"
        if isinstance(first := self._outcome(bench.ordinary), Broken) and first.check != name:
            raise Skip(f"Mend {first.check} first.")
        if name == "axis-order":
            try:
                swapped = self.evidence.in_its_range.swapped
            except Broken as broken:
                raise Skip(f"On a larger, non-square image, {broken}") from None
            return swapped and f"{swapped}\nRemedy: {check.remedy}"

        def fault(sample: Sample) -> str | None:
            self._latest = sample
            return check.fault(self, sample)

        least, examples = bench.traits.smallest_image, self.pace.copies if check.builds else self.pace.calls
        likely = check.likely(bench.ordinary, least)
        failure = search.smallest_failure(fault, likely, check.samples(least), examples, bench.seed)
        return (
            failure and f"{failure[1]}\nSmallest input: {bench.describe(failure[0])}\nRemedy: {check.remedy}"
        )

    def breaks(self, sample: Sample, check: str | None = None) -> str | None:
        outcome = self._outcome(sample)
        return str(outcome) if isinstance(outcome, Broken) and check in (None, outcome.check) else None

    def outside(self, sample: Sample) -> str | None:
        if isinstance(outcome := self._outcome(sample), Broken):
            return None
        size = np.array([sample.width, sample.height])
        for found in outcome.values.values():
            xy = found.xy if self.bench.kind == "detector" else np.vstack([found.xy_a, found.xy_b])
            strays = xy[_beyond(xy, size)]
            if len(strays) and _beyond(strays - self._offset, size).any():
                x, y = strays[_beyond(strays - self._offset, size)][0]
                return f"The point ({x:.4g}, {y:.4g}) lies outside the image."
        return None

    @functools.cached_property
    def _offset(self) -> Array:
        """A constant offset is a finding only, even where it carries a point over the border."""
        with contextlib.suppress(Broken):
            if (offset := subpixel.offset(self.evidence)) is not None:
                return offset
        return np.zeros(2)

    def mutates(self, sample: Sample) -> str | None:
        outcome = self._outcome(sample)
        methods = ["fit"] * self.bench.mutates_in_fit + (
            outcome.mutating if isinstance(outcome, Answer) else []
        )
        return f"{methods[0]}() wrote into its argument." if methods else None

    def minds(self, sample: Sample, layout: Layout) -> str | None:
        """Whether the way that an array lies in memory matters to it."""
        if isinstance(usual := self._outcome(sample), Broken):
            return None
        bench = self.bench
        try:
            if bench.learns and sample == bench.ordinary:
                bench.copy(layout)
            changed = difference(usual.values, bench.answer(sample, layout=layout).values)
            if changed:  # answers that differ anyway are for other checks to report
                steady = not any(self._changes(usual, sample) for _ in range(2))
                changed = (
                    difference(usual.values, bench.answer(sample, layout=layout).values) if steady else None
                )
        except Broken as broken:
            return str(broken)
        return changed and f"The answer is not that for an ordinary array: {changed}."

    def _changes(self, before: Answer, sample: Sample, algorithm: object = None) -> str | None:
        with contextlib.suppress(Broken):
            return difference(before.values, self.bench.answer(sample, algorithm).values)
        return None

    def random(self, sample: Sample) -> str | None:
        with contextlib.suppress(Broken):
            if changed := self._changes(
                self.bench.answer(sample, self.bench.copy()), sample, self.bench.copy()
            ):
                return f"Two copies answer one input differently: {changed}."
        return None

    def remembers(self, sample: Sample) -> str | None:
        bench = self.bench
        if bench.seeded:
            raise Skip("It takes a seed, so Snellen builds it anew for each image or fit.")
        with contextlib.suppress(Broken):
            first = bench.answer(sample, bench.copy())
            self._ask(attrs.evolve(sample, pattern="noise", seed=sample.seed + 1))
            if changed := self._changes(first, sample):
                if self.random(sample):
                    raise Skip("Mend deterministic first.")
                return f"After other calls its answer is not a new copy's: {changed}."
        return None


def _beyond(xy: Array, size: Array) -> Array:
    return np.asarray((np.abs(xy - (size - 1) / 2) > size / 2 + _EDGE_SLACK).any(axis=1))


def _read_only(array: Array) -> Array:
    array = array.copy()
    array.flags.writeable = False
    return array


def _strided(array: Array) -> Array:
    """Every other column of a wider array."""
    return np.repeat(array, 2, axis=1)[:, ::2] if array.ndim > 1 else np.repeat(array, 2)[::2]


def _oblong(usual: Sample, least: int) -> list[Sample]:
    return [attrs.evolve(usual, width=2 * usual.width + 1), attrs.evolve(usual, height=2 * usual.height + 1)]


@frozen
class Check:
    """One clause of the contract.

    Attributes:
        likely: The samples that are tried however slow it is, from an ordinary one and its shortest side.
        builds: Whether each example needs a new copy of the algorithm.
    """

    meaning: str
    remedy: str
    fault: Callable[[Examination, Sample], str | None] = lambda examination, sample: None
    kinds: tuple[str, ...] = KINDS
    samples: Callable[[int], search.Samples] = search.ordinary
    likely: Callable[[Sample, int], list[Sample]] = lambda usual, least: [usual]
    builds: bool = False
    about_images: bool = False


def _only(check: str) -> Callable[[Examination, Sample], str | None]:
    return functools.partial(Examination.breaks, check=check)


# The inputs most likely to crash native code come last, as a crash ends the examination.
CHECKS = {
    "runs": Check(
        "It answers an ordinary input.",
        "Mend the line named. Images come as grey float32 from 0 to 1, unless its traits ask otherwise.",
        _only("runs"),
        samples=search.square,
    ),
    "shapes": Check(
        "Its results have the right types and shapes.",
        "Return the type and the shapes named, with one row for each point or sample.",
        _only("shapes"),
    ),
    "finite": Check(
        "Its results hold no NaN and no infinity.",
        "Guard each division, root and logarithm, or leave out the points that could not be computed.",
        _only("finite"),
    ),
    "covariances": Check(
        "Any covariance is symmetric and positive definite, and no variance is negative.",
        "Return (C + C.T) / 2 with a floor added to the diagonal, or leave the claim out.",
        _only("covariances"),
        kinds=(*_POINTS, "operator", "estimator"),
    ),
    "probabilities": Check(
        "Any probability lies from 0 to 1, and those of the classes sum to 1.",
        "Divide each row by its sum, or pass scores through a softmax or a logistic function.",
        _only("probabilities"),
        kinds=("matcher", "classifier"),
    ),
    "value-range": Check(
        "It works in the range of grey levels that its traits ask for.", "", kinds=_IMAGES, about_images=True
    ),
    "axis-order": Check("Its points are (column, row).", findings.SWAP_BACK, kinds=_POINTS),
    "inside-image": Check(
        "Its points lie inside the image.",
        "Return (column, row), and drop what lies beyond −0.5 to width − 0.5 or height − 0.5.",
        Examination.outside,
        kinds=_POINTS,
        likely=_oblong,
    ),
    "input-unchanged": Check("It leaves its input as it was.", findings.COPY_FIRST, Examination.mutates),
    "deterministic": Check(
        "Two copies with one seed give one answer.", findings.TAKE_A_SEED, Examination.random, builds=True
    ),
    "stateless": Check(
        "An answer does not depend on earlier calls.",
        findings.KEEP_NOTHING,
        Examination.remembers,
        builds=True,
    ),
    "read-only": Check(
        "It takes read-only arrays.",
        "Pass np.array(a), which is a copy, to any code that needs to write.",
        functools.partial(Examination.minds, layout=_read_only),
    ),
    "non-contiguous": Check(
        "It takes views into larger arrays.",
        "Pass np.ascontiguousarray(a) to any code that reads the memory directly.",
        functools.partial(Examination.minds, layout=_strided),
    ),
    "non-square": Check(
        "It takes images that are not square.",
        "Look for height and width exchanged: height, width = image.shape[:2].",
        _only("runs"),
        kinds=_IMAGES,
        samples=search.non_square,
        likely=_oblong,
        about_images=True,
    ),
    "blank": Check(
        "It takes input with nothing in it.",
        "Guard each division by a spread or a maximum. Finding nothing is an empty result, as in Features([]).",
        Examination.breaks,
        kinds=_IMAGES,
        samples=search.blank,
        likely=lambda usual, least: [attrs.evolve(usual, pattern="blank", level=v) for v in (0, 128, 255)],
    ),
    "tiny": Check(
        "It takes the smallest input that its traits allow.",
        "Handle it, or declare the shortest side that it takes: traits = snellen.Traits(smallest_image=N).",
        Examination.breaks,
        kinds=_IMAGES,
        samples=search.tiny,
        likely=lambda usual, least: [
            Sample(least + h, least + w) for h, w in ((0, 0), (1, 2), (0, 40), (40, 0))
        ],
    ),
}


def names_for(kind: str) -> list[str]:
    return [name for name, check in CHECKS.items() if kind in check.kinds]
