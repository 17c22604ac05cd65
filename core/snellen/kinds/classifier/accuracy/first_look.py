"""Figures from few images, for a network whose first whole fit may outlast the budget."""

import contextlib

import numpy as np
from attrs import frozen

from snellen import Array, Context, Finding, Trial, study
from snellen.contracts.arrays import as_array
from snellen.data.sets.labelled import LabelledImages
from snellen.kinds.classifier.preparing import splits
from snellen.kinds.classifier.scoring.figures import ACCURACY, Sample
from snellen.kinds.classifier.scoring.steps import AnswerFold, OnFold

_LOOKS = ((20, 40), (160, 160))  # images to train and to test
_SAVING = 4  # times fewer training images than a fold has, or else the fold itself is soon done


def _rows(task: splits.Task, look: int) -> splits.Fold:
    (train, test), (learnt, tested) = task.folds[0], _LOOKS[look]
    return splits.Fold(np.sort(train[: max(learnt, len(task.data.classes))]), np.sort(test[:tested]))


@frozen
class FirstLook(OnFold[Array]):
    """Which test images it gets right: none at all if it cannot learn from so few, which is no fault."""

    look: int

    interim = True

    def run(self, trial: Trial) -> Array:
        task = splits.task_named(trial.context, self.task)
        data = task.data
        assert isinstance(data, LabelledImages)
        (train, test), traits, spare = _rows(task, self.look), trial.context.subject.traits, trial.fresh()
        lesson, exam = ([image.convert(traits) for image in data.source.read(rows)] for rows in (train, test))
        with contextlib.suppress(Exception):  # a real fault will show in the whole fit too
            trial.watch("fit", lambda: spare.fit(lesson, data.labels[train]))
            said = as_array(trial.watch("predict", lambda: spare.predict(exam)), "Its result", None)
            return np.asarray(said.reshape(len(test)) == data.labels[test])
        return np.zeros(0, bool)


def steps(context: Context) -> list[OnFold[Array]]:
    if not splits.end_to_end(context):
        return []
    task = splits.tasks(context)[0]
    return [
        FirstLook.named(context, task, "first look", look)
        for look in range(len(_LOOKS))
        if len(task.folds[0].train) >= _SAVING * len(_rows(task, look).train)
    ]


def conclusion(context: Context, done: study.Done) -> study.Summary | None:
    """What the largest look showed, for as long as there is nothing better."""
    looks = {step.look: right for step, right in done.of(FirstLook) if len(right)}
    if not looks or done.seen(AnswerFold) or done.failed(AnswerFold):
        return None
    task = splits.tasks(context)[0]
    (train, test), right = _rows(task, max(looks)), looks[max(looks)]
    caveat = (
        f"This is only a first look: it learnt from {len(train):,} images, as the run ended before its fit to "
        f"{len(task.folds[0].train):,}. Expect it to do better with those, and raise --budget to see."
    )
    summary = study.Summary(
        method="It was fitted to a few images of each class, and tested on others.",
        subsample=task.subsample_note(splits.Fold(train, test)),
        findings=[
            Finding(
                code="first-look",
                message=caveat,
                brief=f"It learnt from only {len(train):,} images: raise --budget.",
            )
        ],
    )
    # Its own condition keeps it from being paired with, or taken for, the accuracy of a whole fit.
    sample, label = Sample(task, test), f"Accuracy after {len(train):,} images{task.where}"
    accuracy = sample.rate(
        ACCURACY, right, {"training_size": len(train)}, chance=sample.chance, headline=label
    )
    summary.add(accuracy)
    sentence = "After learning from only {count:,.0f} images, it is right {accuracy} of the time{where}."
    summary.say("note", sentence, count=len(train), accuracy=accuracy, where=task.where)
    return summary
