"""Registering two images directly by their grey levels (after Lucas & Kanade 1981)."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from snellen import Array, Estimate, UsageError, stats
from snellen.data import problems
from snellen.data.geometry import transform, translation
from snellen.data.problems.image_pairs import images_of
from snellen.stats.inputs import finite, positive
from snellen_plugins.estimators.answers import or_nothing
from snellen_plugins.estimators.pixel_sums import AROUND, CONSTANT, MOTIONS, A, B, products
from snellen_plugins.estimators.two_view import Mapping, as_parameters
from snellen_plugins.splines import spline_of

_UNITS = np.eye(9).reshape(9, 3, 3)
_GENERATORS = {"rigid": np.array([_UNITS[3] - _UNITS[1], _UNITS[2], _UNITS[5]]), "homography": _UNITS[:8]}
_SMALLEST = 20  # px, the shortest side of the pyramid's top
_SPLINE_GAIN = 0.76  # the share of white noise's variance that cubic interpolation keeps, on average
_LEAST_CORRELATION = 0.5  # between the registered images, below which the search has lost its way
_SINGULAR = 1e-13  # the least eigenvalue of a normal matrix with a unit diagonal


def _whitening(normal: Array) -> Array:
    """The L for which LLᵀ is the inverse of a normal matrix."""
    lengths = np.sqrt(normal.diagonal())
    if np.isfinite(normal).all() and lengths.all():
        values, vectors = np.linalg.eigh(normal / lengths / lengths[:, None])
        if values[0] > _SINGULAR:
            return np.asarray(vectors / np.sqrt(values) / lengths[:, None])
    raise stats.Undetermined("The images do not determine the motion.")


def _scatter(sums: Array) -> Array:
    """The 2×2 covariance of b and −a."""
    means = sums[CONSTANT, :2] / sums[CONSTANT, CONSTANT]
    return np.asarray(sums[:2, :2] / sums[CONSTANT, CONSTANT] - means * means[:, None])


class _Level:
    """Two images at one resolution. The unknowns are a small motion, and b's gain and offset against a."""

    def __init__(self, a: Array, b: Array, generators: Array) -> None:
        self.a, self.spline, (height, width) = a, spline_of(b), a.shape
        frame = translation(width / 2, height / 2) @ np.diag([max(a.shape) / 2] * 2 + [1])
        self.generators = frame @ generators @ np.linalg.inv(frame)
        self.corners = np.array([[0.0, 0], [width, 0], [0, height], [width, height]])
        # This does not use a pixel's own value, so its noise is independent of that pixel's residual's.
        self.gradient = np.array([stats.gaussian_filter(a, 0.7, order) for order in ((0, 1), (1, 0))])
        self.motions = MOTIONS + np.arange(len(generators))

    def sums(self, anchor: Array, matrix: Array, exact: bool = False, by_area: bool = False) -> Array:
        sums = products(self.a, self.gradient, self.spline, self.generators, anchor, matrix, exact, by_area)
        if not (by_area or sums[CONSTANT, CONSTANT] >= 4 * len(self.generators) + 8):
            raise stats.Undetermined("The images hardly overlap.")
        return sums

    def move(self, matrix: Array, step: Array) -> tuple[Array, float]:
        """The matrix after a step, and how many pixels that shifts the furthest corner."""
        motion = linalg.expm((step @ self.generators.reshape(-1, 9)).reshape(3, 3))
        return matrix @ motion, float(np.abs(transform(motion, self.corners) - self.corners).max())

    def approach(self, matrix: Array) -> Array:
        """Gauss–Newton steps on a's gradients, which converge from furthest away."""
        columns = np.array([*self.motions, A, CONSTANT])
        for _ in range(30):
            sums = self.sums(matrix, matrix)
            root, (of_b, of_a) = _whitening(sums[columns[:, None], columns]), _scatter(sums).diagonal()
            contrast = math.sqrt(of_a / of_b) if min(of_a, of_b) > 0 else 1.0
            matrix, shift = self.move(matrix, -contrast * root[:-2] @ (sums[B, columns] @ root))
            if shift < 0.05:
                break
        return matrix

    def settle(self, matrix: Array, sigma: float | None) -> tuple[Array, Array]:
        """Newton steps to where the residuals are orthogonal to a's gradients; and the (9, 9) covariance.

        Least squares would seek the half-pixel shifts at which interpolation smooths b's noise most, and
        would count noise in the gradients as information. These equations do neither.
        """
        anchor, weights = matrix, np.array([*self.motions, AROUND, CONSTANT])
        columns, own = np.array([*(self.motions + len(self.motions)), A, CONSTANT]), np.ix_(weights, weights)
        for _ in range(10):
            sums = self.sums(anchor, matrix, exact=True)
            root = _whitening(sums[own]).T
            inverse = np.linalg.pinv(root @ sums[weights[:, None], columns]) @ root
            *step, gain, _ = -inverse @ sums[B, weights]
            matrix, shift = self.move(matrix, np.array(step))
            if not 1e-3 < shift < 5:
                break
        (of_b, opposed), (_, of_a) = _scatter(sums)
        if not (shift <= 1e-3 and -opposed > _LEAST_CORRELATION * math.sqrt(abs(of_a * of_b))):
            raise stats.Undetermined("The images could not be brought into register.")
        if sigma is None:
            left = max(of_b + 2 * gain * opposed + gain**2 * of_a, 1e-14 * of_b)  # float32 shows no less
            sigma = math.sqrt(left / (gain**2 + _SPLINE_GAIN))
        matrix = matrix / matrix[2, 2]
        by_area = self.sums(anchor, matrix, by_area=True) if self.generators[:, 2].any() else sums
        meat = (gain**2 * sums[own] + by_area[own]) * sigma**2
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
        images = finite(a, "Image a", (None, None)), finite(b, "Image b", (None, None))
        if min(*images[0].shape, *images[1].shape) < 16:
            raise UsageError("The images must be at least 16 pixels on each side.")
        for image in images:  # about 0 and of order 1, so that float32 keeps their detail
            image -= image.mean()
        unit = float(max(images[0].max(), images[1].max())) or 1.0
        noise = None if sigma is None else float(positive(sigma, "sigma")) / unit
        pyramid = [[(image / unit).astype(np.float32) for image in images]]
        while min(*pyramid[-1][0].shape, *pyramid[-1][1].shape) >= 2 * _SMALLEST:
            pyramid.append([stats.gaussian_filter(image, 1.5)[::2, ::2].copy() for image in pyramid[-1]])
        matrix = np.eye(3)
        if start is not None:
            matrix = self.geometry.matrix(finite(start, "start", (len(self.geometry.parameters),)))
        for height in reversed(range(len(pyramid))):
            (first, second), sizes = pyramid[height], np.array([1, 1, 2.0**height])
            level, shrink = _Level(first, second, _GENERATORS[self.motion]), sizes[:, None] / sizes
            matrix = level.approach(matrix * shrink) / shrink
        return as_parameters(self.geometry, *level.settle(matrix, noise))
