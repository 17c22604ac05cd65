"""What ``snellen check`` asks of any algorithm that returns points: where they lie, and whether they lock."""

import contextlib
import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from snellen import Array, Finding, Skip, Traits
from snellen.study.diagnosis.broken import Broken
from snellen.study.diagnosis.checks import Check, oblong
from snellen.study.diagnosis.coordinates import (
    COORDINATE_SUSPICIONS,
    NOTABLE_OFFSET,
    OFFSET,
    Coordinates,
    offset_phrase,
)
from snellen.study.diagnosis.exerciser import Exerciser
from snellen.study.diagnosis.samples import Sample
from snellen.study.diagnosis.suspicions import TRIED, Suspicion, Tried, try_suspicions

FEWEST_POINTS = 6  # from which anything is concluded
_EDGE_SLACK = 0.05  # px
_EXACT, _DOUBLINGS = 0.1, 6  # px, and how often that may double before a point counts as lost

# The resultant length is 0 for evenly spread fractions of a pixel, and 1 for whole pixels. Positions drawn
# towards the nearest pixel by 30% of the way give 0.37.
NOTABLE_LOCKING = 0.35
# Rayleigh's nR², summed over x and y, passes this by chance twice in a million times.
_BEYOND_CHANCE = 16

_LARGER = 160  # px on each side of the image in which an offset is measured again
_OF_ONE_SIZE = {"wrong-scale", "padding-not-removed"}  # remedies whose numbers hold for one size of image

_FIT_PEAKS = "If precision matters, fit each peak's position, on a response that is smooth over a few pixels."


def closeness(distances: Array) -> Array:
    """A mark for each error: 1 within 0.1 px, and a sixth less for each doubling."""
    return np.asarray(1 - np.minimum(np.log2(np.maximum(distances / _EXACT, 1)) / _DOUBLINGS, 1))


def view_size(traits: Traits) -> tuple[int, int]:
    """(width, height) of the images shown: just past multiples of 32, so that any rounding of a size tells."""
    side = 32 * math.ceil(max(288, traits.smallest_image) / 32)
    return side + 133, side + 3


def lattice(size: tuple[int, int]) -> Array:
    """(N, 2) positions all over an image of that (width, height)."""
    return np.asarray(np.indices((21, 21)).reshape(2, -1).T / 20 * np.subtract(size, 1))


def concentration(axes: list[Array]) -> tuple[float, bool]:
    """The resultant length of the fractions of a pixel on each axis, and whether chance is ruled out."""
    rayleigh = sum(abs(np.exp(1j * math.tau * axis).sum()) ** 2 / max(1, len(axis)) for axis in axes)
    return math.sqrt(rayleigh / max(1, sum(map(len, axes)))), rayleigh >= _BEYOND_CHANCE


def _axis_order(exerciser: "PointsExerciser", sample: Sample) -> str | None:
    try:
        found = exerciser.tried.mended.placed.findings
    except Broken as broken:
        raise Skip(f"On a larger, non-square image, {broken}") from None
    return "Its x and y are exchanged." if any(own.code == "axes-swapped" for own in found) else None


def _outside(exerciser: "PointsExerciser", sample: Sample) -> str | None:
    if isinstance(outcome := exerciser.outcome(sample), Broken):
        return None
    size = np.array([sample.width, sample.height])

    def beyond(xy: Array) -> Array:
        return np.asarray((np.abs(xy - (size - 1) / 2) > size / 2 + _EDGE_SLACK).any(axis=1))

    for xy in map(exerciser.points, outcome.values.values()):
        if len(strays := xy[beyond(xy)]):
            # A constant offset is a finding only, even where it carries a point over the border.
            with contextlib.suppress(Broken):
                if {found.code for found in exerciser.placed.findings} == {OFFSET.code}:
                    strays = strays[exerciser.still_outside(strays, size, beyond)]
        for x, y in strays:
            return f"The point ({x:.4g}, {y:.4g}) lies outside the image."
    return None


class PointsExerciser(Exerciser, ABC):
    """A kind supplies the evidence, from views of a scene whose relation it knows, and this judges it.

    Attributes:
        misreadings: The suspicions that are tried on its :meth:`coordinates`.
        agreement_of, locking_of: What :meth:`agreement` measures, and what locks, in a sentence.
    """

    own_checks: ClassVar[Mapping[str, Check]] = {
        "axis-order": Check(
            "Its points are (column, row).",
            "np.argwhere and scikit-image give (row, column), so add [:, ::-1].",
            _axis_order,
            samples=None,
            finding="axes-swapped",
            of_results=True,
        ),
        "inside-image": Check(
            "Its points lie inside the image.",
            "Return (column, row), and drop what lies beyond −0.5 to width − 0.5 or height − 0.5.",
            _outside,
            likely=oblong,
            of_results=True,
        ),
    }
    misreadings: ClassVar[Sequence[Suspicion[Any]]] = COORDINATE_SUSPICIONS
    seeks = "misplaced coordinates, pixel locking, "
    finds = "point"
    agreement_of, locking_of = "the agreement of its points", "coordinates"

    @abstractmethod
    def points(self, result: Any) -> Array:
        """(N, 2) every position in one of its results."""

    @abstractmethod
    def coordinates(self) -> Coordinates:
        """Its positions as they stand, with where they seem to belong."""

    @abstractmethod
    def agreement(self, reading: Any) -> Array:
        """A mark for each point or match, when they are read so."""

    @abstractmethod
    def evenly_spread(self, reading: Any) -> list[Array]:
        """For each axis, the values that ought to be spread evenly over the pixel."""

    def least_offset(self, in_datasheet: bool) -> float:
        """Smaller offsets are harmless, or are left for another study to report."""
        return NOTABLE_OFFSET

    def still_outside(self, xy: Array, size: Array, beyond: Any) -> Array:
        return np.asarray(beyond(self.placed.mended.read(xy, size)))

    @property
    def size(self) -> tuple[int, int]:
        return view_size(self.traits)

    @functools.cached_property
    def placed(self) -> Tried[Any]:
        return self._placed(in_datasheet=False)

    def _placed(self, in_datasheet: bool, confirmed: bool = True) -> Tried[Any]:
        def test(pattern: Any) -> Any:
            return lambda reading: self.on(pattern).agreement(reading)

        given = attrs.evolve(self.coordinates(), least_offset=self.least_offset(in_datasheet))
        tests = {where: test(pattern) for pattern, where in self.places.items()}
        tests = tests if confirmed else dict([next(iter(tests.items()))])
        return try_suspicions(given, self.misreadings, tests, self.agreement_of, together=3)

    def _at_any_size(self, finding: Finding, offset: Array) -> Finding:
        """To subtract an offset that changes with the image's size would mend the one size that is checked."""
        larger = self.changed(smallest_image=min(self.size) + _LARGER)
        try:
            other = larger._placed(in_datasheet=False, confirmed=False).mended.offset
        except Broken:
            return finding
        if other is None or np.abs(other - offset).max() < NOTABLE_OFFSET + 0.05 * np.abs(offset).max():
            return finding
        cause = (
            "Undo a resizing about the image's corner: xy = (xy + 0.5) * factor - 0.5."
            if np.abs(offset).max() < 1
            else "Look for an origin at the image's centre, a crop that is not added back, images laid side by "
            "side, or padding that is taken off in the pixels of another size."
        )
        first, second = (
            "{} in an image of {}×{}".format(offset_phrase(amount), *own.size)
            for amount, own in ((offset, self), (other, larger))
        )
        message = (
            f"{finding.message.partition(' by ')[0]} by {first}, and by {second}, so no fixed number mends them. {cause} "
            f"When the first offset was taken off{finding.message.partition(TRIED)[2]}"
        )
        brief = "Its points share an offset that changes with the image's size."
        return attrs.evolve(finding, message=message, brief=brief)

    def locking(self, reading: Coordinates) -> str | None:
        """The evidence that its positions crowd at one place within the pixel, if they do."""
        axes, what = self.evenly_spread(reading), self.locking_of
        count, (length, sure) = sum(map(len, axes)), concentration(axes)
        if not sure or length < NOTABLE_LOCKING:
            return None
        if length > 0.99:
            return f"Its {what} move in whole pixels ({count} seen), which alone is an error of 0.29 px on each axis."
        return (
            f"Its {what} crowd at one place within the pixel, though the true ones are spread evenly. On a "
            f"scale from 0 (spread evenly) to 1 (all at whole pixels), the {count} that were seen score {length:.2f}."
        )

    def findings(self, in_datasheet: bool) -> Iterator[Finding | tuple[str, str]]:
        found, reading = self._placed(in_datasheet)
        if reading.offset is not None and _OF_ONE_SIZE.isdisjoint(own.code for own in found):
            found = [*found[:-1], self._at_any_size(found[-1], reading.offset)]  # offsets are undone last
        yield from found
        if locked := self.locking(reading):
            brief = "Its points cling to the pixel grid. Fit the peaks between pixels."
            yield Finding(code="pixel-locking", message=f"{locked} {_FIT_PEAKS}", brief=brief)
