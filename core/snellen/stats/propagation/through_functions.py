"""Carrying Gaussian noise through any function, to first order and by Monte Carlo.

The function takes one argument, shaped like ``x``, and returns a number or an array. The noise is
``sigma``, for all the inputs or for each, or else their ``covariance``.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.stats import inputs

MOST_OUTPUTS = 1024  # for which a whole covariance is kept
MOST_INPUTS = 16384  # each costs two calls at first order

_STEP = 1e-3  # of a standard deviation: small against curvature, and large against rounding in float32
_SHIFT_RATIO = 3  # the mean may move by this many times the tolerance, in standard deviations
_SEARCH_SAMPLES = 4000
_SEARCH_RANGE = 4.0**8  # either way from the given noise


@frozen(eq=False)
class Moments:
    """An output's ``value`` (for Monte Carlo, its mean) and ``variance``, both in the output's shape.

    Attributes:
        covariance: Between the flattened outputs, if there are at most 1,024.
        undefined: The share of draws for which the function had no finite value. They are left out.
    """

    value: Array
    variance: Array
    covariance: Array | None
    undefined: float = 0.0

    @property
    def sigma(self) -> Array:
        return np.asarray(np.sqrt(self.variance))


@frozen(eq=False)
class Propagation:
    """Both answers, and whether the first order's can be trusted.

    Attributes:
        first_order, monte_carlo: Each method's :class:`Moments`.
        holds, reason: Whether first order is good enough at the given noise, and why, in words.
        limit: The multiple of the given noise at which first order stops holding: 0 if it never holds,
            and infinity if it always does.
        limit_sigma: Each input's standard deviation at that limit.
    """

    first_order: Moments
    monte_carlo: Moments
    holds: bool
    reason: str
    limit: float
    limit_sigma: Array

    def __str__(self) -> str:
        if self.limit in (0, math.inf):
            where = f"It holds at {'every' if self.limit else 'no'} noise level tried."
        else:
            where = f"It stops holding at {self.limit:.2g} times this noise."
        return f"First order {'holds' if self.holds else 'fails'}: {self.reason}. {where}"


class _Noisy:
    """A function of inputs that are ``x`` plus a root of their covariance times unit Gaussians."""

    def __init__(
        self,
        function: Callable[[Any], ArrayLike],
        x: ArrayLike,
        sigma: ArrayLike | None,
        covariance: ArrayLike | None,
    ) -> None:
        self.function, self.x = function, inputs.finite(x, "x")
        if sigma is not None and covariance is None:
            self.sigma = inputs.spread_over(
                inputs.positive(sigma, "sigma", or_zero=True), "sigma", self.x.shape
            )
            self.root = None
        elif covariance is not None and sigma is None:
            matrix = inputs.finite(np.atleast_2d(covariance), "covariance", (self.x.size,) * 2)
            self.sigma = np.sqrt(inputs.positive(np.diag(matrix), "A variance", or_zero=True)).reshape(
                self.x.shape
            )
            sizes = np.where(self.sigma > 0, self.sigma, 1).ravel()
            correlation = matrix / np.outer(sizes, sizes)
            variances, axes = np.linalg.eigh(correlation)
            if variances[0] < -1e-6 or not np.allclose(correlation, correlation.T, atol=1e-6):
                raise UsageError("covariance must be symmetric, with no negative variance in any direction.")
            self.root = axes * np.sqrt(np.where(variances > 1e-14, variances, 0))
        else:
            raise UsageError("Give the noise as either sigma or covariance.")
        self.value = inputs.finite(function(self.x.copy()[()]), "The function's value at x")

    def __call__(self, units: Array) -> Array:
        """The (B, outputs) changes in value for (B, inputs) unit errors; NaN outside the function's domain."""
        errors = (units if self.root is None else units @ self.root.T).reshape(-1, *self.x.shape) * self.sigma
        outputs = np.full((len(units), *self.value.shape), math.nan)
        with np.errstate(all="ignore"):
            for row, point in enumerate(self.x + errors):
                try:
                    output = self.function(point)
                except (ArithmeticError, ValueError):  # as math.sqrt and math.log raise
                    continue
                outputs[row] = output
        return np.asarray((outputs - self.value).reshape(len(units), -1))

    def slopes(self) -> Array:
        """(inputs, outputs) the change in each output for one standard deviation of each unit error."""
        if self.x.size > MOST_INPUTS or self.x.size * self.value.size > MOST_INPUTS * MOST_OUTPUTS:
            raise UsageError(
                f"{self.x.size:,} inputs and {self.value.size:,} outputs are too many for a numerical Jacobian. "
                "Use snellen.stats.uncertain for an image pipeline, or snellen.stats.monte_carlo."
            )
        steps = (_STEP * np.eye(1, self.x.size, index) for index in range(self.x.size))
        return np.vstack([(self(step) - self(-step)) / (2 * _STEP) for step in steps])

    def first_order(self, slopes: Array) -> Moments:
        covariance = slopes.T @ slopes if self.value.size <= MOST_OUTPUTS else None
        return Moments(self.value, (slopes**2).sum(axis=0).reshape(self.value.shape), covariance)

    def draws(self, samples: int, seed: int | None) -> Any:
        """Batches of unit errors, small enough for any image."""
        if samples < 2:
            raise UsageError("Monte Carlo needs at least 2 samples.")
        rng, batch = np.random.default_rng(seed), max(1, 2**18 // max(self.x.size, self.value.size))
        for first in range(0, samples, batch):
            yield rng.standard_normal((min(batch, samples - first), self.x.size))


class _Tally:
    """Running moments of changes from ``value``."""

    def __init__(self, value: Array) -> None:
        self.value, self.whole = value, value.size <= MOST_OUTPUTS
        self.tried = self.kept = 0
        self.sums, self.squares = np.zeros(value.size), np.zeros((value.size,) * (1 + self.whole))

    def add(self, changes: Array) -> None:
        defined = changes[np.isfinite(changes).all(axis=1)]
        self.tried, self.kept = self.tried + len(changes), self.kept + len(defined)
        self.sums += defined.sum(axis=0)
        self.squares += defined.T @ defined if self.whole else np.einsum("bi,bi->i", defined, defined)

    def moments(self) -> Moments:
        n, shape = self.kept if self.kept > 1 else math.nan, self.value.shape
        mean = self.sums / n
        spread = (self.squares - n * (np.outer(mean, mean) if self.whole else mean**2)) / (n - 1)
        variance = np.maximum(np.diag(spread) if self.whole else spread, 0).reshape(shape)
        covariance = spread if self.whole else None
        return Moments(self.value + mean.reshape(shape), variance, covariance, 1 - self.kept / self.tried)


def first_order(
    function: Callable[[Any], ArrayLike],
    x: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    covariance: ArrayLike | None = None,
) -> Moments:
    """The variance of a function's output to first order: G·C·Gᵀ, with the Jacobian G by central differences.

    Args:
        function, x, sigma, covariance: As for :func:`propagate`. Each input costs two calls.

    Returns:
        :class:`Moments`.

    Raises:
        UsageError: If there are more than 16,384 inputs, or 2²⁴ inputs × outputs.

    >>> float(first_order(lambda p: p[0] / p[1], [100, 50], [2, 1]).variance.round(6))
    0.0032
    """
    noisy = _Noisy(function, x, sigma, covariance)
    return noisy.first_order(noisy.slopes())


def monte_carlo(
    function: Callable[[Any], ArrayLike],
    x: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    covariance: ArrayLike | None = None,
    samples: int = 20_000,
    seed: int | None = 0,
) -> Moments:
    """The mean and the variance of a function's output over noisy draws, as :class:`Moments`.

    Args:
        function, x, sigma, covariance: As for :func:`propagate`, with no limit on their size.
        samples: The number of draws. A standard deviation is good to about 1/√(2·samples) of itself.
        seed: For the draws. None gives different ones each time.
    """
    noisy = _Noisy(function, x, sigma, covariance)
    tally = _Tally(noisy.value)
    for units in noisy.draws(samples, seed):
        tally.add(noisy(units))
    return tally.moments()


def propagate(
    function: Callable[[Any], ArrayLike],
    x: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    covariance: ArrayLike | None = None,
    samples: int = 20_000,
    tolerance: float = 0.05,
    seed: int | None = 0,
) -> Propagation:
    """Carry Gaussian noise through a function, to first order and by Monte Carlo, and say whether they agree.

    First order holds if the function is defined at every draw and, for each output and each principal
    axis of their correlations, the spread is right to within ``tolerance`` and the mean moves by at most
    three times that share of the spread. The function and its tangent get the same draws, so sampling
    noise hardly enters the comparison.

    The principal axes catch a thin ellipse that bends while each output alone looks right. The noise at which
    the verdict changes is searched for up to 65,536 times either way.

    Args:
        function: It takes one number or array, shaped like ``x``, and returns one.
        x: The input's value.
        sigma: The standard deviation of all the inputs, or of each, if they are independent.
        covariance: In its place, the (N, N) covariance of the flattened inputs.
        samples, seed: The number of Monte Carlo draws, and their seed.

    Returns:
        A :class:`Propagation`, which prints as its verdict.

    Raises:
        UsageError: If the noise does not fit ``x``, or the problem is too large for :func:`first_order`.

    >>> depth = propagate(lambda disparity: 50 / disparity, 25, sigma=0.3, samples=200)
    >>> depth.holds, round(float(depth.first_order.sigma), 3)
    (True, 0.024)
    """
    noisy, allowed = _Noisy(function, x, sigma, covariance), float(inputs.positive(tolerance, "tolerance"))
    slopes = noisy.slopes()

    def trial(multiple: float, count: int) -> tuple[Moments, bool, str]:
        actual, tangent = _Tally(noisy.value), _Tally(noisy.value)
        for units in noisy.draws(count, seed):
            actual.add(noisy(multiple * units))
            tangent.add(multiple * units @ slopes)
        return actual.moments(), *_compare(actual.moments(), tangent.moments(), allowed, multiple)

    sampled, holds, reason = trial(1.0, samples)
    limit = _boundary(lambda multiple: trial(multiple, min(samples, _SEARCH_SAMPLES))[1], holds)
    at_limit = np.where(noisy.sigma > 0, limit, 0) * noisy.sigma
    return Propagation(noisy.first_order(slopes), sampled, holds, reason, limit, at_limit)


def _compare(actual: Moments, tangent: Moments, tolerance: float, multiple: float) -> tuple[bool, str]:
    if actual.undefined:
        return False, f"the function is undefined for {100 * actual.undefined:.2g}% of the draws"
    if tangent.undefined:
        return False, "the function has no derivative here"
    sizes, rounding = tangent.sigma.ravel(), 1e-11 * max(multiple, 1) * np.abs(tangent.value).ravel()
    live = sizes > rounding
    if (actual.sigma.ravel()[~live] > 10 * rounding[~live]).any():
        return False, "it predicts no error for an output that has some"
    scaling = 1 / sizes[live]
    ratios, shifts = (
        actual.sigma.ravel()[live] * scaling,
        (actual.value - tangent.value).ravel()[live] * scaling,
    )
    if actual.covariance is not None and tangent.covariance is not None and live.sum() > 1:
        # A long thin ellipse can bend out of itself while each output alone still looks right.
        seen, stated = (
            c[live][:, live] * np.outer(scaling, scaling) for c in (actual.covariance, tangent.covariance)
        )
        variances, axes = np.linalg.eigh(stated)
        axes = axes[:, variances > 1e-9] / np.sqrt(variances[variances > 1e-9])
        ratios = np.append(ratios, np.sqrt(np.abs(((seen @ axes) * axes).sum(axis=0))))
        shifts = np.append(shifts, shifts @ axes)
    spread, shift = np.abs(ratios - 1).max(initial=0), np.abs(shifts).max(initial=0)
    reason = f"the spread is off by {spread:.1%}, and the mean by {shift:.2f} standard deviations"
    return bool(spread <= tolerance and shift <= _SHIFT_RATIO * tolerance), reason


def _boundary(holds_at: Callable[[float], bool], holds: bool) -> float:
    """The multiple, nearest to 1, at which the verdict changes from ``holds``; to within 1%."""
    near, far = 1.0, 4.0 if holds else 0.25
    while holds_at(far) == holds:
        near, far = far, far * far / near
        if not 1 / _SEARCH_RANGE <= far <= _SEARCH_RANGE:
            return math.inf if holds else 0.0
    for _ in range(6):
        middle = math.sqrt(near * far)
        near, far = (middle, far) if holds_at(middle) == holds else (near, middle)
    return math.sqrt(near * far)
