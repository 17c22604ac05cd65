"""From local descriptors and a dictionary to sums over the cells of an image.

Each coder takes (K, D) words, (N, D) descriptors, each descriptor's cell and the number of cells, and
returns a row for each cell.
"""

import numpy as np
from scipy import sparse

from snellen import Array
from snellen_plugins.representations.kmeans import nearest


def hard(words: Array, descriptors: Array, cell: Array, cells: int) -> Array:
    """How many descriptors have each word as their nearest."""
    counts = np.bincount(cell * len(words) + nearest(descriptors, words), minlength=cells * len(words))
    return counts.reshape(cells, -1).astype(np.float32)


def residuals(words: Array, descriptors: Array, cell: Array, cells: int) -> Array:
    """For each word, the summed differences from it of the descriptors that have it as their nearest."""
    word, count = nearest(descriptors, words), len(descriptors)
    members = sparse.csc_array(
        (np.ones(count, np.float32), cell * len(words) + word, np.arange(count + 1)),
        shape=(cells * len(words), count),
    )
    return np.asarray(members @ (descriptors - words[word]), np.float32).reshape(cells, -1)


def cells_of(places: Array, side: int) -> Array:
    """The cell of a ``side`` × ``side`` grid, row by row, for (N, 2) ``places`` as (x, y) from 0 to 1."""
    column, row = np.clip(places * side, 0, side - 1).astype(np.intp).T
    return np.asarray(row * side + column)


def pyramid(finest: Array, side: int, levels: int) -> list[Array]:
    """The cells' sums at each level from the coarsest, 0, to ``levels``, which is ``finest``."""
    found = [finest.reshape(side, side, -1)]
    for _ in range(levels):
        side //= 2
        found.insert(0, found[0].reshape(side, 2, side, 2, -1).sum(axis=(1, 3)))
    return [level.reshape(-1, finest.shape[1]) for level in found]


def level_weights(levels: int) -> list[float]:
    """Lazebnik, Schmid and Ponce's, for the intersection kernel.

    >>> level_weights(2)
    [0.25, 0.25, 0.5]
    """
    return [2.0 ** (max(level, 1) - levels - 1) for level in range(levels + 1)]
