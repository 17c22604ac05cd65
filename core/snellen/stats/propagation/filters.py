"""Filters for plain and :class:`Uncertain` arrays alike, so that one pipeline serves both.

The linear ones give the values of their namesakes in ``scipy.ndimage``, and take the same border
``mode``. A plain array of float32 stays so, and anything else becomes float64.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike
from scipy import ndimage, special

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.stats import inputs
from snellen.stats.propagation.gaussian import gaussian_taps
from snellen.stats.propagation.linear_maps import AxisMap
from snellen.stats.propagation.uncertain_arrays import Uncertain

_BAND = 2**16  # pixels that are worked on together, and stay in the cache


def _values(image: Any) -> Array:
    if isinstance(image, Uncertain):
        return image.value
    return np.asarray(image, np.float32 if getattr(image, "dtype", None) == np.float32 else float)


def _separable(image: Any, kernels: dict[int, Array], mode: str) -> Any:
    value, maps = _values(image), {}
    if kernels and value.dtype == np.float32 and value.ndim == 2 and value.size:
        from snellen.stats.propagation import separable  # only now, as it imports numba

        if mode in separable.BORDERS:
            down, across = (kernels.get(axis, np.ones(1)) for axis in (0, 1))
            return separable.correlate_separably(value, down, across, mode)
    for axis, kernel in kernels.items():
        if isinstance(image, Uncertain):
            maps[axis] = AxisMap.correlating(kernel, value.shape[axis], mode)
        value = ndimage.correlate1d(value, kernel, axis, mode=mode)
    return image.filtered(value, maps) if isinstance(image, Uncertain) else value


def correlate1d(image: Any, weights: ArrayLike, axis: int = -1, mode: str = "reflect") -> Any:
    """Correlate ``image`` with the 1-D ``weights`` along one ``axis``, as ``scipy.ndimage.correlate1d`` does.

    The image, the border ``mode`` and the result are as for :func:`gaussian_filter`.
    """
    kernel = inputs.finite(weights, "weights", (None,))
    if not len(kernel):
        raise UsageError("weights must not be empty.")
    return _separable(image, {normalize_axis_index(axis, np.ndim(image)): kernel}, mode)


def gaussian_filter(
    image: Any, sigma: ArrayLike, order: int | Sequence[int] = 0, mode: str = "reflect"
) -> Any:
    """A Gaussian blur or its derivative, with the values of ``scipy.ndimage.gaussian_filter``.

    Args:
        image: A plain array, or an :class:`Uncertain` one, whose noise is then carried through the filter.
        sigma: The Gaussian's standard deviation in pixels, for all the axes or for each.
        order: That of the derivative, for all the axes or for each. 0 only blurs.
        mode: How the image continues beyond its border, as in ``scipy.ndimage``.

    Returns:
        An array of the same shape and sort. A plain float32 array stays so, and any other becomes float64.

    >>> from snellen.stats import uncertain
    >>> blurred = gaussian_filter(uncertain(np.zeros((21, 21)), 1.0), 2)
    >>> round(float(blurred.sigma[10, 10]), 3)  # 1/(2√π·2)
    0.141
    """
    axes = (np.ndim(image),)
    widths = inputs.spread_over(inputs.positive(sigma, "The blur's sigma", or_zero=True), "sigma", axes)
    kernels = {}
    for axis, (width, degree) in enumerate(zip(widths, np.broadcast_to(order, axes), strict=True)):
        if width > 0:
            kernels[axis] = gaussian_taps(float(width), int(degree))
    return _separable(image, kernels, mode)


def uniform_filter(image: Any, size: int = 3, mode: str = "reflect") -> Any:
    """The mean of ``image`` over ``size`` pixels along each axis, as ``scipy.ndimage.uniform_filter`` gives it.

    The image, the border ``mode`` and the result are as for :func:`gaussian_filter`.
    """
    return _separable(image, dict.fromkeys(range(np.ndim(image)), np.full(size, 1 / size)), mode)


def sobel(image: Any, axis: int = -1, mode: str = "reflect") -> Any:
    """Sobel's derivative of ``image`` along one ``axis``, unnormalised, as ``scipy.ndimage.sobel`` gives it.

    The image, the border ``mode`` and the result are as for :func:`gaussian_filter`.
    """
    kernels = dict.fromkeys(range(np.ndim(image)), np.array([1.0, 2, 1]))
    return _separable(
        image, kernels | {normalize_axis_index(axis, np.ndim(image)): np.array([-1.0, 0, 1])}, mode
    )


def correlate(image: Any, weights: ArrayLike, mode: str = "reflect") -> Any:
    """Correlate ``image`` with ``weights`` that have as many axes, as ``scipy.ndimage.correlate`` does.

    The image, the border ``mode`` and the result are as for :func:`gaussian_filter`, but an uncertain array
    may have only one or two axes.
    """
    kernel = inputs.finite(weights, "weights", (None,) * np.ndim(image))
    if kernel.ndim == 1:
        return correlate1d(image, kernel, mode=mode)
    if not isinstance(image, Uncertain):
        return ndimage.correlate(_values(image), kernel, mode=mode)
    if kernel.ndim != 2:
        raise UsageError("correlate carries noise in one or two axes. Use correlate1d along each axis.")
    columns, sizes, rows = np.linalg.svd(kernel, full_matrices=False)
    parts = [
        {
            0: AxisMap.correlating(columns[:, k] * sizes[k], image.shape[0], mode),
            1: AxisMap.correlating(rows[k], image.shape[1], mode),
        }
        for k in range(max(1, int(np.sum(sizes > 1e-13 * sizes[0]))))
    ]
    return image.filtered(ndimage.correlate(image.value, kernel, mode=mode), *parts)


def convolve(image: Any, weights: ArrayLike, mode: str = "reflect") -> Any:
    """Convolve ``image`` with ``weights``, as ``scipy.ndimage.convolve`` does. For ``mode``, see :func:`correlate`."""
    flipped = np.flip(inputs.finite(weights, "weights", (None,) * np.ndim(image)))
    return correlate(image, np.pad(flipped, [(1 - length % 2, 0) for length in flipped.shape]), mode)


def equalise(image: Any, bins: int = 256) -> Any:
    """Histogram equalisation: each value's place, from 0 to 1, in the array's own distribution.

    The noise is multiplied by the density of the values, taken over the spread that the noise gives
    them. The histogram's own sampling noise, which falls as 1/pixels, is left out.

    For K output levels and a density f, the variance is so K²f²σ², and not the Kf²σ² that is often printed.

    Args:
        image: A plain or :class:`Uncertain` array. The result has its shape and sort.
        bins: Those of the histogram, at least 2.
    """
    value = _values(image)
    if bins < 2 or not value.size:
        raise UsageError("Equalisation needs at least 2 bins, and an array that is not empty.")
    low, width = value.min(), (np.ptp(value) or 1.0) / bins
    flat, equalised = value.ravel(), np.empty(value.shape, value.dtype)

    def bands() -> Iterator[tuple[slice, Array, Array]]:
        for start in range(0, len(flat), _BAND):
            place = (flat[start : start + _BAND] - low) / width
            yield slice(start, start + _BAND), place, np.minimum(place.astype(int), bins - 1)

    shares = np.asarray(sum(np.bincount(cell, minlength=bins) for *_, cell in bands())) / value.size
    below, own = (table.astype(value.dtype) for table in (np.cumsum(shares) - shares, shares))
    for band, place, cell in bands():
        equalised.ravel()[band] = below.take(cell) + own.take(cell) * (place - cell.astype(value.dtype))
    if not isinstance(image, Uncertain):
        return equalised
    # Noise blurs the histogram once, and once more moves a pixel about in it.
    blur = np.sqrt(2 * np.nanmedian(image.variance)) / width
    if not np.isfinite(blur):
        raise UsageError("Equalisation cannot carry noise whose variance is mostly infinite.")
    gaps = np.arange(1 - bins, bins + 1) - 0.5
    kernel = np.diff(special.ndtr(gaps / max(blur, 1e-9)))
    density = np.convolve(shares, kernel, "valid") / width
    return Uncertain(
        equalised, image.error.times(np.interp((value - low) / width, np.arange(bins) + 0.5, density))
    )
