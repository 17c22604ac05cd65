"""95% intervals whose independent unit is the scene. Every argument has one entry for each scene."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from snellen.contracts.arrays import Array

TAIL = 0.025


class Interval(NamedTuple):
    """A value and its 95% interval over ``n`` scenes. What cannot be told is NaN."""

    value: float
    low: float
    high: float
    n: int

    def map(self, function: Callable[[float], float]) -> "Interval":
        """The interval of a monotonic function of the value."""
        with np.errstate(all="ignore"):
            value, one, other = (float(function(np.float64(x))) for x in self[:3])
        return Interval(value, *((other, one) if one > other else (one, other)), self.n)


def _student(scenes: float) -> float:
    return float(special.stdtrit(scenes - 1, 1 - TAIL))


def mean_interval(values: ArrayLike) -> Interval:
    """The mean, with Student's interval. Scenes whose value is NaN are left out, and out of ``n``."""
    kept = np.asarray(values, float)
    kept = kept[~np.isnan(kept)]
    if len(kept) < 2:
        return Interval(float(kept[0]) if len(kept) else math.nan, math.nan, math.nan, len(kept))
    mean, half = float(kept.mean()), _student(len(kept)) * float(kept.std(ddof=1)) / math.sqrt(len(kept))
    return Interval(mean, mean - half, mean + half, len(kept))


def pooled_interval(statistic: Callable[..., Array], *sums: ArrayLike) -> Interval:
    """A function of totals over all scenes, with the delete-one-scene jackknife's interval.

    Args:
        statistic: Takes one total for each of ``sums``, and must work elementwise on arrays of them.
        sums: Each scene's contribution. A scene that contributes only zeros is left out of ``n``.
    """
    table = np.array(sums, float)
    table = table[:, table.any(axis=0)]
    n, totals = table.shape[1], table.sum(axis=1)
    with np.errstate(all="ignore"):
        value = float(statistic(*totals))
        if n < 2:
            return Interval(value, math.nan, math.nan, n)
        without = statistic(*(totals[:, None] - table))
        half = _student(n) * math.sqrt((n - 1) * float(np.var(without)))
    return Interval(value, value - half, value + half, n)


def ratio_interval(numerators: ArrayLike, denominators: ArrayLike) -> Interval:
    """The ratio of two positive totals. The interval is found for its logarithm, as such ratios are skewed."""
    logarithm = pooled_interval(lambda top, bottom: np.log(top / bottom), numerators, denominators)
    if logarithm.value == -math.inf and logarithm.n > 1:
        return Interval(0.0, 0.0, 0.0, logarithm.n)
    return logarithm.map(np.exp)


def rms_interval(sums_of_squares: ArrayLike, counts: ArrayLike) -> Interval:
    """The root mean square over all items of all scenes."""
    return ratio_interval(sums_of_squares, counts).map(np.sqrt)


def clopper_pearson(hits: float, trials: float) -> tuple[float, float]:
    """The exact interval of a rate from independent trials. The counts may be fractional.

    >>> [round(end, 4) for end in clopper_pearson(3, 300)]
    [0.0021, 0.0289]
    """
    low = special.betaincinv(hits, trials - hits + 1, TAIL) if hits > 0 else 0.0
    high = special.betaincinv(hits + 1, trials - hits, 1 - TAIL) if hits < trials else 1.0
    return float(low), float(high)


def rate_interval(hits: ArrayLike, trials: ArrayLike, *, equal_scenes: bool = False) -> Interval:
    """A rate whose trials come in scenes, by Clopper–Pearson on an effective number of trials.

    That number is the one at which independent trials would scatter as the scenes do, reduced for the
    scatter's own uncertainty (Korn & Graubard 1998), and never more than the real number.

    Args:
        equal_scenes: Average the scenes' own rates, in place of pooling their trials.
    """
    successes, counts = np.asarray(hits, float), np.asarray(trials, float)
    successes, counts = successes[counts > 0], counts[counts > 0]
    n = len(counts)
    if n == 0:
        return Interval(math.nan, math.nan, math.nan, 0)
    rates = successes / counts
    weights = np.full(n, 1 / n) if equal_scenes else counts / counts.sum()
    rate = float(rates.mean() if equal_scenes else successes.sum() / counts.sum())
    if n == 1:
        return Interval(rate, math.nan, math.nan, 1)
    effective = 1 / float(np.sum(weights**2 / counts))  # if every trial were independent
    variance = (n - 1) / n * float(np.sum((weights * (rates - rate) / (1 - weights)) ** 2))
    if variance > 0:
        allowance = (_student(max(counts.sum(), n)) / _student(n)) ** 2
        effective = min(effective, allowance * rate * (1 - rate) / variance)
    return Interval(rate, *clopper_pearson(rate * effective, effective), n)
