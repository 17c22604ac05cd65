"""PoseLib's relative pose."""

import poselib
from numpy.typing import ArrayLike

from snellen import Estimate
from snellen.data.problems import RelativePose

_PROBLEM = RelativePose()
_NORMALISED = {"model": "SIMPLE_PINHOLE", "width": 1, "height": 1, "params": [1.0, 0.0, 0.0]}
_SAMPLE = 5


class PoseLib:
    """``poselib.estimate_relative_pose``, which neither weighs the matches nor states a covariance.

    Args:
        min_iterations, max_iterations: The fewest and the most random samples.
        seed: Of the random samples.
    """

    problem = "relative-pose"

    def __init__(self, min_iterations: int = 100, max_iterations: int = 2000, seed: int = 0) -> None:
        if not (0 <= min_iterations <= max_iterations and max_iterations >= 1):
            raise ValueError("max_iterations must be 1 or more, and min_iterations from 0 to that")
        self.min_iterations, self.max_iterations, self.seed = min_iterations, max_iterations, seed

    def estimate(self, measurements: ArrayLike, sigma: float) -> Estimate:
        points, _, threshold = _PROBLEM.matches(measurements, sigma)
        if len(points) < _SAMPLE:
            return Estimate([])
        options = {
            "max_epipolar_error": threshold,
            "min_iterations": self.min_iterations,
            "max_iterations": self.max_iterations,
            "seed": self.seed,
        }
        pose, found = poselib.estimate_relative_pose(
            points[:, :2], points[:, 2:], _NORMALISED, _NORMALISED, options
        )
        if found["num_inliers"] < _SAMPLE or not pose.t @ pose.t > 0:  # its failure is the identity, or NaN
            return Estimate([])
        return Estimate(_PROBLEM.value(pose.R, pose.t))
