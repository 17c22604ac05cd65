"""What ``snellen check`` shows a gauge."""

import functools

import attrs
import numpy as np

from snellen import Image, Skip
from snellen.kinds.gauge.parts import Presentation
from snellen.kinds.gauge.recognition import Usage, examples, recognise
from snellen.kinds.gauge.traits import MEASURES
from snellen.study.diagnosis import value_range
from snellen.study.diagnosis.exerciser import Call, Exerciser, Has
from snellen.study.diagnosis.samples import Sample


class GaugeExerciser(Exerciser):
    # A gauge may rightly insist on its part being there, and on the size of image that its station takes.
    omits = ("probabilities", "non-square", "blank", "tiny")

    def exercise(self, call: Call, has: Has, sample: Sample) -> None:
        call("measure", self.pixels(self._image(sample)))

    def describe(self, sample: Sample) -> str:
        return f"a drawn {self._shown.part}"

    @functools.cached_property
    def other_range(self) -> value_range.OtherRange | None:
        if self._usage.pixels in ("", self.traits.pixels):
            return None
        other = attrs.evolve(self, traits=attrs.evolve(self.traits, pixels="uint8"))
        evidence = "Given floats from 0 to 1 it measures nothing, but it works on uint8 from 0 to 255."
        return value_range.OtherRange(evidence, other)

    def _image(self, sample: Sample) -> Image:
        images = [image for image, _ in examples(self._shown)]
        return images[np.random.default_rng(sample.seed).integers(len(images))]

    @functools.cached_property
    def _shown(self) -> Presentation:
        if self._usage.obstacle and not self._usage.unclear:
            raise Skip(self._usage.obstacle)
        return next(iter(self._usage.shown or self._usage.rivals), Presentation(MEASURES[0]))

    @functools.cached_property
    def _usage(self) -> Usage:
        gauge = self.copy()
        return recognise(lambda image: self.watch("measure", lambda: gauge.measure(image)), self.traits, {})
