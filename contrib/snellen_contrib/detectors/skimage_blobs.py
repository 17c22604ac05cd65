"""scikit-image's blob detectors. They give (row, column, sigma), at whole pixels."""

import math

import numpy as np
from skimage import feature

from snellen import Array, Features, Traits

# Each finds a Gaussian blob of about 25 grey levels. scikit-image's own defaults for the first two, 0.2 and
# 0.5, need 100 and more than 255.
_THRESHOLDS = {"log": 0.05, "dog": 0.05, "doh": 0.0005}


class Blobs:
    """``blob_log``, ``blob_dog`` or ``blob_doh``.

    scikit-image returns no strength, so the score is the scale-normalised Laplacian's size at each blob.

    Args:
        method: log, dog or doh.
        min_sigma, max_sigma: The range of scales, in pixels.
        threshold: The least response; by default, one that suits the method.
        dark: Whether to search the negative image too, as log and dog find only bright blobs.
    """

    traits = Traits(finds="blobs")

    def __init__(
        self,
        method: str = "log",
        min_sigma: float = 1.0,
        max_sigma: float = 10.0,
        threshold: float | None = None,
        dark: bool = True,
    ) -> None:
        if method not in _THRESHOLDS:
            raise ValueError(f"method must be one of {', '.join(_THRESHOLDS)}")
        if not 0 < min_sigma <= max_sigma <= 200:
            raise ValueError("min_sigma must be above 0, and max_sigma from min_sigma to 200")
        self.method, self.min_sigma, self.max_sigma, self.dark = method, min_sigma, max_sigma, dark
        self.threshold = _THRESHOLDS[method] if threshold is None else threshold

    def detect(self, image: Array) -> Features:
        find = getattr(feature, f"blob_{self.method}")
        views = [image, 1 - image] if self.dark else [image]
        if self.method == "doh":  # it finds both, and its integral image needs more digits than float32's
            views = [image.astype(float)]
        blobs = np.vstack(
            [find(view, self.min_sigma, self.max_sigma, threshold=self.threshold) for view in views]
        )
        radii = blobs[:, 2] * (1 if self.method == "doh" else math.sqrt(2))  # doh's sigma is a radius already
        scores = [
            _laplacian(image, int(row), int(column), radius / math.sqrt(2))
            for (row, column, _), radius in zip(blobs, radii, strict=True)
        ]
        return Features(blobs[:, 1::-1], scores, scale=radii)


def _laplacian(image: Array, row: int, column: int, sigma: float) -> float:
    """|σ²∇²G ∗ image| at one pixel."""
    offsets = np.arange(-math.ceil(3 * sigma), math.ceil(3 * sigma) + 1)
    patch = image.take(row + offsets, 0, mode="clip").take(column + offsets, 1, mode="clip")
    square = (offsets[:, None] ** 2 + offsets**2) / sigma**2
    kernel = (square - 2) * np.exp(-square / 2) / (math.tau * sigma**2)
    return abs(float(np.vdot(kernel - kernel.mean(), patch)))
