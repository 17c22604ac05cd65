"""Sampson's residuals of point pairs, and their derivatives, compiled.

A model is its kind and (10, N) pairs: x_a, y_a, x_b, y_b, then xx, xy and yy of each image's covariance, in
coordinates that are centred and of order 1. A value is the matrix's nine entries. Everything is a plain loop,
as numba compiles array expressions slowly.
"""

import math
from typing import Any, TypeAlias

from snellen.contracts.arrays import Array
from snellen.stats.consensus import jitable
from snellen.stats.two_view import FUNDAMENTAL

Pairs: TypeAlias = tuple[int, Array]
Numbers: TypeAlias = tuple[float, ...]

OPTIONS: Any = {"error_model": "numpy", "fastmath": {"contract", "reassoc"}}
# These allocate nothing, and without reference counts they compile far sooner.
step = jitable(_nrt=False, **OPTIONS)
inline = jitable(_nrt=False, forceinline=True, **OPTIONS)


@inline
def pair_at(p: Array, i: int) -> Numbers:
    return p[0, i], p[1, i], p[2, i], p[3, i], p[4, i], p[5, i], p[6, i], p[7, i], p[8, i], p[9, i]


@inline
def _transfer(pair: Numbers, h: Numbers) -> Numbers:
    """The two algebraic errors; xx, xy and yy of their covariance; a's covariance with each; and the depth."""
    ax, ay, x, y, axx, axy, ayy, bxx, bxy, byy = pair
    w, g0, g1, g2, g3 = (
        h[6] * ax + h[7] * ay + h[8],
        h[0] - x * h[6],
        h[1] - x * h[7],
        h[3] - y * h[6],
        h[4] - y * h[7],
    )
    c0, c1, c2, c3 = axx * g0 + axy * g1, axy * g0 + ayy * g1, axx * g2 + axy * g3, axy * g2 + ayy * g3
    dx, dy = h[0] * ax + h[1] * ay + h[2] - x * w, h[3] * ax + h[4] * ay + h[5] - y * w
    xx, xy, yy = (
        g0 * c0 + g1 * c1 + w * w * bxx,
        g2 * c0 + g3 * c1 + w * w * bxy,
        g2 * c2 + g3 * c3 + w * w * byy,
    )
    return dx, dy, xx, xy, yy, c0, c1, c2, c3, w


@inline
def _epipolar(pair: Numbers, f: Numbers) -> Numbers:
    """bᵀFa, its variance, and its covariance with each of the four coordinates."""
    ax, ay, x, y, axx, axy, ayy, bxx, bxy, byy = pair
    u, v, w = f[0] * ax + f[1] * ay + f[2], f[3] * ax + f[4] * ay + f[5], f[6] * ax + f[7] * ay + f[8]
    p, q = f[0] * x + f[3] * y + f[6], f[1] * x + f[4] * y + f[7]
    c0, c1, c2, c3 = axx * p + axy * q, axy * p + ayy * q, bxx * u + bxy * v, bxy * u + byy * v
    return u * x + v * y + w, p * c0 + q * c1 + u * c2 + v * c3, c0, c1, c2, c3


@inline
def _entries(v: Array) -> Numbers:
    return v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8]


@step
def measure(model: Pairs, value: Array, gate: float, squares: Array) -> float:
    """Write each pair's squared Sampson distance, cut off at ``gate``, and return their sum."""
    (kind, pairs), h, total = model, _entries(value), 0.0
    if kind == FUNDAMENTAL:
        for i in range(len(squares)):
            error, variance = _epipolar(pair_at(pairs, i), h)[:2]
            squares[i] = error * error / variance
    else:
        for i in range(len(squares)):
            dx, dy, xx, xy, yy = _transfer(pair_at(pairs, i), h)[:5]
            squares[i] = abs((yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / (xx * yy - xy * xy))
    for i in range(len(squares)):
        squares[i] = squares[i] if squares[i] < gate else gate  # NaN too
        total += squares[i]
    return total


@inline
def put(rows: Array, at: int, pair: Numbers, shift: Numbers, m: Numbers, n: Numbers, residual: float) -> None:
    """An equation's nine coefficients, m ⊗ (a − shift) − n ⊗ a, and its residual."""
    for k in range(3):
        rows[3 * k, at] = m[k] * (pair[0] - shift[0]) - n[k] * pair[0]
        rows[3 * k + 1, at] = m[k] * (pair[1] - shift[1]) - n[k] * pair[1]
        rows[3 * k + 2, at] = m[k] - n[k]
    rows[9, at] = residual


@step
def linearise(model: Pairs, value: Array, used: Array, rows: Array) -> int:
    """Write the used pairs' whitened residuals and their derivatives in (10, 2N) ``rows``; return how many.

    Taken at the corrected points, the algebraic error's derivatives give Sampson's exact gradient.
    """
    (kind, pairs), h, at = model, _entries(value), 0
    for i in range(len(used)):
        pair = pair_at(pairs, i)
        x, y = pair[2], pair[3]
        if used[i] and kind == FUNDAMENTAL:
            error, variance, c0, c1, c2, c3 = _epipolar(pair, h)
            s = 1 / math.sqrt(variance)
            t = error * s * s
            put(rows, at, pair, (t * c0, t * c1), (s * x, s * y, s), (s * t * c2, s * t * c3, 0.0), s * error)
            at += 1
        elif used[i]:
            dx, dy, xx, xy, yy, c0, c1, c2, c3, w = _transfer(pair, h)
            s, lean = 1 / math.sqrt(xx), xy / xx
            t, rest = 1 / math.sqrt(yy - lean * xy), dy - lean * dx
            q = rest * t * t
            p = dx * s * s - lean * q  # with q, the errors over their covariance
            shift = p * c0 + q * c2, p * c1 + q * c3
            bx, by = w * (pair[7] * p + pair[8] * q), w * (pair[8] * p + pair[9] * q)
            put(rows, at, pair, shift, (s, 0.0, -s * x), (0.0, 0.0, s * bx), s * dx)
            m, n = (-t * lean, t, t * (lean * x - y)), (0.0, 0.0, t * (by - lean * bx))
            put(rows, at + 1, pair, shift, m, n, t * rest)
            at += 2
    return at
