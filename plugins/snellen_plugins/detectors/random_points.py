"""The floor: a detector that does not look."""

import numpy as np

from snellen import Array, Features


class RandomPoints:
    """Points scattered evenly over the image, with random scores.

    Args:
        count: How many.
        seed: Snellen sets it afresh for each image.
    """

    def __init__(self, count: int = 1000, seed: int | None = None) -> None:
        if count < 0:
            raise ValueError("count must be 0 or more")
        self.count, self.seed = count, seed

    def detect(self, image: Array) -> Features:
        rng = np.random.default_rng(self.seed)
        height, width = np.shape(image)[:2]
        return Features(rng.random((self.count, 2)) * (width, height) - 0.5, rng.random(self.count))
