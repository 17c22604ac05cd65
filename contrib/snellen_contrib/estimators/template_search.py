"""Finding the middle of one image in another, by any library's map of normalised correlation."""

from abc import ABC, abstractmethod

import numpy as np

from snellen import Array, Estimate, UsageError
from snellen.data.problems import images_of


class TemplateSearch(ABC):
    """Neither library interpolates, so a parabola is put through the peak and its neighbours along each axis.

    Args:
        reach: The largest shift that is sought, in pixels. The template is image a less a margin of that width.
        subpixel: False gives the peak's whole pixel.
    """

    problem = "translation-images"

    def __init__(self, reach: int = 6, subpixel: bool = True) -> None:
        if reach < 1:
            raise UsageError("reach must be at least 1")
        self.reach, self.subpixel = reach, subpixel

    @abstractmethod
    def scores(self, image: Array, template: Array) -> Array: ...

    def estimate(self, measurements: Array, sigma: float | None = None) -> Estimate:
        a, b = images_of(measurements)
        if min(a.shape) <= 2 * self.reach + 1:
            raise UsageError(
                f"A reach of {self.reach} leaves no template in an image of {min(a.shape)} pixels."
            )
        scores = self.scores(b, a[self.reach : -self.reach, self.reach : -self.reach])
        row, column = np.unravel_index(scores.argmax(), scores.shape)
        if not 0 < min(row, column) <= max(row, column) < 2 * self.reach:  # the peak may lie beyond
            return Estimate([])
        before, peak, after = np.array(
            [scores[row, column - 1 : column + 2], scores[row - 1 : row + 2, column]]
        ).T
        fraction = (after - before) / (2 * (2 * peak - before - after)) if self.subpixel else 0
        return Estimate(np.array([column, row]) - self.reach + fraction)
