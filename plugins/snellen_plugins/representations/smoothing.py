"""Gaussian blur, several times as fast as scipy's for the narrow kernels that descriptors use."""

import numba
import numpy as np

from snellen import Array


def smooth(pixels: Array, sigma: float) -> Array:
    """Images (..., H, W) under a Gaussian that is cut at 3σ. Beyond its border an image repeats its edge."""
    reach = int(3 * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    stack = np.ascontiguousarray(pixels, np.float32).reshape(-1, *pixels.shape[-2:])
    return _convolve(stack, (taps / taps.sum()).astype(np.float32)).reshape(pixels.shape)


@numba.njit(cache=True, fastmath=True)
def _convolve(stack: Array, taps: Array) -> Array:
    count, height, width = stack.shape
    reach, out = len(taps) // 2, np.zeros_like(stack)
    padded = np.empty(width + 2 * reach, np.float32)
    line = padded[reach:]
    for n in range(count):
        for y in range(height):
            padded[:] = 0
            for k in range(len(taps)):
                row, tap = stack[n, min(max(y + k - reach, 0), height - 1)], taps[k]
                for x in range(width):
                    line[x] += tap * row[x]
            padded[:reach], padded[reach + width :] = line[0], line[width - 1]
            target = out[n, y]
            for k in range(len(taps)):
                row, tap = padded[k:], taps[k]
                for x in range(width):
                    target[x] += tap * row[x]
    return out
