"""The compiled fit of ``two_view``: to coordinates of order 1, through ``consensus``, and back to pixels."""

import numba
import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.kernels import kernel
from snellen.stats.fitting.consensus import Plan, agree
from snellen.stats.two_view.models import PLAN_FIELDS, information
from snellen.stats.two_view.relations import FUNDAMENTAL, RIGID
from snellen.stats.two_view.residuals import residuals, step
from snellen.stats.two_view.solvers import largest


@step
def _normalise(xy: Array, noise: Array, scale: float, image: int, pairs: Array) -> tuple[float, float, float]:
    """Write one image's points and covariances, and return their scale and centre. A ``scale`` of 0 is found."""
    count, x, y, spread = len(xy), 0.0, 0.0, 0.0
    for i in range(count):
        x, y = x + xy[i, 0], y + xy[i, 1]
    x, y = x / count, y / count
    for i in range(count):
        spread += abs(xy[i, 0] - x) + abs(xy[i, 1] - y)
    if spread <= 1e-13 * count * (abs(x) + abs(y)):  # the points coincide, but for the mean's rounding
        x, y, spread = xy[0, 0], xy[0, 1], 2.0 * count
    scale = scale or 2 * count / spread
    for i in range(count):
        pairs[2 * image, i], pairs[2 * image + 1, i] = scale * (xy[i, 0] - x), scale * (xy[i, 1] - y)
    for k in range(3):
        entries, given = pairs[4 + 3 * image + k], noise[:, k // 2, (k + 1) // 2]
        entries[:] = scale * scale * given[0]
        for i in range(1, len(given)):
            entries[i] = scale * scale * given[i]
    return scale, x, y


@step
def _to_pixels(kind: int, a: tuple[float, ...], b: tuple[float, ...], m: Array) -> None:
    """Take nine entries back to pixels in place, given each image's scale and centre."""
    for row in range(0, 9, 3):
        m[row], m[row + 1] = a[0] * m[row], a[0] * m[row + 1]
        m[row + 2] -= a[1] * m[row] + a[2] * m[row + 1]
    for i in range(3):
        if kind == FUNDAMENTAL:
            m[i], m[3 + i] = b[0] * m[i], b[0] * m[3 + i]
            m[6 + i] -= b[1] * m[i] + b[2] * m[3 + i]
        else:
            m[i], m[3 + i] = m[i] / b[0] + b[1] * m[6 + i], m[3 + i] / b[0] + b[2] * m[6 + i]


_ROWS, _NOISES = numba.float64[:, ::1], numba.float64[:, :, ::1]


@kernel(signature=(numba.int64, _ROWS, _NOISES, _NOISES, PLAN_FIELDS), error_model="numpy")
def fit(
    kind: int, rows: Array, noise_a: Array, noise_b: Array, fields: tuple[float, ...]
) -> tuple[bool, Array, Array, Array, Array, float]:
    """Whether the pairs determine the model, and then a ``TwoViewFit``'s attributes.

    ``fields`` are a :class:`Plan`'s, as a plain tuple, which numba takes far sooner.
    """
    plan, count, pairs = Plan(*fields), len(rows), np.empty((10, len(rows)))  # type: ignore[arg-type]
    frame_a = _normalise(rows[:, :2], noise_a, 0.0, 0, pairs)
    frame_b = _normalise(rows[:, 2:], noise_b, frame_a[0] if kind == RIGID else 0.0, 1, pairs)
    value, inliers, noise = agree((kind, pairs), count, plan)

    pulls = np.empty(count * plan.dimensions)
    residuals((kind, pairs), value, noise, pulls)
    directions, determined = information((kind, pairs), value, inliers)

    _to_pixels(kind, frame_a, frame_b, value)
    unit = largest(value, -1) if kind == FUNDAMENTAL else 8
    size, covariance, slope = value[unit], np.zeros((9, 9)), np.empty(9)
    for i in range(9):
        value[i] /= size
    for k in range(len(directions)):
        for i in range(9):
            slope[i] = directions[k, i] * noise / size
        _to_pixels(kind, frame_a, frame_b, slope)
        for i in range(9):
            for j in range(9):
                product = (slope[i] - value[i] * slope[unit]) * (slope[j] - value[j] * slope[unit])
                covariance[i, j] += product / plan.efficiency
    return determined, value.reshape(3, 3), covariance, inliers, pulls.reshape(count, plan.dimensions), noise
