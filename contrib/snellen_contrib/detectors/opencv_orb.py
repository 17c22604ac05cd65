"""OpenCV's ORB."""

import math

import cv2

from snellen import Array, Features, Traits
from snellen_contrib.detectors.opencv_keypoints import features


class Orb:
    """``cv2.ORB``: FAST on a pyramid, ranked by Harris's response and oriented by the intensity centroid.

    Args:
        max_points: How many of the strongest to return.
        scale_factor, levels: The pyramid's step and its depth.
        edge_threshold: The border, in pixels, in which nothing is found.
        fast_threshold: In grey levels of 255.
        descriptors: Whether to compute the 256-bit descriptors too.
    """

    def __init__(
        self,
        max_points: int = 500,
        scale_factor: float = 1.2,
        levels: int = 8,
        edge_threshold: int = 31,
        fast_threshold: int = 20,
        descriptors: bool = False,
    ) -> None:
        if not (max_points >= 1 and 1 < scale_factor <= 4 and 1 <= levels <= 16 and edge_threshold >= 0):
            raise ValueError(
                "max_points must be 1 or more, scale_factor from 1 to 4, and levels from 1 to 16"
            )
        self.descriptors = descriptors
        self._orb = cv2.ORB.create(
            max_points, scale_factor, levels, edge_threshold, fastThreshold=fast_threshold
        )
        self.traits = Traits(
            finds="corners",
            pixels="uint8",
            invariant_to={"rotation", "scale"},
            smallest_image=math.ceil(scale_factor ** (levels - 1)),  # or the top of the pyramid is empty
        )

    def detect(self, image: Array) -> Features:
        if self.descriptors:
            return features(*self._orb.detectAndCompute(image, None))
        return features(self._orb.detect(image, None))
