"""The diameter of a disc or a round hole."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from snellen import Array, Estimate, Traits, UsageError, stats
from snellen_plugins.estimators.answers import or_nothing
from snellen_plugins.gauges.edge_fit import Placed, fit_size, regions

_IN_RADII = {"diameter": 2.0, "radius": 1.0, "circumference": math.tau}


class _Circle:
    """The radius, and the centre's x and y."""

    def depth(self, value: Array, x: Array, y: Array) -> Array:
        return np.asarray(value[0] - np.sqrt((x - value[1]) ** 2 + (y - value[2]) ** 2))

    def place(self, value: Array, x: Array, y: Array) -> Placed:
        depth = self.depth(value, x, y)
        distance = np.maximum(value[0] - depth, 1e-6)
        cos, sin = (x - value[1]) / distance, (y - value[2]) / distance
        slopes, harmonics = (
            np.array([np.ones_like(x), cos, sin]),
            np.array([cos * cos - sin * sin, cos * sin]),
        )
        return Placed(
            depth, slopes, 2 / (value[0] + distance), np.arctan2(sin, cos) / math.tau + 0.5, harmonics
        )

    def span(self, value: Array) -> float:
        return 2 * float(value[0])


class CircleGauge:
    """The size in pixels of the largest bright or dark disc that is wholly in view, with its variance.

    It gives no reading if that is not round to about a fifth of a pixel.

    Args:
        quantity: diameter, radius or circumference.
    """

    def __init__(self, quantity: str = "diameter") -> None:
        if quantity not in _IN_RADII:
            raise UsageError(f"quantity must be one of {', '.join(_IN_RADII)}, not {quantity}")
        self.quantity, self.traits = quantity, Traits(measures=f"disc-{quantity}", returns="px")

    @or_nothing
    def measure(self, image: ArrayLike) -> Estimate:
        pixels, bright = regions(image)
        area, side, disc = max((_largest(own) for own in (bright, ~bright)), key=lambda own: own[0])
        if not area:
            raise stats.Undetermined("No region is wholly in view.")
        y, x = np.nonzero(disc)
        radius = fit_size(pixels, side, _Circle(), np.array([math.sqrt(area / math.pi), x.mean(), y.mean()]))
        assert radius.covariance is not None
        return Estimate(radius.value * (factor := _IN_RADII[self.quantity]), radius.covariance * factor**2)


def _largest(side: Array) -> tuple[int, Array, Array]:
    """The area of the largest region of ``side`` that is clear of the border; ``side``; and that region, filled."""
    labels, count = ndimage.label(side)
    areas = np.bincount(labels.ravel(), minlength=count + 1)
    areas[np.concatenate([[0], labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = 0
    if not areas.any():
        return 0, side, side
    around, _ = ndimage.label(labels != areas.argmax())
    filled = around != around[0, 0]
    return int(filled.sum()), side, filled
