"""The pose of one calibrated camera from another, by ``stats.fit_pose``, in the parameters of its problem.

A row may have six more columns: xx, xy and yy of the covariance of a and then of b, which ``sigma``² multiplies. An
inlier is within 3 standard deviations, so ``sigma`` sets the threshold. More than eight matches that share a point
are left out.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from snellen import Array, Estimate, stats
from snellen.data.problems import RelativePose
from snellen_plugins.estimators.answers import or_nothing

_PROBLEM = RelativePose()


class FivePoint:
    """Random samples of five matches, then Sampson's distance under Cauchy's loss, weighed by any covariances.

    Without parallax it gives no estimate. Where a second pose fits as well, as on a plane, its covariance spans both.

    Args:
        seed: Of the random samples.
    """

    problem = "relative-pose"

    def __init__(self, seed: int | None = 0) -> None:
        self.seed = seed
        self.estimate([], 1.0)  # so that it compiles outside the time limit of a call

    @or_nothing
    def estimate(self, measurements: ArrayLike, sigma: float) -> Estimate:
        points, entries, _ = _PROBLEM.matches(measurements, sigma)
        both = None if entries is None else entries[:, [0, 1, 1, 2, 3, 4, 4, 5]].reshape(-1, 2, 2, 2)
        covariances = None if both is None else (both[:, 0], both[:, 1])
        fit = stats.fit_pose(points[:, :2], points[:, 2:], sigma, covariances, self.seed)
        value = _PROBLEM.value(fit.rotation, fit.translation)
        slopes = _slopes(value)
        stated = slopes @ fit.covariance @ slopes.T
        return Estimate(value, (stated + stated.T) / 2)


def _slopes(value: Array) -> Array:
    """(5, 6) the parameters' derivatives by a small turn, and by the translation."""
    x, y, z, azimuth, elevation = value
    turn, angle = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]), max(math.hypot(x, y, z), 1e-4)
    slopes = np.zeros((5, 6))
    # The inverse of SO(3)'s left Jacobian.
    slopes[:3, :3] = np.eye(3) - turn / 2 + (1 - angle / 2 / math.tan(angle / 2)) / angle**2 * turn @ turn
    sin, cos, level = math.sin(azimuth), math.cos(azimuth), math.cos(elevation)
    slopes[3, 3:] = cos / level, 0, -sin / level
    slopes[4, 3:] = -math.sin(elevation) * sin, level, -math.sin(elevation) * cos
    return slopes
