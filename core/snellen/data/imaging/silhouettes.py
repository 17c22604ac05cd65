"""Silhouettes of either polarity: telling shape from background, tracing outlines and drawing them."""

import math

import numpy as np

from snellen.contracts.arrays import Array

__all__ = ["area", "coverage", "fill", "outlines", "perimeter", "resample"]

_LEVEL_SAMPLES = 2**14
_DRAWING_STEP = 0.25  # pixels


def coverage(image: Array) -> Array:
    """An (H, W) grey ``image`` rescaled so that its background is 0 and its shape 1. Noise is kept, not clipped.

    The background is whichever of the two levels holds most of the border. A flat image has no shape.
    """
    pixels = np.asarray(image, np.float32)
    if pixels.ndim != 2 or not pixels.size:
        raise ValueError(f"expected a grey image of shape (height, width), not {pixels.shape}")
    step = max(1, math.isqrt(pixels.size // _LEVEL_SAMPLES))
    dark, light = levels(pixels[::step, ::step])
    if dark == light:
        dark, light = levels(pixels)
    if dark == light:
        return np.zeros_like(pixels)
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    background, shape = (light, dark) if np.mean(border > (dark + light) / 2) > 0.5 else (dark, light)
    return np.asarray((pixels - background) / (shape - background))


def levels(sample: Array) -> tuple[np.float32, np.float32]:
    """The median on each side of Otsu's split. The two are equal only if all the values are."""
    values = np.sort(sample, axis=None)
    if not np.isfinite(values[[0, -1]]).all():
        raise ValueError("the image holds NaN or infinity")
    below = np.flatnonzero(values[1:] != values[:-1]) + 1  # the best split never parts equal values
    if not len(below):
        return values[0], values[0]
    # Measured from the greatest value, whose run then adds nothing.
    sums = np.cumsum((values[below - 1] - np.float64(values[-1])) * np.diff(below, prepend=0))
    surplus = sums - below * (sums[-1] / len(values))
    split = below[np.argmax(surplus**2 / (below * (len(values) - below)))]
    return values[(split - 1) // 2], values[(split + len(values)) // 2]


def outlines(cover: Array, smoothing: float = 0.7) -> list[Array]:
    """The closed contours at which ``cover``, blurred by ``smoothing`` pixels, is ½; the largest area first.

    Each is (N, 2) points (x, y), without the first repeated. A shape's has a positive :func:`area`, and
    a hole's a negative one.
    """
    from snellen.data.imaging.marching_squares import contours  # these import numba
    from snellen.stats.propagation.separable import smooth

    rows, columns = (np.flatnonzero((cover > 0.5).any(axis=axis)) for axis in (1, 0))
    if not len(rows):
        return []
    margin = math.ceil(4 * smoothing) + 2
    top, left = max(0, rows[0] - margin), max(0, columns[0] - margin)
    box = cover[top : rows[-1] + margin + 1, left : columns[-1] + margin + 1]
    padded = np.zeros((box.shape[0] + 2, box.shape[1] + 2), np.float32)
    padded[1:-1, 1:-1] = box
    if smoothing:
        padded[1:-1, 1:-1] = smooth(padded, smoothing, 4)[1:-1, 1:-1]
    found = [contour + np.array([left - 1, top - 1]) for contour in contours(padded)]
    return sorted(found, key=lambda contour: -abs(area(contour))) if len(found) > 1 else found


def area(polygon: Array) -> float:
    """The signed area of a ``polygon`` of (N, 2) points, positive if it turns from +x towards +y."""
    x, y = polygon.T
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def _distances_along(polygon: Array) -> tuple[Array, Array]:
    closed = np.vstack([polygon, polygon[:1]])
    return closed, np.concatenate([[0], np.cumsum(np.hypot(*np.diff(closed, axis=0).T))])


def perimeter(polygon: Array) -> float:
    """The length round a closed ``polygon`` of (N, 2) points."""
    return float(_distances_along(polygon)[1][-1])


def resample(polygon: Array, count: int) -> Array:
    """(``count``, 2) points at equal steps along a closed ``polygon`` of (N, 2) points, from its first."""
    closed, along = _distances_along(polygon)
    steps = np.linspace(0, along[-1], count, endpoint=False)
    return np.column_stack([np.interp(steps, along, closed[:, axis]) for axis in (0, 1)])


def fill(polygon: Array, size: tuple[int, int]) -> Array:
    """The share of each pixel of a ``size`` = (width, height) image that a closed (N, 2) ``polygon`` covers.

    Each short step of the boundary changes the cover of all that lies to its right by its own height.
    """
    width, height = size
    start = resample(polygon, max(3, math.ceil(perimeter(polygon) / _DRAWING_STEP))) + 0.5
    end = np.roll(start, -1, axis=0)
    x = np.clip((start[:, 0] + end[:, 0]) / 2, 0, width)
    column = x.astype(int)
    upper = np.floor(np.minimum(start[:, 1], end[:, 1])).astype(int)
    changes = np.zeros((height, width + 2))
    for row in (upper, upper + 1):
        rise = np.clip(end[:, 1], row, row + 1) - np.clip(start[:, 1], row, row + 1)
        seen = (row >= 0) & (row < height)
        np.add.at(changes, (row[seen], column[seen]), (rise * (column + 1 - x))[seen])
        np.add.at(changes, (row[seen], column[seen] + 1), (rise * (x - column))[seen])
    return np.minimum(np.abs(np.cumsum(changes, axis=1)[:, :width]), 1)
