"""Blur, derivatives, and the magnitude of the gradient."""

from typing import Any

import numpy as np

from snellen import Traits, UsageError, stats
from snellen.stats.inputs import positive
from snellen_plugins.operators.formulas import Formula

_AXES = {"x": 1, "y": 0}


class GaussianBlur(Formula):
    """A Gaussian blur, with the image reflected at its border.

    Args:
        sigma: Its width, in pixels.
    """

    def __init__(self, sigma: float = 1.5) -> None:
        self.sigma = float(positive(sigma, "sigma", or_zero=True))

    def formula(self, image: Any) -> Any:
        return _blurred(image, self.sigma)


class Derivative(Formula):
    """The first derivative by (−½, 0, ½), or the second by (1, −2, 1).

    Args:
        axis: x or y.
        order: 1 or 2.
        sigma: The width of a Gaussian blur before it, in pixels.
    """

    traits = Traits(smallest_image=2)

    def __init__(self, axis: str = "x", order: int = 1, sigma: float = 0.0) -> None:
        if axis not in _AXES or order not in (1, 2):
            raise UsageError("axis must be x or y, and order 1 or 2")
        self.axis, self.order, self.sigma = axis, order, float(positive(sigma, "sigma", or_zero=True))

    def formula(self, image: Any) -> Any:
        blurred, axis = _blurred(image, self.sigma), _AXES[self.axis]
        return _slope(blurred, axis) if self.order == 1 else stats.correlate1d(blurred, [1, -2, 1], axis)


class GradientMagnitude(Formula):
    """The root sum of squares of the two first derivatives. Its stated variance holds on steep slopes.

    Args:
        sigma: The width of a Gaussian blur before it, in pixels.
    """

    traits = Traits(smallest_image=2)

    def __init__(self, sigma: float = 0.0) -> None:
        self.sigma = float(positive(sigma, "sigma", or_zero=True))

    def formula(self, image: Any) -> Any:
        blurred = _blurred(image, self.sigma)
        down, across = _slope(blurred, 0), _slope(blurred, 1)
        if isinstance(blurred, stats.Uncertain):
            return np.hypot(down, across)  # which has a slope at 0 too, but is several times as slow
        down *= down
        down += np.square(across, out=across)
        return np.sqrt(down, out=down)


def _blurred(image: Any, sigma: float) -> Any:
    return stats.gaussian_filter(image, sigma) if sigma else image


def _slope(image: Any, axis: int) -> Any:
    """``np.gradient``, which for a plain image is quicker as one difference of its flattened pixels."""
    if isinstance(image, stats.Uncertain) or image.shape[axis] < 2:
        return np.gradient(image, axis=axis)
    slope, step = np.empty(image.shape, image.dtype), 1 if axis else image.shape[1]
    pixels, inner = image.ravel(), slope.ravel()[step:-step]
    np.subtract(pixels[2 * step :], pixels[: -2 * step], out=inner)
    inner *= 0.5
    lines, ends = (image.T, slope.T) if axis else (image, slope)
    ends[0], ends[-1] = lines[1] - lines[0], lines[-1] - lines[-2]
    return slope
