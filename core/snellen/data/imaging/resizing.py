"""Changing an image's size."""

import math

import numpy as np
import PIL.Image
from attrs import frozen

from snellen.contracts.arrays import Array
from snellen.contracts.image import Image
from snellen.data.imaging.geometry import resizing, translation

Size = tuple[int, int]  # width, height

MOST_PIXELS = 3 * 10**6  # more are reduced, as a worker's memory is limited


@frozen
class Sizing:
    """The size at which whole images are shown: with so many pixels on their ``long`` or their ``short`` side.

    Without either they stay as they are, unless they exceed :data:`MOST_PIXELS`.

    >>> Sizing(long=1600)((768, 512)), Sizing(short=480)((800, 1000)), Sizing()((4000, 3000))
    ((1600, 1066), (480, 600), (2000, 1500))
    """

    long: int = 0
    short: int = 0

    def __call__(self, size: Size) -> Size:
        if side := self.long or self.short:
            own = max(size) if self.long else min(size)
            return size[0] * side // own, size[1] * side // own
        zoom = min(1, math.sqrt(MOST_PIXELS / (size[0] * size[1])))
        return round(size[0] * zoom), round(size[1] * zoom)

    def framing(self, box: tuple[int, int, int, int]) -> Array:
        """The homography from an image to its part (x, y, width, height), once that is resized."""
        return np.asarray(resizing(box[2:], self(box[2:])) @ translation(-box[0], -box[1]))

    def apply(self, image: Image) -> Image:
        size = self(image.size)
        return image if size == image.size else Image.quantised(resize(image.pixels, size), image.white)


NATIVE = Sizing()


def resize(pixels: Array, size: tuple[int, int]) -> Array:
    """(H, W) or (H, W, channels) ``pixels`` as float32 of ``size`` = (width, height).

    Interpolation is linear, and where the image shrinks each pixel averages its whole footprint.
    """
    pixels = np.asarray(pixels, np.float32)
    if pixels.shape[1::-1] == tuple(size):
        return pixels
    if pixels.ndim == 3:
        return np.stack([resize(pixels[..., channel], size) for channel in range(pixels.shape[2])], axis=-1)
    return np.array(PIL.Image.fromarray(pixels).resize(size, PIL.Image.Resampling.BILINEAR))


def enlarged(image: Image, least: tuple[int, int]) -> Image:
    """``image`` in its own proportions, with at least this (width, height)."""
    zoom = max(least[0] / image.size[0], least[1] / image.size[1])
    size = math.ceil(image.size[0] * zoom), math.ceil(image.size[1] * zoom)
    return image if zoom <= 1 else Image.quantised(resize(image.pixels, size), image.white)
