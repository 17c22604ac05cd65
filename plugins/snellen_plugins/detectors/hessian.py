"""Blobs of any size, as peaks of the determinant of the Hessian (Lindeberg 1998)."""

import math

import numpy as np

from snellen import Array, Features, Traits
from snellen.stats import estimate_noise, smooth
from snellen_plugins._kernels.compiling import compiled
from snellen_plugins._kernels.rows import vertex
from snellen_plugins.images import grey_floats, halved

SMALLEST_IMAGE = 9
_SCALES = 1.6 * math.sqrt(2) ** np.arange(-1, 3)  # of one octave; peaks are sought in the middle two
# Two octaves sample a blob differently, and each may think that it peaks in the other. So the finer one keeps it
# until the response beyond is this many times as high.
_OVERLAP = 1.03
_NOISE_GAIN = 0.8  # a peak's amplitude has this much noise, divided by its scale
_LEAST_AMPLITUDE = 2e-3  # of full scale


class Hessian:
    """Bright and dark blobs: the maxima, over position and scale, of the scale-normalised determinant.

    A parabola places each between the pixels. The score is the blob's amplitude in full scales, and the scale is
    √2 times the width of the Gaussian at which it peaks.

    Args:
        threshold: The amplitude that a blob must exceed, in standard deviations of that amplitude.
        octaves: How many; the first finds standard deviations of 1 to 2.7 px, and each further one doubles that.
        max_points: How many of the strongest to return.
        noise: The noise's standard deviation as a fraction of full scale; 0 estimates it from each image.

    >>> y, x = np.mgrid[:40, :60]
    >>> Hessian().detect(np.exp(-((x - 30.3) ** 2 + (y - 20) ** 2) / 8)).xy.round(1)
    array([[30.3, 20. ]])
    """

    traits = Traits(finds="blobs", invariant_to={"rotation", "scale"})

    def __init__(
        self, threshold: float = 4.0, octaves: int = 4, max_points: int = 1000, noise: float = 0.0
    ) -> None:
        if not (threshold >= 0 and 1 <= octaves <= 12 and max_points >= 1 and 0 <= noise <= 1):
            raise ValueError(
                "threshold must be 0 or more, octaves from 1 to 12, max_points 1 or more, and noise from 0 to 1"
            )
        self.threshold, self.octaves, self.max_points, self.noise = threshold, octaves, max_points, noise

    def detect(self, image: Array) -> Features:
        if min(np.shape(image)[:2]) < SMALLEST_IMAGE:
            return Features([])
        peaks = self.search(image)[0]
        return Features(peaks[:, :2], np.abs(peaks[:, 3]), scale=math.sqrt(2) * peaks[:, 2])

    def search(self, image: Array) -> tuple[Array, list[Array], float]:
        """The peaks, strongest first, with the pyramid and the noise in which they were found.

        Each peak is x, y and a standard deviation in the whole image's pixels, and the signed amplitude.
        """
        pyramid = [grey_floats(image)]
        while len(pyramid) < self.octaves and min(pyramid[-1].shape) >= 2 * SMALLEST_IMAGE:
            pyramid.append(halved(pyramid[-1]))
        noise = self.noise or estimate_noise(pyramid[0], 1.0)
        peaks = np.concatenate([self._of_octave(own, 2**octave, noise) for octave, own in enumerate(pyramid)])
        return peaks[np.argsort(-np.abs(peaks[:, 3]), kind="stable")[: self.max_points]], pyramid, noise

    def _of_octave(self, pixels: Array, step: int, noise: float) -> Array:
        levels = np.empty((len(_SCALES), *pixels.shape), np.float32)
        for level, sigma in zip(levels, np.sqrt(np.diff(_SCALES**2, prepend=0)), strict=True):
            level[:] = pixels = smooth(pixels, sigma, 3.5)
        least = np.maximum(self.threshold * _NOISE_GAIN * noise / (step * _SCALES), _LEAST_AMPLITUDE)
        peaks = _peaks(levels, least, 0 if step == 1 else 1)
        return np.asarray((peaks + np.array([0.5, 0.5, 0, 0])) * [step, step, step, 1] - [0.5, 0.5, 0, 0])


@compiled
def _peaks(levels: Array, least: Array, first: int) -> Array:
    """The maxima over position and scale, from level ``first`` on, of 4σ²·√(det Hessian): a blob's amplitude."""
    depth, height, width = levels.shape
    response = np.zeros(levels.shape, np.float32)
    for k in range(depth):
        gain = np.float32(4 * _SCALES[k] ** 2)
        for y in range(1, height - 1):
            up, here, down, out = levels[k, y - 1], levels[k, y], levels[k, y + 1], response[k, y]
            for x in range(width - 2):
                twice = here[x + 1] + here[x + 1]
                xy = np.float32(0.25) * (down[x + 2] + up[x] - down[x] - up[x + 2])
                determinant = (here[x] + here[x + 2] - twice) * (up[x + 1] + down[x + 1] - twice) - xy * xy
                out[x + 1] = gain * np.sqrt(max(determinant, np.float32(0)))
    found = []
    for k in range(first, depth - 1):
        for y in range(2, height - 2):
            for x in range(2, width - 2):
                peak = response[k, y, x]
                if peak <= least[k] or peak <= response[k, y, x - 1] or peak < response[k, y, x + 1]:
                    continue
                highest = peak > response[k, y - 1, x]
                for j in range(max(k - 1, 0), k + 2):
                    reach = peak * _OVERLAP if j == depth - 1 else peak
                    for i in range(9):
                        highest = highest and reach >= response[j, y + i // 3 - 1, x + i % 3 - 1]
                if highest:
                    dx = vertex(response[k, y, x - 1], peak, response[k, y, x + 1])
                    dy = vertex(response[k, y - 1, x], peak, response[k, y + 1, x])
                    below, above = response[k - 1 if k else 1, y, x], response[k + 1, y, x]
                    above = min(above, peak)
                    sigma = _SCALES[k] * 2 ** (0.25 * (above - below) / (2 * peak - above - below + 1e-12))
                    bright = levels[k, y, x - 1] + levels[k, y, x + 1] < 2 * levels[k, y, x]
                    found.append((x + dx, y + dy, sigma, np.float64(peak if bright else -peak)))
    peaks = np.empty((len(found), 4))
    for i, row in enumerate(found):
        peaks[i, 0], peaks[i, 1], peaks[i, 2], peaks[i, 3] = row
    return peaks
