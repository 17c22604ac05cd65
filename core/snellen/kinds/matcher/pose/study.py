"""The pose study: which pairs are scored, and what is said of them."""

import functools
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from snellen import Context, Skip, UsageError, study
from snellen.data.imaging.resizing import NATIVE
from snellen.kinds.matcher import presets, stimuli, subjects
from snellen.kinds.matcher.estimators import POSE, Estimator, scores_of
from snellen.kinds.matcher.pose import figures
from snellen.kinds.matcher.pose.figures import Outcome
from snellen.kinds.matcher.pose.scoring import MOST_FITTED, DrawnPair, RealPairs, Scored
from snellen.study import posed_views
from snellen.study.posed_views import Showing, ShowViews

_NO_POSES = "It needs pairs whose cameras are known: a list of posed pairs, a COLMAP model or .camera files."
_ANGLES = (3, 60)  # degrees between drawn views
_GOLDEN = (math.sqrt(5) - 1) / 2  # whose multiples spread evenly, however few are taken
_METHOD = (
    f"The pose of the second camera is estimated from each pair's {MOST_FITTED:,} best matches. Its error is the "
    "larger of the rotation's and the angle between the translations, up to sign; a failure is infinite."
)


class Pose(study.Procedure):
    def steps(self, context: Context, done: study.Done) -> Iterable[study.Step[Any]]:
        images, preset = posed_views.posed(context), presets.chosen(context, posed=True)
        if preset and not images:
            raise UsageError(f"The preset {preset.title} needs --data with posed pairs.")
        if context.subject.traits.rectified:
            raise Skip("It takes only rectified pairs.")
        if not isinstance(context.options["weighted"], bool):
            raise UsageError(f"The option weighted must be true or false, not {context.options['weighted']}.")
        if not images:
            if context.data is not None:
                raise Skip(_NO_POSES)
            if not stimuli.fits_synthetic(context):
                raise Skip("The drawn scenes are smaller than it accepts.")
            return subjects.probe_first(context, done) or _drawn(context)
        subjects.require_points(context)
        if any(done.seen(ShowViews)) and subjects.by_descriptors(context):
            raise subjects.no_descriptors(context)
        score = functools.partial(
            RealPairs, estimator=_estimator(context), stored=context.subject.traits.stored
        )
        return posed_views.steps(context, done, _showing(context), score)

    def source(self, context: Context, condition: study.Condition) -> str:
        return "drawn" if context.data is None else "yours"

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        done.require(DrawnPair if context.data is None else RealPairs)
        estimator, preset = _estimator(context), presets.chosen(context, posed=True)
        pairs = sorted(_outcomes(context, done), key=lambda pair: (pair.scene, pair.images))
        errors = np.degrees([pair.scored.errors for pair in pairs])
        scores = scores_of(errors, figures.DEGREES)
        scenes = [pair.scene for pair in pairs]
        used = estimator.held_out(scenes, scores)
        held_out = published = errors[np.arange(len(pairs)), used]
        summary = study.Summary(
            method=_METHOD, notes=[*subjects.notes(context), *estimator.notes(context, scenes, used)]
        )
        if any(pair.scored.weighted for pair in pairs):
            summary.notes.append(
                "Its covariances were given to the estimator; --set weighted=false withholds them."
            )
        if preset:
            summary.notes.extend(preset.notes(len(pairs)))
            if len(estimator.thresholds) > 1:
                best, note = estimator.as_published(scores)
                published = errors[:, best]
                summary.notes.append(note)
        summary.notes.extend(_describe(context, len(pairs)))
        figures.report(
            summary, pairs, held_out, published, estimator.caption(bool(preset)), drawn=context.data is None
        )
        return summary


def _estimator(context: Context) -> Estimator:
    images = posed_views.posed(context)
    return Estimator.chosen(context, POSE, len(images.scenes) if images else 2)


def _showing(context: Context) -> Showing:
    method = "detect" if subjects.by_descriptors(context) else "extract" if subjects.extracts(context) else ""
    preset = presets.chosen(context, posed=True)
    return Showing(method, preset.sized, preset.points, True) if preset else Showing(method)


def _drawn(context: Context) -> list[DrawnPair]:
    estimator = _estimator(context)
    start = np.random.default_rng(context.seed("pose angles")).random()
    angles = np.interp(
        (start + _GOLDEN * np.arange(context.by_effort(subjects.quick_scenes(context), 12, 96))) % 1,
        (0, 1),
        np.radians(_ANGLES),
    )
    return [
        DrawnPair(f"scene in depth {number}", context.seed("pose", number), angle, estimator)
        for number, angle in enumerate(angles.tolist(), 1)
    ]


def _outcomes(context: Context, done: study.Done) -> Iterator[Outcome]:
    """The pairs of a step that failed count as failures."""
    images = posed_views.posed(context)
    kind: Any = RealPairs if images else DrawnPair
    for step, seen in [*done.of(kind), *((step, None) for step in done.failed(kind))]:
        failure = Scored(np.full(len(step.estimator.thresholds), math.inf))
        if not images:
            yield Outcome(step.scene, (step.scene, ""), step.angle, seen[0] if seen else failure)
            continue
        for index, pair in enumerate(images.posed[number] for number in step.numbers):
            names = pair.first.name, pair.second.name
            yield Outcome(pair.scene, names, pair.cameras.angle, seen[index] if seen else failure)


def _describe(context: Context, scored: int) -> Iterator[str]:
    if not (images := posed_views.posed(context)):
        yield (
            f"A drawn scene has slanted, textured objects before a wall, seen from two places {_ANGLES[0]}° to "
            f"{_ANGLES[1]}° apart. Its truth is exact, but its light does not change with the view."
        )
        yield from study.describe_camera(context)
        return
    if scored < len(images.posed):
        yield f"A seeded sample of {scored:,} of the {len(images.posed):,} pairs was used; --effort thorough uses all."
    sizes = {region[2:] for region in images.regions.values()}
    if _showing(context).sized == NATIVE and any(NATIVE(size) != size for size in sizes):
        yield "Images of over 3 megapixels were reduced to that, and pixels are those of the reduced images."
