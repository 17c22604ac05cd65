"""The blur and the contrast of an image's edges, without labels."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from snellen.contracts.arrays import Array

_SCALES = np.array([1.0, 2.0, 3.0])
_NOISE_GAIN = 0.1  # of a gradient component at the middle scale, at most
_CLEAR_OF_NOISE = 12
_CONSISTENT = 0.03
_BORDER = 10
_WIDE = 1.1  # px of blur
_STRETCH, _STRAIGHT = 6, 0.2  # px either way along an edge, and the radians by which it may turn in them
_LEAST_POINTS, _MOST_POINTS = 20, 4000


class Edges(NamedTuple):
    """The blur's standard deviation in pixels, apart from the pixel's own width; and the step's height."""

    blur: float
    contrast: float


def measure_edges(image: ArrayLike, noise: float = 0.0) -> Edges:
    """The blur and the contrast of a grey image's step edges, as medians over the steeper half of them.

    A step of height C under a blur b has the peak gradient C/√(2π(b² + σ²)) after smoothing by σ, so 1/peak²
    is a line in σ². Two scales give the line, and a third rejects thin lines, corners and texture. An edge
    that is soft in the scene itself reads as blur.

    Args:
        image: (H, W) grey levels.
        noise: The noise's standard deviation in the same units. Edges that are not well clear of it are left
            out.

    Returns:
        ``(blur, contrast)``: the blur's standard deviation in pixels, apart from the pixel's own width, and
        the step's height. Both are NaN if there are too few edges.
    """
    pixels = np.asarray(image, np.float32)
    edges = _measured(pixels, noise, _SCALES)
    # A wide blur that is no Gaussian, such as a box or a defocus disc, only looks like one at coarser scales.
    # Those would mistake a curved edge for a sharper one.
    coarser = _measured(pixels, noise, _SCALES + 1, straight=True) if edges.blur > _WIDE else edges
    return edges if math.isnan(coarser.blur) else coarser


def _measured(pixels: Array, noise: float, scales: Array, straight: bool = False) -> Edges:
    gradients = [
        [ndimage.gaussian_filter(pixels, s, order, mode="nearest", truncate=5) for order in ((1, 0), (0, 1))]
        for s in scales
    ]
    at = _ridge_points(
        gradients[1][0],
        gradients[1][1],
        max(_CLEAR_OF_NOISE * _NOISE_GAIN * noise, 1e-3 * float(np.ptp(pixels))),
    )
    at = at[:, _straight(gradients[1][0], gradients[1][1], at)] if straight else at
    peaks = np.array([ndimage.map_coordinates(np.hypot(*pair), at, mode="nearest") for pair in gradients])
    fine, middle, coarse = np.maximum(peaks.astype(float), 1e-30) ** -2.0
    slope = (coarse - fine) / (scales[2] ** 2 - scales[0] ** 2)
    expected = fine + slope * (scales[1] ** 2 - scales[0] ** 2)
    steps = (slope > 0) & (np.abs(expected / middle - 1) < 2 * _CONSISTENT) & (fine > 0.9 * slope)
    if steps.sum() < _LEAST_POINTS:
        return Edges(math.nan, math.nan)
    steps &= middle <= np.median(middle[steps])
    variance = float(np.median(fine[steps] / slope[steps])) - scales[0] ** 2 - 1 / 12
    return Edges(math.sqrt(max(variance, 0)), float(np.median(np.sqrt(math.tau / slope[steps]))))


def _straight(gy: Array, gx: Array, at: Array) -> Array:
    def normal(places: Array) -> Array:
        return np.asarray(ndimage.map_coordinates(gy + 1j * gx, places, order=1, mode="nearest"))

    along = _STRETCH * 1j * np.exp(1j * np.angle(normal(at)))
    ahead, behind = (normal(at + sign * np.array([along.real, along.imag])) for sign in (1, -1))
    return np.asarray(np.abs(np.angle(ahead * behind.conj())) < _STRAIGHT)


def _ridge_points(gy: Array, gx: Array, least: float) -> Array:
    """(2, N) rows and columns, between pixels, of the strongest maxima of the gradient across its edge."""
    magnitude = np.hypot(gx, gy)
    y, x = np.array(np.nonzero(magnitude[_BORDER:-_BORDER, _BORDER:-_BORDER] > least)) + _BORDER
    dx = (np.abs(gx[y, x]) >= np.abs(gy[y, x])).astype(int)
    before, peak, after = (magnitude[y + k * (1 - dx), x + k * dx].astype(float) for k in (-1, 0, 1))
    ridge = np.flatnonzero((peak > before) & (peak >= after))
    ridge = ridge[np.argsort(-peak[ridge], kind="stable")[:_MOST_POINTS]]
    offset = 0.5 * (after - before)[ridge] / (2 * peak - before - after)[ridge]
    return np.array([y[ridge] + offset * (1 - dx[ridge]), x[ridge] + offset * dx[ridge]])
