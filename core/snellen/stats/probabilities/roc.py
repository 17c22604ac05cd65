"""Sweeping a threshold over scores. A case that was never reported has the score −∞."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from snellen.contracts.arrays import Array
from snellen.stats.class_rates import influence_interval
from snellen.stats.intervals.over_scenes import TAIL, Interval, clopper_pearson, student_factor

_ALIKE = 0.25  # less than for a rate, as a scene seldom scores below all the others. It is set by simulation.


def roc_area(positives: ArrayLike, negatives: ArrayLike) -> float:
    """The area under the ROC curve: the chance that a positive outscores a negative, with ties counted as half.

    ``positives`` and ``negatives`` are the scores of the two classes. If either is empty, the area is NaN.

    >>> roc_area([0.35, 0.8], [0.1, 0.4])
    0.75
    """
    scores, rivals = np.asarray(positives, float), np.sort(np.asarray(negatives, float))
    if not (scores.size and rivals.size):
        return math.nan
    beaten = np.searchsorted(rivals, scores, "left") + np.searchsorted(rivals, scores, "right")
    return float(beaten.mean() / (2 * rivals.size))


def _tallies(scores: Array, positive: Array) -> tuple[Array, Array, Array]:
    """Each case's rank among the distinct scores, and how many positives and negatives have each score."""
    distinct, rank = np.unique(scores, return_inverse=True)
    hits, alarms = (np.bincount(rank[side], minlength=len(distinct)) for side in (positive, ~positive))
    return rank, hits, alarms


def roc_interval(
    scores: ArrayLike, positive: ArrayLike, scenes: ArrayLike | None = None, folds: ArrayLike | None = None
) -> Interval:
    """The ROC area, with an interval from DeLong's influences, which take one sort and no resampling.

    With (N, K) arguments it is the mean area of the columns that have both positives and negatives.
    ``scenes`` labels each case's independent unit (Obuchowski 1997). ``folds`` labels the model that
    scored each case: two models' scores are on different scales, so only cases of one fold are compared.

    Args:
        scores: (N,) or (N, K); higher is more likely positive, and −∞ was never reported.
        positive: In the same shape, whether each case is truly positive.

    Returns:
        An :class:`Interval`, for which one more case is supposed at either extreme.
    """
    return roc_with_influences(scores, positive, scenes, folds)[0]


def roc_with_influences(
    scores: ArrayLike, positive: ArrayLike, scenes: ArrayLike | None = None, folds: ArrayLike | None = None
) -> tuple[Interval, Array]:
    """:func:`roc_interval`, and each case's first-order contribution to the area's error. Those sum to 0."""
    table, truth = np.asarray(scores, float), np.asarray(positive, bool)
    if table.ndim == 1:
        table, truth = table[:, None], truth[:, None]
    areas, influence, classes = [], np.zeros(len(table)), np.zeros(len(table), int)
    parts: list[Array | slice] = [slice(None)]
    if folds is not None and len(names := np.unique(np.asarray(folds))) > 1:
        parts = [np.flatnonzero(np.asarray(folds) == name) for name in names]
    for column, side in zip(table.T, truth.T, strict=True):
        won, pairs = np.zeros((2, len(table)))  # each case's pairs that are rightly ordered, and all of them
        for part in parts:
            own = side[part]
            rank, hits, alarms = _tallies(column[part], own)
            beats, beaten = alarms.cumsum() - alarms / 2, hits.sum() - (hits.cumsum() - hits / 2)
            won[part] = np.where(own, beats[rank], beaten[rank])
            pairs[part] = np.where(own, alarms.sum(), hits.sum())
        if total := pairs.sum() / 2:
            areas.append(float(won.sum() / 2 / total))
            influence += (won - areas[-1] * pairs) / total
            classes[side] = len(areas)
    if not areas:
        return Interval(math.nan, math.nan, math.nan, 0), influence
    area, present = float(np.mean(areas)), np.bincount(classes) > 0
    # A class counts twice: as the positives of its own column, and among the negatives of the others.
    room = np.outer([area, 1 - area], present * min(1, 2 / present.sum()))
    found = influence_interval(area, influence / len(areas), room, scenes, classes, alike=_ALIKE)
    return found.map(lambda end: np.clip(end, 0, 1)), influence / len(areas)


def leads(scores: Array) -> Array:
    """Each of (N, K) scores less the best of the others in its row.

    Scores such as distances, votes or log-likelihoods rank the classes for one sample, but have an offset
    that differs from sample to sample. A lead has none, and so also ranks the samples for one class.

    >>> leads(np.array([[-1.0, -3, -9], [-70, -50, -55]])).tolist()
    [[2.0, -2.0, -8.0], [-20.0, 5.0, -5.0]]
    """
    if scores.shape[1] < 2:
        return scores
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T[:, :, None]
    with np.errstate(invalid="ignore"):  # between two infinite scores
        return np.asarray(scores - np.where(scores == best, second, best))


def placements(scores: Array, positive: Array, folds: Array) -> Array:
    """The share of its own fold's negatives that each case outscores, which puts the folds on one scale."""
    shares = np.empty(len(scores))
    for fold in np.unique(folds):
        rank, _, alarms = _tallies(scores[folds == fold], positive[folds == fold])
        shares[folds == fold] = ((alarms.cumsum() - alarms / 2) / max(1, alarms.sum()))[rank]
    return shares


def roc_curve(scores: ArrayLike, positive: ArrayLike, points: int = 50) -> tuple[Array, Array]:
    """The false-alarm and hit rates at up to ``points`` thresholds, evenly spaced along the curve.

    Args:
        scores: (N,) higher is more likely positive.
        positive: (N,) whether each case is truly positive.

    Returns:
        Two arrays that rise from 0: the false positive rates and the true positive rates.
    """
    _, hits, alarms = _tallies(np.asarray(scores, float), np.asarray(positive, bool))
    x, y = (np.append(0, counts[::-1].cumsum()) / max(1, counts.sum()) for counts in (alarms, hits))
    kept = np.unique(np.searchsorted(x + y, np.linspace(0, x[-1] + y[-1], points)))
    return x[kept], y[kept]


def count_above(scores: ArrayLike, thresholds: ArrayLike) -> Array:
    """How many of the (N,) ``scores`` exceed each of the ``thresholds``, in the shape of those."""
    ordered = np.sort(np.asarray(scores, float))
    return np.asarray(len(ordered) - np.searchsorted(ordered, np.asarray(thresholds, float), "right"))


def threshold_for_count(scores: Sequence[Array], allowed: float) -> Interval:
    """The threshold that ``allowed`` of all the scenes' scores are expected to exceed.

    It is −∞ if there are no more scores than that. The interval comes from the order statistics,
    widened by how unevenly the scores above the threshold fall between the scenes.

    Args:
        scores: An array for each independent scene, such as the scores of its false detections.
        allowed: A count over all the scenes together.

    Returns:
        An :class:`Interval`.
    """
    ordered = np.append(np.sort(np.concatenate(scores))[::-1], -np.inf)

    def at(rank: float) -> float:
        """The threshold with ``rank`` scores above it. Fresh data would put one more there, on average."""
        return float(ordered[min(max(int(rank) - 1, 0), len(ordered) - 1)])

    threshold, n = at(allowed), len(scores)
    if n < 2:
        return Interval(threshold, math.nan, math.nan, n)
    counts = np.array([np.sum(scene >= threshold) for scene in scores])
    # The scenes' scatter is itself an estimate, so it is raised as Student's quantile is above Gauss's.
    allowance = (student_factor(counts) / float(special.ndtri(TAIL))) ** 2
    dispersion = max(1.0, allowance * counts.var(ddof=1) / counts.mean()) if counts.any() else 1.0
    many = 1e9  # so many trials that the binomial interval is the Poisson one
    fewest, most = (dispersion * many * end for end in clopper_pearson(allowed / dispersion, many))
    return Interval(threshold, at(most + 1), at(fewest) if fewest >= 1 else math.nan, n)
