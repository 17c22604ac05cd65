"""OpenCV's Shi–Tomasi corners."""

import cv2

from snellen import Array, Features, Traits


class ShiTomasi:
    """``cv2.goodFeaturesToTrack``: peaks of the structure tensor's smaller eigenvalue, which is the score.

    Args:
        max_points, quality, min_distance, block_size: As in ``opencv-harris``.
    """

    def __init__(
        self, max_points: int = 1000, quality: float = 0.01, min_distance: float = 1.0, block_size: int = 3
    ) -> None:
        if not (quality > 0 and min_distance >= 0 and block_size >= 1):
            raise ValueError("quality and block_size must be above 0, and min_distance 0 or more")
        self._limits, self._block_size = (max_points, quality, min_distance), block_size
        self.traits = Traits(finds="corners", pixels="uint8", window=block_size + 4)

    def detect(self, image: Array) -> Features:
        corners, scores = cv2.goodFeaturesToTrackWithQuality(
            image, *self._limits, None, blockSize=self._block_size
        )
        return Features([]) if corners is None else Features(corners.reshape(-1, 2), scores.ravel())
