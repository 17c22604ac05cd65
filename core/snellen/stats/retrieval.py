"""Scoring the order in which a gallery's items lie from a query."""

from typing import NamedTuple

import numpy as np

from snellen.contracts.arrays import Array


class Ranking(NamedTuple):
    """One query's scores, each from 0 to 1, or NaN if nothing in the gallery is relevant.

    Attributes:
        accuracy: Whether the nearest item is relevant.
        bullseye: The share of the R relevant items that lie among the 2R nearest.
        average_precision: The mean, over the relevant items, of the precision down to each.
    """

    accuracy: float
    bullseye: float
    average_precision: float


def rank(distances: Array, relevant: Array) -> Ranking:
    """Score (N,) distances against which items are ``relevant``.

    Ties are scored by their expectation over every order, so that the order of the files decides nothing.

    >>> rank(np.array([1.0, 2, 3, 4, 5]), np.array([False, True, False, False, True]))
    Ranking(accuracy=0.0, bullseye=0.5, average_precision=0.45)
    """
    total = int(relevant.sum())
    if not total:
        return Ranking(np.nan, np.nan, np.nan)
    _, tie, sizes = np.unique(distances, return_inverse=True, return_counts=True)
    hits = np.bincount(tie, relevant)
    # For each place in the order: the chance that it holds a relevant item and, if so, how many lie before.
    chance = np.repeat(hits / sizes, sizes)
    places = np.arange(len(chance))
    into_tie = places - np.repeat(np.cumsum(sizes) - sizes, sizes)
    before = np.repeat(np.cumsum(hits) - hits, sizes)
    before += into_tie * np.repeat((hits - 1) / np.maximum(sizes - 1, 1), sizes)
    precision = chance @ ((before + 1) / (places + 1)) / total
    return Ranking(
        float(chance[0]), min(1.0, float(chance[: 2 * total].sum() / total)), min(1.0, float(precision))
    )
