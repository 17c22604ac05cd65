"""A first guess at the corner in a window, in closed form."""

import cmath
import math

import numpy as np

from snellen import Array
from snellen_plugins.detectors.feature_models import (
    AMPLITUDE,
    BACKGROUND,
    CORNER,
    JUNCTION,
    VALUE,
    X,
    Y,
)
from snellen_plugins.detectors.row_filters import kernel
from snellen_plugins.detectors.window_fit import ESTIMATE

_SHARPEST = math.radians(30)
_SADDLE_SHARE = 0.9  # of a window's variance: a junction under a blur of a fifth of the window has about this


@kernel
def guess_saddle(work: Array, side: int, state: Array) -> bool:
    """If the window is a smooth saddle, set the estimate's position, angles and blur from that, and say so.

    A heavily blurred junction is one, and shows no sides for :func:`guess_sides` to find.
    """
    middle, count = side // 2, side * side
    total = squares = by_x = by_y = plus = cross = 0.0
    for row in range(side):
        for column in range(side):
            dx, dy, value = column - middle, row - middle, np.float64(work[VALUE + row * side + column])
            total, squares = total + value, squares + value * value
            by_x, by_y = by_x + value * dx, by_y + value * dy
            plus, cross = plus + value * (dx * dx - dy * dy), cross + value * dx * dy
    # The terms x, y, x² − y² and xy are orthogonal on the window, with these sums of squares.
    linear = count * (count - 1) / 12
    of_plus, of_cross = linear * (count - 4) * 2 / 15, linear * (count - 1) / 12
    explained = (by_x**2 + by_y**2) / linear + plus**2 / of_plus + cross**2 / of_cross
    bend = complex(2 * plus / of_plus, cross / of_cross)
    slope = complex(by_x, -by_y) / linear
    if explained <= _SADDLE_SHARE * (squares - total**2 / count) or abs(slope) >= 0.7 * middle * abs(bend):
        return False
    offset = -slope / bend.conjugate()
    state[ESTIMATE, 0], state[ESTIMATE, 1] = work[X] + middle + offset.real, work[Y] + middle + offset.imag
    state[ESTIMATE, 2], state[ESTIMATE, 3], state[ESTIMATE, 4] = (
        cmath.phase(bend) / 2,
        math.pi / 4,
        middle / 2,
    )
    return True


@kernel
def guess_sides(work: Array, side: int, state: Array) -> None:
    """Set the estimate's position and angles from the window's Sobel gradients.

    The point is the one nearest to all the edge elements' lines (Förstner). With z the gradient's direction
    doubled, as a unit complex number, the normals are the two values that give the weighted means of z and z².
    """
    xx = xy = yy = towards_x = towards_y = total = 0.0
    first = second = 0j
    middle = side // 2
    for row in range(1, side - 1):
        for column in range(1, side - 1):
            i = VALUE + row * side + column
            falling, rising = work[i + side + 1] - work[i - side - 1], work[i - side + 1] - work[i + side - 1]
            gx = falling + rising + 2.0 * (work[i + 1] - work[i - 1])
            gy = falling - rising + 2.0 * (work[i + side] - work[i - side])
            dx, dy = column - middle, row - middle
            weight = gx * gx + gy * gy  # the fourth power in all, which keeps the noise out
            a, b, c = weight * gx * gx, weight * gx * gy, weight * gy * gy
            xx, xy, yy = xx + a, xy + b, yy + c
            towards_x, towards_y = towards_x + a * dx + b * dy, towards_y + b * dx + c * dy
            z = complex(gx * gx - gy * gy, 2 * gx * gy)
            first, second, total = first + weight * z, second + z * z, total + weight * weight
    total += 1e-60
    first, second, xx, yy = first / total, second / total, xx + 0.005 * total, yy + 0.005 * total
    mean = cmath.phase(first * first - second) / 2
    spread = math.acos(min(max(first.real * math.cos(mean) + first.imag * math.sin(mean), -1.0), 1.0))
    spread = min(max(spread, _SHARPEST), math.pi - _SHARPEST)
    determinant = xx * yy - xy * xy
    state[ESTIMATE, 0] = work[X] + side // 2 + (yy * towards_x - xy * towards_y) / determinant
    state[ESTIMATE, 1] = work[Y] + side // 2 + (xx * towards_y - xy * towards_x) / determinant
    state[ESTIMATE, 2], state[ESTIMATE, 3] = mean / 2, spread / 2


@kernel
def choose_model(work: Array, count: int, state: Array, sums: Array) -> tuple[int, float]:
    """Turn the estimate to the best of the four corners and the junction that its sides allow.

    Returns that model, and the window's variance.
    """
    x, y = state[ESTIMATE, 0], state[ESTIMATE, 1]
    one, other = state[ESTIMATE, 2] + state[ESTIMATE, 3], state[ESTIMATE, 2] - state[ESTIMATE, 3]
    ax, ay, bx, by = math.cos(one), math.sin(one), math.cos(other), math.sin(other)
    sums[:] = 0  # for each quadrant, then for the junction: pixels, and their sum
    total, squares = 0.0, 0.0
    for i in range(count):
        dx, dy, value = work[X + i] - x, work[Y + i] - y, np.float64(work[VALUE + i])
        quadrant = (ax * dx + ay * dy < 0) + 2 * (bx * dx + by * dy < 0)
        sums[quadrant, 0] += 1
        sums[quadrant, 1] += value
        total, squares = total + value, squares + value * value
    sums[4, 0], sums[4, 1] = sums[0, 0] + sums[3, 0], sums[0, 1] + sums[3, 1]
    best, most = 0, -1.0
    for k in range(5):
        inside, outside = max(sums[k, 0], 1.0), max(count - sums[k, 0], 1.0)
        explained = (sums[k, 1] - sums[k, 0] * total / count) ** 2 / (inside * outside)
        if explained > most:
            best, most = k, explained
            state[ESTIMATE, BACKGROUND] = (total - sums[k, 1]) / outside
            state[ESTIMATE, AMPLITUDE] = sums[k, 1] / inside - state[ESTIMATE, BACKGROUND]
    one, other = one + math.pi * (best & 1), other + math.pi * (best >> 1 & 1)
    between = (one - other + math.pi) % math.tau - math.pi
    state[ESTIMATE, 2], state[ESTIMATE, 3] = other + between / 2, abs(between) / 2
    return JUNCTION if best == 4 else CORNER, squares / count - (total / count) ** 2
