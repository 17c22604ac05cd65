"""Histograms of oriented gradients (Dalal & Triggs 2005)."""

from collections.abc import Sequence

import numpy as np

from snellen import Array, Traits
from snellen_plugins.parameters import within
from snellen_plugins.representations.gradient_histograms import Blocks, histograms, normalise
from snellen_plugins.representations.inputs import Frame, floats, gather

_IN_CACHE = 2**14  # pixels


class Hog:
    """Histograms of gradient direction on a grid of cells, normalised in overlapping blocks.

    Args:
        cell: A cell's side, in pixels.
        block: A block's side, in cells. Blocks lie one cell apart.
        directions: The number of bins, over half a turn or, if ``signed``, a whole one.
        size: The side to which images are resized. 0 keeps the training images' size if they share one
            of at most 128 pixels a side, and otherwise means 64.
        colour: Whether each pixel votes with its steepest channel, and not with its grey level.

    >>> Hog().encode([np.zeros((32, 32, 3))]).shape
    (1, 324)
    """

    def __init__(
        self,
        cell: int = 8,
        block: int = 2,
        directions: int = 9,
        signed: bool = False,
        size: int = 0,
        colour: bool = True,
    ) -> None:
        within("cell", cell, 2, 256)
        within("block", block, 1, 8)
        within("directions", directions, 2, 64)
        self.traits = Traits(colour=colour, invariant_to={"contrast"})
        self.directions, self.signed = directions, signed
        self._blocks = Blocks(block, cell, cell, window=block / 2, margin=0)
        self._frame = Frame(size, colour)

    def fit(self, images: Sequence[Array]) -> None:
        self._frame.fit(images)

    def encode(self, images: Sequence[Array]) -> Array:
        stacks = self._frame.stacks(images, _IN_CACHE)
        return gather((self._describe(stack).reshape(len(stack), -1) for stack in stacks), len(images))

    def dense(self, image: Array) -> Array:
        """Each block as a local descriptor, (down, across, values), at the image's own size."""
        return np.asarray(self._describe(floats(image, self.traits.colour)[None])[0])

    def _describe(self, stack: Array) -> Array:
        return normalise(histograms(stack, self._blocks, self.directions, self.signed))
