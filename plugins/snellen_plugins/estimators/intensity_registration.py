"""Registering two images directly by their grey levels (after Lucas & Kanade 1981)."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, ndimage

from snellen import Array, Estimate, UsageError, stats
from snellen.data import problems
from snellen.data.geometry import inside, transform, translation
from snellen.data.problems.image_pairs import images_of
from snellen.stats.inputs import finite, positive
from snellen_plugins.estimators.answers import or_nothing
from snellen_plugins.estimators.two_view import Mapping, as_parameters

_UNITS = np.eye(9).reshape(9, 3, 3)
_GENERATORS = {"rigid": np.array([_UNITS[3] - _UNITS[1], _UNITS[2], _UNITS[5]]), "homography": _UNITS[:8]}
_SMALLEST = 20  # px, the shortest side of the pyramid's top
_MARGIN = 2  # px, where a spline or a gradient would reach outside the image
_SPLINE_GAIN = 0.76  # the share of white noise's variance that cubic interpolation keeps, on average
_LEAST_CORRELATION = 0.5  # between the registered images, below which the search has lost its way
_NUDGE = 1e-3  # px


class _Level:
    """Two images at one resolution. The unknowns are a small motion, and b's gain and offset against a."""

    def __init__(self, a: Array, b: Array, generators: Array) -> None:
        self.size = b.shape[1], b.shape[0]
        self.spline = ndimage.spline_filter(b, mode="mirror")
        frame = translation(a.shape[1] / 2, a.shape[0] / 2) @ np.diag([max(a.shape) / 2] * 2 + [1])
        self.generators = frame @ generators @ np.linalg.inv(frame)
        inner = np.s_[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
        y, x = (axis[inner].ravel() for axis in np.indices(a.shape, float))
        self.xy, self.grey = np.column_stack([x, y]), a[inner].ravel()
        # Neither of these uses a pixel's own value, so their noise is independent of its residual's.
        self.gradient = [ndimage.gaussian_filter(a, 0.7, order)[inner].ravel() for order in ((0, 1), (1, 0))]
        self.around = ndimage.correlate(a, [[0, 0.25, 0], [0.25, 0, 0.25], [0, 0.25, 0]])[inner].ravel()

    def sample(self, matrix: Array, xy: Array) -> Array:
        places = transform(matrix, xy).T[::-1]
        return np.asarray(ndimage.map_coordinates(self.spline, places, mode="mirror", prefilter=False))

    def columns(self, xy: Array, gx: Array, gy: Array, grey: Array) -> Array:
        """(N, K + 2) how the residuals change with each unknown, given these gradients and grey levels."""
        x, y = xy.T
        by_entry = np.array([g * p for g in (gx, gy, -gx * x - gy * y) for p in (x, y, 1)])
        return np.vstack([self.generators.reshape(-1, 9) @ by_entry, -grey, -np.ones(len(x))]).T

    def overlap(self, matrix: Array) -> Array:
        inner = self.size[0] - 2 * _MARGIN, self.size[1] - 2 * _MARGIN
        used = inside(transform(matrix, self.xy) - _MARGIN, inner)
        if used.sum() < 4 * len(self.generators) + 8:
            raise stats.Undetermined("The images hardly overlap.")
        return used

    def move(self, matrix: Array, step: Array) -> tuple[Array, float]:
        """The matrix after a step, and how many pixels that shifts the furthest of a few points."""
        motion = linalg.expm(np.tensordot(step, self.generators, 1))
        probes = self.xy[:: len(self.xy) // 7]
        return matrix @ motion, float(np.abs(transform(motion, probes) - probes).max())

    def approach(self, matrix: Array) -> Array:
        """Gauss–Newton steps on a's gradients, which converge from furthest away."""
        everywhere = self.columns(self.xy, self.gradient[0], self.gradient[1], self.grey)
        for _ in range(30):
            used = self.overlap(matrix)
            grey, columns = self.sample(matrix, self.xy[used]), everywhere[used]
            grey *= self.grey[used].std() / (grey.std() or 1)
            step = -stats.parameter_covariance(columns) @ (columns.T @ grey)
            matrix, shift = self.move(matrix, step[:-2])
            if shift < 0.05:
                break
        return matrix

    def settle(self, matrix: Array, sigma: float | None) -> tuple[Array, Array]:
        """Newton steps to where the residuals are orthogonal to a's gradients; and the (9, 9) covariance.

        Least squares would seek the half-pixel shifts at which interpolation smooths b's noise most, and
        would count noise in the gradients as information. These equations do neither.
        """
        used = self.overlap(matrix)
        xy, a = self.xy[used], self.grey[used]
        weights = self.columns(xy, self.gradient[0][used], self.gradient[1][used], self.around[used])
        weights = weights @ np.linalg.cholesky(stats.parameter_covariance(weights))
        for _ in range(10):
            b = self.sample(matrix, xy)
            gx, gy = ((self.sample(matrix, xy + nudge) - b) / _NUDGE for nudge in _NUDGE * np.eye(2))
            inverse = np.linalg.pinv(weights.T @ self.columns(xy, gx, gy, a))
            *step, gain, offset = -inverse @ (weights.T @ b)
            matrix, shift = self.move(matrix, np.array(step))
            if not 1e-3 < shift < 5:
                break
        if not (shift <= 1e-3 and b.std() > 0 and np.corrcoef(a, b)[0, 1] > _LEAST_CORRELATION):
            raise stats.Undetermined("The images could not be brought into register.")
        if sigma is None:
            sigma = math.sqrt(np.mean((b - gain * a - offset) ** 2) / (gain**2 + _SPLINE_GAIN))
        matrix = matrix / matrix[2, 2]
        density = np.abs(np.linalg.det(matrix) / (xy @ matrix[2, :2] + 1) ** 3)  # b's pixels to one of a's
        meat = (weights.T * (gain**2 + 1 / density)) @ weights * sigma**2
        slopes = (matrix @ self.generators).reshape(-1, 9).T @ inverse[:-2]
        return matrix, slopes @ meat @ slopes.T


class IntensityRegistration(Mapping):
    """The motion that brings two images' grey levels into agreement, up to a gain and an offset.

    It works from coarse to fine, and so finds movements of up to about a tenth of the image.

    Args:
        motion: rigid or homography.
    """

    def __init__(self, motion: str = "rigid") -> None:
        if motion not in _GENERATORS:
            raise UsageError(f"motion must be rigid or homography, not {motion}")
        self.motion, self.problem = motion, f"{motion}-images"
        self.geometry = problems.Rigid() if motion == "rigid" else problems.Homography()

    def estimate(self, measurements: Array, sigma: float | None = None) -> Estimate:
        return self.register(*images_of(measurements), sigma)

    @or_nothing
    def register(
        self, a: ArrayLike, b: ArrayLike, sigma: float | None = None, start: ArrayLike | None = None
    ) -> Estimate:
        """The motion from grey image ``a`` to ``b``, which may differ in size.

        Args:
            sigma: Each image's noise. None estimates it from the residuals.
            start: Rough parameters, for a movement that is too large to find.
        """
        pyramid = [(finite(a, "Image a", (None, None)), finite(b, "Image b", (None, None)))]
        if min(*pyramid[0][0].shape, *pyramid[0][1].shape) < 16:
            raise UsageError("The images must be at least 16 pixels on each side.")
        noise = None if sigma is None else float(positive(sigma, "sigma"))
        while min(*pyramid[-1][0].shape, *pyramid[-1][1].shape) >= 2 * _SMALLEST:
            first, second = (ndimage.gaussian_filter(image, 1.5)[::2, ::2] for image in pyramid[-1])
            pyramid.append((first, second))
        matrix = np.eye(3)
        if start is not None:
            matrix = self.geometry.matrix(finite(start, "start", (len(self.geometry.parameters),)))
        for height in reversed(range(len(pyramid))):
            level, shrink = _Level(*pyramid[height], _GENERATORS[self.motion]), np.diag([1, 1, 2.0**height])
            matrix = np.linalg.inv(shrink) @ level.approach(shrink @ matrix @ np.linalg.inv(shrink)) @ shrink
        return as_parameters(self.geometry, *level.settle(matrix, noise))
