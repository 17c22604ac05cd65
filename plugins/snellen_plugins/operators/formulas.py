"""What our operators share: one numpy formula gives both the output and, on an uncertain image, its variance."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from snellen import Array, Traits, stats
from snellen.stats.inputs import finite


class Formula(ABC):
    """The image is taken in its own units, with no scaling. ``sigma`` is one level, or one for each pixel."""

    traits = Traits()

    @abstractmethod
    def formula(self, image: Any) -> Any: ...

    def apply(self, image: ArrayLike) -> Array:
        """The output, in float32 if the image is."""
        given = image if isinstance(image, np.ndarray) else np.empty(0)
        ready = given.dtype == np.float32 and given.ndim == 2
        # The sum is finite only if every pixel is, and takes no copy.
        pixels = given if ready and np.isfinite(np.vdot(given, given)) else _grey(image)
        output = np.asarray(self.formula(pixels))
        return output.copy() if output is image else output

    def variance(self, image: ArrayLike, sigma: ArrayLike) -> Array:
        return np.asarray(self.formula(stats.uncertain(_grey(image), sigma)).variance)


def _grey(image: ArrayLike) -> Array:
    return finite(image, "The grey image", (None, None))
