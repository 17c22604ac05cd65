"""Cubic spline interpolation of a grey image, for matching and registration."""

import math

import numba
import numpy as np

from snellen import Array
from snellen.stats.separable import correlate_separably

_PAD = 2
# The inverse of the B-spline's (1, 4, 1)/6 is √3·(√3 − 2)^|k|. Beyond these taps it is under 10⁻⁷.
_INVERSE = math.sqrt(3) * (math.sqrt(3) - 2) ** np.abs(np.arange(-12, 13))


def spline_of(pixels: Array) -> Array:
    """The padded float32 coefficients of the spline through ``pixels``."""
    return np.pad(
        correlate_separably(pixels, _INVERSE / _INVERSE.sum(), _INVERSE / _INVERSE.sum(), "mirror"),
        _PAD,
        "reflect",
    )


@numba.njit(inline="always")
def _basis(t: float) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Six times the cubic B-spline's four weights, and twice their slopes."""
    s = 1 - t
    weights = s * s * s, 4 - 3 * t * t * (1 + s), 4 - 3 * s * s * (1 + t), t * t * t
    return weights, (-s * s, t * (3 * t - 4), s * (4 - 3 * s), t * t)


@numba.njit(inline="always")
def interpolate(spline: Array, x: float, y: float) -> tuple[float, float, float]:
    """The value and the gradient at (x, y), or at the nearest point of the image."""
    right, bottom = spline.shape[1] - 2.0 * _PAD - 1, spline.shape[0] - 2.0 * _PAD - 1
    x, y = min(x, right) if x > 0 else 0.0, min(y, bottom) if y > 0 else 0.0  # NaN becomes 0 too
    (across, by_x), (down, by_y) = _basis(x - int(x)), _basis(y - int(y))
    value = gx = gy = 0.0
    for j in range(4):
        row, level, slope = np.uint64(int(y) + _PAD - 1 + j), 0.0, 0.0
        for i in range(4):
            coefficient = spline[row, np.uint64(int(x) + _PAD - 1 + i)]
            level, slope = level + across[i] * coefficient, slope + by_x[i] * coefficient
        value, gx, gy = value + down[j] * level, gx + down[j] * slope, gy + by_y[j] * level
    return value * (1 / 36), gx * (1 / 12), gy * (1 / 12)
