"""scikit-image's corner detectors. They give (row, column), which becomes (x, y) here."""

from collections.abc import Callable

import numpy as np
from skimage import feature

from snellen import Array, Features, Traits


def _foerstner(image: Array, sigma: float) -> Array:
    size, roundness = feature.corner_foerstner(image, sigma)
    return np.where(roundness > 0.3, size, 0)  # the threshold of scikit-image's own example


_RESPONSES: dict[str, Callable[[Array, float], Array]] = {
    "harris": lambda image, sigma: feature.corner_harris(image, sigma=sigma),
    "shi-tomasi": lambda image, sigma: feature.corner_shi_tomasi(image, sigma),
    "foerstner": _foerstner,
    "fast": lambda image, sigma: feature.corner_fast(
        image, n=9
    ),  # with the default 12, no right angle passes
}


class Corners:
    """``corner_peaks`` of one of scikit-image's responses, which is the score.

    Args:
        response: harris, shi-tomasi, foerstner or fast.
        sigma: The width of the structure tensor's window, in pixels.
        min_distance: The least distance from another corner and from the border, in pixels.
        threshold_rel: The least response, as a fraction of the image's strongest.
        max_points: How many of the strongest to return.
        subpix: The window of ``corner_subpix``, or 0 for whole pixels. A corner that it cannot classify, or
            that it moves out of the window or the image, is dropped.
    """

    traits = Traits(finds="corners", smallest_image=2)

    def __init__(
        self,
        response: str = "harris",
        sigma: float = 1.0,
        min_distance: int = 3,
        threshold_rel: float = 0.01,
        max_points: int = 1000,
        subpix: int = 0,
    ) -> None:
        if response not in _RESPONSES:
            raise ValueError(f"response must be one of {', '.join(_RESPONSES)}")
        if not (sigma > 0 and min_distance >= 1 and max_points >= 1):
            raise ValueError("sigma must be above 0, and min_distance and max_points 1 or more")
        if subpix and (subpix < 3 or subpix % 2 == 0):
            raise ValueError("subpix must be 0, or odd and 3 or more")
        self.response, self.sigma, self.subpix = response, sigma, subpix
        self.min_distance, self.threshold_rel, self.max_points = min_distance, threshold_rel, max_points

    def detect(self, image: Array) -> Features:
        image = np.array(image, order="C")  # corner_fast refuses an array that it may not write
        response = _RESPONSES[self.response](image, self.sigma)
        peaks = feature.corner_peaks(
            response,
            self.min_distance,
            threshold_abs=0,
            threshold_rel=self.threshold_rel,
            num_peaks=self.max_points,
        )
        found, scores = peaks, response[peaks[:, 0], peaks[:, 1]]
        if self.subpix and len(peaks):
            found = feature.corner_subpix(image, peaks, self.subpix)
            inside = (found >= -0.5) & (found <= np.subtract(image.shape, 0.5))  # and not NaN
            kept = (inside & (np.abs(found - peaks) <= self.subpix / 2)).all(axis=1)
            found, scores = found[kept], scores[kept]
        return Features(found[:, ::-1], scores)
