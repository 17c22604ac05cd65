"""A rectified stereo rig: depth, its error, and the disparity space in which that error is uniform."""

import math

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.contracts.values import Estimate
from snellen.stats import inputs

# Orthonormal rows that take (x_left, y_left, x_right, y_right) to (u, v, w).
_TO_DISPARITY_SPACE = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [1, 0, -1, 0]]) / math.sqrt(2)


def disparity_space(pairs: ArrayLike) -> Array:
    """(u, v, w) = (x_l + x_r, y_l + y_r, x_l − x_r)/√2, where the noise is σ²I at every depth.

    Only the mean of both images' coordinates has that property: the left image's alone, or X and Y, do not.

    Args:
        pairs: (N, 4) rows of (x_left, y_left, x_right, y_right), in pixels from each principal point.

    Returns:
        (N, 3) rows of (u, v, w).
    """
    return np.asarray(inputs.finite(pairs, "The stereo pairs", (None, 4)) @ _TO_DISPARITY_SPACE.T)


@frozen
class StereoRig:
    """Two parallel cameras with a ``focal`` length in pixels, a ``baseline`` apart.

    A pair is a row (x_left, y_left, x_right, y_right), in pixels from each principal point. A point is
    (X, Y, Z) from the middle of the baseline, in the baseline's unit.
    """

    focal: float = 500.0
    baseline: float = 0.1

    def __attrs_post_init__(self) -> None:
        inputs.positive(self.focal, "focal")
        inputs.positive(self.baseline, "baseline")

    def project(self, points: ArrayLike) -> Array:
        """The (N, 4) pairs of (N, 3) points."""
        x, y, z = inputs.finite(points, "points", (None, 3)).T
        half = self.baseline / 2
        return np.asarray((self.focal * np.array([x + half, y, x - half, y]) / z).T)

    def triangulate(self, pairs: ArrayLike, sigma: float) -> tuple[Array, Array]:
        """The (N, 3) points and their first-order (N, 3, 3) covariances, for ``sigma`` on each coordinate.

        A negative disparity gives a point behind the cameras.
        """
        x_left, y_left, x_right, y_right = inputs.finite(pairs, "The stereo pairs", (None, 4)).T
        if not (disparity := x_left - x_right).all():
            raise inputs.Undetermined("A pair with no disparity lies at infinity.")
        rays = np.array([(x_left + x_right) / 2, (y_left + y_right) / 2, np.full(len(disparity), self.focal)])
        points = rays * (self.baseline / disparity)
        # The disparity's error moves the point along its ray, and that of the mean place across it.
        shape = points[:, None] * points + np.diag([1, 1, 0])[..., None] * (self.baseline / 2) ** 2
        covariances = shape * 2 * (inputs.positive(sigma, "sigma", or_zero=True).squeeze() / disparity) ** 2
        return points.T.copy(), covariances.transpose(2, 0, 1).copy()

    def triangulate_one(self, pair: ArrayLike, sigma: float) -> Estimate:
        """The point of a single pair, with its covariance."""
        points, covariances = self.triangulate(np.atleast_2d(pair), sigma)
        if len(points) != 1:
            raise UsageError("This takes one pair. snellen.stats.StereoRig.triangulate takes many.")
        return Estimate(points[0], covariances[0])

    def depth_error(self, depth: ArrayLike, sigma: float) -> Array:
        """The standard deviation of Z: √2·Z²σ/(fb).

        >>> round(float(StereoRig(500, 0.1).depth_error(2, 0.2)), 6)
        0.022627
        """
        noise = inputs.positive(sigma, "sigma", or_zero=True)
        error: Array = (
            math.sqrt(2) * inputs.finite(depth, "depth") ** 2 * noise / (self.focal * self.baseline)
        )
        return error

    @property
    def plane_factors(self) -> Array:
        """What turns (a, b, c) of the plane aX + bY + cZ = 1 into (p, q, r) of w = pu + qv + r."""
        return np.array([self.baseline / 2, self.baseline / 2, self.focal * self.baseline / math.sqrt(2)])
