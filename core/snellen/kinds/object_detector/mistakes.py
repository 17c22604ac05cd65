"""Which mistakes does it make at a threshold, and how far off are the edges of its right boxes?"""

from collections import Counter
from typing import Literal

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Context, Image, Marks, Picture, data, stats, study
from snellen.kinds.object_detector import stimuli
from snellen.kinds.object_detector.operating_point import FALSE_BOXES
from snellen.kinds.object_detector.scoring.answers import OnAnswers, collected
from snellen.kinds.object_detector.scoring.scored import Scored, threshold_of
from snellen.stats.boxes.formats import corners
from snellen.stats.boxes.matching import Detections, Objects, nearest

# After TIDE (Bolya et al., ECCV 2020). A false box is of the first type that fits it.
TYPES = {
    "duplicate": "a second box on an object that it had found",
    "wrong class": "a good box with the wrong class",
    "badly placed": "the right class, in a box that overlaps the object by less than half",
    "wrong class and place": "a poor box with the wrong class",
    "background": "a box where there is no object",
}
EDGES = ("left", "top", "right", "bottom")

_TOUCHING = 0.1  # of overlap
_PICTURES, _PICTURE_SIDE = 2, 240  # of each type; px
_FEWEST_BOXES = 10
_NOTABLE_CONFUSION = 0.1  # of a class's objects
_NOTABLE_BIAS = 0.5  # of the scatter, and in px


@frozen
class _SignedMean(study.Pool):
    def interval(self, totals: Array, sizes: Array) -> stats.Interval:
        return study.skewed_interval(np.divide, np.array([totals, sizes])[:, sizes > 0], sizes[sizes > 0])


MISSED = study.Metric(
    "missed", "Objects in an image that no box found.", "", "lower", 0.05, pool=study.Count()
)
BIAS = study.Metric(
    "edge_bias", "Mean error of an edge, rightwards or downwards.", "px", "zero", 0.25, pool=_SignedMean()
)
SCATTER = study.Metric(
    "edge_scatter",
    "Standard deviation of an edge's error.",
    "px",
    "lower",
    0.05,
    relative=True,
    pool=study.Rms(),
)
ERROR = attrs.evolve(
    SCATTER, name="edge_error", meaning="RMS error of the edges of the boxes that are right."
).known_as("Edge error", "RMS, of the boxes that are right")


def types_of(objects: Objects, false: Detections) -> tuple[Array, Array]:
    """Each false box's place in ``TYPES``, and the row of the object that it concerns, or −1."""
    (own, same), (other, different) = (nearest(objects, false, same_class) for same_class in (True, False))
    tests = [same >= 0.5, different >= 0.5, same >= _TOUCHING, different >= _TOUCHING]
    return np.select(tests, range(4), 4), np.select(tests, [own, other, own, other], -1)


def _edge_errors(scored: Scored, threshold: float) -> tuple[Array, Array]:
    """The image of each box that is right, and the (N, 4) errors of its edges."""
    objects, found, *_, partner = scored.matched
    rows = scored.hit & (found.score >= threshold)
    return found.image[rows], corners(found.xywh[rows]) - corners(objects.xywh[partner[rows]])


def edge_figures(scored: Scored, threshold: float) -> dict[str, tuple[study.Figure, study.Figure]]:
    """Each edge's bias and scatter."""
    (images, errors), figures = _edge_errors(scored, threshold), {}
    for edge, error in zip(EDGES, errors.T, strict=True):
        sizes, condition = scored.total(images), {"edge": edge}
        figures[edge] = (
            scored.figure(BIAS, scored.total(images, error), sizes, condition),
            scored.figure(SCATTER, scored.total(images, (error - error.mean()) ** 2), sizes, condition),
        )
    return figures


def edge_error(scored: Scored, threshold: float) -> study.Figure:
    images, errors = _edge_errors(scored, threshold)
    return scored.figure(ERROR, scored.total(images, np.mean(errors**2, axis=1)), scored.total(images), {})


class Mistakes(OnAnswers):
    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        scored, threshold = Scored.of(context, collected(done)), threshold_of(context)
        summary = scored.summary(
            context,
            f"Each false box with a score of {threshold:g} or more is sorted by the objects that it overlaps. The edges "
            "are those of the right boxes, so their errors include the truth's own, and exclude gross ones.",
        )
        objects, found, images = scored.matched.objects, scored.matched.found, scored.total(scored.shown)
        false = found.take(scored.false & (found.score >= threshold))
        types, concerned = types_of(objects, false)
        figures = [
            scored.figure(FALSE_BOXES, scored.total(false.image[types == n]), images, {"mistake": name})
            for n, name in enumerate(TYPES)
        ]
        missed = scored.wanted[scored.found_at < threshold]
        summary.add(figures, scored.figure(MISSED, scored.total(objects.image[missed]), images, {}))
        if len(types) >= _FEWEST_BOXES:
            commonest = int(np.bincount(types).argmax())
            sentence = "Its commonest false box, {share:.0%} of them and {figure:.2g} an image, is {what}."
            what = list(TYPES.values())[commonest]
            summary.say(
                "note", sentence, share=np.mean(types == commonest), figure=figures[commonest], what=what
            )
        confused = Counter(zip(objects.label[concerned[types == 1]], false.label[types == 1], strict=True))
        if pairs := [
            f"{scored.classes[a]} as {scored.classes[b]} ({n})" for (a, b), n in confused.most_common(5)
        ]:
            summary.say("note", "The classes that it mistakes most: {pairs}.", pairs=study.listed(pairs))
            _add_confusion(summary, scored, concerned[types == 1], false.label[types == 1])
        _add_edges(summary, scored, threshold)
        for n, name in enumerate(TYPES):
            rows = np.flatnonzero(types == n)
            for row in _pictured(context, false.image, rows[np.argsort(-false.score[rows], kind="stable")]):
                caption = f"{name.capitalize()}, 1 of {len(rows):,}: {scored.classes[false.label[row]]}"
                caption += f", score {false.score[row]:.3g}"
                true = objects.xywh[concerned[row]] if concerned[row] >= 0 else None
                caption += f", on {scored.classes[objects.label[concerned[row]]]}" if n in (1, 3) else ""
                summary.pictures.append(
                    box_picture(context, false.image[row], caption, true, false.xywh[row])
                )
        summary.pictures.extend(missed_pictures(context, scored, missed))
        return attrs.evolve(
            summary, pictures_title="Its surest mistakes, and the largest objects that it missed"
        )


def _add_confusion(summary: study.Summary, scored: Scored, rows: Array, given: Array) -> None:
    """The commonest wrong class, if it is a habit. The objects in ``rows`` were ``given`` these labels."""
    labels = scored.matched.objects.label
    pairs = Counter((labels[row], label) for row, label in np.unique(np.c_[rows, given], axis=0))
    (true, wrong), count = pairs.most_common(1)[0]
    total = int(np.sum(labels[scored.wanted] == true))
    if count >= max(_FEWEST_BOXES, _NOTABLE_CONFUSION * total):
        sentence = "It labels {count:,} of the {total:,} objects of the class {true} as {wrong}."
        names = {"true": scored.classes[true], "wrong": scored.classes[wrong]}
        summary.say("weakness", sentence, count=count, total=total, **names)


def _add_edges(summary: study.Summary, scored: Scored, threshold: float) -> None:
    if not (scored.found_at >= threshold).any():
        return
    figures = edge_figures(scored, threshold)
    summary.add(edge_error(scored, threshold).headlined("Edge error"), *figures.values())
    sure = [
        bias
        for bias, scatter in figures.values()
        if bias.low * bias.high > 0
        and min(abs(bias.low), abs(bias.high)) > _NOTABLE_BIAS * max(scatter.value, 1)
    ]
    if sure:
        ways = {"left": ("left", "right"), "top": ("high", "low")}
        ways |= {"right": ways["left"], "bottom": ways["top"]}
        edges = study.listed(
            f"the {edge} edge {abs(bias.value):.2g} px too {'far ' * (edge in EDGES[::2])}{ways[edge][bias.value > 0]}"
            for bias in sure
            for edge in [bias.condition["edge"]]
        )
        summary.say("weakness", "On average it puts {edges}.", edges=edges, cited=sure)


def _pictured(context: Context, images: Array, rows: Array) -> Array:
    """The first few of ``rows`` whose pixels are at hand."""
    return np.asarray(rows[np.isin(images[rows], stimuli.showable(context))][:_PICTURES])


def missed_pictures(context: Context, scored: Scored, rows: Array, where: str = "") -> list[Picture]:
    """The largest of these objects."""
    objects = scored.matched.objects
    return [
        box_picture(
            context,
            objects.image[row],
            f"Missed{where}, 1 of {len(rows):,}: {scored.classes[objects.label[row]]}",
            objects.xywh[row],
        )
        for row in _pictured(context, objects.image, rows[np.argsort(-objects.area[rows], kind="stable")])
    ]


def box_picture(
    context: Context, number: int, caption: str, true: Array | None, found: Array | None = None
) -> Picture:
    """The part of an image round an object, a box, or both."""
    image = stimuli.image(context, int(number))
    given: list[tuple[str, Literal["truth", "found"], Array | None]] = [
        ("the object", "truth", true),
        ("its box", "found", found),
    ]
    boxes = [(label, role, corners(box[None]).reshape(2, 2)) for label, role, box in given if box is not None]
    points = np.concatenate([own for *_, own in boxes]).clip(0, image.size)
    side = np.minimum(max(1.5 * np.ptp(points, axis=0).max(), 64), image.size).astype(int)
    start = ((points.min(axis=0) + points.max(axis=0) - side) / 2).clip(0, image.size - side).astype(int)
    size = np.maximum(np.rint(side * min(1, _PICTURE_SIDE / side.max())), 1).astype(int)
    part = Image.quantised(data.resize(image.crop(*start, *side).pixels, tuple(size)), image.white)
    marks = [
        Marks(label, role, [], boxes=[tuple(((own - start) * size / side).round(1).ravel().tolist())])
        for label, role, own in boxes
    ]
    return attrs.evolve(
        data.picture(part, f"{caption} ({stimuli.truth(context).names[number]})"), marks=marks
    )
