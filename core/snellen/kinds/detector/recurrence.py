"""Where a detector's points belong, learnt with no truth from how they follow an image that is moved and turned.

Moving the image gives the scale and the order of its axes. A point and its partner in the image turned by 180°
lie either side of the centre, so their mean gives the offset, while any bias that turns with the feature cancels.
"""

import functools
from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from snellen import Array, Features, Image
from snellen.study.diagnosis.coordinates import Coordinates
from snellen.study.diagnosis.points import FEWEST_POINTS, closeness, lattice
from snellen.study.diagnosis.samples import Pattern, Sample

# Whole cells of any pyramid or network. It is tall and the image is wide, so swapped axes are no change of scale.
SHIFT = np.array([64, 96])  # px
_MOST_VOTERS, _MOST_MARKED, _MOST_PARTNERS = 120, 300, 2000
_FEW_SCORES = 12
_CELLS = 10  # on each axis
_LEAST_SHARE = 0.1  # of the points, that must recur
_RIVAL = 0.6  # of the votes, with which another gap makes the first one doubtful, as in a regular grid
_MARGIN = 0.02  # of the points' extent


class Views:
    """A detector's points in one image, in that image moved by ``SHIFT``, and in it turned by 180°.

    Each is asked for only when it is needed.
    """

    def __init__(
        self, detect: Callable[[Image], Features], size: tuple[int, int], pattern: Pattern, seed: int
    ) -> None:
        self._detect, self.size = detect, size
        self._scene = Sample(size[1] + SHIFT[1], size[0] + SHIFT[0], pattern, seed=seed).image()
        self._image = self._scene.crop(SHIFT[0], SHIFT[1], *size)

    @functools.cached_property
    def found(self) -> Features:
        return _distinct(self._detect(self._image))

    @functools.cached_property
    def _points(self) -> Array:
        """The strongest of each part of the image, then the second, and so on, so that no one edge has them all."""
        xy = self.found.xy[: _MOST_PARTNERS * 2 // 3]
        cells = ((xy - xy.min(axis=0)) / (self._unit * self.size) * _CELLS * 0.999).astype(int) @ (1, _CELLS)
        order = np.argsort(cells, kind="stable")
        turns = np.arange(len(xy)) - np.searchsorted(cells[order], cells[order])
        return np.asarray(xy[order[np.lexsort((order, turns))]])

    @functools.cached_property
    def _moved(self) -> Array:
        return _distinct(self._detect(self._scene.crop(0, 0, *self.size))).xy[:_MOST_PARTNERS]

    @functools.cached_property
    def _turned(self) -> Array:
        return _distinct(self._detect(Image(self._image.pixels[::-1, ::-1]))).xy[:_MOST_PARTNERS]

    @functools.cached_property
    def _unit(self) -> Array:
        """(2,) roughly a pixel, in its own coordinates."""
        return np.asarray(np.ptp(self.found.xy, axis=0) / self.size + 1e-12)

    @functools.cached_property
    def responds(self) -> bool:
        """Whether it finds points that do not stay where they were when the image moves."""
        if len(self.found) < FEWEST_POINTS or len(self._moved) < FEWEST_POINTS:
            return False
        stirred = KDTree(self._moved / self._unit).query(self._points[:_MOST_VOTERS] / self._unit)[0]
        return self.step is not None or bool(np.median(stirred) > 0.3)

    @functools.cached_property
    def step(self) -> Array | None:
        """How far its points move with the image, if they do."""
        if len(self.found) < FEWEST_POINTS:
            return None
        return _commonest_gap(self._points, self._moved, self._unit, SHIFT, moving=True)

    @functools.cached_property
    def centre(self) -> Array | None:
        """Where it would put the middle of the image."""
        if len(self.found) < FEWEST_POINTS:
            return None
        total = _commonest_gap(-self._points, self._turned, self._unit, np.subtract(self.size, 1))
        return None if total is None else total / 2

    def coordinates(self) -> Coordinates:
        if self.step is None or self.centre is None:
            return Coordinates(sizes=self.size)
        steps_across = np.ptp(self.found.xy, axis=0) / (np.abs(self.step) + 1e-12)
        order = slice(None, None, 1 if steps_across[0] > steps_across[1] else -1)
        true = lattice(self.size)
        steps = (true - np.subtract(self.size, 1) / 2) / SHIFT
        return Coordinates(returned=self.centre + steps[:, order] * self.step, true=true, sizes=self.size)

    def agreement(self, reading: Coordinates) -> Array:
        """For each point that stays in view, how nearly it recurs in both of the other images."""
        if self.step is None:
            return np.zeros(0)
        xy, (low, high) = self._points, np.quantile(self._moved, [0, 1], axis=0)
        stays = (np.abs(xy + self.step - (low + high) / 2) < (0.5 - _MARGIN) * (high - low)).all(axis=1)
        xy = reading.read(xy[stays][:_MOST_MARKED], self.size)

        def marks(expected: Array, seen: Array) -> Array:
            return closeness(KDTree(reading.read(seen, self.size)).query(expected)[0])

        moved = marks(xy + SHIFT, self._moved)
        return moved if self.centre is None else moved * marks(np.subtract(self.size, 1) - xy, self._turned)


def _distinct(found: Features) -> Features:
    """Strongest first, and each position once. Only equal ones are merged, as its unit may not be the pixel."""
    found = found.strongest()
    found = found.take(np.sort(np.unique(found.xy, axis=0, return_index=True)[1]))
    if len(found) > _MOST_MARKED and len(np.unique(found.score[:_MOST_PARTNERS])) < _FEW_SCORES:
        # Scores that tie cannot pick out the same few points in every view. The most isolated are the same.
        room = KDTree(found.xy).query(found.xy, 7)[0].sum(axis=1)
        found = found.take(np.lexsort((-room, -found.score)))
    return found


def _commonest_gap(
    points: Array, others: Array, unit: Array, usual: Array, moving: bool = False
) -> Array | None:
    """The one step that takes many of ``points`` to ``others``. If ``moving``, it is along both axes."""
    if len(others) < FEWEST_POINTS:
        return None
    if np.mean(KDTree(others).query(points[:_MOST_VOTERS] + usual)[0] < 0.01) > 0.3:  # the quick, common case
        return usual.astype(float)
    points, others = points[:_MOST_MARKED] / unit, others / unit
    gaps = (others - points[:_MOST_VOTERS, None]).reshape(-1, 2)
    gaps = gaps[np.maximum(*np.abs(gaps - np.median(gaps[::7], axis=0)).T) < 512]
    if moving:
        gaps = gaps[np.minimum(*np.abs(gaps).T) > 4]
    for cell in (1, 3) if len(gaps) else ():  # px; the wider for points from a small copy of the image
        if (
            gap := _peak(gaps / cell, max(FEWEST_POINTS, _LEAST_SHARE * len(points[:_MOST_VOTERS])))
        ) is not None:
            return np.asarray(_refined(points, others, gap * cell, 2.0 * cell) * unit)
    return None


def _peak(gaps: Array, least: float) -> Array | None:
    """The mean of the gaps in the fullest square of 2×2, if it stands out."""
    # Column by column, as numpy reduces a long array of pairs ten times more slowly.
    cells = (gaps - [column.min() for column in gaps.T]).astype(int)
    shape = np.array([column.max() + 2 for column in cells.T])
    counts = np.bincount(np.ravel_multi_index(cells.T, shape), minlength=shape.prod()).reshape(shape)
    votes = counts[:-1, :-1] + counts[1:, :-1] + counts[:-1, 1:] + counts[1:, 1:]
    x, y = np.unravel_index(votes.argmax(), votes.shape)
    most = votes[x, y]
    votes[max(0, x - 5) : x + 6, max(0, y - 5) : y + 6] = 0
    if most < least or votes.max() > _RIVAL * most:
        return None
    return np.asarray(gaps[(np.abs(cells - (x + 0.5, y + 0.5)) < 1).all(axis=1)].mean(axis=0))


def _refined(points: Array, others: Array, gap: Array, reach: float) -> Array:
    """The mean gap to each point's nearest partner, over a circle that closes in on those which agree."""
    # Points on a coarse lattice fall to either side of their partners, and only the mean of both sides is right.
    pitch = max(np.diff(np.unique(axis), append=axis.max() + 64).min() for axis in points.T)
    least = 1.5 * pitch if 1.3 < pitch < 20 else 0.02
    tree, radius = KDTree(others), (reach := max(reach, least))
    for _ in range(5):
        distances, partners = tree.query(points + gap)
        if not (near := distances <= radius).any():
            break
        gap = (others[partners] - points)[near].mean(axis=0)
        radius = float(np.clip(3 * np.median(distances[near]), least, reach))
    return gap
