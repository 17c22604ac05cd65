"""Whether stated probabilities come true.

``scenes`` labels each case with its independent unit. Without it, every case is its own.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.stats.intervals.over_scenes import Interval, rate_interval, student_factor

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
    """The reliability diagram: each bin's mean stated probability, and how often it came true.

    Args:
        probability: (N,) as stated, from 0 to 1.
        correct: (N,) whether each case came true.
        scenes: (N,) a label for each case. Cases with equal labels count as one independent unit.
        bins: The most bins. Each holds about as many cases as the others.

    Returns:
        For each bin that has cases, ``(stated, observed)``: a number and an :class:`Interval`.
    """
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
    on average for an honest forecaster.

    Args:
        probability, correct, scenes, bins: As for :func:`reliability`.

    Returns:
        An :class:`Interval`, from 0 to 1.
    """
    cases, stated, successes = _sums(probability, correct, scenes, bins)
    if cases.shape[1] == 1:  # one scene: its cases stand in for units, and there is no interval
        alone = calibration_error(probability, correct, None, bins).value if cases.sum() > 1 else np.nan
        return Interval(alone, np.nan, np.nan, int(cases.any()))
    residuals = successes - stated
    square = float(_squared_gap(_moments(cases, residuals).sum(axis=2)))
    along, offset, common = _noise(cases, residuals, successes, square)
    factor = student_factor(cases.sum(axis=0))
    root, reach = math.sqrt(max(square + offset, offset / 2)), factor * math.sqrt(along)
    # Scenes that differ in all bins at once can hide a gap of that sort, and then show no direction for it.
    hidden = math.sqrt(max(square + common, common / 4)) + factor * math.sqrt(common)
    low, high = max(root - reach, 0) ** 2 - offset, max((root + reach) ** 2 - offset, hidden**2)
    return Interval(square, low, high, cases.shape[1]).map(lambda value: np.sqrt(np.clip(value, 0, 1)))


def calibration_by_scene(
    probability: ArrayLike, correct: ArrayLike, scenes: ArrayLike | None = None
) -> Array:
    """A stand-in for each scene's own :func:`calibration_error`, in sorted order. Their mean is the error.

    They are the jackknife's values of the squared gap, carried through the root by its slope. That is infinite at
    0, so it is taken no nearer to 0 than the squared gap's standard error.
    """
    cases, stated, successes = _sums(probability, correct, scenes, BINS)
    if (n := cases.shape[1]) == 1:
        return np.array([calibration_error(probability, correct, scenes).value])
    moments = _moments(cases, successes - stated)
    square = np.clip(_squared_gap(moments.sum(axis=2)), 0, 1)
    without = _squared_gap(moments.sum(axis=2, keepdims=True) - moments)
    shifts = (n - 1) * (without.mean() - without)
    root = math.sqrt(max(square, shifts.std(ddof=1) / math.sqrt(n)))
    return np.asarray(math.sqrt(square) + shifts / (2 * root or 1))


def _moments(cases: Array, residuals: Array) -> Array:
    return np.array([cases, cases**2, residuals, residuals**2])


def _squared_gap(totals: Array) -> Array:
    """From the (4, bins, ...) totals of :func:`_moments` over some scenes."""
    counts, own_pairs, residuals, own_products = totals
    pairs = counts**2 - own_pairs
    gaps = (residuals**2 - own_products) / np.where(pairs > 0, pairs, np.inf)
    return np.asarray((counts * gaps).sum(axis=0) / counts.sum(axis=0))


def _noise(cases: Array, residuals: Array, successes: Array, square: float) -> tuple[float, float, float]:
    """λ and τ, such that the estimate of a squared gap D has the variance 4λ(D + τ); and the greater of λ
    and the variance of a gap that is common to all bins.

    The root of D + τ then has the variance λ whatever D is, which a symmetric interval needs. Both come from
    the jackknife's covariance Σ of the bins' gaps: λ is the variance along the gap, and 4λτ = 2 tr Σ².
    """
    counts, total, scenes = cases.sum(axis=1), cases.sum(), cases.shape[1]
    gaps, weights = residuals.sum(axis=1) / counts, np.sqrt(counts / total)
    others = counts[:, None] - cases
    shifts = (residuals - gaps[:, None] * cases) / np.maximum(others, 1)
    # A bin that one scene fills may owe its whole gap to that scene.
    effects = weights[:, None] * np.where(others > 0, shifts, gaps[:, None])
    covariance = (scenes - 1) / scenes * effects @ effects.T
    # Independent cases set a floor. Two further cases of each outcome keep it above 0 where all came true.
    rates = successes.sum(axis=1) / counts
    binomial = (rates * (1 - rates) + 2 / (total + 4)) / total
    own = ((scenes - 1) / scenes) ** 2 * np.sum((effects**2).sum(axis=0) ** 2)  # would bias tr Σ² upwards
    trace = max(np.trace(covariance), binomial.sum())
    trace_of_square = max(np.sum(covariance**2) - own, trace**2 / len(counts), binomial @ binomial)
    direction, signal = weights * gaps, max(square, 0)
    # ‖Σu‖ for uᵀΣu, as noise turns the measured direction u away from that in which the scenes differ.
    in_direction = np.linalg.norm(covariance @ direction) / (np.linalg.norm(direction) or 1)
    seen = min(1, 1.25 * signal / (signal + trace / 4))  # how far that direction is more than noise
    along = max(in_direction * seen, trace_of_square / trace, weights**2 @ binomial)
    common = max(along, weights @ covariance @ weights)
    return float(along), float(trace_of_square / (2 * along)), float(common)
