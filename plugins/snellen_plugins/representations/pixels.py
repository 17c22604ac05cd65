"""The image itself, as the floor for every other representation."""

import sys
from collections.abc import Sequence

import numpy as np

from snellen import Array, Traits
from snellen_plugins.representations.inputs import Frame


class Pixels:
    """The pixels, row by row.

    Args:
        size: The side to which images are resized. 0 keeps the training images' size if they share one
            of at most 128 pixels a side, and otherwise means 64.
        colour: Whether to keep red, green and blue apart.
    """

    def __init__(self, size: int = 0, colour: bool = True) -> None:
        self.traits = Traits(colour=colour)
        self._frame = Frame(size, colour)

    def fit(self, images: Sequence[Array]) -> None:
        self._frame.fit(images)

    def encode(self, images: Sequence[Array]) -> Array:
        stack = next(self._frame.stacks(images, sys.maxsize), None)
        return np.empty((0, 0), np.float32) if stack is None else stack.reshape(len(stack), -1)

    def decode(self, codes: Array) -> Array:
        return np.reshape(codes, (len(codes), *self._frame.shape))
