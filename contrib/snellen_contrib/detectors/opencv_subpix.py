"""OpenCV's sub-pixel corners."""

import cv2
import numpy as np

from snellen import Array, Features, Traits
from snellen_contrib.detectors.opencv_harris import Harris


class SubPix:
    """``cv2.goodFeaturesToTrack`` with Harris's response, which is the score, then ``cv2.cornerSubPix``.

    Args:
        window: The side of the refinement's window: twice OpenCV's half-width, plus 1.
        iterations, epsilon: The refinement ends after this many steps, or at a step shorter than this.
        max_points, quality, min_distance, block_size, k: As in ``opencv-harris``.
    """

    def __init__(
        self,
        window: int = 11,
        iterations: int = 30,
        epsilon: float = 0.001,
        max_points: int = 1000,
        quality: float = 0.01,
        min_distance: float = 3.0,
        block_size: int = 3,
        k: float = 0.04,
    ) -> None:
        if not (window >= 3 and window % 2 == 1 and iterations >= 1 and epsilon >= 0):
            raise ValueError("window must be odd and 3 or more, iterations 1 or more, and epsilon 0 or more")
        self._harris = Harris(max_points, quality, min_distance, block_size, k)
        self._half = (window // 2, window // 2)
        self._criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, iterations, epsilon)
        self.traits = Traits(finds="corners", pixels="uint8", window=window, smallest_image=window + 4)

    def detect(self, image: Array) -> Features:
        rough = self._harris.detect(image)
        if not len(rough):
            return rough
        xy = cv2.cornerSubPix(image, rough.xy.astype(np.float32), self._half, (-1, -1), self._criteria)
        return Features(xy.reshape(-1, 2), rough.score)
