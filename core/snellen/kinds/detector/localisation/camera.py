"""The blur, contrast and noise of the user's own images, so that synthetic scenes can match them.

The noise is read in 8 bands of level, and taken from a line through those at the median level. It reads too high on
fine texture. Where the data has bursts, up to 8 are measured as a camera, and the matched scenes get their noise,
its correlation, their sharpening and their JPEG.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import attrs
import numpy as np
from attrs import frozen

from snellen import Camera, Context, Trial, UsageError, data, study
from snellen.data.cameras import profiling
from snellen.data.cameras.burst_reading import BurstReading, read_burst
from snellen.data.sets.bursts import central_crops
from snellen.kinds.detector import bursts
from snellen.stats.cameras.image_blur import measure_edges
from snellen.stats.cameras.image_noise import SensorNoise, estimate_sensor

_SIZE = study.Mean(positive=True)
BLUR = study.Metric(
    "image_blur", "The blur of your images' step edges, as a standard deviation.", "px", pool=_SIZE
)
CONTRAST = study.Metric("image_contrast", "The height of those edges.", "counts", pool=_SIZE)
NOISE = study.Metric(
    "image_noise", "Your images' noise at their median level, rounding included.", "counts", pool=_SIZE
)
GAIN = study.Metric("gain", "From the burst: the variance that each grey level of signal adds.", "counts")
READ_NOISE = study.Metric(
    "read_noise", "From a burst in the dark: the temporal noise, without rounding.", "counts"
)

_LEAST_NOISE = 0.5  # counts; below it the bound is not defined
_PROCESSING = {"noise_correlation": "correlated noise", "sharpening": "sharpening", "jpeg": "JPEG"}


class Reading(NamedTuple):
    blur: float  # px
    contrast: float  # counts, as are the others
    noise: float
    level: float


@frozen
class Inspect(study.Step[Reading]):
    view: data.View

    def run(self, trial: Trial) -> Reading:
        pixels = study.images(trial.context).load(self.view.image, self.view.box).pixels
        level = float(np.median(pixels))
        noise = float(estimate_sensor(pixels, trial.context.white).at(level))
        return Reading(*measure_edges(pixels, noise), noise, level)


@frozen
class ReadBurst(study.Step[BurstReading | str]):
    name: str
    frames: list[str]

    def run(self, trial: Trial) -> BurstReading | str:
        """The reading, or else the problem with the frames, which is no failure of the algorithm's."""
        try:
            return read_burst(central_crops(study.images(trial.context), self.frames), trial.context.white)
        except UsageError as error:
            return f"In {self.name!r}: {error}"


class Likeness(NamedTuple):
    """What scenes like the user's images are drawn with."""

    blur: float  # px
    contrast: float  # grey levels of 255
    noise: float  # counts, before rounding
    measured: bool = False  # whether bursts gave them
    processing: Camera | None = None

    def imitated(self, context: Context) -> Context:
        settings = attrs.evolve(context.settings, noise=(self.noise,), gain=0.0, camera=self.processing)
        options = context.options | {"blur": self.blur, "contrast": self.contrast}
        if self.measured and options["optics"] == "varied":
            options["optics"] = "gaussian"
        return attrs.evolve(context, settings=settings, options=options)


def _views(context: Context) -> list[data.View]:
    if not study.given_images(context):
        return []
    return study.images(context).views(*context.by_effort((4, 6), (12, 24), (48, 96)), context.seed("camera"))


def steps(context: Context) -> list[Inspect | ReadBurst]:
    given = sorted(bursts.given(context), key=lambda own: not profiling.named_dark(own.name))
    views = study.in_fair_order(context, _views(context))
    return [
        *(
            ReadBurst(own.scene, 0, own.name, own.frames[: bursts.MOST_FRAMES])
            for own in given[: bursts.MOST_BURSTS]
        ),
        *(Inspect(view.scene, context.seed("camera", i), view) for i, view in views),
    ]


def measure(
    scenes: Sequence[str],
    readings: Sequence[Reading],
    sensors: dict[str, SensorNoise],
    white: int,
    dark: Collection[str] = (),
) -> list[study.Figure]:
    """Blur, contrast and noise; then gain and read noise, if there are ``sensors`` from bursts.

    Only those that are ``dark`` tell the read noise: in any other, a black level could pass for less of it.
    """
    (blur, contrast, noise, level), yours = np.array(readings).T, {"data": "yours"}
    lit = {name: own for name, own in sensors.items() if name not in dark}
    sensor = bursts.mean_sensor(lit or sensors)
    figures = [
        BLUR.over(scenes, blur, 1, yours),
        CONTRAST.over(scenes, contrast, 1, yours).within(0, white),
        NOISE.over(scenes, sensor.at(level) if sensor else noise, 1, yours).within(0, white),
    ]
    if sensors:  # one sensor, measured again and again
        gains = [max(own.gain, 0) if own.gain and name in lit else math.nan for name, own in sensors.items()]
        noises = [own.read_noise if name in dark else math.nan for name, own in sensors.items()]
        for metric, values in (GAIN, gains), (READ_NOISE, noises):
            figures.append(metric.over(list(sensors), values, 1, yours).within(0, math.inf))
    return figures


def _bursts(context: Context, done: study.Done, summary: study.Summary) -> dict[str, BurstReading]:
    """The reading of each scene's first burst that shows its noise."""
    problems = [seen for seen in done.seen(ReadBurst) if isinstance(seen, str)]
    found = {step.scene: seen for step, seen in reversed(done.of(ReadBurst)) if not isinstance(seen, str)}
    if problems and not found and context.options["burst"]:
        raise UsageError(problems[0])
    summary.notes.extend(f"Frames that did not measure the noise. {problem}" for problem in problems[:1])
    return found


def match(context: Context, done: study.Done, summary: study.Summary) -> Likeness | None:
    """What the user's images are like, unless a camera was given. How that was found is added to ``summary``."""
    if not (readings := done.seen(Inspect)):
        return None
    read = _bursts(context, done, summary)
    dark = profiling.dark_bursts(read, context.white) if read else []
    sensors = {scene: own.stored for scene, own in read.items()}
    summary.add(figures := measure(done.scenes(Inspect), readings, sensors, context.white, dark))
    summary.notes.extend(study.images(context).describe(_views(context), "images that you gave"))
    if read and not dark:
        summary.notes.append("The read noise needs a burst with the lens capped, in a folder named dark.")
    if context.settings.camera:
        return None
    blur, contrast, noise = (figure.value for figure in figures[:3])
    noise, processing = math.sqrt(max(noise**2 - 1 / 12, 0)), {}
    if read:
        profile = profiling.profile_of(read, context.white)
        noise, processing = (
            profile.typical,
            {k: v for k, v in profile.camera.stated().items() if k in _PROCESSING},
        )
        if profile.camera.blur:
            blur, contrast = profile.camera.blur, float(np.nanmedian([own.contrast for own in read.values()]))
    if math.isnan(blur):
        blur, contrast = context.options["blur"], context.options["contrast"]
        summary.say("note", "Your images have too few step edges to measure, so only their noise is matched.")
    else:
        blur, contrast = (
            round(min(max(blur, 0.3), 6), 2),
            round(min(max(contrast / context.counts(1), 1), 200), 2),
        )
    added = float(f"{max(noise, _LEAST_NOISE):.3g}")
    summary.notes.append(
        f"The matched scenes are simulated, with a blur of {blur:g} px, contrast {context.counts(contrast):.4g} and "
        f"noise {added:g} before rounding; the least that are drawn are 0.3 px and {_LEAST_NOISE:g} grey levels."
        + (
            f" They have your frames' {study.listed(_PROCESSING[key] for key in processing)}."
            if processing
            else ""
        )
        + " Real features are less ideal, so real errors are often larger: the study truth measures those."
    )
    if not read:
        summary.notes.append(
            "Noise from single images reads too low after JPEG or demosaicing, and too high on fine texture. "
            "Frames of a still scene, with --group-by folder, measure it."
        )
    return Likeness(blur, contrast, added, bool(read), Camera(**processing) if processing else None)
