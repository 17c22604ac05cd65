"""OpenCV's robust homography."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from snellen import Estimate
from snellen.data.problems import Homography

_METHODS = {"ransac": cv2.RANSAC, "magsac": cv2.USAC_MAGSAC, "lmeds": cv2.LMEDS}
_HOMOGRAPHY = Homography()


class FindHomography:
    """``cv2.findHomography``, which states no covariance.

    Args:
        method: ransac, magsac or lmeds.
        threshold: The largest transfer error of an inlier, in its standard deviations: √2 times the noise.
        iterations: The most random samples.
        confidence: That some sample was free of outliers, at which it stops.
    """

    problem = "homography"

    def __init__(
        self,
        method: str = "ransac",
        threshold: float = 3.44,
        iterations: int = 2000,
        confidence: float = 0.995,
    ) -> None:
        if method not in _METHODS or not (threshold > 0 and iterations > 0 and 0 < confidence < 1):
            raise ValueError(
                f"method must be one of {', '.join(_METHODS)}, threshold and iterations above 0, and confidence "
                "between 0 and 1"
            )
        self.method, self.threshold, self.iterations, self.confidence = (
            method,
            threshold,
            iterations,
            confidence,
        )

    def estimate(self, measurements: ArrayLike, sigma: float) -> Estimate:
        pairs = np.asarray(measurements, np.float32)  # which OpenCV works in
        if len(pairs) < 4:
            return Estimate([])
        if pairs.shape[1:] != (4,):
            raise ValueError(f"expected rows of (x_a, y_a, x_b, y_b), not the shape {pairs.shape}")
        a, b = pairs[:, :2], pairs[:, 2:]
        pixels = self.threshold * math.sqrt(2) * sigma
        matrix, _ = cv2.findHomography(
            a, b, _METHODS[self.method], pixels, None, self.iterations, self.confidence
        )
        return Estimate([] if matrix is None else _HOMOGRAPHY.value(matrix))
