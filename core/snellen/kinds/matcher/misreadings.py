"""Pairs of images whose relation is known, and the mistakes that a matcher's results on them may show."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, Self

import attrs
import numpy as np
from attrs import field, frozen
from scipy import ndimage

from snellen import Array, Image, Matches, data
from snellen.study import COORDINATE_SUSPICIONS, Coordinates, Remedy, Suspicion
from snellen.study.diagnosis.coordinates import NOTABLE_OFFSET, OFFSET, explained, offset_phrase
from snellen.study.diagnosis.points import FEWEST_POINTS, closeness, lattice
from snellen.study.diagnosis.samples import Pattern, Sample

_BORDER = 64  # px of the scene around the first image
_NEAR = 2.0  # px
_LEAST_CONSENSUS, _DRAWS = 0.35, 200
_CROWD = 6  # matches that end at one point
_LEAST_SPAN = 0.5  # of the image's sides
_PRIOR = 0.003  # px of error that a pixel of offset must explain


class KnownPair:
    """What ``match()`` returns for two images, of which the second is the first under the affine ``motion``."""

    def __init__(self, match: Callable[[], Matches], motion: Array, size: tuple[int, int]) -> None:
        self._match, self.motion, self._size = match, motion, size

    @functools.cached_property
    def found(self) -> Matches:
        return self._match()

    @functools.cached_property
    def crowded(self) -> Array:
        """Whether each match ends where the most do, in either image, if they are many."""
        crowd = np.zeros(len(self.found), bool)
        for xy in (self.found.xy_a, self.found.xy_b) if len(crowd) else ():
            _, which, counts = np.unique(xy, axis=0, return_inverse=True, return_counts=True)
            crowd |= (which.ravel() == counts.argmax()) & (counts.max() >= _CROWD)
        return crowd

    @functools.cached_property
    def agreeing(self) -> Array:
        """The matches that share one affine map, whatever their coordinates mean."""
        rows = np.flatnonzero(~self.crowded)
        if len(rows) < FEWEST_POINTS:
            return rows[:0]
        a, b = (
            (xy[rows] - xy[rows].mean(axis=0)) * self._size / (np.ptp(xy[rows], axis=0) + 1e-12)
            for xy in (self.found.xy_a, self.found.xy_b)
        )
        a = np.column_stack([a, np.ones(len(a))])
        triples = np.random.default_rng(0).integers(len(a), size=(_DRAWS, 3))
        maps = np.linalg.pinv(a[triples]) @ b[triples]
        near = np.linalg.norm(a @ maps - b, axis=2) < _NEAR
        near &= (np.abs(np.linalg.det(maps[:, :2])) > 0.1)[:, None]
        return np.asarray(rows[near[near.sum(axis=1).argmax()]])

    @functools.cached_property
    def solved(self) -> bool:
        """Whether its matches follow the image. Beyond its reach, a matcher may pair each point with itself."""
        rows = self.agreeing
        if len(rows) < max(FEWEST_POINTS, _LEAST_CONSENSUS * np.sum(~self.crowded)):
            return False
        a, b, everywhere = self.found.xy_a[rows], self.found.xy_b[rows], lattice(self._size)
        seen = np.median(np.abs(b - a), axis=0) * self._size / (np.ptp(self.found.xy_a, axis=0) + 1e-12)
        true = np.median(np.abs(data.transform(self.motion, everywhere) - everywhere), axis=0)
        return bool((np.sort(seen) >= 0.2 * np.sort(true)).all())  # sorted, as its axes may be swapped


def known_pairs(
    match: Callable[[Image, Image], Matches], size: tuple[int, int], pattern: Pattern, seed: int
) -> list[KnownPair]:
    """A stereo pair whose disparity takes every sub-pixel value, a small turn, a long move and a half turn."""
    scene = Sample(size[1] + 2 * _BORDER, size[0] + 2 * _BORDER, pattern, seed=seed).image()
    first, centre = scene.crop(_BORDER, _BORDER, *size), np.subtract(size, 1) / 2

    def turn(degrees: float, zoom: float) -> Array:
        cos, sin = zoom * math.cos(math.radians(degrees)), zoom * math.sin(math.radians(degrees))
        about_origin = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        return np.asarray(data.translation(*centre) @ about_origin @ data.translation(*-centre))

    def shown(motion: Array) -> Matches:
        x, y = data.transform(np.linalg.inv(motion), np.indices(size).T.reshape(-1, 2)).T + _BORDER
        order = 0 if np.allclose(motion, np.rint(motion)) else 3  # whole pixels need no spline
        planes = np.moveaxis(np.atleast_3d(scene.pixels), 2, 0).astype(float)
        second = np.stack(
            [ndimage.map_coordinates(plane, [y, x], order=order, mode="nearest") for plane in planes], -1
        )
        return match(first, Image.quantised(second.reshape(first.pixels.shape)))

    stereo = np.array([[1, -1 / 64, -5], [0, 1, 0], [0, 0, 1]])
    motions = stereo, turn(5, 1.05), data.translation(64, 32), turn(180, 1)
    return [KnownPair(functools.partial(shown, motion), motion, size) for motion in motions]


@frozen(eq=False, kw_only=True, slots=False)
class Reading(Coordinates):
    """How to read a matcher's results on ``pairs``.

    Attributes:
        exchanged, thinned: Whether the images change places, and the matches to a shared point are dropped.
        lead: What is taken from the positions in the second image alone.
    """

    pairs: list[KnownPair]
    exchanged: bool = False
    thinned: bool = False
    lead: Array = field(factory=lambda: np.zeros(2))

    def _raw(self, pair: KnownPair) -> tuple[Array, Array]:
        a, b = pair.found.xy_a, pair.found.xy_b
        return (b, a) if self.exchanged else (a, b)

    def ends(self, pair: KnownPair) -> tuple[Array, Array]:
        a, b = (self.read(xy, self.sizes) for xy in self._raw(pair))
        return a, b - self.lead

    def errors(self, pair: KnownPair) -> Array:
        a, b = self.ends(pair)
        return np.asarray(b - data.transform(pair.motion, a))

    def agreement(self) -> Array:
        marks = [np.zeros(0)]
        for pair in self.pairs:
            errors = self.errors(pair)
            # A half turn doubles an offset that the images share. No other remedy may gain from a harmless one.
            shared = np.median(errors[pair.agreeing], axis=0)
            if pair.motion[0, 0] < 0 and np.abs(shared).max() < 2 * self.least_offset:
                errors = errors - shared
            # A reading that draws all the points together shrinks their errors too, and must not gain by that.
            span = np.ptp(self.ends(pair)[0], axis=0) / self.sizes
            errors = errors / np.clip(span / _LEAST_SPAN, 1e-9, 1)
            marks.append(closeness(np.hypot(*errors[~(pair.crowded & self.thinned)].T)))
        return np.concatenate(marks)

    def fitted(self) -> Self:
        """With the affine map U from its positions to the true ones, for which U(b) = motion(U(a)) is linear."""
        if not self.pairs:
            return self
        rows, wanted = [], []
        for pair in self.pairs:
            a, b = (np.column_stack([xy + 0.5, np.ones(len(xy))])[pair.agreeing] for xy in self._raw(pair))
            motion = data.translation(0.5, 0.5) @ pair.motion @ data.translation(-0.5, -0.5)
            rows.append(np.kron(np.eye(2), b) - np.kron(motion[:2, :2], a))
            wanted.append(np.repeat(motion[:2, 2], len(a)))
        # A stereo pair alone cannot tell an offset from a scale, so the offset is drawn weakly towards none.
        prior = _PRIOR * math.sqrt(sum(map(len, rows))) * np.eye(6)[[2, 5]]
        design, target = np.vstack([*rows, prior]), np.concatenate([*wanted, [0, 0]])
        solutions = np.zeros((2, 6))
        for solution, free in zip(
            solutions, ([0, 2, 4, 5], [1, 2, 3, 5]), strict=True
        ):  # straight, and swapped
            solution[free] = np.linalg.lstsq(design[:, free], target, rcond=1e-7)[0]
        solution = min(solutions, key=lambda own: float(np.linalg.norm(design @ own - target)))
        linear, shift = solution.reshape(2, 3)[:, :2], solution[[2, 5]]
        true = lattice(tuple(self.sizes))
        return attrs.evolve(self, returned=(true + 0.5 - shift) @ np.linalg.pinv(linear).T - 0.5, true=true)


def _exchanged(given: Reading) -> Iterator[Remedy[Reading]]:
    advice = (
        "Its xy_a lie in the second image, and its xy_b in the first. Exchange them: Matches(xy_b, xy_a)."
    )
    yield Remedy(advice, attrs.evolve(given, exchanged=True).fitted())


def _shared(given: Reading) -> Iterator[Remedy[Reading]]:
    count, total = (sum(own(pair.crowded) for pair in given.pairs) for own in (np.sum, len))
    wrong = total - sum(len(pair.agreeing) for pair in given.pairs)
    if count > wrong / 2:  # a plain nearest neighbour has a few favourites too
        advice = (
            f"{count} of its {total} matches share one point of an image, as when an index of -1, which means "
            "no partner, picks the last point. Drop them: kept = partner >= 0."
        )
        yield Remedy(advice, attrs.evolve(given, thinned=True))


def _second_offset(given: Reading) -> Iterator[Remedy[Reading]]:
    amounts = np.array([np.median(given.errors(pair)[pair.agreeing], axis=0) for pair in given.pairs])
    if not len(amounts) or np.ptp(amounts, axis=0).max() > _NEAR / 2:
        return
    if np.abs(amount := np.median(amounts, axis=0)).max() > NOTABLE_OFFSET:
        x, y = np.round(amount, 2) + 0.0
        advice = f"Its points in the second image are offset by {offset_phrase(amount)}: xy_b = xy_b - ({x:g}, {y:g})."
        yield Remedy(advice, attrs.evolve(given, lead=amount, offset=amount))


SUSPICIONS: tuple[Suspicion[Any], ...] = (
    Suspicion("images-exchanged", "Its two images' points are exchanged. Put them in order.", _exchanged),
    Suspicion("shared-partner", "Many of its matches end at one point. Drop the unmatched.", _shared),
    *explained(COORDINATE_SUSPICIONS, "Do so for both xy_a and xy_b."),
    Suspicion(OFFSET.code, OFFSET.brief, _second_offset, breach=False),
)
