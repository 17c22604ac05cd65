"""Where a finder's points belong, for the diagnosis: learnt from a drawn target, whose points are known."""

import functools
from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from snellen import Array, Features, Image, Skip, data
from snellen.kinds.detector.target import layouts
from snellen.kinds.detector.target.recognising import plain_view
from snellen.study.diagnosis.coordinates import Coordinates
from snellen.study.diagnosis.points import closeness


@functools.lru_cache(8)
def board(name: str, size: tuple[int, int], seed: int) -> tuple[Image, Array]:
    """An easy picture of that target, and its points."""
    if (target := data.flat_target(name)).picture is None:
        raise Skip("It needs a whole target, whose picture is not known. Declare its trait target.")
    return plain_view(target, np.random.default_rng(seed), size)


class BoardView:
    """A finder's points on one drawn target. It answers as :class:`recurrence.Views` does for other detectors."""

    def __init__(
        self, detect: Callable[[Image], Features], name: str, size: tuple[int, int], seed: int
    ) -> None:
        self.target, self.size = data.flat_target(name), size
        image, self.truth = board(name, size, seed)
        self.found = detect(image)
        self.responds = len(self.found) >= layouts.enough(self.target)

    def coordinates(self) -> Coordinates:
        """By the middle and the spread of its points on each axis, which their order does not change."""
        xy, truth, ids = self.found.xy, self.truth, self.found.ids
        if ids is not None and np.isin(ids, np.arange(len(truth))).all():
            truth = truth[ids]
        if not (self.responds and len(xy) == len(truth) and xy.std(axis=0).all()):
            return Coordinates(sizes=self.size)
        unit = (truth - truth.mean(axis=0)) / truth.std(axis=0)
        readings = [xy.mean(axis=0) + own * xy.std(axis=0) for own in (unit, unit[:, ::-1])]
        nearest = min(readings, key=lambda own: float(KDTree(xy).query(own)[0].mean()))
        return Coordinates(returned=nearest, true=truth, sizes=self.size)

    def agreement(self, reading: Coordinates) -> Array:
        return closeness(KDTree(self.truth).query(reading.read(self.found.xy, self.size))[0])
