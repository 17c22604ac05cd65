"""Rates of classified cases. ``scenes`` labels each case's independent unit; without it, each is its own."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from snellen.contracts.arrays import Array
from snellen.stats.intervals.over_scenes import TAIL, Interval, clopper_pearson, student_factor

# However many scenes there are, they may lack the rare one whose cases all go wrong together. So the one more
# case that an interval supposes takes at least this share of its scene with it, as set by simulation.
_ALIKE_IN_RATES = 0.5
_ALIKE_IN_MEANS = 0.06  # the least for any other mean, such as a loss that rare mistakes decide


def scene_totals(values: ArrayLike, scenes: ArrayLike | None) -> tuple[Array, Array]:
    """Each scene's sum of ``values`` and its number of cases, in the order of the scenes' labels."""
    cases = np.asarray(values, float)
    if scenes is None:
        return cases, np.ones(len(cases))
    unit = np.unique(np.asarray(scenes), return_inverse=True)[1]
    return np.bincount(unit, cases), np.bincount(unit).astype(float)


def case_rate(hits: ArrayLike, scenes: ArrayLike | None = None) -> Interval:
    """The share of the cases that are hits: Clopper–Pearson's interval where the cases are independent.

    Args:
        hits: (N,) whether each case succeeded.
        scenes: (N,) a label for each case. Cases with equal labels count as one independent unit.

    Returns:
        The rate as an :class:`Interval`.

    >>> case_rate([True] * 18 + [False] * 2).as_share()
    '90.0% (68.3% to 98.8%)'
    """
    totals, counts = scene_totals(hits, scenes)
    if not len(counts):
        return Interval(math.nan, math.nan, math.nan, 0)
    if len(counts) > 1 and counts.max() == 1:
        return Interval(float(totals.mean()), *clopper_pearson(totals.sum(), len(counts)), len(counts))
    if len(counts) > 1 and totals.sum() in (0, counts.sum()):  # nothing shows how alike a scene's cases are
        return case_rate(totals > 0)
    return accuracy_under_priors(hits, np.zeros(int(counts.sum()), int), None, scenes)


def case_mean(
    values: ArrayLike,
    scenes: ArrayLike | None = None,
    within: tuple[float, float] = (0, 1),
    together: bool = False,
) -> Interval:
    """The mean over the cases of a value that can only lie ``within`` these limits.

    ``together`` says that a scene's cases are apt to go wrong as one, as is always assumed of a rate.
    """
    cases = np.asarray(values, float)
    if not len(cases):
        return Interval(math.nan, math.nan, math.nan, 0)
    mean = float(cases.mean())
    room = np.array([[mean - within[0]], [within[1] - mean]])
    return influence_interval(
        mean,
        (cases - mean) / len(cases),
        room,
        scenes,
        alike=_ALIKE_IN_RATES if together else _ALIKE_IN_MEANS,
    )


def influence_interval(
    value: float,
    influence: Array,
    room: Array,
    scenes: ArrayLike | None = None,
    classes: Array | None = None,
    cases: Array | None = None,
    alike: float = _ALIKE_IN_RATES,
) -> Interval:
    """A bounded statistic, given each case's first-order contribution to its error.

    It is the jackknife's interval over the scenes, with one more case supposed at either extreme, as a
    sample may hold none of the rare cases that decide a mean. For a rate that is close to Clopper–Pearson's.

    Args:
        room: (2, classes) how far the statistic falls, and rises, if a whole class goes to its extreme.
        classes: Each case's, from 0, where the statistic is a rate of success that weighs classes.
        cases: How many cases each entry stands for.
        alike: The least share of its scene that the supposed case takes with it.
    """
    count, kinds = len(influence), room.shape[1]
    unit = np.arange(count) if scenes is None else np.unique(np.asarray(scenes), return_inverse=True)[1]
    if (n := int(unit.max()) + 1) < 2:
        return Interval(value, math.nan, math.nan, n)
    kind = np.zeros(count, int) if classes is None else classes
    cell = unit if n == count else np.unique(unit * kinds + kind, return_inverse=True)[1]
    weights = np.ones(count) if cases is None else cases
    sizes = np.maximum(np.bincount(kind, weights, kinds), 1)
    together = np.bincount(cell, weights)[cell]  # the cases that share its scene and its class
    others = 1 - together / sizes[kind]
    shifts = np.bincount(unit, influence / np.where(others > 0, others, 1))  # on leaving each scene out
    variance, independent = (n - 1) / n * float(shifts @ shifts), float(influence @ influence)

    # The supposed case counts for as many as are seen to move together: for a whole scene, if nothing shows.
    crowds = np.bincount(kind, weights * together, kinds) / sizes
    seen = variance / independent if independent > 1e-24 and cases is None else math.inf
    shares = np.bincount(unit, weights * (room.sum(axis=0) / sizes)[kind])
    worth = np.where(crowds < sizes, np.clip(seen, 1 + alike * (crowds - 1), crowds), sizes)
    # One of many small classes is not diluted by the supposed case, which could as well fall in any other.
    dilution = np.where(crowds < sizes, np.minimum(1, 2 * room.sum(axis=0) / (room.sum() or 1)), 1)
    steps = np.max(room * worth / (sizes + worth * dilution), axis=1)
    normal = -float(special.ndtri(TAIL))
    half = max(student_factor(shares) * math.sqrt(variance), normal * math.sqrt(independent))
    down, up = (steps + np.hypot(half, normal * steps)).tolist()
    least, most = (value + room.sum(axis=1) * [-1, 1]).round(12).tolist()
    return Interval(value, max(value - down, least), min(value + up, most), n)


def accuracy_under_priors(
    correct: ArrayLike,
    labels: ArrayLike,
    priors: ArrayLike | None = None,
    scenes: ArrayLike | None = None,
    cases: ArrayLike | None = None,
) -> Interval:
    """The accuracy, as an :class:`Interval`, if the classes came in given proportions.

    Args:
        correct: (N,) whether each case was classified rightly.
        labels: (N,) each case's true class, numbered from 0. Classes without a case are left out.
        priors: A weight for each class. By default they are equal, which gives the balanced accuracy.
        scenes: (N,) a label for each case. Cases with equal labels count as one independent unit.
        cases: (N,) how many cases each entry stands for, of which ``correct`` then counts those that were
            right.

    >>> accuracy_under_priors([1, 1, 1, 0], [0, 0, 0, 1]).value
    0.5
    """
    hits, classes = np.asarray(correct, float), np.asarray(labels)
    if not len(hits):
        return Interval(math.nan, math.nan, math.nan, 0)
    tries = None if cases is None else np.asarray(cases, float)
    counts = np.bincount(classes, tries)
    shares = (counts > 0) * (1.0 if priors is None else np.asarray(priors, float)[: len(counts)])
    shares, counts = shares / shares.sum(), np.maximum(counts, 1)
    recalls = np.bincount(classes, hits) / counts
    strata = _strata(classes, scenes)
    room = np.array([np.bincount(strata, shares * side) for side in (recalls, 1 - recalls)])
    centres = (room[0] / np.maximum(room.sum(axis=0), 1e-300))[strata]
    influence = (shares / counts)[classes] * (hits - centres[classes] * (1 if tries is None else tries))
    value = min(1.0, float(shares @ recalls))
    return influence_interval(value, influence, room, scenes, strata[classes], tries)


def _strata(classes: Array, scenes: ArrayLike | None) -> Array:
    """For each class, the stratum within which its scatter is measured.

    A class of one scene shows no scatter about its own recall, and one of two often shows none. Each sort
    shares a stratum, and the scatter about its mean stands in, which can only overstate the variance.
    """
    strata = np.arange(classes.max() + 1)
    if scenes is not None:
        unit = np.unique(np.asarray(scenes), return_inverse=True)[1]
        classes = np.unique(unit * len(strata) + classes) % len(strata)
    for small in np.bincount(classes) == [[1], [2]]:
        strata[small] = small.argmax()
    return np.asarray(np.unique(strata, return_inverse=True)[1])


def stretched(interval: Interval, factor: float, within: tuple[float, float] = (0, 1)) -> Interval:
    """With each arm ``factor`` times as long, as far as ``within`` allows."""
    if factor == 1:
        return interval
    value, low, high, n = interval
    low, high = np.clip([value + factor * (low - value), value + factor * (high - value)], *within).tolist()
    return Interval(value, low, high, n)


def reuse_factor(error: float) -> float:
    """How much wider an interval must be where the cases also train, or are the gallery for, one another.

    Two cases that decide each other's answers err together, which at most doubles the variance. That part
    fades with the ``error`` rate: for the nearest mean and the nearest neighbour the variance is 1.6 to 1.7
    times the binomial one at an error of a half, up to 1.3 times at a tenth, and no larger at a fiftieth.
    """
    return math.sqrt(1 + min(1.0, 2 * error))


def shown_below(interval: Interval, level: float, among: int) -> bool:
    """Whether the least of ``among`` values is truly below ``level``, by Bonferroni's allowance."""
    factor = float(special.ndtri(TAIL / among) / special.ndtri(TAIL))
    return stretched(interval, factor, (-math.inf, math.inf)).high < level


def confusion(labels: ArrayLike, predicted: ArrayLike, classes: int) -> Array:
    """The confusion matrix of the (N,) true ``labels`` and the ``predicted`` ones, both numbered from 0.

    Returns:
        (``classes``, ``classes`` + 1) counts, with a row for each true class. The last column holds every
        answer that is no class.
    """
    answers = np.asarray(predicted)
    answers = np.where((answers >= 0) & (answers < classes), answers, classes)
    cells = np.asarray(labels) * (classes + 1) + answers
    return np.bincount(cells, minlength=classes * (classes + 1)).reshape(classes, classes + 1)
