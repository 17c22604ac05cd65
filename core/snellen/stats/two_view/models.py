"""A homography, a rigid motion and a fundamental matrix, as the compiled steps of ``consensus``."""

import math
from typing import Any

import numpy as np
from numba import typeof, types
from numba.extending import overload

from snellen.contracts.arrays import Array
from snellen.stats.fitting import consensus
from snellen.stats.fitting.consensus import FAR, jitable
from snellen.stats.two_view.relations import FUNDAMENTAL, HOMOGRAPHY, RIGID
from snellen.stats.two_view.residuals import OPTIONS, Pairs, linearise, measure, rigid_normal
from snellen.stats.two_view.solvers import (
    cofactors,
    factorise,
    four_points,
    largest,
    null_vector,
    products,
    project,
    rigid,
)

PLAN_FIELDS = types.Tuple([typeof(kind()) for kind in consensus.Plan.__annotations__.values()])


@jitable(**OPTIONS)
def information(model: Pairs, value: Array, inliers: Array) -> tuple[Array, bool]:
    """(K, 10): K directions in which ``value`` is free, whitened by the inliers, with the residuals along each.

    Also whether the inliers determine the model.
    """
    kind = model[0]
    size = 3 if kind == RIGID else 7 if kind == FUNDAMENTAL else 8
    # Each row holds that of the K×K normal matrix, a tangent, and the gradient along it.
    system = np.zeros((size, size + 10))
    tangents = system[:, size:]
    if kind == RIGID:
        tangents[0, 0] = tangents[0, 4] = -value[3]
        tangents[0, 1], tangents[0, 3], tangents[1, 2], tangents[2, 5] = -value[0], value[0], 1, 1
        sums = rigid_normal(model[1], value, inliers)
        system[0, 0], system[0, 1], system[0, 2], system[1, 1], system[1, 2], system[2, 2] = sums[:6]
        tangents[0, 9], tangents[1, 9], tangents[2, 9] = sums[6:]
        return tangents, factorise(system, size)
    # One entry holds the scale still and, for rank 2, one more follows the others.
    slopes, row, rows, normal = np.empty(9), 0, np.empty((10, 2 * len(inliers))), np.empty((10, 10))
    for i, slope in enumerate(cofactors(value)):
        slopes[i] = slope
    follower = largest(slopes, -1) if kind == FUNDAMENTAL else -1
    held = largest(value, follower)
    for i in range(9):
        if i != held and i != follower:
            tangents[row, i] = 1
            if kind == FUNDAMENTAL:
                tangents[row, follower] = -slopes[i] / slopes[follower]
            row += 1
    products(rows, linearise(model, value, inliers, rows), normal)
    for a in range(size):
        for i in range(9):
            if tangents[a, i]:
                tangents[a, 9] += tangents[a, i] * normal[i, 9]
                for b in range(a, size):
                    for j in range(9):
                        system[a, b] += tangents[a, i] * normal[i, j] * tangents[b, j]
    return tangents, factorise(system, size)


def _best_model(model: Pairs, samples: Array, gate: float) -> tuple[Array, float]:
    (kind, pairs), least = model, math.inf
    value, best, squares = np.empty(9), np.empty(9), np.empty(pairs.shape[1])
    rows, normal = np.empty((10, 2 * samples.shape[1] + 1)), np.empty((9, 9))
    for k in range(len(samples)):
        if kind == RIGID:
            rigid(pairs, samples[k], value)
        elif kind == HOMOGRAPHY and samples.shape[1] == 4:
            four_points(pairs, samples[k], value)
        else:
            null_vector(model, samples[k], rows, normal, value)
        cost = measure(model, value, gate, squares)
        if cost < least:
            least, best, value = cost, value, best
    return best, least


def _squares_under(model: Pairs, value: Array) -> Array:
    squares = np.empty(model[1].shape[1])
    measure(model, value, FAR, squares)
    return squares


def _descent(model: Pairs, value: Array, inliers: Array) -> tuple[Array, float]:
    (directions, regular), move, gain = information(model, value, inliers), np.zeros(9), 0.0
    for k in range(len(directions) if regular else 0):
        gain += directions[k, 9] ** 2
        for i in range(9):
            move[i] -= directions[k, 9] * directions[k, i]
    return move, gain


def _moved(model: Pairs, value: Array, step: Array, share: float) -> Array:
    result = np.empty(9)
    for i in range(9):
        result[i] = value[i] + share * step[i]
    project(model[0], result)
    return result


def _tally(squares: Array, chosen: Array) -> tuple[int, float]:
    count, total = 0, 0.0
    for i in range(len(squares)):
        count, total = count + chosen[i], total + squares[i] * chosen[i]
    return count, total


def _within(squares: Array, gate: float) -> Array:
    chosen = np.empty(len(squares), np.bool_)
    for i in range(len(squares)):
        chosen[i] = squares[i] <= gate
    return chosen


def stand_in(first: type, *steps: Any) -> None:
    """Compiled code is to use each ``_step`` for that of ``consensus``, if its first argument has this type."""
    for own in steps:
        overload(getattr(consensus, own.__name__[1:]), OPTIONS, strict=False)(
            lambda *given, own=own: own if isinstance(given[0], first) else None
        )


stand_in(types.BaseTuple, _best_model, _squares_under, _descent, _moved)
stand_in(types.Array, _tally, _within)
