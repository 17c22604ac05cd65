"""Whether stated probabilities come true.

``scenes`` labels each case with its independent unit. Without it, every case is its own.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.stats.intervals import Interval, pooled_interval, rate_interval

BINS = 10


class Bin(NamedTuple):
    stated: float
    observed: Interval


def equal_count_bins(stated: Array, bins: int = BINS) -> Array:
    """Each case's bin. Equal probabilities share one, and no bin is empty."""
    _, value, counts = np.unique(stated, return_inverse=True, return_counts=True)
    # By the middle of each run of equal values, so that a great many 1s do not swallow all below them.
    middles = (counts.cumsum() - counts / 2) / max(1, len(stated))
    return np.unique((middles * bins).astype(int), return_inverse=True)[1][value]


def _sums(probability: ArrayLike, correct: ArrayLike, scenes: ArrayLike | None, bins: int) -> Array:
    """(3, bins, scenes) the cases, stated probabilities and successes. Bins hold equal counts, ties aside."""
    stated, outcome = np.asarray(probability, float), np.asarray(correct, float)
    unit = np.arange(len(stated)) if scenes is None else np.unique(np.asarray(scenes), return_inverse=True)[1]
    group = equal_count_bins(stated, bins)
    shape = (group.max(initial=0) + 1, unit.max(initial=0) + 1)
    cell = group * shape[1] + unit
    return np.array(
        [np.bincount(cell, w, shape[0] * shape[1]).reshape(shape) for w in (None, stated, outcome)]
    )


def reliability(
    probability: ArrayLike, correct: ArrayLike, scenes: ArrayLike | None = None, bins: int = BINS
) -> list[Bin]:
    """The reliability diagram: each bin's mean stated probability, and how often it came true."""
    cases, stated, successes = _sums(probability, correct, scenes, bins)
    return [
        Bin(float(p.sum() / n.sum()), rate_interval(hits, n))
        for n, p, hits in zip(cases, stated, successes, strict=True)
        if n.any()
    ]


def calibration_error(
    probability: ArrayLike, correct: ArrayLike, scenes: ArrayLike | None = None, bins: int = BINS
) -> Interval:
    """The RMS gap between stated and true probability, without the part that sampling noise adds.

    Each bin's squared gap is estimated from products of residuals of different scenes, so that it is 0
    on average for an honest forecaster. The interval is the jackknife's.
    """
    cases, stated, successes = _sums(probability, correct, scenes, bins)
    if cases.shape[1] == 1:  # one scene: its cases stand in for units, and there is no interval
        alone = calibration_error(probability, correct, None, bins).value if cases.sum() > 1 else np.nan
        return Interval(alone, np.nan, np.nan, int(cases.any()))
    residuals = successes - stated

    def mean_square(*totals: Array) -> Array:
        n, nn, r, rr = np.split(np.array(totals), 4)
        pairs = n**2 - nn
        return np.asarray((n * (r**2 - rr) / np.where(pairs > 0, pairs, np.inf)).sum(axis=0) / n.sum(axis=0))

    square = pooled_interval(mean_square, *cases, *cases**2, *residuals, *residuals**2)
    return square.map(lambda value: np.sqrt(np.clip(value, 0, 1)))
