"""What ``snellen check`` shows a gauge."""

import functools
from collections.abc import Iterator

import numpy as np

from snellen import Array, Finding, Image, Skip
from snellen.kinds.gauge.parts import Presentation
from snellen.kinds.gauge.recognition import Usage, examples, recognise
from snellen.kinds.gauge.traits import MEASURES
from snellen.study.diagnosis.exerciser import Call, Exerciser, Has
from snellen.study.diagnosis.samples import Sample


class GaugeExerciser(Exerciser):
    # A gauge may rightly insist on its part being there, and on the size of image that its station takes.
    omits = ("probabilities", "batches", "non-square", "blank", "tiny")
    suspicions = ()  # recognising it tries both polarities and both ranges

    def exercise(self, call: Call, has: Has, sample: Sample) -> None:
        call("measure", self.pixels(self._image(sample)))

    def describe(self, sample: Sample) -> str:
        return f"a drawn {self._shown.part}"

    def pixels(self, image: Image) -> Array:
        return self._usage.given(image, self.traits)

    def findings(self, in_datasheet: bool) -> Iterator[Finding]:
        if self._usage.pixels not in ("", self.traits.pixels):
            yield Finding(
                code="wrong-range",
                message=(
                    "Given floats from 0 to 1 it measures nothing, so it was given uint8 from 0 to 255, on which "
                    'it works. Declare traits = snellen.Traits(pixels="uint8").'
                ),
                brief="It was given 0–255, as it needs. Declare that in its traits.",
                breach=not in_datasheet,
            )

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
        gauge, options = self.copy(), self.context.settings.options if self.context else {}
        return recognise(
            lambda image: self.watch("measure", lambda: gauge.measure(image)), self.traits, options
        )
