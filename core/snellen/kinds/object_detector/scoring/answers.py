"""The steps that collect a detector's boxes, once for all the studies."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import frozen

from snellen import Boxes, Context, ContractError, Skip, Trial, study
from snellen.data.sets.box_sets import BoxAnswers, coded
from snellen.kinds.object_detector import stimuli
from snellen.stats.boxes.formats import to_xywh
from snellen.study.steps import NO_RESULT

SINGLE_STEPS = 32  # so that a short budget still scores a slow detector
_LARGEST_STEP = 32  # images


def no_boxes() -> Boxes:
    return Boxes([])


def answers_of(shown: Sequence[int], found: Iterable[Boxes], classes: Any = None) -> BoxAnswers:
    """The boxes found in each image ``shown``. ``classes`` is the detector's own list or dictionary of names."""
    each = list(found)
    labels = [
        label for own in each for label in ([""] * len(own) if own.label is None else own.label.tolist())
    ]
    label, distinct = coded(labels)
    if isinstance(classes, Mapping | list | tuple | np.ndarray):
        names = dict(classes.items() if isinstance(classes, Mapping) else enumerate(classes))
        if beyond := [own for own in distinct if isinstance(own, int) and own not in names]:
            raise ContractError(
                f"find() returned the label {beyond[0]}, which its attribute classes does not name."
            )
        distinct = [str(names[own]) if isinstance(own, int) else own for own in distinct]
    image = np.repeat(np.array(shown, np.int64), [len(own) for own in each])
    xywh = to_xywh(np.concatenate([own.xyxy for own in each]), "xyxy")
    return BoxAnswers(
        np.array(shown), image, label, xywh, np.concatenate([own.score for own in each]), distinct, []
    )


def joined(parts: Sequence[BoxAnswers]) -> BoxAnswers:
    if len(parts) == 1:
        return parts[0]
    places, labels = coded([label for part in parts for label in part.labels])
    starts = np.cumsum([0] + [len(part.labels) for part in parts])
    recoded = [
        part._replace(label=places[start + part.label]) for part, start in zip(parts, starts, strict=False)
    ]
    return BoxAnswers._make([*(np.concatenate([part[n] for part in recoded]) for n in range(5)), labels, []])


@frozen
class Find(study.Step[BoxAnswers]):
    images: tuple[int, ...]

    @property
    def shared(self) -> bool:
        return True

    def run(self, trial: Trial) -> BoxAnswers:
        found = trial.map("find", (stimuli.image(trial.context, number) for number in self.images))
        return answers_of(self.images, found, trial.attribute("classes"))


@frozen
class Read(study.Step[BoxAnswers]):
    @property
    def shared(self) -> bool:
        return True

    @property
    def may_refuse(self) -> bool:
        return True

    def run(self, trial: Trial) -> BoxAnswers:
        read, truth = trial.algorithm.stored_boxes, stimuli.truth(trial.context)
        answers: BoxAnswers = trial.watch("stored_boxes", lambda: read(truth))
        return answers


def in_chunks(context: Context) -> Iterator[tuple[int, ...]]:
    """The images that a live detector is shown, or that are measured for a stored one, in steps that grow."""
    most = context.by_effort(500 if stimuli.is_stored(context) else 60, 5000, None)
    numbers, start = stimuli.showable(context)[:most], 0
    while start < len(numbers):
        count = min(1 + start // SINGLE_STEPS, _LARGEST_STEP)
        yield tuple(numbers[start : start + count])
        start += count


def finding(context: Context) -> list[Find] | list[Read]:
    scenes = stimuli.truth(context).scenes
    if stimuli.is_stored(context):
        return [Read("", 0)]
    return [Find(scenes[own[0]], context.seed("find", own[0]), own) for own in in_chunks(context)]


def collected(done: study.Done) -> BoxAnswers:
    """All the answers so far. In the images of a step that failed it found nothing."""
    if not (parts := done.seen(Read) + done.seen(Find)):
        raise Skip(NO_RESULT)
    return joined(
        parts + [answers_of(step.images, [no_boxes()] * len(step.images)) for step in done.failed(Find)]
    )


class OnAnswers(study.Procedure):
    """A study of a detector's boxes in the images as they are."""

    def steps(self, context: Context, done: study.Done) -> Iterable[study.Step[Any]]:
        return finding(context)

    def source(self, context: Context, condition: Mapping[str, Any]) -> str:
        return "drawn" if context.data is None else "yours"
