"""Scoring the order in which a gallery's items lie from a query."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import special

from snellen.contracts.arrays import Array

_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


class Ranking(NamedTuple):
    """A query's scores, each from 0 to 1, or NaN if nothing in the gallery is relevant.

    Attributes:
        accuracy: Whether the nearest item is relevant.
        bullseye: The share of the R relevant items that lie among the 2R nearest.
        average_precision: The mean, over the relevant items, of the precision down to each.
    """

    accuracy: Any
    bullseye: Any
    average_precision: Any


def recall_at(distances: Array, relevant: Array, counts: Sequence[int]) -> Array:
    """(Q, counts) whether a relevant item is among a query's k nearest, for each k of ``counts``.

    That is the Recall@k of metric learning. Ties and queries with nothing to find are as for :func:`rank`.

    Args:
        distances, relevant: (Q, N) from each query to each item, and whether that item is a right answer.

    >>> recall_at(np.array([[1.0, 2, 2, 3]]), np.array([[False, True, False, True]]), [1, 2, 3]).tolist()
    [[0.0, 0.5, 1.0]]
    """
    first = np.where(relevant, distances, np.inf).min(axis=1, keepdims=True)
    level = distances == first
    nearer, tied, hits = (
        part.sum(axis=1, keepdims=True) for part in (distances < first, level, level & relevant)
    )
    # The chance that the tie's first few places all hold other items.
    places = np.arange(max(counts))
    others = np.where(
        places < nearer, 1, (tied - hits - places + nearer) / np.maximum(tied - places + nearer, 1)
    )
    found = 1 - np.cumprod(others.clip(0, 1), axis=1)[:, np.subtract(counts, 1)]
    return np.where(relevant.any(axis=1, keepdims=True), found, np.nan)


def rank(distances: Array, relevant: Array) -> Ranking:
    """Score (N,) ``distances`` against which items are ``relevant``. (Q, N) tables give arrays of Q scores.

    Ties are scored by their expectation over every order, so that the order of the files decides nothing.

    >>> rank(np.array([1.0, 2, 3, 4, 5]), np.array([False, True, False, False, True]))
    Ranking(accuracy=0.0, bullseye=0.5, average_precision=0.45)
    """
    table, wanted = np.atleast_2d(distances), np.atleast_2d(relevant).astype(bool, copy=False)
    totals = wanted.sum(axis=1)
    query, ends = np.repeat(np.arange(len(table)), totals), totals.cumsum().tolist()
    # For each relevant item, how many items are nearer and how many are no further: all, and relevant ones.
    counts, own = np.empty((4, len(query))), table[wanted]
    for ordered, start, end in zip(np.sort(table), [0, *ends], ends, strict=False):
        found = np.sort(own[start:end])
        counts[:, start:end] = [
            among.searchsorted(found, side) for among in (ordered, found) for side in _SIDES
        ]
    nearer, reach, before, hits = counts
    tied = reach - nearer
    # It is as likely to have any place in its tie, and each place before it there holds this much of a hit.
    rivals = (hits - before - 1) / np.maximum(tied - 1, 1)
    harmonic = np.where(tied > 1, special.digamma(reach + 1) - special.digamma(nearer + 1), 1 / reach)
    precision = rivals + (before + 1 - rivals * (nearer + 1)) * harmonic / tied
    inside = np.clip((2 * totals[query] - nearer) / tied, 0, 1)
    sums = [
        np.bincount(query, part, len(table))
        for part in ((nearer == 0) / tied * totals[query], inside, precision)
    ]
    scores = np.minimum(np.array(sums) / np.where(totals > 0, totals, np.nan), 1)
    return Ranking(*(scores[:, 0].tolist() if np.ndim(distances) == 1 else scores))
