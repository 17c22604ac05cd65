"""Two images, with the truth about which of their points correspond."""

from collections.abc import Callable

import numpy as np
from attrs import frozen

from snellen.contracts.arrays import Array
from snellen.contracts.image import Image
from snellen.data.imaging.geometry import inside, transform

FAR = 1e9  # px: where the partner of an occluded point is put, so that any match of it is wrong


@frozen(eq=False)
class ImagePair:
    """A planar pair, which has a ``homography``, or else a rectified stereo pair.

    Attributes:
        a, b: The two images.
        locate: Gives the partners in ``b`` of (N, 2) points of ``a``, or NaN where they are unknown.
        offset: What to add to a disparity, x in ``a`` less x in ``b``, to make it inverse to depth.
        row_error: The most, in pixels, by which imperfect rectification puts a partner off its row.
    """

    a: Image
    b: Image
    locate: Callable[[Array], Array]
    homography: Array | None = None
    offset: float = 0.0
    row_error: float = 0.0

    @classmethod
    def planar(cls, a: Image, b: Image, homography: Array) -> "ImagePair":
        def locate(xy: Array) -> Array:
            return np.asarray(np.clip(np.nan_to_num(transform(homography, xy), nan=FAR), -FAR, FAR))

        return cls(a, b, locate, homography)

    @classmethod
    def stereo(
        cls, a: Image, b: Image, disparity: Array, offset: float = 0.0, row_error: float = 0.0
    ) -> "ImagePair":
        """A pair whose truth is that of the nearest pixel in a map of ``a``, which is NaN where not to be judged."""

        def locate(xy: Array) -> Array:
            column, row = np.clip(np.floor(xy + 0.5), 0, np.array(a.size) - 1).astype(int).T
            return np.asarray(
                xy - np.where(inside(xy, a.size), disparity[row, column], np.nan)[:, None] * [1, 0]
            )

        return cls(a, b, locate, None, offset, row_error)

    def errors(self, xy_a: Array, xy_b: Array) -> Array:
        """Each match's distance from the truth in pixels of ``b``, or NaN where that is unknown.

        For stereo it is the error in disparity, as in Middlebury's protocol, or that in the row, beyond
        ``row_error``, if larger.
        """
        order = np.inf if self.homography is None else 2
        apart = np.maximum(np.abs(xy_b - self.locate(xy_a)) - (0, self.row_error), 0)
        return np.asarray(np.linalg.norm(apart, order, axis=1))

    def residuals(self, xy_a: Array, xy_b: Array) -> Array:
        """(N, 2) from the truth to each right match, less the smooth part of a declared error of rectification."""
        apart = np.asarray(xy_b - self.locate(xy_a))
        if self.row_error and len(apart) > 3:
            design = np.column_stack([xy_a, np.ones(len(xy_a))])
            trend = design @ np.linalg.lstsq(design, apart[:, 1], rcond=None)[0]
            apart[:, 1] -= trend.clip(-self.row_error, self.row_error)
        return apart

    def shared(self, xy_a: Array) -> Array:
        """Which points of ``a`` are known to be seen in ``b``."""
        return inside(self.locate(xy_a), self.b.size)


def occlusions(disparity: Array) -> Array:
    """Which pixels of the left image a nearer surface covers in the right one, or lie beyond its border.

    >>> occlusions(np.array([[0, 0, 0, 0, 2, 2, 0.0]])).astype(int)
    array([[0, 0, 1, 1, 0, 0, 0]])
    """
    lands = np.nan_to_num(np.arange(disparity.shape[1]) - disparity, nan=np.inf)
    leftmost = np.minimum.accumulate(lands[:, :0:-1], axis=1)[:, ::-1]  # of all the pixels further right
    covered = np.pad(leftmost <= lands[:, :-1], ((0, 0), (0, 1)))
    return np.asarray((covered | (lands < -0.5) | (lands > lands.shape[1] - 0.5)) & np.isfinite(disparity))
