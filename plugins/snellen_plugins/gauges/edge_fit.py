"""Fitting a part's outline to the grey levels around it, whatever the shape of the lens's blur."""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage, special
from skimage import filters

from snellen import Array, Estimate, stats

_WIDTHS = np.array([0.72, 1.0, 1.4, 2.0])  # times the edge's own: the Gaussians whose mixture is the blur
_AROUND = 40  # px either side of an edge, from which the grey levels are taken
_STRETCH = 5.0  # px of an edge, beyond which the noise is taken to be independent
_FEWEST_STRETCHES = 16
_UNEVEN = 40  # the χ² by which curved lighting must fit better, for its 6 terms to be kept
_MISFIT = 0.06  # of the contrast: RMS residuals on the edge, beyond the noise, from which it is another shape


class Placed(NamedTuple):
    """Pixels against an outline.

    Attributes:
        depth: (N,) the distance inside the nearest edge; negative outside.
        slopes: (parameters, N) its derivatives. The first parameter is the size.
        curvature: That of the edge, between it and the pixel.
        along: From 0 to 1, the place along the outline.
        harmonics: (K, N) the ways in which a blur that is not round changes along the outline.
    """

    depth: Array
    slopes: Array
    curvature: Array | float
    along: Array
    harmonics: Array


class Outline(Protocol):
    def depth(self, value: Array, x: Array, y: Array) -> Array: ...

    def place(self, value: Array, x: Array, y: Array) -> Placed: ...

    def span(self, value: Array) -> float:
        """The distance from one side of the part to the other."""


def regions(image: ArrayLike) -> tuple[Array, Array]:
    """The image as numbers, and which pixels are on the bright side of Otsu's threshold."""
    pixels = stats.finite(image, "The image", (None, None))
    if min(pixels.shape) < 8 or not np.ptp(pixels):
        raise stats.Undetermined("There is nothing to measure.")
    smooth = ndimage.gaussian_filter(pixels, 1.5)
    return pixels, smooth > filters.threshold_otsu(smooth)


def fit_size(pixels: Array, part: Array, outline: Outline, start: Array) -> Estimate:
    """The outline's first parameter with its variance. ``part`` marks the pixels on the part's side of a threshold."""
    grid: Array = np.indices(pixels.shape, np.float32)
    y, x = grid
    depth = outline.depth(start, x, y)
    strays = (part != (depth > 0)) & (np.abs(depth) > 3)  # other parts, and holes in this one
    used = (np.abs(depth) < _AROUND) & ~(ndimage.maximum_filter(strays, 11) if strays.any() else strays)
    x, y, depth, grey = x[used].astype(float), y[used].astype(float), depth[used], pixels[used]
    if min(np.sum(depth > 1), np.sum(depth < -1)) < 20:
        raise stats.Undetermined("Too little of the part is in view.")
    contrast = float(grey[depth > 1].mean() - grey[depth < -1].mean())
    value, width, rim = _approach(outline, start, x, y, (grey - grey[depth < -1].mean()) / contrast)
    if outline.span(value) < 4 * width:
        raise stats.Undetermined("The part is no wider than its blur.")
    return _settle(outline, value, width, x, y, grey / contrast, rim)


def _profile(placed: Placed, width: Array | float) -> tuple[Array, Array]:
    """A blurred edge, and its derivative by the depth. Blur draws a curved edge towards its centre."""
    z = placed.depth / width - width * placed.curvature / 2
    return special.ndtr(z), np.exp(-z * z / 2) / (math.sqrt(math.tau) * width)


def _solve(columns: Array, target: Array) -> tuple[Array, Array]:
    """Least squares, with the inverse of the normal matrix. Columns may be redundant."""
    normal = columns @ columns.T
    size = np.sqrt(normal.diagonal()) + 1e-30
    inverse = np.linalg.pinv(normal / np.outer(size, size), 1e-10, hermitian=True) / np.outer(size, size)
    return inverse @ (columns @ target), inverse


def _approach(outline: Outline, value: Array, x: Array, y: Array, grey: Array) -> tuple[Array, float, float]:
    """Gauss–Newton steps with a Gaussian blur. The outline, the blur's width, and the length of edge in view."""
    width, contrast, depth = 1.5, 1.0, np.abs(outline.depth(value, x, y))
    for _ in range(20):
        near = depth < 3 * width + 2
        placed = outline.place(value, x[near], y[near])
        edge, slope = _profile(placed, width)
        widening = -slope * (placed.depth + width**2 * placed.curvature / 2)
        step, _ = _solve(np.vstack([placed.slopes * slope, widening, edge, np.ones_like(edge)]), grey[near])
        if (contrast := step[-2]) < 0.2:
            break
        move, growth = step[: len(value)] / contrast, np.clip(step[-3] / contrast, -0.5, 0.5)
        value, width = value + move, max(width * math.exp(growth), 0.25)
        if (abs(growth) < 0.05 or width == 0.25) and np.abs(move @ placed.slopes).max() < 0.1 * width:
            return value, width, float(slope.sum())
    raise stats.Undetermined("The outline does not settle on an edge.")


def _settle(
    outline: Outline, value: Array, width: float, x: Array, y: Array, grey: Array, rim: float
) -> Estimate:
    """A last step in which the blur's shape and the lighting are free too."""
    depth = outline.depth(value, x, y)
    near = np.abs(depth) < 4 * _WIDTHS[-1] * width
    placed = outline.place(value, x[near], y[near])
    edges, slopes = _profile(placed, width * _WIDTHS[:, None])
    inside = (depth > 0).astype(float)
    inside[near] = edges[1]
    u, v = ((own - own.mean()) / _AROUND for own in (x, y))
    light = np.array([np.ones_like(u), u, v, u * u, u * v, v * v])
    shapes = np.vstack([edges[[0, 2, 3]] - edges[1], placed.harmonics * slopes[1] * placed.depth])
    count, slope, curved = len(value), slopes[1], 6
    columns = np.zeros((count + len(shapes) + 12, len(x)))
    columns[count:-12, near], columns[-12::2], columns[-11::2] = shapes, light * inside, light
    columns[:count, near] = placed.slopes * slope
    (plain, _), (full, _) = _solve(columns[:-curved], grey), _solve(columns, grey)
    left = [np.sum((grey - step @ columns[: len(step)]) ** 2) for step in (plain, full)]
    step = full if left[0] - left[1] > _UNEVEN * left[1] / len(x) else plain
    columns, levels = columns[: len(step)], step[count + len(shapes) :: 2]
    contrast = levels @ light[: len(levels), near]
    slope = contrast * slope + step[count : count + 3] @ (slopes[[0, 2, 3]] - slope)
    columns[:count, near] = placed.slopes * slope
    step, inverse = _solve(columns, grey)
    residuals, influence = grey - step @ columns, inverse[0] @ columns
    on_edge = np.abs(depth) < 2 * width
    if np.mean(residuals[on_edge] ** 2) - 1.2 * np.mean(residuals[~on_edge] ** 2) > _MISFIT**2:
        raise stats.Undetermined("The part is of another shape.")
    stretches = max(_FEWEST_STRETCHES, round(rim / _STRETCH))
    return Estimate(value[0] + step[0], _variance(influence, residuals, near, placed.along, stretches, count))


def _variance(
    influence: Array, residuals: Array, near: Array, along: Array, stretches: int, fitted: int
) -> float:
    """From how much the stretches of the outline disagree, so that it holds for a rough edge and smoothed noise."""
    pulls, index = influence * residuals, np.minimum(along * stretches, stretches - 1).astype(int)
    sums = np.bincount(index, pulls[near], stretches)
    seen = np.count_nonzero(sums)
    between = sums @ sums * seen / max(seen - fitted, 1) + pulls[~near] @ pulls[~near]
    return max(float(between), 1e-12)
