"""OpenCV's SIFT and ORB as matchers."""

from typing import Any

import cv2

from snellen import Array, Matches, Traits
from snellen.stats.descriptor_matches import mutual_matches, passes_ratio
from snellen_contrib.detectors.opencv_keypoints import features


class _MutualRatio:
    """The pairs that ``cv2.BFMatcher`` gives with a cross-check and the ratio test, by a faster exact search."""

    traits = Traits(pixels="uint8")

    def __init__(self, engine: Any, ratio: float, max_points: int) -> None:
        if not (0 < ratio <= 1 and max_points >= 0):
            raise ValueError("ratio must be above 0 and at most 1, and max_points 0 or more")
        self._engine, self.ratio = engine, ratio

    def match(self, a: Array, b: Array) -> Matches:
        first, second = (features(*self._engine.detectAndCompute(image, None)) for image in (a, b))
        found = mutual_matches(first, second)
        return found.take(passes_ratio(found, self.ratio)).strongest()


class SiftMatcher(_MutualRatio):
    """``cv2.SIFT``'s descriptors, paired as mutual nearest neighbours. The score is 1 less the distance ratio.

    Args:
        ratio: The distance to the nearest must be under this share of that to the second. 1 passes all.
        max_points: How many of the strongest features to use; 0 for all.
        enable_precise_upscale: Doubles the image without the quarter-pixel shift of OpenCV's default.
    """

    def __init__(self, ratio: float = 0.8, max_points: int = 0, enable_precise_upscale: bool = False) -> None:
        engine = cv2.SIFT.create(nfeatures=max_points, enable_precise_upscale=enable_precise_upscale)
        super().__init__(engine, ratio, max_points)


class OrbMatcher(_MutualRatio):
    """``cv2.ORB``'s bits, paired as mutual nearest neighbours. The score is 1 less the distance ratio.

    Args:
        ratio: The distance to the nearest must be under this share of that to the second. 1 passes all.
        max_points: How many of the strongest features to use.
    """

    def __init__(self, ratio: float = 0.8, max_points: int = 500) -> None:
        super().__init__(cv2.ORB.create(nfeatures=max_points), ratio, max_points)
