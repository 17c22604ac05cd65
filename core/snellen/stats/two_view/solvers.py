"""Closed forms for a rigid motion, a homography and a fundamental matrix, and the small algebra behind them."""

import math

from snellen.contracts.arrays import Array
from snellen.stats.two_view.relations import FUNDAMENTAL, RIGID
from snellen.stats.two_view.residuals import Numbers, Pairs, inline, pair_at, put, step

_SINGULAR = 1e-14  # of its diagonal entry: a smaller pivot is rounding error


@step
def products(rows: Array, count: int, out: Array) -> None:
    for a in range(len(rows)):
        for b in range(a + 1):
            total = 0.0
            for i in range(count):
                total += rows[a, i] * rows[b, i]
            out[a, b] = out[b, a] = total


@step
def factorise(matrix: Array, size: int) -> bool:
    """Cholesky's factor in place, with the diagonal's reciprocals; and whether the matrix was regular.

    Any further columns are right-hand sides, and are solved by the factor on the way.
    """
    regular = True
    for a in range(size):
        floor = _SINGULAR * matrix[a, a] + 1e-100
        for b in range(a, matrix.shape[1]):
            for k in range(a):
                matrix[a, b] -= matrix[k, a] * matrix[k, b]
        regular &= matrix[a, a] > floor
        matrix[a, a] = 1 / math.sqrt(max(matrix[a, a], floor))
        for b in range(a + 1, matrix.shape[1]):
            matrix[a, b] *= matrix[a, a]
    return regular


@inline
def cross(a: Numbers, b: Numbers) -> Numbers:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@step
def cofactors(f: Array) -> Numbers:
    top, middle, bottom = (f[0], f[1], f[2]), (f[3], f[4], f[5]), (f[6], f[7], f[8])
    return cross(middle, bottom) + cross(bottom, top) + cross(top, middle)


@step
def largest(numbers: Array, but: int) -> int:
    best, size = 0, -1.0
    for i in range(9):
        if i != but and abs(numbers[i]) > size:
            best, size = i, abs(numbers[i])
    return best


@step
def project(kind: int, value: Array) -> None:
    """Make ``value`` a rotation, or of rank 2 by Newton's method on its determinant."""
    if kind == RIGID:
        length = math.hypot(value[0], value[3])
        for i in (0, 1, 3, 4):
            value[i] /= length
    for _ in range(30 if kind == FUNDAMENTAL else 0):
        slopes, determinant, square = cofactors(value), 0.0, 1e-200
        for i in range(9):
            determinant, square = determinant + value[i] * slopes[i] / 3, square + slopes[i] * slopes[i]
        for i in range(9):
            value[i] -= determinant / square * slopes[i]
        if not abs(determinant) > 1e-9 * square:
            break


@step
def rigid(p: Array, sample: Array, value: Array) -> None:
    ax = ay = bx = by = dot = wedge = 0.0
    for i in sample:
        ax, ay, bx, by = ax + p[0, i], ay + p[1, i], bx + p[2, i], by + p[3, i]
        dot, wedge = (
            dot + p[0, i] * p[2, i] + p[1, i] * p[3, i],
            wedge + p[0, i] * p[3, i] - p[1, i] * p[2, i],
        )
    n = len(sample)
    dot, wedge = dot - (ax * bx + ay * by) / n, wedge - (ax * by - ay * bx) / n
    length = math.sqrt(dot * dot + wedge * wedge)
    cos, sin = dot / length, wedge / length
    x, y = (bx - cos * ax + sin * ay) / n, (by - sin * ax - cos * ay) / n
    for i, entry in enumerate((cos, -sin, x, sin, cos, y, 0.0, 0.0, 1.0)):
        value[i] = entry


@step
def four_points(p: Array, sample: Array, value: Array) -> None:
    """The homography that takes each of three points to its partner, at the depths that suit the fourth."""
    last = sample[3]
    for i in range(9):
        value[i] = 0
    for k in range(3):
        own, one, other = sample[k], sample[(k + 1) % 3], sample[(k + 2) % 3]
        in_a = cross((p[0, one], p[1, one], 1.0), (p[0, other], p[1, other], 1.0))
        in_b = cross((p[2, one], p[3, one], 1.0), (p[2, other], p[3, other], 1.0))
        depth = (in_b[0] * p[2, last] + in_b[1] * p[3, last] + in_b[2]) / (
            in_a[0] * p[0, last] + in_a[1] * p[1, last] + in_a[2]
        )
        for j in range(3):
            value[j] += depth * in_a[j] * p[2, own]
            value[3 + j] += depth * in_a[j] * p[3, own]
            value[6 + j] += depth * in_a[j]


@step
def null_vector(model: Pairs, sample: Array, rows: Array, normal: Array, value: Array) -> None:
    """The entries that best satisfy the sample's linear equations, by inverse iteration."""
    (kind, pairs), at, none = model, 0, (0.0, 0.0, 0.0)
    for i in sample:
        pair = pair_at(pairs, i)
        x, y = pair[2], pair[3]
        for m in ((x, y, 1.0), none) if kind == FUNDAMENTAL else ((1.0, 0.0, -x), (0.0, 1.0, -y)):
            put(rows, at, pair, (0.0, 0.0), m, none, 0.0)
            at += m != none
    products(rows[:9], at, normal)
    factorise(normal, 9)
    for i in range(9):
        value[i] = math.sqrt(i + 2)
    for _ in range(1 if at == 8 else 20):  # a minimal sample has an exact answer, which one round finds
        for a in range(9):
            for k in range(a):
                value[a] -= normal[k, a] * value[k]
            value[a] *= normal[a, a]
        for a in range(8, -1, -1):
            for k in range(a + 1, 9):
                value[a] -= normal[a, k] * value[k]
            value[a] *= normal[a, a]
        scale = 1 / value[largest(value, -1)]
        for a in range(9):
            value[a] *= scale
    project(kind, value)
