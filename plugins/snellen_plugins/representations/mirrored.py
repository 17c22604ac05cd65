"""Any representation, averaged over an image and its mirror image."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from snellen import Array, Representation, UsageError
from snellen_plugins.inner import traits_of
from snellen_plugins.representations.hog import Hog


class Mirrored:
    """The mean of the codes of each image and of its left–right reflection.

    For a linear classifier this does the work of mirrored training images, without twice as many codes.

    Args:
        inner: A representation whose codes are vectors.
    """

    def __init__(self, inner: Representation | str = "hog") -> None:
        if isinstance(inner, str) and inner != "hog":  # the engine builds any name
            raise UsageError("Called directly, inner must be a representation and not its name.")
        self.inner: Any = Hog() if isinstance(inner, str) else inner
        self.traits = attrs.evolve(traits_of(self.inner), invariant_to="mirroring")

    def fit(self, images: Sequence[Array]) -> None:
        if hasattr(self.inner, "fit"):
            self.inner.fit(images)

    def encode(self, images: Sequence[Array]) -> Array:
        reflections = [np.ascontiguousarray(image[:, ::-1]) for image in images]
        codes = np.asarray(self.inner.encode(images), np.float32)
        return (codes + np.asarray(self.inner.encode(reflections), np.float32)) / 2
