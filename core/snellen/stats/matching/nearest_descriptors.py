"""Exact nearest neighbours between two sets of descriptors, in both directions from one pass.

The distances are made a tile at a time, so memory does not grow with the product of the two counts.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.contracts.kernels import kernel

DISTANCES = ("auto", "euclidean", "hamming")

_TILE = 512  # descriptors along each side: the products then stay in the processor's second cache
_WORDS = 4  # of 64 bits, counted in one pass

# A key is a distance's bits followed by an index, so the least key names the nearest, and the first of equals.
_NONE, _NONE_IN_TILE = np.iinfo(np.int64).max, np.iinfo(np.int32).max
_INDEX = 2**32 - 1


class Neighbours(NamedTuple):
    """Pairs of descriptors that are each other's nearest, in the order of the first set.

    Attributes:
        a, b: (N,) each pair's index in the first and in the second set.
        distance: (N,) Euclidean, or in bits.
        ratio: (N,) that distance over the one from the first descriptor to its second nearest. It is 1
            where the two are equal, or where there is no second.
    """

    a: Array
    b: Array
    distance: Array
    ratio: Array


def mutual_neighbours(a: ArrayLike, b: ArrayLike, distance: str = "auto") -> Neighbours:
    """The mutual nearest neighbours of the (N, D) descriptors ``a`` and the (M, D) descriptors ``b``.

    The search is exact. Its first use loads numba.

    Args:
        distance: ``"euclidean"``; ``"hamming"``, for bits packed in uint8 or given as bool; or ``"auto"``,
            which is Hamming for those two types and Euclidean for any other.

    Returns:
        A record with an entry for each pair: its indices ``a`` and ``b``, its ``distance``, and Lowe's
        ``ratio`` of that to the distance from the first descriptor to its second nearest.

    Raises:
        ValueError: If the shapes do not agree, or the distance is unknown.

    >>> found = mutual_neighbours([[0.0], [10.0], [12.0]], [[9.0], [1.0]])
    >>> found.a.tolist(), found.b.tolist(), found.ratio.round(2).tolist()
    ([0, 1], [1, 0], [0.11, 0.11])
    """
    first, second = np.asarray(a), np.asarray(b)
    if distance not in DISTANCES:
        raise ValueError(f"distance must be one of {', '.join(DISTANCES)}, not {distance!r}")
    if not (len(first) and len(second)):
        return Neighbours(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0))
    if first.ndim != 2 or first.shape[1:] != second.shape[1:] or not first.shape[1]:
        raise ValueError(
            f"descriptors must have shapes (N, D) and (M, D), not {first.shape} and {second.shape}"
        )
    hamming = _is_hamming(first, second, distance)

    best, runner_up, back = (np.full(len(side), _NONE) for side in (first, first, second))
    if hamming:
        _hamming(np.ascontiguousarray(_words(first).T), _words(second), best, runner_up, back)
    else:
        _euclidean(first, second, best, runner_up, back)
    rows = np.flatnonzero(back[best & _INDEX] & _INDEX == np.arange(len(first)))

    def lengths(keys: Array) -> Array:
        if hamming:
            return np.asarray(keys >> 32, float)
        # Found afresh, as the products lose small distances to cancellation.
        gaps = np.subtract(
            first[rows], second[keys & _INDEX], dtype=np.result_type(first, second, np.float32)
        )
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", gaps, gaps).astype(float)))

    nearest = lengths(best[rows])
    following = lengths(runner_up[rows]) if len(second) > 1 else nearest
    ratio = np.divide(nearest, following, out=np.ones(len(rows)), where=following > nearest)
    return Neighbours(rows, best[rows] & _INDEX, nearest, ratio)


def near_pairs(a: ArrayLike, b: ArrayLike, count: int, distance: str = "auto") -> tuple[Array, Array, Array]:
    """Every pair of descriptors in which one is among the other's ``count`` nearest.

    Args:
        a, b, distance: As for :func:`mutual_neighbours`, but neither set may be empty.

    Returns:
        Three arrays: each pair's index in ``a``, its index in ``b``, and its distance.
    """
    first, second = np.asarray(a), np.asarray(b)
    if hamming := _is_hamming(first, second, distance):
        first, second = (np.unpackbits(_words(side).view(np.uint8), axis=1) for side in (first, second))
    origin = first[0].astype(float)
    first, second = first - origin, second - origin
    found = []
    for own, others in (first, second), (second, first):
        lengths, kept = np.vecdot(others, others), min(count, len(others))
        for start in range(0, len(own), _TILE):
            block = own[start : start + _TILE]
            squares = lengths - 2 * block @ others.T
            near = squares.argpartition(kept - 1)[:, :kept]
            rows = start + np.arange(len(block))[:, None]
            keys = rows * len(second) + near if own is first else near * len(second) + rows
            found.append((keys, np.take_along_axis(squares, near, 1) + np.vecdot(block, block)[:, None]))
    keys, squares = (np.concatenate(parts, axis=None) for parts in zip(*found, strict=True))
    keys, once = np.unique(keys, return_index=True)
    return (
        keys // len(second),
        keys % len(second),
        squares[once] if hamming else np.sqrt(squares[once].clip(0)),
    )


def _is_hamming(a: Array, b: Array, distance: str) -> bool:
    binary = a.dtype == b.dtype and a.dtype in (np.uint8, np.bool_)
    if distance == "hamming" and not binary:
        raise ValueError(f"the Hamming distance needs bits packed in uint8, not {a.dtype}")
    return binary and distance != "euclidean"


def _words(bits: Array) -> Array:
    packed = np.packbits(bits, axis=1) if bits.dtype == np.bool_ else bits
    padded = np.zeros((len(packed), packed.shape[1] + -packed.shape[1] % (8 * _WORDS)), np.uint8)
    padded[:, : packed.shape[1]] = packed
    return padded.view(np.int64)


def _euclidean(a: Array, b: Array, best: Array, runner_up: Array, back: Array) -> None:
    # A common offset would swamp float32's digits. One of the descriptors keeps whole numbers whole.
    origin = a[0].astype(np.result_type(a, np.float32))
    first, second = (np.ascontiguousarray(side - origin, np.float32) for side in (a, b))
    squares_a, squares_b = (np.einsum("ij,ij->i", side, side) for side in (first, second))
    if not np.isfinite(squares_a.max() + squares_b.max()):
        raise ValueError("descriptors must be finite, with squares that fit in float32")
    space = np.empty(_TILE * _TILE, np.float32)
    for i in range(0, len(a), _TILE):
        across = slice(i, i + _TILE)
        for j in range(0, len(b), _TILE):
            down = slice(j, j + _TILE)
            left, right = second[down], first[across]
            products = np.matmul(left, right.T, out=space[: len(left) * len(right)].reshape(len(left), -1))
            _scan(products, squares_a[across], squares_b[down], i, j, best[across], runner_up[across], back)


@kernel(inline="always")
def _two_least(key: Any, best: int, runner_up: int) -> tuple[int, int]:
    """It has no branch, so a loop over it vectorises."""
    return min(best, key), min(runner_up, max(best, key))


@kernel
def _scan(
    products: Array,
    squares_a: Array,
    squares_b: Array,
    i: int,
    j: int,
    best: Array,
    runner_up: Array,
    back: Array,
) -> None:
    """Take in the tile whose columns start at descriptor i of the first set, and rows at j of the second."""
    for row in range(len(products)):
        least, line, own = back[j + row], products[row], squares_b[row]
        for column in range(len(line)):
            square = np.float32(squares_a[column] + own - np.float32(2) * line[column])
            bits = np.int64(max(square.view(np.int32), np.int32(0)))  # positive floats sort as their bits do
            best[column], runner_up[column] = _two_least(
                bits << 32 | (j + row), best[column], runner_up[column]
            )
            least = min(least, bits << 32 | (i + column))
        back[j + row] = least


def _population_count(context: Any, word: Any) -> Any:
    """The number of bits set, by the processor's own instruction."""
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_ones: Any = intrinsic(_population_count)


@kernel
def _hamming(a: Array, b: Array, best: Array, runner_up: Array, back: Array) -> None:
    """``a`` is (words, N), so that one word of many descriptors lies together; ``b`` is (M, words)."""
    # Within a tile a key has only 32 bits, of which processors compare far more at once.
    counts, firsts, seconds = np.zeros(_TILE, np.int32), np.zeros(_TILE, np.int32), np.zeros(_TILE, np.int32)
    for start in range(0, a.shape[1], _TILE):
        stop = min(start + _TILE, a.shape[1])
        for top in range(0, len(b), _TILE):
            firsts[:], seconds[:] = _NONE_IN_TILE, _NONE_IN_TILE
            for row in range(top, min(top + _TILE, len(b))):
                for k in range(0, len(a), _WORDS):
                    p, q, r, s = (
                        a[k, start:stop],
                        a[k + 1, start:stop],
                        a[k + 2, start:stop],
                        a[k + 3, start:stop],
                    )
                    w, x, y, z = b[row, k], b[row, k + 1], b[row, k + 2], b[row, k + 3]
                    for i in range(stop - start):
                        counts[i] += _ones(p[i] ^ w) + _ones(q[i] ^ x) + _ones(r[i] ^ y) + _ones(s[i] ^ z)
                least: Any = np.int32(_NONE_IN_TILE)
                for i in range(stop - start):
                    bits, counts[i] = counts[i] * _TILE, 0
                    firsts[i], seconds[i] = _two_least(np.int32(bits | (row - top)), firsts[i], seconds[i])
                    least = min(least, np.int32(bits | i))
                back[row] = min(back[row], least // _TILE << 32 | (start + least % _TILE))
            for i in range(start, stop):
                for key in firsts[i - start], seconds[i - start]:
                    best[i], runner_up[i] = _two_least(
                        key // _TILE << 32 | (top + key % _TILE), best[i], runner_up[i]
                    )
