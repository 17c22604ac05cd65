"""From light to a stored frame: EMVA 1288's linear sensor, and then the camera's processing."""

import math

import numpy as np
from scipy import ndimage

from snellen.contracts.arrays import Array
from snellen.contracts.camera import Camera
from snellen.contracts.image import Image
from snellen.data.cameras.lens import illumination
from snellen.data.perturbations import photometric
from snellen.stats.cameras.noise_spectrum import coloured
from snellen.stats.fitting.bounds import pixel_information

Rng = np.random.Generator

_MASK_WIDTH = 1.0  # px, of the unsharp mask's Gaussian
# Bilinear interpolation of a colour that has every fourth pixel, and of green, which has every second.
_SPARSE = np.outer([1, 2, 1], [1, 2, 1]) / 4
_GREEN = np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]]) / 4


def full_scale(camera: Camera, white: int) -> int:
    """The camera's greatest count, which is ``white`` unless it states a depth."""
    return 2**camera.bit_depth - 1 if camera.bit_depth else white


def mid_grey_noise(camera: Camera, white: int) -> float:
    """The temporal noise half-way to saturation, to three digits, in counts that run to ``white``."""
    top = full_scale(camera, white)
    return float(f"{camera.deviation(sum(camera.span(top)) / 2) * white / top:.3g}")


def _noise_law(camera: Camera, white: int, noise: float) -> tuple[float, float]:
    """The variance of black and the gain, in the camera's counts, that give ``noise`` at mid-grey."""
    if not (own := mid_grey_noise(camera, white)):
        return (noise * full_scale(camera, white) / white) ** 2, 0.0
    return camera.dark_variance * (noise / own) ** 2, (camera.gain or 0) * (noise / own) ** 2


def record(camera: Camera, scene: Image, noise: float, rng: Rng, pattern: Rng) -> Image:
    """The frame that the camera stores of ``scene``, whose counts from 0 to white are light up to saturation.

    The camera's temporal noise is scaled to ``noise`` at mid-grey. That, and the result, are in the scene's
    counts. ``pattern`` draws what stays the same from frame to frame.
    """
    top = full_scale(camera, scene.white)
    black, full = camera.span(top)
    signal = np.atleast_3d(np.maximum(scene.pixels, 0)) * np.float32((full - black) / scene.white)
    if camera.bayer:
        sites = _sites(camera.bayer, scene.size)
        signal = (signal * sites).sum(axis=2, keepdims=True)
    plane = (*signal.shape[:2], 1)
    if camera.vignetting:
        signal = signal * illumination(scene.size, camera.vignetting)[..., None]
    if camera.prnu:
        signal = signal * (1 + camera.prnu * pattern.standard_normal(plane))
    # The channels of a colour frame share their noise, as in add_noise, so that its grey version has it all.
    mean = signal.mean(axis=2, keepdims=True)
    dark, gain = _noise_law(camera, scene.white, noise)
    if gain and dark >= 0 and not camera.noise_correlation:
        change = rng.poisson(mean / gain) * gain - mean + math.sqrt(dark) * rng.standard_normal(plane)
    else:
        unit = rng.standard_normal(plane[:2], np.float32)
        unit = coloured(unit, np.array(camera.noise_correlation)) if camera.noise_correlation else unit
        change = np.sqrt(np.maximum(dark + gain * mean, 0)) * unit[..., None]
    if camera.dsnu:
        change += camera.dsnu * (camera.gain or 0) * pattern.standard_normal(plane)
    counts = np.rint(np.clip(black + signal + change, 0, full))
    if camera.bayer:
        counts = _demosaic(counts, sites)
    frame = Image(_processed(camera, counts, black, top) * (scene.white / top), scene.white)
    frame = Image.quantised(frame.pixels[..., 0] if frame.pixels.shape[2] == 1 else frame.pixels, scene.white)
    if camera.jpeg:
        frame = photometric.jpeg(frame, camera.jpeg, rng)
    return frame.grey() if scene.pixels.ndim == 2 else frame


def _sites(pattern: str, size: tuple[int, int]) -> Array:
    """(H, W, 3) whether each pixel lies under red, green and blue."""
    cell = np.array([[letter == colour for colour in "RGB"] for letter in pattern]).reshape(2, 2, 3)
    return np.asarray(cell[np.arange(size[1])[:, None] % 2, np.arange(size[0]) % 2])


def _demosaic(mosaic: Array, sites: Array) -> Array:
    planes = zip((mosaic * sites).transpose(2, 0, 1), (_SPARSE, _GREEN, _SPARSE), strict=True)
    return np.dstack([ndimage.convolve(plane, weights, mode="mirror") for plane, weights in planes])


def _processed(camera: Camera, counts: Array, black: float, top: int) -> Array:
    if camera.gamma:
        counts = top * (np.maximum(counts - black, 0) / (top - black)) ** (1 / camera.gamma)
    if camera.smoothing:
        counts = ndimage.gaussian_filter(counts, camera.smoothing, axes=(0, 1))
    if camera.sharpening:
        detail = counts - ndimage.gaussian_filter(counts, _MASK_WIDTH, axes=(0, 1))
        counts = counts + camera.sharpening * detail
    return counts


def beyond_the_bound(camera: Camera | None) -> list[str]:
    """The stated keys under which pixels are not independent, or not a fixed multiple of the scene's."""
    if camera is None:
        return []
    keys = ("distortion", "vignetting", "noise_correlation", "bayer", "smoothing", "sharpening", "jpeg")
    return [key for key in keys if getattr(camera, key)] + ["gamma"] * (camera.gamma not in (None, 1))


def information(camera: Camera, means: Array, white: int, noise: float) -> Array:
    """The Fisher information that :func:`record` leaves about a scene's pixels; NaN if that is not known."""
    top = full_scale(camera, white)
    if beyond_the_bound(camera):
        return np.full(np.shape(means), math.nan)
    black, full = camera.span(top)
    slope = (full - black) / white
    signal, (dark, gain) = np.maximum(means, 0) * slope, _noise_law(camera, white, noise)
    fixed = ((camera.prnu or 0) * signal) ** 2 + ((camera.dsnu or 0) * (camera.gain or 0)) ** 2
    deviation = np.sqrt(np.maximum(dark + gain * signal, 0) + fixed)
    # A later rounding to fewer bits is left out, which can only lower the bound.
    return np.asarray(slope**2 * pixel_information(black + signal, deviation, full))
