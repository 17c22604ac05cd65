"""How much time and memory does a classifier take?"""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from snellen import Context, Image, Skip, Trial, study
from snellen.contracts.wording import counted
from snellen.data.sets.labelled import LabelledImages
from snellen.kinds.classifier.preparing import splits
from snellen.kinds.classifier.preparing.codes import Codes
from snellen.kinds.classifier.preparing.inputs import Inputs
from snellen.kinds.classifier.scoring.answers import Model


def _rows(context: Context) -> tuple[splits.Task, splits.Fold]:
    task = splits.tasks(context)[-1]
    train, test = task.sample(context)
    most = splits.unstarved(task.data.labels[train], context.by_effort(500, 2000, None))
    # What takes images is usually a network, for which each costs as much as a whole table does.
    network = context.subject.traits.takes_images and not splits.representation(context)
    test = test[: context.by_effort(8, 16, 64) if network else context.by_effort(100, 250, 1000)]
    if context.subject.traits.takes_images and isinstance(task.data, LabelledImages):
        test = test[: len(next(study.batches(task.data.source.read(test))))]
    return task, splits.Fold(train[:most], test)


class Cost(study.Cost):
    times = (
        study.timing(
            "time", "Time to classify one sample of a batch, with any encoding, on one thread."
        ).known_as("Time", "for one sample, one core"),
        study.timing("training_time", "Time to fit the classifier, on one thread.", "s"),
    )

    def steps(self, context: Context, done: study.Done) -> list[study.Step[Any]]:
        """One step takes both time and memory, as a second would have to fit the classifier again."""
        task = splits.tasks(context)[-1]
        if context.subject.traits.takes_predictions:
            raise Skip("The model was run elsewhere, so there is nothing to time.")
        if not splits.representation(context):
            return [self.stopwatch(context, True, True)]
        codes = Codes(context, task, 0)
        return [*codes.missing(done)] or [self.stopwatch(context, True, True, [codes.encoder, *codes.chunks])]

    def calls(self, trial: Trial) -> Iterator[study.Call]:
        task, (train, test) = _rows(trial.context)
        model = Model(inputs := Inputs(trial, task.name))
        condition = task.condition | ({"training_size": len(train)} if len(train) else {})
        if inputs.codes and isinstance(task.data, LabelledImages):
            images = next(study.batches(task.data.source.read(test), 20))
            inputs.images(images[:1])  # which hands the trial to the representation
            for scene in study.repeats():
                yield study.Call(scene, "encode", (images,), condition, len(images), weighed=False)
        if len(train):
            model.fit(train[: max(100, 5 * len(task.data.classes))])  # enough to warm it up
            for scene in study.repeats():
                lesson = model.lesson(train)
                yield study.Call(
                    scene, "fit", lesson, condition, metric="training_time", weighed=False, warm=True
                )
        for count, scene in enumerate(study.repeats()):
            samples = inputs.rows(test)
            if (
                inputs.as_images
            ):  # moved a little each time, so that a model which remembers them is not flattered
                samples = [Image(np.roll(own.pixels, count + 1, axis=1), own.white) for own in samples]
            yield study.Call(scene, "predict", (samples,), condition, len(test), weighed=not count)

    def headline(self, conditions: list[dict[str, float | str]]) -> tuple[int, str]:
        return 0, "Time for a sample"

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        summary, (task, used) = super().conclude(context, done), _rows(context)
        notes = [f"It classified {counted(len(used.test), 'sample')} at a time{task.where}."]
        if splits.representation(context):
            notes += ["The training time and the memory are the classifier's, without the representation's."]
        return attrs.evolve(summary, notes=notes + summary.notes, subsample=task.subsample_note(used))
