"""OpenCV's Harris and Shi–Tomasi corners."""

import cv2

from snellen import Array, Features, Traits


class Harris:
    """``cv2.goodFeaturesToTrack`` with Harris's response, which is also the score.

    Args:
        max_points: How many of the strongest to return.
        quality: The least response, as a fraction of the image's strongest.
        min_distance: The least distance between two corners, in pixels.
        block_size: The side of the window.
        k: Harris's penalty on edges.
    """

    _harris = True

    def __init__(
        self,
        max_points: int = 1000,
        quality: float = 0.01,
        min_distance: float = 1.0,
        block_size: int = 3,
        k: float = 0.04,
    ) -> None:
        if not (quality > 0 and min_distance >= 0 and block_size >= 1):
            raise ValueError("quality and block_size must be above 0, and min_distance 0 or more")
        self.max_points, self.quality, self.min_distance = max_points, quality, min_distance
        self.block_size, self.k = block_size, k
        # The gradient and the search for maxima each reach one pixel beyond the block.
        self.traits = Traits(finds="corners", pixels="uint8", window=block_size + 4)

    def detect(self, image: Array) -> Features:
        corners, scores = cv2.goodFeaturesToTrackWithQuality(
            image,
            self.max_points,
            self.quality,
            self.min_distance,
            None,  # no mask
            blockSize=self.block_size,
            useHarrisDetector=self._harris,
            k=self.k,
        )
        return Features([]) if corners is None else Features(corners.reshape(-1, 2), scores.ravel())


class ShiTomasi(Harris):
    """``cv2.goodFeaturesToTrack``: peaks of the structure tensor's smaller eigenvalue, which is the score.

    Args:
        max_points, quality, min_distance, block_size: As in ``opencv-harris``.
    """

    _harris = False

    def __init__(
        self, max_points: int = 1000, quality: float = 0.01, min_distance: float = 1.0, block_size: int = 3
    ) -> None:
        super().__init__(max_points, quality, min_distance, block_size)
