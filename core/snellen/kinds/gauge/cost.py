"""How much time and memory does a gauge take?"""

from collections.abc import Iterable, Iterator

from snellen import Context, Skip, Trial, study
from snellen.kinds.gauge import parts
from snellen.kinds.gauge.capability.table import Measurements
from snellen.kinds.gauge.readings import Recognise, usage_key
from snellen.kinds.gauge.recognition import examples

_IMAGES = 8


class Cost(study.Cost):
    def steps(self, context: Context, done: study.Done) -> Iterable[study.Step[object]]:
        if context.headlines_only and _yours(context):
            raise Skip("A reference may not suit your parts.")
        for usage in done.seen(Recognise):
            if usage.obstacle and not _yours(context):
                raise Skip("There is no part that it is known to measure.")
            return [Recognise.once(), self.stopwatch(context, True, True, [usage_key(context)])]
        return [Recognise.once()]

    def calls(self, trial: Trial) -> Iterator[study.Call]:
        usage, context = trial.artefact(usage_key(trial.context)), trial.context
        if data := _yours(context):
            images = [data.load(row, context) for row in range(min(_IMAGES, len(data.parts)))]
        else:
            images = [image for image, _ in examples(usage.shown[0])]
        for index, image in enumerate(images):
            yield study.Call(f"image-{index}", "measure", (usage.given(image, context.subject.traits),))

    def notes(self, context: Context) -> list[str]:
        drawn = f"simulated parts of {parts.WIDTH}×{parts.HEIGHT} pixels"
        return [f"The images are {'the first of yours' if _yours(context) else drawn}."]


def _yours(context: Context) -> Measurements | None:
    data = context.data
    return data if isinstance(data, Measurements) and data.images else None
