"""Temperature scaling (Guo et al., ICML 2017), and the log loss that it minimises."""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from snellen.contracts.arrays import Array
from snellen.stats.class_rates import scene_totals
from snellen.stats.intervals.over_scenes import Interval, student_factor

FLOOR = 1e-15  # a stated 0 counts as this, or one mistake would make the loss infinite
_INVERSES = (1 / 200, 50.0)  # of the softest and the sharpest temperature that are tried
_LEAST_EXPONENT = -600.0  # exp of less is near to subnormal, and slow


def log_losses(probabilities: Array, labels: Array) -> Array:
    """Each case's −ln P(true class), from (N, K) probabilities."""
    return np.asarray(-np.log(np.maximum(probabilities[np.arange(len(labels)), labels], FLOOR)))


def with_temperature(probabilities: Array, temperature: float) -> Array:
    """(N, classes) ``probabilities`` raised to the power 1/``temperature`` and normalised. Above 1 softens them.

    >>> with_temperature(np.array([[0.9, 0.1]]), 2).round(2)
    array([[0.75, 0.25]])
    """
    return np.asarray(special.softmax(np.log(np.maximum(probabilities, FLOOR)) / temperature, axis=1))


class _Slopes:
    """The derivatives of each case's log loss by 1 / temperature, in which the loss is convex."""

    def __init__(self, probabilities: Array, labels: Array) -> None:
        logits = np.log(np.maximum(probabilities, FLOOR)).T
        self._logits = np.ascontiguousarray(logits - logits.max(axis=0))
        self._own = self._logits[labels, np.arange(len(labels))]

    def __call__(self, inverse: float) -> tuple[Array, float]:
        """Each slope, and the variance of their sum if the scaled probabilities are honest."""
        weights = np.exp(np.maximum(inverse * self._logits, _LEAST_EXPONENT))
        totals = weights.sum(axis=0)
        weights *= self._logits
        means = weights.sum(axis=0) / totals
        variances = np.einsum("kn,kn->n", weights, self._logits) / totals - means**2
        return means - self._own, max(float(variances.sum()), 1e-300)

    def reaching(self, deviations: float, softest: float, sharpest: float) -> float:
        """The inverse at which the slopes sum to so many standard deviations, or else the nearer limit."""

        @functools.cache
        def excess(logarithm: float) -> float:
            slopes, variance = self(math.exp(logarithm))
            return math.asinh(slopes.sum() / math.sqrt(variance)) - math.asinh(deviations)

        ends = math.log(softest), math.log(sharpest)
        if excess(ends[0]) >= 0 or excess(ends[1]) <= 0:
            return softest if excess(ends[0]) >= 0 else sharpest
        return math.exp(optimize.brentq(excess, *ends, xtol=1e-5))


def fit_temperature(probabilities: Array, labels: Array) -> float:
    """The temperature with the least log loss, for :func:`with_temperature` (Guo et al., ICML 2017).

    Args:
        probabilities: (N, classes) as the classifier stated them.
        labels: (N,) each true class, numbered from 0.

    Returns:
        A number from 0.02 to 200. Above 1, the classifier was overconfident.
    """
    return 1 / _Slopes(probabilities, labels).reaching(0, *_INVERSES)


def temperature_influences(probabilities: Array, labels: Array, temperature: float) -> Array:
    """Each case's first-order contribution to the error of the best ``temperature``. They sum to 0."""
    slopes, curvature = _Slopes(probabilities, labels)(1 / temperature)
    return np.asarray((slopes - slopes.mean()) * temperature**2 / curvature)


def temperature_interval(
    probabilities: Array, labels: Array, scenes: ArrayLike | None = None, factor: float = 1.0
) -> Interval:
    """The best temperature, and all that the score test accepts: it needs no mistake to have been seen.

    The test's variance is raised to that between the ``scenes``, and its deviation by ``factor``.
    """
    slopes = _Slopes(probabilities, labels)
    best = slopes.reaching(0, *_INVERSES)
    each, honest = slopes(best)
    totals, counts = scene_totals(each - each.mean(), scenes)
    if (n := len(counts)) < 2:
        return Interval(1 / best, math.nan, math.nan, n)
    # The slopes are skewed, so a few scenes usually show less than the jackknife's (n − 1) / n allows for.
    seen = (n + 4) / n * float(np.sum((totals / (1 - counts / counts.sum())) ** 2))
    excess = max(1.0, seen / honest) if best < _INVERSES[1] else float(counts @ counts / counts.sum())
    reach = factor * student_factor(counts) * math.sqrt(excess)
    sharpest, softest = (
        slopes.reaching(reach, best, _INVERSES[1]),
        slopes.reaching(-reach, _INVERSES[0], best),
    )
    return Interval(
        1 / best,
        0.0 if sharpest == _INVERSES[1] else 1 / sharpest,
        math.inf if softest == _INVERSES[0] else 1 / softest,
        n,
    )
