"""The rule that turns scored candidate pairs into one-to-one matches."""

import numpy as np

from snellen.contracts.arrays import Array


def best_rivals(a: Array, b: Array, score: Array) -> Array:
    """For each candidate pair, the best score of any other pair that shares a point with it; −∞ if none does.

    Args:
        a, b: (N,) each pair's index in the first and in the second set of points.
        score: (N,) higher is better.

    >>> best_rivals(np.array([0, 0, 1, 2]), np.array([0, 1, 1, 2]), np.array([0.9, 0.5, 0.7, 0.1]))
    array([ 0.5,  0.9,  0.5, -inf])
    """
    return np.asarray(np.maximum(_best_other(a, score), _best_other(b, score)))


def _best_other(owner: Array, score: Array) -> Array:
    best, second = np.full((2, owner.max(initial=0) + 1), -np.inf)
    np.maximum.at(best, owner, score)
    leading = score == best[owner]
    alone = leading & (np.bincount(owner[leading], minlength=len(best)) == 1)[owner]
    np.maximum.at(second, owner[~alone], score[~alone])
    return np.asarray(np.where(alone, second[owner], best[owner]))


def accepted(score: Array, rival: Array, rho: float, delta: float, *, prethreshold: bool = False) -> Array:
    """(N,) which pairs have a ``score`` of at least ``rho``, and beat their best rival by more than ``delta``.

    ``rival`` is from :func:`best_rivals`. With ``prethreshold``, a rival below ``rho`` does not count.
    """
    unique = score - rival > delta
    return np.asarray((score >= rho) & (unique | (rival < rho) if prethreshold else unique))
