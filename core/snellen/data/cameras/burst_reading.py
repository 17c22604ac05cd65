"""What one burst shows of a camera: its noise and its blur, as they were before sharpening and JPEG."""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.contracts.image import Image
from snellen.data.perturbations import photometric
from snellen.stats.cameras import noise_spectrum
from snellen.stats.cameras.image_blur import measure_edges
from snellen.stats.cameras.image_noise import SensorNoise, StillFrames, transfer_line
from snellen.stats.cameras.jpeg_traces import jpeg_quality
from snellen.stats.cameras.noise_spectrum import ROUNDING

_CLIPPED = 0.005  # the share of a dark burst's pixels at 0
_FRESH = 0.75  # of the variance that a frame must not share with the one before
_TRIAL = 256  # px, the side of the part on which JPEG is tried


class BurstReading(NamedTuple):
    """All in counts and pixels. Noise is without rounding, and what cannot be told is NaN."""

    levels: Array
    variances: Array  # at each of the levels, after any sharpening
    covariance: Array  # the noise's table before that, as a share of those variances
    sharpening: float
    jpeg: int  # the quality, or 0
    blur: float
    contrast: float
    edge_level: float  # half-way up the scene's edges
    pattern: float  # the variance of the fine detail that stays from frame to frame
    saturation: float
    stored: SensorNoise  # the noise as the frames have it, with rounding
    samples: int  # of the noise, from which its table comes


def read_burst(frames: Array, white: int) -> BurstReading:
    """From (N, H, W) frames, whose corner lies on the grid of any JPEG's blocks.

    Raises:
        UsageError: If the frames do not show their noise.
    """
    if np.mean(frames == 0) > _CLIPPED and np.quantile(frames, 0.999) < white / 16:
        raise UsageError(
            "The frames are dark, and clipped at 0, which hides their noise. Raise the black level."
        )
    still, quality = StillFrames.of(frames, white), jpeg_quality(frames[0]) if white == 255 else 0
    change, (levels, variances) = still.change, still.transfer()
    stored = transfer_line(levels, variances, white)
    # Beyond what chance allows a pixel has seen something else, such as a passer-by.
    most = 36 * max(variances.max(), 1) if not quality else math.inf
    usable = still.flat & ((change**2).max(axis=0) <= most)
    table = noise_spectrum.autocovariance(change, usable)
    if len(frames) > 2 and np.mean(np.diff(change[:, usable], axis=0) ** 2) < 2 * _FRESH * table[0, 0]:
        raise UsageError(
            "Each frame shares its noise with the next, as after a video's compression or a filter over time. "
            "Record separate images, or a lossless video."
        )
    if quality:
        fitted, power = _before_jpeg(still, usable, quality, white)
        variances = np.full(len(levels), power.mean())
    else:
        fitted, power = noise_spectrum.fit_filter(table), noise_spectrum.spectrum_of(table) - ROUNDING
        variances = variances - ROUNDING
    amount = fitted.sharpening
    if power.mean() < ROUNDING / 2:  # rounding hides so little noise
        power, amount = np.ones_like(power), 0.0
    scene = _without_mask(still.mean, amount)
    left = float(change.var() / (len(frames) - 1))  # the noise in the mean
    steepness = ndimage.gaussian_gradient_magnitude(scene, 2) ** 4 + 1e-12
    return BurstReading(
        levels,
        np.maximum(variances, 0),
        noise_spectrum.table_of(noise_spectrum.unsharpened(power, amount)) / power.mean(),
        amount,
        quality,
        *measure_edges(scene, 2 * math.sqrt(left)),
        float(np.average(scene, weights=steepness)),
        _pattern(still),
        still.saturation or math.nan,
        stored,
        max(int(usable.sum()) * (len(frames) - 1), 1),
    )


def _busiest(pixels: Array) -> tuple[int, int]:
    """The corner of the square, of those that tile the frame, with the most contrast."""
    corners = [
        (x, y)
        for y in range(0, max(pixels.shape[0] - _TRIAL, 0) + 1, _TRIAL)
        for x in range(0, max(pixels.shape[1] - _TRIAL, 0) + 1, _TRIAL)
    ]
    return max(corners, key=lambda at: pixels[at[1] : at[1] + _TRIAL, at[0] : at[0] + _TRIAL].std())


def _before_jpeg(
    still: StillFrames, usable: Array, quality: int, white: int
) -> tuple[noise_spectrum.Filtered, Array]:
    """The noise that, added to the burst's mean and compressed, leaves what the frames show; and its spectrum."""
    x, y = _busiest(still.mean)
    part, rng = np.s_[y : y + _TRIAL, x : x + _TRIAL], np.random.default_rng(0)
    unit = rng.standard_normal((4, *still.mean[part].shape), np.float32)

    def stored(table: Array) -> Array:
        noisy = still.mean[part] + math.sqrt(table[0, 0]) * noise_spectrum.coloured(unit, table)
        frames = np.array(
            [photometric.jpeg(Image(own, white), quality, rng).pixels for own in noisy], np.float32
        )
        return noise_spectrum.autocovariance(frames - frames.mean(axis=0), usable[part])

    table = noise_spectrum.autocovariance(still.change[:, *part], usable[part])
    fitted = noise_spectrum.fit_filter(table, stored)
    return fitted, noise_spectrum.corrected(fitted.spectrum(), table, stored)


def _without_mask(image: Array, amount: float) -> Array:
    down, across = (math.pi * np.arange(side) / side for side in image.shape)
    response = noise_spectrum.mask_response(down[:, None] ** 2 + across**2, amount)
    return np.asarray(fft.idctn(fft.dctn(image) / response)) if amount else image


def _pattern(still: StillFrames) -> float:
    """The mean's variance about its local mean, less its temporal noise: EMVA 1288's high-pass, 5 px wide."""

    def detail(pixels: Array) -> float:
        return float(np.mean((pixels - ndimage.uniform_filter(pixels, 5, axes=(-2, -1))) ** 2)) * 25 / 24

    return detail(still.mean) - detail(still.change) / (len(still.change) - 1)
