"""The sampled Gaussian that the plain and the compiled filters share."""

import functools

import numpy as np
from scipy import ndimage

from snellen.contracts.arrays import Array


@functools.lru_cache(maxsize=128)
def gaussian_taps(width: float, order: int = 0, cut: float = 4.0) -> Array:
    """The weights of a Gaussian, or of its derivative, that ends at ``cut`` times its width.

    ``width`` is its σ in pixels. The weights are for correlation, and are shared between callers: change only a copy.

    Args:
        order: That of the derivative; 0 for the Gaussian itself.
    """
    radius = int(cut * width + 0.5)
    impulse = np.eye(1, 2 * radius + 1, radius)[0]
    response = ndimage.gaussian_filter1d(impulse, width, order=order, mode="constant", truncate=cut)
    return np.asarray(response[::-1].copy())
