"""A camera's noise, estimated from one image or measured from a burst of a still scene."""

import math
from typing import NamedTuple

import numpy as np
import scipy  # whose parts load when first used
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import special

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError

_BLOCK = 8
_MOST_BLOCKS = 1200  # enough for 1%
_FLATTEST = 0.25
_LEVELS, _BANDS = 16, 8  # of grey level, in a burst and in one image
_LEAST_SPAN = 0.05  # of full scale, to tell gain from read noise
_MOST_CORRELATION = 0.5  # of the frames' differences, four pixels apart
_PILED = 0.002  # the share of the pixels at the greatest count, from which that may be saturation


def estimate_noise(image: ArrayLike, white: float = math.inf) -> float:
    """The standard deviation of a grey image's white noise, in its own units, rounding included.

    It is the RMS of the diagonal Haar coefficients in the flattest quarter of the 8×8 blocks. The other
    two Haar details choose those blocks: they are independent of the diagonal one, so choosing adds no
    bias. Blocks that are constant, or that touch 0 or ``white``, are left out. Texture everywhere reads as
    noise, and noise that JPEG or demosaicing has smoothed reads too low.

    Args:
        image: (H, W) grey levels.
        white: The level at which the image saturates.

    Returns:
        The standard deviation, or 0 if no block can be used.

    >>> round(estimate_noise(np.random.default_rng(0).normal(100, 5, (240, 320))))
    5
    """
    texture, variance, _ = _blocks(np.asarray(image), white, _MOST_BLOCKS)
    return math.sqrt(variance[_flattest(texture)].mean()) if len(texture) else 0.0


def _blocks(pixels: Array, white: float, wanted: int) -> tuple[Array, Array, Array]:
    """The texture, the diagonal detail's variance and the mid-range level of each usable block."""
    side = min(_BLOCK, min(pixels.shape) // 2 * 2)
    if side < 2:
        return np.empty(0), np.empty(0), np.empty(0)
    step = max(side, math.ceil(math.sqrt(pixels.size / wanted)))
    windows = sliding_window_view(pixels, (side, side))[::step, ::step]
    blocks = np.ascontiguousarray(windows.reshape(-1, side * side).T, np.float32).reshape(side, side, -1)
    a, b, c, d = blocks[::2, ::2], blocks[::2, 1::2], blocks[1::2, ::2], blocks[1::2, 1::2]
    falling, rising = a - d, b - c
    texture = (falling**2 + rising**2).sum(axis=(0, 1))
    variance = ((a + d - b - c) ** 2).mean(axis=(0, 1)) / 4
    least, most = blocks.min(axis=(0, 1)), blocks.max(axis=(0, 1))
    usable = (least < most) & (least != 0) & (most != white)
    if usable.mean() < _FLATTEST / 4:  # a drawing, or an image that is clipped nearly everywhere
        usable[:] = True
    return texture[usable], variance[usable], (least + most)[usable] / 2


def _flattest(texture: Array) -> Array:
    return np.argsort(texture, kind="stable")[: math.ceil(_FLATTEST * len(texture))]


class SensorNoise(NamedTuple):
    """A pixel at a level of L counts has the variance ``offset`` + ``gain``·L, rounding included.

    ``gain`` is in counts for each electron. A black level that was not subtracted lowers ``offset``.
    """

    gain: float
    offset: float

    @property
    def read_noise(self) -> float:
        """The noise at level 0, in counts, without rounding."""
        return math.sqrt(max(self.offset - 1 / 12, 0))

    def at(self, level: ArrayLike) -> Array:
        """The standard deviation at each level."""
        return np.asarray(np.sqrt(np.maximum(self.offset + self.gain * np.asarray(level, float), 1 / 12)))


def estimate_sensor(image: ArrayLike, white: float) -> SensorNoise:
    """How a grey image's noise grows with its level, in counts: :func:`estimate_noise` in bands of level.

    Under shot noise the flattest blocks of a whole image are its darkest, so one figure reads too low.
    """
    texture, variance, level = _blocks(np.asarray(image), white, 4 * _MOST_BLOCKS)
    if len(level) < _BANDS / _FLATTEST:
        return SensorNoise(0.0, estimate_noise(image, white) ** 2)
    bands = [
        band[_flattest(texture[band])] for band in np.array_split(np.argsort(level, kind="stable"), _BANDS)
    ]
    levels, variances = np.array([(level[band].mean(), variance[band].mean()) for band in bands], float).T
    # Relative errors count, which keeps the line low where texture has raised a band.
    terms = np.column_stack([levels, np.ones(_BANDS)]) / np.maximum(variances, 1 / 12)[:, None]
    return SensorNoise(*map(float, scipy.optimize.nnls(terms, np.ones(_BANDS))[0]))


def measure_burst(frames: ArrayLike, white: float) -> SensorNoise:
    """A sensor's gain and read noise, from the photon transfer line of frames of a still scene.

    Each frame's brightness and place are fitted to the common mean, and pixels on steep slopes do not
    count, so that flicker and a little shake do no harm. If the scene has one brightness only, the gain is 0.

    Args:
        frames: (N, H, W) grey levels.
        white: The level of full scale, such as 255.

    Returns:
        ``(gain, offset)``: a pixel at the level L has the variance offset + gain·L. The record also has
        ``read_noise``, and ``at(level)`` for the standard deviation.
    """
    return transfer_line(*StillFrames.of(frames, white).transfer(), white)


class StillFrames(NamedTuple):
    """A burst's (H, W) ``mean``, each frame's ``change`` from it, and the ``flat`` pixels that show the noise."""

    mean: Array
    change: Array
    flat: Array
    saturation: float | None  # the count at which it clips, if that is seen and lies under full scale

    @classmethod
    def of(cls, frames: ArrayLike, white: float) -> "StillFrames":
        stack = np.array(frames, np.float32)
        if stack.ndim != 3 or len(stack) < 2:
            raise UsageError("A burst needs at least two grey frames of one size.")
        if not np.ptp(stack, axis=0).any():
            raise UsageError("The frames of the burst are all the same, so they show no noise.")
        # Noise thins out towards its greatest value, unless something stops it there.
        peak = float(stack.max())
        piled = (stack == peak).sum() > max(_PILED * stack.size, (stack[stack < peak] >= peak - 16).sum())
        unclipped = (stack.min(axis=0) > 0) & (stack.max(axis=0) < (peak if piled else white))
        if unclipped.sum() < 4 * _LEVELS:
            raise UsageError("Nearly every pixel of the burst is clipped, so its noise cannot be measured.")
        mean = stack.mean(axis=0)
        # Flicker scales the light, but not the black level: so each frame has a factor and an offset.
        change = _unexplained(stack - mean, [mean], unclipped) * unclipped
        slopes = np.gradient(mean)
        slope = np.hypot(*slopes)
        flat = unclipped & (
            slope <= max(np.median(slope[unclipped]), np.median(np.abs(change[0][unclipped])), 1)
        )
        if (change[..., 4:] * change[..., :-4]).sum() > _MOST_CORRELATION * (change**2).sum():
            raise UsageError(
                "The frames of the burst differ by more than noise: the scene or the camera moved."
            )
        change = _unexplained(change, [mean, *slopes], flat) * unclipped  # and a shift, from vibration
        return cls(mean, change, flat, peak if piled and peak < white else None)

    def transfer(self) -> tuple[Array, Array]:
        """The level and the temporal variance of each of some bands of the flat pixels."""
        freedom, levels = len(self.change) - 1, self.mean[self.flat]
        variances = (self.change[:, self.flat] ** 2).sum(axis=0) / freedom
        bands = np.array_split(np.argsort(levels, kind="stable"), _LEVELS)
        return (
            np.array([levels[band].mean() for band in bands], float),
            np.array([_mean_variance(variances[band], freedom) for band in bands]),
        )


def _unexplained(change: Array, causes: list[Array], usable: Array) -> Array:
    """Each of the (N, H, W) frames, less the constant and the multiples of ``causes`` that best fit it."""
    terms = np.array([np.ones_like(causes[0]), *(own - own[usable].mean() for own in causes)])
    fitted = np.linalg.lstsq(terms[:, usable].T, change[:, usable].T)[0]
    return np.asarray(change - np.tensordot(fitted.T, terms, 1))


def transfer_line(levels: Array, variances: Array, white: float) -> SensorNoise:
    """The line through variance against level, which is flat if the levels are too alike to tell a slope."""
    if np.ptp(levels) < max(_LEAST_SPAN * white, 4 * math.sqrt(variances.mean())):
        return SensorNoise(0.0, float(variances.mean()))
    gain, offset = np.polyfit(levels, variances, 1, w=1 / np.maximum(variances, 1 / 12))
    return SensorNoise(float(gain), float(offset))


def _mean_variance(samples: Array, freedom: int) -> float:
    """The mean of sample variances, without those too large for chance: a passer-by, or a cosmic ray."""
    usual = max(float(np.quantile(samples, 0.75)), 0.5) / special.chdtri(freedom, 0.25)
    return float(samples[samples <= usual * special.chdtri(freedom, 1e-5)].mean())
