"""Rates of classified cases. ``scenes`` labels each case's independent unit; without it, each is its own."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from snellen.contracts.arrays import Array
from snellen.stats.intervals import TAIL, Interval, clopper_pearson, pooled_interval, rate_interval


def scene_totals(values: ArrayLike, scenes: ArrayLike | None) -> tuple[Array, Array]:
    """Each scene's sum of ``values`` and its number of cases, in the order of the scenes' labels."""
    cases = np.asarray(values, float)
    if scenes is None:
        return cases, np.ones(len(cases))
    unit = np.unique(np.asarray(scenes), return_inverse=True)[1]
    return np.bincount(unit, cases), np.bincount(unit).astype(float)


def case_rate(hits: ArrayLike, scenes: ArrayLike | None = None) -> Interval:
    """The share of the cases that are hits: Clopper–Pearson's interval where the cases are independent."""
    totals, counts = scene_totals(hits, scenes)
    if len(counts) > 1 and counts.max() == 1:
        return Interval(float(totals.mean()), *clopper_pearson(totals.sum(), len(counts)), len(counts))
    if len(counts) > 1 and totals.sum() in (0, counts.sum()):  # nothing shows how alike a scene's cases are
        return case_rate(totals > 0)
    return rate_interval(totals, counts)


def case_mean(values: ArrayLike, scenes: ArrayLike | None = None) -> Interval:
    """The mean over the cases, with the jackknife's interval over their scenes."""
    return pooled_interval(np.divide, *scene_totals(values, scenes))


def influence_interval(value: float, influence: Array, scenes: ArrayLike | None, trials: float) -> Interval:
    """A statistic from 0 to 1, given each case's first-order contribution to its error.

    The interval is Clopper–Pearson's, on the number of trials at which a rate has the same variance.
    Where no variance can be seen, as with a perfect score, that number is ``trials`` or the number of scenes.
    """
    totals = scene_totals(influence, scenes)[0]
    n, value = len(totals), min(max(value, 0.0), 1.0)
    if n < 2:
        return Interval(value, math.nan, math.nan, n)
    variance = (
        n / (n - 1) * float(totals @ totals) * (special.stdtrit(n - 1, TAIL) / special.ndtri(TAIL)) ** 2
    )
    effective = value * (1 - value) / variance if variance > 1e-20 else min(trials, n)
    return Interval(value, *clopper_pearson(value * effective, effective), n)


def accuracy_under_priors(
    correct: ArrayLike, labels: ArrayLike, priors: ArrayLike | None = None, scenes: ArrayLike | None = None
) -> Interval:
    """The accuracy if the classes came in the proportions ``priors``; by default, equally often.

    ``labels`` index ``priors``. Classes without a case are left out.

    >>> accuracy_under_priors([1, 1, 1, 0], [0, 0, 0, 1]).value
    0.5
    """
    hits, classes = np.asarray(correct, float), np.asarray(labels)
    counts = np.bincount(classes)
    shares = (counts > 0) * (1.0 if priors is None else np.asarray(priors, float)[: len(counts)])
    weights = (shares / shares.sum())[classes] / counts[classes]
    recalls = np.bincount(classes, hits)[classes] / counts[classes]
    value, trials = float(weights @ hits), 1 / float(weights @ weights)
    found = influence_interval(value, weights * (hits - recalls), scenes, trials)
    # A small class that is all right or all wrong shows no variance, but its rate is still uncertain.
    smoothed = (recalls * counts[classes] + 1) / (counts[classes] + 2)
    hidden = float(np.sum(weights**2 * smoothed * (1 - smoothed) * np.isin(recalls, (0, 1))))
    if not 0 < value < 1 or found.n < 2:
        return found
    arms = np.hypot(np.array(found[1:3]) - value, special.ndtri(TAIL) * math.sqrt(hidden))
    return Interval(value, max(0.0, value - arms[0]), min(1.0, value + arms[1]), found.n)


def confusion(labels: ArrayLike, predicted: ArrayLike, classes: int) -> Array:
    """(classes, classes + 1) counts, a row for each true class. The last column holds every other answer."""
    answers = np.asarray(predicted)
    answers = np.where((answers >= 0) & (answers < classes), answers, classes)
    cells = np.asarray(labels) * (classes + 1) + answers
    return np.bincount(cells, minlength=classes * (classes + 1)).reshape(classes, classes + 1)
