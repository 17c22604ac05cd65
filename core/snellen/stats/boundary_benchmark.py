"""The Berkeley boundary benchmark (Martin, Fowlkes & Malik 2004; Arbeláez, Maire, Fowlkes & Malik 2011).

Its counts are, in this order: the drawings' pixels that are matched, all of those, the detector's pixels
that are matched to any drawing, and all of those.
"""

import math
from collections.abc import Sequence

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.kernels import kernel
from snellen.stats.pixel_matching import match_sweep

TOLERANCE = 0.0075  # of the image's diagonal
_BETWEEN = 100  # points tried between two thresholds


def count_matches(strength: Array, drawings: Sequence[Array], thresholds: Array) -> Array:
    """The (T, 4) counts of an (H, W) map of edge strengths against boolean drawings, at rising thresholds."""
    pixels = np.argwhere(strength >= thresholds[0])
    values = strength[tuple(pixels.T)]
    present = np.array([thin(pixels, values >= threshold) for threshold in thresholds[::-1]])
    return _counts(pixels, present, drawings, strength.shape)[::-1]


def count_agreement(drawings: Sequence[Array]) -> Array:
    """The (4,) counts of each drawing against the others, summed; zeros if there is only one."""
    total = np.zeros(4, int)
    for i, drawing in enumerate(drawings if len(drawings) > 1 else ()):
        pixels, others = np.argwhere(drawing), [*drawings[:i], *drawings[i + 1 :]]
        total += _counts(pixels, np.ones((1, len(pixels)), bool), others, drawing.shape)[0]
    return total


def _counts(pixels: Array, present: Array, drawings: Sequence[Array], shape: tuple[int, ...]) -> Array:
    counts, confirmed = np.zeros((len(present), 4), int), np.zeros(present.shape, bool)
    for drawing in drawings:
        truth = np.argwhere(drawing)
        matched = match_sweep(pixels, present, truth, TOLERANCE * math.hypot(*shape))
        counts[:, 0] += matched.sum(axis=1)
        counts[:, 1] += len(truth)
        confirmed |= matched
    counts[:, 2], counts[:, 3] = confirmed.sum(axis=1), present.sum(axis=1)
    return counts


def recall_precision(counts: Array) -> tuple[Array, Array]:
    """Each is 0 where there is nothing to divide by."""
    return counts[..., 0] / np.maximum(counts[..., 1], 1), counts[..., 2] / np.maximum(counts[..., 3], 1)


def f_measure(recall: Array, precision: Array) -> Array:
    return np.asarray(2 * recall * precision / np.maximum(recall + precision, 1e-300))


def best_f(counts: Array) -> Array:
    """The best F of (..., T, 4) counts, interpolated between thresholds. Of counts pooled over images, it is ODS."""
    curves, share = np.array(recall_precision(counts))[..., None], np.linspace(0, 1, _BETWEEN)
    following = np.concatenate([curves[..., 1:, :], curves[..., -1:, :]], axis=-2)
    return np.asarray(f_measure(*(curves + share * (following - curves))).max(axis=(-2, -1)))


def at_own_best(counts: Array) -> Array:
    """From (images, T, 4) counts, each image's (4,) at its best threshold. The F of their sum is OIS."""
    return np.asarray(counts[np.arange(len(counts)), f_measure(*recall_precision(counts)).argmax(axis=1)])


def average_precision(counts: Array) -> float:
    """The area under the curve of (T, 4) counts, by hundredths of recall, and only where the curve runs."""
    recall, precision = recall_precision(counts)
    levels, first = np.unique(recall, return_index=True)
    if len(levels) < 2:
        return 0.0
    return float(np.interp(np.linspace(0, 1, 101), levels, precision[first], left=0, right=0).sum() / 100)


def thin(pixels: Array, present: Array) -> Array:
    """Which of the (N, 2) ``pixels`` that are ``present`` remain after Guo and Hall's thinning."""
    if not present.any():
        return present
    width = int(pixels[:, 1].max()) + 3
    places = (pixels[:, 0] + 1) * width + pixels[:, 1] + 1
    canvas = np.zeros(int(places.max()) + width + 2, np.uint8)
    canvas[places[present]] = 1
    _thin(canvas, places[present], width, _REMOVABLE)
    return np.asarray(canvas[places] > 0)


def _removable() -> Array:
    """For both passes and each ring of 8 neighbours, anticlockwise from the east, whether the centre goes."""
    x = (np.arange(256)[:, None] >> np.arange(10) % 8 & 1).astype(bool)
    side, corner, next_side = x[:, 0:8:2], x[:, 1:9:2], x[:, 2:10:2]
    least = np.minimum((side | corner).sum(axis=1), (corner | next_side).sum(axis=1))
    simple = ((~side & (corner | next_side)).sum(axis=1) == 1) & (least >= 2) & (least <= 3)
    return np.array([simple & ~((x[:, k + 1] | x[:, k + 2] | ~x[:, (k + 7) % 8]) & x[:, k]) for k in (0, 4)])


_REMOVABLE = _removable()


@kernel
def _thin(canvas: Array, places: Array, width: int, removable: Array) -> None:
    ring = (1, 1 - width, -width, -1 - width, -1, width - 1, width, width + 1)
    doomed, changed = np.empty(len(places), np.int64), True
    while changed:
        changed = False
        for table in removable:
            count = 0
            for place in places:
                code = 0
                for bit in range(8):
                    code |= canvas[np.uint64(place + ring[bit])] << bit
                doomed[count] = place
                count += table[code] & (canvas[place] > 0)
            for k in range(count):
                canvas[doomed[k]], changed = 0, True
