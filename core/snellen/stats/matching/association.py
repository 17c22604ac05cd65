"""Pairing two sets of points one-to-one, and how many pairs luck alone gives."""

import math

import numpy as np
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array, checked, stable_order
from snellen.contracts.kernels import kernel


def associate(a: ArrayLike, b: ArrayLike, radius: float) -> tuple[Array, Array, Array]:
    """Pair the (N, 2) points ``a`` with the (M, 2) points ``b``, one-to-one within ``radius``, closest first.

    Returns:
        Each pair's index in ``a``, its index in ``b``, and its distance, in order of distance.
    """
    first, second = checked(a, "a", (None, 2)), checked(b, "b", (None, 2))
    if not 0 < radius < math.inf:
        raise ValueError(f"radius must be above 0, not {radius}")
    if not (len(first) and len(second)):
        return np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
    pairs, squares = _neighbours(first, second, float(radius))
    kept = take_greedily(pairs, stable_order(squares), len(first), len(second))
    return pairs[kept, 0], pairs[kept, 1], np.sqrt(squares[kept])


@kernel
def _neighbours(a: Array, b: Array, radius: float) -> tuple[Array, Array]:
    """Every pair within ``radius``, found through a grid with about one point of ``b`` in each cell."""
    left, top, right, bottom = b[0, 0], b[0, 1], b[0, 0], b[0, 1]
    for j in range(len(b)):
        left, right = min(left, b[j, 0]), max(right, b[j, 0])
        top, bottom = min(top, b[j, 1]), max(bottom, b[j, 1])
    per_pixel = 1 / max(2 * radius, max(right - left, bottom - top) / (2 * math.sqrt(len(b))))
    columns, rows = int((right - left) * per_pixel) + 1, int((bottom - top) * per_pixel) + 1
    head, following = np.full(rows * columns, -1, np.int32), np.empty(len(b), np.int32)
    for j in range(len(b) - 1, -1, -1):
        cell = int((b[j, 1] - top) * per_pixel) * columns + int((b[j, 0] - left) * per_pixel)
        following[j], head[cell] = head[cell], j
    capacity = 2 * len(a)
    while True:
        pairs, squares, count = np.empty((capacity, 2), np.int64), np.empty(capacity), 0
        for i in range(len(a)):
            x, y = a[i, 0] - left, a[i, 1] - top
            if not (-radius <= x <= right - left + radius and -radius <= y <= bottom - top + radius):
                continue
            for row in range(
                int(max(y - radius, 0) * per_pixel), min(int((y + radius) * per_pixel) + 1, rows)
            ):
                last = min(int((x + radius) * per_pixel) + 1, columns)
                for column in range(int(max(x - radius, 0) * per_pixel), last):
                    j = head[row * columns + column]
                    while j >= 0:
                        square = (a[i, 0] - b[j, 0]) ** 2 + (a[i, 1] - b[j, 1]) ** 2
                        if square <= radius * radius:
                            if count < capacity:
                                pairs[count, 0], pairs[count, 1], squares[count] = i, j, square
                            count += 1
                        j = following[j]
        if count <= capacity:
            return pairs[:count], squares[:count]
        capacity = count


@kernel
def take_greedily(pairs: Array, order: Array, count_a: int, count_b: int) -> Array:
    """The rows of (N, 2) ``pairs``, taken in this ``order``, that share no index with one taken before."""
    used_a, used_b = np.zeros(count_a, np.bool_), np.zeros(count_b, np.bool_)
    kept, count = np.empty(len(order), np.int64), 0
    for k in order:
        if not (used_a[pairs[k, 0]] or used_b[pairs[k, 1]]):
            used_a[pairs[k, 0]] = used_b[pairs[k, 1]] = True
            kept[count] = k
            count += 1
    return kept[:count]


def chance_repeatability(count_a: int, count_b: int, radius: float, area: float) -> float:
    """The share of the smaller set that :func:`associate` pairs when the points are scattered at random.

    As the radius grows, pairs m form at the rate dm/dt = (N − m)(M − m), with t = π·radius²/area. For
    equal counts the share is Nt/(1 + Nt). The usual 1 − exp(−Nt) lets a point be used twice, and so is higher.

    Args:
        count_a, count_b: N and M, the numbers of points in the two sets.
        radius: The greatest distance within a pair, in pixels.
        area: That over which both sets are scattered evenly, in px².
    """
    fewer, more = sorted((count_a, count_b))
    if fewer == 0 or area <= 0:
        return 0.0
    t = math.pi * radius**2 / area
    growth = t if more == fewer else -math.expm1(-(more - fewer) * t) / (more - fewer)
    return more * growth / (1 + fewer * growth)
