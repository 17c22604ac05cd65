"""Precision against recall, and the area under that curve."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.stats.intervals.class_rates import influence_interval
from snellen.stats.intervals.over_scenes import Interval


class Area(NamedTuple):
    """One class's average precision.

    Attributes:
        influence: (N,) each sample's first-order contribution to its error.
        cautious: The same area with no true case counted in its own precision. With few true cases the plain
            one is too high, and this too low.
        blow: What one more sample of another class would take off it, by outscoring all.
    """

    value: float
    influence: Array
    cautious: float
    blow: float


def counts_from_the_top(scores: Array, truth: Array) -> tuple[Array, Array, Array]:
    """Each sample's place among the distinct scores, falling; and the true cases and all samples down to each."""
    level = np.unique(-scores, return_inverse=True)[1]
    return level, np.bincount(level, truth).cumsum(), np.bincount(level).cumsum()


def area(scores: Array, truth: Array) -> Area:
    """The mean precision at the true cases' scores, as scikit-learn's ``average_precision_score`` has it.

    >>> area(np.array([4, 3, 2, 1]), np.array([True, False, True, False])).value
    0.8333333333333333
    """
    level, hits, accepted = counts_from_the_top(scores, truth)
    shares, precision = np.diff(hits, prepend=0) / hits[-1], hits / accepted
    value = float(shares @ precision)
    # A sample also moves the precision of every true case that does not outscore it.
    lifts, drops = ((shares * part / accepted)[::-1].cumsum()[::-1] for part in (1 - precision, precision))
    influence = np.where(truth, (precision[level] - value) / hits[-1] + lifts[level], -drops[level])
    cautious = float(shares @ ((hits - 1) / np.maximum(accepted - 1, 1)))
    return Area(value, influence, cautious, float(shares @ (precision / (accepted + 1))))


def mean_area(areas: list[Area], cases: list[int], scenes: ArrayLike | None) -> tuple[Interval, Array]:
    """The mean of areas over the same samples, each with so many true ``cases``; and the samples' influences."""
    value, influence = float(np.mean([own.value for own in areas])), sum(own.influence for own in areas)
    influence = np.asarray(influence) / len(areas)
    found = influence_interval(value, influence, np.array([[value], [1 - value]]), scenes)
    # The set may lack the rare true case that scores low, or high, and the other sample that scores at the top.
    crowd = len(influence) / max(found.n, 1)
    step = (crowd + 1) / 2 / (sum(cases) + (crowd + 1) / 2)
    arms = np.hypot([value - found.low, found.high - value], 3 * step * np.array([value, 1 - value]))
    low = (
        np.mean([own.cautious for own in areas]) - arms[0] - np.mean([own.blow for own in areas]) / len(areas)
    )
    return Interval(value, low, value + arms[1], found.n).within(0, 1), influence
