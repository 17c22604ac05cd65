"""How much time and memory does a detector take?"""

import contextlib
from typing import Any

import numpy as np

from snellen import (
    Chart,
    Context,
    Done,
    Image,
    Job,
    Metric,
    Series,
    Skip,
    Summary,
    Trial,
    TrialFailed,
    data,
    stats,
)
from snellen.studies.detector import stimuli

SIZES = ((320, 240), (640, 480), (1280, 960), (1920, 1080))
# A short call is easily disturbed, so the least of several times counts.
_REPEATS = dict(zip(SIZES, (3, 3, 1, 1), strict=True))

TIME = Metric("time", "Time for one image, on one thread.", "ms", "lower", 0.2, relative=True, timing=True)
MEMORY = Metric("memory", "Most memory that one call adds.", "MB", "lower", 0.2, relative=True, timing=True)


class Cost:
    def plan(self, context: Context, done: Done) -> list[Job]:
        if not _sizes(context):
            raise Skip("It needs larger images than any that are timed.")
        return [
            Job(
                f"{metric}-{i}",
                context.seed("cost", i),
                {"metric": metric, "view": view},
                alone=metric == "time",
            )
            for metric in ("memory", "time")
            for i, view in enumerate(_views(context))
        ]

    def run(self, job: Job, trial: Trial) -> dict[str, Any]:
        view, sizes = data.View(*job.arguments["view"]), _sizes(trial.context)
        source = stimuli.images_for(trial.context).load(
            view.image, view.box, colour=trial.context.subject.traits.colour
        )
        timed, values = job.arguments["metric"] == "time", np.full(len(sizes), np.nan)
        trial.detect(_filled(source, sizes[-1 if timed else 0]))  # imports, compilation and first allocations
        for i in reversed(range(len(sizes))):
            image = _filled(source, sizes[i])
            with contextlib.suppress(TrialFailed):
                if timed:
                    values[i] = 1e3 * min(_seconds(trial, image) for _ in range(_REPEATS[sizes[i]]))
                else:
                    values[i] = trial.peak_memory("detect", image) / 1e6
        return {"values": values}

    def summarise(self, context: Context, done: Done) -> Summary:
        sizes, rows = _sizes(context), {}
        usual = min(1, len(sizes) - 1)
        for metric in (TIME, MEMORY):
            by_scene: dict[str, list[Any]] = {}
            for job, seen in done.where(metric=metric.name):
                by_scene.setdefault(job.arguments["view"][0], []).append(seen["values"])
            values = np.reshape([np.mean(views, axis=0) for views in by_scene.values()], (-1, len(sizes)))
            rows[metric] = [
                metric.measure(
                    stats.ratio_interval(np.nan_to_num(column), ~np.isnan(column)),
                    {"width": width, "height": height},
                    headline=f"Time for {width}×{height}" if metric is TIME and i == usual else None,
                    scenes=dict(zip(by_scene, column, strict=True)),
                )
                for i, ((width, height), column) in enumerate(zip(sizes, values.T, strict=True))
            ]
        megapixels = [width * height / 1e6 for width, height in sizes]
        return Summary(
            method=(
                "After a warm-up, each call is timed on one thread while no other job runs. Memory is the peak "
                "that a call adds, with the converted input."
            ),
            notes=[
                f"{len(_views(context))} images were cropped, or extended by mirroring, to each size. "
                "These figures belong to this machine."
            ],
            metrics=[TIME, MEMORY],
            measurements=rows[TIME] + rows[MEMORY],
            charts=[
                Chart(
                    metric.name.title(),
                    "megapixels",
                    f"{metric.name} ({metric.unit})",
                    Series.of("", megapixels, rows[metric]),
                    x_log=True,
                    y_log=metric is TIME,
                )
                for metric in rows
            ],
        )


def _seconds(trial: Trial, image: Image) -> float:
    trial.call("detect", image)
    return trial.seconds


def _sizes(context: Context) -> list[tuple[int, int]]:
    sizes = SIZES[: context.by_effort(3, 4, 4)]
    return [size for size in sizes if min(size) >= context.subject.traits.smallest_image]


def _views(context: Context) -> list[data.View]:
    count = context.by_effort(3, 4, 12)
    return stimuli.images_for(context).views(count, count, context.seed("cost"), SIZES[-1])


def _filled(image: Image, size: tuple[int, int]) -> Image:
    padding = [(0, max(0, size[1] - image.size[1])), (0, max(0, size[0] - image.size[0])), (0, 0)]
    return Image(np.pad(image.pixels, padding[: image.pixels.ndim], "symmetric"), image.white).crop(
        0, 0, *size
    )
