"""Thresholds on a score that keep a promise on fresh data, with 95% confidence.

This is Learn then Test (Angelopoulos et al., 2021): thresholds are tested in an order that the outcomes
do not decide, each by a one-sided Clopper–Pearson bound, so trying many costs no confidence.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from snellen.contracts.arrays import Array

RISK = 0.05  # the chance that a promise is false

_THRESHOLDS = 200
_MOST_STARTS = 4


class Promise(NamedTuple):
    """Accept every sample whose score is at least ``threshold``.

    ``bound`` is the most that the error then is, or the least that the recall is.
    """

    threshold: float
    bound: float


def threshold_for_error(
    scores: ArrayLike, wrong: ArrayLike, most: float, groups: ArrayLike | None = None
) -> Promise | None:
    """The laxest threshold on a score that keeps the error rate of the accepted samples low, with 95% confidence.

    The method is Learn then Test (Angelopoulos et al., 2021), so the promise holds on fresh data.

    Args:
        scores: (N,) higher is surer. NaN and −∞ are never accepted.
        wrong: (N,) whether each sample is an error.
        most: The greatest share of the accepted samples that may be wrong. For a precision of p, it is 1 − p.
        groups: (N,) a label for each sample. Samples with equal labels count as one independent unit.

    Returns:
        A :class:`Promise`, or None if these samples cannot show that any threshold will do.

    >>> threshold_for_error(np.arange(400), np.arange(400) < 100, 0.05).threshold
    93.0
    """
    values = np.asarray(scores, float)
    order = np.flatnonzero(values > -np.inf)
    order = order[np.argsort(-values[order], kind="stable")]
    values, errors, units = values[order], np.asarray(wrong, float)[order], _units(groups, order)
    ends = _spread(np.flatnonzero(np.r_[values[1:] != values[:-1], len(values) > 0]) + 1)
    if not len(ends):
        return None
    rates, sizes, fewest = np.transpose(list(_accepted(errors, units, ends)))
    # One early mistake would stop a single sequence, so the risk is shared among a few places to start at.
    # A sequence that reaches the next start brings its share along (Wiens's fallback procedure).
    starts = int(np.clip(1 + math.log(fewest.max() / samples_to_promise(most), 4), 1, _MOST_STARTS))
    first = ends[np.argmax(fewest >= min(samples_to_promise(most, RISK / starts), fewest.max()))]
    places = np.searchsorted(ends, np.geomspace(first, ends[-1], starts, endpoint=False).round())
    risk, best = 0.0, None
    for place, share in enumerate(np.bincount(places, minlength=len(ends)) * RISK / starts):
        risk += share
        if risk and (bound := _upper(rates[place], sizes[place], risk)) <= most:
            best = Promise(float(values[ends[place] - 1]), bound)
        else:
            risk = 0.0
    return best


def threshold_for_recall(scores: ArrayLike, least: float, groups: ArrayLike | None = None) -> Promise | None:
    """The strictest threshold that at least the share ``least`` of the true cases reach, with 95% confidence.

    Args:
        scores: (N,) one for each true case: NaN or −∞ if it was not found at all.
        groups: (N,) a label for each case. Cases with equal labels count as one independent unit.

    Returns:
        A :class:`Promise`, or None if these cases cannot show that any threshold will do.

    >>> threshold_for_recall(np.arange(100), 0.9).threshold
    4.0
    """
    values = np.nan_to_num(np.asarray(scores, float), nan=-np.inf, neginf=-np.inf, posinf=np.inf)
    order = np.argsort(values, kind="stable")
    values, units, best = values[order], _units(groups, order), None
    below = np.flatnonzero(values > np.r_[-np.inf, values[:-1]])  # how many each threshold would miss
    for missed in _spread(below[below <= (1 - least) * len(values)]):
        errors = (np.arange(len(values)) < missed).astype(float)
        rate, size, _ = next(_accepted(errors, units, np.array([len(values)])))
        if (bound := _upper(rate, size, RISK)) > 1 - least:
            break
        best = Promise(float(values[missed]), 1 - bound)
    return best


def samples_to_promise(error: float, risk: float = RISK) -> int:
    """The fewest independent samples that can show so low an ``error``, which they do if none is wrong.

    ``error`` is a fraction, and ``risk`` is the accepted chance that the promise is false.

    >>> samples_to_promise(0.05)
    59
    """
    return math.ceil(math.log(risk) / math.log1p(-error))


def _units(groups: ArrayLike | None, order: Array) -> Array | None:
    """The groups of the samples in ``order``, numbered from 0, or None if no two share one."""
    if groups is None:
        return None
    names, units = np.unique(np.asarray(groups)[order], return_inverse=True)
    return units if len(names) < len(units) else None


def _spread(counts: Array) -> Array:
    """At most ``_THRESHOLDS`` of these rising counts, evenly spaced in their roots, with the first and the last."""
    if len(counts) <= _THRESHOLDS:
        return counts
    wanted = np.linspace(math.sqrt(counts[0]), math.sqrt(counts[-1]), _THRESHOLDS) ** 2
    return np.asarray(counts[np.unique(np.searchsorted(counts, wanted.round()))])


def _accepted(errors: Array, units: Array | None, ends: Array) -> Iterator[tuple[float, float, float]]:
    """For the samples up to each end: their error rate, their effective number, and the least that could be.

    The effective number is that of independent samples which would scatter as the groups do. Rare groups that
    go wrong as a whole may all be absent, so one such group is supposed: in the scatter, and in the rate as far
    as Clopper–Pearson's bound, which supposes one more effective sample, does not.
    """
    if units is None:
        yield from zip(np.cumsum(errors)[ends - 1] / ends, ends, ends, strict=True)
        return
    wrong, sizes = np.zeros((2, units.max() + 1))
    for start, end in zip([0, *ends], ends, strict=False):
        wrong += np.bincount(units[start:end], errors[start:end], len(sizes))
        sizes += np.bincount(units[start:end], minlength=len(sizes))
        crowd = float(sizes @ sizes) / end  # the size of the average sample's group
        rate = (wrong.sum() + crowd) / (end + crowd)
        scatter = float(np.sum((wrong - rate * sizes) ** 2)) + (crowd * (1 - rate)) ** 2
        effect = max(scatter / max((end + crowd) * rate * (1 - rate), 1e-12), 1.0)
        yield (wrong.sum() + max(crowd - effect, 0)) / end, end / effect, end / crowd


def _upper(rate: float, size: float, risk: float) -> float:
    return float(special.betaincinv(rate * size + 1, (1 - rate) * size, 1 - risk)) if rate < 1 else 1.0
