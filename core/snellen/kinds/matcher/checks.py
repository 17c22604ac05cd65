"""What ``snellen check`` shows a matcher, and the evidence of its mistakes."""

import functools
from typing import Any

import attrs
import numpy as np

from snellen import Array, Matches
from snellen.kinds.matcher import misreadings
from snellen.kinds.matcher.misreadings import KnownPair, Reading
from snellen.study.diagnosis.exerciser import Answer, Call, Has
from snellen.study.diagnosis.points import FEWEST_POINTS, NOTABLE_LOCKING, PointsExerciser, concentration
from snellen.study.diagnosis.samples import Sample

_RIGHT = 4.0  # px, within which a match joins the right points
# An offset in both images cancels but for the turn between them, so only half a pixel or more is worth a word.
_LEAST_SHARED_OFFSET = 0.45  # px
_WHOLE, _NOTABLE_SHARE = 1e-4, 0.1  # px from a whole pixel, and the share that near; true rows give 1 in 64


class MatcherExerciser(PointsExerciser):
    omits = ()
    misreadings = misreadings.SUSPICIONS
    finds = "match"
    agreement_of, locking_of = "the agreement of its matches with the truth", "displacements"
    working = "the share of trials in which its matches follow the image"

    def exercise(self, call: Call, has: Has, sample: Sample) -> None:
        super().exercise(call, lambda method: method != "extract" and has(method), sample)
        if has("extract") and has("match_features"):
            call("match_features", *(call("extract", image) for image in self._inputs("match", sample, 2)))

    def answer(self, *arguments: Any, **named: Any) -> Answer:
        """What it extracts is its own affair, and may be of any type."""
        answer = super().answer(*arguments, **named)
        answer.values.pop("extract", None)
        return answer

    def comparable(self, method: str, result: Any) -> Any:
        """What it extracted is known by its matches with itself."""
        if method != "extract":
            return result
        return self._call(Answer(), self.algorithm, np.array, "match_features", result, result)

    @functools.cached_property
    def pairs(self) -> list[KnownPair]:
        """The first is a rectified stereo pair, which any matcher should manage."""
        return misreadings.known_pairs(self.show, self.size, self.pattern, self.seed)

    def response(self) -> Matches:
        return self.pairs[0].found

    def works(self) -> bool:
        return any(pair.solved for pair in self.pairs)

    def least_offset(self, in_datasheet: bool) -> float:
        return _LEAST_SHARED_OFFSET

    def points(self, result: Matches) -> Array:
        return np.vstack([result.xy_a, result.xy_b])

    def still_outside(self, xy: Array, size: Array, beyond: Any) -> Array:
        reading = self.placed.mended
        return np.asarray(
            super().still_outside(xy, size, beyond) & beyond(reading.read(xy, size) - reading.lead)
        )

    def coordinates(self) -> Reading:
        return Reading(pairs=[pair for pair in self.pairs if pair.solved], sizes=self.size).fitted()

    def agreement(self, reading: Reading) -> Array:
        return attrs.evolve(reading, pairs=[pair for pair in self.pairs if pair.solved]).agreement()

    def locking(self, reading: Any) -> str | None:
        """Also where only the finest level of a pyramid gives whole pixels, whose share the other levels blur."""
        (moves,) = self.evenly_spread(reading)
        whole = int(np.sum(np.abs(moves - np.rint(moves)) < _WHOLE))
        if whole >= max(2 * FEWEST_POINTS, _NOTABLE_SHARE * len(moves)) and whole < 0.9 * len(moves):
            return f"{whole} of its {len(moves)} displacements are whole pixels, though the true ones are spread evenly."
        # Matches survive more often where the true move is whole, which crowds them with no fault of position.
        errors = reading.errors(self.pairs[0])
        true = moves - errors[np.hypot(*errors.T) < _RIGHT, 0]
        added = concentration([moves])[0] - concentration([true])[0]
        return super().locking(reading) if added > 0.8 * NOTABLE_LOCKING else None

    def evenly_spread(self, reading: Reading) -> list[Array]:
        a, b = reading.ends(stereo := self.pairs[0])
        return [(b - a)[np.hypot(*reading.errors(stereo).T) < _RIGHT, 0]]
