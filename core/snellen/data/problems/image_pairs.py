"""Two images of one smooth texture, to be registered by their intensities."""

import math

import numpy as np
from attrs import frozen
from scipy import ndimage

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.contracts.problems import Instance
from snellen.data.imaging.geometry import inside, transform
from snellen.data.problems.point_pairs import Homography, Rigid, Translation
from snellen.stats import inputs
from snellen.stats.fitting.derivatives import jacobian

_SIZE = (64, 48)
_LONGEST, _CONTRAST = 60.0, 30.0  # px; RMS grey levels
_MOVEMENT = 0.25  # of that between point pairs, as intensities guide a fit only from near by


def images_of(measurements: Array) -> tuple[Array, Array]:
    """The two (H, W) images a and b in an :class:`ImagePair` problem's ``measurements``, rows of (x, y, a, b).

    Raises:
        UsageError: Unless the rows list every pixel, in reading order.
    """
    rows = inputs.finite(measurements, "The pixels (x, y, a, b)", (None, 4))
    width, height = (rows[-1, :2] + 1).astype(int).tolist() if len(rows) else (0, 0)
    if min(width, height) > 0 and len(rows) == width * height:
        x, y, a, b = rows.T.reshape(4, height, width)
        if (x == np.arange(width)).all() and (y == np.arange(height)[:, None]).all():
            return a, b
    raise UsageError("The rows (x, y, a, b) must list every pixel, in reading order.")


@frozen
class ImagePair:
    """Rows (x, y, a, b), one for each pixel in reading order, with both images' grey levels there.

    The parameters are those of ``motion``, which takes a point of image a to its place in image b. The
    texture is a sum of ``waves``, none shorter than ``shortest`` pixels, seen through a Gaussian ``blur``.
    """

    motion: Translation | Rigid | Homography
    waves: int = 40
    shortest: float = 7.0
    blur: float = 0.0

    noise = 2.0
    exact = (0, 1)

    @property
    def name(self) -> str:
        return f"{self.motion.name}-images"

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.motion.parameters

    @property
    def units(self) -> tuple[str, ...]:
        return self.motion.units

    def draw(self, rng: np.random.Generator) -> Instance:
        truth = self.motion.draw_truth(rng, np.array(_SIZE, float), _MOVEMENT)
        lengths = np.exp(rng.uniform(math.log(self.shortest), math.log(_LONGEST), self.waves))
        directions, phases = rng.uniform(0, 2 * np.pi, (2, self.waves))
        waves = 2 * np.pi / lengths * [np.cos(directions), np.sin(directions)]
        heights = (
            _CONTRAST * np.sqrt(2 * lengths / lengths.sum()) * np.exp(-2 * (np.pi * self.blur / lengths) ** 2)
        )
        xy = np.indices(_SIZE[::-1], float)[::-1].reshape(2, -1).T
        source = transform(np.linalg.inv(self.motion.matrix(truth)), xy)
        return Instance(
            np.column_stack([xy, *(128 + np.cos(p @ waves + phases) @ heights for p in (xy, source))]), truth
        )

    def _sample(self, measurements: Array, value: Array) -> tuple[Array, Array]:
        """Where each pixel of a falls in b, and b's grey level there by a cubic spline."""
        places = transform(self.motion.matrix(value), measurements[:, :2])
        return places, ndimage.map_coordinates(images_of(measurements)[1], places.T[::-1], mode="nearest")

    def residuals(self, measurements: Array, value: Array) -> Array:
        """The differences in grey level, scaled to one image's noise. NaN away from the overlap."""
        places, grey = self._sample(measurements, value)
        fractions = np.linspace(0, 1, 17)
        weights = ndimage.map_coordinates(np.eye(1, 41, 20)[0], [np.arange(10, 30)[:, None] + fractions])
        gain = np.interp(places % 1, fractions, (weights**2).sum(axis=0)).prod(axis=1)  # of b's variance
        overlap = inside(places - 2, (_SIZE[0] - 4, _SIZE[1] - 4))
        return np.where(overlap, (grey - measurements[:, 2]) / np.sqrt(1 + gain), np.nan)

    def information(self, instance: Instance, precision: Array | float = 1.0) -> Array:
        """With the texture unknown, so that both images' noise counts. ``precision`` is 1/variance, by row."""
        rows, matrix = instance.measurements, self.motion.matrix(instance.truth)
        overlap = inside(self._sample(rows, instance.truth)[0], _SIZE)
        slopes = jacobian(lambda value: self._sample(rows, value)[1][overlap], instance.truth)
        density = (
            np.linalg.det(matrix) / (rows[overlap, :2] @ matrix[2, :2] + 1) ** 3
        )  # b's pixels to one of a's
        weights = np.broadcast_to(precision, overlap.shape)[overlap] / (1 + 1 / density)
        return np.asarray((slopes.T * weights) @ slopes)
