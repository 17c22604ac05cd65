"""OpenCV's ways to find the shift between two images."""

import cv2
import numpy as np

from snellen import Array, Estimate
from snellen.data.problems import images_of
from snellen_contrib.estimators.template_search import TemplateSearch


class MatchTemplate(TemplateSearch):
    """``cv2.matchTemplate`` by ``TM_CCOEFF_NORMED``, which states no covariance.

    Args:
        reach: The largest shift that is sought, in pixels.
        subpixel: Whether to put a parabola through the peak.
    """

    def scores(self, image: Array, template: Array) -> Array:
        image, template = image.astype(np.float32), template.astype(np.float32)
        return np.asarray(cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED))


class PhaseCorrelate:
    """``cv2.phaseCorrelate``, which takes the centroid of the peak and states no covariance.

    Args:
        window: Whether to fade the borders with a Hann window, without which they pull the shift towards 0.
    """

    problem = "translation-images"

    def __init__(self, window: bool = True) -> None:
        self.window = window

    def estimate(self, measurements: Array, sigma: float | None = None) -> Estimate:
        a, b = (image - image.mean() for image in images_of(measurements))
        window = cv2.createHanningWindow(a.shape[::-1], cv2.CV_64F) if self.window else None
        return Estimate(cv2.phaseCorrelate(a, b, window)[0])
