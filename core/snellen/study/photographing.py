"""Showing a drawn scene through the run's camera: that of ``--camera``, or else a plain sensor."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from snellen.contracts.arrays import Array
from snellen.contracts.image import Image
from snellen.contracts.studies import Context
from snellen.data.cameras import lens, sensor
from snellen.data.perturbations.noise import add_noise
from snellen.stats.fitting.bounds import pixel_information

_DISTINCT = 1.25  # times the camera's own noise, from which a usual level is worth showing too


class Photograph(NamedTuple):
    """A frame as an ``image``, and where the ``points`` that were given lie in it."""

    image: Image
    points: Array


def drawn_noise(context: Context, *usual: float) -> tuple[float, ...]:
    """The noise levels at which a study with this ``context`` shows drawn scenes, least first, in grey levels.

    They are those of ``--noise``, or else ``usual`` (grey levels of 255). A camera that states its noise puts
    its own in place of the first, and of any others that are not well above it.
    """
    levels, camera = context.noise_levels(*usual), context.settings.camera
    if context.settings.noise or not camera or not (own := sensor.mid_grey_noise(camera, context.white)):
        return levels
    return (own, *(level for level in levels[1:] if level >= _DISTINCT * own))


def lens_blur(context: Context, usual: float) -> float:
    """The blur in pixels of the camera in ``context``, or else ``usual``: for a study that draws blurred scenes."""
    camera = context.settings.camera
    return (camera and camera.blur) or usual


def photograph(
    context: Context,
    scene: Image,
    noise: float | None,
    rng: np.random.Generator,
    *,
    points: Array | None = None,
    blurred: bool = False,
) -> Photograph:
    """A drawn scene as the run's camera records it. Without ``--camera`` it gets noise, and is rounded.

    A study that calls this lists ``"camera"`` and ``"gain"`` in its entry's ``follows``.

    Args:
        context: The study's, which has the camera.
        scene: Free of noise, grey or RGB, in fractional counts from 0 to ``context.white``.
        noise: One of :func:`drawn_noise`'s levels: the sensor's temporal noise at mid-grey. A camera's own noise
            is scaled to it. None gives that noise as it is, or else none.
        rng: The source of the temporal noise.
        points: (..., 2) true positions. Only if they are given is the lens's distortion applied, to the image
            and to them, so that it never makes a study's truth wrong.
        blurred: Whether the scene was drawn with :func:`lens_blur`, which is more exact than blurring its pixels.

    Returns:
        A :class:`Photograph`.

    >>> from snellen import Camera, Settings, Subject
    >>> context = Context(Subject("mine", "detector"), Settings(camera=Camera(vignetting=0.5)))
    >>> frame = photograph(context, Image(np.full((90, 120), 200.0)), 0, np.random.default_rng(0)).image
    >>> int(frame.pixels[45, 60]), int(frame.pixels[0, 0])
    (200, 101)
    """
    camera, xy = context.settings.camera, np.empty((0, 2)) if points is None else np.asarray(points, float)
    if noise is None:
        noise = sensor.mid_grey_noise(camera, context.white) if camera else 0.0
    if camera is None:
        return Photograph(add_noise(scene, noise, rng, context.settings.gain), xy)
    if camera.blur and not blurred:
        pixels = ndimage.gaussian_filter(scene.pixels, camera.blur, output=np.float32, axes=(0, 1))
        scene = Image(pixels, scene.white)
    if camera.distortion and points is not None:
        xy = lens.distort_points(xy, scene.size, camera.distortion)
        scene = lens.distort(scene, camera.distortion)
    pattern = np.random.default_rng(context.seed("fixed pattern"))
    return Photograph(sensor.record(camera, scene, noise, rng, pattern), xy)


def describe_camera(context: Context, distorts: bool = False) -> list[str]:
    """A list with a note on the camera in ``context``, or an empty one if it has none.

    ``distorts`` says whether :func:`photograph` was given ``points``.
    """
    if not (camera := context.settings.camera):
        return []
    unsaid = ("noise_at", "gain_confirmed", *["distortion"] * (not distorts))
    keys = [key for key in camera.stated() if key not in unsaid]
    note = f"Drawn scenes pass through a simulation of the camera's {', '.join(keys).replace('_', ' ') or 'lens'}."
    if own := sensor.mid_grey_noise(camera, context.white):
        note += f" Its noise at mid-grey is {own:g} grey levels, before any processing; other noise levels scale it."
    if camera.distortion and not distorts:
        note += " Its distortion is left out, as this study's truth is for an undistorted image."
    return [note]


def scene_information(context: Context, means: Array, noise: float) -> Array:
    """The Fisher information that :func:`photograph` leaves about pixels of a scene, for a Cramér–Rao bound.

    ``means`` are the scene's noise-free counts, drawn with their blur. The result has their shape. It is NaN,
    and so is the bound, under a camera whose pixels are not independent and linear.

    ``context`` and ``noise`` are those given to :func:`photograph`.
    """
    if camera := context.settings.camera:
        return sensor.information(camera, means, context.white, noise)
    return pixel_information(means, noise, context.white, context.settings.gain)
