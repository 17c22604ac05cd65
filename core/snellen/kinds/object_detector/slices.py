"""Which objects does it miss, and in which images?"""

from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Context, Skip, Trial, data, study
from snellen.kinds.object_detector import stimuli
from snellen.kinds.object_detector.mistakes import missed_pictures
from snellen.kinds.object_detector.operating_point import RECALL
from snellen.kinds.object_detector.scoring.answers import OnAnswers, collected, in_chunks
from snellen.kinds.object_detector.scoring.scored import Scored, threshold_of
from snellen.stats.boxes.formats import corners

_AT_THE_EDGE = 0.01  # of the image's side


@frozen
class Measure(study.Step[list[dict[str, float]]]):
    images: tuple[int, ...]

    def run(self, trial: Trial) -> list[dict[str, float]]:
        return [data.image_properties(stimuli.image(trial.context, number)) for number in self.images]


def _columns(scored: Scored, measured: dict[int, dict[str, float]]) -> dict[str, Array]:
    """What is known of each object, and of its image."""
    objects, truth = scored.matched.objects.take(scored.wanted), scored.truth
    columns = {
        "the class": np.array(scored.classes)[objects.label],
        "the size in pixels": np.sqrt(objects.area),
        "the number of objects in the image": np.bincount(objects.image)[objects.image],
    }
    if not np.isnan(truth.sizes).any():
        places = corners(objects.xywh) / np.tile(truth.sizes[objects.image], 2)
        touches = (np.minimum(places, 1 - places) < _AT_THE_EDGE).any(axis=1)
        columns["the object"] = np.where(touches, "at the image's edge", "clear of the image's edge")
    folders = np.array([name.rpartition("/")[0] or "." for name in truth.names])
    columns["the folder"] = folders[objects.image]
    for name in next(iter(measured.values()), {}):
        values = np.array([measured.get(number, {}).get(name, np.nan) for number in range(len(truth.names))])
        columns[f"the image's {name}"] = values[objects.image]
    return {name: column for name, column in columns.items() if (column != column[0]).any()}


class Slices(OnAnswers):
    def steps(self, context: Context, done: study.Done) -> Iterable[study.Step[Any]]:
        finding, scenes = list(super().steps(context, done)), stimuli.truth(context).scenes
        for number, images in enumerate(in_chunks(context)):
            yield from finding[number : number + 1]
            yield Measure(scenes[images[0]], 0, images)
        yield from finding

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        scored, threshold = Scored.of(context, collected(done)), threshold_of(context)
        summary = scored.summary(
            context,
            f"Objects are sorted by their own and their images' properties, singly and in pairs, for where boxes with "
            f"a score of {threshold:g} or more find fewest. The test allows for the search.",
        )
        measured = {
            n: own for step, seen in done.of(Measure) for n, own in zip(step.images, seen, strict=True)
        }
        if len(measured) < len(scored.shown):
            sentence = "Brightness, contrast and blur were measured in only {some:,} of the {all:,} images."
            summary.say("note", sentence, some=len(measured), all=len(scored.shown))
        scenes = np.array(scored.truth.scenes)[scored.matched.objects.image[scored.wanted]]
        found = scored.found_at >= threshold
        if not (columns := _columns(scored, measured)):
            raise Skip("Its objects differ in nothing that it can sort them by.")
        for own in study.add_slices(
            summary, RECALL, columns, scenes, found, 1, scored.condition, noun="objects"
        ):
            rows = scored.wanted[own.inside & ~found]
            summary.pictures.extend(missed_pictures(context, scored, rows, f", where {own.name}"))
        return attrs.evolve(summary, pictures_title="Objects that it missed")
