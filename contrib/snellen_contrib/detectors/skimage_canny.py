"""scikit-image's Canny edges."""

from skimage import feature

from snellen import Array, Features, Traits, stats
from snellen_contrib.detectors.edge_maps import edge_features


class Canny:
    """``skimage.feature.canny``.

    It returns only a map. The score and the orientation are those of the same smoothed Sobel gradient.

    Args:
        sigma: The blur's standard deviation, in pixels.
        low, high: The hysteresis thresholds, on Sobel's gradient: 8 times the full scales per pixel.
    """

    traits = Traits(finds="edges")

    def __init__(self, sigma: float = 1.0, low: float = 0.1, high: float = 0.2) -> None:
        if not (sigma >= 0 and 0 <= low <= high):
            raise ValueError("sigma must be 0 or more, and low from 0 to high")
        self.sigma, self.low, self.high = sigma, low, high

    def detect(self, image: Array) -> Features:
        edges = feature.canny(image, self.sigma, self.low, self.high)
        smooth = stats.gaussian_filter(image, self.sigma, mode="nearest")
        return edge_features(edges, stats.sobel(smooth, 1), stats.sobel(smooth, 0))
