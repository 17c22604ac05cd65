"""What the detector studies show a detector.

A scene has 24 features at random sub-pixel positions and angles, drawn exactly as Fourier transforms and integrated
over each pixel. Corners and junctions open by 60° to 120°, and blobs have widths of 2 to 4 px. By default the blur
is within 20% of 1 px and is Gaussian, a defocus disc, a halo or a motion streak, and the light changes by up to 10%
from centre to corner. Noise is added, rounded and clipped once. Every stimulus keeps the data's depth, up to 16
bits, except under JPEG and for a detector that asks for ``uint8``.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from snellen import Context, Features, Image, Skip, Trial, data, study
from snellen.data.sets.image_sets import CROP
from snellen.kinds.detector.pairing import distinct

NOISE = (2, 5, 10, 20)  # grey levels of 255
WHOLE = (2**30, 2**30)  # a crop that holds any image
_SHORTEST_SIDE = 288  # of a synthetic scene


def features_for(context: Context) -> tuple[str, ...]:
    """The types of synthetic feature that this detector looks for. It checks the scenes' options too."""
    refuse_whole_targets(context)
    if context.subject.traits.smallest_image > _SHORTEST_SIDE:
        raise Skip(
            f"It needs larger images than the synthetic scenes, which are {_SHORTEST_SIDE} pixels high."
        )
    scene_options(context)
    return data.FEATURES_FOUND[context.subject.traits.finds]


def refuse_whole_targets(context: Context) -> None:
    if target := context.subject.traits.target:
        raise Skip(f"It finds only a whole target ({target}), which the study target measures.")


def crop(context: Context, size: tuple[int, int] = CROP) -> tuple[int, int]:
    """The most of a photograph to show it: ``size``, unless that could cut its target."""
    if not context.subject.traits.target:
        return size
    if context.data is None:
        raise Skip("It needs photographs of its target, given with --data.")
    return WHOLE


def scene_options(context: Context) -> tuple[float, str, float]:
    shape = context.choice("optics", ("varied", *data.BLUR_SHAPES))
    blur, camera = context.number("blur", 0.3, 6), context.settings.camera
    if camera and camera.blur and "blur" not in context.settings.options:
        blur, shape = camera.blur, "gaussian" if shape == "varied" else shape
    return blur, shape, context.number("shading", 0, 0.5)


def draw_scene(
    context: Context,
    feature: str,
    seed: int,
    contrast: float | Sequence[float],
    *,
    bounds: bool = False,
    play: int = 0,
) -> data.Scene:
    blur, shape, shading = scene_options(context)
    rng = np.random.default_rng(seed)
    optics = data.Optics.draw(rng, blur, shape)
    scene = data.feature_scene(
        feature,
        rng,
        contrast=contrast,
        optics=optics,
        shading=shading,
        white=context.white,
        bounds=bounds,
        play=play,
    )
    camera = context.settings.camera
    return scene.distorted(camera.distortion) if camera and camera.distortion else scene


def describe_scenes(context: Context) -> str:
    blur, shape, shading = scene_options(context)
    optics = (
        f"a blur within 20% of {blur:g} px whose shape varies (Gaussian, defocus, halo, motion)"
        if shape == "varied"
        else f"a {shape} blur of {blur:g} px"
    )
    gain = context.settings.gain
    shot = f" Shot noise at a gain of {gain:g} comes on top of each noise level." if gain else ""
    shot += "".join(f" {note}" for note in study.describe_camera(context, distorts=True))
    return f"The scenes have {optics}, and light that changes by up to {shading:.0%} from centre to corner.{shot}"


def noise_levels(context: Context) -> tuple[float, ...]:
    return study.drawn_noise(context, *NOISE)


def sparing(context: Context) -> bool:
    """Whether the stronger noise levels get few scenes or none, as in a quick run unless the user named them."""
    return context.settings.effort == "quick" and not context.settings.noise


def portions(context: Context, count: int, early: int, spare: int) -> list[tuple[int, list[float]]]:
    """The number of each step's scene, and the noise levels at which the step shows it.

    Headline figures need only the least noise. So the ``early`` scenes, which are all that a slow detector may
    have time for, leave their other levels to later steps. A :func:`sparing` run has ``spare`` further scenes
    for those levels instead.
    """
    least, *others = noise_levels(context)
    first = [(i, [least] if i < early else [least, *others]) for i in range(count)]
    later = range(count, count + spare) if sparing(context) else range(min(early, count))
    return first + [(i, others) for i in later if others]


def exposures(context: Context, scene: data.Scene, seed: int, levels: Iterable[float]) -> Iterator[Image]:
    """The scene at each noise level. A level's noise does not depend on which other levels there are."""
    for noise in levels:
        rng = np.random.default_rng(context.seed(seed, scene.feature, noise))
        yield study.photograph(context, scene.image, noise, rng, blurred=True).image


def detect_each(trial: Trial, images: Iterable[Image]) -> Iterator[Features]:
    """The distinct points that it finds in each image, strongest first."""
    return map(distinct, trial.map("detect", images))
