"""PoseLib's relative pose and homography."""

import math
from collections.abc import Mapping

import numpy as np
import poselib
from numpy.typing import ArrayLike

from snellen import Array, Estimate
from snellen.data.problems import Homography, RelativePose

_PROBLEM, _HOMOGRAPHY = RelativePose(), Homography()
_TRANSFER = 3.44 * math.sqrt(2)  # the largest transfer error of an inlier at unit noise, as for OpenCV's
_NORMALISED = {"model": "SIMPLE_PINHOLE", "width": 1, "height": 1, "params": [1.0, 0.0, 0.0]}
_SAMPLE = 5


class PoseLib:
    """``poselib.estimate_relative_pose``, which neither weighs the matches nor states a covariance.

    Args:
        min_iterations, max_iterations: The fewest and the most random samples.
        seed: Of the random samples.
        problem: relative-pose, or homography for ``poselib.estimate_homography``.
    """

    def __init__(
        self,
        min_iterations: int = 100,
        max_iterations: int = 2000,
        seed: int = 0,
        problem: str = "relative-pose",
    ) -> None:
        if not (0 <= min_iterations <= max_iterations and max_iterations >= 1):
            raise ValueError("max_iterations must be 1 or more, and min_iterations from 0 to that")
        if problem not in (_PROBLEM.name, _HOMOGRAPHY.name):
            raise ValueError("problem must be relative-pose or homography")
        self.min_iterations, self.max_iterations = min_iterations, max_iterations
        self.seed, self.problem = seed, problem

    def estimate(self, measurements: ArrayLike, sigma: float) -> Estimate:
        points, _, threshold = _PROBLEM.matches(measurements, sigma)
        options = {
            "min_iterations": self.min_iterations,
            "max_iterations": self.max_iterations,
            "seed": self.seed,
        }
        if self.problem == _HOMOGRAPHY.name:
            return _homography(points, options | {"max_reproj_error": _TRANSFER * sigma})
        if len(points) < _SAMPLE:
            return Estimate([])
        pose, found = poselib.estimate_relative_pose(
            points[:, :2],
            points[:, 2:],
            _NORMALISED,
            _NORMALISED,
            options | {"max_epipolar_error": threshold},
        )
        if found["num_inliers"] < _SAMPLE or not pose.t @ pose.t > 0:  # its failure is the identity, or NaN
            return Estimate([])
        return Estimate(_PROBLEM.value(pose.R, pose.t))


def _homography(points: Array, options: Mapping[str, float]) -> Estimate:
    if len(points) < 4:
        return Estimate([])
    matrix, found = poselib.estimate_homography(points[:, :2], points[:, 2:], options)
    usable = found["num_inliers"] >= 4 and np.isfinite(matrix).all() and matrix[2, 2]
    return Estimate(_HOMOGRAPHY.value(matrix) if usable else [])
