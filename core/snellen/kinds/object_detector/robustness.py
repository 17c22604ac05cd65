"""How bad may an image be before it fails?"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from snellen import Array, Context, Skip, Trial, data, study
from snellen.data.sets.box_sets import BoxAnswers
from snellen.kinds.object_detector import stimuli
from snellen.kinds.object_detector.operating_point import f1_at
from snellen.kinds.object_detector.scoring import answers
from snellen.kinds.object_detector.scoring.scored import Scored, threshold_of
from snellen.stats.boxes.formats import corners, to_xywh
from snellen.stats.boxes.matching import Objects
from snellen.study import sweep_sentences

_LEAST_VISIBLE = 0.5  # of a box; with less in view, an object need not be found
_LEAST_SIDE = 4  # px, likewise
_WORTH_SPOILING = 0.2  # of F1
_ROUND = np.column_stack([np.cos(angles := np.linspace(0, 2 * np.pi, 64, endpoint=False)), np.sin(angles)])


def _sweeps(context: Context) -> list[study.Sweep]:
    """A turned object's box cannot be known from its upright one, so turns are made only on request."""
    usual: dict[str, Any] = dict.fromkeys(["rotation", "viewpoint", "translation", "poisson", "gamma"], ())
    if context.settings.effort == "quick":
        usual |= {"brightness": (), "noise": (5, 20, 40)}
    return study.sweeps(context, **usual)


def moved(objects: Objects, homography: Array, size: tuple[int, int]) -> Objects:
    """The boxes in a warped image, taking each object for the ellipse that fills its box."""
    if not len(objects.xywh) or np.array_equal(homography, np.eye(3)):
        return objects
    start, sides = (
        objects.xywh[:, None, :2] - 0.5,
        objects.xywh[:, None, 2:],
    )  # as points, from a pixel's centre
    outlines = data.transform(homography, (start + sides * (1 + _ROUND) / 2).reshape(-1, 2)) + 0.5
    outlines = outlines.reshape(len(start), -1, 2)
    whole = to_xywh(np.hstack([outlines.min(axis=1), outlines.max(axis=1)]), "xyxy")
    seen = to_xywh(corners(whole).clip(0, np.tile(size, 2)), "xyxy")
    area = seen[:, 2:].prod(axis=1)
    excused = (area < _LEAST_VISIBLE * whole[:, 2:].prod(axis=1)) | (seen[:, 2:].max(axis=1) < _LEAST_SIDE)
    return objects._replace(xywh=seen, area=area, crowd=objects.crowd | excused)


class Changed(NamedTuple):
    found: BoxAnswers
    objects: Objects


@frozen
class Spoil(study.Step[list[Changed]]):
    """One image, at each level of one sweep."""

    image: int
    sweep: str

    def run(self, trial: Trial) -> list[Changed]:
        context, objects = trial.context, stimuli.truth(trial.context).objects
        image, own = stimuli.image(context, self.image), objects.take(objects.image == self.image)
        (sweep,) = (sweep for sweep in _sweeps(context) if sweep.name == self.sweep)
        seen = []
        for change in sweep.changes:  # one at a time, as an image may be large
            version = change.apply(context, image, self.seed)
            found = answers.answers_of(
                [self.image], trial.map("find", [version.image]), trial.attribute("classes")
            )
            seen.append(Changed(found, moved(own, version.homography, image.size)))
        return seen


class Robustness(answers.OnAnswers):
    def steps(self, context: Context, done: study.Done) -> Iterator[study.Step[Any]]:
        sweeps, count = _sweeps(context), context.by_effort(8, 32, 200)
        for step in answers.finding(context):
            assert isinstance(step, answers.Find)
            if count <= 0:
                return
            yield step
            for image in step.images:
                scene, count = stimuli.truth(context).scenes[image], count - 1
                yield from (Spoil(scene, context.seed("spoil", image), image, sweep.name) for sweep in sweeps)

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        threshold, sweeps = threshold_of(context), _sweeps(context)
        seen = {(step.image, step.sweep): levels for step, levels in done.of(Spoil)}
        # Every figure is of the same images, so that they can be set side by side.
        whole = [
            own
            for own in done.seen(answers.Find)
            if all((n, s.name) in seen for n in own.shown for s in sweeps)
        ]
        if not whole:
            raise Skip("No image went through every perturbation.")
        clean = answers.joined(whole)
        scored = Scored.of(context, clean)
        summary = study.Summary(
            method=(
                f"{len(clean.shown)} images are made worse, a step at a time, and scored by F1 at a score of "
                f"{threshold:g}. An object that is moved mostly out of view need not be found."
            )
        )
        before = f1_at(scored, threshold, study.UNCHANGED)
        if not before.value >= _WORTH_SPOILING:
            raise Skip(
                f"At a score of {threshold:g} it finds too little in unchanged images for a loss to show."
            )

        def figure(change: study.Change, parts: list[Changed]) -> study.Figure:
            objects = Objects._make(map(np.concatenate, zip(*(part.objects for part in parts), strict=True)))
            changed = Scored.of(context, answers.joined([part.found for part in parts]), objects)
            return f1_at(changed, threshold, change.condition | scored.condition)

        table = {
            sweep: [
                figure(change, [seen[image, sweep.name][level] for image in clean.shown])
                for level, change in enumerate(sweep.changes)
            ]
            for sweep in sweeps
        }
        summary.add(before, *table.values())
        summary.strips_of(table, before, study.specimen(context, stimuli.image(context, int(clean.shown[0]))))
        curves = {sweep: [{"": own} for own in figures] for sweep, figures in table.items()}
        summary.charts.extend(study.sweep_charts({"": before}, curves, "F1"))
        readings = sweep_sentences.read(table, lambda own: own.value / before.value)
        sweep_sentences.say(
            summary,
            "weakness",
            "Its F1 falls from {before:.0%} to {cases}.",
            readings.failed.values(),
            before=before,
        )
        sweep_sentences.say(
            summary,
            "strength",
            "Its F1 of {before:.0%} is still {cases}.",
            readings.held.values(),
            before=before,
        )
        return summary
