"""What ``snellen check`` shows an object detector, and the evidence of its mistakes."""

import functools
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from snellen import Boxes, Finding, Image, Skip, data, study
from snellen.data.sets.box_sets import BoxSet
from snellen.data.synthetic.shape_scenes import draw_shapes
from snellen.kinds.object_detector import stimuli
from snellen.kinds.object_detector.scoring.answers import answers_of
from snellen.kinds.object_detector.suspicions import misplacements
from snellen.stats.boxes.formats import FORMATS, corners, on_an_object, to_xywh
from snellen.stats.boxes.matching import Detections
from snellen.study.diagnosis.broken import Broken
from snellen.study.diagnosis.exerciser import Call, Has
from snellen.study.diagnosis.samples import Sample

_SCENES, _FIRST_LOOK = 24, 2
_PHOTOGRAPHS = ("astronaut.png", "coffee.png")
_CLEAR = 0.4  # of full scale: the contrast of the faintest shape


def _disordered(exerciser: study.Exerciser, sample: Sample) -> str | None:
    if isinstance(answer := exerciser.outcome(sample), Broken):
        return None
    xyxy = answer.values["find"].xyxy
    wrong = xyxy[(xyxy[:, 2:] < xyxy[:, :2]).any(axis=1)]
    return f"The box {wrong[0].round(2).tolist()} ends before it starts." if len(wrong) else None


class BoxExerciser(study.Exerciser):
    own_checks: ClassVar = {
        "edges-in-order": study.Check(
            "No box ends before it starts.",
            "Return (left, top, right, bottom), and not a width and a height.",
            _disordered,
        )
    }

    def exercise(self, call: Call, has: Has, sample: Sample) -> None:
        self._require_live()
        super().exercise(call, has, sample)

    def _require_live(self) -> None:
        if hasattr(self.first, "stored_boxes"):
            raise Skip("Stored results cannot be shown an image.")

    @property
    def _truth(self) -> BoxSet:
        """One shape in each scene, so that its partner is known wherever the box is put."""
        return stimuli.drawn(self.seed, _SCENES, 1)

    def _look(self, number: int) -> Boxes:
        self._require_live()
        own, rng = self._truth.objects.take(np.array([number])), np.random.default_rng(self.seed + number)
        scene = draw_shapes(own.label, own.xywh, rng, 255, _CLEAR).pixels
        extra = max(0, self.traits.smallest_image - min(scene.shape))
        found: Boxes = self.show(data.add_noise(Image(np.pad(scene, (0, extra), "edge")), 2, rng))
        return found

    @functools.cached_property
    def _first_looks(self) -> list[Boxes]:
        if self.pattern == "photograph":  # on which a remedy must hold too, as a network may ignore drawings
            return [self.show(data.photographs().load(name, colour=True)) for name in _PHOTOGRAPHS]
        return [self._look(number) for number in range(_FIRST_LOOK)]

    def response(self) -> Any:
        return self._first_looks

    def works(self) -> bool:
        """Whether its best box lies on each shape, in whatever format; or whether it finds anything in photographs."""
        if self.pattern == "photograph":
            return all(map(len, self._first_looks))
        answers = answers_of(range(_FIRST_LOOK), (found.strongest(1) for found in self._first_looks))
        numbers, sizes = corners(answers.xywh), self._truth.sizes[answers.image]
        readings = (
            to_xywh(own, form, sizes) for form in FORMATS for own in (numbers, numbers[:, [1, 0, 3, 2]])
        )
        found = (Detections(answers.image, answers.label, xywh, answers.score) for xywh in readings)
        return any(on_an_object(self._truth.objects, own).sum() == _FIRST_LOOK for own in found)

    @property
    def in_doubt(self) -> bool:
        """A detector of other things than shapes need not work here, so only silence or a failure is suspect."""
        return super().in_doubt and bool(self.failure or not all(map(len, self._first_looks)))

    def findings(self, in_datasheet: bool) -> Iterator[Finding]:
        """In a datasheet the accuracy study looks for these, on all its images."""
        if not in_datasheet and any(map(len, self._first_looks)):
            found = self._first_looks + [self._look(number) for number in range(_FIRST_LOOK, _SCENES)]
            yield from misplacements(self._truth, answers_of(range(_SCENES), found), "the drawn scenes")
