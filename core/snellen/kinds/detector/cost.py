"""How much time and memory does a detector take?

Both depend on what the image shows, so the interval is over images. Where an image is timed several times, the
fastest call counts. A detector that sets ``separate_process = True`` gets no ``memory``.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from snellen import Chart, Context, Image, Series, Skip, Trial, data, study
from snellen.kinds.detector import stimuli
from snellen.kinds.detector.target import drawn
from snellen.kinds.detector.target.recognising import plain_view
from snellen.study.cost import Part

SIZES = ((320, 240), (640, 480), (1280, 960), (1920, 1080))
_REPEATS = dict(zip(SIZES, (3, 2, 1, 1), strict=True))


class Cost(study.Cost):
    parts = tuple(Part)
    times = (
        study.timing("time", "Time for one image, on one thread.").known_as(
            "Time", "$width×$height, one core"
        ),
    )

    def steps(self, context: Context, done: study.Done) -> Iterable[study.Step[Any]]:
        if not _sizes(context):
            raise Skip("It needs larger images than any that are timed.")
        study.images(context)
        if context.subject.traits.target:
            _targets(context)
        return super().steps(context, done)

    def calls(self, trial: Trial) -> Iterator[study.Call]:
        if trial.context.subject.traits.target:
            for i, (scene, image) in enumerate(_targets(trial.context)):
                whole: dict[str, float | str] = dict(zip(("width", "height"), image.size, strict=True))
                yield study.Call(
                    scene, "detect", (image,), whole, repeats=1, weighed=i < 2, part=Part.of(i, True)
                )
            return
        sources = [(view.scene, study.load(trial.context, view)) for view in _views(trial.context)]
        sizes = _sizes(trial.context)
        usual = SIZES[1] if SIZES[1] in sizes else next(iter(sizes))
        for size, count in sizes.items():
            condition: dict[str, float | str] = {"width": size[0], "height": size[1]}
            repeats, weighed = trial.context.by_effort(
                (1, 2), (_REPEATS[size], count), (_REPEATS[size], count)
            )
            for i, (scene, image) in enumerate(sources[:count]):
                shown = (_filled(image, size),)
                yield study.Call(
                    scene,
                    "detect",
                    shown,
                    condition,
                    repeats=repeats,
                    weighed=i < weighed,
                    part=Part.of(i, size == usual),
                )

    def headline(self, conditions: list[dict[str, float | str]]) -> tuple[int, str]:
        usual = next((i for i, own in enumerate(conditions) if own["width"] == SIZES[1][0]), 0)
        return usual, "Time for {width}×{height}".format(**conditions[usual])

    def notes(self, context: Context) -> list[str]:
        if context.subject.traits.target:
            return [f"Each image shows its whole target: {'drawn' if context.data is None else 'your own'}."]
        return [f"Up to {len(_views(context))} images were cropped, or extended by mirroring, to each size."]

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        summary = super().conclude(context, done)
        for metric in (metric for metric in summary.metrics if metric.name in ("time", "memory")):
            rows = [row for row in summary.measurements if row.metric == metric.name]
            if len(rows) < 2:
                continue
            curve = Series.of("", [r.condition["width"] * r.condition["height"] / 1e6 for r in rows], rows)
            title, axis = metric.name.title(), f"{metric.name} ({metric.unit})"
            summary.charts.append(Chart(title, "megapixels", axis, curve, x_log=True, y_log=title == "Time"))
        return summary


def _sizes(context: Context) -> dict[tuple[int, int], int]:
    """How many images are shown at each size. With under 5, an interval would say next to nothing."""
    counts = dict(zip(SIZES, context.by_effort((0, 8), (12, 12, 5, 5), (24, 24, 12, 12)), strict=False))
    fitting = [size for size in SIZES if min(size) >= context.subject.traits.smallest_image]
    return {size: counts[size] for size in fitting if counts.get(size)} or dict.fromkeys(fitting[:1], 5)


def _views(context: Context) -> list[data.View]:
    """One of each scene comes first, so that the larger sizes see as many scenes as they can."""
    count = max(_sizes(context).values())
    views = study.images(context).views(count, count, context.seed("cost"), SIZES[-1])
    turns = len(views) // len({view.scene for view in views})
    return [view for turn in range(turns) for view in views[turn::turns]]


def _targets(context: Context) -> Iterator[tuple[str, Image]]:
    """Images of its whole target, with their scenes: the user's, or else drawn."""
    count, target = context.by_effort(8, 12, 24), data.flat_target(context.subject.traits.target)
    if context.data is None and target.picture is not None:
        rng = np.random.default_rng(context.seed("cost"))
        return ((f"drawn {i}", plain_view(target, rng, drawn.frame(context))[0]) for i in range(count))
    views = study.views(context, 1, count, "cost", stimuli.crop(context))
    return ((view.scene, study.load(context, view)) for view in views)


def _filled(image: Image, size: tuple[int, int]) -> Image:
    padding = [(0, max(0, size[1] - image.size[1])), (0, max(0, size[0] - image.size[0])), (0, 0)]
    mirrored = np.pad(image.pixels, padding[: image.pixels.ndim], "symmetric")
    return Image(mirrored, image.white).crop(0, 0, *size)
