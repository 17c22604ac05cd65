"""A relative pose as the compiled steps of ``consensus``.

The model is (10, N) pairs as in ``residuals``, whose covariances are in full, so that the noise is 1. A value is
twelve numbers: R row by row, then t at length 1. A step is a turn ω, with R ← exp(ω)·R, and two moves across t.
"""

import math
from typing import Any, TypeVar, cast

import numba
import numpy as np

from snellen.contracts.arrays import Array
from snellen.stats.fitting.consensus import FAR
from snellen.stats.two_view.models import stand_in
from snellen.stats.two_view.pose.five_points import essential_matrices
from snellen.stats.two_view.residuals import OPTIONS, Numbers, epipolar, inline, nine, pair_at, step
from snellen.stats.two_view.solvers import cofactors, cross, factorise, products

_SLACK = 16.0  # in variances: how far noise may put a distant point behind the cameras, or one off an epipole

_Function = TypeVar("_Function")


def _once(function: _Function) -> _Function:
    """For a step that both a kernel and another step call, which numba would compile twice. Not for Python."""
    options = OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(**options)(cast(Any, function)))


@inline
def _dot(a: Numbers, b: Numbers) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def _unit(a: Numbers) -> Numbers:
    scale = 1 / math.sqrt(_dot(a, a))
    return scale * a[0], scale * a[1], scale * a[2]


@inline
def _shift(value: Array) -> Numbers:
    return value[9], value[10], value[11]


@inline
def _ray(r: Numbers, x: float, y: float) -> Numbers:
    """R·(x, y, 1)."""
    return r[0] * x + r[1] * y + r[2], r[3] * x + r[4] * y + r[5], r[6] * x + r[7] * y + r[8]


@step
def _crossed(t: Numbers, m: Numbers) -> Numbers:
    """[t]×·M."""
    a, b, c = cross(t, (m[0], m[3], m[6])), cross(t, (m[1], m[4], m[7])), cross(t, (m[2], m[5], m[8]))
    return a[0], b[0], c[0], a[1], b[1], c[1], a[2], b[2], c[2]


@step
def across(t: Numbers) -> tuple[Numbers, Numbers]:
    """Two unit vectors at right angles to t and to each other."""
    one = _unit(cross(t, (0.0, 1.0, 0.0) if abs(t[1]) < 0.9 else (1.0, 0.0, 0.0)))
    return one, cross(t, one)


@inline
def _parallax(pair: Numbers, r: Numbers, t: Numbers) -> Numbers:
    """b ∝ R·a + ρt at an inverse depth ρ. Gives ρ·s; s, the squared parallax at ρ = 1; and R·a's depth."""
    p, dx, dy = _ray(r, pair[0], pair[1]), t[0] - pair[2] * t[2], t[1] - pair[3] * t[2]
    return (pair[2] * p[2] - p[0]) * dx + (pair[3] * p[2] - p[1]) * dy, dx * dx + dy * dy, p[2]


@inline
def _visible(pair: Numbers, r: Numbers, t: Numbers) -> bool:
    """Whether the point is before both cameras, and not at an epipole, where any partner would fit."""
    near, span, depth = _parallax(pair, r, t)
    slack, off = _SLACK * (pair[4] + pair[6] + pair[7] + pair[9]) / 2, cross(_ray(r, pair[0], pair[1]), t)
    before = (near * abs(near) > -slack * span) & (depth * span + near * t[2] > 0)
    return before & (span > slack) & (_dot(off, off) > slack)


@step
def _measure(pairs: Array, value: Array, gate: float, squares: Array) -> float:
    """Write each pair's squared Sampson distance, or ``gate`` if that is less or it is hidden; return their sum."""
    r, t, total = nine(value), _shift(value), 0.0
    essential = _crossed(t, r)
    for i in range(len(squares)):
        pair = pair_at(pairs, i)
        error, variance = epipolar(pair, essential)[:2]
        square = error * error / variance
        squares[i] = square if (square < gate) & _visible(pair, r, t) else gate
        total += squares[i]
    return total


@step
def _decompose(essential: Array, which: int, value: Array) -> None:
    """One of the four poses with this essential matrix: R = cof(E) ∓ [t]×·E, at either sign of t (Horn, 1990)."""
    c = cofactors(essential)
    t: Numbers = (0.0, 0.0, 0.0)
    for column in (c[0], c[3], c[6]), (c[1], c[4], c[7]), (c[2], c[5], c[8]):  # each is a multiple of t
        t = column if _dot(column, column) > _dot(t, t) else t
    t = _unit(t)
    twist = _crossed(t, nine(essential))
    for i in range(9):
        value[i] = c[i] + (twist[i] if which & 1 else -twist[i])
    for i in range(3):
        value[9 + i] = t[i] if which & 2 else -t[i]


@_once
def poses(pairs: Array, samples: Array) -> Array:
    """(S, 12) the values that fit one of the (B, 5) samples, and put its points before both cameras."""
    solutions, count = essential_matrices(pairs, samples), 0
    values = np.empty((4 * len(solutions), 12))
    for k in range(len(values)):
        value, visible = values[count], True
        _decompose(solutions[k // 4], k % 4, value)
        for i in samples[int(solutions[k // 4, 9])]:
            visible = visible and _visible(pair_at(pairs, i), nine(value), _shift(value))
        count += visible
    return values[:count]


def _best_model(model: Array, samples: Array, gate: float) -> tuple[Array, float]:
    values, best, squares = poses(model, samples), np.zeros(12), np.empty(model.shape[1])
    least = gate * len(squares)
    for k in range(len(values)):
        cost = _measure(model, values[k], gate, squares)
        if cost < least:
            least, best = cost, values[k]
    return best, least


def _squares_under(model: Array, value: Array) -> Array:
    squares = np.empty(model.shape[1])
    _measure(model, value, FAR, squares)
    return squares


@_once
def linearise(pairs: Array, value: Array, used: Array, rows: Array) -> None:
    """Write (6, N) ``rows``: each used residual's five derivatives, at the corrected points, and its negative."""
    r, t = nine(value), _shift(value)
    essential, (one, other) = _crossed(t, r), across(t)
    for i in range(len(used)):
        pair = pair_at(pairs, i)
        error, variance, c0, c1, c2, c3 = epipolar(pair, essential)
        share = 1 / variance if used[i] else 0.0
        pull, scale = error * share, math.sqrt(share)
        p, b = (
            _ray(r, pair[0] - pull * c0, pair[1] - pull * c1),
            (pair[2] - pull * c2, pair[3] - pull * c3, 1.0),
        )
        turn, move = cross(p, cross(b, t)), cross(p, b)
        rows[0, i], rows[1, i], rows[2, i] = scale * turn[0], scale * turn[1], scale * turn[2]
        rows[3, i], rows[4, i], rows[5, i] = (
            scale * _dot(move, one),
            scale * _dot(move, other),
            -scale * error,
        )


@_once
def solve(normal: Array, free: int, move: Array) -> float:
    """Write the Gauss–Newton step in the first ``free`` directions, if regular; return the fall that it promises.

    ``normal`` is the products of ``linearise``'s rows, and becomes Cholesky's factor.
    """
    gain = 0.0
    for a in range(free - 1 if factorise(normal, free) else -1, -1, -1):
        gain, move[a] = gain + normal[a, 5] ** 2, normal[a, 5]
        for k in range(a + 1, free):
            move[a] -= normal[a, k] * move[k]
        move[a] *= normal[a, a]
    return gain


def _descent(model: Array, value: Array, inliers: Array) -> tuple[Array, float]:
    rows, normal, move = np.empty((6, len(inliers))), np.empty((6, 6)), np.zeros(5)
    linearise(model, value, inliers, rows)
    products(rows, len(inliers), normal)
    return move, solve(normal, len(move), move)


def _moved(model: Array, value: Array, step: Array, share: float) -> Array:
    result, t, turn = np.empty(12), _shift(value), (share * step[0], share * step[1], share * step[2])
    once, (one, other) = _crossed(turn, nine(value)), across(t)
    twice = _crossed(turn, once)
    for i in range(9):
        result[i] = value[i] + once[i] + twice[i] / 2
    for i in range(3):
        result[9 + i] = t[i] + share * (step[3] * one[i] + step[4] * other[i])
    first = _unit(nine(result)[:3])
    third = _unit(cross(first, nine(result)[3:6]))
    for i, entry in enumerate(first + cross(third, first) + third + _unit(_shift(result))):
        result[i] = entry
    return result


stand_in(numba.types.Array, _best_model, _squares_under, _descent, _moved)
