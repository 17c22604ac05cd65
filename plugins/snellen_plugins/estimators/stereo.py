"""Points and planes from rectified pairs (x_left, y_left, x_right, y_right), from the principal points."""

import numpy as np
from numpy.typing import ArrayLike

from snellen import Estimate, UsageError, stats
from snellen.data import problems
from snellen.stats.inputs import positive
from snellen_plugins.estimators.answers import or_nothing


class Triangulate:
    """A point's place from one pair, with its first-order covariance.

    Args:
        focal: In pixels.
        baseline: In metres.
    """

    def __init__(self, focal: float = 500.0, baseline: float = 0.1) -> None:
        self.focal, self.baseline = focal, baseline
        self.problem = problems.Triangulation(stats.StereoRig(focal, baseline))

    @or_nothing
    def estimate(self, measurements: ArrayLike, sigma: float) -> Estimate:
        points, covariances = self.problem.rig.triangulate(np.atleast_2d(measurements), sigma)
        if len(points) != 1:
            raise UsageError("This takes one pair. snellen.stats.StereoRig.triangulate takes many.")
        return Estimate(points[0], covariances[0])


class _PlaneFit:
    def __init__(self, focal: float = 500.0, baseline: float = 0.1) -> None:
        self.focal, self.baseline = focal, baseline
        self.problem = problems.Plane(stats.StereoRig(focal, baseline))


class DisparityPlane(_PlaneFit):
    """The plane aX + bY + cZ = 1, by total least squares in disparity space, where the noise is uniform.

    Args:
        focal: In pixels.
        baseline: In metres.
    """

    @or_nothing
    def estimate(self, measurements: ArrayLike, sigma: float) -> Estimate:
        points = stats.disparity_space(measurements)
        if len(points) < 3:
            return Estimate([])
        centre = points.mean(axis=0)
        normal = np.linalg.svd(points - centre, full_matrices=False)[2][2]
        if not normal[2]:
            return Estimate([])
        value = np.array([-normal[0], -normal[1], normal @ centre]) / normal[2]
        nearest = points - np.outer((points - centre) @ normal, normal)
        design = np.column_stack([nearest[:, :2], np.ones(len(points))]) * normal[2]
        covariance = stats.parameter_covariance(design / positive(sigma, "sigma"))
        factors = self.problem.rig.plane_factors
        return Estimate(value / factors, covariance / np.outer(factors, factors))


class Plane3D(_PlaneFit):
    """The plane aX + bY + cZ = 1 through the triangulated points, each weighted by its first-order error.

    Far away that error is skewed and itself in error, so the fit is biased, and its covariance dishonest.

    Args:
        focal: In pixels.
        baseline: In metres.
    """

    @or_nothing
    def estimate(self, measurements: ArrayLike, sigma: float) -> Estimate:
        points, covariances = self.problem.rig.triangulate(measurements, sigma)
        if len(points) < 3:
            return Estimate([])
        value = np.array([0, 0, 1 / np.median(points[:, 2])])
        for _ in range(3):  # the error along the normal depends on the normal
            weights = 1 / np.sqrt(covariances.reshape(-1, 9) @ (value[:, None] * value).ravel())
            design = points * weights[:, None]
            covariance = stats.parameter_covariance(design)
            value = covariance @ design.T @ weights
        return Estimate(value, covariance)
