"""Where else two images might fit together: the shifts to try, if a pattern repeats or a search lost its way."""

import functools

import numpy as np
from scipy import fft, ndimage

from snellen import Array

WINDOW = 96  # px, the longest side that is searched for repeats
_MOST = 4
_TROUGH = (
    0.3  # variances by which an image must differ more halfway to a repeat, as it does not along an edge
)


@functools.lru_cache(8)
def _frame(height: int, width: int) -> tuple[tuple[int, ...], Array, tuple[Array, ...], Array]:
    """For shifts of up to half a side: the padded size, the window's spectrum, their indices, and their overlaps."""
    size = tuple(fft.next_fast_len(side + side // 2, real=True) for side in (height, width))
    down, across = (np.arange(-(side // 2), side // 2 + 1) for side in (height, width))
    overlaps = np.outer(height - np.abs(down), width - np.abs(across)).astype(np.float32)
    return size, fft.rfft2(np.ones((height, width), np.float32), size).conj(), np.ix_(down, across), overlaps


def _minima(costs: Array, below: float) -> Array:
    """(N, 2) the (row, column) of each local minimum, least first. One on the border may be only a slope."""
    found = np.argwhere(((costs == ndimage.minimum_filter(costs, 3)) & (costs < below))[1:-1, 1:-1]) + 1
    return found[np.argsort(costs[tuple(found.T)], kind="stable")]


def repeats(image: Array, misfit: float) -> Array:
    """(N, 2) the shifts (x, y) under which the middle of ``image`` is about as like itself as like its partner.

    ``misfit`` is the share of its variance that the partner leaves unexplained.
    """
    top, left = (max(side - WINDOW, 0) // 2 for side in image.shape)
    window = image[top : top + WINDOW, left : left + WINDOW]
    window = window - window.mean()
    size, ones, shifts, overlaps = _frame(*window.shape)
    plain, squared = fft.rfft2(np.array([window, squares := window * window]), size)
    sums = fft.irfft2((squared * ones).real - np.abs(plain) ** 2, size)[shifts]
    differences = 2 * sums / (overlaps * (squares.mean() or 1))  # mean squares, in variances
    middle = np.array(differences.shape) // 2
    found = _minima(differences, min(0.4 + 1.5 * misfit, 1.3))
    apart = differences[tuple(((found + middle) // 2).T)] > differences[tuple(found.T)] + _TROUGH
    return np.asarray(found[apart][:_MOST] - middle)[:, ::-1]


def likeliest(a: Array, b: Array) -> Array:
    """(N, 2) the shifts (x, y) from ``a`` to ``b``, of one shape, at which their overlaps correlate best."""
    size, ones, shifts, overlaps = _frame(*a.shape)
    of_a, of_aa, of_b, of_bb = fft.rfft2(np.array([a, a * a, b, b * b], float), size)
    spectra = [(of_a * ones).conj(), (of_aa * ones).conj(), of_b * ones, of_bb * ones, of_a.conj() * of_b]
    mean_a, aa, mean_b, bb, ab = (fft.irfft2(own, size)[shifts] / overlaps for own in spectra)
    spreads = np.maximum(aa - mean_a**2, 0.01 * a.var()) * np.maximum(bb - mean_b**2, 0.01 * b.var())
    costs = (mean_a * mean_b - ab) / np.sqrt(spreads + 1e-30)
    return np.asarray(_minima(costs, -0.3)[:_MOST] - np.array(costs.shape) // 2)[:, ::-1]
