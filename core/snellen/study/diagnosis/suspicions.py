"""Naming a mistake by trying its remedy: a suspicion is reported only if undoing it clearly mends the result."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from attrs import frozen

from snellen import Array, Finding

S = TypeVar("S")

_BEYOND_CHANCE = 3.5  # standard errors, which one useless remedy in 4,000 reaches
_NOTABLE = 0.2  # of what was lacking or, if that is less, of what is reached
_LEAST_GAIN = 0.02
TRIED = " When that was tried"


@frozen
class Remedy(Generic[S]):
    """One way to undo a mistake.

    Attributes:
        advice: What is wrong, and the line of code to change, in whole sentences.
        mended: What is under suspicion, with that change made.
    """

    advice: str
    mended: S


@frozen
class Suspicion(Generic[S]):
    """A mistake that an algorithm may have made, in its input or its output.

    Attributes:
        code, brief, breach: As in :class:`snellen.Finding`.
        remedies: Given what is under suspicion, it yields each :class:`Remedy` worth trying, with any
            parameters fitted. It yields none where the mistake is ruled out, which then costs nothing.
        rank: At least 1. Of two explanations that do as well, the one with the lower sum of ranks is the simpler.
    """

    code: str
    brief: str
    remedies: Callable[[S], Iterable[Remedy[S]]]
    breach: bool = True
    rank: float = 1


class Tried(NamedTuple, Generic[S]):
    """A finding for each suspicion that held, and the suspect with their remedies made."""

    findings: list[Finding]
    mended: S


_Chain = tuple[tuple[Suspicion[S], Remedy[S]], ...]


def try_suspicions(
    suspect: S,
    suspicions: Sequence[Suspicion[S]],
    tests: Mapping[str, Callable[[S], Array]],
    figure: str,
    together: int = 2,
) -> Tried[S]:
    """The simplest remedies that clearly mend ``suspect`` in every test, and that no others clearly beat.

    Args:
        suspect: Whatever the remedies change: an :class:`Exerciser`, :class:`Coordinates`, or stored answers.
        suspicions: In the order in which several are undone. Of equal ranks, the earlier is the simpler.
        tests: By where it is made, such as ``"on photographs"``, a function that marks each point or sample
            from 0 to 1. A later test is made only for remedies that pass the earlier ones. Parameters that are
            fitted to one test's data need another test to confirm them.
        figure: What the mean of the marks is called.
        together: The most mistakes that are undone at once.

    Returns:
        ``(findings, mended)``: a finding for each suspicion that held, and the suspect with their remedies
        made.

    >>> from_one = Suspicion("from-one", "", lambda said: [Remedy("Subtract 1.", said - 1)])
    >>> truth = np.arange(20)
    >>> tests = {"on your data": lambda said: said == truth}
    >>> try_suspicions(truth + 1, [from_one], tests, "its accuracy").findings[0].message
    'Subtract 1. When that was tried, its accuracy went from 0% to 100% on your data.'
    """

    @functools.cache
    def marks(where: str, index: int) -> Array:
        return np.asarray(tests[where](chains[index][-1][1].mended if index else suspect), float)

    def beats(one: int, other: int) -> bool:
        return all(_clearly_better(marks(where, one), marks(where, other)) for where in tests)

    def mean(index: int, *where: str) -> float:
        return float(np.mean([_mean(marks(own, index)) for own in where or tests]))

    def rank(index: int) -> float:
        return sum(suspicion.rank for suspicion, _ in chains[index])

    chains: list[_Chain[S]] = [()]
    held: list[int] = []
    for chain in _chains(suspect, suspicions, together):
        if mean(0, next(iter(tests))) > 1 - _LEAST_GAIN:
            break
        chains.append(chain)
        if beats(len(chains) - 1, 0):
            held.append(len(chains) - 1)
            if mean(held[-1]) == 1 and rank(held[-1]) <= len(chain):  # none is better, and none simpler
                break

    def stands(one: int) -> bool:
        """A simpler remedy that falls just short of a finding still rules out one that does no better."""
        simpler = (other for other in range(1, len(chains)) if other not in held and rank(other) < rank(one))
        return not any(beats(other, one) for other in held) and all(beats(one, other) for other in simpler)

    if not (unbeaten := sorted(filter(stands, held), key=rank)):
        return Tried([], suspect)
    codes = {index: [suspicion.code for suspicion, _ in chains[index]] for index in unbeaten}
    best = max((index for index in unbeaten if codes[index] == codes[unbeaten[0]]), key=mean)
    gains = ", and ".join(f"from {mean(0, where):.0%} to {mean(best, where):.0%} {where}" for where in tests)
    findings = []
    for place, (suspicion, remedy) in enumerate(chains[best]):
        sides = {"after": codes[best][:place], "before": codes[best][place + 1 :]}
        order = " and".join(
            f" {side} the remedy for {' and '.join(own)}" for side, own in sides.items() if own
        )
        message = f"{remedy.advice}{TRIED}{order}, {figure} went {gains}."
        findings.append(
            Finding(code=suspicion.code, message=message, brief=suspicion.brief, breach=suspicion.breach)
        )
    return Tried(findings, chains[best][-1][1].mended)


def _chains(suspect: S, suspicions: Sequence[Suspicion[S]], longest: int) -> Iterator[_Chain[S]]:
    """Each remedy, then each pair of them, and so on. A later one is fitted to what the earlier ones leave."""
    shorter: list[tuple[_Chain[S], S, int]] = [((), suspect, 0)]
    for _ in range(longest):
        longer = []
        for chain, state, start in shorter:
            for after, suspicion in enumerate(suspicions[start:], start + 1):
                for remedy in suspicion.remedies(state):
                    longer.append(((*chain, (suspicion, remedy)), remedy.mended, after))
                    yield longer[-1][0]
        shorter = longer


def _mean(marks: Array) -> float:
    return float(marks.mean()) if len(marks) else 0.0


def _clearly_better(after: Array, before: Array) -> bool:
    """By more than chance, and by enough to matter. As many marks are taken to be of the same items."""
    gain = _mean(after) - _mean(before)
    if gain < max(_LEAST_GAIN, _NOTABLE * min(1 - _mean(before), _mean(after))):
        return False
    parts = [after - before] if len(after) == len(before) else [after, before]
    return gain > _BEYOND_CHANCE * math.sqrt(sum(part.var() / len(part) for part in parts if len(part)))
