"""The width of a bar or a slot that crosses the image."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from snellen import Array, Estimate, Traits, stats
from snellen_plugins.estimators.answers import or_nothing
from snellen_plugins.gauges.edge_fit import Placed, fit_size, regions


class _Bar:
    """The width, the middle line's distance from the origin, and the direction of its normal."""

    def _across(self, value: Array, x: Array, y: Array) -> Array:
        return np.asarray(x * math.cos(value[2]) + y * math.sin(value[2]) - value[1])

    def depth(self, value: Array, x: Array, y: Array) -> Array:
        return np.asarray(value[0] / 2 - np.abs(self._across(value, x, y)))

    def place(self, value: Array, x: Array, y: Array) -> Placed:
        side, along = np.sign(self._across(value, x, y)), y * math.cos(value[2]) - x * math.sin(value[2])
        slopes = np.array([np.full(len(x), 0.5), side, -side * along])
        share = (along - along.min(initial=math.inf)) / max(np.ptp(along) if len(x) else 0, 1)
        return Placed(self.depth(value, x, y), slopes, 0.0, share, np.empty((0, len(x))))

    def span(self, value: Array) -> float:
        return float(value[0])


class Caliper:
    """The width in pixels of one bright or dark bar that crosses the image at any angle, with its variance.

    It gives no reading unless both edges are straight and parallel to about a fifth of a pixel.
    """

    traits = Traits(measures="bar-width", returns="px")

    @or_nothing
    def measure(self, image: ArrayLike) -> Estimate:
        pixels, bright = regions(image)
        for side in bright, ~bright:
            # The bar is what parts the two largest regions of the other side.
            labels, count = ndimage.label(~side)
            areas = np.bincount(labels.ravel())[1:]
            if count >= 2 and np.sort(areas)[-2] > 2 * min(pixels.shape):
                touching = ndimage.maximum_filter(side, 3)
                edges = [
                    np.argwhere(touching & (labels == 1 + own))[:, ::-1] for own in np.argsort(areas)[-2:]
                ]
                return fit_size(pixels, side, _Bar(), _between(edges))
        raise stats.Undetermined("No bar crosses the image.")


def _between(edges: list[Array]) -> Array:
    """The bar between two sets of (x, y), each just outside one of its edges. Specks beside it are left out."""
    for _ in range(3):
        centred = [own - np.median(own, axis=0) for own in edges]
        normal = np.linalg.eigh(sum(len(own) * np.cov(own.T) for own in edges))[1][:, 0]
        offsets = [np.abs((across := own @ normal) - np.median(across)) for own in centred]
        edges = [own[off <= max(2, 3 * np.median(off))] for own, off in zip(edges, offsets, strict=True)]
    low, high = sorted(float(np.mean(own @ normal)) for own in edges)
    return np.array([high - low - np.abs(normal).sum(), (low + high) / 2, math.atan2(normal[1], normal[0])])
