"""Where in the second image a corner's partner may lie."""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from snellen import Array

_BLOCK = 128  # corners of the first image that are tested together


@frozen(eq=False)
class Region:
    """A box of displacements from the first image to the second, in pixels.

    With a ``fundamental`` matrix F, for which bᵀFa = 0, it is only the part within ``band`` of the epipolar line.
    """

    x: tuple[float, float]
    y: tuple[float, float]
    fundamental: Array | None = None
    band: float = 0.0

    def blocks(self, a: Array, b: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Some indices of the points ``a``, some of ``b``, and the matrix of which of their pairs are inside."""
        down_a, down_b = np.argsort(a[:, 1]), np.argsort(b[:, 1])
        for start in range(0, len(a), _BLOCK):
            rows = down_a[start : start + _BLOCK]
            low = np.searchsorted(b[down_b, 1], a[rows[0], 1] + self.y[0], "left")
            columns = down_b[low : np.searchsorted(b[down_b, 1], a[rows[-1], 1] + self.y[1], "right")]
            within = np.ones((len(rows), len(columns)), bool)
            for axis, (least, most) in enumerate((self.x, self.y)):
                here, there = a[rows, axis, None], b[columns, axis]
                within &= (there >= here + least) & (there <= here + most)
            if self.fundamental is not None:
                lines = a[rows] @ self.fundamental[:, :2].T + self.fundamental[:, 2]
                reach = self.band * np.hypot(lines[:, :1], lines[:, 1:2])
                within &= np.abs(lines[:, :2] @ b[columns].T + lines[:, 2:]) <= reach
            yield rows, columns, within
