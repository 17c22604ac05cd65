"""How much time and memory does an object detector take?"""

from collections.abc import Iterable, Iterator
from typing import Any

from snellen import Context, Trial, study
from snellen.kinds.object_detector import stimuli
from snellen.study.cost import Part


class Cost(study.Cost):
    parts = (Part.FIRST, Part.MORE)
    times = (
        study.timing("time", "Time for one image, on one thread.").known_as("Time", "one image, one core"),
    )

    def steps(self, context: Context, done: study.Done) -> Iterable[study.Step[Any]]:
        stimuli.showable(context)
        return super().steps(context, done)

    def calls(self, trial: Trial) -> Iterator[study.Call]:
        context = trial.context
        for turn, number in enumerate(stimuli.showable(context)[: context.by_effort(6, 12, 24)]):
            scene, shown = stimuli.truth(context).scenes[number], (stimuli.image(context, number),)
            yield study.Call(scene, "find", shown, weighed=turn < 2, part=Part.of(turn))

    def headline(self, conditions: list[dict[str, float | str]]) -> tuple[int, str]:
        return 0, "Time for one image"

    def notes(self, context: Context) -> list[str]:
        return ["The images are those that it is scored on, at their own size."]
