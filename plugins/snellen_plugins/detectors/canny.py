"""Canny's edges, between pixels and with their errors.

The gradient's stencil is (−1, 0, 1) weighted (1, 4, 1) across, which cancels the plain difference's leading error
of angle. Along the edge the variance is 1/12. The score is √(m·M/(L + 10σ)), for a point with gradient m on a
contour of L points whose gradients sum to M, so long contours outrank texture. The errors assume white, even noise:
unlike a fit, this has no residuals that would show more.
"""

import math

import numba
import numpy as np

from snellen import Array, Features, Traits
from snellen.stats import estimate_noise
from snellen_plugins._kernels import rows
from snellen_plugins._kernels.compiling import compiled, lean, on_import, unsigned
from snellen_plugins._kernels.contours import link_contours
from snellen_plugins._kernels.rows import MARGIN, Rows, around, columns, new_rows, row, vertex
from snellen_plugins.images import grey_floats

GAIN = 12  # of the gradient's stencil: (−1, 0, 1) along, (1, 4, 1) across
GX, GY, BEFORE, PEAK, AFTER = range(5)  # a ridge point's gradient, and three squared magnitudes
_REACH = 3.0  # of the Gaussian, in standard deviations
_HALF_LENGTH = 10.0  # in standard deviations: the contour length whose score is lowered by a factor √2
_ALONG = 1 / 12  # px²: a point stands for a pixel's length of its edge
# What the parabola and the stencil get wrong on a noise-free edge, in px and radians, times σ².
_POSITION_FLOOR, _ANGLE_FLOOR = 0.016, 0.004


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
        places, ridge, contours, strength = self._trace(image)
        xy, score, gradient, bend = _points(places, ridge, contours, strength, _HALF_LENGTH * self.sigma)
        orientation = np.arctan2(gradient[1], gradient[0])
        if not self.errors:
            return Features(xy, score, orientation=orientation)
        noise = self.noise or estimate_noise(grey_floats(image), 1.0)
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
        places, _, contours, strength = self._trace(image)
        edges = np.zeros(np.shape(image), bool)
        _mark(places, contours, strength, edges)
        return edges

    def _weights(self) -> Array:
        return rows.gaussian_weights(self.sigma, math.ceil(_REACH * self.sigma))

    def _trace(self, image: Array) -> tuple[Array, Array, Array, Array]:
        source, (height, width) = rows.source_of(image), np.shape(image)
        if min(height, width) < 3:
            source, width = rows.source_of(np.zeros((3, 3), np.float32)), 3
        places, ridge = _ridges(source, self._weights(), (self.low * GAIN) ** 2)
        return places, ridge, *link_contours(places, ridge[:, PEAK], width, self.high * GAIN)


@lean
def _differentiate(smoothed: Rows, y: int, gradients: tuple[Rows, ...]) -> None:
    """Both components and the squared magnitude. Weighting 1, 4, 1 across cancels the differences' anisotropy."""
    up, here, down = row(smoothed, y - 1), row(smoothed, y), row(smoothed, y + 1)
    gx, gy, square = row(gradients[0], y), row(gradients[1], y), row(gradients[2], y)
    for x in columns(smoothed):
        dx, dy = rows.gradient(up, here, down, x, 4)
        gx[x], gy[x], square[x] = dx, dy, dx * dx + dy * dy


@lean
def _keep_ridges(
    gradients: tuple[Rows, ...], y: int, least: float, marks: tuple[Array, Array], places: Array, ridge: Array
) -> int:
    """List the magnitude's maxima along the axis nearer to the gradient, and return their number."""
    gx, gy, squares, flags = row(gradients[0], y), row(gradients[1], y), gradients[2], marks[0]
    up, here, down = row(squares, y - 1), row(squares, y), row(squares, y + 1)
    for x in columns(squares):
        (west, peak, east), sideways = around(here, x), abs(gx[x]) >= abs(gy[x])
        in_row, in_column = (peak > west) & (peak >= east), (peak > up[x]) & (peak >= down[x])
        flags[x] = (peak > least) & ((sideways & in_row) | (~sideways & in_column))
    listed = rows.flagged(marks, squares.width)
    for k in range(unsigned(len(listed))):
        x = listed[k]
        (west, peak, east), north, south, sideways = around(here, x), up[x], down[x], abs(gx[x]) >= abs(gy[x])
        places[k, 0], places[k, 1], ridge[k, GX], ridge[k, GY] = np.int64(x) - MARGIN, y, gx[x], gy[x]
        ridge[k, BEFORE], ridge[k, PEAK] = west * sideways + north * ~sideways, peak
        ridge[k, AFTER] = east * sideways + south * ~sideways
    return len(listed)


@on_import(rows.SOURCE, numba.float32[::1], numba.float32)
def _ridges(source: tuple[Array, Array], weights: Array, least: float) -> tuple[Array, Array]:
    """The (x, y) and the five numbers of every ridge point above ``least``, in one pass down the image."""
    height, width = size = rows.size_of(source)
    reach, gaussian = len(weights) - 1, rows.new_gaussian(size, weights)
    image, smoothed = new_rows(size, 2 * reach + 1), new_rows(size, 3)
    gradients, marks = (new_rows(size, 3), new_rows(size, 3), new_rows(size, 3)), rows.new_flags(image)
    places, ridge = np.empty((height * width, 2), np.int32), np.empty((height * width, 5), np.float32)
    count = 0
    for newest in range(height + reach + 1):  # each step lags behind the last by the rows that it needs
        if newest < height:
            rows.read_row(source, newest, image)
        y = newest - reach
        if 0 <= y < height:
            rows.blur(image, y, gaussian, smoothed)
        if y >= 1:
            _differentiate(smoothed, y - 1, gradients)
        if y >= 3:
            count += _keep_ridges(gradients, y - 2, least, marks, places[count:], ridge[count:])
    return places[:count], ridge[:count]


@compiled
def _mark(places: Array, contours: Array, strength: Array, edges: Array) -> None:
    for i in range(len(places)):
        edges[unsigned(places[i, 1]), unsigned(places[i, 0])] = strength[contours[i], 0] > 0


@compiled
def _points(
    places: Array, ridge: Array, contours: Array, strength: Array, half_length: float
) -> tuple[Array, Array, Array, Array]:
    """The kept points' positions, scores, (2, N) gradients, and second differences across the ridge."""
    n, count, unit = len(places), 0, np.float32(1 / GAIN)
    xy, score = np.empty((n, 2)), np.empty(n, np.float32)
    gradient, bend = np.empty((2, n), np.float32), np.empty(n, np.float32)
    support = strength[:, 1] / (strength[:, 0] + np.float32(half_length))
    for i in range(n):
        gx, gy, k = ridge[i, GX], ridge[i, GY], unsigned(count)
        before, peak, after = np.sqrt(ridge[i, BEFORE]), np.sqrt(ridge[i, PEAK]), np.sqrt(ridge[i, AFTER])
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


@compiled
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
