"""The contract that all kinds share, as named checks, and the making of them."""

import contextlib
import functools
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Skip, TrialFailed, Verdict
from snellen.study.diagnosis import faults, findings, search
from snellen.study.diagnosis.broken import Broken
from snellen.study.diagnosis.exerciser import Exerciser
from snellen.study.diagnosis.samples import Sample

_SLOW_CALL, _SLOW_COPY = 0.2, 1  # seconds of the processor's time
_PATIENCE = 15  # times as long by the clock
_STOPPING = ("size-multiple", "needs-colour", "wrong-range")  # mistakes that may make it raise

Fault = Callable[[Any, Sample], str | None]  # of the kind's own exerciser


def _is_slow(action: Callable[[], Any], limit: float) -> bool:
    """By the processor's time, which a busy machine hardly changes, or by a long wait for another process."""
    processor, clock = time.process_time(), time.perf_counter()
    action()
    return time.process_time() - processor > limit or time.perf_counter() - clock > _PATIENCE * limit


@frozen
class Pace:
    """How many random inputs a check tries, if each needs a call and if each needs a new copy.

    These are fixed, so that a seed decides every verdict, but a slow algorithm gets none.
    """

    calls: int = 12
    copies: int = 3

    @classmethod
    def of(cls, exerciser: Exerciser) -> "Pace":
        call = functools.partial(exerciser.answer, exerciser.ordinary)
        with contextlib.suppress(Broken, Skip):
            call()  # the first call may compile
            # A second look rules out a pause, as for collecting garbage.
            if all(_is_slow(call, _SLOW_CALL) for _ in range(2)):
                return cls(0, 0)
            if all(_is_slow(exerciser.copy, _SLOW_COPY) for _ in range(2)):
                return cls(copies=0)
        return cls()

    @property
    def shortfall(self) -> str:
        """What was not tried, and why."""
        if not self.calls:
            return f"A call on a small input takes over {_SLOW_CALL} s, so each check tried only its fixed inputs."
        if not self.copies:
            return (
                f"A new copy takes over {_SLOW_COPY} s, so deterministic and stateless tried only one input."
            )
        return ""


class Examination:
    """The checks of one algorithm. ``found`` has the codes of its findings, if they are known already."""

    def __init__(
        self, exerciser: Exerciser, pace: Pace | None = None, found: Collection[str] | None = None
    ) -> None:
        self._found = found
        self.exerciser, self.pace = exerciser, pace or Pace.of(exerciser)
        self._checks = checks_of(type(exerciser))
        self._latest = exerciser.ordinary

    def verdicts(self, only: str | None = None) -> Iterator[Verdict]:
        """Supported for a check that passes, refuted for one that fails, and else inconclusive."""
        names = [name for name in self._checks if only in (None, name)]
        for index, name in enumerate(names):
            try:
                before = self.exerciser.outputs
                if not (failure := self._failure(name)) and self._checks[name].of_results:
                    self._require_output(self._checks[name], before)
            except Skip as skip:
                yield Verdict(claim=name, verdict="inconclusive", reason=str(skip))
            except TrialFailed:
                reason = f"It hung or killed its process.\nInput: {self.exerciser.describe(self._latest)}"
                yield Verdict(
                    claim=name, verdict="refuted", reason=f"{reason}\nRemedy: {self._checks[name].remedy}"
                )
                for later in names[index + 1 :]:
                    yield Verdict(claim=later, verdict="inconclusive", reason=f"Mend {name} first.")
                return
            else:
                verdict = Verdict(claim=name, verdict="supported", reason=self._checks[name].meaning)
                yield attrs.evolve(verdict, verdict="refuted", reason=failure) if failure else verdict
        if only is None and self.pace.shortfall:
            yield Verdict(claim="random-inputs", verdict="inconclusive", reason=self.pace.shortfall)

    @functools.cached_property
    def _causes(self) -> Collection[str]:
        """The findings that explain a failure better than a check's own remedy does."""
        return [found.code for found in self.exerciser.tried.findings] if self._found is None else self._found

    def _require_output(self, check: "Check", before: int) -> None:
        """A check that saw only empty results has not been passed."""
        own = self.exerciser
        if own.finds and own.outputs == (before if check.samples else 0):
            raise Skip(f"It found nothing, so there was no {own.finds} to judge.")

    def _failure(self, name: str) -> str | None:
        check, exerciser = self._checks[name], self.exerciser
        if check.about_images and not exerciser.takes_images:
            raise Skip("It takes no images.")
        if name == "value-range":
            found = "wrong-range" in self._causes
            return f"It works only in another range.\nRemedy: {check.remedy}" if found else None
        if isinstance(first := exerciser.outcome(exerciser.ordinary), Broken) and first.check != name:
            raise Skip(f"Mend {first.check} first.")
        if name == "batches" and not exerciser.batched:
            raise Skip("It is given no batches.")
        remedy = findings.USE_THE_SEED if name == "deterministic" and exerciser.seeded else check.remedy
        if name == "runs" and (cause := next((code for code in _STOPPING if code in self._causes), None)):
            remedy = f"Do as the finding {cause} says."
        if name in ("non-square", "blank", "tiny") and "size-multiple" in self._causes:
            raise Skip("Mend size-multiple first.")
        if check.finding and self._found is not None and check.finding not in self._found:
            return None
        if check.samples is None:
            evidence = check.fault(exerciser, exerciser.ordinary)
            return evidence and f"{evidence}\nRemedy: {remedy}"

        def fault(sample: Sample) -> str | None:
            self._latest = sample
            return check.fault(exerciser, sample)

        least = exerciser.traits.smallest_image
        examples = self.pace.copies if check.builds else self.pace.calls
        likely = check.likely(exerciser.ordinary, least)
        failure = search.smallest_failure(fault, likely, check.samples, least, examples, exerciser.seed)
        return failure and f"{failure[1]}\nSmallest input: {exerciser.describe(failure[0])}\nRemedy: {remedy}"


def _read_only(array: Array) -> Array:
    array = array.copy()
    array.flags.writeable = False
    return array


def _strided(array: Array) -> Array:
    """Every other column of a wider array."""
    return np.repeat(array, 2, axis=1)[:, ::2] if array.ndim > 1 else np.repeat(array, 2)[::2]


def oblong(usual: Sample, least: int) -> list[Sample]:
    return [attrs.evolve(usual, width=2 * usual.width + 1), attrs.evolve(usual, height=2 * usual.height + 1)]


@frozen
class Check:
    """One clause of the contract.

    Attributes:
        meaning, remedy: What it asks for, and what to change if it fails, in words.
        fault: A function of the exerciser and a sample, which returns the evidence of a failure or None.
        samples: The sort that are searched for a failure, or None if one look decides.
        likely: The samples that are tried however slow it is, from an ordinary one and its shortest side.
        builds: Whether each example needs a new copy of the algorithm.
        about_images: Whether it applies only to an algorithm that takes images.
        of_results: Whether it judges what is found, and so is skipped if nothing is.
        finding: The code of a finding without which it cannot fail, so that its calls are not made twice.
    """

    meaning: str
    remedy: str
    fault: Fault = lambda exerciser, sample: None
    samples: search.Sort | None = "ordinary"
    likely: Callable[[Sample, int], list[Sample]] = lambda usual, least: [usual]
    builds: bool = False
    about_images: bool = False
    of_results: bool = False
    finding: str = ""


def _only(check: str) -> Fault:
    return functools.partial(faults.breaks, check=check)


_OF_RESULTS = {
    "runs": Check(
        "It answers an ordinary input.",
        "Mend the line named. Images come as grey float32 from 0 to 1, unless its traits ask otherwise.",
        _only("runs"),
        samples="square",
    ),
    "shapes": Check(
        "Its results have the right types and shapes.",
        "Return the type and the shapes named, with one row for each point or sample.",
        _only("shapes"),
        of_results=True,
    ),
    "finite": Check(
        "Its results hold no NaN and no infinity.",
        "Guard each division, root and logarithm, or leave out the points that could not be computed.",
        _only("finite"),
        of_results=True,
    ),
    "covariances": Check(
        "Any covariance is symmetric and positive definite, and no variance is negative.",
        "Return (C + C.T) / 2 with a floor added to the diagonal, or leave the claim out.",
        _only("covariances"),
        of_results=True,
    ),
    "probabilities": Check(
        "Any probability lies from 0 to 1, and those of the classes sum to 1.",
        "Divide each row by its sum, or pass scores through a softmax or a logistic function.",
        _only("probabilities"),
        of_results=True,
    ),
    "value-range": Check(
        "It works in the range of grey levels that its traits ask for.",
        "Do as the finding wrong-range says.",
        samples=None,
        about_images=True,
        of_results=True,
    ),
}
# The inputs most likely to crash native code come last, as a crash ends the examination.
_OF_HABITS = {
    "input-unchanged": Check("It leaves its input as it was.", findings.COPY_FIRST, faults.mutates),
    "deterministic": Check(
        "Two copies with one seed give one answer.",
        findings.TAKE_A_SEED,
        faults.random,
        builds=True,
        of_results=True,
    ),
    "stateless": Check(
        "An answer does not depend on earlier calls.",
        findings.KEEP_NOTHING,
        faults.remembers,
        of_results=True,
        builds=True,
    ),
    "batches": Check(
        "Any method for batches answers as single calls do.",
        findings.BATCH_ALIKE,
        faults.batches_differently,
        of_results=True,
        samples=None,
    ),
    "read-only": Check(
        "It takes read-only arrays.",
        "Pass np.array(a), which is a copy, to any code that needs to write.",
        functools.partial(faults.minds, layout=_read_only),
    ),
    "non-contiguous": Check(
        "It takes views into larger arrays.",
        "Pass np.ascontiguousarray(a) to any code that reads the memory directly.",
        functools.partial(faults.minds, layout=_strided),
    ),
    "non-square": Check(
        "It takes images that are not square.",
        "Look for height and width exchanged: height, width = image.shape[:2].",
        _only("runs"),
        samples="non_square",
        likely=oblong,
        about_images=True,
    ),
    "blank": Check(
        "It takes input with nothing in it.",
        "Guard each division by a spread or a maximum. Finding nothing is an empty result, as in Features([]).",
        faults.breaks,
        samples="blank",
        likely=lambda usual, least: [attrs.evolve(usual, pattern="blank", level=v) for v in (0, 128, 255)],
    ),
    "tiny": Check(
        "It takes the smallest input that its traits allow.",
        "Handle it, or declare the shortest side that it takes: traits = snellen.Traits(smallest_image=N).",
        faults.breaks,
        samples="tiny",
        likely=lambda usual, least: [
            Sample(least + h, least + w) for h, w in ((0, 0), (1, 2), (0, 40), (40, 0))
        ],
    ),
}
CHECKS = _OF_RESULTS | _OF_HABITS


def checks_of(exerciser: type[Exerciser]) -> dict[str, Check]:
    """A kind's checks, in the order in which they are made."""
    checks = {**_OF_RESULTS, **exerciser.own_checks, **_OF_HABITS}
    return {name: check for name, check in checks.items() if name not in exerciser.omits}
