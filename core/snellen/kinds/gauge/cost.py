"""How much time and memory does a gauge take?"""

from collections.abc import Iterable, Iterator

import attrs

from snellen import Context, Skip, Trial, study
from snellen.kinds.gauge import parts
from snellen.kinds.gauge.capability.table import Measurements
from snellen.kinds.gauge.readings import Recognise, usage_key
from snellen.kinds.gauge.recognition import examples
from snellen.study.cost import Part

_IMAGES = 8


class Cost(study.Cost):
    parts = (Part.FIRST, Part.MORE)

    def steps(self, context: Context, done: study.Done) -> Iterable[study.Step[object]]:
        if context.headlines_only and _yours(context):
            raise Skip("A reference may not suit your parts.")
        for usage in done.seen(Recognise):
            if usage.obstacle and not _yours(context):
                raise Skip("There is no part that it is known to measure.")
            needs = [usage_key(context)]
            timing = self.stopwatch(context, True, False, needs)
            timings = (attrs.evolve(timing, part=int(part)) for part in self.parts)
            return [Recognise.once(), self.stopwatch(context, False, True, needs), *timings]
        return [Recognise.once()]

    def calls(self, trial: Trial) -> Iterator[study.Call]:
        usage, context = trial.artefact(usage_key(trial.context)), trial.context
        if data := _yours(context):
            images = [data.load(row, context) for row in range(min(_IMAGES, len(data.parts)))]
        else:
            images = [image for image, _ in examples(usage.shown[0])]
        for index, image in enumerate(images):
            given = usage.given(image, context.subject.traits)
            yield study.Call(f"image-{index}", "measure", (given,), part=Part.of(index))

    def notes(self, context: Context) -> list[str]:
        drawn = f"simulated parts of {parts.WIDTH}×{parts.HEIGHT} pixels"
        return [f"The images are {'the first of yours' if _yours(context) else drawn}."]


def _yours(context: Context) -> Measurements | None:
    data = context.data
    return data if isinstance(data, Measurements) and data.images else None
