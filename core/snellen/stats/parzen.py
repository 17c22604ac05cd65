"""How well labelled points can be told apart, by a Parzen estimate of each class's density."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.stats import inputs

_BLOCK = 384  # points a side, so that a block of kernels stays in the cache
_LEAST_EXPONENT = -80.0  # exp of less is subnormal in float32, and slow
_LEAST_TOTAL = 1e-24  # the floor above adds nothing that matters to this
_SINGLE_PRECISION = 1e3  # the greatest squared length at which float32 gives a kernel to 10⁻³


class Posteriors(NamedTuple):
    """Each point's (N, C) class probabilities: without its own group, and optimistically with it.

    A point that has no other group to go by has zeros in ``left_out``.
    """

    left_out: Array
    all_in: Array


def parzen(points: ArrayLike, labels: ArrayLike, groups: ArrayLike | None = None) -> Posteriors:
    """The posteriors of (N, D) points under a unit Gaussian kernel, with labels from 0 to C − 1.

    Divide the points by the kernel's width first. Each point is its own group unless ``groups`` says
    otherwise. The kernel is symmetric, so each pair is computed once.

    >>> parzen([[0.0], [1.0], [50.0]], [0, 0, 1]).left_out.round(3).tolist()
    [[1.0, 0.0], [1.0, 0.0], [1.0, 0.0]]
    """
    x = inputs.finite(points, "points", (None, None))
    members, units = _members(labels, groups, len(x))
    order = np.argsort(members.argmax(axis=1), kind="stable")  # so that a block holds few classes
    x, members, units = x[order] - x.mean(axis=0), members[order], units[order]
    squares = np.einsum("nd,nd->n", x, x)
    dtype: Any = np.float32 if squares.max() < _SINGLE_PRECISION else np.float64
    left = np.column_stack([x, -squares / 2, np.ones(len(x))]).astype(dtype)
    right = np.column_stack([x, np.ones(len(x)), -squares / 2]).astype(dtype)

    others, own = np.zeros(members.shape), np.zeros(members.shape)
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(x), _BLOCK)]
    present = [np.flatnonzero(members[block].any(axis=0)) for block in blocks]
    weights = [
        members[block][:, classes].astype(dtype) for block, classes in zip(blocks, present, strict=True)
    ]
    held = [set(units[block].tolist()) for block in blocks]
    for i, a in enumerate(blocks):
        for j, b in enumerate(blocks[: i + 1]):
            kernels = left[a] @ right[b].T
            np.exp(np.clip(kernels, _LEAST_EXPONENT, 0, out=kernels), out=kernels)
            parts = [(others, kernels)]
            if not held[i].isdisjoint(held[j]):
                related = kernels * (units[a, None] == units[b])
                parts = [(others, kernels - related), (own, related)]
            for sums, part in parts:
                sums[a, present[j]] += part @ weights[j]
                if i != j:
                    sums[b, present[i]] += part.T @ weights[i]

    found = Posteriors(_shares(others), _shares(others + own))
    remote = np.flatnonzero(others.sum(axis=1) < _LEAST_TOTAL)
    for start in range(0, len(remote), _BLOCK):
        rows = remote[start : start + _BLOCK]
        exponents = x[rows] @ x.T - squares / 2
        found.left_out[rows] = _softmax(exponents, units[rows, None] != units, members)
    back = np.argsort(order)
    return Posteriors(found.left_out[back], found.all_in[back])


def parzen_from_distances(
    distances: ArrayLike, labels: ArrayLike, groups: ArrayLike | None = None
) -> Posteriors:
    """As :func:`parzen`, from the (N, N) distances in units of the kernel's width."""
    exponents = -0.5 * inputs.finite(distances, "distances", (None, None)) ** 2
    members, units = _members(labels, groups, len(exponents))
    return Posteriors(*(_softmax(exponents, used, members) for used in (units[:, None] != units, np.True_)))


def _members(labels: ArrayLike, groups: ArrayLike | None, count: int) -> tuple[Array, Array]:
    classes, units = np.asarray(labels), np.arange(count) if groups is None else np.asarray(groups)
    if not count or classes.shape != (count,) or units.shape != (count,):
        raise UsageError(f"Each of the {count} points needs one label and one group.")
    if classes.dtype.kind not in "iu" or classes.min() < 0:
        raise UsageError("Labels must be whole numbers from 0.")
    return classes[:, None] == np.arange(classes.max() + 1), units


def _softmax(exponents: Array, used: Array | np.bool_, members: Array) -> Array:
    exponents = np.where(used, exponents, -np.finfo(float).max / 4)
    kernels = np.exp(np.maximum(exponents - exponents.max(axis=1, keepdims=True), _LEAST_EXPONENT)) * used
    return _shares(kernels @ members.astype(float))


def _shares(sums: Array) -> Array:
    return np.asarray(sums / np.maximum(sums.sum(axis=1, keepdims=True), 1e-300))
