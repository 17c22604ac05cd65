"""Sampson's residuals of point pairs, and their derivatives, compiled.

A model is its kind and (10, N) pairs: x_a, y_a, x_b, y_b, then xx, xy and yy of each image's covariance, in
coordinates that are centred and of order 1. A value is the matrix's nine entries. Everything is a plain loop,
as numba compiles array expressions slowly.
"""

import math
from typing import Any, TypeAlias

from snellen.contracts.arrays import Array
from snellen.stats.fitting.consensus import jitable
from snellen.stats.two_view.relations import FUNDAMENTAL, RIGID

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
    """The two algebraic errors; xx, xy and yy of their covariance; a's covariance with each; and the depth.

    Six entries stand for a matrix whose last row is (0, 0, 1).
    """
    ax, ay, x, y, axx, axy, ayy, bxx, bxy, byy = pair
    w, g0, g1, g2, g3 = 1.0, h[0], h[1], h[3], h[4]
    if len(h) == 9:
        w = h[-3] * ax + h[-2] * ay + h[-1]
        g0, g1, g2, g3 = g0 - x * h[-3], g1 - x * h[-2], g2 - y * h[-3], g3 - y * h[-2]
    c0, c1, c2, c3 = axx * g0 + axy * g1, axy * g0 + ayy * g1, axx * g2 + axy * g3, axy * g2 + ayy * g3
    dx, dy = h[0] * ax + h[1] * ay + h[2] - x * w, h[3] * ax + h[4] * ay + h[5] - y * w
    xx, xy, yy = (
        g0 * c0 + g1 * c1 + w * w * bxx,
        g2 * c0 + g3 * c1 + w * w * bxy,
        g2 * c2 + g3 * c3 + w * w * byy,
    )
    return dx, dy, xx, xy, yy, c0, c1, c2, c3, w


@inline
def _square(pair: Numbers, h: Numbers) -> float:
    dx, dy, xx, xy, yy = _transfer(pair, h)[:5]
    return abs((yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / (xx * yy - xy * xy))


@inline
def epipolar(pair: Numbers, f: Numbers) -> Numbers:
    """bᵀFa, its variance, and its covariance with each of the four coordinates."""
    ax, ay, x, y, axx, axy, ayy, bxx, bxy, byy = pair
    u, v, w = f[0] * ax + f[1] * ay + f[2], f[3] * ax + f[4] * ay + f[5], f[6] * ax + f[7] * ay + f[8]
    p, q = f[0] * x + f[3] * y + f[6], f[1] * x + f[4] * y + f[7]
    c0, c1, c2, c3 = axx * p + axy * q, axy * p + ayy * q, bxx * u + bxy * v, bxy * u + byy * v
    return u * x + v * y + w, p * c0 + q * c1 + u * c2 + v * c3, c0, c1, c2, c3


@inline
def nine(v: Array) -> Numbers:
    return v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8]


@step
def measure(model: Pairs, value: Array, gate: float, squares: Array) -> float:
    """Write each pair's squared Sampson distance, cut off at ``gate``, and return their sum."""
    (kind, pairs), h, total = model, nine(value), 0.0
    if kind == FUNDAMENTAL:
        for i in range(len(squares)):
            error, variance = epipolar(pair_at(pairs, i), h)[:2]
            squares[i] = error * error / variance
    elif kind == RIGID:
        for i in range(len(squares)):
            squares[i] = _square(pair_at(pairs, i), h[:6])
    else:
        for i in range(len(squares)):
            squares[i] = _square(pair_at(pairs, i), h)
    for i in range(len(squares)):
        squares[i] = squares[i] if squares[i] < gate else gate  # NaN too
        total += squares[i]
    return total


@inline
def _whitened(pair: Numbers, h: Numbers) -> tuple[Any, Any, Any]:
    """The two equations of a pair under a homography: their ``shift``, and the rest for :func:`put` of each."""
    x, y = pair[2], pair[3]
    dx, dy, xx, xy, yy, c0, c1, c2, c3, w = _transfer(pair, h)
    s = 1 / math.sqrt(xx)
    lean = xy * s * s
    t, rest = 1 / math.sqrt(yy - lean * xy), dy - lean * dx
    q = rest * t * t
    p = dx * s * s - lean * q  # with q, the errors over their covariance
    bx, by = w * (pair[7] * p + pair[8] * q), w * (pair[8] * p + pair[9] * q)
    return (
        (p * c0 + q * c2, p * c1 + q * c3),
        ((s, 0.0, -s * x), (0.0, 0.0, s * bx), s * dx),
        ((-t * lean, t, t * (lean * x - y)), (0.0, 0.0, t * (by - lean * bx)), t * rest),
    )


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
    (kind, pairs), h, at = model, nine(value), 0
    for i in range(len(used)):
        pair = pair_at(pairs, i)
        x, y = pair[2], pair[3]
        if used[i] and kind == FUNDAMENTAL:
            error, variance, c0, c1, c2, c3 = epipolar(pair, h)
            s = 1 / math.sqrt(variance)
            t = error * s * s
            put(rows, at, pair, (t * c0, t * c1), (s * x, s * y, s), (s * t * c2, s * t * c3, 0.0), s * error)
            at += 1
        elif used[i]:
            shift, first, second = _whitened(pair, h)
            put(rows, at, pair, shift, first[0], first[1], first[2])
            put(rows, at + 1, pair, shift, second[0], second[1], second[2])
            at += 2
    return at


@step
def residuals(model: Pairs, value: Array, noise: float, out: Array) -> None:
    """Write every pair's one or two whitened residuals, over ``noise``, one pair after another."""
    (kind, pairs), h, unit = model, nine(value), 1 / noise
    if kind == FUNDAMENTAL:
        for i in range(pairs.shape[1]):
            error, variance = epipolar(pair_at(pairs, i), h)[:2]
            out[i] = unit * error / math.sqrt(variance)
    else:
        for i in range(pairs.shape[1]):
            _, first, second = _whitened(pair_at(pairs, i), h)
            out[2 * i], out[2 * i + 1] = unit * first[2], unit * second[2]


@step
def rigid_normal(pairs: Array, value: Array, used: Array) -> Numbers:
    """The products of the used pairs' derivatives by the turn t, x and y, and their residuals r.

    They are tt, tx, ty, xx, xy, yy, tr, xr and yr: so few that they stay in registers, and the loop vectorises.
    """
    h = nine(value)[:6]
    tt = tx = ty = xx = xy = yy = tr = xr = yr = 0.0
    for i in range(len(used)):
        pair = pair_at(pairs, i)
        shift, ((x, _, _), _, r), ((u, v, _), _, s) = _whitened(pair, h)
        x, r, u, v, s = (x, r, u, v, s) if used[i] else (0.0, 0.0, 0.0, 0.0, 0.0)
        ax, ay = (pair[0] - shift[0], pair[1] - shift[1]) if used[i] else (0.0, 0.0)
        turn_x, turn_y = -h[3] * ax - h[0] * ay, h[0] * ax - h[3] * ay
        t, w = x * turn_x, u * turn_x + v * turn_y
        tt, tx, ty = tt + (t * t + w * w), tx + (t * x + w * u), ty + w * v
        xx, xy, yy = xx + (x * x + u * u), xy + u * v, yy + v * v
        tr, xr, yr = tr + (t * r + w * s), xr + (x * r + u * s), yr + v * s
    return tt, tx, ty, xx, xy, yy, tr, xr, yr
