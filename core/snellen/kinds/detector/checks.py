"""What ``snellen check`` shows a detector, and the evidence of its mistakes."""

import functools
from collections.abc import Mapping

import attrs
import numpy as np
from scipy.spatial import KDTree

from snellen import Array, Features, Image, data
from snellen.kinds.detector import recurrence
from snellen.kinds.detector.pairing import RADIUS, distinct
from snellen.kinds.detector.target import evidence
from snellen.study.diagnosis.coordinates import NOTABLE_OFFSET, Coordinates
from snellen.study.diagnosis.exerciser import Call, Has
from snellen.study.diagnosis.points import (
    FEWEST_POINTS,
    NOTABLE_LOCKING,
    PointsExerciser,
    concentration,
    view_size,
)
from snellen.study.diagnosis.samples import Pattern, Sample

_MOST_POINTS = 400
_SCENES = 3
_BOARDS: dict[Pattern, str] = {"scene": "on its target, drawn", "photograph": "on another view of that"}
_ALONG_EDGE = 16  # px from its middle, within which an edge is straight


@functools.lru_cache(8)
def scene(finds: str, seed: int, side: int) -> tuple[data.Scene, Image]:
    """Features at random sub-pixel positions, and their noisy image, padded to at least ``side``."""
    rng = np.random.default_rng(seed)
    drawn = data.feature_scene(data.FEATURES_FOUND[finds][0], rng, contrast=160, shading=0)
    extra = max(0, side - min(drawn.image.size))
    return drawn, data.add_noise(Image(np.pad(drawn.image.pixels, (0, extra), "edge")), 2, rng)


class DetectorExerciser(PointsExerciser):
    omits = ("probabilities",)
    working = "the share of trials in which its points follow the image"

    @property
    def agreement_of(self) -> str:  # type: ignore[override]
        between = (
            "with the truth" if self.traits.target else "between an image, a moved copy and a turned one"
        )
        return f"the agreement of its points {between}"

    def scene(self, index: int = 0) -> tuple[data.Scene, Image]:
        return scene(self.traits.finds, self.seed + index, self.traits.smallest_image)

    @functools.cached_property
    def views(self) -> recurrence.Views | evidence.BoardView:
        if target := self.traits.target:
            return evidence.BoardView(self.show, target, self.size, self.seed + (self.pattern != "scene"))
        return recurrence.Views(self.show, self.size, self.pattern, self.seed)

    @property
    def size(self) -> tuple[int, int]:
        return view_size(attrs.evolve(self.traits, smallest_image=self._side))

    @property
    def _side(self) -> int:
        return max(self.traits.smallest_image, data.TARGET_FRAME[1] * bool(self.traits.target))

    @property
    def places(self) -> Mapping[Pattern, str]:
        return _BOARDS if self.traits.target else super().places

    @property
    def ordinary(self) -> Sample:
        usual = super().ordinary
        return attrs.evolve(usual, height=max(usual.height, self._side), width=max(usual.width, self._side))

    def _shows_target(self, sample: Sample) -> bool:
        """A finder is shown its target in place of any scene that is large enough to hold it."""
        large = min(sample.width, sample.height) >= self._side
        return bool(self.traits.target) and large and sample.pattern not in ("noise", "blank")

    def exercise(self, call: Call, has: Has, sample: Sample) -> None:
        if self._shows_target(sample):
            image, _ = evidence.board(self.traits.target, (sample.width, sample.height), sample.seed)
            call("detect", self.pixels(image))
        else:
            super().exercise(call, has, sample)

    def describe(self, sample: Sample) -> str:
        drawn = f"a drawn {self.traits.target}, in an image {sample.width} wide and {sample.height} high"
        return drawn if self._shows_target(sample) else super().describe(sample)

    def response(self) -> Features:
        return self.views.found

    def works(self) -> bool:
        return self.views.responds

    def least_offset(self, in_datasheet: bool) -> float:
        """The localisation study measures an offset, as far as it can pair the points."""
        if self.traits.target or not in_datasheet:
            return NOTABLE_OFFSET
        return RADIUS * (2 if self.traits.finds == "edges" else 1)

    def points(self, result: Features) -> Array:
        return result.xy

    def coordinates(self) -> Coordinates:
        return self.views.coordinates()

    def agreement(self, reading: Coordinates) -> Array:
        return self.views.agreement(reading)

    def evenly_spread(self, reading: Coordinates) -> list[Array]:
        axes = [np.zeros(0)] * 2
        for index in range(_SCENES):
            axes = [np.concatenate(parts) for parts in zip(axes, self._seen(index, reading), strict=True)]
            length, sure = concentration(axes)
            if index and (length > 2 * NOTABLE_LOCKING if sure else length < 0.7 * NOTABLE_LOCKING):
                break  # another scene would not change the answer
        return axes

    def _seen(self, index: int, reading: Coordinates) -> tuple[Array, Array]:
        """The x and the y coordinates that ought to be spread evenly over the pixel, in one scene."""
        if target := self.traits.target:
            x, y = reading.read(
                self.show(evidence.board(target, self.size, self.seed + index)[0]).xy, self.size
            ).T
            return x, y
        scene, image = self.scene(index)
        xy = reading.read(distinct(self.show(image)).xy, image.size)
        if scene.feature == "edge":  # along an edge, a point's position is its pixel's by choice
            distance, site = KDTree(scene.xy).query(xy)
            normal = scene.axis[site]
            on_edge = (distance < _ALONG_EDGE) & (
                np.abs(((xy - scene.xy[site]) * normal).sum(axis=1)) < RADIUS
            )
            across = np.abs(normal).argmax(axis=1)
            return xy[on_edge & (across == 0), 0], xy[on_edge & (across == 1), 1]
        real = scene.distance_to_structure(xy) < RADIUS
        # Peaks of noise are sharp, and lock even in a sound detector.
        x, y = (xy[real][:_MOST_POINTS] if real.sum() >= FEWEST_POINTS else xy[: len(scene.xy)]).T
        return x, y
