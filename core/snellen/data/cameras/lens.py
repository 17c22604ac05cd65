"""What a camera's lens does to a drawn scene, which counts as the whole frame."""

import math

import numpy as np
from scipy import ndimage

from snellen.contracts.arrays import Array
from snellen.contracts.image import Image


def _frame(size: tuple[int, int]) -> tuple[Array, float]:
    """The centre, and the square of its distance from a corner."""
    return (np.array(size) - 1) / 2, math.hypot(*size) ** 2 / 4


def _radii(size: tuple[int, int]) -> Array:
    """(H, W) each pixel's squared distance from the centre, which is 1 at a corner."""
    (x, y), reach = _frame(size)
    return np.asarray(((np.arange(size[0]) - x) ** 2 + (np.arange(size[1])[:, None] - y) ** 2) / reach)


def distort_points(xy: Array, size: tuple[int, int], distortion: float) -> Array:
    """Where the (..., 2) points of an ideal picture lie, by the division model (Fitzgibbon 2001)."""
    centre, reach = _frame(size)
    square = ((xy - centre) ** 2).sum(axis=-1, keepdims=True) / reach
    return np.asarray(centre + (xy - centre) * 2 / (1 + np.sqrt(np.maximum(1 - 4 * distortion * square, 0))))


def distort(image: Image, distortion: float) -> Image:
    """The picture whose points lie as :func:`distort_points` says. Beyond the scene its border continues."""
    centre = _frame(image.size)[0][::-1, None, None]
    where = centre + (np.indices(image.size[::-1]) - centre) / (1 + distortion * _radii(image.size))
    planes = np.atleast_3d(image.pixels).astype(np.float32).transpose(2, 0, 1)
    moved = np.dstack([ndimage.map_coordinates(plane, where, order=5, mode="nearest") for plane in planes])
    return Image(moved.reshape(image.pixels.shape), image.white)


def illumination(size: tuple[int, int], vignetting: float) -> Array:
    """(H, W) the share of the light that reaches each pixel, by the cos⁴ law."""
    return np.asarray((1 + ((1 - vignetting) ** -0.5 - 1) * _radii(size)) ** -2)
