"""Precision against recall, and the area under that curve."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.stats.class_rates import influence_interval
from snellen.stats.intervals.over_scenes import Interval


class Area(NamedTuple):
    """One class's average precision.

    Attributes:
        cautious: The same area with no true case counted in its own precision. With few true cases the plain
            one is too high, and this too low.
        blow: What one more sample of another class would take off it, by outscoring all.
    """

    value: float
    cautious: float
    blow: float


def counts_from_the_top(scores: Array, truth: Array) -> tuple[Array, Array, Array]:
    """Each sample's place among the distinct scores, falling; and the true cases and all samples down to each."""
    level = np.unique(-scores, return_inverse=True)[1]
    return level, np.bincount(level, truth).cumsum(), np.bincount(level).cumsum()


def area(scores: Array, truth: Array) -> tuple[Area, Array]:
    """The mean precision at the true cases' scores, as scikit-learn's ``average_precision_score`` has it.

    With it come the samples' influences: each one's first-order contribution to its error.

    >>> area(np.array([4, 3, 2, 1]), np.array([True, False, True, False]))[0].value
    0.8333333333333333
    """
    level, hits, accepted = counts_from_the_top(scores, truth)
    shares, precision = np.diff(hits, prepend=0) / hits[-1], hits / accepted
    value = float(shares @ precision)
    # A sample also moves the precision of every true case that does not outscore it.
    lifts, drops = ((shares * part / accepted)[::-1].cumsum()[::-1] for part in (1 - precision, precision))
    influence = np.where(truth, (precision[level] - value) / hits[-1] + lifts[level], -drops[level])
    cautious = float(shares @ ((hits - 1) / np.maximum(accepted - 1, 1)))
    return Area(value, cautious, float(shares @ (precision / (accepted + 1)))), influence


def mean_area(areas: list[Area], cases: list[int], influence: Array, scenes: ArrayLike | None) -> Interval:
    """The mean of areas over the same samples, each with so many true ``cases``, given their mean influence."""
    value = float(np.mean([own.value for own in areas]))
    found = influence_interval(value, influence, np.array([[value], [1 - value]]), scenes)
    # The set may lack the rare true case that scores low, or high, and the other sample that scores at the top.
    crowd = len(influence) / max(found.n, 1)
    step = (crowd + 1) / 2 / (sum(cases) + (crowd + 1) / 2)
    arms = np.hypot([value - found.low, found.high - value], 3 * step * np.array([value, 1 - value]))
    low = (
        np.mean([own.cautious for own in areas]) - arms[0] - np.mean([own.blow for own in areas]) / len(areas)
    )
    return Interval(value, low, value + arms[1], found.n).within(0, 1)
