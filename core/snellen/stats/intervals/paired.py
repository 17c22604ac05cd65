"""Comparing two algorithms on the same scenes."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from snellen.contracts.arrays import Array
from snellen.stats.intervals.over_scenes import TAIL, Interval, student_factor


class Gap(NamedTuple):
    """A mean difference over ``n`` scenes, with its standard error.

    ``least_p`` is the smallest one-sided p-value that the data could bear, whatever the t-test says.
    ``skew`` is how much further than Student's its interval reaches, down and up.
    """

    mean: float
    error: float
    n: int
    least_p: float = 0.0
    skew: tuple[float, float] = (0.0, 0.0)

    def critical(self, tail: float) -> float:
        """How many units above the truth the mean falls with the chance ``tail``."""
        return float(special.stdtrit(self.n - 1, 1 - tail)) * self.error if self.n > 1 else math.nan

    @property
    def interval(self) -> Interval:
        low, high = self.mean - self.critical(TAIL), self.mean + self.critical(TAIL)
        # Skew hides how large a difference is, but feigns none between equals, so it does not undo a clear sign.
        return Interval(self.mean, low - self.skew[0] * (low <= 0), high + self.skew[1] * (high >= 0), self.n)

    def p_above(self, level: float) -> float:
        """The one-sided p-value for the true difference being above ``level``."""
        if self.n < 2 or math.isnan(self.mean + self.error):
            return 1.0
        if self.error == 0:
            return self.least_p if self.mean > level else 1.0
        return max(self.least_p, float(special.stdtr(self.n - 1, (level - self.mean) / self.error)))

    def allowing(self, bias: float, doubt: float) -> "Gap":
        """Widened by a further deviation ``doubt``, and then so that its interval reaches ``bias`` further."""
        if self.n < 2 or not (bias or doubt):
            return self
        return self._replace(
            error=math.hypot(self.error, doubt) + abs(bias) / Gap(0, 1, self.n).critical(TAIL)
        )

    def reversed(self) -> "Gap":
        return self._replace(mean=-self.mean, skew=(self.skew[1], self.skew[0]))


def paired_gap(a: ArrayLike, b: ArrayLike) -> Gap:
    """The mean of a − b, over the scenes in which both have a value.

    Where every value is 0 or 1, no p-value is smaller than that of McNemar's exact test. Where every scene
    differs by the same amount, none is smaller than the sign test's.

    Args:
        a, b: Two algorithms' values on the same scenes, in the same order. NaN leaves a scene out.

    Returns:
        A record of the ``mean``, its standard ``error``, the scenes ``n`` and the 95% ``interval``. Its
        ``p_above(level)`` is the one-sided p-value for a true difference above that level.

    >>> round(2 * paired_gap([1] * 15 + [0] * 5, [0] * 15 + [1] * 5).p_above(0), 5)
    0.04139
    """
    values = np.array([a, b], float)
    values = values[:, np.isfinite(values).all(axis=0)]
    differences, n = values[0] - values[1], values.shape[1]
    if n < 2:
        return Gap(float(differences[0]) if n else math.nan, math.nan, n)
    constant = np.ptp(differences) <= 1e-12 * np.abs(values).max()
    least = 0.0
    if constant or np.isin(np.abs(values), (0, 1)).all():
        wins, losses = int(np.sum(differences > 0)), int(np.sum(differences < 0))
        least = float(special.bdtr(min(wins, losses), wins + losses, 0.5)) if wins + losses else 0.0
    error = 0.0 if constant else float(differences.std(ddof=1)) / math.sqrt(n)
    return Gap(float(differences.mean()), error, n, least)


def pseudo_values(values: Array, power: float, log: bool, weights: Array | None = None) -> Array:
    """The jackknife's stand-in for each scene's share in a power mean, or in its logarithm.

    Their mean is that figure. Paired like plain values, they test the figure itself, in which a few
    bad scenes may count for much. A scene that has no value has the weight 0.
    """
    n = values.shape[-1]
    weights = np.ones(n) if weights is None else weights
    if power == 1 and not log and not np.ptp(weights):
        return values
    with np.errstate(all="ignore"):
        terms = np.where(weights > 0, weights * (np.log(values) if power == 0 else values**power), 0)
        means = (terms.sum() - np.append(terms, 0)) / (weights.sum() - np.append(weights, 0))
        pooled = np.exp(means) if power == 0 else means ** (1 / power)
        pooled = np.log(pooled) if log else pooled
    return np.asarray(pooled[-1] + (n - 1) * (pooled[:-1].mean() - pooled[:-1]) if n > 1 else pooled[-1:])


def weighed(gap: Gap, values: Array, power: float, weights: Array | None = None) -> Gap:
    """The gap between the power means of (2, n) values, widened as far as a few scenes dominate them."""
    terms = np.ones(values.shape) if weights is None else weights
    if power not in (0, 1) and (values[terms > 0] > 0).all():
        terms = terms * np.where(terms > 0, values, 1) ** power
    if gap.n < 2 or not np.ptp(terms):
        return gap
    shares = (terms / terms.sum(axis=1, keepdims=True)).max(axis=0)
    return gap._replace(error=gap.error * student_factor(shares) / student_factor(np.ones(gap.n)))


def holm(p_values: ArrayLike) -> Array:
    """The (N,) ``p_values`` under Holm's correction, so that the chance of any false discovery is the level used.

    >>> holm([0.01, 0.04, 0.03]).round(2)
    array([0.03, 0.06, 0.06])
    """
    p = np.asarray(p_values, float)
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)))
    return adjusted
