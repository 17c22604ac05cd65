"""Triangle coding (Coates, Lee & Ng 2011): a descriptor adds to every word that is nearer than the average one.

The dot products are taken in 16-bit integers, which err by about 10⁻⁵ of the lengths' product.
"""

import numpy as np

from snellen import Array, kernel
from snellen_plugins._kernels.word_distances import (
    Packed,
    measure,
    new_products,
    pack_descriptors,
    pack_words,
)


class TriangleCoder:
    """Sums max(0, mean(z) − z) over each cell, where z holds a descriptor's distances to the (K, D) words."""

    def __init__(self, words: Array) -> None:
        words = np.asarray(words, np.float32)
        self._origin = words.mean(axis=0)  # the shorter the vectors, the smaller the error
        self._words = pack_words(words, self._origin)

    def __call__(self, descriptors: Array, cell: Array, cells: int) -> Array:
        """(cells, K) for (N, D) descriptors, of which each lies in its ``cell``."""
        if descriptors.shape != (len(cell), len(self._origin)) or not ((cell >= 0) & (cell < cells)).all():
            raise ValueError("every descriptor must be as long as a word, and lie in one of the cells")
        return _sum_triangles(pack_descriptors(descriptors, self._origin), self._words, cell, cells)


@kernel(fastmath=True, error_model="numpy")
def _sum_triangles(descriptors: Packed, words: Packed, cell: Array, cells: int) -> Array:
    count, products = len(words.lengths), new_products(words)
    sums, z = np.zeros((cells, count), np.float32), np.empty(count, np.float32)
    for i in range(len(cell)):
        mean, own = measure(descriptors, i, words, products, z), sums[cell[i]]
        for k in range(count):
            own[k] += max(mean - z[k], np.float32(0))
    return sums
