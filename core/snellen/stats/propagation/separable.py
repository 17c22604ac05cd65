"""Separable correlation of float32 images, a row at a time, at ten times the speed of scipy's."""

import functools

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.kernels import kernel
from snellen.stats.propagation.gaussian import gaussian_taps

BORDERS = {
    "reflect": "symmetric",
    "nearest": "edge",
    "mirror": "reflect",
    "wrap": "wrap",
}  # scipy's, and numpy's
_TAPS = 7  # applied in one pass over a row
_u = np.uint64  # an unsigned index spares a test for wrapping, which would stop a loop from vectorising


def correlate_separably(pixels: Array, down: Array, across: Array, mode: str) -> Array:
    """(..., H, W) ``pixels`` correlated with the 1-D weights ``down`` the columns and ``across`` the rows, as float32.

    ``mode`` is the border's, as in ``scipy.ndimage``: reflect, nearest, mirror or wrap.
    """
    stack = np.ascontiguousarray(pixels, np.float32).reshape(-1).view()
    stack.flags.writeable = False  # so that one compiled form serves arrays of both sorts
    height, width = pixels.shape[-2:]
    rows, columns = _sources(height, len(down), mode), _sources(width, len(across), mode)
    return _correlate(stack, _filled(down), _filled(across), rows, columns, height, width).reshape(
        pixels.shape
    )


def _filled(kernel: Array) -> Array:
    """With zeros to fill its last pass."""
    taps = np.zeros(len(kernel) + -len(kernel) % _TAPS, np.float32)
    taps[: len(kernel)] = kernel
    return taps


def smooth(pixels: Array, sigma: float, cut: float = 3.0) -> Array:
    """(..., H, W) ``pixels`` under a Gaussian of ``sigma`` pixels that ends at ``cut`` times that, as float32.

    Beyond its border an image repeats its edge. It is compiled, and takes plain arrays only.
    """
    taps = gaussian_taps(float(sigma), 0, cut)
    return correlate_separably(pixels, taps, taps, "nearest")


@functools.lru_cache(maxsize=64)
def _sources(length: int, taps: int, mode: str) -> Array:
    """Which pixel stands at each place of a padded line."""
    return np.asarray(np.pad(np.arange(length), (taps // 2, (taps - 1) // 2), BORDERS[mode]))  # type: ignore[call-overload]


@kernel(inline="always")
def _weighted_sum(
    source: Array, starts: Array, taps: Array, target: Array, to: np.uint64, length: int
) -> None:
    for k in range(0, len(taps), _TAPS):
        at = (
            starts[k],
            starts[k + 1],
            starts[k + 2],
            starts[k + 3],
            starts[k + 4],
            starts[k + 5],
            starts[k + 6],
        )
        by = taps[k], taps[k + 1], taps[k + 2], taps[k + 3], taps[k + 4], taps[k + 5], taps[k + 6]
        for x in range(_u(length)):
            total = target[to + x] if k else np.float32(0)
            for i in range(_TAPS):
                total += by[i] * source[at[i] + x]
            target[to + x] = total


@kernel(fastmath={"contract"})
def _correlate(
    stack: Array, down: Array, across: Array, rows: Array, columns: Array, height: int, width: int
) -> Array:
    tall, wide = len(rows) - height, len(columns) - width  # each kernel's last real tap
    left = (wide + 1) // 2
    first_pixel = (left + 15) // 16 * 16  # in ``line``, aligned
    out, line = np.empty(len(stack), np.float32), np.empty(first_pixel + len(columns), np.float32)
    above, beside = np.empty(len(down), np.uint64), np.empty(len(across), np.uint64)
    for k in range(len(across)):
        beside[k] = first_pixel - left + min(k, wide)
    for top in range(0, len(stack) // width, height):
        for y in range(height):
            for k in range(len(down)):
                above[k] = (top + rows[y + min(k, tall)]) * width
            _weighted_sum(stack, above, down, line, _u(first_pixel), width)
            for k in range(wide):
                place = k if k < left else k + width
                line[first_pixel - left + place] = line[first_pixel + columns[place]]
            _weighted_sum(line, beside, across, out, _u((top + y) * width), width)
    return out
