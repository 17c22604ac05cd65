"""What can be measured of an image without knowing what it shows."""

import math

import numpy as np
from scipy import ndimage

from snellen.contracts.image import Image

_SIDE = 256  # px: a larger image is judged at about this size, as a network would see it
_SPAN = 9  # px, of the filter that blurs it further


def image_properties(image: Image) -> dict[str, float]:
    """The ``brightness``, ``contrast``, ``blur`` and ``size`` of an ``image``, as columns for ``study.add_slices``.

    The first two are the mean and the standard deviation of its grey levels, where white is 1. Blur is the
    share of the differences between neighbouring pixels that survives further blurring (Crété-Roffet et al.,
    2007): near 0 if it is sharp, near 1 if not, and NaN if it is blank. Size is the root of its area, in pixels.

    >>> image_properties(Image(np.full((4, 9), 51, np.uint8)))["size"]
    6.0
    """
    grey = image.grey().pixels
    step = max(1, min(grey.shape) // _SIDE)
    height, width = (side // step for side in grey.shape)
    blocks = grey[: height * step, : width * step].reshape(height, step, width, step)
    small = blocks.mean(axis=(1, 3), dtype=np.float32) / np.float32(image.white)
    kept = []
    for axis in (0, 1):
        sharp = np.abs(np.diff(small, axis=axis))
        soft = np.abs(np.diff(ndimage.uniform_filter1d(small, _SPAN, axis), axis=axis))
        if sharp.any():
            kept.append(float(np.minimum(sharp, soft).sum() / sharp.sum()))
    return {
        "brightness": float(small.mean()),
        "contrast": float(small.std()),
        "blur": max(kept, default=math.nan),
        "size": math.sqrt(grey.size),
    }
