"""Sensor noise: added to the counts, then rounded and clipped once."""

import functools
import math

import numpy as np
from scipy import special

from snellen.contracts.arrays import Array
from snellen.contracts.image import Image
from snellen.contracts.kernels import kernel

# Sixteen random bits choose one of as many equally likely slices of the Gaussian. The outer slices,
# beyond 3.5σ, are too wide for one value to stand for them, so there the value is drawn exactly.
_SLICES = 1 << 16
_OUTER = 16
_BLOCK, _RUN = 2048, 64  # pixels drawn at a time, and searched at a time for an outer slice


@functools.cache
def _quantiles() -> Array:
    return np.asarray(special.ndtri((np.arange(_SLICES) + 0.5) / _SLICES), np.float32)


@functools.lru_cache(maxsize=16)
def _scaled(sigma: float) -> Array:
    return _quantiles() * np.float32(sigma)


@functools.lru_cache(maxsize=16)
def _whole_counts(sigma: float) -> Array:
    """The table for pixels that are whole numbers already, where rounding the noise rounds the sum."""
    table = np.rint(_scaled(sigma))
    return np.asarray(table, np.int8 if table[-1] < 2**7 else np.int16)  # the smaller, the faster


def add_noise(image: Image, sigma: float, rng: np.random.Generator, gain: float = 0.0) -> Image:
    """An image with a sensor's noise added, and then rounded and clipped once.

    The channels of a colour image get the same noise, so that its grey version has ``sigma`` too.

    Args:
        image: A :class:`snellen.Image`, as the result is too. Its pixels may be fractional.
        sigma: The Gaussian noise's standard deviation, in the image's grey levels.
        rng: The source of the random numbers.
        gain: Grey levels for each photo-electron. Above 0, shot noise is added first.

    Raises:
        ValueError: If ``sigma`` is negative or not finite.
    """
    if not 0 <= sigma < math.inf:
        raise ValueError(f"sigma must be 0 or more, not {sigma}")
    pixels, white = _photon_counts(image, gain, rng) if gain else image.pixels, image.white
    planes = pixels.reshape(pixels.shape[0] * pixels.shape[1], -1).T
    noisy = np.empty(planes.shape, np.uint8 if white < 256 else np.uint16)
    whole = pixels.dtype == noisy.dtype and sigma < 2**15 / 5
    table = _whole_counts(sigma) if whole else _scaled(sigma)
    key, jitter = rng.integers(2**63, dtype=np.uint64), None
    for plane, out in zip(planes, noisy, strict=True):
        source = np.require(plane, plane.dtype if whole else np.dtype(np.float32), ["C", "W"])
        outer, slices = _add(source, key, table, white, out)
        jitter = rng.random(len(outer)) if jitter is None else jitter
        depth = np.minimum(slices, _SLICES - 1 - slices) + 1 - jitter
        tails = special.ndtri(depth / _SLICES) * np.where(slices < _OUTER, sigma, -sigma)
        out[outer] = np.rint(np.minimum(np.maximum(source[outer] + tails, 0), white))
    return Image(np.ascontiguousarray(noisy.T).reshape(pixels.shape), white)


@kernel(inline="always")
def _splitmix(key: np.uint64, index: int) -> np.uint64:
    """Word ``index`` of the SplitMix64 stream (Steele, Lea & Flood 2014), which vectorises."""
    z = key + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel(fastmath={"nnan", "nsz"})
def _add(pixels: Array, key: np.uint64, table: Array, white: int, out: Array) -> tuple[Array, Array]:
    """Add the table's noise. Returns the pixels that drew an outer slice, and those slices."""
    words, noise = np.empty(_BLOCK // 4, np.uint64), np.empty(_BLOCK, table.dtype)
    bits = words.view(np.uint16)
    outer, slices, count = np.empty(len(pixels), np.int32), np.empty(len(pixels), np.int32), 0
    for start in range(0, len(pixels), _BLOCK):
        source, target = pixels[start : start + _BLOCK], out[start : start + _BLOCK]
        for i in range(len(words)):
            words[i] = _splitmix(key, start // 4 + i)
        for i in range(len(source)):
            noise[i] = table[bits[i]]
        for first in range(0, len(source), _RUN):
            least = np.uint16(_SLICES - 1)
            for i in range(np.uint64(_RUN)):
                least = min(least, np.uint16(bits[np.uint64(first) + i] + _OUTER))  # the sum wraps round
            if least < 2 * _OUTER:
                for i in range(first, min(first + _RUN, len(source))):
                    if np.uint16(bits[i] + _OUTER) < 2 * _OUTER:
                        outer[count], slices[count] = start + i, bits[i]
                        count += 1
        for i in range(len(source)):  # apart from the look-ups, so that it vectorises
            total = np.float32(source[i]) + np.float32(noise[i]) + np.float32(0.5)
            target[i] = np.int32(min(max(total, np.float32(0)), np.float32(white)))
    return outer[:count], slices[:count]


def add_poisson_noise(image: Image, photons: float, rng: np.random.Generator) -> Image:
    """``image`` as a sensor would record it if full scale were ``photons`` photons, with shot noise from ``rng``."""
    return Image.quantised(_photon_counts(image, image.white / photons, rng), image.white)


def _photon_counts(image: Image, gain: float, rng: np.random.Generator) -> Array:
    grey = image.grey().pixels
    noise = rng.poisson(np.maximum(grey, 0) / gain) * gain - grey
    return np.asarray(image.pixels + (noise if image.pixels.ndim == 2 else noise[..., None]))
