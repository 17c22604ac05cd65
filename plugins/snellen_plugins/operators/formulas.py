"""What our operators share: one numpy formula gives both the output and, on an uncertain image, its variance."""

import contextlib
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from snellen import Array, Traits, stats
from snellen.stats.inputs import finite
from snellen_plugins.operators.first_steps import Unsafe, screened


class Formula(ABC):
    """The image is taken in its own units, with no scaling. ``sigma`` is one level, or one for each pixel."""

    traits = Traits()
    screens = False  # whether every pixel reaches one of the first steps, which check them

    @abstractmethod
    def formula(self, image: Any) -> Any: ...

    def apply(self, image: ArrayLike) -> Array:
        """The output, in float32 if the image is."""
        if isinstance(image, np.ndarray) and image.dtype == np.float32 and image.ndim == 2:
            with contextlib.suppress(Unsafe):  # then it is refused below, or gets float64's range
                output = np.asarray(self.formula(image if self.screens else screened(image)))
                return output.copy() if output is image else output
        return np.asarray(self.formula(_grey(image)))

    def variance(self, image: ArrayLike, sigma: ArrayLike) -> Array:
        return np.asarray(self.formula(stats.uncertain(_grey(image), sigma)).variance)


def _grey(image: ArrayLike) -> Array:
    return finite(image, "The grey image", (None, None))
