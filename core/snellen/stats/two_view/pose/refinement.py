"""The compiled calls of ``fit``: the search for a pose, its robust refinement, and other poses near its inliers."""

import math
from typing import Any

import numba
import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.kernels import kernel
from snellen.stats.fitting import consensus
from snellen.stats.two_view.models import PLAN_FIELDS
from snellen.stats.two_view.pose.model import linearise, poses, solve
from snellen.stats.two_view.residuals import OPTIONS, step
from snellen.stats.two_view.solvers import products

WIDTH, GATE = 4.0, 25.0  # squared distances, in variances, at which a match has half its weight, and none
_LEVERAGE = 4.0  # the most that a match may have, over the mean
_STEADY = 0.05  # the relative change in the volume of the error ellipsoid at which the leverages have settled
_SETTLED = 1e-3  # a step's squared length, in standard deviations of the pose
_HOPELESS = 0.3  # the share of the inliers that a sample's pose must have within the gate to be refined
_PAIRS, _COUNT = numba.float64[:, ::1], numba.int64


@kernel(signature=(_PAIRS, PLAN_FIELDS, _COUNT, _COUNT), **OPTIONS)
def search(pairs: Array, fields: Any, fewest: int, most: int) -> Array:
    """The pose that most matches agree with, or zeros. ``fields`` are a ``Plan``'s."""
    return consensus.search(pairs, pairs.shape[1], consensus.Plan(*fields), fewest, most)[0]


@step
def _bound_leverage(
    rows: Array, factor: Array, free: int, most: float, whitened: Array, shares: Array
) -> None:
    """Write the share of its weight at which each match's leverage is at ``most`` (Mallows's weights).

    A wrong match that lies on its epipolar line by chance has a far larger parallax than the right ones. At full
    weight it would set the translation alone, and make it seem precise.
    """
    shares[:] = 0.0
    for a in range(free):
        for i in range(len(shares)):
            whitened[a, i] = rows[a, i] * factor[a, a]
        for k in range(a):
            lean = factor[k, a] * factor[a, a]
            for i in range(len(shares)):
                whitened[a, i] -= lean * whitened[k, i]
        for i in range(len(shares)):
            shares[i] += whitened[a, i] ** 2
    for i in range(len(shares)):
        shares[i] = most / shares[i] if shares[i] > most else 1.0


@step
def _weigh(rows: Array, shares: Array, weighted: Array, normal: Array) -> float:
    """Write the products of ``rows`` under Cauchy's weights times ``shares``, and return the sum of Cauchy's."""
    total = 0.0
    for i in range(len(shares)):
        weight = WIDTH / (WIDTH + rows[5, i] ** 2)
        total += weight if rows[0, i] != 0 or rows[1, i] != 0 else 0.0
        weighted[5, i] = math.sqrt(weight * shares[i])
    for a in range(6):
        for i in range(len(shares)):
            weighted[a, i] = rows[a, i] * weighted[5, i]
    products(weighted, len(shares), normal)
    return total


@kernel(signature=(_PAIRS, numba.float64[::1], _COUNT, _COUNT), **OPTIONS)
def refine(pairs: Any, value: Array, free: int, steps: int) -> tuple[Array, Array, Array]:
    """Reweighted least squares under Cauchy's loss, with bounded leverage. With ``free`` = 3 for 5, t is held.

    Gives the value, each pair's squared distance, and (2, 6, 6) the products that a sandwich covariance needs.
    """
    count, normal = pairs.shape[1], np.empty((2, 6, 6))
    rows, spare, shares = np.empty((6, count)), np.empty((6, count)), np.ones(count)
    volume = 0.0
    for _ in range(steps):
        move, before, volume = np.zeros(5), volume, 1.0
        linearise(pairs, value, consensus.within(consensus.squares_under(pairs, value), GATE), rows)
        total = _weigh(rows, shares, spare, normal[0])
        gain = solve(normal[0], free, move)
        _bound_leverage(rows, normal[0], free, _LEVERAGE * free / total, spare, shares)
        value = consensus.moved(pairs, value, move, 1.0)
        for a in range(free):
            volume *= normal[0, a, a]
        if not (gain > _SETTLED or abs(volume - before) > _STEADY * volume):
            break
    _weigh(rows, shares, spare, normal[0])
    for i in range(count):
        shares[i] *= shares[i]
    _weigh(rows, shares, spare, normal[1])
    return value, consensus.squares_under(pairs, value), normal


@kernel(signature=(_PAIRS, numba.int64[:, ::1]), **OPTIONS)
def hopeful(pairs: Any, samples: Array) -> Array:
    """(S, 12) those poses of the (B, 5) samples that enough of the pairs agree with to be worth refining."""
    values, count = poses(pairs, samples), 0
    for k in range(len(values)):
        agreeing = 0
        for square in consensus.squares_under(pairs, values[k]):
            agreeing += square <= GATE
        for i in range(12):
            values[count, i] = values[k, i]
        count += agreeing >= _HOPELESS * pairs.shape[1]
    return values[:count]
