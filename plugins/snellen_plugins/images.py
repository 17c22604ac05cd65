"""The input check that our algorithms share, for when they are called directly."""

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
