"""Pairs of views whose cameras are known."""

import math
from collections.abc import Callable
from typing import NamedTuple

import attrs
import numpy as np
from attrs import field, frozen

from snellen.contracts.arrays import Array
from snellen.contracts.image import Image
from snellen.data.imaging.geometry import quarter_turns
from snellen.data.imaging.resizing import NATIVE, Sizing
from snellen.data.sets.image_sets import ImageSet
from snellen.stats.cameras.lens import Lens
from snellen.stats.two_view import epipolar_distances, sampson_deviations, sampson_residuals
from snellen.stats.two_view.pose import essential_matrix


@frozen(eq=False)
class TwoCameras:
    """The truth of a pair: each view's lens, and the pose by which a point at x_a is at x_b = R·x_a + t.

    Its methods take (N, 2) pixels. They give NaN for a pixel whose distortion cannot be undone.
    """

    a: Lens
    b: Lens
    rotation: Array
    translation: Array

    @property
    def focal(self) -> float:
        """The pixels in a unit of normalised coordinates."""
        return (self.a.focal + self.b.focal) / 2

    @property
    def angle(self) -> float:
        """Between the two directions of view, in radians."""
        return math.acos(np.clip(self.rotation[2, 2], -1, 1))

    def distances(self, xy_a: Array, xy_b: Array) -> Array:
        """The mean of each match's two distances from the epipolar line of its other end, in pixels."""
        return self._measured(lambda _, *match: epipolar_distances(*match).mean(axis=1), xy_a, xy_b)

    def residuals(self, xy_a: Array, xy_b: Array) -> Array:
        """Each match's signed Sampson distance, in pixels."""
        return self._measured(lambda _, *match: sampson_residuals(*match), xy_a, xy_b)

    def deviations(self, xy_a: Array, xy_b: Array, covariance_a: Array, covariance_b: Array) -> Array:
        """The standard deviation of each of :meth:`residuals`, if the points have these (N, 2, 2) covariances."""

        def measure(known: Array, matrix: Array, a: Array, b: Array) -> Array:
            stated = (
                lens.covariances(xy / lens.focal, own[known]) * lens.focal**2
                for lens, xy, own in ((self.a, a, covariance_a), (self.b, b, covariance_b))
            )
            return sampson_deviations(matrix, a, b, *stated)

        return self._measured(measure, xy_a, xy_b)

    def _measured(self, measure: Callable[..., Array], xy_a: Array, xy_b: Array) -> Array:
        """``measure(rows, F, a, b)`` in the undistorted images."""
        a, b = self.a.rays(xy_a) * self.a.focal, self.b.rays(xy_b) * self.b.focal
        known, values = np.isfinite(a + b).all(axis=1), np.full(len(a), np.nan)
        essential = essential_matrix(self.rotation, self.translation / np.linalg.norm(self.translation))
        matrix = essential / np.outer([self.b.focal, self.b.focal, 1], [self.a.focal, self.a.focal, 1])
        with np.errstate(all="ignore"):  # at an epipole
            values[known] = measure(known, matrix, a[known], b[known])
        return values


class Shot(NamedTuple):
    """An image's name, and the quarter turns anticlockwise that set it upright."""

    name: str
    turns: int = 0


@frozen(eq=False)
class PosedPair:
    """Two images of one scene. The lenses of ``cameras`` are for the whole files, before any turn."""

    scene: str
    first: Shot
    second: Shot
    cameras: TwoCameras


@frozen(eq=False)
class PosedSet(ImageSet):
    """Images with ``posed`` pairs. In its methods ``sized`` gives the size at which an image is shown."""

    posed: list[PosedPair] = field(factory=list)

    def show(self, shot: Shot, *, colour: bool = False, sized: Sizing = NATIVE) -> Image:
        """An image's region, resized and upright."""
        image = sized.apply(self.load(shot.name, colour=colour))
        return Image(np.rot90(image.pixels, shot.turns), image.white)

    def framing(self, shot: Shot, sized: Sizing = NATIVE) -> Array:
        """The homography from a file's pixels to those of :meth:`show`."""
        region = self.regions[shot.name]
        return np.asarray(quarter_turns(sized(region[2:]), shot.turns) @ sized.framing(region))

    def truth(self, pair: PosedPair, sized: Sizing = NATIVE) -> TwoCameras:
        """A pair's cameras, for its images as :meth:`show` gives them."""
        a, b = self.framing(pair.first, sized), self.framing(pair.second, sized)
        return attrs.evolve(pair.cameras, a=pair.cameras.a.moved(a), b=pair.cameras.b.moved(b))
