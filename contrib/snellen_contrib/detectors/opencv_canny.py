"""OpenCV's Canny edges."""

import cv2

from snellen import Array, Features, Traits
from snellen_contrib.detectors.edge_maps import edge_features


class Canny:
    """``cv2.GaussianBlur``, ``cv2.Sobel`` and ``cv2.Canny`` with the L2 norm.

    OpenCV returns only a map. The score and the orientation are those of the gradient that it was given.

    Args:
        sigma: The blur's standard deviation in pixels; 0 for none.
        low, high: The hysteresis thresholds, on Sobel's gradient: 8 times the grey levels per pixel.
    """

    traits = Traits(finds="edges", pixels="uint8")

    def __init__(self, sigma: float = 2.0, low: float = 8.0, high: float = 20.0) -> None:
        if not (sigma >= 0 and 0 <= low <= high):
            raise ValueError("sigma must be 0 or more, and low from 0 to high")
        self.sigma, self.low, self.high = sigma, low, high

    def detect(self, image: Array) -> Features:
        smooth = cv2.GaussianBlur(image, (0, 0), self.sigma) if self.sigma else image
        dx, dy = cv2.spatialGradient(smooth, borderType=cv2.BORDER_REPLICATE)
        return edge_features(cv2.Canny(dx, dy, self.low, self.high, L2gradient=True) > 0, dx, dy)
