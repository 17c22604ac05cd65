"""How many matches come out right, rejected and wrong, from the laws of the scores.

The matcher keeps a pair that scores at least ρ and beats every other candidate of both its corners by more
than δ. Corners form a Poisson process, and detections and scores are independent. The model is that of
Thacker & Courtney (BMVC 1992), carried to every order in the number of rivals.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array


class Law(NamedTuple):
    """A distribution of scores: ascending values, and weights that sum to 1."""

    values: Array
    weights: Array

    @classmethod
    def of(cls, samples: ArrayLike, weights: ArrayLike | None = None, most: int | None = None) -> "Law":
        """The empirical law, in at most ``most`` values. They lie closest in the tails, which decide M."""
        scores = np.asarray(samples, float)
        order = np.argsort(scores)
        scores = scores[order]
        mass = np.ones(len(scores)) if weights is None else np.asarray(weights, float)[order]
        scores, mass = scores[mass > 0], mass[mass > 0] / mass.sum()
        if most and len(scores) > most:
            above = np.cumsum(mass[::-1])[::-1] - mass / 2
            starts = np.flatnonzero(
                np.diff(np.floor((1 + np.cbrt(above) - np.cbrt(1 - above)) * most / 2), prepend=-1)
            )
            totals = np.add.reduceat(mass, starts)
            return cls(np.add.reduceat(scores * mass, starts) / totals, totals)
        return cls(scores, mass)

    def below(self, score: ArrayLike) -> Array:
        """The chance of a score under ``score``."""
        return np.asarray(np.append(0, np.cumsum(self.weights))[np.searchsorted(self.values, score)])


class Outcomes(NamedTuple):
    """Expected numbers of matches.

    A mismatch is of case ``a`` if neither of its corners' true partners was detected, ``b`` if one was,
    and ``c`` if both were.
    """

    correct: float
    rejected: float
    a: float
    b: float
    c: float

    @property
    def mismatched(self) -> float:
        return self.a + self.b + self.c


class MismatchModel(NamedTuple):
    """A matcher on one kind of scene.

    Attributes:
        correct, wrong: The scores of true pairs, and of the other pairs in a search region.
        detection: P_d, the chance that a scene corner is detected in one image.
        rivals: n, the mean number of other scene corners in a search region, detected or not.
        pass_correct, pass_wrong: The shares of true and of wrong pairs that pass the strength test.

    >>> uniform = Law.of(np.linspace(0, 1, 100_001))
    >>> found = MismatchModel(uniform, uniform, detection=1, rivals=1).outcomes(rho=0, delta=0)
    >>> round(found.correct, 4), round(found.mismatched, 4)
    (0.4323, 0.2162)
    """

    correct: Law
    wrong: Law
    detection: float
    rivals: float
    pass_correct: float = 1.0
    pass_wrong: float = 1.0

    def outcomes(self, rho: float, delta: float, *, prethreshold: bool = False) -> Outcomes:
        """The expected numbers for each scene corner. With ``prethreshold``, no rival under ρ counts."""
        p, n = self.detection, self.rivals * self.pass_wrong

        def surviving(law: Law) -> tuple[Array, Array]:
            """The weight of each score that passes ρ and no wrong rival blocks, and what blocks it."""
            blocking = np.maximum(law.values - delta, rho if prethreshold else -np.inf)
            unblocked = np.exp(-2 * n * p * (1 - self.wrong.below(blocking)))
            return law.weights * (law.values >= rho) * unblocked, blocking

        correct = p**2 * self.pass_correct * float(surviving(self.correct)[0].sum())
        weights, blocking = surviving(self.wrong)
        beaten = p * (1 - self.pass_correct * (1 - self.correct.below(blocking)))
        cases = (np.full(len(beaten), (1 - p) ** 2), 2 * (1 - p) * beaten, beaten**2)
        return Outcomes(correct, p**2 - correct, *(n * p**2 * float(weights @ case) for case in cases))

    def load(self, rho: float, delta: float) -> float:
        """Λ, the mean number of wrong rivals that block a pair which only just passes."""
        rivals = self.rivals * self.pass_wrong
        return 2 * rivals * self.detection * (1 - float(self.wrong.below(rho - delta)))

    def first_order(self, rho: float, delta: float) -> Outcomes:
        """The classical form, without the strength test. Its mismatches are too high by up to exp(Λ)."""
        p, n = self.detection, self.rivals
        passing = self.correct.weights * (self.correct.values >= rho)
        fails = 1 - float(passing.sum())
        blocked = n * float(passing @ (1 - self.wrong.below(self.correct.values - delta)))
        rejected = p**2 * (fails + 2 * p * blocked - (p * blocked) ** 2)
        _, _, a, b, c = self._replace(rivals=_FEW, pass_correct=1, pass_wrong=1).outcomes(rho, delta)
        return Outcomes(p**2 - rejected, rejected, *(n * case / _FEW for case in (a, b, c)))


_FEW = 1e-9  # rivals: so few that only the first order is left
