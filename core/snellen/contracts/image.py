"""A stimulus, and its conversion to what an algorithm asks for."""

import numpy as np
from attrs import frozen

from snellen.contracts.arrays import Array
from snellen.contracts.traits import Traits

# ITU-R BT.601, as in OpenCV and Pillow.
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@frozen(eq=False)
class Image:
    """An image's ``pixels`` in the data's own grey levels: (H, W) grey or (H, W, 3) RGB, from 0 to ``white``.

    A trial converts it to the range and the channels that the algorithm's traits ask for.
    """

    pixels: Array
    white: int = 255

    @classmethod
    def quantised(cls, counts: Array, white: int = 255) -> "Image":
        """``counts`` rounded and clipped, as a sensor with that full scale would record them."""
        return cls(np.rint(np.clip(counts, 0, white)).astype(np.uint8 if white < 256 else np.uint16), white)

    @property
    def size(self) -> tuple[int, int]:
        """(width, height)."""
        return self.pixels.shape[1], self.pixels.shape[0]

    def grey(self) -> "Image":
        return self if self.pixels.ndim == 2 else Image.quantised(self.pixels @ _LUMA, self.white)

    def crop(self, x: int, y: int, width: int, height: int) -> "Image":
        return Image(self.pixels[y : y + height, x : x + width].copy(), self.white)

    def convert(self, traits: Traits) -> Array:
        """A fresh, contiguous array in the range and with the channels that ``traits`` ask for."""
        pixels = self.pixels if traits.colour else self.grey().pixels
        if traits.colour and pixels.ndim == 2:
            pixels = np.stack([pixels] * 3, axis=-1)
        if traits.pixels == "uint8" and self.white == 255 and pixels.dtype == np.uint8:
            return pixels.copy()
        unit = pixels.astype(np.float32, order="C")
        unit /= np.float32(self.white)
        return unit if traits.pixels == "float" else Image.quantised(unit * 255).pixels
