"""What our algorithms share about images: the input check for when they are called directly, and binning."""

import numpy as np
from numpy.typing import ArrayLike

from snellen import Array


def grey_floats(image: ArrayLike) -> Array:
    """``image`` as contiguous float32. Unsigned integers are scaled from their type's range to 0–1."""
    pixels = np.asarray(image)
    if pixels.ndim != 2:
        raise ValueError(f"expected a grey image of shape (height, width), not {pixels.shape}")
    if pixels.dtype.kind == "u":
        pixels = np.divide(pixels, np.iinfo(pixels.dtype).max, dtype=np.float32)
    return np.ascontiguousarray(pixels, np.float32)


def halved(pixels: Array) -> Array:
    """The means of 2×2 blocks, without an odd last row or column. White noise stays white, and halves."""
    height, width = (side // 2 * 2 for side in pixels.shape)
    rows = pixels[0:height:2, :width] + pixels[1:height:2, :width]
    return np.asarray((rows[:, ::2] + rows[:, 1::2]) * np.float32(0.25))
