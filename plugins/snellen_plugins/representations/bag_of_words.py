"""Bags of visual words, and VLAD, over any local descriptor."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from snellen import Array, Detector, Features, Image, Representation, UsageError
from snellen_plugins.inner import joint_traits, traits_of
from snellen_plugins.parameters import one_of, within
from snellen_plugins.representations import coding as coders
from snellen_plugins.representations.inputs import each, floats
from snellen_plugins.representations.kmeans import kmeans
from snellen_plugins.representations.patches import WhitenedPatches
from snellen_plugins.representations.sift import Sift
from snellen_plugins.representations.triangle_coding import TriangleCoder

Coder = Callable[[Array, Array, int], Array]

_SAMPLES_PER_WORD, _LEAST_SAMPLES, _MOST_SAMPLES = 250, 20_000, 400_000
_MOST_IMAGES = 8000  # that the dictionary's descriptors are drawn from
_STEP = 8  # pixels, for a descriptor that has no grid of its own
_LONGEST_CODE = 2**22


class _Words:
    """Local descriptors, and a dictionary learnt from them."""

    coding = "hard"

    def __init__(
        self,
        descriptor: Representation | str,
        detector: Detector | None,
        words: int,
        grid: int,
        levels: int,
        rounds: int,
        seed: int,
    ) -> None:
        within("words", words, 1, 100_000)
        within("grid", grid, 1, 16)
        within("levels", levels, 0, 4)
        within("rounds", rounds, 1, 1000)
        if words * (grid << levels) ** 2 > _LONGEST_CODE:
            raise UsageError(f"words × cells is over the limit of {_LONGEST_CODE:,} values in a code.")
        if isinstance(descriptor, str):  # the engine builds any name; a direct caller passes an object
            one_of("A descriptor given by name", descriptor, "sift", "patches")
            descriptor = Sift() if descriptor == "sift" else WhitenedPatches()
        if not (hasattr(descriptor, "describe") or (detector is None and hasattr(descriptor, "dense"))):
            raise UsageError(f"{type(descriptor).__name__} has no describe(), so it is no local descriptor.")
        self.descriptor: Any = descriptor
        self.detector, self.words, self.grid, self.levels = detector, words, grid, levels
        self.rounds, self.seed = rounds, seed
        self.dictionary: Array | None = None
        self.traits = joint_traits(descriptor, detector)

    def fit(self, images: Sequence[Array]) -> None:
        """Learn the dictionary from a seeded sample of the images' descriptors."""
        rng = np.random.default_rng(self.seed)
        chosen = [images[i] for i in rng.permutation(len(images))[:_MOST_IMAGES]]
        if hasattr(self.descriptor, "fit"):
            self.descriptor.fit([_converted(image, self.descriptor) for image in chosen])
        wanted = max(min(_SAMPLES_PER_WORD * self.words, _MOST_SAMPLES), _LEAST_SAMPLES, 10 * self.words)
        samples = []
        for image in chosen:
            descriptors = self._local(image)[1]
            if len(descriptors):
                samples.append(
                    descriptors[rng.permutation(len(descriptors))[: math.ceil(wanted / len(chosen))]]
                )
        if (found := sum(map(len, samples))) < self.words:
            raise UsageError(f"The training images gave {found} descriptors, too few for {self.words} words.")
        by_angle = self.coding == "triangle"  # where a remote word is hardly ever nearer than the average one
        found_words = kmeans(np.concatenate(samples), self.words, self.rounds, self.seed, by_angle=by_angle)
        self.dictionary = found_words.centres

    def _local(self, image: Array) -> tuple[Array, Array]:
        """Each descriptor's place, as (x, y) from 0 to 1, and the descriptors."""
        pixels = _converted(image, self.descriptor)
        if self.detector is None and hasattr(self.descriptor, "dense"):
            dense = np.asarray(self.descriptor.dense(pixels), np.float32)
            return _lattice(*dense.shape[:2]), dense.reshape(-1, dense.shape[2])
        size = np.array(pixels.shape[1::-1])
        if self.detector is None:
            features = Features(_lattice(*np.maximum(1, size[::-1] // _STEP)) * size - 0.5)
        else:
            features = self.detector.detect(_converted(image, self.detector))
        descriptors = np.asarray(self.descriptor.describe(pixels, features) if len(features) else [])
        if descriptors.dtype == np.uint8:  # packed bits
            descriptors = np.unpackbits(descriptors, axis=1)
        return (features.xy + 0.5) / size, descriptors.astype(np.float32)

    def _learnt(self) -> Array:
        if self.dictionary is None:
            raise ValueError("the dictionary has not been learnt: call fit() first")
        return self.dictionary

    def _pooled(self, image: Array, coder: Coder) -> tuple[list[Array], int]:
        """The sums in each level's cells, and the number of descriptors."""
        places, descriptors = self._local(image)
        descriptors = descriptors.reshape(len(places), self._learnt().shape[1])
        side = self.grid << self.levels
        finest = coder(descriptors, coders.cells_of(places, side), side**2)
        return coders.pyramid(finest, side, self.levels), len(places)


class BagOfWords(_Words):
    """How much each word of a k-means dictionary occurs, for each descriptor, in each part of an image.

    Args:
        descriptor: Any representation with ``describe(image, features)``, or with ``dense(image)``
            that returns a grid of descriptors, (down, across, values).
        detector: Where to describe. Without one, on a dense grid.
        words: The size of the dictionary.
        coding: ``"hard"`` counts each descriptor's nearest word. ``"triangle"`` adds to every word that
            is nearer than the average one, by the difference.
        grid: The cells along a side at the coarsest level: 2 gives quadrants.
        levels: The further levels of a spatial pyramid, each with cells half as wide.
        root: Whether to take the square root of the code.
        rounds: k-means' comparisons of every sample with every word.
    """

    def __init__(
        self,
        descriptor: Representation | str = "sift",
        detector: Detector | None = None,
        words: int = 200,
        coding: str = "hard",
        grid: int = 1,
        levels: int = 0,
        root: bool = False,
        rounds: int = 8,
        seed: int = 0,
    ) -> None:
        one_of("coding", coding, "hard", "triangle")
        super().__init__(descriptor, detector, words, grid, levels, rounds, seed)
        self.coding, self.root = coding, root

    def encode(self, images: Sequence[Array]) -> Array:
        words = self._learnt()
        coder: Coder = (
            functools.partial(coders.hard, words) if self.coding == "hard" else TriangleCoder(words)
        )
        return each(lambda image: self._code(image, coder), images)

    def _code(self, image: Array, coder: Coder) -> Array:
        levels, count = self._pooled(image, coder)
        weights = coders.level_weights(self.levels)
        code = np.concatenate([level.ravel() * w for level, w in zip(levels, weights, strict=True)]) / max(
            count, 1
        )
        return np.asarray(np.sqrt(code) if self.root else code, np.float32)


class Vlad(_Words):
    """For each word, the summed differences of its descriptors from it, at unit length.

    Args:
        root: Whether to take signed square roots first. The others are as for ``bow``.
    """

    def __init__(
        self,
        descriptor: Representation | str = "sift",
        detector: Detector | None = None,
        words: int = 32,
        grid: int = 1,
        root: bool = True,
        rounds: int = 8,
        seed: int = 0,
    ) -> None:
        super().__init__(descriptor, detector, words, grid, 0, rounds, seed)
        self.root = root

    def encode(self, images: Sequence[Array]) -> Array:
        return each(self._code, images)

    def _code(self, image: Array) -> Array:
        code = self._pooled(image, functools.partial(coders.residuals, self._learnt()))[0][0].ravel()
        code = np.sign(code) * np.sqrt(np.abs(code)) if self.root else code
        return np.asarray(code / max(float(np.linalg.norm(code)), 1e-12), np.float32)


def _lattice(down: int, across: int) -> Array:
    """The centres of a grid's cells, row by row, as (x, y) from 0 to 1."""
    return np.asarray((np.indices((down, across))[::-1].reshape(2, -1).T + 0.5) / [across, down])


def _converted(image: Array, part: object) -> Array:
    traits = traits_of(part)
    pixels = floats(image, traits.colour)
    return pixels if traits.pixels == "float" else Image.quantised(pixels * 255).pixels
