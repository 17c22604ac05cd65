"""Building pairwise geometric histograms (Evans, Thacker & Mayhew 1993).

Segments are (S, 2) complex numbers x + iy: each one's start and end. Segment i has a histogram H[θ, d],
in which every segment j makes one entry of weight LᵢLⱼ: at the angle from i to j, and spread evenly over
the signed distances of j's points from the line of i.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from snellen import Array

_PARALLEL = 1e-4  # pixels: a smaller spread of distance counts as none


class Binning(NamedTuple):
    """Bins centred on multiples of their width. The outermost distance bins take all that lies beyond.

    Attributes:
        angles: The number of bins in a turn or, if not ``directed``, in half a turn.
        step, reach: A distance bin's width, and the greatest distance, in pixels.
        blur: The σ of the measurement errors, in bins.
        radius: If not 0, only what lies this near to a segment's middle enters its histogram.
    """

    angles: int = 64
    step: float = 1.0
    reach: float = 96.0
    blur: float = 1.0
    radius: float = 0.0
    directed: bool = True

    @property
    def distances(self) -> Array:
        half = math.ceil(self.reach / self.step)
        return np.arange(-half, half + 1) * self.step


def lengths(segments: Array) -> Array:
    return np.asarray(np.abs(segments[:, 1] - segments[:, 0]))


def histograms(segments: Array, binning: Binning) -> Array:
    """(S, angles, distances): every segment's histogram, with each entry blurred by the errors."""
    own = lengths(segments)
    heading = (segments[:, 1] - segments[:, 0]) / own
    # ends[i, j]: the two ends of j, in the frame that has i's middle as origin and its direction as x.
    ends = (segments - segments.mean(axis=1)[:, None, None]) / heading[:, None, None]
    if binning.radius:
        ends = _clipped(ends, binning.radius)
    weights = own[:, None] * np.abs(ends[..., 1] - ends[..., 0])
    by_angle = _angle_profiles(np.angle(heading / heading[:, None]), binning) * weights[..., None]
    return np.asarray(by_angle.swapaxes(1, 2) @ _distance_profiles(np.sort(ends.imag), binning))


def roots(stack: Array) -> Array:
    """Histograms as unit vectors, whose dot products are Bhattacharyya coefficients."""
    flat = stack.reshape(len(stack), stack.shape[1] * stack.shape[2])
    shares = flat / flat.sum(axis=1, keepdims=True)
    return np.sqrt(np.where(shares > 1e-12, shares, 0), dtype=np.float32)  # no subnormal products


def _clipped(ends: Array, radius: float) -> Array:
    start, span = ends[..., :1], np.diff(ends)
    nearest = -(start / span).real
    half = np.sqrt(np.maximum(radius**2 - np.abs(start + nearest * span) ** 2, 0)) / np.abs(span)
    return np.asarray(start + span * np.clip(nearest + half * [-1, 1], 0, 1))


def _angle_profiles(angles: Array, binning: Binning) -> Array:
    count, sigma = binning.angles, max(binning.blur, 1e-9)
    place = angles[..., None] * count / (2 * math.pi if binning.directed else math.pi)
    apart = np.abs((np.arange(count) - place + count / 2) % count - count / 2)
    shares = special.ndtr((0.5 - apart) / sigma) - special.ndtr((-0.5 - apart) / sigma)
    return np.asarray(shares / shares.sum(axis=-1, keepdims=True))


def _distance_profiles(span: Array, binning: Binning) -> Array:
    """A uniform spread from ``span[..., 0]`` to ``span[..., 1]``, under a Gaussian, integrated over each bin."""
    sigma = max(binning.blur, 1e-9) * binning.step
    edges = binning.distances[1:] - binning.step / 2
    width = np.diff(span)
    near, far = ((edges - span[..., end, None]) / sigma for end in (0, 1))
    below = sigma * (_integrated_ndtr(near) - _integrated_ndtr(far)) / np.maximum(width, _PARALLEL)
    parallel = width[..., 0] < _PARALLEL
    below[parallel] = special.ndtr((near[parallel] + far[parallel]) / 2)
    return np.asarray(np.maximum(np.diff(below, prepend=0, append=1), 0))


def _integrated_ndtr(z: Array) -> Array:
    value = np.maximum(z, 0)
    close = np.abs(z) < 7  # further out it equals max(z, 0) to 10⁻¹²
    z = z[close]
    value[close] = z * special.ndtr(z) + np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    return np.asarray(value)
