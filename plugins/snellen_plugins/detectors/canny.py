"""Canny's edges, between pixels and with their errors."""

import math

import numba
import numpy as np

from snellen import Array, Features, Traits
from snellen.stats.image_noise import estimate_noise
from snellen_plugins.detectors.row_filters import (
    BLOCK,
    IMAGE,
    gaussian_weights,
    lowest_flag,
    smooth,
    step,
    vertex,
)
from snellen_plugins.images import grey_floats

_REACH = 3.0  # of the Gaussian, in standard deviations
_GAIN = 12  # of the gradient's stencil: (−1, 0, 1) along, (1, 4, 1) across
_HALF_LENGTH = 10.0  # in standard deviations: the contour length whose score is lowered by a factor √2
_ALONG = 1 / 12  # px²: a point stands for a pixel's length of its edge
# What the parabola and the stencil get wrong on a noise-free edge, in px and radians, times σ².
_POSITION_FLOOR, _ANGLE_FLOOR = 0.016, 0.004
_GX, _GY, _BEFORE, _PEAK, _AFTER = range(5)  # a ridge point's gradient, and three squared magnitudes


class Canny:
    """Ridges of the smoothed gradient's magnitude, linked by hysteresis.

    A ridge point is a maximum along the image axis nearer to its gradient, and a parabola along that axis
    places it between pixels (Devernay). The orientation is the gradient's direction, from dark to bright.
    Both errors follow from the image's noise to first order. The score is a gradient in full scales per
    pixel: the geometric mean of the point's own and its contour's, lowered for a short contour.

    Args:
        sigma: The smoothing's standard deviation, in pixels.
        low: The gradient that every point must exceed, in full scales per pixel.
        high: The gradient that some point of each contour must exceed.
        errors: Whether to return covariances and the orientations' variances.
        noise: The noise's standard deviation as a fraction of full scale; 0 estimates it from each image.

    >>> image = np.zeros((40, 60), np.float32)
    >>> image[:, 30:] = 1
    >>> np.unique(Canny().detect(image).xy[:, 0].round(3))
    array([29.5])
    """

    def __init__(
        self,
        sigma: float = 2.0,
        low: float = 0.004,
        high: float = 0.01,
        errors: bool = True,
        noise: float = 0.0,
    ) -> None:
        if not 0.5 <= sigma <= 100:
            raise ValueError("sigma must be from 0.5 to 100")
        if not (0 < low <= high and 0 <= noise <= 1):
            raise ValueError("low must be above 0 and at most high, and noise from 0 to 1")
        self.sigma, self.low, self.high, self.errors, self.noise = sigma, low, high, errors, noise

    @property
    def traits(self) -> Traits:
        # The gradient and the parabola each reach one pixel beyond the Gaussian.
        window = 2 * (math.ceil(_REACH * self.sigma) + 2) + 1
        return Traits(finds="edges", window=window, invariant_to={"rotation"})

    def detect(self, image: Array) -> Features:
        pixels = grey_floats(image)
        places, ridge, contours, strength = self._trace(pixels)
        xy, score, gradient, bend = _points(places, ridge, contours, strength, _HALF_LENGTH * self.sigma)
        orientation = np.arctan2(gradient[1], gradient[0])
        if not self.errors:
            return Features(xy, score, orientation=orientation)
        noise = self.noise or estimate_noise(pixels, 1.0)
        half = self._weights()
        gaussian = np.concatenate([half[:0:-1], half])
        along, across = np.convolve(gaussian, [-0.5, 0, 0.5]), np.convolve(gaussian, [1 / 6, 4 / 6, 1 / 6])
        d, s, dd, ds = (
            float(k @ k) for k in (along, across, *(np.convolve(k, [-1, 0, 1]) for k in (along, across)))
        )
        variances = noise**2 * np.array([d * s, dd * s, ds * d])
        covariance, angle_variance = _errors(gradient, bend, variances, self.sigma)
        return Features(xy, score, covariance, orientation=orientation, orientation_variance=angle_variance)

    def edge_map(self, image: Array) -> Array:
        """The pixels that hold an edge point, as a boolean image."""
        pixels = grey_floats(image)
        places, _, contours, strength = self._trace(pixels)
        edges = np.zeros(pixels.shape, bool)
        _mark(places, contours, strength, edges)
        return edges

    def _weights(self) -> Array:
        return gaussian_weights(self.sigma, math.ceil(_REACH * self.sigma))

    def _trace(self, pixels: Array) -> tuple[Array, Array, Array, Array]:
        if min(pixels.shape) < 3:
            pixels = np.zeros((3, 3), np.float32)
        places, ridge = _ridges(pixels, self._weights(), (self.low * _GAIN) ** 2)
        return places, ridge, *_link(places, ridge, pixels.shape[1], self.high * _GAIN)


_u = np.uint64
_ONE, _TWO = _u(1), _u(2)
_OPTIONS = {"cache": True, "fastmath": {"contract", "nnan", "nsz"}, "error_model": "numpy"}


@step
def _gradient(work: Array, up: int, here: int, down: int, length: int, out: int, stride: int) -> None:
    """Both components and the squared magnitude. Weighting 1, 4, 1 across cancels the differences' anisotropy."""
    a, b, c = _u(up - 1), _u(here - 1), _u(down - 1)
    gx, gy, square = _u(out), _u(out + stride), _u(out + 2 * stride)
    for x in range(_u(length)):
        rising, falling = work[a + x + _TWO] - work[c + x], work[c + x + _TWO] - work[a + x]
        dx = falling + rising + np.float32(4) * (work[b + x + _TWO] - work[b + x])
        dy = falling - rising + np.float32(4) * (work[c + x + _ONE] - work[a + x + _ONE])
        work[gx + x], work[gy + x], work[square + x] = dx, dy, dx * dx + dy * dy


@step
def _flag_ridges(work: Array, up: int, here: int, down: int, stride: int, least: float, flags: Array) -> None:
    gx, gy = _u(here), _u(here + stride)
    a, b, c = _u(up + 2 * stride), _u(here + 2 * stride - 1), _u(down + 2 * stride)
    for x in range(_u(len(flags))):
        peak, sideways = work[b + x + _ONE], abs(work[gx + x]) >= abs(work[gy + x])
        in_row = (peak > work[b + x]) & (peak >= work[b + x + _TWO])
        in_column = (peak > work[a + x]) & (peak >= work[c + x])
        flags[x] = (peak > least) & ((sideways & in_row) | (~sideways & in_column))


@numba.njit((IMAGE, numba.float32[::1], numba.float32), **_OPTIONS)
def _ridges(image: Array, weights: Array, least: float) -> tuple[Array, Array]:
    """The (x, y) and the five numbers of every ridge point above ``least``, row by row. Border pixels repeat."""
    height, width = image.shape
    reach = len(weights) - 1
    span, margin = 2 * reach + 1, (reach + 15) // 16 * 16
    length = (width + BLOCK - 1) // BLOCK * BLOCK
    stride = length + 2 * margin
    work = np.zeros((span + 18) * stride + BLOCK, np.float32)
    pixels = margin + -np.int64(work.ctypes.data) % 64 // 4  # a row for each of the Gaussian's
    tall = pixels + span * stride  # smoothed down the columns, and the smoothing's spare
    smoothed = tall + 2 * stride  # 3 rows, each with a spare
    gradients = smoothed + 6 * stride  # 3 for each of 3 rows
    starts, flags = np.empty(span, np.uint64), np.zeros(length, np.uint8)
    words, count = flags.view(np.uint64), 0
    places, ridge = np.empty((height * width, 2), np.int32), np.empty((height * width, 5), np.float32)
    for newest in range(height + reach + 1):
        if newest < height:
            for x in range(_u(width)):
                work[_u(pixels + newest % span * stride) + x] = image[newest, x]
        y = newest - reach
        if 0 <= y < height:
            for i in range(span):
                starts[i] = pixels + min(max(y + i - reach, 0), height - 1) % span * stride
            smooth(work, starts, weights, length, tall, stride)
            for i in range(reach):
                work[tall - 1 - i], work[tall + width + i] = work[tall], work[tall + width - 1]
            for i in range(span):
                starts[i] = tall + i - reach
            row = smoothed + y % 3 * 2 * stride
            smooth(work, starts, weights, length, row, stride)
            work[row - 1], work[row + width] = work[row], work[row + width - 1]
        y -= 1
        if y < 0:
            continue
        up, down = max(y - 1, 0) % 3 * 2 * stride, min(y + 1, height - 1) % 3 * 2 * stride
        here, out = smoothed + y % 3 * 2 * stride, gradients + y % 3 * 3 * stride
        _gradient(work, smoothed + up, here, smoothed + down, length, out, stride)
        if y < 2:
            continue
        up, here = gradients + (y - 2) % 3 * 3 * stride, gradients + (y - 1) % 3 * 3 * stride
        _flag_ridges(work, up, here, out, stride, least, flags)
        flags[0] = 0
        for x in range(width - 1, length):
            flags[x] = 0
        for word in range(len(words)):
            bits = words[word]
            while bits:
                column, k = 8 * word + lowest_flag(bits), _u(count)
                bits &= bits - _ONE
                gx, gy, at = work[_u(here + column)], work[_u(here + stride + column)], 2 * stride + column
                sideways = abs(gx) >= abs(gy)
                places[k, 0], places[k, 1], ridge[k, _GX], ridge[k, _GY] = column, y - 1, gx, gy
                ridge[k, _BEFORE] = work[_u(at + up + sideways * (here - 1 - up))]
                ridge[k, _PEAK] = work[_u(at + here)]
                ridge[k, _AFTER] = work[_u(at + out + sideways * (here + 1 - out))]
                count += 1
    return places[:count], ridge[:count]


@step
def _root(parent: Array, point: np.uint32) -> np.uint32:
    while parent[point] != point:
        parent[point] = parent[parent[point]]
        point = parent[point]
    return point


@numba.njit(**_OPTIONS)
def _link(places: Array, ridge: Array, width: int, high: float) -> tuple[Array, Array]:
    """Each point's 8-connected contour; and each contour's length (0 if it is too weak) and summed gradient."""
    n = len(places)
    contours, parent, fresh = np.empty(n, np.uint32), np.empty(n + 1, np.uint32), np.uint32(1)
    # For each column of two rows: the row that last wrote there, above the contour's number.
    seen = np.zeros((2, width), np.int64)
    for i in range(n):
        x, y = _u(places[i, 0]), np.int64(places[i, 1])
        row, above = _u(y & 1), _u(~y & 1)
        left, a, b, c = seen[row, x - _ONE], seen[above, x - _ONE], seen[above, x], seen[above, x + _ONE]
        # Whatever lies to the left, above left and above is connected already.
        one = max(left * (left >> 32 == y), max(a * (a >> 32 == y - 1), b * (b >> 32 == y - 1)))
        first, second = np.uint32(one), np.uint32(c * (c >> 32 == y - 1))
        if (first != second) & (min(first, second) != 0):
            first, second = _root(parent, first), _root(parent, second)
            parent[max(first, second)] = min(first, second)
        label = max(first, second)
        parent[fresh] = fresh
        contours[i] = label if label else fresh
        fresh = np.uint32(fresh + (label == 0))
        seen[row, x] = y << 32 | np.int64(contours[i])
    for label in range(1, fresh):
        parent[label] = parent[parent[label]]
    strength = np.zeros((fresh, 3), np.float32)
    for i in range(n):
        label, magnitude = parent[contours[i]], np.sqrt(ridge[i, _PEAK])
        contours[i] = label
        strength[label, 0] += 1
        strength[label, 1] += magnitude
        strength[label, 2] = max(strength[label, 2], magnitude)
    for label in range(fresh):
        strength[label, 0] *= strength[label, 2] > high
    return contours, strength


@numba.njit(**_OPTIONS)
def _mark(places: Array, contours: Array, strength: Array, edges: Array) -> None:
    for i in range(len(places)):
        edges[_u(places[i, 1]), _u(places[i, 0])] = strength[contours[i], 0] > 0


@numba.njit(**_OPTIONS)
def _points(
    places: Array, ridge: Array, contours: Array, strength: Array, half_length: float
) -> tuple[Array, Array, Array, Array]:
    """The kept points' positions, scores, (2, N) gradients, and second differences across the ridge."""
    n, count, unit = len(places), 0, np.float32(1 / _GAIN)
    xy, score = np.empty((n, 2)), np.empty(n, np.float32)
    gradient, bend = np.empty((2, n), np.float32), np.empty(n, np.float32)
    support = strength[:, 1] / (strength[:, 0] + np.float32(half_length))
    for i in range(n):
        gx, gy, k = ridge[i, _GX], ridge[i, _GY], _u(count)
        before, peak, after = np.sqrt(ridge[i, _BEFORE]), np.sqrt(ridge[i, _PEAK]), np.sqrt(ridge[i, _AFTER])
        peak = max(peak, before * np.float32(1 + 2e-7))  # the roots of unequal squares may be equal
        offset, sideways = vertex(before, peak, after), abs(gx) >= abs(gy)
        xy[k, 0], xy[k, 1] = places[i, 0] + offset * sideways, places[i, 1] + offset * (not sideways)
        score[k], bend[k] = (
            unit * np.sqrt(peak * support[contours[i]]),
            unit * (peak - before + (peak - after)),
        )
        gradient[0, k], gradient[1, k] = unit * gx, unit * gy
        count += strength[contours[i], 0] > 0
    return xy[:count], score[:count], gradient[:, :count], bend[:count]


@numba.njit(**_OPTIONS)
def _errors(gradient: Array, bend: Array, variances: Array, sigma: float) -> tuple[Array, Array]:
    """Each point's covariance and its orientation's variance.

    ``variances`` are those of a gradient component, and of its central difference along and across itself.
    """
    covariance, angle = np.empty((len(bend), 2, 2)), np.empty(len(bend))
    for i in range(len(bend)):
        gx, gy = np.float64(gradient[0, i]), np.float64(gradient[1, i])
        square = gx * gx + gy * gy
        xx, xy, yy = gx * gx / square, gx * gy / square, gy * gy / square
        near = max(xx, yy)  # the squared cosine between the normal and the parabola's axis
        across = near * (near * variances[1] + (1 - near) * variances[2]) / (2 * np.float64(bend[i])) ** 2
        across = min(across, sigma**2) + (_POSITION_FLOOR / sigma**2) ** 2
        covariance[i, 0, 0], covariance[i, 1, 1] = across * xx + _ALONG * yy, across * yy + _ALONG * xx
        covariance[i, 0, 1] = covariance[i, 1, 0] = (across - _ALONG) * xy
        angle[i] = min(variances[0] / square, math.pi**2 / 3) + (_ANGLE_FLOOR / sigma**2) ** 2
    return covariance, angle
