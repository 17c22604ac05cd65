"""Transforms after which the noise has a standard deviation near 1 at every level."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import interpolate

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.stats import inputs
from snellen.stats.propagation.uncertain_arrays import Uncertain


def root_transform(counts: Any) -> Any:
    """2√x of large Poisson ``counts`` x, which then have unit noise. They may be an :class:`Uncertain` array.

    The variance of √x is σ²/4x, as its slope is 1/(2√x), and not the σ²/x that is often printed.
    """
    return 2 * np.sqrt(np.maximum(counts, 0))


def anscombe(counts: Any, gain: float = 1.0, read_noise: float = 0.0) -> Any:
    """Anscombe's transform 2√(x + 3/8), which gives unit noise to Poisson counts x from about 4 up.

    With a gain or read noise it is the generalised form, 2√(x/gain + 3/8 + (read_noise/gain)²).

    Args:
        counts: A number, or a plain or :class:`Uncertain` array.
        gain: The grey levels that the sensor records for each photon.
        read_noise: The standard deviation of its added Gaussian noise, in grey levels.

    >>> round(float(anscombe(100)), 3)
    20.037
    """
    return root_transform(np.divide(counts, inputs.positive(gain, "gain")) + 3 / 8 + (read_noise / gain) ** 2)


def inverse_anscombe(stabilised: Any, gain: float = 1.0, read_noise: float = 0.0) -> Any:
    """The counts from which :func:`anscombe`, with this ``gain`` and ``read_noise``, gives the ``stabilised`` values.

    It is the algebraic inverse. Applied to a mean of stabilised values, it is a quarter of a photon too low.
    """
    return gain * (np.square(stabilised) / 4 - 3 / 8 - (read_noise / gain) ** 2)


def log_transform(values: Any, relative_noise: float = 1.0) -> Any:
    """ln(x)/k of positive ``values`` x, which gives unit noise where it was k·x. ``relative_noise`` is k."""
    return np.log(values) / inputs.positive(relative_noise, "relative_noise")


class Stabiliser:
    """g(x) = ∫dx/s(x) from ``low``, for any law s of the standard deviation.

    ``deviation`` takes an array of levels, and may be 0 at ``low`` itself if the integral is finite there.
    Outside ``low`` to ``high``, g goes on in a straight line.

    >>> round(float(Stabiliser(np.sqrt, 0, 1000)(100)), 3)  # 2√x
    20.0
    """

    def __init__(self, deviation: Callable[[Array], ArrayLike], low: float, high: float) -> None:
        if not -np.inf < low < high < np.inf:
            raise UsageError(f"The range must run upwards, not from {low} to {high}.")
        # Dense near the low end, where photon and proportional noise both change fastest.
        shares = np.concatenate(
            [[0], np.geomspace(1e-12, 0.02, 800, endpoint=False), np.linspace(0.02, 1, 1500)]
        )
        levels = np.unique(low + (high - low) * shares)
        nodes, weights = np.polynomial.legendre.leggauss(4)
        halves = np.diff(levels)[:, None] / 2
        points = levels[:-1, None] + halves * (1 + nodes)
        spread = inputs.positive(deviation(points.ravel()), "The noise law's standard deviation")
        spread = inputs.spread_over(spread, "The noise law's result", (points.size,)).reshape(points.shape)
        totals = np.append(0, np.cumsum((halves / spread) @ weights))
        totals, kept = np.unique(totals, return_index=True)
        self._forwards = interpolate.PchipInterpolator(levels[kept], totals)
        self._backwards = interpolate.PchipInterpolator(totals, levels[kept])

    def __call__(self, values: Any) -> Any:
        return _follow(self._forwards, values)

    def inverse(self, stabilised: Any) -> Any:
        return _follow(self._backwards, stabilised)


def _follow(curve: Any, values: Any) -> Any:
    at = values.value if isinstance(values, Uncertain) else np.asarray(values, float)
    inner = np.clip(at, curve.x[0], curve.x[-1])
    slope = curve(np.clip(at, curve.x[1], curve.x[-1]), 1)
    value = np.asarray(curve(inner) + slope * (at - inner))
    return Uncertain(value, values.error.times(slope)) if isinstance(values, Uncertain) else value
